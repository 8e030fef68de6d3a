package nodes

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strconv"

	"penstock/internal/cluster"
	"penstock/internal/server/rest"
)

// Place says where a request belongs: on the node with an id, or else where a FlowFile is queued, or else where an event is.
// The zero Place is this node.
type Place struct {
	NodeID          string
	Queue, FlowFile string
	Event           *int64
}

// Finder leads requests to the node that has what they are about.
type Finder struct {
	c   *Cluster
	has Call[Place, struct{}]
}

const findPath = "/penstock/find"

// NewFinder takes a function that returns a 404 for what this node does not have.
func NewFinder(c *Cluster, has func(*rest.Request, Place) error) Finder {
	return Finder{c, Offer(c, "POST "+findPath, rest.View, func(r *rest.Request, p *Place) (struct{}, error) { return struct{}{}, has(r, *p) })}
}

// Find returns one node.
func (f Finder) Find(r *rest.Request, p Place) ([]cluster.Member, error) {
	switch {
	case f.c.node == nil || p == Place{}:
		return []cluster.Member{f.c.self()}, nil
	case p.NodeID != "":
		return f.c.Named(p.NodeID)
	}
	question := &rest.Request{Request: r.Clone(r.Context()), User: r.User, Base: r.Base}
	question.Method, question.URL.Path, question.URL.RawPath = http.MethodPost, rest.Prefix+findPath, ""
	found, err := f.has.Ask(question, f.c.All(), &p)
	what := "the FlowFile " + p.FlowFile
	if p.Event != nil {
		what = "an event " + strconv.FormatInt(*p.Event, 10)
	}
	switch {
	case err != nil:
		return nil, err
	case len(found.From) > 1:
		return nil, rest.Errorf(http.StatusBadRequest, "The nodes %s each have %s; choose one with clusterNodeId.", names(found.From), what)
	case len(found.Failures) > 0 && p.Event != nil:
		return nil, rest.Errorf(http.StatusBadRequest, "Node %s has %s, but so may another: %s. Choose one with clusterNodeId.", names(found.From), what, found.Failure())
	}
	return found.From, nil
}

// keptBody returns a route's body, and leaves it to be read again.
func keptBody(w http.ResponseWriter, r *rest.Request, route rest.Route) (body json.RawMessage, err error) {
	if route.In != nil {
		err = rest.Decode(w, r, &body)
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	return body, err
}

// WhereKept is for a JSON route about something that only the node that made it keeps in memory. If it gives a 404 here, the others try.
func (c *Cluster) WhereKept(route rest.Route) rest.Route {
	if c.node == nil {
		return route
	}
	c.offer(route)
	return route.Around(func(w http.ResponseWriter, r *rest.Request, here func() error) error {
		body, err := keptBody(w, r, route)
		if err == nil {
			err = here()
		}
		others := c.node.Others()
		if rest.StatusOf(err) != http.StatusNotFound || len(others) == 0 {
			return err
		}
		found, err := Call[json.RawMessage, json.RawMessage]{c: c}.Ask(r, others, &body)
		if err != nil {
			return err
		}
		if route.Right == rest.Administer && r.Method != http.MethodGet {
			_ = c.service.CatchUp() // so that the caller sees the change here at once, if etcd answers
		}
		return rest.Reply(w, route.Status, found.Values[0])
	})
}

// At has a route served by one node, and streams its reply. In is what place needs of the body, or rest.None.
func At[In any](f Finder, route rest.Route, place func(*rest.Request, *In) Place) rest.Route {
	if f.c.node == nil {
		return route
	}
	f.c.offer(route)
	return route.Around(func(w http.ResponseWriter, r *rest.Request, here func() error) error {
		in := new(In)
		body, err := keptBody(w, r, route)
		if err != nil {
			return err
		} else if body != nil && json.Unmarshal(body, in) != nil {
			return here() // which says what is wrong with it
		}
		node, err := f.Find(r, place(r, in))
		if err != nil {
			return err
		} else if f.c.isSelf(node[0]) {
			return here()
		}
		return f.c.send(r, node[0], body, func(response *http.Response) error {
			maps.Copy(w.Header(), response.Header)
			w.WriteHeader(response.StatusCode)
			if _, err := io.Copy(w, response.Body); err != nil {
				panic(http.ErrAbortHandler) // so that the client does not take a part for the whole
			}
			return nil
		})
	})
}
