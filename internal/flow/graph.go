package flow

import (
	"maps"
	"slices"
	"time"

	"penstock/component"
	"penstock/internal/lang/schedule"
	"penstock/repo"
)

// Graph is a flow that is ready to run. Its groups are flattened.
type Graph struct {
	Name      string
	Nodes     []*Node
	Retention repo.Retention
	SQLMemory int64
	// Carrier, which may be nil, takes the FlowFiles of balanced connections.
	Carrier            component.Carrier
	CarrierFingerprint Fingerprint
	// Faults says why each component that cannot start cannot.
	Faults map[*Component][]string
	// Caches has the name of the cache that each service stands for, if it is enabled and does.
	Caches map[*Component]string

	services map[Fingerprint]*instance
	// made has the processors that their constructors accepted, each with what it offers.
	made map[Fingerprint][]string
}

// Node is a processor, port or funnel in a Graph.
type Node struct {
	// Key and ID start with those of the groups around it, as in "outer.inner.name".
	Key, ID   string
	Spec      *component.Spec
	Component *Component
	// State is its own, unless a group around it holds it back.
	State State
	// Ready says that the node is valid and not disabled. Tasks is how many instances run: none unless it is running too.
	Ready bool
	Tasks int
	// Make returns a new instance of a node that is ready.
	Make           func() (component.Processor, error)
	Fingerprint    Fingerprint
	Relationships  []component.Relationship
	Penalty, Yield time.Duration
	// Schedule is nil for a processor that runs whenever it has work.
	Schedule *schedule.Schedule
	// Polled says that the processor asks for data on its schedule, as no other leads to it.
	Polled bool
	// Primary says that in a cluster only the primary node runs it.
	Primary bool
	// Exits has every relationship, and always failure. Retries says that one of them has a Retry.
	Exits   map[string]*Exit
	Retries bool
	// Replaced is set by an Isolated build, which leaves Tasks and Make to its caller.
	Replaced bool

	scope *scope
}

// Exit is where one relationship leads. With no connections, FlowFiles end unless it Parks them.
type Exit struct {
	Connections []Connection
	Parks       bool
	Retry       *Retry
}

// Retry is how often a FlowFile goes back to its processor, and how long it waits: BackOff, doubling up to MaxBackOff.
type Retry struct {
	Times               int
	BackOff, MaxBackOff time.Duration
}

// Order says which FlowFile leaves a queue first.
type Order string

// The orders of a queue.
const (
	FirstIn  Order = "fifo"
	Newest   Order = "newest"
	Oldest   Order = "oldest"
	Priority Order = "priority"
)

// Connection is a queue to another node.
type Connection struct {
	To    *Node
	Limit repo.Load
	Order Order
	// Expiry is the age at which FlowFiles end here, or zero.
	Expiry time.Duration
	// Link is nil unless the connection is balanced in a cluster.
	Link *component.Link
}

// Offers lists what the processors that are Offerers offer.
func (g *Graph) Offers() []string {
	return slices.Concat(slices.Collect(maps.Values(g.made))...)
}
