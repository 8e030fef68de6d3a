package editing

import (
	"cmp"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

type labelEntity struct {
	entity
	Component  label      `json:"component"`
	Dimensions dimensions `json:"dimensions"`
}

type dimensions struct {
	Width  *float64 `json:"width"`
	Height *float64 `json:"height"`
}

type label struct {
	identity
	dimensions
	Text  *string           `json:"label"`
	Style map[string]string `json:"style"`
}

func (a *api) labels() resource[label, labelEntity] {
	create := func(e *edit, group *live.Item, _ *label) (*live.Item, error) {
		return e.add(group, part{kind: live.Label, component: &flow.Component{State: flow.Running}}, nil, "note")
	}
	return resource[label, labelEntity]{a, live.Label, (*view).label, create, (*edit).updateLabel}
}

func (a *api) labelRoutes() []rest.Route {
	return append(a.labels().routes(), a.labels().listing("labels"))
}

func sizeOf(c *flow.Component) position {
	return position(*cmp.Or(c.Size, &flow.Position{X: 150, Y: 150}))
}

func (v *view) label(item *live.Item) labelEntity {
	c, size := item.Component, sizeOf(item.Component)
	l := label{v.identity(item), dimensions{&size.X, &size.Y}, &c.Label, style(c)}
	return labelEntity{v.entity(item), l, l.dimensions}
}

func (e *edit) updateLabel(item *live.Item, in *change[label]) error {
	given, c, size := in.Component, item.Component, sizeOf(item.Component)
	e.describe(item, nil, nil, given.Position)
	assign(&c.Label, given.Text)
	assign(&size.X, given.Width)
	if assign(&size.Y, given.Height); size.X < 0 || size.Y < 0 {
		return badRequest("The width and height of a label cannot be negative.")
	} else if size != sizeOf(c) {
		c.Size = rounded(size)
	}
	return setStyle(c, given.Style)
}
