package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/repo"
)

// harness runs flows of small test processors on one data directory in memory.
type harness struct {
	t  *testing.T
	fs vfs.FS
	// step is what a Step processor does with each FlowFile. It returns the relationship.
	step func(s component.Session, f *component.FlowFile, content string) (string, error)
	more []*component.Spec

	mu        sync.Mutex
	collected map[string][]string
}

func newHarness(t *testing.T) *harness {
	return &harness{t: t, fs: vfs.NewMem(), collected: map[string][]string{}}
}

type processorFunc func(component.Session) error

func (p processorFunc) Process(_ context.Context, s component.Session) error { return p(s) }

func spec(name string, source bool, properties []component.Property, process func(*component.Config, component.Session) error) *component.Spec {
	return &component.Spec{
		Type: name, Source: source, Concurrent: !source, Properties: properties,
		Relationships: []component.Relationship{{Name: "success", Unrouted: component.Ends}, {Name: "again", Unrouted: component.Ends}},
		NewProcessor: func(c *component.Config) (component.Processor, error) {
			return processorFunc(func(s component.Session) error { return process(c, s) }), nil
		},
	}
}

func (h *harness) registry() *component.Registry {
	// Poll emits one FlowFile in each step, always from the same position.
	poll := spec("Poll", false, nil, func(_ *component.Config, s component.Session) error {
		s.Transfer(s.CreateAt("stream", 7), "success")
		return nil
	})
	poll.Poll = "1 hour"
	return component.NewRegistry(append(h.more,
		poll,
		// Numbers emits 000 to count-1, once in the life of the data directory.
		spec("Numbers", true, []component.Property{{Key: "count", Kind: component.Count}}, func(c *component.Config, s component.Session) error {
			next := len(s.State("next"))
			count, bytes := s.Room()
			for end := min(c.Count("count"), next+min(count, 50)); next < end && bytes > 0; next++ {
				f := s.Create()
				f.Content, _ = component.Store(s, fmt.Appendf(nil, "%03d", next))
				bytes -= f.Content.Size
				s.Transfer(f, "success")
				s.SetState("next", make([]byte, next+1))
			}
			return nil
		}),
		spec("Step", false, nil, func(_ *component.Config, s component.Session) error {
			for _, f := range s.Take(100) {
				content, _ := s.Bytes(f.Content)
				relationship, err := h.step(s, f, string(content))
				if err != nil {
					return err
				} else if relationship != "" {
					s.Transfer(f, relationship)
				}
			}
			return nil
		}),
		spec("Collect", false, []component.Property{{Key: "as", Kind: component.Text}}, func(c *component.Config, s component.Session) error {
			var contents []string
			for _, f := range s.Take(100) {
				content, _ := s.Bytes(f.Content)
				contents = append(contents, string(content))
				s.Transfer(f, "success")
			}
			s.OnDurable(func() {
				h.mu.Lock()
				defer h.mu.Unlock()
				h.collected[c.Text("as")] = append(h.collected[c.Text("as")], contents...)
			})
			return nil
		}),
	)...)
}

type run struct {
	*Engine
	done chan struct{}
	stop func()
}

func (h *harness) open(text string, options Options) (*Engine, error) {
	h.t.Helper()
	model, problems := flow.Parse([]byte(text))
	if problems != nil {
		h.t.Fatal(problems.Format("flow"))
	}
	graph, problems := flow.Build(model, h.registry(), nil)
	if problems != nil {
		h.t.Fatal(problems.Format("flow"))
	}
	store, err := repo.Open(h.t.Context(), "data", repo.Options{FS: h.fs, Retention: &graph.Retention})
	if err != nil {
		h.t.Fatal(err)
	}
	e := New(graph, store, options)
	return e, e.Start()
}

func (h *harness) start(text string, options Options) *run {
	h.t.Helper()
	e, err := h.open(text, options)
	if err != nil {
		h.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(h.t.Context())
	r := &run{Engine: e, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		e.Run(ctx)
	}()
	r.stop = sync.OnceFunc(func() {
		cancel()
		<-r.done
		_ = e.repo.Close()
	})
	h.t.Cleanup(r.stop)
	return r
}

// once runs a flow to its end, and leaves the repository open until stop.
func (h *harness) once(text string) *run {
	h.t.Helper()
	r := h.start(text, Options{Once: true, Patience: time.Minute})
	<-r.done
	return r
}

func (r *run) of(key string) ProcessorStatus {
	all := r.Status().Processors
	return all[slices.IndexFunc(all, func(p ProcessorStatus) bool { return p.Key == key })]
}

func (h *harness) got(name string) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.collected[name])
}

func (h *harness) expect(name string, want []string) {
	h.t.Helper()
	if got := h.got(name); !slices.Equal(got, want) {
		h.t.Fatalf("%q collected %d: %.200s", name, len(got), strings.Join(got, " "))
	}
}

func (h *harness) await(what string, reached func() bool) {
	h.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !reached(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			h.t.Fatal("timed out waiting for", what)
		}
	}
}

func numbers(count int, except ...int) (all []string) {
	for i := range count {
		if !slices.Contains(except, i) {
			all = append(all, fmt.Sprintf("%03d", i))
		}
	}
	return all
}
