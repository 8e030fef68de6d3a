package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"penstock/component"
	"penstock/repo"
)

// runner runs the steps of one task of a processor on a goroutine of its own.
type runner struct {
	*crew
	engine    *Engine
	processor component.Processor
	// waiter is the processor, if it is one.
	waiter component.Waiter
	worker *repo.Worker
	alarm  chan struct{}

	// The schedule, guarded by engine.mu.
	woken, asked      bool
	resting           bool
	waitsFor          time.Time
	holding           bool
	draining, drained bool

	// What follows belongs to the runner's goroutine.
	wiring   *wiring
	again    bool
	timer    time.Time
	duty     duty
	pausedTo time.Time
	// pacing says that the pause is the processor's own choice, and so is part of its work.
	pacing    bool
	outages   int
	nextInput int
	// suspects is how many FlowFiles are still to be tried alone after a step failed.
	suspects int
	// stride limits the steps that follow an outage, in case it was their size that did not fit. Zero is no limit.
	stride   int64
	warnings throttle
	owed     debt
}

// wake asks for a step, whatever the queues hold.
func (r *runner) wake() { r.signal(func() { r.asked = true }) }

func (r *runner) drain() { r.signal(func() { r.draining = true }) }

func (r *runner) signal(change func()) {
	r.engine.mu.Lock()
	change()
	r.woken = true
	r.engine.mu.Unlock()
	raise(r.alarm)
}

func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// idleAfter is how long a runner keeps its buffers, which in a large flow add up.
const idleAfter = 3 * time.Second

func (r *runner) loop() {
	e := r.engine
	r.again = r.station.wiring.Load().isSource()
	for first, stepped := time.Now(), false; ; {
		e.mu.Lock()
		r.again = r.again || r.asked
		r.woken, r.asked, r.resting = false, false, false
		r.wiring = r.station.wiring.Load()
		draining, leaving := r.draining, r.leaving.Err() != nil || !e.allows(r.node)
		e.mu.Unlock()
		if leaving {
			r.pay(r.ctx, &r.owed)
			r.leave()
			return
		}

		room := r.wiring.allowance()
		due, sleep, waitsFor := r.schedule(room, draining)
		if due {
			r.step(r.ctx, room, draining)
			stepped = true
			continue
		}
		if r.owed.step != nil {
			r.pay(r.ctx, &r.owed)
			continue
		}
		// One run waits only for a source's answer.
		if r.single && (waitsFor.IsZero() || !r.wiring.isSource() || waitsFor.Sub(first) > stepPatience) {
			return
		}
		e.mu.Lock()
		r.resting, r.waitsFor, r.holding = !r.pacing || waitsFor.IsZero(), waitsFor, r.worker.Holding()
		e.mu.Unlock()
		raise(e.rested)
		var timeout, idle <-chan time.Time
		if stepped {
			idle = time.After(idleAfter)
		}
		if !sleep.IsZero() {
			timeout = time.After(time.Until(sleep))
		}
		select {
		case <-r.alarm:
		case <-timeout:
		case <-idle:
			r.worker.Rest()
			_ = contain(r.log, func() error { component.Wrapped{Processor: r.processor}.Idle(); return nil })
			stepped = false
		case <-r.leaving.Done():
		}
	}
}

var errCrowded = errors.New("the data directory's disk is nearly full, and the rest is kept for what is queued")

// fullStride is where steps are no longer limited.
const fullStride = 4096

func (r *runner) step(ctx context.Context, room allowance, draining bool) {
	started := time.Now()
	r.stepping.Add(1)
	defer r.stepping.Add(-1)
	if r.wiring.isSource() {
		if room.entering.Bytes = min(room.entering.Bytes, r.engine.repo.Intake()); room.entering.Bytes <= 0 {
			r.again = true
			r.pause(errCrowded)
			return
		}
	}
	if r.single && !r.wiring.isSource() && !r.worker.Holding() {
		r.stride = 1
	}
	if r.stride > 0 {
		room.entering.Count, room.circling.Count = min(room.entering.Count, r.stride), min(room.circling.Count, r.stride)
	}
	s := &session{runner: r, txn: r.worker.Begin(), room: room, draining: draining}
	r.timer, r.nextInput = time.Time{}, r.nextInput+1
	err := contain(r.log, func() error { return r.processor.Process(ctx, s) })
	// What went wrong in the repository outranks what the processor made of it.
	if aborted := s.txn.Err(); aborted != nil {
		err = aborted
	} else if err == nil {
		err = s.txn.Commit()
	}
	if s.cache != nil {
		s.cache.End(err == nil)
	}
	if err != nil {
		s = r.recover(ctx, s, err)
	}
	if s != nil {
		r.finish(ctx, s)
	}
	if r.single && (s == nil || s.out.Count > 0 || s.in.Count > 0 && !r.worker.Holding()) {
		r.leave()
	}
	r.station.counters.update(func(c *Counters) { c.Steps, c.Busy = c.Steps+1, c.Busy+time.Since(started) })
}

// contain turns a panic into an error.
func contain(log *slog.Logger, f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the processor panicked: %v", cause)
			log.Debug(err.Error(), "stack", string(debug.Stack()))
		}
	}()
	return f()
}

// recover undoes a failed step. If one FlowFile is to blame, it returns the committed session that fails it.
func (r *runner) recover(ctx context.Context, s *session, cause error) *session {
	r.again = true
	if resetter, ok := r.processor.(component.Resetter); ok {
		_ = contain(r.log, func() error { resetter.Reset(); return nil })
	}
	inHand := int(s.in.Count) + s.resumed
	switch {
	case ctx.Err() != nil:
		s.txn.Rollback()
	case component.IsOutage(cause) || inHand == 0:
		s.txn.Rollback()
		r.pause(cause)
		r.stride = 1
	case s.in.Count > 1:
		// What was held goes back to the queue, ahead of the FlowFile to blame.
		r.suspects = int(s.in.Count + r.worker.Held().Count)
		s.txn.Rollback()
		r.warn("a step failed, so its FlowFiles are tried one by one", "error", cause)
	default:
		failing := &session{runner: r, in: s.in}
		txn := s.txn.Retake(func(txn *repo.Txn, f *component.FlowFile) {
			failing.txn = txn
			failing.Fail(f, cause)
		})
		if err := txn.Commit(); err != nil {
			txn.Rollback()
			r.pause(err)
			return nil
		}
		return failing
	}
	return nil
}

// maxBackOff is how many times the pause doubles.
const maxBackOff = 3

func (r *runner) pause(cause error) {
	pause := max(r.node.Yield, time.Millisecond) << min(r.outages, maxBackOff)
	r.outages, r.pausedTo, r.pacing = r.outages+1, time.Now().Add(pause), false
	r.station.counters.update(func(c *Counters) { c.Outage = cause.Error() })
	r.warn("waiting to try again", "in", pause, "error", cause)
}

// finish follows a commit.
func (r *runner) finish(ctx context.Context, s *session) {
	if r.outages > 0 {
		r.log.Info("going on again")
	}
	worked := s.in.Count+s.out.Count > 0 && !r.node.Polled
	r.outages, r.again, r.suspects = 0, worked, max(0, r.suspects-int(s.in.Count))
	if r.pacing = s.pause > 0; r.pacing {
		r.again, r.pausedTo = true, time.Now().Add(s.pause)
	}
	if r.stride *= 2; r.stride >= fullStride {
		r.stride = 0
	}
	r.station.counters.update(func(c *Counters) {
		c.In, c.Out = sum(c.In, s.in), sum(c.Out, s.out)
		c.Failed, c.Outage = c.Failed+s.failed, ""
	})
	for _, f := range s.failures {
		r.warn("sent to failure", "file", f.name, "error", f.cause)
	}
	r.engine.mu.Lock()
	r.drained = s.draining || r.drained && s.in.Count == 0
	r.draining = r.draining && !s.draining
	r.engine.mu.Unlock()
	if s.in.Count > 0 {
		r.engine.nudgeFeeders(r.station)
	}
	for _, out := range r.wiring.outputs {
		if s.out.Count > 0 {
			r.engine.nudge(out.to)
		}
	}
	r.owe(ctx, s)
}
