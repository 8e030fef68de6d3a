package versions

import (
	"cmp"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
)

// capture returns what is stored of a group: a flow that has it, and around it the contexts, parameters and services that it uses.
func (c *Control) capture(f *flow.Flow, item *live.Item) *flow.Flow {
	clean := c.censor(f).flow(f.Clone())
	around := chain(live.NewIndex(clean, nil).Item(item.UUID))
	g := around[len(around)-1]
	n := &needs{Control: c, from: clean, to: &flow.Flow{}, outer: len(around) - 1, seen: map[need]bool{}}
	eachGroup(&clean.Group, portable)
	n.group(around)
	key := cmp.Or(g.Key, FlowName(f.Name), "flow")
	g.Component, g.Version = flow.Component{Key: key, ID: key, Label: g.Label, Comment: g.Comment, State: flow.Running}, nil
	n.to.Groups = []*flow.Group{g}
	return n.to
}

// chain lists the groups from the root down to an item.
func chain(item *live.Item) []*flow.Group {
	if item == nil {
		return nil
	}
	return append(chain(item.Parent), item.Group)
}

// portable takes from a group what belongs to one instance: its file, and what runs.
func portable(g *flow.Group) {
	for _, argument := range g.Arguments {
		if at := indexOf(g.Parameters, argument.Name); at >= 0 {
			g.Parameters[at] = argument
		} else {
			g.Parameters = append(g.Parameters, argument)
		}
	}
	g.File, g.FileName, g.Arguments = "", "", nil
	for _, c := range append(slices.Clip(g.Processors), &g.Component) {
		if c.State == flow.Stopped {
			c.State = flow.Running
		}
	}
	for _, c := range g.Services {
		if c.Unsupported == "" {
			c.State = flow.Running
		}
	}
}

func indexOf(parameters []flow.Parameter, name string) int {
	return slices.IndexFunc(parameters, func(p flow.Parameter) bool { return p.Name == name })
}

func contextNamed(f *flow.Flow, name string) *flow.Context {
	if at := slices.IndexFunc(f.Contexts, func(c *flow.Context) bool { return c.Name == name }); at >= 0 {
		return f.Contexts[at]
	}
	return nil
}

// inherited appends a context and its ancestors, each once.
func inherited(f *flow.Flow, name string, found []*flow.Context) []*flow.Context {
	if context := contextNamed(f, name); context != nil && !slices.Contains(found, context) {
		found = append(found, context)
		for _, parent := range context.Inherits {
			found = inherited(f, parent, found)
		}
	}
	return found
}

// declared lists the parameters that a group has or takes from its context, in the order in which they count.
func declared(f *flow.Flow, g *flow.Group) []flow.Parameter {
	all := slices.Concat(g.Arguments, g.Parameters)
	for _, context := range inherited(f, g.Context, nil) {
		all = append(all, context.Parameters...)
	}
	return all
}

// findService returns the service that the last of the groups sees under a name, and the level of the group that has it.
func findService(groups []*flow.Group, name string) (service *flow.Component, level int) {
	for level, g := range slices.Backward(groups) {
		if at := slices.IndexFunc(g.Services, func(c *flow.Component) bool { return c.Key == name }); at >= 0 {
			return g.Services[at], level
		}
	}
	return nil, -1
}

// needs gathers what a group uses from outside.
type needs struct {
	*Control
	from, to *flow.Flow
	// outer is how many groups are around it.
	outer int
	seen  map[need]bool
}

type need struct {
	by        *flow.Group
	parameter string
}

// group visits the last of groups.
func (n *needs) group(groups []*flow.Group) {
	g := groups[len(groups)-1]
	n.to.Contexts = inherited(n.from, g.Context, n.to.Contexts)
	for _, c := range slices.Concat(g.Services, g.Processors) {
		n.component(groups, c)
	}
	for _, child := range g.Groups {
		n.component(groups, &child.Component)
		n.group(append(slices.Clip(groups), child))
	}
}

func (n *needs) component(groups []*flow.Group, c *flow.Component) {
	n.eachValue(c, func(setting *component.Setting, p *component.Property) {
		name := n.text(groups, setting.Value)
		if p == nil || p.Kind != component.Service {
			return
		}
		if service, level := findService(groups, name); service != nil && level < n.outer && !slices.ContainsFunc(n.to.Services, func(c *flow.Component) bool { return c.Key == name }) {
			n.to.Services = append(n.to.Services, service)
			n.component(groups[:level+1], service)
		}
	})
	settings := slices.Clone(c.Timing)
	for _, rule := range c.Retries {
		settings = append(settings, rule.Settings...)
	}
	for _, route := range c.Routes {
		for _, target := range route.Targets {
			settings = slices.Concat(settings, target.Queue, target.BackPressure)
		}
	}
	for _, setting := range settings {
		n.text(groups, setting.Value)
	}
}

// text notes the parameters of a value. It returns the value, or that of the one parameter which it is.
func (n *needs) text(groups []*flow.Group, value string) string {
	names := flow.References(value)
	for _, name := range names {
		if found := n.parameter(groups, name); len(names) == 1 && flow.OnlyReferences(value) {
			return found
		}
	}
	return value
}

func (n *needs) parameter(groups []*flow.Group, name string) (value string) {
	if strings.HasPrefix(name, flow.StoredPrefix) {
		return ""
	}
	inner := false
	for level, g := range slices.Backward(groups) {
		for _, p := range declared(n.from, g) {
			if p.Name != name {
				continue
			}
			inner = inner || level >= n.outer
			names := flow.References(p.Value)
			if !n.seen[need{g, name}] {
				n.seen[need{g, name}] = true
				n.text(groups[:level+1], p.Value)
			}
			if level < n.outer && indexOf(n.to.Parameters, name) < 0 {
				n.to.Parameters = append(n.to.Parameters, p)
			}
			// Within its own value, a name means the next one found.
			if !p.Unset && !slices.Contains(names, name) {
				return p.Value
			}
		}
	}
	if !inner && indexOf(n.to.Parameters, name) < 0 {
		n.to.Parameters = append(n.to.Parameters, flow.Parameter{Name: name, Unset: true})
	}
	return ""
}
