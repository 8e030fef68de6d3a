package editing

import (
	"slices"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/repo"
)

// routesOf returns the list that has the routes from an item. Those of an output port are its group's.
func routesOf(from *live.Item) *[]flow.Route {
	if from.Kind == live.OutputPort {
		return &from.Parent.Component.Routes
	}
	return &from.Component.Routes
}

// routeOf finds the route of a relationship, or adds one that leads nowhere.
func routeOf(from *live.Item, relationship string) *flow.Route {
	for _, route := range from.Routes() {
		if from.Kind != live.Processor || spelled(from, route.Relationship) == relationship {
			return route
		}
	}
	if from.Kind == live.OutputPort {
		relationship = from.Component.Key
	}
	routes := routesOf(from)
	*routes = append(*routes, flow.Route{Relationship: relationship})
	return &(*routes)[len(*routes)-1]
}

// targetName is what a route calls an item.
func targetName(to *live.Item) string {
	if to.Kind == live.InputPort {
		return to.Parent.Component.Key + "." + to.Component.Key
	}
	return to.Component.Key
}

// disconnect removes connections. The Targets of others from the same sources are then out of date.
func disconnect(connections ...*live.Item) {
	for _, c := range connections {
		pin(c.From)
	}
	for _, c := range connections {
		for _, target := range c.Targets {
			target.To = ""
		}
	}
	for _, c := range connections {
		sweep(c.From)
	}
}

// sweep removes the targets that have lost their To, and a route that has no others, which would else mean drop.
func sweep(from *live.Item) {
	routes, kept := routesOf(from), []flow.Route(nil)
	for _, route := range *routes {
		led := len(route.Targets) > 0
		if route.Targets = slices.DeleteFunc(route.Targets, func(t flow.Target) bool { return t.To == "" }); !led || len(route.Targets) > 0 {
			kept = append(kept, route)
		}
	}
	*routes = kept
}

// pin writes down the ids of the connections that only their settings tell apart, so that a change to one neither joins nor renames them.
func pin(from *live.Item) {
	for _, c := range from.Outgoing {
		for _, target := range c.Targets {
			target.ID = writtenID(c.ConnectionID, c.To)
		}
	}
}

func writtenID(id string, to *live.Item) string {
	if id == to.Path {
		return ""
	}
	return id
}

func connectionUUID(from *live.Item, id string) string {
	return live.UUIDOf(live.Connection, from.Path+"\x00"+id)
}

func queueOf(from *live.Item, relationship string, to *live.Item) repo.QueueID {
	return repo.QueueID{From: from.Path, Relationship: relationship, To: to.Path}
}

// checkWiring says why a connection cannot be in a group. One that is being changed is own.
func (e *edit) checkWiring(group, from, to *live.Item, relationships []string, own *live.Item) error {
	sourceGroup, destinationGroup := from.Parent, to.Parent
	if from.Kind == live.OutputPort {
		sourceGroup = sourceGroup.Parent
	}
	if to.Kind == live.InputPort {
		destinationGroup = destinationGroup.Parent
	}
	switch {
	case sourceGroup != group || destinationGroup != group:
		return live.Refuse("%s cannot be connected to %s in %s: FlowFiles enter a group by an input port, and leave it by an output port.", from.Title(), to.Title(), group.Title())
	case to.Node != nil && to.Node.Spec.Source:
		return live.Refuse("%s is a %s, which takes no input.", to.Title(), to.Node.Spec.Type)
	case from == to && from.Kind != live.Processor:
		return live.Refuse("%s cannot be connected to itself.", from.Title())
	}
	for _, relationship := range relationships {
		if other := e.index.ByQueue(queueOf(from, relationship, to)); other != nil && other != own {
			return live.Refuse("Relationship %s of %s is already connected to %s.", relationship, from.Title(), to.Title())
		}
	}
	return nil
}

// connect adds a connection with the settings of target, and returns its UUID. It has the id wanted if that is free.
func connect(from, to *live.Item, relationships []string, target flow.Target, wanted string, taken map[string]bool) (uuid string) {
	isTaken := func(id string) bool {
		return taken[connectionUUID(from, id)] || slices.ContainsFunc(from.Outgoing, func(c *live.Item) bool { return c.ConnectionID == id })
	}
	if isTaken(wanted) {
		wanted = unique(slug(relationships[0]+" to "+to.Component.Key), isTaken)
	}
	target.To, target.ID = targetName(to), writtenID(wanted, to)
	for _, relationship := range relationships {
		route := routeOf(from, relationship)
		route.Targets = append(route.Targets, target.Clone())
	}
	taken[connectionUUID(from, wanted)] = true
	return connectionUUID(from, wanted)
}

// rewire gives a connection other settings, relationships or a destination. No FlowFile leaves it.
func (e *edit) rewire(c, to *live.Item, relationships []string, target flow.Target) {
	pin(c.From)
	if target.ID = writtenID(c.ConnectionID, to); to != c.To {
		target.To = targetName(to)
	}
	for i, relationship := range c.Relationships {
		if *c.Targets[i] = target.Clone(); !slices.Contains(relationships, relationship) {
			c.Targets[i].To, relationship = "", relationships[0]
		}
		e.draft.MoveQueue(c.Queues[i], queueOf(c.From, relationship, to))
	}
	sweep(c.From)
	for _, relationship := range relationships {
		if !slices.Contains(c.Relationships, relationship) {
			route := routeOf(c.From, relationship)
			route.Targets = append(route.Targets, target.Clone())
		}
	}
}

// selected checks the relationships that a client chose. Ports and funnels have just one, which NiFi does not name.
func selected(from *live.Item, given, present []string) (chosen []string, _ error) {
	if from.Kind != live.Processor {
		return []string{component.Success}, nil
	}
	for _, name := range given {
		name = spelled(from, name)
		if from.Component.Unsupported == "" && !slices.Contains(names(declared(from)), name) && !slices.Contains(present, name) {
			return nil, badRequest("%s has no relationship %q; it has %q.", from.Title(), name, names(declared(from)))
		} else if !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	if len(chosen) == 0 {
		return nil, badRequest("A connection from a processor needs at least one relationship.")
	}
	return chosen, nil
}
