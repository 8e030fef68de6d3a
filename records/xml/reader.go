// Package xml reads and writes records as XML.
package xml

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/stated"
)

const (
	mimeType = "application/xml"
	// listMark names the processing instruction by which several XML libraries say that the elements of a name are a list.
	listMark = "xml-multiple"
	// objectMark tells an object with no members from a null.
	objectMark = "<?empty-object?>"
	// innerItem is the element for an item of a list inside a list, unless the writer was given one.
	innerItem = "item"

	arrayKey, elementKey, contentKey = "expect_records_as_array", "record_element", "field_name_for_content"
)

// Reader declares XMLReader.
var Reader = &component.Spec{
	Type:     "XMLReader",
	NiFi:     origins["XMLReader"],
	Summary:  "Reads the elements of an XML document of any size as records, with nested values.",
	Tags:     []string{"record", "xml", "reader"},
	Provides: records.ReaderRole,
	Notes: []string{
		"Attributes and child elements are fields. An element that is repeated in any record is a list in all. An empty one is null. See [XML](../xml-and-excel.md#reading-xml).",
		"A DOCTYPE is passed over: nothing is fetched, and an entity that it defines is an error.",
	},
	Properties: slices.Concat([]component.Property{
		{
			Key: arrayKey, OlderKeys: []string{"record_format"}, Kind: component.Bool,
			Help: "If true, each child of the root is a record; if false, the root is. If not set, the document decides, and one that could be meant either way fails.",
		},
		{Key: elementKey, Kind: component.Text, Check: checkName, Help: "The name, without a prefix, of the elements that are records, at any depth. The rest of the document is passed over."},
		{Key: "parse_xml_attributes", Kind: component.Bool, Default: "true", Help: "If false, attributes are passed over."},
		{Key: "attribute_prefix", Kind: component.Text, Help: "What to put before the name of an attribute to make that of its field."},
		{Key: contentKey, OlderKeys: []string{"content_field_name"}, Kind: component.Text, Default: "value", Help: "The field for the text of an element that also has attributes or children."},
		{Key: "keep_namespace_prefixes", Kind: component.Bool, Default: "false", Help: "Call the field for `dc:title` `dc_title`, and not `title`."},
		{Key: "trim_fields", Kind: component.Bool, Default: "true", Help: "Remove white space around an element's text, except in CDATA or under `xml:space=\"preserve\"`."},
		charsetProperty(),
	}, cells.ValueSpellingProperties(), stated.Properties("Infer the type of each field, or use a stated schema.", "infer_schema"), stated.TimeProperties),
	NewService: newReader,
}

func charsetProperty() component.Property {
	p := records.CharsetProperty("The encoding of a document that does not declare its own. A byte order mark overrides it.")
	p.Default = ""
	return p
}

// layout is where the records of a document are.
type layout uint8

const (
	undecided layout = iota
	atRoot
	belowRoot
	byName
)

type reader struct {
	cells     cells.Reader
	layout    layout
	element   string
	charset   encoding.Encoding
	spellings *cells.Spellings
	naming
}

// naming is how elements become fields.
type naming struct {
	attributes, prefixes, trim bool
	attributePrefix, content   string
}

func newReader(config *component.Config) (any, error) {
	r := &reader{element: config.Text(elementKey), charset: records.Charset(config.Text("character_set")), naming: naming{
		attributes: config.Bool("parse_xml_attributes"), prefixes: config.Bool("keep_namespace_prefixes"), trim: config.Bool("trim_fields"),
		attributePrefix: config.Text("attribute_prefix"), content: cmp.Or(config.Text(contentKey), "value"),
	}}
	switch {
	case r.element != "" && config.Has(arrayKey):
		return nil, component.Invalid(elementKey, "cannot be used with %s; remove one", arrayKey)
	case r.element != "":
		r.layout = byName
	case config.Bool(arrayKey):
		r.layout = belowRoot
	case config.Has(arrayKey):
		r.layout = atRoot
	}
	complete, err := stated.NewRowReader(config, stated.Rows{Reader: r, Content: r.content}, &r.cells)
	if err == nil {
		r.spellings, err = stated.NewValueSpellings(config, &r.cells)
	}
	return complete, err
}

func (r *reader) NewBlock() records.Block {
	return &block{Block: r.cells.NewFed(false), reader: r}
}

func (r *reader) Open(content io.Reader, carried *records.Schema) records.Stream {
	s := &stream{document: document{reader: r}, carried: carried}
	in := bufio.NewReaderSize(content, lookahead)
	start, err := in.Peek(lookahead)
	if s.err = err; err == nil || errors.Is(err, io.EOF) {
		s.err = s.begin(start, in, carried)
	}
	return s
}

type stream struct {
	document
	carried *records.Schema
	err     error
}

// blockSize is how much of a document one block takes. Tests make it smaller.
var blockSize int64 = 512 << 10

func (s *stream) Fill(into records.Block) (last bool, err error) {
	if s.err != nil {
		return false, s.err
	}
	b := into.(*block)
	b.Reset()
	b.Admit(s.carried)
	return s.read(b, s.scanner.Offset()+blockSize)
}
