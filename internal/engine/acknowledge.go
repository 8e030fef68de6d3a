package engine

import (
	"context"
	"errors"
	"time"

	"penstock/repo"
)

// debt is a step whose OnDurable functions have not been called, and the commit that they wait for.
type debt struct {
	step   *session
	commit uint64
}

// owe follows a commit. A processor that runs ahead is left with that step's debt, and any other with none.
func (r *runner) owe(ctx context.Context, s *session) {
	earlier := r.owed
	if r.owed = (debt{}); len(s.onDurable) > 0 {
		r.owed = debt{s, r.engine.repo.StartSync()}
	}
	if !r.pay(ctx, &earlier) {
		r.owed = debt{} // a later step must not be acknowledged in its place
	} else if !r.node.Spec.RunsAhead {
		r.pay(ctx, &r.owed)
	}
}

// pay clears a debt, and reports false if the run ended before its step was on disk.
func (r *runner) pay(ctx context.Context, d *debt) bool {
	s, commit := d.step, d.commit
	if *d = (debt{}); s == nil {
		return true
	} else if !r.awaitDurable(ctx, commit) {
		return false
	}
	for _, f := range s.onDurable {
		if err := contain(r.log, func() error { f(); return nil }); err != nil {
			s.Report(err)
		}
	}
	return true
}

// awaitDurable waits out a full disk, and reports whether a commit is on it.
func (r *runner) awaitDurable(ctx context.Context, commit uint64) bool {
	e := r.engine
	for {
		err := e.repo.SyncTo(commit)
		if !errors.Is(err, repo.ErrNoRoom) {
			return err == nil
		}
		r.pause(err)
		e.mu.Lock()
		r.woken, r.resting, r.waitsFor = false, true, r.pausedTo
		e.mu.Unlock()
		raise(e.rested)
		select {
		case <-time.After(time.Until(r.pausedTo)):
		case <-ctx.Done():
			return false
		}
		e.mu.Lock()
		r.resting = false
		e.mu.Unlock()
	}
}
