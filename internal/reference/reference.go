// Package reference writes the reference pages from the declarations of components.
package reference

import (
	"fmt"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/server"
	"penstock/internal/server/rest"
)

const notice = "<!-- Generated from the declarations by `make docs`. -->\n"

// Pages returns the text of each page by file name.
func Pages(registry *component.Registry) map[string]string {
	pages := map[string]string{"settings.md": settingsPage(), "api.md": notice + rest.Page(server.Table())}
	var index page
	index.print(notice + "# Components\n\n| Type | Kind | What it does | Tags |\n|---|---|---|---|")
	for _, spec := range registry.All() {
		kind := spec.Provides
		if spec.Source {
			kind = "source"
		} else if kind == "" {
			kind = "processor"
		}
		index.row(fmt.Sprintf("[%s](%[1]s.md)", spec.Type), kind, spec.Summary, strings.Join(spec.Tags, ", "))
		pages[spec.Type+".md"] = componentPage(spec)
	}
	index.print("\nThe [settings](settings.md) page has the limits of a flow, a processor and a connection; the [API](api.md) page lists the endpoints.")
	pages["README.md"] = index.String()
	return pages
}

type page struct{ strings.Builder }

func (p *page) print(text string) { p.WriteString(text + "\n") }

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	p.print("|")
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func (p *page) properties(heading string, spec *component.Spec) {
	p.print("\n## " + heading + "\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|")
	for _, property := range spec.Properties {
		value, fallback, help := string(property.Kind), code(property.Default), property.Help
		switch property.Kind {
		case component.Choice:
			value = code(strings.Join(property.ChoiceNames(), "`, `"))
		case component.Service:
			value = "name of a " + property.Role
		}
		if property.Fields != nil {
			value = "the keys below"
		}
		if property.Map {
			value = "map of names to " + value
		}
		if property.Sensitive {
			value += ", sensitive"
		} else if property.TakesSecrets {
			value += ", may use secrets"
		}
		if property.Required {
			fallback = "required"
		}
		if len(property.OlderKeys) > 0 {
			help += " Also known as " + code(strings.Join(property.OlderKeys, "`, `")) + "."
		}
		p.row(code(property.Key), value, fallback, help)
	}
}

var unrouted = map[component.Unrouted]string{component.MustRoute: "is an error", component.Ends: "ends", component.Parks: "is parked"}

func componentPage(spec *component.Spec) string {
	var p page
	p.print(notice + "# " + spec.Type + "\n\n" + spec.Summary)
	for _, note := range spec.Notes {
		p.print("\n" + note)
	}
	if spec.Poll != "" {
		p.print("\nWith no route leading to it, it runs every " + spec.Poll + " unless its [`schedule`](settings.md) says otherwise.")
	}
	if spec.Concurrent {
		p.print("\nIt allows [`concurrent_tasks`](settings.md).")
	}
	p.properties("Properties", spec)
	for _, property := range spec.Properties {
		if property.Fields != nil {
			p.properties("Each entry of "+code(property.Key), &component.Spec{Properties: property.Fields})
		}
	}
	if spec.NewProcessor != nil {
		p.print("\n## Relationships\n\n| Name | With no route it | Carries |\n|---|---|---|")
		for _, property := range spec.Properties {
			if property.Routes {
				p.row("each name in "+code(property.Key), unrouted[component.MustRoute], "Its result.")
			}
		}
		for _, r := range spec.Relationships {
			p.row(code(r.Name), unrouted[r.Unrouted], r.Help)
		}
	}
	if len(spec.Writes) > 0 {
		p.print("\n## Attributes written\n\n| Name | Value |\n|---|---|")
		for _, attribute := range spec.Writes {
			p.row(code(attribute.Name), attribute.Help)
		}
	}
	return p.String()
}

func settingsPage() string {
	var p page
	p.print(notice + "# Settings\n\nWhere each goes is shown in [Flow files](../flows.md).")
	p.properties("Of a flow, under `settings`", flow.FlowSettings)
	p.properties("Of a processor, beside its `type`", flow.Timing)
	p.properties("Of a relationship, under a processor's `retry`", flow.RetrySettings)
	p.properties("Of a connection, beside its `to`", flow.QueueSettings)
	p.properties("Of a connection, under `back_pressure`", flow.BackPressure)
	return p.String()
}
