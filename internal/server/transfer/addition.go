package transfer

import (
	"cmp"
	"fmt"
	"slices"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/nifi"
	"penstock/internal/server/rest"
)

// visibleServices has the key of each service that a group can use, by its name.
func visibleServices(group *live.Item) map[string]string {
	keys := map[string]string{}
	for ; group != nil; group = group.Parent {
		for _, c := range group.Group.Services {
			name := cmp.Or(c.Label, c.Key)
			keys[name] = cmp.Or(keys[name], c.Key)
		}
	}
	return keys
}

// addition is an imported group on its way into the flow.
type addition struct {
	*nifi.Imported
	parent string
	// disabled has the keys of its services that cannot start.
	disabled []string
	// path is where apply has put it.
	path string
}

// apply may be called for several drafts.
func (a *addition) apply(d *live.Draft) error {
	parent, err := rest.Find(d.Index, a.parent, live.Group)
	if err != nil {
		return err
	}
	own := nifi.Imported{Flow: a.Flow.Clone(), Report: a.Report, Found: a.Found}
	own.Restore(d.StoreSecret)
	g := own.Flow.Groups[0]
	nifi.Stop(g)
	for n, stem := 2, g.Key; isTaken(parent.Group, g.Key); n++ {
		g.Key, g.Label = fmt.Sprint(stem, " ", n), cmp.Or(g.Label, stem)
	}
	g.ID = g.Key
	parent.Group.Groups, a.path = append(parent.Group.Groups, g), parent.PathOf(g.ID)
	for _, context := range own.Flow.Contexts {
		a.merge(d.Flow, context)
	}
	d.Reindex()
	d.ByPath(a.path).Walk(func(item *live.Item) {
		if item.Is(live.ControllerService) && slices.Contains(a.disabled, item.Component.Key) {
			item.Component.State = flow.Disabled
		}
	})
	return nil
}

func isTaken(g *flow.Group, key string) bool {
	has := func(c *flow.Component) bool { return c.Key == key || c.ID == key }
	return slices.ContainsFunc(g.Processors, has) || slices.ContainsFunc(g.Groups, func(child *flow.Group) bool { return has(&child.Component) })
}

// merge keeps the values of a context that the flow has already, as NiFi does, and adds the parameters that it lacks.
func (a *addition) merge(f *flow.Flow, context *flow.Context) {
	at := slices.IndexFunc(f.Contexts, func(c *flow.Context) bool { return c.Name == context.Name })
	if at < 0 {
		for slices.ContainsFunc(f.Contexts, func(c *flow.Context) bool { return c.ID == context.ID }) {
			context.ID += "_"
		}
		f.Contexts = append(f.Contexts, context)
		return
	}
	a.Report.Note(context.Name, "The flow has this parameter context already. Its values stay, and only parameters that it lacks are added.")
	for _, p := range context.Parameters {
		if !slices.ContainsFunc(f.Contexts[at].Parameters, func(other flow.Parameter) bool { return other.Name == p.Name }) {
			f.Contexts[at].Parameters = append(f.Contexts[at].Parameters, p)
		}
	}
}

// disableInvalidServices leaves the others enabled. Each round finds those that depend on the last round's.
func (a *addition) disableInvalidServices(service *live.Service) error {
	for {
		tried, _, err := service.Try(a.apply)
		if err != nil {
			return err
		}
		before := len(a.disabled)
		tried.ByPath(a.path).Walk(func(item *live.Item) {
			if item.Is(live.ControllerService) && len(item.Problems) > 0 && !slices.Contains(a.disabled, item.Component.Key) {
				a.disabled = append(a.disabled, item.Component.Key)
			}
		})
		if len(a.disabled) == before {
			return nil
		}
	}
}
