package monitor

import (
	"slices"
	"sort"
	"time"
)

// Measure is one thing that is measured of a processor or a queue.
type Measure int

// The measures before Queued only grow. The others say how things stand.
const (
	In Measure = iota
	InBytes
	Out
	OutBytes
	Failed
	Steps
	BusyNanos
	Queued
	QueuedBytes
	measures
)

// Values has a number for each Measure.
type Values [measures]int64

// Plus adds other values to v.
func (v Values) Plus(other Values) Values {
	for i := range v {
		v[i] += other[i]
	}
	return v
}

// since returns how much the counts have grown, and how things stand now.
func (v Values) since(before Values) Values {
	for i := range Queued {
		v[i] = max(0, v[i]-before[i])
	}
	return v
}

// A tick is a number of periods since the meter began.
type tick int64

const (
	period      = 5 * time.Second
	minuteTicks = tick(time.Minute / period)
	windowTicks = tick(Window / period)
)

// tiers say how finely the past is kept, and for how long. Each keeps a Window more than its span.
var tiers = [...]struct{ step, span tick }{
	{1, 0}, {minuteTicks, 60 * minuteTicks}, {windowTicks, 24 * 60 * minuteTicks},
}

type point struct {
	tick   tick
	values Values
}

// series has a point only where the values changed, so what is idle takes no room. A nil series is all zero.
type series [len(tiers)][]point

// record notes the values in each tier whose step has been reached since the last tick.
func (s *series) record(last, now tick, values Values) {
	for i, tier := range tiers {
		points := s[i]
		if last/tier.step == now/tier.step || len(points) > 0 && points[len(points)-1].values == values {
			continue
		}
		// The last point before the span says how things stood at its start.
		stale := sort.Search(len(points), func(j int) bool { return points[j].tick > now-tier.span-windowTicks-tier.step }) - 1
		s[i] = append(slices.Delete(points, 0, max(0, stale)), point{now - now%tier.step, values})
	}
}

// at returns the values at a tick, as one tier knows them.
func (s *series) at(tier int, when tick) Values {
	if s == nil {
		return Values{}
	}
	points := s[tier]
	if after := sort.Search(len(points), func(j int) bool { return points[j].tick > when }); after > 0 {
		return points[after-1].values
	}
	return Values{}
}
