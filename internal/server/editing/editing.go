// Package editing serves the part of NiFi's REST API that shows and changes a flow.
package editing

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"penstock/internal/live"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/internal/server/status"
	"penstock/internal/server/versioning"
)

type api struct {
	service  *live.Service
	reporter *status.Reporter
	versions *versioning.API
	nodes    *nodes.Cluster
}

// Routes lists the endpoints.
func Routes(service *live.Service, reporter *status.Reporter, versions *versioning.API, cluster *nodes.Cluster) []rest.Route {
	a := &api{service, reporter, versions, cluster}
	return slices.Concat(
		a.typeRoutes(), a.groupRoutes(), a.processorRoutes(), a.connectionRoutes(), a.junctionRoutes(), a.labelRoutes(),
		a.serviceRoutes(), a.stateRoutes(), a.contextRoutes(), a.snippetRoutes(), a.searchRoutes(),
	)
}

func badRequest(format string, args ...any) error {
	return rest.Errorf(http.StatusBadRequest, format, args...)
}

// only refuses a setting of NiFi's that has another value than those which Penstock honours.
func only[T comparable](name string, given *T, honoured ...T) error {
	if given == nil || slices.Contains(honoured, *given) {
		return nil
	}
	return badRequest("Penstock has no %s but %#v; leave it out.", name, honoured[0])
}

func assign[T any](to, given *T) {
	if given != nil {
		*to = *given
	}
}

// differs reports whether a client changed a value that it was shown.
func differs[T comparable](given, shown *T) bool {
	return given != nil && (shown == nil || *given != *shown)
}

func flag(r *rest.Request, name string, otherwise bool) bool {
	if value := r.URL.Query().Get(name); value != "" {
		return strings.EqualFold(value, "true")
	}
	return otherwise
}

// each never returns nil, which would be null in JSON.
func each[T, U any](items []T, show func(T) U) []U {
	shown := make([]U, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}

func ofKind(items []*live.Item, kinds ...live.Kind) []*live.Item {
	return slices.DeleteFunc(slices.Clone(items), func(item *live.Item) bool { return !item.Is(kinds...) })
}

// within lists an item and all that is in it.
func within(item *live.Item) (all []*live.Item) {
	item.Walk(func(inner *live.Item) { all = append(all, inner) })
	return all
}

func isInside(item, group *live.Item) bool {
	return item != nil && (item == group || isInside(item.Parent, group))
}

// maxRecent is how many snippets, and finished requests of each kind, are remembered.
const maxRecent = 200

// recent keeps what a client comes back for.
type recent[T any] struct {
	mu     sync.Mutex
	ids    []string
	values map[string]*T
}

func (r *recent[T]) add(value *T) (id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.values == nil {
		r.values = map[string]*T{}
	}
	id = uuid.NewString()
	if r.ids, r.values[id] = append(r.ids, id), value; len(r.ids) > maxRecent {
		delete(r.values, r.ids[0])
		r.ids = r.ids[1:]
	}
	return id
}

func (r *recent[T]) get(what, id string, forget bool) (*T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	value := r.values[id]
	if value == nil {
		return nil, rest.Errorf(http.StatusNotFound, "Unable to find %s with id '%s'.", what, id)
	} else if forget {
		delete(r.values, id)
	}
	return value, nil
}

// finishedRoutes serves NiFi's asynchronous requests, which here are done when they are submitted.
func finishedRoutes[T any](done *recent[T], path, what string) []rest.Route {
	reply := func(r *rest.Request, _ *rest.None) (*T, error) {
		return done.get(what, r.PathValue("requestId"), r.Method == http.MethodDelete)
	}
	return []rest.Route{
		rest.JSON("GET "+path+"/{requestId}", rest.Administer, "Get a finished "+what, reply),
		rest.JSON("DELETE "+path+"/{requestId}", rest.Administer, "Forget a "+what, reply),
	}
}
