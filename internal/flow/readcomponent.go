package flow

import (
	"math"
	"regexp"
	"strconv"

	"github.com/goccy/go-yaml/ast"

	"penstock/component"
	"penstock/internal/lang/suggest"
)

func (p *yamlReader) setting(entry pair) component.Setting {
	return component.Setting{Key: entry.key, Value: p.text(entry.value), Line: line(entry.at)}
}

// maxSettingDepth is that of a map of entries whose fields are maps.
const maxSettingDepth = 3

func (p *yamlReader) nested(entry pair, depth int) component.Setting {
	if depth == 0 || !p.isMap(entry.value) {
		return p.setting(entry)
	}
	setting := component.Setting{Key: entry.key, Line: line(entry.at), Entries: []component.Setting{}}
	for _, inner := range p.pairs(entry.value) {
		setting.Entries = append(setting.Entries, p.nested(inner, depth-1))
	}
	return setting
}

// settings reads values, and maps of values.
func (p *yamlReader) settings(node ast.Node) (settings []component.Setting) {
	for _, entry := range p.pairs(node) {
		if p.isMap(entry.value) {
			settings = append(settings, p.nested(entry, maxSettingDepth))
		} else if value := p.plain(entry.value); value != nil {
			settings = append(settings, p.setting(entry))
		} else {
			p.problem(entry.at, `%s has no value; give it one, write "" for empty text, or remove it`, entry.key)
		}
	}
	return settings
}

func (p *yamlReader) components(node ast.Node, keys string) (components []*Component) {
	for _, entry := range p.pairs(node) {
		c := newComponent(entry)
		p.subject = c.Key
		p.fields(entry.value, keys, func(field pair) { p.componentField(c, field) })
		components = append(components, c)
	}
	p.subject = ""
	return components
}

func (p *yamlReader) componentField(c *Component, field pair) {
	switch field.key {
	case "type":
		c.Type, c.TypeLine = p.text(field.value), line(field.at)
	case "id":
		c.ID = p.text(field.value)
	case "unsupported":
		c.Unsupported = p.text(field.value)
	case "color":
		if c.Color = p.text(field.value); !IsColor(c.Color) {
			p.problem(field.at, `color is like "#3b82f6", with the quotes`)
		}
	case "size":
		c.Size = p.position(field.value)
	case "label", "text":
		c.Label = p.text(field.value)
	case "comment":
		c.Comment = p.text(field.value)
	case "position":
		c.Position = p.position(field.value)
	case "properties":
		c.Properties = p.settings(field.value)
	case "schedule", "execution", "concurrent_tasks", "penalty_duration", "yield_duration":
		c.Timing = append(c.Timing, p.setting(field))
	case "state":
		if c.State = State(suggest.Fold(p.text(field.value))); c.State != Running && c.State != Stopped && c.State != Disabled {
			p.problem(field.at, "state must be running, stopped or disabled")
		}
	case "routes":
		for _, entry := range p.pairs(field.value) {
			route, leads := p.route(entry, "", nil)
			if c.Routes = append(c.Routes, route); !leads {
				p.problem(entry.at, "route %s leads nowhere; name a processor, or write %s", entry.key, Drop)
			}
		}
	case "retry":
		for _, entry := range p.pairs(field.value) {
			c.Retries = append(c.Retries, p.retryRule(entry))
		}
	}
}

func (p *yamlReader) position(node ast.Node) *Position {
	var texts [2]string
	if items := p.items(node); len(items) == 2 {
		texts = [2]string{p.text(items[0]), p.text(items[1])}
	} else if p.isMap(node) {
		p.fields(node, "x y", func(field pair) { texts[field.key[0]-'x'] = p.text(field.value) })
	}
	x, errX := strconv.ParseFloat(texts[0], 64)
	y, errY := strconv.ParseFloat(texts[1], 64)
	if errX != nil || errY != nil || math.IsNaN(x+y) || math.IsInf(x+y, 0) {
		p.problem(node, "position is two numbers, as in [120, 40]")
	}
	return &Position{x, y}
}

func (p *yamlReader) retryRule(entry pair) RetryRule {
	rule := RetryRule{Relationship: entry.key, Line: line(entry.at)}
	if p.isMap(entry.value) {
		rule.Settings = p.settings(entry.value)
	} else {
		rule.Settings = []component.Setting{{Key: "times", Value: p.text(entry.value), Line: rule.Line}}
	}
	return rule
}

// IsColor reports whether text is a colour that a component can have.
var IsColor = regexp.MustCompile(`^#([0-9a-fA-F]{3}){1,2}$`).MatchString

// route passes the fields that have one of otherKeys to other, and reports whether there is a target or a drop.
func (p *yamlReader) route(entry pair, otherKeys string, other func(pair)) (route Route, leads bool) {
	route = Route{Relationship: entry.key, Line: line(entry.at), Targets: p.targets(entry.value, Target{}, otherKeys, other, 0)}
	leads = len(route.Targets) > 0
	if len(route.Targets) == 1 && route.Targets[0].To == Drop && len(route.Targets[0].Tree()) == 1 {
		route.Targets = nil
	}
	return route, leads
}

// targets reads names and maps. Those under a map's to start from its settings.
func (p *yamlReader) targets(node ast.Node, outer Target, otherKeys string, other func(pair), depth int) (targets []Target) {
	for _, item := range p.items(node) {
		target := outer.Clone()
		if depth == 2 || !p.isMap(item) {
			target.To, target.Line = p.text(item), line(item)
			targets = append(targets, target)
			continue
		}
		var to ast.Node
		p.fields(item, targetKeys+" "+otherKeys, func(field pair) {
			if field.key == "to" {
				to = field.value
			} else if !p.targetField(&target, field) {
				other(field)
			}
		})
		targets = append(targets, p.targets(to, target, "", nil, depth+1)...)
	}
	return targets
}

func (p *yamlReader) targetField(target *Target, field pair) (known bool) {
	switch field.key {
	case "order", "expiry", "balance", "balance_attribute":
		target.Queue = append(target.Queue, p.setting(field))
	case "name":
		target.Label = p.text(field.value)
	case "connection":
		target.ID = p.text(field.value)
	case "bends":
		for _, bend := range p.items(field.value) {
			target.Bends = append(target.Bends, *p.position(bend))
		}
	case "back_pressure":
		if p.isMap(field.value) {
			target.BackPressure = p.settings(field.value)
		} else {
			p.problem(field.at, "back_pressure is a map, as in {count: 1000, size: 100 MB}")
		}
	default:
		return false
	}
	return true
}
