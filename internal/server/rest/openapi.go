package rest

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

type object = map[string]any

// WithOpenAPI adds the route that describes all of them.
func WithOpenAPI(routes []Route, version string) []Route {
	document := sync.OnceValue(func() object { return describe(routes, version) })
	routes = append(slices.Clip(routes), JSON("GET /openapi.json", View, "Describe this API in OpenAPI 3",
		func(*Request, *None) (object, error) { return document(), nil }))
	return routes
}

var (
	pathVariable = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)
	word         = regexp.MustCompile(`[A-Za-z0-9]+`)
)

func describe(routes []Route, version string) object {
	types := &schemas{byName: object{}, names: map[reflect.Type]string{}}
	paths := map[string]object{}
	for _, route := range routes {
		at := pathVariable.ReplaceAllString(route.Path, "{$1}")
		if paths[at] == nil {
			paths[at] = object{}
		}
		paths[at][strings.ToLower(route.Method)] = types.operation(route)
	}
	return object{
		"openapi": "3.0.3", "info": object{"title": "Penstock", "version": version}, "paths": paths,
		"components": object{"schemas": types.byName, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}
}

// schemas has a named schema for each named struct.
type schemas struct {
	byName object
	names  map[reflect.Type]string
}

func (s *schemas) operation(route Route) object {
	text := object{"type": "string"}
	parameters := []object{}
	for _, match := range pathVariable.FindAllStringSubmatch(route.Path, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": text})
	}
	for _, name := range route.Query {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": text})
	}
	words := word.FindAllString(strings.TrimPrefix(route.Path, Prefix), -1)
	success := object{"description": http.StatusText(route.Status)}
	operation := object{
		"operationId": strings.ToLower(route.Method) + "-" + strings.Join(words, "-"), "tags": words[:min(1, len(words))],
		"summary": route.Summary, "x-right": route.Right, "parameters": parameters,
		"responses": object{
			strconv.Itoa(route.Status): success,
			"default":                  object{"description": "Why it failed", "content": object{"text/plain": object{"schema": text}}},
		},
	}
	if route.Right != Public {
		operation["security"] = []object{{"token": []string{}}}
	}
	if route.In != nil {
		operation["requestBody"] = object{"required": true, "content": object{"application/json": object{"schema": s.of(route.In)}}}
	}
	if route.Out != nil {
		success["content"] = object{"application/json": object{"schema": s.of(route.Out)}}
	}
	return operation
}

// of describes what encoding/json makes of a type.
func (s *schemas) of(t reflect.Type) object {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		schema := s.of(t.Elem())
		if schema["$ref"] != nil {
			schema = object{"allOf": []object{schema}}
		}
		schema["nullable"] = true
		return schema
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case kind == reflect.Interface || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		return object{"nullable": true}
	case kind == reflect.String || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return object{"type": "string"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.Float32 || kind == reflect.Float64:
		return object{"type": "number"}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return object{"type": "string", "format": "byte", "nullable": true}
	case kind == reflect.Slice || kind == reflect.Array:
		return object{"type": "array", "items": s.of(t.Elem()), "nullable": true}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem()), "nullable": true}
	case kind != reflect.Struct:
		return object{"type": "integer", "format": "int64"}
	case t.Name() == "":
		return s.structure(t)
	}
	name, known := s.names[t]
	if !known {
		name = s.newName(t)
		s.names[t], s.byName[name] = name, object{} // first, as it may hold itself
		s.byName[name] = s.structure(t)
	}
	return object{"$ref": "#/components/schemas/" + name}
}

var importPath = regexp.MustCompile(`[\w./]+\.`)

func (s *schemas) newName(t reflect.Type) string {
	stem := path.Base(t.PkgPath()) + "." + strings.Join(word.FindAllString(importPath.ReplaceAllString(t.Name(), ""), -1), "_")
	name := stem
	for n := 2; s.byName[name] != nil; n++ {
		name = stem + strconv.Itoa(n)
	}
	return name
}

func (s *schemas) structure(t reflect.Type) object {
	properties := object{}
	s.addFields(t, properties)
	return object{"type": "object", "properties": properties}
}

// addFields lets a struct's own fields hide those that it embeds.
func (s *schemas) addFields(t reflect.Type, properties object) {
	var embedded []reflect.Type
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch key := cmp.Or(name, field.Name); {
		case field.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			embedded = append(embedded, inner)
		case name == "-" || !field.IsExported() || properties[key] != nil:
		case slices.Contains(strings.Split(options, ","), "string"):
			properties[key] = object{"type": "string"}
		default:
			properties[key] = s.of(field.Type)
		}
	}
	for _, inner := range embedded {
		s.addFields(inner, properties)
	}
}

// Page lists routes in Markdown.
func Page(routes []Route) string {
	var page strings.Builder
	page.WriteString("# REST endpoints\n\n`GET " + Prefix + "/openapi.json` describes the bodies; see also [the API](../api.md) and [rights](../access.md).\n\n" +
		"| Method | Path | Right | Purpose |\n|---|---|---|---|\n")
	for _, route := range slices.SortedFunc(slices.Values(routes), func(a, b Route) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method))
	}) {
		summary := strings.TrimSuffix(route.Summary, ".")
		if len(route.Query) > 0 {
			summary += " (`" + strings.Join(route.Query, "`, `") + "`)"
		}
		fmt.Fprintf(&page, "| %s | `%s` | %s | %s |\n", route.Method, route.Path, route.Right, strings.ReplaceAll(summary, "|", `\|`))
	}
	return page.String()
}
