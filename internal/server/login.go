package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"penstock/internal/server/access"
	"penstock/internal/server/audit"
	"penstock/internal/server/rest"
)

// The first two are NiFi's.
const (
	bearerCookie  = "Authorization-Bearer"
	requestCookie = "Request-Token"
	deviceCookie  = "Penstock-Device"
)

const loginPath = "/access/token"

func (s *Server) loginRoutes() []rest.Route {
	return []rest.Route{
		rest.Raw("POST "+loginPath, rest.Public, "Log in with the form fields username and password, and get a token", s.login).Created(),
		rest.Raw("DELETE /access/logout", rest.View, "End the token", s.logout),
		rest.Raw("GET /access/logout/complete", rest.Public, "Do nothing, for clients that finish a logout so", func(w http.ResponseWriter, _ *rest.Request) error {
			w.WriteHeader(http.StatusOK)
			return nil
		}),
		rest.JSON("GET /authentication/configuration", rest.Public, "Say how to log in", authenticationConfiguration),
		rest.JSON("GET /flow/current-user", rest.View, "Say who calls, with role and rights", currentUser),
	}
}

// cookieName has no prefix over plain HTTP, where a browser would refuse it.
func (o origin) cookieName(name string) string {
	if o.base.Scheme == "https" {
		return "__Secure-" + name
	}
	return name
}

// setCookie with no value removes it. With no lifetime it lasts until the browser is closed.
func (o origin) setCookie(w http.ResponseWriter, name, value, path string, lifetime time.Duration) {
	if value == "" {
		lifetime = -time.Second
	}
	http.SetCookie(w, &http.Cookie{
		Name: o.cookieName(name), Value: value, Path: o.base.Path + path, MaxAge: int(lifetime.Seconds()),
		Secure: o.base.Scheme == "https", HttpOnly: name != requestCookie, SameSite: http.SameSiteStrictMode,
	})
}

func cookieOf(r *http.Request, name string) string {
	if cookie, err := r.Cookie(callOf(r).cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// requestToken is derived from the token, so that a cookie planted by a neighbouring site is of no use.
func requestToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:16])
}

func tokenOf(r *http.Request) (string, error) {
	// Another scheme may be a proxy's own login.
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), nil
	}
	token := cookieOf(r, bearerCookie)
	if token == "" {
		return "", rest.Errorf(http.StatusUnauthorized, "Log in with POST %s%s, and send the token as Authorization: Bearer.", rest.Prefix, loginPath)
	}
	// If a browser says where the request comes from, that has been checked.
	if r.Method == http.MethodGet || r.Method == http.MethodHead || r.Header.Get("Sec-Fetch-Site") != "" || r.Header.Get("Origin") != "" ||
		subtle.ConstantTimeCompare([]byte(r.Header.Get(requestCookie)), []byte(requestToken(token))) == 1 {
		return token, nil
	}
	return "", rest.Errorf(http.StatusForbidden, "With the token in a cookie, the header %s must repeat the cookie %s.", requestCookie, callOf(r).cookieName(requestCookie))
}

func (s *Server) login(w http.ResponseWriter, r *rest.Request) error {
	c := callOf(r.Request)
	// The address is not looked at, as it ends up in the logs of proxies.
	name, password := r.PostFormValue("username"), r.PostFormValue("password")
	if name == "" || password == "" {
		return rest.Errorf(http.StatusBadRequest, "The body must be a form with a username and a password.")
	}
	admitted, err := s.gate.Login(r.Context(), access.Attempt{Name: name, Password: password, From: c.client, Device: cookieOf(r.Request, deviceCookie)})
	record := audit.Record{User: admitted.Name, Address: c.client.String(), Operation: "Login", SourceType: audit.UserType, SourceID: admitted.Name, SourceName: admitted.Name}
	if throttled, is := errors.AsType[*access.ThrottledError](err); is {
		w.Header().Set("Retry-After", strconv.Itoa(int(throttled.Wait.Seconds())))
	} else if errors.Is(err, access.ErrCredentials) || errors.Is(err, access.ErrNoRole) {
		if record.Operation, record.Value = "Failed login", err.Error(); record.User == "" {
			record.User = "(unknown)"
		}
		s.log.Warn("failed login", "user", record.User, "address", record.Address)
		s.record(audit.Login, record)
	}
	if err != nil {
		return s.explain(err)
	}
	s.record(audit.Login, record)
	c.setCookie(w, bearerCookie, admitted.Token, rest.Prefix, 0)
	c.setCookie(w, requestCookie, requestToken(admitted.Token), "/", 0)
	c.setCookie(w, deviceCookie, admitted.Device, rest.Prefix+loginPath, access.DeviceLifetime)
	w.Header().Set("Content-Type", "text/plain")
	w.WriteHeader(http.StatusCreated)
	_, _ = io.WriteString(w, admitted.Token) // fails only if the client has gone
	return nil
}

func (s *Server) logout(w http.ResponseWriter, r *rest.Request) error {
	c := callOf(r.Request)
	c.setCookie(w, bearerCookie, "", rest.Prefix, 0)
	c.setCookie(w, requestCookie, "", "/", 0)
	if err := s.gate.Logout(c.session); err != nil {
		return err
	}
	s.record(audit.Login, audit.Record{User: r.User.Name, Address: c.client.String(), Operation: "Logout", SourceType: audit.UserType, SourceID: r.User.Name, SourceName: r.User.Name})
	return nil
}

// AuthenticationConfigurationEntity says that logins are by password.
type AuthenticationConfigurationEntity struct {
	Configuration struct {
		ExternalLoginRequired bool   `json:"externalLoginRequired"`
		LoginSupported        bool   `json:"loginSupported"`
		LoginURI              string `json:"loginUri"`
		LogoutURI             string `json:"logoutUri"`
	} `json:"authenticationConfiguration"`
}

func authenticationConfiguration(r *rest.Request, _ *rest.None) (e AuthenticationConfigurationEntity, _ error) {
	e.Configuration.LoginSupported, e.Configuration.LoginURI, e.Configuration.LogoutURI = true, r.Base+loginPath, r.Base+"/access/logout"
	return e, nil
}

type permissions struct {
	CanRead  bool `json:"canRead"`
	CanWrite bool `json:"canWrite"`
}

// CurrentUserEntity is NiFi's, with the last three fields added.
type CurrentUserEntity struct {
	Identity             string      `json:"identity"`
	Anonymous            bool        `json:"anonymous"`
	LogoutSupported      bool        `json:"logoutSupported"`
	CanVersionFlows      bool        `json:"canVersionFlows"`
	Controller           permissions `json:"controllerPermissions"`
	Counters             permissions `json:"countersPermissions"`
	ParameterContexts    permissions `json:"parameterContextPermissions"`
	Policies             permissions `json:"policiesPermissions"`
	Provenance           permissions `json:"provenancePermissions"`
	RestrictedComponents permissions `json:"restrictedComponentsPermissions"`
	System               permissions `json:"systemPermissions"`
	Tenants              permissions `json:"tenantsPermissions"`

	Role        rest.Role `json:"role"`
	CanReadData bool      `json:"canReadData"`
	Expires     string    `json:"expires"`
}

func currentUser(r *rest.Request, _ *rest.None) (CurrentUserEntity, error) {
	admin := r.User.May(rest.Administer)
	flow := permissions{true, admin}
	return CurrentUserEntity{
		Identity: r.User.Name, LogoutSupported: true, CanVersionFlows: admin,
		Controller: flow, ParameterContexts: flow, RestrictedComponents: flow, Counters: permissions{CanRead: true}, System: permissions{CanRead: true},
		Provenance: permissions{CanRead: r.User.May(rest.ReadData)},
		Role:       r.User.Role, CanReadData: r.User.May(rest.ReadData), Expires: r.User.Expires.UTC().Format(time.RFC3339),
	}, nil
}
