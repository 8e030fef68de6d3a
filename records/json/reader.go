// Package json reads and writes records as JSON: one array, or one object after another.
package json

import (
	"bytes"
	"slices"

	"penstock/component"
	"penstock/internal/lang/jsontext"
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

func (p place) Cut(text []byte, lenient bool) (int, cells.Body) {
	if start := jsontext.SkipSpace(text, 0); p == outside && (jsontext.At(text, start) == '{' || lenient && !opensArray(text, start)) {
		// No string holds a line feed, and nested objects have a comma between them.
		if end := bytes.LastIndex(text, []byte("}\n{")); end >= 0 {
			return end + 2, outside
		}
		if end := bytes.LastIndex(text, []byte("}\r\n{")); end >= 0 {
			return end + 3, outside
		}
		// Among bad lines brackets may not match, so counting them is the last resort.
		if lenient {
			if cut := lastOpeningLine(text); cut > 0 || len(text) < 1<<20 {
				return cut, outside
			}
		}
	}
	return p.cutByDepth(text)
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

// cutByDepth only counts brackets; Parse finds what is wrong with bad text.
func (p place) cutByDepth(text []byte) (cut int, after place) {
	depth := 0
	for pos := 0; pos < len(text); pos++ {
		c := text[pos]
		if !structural[c] {
			continue
		}
		switch {
		case c == '"':
			end, err := jsontext.SkipString(text, pos)
			if err != nil {
				// Cut after a real fault, so that it is reported before more is read.
				if last := bytes.LastIndexByte(text[pos:], '\n'); last > 0 {
					return pos + last + 1, p
				}
				return cut, after
			}
			pos = end - 1
		case c == '[' && depth == 0 && p == outside:
			p = afterElement
		case c == '{' || c == '[':
			depth++
		case depth == 0:
			p = outside
		default:
			if depth--; depth == 0 {
				cut, after = pos+1, p
			}
		}
	}
	return cut, after
}
