// Package bins gathers FlowFiles for a processor that merges them, and decides when a bin is complete.
package bins

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"penstock/component"
	"penstock/component/fragment"
)

// Reason says why a bin is complete, in words and by NiFi's name.
type Reason struct{ Text, Code string }

// The reasons.
var (
	FullByCount = Reason{"the bin is full", "MAX_ENTRIES_THRESHOLD_REACHED"}
	FullBySize  = Reason{"the bin is full", "MAX_BYTES_THRESHOLD_REACHED"}
	FullEnough  = Reason{"the bin is full enough", "MIN_THRESHOLDS_REACHED"}
	Aged        = Reason{"the bin reached max_bin_age", "TIMEOUT"}
	Evicted     = Reason{"maximum_number_of_bins was reached", "BIN_MANAGER_FULL"}
	Terminated  = Reason{"bin_termination_check was met", "BIN_TERMINATION_SIGNAL"}
	Draining    = Reason{"the run is ending", "RUN_ENDING"}
)

// Key is what the FlowFiles of a bin have in common: the user's choice, and what the format needs.
type Key struct{ Correlation, Shape string }

// Set is the open bins of one processor.
type Set[T any] struct {
	Settings
	merge func(context.Context, component.Session, *Bin[T], Reason) error
	// open is oldest first.
	open  []*Bin[T]
	byKey map[Key]*Bin[T]
}

// NewSet takes the function that deals with every FlowFile of a complete bin.
func NewSet[T any](settings Settings, merge func(context.Context, component.Session, *Bin[T], Reason) error) *Set[T] {
	return &Set[T]{Settings: settings, merge: merge, byKey: map[Key]*Bin[T]{}}
}

// Reset implements component.Resetter.
func (set *Set[T]) Reset() {
	set.open = nil
	clear(set.byKey)
}

const takeLimit = 2048

// Step hands each new FlowFile to place, and merges the bins that are due.
func (set *Set[T]) Step(ctx context.Context, s component.Session, place func(context.Context, component.Session, *component.FlowFile) error) error {
	batch := s.Take(takeLimit)
	for _, f := range batch {
		if err := place(ctx, s, f); err != nil {
			return err
		}
	}
	for _, b := range slices.Clone(set.open) {
		var reason Reason
		switch {
		case set.MaxAge > 0 && time.Since(b.Started) >= set.MaxAge:
			reason = Aged
		case set.Defragment:
			continue
		case len(batch) == 0 && set.fullEnough(b):
			reason = FullEnough
		case s.Draining():
			reason = Draining
		default:
			continue
		}
		if err := set.Complete(ctx, s, b, reason); err != nil {
			return err
		}
	}
	if len(set.open) > 0 && set.MaxAge > 0 {
		s.WakeAfter(set.MaxAge - time.Since(set.open[0].Started))
	}
	return nil
}

func (set *Set[T]) keyOf(f *component.FlowFile, key Key) Key {
	if set.Defragment {
		return Key{Correlation: f.Get(fragment.AttrID)}
	}
	return key
}

// Find returns the open bin that f would go to, or nil.
func (set *Set[T]) Find(f *component.FlowFile, key Key) *Bin[T] { return set.byKey[set.keyOf(f, key)] }

// Add holds f in its bin, which it returns. If f is no proper fragment, it fails f and returns nil.
// The caller adds to the bin's Count and Bytes, and calls CompleteIfFull.
func (set *Set[T]) Add(ctx context.Context, s component.Session, f *component.FlowFile, key Key) (*Bin[T], error) {
	key = set.keyOf(f, key)
	b := set.byKey[key]
	var index, expected int
	if set.Defragment {
		var err error
		if index, expected, err = b.fragmentOf(f); err != nil {
			s.Fail(f, err)
			return nil, nil
		}
	}
	if b == nil {
		if len(set.open) == set.MaxBins {
			if err := set.Complete(ctx, s, set.open[0], Evicted); err != nil {
				return nil, err
			}
		}
		b = &Bin[T]{key: key, Started: time.Now(), indexes: map[int]uint64{}}
		set.open, set.byKey[key] = append(set.open, b), b
	}
	if !set.Defragment {
		b.Append(s.Hold(f))
		return b, nil
	}
	b.insert(s.Hold(f), index)
	b.expected, b.indexes[index>>6] = max(b.expected, expected), b.indexes[index>>6]|1<<(index&63)
	return b, nil
}

func (set *Set[T]) fullEnough(b *Bin[T]) bool {
	return b.Count >= set.MinCount && b.Bytes >= set.MinBytes
}

// CompleteIfFull merges a bin that has all its fragments, or both minimums and a maximum.
func (set *Set[T]) CompleteIfFull(ctx context.Context, s component.Session, b *Bin[T]) error {
	switch {
	case set.Defragment && b.Files == b.expected, !set.Defragment && set.fullEnough(b) && b.Count >= set.MaxCount:
		return set.Complete(ctx, s, b, FullByCount)
	case !set.Defragment && set.fullEnough(b) && b.Bytes >= set.MaxBytes:
		return set.Complete(ctx, s, b, FullBySize)
	default:
		return nil
	}
}

// Complete closes a bin and merges it, or fails it if fragments are missing.
func (set *Set[T]) Complete(ctx context.Context, s component.Session, b *Bin[T], reason Reason) error {
	delete(set.byKey, b.key)
	if at := slices.Index(set.open, b); at == 0 {
		set.open[0], set.open = nil, set.open[1:]
	} else if at > 0 {
		set.open = slices.Delete(set.open, at, at+1)
	}
	if set.Defragment && b.Files != b.expected {
		return b.Fail(s, fmt.Errorf("only %d of %d fragments had come when %s", b.Files, b.expected, reason.Text))
	}
	slices.SortStableFunc(b.runs, func(x, y run) int { return cmp.Compare(x.index, y.index) })
	return set.merge(ctx, s, b, reason)
}
