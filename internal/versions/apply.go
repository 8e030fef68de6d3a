package versions

import (
	"fmt"
	"slices"
	"strings"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/repo"
)

// Outcome is what there is to know about a group that has been given a version.
type Outcome struct {
	// Group is the group's UUID.
	Group string
	// Notes say what was added around the group, and what is held back until the user has mended it.
	Notes []string
	// Moves pairs the queues that have gone with those that now take what they took. Lost are the others that have gone.
	Moves map[repo.QueueID]repo.QueueID
	Lost  []repo.QueueID
}

// Apply changes a group of a flow to a version.
func (c *Control) Apply(f *flow.Flow, groupUUID string, release *Release) (*Outcome, error) {
	return c.change(f, func(x *live.Index, outcome *Outcome) {
		item := x.Item(groupUUID)
		*item.Group = *c.censor(f).over(release.flow.Groups[0], item.Group)
		item.Group.Version, outcome.Group = new(release.Version), groupUUID
		supply(f, chain(item), release.flow.Clone(), outcome)
	})
}

// Placement is how a version becomes a new group.
type Placement struct {
	// Parent is a group's UUID.
	Parent string
	// Key and Label are the version's, if empty. A key that is taken gets a number.
	Key, Label string
	Position   *flow.Position
	// State is that of its processors.
	State flow.State
	// OwnContexts makes new parameter contexts even if the flow has some of those names.
	OwnContexts bool
}

// Import adds a version to a flow as a new group.
func (c *Control) Import(f *flow.Flow, release *Release, place Placement) (*Outcome, error) {
	return c.change(f, func(x *live.Index, outcome *Outcome) {
		parent, stored := x.Item(place.Parent), release.flow.Clone()
		if place.OwnContexts {
			renameContexts(stored, f)
		}
		g := stored.Groups[0]
		overlay{c.censor(f), place.State}.group(g, &flow.Group{})
		if place.Key != "" {
			g.Key, g.Label = place.Key, ""
		}
		if place.Label != "" {
			g.Label = place.Label
		}
		g.Key = unused(g.Key, "%s_%d", func(key string) bool {
			return key == flow.Drop || slices.ContainsFunc(parent.Children, func(i *live.Item) bool {
				return i.Is(live.Group, live.Processor, live.InputPort, live.OutputPort, live.Funnel) && (i.Component.Key == key || i.Component.ID == key)
			})
		})
		g.ID, g.Position, g.Routes, g.Version = g.Key, place.Position, nil, new(release.Version)
		parent.Group.Groups, outcome.Group = append(parent.Group.Groups, g), live.UUIDOf(live.Group, parent.PathOf(g.ID))
		supply(f, append(chain(parent), g), stored, outcome)
	})
}

func unused(name, form string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = fmt.Sprintf(form, name, n)
	}
	return candidate
}

func renameContexts(stored, f *flow.Flow) {
	names := map[string]string{}
	for _, context := range stored.Contexts {
		names[context.Name] = unused(context.Name, "%s (%d)", func(name string) bool {
			return contextNamed(f, name) != nil || name != context.Name && contextNamed(stored, name) != nil
		})
	}
	for _, context := range stored.Contexts {
		context.Name = names[context.Name]
		for i, parent := range context.Inherits {
			context.Inherits[i] = names[parent]
		}
	}
	eachGroup(&stored.Group, func(g *flow.Group) { g.Context = names[g.Context] })
}

// supply adds what the last of groups needs and the flow lacks. What the flow has keeps its values.
func supply(f *flow.Flow, groups []*flow.Group, stored *flow.Flow, outcome *Outcome) {
	added := func(kind, name string) { outcome.Notes = append(outcome.Notes, fmt.Sprintf("added %s %s", kind, name)) }
	var used []*flow.Context
	eachGroup(groups[len(groups)-1], func(g *flow.Group) { used = inherited(stored, g.Context, used) })
	for _, context := range used {
		if contextNamed(f, context.Name) == nil {
			context.ID = unused(context.Name, "%s_%d", func(id string) bool {
				return slices.ContainsFunc(f.Contexts, func(c *flow.Context) bool { return c.ID == id })
			})
			f.Contexts = append(f.Contexts, context)
			added("parameter context", context.Name)
		}
	}
	// A group that this instance has bound to another context finds its new parameters there.
	var bind func(g, from *flow.Group)
	bind = func(g, from *flow.Group) {
		for _, context := range inherited(stored, from.Context, nil) {
			for _, p := range context.Parameters {
				if own := contextNamed(f, g.Context); own != nil && indexOf(declared(f, &flow.Group{Context: g.Context}), p.Name) < 0 {
					own.Parameters = append(own.Parameters, p)
					added("parameter", p.Name+" to context "+own.Name)
				}
			}
		}
		for i, child := range g.Groups {
			bind(child, from.Groups[i])
		}
	}
	bind(groups[len(groups)-1], stored.Groups[0])

	around := groups[:max(1, len(groups)-1)]
	parent := around[len(around)-1]
	for _, p := range stored.Parameters {
		if !slices.ContainsFunc(around, func(g *flow.Group) bool { return indexOf(declared(f, g), p.Name) >= 0 }) {
			parent.Parameters = append(parent.Parameters, p)
			added("parameter", p.Name)
		}
	}
	for _, service := range stored.Services {
		if found, _ := findService(around, service.Key); found == nil {
			service.ID = unused(service.Key, "%s_%d", func(id string) bool { return withID(parent.Services, id) != nil })
			parent.Services = append(parent.Services, service)
			added("service", service.Key)
		}
	}
}

// change holds back what an edit adds that is not valid yet, and refuses one that breaks what runs.
func (c *Control) change(f *flow.Flow, edit func(*live.Index, *Outcome)) (*Outcome, error) {
	before, oldProblems := c.index(f.Clone())
	outcome := &Outcome{}
	edit(live.NewIndex(f, nil), outcome)
	after, problems := c.index(f)
	var faults []string
	for _, p := range problems {
		if p.Owner == nil && !slices.ContainsFunc(oldProblems, func(old flow.Problem) bool { return old.Message == p.Message }) {
			faults = append(faults, strings.TrimPrefix(p.Subject+": "+p.Message, ": "))
		}
	}
	for _, item := range after.Items {
		if len(item.Problems) == 0 || item.Component.State == flow.Disabled {
			continue
		}
		fault := item.Key + ": " + strings.Join(item.Problems, "; ")
		switch old := before.Item(item.UUID); {
		case old != nil && len(old.Problems) > 0 && old.State() == item.State():
		case old != nil && old.State() == flow.Running && (item.Is(live.Processor, live.ControllerService) || len(item.Routes()) > 0):
			faults = append(faults, fault)
		default:
			switch item.Kind {
			case live.ControllerService:
				item.Component.State = flow.Disabled
			case live.Processor:
				item.Component.State = flow.Stopped
			}
			outcome.Notes = append(outcome.Notes, "cannot start yet: "+fault)
		}
	}
	if len(faults) > 0 {
		return nil, refuse("nothing is changed, since this would not be valid; stop what is named, change the version, and then mend it:\n%s", strings.Join(faults[:min(20, len(faults))], "\n"))
	}
	outcome.carry(before, after)
	return outcome, nil
}

func (c *Control) index(f *flow.Flow) (*live.Index, flow.Problems) {
	builder := c.Builder
	builder.AllowEmpty = true
	graph, problems := builder.Build(f)
	return live.NewIndex(f, graph), problems
}

// only lists the queues of one flow that another lacks.
func only(in, notIn *live.Index) (queues []repo.QueueID) {
	for _, item := range in.Items {
		queues = append(queues, slices.DeleteFunc(slices.Clone(item.Queues), func(id repo.QueueID) bool { return notIn.ByQueue(id) != nil })...)
	}
	return queues
}

// carry finds the routes that have been redirected: one queue of a relationship has gone, and one has come.
func (o *Outcome) carry(before, after *live.Index) {
	gone, come := only(before, after), only(after, before)
	o.Moves = map[repo.QueueID]repo.QueueID{}
	for _, id := range gone {
		other := func(q repo.QueueID) bool { return q.From != id.From || q.Relationship != id.Relationship }
		if heirs := slices.DeleteFunc(slices.Clone(come), other); len(heirs) == 1 && len(slices.DeleteFunc(slices.Clone(gone), other)) == 1 {
			o.Moves[id] = heirs[0]
		} else {
			o.Lost = append(o.Lost, id)
		}
	}
}
