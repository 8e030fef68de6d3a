// Package tryout runs a query or an expression on one FlowFile, and changes nothing.
package tryout

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"penstock/component"
	"penstock/internal/live"
	"penstock/internal/server/inspect"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/records/recordio"
)

const (
	maxSample = 4 << 20
	maxAtOnce = 2
)

var timeLimit = 10 * time.Second

type api struct {
	service *live.Service
	turns   chan struct{}
}

// Routes lists the endpoints.
func Routes(service *live.Service, finder nodes.Finder) []rest.Route {
	a := &api{service, make(chan struct{}, maxAtOnce)}
	routes := []rest.Route{
		rest.JSON("POST /penstock/records", rest.ReadData, "Read a content as a table of records", limited(a, a.records)),
		rest.JSON("POST /penstock/query", rest.ReadData, "Try SQL queries on a FlowFile", limited(a, a.query)),
		rest.JSON("POST /penstock/expression", rest.ReadData, "Try an expression on a FlowFile", limited(a, a.expression)),
	}
	for i, route := range routes {
		routes[i] = nodes.At(finder, route, func(_ *rest.Request, in *Setting) nodes.Place {
			return nodes.Place{NodeID: in.Source.NodeID, Queue: in.Source.QueueID, FlowFile: in.Source.FlowFileUUID, Event: in.Source.EventID}
		})
	}
	return routes
}

// limited gives a handler its turn and its deadline. One that cannot be interrupted keeps its turn until it ends, but not the caller waiting.
func limited[In, Out any](a *api, handle func(context.Context, rest.User, *In) (Out, error)) func(*rest.Request, *In) (Out, error) {
	return func(r *rest.Request, in *In) (none Out, _ error) {
		ctx, cancel := context.WithTimeout(r.Context(), timeLimit)
		defer cancel()
		select {
		case a.turns <- struct{}{}:
		case <-ctx.Done():
			return none, rest.Errorf(http.StatusTooManyRequests, "other tryouts are still running; try again")
		}
		var out Out
		done := make(chan error, 1)
		go func() {
			defer func() {
				if cause := recover(); cause != nil {
					done <- fmt.Errorf("the tryout panicked: %v", cause)
				}
				<-a.turns
			}()
			var err error
			out, err = handle(ctx, r.User, in)
			done <- err
		}()
		select {
		case err := <-done:
			if ctx.Err() == nil {
				return out, err
			}
		case <-ctx.Done():
		}
		return none, rest.Errorf(http.StatusUnprocessableEntity, "a tryout may take %s, and this one was stopped; use a smaller sample or a simpler query", timeLimit)
	}
}

// Source is a queued FlowFile, one side of an event, or a sample.
type Source struct {
	QueueID      string `json:"queueId,omitempty"`
	FlowFileUUID string `json:"flowFileUuid,omitempty"`
	EventID      *int64 `json:"eventId,omitempty"`
	// NodeID is the node that has it, where the tryout then runs.
	NodeID string `json:"clusterNodeId,omitempty"`
	// Side is input or output, the default.
	Side   string `json:"side,omitempty"`
	Text   string `json:"text,omitempty"`
	Base64 []byte `json:"base64,omitempty"`
	// Attributes are laid over the FlowFile's own.
	Attributes map[string]string `json:"attributes,omitempty"`
}

// Setting is what every tryout names.
type Setting struct {
	Source Source `json:"source"`
	// ProcessorID lends its services and parameters.
	ProcessorID string `json:"processorId,omitempty"`
	// Attributes are laid over the FlowFile's own.
	Attributes map[string]string `json:"attributes,omitempty"`
}

func (a *api) newTrial(ctx context.Context, spec *component.Spec, in Setting) (t *trial, err error) {
	t = &trial{spec: spec}
	if in.ProcessorID != "" {
		item, err := rest.Find(a.service.Now().Index, in.ProcessorID, live.Processor)
		if err != nil {
			return nil, err
		}
		t.node = item.Node
	}
	if t.specimen, err = a.find(ctx, in.Source); err != nil {
		return nil, err
	}
	for _, attributes := range []map[string]string{in.Source.Attributes, in.Attributes} {
		var laid []component.Attribute
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			laid = append(laid, component.Attribute{Name: name, Value: attributes[name]})
		}
		t.file.SetAll(laid)
	}
	return t, nil
}

func (a *api) find(ctx context.Context, source Source) (_ specimen, err error) {
	var f *component.FlowFile
	switch {
	case source.Side != "" && source.Side != "input" && source.Side != "output":
		err = rest.Errorf(http.StatusBadRequest, "side takes input or output")
	case source.EventID != nil:
		f, err = inspect.AtEvent(ctx, a.service, *source.EventID, source.Side != "input")
	case source.QueueID != "" || source.FlowFileUUID != "":
		f, err = inspect.Queued(ctx, a.service, source.QueueID, source.FlowFileUUID)
	default:
		return sample(append(source.Base64, source.Text...))
	}
	if err != nil {
		return specimen{}, err
	}
	return specimen{*f, func() (io.ReadCloser, error) { return a.service.Repo().OpenKept(f.Content.Claim) }}, nil
}

func sample(data []byte) (specimen, error) {
	if len(data) > maxSample {
		return specimen{}, rest.Errorf(http.StatusRequestEntityTooLarge, "a sample may have %d MB; send its first lines, or queue the file", maxSample>>20)
	}
	f := component.NewFlowFile(component.ID{})
	f.Content.Size = int64(len(data))
	return specimen{f, recordio.SectionOpener(io.NewSectionReader(bytes.NewReader(data), 0, f.Content.Size))}, nil
}
