package flow

import (
	"slices"

	"penstock/component"
)

// Clone returns a copy that can be changed freely. It shares the Cases.
func (f *Flow) Clone() *Flow {
	c := *f
	c.Group, c.Settings = *f.Group.Clone(), cloneSettings(f.Settings)
	c.Registries = slices.Clone(f.Registries)
	c.Contexts = cloneEach(f.Contexts, func(context *Context) *Context {
		c := *context
		c.Inherits, c.Parameters = slices.Clone(c.Inherits), slices.Clone(c.Parameters)
		return &c
	})
	return &c
}

// Clone copies a group and all that is in it.
func (g *Group) Clone() *Group {
	c := *g
	c.Component, c.Version = *g.Component.Clone(), clonePointer(g.Version)
	c.Arguments, c.Parameters = slices.Clone(g.Arguments), slices.Clone(g.Parameters)
	c.Services, c.Processors = cloneEach(g.Services, (*Component).Clone), cloneEach(g.Processors, (*Component).Clone)
	c.Labels, c.Groups = cloneEach(g.Labels, (*Component).Clone), cloneEach(g.Groups, (*Group).Clone)
	return &c
}

// Clone copies a component with its routes.
func (c *Component) Clone() *Component {
	d := *c
	d.Position, d.Size = clonePointer(c.Position), clonePointer(c.Size)
	d.Properties, d.Timing = cloneSettings(c.Properties), cloneSettings(c.Timing)
	d.Routes = cloneEach(c.Routes, func(route Route) Route {
		route.Targets = cloneEach(route.Targets, Target.Clone)
		return route
	})
	d.Retries = cloneEach(c.Retries, func(rule RetryRule) RetryRule {
		rule.Settings = cloneSettings(rule.Settings)
		return rule
	})
	return &d
}

// Clone copies a target.
func (t Target) Clone() Target {
	t.Queue, t.BackPressure, t.Bends = cloneSettings(t.Queue), cloneSettings(t.BackPressure), slices.Clone(t.Bends)
	return t
}

func cloneSettings(settings []component.Setting) []component.Setting {
	return cloneEach(settings, func(setting component.Setting) component.Setting {
		setting.Entries = cloneSettings(setting.Entries)
		return setting
	})
}

func cloneEach[T any](items []T, clone func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = clone(item)
	}
	return items
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
