package monitor

import (
	"context"
	"maps"
	"sync"
	"time"

	"penstock/internal/engine"
	"penstock/repo"
)

// Subject is a processor, by its id, or else a queue.
type Subject struct {
	Processor string
	Queue     repo.QueueID
}

// Sample is the state of the flow at one moment.
type Sample struct {
	Processors map[string]*engine.ProcessorStatus
	Queues     map[repo.QueueID]repo.Traffic
}

func (s Sample) values(subject Subject) Values {
	if p := s.Processors[subject.Processor]; p != nil {
		return Values{
			In: p.In.Count, InBytes: p.In.Bytes, Out: p.Out.Count, OutBytes: p.Out.Bytes,
			Failed: p.Failed, Steps: p.Steps, BusyNanos: int64(p.Busy),
		}
	}
	q := s.Queues[subject.Queue]
	return Values{In: q.In.Count, InBytes: q.In.Bytes, Out: q.Out.Count, OutBytes: q.Out.Bytes, Queued: q.Queued.Count, QueuedBytes: q.Queued.Bytes}
}

// Meter remembers the last day of every processor and queue.
type Meter struct {
	take  func() Sample
	began time.Time

	mu     sync.RWMutex
	last   tick
	series map[Subject]*series
}

// NewMeter measures from now on, once it runs.
func NewMeter(take func() Sample) *Meter {
	return &Meter{take: take, began: time.Now(), series: map[Subject]*series{}}
}

// Run takes samples until ctx ends.
func (m *Meter) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(period - time.Since(m.began)%period):
			m.record(m.take())
		}
	}
}

func (m *Meter) timeOf(t tick) time.Time { return m.began.Add(time.Duration(t) * period) }

func (m *Meter) record(sample Sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := tick(time.Since(m.began) / period)
	note := func(subject Subject) {
		values, s := sample.values(subject), m.series[subject]
		if values == (Values{}) && s == nil {
			return
		}
		// Counts fall only if a processor was deleted, and another got its id.
		if s == nil || values[Steps] < s.at(0, now)[Steps] {
			s = &series{}
			m.series[subject] = s
		}
		s.record(m.last, now, values)
	}
	for id := range sample.Processors {
		note(Subject{Processor: id})
	}
	for id := range sample.Queues {
		note(Subject{Queue: id})
	}
	maps.DeleteFunc(m.series, func(subject Subject, _ *series) bool {
		return subject.Processor != "" && sample.Processors[subject.Processor] == nil
	})
	m.last = now
}

// Reading is a fresh Sample that can be set against the past.
type Reading struct {
	Sample
	Time  time.Time
	meter *Meter
	// last is fixed, so that all that is read fits together.
	last tick

	// own is this node's part of Sample. The rest is set by Join.
	own       Sample
	others    []Sample
	elsewhere map[Subject]Activity
	between   map[repo.QueueID]int64
}

// Read takes a sample now.
func (m *Meter) Read() *Reading {
	m.mu.RLock()
	last := m.last
	m.mu.RUnlock()
	sample := m.take()
	return &Reading{Sample: sample, Time: time.Now(), meter: m, last: last, own: sample}
}

// Activity is what some subjects have done together.
type Activity struct {
	// Window covers the last Window.
	Window Values
	// Rates are for each second of the last few.
	Rates [measures]float64
}

// PerSecond is the rate over the last few seconds.
func (a Activity) PerSecond(m Measure) float64 { return a.Rates[m] }

func (a Activity) plus(other Activity) Activity {
	a.Window = a.Window.Plus(other.Window)
	for i := range a.Rates {
		a.Rates[i] += other.Rates[i]
	}
	return a
}

// Activity adds up subjects.
func (r *Reading) Activity(subjects ...Subject) Activity {
	m := r.meter
	m.mu.RLock()
	defer m.mu.RUnlock()
	recently := max(0, r.last-1)
	var a Activity
	lasted := max(r.Time.Sub(m.timeOf(recently)), time.Second).Seconds()
	for _, subject := range subjects {
		now, s := r.own.values(subject), m.series[subject]
		own := Activity{Window: now.since(s.at(0, r.last-windowTicks+1))}
		for i, count := range now.since(s.at(0, recently)) {
			own.Rates[i] = float64(count) / lasted
		}
		a = a.plus(own).plus(r.elsewhere[subject])
	}
	return a
}

// Past is the Window that ended at a time.
type Past struct {
	Time   time.Time
	Window Values
}

// History adds up subjects for every five minutes of the last day, every minute of the last hour, and now.
func (r *Reading) History(subjects ...Subject) (history []Past) {
	m, now := r.meter, r.Activity(subjects...).Window
	m.mu.RLock()
	defer m.mu.RUnlock()
	var all []*series
	for _, subject := range subjects {
		if s := m.series[subject]; s != nil {
			all = append(all, s)
		}
	}
	for i := len(tiers) - 1; i > 0; i-- {
		step := tiers[i].step
		from, to := max(0, r.last-tiers[i].span+1), r.last-tiers[i-1].span
		for t := (from + step - 1) / step * step; t <= to && m.timeOf(t).Before(r.Time); t += step {
			past := Past{Time: m.timeOf(t)}
			for _, s := range all {
				past.Window = past.Window.Plus(s.at(i, t).since(s.at(i, t-windowTicks)))
			}
			history = append(history, past)
		}
	}
	return append(history, Past{r.Time, now})
}
