package engine

import "time"

// duty is where a runner stands in its schedule.
type duty struct {
	on   bool
	next time.Time
}

// dutyLeft lets a processor that has only rested keep its schedule. An extra run of a source would fetch its data twice.
func (r *runner) dutyLeft() duty {
	unfinished := !r.wiring.isSource() || r.again || !r.timer.IsZero()
	return duty{r.duty.on && unfinished, r.duty.next}
}

// schedule reports whether a step is due. If not, the runner sleeps until sleep, if that is
// set; waitsFor is the same but leaves out the timers of bins, which a draining flow does not wait for.
func (r *runner) schedule(room allowance, draining bool) (due bool, sleep, waitsFor time.Time) {
	now, times := time.Now(), r.node.Schedule
	if now.Before(r.pausedTo) {
		return false, r.pausedTo, r.pausedTo
	}
	if times == nil || r.engine.Once || r.single {
		return r.findWork(now, room, draining)
	}
	if r.duty.next.IsZero() {
		r.duty.next = times.First(now)
	}
	if !r.duty.on {
		if now.Before(r.duty.next) {
			return false, r.duty.next, time.Time{}
		}
		r.duty.on, r.duty.next, r.again = true, times.Next(now), true
	}
	// A run lasts until there is nothing to do.
	due, sleep, waitsFor = r.findWork(now, room, draining)
	if due || !isRoom(room.entering) || r.node.Polled && !r.timer.IsZero() {
		return due, sleep, waitsFor
	}
	r.duty.on = false
	return false, r.duty.next, time.Time{}
}

func (r *runner) findWork(now time.Time, room allowance, draining bool) (due bool, sleep, waitsFor time.Time) {
	soonest := func(t *time.Time, other time.Time) {
		if t.IsZero() || !other.IsZero() && other.Before(*t) {
			*t = other
		}
	}
	sated := r.waiter != nil && r.waiter.Sated()
	for _, in := range r.wiring.inputs {
		if when, ok := in.queue.NextReady(); ok && !sated && isRoom(room.from(in)) {
			if !when.After(now) {
				return true, sleep, waitsFor
			}
			soonest(&waitsFor, when)
		}
	}
	if sleep = waitsFor; isRoom(room.entering) {
		due = r.again || draining || !r.timer.IsZero() && !r.timer.After(now)
		if soonest(&sleep, r.timer); r.wiring.isSource() {
			waitsFor = sleep
		}
	}
	return due, sleep, waitsFor
}
