package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"penstock/internal/server/access"
	"penstock/internal/server/audit"
	"penstock/internal/server/rest"
)

// recheckPeriod is how often the token of a long request is checked again.
const recheckPeriod = 2 * time.Second

// The canvas sets a policy of its own. This one keeps a browser from running a FlowFile's content.
var securityHeaders = map[string]string{
	"Content-Security-Policy":      "default-src 'none'; frame-ancestors 'none'; sandbox allow-downloads",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

var sameOrigin = http.NewCrossOriginProtection()

// call is what is known of a request beyond what routes are told.
type call struct {
	origin
	session *access.Session
}

type callKey struct{}

func callOf(r *http.Request) *call { return r.Context().Value(callKey{}).(*call) }

func (s *Server) ServeHTTP(raw http.ResponseWriter, r *http.Request) {
	w, c := &reply{ResponseWriter: raw}, &call{origin: s.proxies.originOf(r)}
	defer s.recover(w, r)
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	allowBody(w, r, headerLimit)
	r = r.WithContext(context.WithValue(r.Context(), callKey{}, c))
	r.Host = c.base.Host
	if sameOrigin.Check(r) != nil {
		http.Error(w, "A request from another site is refused. Behind a proxy, see --trusted-proxy.", http.StatusForbidden)
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) recover(w *reply, r *http.Request) {
	cause := recover()
	if cause == nil {
		return
	}
	if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
		s.log.Error("a request panicked", "method", r.Method, "path", r.URL.Path, "panic", cause, "stack", string(debug.Stack()))
	}
	if w.started {
		panic(http.ErrAbortHandler) // so that the client does not take a part for the whole
	}
	http.Error(w, "Penstock has a fault here; its log says more.", http.StatusInternalServerError)
}

// guard lets only those through who have the route's right.
func (s *Server) guard(route rest.Route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := callOf(r)
		request, bodySize := &rest.Request{Request: r, Base: c.base.String() + rest.Prefix}, int64(maxPublicBody)
		if route.Right != rest.Public {
			token, err := s.admit(w, r, route.Right)
			if err != nil {
				http.Error(w, err.Error(), rest.StatusOf(err))
				return
			}
			ctx, end := context.WithCancel(r.Context())
			defer end()
			if r.Method == http.MethodGet { // what changes something is left to finish
				go s.watch(ctx, end, w.(*reply), token, route.Right)
			}
			request.Request, request.User, bodySize = r.WithContext(ctx), c.session.User, maxBody
			allowBody(w, r, bodyLimit)
			if audited(route, request.User) {
				s.recordRequest(audit.Request, r, route.Summary)
			}
		}
		request.Body = http.MaxBytesReader(w, r.Body, bodySize)
		if err := route.Serve(w, request); err != nil && rest.StatusOf(err) == http.StatusInternalServerError && request.Context().Err() == nil {
			s.log.Error("a request failed", "method", r.Method, "path", r.URL.Path, "error", err)
		}
	})
}

// audited reports whether a request acts or reads data.
func audited(route rest.Route, user rest.User) bool {
	if route.Right == rest.View {
		// Events come with their attributes for those who may read them.
		return user.Data && route.Method != http.MethodDelete && strings.HasPrefix(route.Path, rest.Prefix+"/provenance")
	}
	return route.Right == rest.ReadData || route.Method != http.MethodGet
}

// admit sets the call's session.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, right rest.Right) (token string, err error) {
	c := callOf(r)
	if token, err = tokenOf(r); err == nil {
		c.session, err = s.gate.Authenticate(r.Context(), token)
		err = s.explain(err)
	}
	if rest.StatusOf(err) == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if err != nil || c.session.May(right) {
		return token, err
	}
	s.recordRequest(audit.Login, r, "Refused")
	lacks := map[rest.Right]string{rest.Operate: "the role operator or admin", rest.Administer: "the role admin", rest.ReadData: "the right to read data"}
	return "", rest.Errorf(http.StatusForbidden, "This needs %s, which %s does not have.", lacks[right], c.session.Name)
}

// watch ends a request whose token no longer allows it, or when the service stops.
func (s *Server) watch(ctx context.Context, end func(), w *reply, token string, right rest.Right) {
	defer end()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.stopping.Done():
			return
		case <-time.After(recheckPeriod):
			if session, err := s.gate.Authenticate(ctx, token); err != nil || !session.May(right) {
				w.revoked.Store(ctx.Err() == nil)
				return
			}
		}
	}
}

// explain gives an error of the gate its status. What strangers should not learn goes to the log instead.
func (s *Server) explain(err error) error {
	status := http.StatusServiceUnavailable
	switch {
	case err == nil:
		return nil
	case errors.Is(err, access.ErrToken):
		status = http.StatusUnauthorized
	case errors.Is(err, access.ErrCredentials):
		status = http.StatusBadRequest // as NiFi
	case errors.Is(err, access.ErrNoRole):
		status = http.StatusForbidden
	case errors.As(err, new(*access.ThrottledError)):
		status = http.StatusTooManyRequests
	case errors.Is(err, access.ErrBusy):
	case errors.Is(err, access.ErrDirectory):
		s.log.Error("a user cannot be checked", "error", err)
		err = fmt.Errorf("%w; the log says why", access.ErrDirectory)
	default:
		s.log.Error("a user cannot be checked", "error", err)
		err = errors.New("users cannot be checked now; the log says why")
	}
	return rest.Errorf(status, "%s%s.", strings.ToUpper(err.Error()[:1]), err.Error()[1:])
}
