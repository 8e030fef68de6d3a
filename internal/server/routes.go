package server

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"penstock/internal/server/editing"
	"penstock/internal/server/inspect"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/internal/server/starter"
	"penstock/internal/server/status"
	"penstock/internal/server/transfer"
	"penstock/internal/server/tryout"
	"penstock/internal/server/versioning"
)

// aboutKept matches the paths about finished requests and snippets.
var aboutKept = regexp.MustCompile(`/\{request(Id)?\}$|-requests/\{id\}$|/snippets/\{id\}|/snippet-instance$`)

// allRoutes may add to s.tasks.
func (s *Server) allRoutes() []rest.Route {
	reporter := status.NewReporter(s.live, s.board)
	if s.tasks = append(s.tasks, reporter.Run); s.node != nil {
		reporter.Join(s.node)
	}
	versions := versioning.New(s.live)
	members := nodes.New(s.live, s.node)
	finder := inspect.NewFinder(s.live, members)
	routes := slices.Concat(
		members.Routes(),
		s.loginRoutes(),
		s.historyRoutes(),
		status.Routes(reporter),
		tryout.Routes(s.live, finder),
		versions.Routes(),
		transfer.Routes(s.live),
		starter.Routes(s.live),
		editing.Routes(s.live, reporter, versions, members),
		inspect.Routes(s.live, members, finder),
	)
	for i, route := range routes {
		if aboutKept.MatchString(route.Path) {
			routes[i] = members.WhereKept(route)
		}
	}
	return rest.WithOpenAPI(routes, status.NiFiVersion)
}

// Table lists the routes, to be described but not served.
func Table() []rest.Route { return (&Server{}).allRoutes() }

func (s *Server) noSuchRoute(w http.ResponseWriter, r *rest.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(pattern, method) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return rest.Errorf(http.StatusNotFound, "Penstock has no endpoint %s.", r.URL.Path)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return rest.Errorf(http.StatusMethodNotAllowed, "%s takes %s.", r.URL.Path, strings.Join(allowed, ", "))
}

// toCanvas is for bookmarks of NiFi. The address is relative, so that it holds behind a proxy.
func toCanvas(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Location", "./"+strings.Repeat("../", strings.Count(r.URL.Path, "/")-1))
	w.WriteHeader(http.StatusFound)
}
