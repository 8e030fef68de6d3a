package componenttest

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"penstock/component"
)

// session keeps a step's effects apart until the Runner commits them.
type session struct {
	*Runner
	draining  bool
	worked    bool
	pause     time.Duration
	goOn      bool
	taken     int
	open      map[component.ID]int
	routed    map[string][]Result
	nowHeld   map[component.Ticket]component.FlowFile
	newState  map[string][]byte
	newCache  map[cacheKey]component.CacheEntry
	onDurable []func()
	misuse    error
}

func (s *session) lend(f component.FlowFile) *component.FlowFile {
	s.open[f.ID], s.worked = s.open[f.ID]+1, true
	f.Receipt = f.Attributes
	return &f
}

func (s *session) Take(limit int) (batch []*component.FlowFile) {
	if s.BatchSize > 0 {
		limit = min(limit, s.BatchSize)
	}
	for ; len(batch) < limit && s.taken < len(s.queue); s.taken++ {
		batch = append(batch, s.lend(s.queue[s.taken]))
	}
	return batch
}

func (s *session) Room() (int, int64) { return math.MaxInt, math.MaxInt64 }

func (s *session) Create() *component.FlowFile { return s.lend(component.NewFlowFile(s.newID())) }

func (s *session) CreateAt(stream string, position uint64) *component.FlowFile {
	return s.lend(component.NewFlowFile(component.IDAt(s.spec.Type, stream, position)))
}

func (s *session) Fork(parent *component.FlowFile) *component.FlowFile {
	return s.lend(parent.Child(s.newID()))
}

func (s *session) Transfer(f *component.FlowFile, relationship string) {
	if !slices.ContainsFunc(s.relationships, func(r component.Relationship) bool { return r.Name == relationship }) {
		s.misuse = fmt.Errorf("relationship %q is not declared", relationship)
	}
	s.route(f, relationship)
}

func (s *session) Fail(f *component.FlowFile, cause error) {
	f.Set(component.AttrErrorMessage, cause.Error())
	s.route(f, component.Failure)
}

func (s *session) route(f *component.FlowFile, relationship string) {
	s.Remove(f)
	s.routed[relationship] = append(s.routed[relationship], Result{FlowFile: *f, Data: string(s.load(f.Content))})
}

func (s *session) Remove(f *component.FlowFile) {
	if s.open[f.ID] == 0 {
		s.misuse = fmt.Errorf("FlowFile %s is not in hand", f.ID)
	}
	if s.open[f.ID]--; s.open[f.ID] <= 0 {
		delete(s.open, f.ID)
	}
}

func (s *session) Hold(f *component.FlowFile) component.Ticket {
	if f.Receipt != f.Attributes {
		s.misuse = fmt.Errorf("FlowFile %s was changed, so it cannot be held", f.ID)
	}
	s.Remove(f)
	ticket := component.Ticket(f.Content.Segment)
	s.nowHeld[ticket] = *f
	return ticket
}

func (s *session) Resume(ticket component.Ticket) (*component.FlowFile, error) {
	f, held := s.nowHeld[ticket]
	if !held {
		return nil, fmt.Errorf("ticket %v is not held", ticket)
	}
	delete(s.nowHeld, ticket)
	return s.lend(f), nil
}

func (s *session) Open(c component.Content) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(s.load(c))), nil
}

func (s *session) Bytes(c component.Content) ([]byte, error) { return s.load(c), nil }

func (s *session) NewContent() component.ContentWriter { return &contentWriter{runner: s.Runner} }

func (s *session) Link(string) (_ component.Content, _ func() error, ok bool) { return }

func (s *session) State(key string) []byte { return s.newState[key] }

func (s *session) EachState(visit func(string, []byte)) {
	for _, key := range slices.Sorted(maps.Keys(s.state)) {
		visit(key, s.state[key])
	}
}

func (s *session) SetState(key string, value []byte) {
	s.newState[key], s.worked = value, true
	if value == nil {
		delete(s.newState, key)
	}
}

func (s *session) Sync(intents map[string][]byte) error {
	maps.Copy(s.state, intents)
	maps.Copy(s.newState, intents)
	return nil
}

func (s *session) OnDurable(f func()) { s.onDurable = append(s.onDurable, f) }

// WakeAfter never waits: a test decides when to call Run again.
func (s *session) WakeAfter(d time.Duration) { s.goOn = s.goOn || d <= 0 }

func (s *session) Pause(d time.Duration) { s.pause = d }

func (s *session) Draining() bool { return s.draining }

func (s *session) Report(problem error) { s.Reports = append(s.Reports, problem) }

func (r *Runner) store(data []byte) component.Claim {
	r.contents = append(r.contents, data)
	return component.Claim{
		Segment: uint64(len(r.contents)), Size: int64(len(data)),
		Checksum: crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)),
	}
}

func (r *Runner) load(c component.Content) []byte {
	if c.Size == 0 {
		return nil
	}
	return r.contents[c.Segment-1]
}

type contentWriter struct {
	bytes.Buffer
	runner *Runner
}

func (w *contentWriter) Finish() (component.Content, error) {
	return component.Content{Claim: w.runner.store(w.Bytes())}, nil
}

func (w *contentWriter) Discard() { w.Reset() }
