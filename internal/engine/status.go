package engine

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"time"

	"penstock/repo"
)

// Counters are what a processor has done in this run.
type Counters struct {
	// Out leaves out what was parked, and originals that ended.
	In, Out repo.Load
	// Failed counts FlowFiles sent to failure; Problems counts other things reported.
	Failed, Problems int64
	// Expired counts FlowFiles that ended in the queues before it.
	Expired int64
	Steps   int64
	Busy    time.Duration
	// Outage is why the processor is waiting, if it is.
	Outage string
}

type counters struct {
	mu sync.Mutex
	Counters
}

func (c *counters) update(change func(*Counters)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.Counters)
}

func (c *counters) snapshot() (now Counters) {
	c.update(func(c *Counters) { now = *c })
	return now
}

func sum(a, b repo.Load) repo.Load {
	return repo.Load{Count: a.Count + b.Count, Bytes: a.Bytes + b.Bytes}
}

// ProcessorStatus is one line of a Status.
type ProcessorStatus struct {
	ID, Key, Type string
	// Running says that it is meant to; Active counts its steps in progress, which outlast a stop.
	Running bool
	Active  int
	Counters
	// Queued waits for the processor; Parked is what it has failed.
	Queued, Parked repo.Load
}

// Status is the state of the flow at one moment.
type Status struct {
	Processors []ProcessorStatus
	// GaveUp says that a run with Once ended because nothing moved.
	GaveUp bool
}

// Status may be called at any time.
func (e *Engine) Status() Status {
	e.mu.Lock()
	stations, status := e.stations, Status{GaveUp: e.gaveUp, Processors: make([]ProcessorStatus, len(e.stations))}
	for i, st := range stations {
		if st.crew != nil {
			status.Processors[i].Active = int(st.crew.stepping.Load())
		}
	}
	e.mu.Unlock()
	parked := map[string]repo.Load{}
	for _, q := range e.repo.Queues() {
		if load, _ := q.Load(); q.ID.Parked() {
			parked[q.ID.From] = sum(parked[q.ID.From], load)
		}
	}
	for i, st := range stations {
		p, w := &status.Processors[i], st.wiring.Load()
		p.ID, p.Key, p.Type, p.Running = st.id, w.node.Key, w.node.Spec.Type, w.node.Tasks > 0
		p.Counters, p.Parked = st.counters.snapshot(), parked[st.id]
		for _, in := range w.inputs {
			load, _ := in.queue.Load()
			p.Queued = sum(p.Queued, load)
		}
	}
	// Senders and receivers come last, and show only as the trouble of the processor that they serve.
	for i := len(stations) - 1; i >= 0 && stations[i].wiring.Load().serves != nil; i-- {
		if at := slices.Index(stations, stations[i].wiring.Load().serves); at >= 0 {
			status.Processors[at].Outage = cmp.Or(status.Processors[at].Outage, status.Processors[i].Outage)
		}
		status.Processors = status.Processors[:i]
	}
	return status
}

// A million bad FlowFiles must not write a million lines.
const (
	warningsPerPeriod = 10
	warningPeriod     = 10 * time.Second
)

type throttle struct {
	since time.Time
	count int
}

func (r *runner) warn(message string, args ...any) { r.warnings.warn(r.log, message, args...) }

func (t *throttle) warn(log *slog.Logger, message string, args ...any) {
	if time.Since(t.since) > warningPeriod {
		*t = throttle{since: time.Now()}
	}
	if t.count++; t.count <= warningsPerPeriod {
		log.Warn(message, args...)
	} else if t.count == warningsPerPeriod+1 {
		log.Warn("further warnings are left out for a few seconds; the summary has the counts")
	}
}
