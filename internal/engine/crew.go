package engine

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"penstock/component"
	"penstock/internal/flow"
)

// crew is the tasks of one station, from their start to their stop. A station has one at a time.
type crew struct {
	station *station
	node    *flow.Node
	log     *slog.Logger
	// single asks for one run of a processor that is stopped.
	single bool
	// duty is where its runners start in their schedule.
	duty duty
	// runners is set, under engine.mu, once the processors have started.
	runners []*runner
	// stepping counts the steps in progress.
	stepping atomic.Int32

	// leaving ends the tasks after their steps; ctx breaks off those steps too.
	leaving, ctx     context.Context
	leave, terminate context.CancelFunc
	// tried is closed after the first attempt to start, and gone when nothing of the crew is left.
	tried, gone chan struct{}
}

func (e *Engine) newCrew(st *station, single bool) *crew {
	node := st.wiring.Load().node
	c := &crew{station: st, node: node, single: single, log: e.Log.With("processor", node.Key), tried: make(chan struct{}), gone: make(chan struct{})}
	c.ctx, c.terminate = context.WithCancel(e.life)
	c.leaving, c.leave = context.WithCancel(c.ctx)
	return c
}

// prepare makes and starts the processors. If it fails, none is left started.
func (e *Engine) prepare(c *crew) error {
	var runners []*runner
	for range max(c.node.Tasks, 1) {
		r := &runner{crew: c, engine: e, duty: c.duty, worker: e.repo.Worker(c.node.ID), alarm: make(chan struct{}, 1)}
		r.worker.Delivers = c.node.Spec.External
		if err := contain(c.log, r.start); err != nil {
			stopAll(runners)
			return err
		}
		runners = append(runners, r)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	c.runners = runners
	return nil
}

func (r *runner) start() (err error) {
	if r.processor, err = r.node.Make(); err != nil {
		return err
	}
	r.waiter, _ = r.processor.(component.Waiter)
	starter, ok := r.processor.(component.Starter)
	if !ok {
		return nil
	}
	e := r.engine
	return starter.Start(component.Env{
		Log: r.log, ID: r.node.ID, DataDir: e.repo.Dir(), ScratchDir: e.repo.ScratchDir(),
		SQLMemory: e.sqlMemory, Once: e.Once || r.single, Polled: r.node.Polled, Wake: r.wake,
		Offered: e.offered, Stopping: r.leaving.Done(), Fate: r.fate,
		WatchCache: e.Caches.Watch,
		Full:       func() bool { return !isRoom(r.station.wiring.Load().allowance().entering) },
	})
}

func (e *Engine) offered(offer string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Contains(e.offers, offer)
}

func stopAll(runners []*runner) {
	for _, r := range runners {
		if stopper, ok := r.processor.(component.Stopper); ok {
			_ = contain(r.log, func() error { stopper.Stop(); return nil })
		}
	}
}

// work is the life of a crew.
func (e *Engine) work(c *crew) {
	if e.keepTrying(c) {
		var others sync.WaitGroup
		for _, r := range c.runners[1:] {
			others.Go(r.loop)
		}
		c.runners[0].loop()
		others.Wait()
		stopAll(c.runners)
		for _, r := range c.runners {
			r.worker.Begin().Rollback() // what it held goes back to the queues
		}
	}
	c.terminate()
	if e.life.Err() == nil {
		c.station.counters.update(func(c *Counters) { c.Outage = "" })
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if c.station.crew = nil; c.runners != nil && !c.single && c.suits(c.station.wiring.Load().node) {
		c.station.duty = c.runners[0].dutyLeft()
	}
	e.staff(c.station)
	close(c.gone)
}

// keepTrying waits out what keeps a processor from starting, such as a port that is taken.
func (e *Engine) keepTrying(c *crew) (started bool) {
	tried := sync.OnceFunc(func() { close(c.tried) })
	defer tried()
	var last string
	for pause := 100 * time.Millisecond; c.runners == nil; pause = min(2*pause, 5*time.Second) {
		err := e.prepare(c)
		if err == nil {
			c.station.counters.update(func(c *Counters) { c.Outage = "" })
			break
		}
		c.station.counters.update(func(c *Counters) { c.Outage = "cannot start: " + err.Error() })
		if err.Error() != last {
			last = err.Error()
			c.log.Error("cannot start", "error", err)
		}
		if tried(); c.single {
			return false
		}
		select {
		case <-c.leaving.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}

// staff gives a station a crew if it should have one and has none. The caller holds e.mu.
func (e *Engine) staff(st *station) {
	switch {
	case st.crew != nil:
	case st.removed:
		delete(e.byID, st.id)
	case e.running && e.changing == 0 && st.asides == 0 && st.wiring.Load().node.Tasks > 0 && e.allows(st.wiring.Load().node):
		c := e.newCrew(st, false)
		c.duty, st.duty = st.duty, duty{}
		e.employ(c)
	}
}

// employ needs e.mu.
func (e *Engine) employ(c *crew) {
	c.station.crew = c
	e.working.Go(func() { e.work(c) })
}

// await waits for each channel, until the time is up, and reports whether all were closed.
func await(limit time.Duration, channels []chan struct{}) bool {
	timeout := time.After(limit)
	for _, done := range channels {
		select {
		case <-done:
		case <-timeout:
			return false
		}
	}
	return true
}
