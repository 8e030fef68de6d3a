package engine

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/repo"
)

var orders = map[flow.Order]repo.Order{
	flow.FirstIn:  func(_, _ *component.FlowFile) int { return 0 },
	flow.Oldest:   byAge,
	flow.Newest:   func(a, b *component.FlowFile) int { return byAge(b, a) },
	flow.Priority: byPriority,
}

// byAge goes by the serial within a millisecond.
func byAge(a, b *component.FlowFile) int {
	return cmp.Or(cmp.Compare(a.Born, b.Born), cmp.Compare(a.ID.Serial, b.ID.Serial))
}

// byPriority puts numbers first, then text, then FlowFiles without the attribute.
func byPriority(a, b *component.FlowFile) int {
	rank := func(f *component.FlowFile) (class int, number float64, text string) {
		text, set := f.Lookup("priority")
		if !set {
			return 2, 0, ""
		}
		if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !math.IsNaN(number) {
			return 0, number, ""
		}
		return 1, 0, text
	}
	classA, numberA, textA := rank(a)
	classB, numberB, textB := rank(b)
	return cmp.Or(cmp.Compare(classA, classB), cmp.Compare(numberA, numberB), cmp.Compare(textA, textB))
}

// arranger keeps a connection in its order, and ends the FlowFiles that expire in it.
type arranger struct {
	engine *Engine
	queue  *repo.Queue
	to     *station
	order  flow.Order
	expiry time.Duration
	log    *slog.Logger
	// life ends when the flow no longer has the queue with these settings.
	life context.Context
	end  context.CancelFunc

	mu       sync.Mutex
	worker   *repo.Worker
	warnings throttle
}

// arranger returns the one that the connection has already, if its settings are the same.
func (e *Engine) arranger(c *connection, settings flow.Connection) *arranger {
	if settings.Order == flow.FirstIn && settings.Expiry == 0 {
		return nil
	}
	if a := e.arrangers[c.queue]; a != nil && a.order == settings.Order && a.expiry == settings.Expiry {
		return a
	}
	return &arranger{
		engine: e, queue: c.queue, to: c.to, order: settings.Order, expiry: settings.Expiry,
		log: e.Log.With("queue", c.queue.ID), worker: e.repo.Worker(c.to.id),
	}
}

// installArrangers needs e.mu.
func (e *Engine) installArrangers(plan map[*station]*wiring) {
	before := e.arrangers
	e.arrangers = map[*repo.Queue]*arranger{}
	for _, w := range plan {
		for _, c := range w.outputs {
			if c.arranger != nil {
				e.arrangers[c.queue] = c.arranger
			}
		}
	}
	for q, a := range before {
		if e.arrangers[q] != a {
			a.end()
			q.SetOrder(nil)
		}
	}
	for q, a := range e.arrangers {
		if before[q] != a {
			q.SetOrder(orders[a.order])
			if a.life, a.end = context.WithCancel(e.life); e.running {
				a.watch()
			}
		}
	}
}

// update precedes each Take. It is a step of its own, so that a failed processor does not undo an expiry.
func (a *arranger) update() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, cutoff := time.Now(), int64(math.MinInt64)
	if a.expiry > 0 && a.life.Err() == nil {
		cutoff = now.Add(-a.expiry).UnixMilli()
	}
	txn := a.worker.Begin()
	expired := txn.Arrange(a.queue, now.UnixNano(), cutoff)
	if err := txn.Commit(); err != nil {
		txn.Rollback()
		return err
	}
	if expired > 0 {
		a.to.counters.update(func(c *Counters) { c.Expired += expired })
		a.warnings.warn(a.log, "FlowFiles expired", "count", expired, "expiry", a.expiry)
		a.engine.nudgeFeeders(a.to)
	}
	return nil
}

// watch lets FlowFiles expire while their processor is stopped or held up.
func (a *arranger) watch() {
	a.engine.working.Go(func() {
		for a.expiry > 0 {
			select {
			case <-a.life.Done():
				return
			case <-time.After(min(max(a.expiry/4, 20*time.Millisecond), 30*time.Second)):
				_ = a.update() // an outage, which the processors meet and report too
			}
		}
	})
}
