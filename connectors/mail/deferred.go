package mail

import (
	"slices"
	"time"

	"penstock/component"
)

// deferral is a temporary refusal that may concern only one mail.
type deferral struct{ error }

const (
	// mostDeferred bounds the tries that a server gets while it defers everything.
	mostDeferred          = 1000
	firstDelay, lastDelay = 5 * time.Second, 5 * time.Minute
)

// deferredMail is a FlowFile that is held in its queue, so that those behind it can go.
type deferredMail struct {
	ticket component.Ticket
	delay  time.Duration
	due    time.Time
}

// backlog is in the order in which its mails are due.
type backlog []deferredMail

func (b backlog) full() bool { return len(b) >= mostDeferred }

// next returns a mail that is due, with the time that it has waited last, or else a new one, or else nil.
func (b *backlog) next(s component.Session) (f *component.FlowFile, delay time.Duration, err error) {
	if len(*b) > 0 && !(*b)[0].due.After(time.Now()) {
		first := (*b)[0]
		*b = (*b)[1:]
		f, err = s.Resume(first.ticket)
		return f, first.delay, err
	}
	if !b.full() {
		for _, taken := range s.Take(1) {
			f = taken
		}
	}
	return f, 0, nil
}

// add holds f for twice as long as before, and says how long that is.
func (b *backlog) add(s component.Session, f *component.FlowFile, before time.Duration) time.Duration {
	delay := min(max(2*before, firstDelay), lastDelay)
	m := deferredMail{s.Hold(f), delay, time.Now().Add(delay)}
	at, _ := slices.BinarySearchFunc(*b, m.due, func(other deferredMail, due time.Time) int { return other.due.Compare(due) })
	*b = slices.Insert(*b, at, m)
	return delay
}

func (b backlog) wakeWhenDue(s component.Session) {
	if len(b) > 0 {
		s.WakeAfter(time.Until(b[0].due))
	}
}
