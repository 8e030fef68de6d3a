package json

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/stated"
)

// Writer declares JsonRecordSetWriter.
var Writer = &component.Spec{
	Type:     "JsonRecordSetWriter",
	NiFi:     origins["JsonRecordSetWriter"],
	Summary:  "Writes records as a JSON array, or as one object on each line.",
	Tags:     []string{"record", "json", "writer"},
	Provides: records.WriterRole,
	Notes:    []string{"Dates and times are strings in ISO 8601 form unless a pattern is set, binary values are base64, and NaN and the infinities are strings."},
	Properties: append([]component.Property{
		{
			Key: "output_grouping", Kind: component.Choice, Default: "array",
			Choices: []string{"array|output-array", "one_line_per_object|output-oneline|lines", arrayUnlessOne},
			Help:    "One array; JSON lines; or an array unless there is exactly one record, which then stands alone.",
		},
		{
			Key: "suppress_null_values", OlderKeys: []string{"suppress-nulls"}, Kind: component.Choice, Default: "never_suppress",
			Choices: []string{"never_suppress", "always_suppress"}, Help: "Whether objects leave out their null fields.",
		},
		{Key: "pretty_print_json", Kind: component.Bool, Default: "false", Help: "Indent the array."},
	}, stated.TextWriterProperties...),
	NewService: newWriter,
}

type writer struct {
	frame     records.Frame
	omitNulls bool
	pretty    bool
}

func newWriter(config *component.Config) (any, error) {
	w := &writer{omitNulls: config.Text("suppress_null_values") == "always_suppress", pretty: config.Bool("pretty_print_json")}
	grouping := config.Text("output_grouping")
	switch lines := grouping != "array"; {
	case lines && w.pretty:
		return nil, component.Invalid("pretty_print_json", "cannot be used with %s", strings.ReplaceAll(grouping, "_", " "))
	case grouping == arrayUnlessOne:
		w.frame = records.Frame{Between: []byte(","), Empty: []byte("[]")}
		w.frame.Assemble = func(content io.Writer) io.WriteCloser { return &loneObject{content: content} }
	case lines:
		w.frame = records.Frame{Between: []byte("\n"), Tail: []byte("\n")}
	case w.pretty:
		w.frame = records.Frame{Head: []byte("[\n  "), Between: []byte(",\n  "), Tail: []byte("\n]\n"), Empty: []byte("[]\n")}
	default:
		w.frame = records.Frame{Head: []byte("["), Between: []byte(","), Tail: []byte("]"), Empty: []byte("[]")}
	}
	w.frame.Bare = true
	return stated.NewTextWriter(config, w)
}

func (*writer) Dialect() *records.Dialect { return &records.Dialect{MimeType: "application/json"} }

func (*writer) Typed() bool { return true }

func (w *writer) Frame(*records.Schema) (*records.Frame, error) { return &w.frame, nil }

func (w *writer) Encoder(batch records.Batch) records.Encoder {
	object := records.JSONObjectFormat(batch.Schema.Fields, batch.Columns, w.omitNulls)
	var indented bytes.Buffer
	between := append(make([]byte, 0, 16), w.frame.Between...)
	return func(out []byte, from, to int) ([]byte, error) {
		for row := from; row < to; row++ {
			if row > from {
				out = records.AppendShort(out, between)
			}
			start := len(out)
			if out = object(out, row); w.pretty {
				indented.Reset()
				if err := json.Indent(&indented, out[start:], "  ", "  "); err != nil {
					return nil, err
				}
				out = append(out[:start], indented.Bytes()...)
			}
		}
		return out, nil
	}
}
