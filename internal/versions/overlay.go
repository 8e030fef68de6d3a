package versions

import (
	"cmp"
	"slices"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/lang/suggest"
)

// overlay makes of a stored group what it is to be in place of a local one. All that it takes from
// the local one belongs to the instance, and so is never a difference.
type overlay struct {
	*censor
	// fresh is the state of a processor that is new, or no longer disabled.
	fresh flow.State
}

// over returns a copy of stored in the place of local.
func (s *censor) over(stored, local *flow.Group) *flow.Group {
	o, g := overlay{s, flow.Stopped}, stored.Clone()
	eachGroup(local, func(g *flow.Group) {
		if slices.ContainsFunc(g.Processors, func(c *flow.Component) bool { return c.Junction == nil && c.State == flow.Running }) {
			o.fresh = flow.Running
		}
	})
	o.group(g, local)
	g.Component, g.Version = *local.Component.Clone(), local.Version
	g.Comment = stored.Comment
	return g
}

func withID(components []*flow.Component, id string) *flow.Component {
	if at := slices.IndexFunc(components, func(c *flow.Component) bool { return c.ID == id }); at >= 0 {
		return components[at]
	}
	return nil
}

func (o overlay) group(g, local *flow.Group) {
	g.Context = cmp.Or(local.Context, g.Context)
	o.parameters(g, local)
	for _, c := range g.Services {
		if old := withID(local.Services, c.ID); old != nil && c.Unsupported == "" {
			c.State = old.State
			o.secrets(c, old)
		}
	}
	for _, c := range g.Processors {
		old, fresh := withID(local.Processors, c.ID), o.fresh
		if c.Junction != nil {
			fresh = flow.Running
		}
		if keepState(c, old, fresh); old != nil {
			o.secrets(c, old)
		}
	}
	for _, child := range g.Groups {
		old := &flow.Group{Component: flow.Component{State: flow.Running}}
		if at := slices.IndexFunc(local.Groups, func(g *flow.Group) bool { return g.ID == child.ID }); at >= 0 {
			old = local.Groups[at]
		}
		keepState(&child.Component, &old.Component, flow.Running)
		o.group(child, old)
	}
}

// keepState lets a version say only whether a component is disabled.
func keepState(c, old *flow.Component, fresh flow.State) {
	switch {
	case c.State == flow.Disabled:
	case old == nil || old.State == flow.Disabled:
		c.State = fresh
	default:
		c.State = old.State
	}
}

// parameters keeps local secrets, and gives a group with a file its arguments back.
func (o overlay) parameters(g, local *flow.Group) {
	mine := slices.Concat(local.Arguments, local.Parameters)
	censored := slices.Clone(mine)
	o.censor.parameters(censored)
	for i, p := range g.Parameters {
		switch at := indexOf(mine, p.Name); {
		case at < 0:
		case p.Secret() || mine[at].Secret() && p.Value == Withheld:
			g.Parameters[i] = mine[at]
			g.Parameters[i].Comment = p.Comment
		case mine[at].Unset && p.Value == Withheld:
			g.Parameters[i].Value, g.Parameters[i].Unset = "", true
		default:
			g.Parameters[i].Value = refill(p.Value, mine[at].Value, censored[at].Value)
		}
	}
	g.File, g.FileName = local.File, local.FileName
	for _, argument := range local.Arguments {
		at := indexOf(g.Parameters, argument.Name)
		if at < 0 {
			continue
		}
		g.Arguments = append(g.Arguments, g.Parameters[at])
		if own := indexOf(local.Parameters, argument.Name); own >= 0 {
			g.Parameters[at] = local.Parameters[own]
		} else {
			g.Parameters = slices.Delete(g.Parameters, at, at+1)
		}
	}
}

// secrets keeps the secrets of a component, and the user's spelling of its properties.
func (o overlay) secrets(c, old *flow.Component) {
	if suggest.Fold(c.Type) == suggest.Fold(old.Type) {
		c.Type, c.Properties = old.Type, keepSecrets(c.Properties, old.Properties, o.component(old.Clone()).Properties, suggest.Fold)
	}
}

// keepSecrets has in censored the local settings with their secrets withheld.
func keepSecrets(stored, local, censored []component.Setting, spelling func(string) string) []component.Setting {
	exact := func(key string) string { return key }
	for i, mine := range local {
		at := slices.IndexFunc(stored, func(s component.Setting) bool { return spelling(s.Key) == spelling(mine.Key) })
		if at < 0 {
			if mine.Entries = keepSecrets(nil, mine.Entries, censored[i].Entries, exact); len(mine.Entries) > 0 || censored[i].Value == Withheld {
				stored = slices.Insert(stored, min(i, len(stored)), mine)
			}
			continue
		}
		if stored[at].Key = mine.Key; stored[at].Entries != nil {
			stored[at].Entries = keepSecrets(stored[at].Entries, mine.Entries, censored[i].Entries, exact)
		} else {
			stored[at].Value = refill(stored[at].Value, mine.Value, censored[i].Value)
		}
	}
	return stored
}
