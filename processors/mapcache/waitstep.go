package mapcache

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"penstock/component"
)

// waitStep is one step of a Wait.
type waitStep struct {
	*wait
	s               component.Session
	now             int64
	success, expiry exit
	// course is where FlowFiles go that must wait. With LeadsBack they are held.
	course component.Course
}

// trial compares one FlowFile with its signal.
type trial struct {
	job
	demand
	// waiter is nil only if the FlowFile failed before it entered the lobby.
	waiter *waiter
	// noted says that its start is in the state; behind that others, who are not in hand, have been waiting for the same.
	noted, behind bool

	released bool
	news     news
}

func (t *waitStep) read(j *trial) (err error) {
	if j.key, err = t.key.cacheKey(j.f); err != nil {
		return err
	}
	if j.counter, err = t.counter.text(j.f); err != nil {
		return err
	}
	if j.target, err = t.target.number(j.f, parseWhole); err != nil {
		return err
	}
	j.releases, err = t.releases.number(j.f, parseWhole)
	j.counted = j.releases > 0 && j.target > 0
	return err
}

// recall resumes the FlowFiles that are worth trying again.
func (t *waitStep) recall(limit int) ([]*trial, error) {
	until := t.now
	if t.givingUp {
		until = math.MaxInt64
	}
	chosen := t.lobby.choose(limit, until)
	batch := make([]*component.FlowFile, len(chosen))
	// In the order of their tickets, each page of the queue is read once.
	order := make([]int, len(chosen))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(chosen[a].ticket, chosen[b].ticket) })
	for _, i := range order {
		var err error
		if batch[i], err = t.s.Resume(chosen[i].ticket); err != nil {
			return nil, err
		}
	}
	jobs := take(batch, t.read)
	for i, j := range jobs {
		j.waiter, j.noted = chosen[i], true
	}
	return jobs, nil
}

// admit prepares a FlowFile from the queue.
func (t *waitStep) admit(j *trial) (err error) {
	var since int64
	if since, j.noted = t.starts.find(t.s, j.f); !j.noted {
		since = t.now
	}
	stamp, returning := j.f.Attributes.Lookup(attrWaitStart)
	if returning {
		if since, err = parseWhole(stamp); err != nil {
			return fmt.Errorf("%s: %w; remove that attribute", attrWaitStart, err)
		}
	}
	if err := t.read(j); err != nil {
		return err
	}
	due := min(since, t.now) + t.patience
	if t.course == component.LeadsAround && returning {
		due = min(due, t.now+t.round)
	} else if t.course != component.LeadsBack {
		due = t.now
	}
	j.waiter = t.lobby.enter(j.key, j.demand, min(since, t.now), due)
	j.behind = j.waiter.line.held > 0
	return nil
}

func (t *waitStep) decide(jobs []*trial) {
	all := signals{}
	for _, j := range jobs {
		j.released, j.news = false, news{}
		if j.receipt != nil && j.receipt.Found {
			var then *signal
			if then, j.err = parseSignal(j.receipt); j.err == nil {
				j.released, j.news = true, then.news()
			}
			continue
		}
		var s *signal
		if s, j.err = all.of(j.entry); j.err != nil {
			continue
		}
		// The pieces of a split that made none have all been counted, though there is no signal.
		j.released = s.meets(j.demand) && !j.behind && (j.entry.Found || j.releases > 0)
		if j.entry.Found && (j.released || t.isDue(j)) {
			j.news = s.news()
		}
		if j.released && j.counted {
			if j.receipt != nil {
				t.store(j.receipt, s.encode(), 0)
			}
			s.use(j.demand)
		}
	}
	for e, s := range all {
		if s.changed {
			t.store(e, s.encode(), 0)
			e.Found = !s.spent()
		}
	}
}

// isDue reports whether a FlowFile leaves even without its signal. One that is behind others first gets its turn.
func (t *waitStep) isDue(j *trial) bool { return !j.behind && (j.waiter.due <= t.now || t.givingUp) }

func (t *waitStep) settle(j *trial) error {
	switch w := j.waiter; {
	case j.released:
		t.leave(j)
		t.lobby.call(w.line)
		t.pass(t.s, j.f, t.success)
	case !t.isDue(j):
		if !j.noted {
			t.starts.note(t.s, j.f, w.since)
		}
		if t.lobby.hold(w, t.s.Hold(j.f)); j.behind {
			t.lobby.call(w.line)
		} else {
			w.line.burst = 1
		}
	case w.since+t.patience <= t.now || t.givingUp:
		t.leave(j)
		j.f.Event.Detail = "no signal came within expiration_duration"
		t.pass(t.s, j.f, t.expiry)
	case t.course == component.LeadsBack: // the route has changed since it came
		t.lobby.postpone(w, w.since+t.patience)
		t.lobby.hold(w, t.s.Hold(j.f))
	default:
		t.leave(j)
		j.f.Set(attrWaitStart, strconv.FormatInt(w.since, 10))
		t.s.Transfer(j.f, waiting)
	}
	return nil
}

func (t *waitStep) fail(j *trial) {
	j.news = news{}
	if t.leave(j); j.waiter != nil {
		t.lobby.call(j.waiter.line)
	}
	t.s.Fail(j.f, j.err)
}

// leave ends a FlowFile's stay, and gives it the news of its signal.
func (t *waitStep) leave(j *trial) {
	f := j.f
	if j.waiter != nil {
		t.lobby.leave(j.waiter)
	}
	if j.noted {
		t.starts.forget(t.s, f)
	}
	if _, stamped := f.Attributes.Lookup(attrWaitStart); stamped {
		f.Attributes = f.Attributes.Without(func(a component.Attribute) bool { return a.Name == attrWaitStart })
	}
	f.SetAll(slices.DeleteFunc(j.news.attributes, func(a component.Attribute) bool {
		_, has := f.Attributes.Lookup(a.Name)
		return has && !t.replaces
	}))
	f.SetAll(j.news.counters)
}
