package mapcache

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"penstock/component"
)

// signal is what Notify has stored under a key, as JSON.
type signal struct {
	Counts     map[string]int64  `json:"counts"`
	Attributes map[string]string `json:"attributes,omitempty"`
	// Releasable has, by counter, how many more FlowFiles may go on for counts that are used up. The total's is under "".
	Releasable map[string]int64 `json:"releasable,omitempty"`

	changed bool
}

// consumed is the counter, as in NiFi, that takes from the total what was used up without naming a counter.
const consumed = "consumed"

func parseSignal(e *component.CacheEntry) (*signal, error) {
	s := &signal{}
	if !e.Found {
		s.Counts = map[string]int64{}
	} else if err := json.Unmarshal(e.Value, s); err != nil || s.Counts == nil {
		return nil, fmt.Errorf("the cache's entry %q is no signal, so another processor uses that key; give it a prefix, or a cache of its own", e.Key)
	}
	return s, nil
}

func (s *signal) encode() []byte {
	text, _ := json.Marshal(s) // of types that cannot fail
	return text
}

// count is the total if no counter is named.
func (s *signal) count(counter string) (total int64) {
	if counter != "" {
		return s.Counts[counter]
	}
	for _, count := range s.Counts {
		total += count
	}
	return total
}

// largestCount is the greatest that every reader of JSON keeps exactly.
const largestCount = 1 << 53

// add clears the counter if delta is 0.
func (s *signal) add(counter string, delta int64) error {
	if sum := s.Counts[counter] + delta; min(delta, sum) < -largestCount || max(delta, sum) > largestCount {
		return errors.New("signal_counter_delta would take the counter beyond 2^53")
	}
	if s.Counts[counter], s.changed = s.Counts[counter]+delta, true; delta == 0 {
		s.Counts[counter] = 0
		delete(s.Releasable, counter)
		// What was used of the cleared count must not be owed by the next.
		if owed := min(-s.count(""), -s.Counts[consumed]); owed > 0 {
			s.Counts[consumed] += owed
		}
	}
	return nil
}

// demand is what a FlowFile waits for.
type demand struct {
	counter string
	target  int64
	// releases is how many FlowFiles go on for each target that is reached. With 0 all do, and the count stays.
	releases int64
}

func (s *signal) meets(d demand) bool {
	return s.count(d.counter) >= d.target || d.releases > 0 && s.Releasable[d.counter] > 0
}

// use takes what one FlowFile needs of a signal that meets its demand.
func (s *signal) use(d demand) {
	if s.Releasable == nil {
		s.Releasable = map[string]int64{}
	}
	if s.changed = true; s.Releasable[d.counter] <= 0 {
		if s.Releasable[d.counter] = d.releases; d.counter == "" {
			s.Counts[consumed] -= d.target
		} else {
			s.Counts[d.counter] -= d.target
		}
	}
	if s.Releasable[d.counter]--; s.Releasable[d.counter] == 0 {
		delete(s.Releasable, d.counter)
	}
}

func (s *signal) spent() bool { return s.count("") == 0 && len(s.Releasable) == 0 }

const counterPrefix = "wait.counter."

// news is what a signal tells a FlowFile.
type news struct {
	counters, attributes []component.Attribute
}

func (s *signal) news() (n news) {
	for _, name := range slices.Sorted(maps.Keys(s.Counts)) {
		if name != "total" {
			n.counters = append(n.counters, component.Attribute{Name: counterPrefix + name, Value: strconv.FormatInt(s.Counts[name], 10)})
		}
	}
	n.counters = append(n.counters, component.Attribute{Name: counterPrefix + "total", Value: strconv.FormatInt(s.count(""), 10)})
	for _, name := range slices.Sorted(maps.Keys(s.Attributes)) {
		n.attributes = append(n.attributes, component.Attribute{Name: name, Value: s.Attributes[name]})
	}
	return n
}

// signals parses each entry once in an update.
type signals map[*component.CacheEntry]*signal

func (all signals) of(e *component.CacheEntry) (s *signal, err error) {
	if s = all[e]; s == nil {
		if s, err = parseSignal(e); err == nil {
			all[e] = s
		}
	}
	return s, err
}
