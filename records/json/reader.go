// Package json reads and writes records as JSON: one array, or one object after another.
package json

import (
	"slices"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/stated"
)

// Reader declares JsonTreeReader.
var Reader = &component.Spec{
	Type:     "JsonTreeReader",
	NiFi:     origins["JsonTreeReader"],
	Summary:  "Reads an array of JSON objects, or objects one after another, with nested values.",
	Tags:     []string{"record", "json", "reader"},
	Provides: records.ReaderRole,
	Notes: []string{
		"The schema has every field that any record has, in the order first seen. A record that is not an object, or has a key twice, is a bad row.",
	},
	Properties: slices.Concat(
		[]component.Property{records.CharsetProperty("The encoding of the content. A byte order mark overrides it."), cells.BadRowsProperty},
		startingProperties,
		stated.Properties("Infer the type of each field, or use a stated schema.", "infer_schema"), stated.TimeProperties,
	),
	NewService: func(config *component.Config) (any, error) {
		text := &cells.Reader{Syntax: syntax{}, Charset: records.Charset(config.Text("character_set")), Lenient: cells.RoutesBadRows(config)}
		if err := startAtField(config, text); err != nil {
			return nil, err
		}
		return stated.NewTextReader(config, text, false)
	},
}

type syntax struct{}

// Syntax is for readers that build on this one.
var Syntax cells.Syntax = syntax{}

func (syntax) JSON() bool { return true }

func (syntax) MimeType() string { return "application/json" }

func (syntax) Nameless() bool { return false }

func (syntax) Head([]byte, bool, *records.Schema) (cells.Body, int, error) { return outside, 0, nil }

// place is where the text between two records stands.
type place uint8

const (
	outside place = iota
	arrayStart
	afterElement
	afterComma
)
