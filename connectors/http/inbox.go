package http

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"penstock/component"
)

// storeTimeout is how long a request that has arrived waits to be stored, such as on a full disk.
const storeTimeout = 30 * time.Second

// gatherTime is the most that a request is delayed so that others can share its sync.
const gatherTime = 2 * time.Millisecond

var (
	errFull      = refuse(http.StatusServiceUnavailable, "the flow is full; try again later")
	errStopping  = refuse(http.StatusServiceUnavailable, "the flow is stopping; try again later")
	errNotStored = refuse(http.StatusServiceUnavailable, "the request could not be stored; try again later")
)

// arrival is a whole request on its way into the flow.
type arrival struct {
	body *body
	// common are the attributes of every part, and ofPart those of each, if there are any.
	common attributes
	ofPart []attributes
	source string
	// outcome gets the reason that the request did not enter the flow or, if the inbox acknowledges, nil once it is on disk.
	outcome chan error
}

// inbox passes requests from their goroutines to the processor's. All that gather
// while one step is being synced share the next step, and so the next sync.
type inbox struct {
	acknowledges bool
	env          component.Env
	// running ends when the flow stops.
	running context.Context
	close   context.CancelFunc

	mu      sync.Mutex
	waiting []*arrival
	// taken are those of the latest step.
	taken []*arrival
	// expected is how many clients were there when the last step was acknowledged. Gathered is raised when so many wait again.
	expected int
	gathered chan struct{}
	gatherBy time.Time
	// patience is shared by the requests of one second, as a timer for each costs as much as storing it.
	patience <-chan struct{}
}

func (in *inbox) open(env component.Env) {
	in.env, in.gathered = env, make(chan struct{}, 1)
	in.running, in.close = context.WithCancel(context.Background())
}

// outOfPatience is closed about storeTimeout from now, or when the flow stops.
func (in *inbox) outOfPatience() <-chan struct{} {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.patience == nil {
		ctx, cancel := context.WithCancel(in.running)
		in.patience = ctx.Done()
		time.AfterFunc(storeTimeout, cancel)
		time.AfterFunc(time.Second, func() {
			in.mu.Lock()
			defer in.mu.Unlock()
			in.patience = nil
		})
	}
	return in.patience
}

// submit hands over a request. The caller must withdraw it when it stops waiting.
func (in *inbox) submit(a *arrival) {
	in.mu.Lock()
	in.waiting = append(in.waiting, a)
	first := len(in.waiting) == 1
	if len(in.waiting) == in.expected && len(in.gathered) == 0 {
		in.gathered <- struct{}{}
	}
	in.mu.Unlock()
	if first {
		in.env.Wake()
	}
	// The flow may have filled while the body was arriving.
	in.refuseIfFull()
}

// withdraw does nothing if a step has taken the request.
func (in *inbox) withdraw(a *arrival) {
	in.mu.Lock()
	at := slices.Index(in.waiting, a)
	if at >= 0 {
		in.waiting = slices.Delete(in.waiting, at, at+1)
	}
	in.mu.Unlock()
	if at >= 0 {
		a.body.release()
	}
}

// refuseIfFull spares those who wait from waiting for back pressure to end.
func (in *inbox) refuseIfFull() {
	if in.env.Full() {
		in.refuseWaiting()
	}
}

func (in *inbox) refuseWaiting() {
	in.mu.Lock()
	refused := in.waiting
	in.waiting = nil
	in.mu.Unlock()
	for _, a := range refused {
		a.body.release()
		a.outcome <- errFull
	}
}

// take returns the requests that fit downstream, and whether they fill it.
func (in *inbox) take(count int, bytes int64) (taken []*arrival, filled bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	n := 0
	for ; n < len(in.waiting) && count > 0 && bytes > 0; n++ {
		body := in.waiting[n].body
		count, bytes = count-len(body.parts), bytes-body.size
	}
	taken = slices.Clone(in.waiting[:n])
	in.waiting = slices.Delete(in.waiting, 0, n)
	return taken, count <= 0 || bytes <= 0
}

func (in *inbox) Process(_ context.Context, s component.Session) error {
	in.gather()
	taken, filled := in.take(s.Room())
	if in.taken = taken; len(taken) == 0 {
		return nil
	}
	defer func() {
		for _, a := range taken {
			a.body.release()
		}
	}()
	for _, a := range taken {
		if err := a.enter(s); err != nil {
			return err
		}
	}
	if in.acknowledges {
		s.OnDurable(func() { in.acknowledge(taken) })
	}
	if filled {
		s.OnDurable(in.refuseIfFull)
	}
	return nil
}

func (in *inbox) acknowledge(taken []*arrival) {
	in.mu.Lock()
	in.expected, in.gatherBy = len(taken)+len(in.waiting), time.Now().Add(gatherTime)
	if len(in.gathered) > 0 {
		<-in.gathered
	}
	in.mu.Unlock()
	settle(taken, nil)
}

// gather gives the clients that were just answered a moment to come again. Otherwise
// busy clients fall into groups that take turns, and pay for a sync each.
func (in *inbox) gather() {
	if left := time.Until(in.gatherBy); left > 0 {
		select {
		case <-in.gathered:
		case <-time.After(left):
		}
		in.gatherBy = time.Time{}
	}
}

func (in *inbox) Reset() {
	settle(in.taken, errNotStored)
	in.taken = nil
}

func settle(arrivals []*arrival, outcome error) {
	for _, a := range arrivals {
		a.outcome <- outcome
	}
}

func (a *arrival) enter(s component.Session) error {
	for i, p := range a.body.parts {
		content, err := a.body.store(s, p)
		if err != nil {
			return err
		}
		f := s.Create()
		f.Content, f.Event = content, component.Event{Kind: component.EventReceive, Detail: a.source}
		if f.SetAll(a.common); a.ofPart != nil {
			f.SetAll(a.ofPart[i])
		}
		s.Transfer(f, component.Success)
	}
	return nil
}
