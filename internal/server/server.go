// Package server is the service: a live flow, with the API and the canvas before it.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"penstock/internal/cluster"
	"penstock/internal/live"
	"penstock/internal/monitor"
	"penstock/internal/server/access"
	"penstock/internal/server/audit"
	"penstock/internal/server/rest"
	"penstock/web"
)

// Options say what to serve, and to whom.
type Options struct {
	live.Options
	// Directory, if set, logs in those who are not Penstock's own users.
	Directory *access.Directory
	// TokenLifetime defaults to access.DefaultLifetime.
	TokenLifetime  time.Duration
	TrustedProxies []netip.Prefix
	// Node, if set, makes the service a member of a cluster.
	Node *cluster.Options
}

// Server is an http.Handler for everything that the service answers.
type Server struct {
	live *live.Service
	// node is nil for a service alone.
	node    *cluster.Node
	board   *monitor.Board
	gate    *access.Gate
	trail   *audit.Trail
	log     *slog.Logger
	proxies proxies

	routes []rest.Route
	mux    *http.ServeMux
	// tasks run beside the flow, until their context ends.
	tasks []func(context.Context)
	// stopping ends when the service is asked to.
	stopping context.Context
}

// Open opens the flow and the data directory.
func Open(ctx context.Context, options Options) (_ *Server, err error) {
	s := &Server{log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), proxies: options.TrustedProxies, stopping: context.Background()}
	// Only the flow's warnings become bulletins, which every user sees.
	s.board = monitor.NewBoard()
	options.Log = s.board.Logger(s.log)
	if options.Node == nil {
		s.live, err = live.Open(ctx, options.Options)
	} else if s.node, err = cluster.Open(ctx, *options.Node, options.Options); err == nil {
		s.live = s.node.Live()
	}
	if err != nil {
		return nil, err
	}
	users, err := access.OpenStore(options.DataDir)
	if err == nil {
		s.trail, err = audit.Open(options.DataDir)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.gate = access.NewGate(users, options.Directory, cmp.Or(options.TokenLifetime, access.DefaultLifetime))
	s.live.OnChange(s.recordChanges)
	s.routes, s.mux = s.allRoutes(), http.NewServeMux()
	for _, route := range s.routes {
		s.mux.Handle(route.Method+" "+route.Path, s.guard(route))
	}
	s.mux.Handle(rest.Prefix+"/", s.guard(rest.Raw(" /", rest.View, "", s.noSuchRoute)))
	s.mux.HandleFunc("GET /nifi", toCanvas)
	s.mux.HandleFunc("GET /nifi/{$}", toCanvas)
	s.mux.Handle("/", web.Handler())
	return s, nil
}

// Run runs the flow until ctx ends or the data directory fails.
func (s *Server) Run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, task := range s.tasks {
		running.Go(func() { task(ctx) })
	}
	if s.node == nil {
		s.live.Run(ctx)
	} else {
		s.node.Run(ctx)
	}
	cancel()
	running.Wait()
}

// Close follows Run, once no request is under way.
func (s *Server) Close() error {
	if s.node != nil {
		return s.node.Close()
	}
	return s.live.Close()
}

// PrepareUsers calls prepare once the users are the cluster's, if there is one, and keeps them so.
func (s *Server) PrepareUsers(ctx context.Context, prepare func() error) error {
	if s.node == nil {
		return prepare()
	}
	return s.node.ShareUsers(ctx, s.Users(), prepare)
}

// Live is the running flow.
func (s *Server) Live() *live.Service { return s.live }

// Users are Penstock's own.
func (s *Server) Users() *access.Store { return s.gate.Store }

// Trail is the audit trail.
func (s *Server) Trail() *audit.Trail { return s.trail }

// Routes is the whole table.
func (s *Server) Routes() []rest.Route { return s.routes }
