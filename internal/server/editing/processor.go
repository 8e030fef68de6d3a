package editing

import (
	"cmp"
	"errors"
	"slices"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
	"penstock/internal/server/status"
)

type processorEntity struct {
	entity
	Component        processor         `json:"component"`
	InputRequirement string            `json:"inputRequirement"`
	Status           *status.Processor `json:"status"`
}

type processor struct {
	identity
	typed
	validity
	Name             *string           `json:"name"`
	State            *string           `json:"state"`
	Style            map[string]string `json:"style"`
	Relationships    []relationship    `json:"relationships"`
	InputRequirement string            `json:"inputRequirement"`
	Concurrent       bool              `json:"supportsParallelProcessing"`
	Config           *processorConfig  `json:"config"`
}

type processorConfig struct {
	properties
	timing
	retries
	Comments       *string  `json:"comments"`
	AutoTerminated []string `json:"autoTerminatedRelationships"`
}

type relationship struct {
	Name          string `json:"name"`
	Description   string `json:"description"`
	AutoTerminate bool   `json:"autoTerminate"`
	Retry         bool   `json:"retry"`
	// Unrouted is what becomes of its FlowFiles unless it is Dropped or Connected.
	Unrouted  string `json:"unrouted"`
	Dropped   bool   `json:"dropped"`
	Connected bool   `json:"connected"`
}

var unrouted = map[component.Unrouted]string{component.MustRoute: "must route", component.Ends: "ends", component.Parks: "parks"}

func (a *api) processors() resource[processor, processorEntity] {
	return resource[processor, processorEntity]{a, live.Processor, (*view).processor, (*edit).createProcessor, (*edit).updateProcessor}
}

func (a *api) processorRoutes() []rest.Route {
	s := a.processors()
	terminate := rest.JSON("DELETE /processors/{id}/threads", rest.Operate, "Break off what a processor is doing; its FlowFiles stay queued",
		func(r *rest.Request, _ *rest.None) (processorEntity, error) {
			snapshot := a.service.Now()
			item, err := r.Find(snapshot.Index, live.Processor)
			if err != nil {
				return processorEntity{}, err
			}
			err = a.nodes.Terminate(r, item)
			return a.view(snapshot, r).processor(item), err
		})
	verify := s.configRoutes(func(given properties) *processor { return &processor{Config: &processorConfig{properties: given}} })
	return slices.Concat(s.routes(), verify, []rest.Route{s.listing("processors"), s.validation(), s.runStatus(), terminate})
}

func (v *view) processor(item *live.Item) processorEntity {
	c := item.Component
	spec, _ := v.spec(c)
	p := processor{
		identity: v.identity(item), typed: v.typed(c), validity: v.validity(item), Name: new(item.Name()), State: new(stateOf(item)), Style: style(c),
		Relationships: relationships(item), InputRequirement: inputRequirement(spec), Concurrent: spec.Concurrent,
		Config: &processorConfig{v.properties(item), timingOf(item), retriesOf(item), &c.Comment, []string{}},
	}
	for i := range p.Relationships {
		r := &p.Relationships[i]
		if r.Name = shownName(spec, r.Name); r.AutoTerminate {
			p.Config.AutoTerminated = append(p.Config.AutoTerminated, r.Name)
		}
	}
	p.Config.Retried = shownNames(spec, p.Config.Retried)
	return processorEntity{v.entity(item), p, p.InputRequirement, v.report.Processor(item)}
}

// declared lists the relationships that a processor has, as of the running flow.
func declared(item *live.Item) []component.Relationship {
	if item.Node == nil {
		return nil
	}
	return item.Node.Relationships
}

func names(relationships []component.Relationship) []string {
	return each(relationships, func(r component.Relationship) string { return r.Name })
}

// spelled returns the name of a relationship as its processor declares it.
func spelled(item *live.Item, written string) string {
	name, _ := flow.Spelling(written, names(declared(item)))
	return name
}

// shownName is NiFi's spelling of one of a type's relationships, such as "No Retry".
func shownName(spec *component.Spec, name string) string {
	if spec.NiFi != nil && slices.Contains(names(spec.Relationships), name) {
		name, _ = flow.Spelling(name, spec.NiFi.Spellings[""])
	}
	return name
}

func shownNames(spec *component.Spec, all []string) []string {
	return each(all, func(name string) string { return shownName(spec, name) })
}

// relationships includes those that only a route names, so that a client can undo the route.
func relationships(item *live.Item) []relationship {
	all := each(declared(item), func(r component.Relationship) relationship {
		return relationship{Name: r.Name, Description: r.Help, Unrouted: unrouted[r.Unrouted], AutoTerminate: r.Unrouted == component.Ends}
	})
	find := func(written string) *relationship {
		name := spelled(item, written)
		if i := slices.IndexFunc(all, func(r relationship) bool { return r.Name == name }); i >= 0 {
			return &all[i]
		}
		all = append(all, relationship{Name: name, Description: "The processor has no such relationship.", Unrouted: unrouted[component.Ends]})
		return &all[len(all)-1]
	}
	for _, route := range item.Component.Routes {
		r, ends := find(route.Relationship), len(route.Targets) == 0
		r.Dropped, r.AutoTerminate, r.Connected = ends, ends, !ends
	}
	for _, rule := range item.Component.Retries {
		find(rule.Relationship).Retry = true
	}
	return all
}

func (e *edit) createProcessor(group *live.Item, given *processor) (*live.Item, error) {
	spec, err := e.lookup(given.Type, live.Processor)
	if err != nil {
		return nil, err
	}
	return e.add(group, part{kind: live.Processor, component: &flow.Component{Type: spec.Type, State: flow.Stopped}}, given.Name, spec.Type)
}

func (e *edit) updateProcessor(item *live.Item, in *change[processor]) error {
	given, config := in.Component, cmp.Or(in.Component.Config, &processorConfig{})
	e.describe(item, given.Name, config.Comments, given.Position)
	spec, _ := e.spec(item.Component)
	before := ownRelationships(spec, item.Component)
	err := cmp.Or(
		e.checkType(item, given.Type), setStyle(item.Component, given.Style), setAutoTerminated(item, config.AutoTerminated),
		setTiming(item, &config.timing), setRetries(item, &config.retries), e.setProperties(item, &config.properties), changeState(item, given.State),
	)
	// What was said of a relationship that has gone with its property goes too, unless it has a queue.
	after, c := ownRelationships(spec, item.Component), item.Component
	gone := func(written string) bool {
		name := spelled(item, written)
		return name != component.Failure && slices.Contains(before, name) && !slices.Contains(after, name)
	}
	c.Routes = slices.DeleteFunc(c.Routes, func(route flow.Route) bool { return len(route.Targets) == 0 && gone(route.Relationship) })
	c.Retries = slices.DeleteFunc(c.Retries, func(rule flow.RetryRule) bool { return gone(rule.Relationship) })
	return err
}

// ownRelationships are those that follow from a processor's properties, without its services.
func ownRelationships(spec *component.Spec, c *flow.Component) []string {
	config, _ := spec.Configure(c.Properties, func(string, string) (any, error) { return nil, errors.ErrUnsupported })
	return names(config.Relationships())
}

func setAutoTerminated(item *live.Item, given []string) error {
	if given == nil {
		return nil
	}
	c, shown := item.Component, relationships(item)
	given = each(given, func(name string) string { return spelled(item, name) })
	c.Routes = slices.DeleteFunc(c.Routes, func(route flow.Route) bool {
		return len(route.Targets) == 0 && !slices.Contains(given, spelled(item, route.Relationship))
	})
	for n, name := range given {
		switch i := slices.IndexFunc(shown, func(r relationship) bool { return r.Name == name }); {
		case i >= 0 && shown[i].Connected:
			return live.Refuse("Relationship %s of %s cannot be terminated, since it has a connection.", name, item.Title())
		case (i < 0 || !shown[i].AutoTerminate) && !slices.Contains(given[:n], name):
			c.Routes = append(c.Routes, flow.Route{Relationship: name})
		}
	}
	return nil
}
