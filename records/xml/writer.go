package xml

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"penstock/component"
	"penstock/internal/lang/xmltext"
	"penstock/records"
	"penstock/records/internal/datum"
	"penstock/records/internal/stated"
)

const rootKey, wrapKey, arrayTagKey = "name_of_root_tag", "wrap_elements_of_arrays", "array_tag_name"

// Writer declares XMLRecordSetWriter.
var Writer = &component.Spec{
	Type:     "XMLRecordSetWriter",
	NiFi:     origins["XMLRecordSetWriter"],
	Summary:  "Writes records as an XML document, with an element for each field.",
	Tags:     []string{"record", "xml", "writer"},
	Provides: records.WriterRole,
	Notes: []string{
		"A name that an element cannot have, such as `Unit Price`, or a character that XML cannot hold, fails the FlowFile. See [XML](../xml-and-excel.md#writing-xml).",
	},
	Properties: append([]component.Property{
		{
			Key: rootKey, OlderKeys: []string{"root_tag_name"}, Kind: component.Text, Check: checkName,
			Help: "The element around the records. If not set, a record is the whole document, and a FlowFile with more than one fails.",
		},
		{
			Key: "name_of_record_tag", OlderKeys: []string{"record_tag_name"}, Kind: component.Text, Check: checkName,
			Help: "The element around the fields of a record. If not set, the name of its Avro schema, or `record`.",
		},
		{
			Key: "suppress_null_values", OlderKeys: []string{"suppress_nulls"}, Kind: component.Choice, Default: "never_suppress",
			Choices: []string{"never_suppress", "always_suppress"}, Help: "Whether a null is an empty element, or is left out.",
		},
		{
			Key: wrapKey, OlderKeys: []string{"array_wrapping"}, Kind: component.Choice, Default: "no_wrapping",
			Choices: []string{"no_wrapping", "use_property_as_wrapper", "use_property_for_elements"},
			Help:    "A list repeats the field's element; or does so inside one `array_tag_name`; or repeats `array_tag_name` inside the field's element.",
		},
		{Key: arrayTagKey, Kind: component.Text, Check: checkName, Help: "See `" + wrapKey + "`."},
		{Key: "pretty_print_xml", Kind: component.Bool, Default: "false", Help: "Indent the elements."},
		{Key: "omit_xml_declaration", Kind: component.Bool, Default: "false", Help: "Leave out `<?xml version=...?>`."},
		records.CharsetProperty("The encoding to write. A character that it lacks is written as a reference."),
	}, stated.TextWriterProperties...),
	NewService: newWriter,
}

func checkName(name string) error {
	if !xmltext.IsName([]byte(name)) {
		return fmt.Errorf("%.80q cannot be the name of an XML element, which starts with a letter or _ and goes on with those, digits, - and full stops", name)
	}
	return nil
}

type writer struct {
	dialect           records.Dialect
	root, record      string
	omitNulls, pretty bool
	prolog            string
	charset           encoding.Encoding
}

func newWriter(config *component.Config) (any, error) {
	w := &writer{
		root: config.Text(rootKey), record: config.Text("name_of_record_tag"), charset: records.Charset(config.Text("character_set")),
		omitNulls: config.Text("suppress_null_values") == "always_suppress", pretty: config.Bool("pretty_print_xml"),
	}
	w.dialect = records.Dialect{MimeType: mimeType, Bare: w.root == ""}
	switch wrap, tag := config.Text(wrapKey), config.Text(arrayTagKey); {
	case wrap == "no_wrapping" && tag != "":
		return nil, component.Invalid(arrayTagKey, "is not used unless %s is set", wrapKey)
	case wrap != "no_wrapping" && tag == "":
		return nil, component.Invalid(arrayTagKey, "is required for %s", wrap)
	case wrap == "use_property_as_wrapper" && tag == innerItem:
		return nil, component.Invalid(arrayTagKey, "cannot be %s, which is for the items of a list in a list", innerItem)
	case wrap == "use_property_as_wrapper":
		w.dialect.ListTag = tag
	default:
		w.dialect.ItemTag = tag
	}
	if w.charset != nil {
		w.dialect.Charset = config.Text("character_set")
	}
	if w.charset == unicode.UTF16(unicode.BigEndian, unicode.UseBOM) {
		// Its encoder would put a mark before every run of rows.
		w.charset, w.prolog = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\uFEFF"
	}
	if !config.Bool("omit_xml_declaration") {
		w.prolog += `<?xml version="1.0" encoding="` + cmp.Or(w.dialect.Charset, "UTF-8") + `"?>` + w.lineEnd()
	}
	for key, name := range map[string]string{rootKey: w.root, "name_of_record_tag": w.record, arrayTagKey: config.Text(arrayTagKey)} {
		if !w.canSpell([]byte(name)) {
			return nil, component.Invalid(key, "has a character that character_set lacks")
		}
	}
	return stated.NewTextWriter(config, w)
}

func (w *writer) lineEnd() string {
	if w.pretty {
		return "\n"
	}
	return ""
}

func (w *writer) Dialect() *records.Dialect { return &w.dialect }

func (*writer) Typed() bool { return true }

var errSeveral = errors.New("there is more than one record, and an XML document has one root; set the writer's " + rootKey)

func (w *writer) Frame(schema *records.Schema) (frame *records.Frame, err error) {
	for i := range schema.Fields {
		if err := w.checkField([]byte(schema.Fields[i].Name)); err != nil {
			return nil, err
		}
	}
	head, tail := w.prolog, ""
	if w.root != "" {
		head, tail = head+"<"+w.root+">"+w.lineEnd(), "</"+w.root+">"+w.lineEnd()
	}
	frame = &records.Frame{Head: w.encode([]byte(head), 0), Tail: w.encode([]byte(tail), 0), Several: errSeveral, Layout: w.layout(schema)}
	if w.root != "" {
		frame.Empty, frame.Several = w.encode([]byte(head+tail), 0), nil
	}
	return frame, nil
}

// layout is the record's element, if that depends on the schema.
func (w *writer) layout(schema *records.Schema) string {
	if w.record != "" || schema.Avro == "" {
		return ""
	}
	if parsed, err := datum.Parse(schema.Avro); err == nil {
		if name := parsed.Name[strings.LastIndexByte(parsed.Name, '.')+1:]; checkName(name) == nil {
			return name
		}
	}
	return ""
}

func (w *writer) checkField(name []byte) error {
	switch {
	case !xmltext.IsName(name):
		return fmt.Errorf("%w; rename the field in a query, or give the writer a schema", checkName(string(name)))
	case string(name) == w.dialect.ListTag || string(name) == w.dialect.ItemTag:
		return fmt.Errorf("the field %s could not be told from the writer's %s; change one", name, arrayTagKey)
	case !w.canSpell(name):
		return fmt.Errorf("the name %.80q has a character that the writer's character_set lacks; use UTF-8", name)
	}
	return nil
}

func (w *writer) canSpell(name []byte) bool {
	if w.charset == nil {
		return true
	}
	_, err := w.charset.NewEncoder().Bytes(name)
	return err == nil
}

// encode turns the text at the end of out into the writer's character set.
func (w *writer) encode(out []byte, start int) []byte {
	if w.charset == nil {
		return out
	}
	encoded, _ := encoding.HTMLEscapeUnsupported(w.charset.NewEncoder()).Bytes(out[start:]) // valid UTF-8 cannot fail
	return append(out[:start], encoded...)
}
