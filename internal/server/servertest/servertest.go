// Package servertest runs the service inside a test, over plain HTTP, with a client for each role.
package servertest

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"penstock/component"
	"penstock/internal/live"
	"penstock/internal/server"
	"penstock/internal/server/access"
	"penstock/internal/server/rest"
)

// Options say what to run.
type Options struct {
	// Flow is the text of the flow file. If it is empty, the file is left as it is.
	Flow string
	// Specs are the component types.
	Specs []*component.Spec
	// Dir defaults to a temporary one. Give that of a stopped Server to start it again.
	Dir       string
	Overrides map[string]string
	// Adjust may change the server's options.
	Adjust func(*server.Options)
}

// Server stops when the test ends.
type Server struct {
	*server.Server
	// URL has no path.
	URL string
	// Dir holds FlowPath and DataDir.
	Dir, FlowPath, DataDir string
	// Of these only Admin and Reader, who is a viewer, may read data. Each user's name is its field's, in lower case.
	Admin, Operator, Viewer, Reader, Anonymous *Client
	// Stop may be called early.
	Stop func()

	t   testing.TB
	log logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// Log is all that has been logged.
func (s *Server) Log() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.text.String()
}

// Start opens the service and runs its flow.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{t: t, Dir: options.Dir}
	if s.Dir == "" {
		s.Dir = t.TempDir()
	}
	s.FlowPath, s.DataDir = filepath.Join(s.Dir, "flow.yaml"), filepath.Join(s.Dir, "data")
	if options.Flow != "" {
		s.check(os.WriteFile(s.FlowPath, []byte(options.Flow), 0o644))
	}
	settings := server.Options{Options: live.Options{
		Path: s.FlowPath, DataDir: s.DataDir, Registry: component.NewRegistry(options.Specs...), Overrides: options.Overrides,
		Log: slog.New(slog.NewTextHandler(io.MultiWriter(&s.log, t.Output()), &slog.HandlerOptions{Level: slog.LevelDebug})),
	}}
	if options.Adjust != nil {
		options.Adjust(&settings)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.Server, err = server.Open(context.Background(), settings)
	s.check(err)
	s.URL = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener, nil) }()
	s.Anonymous = NewClient(t, s.URL)
	s.Stop = sync.OnceFunc(func() {
		s.Anonymous.HTTP.CloseIdleConnections()
		cancel()
		s.check(<-served)
		s.check(s.Close())
	})
	t.Cleanup(s.Stop)
	s.Admin, s.Operator = s.As("admin", rest.Admin, true), s.As("operator", rest.Operator, false)
	s.Viewer, s.Reader = s.As("viewer", rest.Viewer, false), s.As("reader", rest.Viewer, true)
	return s
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// As returns a client with a new token. The user is added, with no password, if there is none of that name.
func (s *Server) As(name string, role rest.Role, readData bool) *Client {
	s.t.Helper()
	users, err := s.Users().Users()
	s.check(err)
	if _, exists := users[name]; !exists {
		s.check(s.Users().Add(name, "", access.Grant{Role: role, ReadData: readData}))
	}
	client := *s.Anonymous
	client.Token, err = s.Users().Token(name, time.Hour)
	s.check(err)
	return &client
}

// ID is the UUID of the item with an engine id, such as "read" or "group/read".
func (s *Server) ID(path string) string {
	s.t.Helper()
	item := s.Live().Now().ByPath(path)
	if item == nil {
		s.t.Fatalf("the flow has no %s", path)
	}
	return item.UUID
}

// Eventually fails the test unless done holds within half a minute.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for limit := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
