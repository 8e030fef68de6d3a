package http

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"penstock/component"
)

// HandleHTTPResponse declares HandleHttpResponse.
var HandleHTTPResponse = &component.Spec{
	Type:       "HandleHttpResponse",
	NiFi:       origins["HandleHttpResponse"],
	Summary:    "Answers the client of a HandleHttpRequest with a FlowFile's content.",
	Tags:       []string{"http", "destination", "api"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		"Guarantee: the reply is sent once this step and all before it are fsynced, so after a crash an answered FlowFile goes on from `success`.",
		"A slow client holds up no other. One that hangs up while its reply is being sent is logged, and its FlowFile has gone to `success`.",
		"A header value with a line break fails the FlowFile. No `Content-Type` is sent unless you set one.",
	},
	Properties: []component.Property{
		{Key: "http_status_code", Kind: component.Expression, Required: true, Check: component.IfConstant(parseStatus), Help: "The status, from 200 to 599."},
		contextMapProperty,
		{Key: "headers", Kind: component.Expression, Map: true, Help: "The reply's headers. A blank one is left out."},
		{
			Key: "attributes_for_http_response", OlderKeys: []string{"Attributes to add to the HTTP Response (Regex)"}, Kind: component.Regexp,
			Help: "The attributes to send as headers too.",
		},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles whose client was waiting."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles whose client is gone, or whose status or headers are not valid."},
	},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		headers, err := newOutgoingHeaders(config, "attributes_for_http_response")
		return &handleResponse{contexts: config.Service(contextMapProperty.Key).(*contextMap), status: config.Template("http_status_code"), headers: headers}, err
	},
}

const (
	responseBatch = 256
	// smallContent is copied, which is cheaper than keeping its file open.
	smallContent = 16 << 10
)

type handleResponse struct {
	contexts *contextMap
	status   *component.Template
	headers  outgoingHeaders
	// unsent are the replies of a step that is not yet on disk.
	unsent map[*exchange]*reply
}

func (h *handleResponse) Process(_ context.Context, s component.Session) error {
	h.unsent = map[*exchange]*reply{}
	for _, f := range s.Take(responseBatch) {
		if err := h.prepare(s, f); err != nil {
			s.Fail(f, err)
			continue
		}
		f.Event = component.Event{Kind: component.EventSend, Detail: f.Get("http.remote.addr")}
		s.Transfer(f, component.Success)
	}
	if len(h.unsent) > 0 {
		s.OnDurable(func() {
			for x, r := range h.unsent {
				h.contexts.deliver(x, r)
			}
			h.unsent = nil
		})
	}
	return nil
}

func (h *handleResponse) Reset() {
	for x, r := range h.unsent {
		h.contexts.unclaim(x)
		_ = r.Close()
	}
	h.unsent = nil
}

func (h *handleResponse) Stop() { h.Reset() }

func (h *handleResponse) prepare(s component.Session, f *component.FlowFile) error {
	id, ok := f.Lookup(attrContext)
	if !ok {
		return errors.New("it has no attribute " + attrContext + ", so it does not come from HandleHttpRequest, or lost that on the way")
	}
	r := &reply{header: http.Header{}, size: f.Content.Size}
	status, err := h.status.Render(f)
	if err == nil {
		r.status, err = parseStatus(status)
	}
	if err != nil {
		return fmt.Errorf("http_status_code: %w", err)
	}
	if err := cmp.Or(h.headers.addAttributes(r.header, f), h.headers.addNamed(r.header, f)); err != nil {
		return err
	}
	if r.ReadCloser, err = openContent(s, f.Content); err != nil {
		return err
	}
	x, err := h.contexts.claim(id)
	if err != nil {
		_ = r.Close()
		return err
	}
	h.unsent[x] = r
	return nil
}

// openContent returns a reader that outlasts the step.
func openContent(s component.Session, content component.Content) (io.ReadCloser, error) {
	if content.Size > smallContent {
		return s.Open(content)
	}
	data, err := s.Bytes(content)
	return io.NopCloser(bytes.NewReader(bytes.Clone(data))), err
}
