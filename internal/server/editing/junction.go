package editing

import (
	"cmp"
	"slices"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
	"penstock/internal/server/status"
)

type portEntity struct {
	entity
	Component port         `json:"component"`
	Type      string       `json:"portType"`
	Status    *status.Port `json:"status"`
}

type port struct {
	identity
	Name     *string  `json:"name"`
	Comments *string  `json:"comments"`
	State    *string  `json:"state"`
	Type     string   `json:"type"`
	Errors   []string `json:"validationErrors,omitempty"`
	Tasks    *int     `json:"concurrentlySchedulableTaskCount"`
	Remote   *bool    `json:"allowRemoteAccess"`
	Function *string  `json:"portFunction"`
}

type funnelEntity struct {
	entity
	Component identity `json:"component"`
}

func (a *api) ports(kind live.Kind, junction *component.Spec) resource[port, portEntity] {
	create := func(e *edit, group *live.Item, given *port) (*live.Item, error) {
		return e.add(group, part{kind: kind, component: &flow.Component{Junction: junction, State: flow.Stopped}}, given.Name, slug(junction.Type))
	}
	return resource[port, portEntity]{a, kind, (*view).port, create, (*edit).updatePort}
}

func (a *api) inputPorts() resource[port, portEntity] {
	return a.ports(live.InputPort, flow.InputPort)
}

func (a *api) outputPorts() resource[port, portEntity] {
	return a.ports(live.OutputPort, flow.OutputPort)
}

func (a *api) funnels() resource[identity, funnelEntity] {
	return resource[identity, funnelEntity]{
		api: a, kind: live.Funnel,
		show: func(v *view, item *live.Item) funnelEntity { return funnelEntity{v.entity(item), v.identity(item)} },
		create: func(e *edit, group *live.Item, _ *identity) (*live.Item, error) {
			return e.add(group, part{kind: live.Funnel, component: &flow.Component{Junction: flow.Funnel, State: flow.Running}}, nil, "funnel")
		},
		update: func(e *edit, item *live.Item, in *change[identity]) error {
			e.describe(item, nil, nil, in.Component.Position)
			return nil
		},
	}
}

func (a *api) junctionRoutes() []rest.Route {
	in, out, funnels := a.inputPorts(), a.outputPorts(), a.funnels()
	return slices.Concat(in.routes(), out.routes(), funnels.routes(), []rest.Route{
		in.listing("inputPorts"), in.runStatus(), out.listing("outputPorts"), out.runStatus(), funnels.listing("funnels"),
	})
}

const standard = "STANDARD"

func (v *view) port(item *live.Item) portEntity {
	p := port{v.identity(item), new(item.Name()), &item.Component.Comment, new(stateOf(item)), constant(item.Kind), item.Problems, new(1), new(false), new(standard)}
	return portEntity{v.entity(item), p, p.Type, v.report.Port(item)}
}

func (e *edit) updatePort(item *live.Item, in *change[port]) error {
	given := in.Component
	e.describe(item, given.Name, given.Comments, given.Position)
	return cmp.Or(
		only("concurrentlySchedulableTaskCount", given.Tasks, 1), only("allowRemoteAccess", given.Remote, false),
		only("portFunction", given.Function, standard), changeState(item, given.State),
	)
}
