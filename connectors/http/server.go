package http

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"penstock/component"
	"penstock/connectors/tlscontext"
)

const (
	maxConnections = 10_000
	headerTimeout  = 10 * time.Second
	idleTimeout    = time.Minute
	// stopGrace is how long replies under way have to go out when the flow stops.
	stopGrace = 5 * time.Second
)

const (
	limitsNote = "A request is refused with 413 past `maximum_request_size`, 431 past `request_header_maximum_size`, 408 past `request_timeout`, " +
		"and 503 under back pressure or when the flow stops. Its headers must arrive within 10 seconds. A multipart request may have 1,000 parts. " +
		"Large bodies stream through the data directory, not through memory."
	onceNote = "With `--once` the port is not opened; what earlier runs took in is worked off."
)

// serverProperties are those of both listeners. They differ in whether a truststore asks for clients' certificates.
func serverProperties(clientAuthentication string) []component.Property {
	return []component.Property{
		{Key: "listening_port", Kind: component.Whole, Required: true, Help: "The TCP port. With 0 a free one is chosen, and logged."},
		{Key: "hostname", Kind: component.Text, Default: "127.0.0.1", Help: "The address to listen on; `0.0.0.0` is all of them."},
		tlscontext.Property,
		{
			Key: "client_authentication", Kind: component.Choice, Default: clientAuthentication,
			Choices: []string{"auto", "required|Need Authentication", "want|Want Authentication", "none|No Authentication"},
			Help:    "Whether a TLS client must show a certificate that the truststore vouches for. `auto` is `required` if there is a truststore.",
		},
		{
			Key: "http_protocols", Kind: component.Choice, Default: "http/1.1", Choices: []string{"http/1.1|HTTP_1_1", "h2 http/1.1|H2_HTTP_1_1", "h2"},
			Help: "What to offer over TLS.",
		},
		{Key: "authorized_subject_dn_pattern", OlderKeys: []string{"Authorized DN Pattern"}, Kind: component.Regexp, Help: "Refuse with 403 a client whose certificate's subject does not match, or who has none."},
		{Key: "authorized_issuer_dn_pattern", Kind: component.Regexp, Help: "The same for the certificate's issuer."},
		{
			Key: "required_headers", Kind: component.Text, Map: true, Prefix: "required_headers:", Sensitive: true,
			Help: "Headers that a request must have with these very values, such as `Authorization: \"Bearer #{token}\"`; others get 401. They never become attributes.",
		},
		keepCredentialsProperty,
		{Key: "maximum_request_size", Kind: component.Size, Default: "1 GB", Help: "The largest body."},
		{Key: "multipart_request_max_size", Kind: component.Size, Help: "A lower limit for `multipart/form-data`."},
		{Key: "request_header_maximum_size", Kind: component.Size, Default: "8 KB", Help: "The most that the request line and headers may take."},
		{Key: "request_timeout", Kind: component.Duration, Default: "5 min", Help: "How long a client may take to send its request, and to read the reply."},
	}
}

// refusal is an answer other than success.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// server is what the two listeners share: the port, who may use it, and the way into the flow.
type server struct {
	*inbox
	// handle answers a request, unless it returns an error.
	handle func(http.ResponseWriter, *http.Request) error

	http            http.Server
	screen          screen
	limits          bodyLimits
	subject, issuer *component.Pattern
	required        map[string][sha256.Size]byte
	// origin is the scheme and address, once the port is open.
	origin string
}

func newServer(config *component.Config, handle func(http.ResponseWriter, *http.Request) error) (*server, error) {
	port, timeout := config.Count("listening_port"), config.Duration("request_timeout")
	if port > 65535 {
		return nil, component.Invalid("listening_port", "%d is not a port; the highest is 65535", port)
	}
	if timeout <= 0 {
		return nil, component.Invalid("request_timeout", "must be more than 0")
	}
	if config.Text("hostname") == "" {
		return nil, component.Invalid("hostname", "is empty; write 0.0.0.0 to listen on all addresses")
	}
	s := &server{
		inbox: &inbox{}, handle: handle, screen: screen{keep: config.Pattern(keepCredentialsProperty.Key)}, limits: newBodyLimits(config),
		subject: config.Pattern("authorized_subject_dn_pattern"), issuer: config.Pattern("authorized_issuer_dn_pattern"),
		required: map[string][sha256.Size]byte{},
		http: http.Server{
			Addr: net.JoinHostPort(config.Text("hostname"), strconv.Itoa(port)), MaxHeaderBytes: int(config.Size("request_header_maximum_size")),
			ReadHeaderTimeout: min(headerTimeout, timeout), ReadTimeout: timeout, WriteTimeout: 2*timeout + storeTimeout, IdleTimeout: idleTimeout,
			DisableGeneralOptionsHandler: true, Protocols: new(http.Protocols),
		},
	}
	for _, entry := range config.Entries("required_headers") {
		if entry.Value == "" {
			return nil, component.Invalid("required_headers", "%s is empty, which would let everyone in", entry.Name)
		}
		s.required[http.CanonicalHeaderKey(entry.Name)] = sha256.Sum256([]byte(entry.Value.(string)))
	}
	s.http.Handler = s
	return s, s.configureTLS(config)
}

func (s *server) configureTLS(config *component.Config) (err error) {
	certificates, protocols := tlscontext.From(config), config.Text("http_protocols")
	s.http.Protocols.SetHTTP1(protocols != "h2")
	s.http.Protocols.SetHTTP2(protocols != "http/1.1")
	clients := tls.NoClientCert
	switch choice := config.Text("client_authentication"); {
	case choice == "required", choice == "auto" && certificates != nil && certificates.Client().RootCAs != nil:
		clients = tls.RequireAndVerifyClientCert
	case choice == "want":
		clients = tls.VerifyClientCertIfGiven
	}
	switch {
	case clients == tls.NoClientCert && (needsCertificate(s.subject) || needsCertificate(s.issuer)):
		return component.Invalid("client_authentication", "no client is asked for a certificate, so none can match the authorized DN pattern; set it to required")
	case certificates != nil:
		if s.http.TLSConfig, err = certificates.Server(clients); err != nil {
			return component.Invalid(tlscontext.Property.Key, "%w", err)
		}
	case clients != tls.NoClientCert:
		return component.Invalid("client_authentication", "needs TLS; set %s", tlscontext.Property.Key)
	case protocols != "http/1.1":
		return component.Invalid("http_protocols", "HTTP/2 needs TLS; set %s", tlscontext.Property.Key)
	}
	return nil
}

// needsCertificate is false for a DN pattern such as `.*`.
func needsCertificate(pattern *component.Pattern) bool {
	return pattern != nil && !matches(pattern, "")
}

func (s *server) Start(env component.Env) error {
	s.open(env)
	s.limits.dir = env.ScratchDir
	if env.Once {
		env.Log.Info("not listening, as a single run takes only what is there already")
		return nil
	}
	listener, err := net.Listen("tcp", s.http.Addr)
	if err != nil {
		return fmt.Errorf("%w; check listening_port and hostname", err)
	}
	listener = netutil.LimitListener(listener, maxConnections)
	// Any stranger can cause these, such as by speaking plain HTTP to a TLS port.
	s.http.ErrorLog = slog.NewLogLogger(env.Log.Handler(), slog.LevelDebug)
	s.origin = "http://" + listener.Addr().String()
	serve := s.http.Serve
	if s.http.TLSConfig != nil {
		s.origin = "https://" + listener.Addr().String()
		serve = func(l net.Listener) error { return s.http.ServeTLS(l, "", "") }
	}
	env.Log.Info("listening", "address", s.origin)
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			env.Log.Error("no longer listening", "error", err)
		}
	}()
	return nil
}

func (s *server) Stop() {
	s.close()
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := s.admit(r)
	if err == nil {
		err = s.handle(w, r)
	}
	if err == nil {
		return
	}
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		s.env.Log.Warn("a request could not be stored", "error", err)
		refused = errNotStored
	}
	s.env.Log.Debug("refused a request", "from", r.RemoteAddr, "status", refused.status, "reason", refused.reason)
	if refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	if r.Close && r.ContentLength != 0 {
		linger(w)
	}
	http.Error(w, refused.reason, refused.status)
}

// linger has net/http wait before it closes the connection, as it does after a body that is over its limit.
// Closing at once on a client that is still sending resets the connection, which can take the answer with it.
func linger(w http.ResponseWriter) {
	_, _ = http.MaxBytesReader(w, io.NopCloser(strings.NewReader("x")), 0).Read(make([]byte, 1))
}

func (s *server) admit(r *http.Request) error {
	// net/http itself allows a few kilobytes more.
	if size := len(r.Method) + len(r.RequestURI) + headerSize(r.Header); size > s.http.MaxHeaderBytes {
		return refuse(http.StatusRequestHeaderFieldsTooLarge, "the headers are larger than %d bytes", s.http.MaxHeaderBytes)
	}
	if s.subject != nil || s.issuer != nil {
		subject, issuer := distinguishedNames(clientCertificate(r))
		if s.subject != nil && !matches(s.subject, subject) || s.issuer != nil && !matches(s.issuer, issuer) {
			return refuse(http.StatusForbidden, "a certificate of %q from %q is not authorized", subject, issuer)
		}
	}
	return nil
}

// authenticate checks the required headers, and takes them out of the request.
func (s *server) authenticate(r *http.Request) error {
	for name, want := range s.required {
		if got := sha256.Sum256([]byte(r.Header.Get(name))); subtle.ConstantTimeCompare(got[:], want[:]) == 0 {
			return refuse(http.StatusUnauthorized, "a required header is missing or wrong")
		}
		r.Header.Del(name)
	}
	return nil
}

// receive reads the body of a request that is for this listener. The caller must submit or release it.
func (s *server) receive(w http.ResponseWriter, r *http.Request, gzipped bool) (*arrival, error) {
	if s.env.Full() {
		return nil, errFull
	}
	body, err := s.limits.read(w, r, gzipped)
	if err != nil {
		return nil, err
	}
	return &arrival{body: body, source: s.origin + s.screen.redact(r.URL.EscapedPath()), outcome: make(chan error, 1)}, nil
}

func headerSize(header http.Header) (size int) {
	for name, values := range header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return size
}
