package component

import "context"

// Balance says how a connection divides FlowFiles among the nodes of a cluster.
type Balance string

// The ways to balance.
const (
	NoBalance   Balance = "none"
	RoundRobin  Balance = "round_robin"
	ByAttribute Balance = "by_attribute"
	SingleNode  Balance = "single_node"
)

// Link is a balanced connection.
type Link struct {
	// Name is the same on all nodes, and in no other cluster. It has only letters, digits, dots and hyphens.
	Name      string
	Balance   Balance
	Attribute string
	// Partitions is the most nodes that can share it.
	Partitions int
	// Count and Bytes are how much may wait in it before senders pause.
	Count, Bytes int64
}

// Carrier is a service that can take FlowFiles from one node of a cluster to another.
type Carrier interface {
	// Sender takes FlowFiles and sends them to success once the carrier has them.
	Sender(Link) Processor
	// Receiver is a source of this node's share. Each FlowFile is a child of the one that was sent. It is run as with Spec.RunsAhead.
	Receiver(Link) Processor
	// Waiting is how many FlowFiles have been sent and not received.
	Waiting(context.Context, Link) (int64, error)
}
