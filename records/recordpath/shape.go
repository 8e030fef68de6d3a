package recordpath

import (
	"fmt"
	"slices"
	"strings"

	"penstock/records"
)

// Shape is the fields that changed records have, and what was put in them. Those of all the
// batches of a FlowFile, merged, give the schema that holds every value. The zero Shape has no records.
type Shape struct {
	fields []shaped
	index  map[string]int
	// untyped says that the input does not tell text from numbers, so a field that has both is text.
	untyped bool
	rows    int
}

type shaped struct {
	name string
	// held is the type of the values that are not null. It matters only once some row has changed.
	held    records.Type
	changed bool
	// copies counts the new records that took it as it was from the input's field of that name.
	copies int
}

// manyFields is where an index pays.
const manyFields = 16

// Reset empties the shape.
func (s *Shape) Reset() {
	s.fields, s.untyped, s.rows = s.fields[:0], false, 0
	clear(s.index)
}

// find returns the position of a field, adding it if it is new.
func (s *Shape) find(name string, guess int) int {
	if guess < len(s.fields) && s.fields[guess].name == name {
		return guess
	}
	if len(s.fields) <= manyFields {
		for i := range s.fields {
			if s.fields[i].name == name {
				return i
			}
		}
	} else if i, found := s.indexed()[name]; found {
		return i
	}
	s.fields = append(s.fields, shaped{name: name})
	return len(s.fields) - 1
}

func (s *Shape) indexed() map[string]int {
	if s.index == nil {
		s.index = map[string]int{}
	}
	for i := len(s.index); i < len(s.fields); i++ {
		s.index[s.fields[i].name] = i
	}
	return s.index
}

func (s *Shape) widen(t, other records.Type) records.Type {
	t.Untyped, other.Untyped = s.untyped && !t.Compound() && !other.Compound(), false
	t = t.Widen(other)
	t.Untyped, t.Origin = false, ""
	return t
}

// Merge adds the shape of the records that come next.
func (s *Shape) Merge(next *Shape) error {
	s.untyped, s.rows = s.untyped || next.untyped, s.rows+next.rows
	for i := range next.fields {
		other, known := &next.fields[i], len(s.fields)
		f := &s.fields[s.find(other.name, i)]
		if len(s.fields) > known {
			f.name = strings.Clone(f.name) // so as not to keep a batch alive
		}
		f.held, f.changed, f.copies = s.widen(f.held, other.held), f.changed || other.changed, f.copies+other.copies
	}
	return s.check()
}

func (s *Shape) check() error {
	if len(s.fields) > records.MaxFields {
		return fmt.Errorf("the records would have more than %d different fields; nest the names that vary in an object", records.MaxFields)
	}
	return nil
}

// Schema returns the schema of the records, given that of the input. A field that no row changed stays exactly as it was.
func (s *Shape) Schema(input *records.Schema) *records.Schema {
	fields := s.append(nil, input)
	for i := range fields {
		own(&fields[i])
	}
	return input.With(fields)
}

// own copies the names in a field, which may point into a batch.
func own(f *records.Field) {
	f.Name, f.Fields = strings.Clone(f.Name), slices.Clone(f.Fields)
	for i := range f.Fields {
		own(&f.Fields[i])
	}
}

func (s *Shape) append(fields []records.Field, input *records.Schema) []records.Field {
	for i := range s.fields {
		f := &s.fields[i]
		t := f.held
		t.Untyped = s.untyped && t.Kind != records.Null && !t.Compound()
		if changed := f.changed && (f.copies == 0 || f.copies != s.rows); !changed || t.Kind == records.Null {
			if at := records.FieldIndex(input.Fields, f.name, i); at >= 0 {
				if t = input.Fields[at].Type; changed {
					t.Origin = ""
				}
			}
		}
		fields = append(fields, records.Field{Name: f.name, Type: t})
	}
	return fields
}

// Schemas gives equal schemas one identity, so that what a writer prepares for one serves many small FlowFiles.
type Schemas struct {
	known   map[*records.Schema][]*records.Schema
	size    int
	scratch []records.Field
}

// Of is Shape.Schema.
func (c *Schemas) Of(s *Shape, input *records.Schema) *records.Schema {
	const variants, mostFields = 32, 32 << 10
	c.scratch = s.append(c.scratch[:0], input)
	for _, schema := range c.known[input] {
		if sameFields(schema.Fields, c.scratch) {
			return schema
		}
	}
	if c.size += len(c.scratch) + 1; c.known == nil || c.size > mostFields {
		c.known, c.size = map[*records.Schema][]*records.Schema{}, 0
	}
	schema, known := s.Schema(input), c.known[input]
	c.known[input] = append(known[max(0, len(known)-variants):], schema)
	return schema
}
