package lookup

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/component/steady"
	"penstock/internal/lang/suggest"
	"penstock/internal/lang/units"
	"penstock/records"
	"penstock/records/csv"
	"penstock/records/recordpath"
)

const (
	keyColumnKey   = "lookup_key_column"
	valueColumnKey = "lookup_value_column"
	// rowOverhead is about what a row takes in the map, beside its text.
	rowOverhead = 128
)

// The services that read a CSV file.
var (
	SimpleCSV = csvSpec("SimpleCsvFileLookupService", "Looks up the value of one column in a CSV file.",
		component.Property{Key: valueColumnKey, Kind: component.Text, Required: true, Help: "The column that has the results."})
	RecordCSV = csvSpec("CSVRecordLookupService", "Looks up a row of a CSV file, as a record of all its columns but the key.")
)

// dialectKeys are the properties that are passed on to CSVReader.
var dialectKeys = []string{"value_separator", "quote_character", "escape_character", "comment_marker", "trim_fields", "character_set"}

func csvSpec(name, summary string, own ...component.Property) *component.Spec {
	dialect := slices.DeleteFunc(slices.Clone(csv.Reader.Properties), func(p component.Property) bool { return !slices.Contains(dialectKeys, p.Key) })
	return &component.Spec{
		Type: name, Summary: summary, Tags: []string{"lookup", "enrich", "csv", "join"}, Provides: Role,
		NiFi: origins[name],
		Notes: []string{
			textKeyNote + " Looking up a key that is repeated with different results fails the FlowFile.",
			"The file is kept in memory, and read again once it has changed and is no longer being written. Each FlowFile sees one version.",
			"A file that is missing, empty, malformed, too large or without the columns is an outage: FlowFiles wait in their queue until it is mended.",
		},
		Properties: slices.Concat([]component.Property{
			{Key: "csv_file", Kind: component.Text, Required: true, Help: "The path of the file, which has a header."},
			{Key: keyColumnKey, Kind: component.Text, Required: true, Help: "The column that has the keys."},
		}, own, []component.Property{
			{Key: "infer_types", Kind: component.Bool, Default: "true", Help: "Take a column of plain numbers, booleans or ISO 8601 dates for such; one with `1,50` or `N/A` is text. If false, all are text."},
			{Key: "maximum_memory", Kind: component.Size, Default: "256 MB", Help: "The most that the rows may take. A reload needs twice as much for a moment."},
		}, dialect),
		NewService: func(config *component.Config) (_ any, err error) {
			f := &csvFile{path: config.Text("csv_file"), keyColumn: config.Text(keyColumnKey), limit: config.Size("maximum_memory")}
			if len(own) > 0 {
				f.valueColumn = config.Text(valueColumnKey)
			}
			f.reader, err = newReader(config, dialect)
			return local((&steady.File[*Table]{Path: f.path, Load: f.load}).Current), err
		},
	}
}

func newReader(config *component.Config, dialect []component.Property) (records.Reader, error) {
	// Else a key such as NA or 1,50 would be read as another.
	settings := []component.Setting{{Key: "infer_spellings", Value: "false"}}
	if !config.Bool("infer_types") {
		settings = append(settings, component.Setting{Key: "schema_access_strategy", Value: "use_string_fields_from_header"})
	}
	for _, p := range dialect {
		if p.Kind == component.Bool {
			settings = append(settings, component.Setting{Key: p.Key, Value: strconv.FormatBool(config.Bool(p.Key))})
		} else if config.Has(p.Key) {
			settings = append(settings, component.Setting{Key: p.Key, Value: config.Text(p.Key)})
		}
	}
	own, problems := csv.Reader.Configure(settings, nil)
	if len(problems) > 0 {
		return nil, problems[0]
	}
	service, err := csv.Reader.NewService(own)
	reader, _ := service.(records.Reader)
	return reader, err
}

type csvFile struct {
	path, keyColumn string
	// valueColumn is empty if results are whole rows.
	valueColumn string
	reader      records.Reader
	limit       int64
}

// csvTable is one version of the file.
type csvTable struct {
	*csvFile
	key *records.Field
	// result has the fields that results are made of.
	result records.Type
	rows   map[string]csvRow
	count  int
	used   int64
}

type csvRow struct {
	result recordpath.Value
	// number counts from 1. Rival is that of a row with the same key and another result, or 0.
	number, rival int
}

func (f *csvFile) load(ctx context.Context, content *io.SectionReader) (*Table, error) {
	source := records.Source{Open: func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(content, 0, content.Size())), nil
	}}
	scanner := records.NewScanner(f.reader)
	whole, err := scanner.Survey(ctx, source)
	if err != nil {
		return nil, err
	}
	t, err := f.newTable(whole.Schema)
	if err != nil {
		return nil, err
	}
	source.Known = whole.Schema
	var numbers records.RowNumbers
	err = scanner.Scan(ctx, source, func(v *records.Visit) error {
		if err := v.Turn(); err != nil {
			return err
		}
		return t.add(v.Block, numbers.Of(v.Part))
	})
	if err != nil {
		return nil, err
	}
	table := &Table{Find: t.find}
	if f.valueColumn == "" {
		table.Fields = (&records.Schema{Fields: t.result.Fields}).Names()
	}
	return table, nil
}

func (f *csvFile) newTable(schema *records.Schema) (*csvTable, error) {
	names := schema.Names()
	for _, name := range []string{f.keyColumn, f.valueColumn} {
		if len(names) == 0 {
			return nil, fmt.Errorf("it is empty, and needs a header with the column %q", name)
		} else if name != "" && !slices.Contains(names, name) {
			return nil, fmt.Errorf("it has no column %q; %s", name, suggest.Hint(name, names))
		}
	}
	t := &csvTable{csvFile: f, key: &schema.Fields[slices.Index(names, f.keyColumn)], result: records.Type{Kind: records.Struct}, rows: map[string]csvRow{}}
	for _, field := range schema.Fields {
		if field.Name == f.valueColumn || f.valueColumn == "" && field.Name != f.keyColumn {
			t.result.Fields = append(t.result.Fields, field)
		}
	}
	return t, nil
}

func (t *csvTable) add(block records.Block, rows []int32) error {
	batch, err := records.Verbatim(block, &records.Schema{Fields: append([]records.Field{*t.key}, t.result.Fields...)}, rows)
	if err != nil {
		return err
	}
	columns, values := make([]recordpath.Column, len(batch.Columns)), make([]recordpath.Value, len(batch.Columns))
	for i := range columns {
		columns[i] = recordpath.ColumnOf(&batch.Schema.Fields[i].Type, batch.Columns[i])
	}
	for row := range rows {
		for i := range columns {
			values[i] = columns[i].At(row)
		}
		if t.count++; !values[0].IsNull() {
			t.put(strings.Clone(values[0].String()), values[1:])
		}
		if t.used > t.limit {
			return fmt.Errorf("its rows take more than %s; raise maximum_memory", units.FormatSize(t.limit))
		}
	}
	return nil
}

func (t *csvTable) put(key string, values []recordpath.Value) {
	var result recordpath.Value
	if t.valueColumn == "" {
		result = Object(&t.result, values)
	} else {
		// The copy outlives the block.
		result = recordpath.JSON(string(values[0].AppendJSON(nil)), &t.result.Fields[0].Type)
	}
	if first, repeated := t.rows[key]; !repeated {
		t.rows[key] = csvRow{result: result, number: t.count}
		t.used += int64(len(key) + result.Size() + rowOverhead)
	} else if first.rival == 0 && first.result != result {
		first.rival = t.count
		t.rows[key] = first
	}
}

func (t *csvTable) find(_ context.Context, key Key) (recordpath.Value, bool, error) {
	row, found := t.rows[key[0].String()]
	if row.rival != 0 {
		return recordpath.Value{}, false, fmt.Errorf("the key %s has different results in rows %d and %d below the header of %s; remove one", key, row.number, row.rival, t.path)
	}
	return row.result, found, nil
}
