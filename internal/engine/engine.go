// Package engine runs a flow's processors over the repositories.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"penstock/internal/flow"
	"penstock/repo"
)

// Options say how to run.
type Options struct {
	Log *slog.Logger
	// Once ends the run when the sources have taken what is there and the queues have drained.
	Once bool
	// Patience is how long a run with Once waits while nothing moves.
	Patience time.Duration
	// Lenient has a processor that cannot start try again, where Start would fail.
	Lenient bool
	// Clustered keeps the primary node's processors from running until Lead.
	Clustered bool
	// Caches are those of the cluster. By default they are in the repository.
	Caches Caches
	// Rehearsal has a run with Once end by telling each component.Waiter to wait no longer.
	Rehearsal bool
}

// Engine runs one flow, once. The flow may change meanwhile.
type Engine struct {
	Options
	name      string
	sqlMemory int64
	repo      *repo.Repo
	// life ends when Run is about to return.
	life    context.Context
	end     context.CancelFunc
	working sync.WaitGroup

	// mu guards what follows, the crew of every station and the schedule of every runner.
	mu       sync.Mutex
	stations []*station
	// byID also has the stations that were removed and are finishing a step.
	byID      map[string]*station
	arrangers map[*repo.Queue]*arranger
	offers    []string
	running   bool
	led       map[string]bool
	ledUntil  time.Time
	draining  bool
	changing  int
	gaveUp    bool
	// rested is raised when a runner starts to wait.
	rested chan struct{}
}

// New wires a graph to its queues.
func New(graph *flow.Graph, r *repo.Repo, options Options) *Engine {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Caches == nil {
		options.Caches = r.Caches()
	}
	e := &Engine{Options: options, name: graph.Name, sqlMemory: graph.SQLMemory, repo: r, byID: map[string]*station{}, rested: make(chan struct{}, 1)}
	e.life, e.end = context.WithCancel(context.Background())
	e.offers = graph.Offers()
	e.install(e.plan(graph))
	return e
}

// Start prepares the processors. If it fails, nothing has run.
func (e *Engine) Start() error {
	if err := e.claimData(); err != nil || e.Lenient {
		return err
	}
	for i, st := range e.stations {
		if st.wiring.Load().node.Tasks == 0 {
			continue
		}
		c := e.newCrew(st, false)
		if err := e.prepare(c); err != nil {
			for _, started := range e.stations[:i] {
				stopAll(started.runners())
			}
			return fmt.Errorf("%s: %w", c.node.Key, err)
		}
		e.mu.Lock()
		st.crew = c
		e.mu.Unlock()
	}
	return nil
}

// Rename makes the data directory that of the flow with another name.
func (e *Engine) Rename(name string) error {
	txn := e.repo.Worker("").Begin()
	txn.SetState(ownerKey, []byte(name))
	if err := txn.Commit(); err != nil {
		return err
	}
	return e.repo.Sync()
}

const ownerKey = "flow"

// claimData keeps one flow from taking another's FlowFiles or state for its own just because their processors have the same ids.
func (e *Engine) claimData() error {
	txn := e.repo.Worker("").Begin()
	owner := string(txn.State(ownerKey))
	if name := e.name; owner != name {
		if owner != "" && (len(e.repo.Queues()) > 0 || e.repo.HasState()) {
			txn.Rollback()
			return fmt.Errorf("data directory %s holds FlowFiles or state of the flow %q; give this flow its own with --data, or if it is the same flow, keep that name",
				e.repo.Dir(), owner)
		}
		txn.SetState(ownerKey, []byte(name))
	}
	return txn.Commit()
}

// Run follows Start. It returns when ctx ends, when the repository fails or, with Once, when the work is done.
func (e *Engine) Run(ctx context.Context) {
	e.mu.Lock()
	e.running = true
	for _, st := range e.stations {
		if st.crew != nil {
			e.employ(st.crew)
		}
		e.staff(st)
	}
	for _, a := range e.arrangers {
		a.watch()
	}
	e.mu.Unlock()
	if e.Once {
		e.awaitEnd(ctx)
	} else {
		select {
		case <-ctx.Done():
		case <-e.repo.Failed():
		}
	}
	e.mu.Lock()
	e.running = false
	e.mu.Unlock()
	e.end()
	e.working.Wait()
}

// awaitEnd flushes bins, upstream first, whenever the flow comes to rest, until nothing is left that can move.
func (e *Engine) awaitEnd(ctx context.Context) {
	var stuckSince time.Time
	var stuckAt progress
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.repo.Failed():
			return
		case <-e.rested:
		}
		quiet, next, holder := e.survey()
		if !quiet {
			continue
		}
		if now := e.progress(); stuckSince.IsZero() || now != stuckAt {
			stuckSince, stuckAt = time.Now(), now
		}
		switch exhausted := next.Sub(stuckSince) > e.Patience; {
		case !next.IsZero() && !exhausted:
		case holder != nil:
			holder.drain()
		default:
			e.mu.Lock()
			e.gaveUp = !next.IsZero()
			e.mu.Unlock()
			return
		}
	}
}

// survey reports whether every runner is waiting, the earliest time that one is
// waiting for, and the first that holds FlowFiles and has not been told to let go.
func (e *Engine) survey() (quiet bool, next time.Time, holder *runner) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var runners []*runner
	for _, st := range e.stations {
		runners = append(runners, st.runners()...)
	}
	for _, r := range runners {
		if !r.resting || r.woken {
			return false, next, nil
		}
		if !r.waitsFor.IsZero() && (next.IsZero() || r.waitsFor.Before(next)) {
			next = r.waitsFor
		}
		if r.holding && !r.draining && !r.drained && (r.waiter == nil || e.Rehearsal) && (holder == nil || r.drainsBefore(holder)) {
			holder = r
		}
	}
	return true, next, holder
}

// drainsBefore leaves waiters to the last, since a bin anywhere may hold what they wait for.
func (r *runner) drainsBefore(other *runner) bool {
	if (r.waiter == nil) != (other.waiter == nil) {
		return r.waiter == nil
	}
	return r.station.wiring.Load().rank < other.station.wiring.Load().rank
}

// progress changes when FlowFiles enter or leave the flow, but not when one goes round a loop.
type progress struct{ entered, queued int64 }

func (e *Engine) progress() (p progress) {
	for _, q := range e.repo.Queues() {
		if load, _ := q.Load(); !q.ID.Parked() {
			p.queued += load.Count
		}
	}
	for _, st := range e.allStations() {
		if st.wiring.Load().isSource() {
			p.entered += st.counters.snapshot().Out.Count
		}
	}
	return p
}

// TakesInput reports whether the flow has a node with this id that reads its retry queue.
func (e *Engine) TakesInput(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	st := e.byID[id]
	return st != nil && !st.removed && slices.ContainsFunc(st.wiring.Load().inputs, func(c *connection) bool { return c.queue == st.retries })
}

// Orphans lists the queues that hold FlowFiles and are no part of the flow. They are kept.
func (e *Engine) Orphans() []*repo.Queue {
	return slices.DeleteFunc(e.repo.Queues(), func(q *repo.Queue) bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		st := e.byID[cmp.Or(q.ID.To, q.ID.From)]
		if st == nil || st.removed {
			return false
		}
		// The queue of a balanced connection is no input of its destination.
		connections := st.wiring.Load().inputs
		if from := e.byID[q.ID.From]; from != nil && !from.removed {
			connections = from.wiring.Load().outputs
		}
		return q.ID.Parked() || slices.ContainsFunc(connections, func(c *connection) bool { return c.queue == q })
	})
}
