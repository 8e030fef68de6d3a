package component

import (
	"context"
	"errors"
)

// CacheEntry is one key of a Cache, and what is stored under it.
type CacheEntry struct {
	Key string
	// Receipt puts the key among the notes of what a FlowFile has done, which users do not see. The cache decides their Life.
	Receipt bool
	// Found says that the entry exists. Changed has it stored, or deleted if it is not Found.
	Found, Changed bool
	Value          []byte
	// Stored is in Unix milliseconds. Life is how many of them the entry lasts from then, or 0 for ever.
	Stored, Life int64
	// Owner lets the FlowFile that stored the entry know it again.
	Owner uint64
}

// Cache is a step's view of a map that processors share.
type Cache interface {
	// Update fills in entries, which have distinct keys, calls change, and stores those that are then Changed,
	// all as one. If another node came between, it starts again. With no change it only reads.
	Update(ctx context.Context, entries []CacheEntry, change func()) error
	// MostEntries is how many one Update takes.
	MostEntries() int
	// Shared says that the cache is a cluster's. An Update then takes effect at once and stays if the
	// step fails, so it must be safe to repeat. Otherwise it commits with the step.
	Shared() bool
}

// ErrTooLarge says that an Update did nothing, and that one with fewer or smaller entries may succeed.
var ErrTooLarge = errors.New("too large for the cache")

// CacheClient is a service that stands for a Cache.
type CacheClient interface {
	CacheName() string
}

// Course is where a relationship leads.
type Course int

const (
	// LeadsOn is for FlowFiles that go on or end, and do not come back.
	LeadsOn Course = iota
	// LeadsNowhere has no route, and would park them.
	LeadsNowhere
	// LeadsAround may bring them back through other processors.
	LeadsAround
	// LeadsBack brings them straight back, through funnels at most.
	LeadsBack
)

// Waiter is a processor that holds FlowFiles until something happens elsewhere. At the end of a run they stay
// queued: it sees Session.Draining only in a flow's test, once nothing else can move.
type Waiter interface {
	// Sated reports that it takes no more for now, so that what is queued is no reason for a step.
	Sated() bool
}
