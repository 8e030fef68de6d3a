package engine

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"penstock/component"
	"penstock/repo"
)

// session is the component.Session of one step.
type session struct {
	runner   *runner
	txn      *repo.Txn
	room     allowance
	draining bool

	in, out   repo.Load
	pause     time.Duration
	resumed   int
	forks     map[component.ID]uint64
	failed    int64
	retried   int
	failures  []failure
	onDurable []func()
	cache     repo.CacheStep
	cacheName string

	arena component.Arena
	// stream is that of the last CreateAt, whose position 0 has the id first. Its FlowFiles came at one time.
	stream  string
	first   component.ID
	arrived time.Time
}

// RouteCopy is the detail of the clone that each further target of a route gets.
const RouteCopy = "for another target of the route"

type failure struct{ name, cause string }

const (
	// maxErrorMessage keeps a cause that quotes the data from swelling the FlowFile.
	maxErrorMessage = 4096
	// stepBytes lets the flow start on some results while the next are made.
	stepBytes    = 64 << 20
	leastPenalty = 10 * time.Millisecond
)

func (s *session) Take(limit int) []*component.FlowFile {
	r, now := s.runner, time.Now().UnixNano()
	wanted := repo.Load{Count: int64(limit), Bytes: stepBytes - s.in.Bytes}
	if r.suspects > 0 {
		wanted.Count = min(wanted.Count, 1-s.in.Count)
	}
	var batch []*component.FlowFile
	for i := range r.wiring.inputs {
		in := r.wiring.inputs[(r.nextInput+i)%len(r.wiring.inputs)]
		if in.arranger != nil {
			s.txn.Abort(in.arranger.update())
		}
		limit := least(wanted, less(s.room.from(in), s.in))
		if tasks := int64(r.node.Tasks); tasks > 1 {
			limit.Count = min(limit.Count, waiting(in.queue).Count/tasks+1) // leaves the other tasks their share
		}
		var taken repo.Load
		batch, taken = s.txn.Take(in.queue, batch, limit, now)
		wanted, s.in = less(wanted, taken), sum(s.in, taken)
	}
	return batch
}

func (s *session) Room() (count int, bytes int64) {
	room := s.room.entering
	if !s.runner.wiring.isSource() {
		room.Count, room.Bytes = max(room.Count, 1), max(room.Bytes, 1)
	}
	return int(room.Count), room.Bytes
}

func (s *session) Create() *component.FlowFile {
	return s.txn.Adopt(s.arena.NewFlowFile(s.runner.engine.repo.NewID(), time.Now()))
}

func (s *session) CreateAt(stream string, position uint64) *component.FlowFile {
	if stream != s.stream || s.arrived.IsZero() {
		s.stream, s.first, s.arrived = stream, component.IDAt(s.runner.node.ID, stream, 0), time.Now()
	}
	return s.txn.Adopt(s.arena.NewFlowFile(component.ID{Origin: s.first.Origin, Serial: position}, s.arrived))
}

func (s *session) Fork(parent *component.FlowFile) *component.FlowFile {
	// In a loop the same parent may come again, and have other children.
	if !parent.ID.Derived() || len(s.runner.wiring.circuit) > 0 || s.runner.wiring.node.Retries {
		return s.txn.Adopt(parent.Child(s.runner.engine.repo.NewID()))
	}
	ordinal := s.txn.CountChild(parent)
	if ordinal == 0 { // the parent has been passed on, so these count from the other end
		if s.forks == nil {
			s.forks = map[component.ID]uint64{}
		}
		s.forks[parent.ID]--
		ordinal = s.forks[parent.ID]
	}
	return s.txn.Adopt(parent.Child(parent.ID.Derive(s.runner.node.ID, ordinal)))
}

func (s *session) Transfer(f *component.FlowFile, relationship string) {
	s.transfer(f, relationship, nil)
}

// transfer is given the failure, if it is one.
func (s *session) transfer(f *component.FlowFile, relationship string, failed *failure) {
	r := s.runner
	at := slices.IndexFunc(r.wiring.exits, func(x *exit) bool { return x.name == relationship })
	if at < 0 {
		s.txn.Abort(fmt.Errorf("%s declares no relationship %q", r.node.Spec.Type, relationship))
		return
	}
	x := r.wiring.exits[at]
	if r.wiring.node.Retries && s.retry(f, x) {
		return
	}
	if failed != nil {
		if s.failed++; len(s.failures) <= warningsPerPeriod {
			s.failures = append(s.failures, *failed)
		}
	}
	if len(x.connections) == 0 {
		if relationship != component.Original && x.parking == nil {
			s.out = sum(s.out, repo.Load{Count: 1, Bytes: f.Content.Size})
		}
		s.txn.Put(f, repo.Destination{Relationship: relationship, Queue: x.parking})
		return
	}
	s.out = sum(s.out, repo.Load{Count: 1, Bytes: f.Content.Size})
	for i, c := range x.connections {
		to := repo.Destination{Relationship: relationship, Queue: c.queue}
		// Without a penalty, a failure that comes round again would spin.
		if f.Penalized || failed != nil && c.looping {
			to.Penalty = max(r.node.Penalty, leastPenalty)
		}
		sent := f
		if i > 0 {
			sent = s.Fork(f)
			sent.Content, sent.Event.Kind, sent.Event.Detail = f.Content, component.EventClone, RouteCopy
		}
		s.txn.Put(sent, to)
	}
}

func (s *session) Fail(f *component.FlowFile, cause error) {
	if component.IsOutage(cause) {
		s.txn.Abort(cause)
	}
	name, message := f.Get(component.AttrFilename), cause.Error()
	if len(message) > maxErrorMessage {
		message = strings.ToValidUTF8(message[:maxErrorMessage], "") + "..."
	}
	failed := &failure{name, message}
	if name != "" {
		message = name + ": " + message
	}
	f.Set(component.AttrErrorMessage, message)
	s.transfer(f, component.Failure, failed)
}

func (s *session) Remove(f *component.FlowFile) { s.txn.Put(f, repo.Destination{}) }

func (s *session) Hold(f *component.FlowFile) component.Ticket { return s.txn.Hold(f) }

func (s *session) Resume(t component.Ticket) (*component.FlowFile, error) {
	f, err := s.txn.Resume(t)
	if err == nil {
		s.resumed++
	}
	return f, err
}

func (s *session) Open(c component.Content) (io.ReadCloser, error) { return s.txn.Open(c.Claim) }

func (s *session) Bytes(c component.Content) ([]byte, error) { return s.txn.Bytes(c.Claim) }

func (s *session) NewContent() component.ContentWriter { return s.txn.NewContent() }

func (s *session) Link(path string) (component.Content, func() error, bool) {
	return s.txn.Link(path)
}

func (s *session) State(key string) []byte { return s.txn.State(key) }

func (s *session) EachState(visit func(key string, value []byte)) { s.txn.EachState(visit) }

func (s *session) SetState(key string, value []byte) { s.txn.SetState(key, value) }

func (s *session) Sync(intents map[string][]byte) error { return s.txn.Sync(intents) }

func (s *session) OnDurable(f func()) { s.onDurable = append(s.onDurable, f) }

func (s *session) WakeAfter(d time.Duration) {
	if r, when := s.runner, time.Now().Add(d); r.timer.IsZero() || when.Before(r.timer) {
		r.timer = when
	}
}

func (s *session) Pause(d time.Duration) { s.pause = d }

func (s *session) Draining() bool { return s.draining }

func (s *session) Report(problem error) {
	s.runner.station.counters.update(func(c *Counters) { c.Problems++ })
	s.runner.warn(problem.Error())
}
