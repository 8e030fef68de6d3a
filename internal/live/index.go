package live

import (
	"cmp"
	"reflect"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/repo"
)

// Index finds the items of a flow.
type Index struct {
	Flow     *flow.Flow
	Root     *Item
	Contexts []*Item
	// Items has them all, each after the group that it is in.
	Items []*Item

	byUUID  map[string]*Item
	byPath  map[string]*Item
	byQueue map[repo.QueueID]*Item
}

// Item returns the item that has a UUID, or nil. The root is also "root".
func (x *Index) Item(uuid string) *Item {
	if uuid == "root" {
		return x.Root
	}
	return x.byUUID[uuid]
}

// ByPath returns the processor, port, funnel or group that the engine knows by an id, or nil.
func (x *Index) ByPath(id string) *Item { return x.byPath[id] }

// ByQueue returns the connection that a queue belongs to, or nil.
func (x *Index) ByQueue(id repo.QueueID) *Item { return x.byQueue[id] }

// NewIndex indexes a flow. The graph may be that of an earlier version of it, or nil.
func NewIndex(f *flow.Flow, graph *flow.Graph) *Index {
	x := &Index{Flow: f, byUUID: map[string]*Item{}, byPath: map[string]*Item{}, byQueue: map[repo.QueueID]*Item{}}
	x.Root = x.add(&Item{Kind: Group, Component: &f.Component, Group: &f.Group})
	x.addContents(x.Root)
	for _, context := range f.Contexts {
		x.Contexts = append(x.Contexts, x.add(&Item{Kind: Context, Path: cmp.Or(context.ID, context.Name), Context: context}))
	}
	graph = cmp.Or(graph, &flow.Graph{})
	for _, node := range graph.Nodes {
		if item := x.byPath[node.ID]; item != nil && item.Kind != Group {
			item.Node = node
		}
	}
	names := map[*Item]map[string]*Item{}
	for _, item := range x.Items {
		if item.Problems = graph.Faults[item.Component]; item.Kind == Group {
			names[item] = targetNames(item)
		} else if item.Is(Processor, InputPort, OutputPort, Funnel) {
			x.addConnections(item, names)
		}
	}
	return x
}

func (x *Index) add(item *Item) *Item {
	item.UUID, item.flow = UUIDOf(item.Kind, item.Path), x.Flow
	x.Items, x.byUUID[item.UUID] = append(x.Items, item), item
	if item.Parent != nil {
		item.Parent.Children = append(item.Parent.Children, item)
	}
	if item.Is(Group, Processor, InputPort, OutputPort, Funnel) {
		x.byPath[item.Path] = item
	}
	return item
}

var junctionKinds = map[*component.Spec]Kind{nil: Processor, flow.InputPort: InputPort, flow.OutputPort: OutputPort, flow.Funnel: Funnel}

// PathOf is the Path of a component with an id in this group.
func (i *Item) PathOf(id string) string {
	if i.Parent == nil {
		return id
	}
	return i.Path + "." + id
}

func (x *Index) addContents(group *Item) {
	add := func(kind Kind, c *flow.Component) *Item {
		item := &Item{Kind: kind, Path: group.PathOf(c.ID), Key: c.Key, Parent: group, Component: c}
		if group.Parent != nil {
			item.Key = group.Key + "." + c.Key
		}
		return x.add(item)
	}
	for _, c := range group.Group.Services {
		add(ControllerService, c)
	}
	for _, c := range group.Group.Processors {
		add(junctionKinds[c.Junction], c)
	}
	for _, c := range group.Group.Labels {
		add(Label, c)
	}
	for _, g := range group.Group.Groups {
		child := add(Group, &g.Component)
		child.Group = g
		x.addContents(child)
	}
}

// targetNames has what a route in the group can name.
func targetNames(group *Item) map[string]*Item {
	names := map[string]*Item{}
	for _, child := range group.Children {
		var ports []*Item
		for _, inner := range child.Children {
			if inner.Kind == InputPort {
				ports = append(ports, inner)
				names[child.Component.Key+"."+inner.Component.Key] = inner
			}
		}
		if len(ports) == 1 {
			names[child.Component.Key] = ports[0]
		}
	}
	for _, child := range group.Children {
		if child.Is(Processor, OutputPort, Funnel) {
			names[child.Component.Key] = child
		}
	}
	return names
}

func (x *Index) addConnections(from *Item, names map[*Item]map[string]*Item) {
	group := from.Parent
	if from.Kind == OutputPort {
		group = group.Parent
	}
	for _, route := range from.Routes() {
		relationship := from.relationship(route)
		for at := range route.Targets {
			target := &route.Targets[at]
			if to := names[group][target.To]; to != nil {
				c, queue := x.connection(group, from, to, target, relationship), repo.QueueID{From: from.Path, Relationship: relationship, To: to.Path}
				c.Relationships, c.Targets, c.Queues = append(c.Relationships, relationship), append(c.Targets, target), append(c.Queues, queue)
				x.byQueue[queue] = c
			}
		}
	}
}

// relationship spells that of a route as its queue does.
func (i *Item) relationship(route *flow.Route) string {
	if i.Kind != Processor {
		return component.Success
	}
	var declared []string
	for _, r := range cmp.Or(i.Node, &flow.Node{}).Relationships {
		declared = append(declared, r.Name)
	}
	name, _ := flow.Spelling(route.Relationship, declared)
	return name
}

// connection finds the one that a target is part of: it has the same ends, id and settings.
func (x *Index) connection(group, from, to *Item, target *flow.Target, relationship string) *Item {
	for id := cmp.Or(target.ID, to.Path); ; id += "/" + relationship {
		path := from.Path + "\x00" + id
		c := x.byUUID[UUIDOf(Connection, path)]
		if c == nil {
			c = x.add(&Item{Kind: Connection, Path: path, Parent: group, From: from, To: to, ConnectionID: id})
			from.Outgoing, to.Incoming = append(from.Outgoing, c), append(to.Incoming, c)
			return c
		}
		if c.To == to && reflect.DeepEqual(c.Targets[0].Tree()[1:], target.Tree()[1:]) {
			return c
		}
	}
}
