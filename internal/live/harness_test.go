package live

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"penstock/component"
	"penstock/repo"
)

// rig runs a flow of small test processors.
type rig struct {
	*Service
	t         *testing.T
	dir, path string
	stop      func()

	mu sync.Mutex
	// starts counts by id; taken has the ports in use; seen counts the numbers that reached a Sink.
	starts map[string]int
	taken  map[string]bool
	seen   map[int]int
	// limit is how many numbers a Count may emit.
	limit int
}

type probe struct {
	rig     *rig
	config  *component.Config
	process func(*probe, context.Context, component.Session) error
	held    []component.Ticket
}

func (p *probe) Process(ctx context.Context, s component.Session) error { return p.process(p, ctx, s) }
func (p *probe) Reset()                                                 { p.held = nil }

func (p *probe) Start(env component.Env) error {
	p.rig.mu.Lock()
	defer p.rig.mu.Unlock()
	if port := p.config.Text("port"); p.rig.taken[port] {
		return errors.New("the port is taken")
	} else if port != "" {
		p.rig.taken[port] = true
	}
	p.rig.starts[env.ID]++
	return nil
}

func (p *probe) Stop() { p.rig.locked(func() { delete(p.rig.taken, p.config.Text("port")) }) }

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) spec(name string, process func(*probe, context.Context, component.Session) error) *component.Spec {
	spec := &component.Spec{
		Type: name, Source: name == "Count", Concurrent: name != "Count",
		Properties: []component.Property{
			{Key: "note", Kind: component.Text}, {Key: "port", Kind: component.Text}, {Key: "size", Kind: component.Count, Default: "1"},
			{Key: "password", Kind: component.Text, Sensitive: true}, {Key: "helper", Kind: component.Service, Role: "helper"},
		},
		Relationships: []component.Relationship{{Name: "success"}},
		NewProcessor: func(c *component.Config) (component.Processor, error) {
			return &probe{rig: r, config: c, process: process}, nil
		},
	}
	if name == "Hourly" {
		spec.Poll = "1 hour"
	}
	if name == "Sink" {
		spec.Relationships[0].Unrouted = component.Ends
	}
	return spec
}

func (r *rig) registry() *component.Registry {
	return component.NewRegistry(
		&component.Spec{
			Type: "Helper", Provides: "helper", Properties: []component.Property{{Key: "size", Kind: component.Count}},
			NewService: func(*component.Config) (any, error) { return new(int), nil },
		},
		r.spec("Count", func(_ *probe, _ context.Context, s component.Session) error {
			next, _ := strconv.Atoi(string(s.State("next")))
			room, _ := s.Room()
			end := 0
			for r.locked(func() { end = min(r.limit, next+min(room, 20)) }); next < end; next++ {
				f := s.Create()
				f.Set("n", strconv.Itoa(next))
				s.Transfer(f, "success")
				s.SetState("next", []byte(strconv.Itoa(next+1)))
			}
			s.Pause(time.Millisecond)
			return nil
		}),
		r.spec("Hourly", func(_ *probe, _ context.Context, s component.Session) error {
			s.Transfer(s.Create(), "success")
			return nil
		}),
		// Bin holds FlowFiles until it has size of them, or 20 ms have passed if its note says so.
		r.spec("Bin", func(p *probe, _ context.Context, s component.Session) error {
			batch := s.Take(100)
			if len(p.held)+len(batch) < p.config.Count("size") && (len(batch) > 0 || p.config.Text("note") == "") {
				for _, f := range batch {
					p.held = append(p.held, s.Hold(f))
					s.WakeAfter(20 * time.Millisecond)
				}
				return nil
			}
			for _, ticket := range p.held {
				f, err := s.Resume(ticket)
				if err != nil {
					return err
				}
				batch = append(batch, f)
			}
			p.held = nil
			for _, f := range batch {
				s.Transfer(f, "success")
			}
			return nil
		}),
		r.spec("Hang", func(_ *probe, ctx context.Context, s component.Session) error {
			s.Take(1)
			<-ctx.Done()
			return ctx.Err()
		}),
		r.spec("Sink", func(_ *probe, _ context.Context, s component.Session) error {
			for _, f := range s.Take(500) {
				n, _ := strconv.Atoi(f.Get("n"))
				s.OnDurable(func() { r.locked(func() { r.seen[n]++ }) })
				s.Transfer(f, "success")
			}
			return nil
		}),
	)
}

func start(t *testing.T, limit int, text string) *rig {
	t.Parallel()
	dir := t.TempDir()
	r := &rig{t: t, dir: dir, path: filepath.Join(dir, "flow.yaml"), starts: map[string]int{}, taken: map[string]bool{}, seen: map[int]int{}, limit: limit}
	r.save(text)
	r.open(nil)
	return r
}

func (r *rig) open(overrides map[string]string) {
	r.t.Helper()
	service, err := Open(r.t.Context(), Options{Path: r.path, DataDir: filepath.Join(r.dir, "data"), Registry: r.registry(), Overrides: overrides})
	r.must(err)
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { service.Run(ctx) })
	r.Service, r.stop = service, sync.OnceFunc(func() {
		cancel()
		running.Wait()
		r.must(service.Close())
	})
	r.t.Cleanup(r.stop)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) save(text string) {
	r.must(os.WriteFile(r.path+".new", []byte(text), 0o600))
	r.must(os.Rename(r.path+".new", r.path))
}

func (r *rig) text() string {
	data, err := os.ReadFile(r.path)
	r.must(err)
	return string(data)
}

func (r *rig) edit(change func(*Draft)) error {
	_, err := r.Edit("tester", func(d *Draft) error { change(d); return nil })
	return err
}

func (r *rig) await(what string, reached func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !reached(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("still waiting for %s: %+v\n%s%s", what, r.Engine().Status(), r.text(), r.FileProblems())
		}
	}
}

func (r *rig) queued(from, to string) int64 {
	load, _ := r.Repo().Queue(repo.QueueID{From: from, Relationship: "success", To: to}).Load()
	return load.Count
}

func (r *rig) arrived() (n int) {
	r.locked(func() { n = len(r.seen) })
	return n
}

func (r *rig) startsOf(id string) (n int) {
	r.locked(func() { n = r.starts[id] })
	return n
}
