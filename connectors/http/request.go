package http

import (
	"cmp"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"penstock/component"
)

// HandleHTTPRequest declares HandleHttpRequest.
var HandleHTTPRequest = &component.Spec{
	Type:     "HandleHttpRequest",
	NiFi:     origins["HandleHttpRequest"],
	Summary:  "Makes a FlowFile of each HTTP request, and keeps the client waiting for HandleHttpResponse.",
	Tags:     []string{"http", "source", "listen", "api"},
	Source:   true,
	External: true,
	Notes: []string{
		"The body is the content, as it was sent; a `Content-Encoding` is not undone. Each part of `multipart/form-data` is a FlowFile, and any one of them can answer. " +
			"A path with a `..` segment gets 400.",
		limitsNote, onceNote,
	},
	Properties: slices.Concat([]component.Property{
		contextMapProperty,
		{Key: "allowed_paths", Kind: component.Regexp, Help: "A request whose whole path does not match gets 404."},
	}, methodProperties(), []component.Property{
		{Key: "additional_http_methods", Kind: component.Text, Help: "Other methods to allow, such as `PATCH`, between commas."},
		{Key: "parameters_to_attributes", Kind: component.Text, Help: "Fields of the query or of a form that become `http.param.NAME`, between commas. A form or field may then be up to 256 KB."},
	}, serverProperties("none")),
	Relationships: []component.Relationship{{Name: component.Success, Help: "The requests."}},
	Writes: slices.Concat([]component.WrittenAttribute{
		{Name: attrContext, Help: "Tells HandleHttpResponse which client to answer."},
		{Name: "http.method", Help: "The method; also `http.protocol`."},
		{Name: "http.request.uri", Help: "The path as sent. `http.servlet.path` is the same decoded, and `http.request.url` has the scheme and host before it."},
		{Name: "http.query.string", Help: "The query, decoded, with `***` for credentials."},
		{Name: "http.query.param.NAME", Help: "Each parameter of the query; the last, if it is repeated."},
		{Name: "http.headers.NAME", Help: "Each header, spelt like `X-Request-Id`. Repeated ones are joined by commas."},
		{Name: "http.cookie.NAME.value", Help: "Each cookie that `credentials_to_keep` names."},
		{Name: component.AttrMimeType, Help: "The `Content-Type`; its charset is `http.character.encoding`."},
		{Name: "http.remote.addr", Help: "The client's IP address, as is `http.remote.host`."},
		{Name: "http.local.addr", Help: "The server's IP address, as is `http.local.name`."},
		{Name: "http.server.name", Help: "The host that the client asked for; also `http.server.port`."},
		{Name: "http.subject.dn", Help: "From the client's certificate; also `http.issuer.dn`, `http.certificate.sans.N.name` and `.nameType`."},
		withheldAttribute,
	}, multipartAttributes),
	NewProcessor: newHandleRequest,
}

// maxForm bounds what is read into memory to find parameters_to_attributes.
const maxForm = 256 << 10

var usualMethods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodHead, http.MethodOptions}

func allowKey(method string) string { return "allow_" + strings.ToLower(method) }

func methodProperties() (all []component.Property) {
	for _, method := range usualMethods {
		allowed := method != http.MethodHead && method != http.MethodOptions
		all = append(all, component.Property{Key: allowKey(method), Kind: component.Bool, Default: strconv.FormatBool(allowed), Help: "If false, " + method + " gets 405."})
	}
	return all
}

type handleRequest struct {
	*server
	contexts   *contextMap
	paths      *component.Pattern
	methods    []string
	parameters []string
}

func newHandleRequest(config *component.Config) (_ component.Processor, err error) {
	h := &handleRequest{
		contexts: config.Service(contextMapProperty.Key).(*contextMap), paths: config.Pattern("allowed_paths"),
		parameters: slices.Compact(slices.Sorted(slices.Values(commaSeparated(config.Text("parameters_to_attributes"))))),
	}
	h.methods = slices.Concat(
		slices.DeleteFunc(slices.Clone(usualMethods), func(method string) bool { return !config.Bool(allowKey(method)) }),
		commaSeparated(strings.ToUpper(config.Text("additional_http_methods"))),
	)
	if h.server, err = newServer(config, h.serve); err != nil {
		return nil, err
	}
	h.http.WriteTimeout += h.contexts.expiration
	return h, nil
}

func (h *handleRequest) serve(w http.ResponseWriter, r *http.Request) error {
	if err := h.authenticate(r); err != nil {
		return err
	}
	switch {
	case !slices.Contains(h.methods, r.Method):
		return refuseMethod(w, h.methods)
	case climbs(r.URL.Path):
		return refuse(http.StatusBadRequest, "the path has a .. segment")
	case h.paths != nil && !matches(h.paths, r.URL.Path):
		return errNoSuchPath
	}
	a, err := h.receive(w, r, false)
	if err != nil {
		return err
	}
	var x *exchange
	if a.common, err = h.describe(r, a.body); err == nil {
		x, err = h.contexts.register()
	}
	if err != nil {
		a.body.release()
		return err
	}
	defer h.contexts.forget(x)
	a.common.add(attrContext, x.id)
	a.ofPart = a.body.describeParts(h.screen)
	answer, err := h.await(r, a, x)
	if err == nil {
		h.send(w, r, answer)
	}
	return err
}

func (h *handleRequest) await(r *http.Request, a *arrival, x *exchange) (*reply, error) {
	h.submit(a)
	expired := time.NewTimer(h.contexts.expiration)
	defer expired.Stop()
	var err error
	select {
	case answer := <-x.replies:
		return answer, nil
	case err := <-a.outcome:
		return nil, err
	case <-expired.C:
		err = refuse(http.StatusServiceUnavailable, "the flow did not answer within %s", h.contexts.expiration)
	case <-r.Context().Done():
		err = refuse(http.StatusServiceUnavailable, "the client hung up")
	case <-h.running.Done():
		err = errStopping
	}
	h.withdraw(a)
	select {
	case answer := <-x.replies:
		return answer, nil
	default:
		return nil, err
	}
}

func (h *handleRequest) send(w http.ResponseWriter, r *http.Request, answer *reply) {
	defer answer.Close()
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(h.http.ReadTimeout))
	header := w.Header()
	// Content that a client chose must not be taken for HTML, by net/http or by a browser.
	header["Content-Type"] = nil
	header.Set("X-Content-Type-Options", "nosniff")
	maps.Copy(header, answer.header)
	if answer.status == http.StatusNoContent || answer.status == http.StatusNotModified {
		w.WriteHeader(answer.status)
		return
	}
	header.Set("Content-Length", strconv.FormatInt(answer.size, 10))
	if w.WriteHeader(answer.status); r.Method == http.MethodHead {
		return
	}
	if _, err := io.Copy(w, answer.ReadCloser); err != nil {
		h.env.Log.Warn("a reply was cut short", "to", r.RemoteAddr, "error", err)
		panic(http.ErrAbortHandler)
	}
}

func (h *handleRequest) describe(r *http.Request, b *body) (attributes, error) {
	query, err := parseForm(r.URL.RawQuery)
	if err != nil {
		return nil, err
	}
	a := make(attributes, 0, 24)
	h.describeConnection(&a, r)
	contentType := r.Header.Get("Content-Type")
	mediaType, mediaParameters, _ := mime.ParseMediaType(contentType)
	a.addIfSet(component.AttrMimeType, contentType)
	a.addIfSet("http.character.encoding", mediaParameters["charset"])
	a.add("http.headers.Host", r.Host)
	withheld := h.screen.headers(&a, r.Header, prefixed("http.headers."))
	kept := map[string]bool{}
	for _, cookie := range r.Cookies() {
		if !kept[cookie.Name] && h.screen.keeps(cookie.Name) {
			kept[cookie.Name] = true
			a.add("http.cookie."+cookie.Name+".value", cookie.Value)
		}
	}
	decoded, _ := url.QueryUnescape(h.screen.redact(r.URL.RawQuery))
	a.addIfSet("http.query.string", decoded)
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if values := query[name]; h.screen.withholds(name) {
			withheld = append(withheld, name)
		} else {
			a.add("http.query.param."+name, values[len(values)-1])
		}
	}
	a.addIfSet(attrWithheld, strings.Join(withheld, ", "))
	if len(h.parameters) > 0 {
		err = h.describeParameters(&a, query, mediaType, b)
	}
	return a, err
}

func (h *handleRequest) describeConnection(a *attributes, r *http.Request) {
	scheme, _, _ := strings.Cut(h.origin, ":")
	path, remote := h.screen.redact(r.URL.EscapedPath()), hostOf(r.RemoteAddr)
	local, localPort, _ := net.SplitHostPort(r.Context().Value(http.LocalAddrContextKey).(net.Addr).String())
	asked := url.URL{Host: r.Host}
	a.add("http.method", r.Method)
	a.add("http.protocol", r.Proto)
	a.add("http.request.uri", path)
	a.add("http.request.url", scheme+"://"+r.Host+path)
	a.add("http.servlet.path", h.screen.redact(r.URL.Path))
	a.add("http.context.path", "")
	a.add("http.remote.addr", remote)
	a.add("http.remote.host", remote)
	a.add("http.local.addr", local)
	a.add("http.local.name", local)
	a.add("http.server.name", asked.Hostname())
	a.add("http.server.port", cmp.Or(asked.Port(), localPort))
	if certificate := clientCertificate(r); certificate != nil {
		subject, issuer := distinguishedNames(certificate)
		a.add("http.subject.dn", subject)
		a.add("http.issuer.dn", issuer)
		addAlternativeNames(a, certificate)
	}
}

// describeParameters takes the first value of each, looking in the query and then in the form.
func (h *handleRequest) describeParameters(a *attributes, found url.Values, mediaType string, b *body) error {
	for _, p := range b.parts {
		isForm := mediaType == "application/x-www-form-urlencoded"
		if !isForm && (p.filename != "" || !slices.Contains(h.parameters, p.name) || found.Has(p.name)) {
			continue
		}
		if p.size > maxForm {
			return refuse(http.StatusRequestEntityTooLarge, "the form is larger than %d bytes", maxForm)
		}
		text, err := b.text(p)
		fields := url.Values{p.name: {text}}
		if err == nil && isForm {
			fields, err = parseForm(text)
		}
		if err != nil {
			return err
		}
		for name, values := range fields {
			found[name] = append(found[name], values...)
		}
	}
	for _, name := range h.parameters {
		if found.Has(name) {
			a.add("http.param."+name, found.Get(name))
		}
	}
	return nil
}

// parseForm takes a semicolon for an ordinary character.
func parseForm(encoded string) (url.Values, error) {
	fields, err := url.ParseQuery(strings.ReplaceAll(encoded, ";", "%3B"))
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the parameters cannot be read: %v", err)
	}
	return fields, nil
}
