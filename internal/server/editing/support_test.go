package editing_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"penstock/component"
	"penstock/connectors/file"
	"penstock/connectors/http"
	"penstock/internal/live"
	"penstock/internal/server/servertest"
	"penstock/processors"
	"penstock/processors/pack"
	"penstock/processors/structured"
	"penstock/records/csv"
	"penstock/sqlproc"
)

// service runs a flow in a working directory of its own. Its methods take items by their paths in the flow.
type service struct {
	*servertest.Server
	t *testing.T
}

func start(t *testing.T, flow string) *service {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.Mkdir("in", 0o755); err != nil {
		t.Fatal(err)
	}
	specs := slices.Concat(processors.Specs, structured.Specs, file.Specs, http.Specs, pack.Specs, sqlproc.Specs, []*component.Spec{csv.Reader, csv.Writer, vaulted, chained})
	return &service{servertest.Start(t, servertest.Options{Dir: dir, Flow: flow, Specs: specs}), t}
}

// vaulted has a password and uses a service, and chained is such a service, which may use another.
var (
	vaulted = &component.Spec{
		Type: "Vaulted", Properties: []component.Property{{Key: "password", Kind: component.Text, Sensitive: true}, {Key: "link", Kind: component.Service, Role: "link"}},
		NewProcessor: func(config *component.Config) (component.Processor, error) {
			if config.Has("password") && !strings.HasPrefix(config.Text("password"), "planted-") {
				return nil, component.Invalid("password", "is wrong")
			}
			return idle{}, nil
		},
	}
	chained = &component.Spec{
		Type: "Chained", Provides: "link", Properties: []component.Property{{Key: "next", Kind: component.Service, Role: "link"}, {Key: "count", Kind: component.Count}},
		NewService: func(*component.Config) (any, error) { return new(int), nil },
	}
)

func example(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../examples", name, "flow.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (s *service) file() string {
	s.t.Helper()
	data, err := os.ReadFile(s.FlowPath)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
}

// fileHas takes a text that starts with ! as one that the file must not have.
func (s *service) fileHas(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(s.file(), text) == absent {
			s.t.Fatalf("%q: want absent %v in\n%s", text, absent, s.file())
		}
	}
}

func (s *service) drop(name string) {
	s.t.Helper()
	if err := os.WriteFile(name, []byte(name), 0o644); err != nil {
		s.t.Fatal(err)
	} else if err := os.Rename(name, filepath.Join("in", name)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *service) awaitFile(path string) {
	s.t.Helper()
	servertest.Eventually(s.t, path+" is there", func() bool { _, err := os.Stat(path); return err == nil })
}

func (s *service) awaitQueued(connection, count string) {
	s.t.Helper()
	servertest.Eventually(s.t, count+" are queued", func() bool {
		return s.Viewer.Get(connection).Text("status.aggregateSnapshot.flowFilesQueued") == count
	})
}

var resources = map[live.Kind]string{
	live.Group: "/process-groups/", live.Processor: "/processors/", live.InputPort: "/input-ports/", live.OutputPort: "/output-ports/", live.Funnel: "/funnels/",
	live.Label: "/labels/", live.ControllerService: "/controller-services/", live.Connection: "/connections/", live.Context: "/parameter-contexts/",
}

// item takes a path, or for a connection "from>to".
func (s *service) item(path string) *live.Item {
	s.t.Helper()
	for _, item := range s.Live().Now().Items {
		if item.Path == path || item.Kind == live.Connection && item.From.Path+">"+item.To.Path == path {
			return item
		}
	}
	s.t.Fatalf("no %s in\n%s", path, s.file())
	return nil
}

func (s *service) id(path string) string { s.t.Helper(); return s.item(path).UUID }

func (s *service) url(path string) string {
	s.t.Helper()
	return resources[s.item(path).Kind] + s.id(path)
}

func (s *service) get(path string) *servertest.Reply { s.t.Helper(); return s.Viewer.Get(s.url(path)) }

func (s *service) create(group, resource, component string, args ...any) *servertest.Reply {
	s.t.Helper()
	return s.Admin.Do("POST", s.url(group)+"/"+resource, `{"revision": {"version": 0}, "component": `+fmt.Sprintf(component, args...)+`}`)
}

func (s *service) connect(group, from, to string, relationships ...string) *servertest.Reply {
	s.t.Helper()
	names, _ := json.Marshal(relationships)
	return s.create(group, "connections", `{"source": {"id": %q}, "destination": {"id": %q}, "selectedRelationships": %s}`, s.id(from), s.id(to), names)
}

func (s *service) putAt(url, component string, args ...any) *servertest.Reply {
	s.t.Helper()
	return s.Admin.Do("PUT", url, `{"revision": `+s.Viewer.Get(url).Text("revision")+`, "component": `+fmt.Sprintf(component, args...)+`}`)
}

func (s *service) put(path, component string, args ...any) *servertest.Reply {
	s.t.Helper()
	return s.putAt(s.url(path), component, args...)
}

func (s *service) delete(path string) *servertest.Reply {
	s.t.Helper()
	return s.Admin.Do("DELETE", fmt.Sprintf("%s?version=%d", s.url(path), s.item(path).Revision), nil)
}

func (s *service) setState(path, state string) *servertest.Reply {
	s.t.Helper()
	return s.Operator.Do("PUT", s.url(path)+"/run-status", fmt.Sprintf(`{"revision": {"version": %d}, "state": %q}`, s.item(path).Revision, state))
}

func (s *service) schedule(group, state string) {
	s.t.Helper()
	s.Operator.Put("/flow"+s.url(group), fmt.Sprintf(`{"state": %q}`, state))
}

// hasStates takes paths and states in turn.
func (s *service) hasStates(pairs ...string) {
	s.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := s.get(pair[0]).Text("component.state"); got != pair[1] {
			s.t.Fatalf("%s is %s, want %s, in\n%s", pair[0], got, pair[1], s.file())
		}
	}
}

func has(t *testing.T, reply *servertest.Reply, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := reply.Text(pair[0]); got != pair[1] {
			t.Fatalf("%s is %s, want %s", pair[0], got, pair[1])
		}
	}
}

type idle struct{}

func (idle) Process(context.Context, component.Session) error { return nil }
