package live

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"penstock/internal/flow"
	"penstock/repo"
)

// Kind says what an Item is.
type Kind string

// The kinds of item.
const (
	Group             Kind = "process group"
	Processor         Kind = "processor"
	InputPort         Kind = "input port"
	OutputPort        Kind = "output port"
	Funnel            Kind = "funnel"
	Label             Kind = "label"
	ControllerService Kind = "controller service"
	Connection        Kind = "connection"
	Context           Kind = "parameter context"
)

// Item is one thing in a flow that the API names. Its pointers lead into the flow that was indexed.
type Item struct {
	UUID string
	Kind Kind
	// Path is the id that the engine and the repository know, and Key the name in logs. Both are empty for the root.
	Path, Key string
	// Parent is the group that it is in. Children, of a group, include its connections.
	Parent   *Item
	Children []*Item
	// Component is set for all but connections and contexts; Group for a group.
	Component *flow.Component
	Group     *flow.Group
	Context   *flow.Context
	// Node is set for a processor, port or funnel.
	Node *flow.Node
	// Problems say why it cannot start.
	Problems []string
	// Revision is the Number of the snapshot in which it last changed.
	Revision int64
	// Incoming and Outgoing are the connections of a processor, port or funnel.
	Incoming, Outgoing []*Item

	// From and To are the ends of a connection, which has a target and a queue for each relationship.
	From, To      *Item
	Relationships []string
	Targets       []*flow.Target
	Queues        []repo.QueueID
	// ConnectionID is the Target.ID that keeps a connection's UUID when its destination changes.
	ConnectionID string

	flow *flow.Flow
}

// Is reports whether the item has one of the kinds.
func (i *Item) Is(kinds ...Kind) bool { return slices.Contains(kinds, i.Kind) }

// Name is what a person sees.
func (i *Item) Name() string {
	switch {
	case i.Kind == Connection:
		return i.Targets[0].Label
	case i.Kind == Context:
		return i.Context.Name
	case i.Parent == nil:
		return cmp.Or(i.flow.Name, "Penstock Flow")
	default:
		return cmp.Or(i.Component.Label, i.Component.Key)
	}
}

// Title names the item in a message.
func (i *Item) Title() string {
	if i.Kind == Connection {
		return i.From.Key + " to " + i.To.Key
	}
	return cmp.Or(i.Key, i.Name())
}

// State is the item's own, unless a group around it holds it back. A service goes on in a stopped group.
func (i *Item) State() flow.State {
	if i.Component == nil || i.Parent == nil {
		return flow.Running
	}
	if around := i.Parent.State(); around == flow.Disabled || around == flow.Stopped && i.Component.State == flow.Running && i.Kind != ControllerService {
		return around
	}
	return i.Component.State
}

// Walk visits the item and all that is in it.
func (i *Item) Walk(visit func(*Item)) {
	visit(i)
	for _, child := range i.Children {
		child.Walk(visit)
	}
}

// Routes returns the routes that lead on from a processor, port or funnel. Those of an output port are its group's.
func (i *Item) Routes() (routes []*flow.Route) {
	all := i.Component.Routes
	if i.Kind == OutputPort {
		all = i.Parent.Component.Routes
	}
	for at := range all {
		if i.Kind != OutputPort || all[at].Relationship == i.Component.Key {
			routes = append(routes, &all[at])
		}
	}
	return routes
}

var namespace = uuid.MustParse("6f1c0f0e-5a55-4c5b-9d57-70656e73746b")

// UUIDOf is the UUID of the item of a kind that has a Path.
func UUIDOf(kind Kind, path string) string {
	if kind == InputPort || kind == OutputPort || kind == Funnel {
		kind = Processor // they share their ids
	}
	return uuid.NewSHA1(namespace, []byte(string(kind)+"\x00"+path)).String()
}

// QueueUUID names a queue that is no connection: a parked one, a processor's retries, or one that the flow no longer has.
func QueueUUID(id repo.QueueID) string {
	return UUIDOf("queue", id.From+"\x00"+id.Relationship+"\x00"+id.To)
}
