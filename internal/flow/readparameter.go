package flow

import (
	"slices"

	"github.com/goccy/go-yaml/ast"

	"penstock/internal/lang/suggest"
)

func (p *yamlReader) context(entry pair) *Context {
	context := &Context{Name: entry.key, ID: entry.key, Line: line(entry.at)}
	p.fields(entry.value, "id comment inherits parameters", func(field pair) {
		switch field.key {
		case "id":
			context.ID = p.text(field.value)
		case "comment":
			context.Comment = p.text(field.value)
		case "parameters":
			context.Parameters = p.parameters(field.value)
		default:
			for _, item := range p.items(field.value) {
				context.Inherits = append(context.Inherits, p.text(item))
			}
		}
	})
	return context
}

func (p *yamlReader) parameters(node ast.Node) (parameters []Parameter) {
	for _, entry := range p.pairs(node) {
		parameters = append(parameters, p.parameter(entry))
	}
	return parameters
}

func (p *yamlReader) parameter(entry pair) Parameter {
	parameter := Parameter{Name: entry.key, Line: line(entry.at), Unset: p.plain(entry.value) == nil}
	if !p.isMap(entry.value) {
		parameter.Value = p.text(entry.value)
		return parameter
	}
	var sensitive string
	given := p.texts(entry.value, map[string]*string{
		"value": &parameter.Value, "env": &parameter.Env, "file": &parameter.File, "stored": &parameter.Stored,
		"sensitive": &sensitive, "comment": &parameter.Comment,
	})
	origins := slices.DeleteFunc(given, func(key string) bool { return key == "sensitive" || key == "comment" })
	parameter.Unset = len(origins) == 0
	switch hasValue := slices.Contains(origins, "value"); {
	case len(origins) > 1, !parameter.Unset && !hasValue && !parameter.Secret():
		p.problem(entry.at, "a parameter has one of value: TEXT, env: NAME and file: PATH")
	case sensitive != "" && (suggest.Fold(sensitive) != "true" || !parameter.Unset):
		p.problem(entry.at, "sensitive: true is for a secret that is supplied later; else write env: NAME or file: PATH alone")
	}
	parameter.Sensitive = sensitive != "" && parameter.Unset
	return parameter
}
