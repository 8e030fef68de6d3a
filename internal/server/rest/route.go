// Package rest is the table of the API's routes: what each does, who may call it, and its types.
package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
)

// Prefix starts the path of every route but those made with AtRoot.
const Prefix = "/nifi-api"

// Route is one endpoint.
type Route struct {
	// Path has {name} for each variable, as for http.ServeMux.
	Method, Path string
	Right        Right
	Summary      string
	// In and Out are the types of the JSON bodies, or nil.
	In, Out reflect.Type
	// Query names the query parameters.
	Query []string
	// Status is that of a successful JSON reply.
	Status int
	handle func(http.ResponseWriter, *Request, Route) error
}

// Request is a call by a user who has the route's right.
type Request struct {
	*http.Request
	User User
	// Base is the address of Prefix as the caller knows it, which a proxy may have changed.
	Base string
}

// None is the In of a route with no body.
type None struct{}

// MaxBody is the largest JSON request.
const MaxBody = 32 << 20

// Raw makes a route that writes its own reply. The pattern is like "GET /processors/{id}", under Prefix.
// An error is sent as the reply, so return none once writing has begun.
func Raw(pattern string, right Right, summary string, handle func(http.ResponseWriter, *Request) error) Route {
	method, path, _ := strings.Cut(pattern, " ")
	return Route{
		Method: method, Path: Prefix + path, Right: right, Summary: summary, Status: http.StatusOK,
		handle: func(w http.ResponseWriter, r *Request, _ Route) error { return handle(w, r) },
	}
}

// JSON makes a route that takes an In and replies with an Out.
func JSON[In, Out any](pattern string, right Right, summary string, handle func(*Request, *In) (Out, error)) Route {
	route := Raw(pattern, right, summary, nil)
	if route.Out = reflect.TypeFor[Out](); reflect.TypeFor[In]() != reflect.TypeFor[None]() {
		route.In = reflect.TypeFor[In]()
	}
	route.handle = func(w http.ResponseWriter, r *Request, route Route) error {
		in := new(In)
		if route.In != nil {
			if err := Decode(w, r, in); err != nil {
				return err
			}
		}
		out, err := handle(r, in)
		if err != nil {
			return err
		}
		return Reply(w, route.Status, out)
	}
	return route
}

// Created makes a JSON route reply with 201.
func (r Route) Created() Route { r.Status = http.StatusCreated; return r }

// WithQuery documents the route's query parameters.
func (r Route) WithQuery(names ...string) Route { r.Query = names; return r }

// AtRoot takes the route out from under Prefix.
func (r Route) AtRoot() Route { r.Path = strings.TrimPrefix(r.Path, Prefix); return r }

// Around has wrap handle the route's requests. It calls inner for the route's own reply.
func (r Route) Around(wrap func(w http.ResponseWriter, r *Request, inner func() error) error) Route {
	handle := r.handle
	r.handle = func(w http.ResponseWriter, request *Request, route Route) error {
		return wrap(w, request, func() error { return handle(w, request, route) })
	}
	return r
}

// Serve handles a request, and returns the error that it replied with, if any. The caller has checked the user's right.
func (r Route) Serve(w http.ResponseWriter, request *Request) error {
	err := r.handle(w, request, r)
	if err != nil {
		http.Error(w, err.Error(), StatusOf(err))
	}
	return err
}

// Decode reads a JSON body.
func Decode(w http.ResponseWriter, r *Request, into any) error {
	switch err := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxBody)).Decode(into); {
	case err == nil:
		return nil
	case errors.As(err, new(*http.MaxBytesError)):
		return Errorf(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d MB", MaxBody>>20)
	case errors.Is(err, io.EOF):
		return Errorf(http.StatusBadRequest, "the request needs a JSON body")
	default:
		return Errorf(http.StatusBadRequest, "the body is not the JSON that this endpoint takes: %v", err)
	}
}

// Reply writes a JSON body.
func Reply(w http.ResponseWriter, status int, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return fmt.Errorf("writing the reply: %w", err)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data) // fails only if the client has gone
	return nil
}
