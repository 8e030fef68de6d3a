package http

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/lang/pattern"
)

// ListenHTTP declares ListenHTTP.
var ListenHTTP = &component.Spec{
	Type:     "ListenHTTP",
	NiFi:     origins["ListenHTTP"],
	Summary:  "Makes a FlowFile of each POST to a path, and answers once it is on disk.",
	Tags:     []string{"http", "source", "listen", "webhook"},
	Source:   true,
	External: true,
	Notes: []string{
		"Guarantee: a request that is answered with success has been fsynced. One that gets no answer, or 503, may have been stored too, so a client that repeats it delivers at least once.",
		"A body with `Content-Encoding: gzip` is expanded, and the limit on size applies both before and after. Each part of `multipart/form-data` is a FlowFile. " +
			"`GET` of `healthcheck` under the base path answers `OK`.",
		limitsNote, onceNote,
	},
	Properties: slices.Concat([]component.Property{
		{Key: "base_path", Kind: component.Text, Default: "contentListener", Help: "The path to post to."},
		{
			Key: "http_headers_for_attributes", OlderKeys: []string{"HTTP Headers to receive as Attributes (Regex)"}, Kind: component.Regexp,
			Help: "The headers that become attributes, in any case. An attribute is spelt as this pattern spells it, or else like `X-Request-Id`.",
		},
		{Key: "return_code", Kind: component.Count, Default: "200", Help: "The status of success."},
	}, serverProperties("auto")),
	Relationships: []component.Relationship{{Name: component.Success, Help: "The bodies of requests."}},
	Writes: slices.Concat([]component.WrittenAttribute{
		{Name: component.AttrFilename, Help: "The `filename` header without its directories, if there is one and the body is not multipart."},
		{Name: "restlistener.remote.source.host", Help: "The client's IP address."},
		{Name: "restlistener.request.uri", Help: "The path."},
		{Name: "restlistener.remote.user.dn", Help: "The subject of the client's certificate, or `none`; also `restlistener.remote.issuer.dn`."},
		withheldAttribute,
	}, multipartAttributes),
	NewProcessor: newListen,
}

type listen struct {
	*server
	path       string
	returnCode int
	// headers is the user's pattern, and anyCase the same without regard to case.
	headers, anyCase *component.Pattern
}

func newListen(config *component.Config) (_ component.Processor, err error) {
	l := &listen{
		path: strings.TrimSuffix("/"+strings.Trim(config.Text("base_path"), "/"), "/"), returnCode: config.Count("return_code"),
		headers: config.Pattern("http_headers_for_attributes"),
	}
	if l.returnCode < 200 || l.returnCode > 599 {
		return nil, component.Invalid("return_code", "%d is not a status code from 200 to 599", l.returnCode)
	}
	if l.headers != nil {
		if l.anyCase, err = pattern.Compile("(?i)" + l.headers.String()); err != nil {
			return nil, component.Invalid("http_headers_for_attributes", "%w", err)
		}
	}
	if l.server, err = newServer(config, l.serve); err != nil {
		return nil, err
	}
	l.acknowledges = true
	return l, nil
}

func (l *listen) serve(w http.ResponseWriter, r *http.Request) error {
	switch path := strings.TrimSuffix(r.URL.Path, "/"); {
	case path == l.path+"/healthcheck" && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		_, _ = io.WriteString(w, "OK")
		return nil
	case path != l.path:
		return errNoSuchPath
	case r.Method == http.MethodHead:
		w.Header().Set("Accept-Encoding", "gzip")
		return nil
	case r.Method != http.MethodPost:
		return refuseMethod(w, []string{http.MethodPost, http.MethodHead})
	}
	if err := l.authenticate(r); err != nil {
		return err
	}
	gzipped, err := isGzipped(r.Header)
	if err != nil {
		return err
	}
	a, err := l.receive(w, r, gzipped)
	if err != nil {
		return err
	}
	if a.common, a.ofPart = l.describe(r), a.body.describeParts(l.screen); a.ofPart == nil {
		a.common.addIfSet(component.AttrFilename, safeFilename(r.Header.Get("Filename")))
	}
	if err := l.store(a); err != nil {
		return err
	}
	w.WriteHeader(l.returnCode)
	return nil
}

var errNoSuchPath = refuse(http.StatusNotFound, "nothing is at this path")

func refuseMethod(w http.ResponseWriter, allowed []string) error {
	list := strings.Join(allowed, ", ")
	w.Header().Set("Allow", list)
	return refuse(http.StatusMethodNotAllowed, "the methods allowed are %s", list)
}

func isGzipped(header http.Header) (bool, error) {
	if strings.HasPrefix(header.Get("Content-Type"), "application/flowfile") {
		return false, refuse(http.StatusUnsupportedMediaType, "NiFi's FlowFile packages are not unpacked; send the content itself")
	}
	switch strings.ToLower(strings.Join(header["Content-Encoding"], ",")) {
	case "", "identity":
		return strings.EqualFold(header.Get("Flowfile-Gzipped"), "true"), nil
	case "gzip", "x-gzip":
		return true, nil
	default:
		return false, refuse(http.StatusUnsupportedMediaType, "the only Content-Encoding understood is gzip")
	}
}

// store returns nil once the request is on disk.
func (l *listen) store(a *arrival) error {
	l.submit(a)
	select {
	case err := <-a.outcome:
		return err
	case <-l.outOfPatience():
	}
	l.withdraw(a)
	select {
	case err := <-a.outcome:
		return err
	default:
		return errNotStored
	}
}

func (l *listen) describe(r *http.Request) attributes {
	a := make(attributes, 0, 5)
	subject, issuer := distinguishedNames(clientCertificate(r))
	a.add("restlistener.remote.source.host", hostOf(r.RemoteAddr))
	a.add("restlistener.request.uri", r.URL.EscapedPath())
	a.add("restlistener.remote.user.dn", cmp.Or(subject, "none"))
	a.add("restlistener.remote.issuer.dn", cmp.Or(issuer, "none"))
	if l.headers != nil {
		if path := r.Header.Get("Path"); climbs(path) || !filepath.IsLocal(path) {
			r.Header.Del("Path")
		}
		withheld := l.screen.headers(&a, r.Header, l.attributeFor)
		a.addIfSet(attrWithheld, strings.Join(withheld, ", "))
	}
	return a
}

// attributeFor recovers the spelling of a header from the pattern, as net/http does not keep the client's.
func (l *listen) attributeFor(header string) string {
	lower := strings.ToLower(header)
	reserved := lower == component.AttrUUID || lower == component.AttrFilename || lower == attrWithheld || lower == attrContext ||
		strings.HasPrefix(lower, "restlistener.")
	if reserved || !matches(l.anyCase, header) {
		return ""
	}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(l.headers.String(), `\`, ""), func(r rune) bool { return strings.ContainsRune("|()^$?:", r) }) {
		if strings.EqualFold(word, header) {
			return word
		}
	}
	if !matches(l.headers, header) && matches(l.headers, lower) {
		return lower
	}
	return header
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}
