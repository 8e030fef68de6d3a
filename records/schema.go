package records

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Schema describes records. It does not change once made.
type Schema struct {
	Fields []Field `json:"fields"`
	// Open says that a record need not have every field, so one that is not listed may be merely absent.
	Open bool `json:"open,omitempty"`
	// Avro is the text of the Avro schema that fields with an Origin come from.
	Avro string `json:"avro,omitempty"`
	// Name is what a registry calls that schema.
	Name string `json:"name,omitempty"`
	// Dialect is set in a carried schema.
	Dialect *Dialect `json:"dialect,omitempty"`
	// Written is, in a schema that is stated for a content, the one that the content carries.
	Written *Schema `json:"-"`
	// Join replaces Type.Widen between schemas that one reader has inferred, if that gives each value the shape of its type.
	Join func(a, b Type) Type `json:"-"`
}

// Dialect is how a writer spelled a content. A reader goes by it and not by its own
// properties, which describe what comes from outside.
type Dialect struct {
	MimeType string `json:"mime"`
	// Charset is empty for UTF-8.
	Charset   string `json:"charset,omitempty"`
	Separator string `json:"separator,omitempty"`
	Quote     byte   `json:"quote,omitempty"`
	Null      string `json:"null,omitempty"`
	Header    bool   `json:"header,omitempty"`
	Times     *Times `json:"times,omitempty"`
	// Guarded says that text which a spreadsheet would take for a formula has an apostrophe before it.
	Guarded bool `json:"guarded,omitempty"`
	// Bare is set for Avro with no container, and for XML with no element around the record.
	Bare bool `json:"bare,omitempty"`
	// ListTag is the XML element around each list, and ItemTag that of each item.
	ListTag string `json:"list_tag,omitempty"`
	ItemTag string `json:"item_tag,omitempty"`
	// Framed says that each bare record comes after the id of its schema.
	Framed bool `json:"framed,omitempty"`
}

// Widen returns the schema that holds the records of both. A nil schema holds none.
func (s *Schema) Widen(other *Schema) *Schema {
	if s == nil || s == other {
		return other
	}
	wide, join := &Schema{Open: s.Open || other.Open}, Type.Widen
	if s.Join != nil && other.Join != nil {
		wide.Join, join = s.Join, s.Join
	}
	wide.Fields = JoinFields(s.Fields, other.Fields, join)
	if s.Avro != "" && s.Avro == other.Avro && slices.EqualFunc(s.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Origin == b.Origin }) {
		wide.Avro, wide.Name = s.Avro, s.Name
		for i := range s.Fields {
			wide.Fields[i].Origin = s.Fields[i].Origin
		}
	}
	return wide
}

// With returns a schema of fields that were made from those of s.
func (s *Schema) With(fields []Field) *Schema {
	made := &Schema{Fields: fields, Open: s.Open}
	if slices.ContainsFunc(fields, func(f Field) bool { return f.Origin != "" }) {
		made.Avro, made.Name = s.Avro, s.Name
	}
	return made
}

// Carry returns what content carries when it has been written in a dialect.
func (s *Schema) Carry(dialect *Dialect) string {
	carried := *s
	carried.Dialect = dialect
	return carried.String()
}

// Names lists the names of the fields.
func (s *Schema) Names() []string {
	names := make([]string, len(s.Fields))
	for i := range s.Fields {
		names[i] = s.Fields[i].Name
	}
	return names
}

// String is the form that content carries.
func (s *Schema) String() string {
	text, _ := json.Marshal(s) // plain data cannot fail
	return string(text)
}

// Carried reads the schemas that contents carry, each once.
type Carried struct {
	lastText string
	last     *Schema
	known    map[string]*Schema
	// stated and both are the last schema that a reader stated, without and with Written.
	stated, both *Schema
}

// For returns the schema to give a reader along with a content that carries text.
func (c *Carried) For(reader Reader, attributes Attributes, text string) (*Schema, error) {
	if partial, ok := reader.(interface{ ReadsPart() bool }); text != "" && ok && partial.ReadsPart() {
		text = ""
	}
	carried, err := c.Schema(text)
	stating, ok := reader.(StatingReader)
	if err != nil || !ok {
		return carried, err
	}
	stated, err := stating.SchemaFor(attributes)
	if err != nil || stated == nil || carried == nil {
		return cmp.Or(stated, carried), err
	}
	if stated != c.stated || carried != c.both.Written {
		both := *stated
		c.stated, c.both, both.Written = stated, &both, carried
	}
	return c.both, nil
}

// Schema returns nil for content that carries none.
func (c *Carried) Schema(text string) (*Schema, error) {
	if text == "" {
		return nil, nil
	}
	if text == c.lastText {
		return c.last, nil
	}
	schema := c.known[text]
	if schema == nil {
		schema = &Schema{}
		if err := json.Unmarshal([]byte(text), schema); err != nil {
			return nil, fmt.Errorf("the schema carried by the content is not valid: %w", err)
		}
		if schema.Dialect == nil {
			return nil, errors.New("the schema carried by the content does not say how it was written")
		}
		if c.known == nil || len(c.known) >= 256 {
			c.known = map[string]*Schema{}
		}
		c.known[strings.Clone(text)] = schema
	}
	c.lastText, c.last = text, schema
	return schema, nil
}

// Distinct returns name, or name with the first free suffix _2, _3 and so on, and notes it as taken.
func Distinct(name string, taken map[string]int, fold func(string) string) string {
	distinct := name
	for taken[fold(distinct)] > 0 {
		taken[fold(name)]++
		distinct = fmt.Sprintf("%s_%d", name, taken[fold(name)])
	}
	taken[fold(distinct)] = 1
	return distinct
}

// FixedSchema returns the schema that a reader states for every content, if that is known without a connection. Otherwise it is nil.
func FixedSchema(reader Reader) *Schema {
	if stating, ok := reader.(interface{ FixedSchema() *Schema }); ok {
		return stating.FixedSchema()
	}
	return nil
}
