// Package jsonpath reads records whose fields are what paths choose in JSON objects.
package jsonpath

import (
	"io"
	"slices"

	"penstock/component"
	"penstock/internal/lang/jsonpath"
	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/stated"
	"penstock/records/json"
)

// Reader declares JsonPathReader.
var Reader = &component.Spec{
	Type:     "JsonPathReader",
	NiFi:     origins["JsonPathReader"],
	Summary:  "Reads JSON objects as records whose fields are what JSON paths choose.",
	Tags:     []string{"record", "json", "reader", "jsonpath"},
	Provides: records.ReaderRole,
	Notes: []string{
		"The content is as for JsonTreeReader, and `$` is each record. The fields are the names in `paths`, in their order, and nothing else is read.",
		"A path that leads nowhere gives null, or the default of a stated schema. One that can choose several values gives a list. See [JSON paths](../xml-and-excel.md#json-paths).",
	},
	Properties: slices.Concat([]component.Property{
		{
			Key: "paths", Kind: component.Text, Map: true, Required: true, Help: "The names of the fields, and their paths.",
			Check: func(path string) error {
				_, err := jsonpath.Compile(path)
				return err
			},
		},
		records.CharsetProperty("The encoding of the content. A byte order mark overrides it."),
	}, stated.Properties("Infer the type of each field, or use a stated schema.", "infer_schema"), stated.TimeProperties),
	NewService: newReader,
}

type reader struct {
	// objects finds the members of each object, and chosen has what the paths choose.
	objects, chosen cells.Reader
	names           []string
	paths           []*jsonpath.Path
}

func newReader(config *component.Config) (any, error) {
	r := &reader{objects: cells.Reader{Syntax: json.Syntax, Charset: records.Charset(config.Text("character_set")), SkipInference: true}}
	for _, entry := range config.Entries("paths") {
		path, err := jsonpath.Compile(entry.Value.(string))
		if err != nil {
			return nil, err
		}
		r.names, r.paths = append(r.names, entry.Name), append(r.paths, path)
	}
	return stated.NewRowReader(config, stated.Rows{Reader: r}, &r.chosen)
}

func (r *reader) NewBlock() records.Block {
	return &block{Block: r.chosen.NewFed(true), reader: r, objects: r.objects.NewBlock().(*cells.Block)}
}

func (r *reader) Open(content io.Reader, carried *records.Schema) records.Stream {
	return stream{r.objects.Open(content, carried)}
}

type stream struct{ objects records.Stream }

func (s stream) Fill(into records.Block) (bool, error) {
	b := into.(*block)
	b.Reset()
	return s.objects.Fill(b.objects)
}
