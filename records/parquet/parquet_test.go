package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/records"
	"penstock/records/recordio"
	"penstock/sqlproc"
)

func TestInferredTypesHoldEveryValue(t *testing.T) {
	ours := convert(t, "csv>parquet", nil, "zip,Unit Price,n,big,none,ok\n01234,115.5,1,123456789012345678901234567890123456789012,,true\n7,-3.25,,-1,,FALSE\n")
	expect(t, convert(t, "parquet>csv", nil, ours), "zip,Unit Price,n,big,none,ok\n01234,115.50,1,123456789012345678901234567890123456789012,,true\n7,-3.25,,-1,,false")
	const mixed = `{"m":1,"o":{}}` + "\n" + `{"m":"1","o":null}` + "\n" + `{"m":[12345678901234567890.5],"o":{}}`
	expect(t, convert(t, "parquet>json", nil, convert(t, "json>parquet", nil, mixed)), mixed)
	expect(t, convert(t, "parquet>csv", nil, convert(t, "csv>parquet", nil, "a,b\n")), "a,b")

	late := "n\n" + strings.Repeat("1\n", 300_000) + "0.5\n"
	expect(t, query(t, "parquet>csv", "select sum(n) s from flowfile", convert(t, "csv>parquet", nil, late)), "s\n300000.5")
}

const sale = `{"type":"record","name":"Sale","fields":[{"name":"id","type":"int"},
{"name":"state","type":{"type":"enum","name":"State","symbols":["open","paid"]},"default":"open"},
{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"either","type":["null","int","string"]},
{"name":"extra","type":{"type":"map","values":"float"}},{"name":"next","type":["null","Sale"]}]}`

func TestStatedSchema(t *testing.T) {
	const row = `{"id":1,"state":"open","at":"2024-01-01T00:00:00.001Z","either":"x","extra":{"k":0.1},"next":null}`
	d, stated := newDuck(t), properties{"schema_text": sale}
	ours := convert(t, "json>parquet", stated, strings.Replace(row, `"state":"open",`, "", 1))
	expect(t, d.types(ours), "INTEGER, VARCHAR, TIMESTAMP WITH TIME ZONE, JSON, MAP(VARCHAR, FLOAT), JSON")
	expect(t, d.ask("select repetition_type from parquet_schema(FILE) where name = 'id'", ours), "REQUIRED")
	expect(t, convert(t, "parquet>json", nil, ours), row)
	expect(t, convert(t, "avro>json", nil, convert(t, "parquet>avro", nil, ours)), row)
	d.same(convert(t, "avro>parquet", nil, convert(t, "json>avro", stated, row)), ours)

	_, cause := process(t, sqlproc.ConvertRecord, "json>parquet", nil, stated, strings.Replace(row, `"id":1`, `"id":2.9`, 1))
	expect(t, cause, "field id: 2.9 has more decimals than the type int keeps")
}

func TestSplitAndMerge(t *testing.T) {
	d := newDuck(t)
	theirs := d.write(many, "")
	pieces, cause := process(t, sqlproc.SplitRecord, "parquet>parquet", properties{"records_per_split": "500"}, nil, theirs)
	if len(pieces) != 42 {
		t.Fatal(len(pieces), cause)
	}
	all := properties{"minimum_number_of_records": "100000", "maximum_number_of_records": "100000"}
	merged, cause := process(t, sqlproc.MergeRecord, "parquet>parquet", all, nil, pieces...)
	if len(merged) != 1 {
		t.Fatal(len(merged), cause)
	}
	expect(t, d.types(merged[0]), d.types(theirs))
	d.same(merged[0], theirs)
	expect(t, query(t, "parquet>json", "select i from flowfile where i % 10000 = 1", pieces...), "{\"i\":1}\n{\"i\":10001}\n{\"i\":20001}")
}

func TestMessagesOfUnlikeSchemas(t *testing.T) {
	d := newDuck(t)
	gathered := recordio.NewInput(reader{}).Gather()
	for _, selection := range []string{"select 1 a, {'x': 1} s", "select 2.5 a, {'y': 'q'} s, true u"} {
		if _, err := gathered.Add([]byte(d.write(selection, ""))); err != nil {
			t.Fatal(err)
		}
	}
	for _, form := range []func(*recordio.Rows) (records.Batch, error){(*recordio.Rows).Typed, (*recordio.Rows).Verbatim} {
		var got string
		if err := gathered.Each(t.Context(), func(rows *recordio.Rows) error {
			batch, err := form(rows)
			if err != nil {
				return err
			}
			message, err := recordio.NewOutput(componenttest.Service(t, Writer, nil)).Messages(nil, batch)
			for row := 0; row < batch.Rows && err == nil; row++ {
				var data []byte
				data, err = message(nil, row)
				got += d.ask("select f::varchar from FILE f", string(data))
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
		expect(t, got, "{'a': 1.0, 's': {'x': 1, 'y': NULL}, 'u': NULL}{'a': 2.5, 's': {'x': NULL, 'y': q}, 'u': true}")
	}
}

// handMade writes one row group with the library, for what DuckDB does not write.
func handMade(t *testing.T, field schema.Node, write func(file.ColumnChunkWriter) (int64, error)) string {
	t.Helper()
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, schema.MustGroup(schema.NewGroupNode("m", required, schema.FieldList{field}, noID)))
	group, err := w.AppendRowGroupChecked()
	if err != nil {
		t.Fatal(err)
	}
	column, err := group.NextColumn()
	if err == nil {
		_, err = write(column)
	}
	if err := errors.Join(err, group.Close(), w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var required, optional, repeated = pq.Repetitions.Required, pq.Repetitions.Optional, pq.Repetitions.Repeated

func TestInt96(t *testing.T) {
	at := func(day uint32, nanos uint64) string {
		value := pq.Int96(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, nanos), day))
		return handMade(t, schema.NewInt96Node("at", required, noID), func(w file.ColumnChunkWriter) (int64, error) {
			return w.(*file.Int96ColumnChunkWriter).WriteBatch([]pq.Int96{value}, nil, nil)
		})
	}
	const sql = `select "at", typeof("at") t from flowfile`
	expect(t, query(t, "parquet>csv", sql, at(5373484, 86399_999_999_000)), "at,t\n9999-12-31 23:59:59.999999,TIMESTAMP")
	expect(t, query(t, "parquet>csv", sql, at(2440587, 1)), "at,t\n1969-12-31 00:00:00.000000001,VARCHAR")
}

func TestOlderFormsOfLists(t *testing.T) {
	list := func(inner schema.Node) schema.Node {
		return schema.MustGroup(schema.NewGroupNodeLogical("l", required, schema.FieldList{inner}, schema.ListLogicalType{}, noID))
	}
	group := func(name string) schema.Node {
		return schema.MustGroup(schema.NewGroupNode(name, repeated, schema.FieldList{schema.NewInt32Node("n", required, noID)}, noID))
	}
	const numbers, objects = `{"l":[1,2]}` + "\n" + `{"l":[]}`, `{"l":[{"n":1},{"n":2}]}` + "\n" + `{"l":[]}`
	for field, want := range map[schema.Node]string{
		schema.NewInt32Node("l", repeated, noID): numbers, list(schema.NewInt32Node("array", repeated, noID)): numbers, list(group("bag")): numbers,
		group("l"): objects, list(group("array")): objects, list(group("l_tuple")): objects,
	} {
		expect(t, convert(t, "parquet>json", nil, handMade(t, field, func(w file.ColumnChunkWriter) (int64, error) {
			return w.(*file.Int32ColumnChunkWriter).WriteBatch([]int32{1, 2}, []int16{1, 1, 0}, []int16{0, 1, 0})
		})), want)
	}
}

func TestRefusals(t *testing.T) {
	bytesAs := func(logical schema.LogicalType, values ...string) string {
		field := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("v", required, logical, pq.Types.ByteArray, -1, noID))
		return handMade(t, field, func(w file.ColumnChunkWriter) (int64, error) {
			var arrays []pq.ByteArray
			for _, value := range values {
				arrays = append(arrays, pq.ByteArray(value))
			}
			return w.(*file.ByteArrayColumnChunkWriter).WriteBatch(arrays, nil, nil)
		})
	}
	deep := schema.Node(schema.NewInt32Node("n", optional, noID))
	for range 400 {
		deep = schema.MustGroup(schema.NewGroupNode("g", required, schema.FieldList{deep}, noID))
	}
	good := bytesAs(schema.StringLogicalType{}, "a")
	for content, want := range map[string]string{
		"":                 "not a Parquet file",
		"a,b\n1,2\n":       "not a Parquet file",
		"PAR1":             "no footer",
		good[:len(good)-1]: "no footer",
		"PARE" + good[4:]:  "encrypted",
		bytesAs(schema.StringLogicalType{}, "\xc3", "\xa9"):                           "column v: a string is not UTF-8",
		bytesAs(schema.JSONLogicalType{}, "{a"):                                       `column v: "{a" is not JSON`,
		bytesAs(schema.NewDecimalLogicalType(5, 1), strings.Repeat("a", 17)):          "column v: a value is out of the range",
		newDuck(t).write("select 1::variant v", ""):                                   "VARIANT",
		handMade(t, deep, func(file.ColumnChunkWriter) (_ int64, _ error) { return }): "nested deeper",
	} {
		if results, cause := process(t, sqlproc.ConvertRecord, "parquet>csv", nil, nil, content); len(results) > 0 || !strings.Contains(cause, want) {
			t.Errorf("got %d results and %q, want %q", len(results), cause, want)
		}
	}
}

func TestASmallFileThatStandsForMuchIsNotHeldWhole(t *testing.T) {
	d := newDuck(t)
	for _, selection := range []string{"select repeat('a', 70000) v from range(1000)", "select true v from range(5000000)"} {
		if _, err := new(block).Add([]byte(d.write(selection, ", compression zstd")), nil); !errors.Is(err, records.ErrLarge) {
			t.Errorf("%s: %v", selection, err)
		}
	}
}

func TestOnlyTheColumnsThatAreUsedAreDecoded(t *testing.T) {
	d := newDuck(t)
	whole := d.write("select i, md5(i::varchar) hash from range(20000) t(i)", "")
	var start int
	_, _ = fmt.Sscan(d.ask("select data_page_offset from parquet_metadata(FILE) where path_in_schema = 'hash'", whole), &start)
	damaged := whole[:start] + strings.Repeat("\xff", 100) + whole[start+100:]
	expect(t, query(t, "parquet>csv", "select max(i) m from flowfile", damaged), "m\n19999")
	if got := query(t, "parquet>csv", "select max(hash) m from flowfile", damaged); !strings.Contains(got, "column hash: the file is damaged") {
		t.Errorf("got %.200s", got)
	}
	source := records.Source{Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(damaged)), nil }}
	if records.NewScanner(reader{}).Scan(t.Context(), source, func(v *records.Visit) error { return v.Block.(records.Lazy).Check() }) == nil {
		t.Error("Check found nothing")
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestAFullDiskIsAnOutage(t *testing.T) {
	w, b := componenttest.Service(t, Writer, nil).(records.Writer), &block{}
	part, _ := b.Add([]byte(convert(t, "csv>parquet", nil, "a\n1\n")), nil)
	batch, _ := records.Verbatim(b, part.Schema, []int32{0})
	frame, _ := w.Frame(part.Schema)
	encoded, _ := w.Encoder(batch)(nil, 0, 1)
	for room := range 3 {
		out := frame.Assemble(writerFunc(func(data []byte) (int, error) {
			if room--; room < 0 {
				return 0, component.Outage(errors.New("full"))
			}
			return len(data), nil
		}))
		if _, err := out.Write(encoded); !component.IsOutage(err) && !component.IsOutage(out.Close()) {
			t.Errorf("no outage: %v", err)
		}
	}
}

func samples(t testing.TB) [][]byte {
	theirs, err := os.ReadFile("testdata/pyarrow.parquet")
	if err != nil {
		t.Fatal(err)
	}
	const nested = `{"a":[{"b":1.5,"c":["x",null]}],"m":true}{"a":null,"m":[1]}`
	return [][]byte{
		theirs, []byte(convert(t, "json>parquet", nil, nested)), []byte(convert(t, "json>parquet", properties{"compression_type": "none"}, nested)),
		[]byte(convert(t, "json>parquet", properties{"compression_type": "none", "schema_text": sale}, `{"id":1,"at":5,"extra":{"k":1}}`)),
	}
}

// readAny prints whatever is not refused.
func readAny(t *testing.T, data []byte) {
	b := &block{}
	part, err := b.Add(data, nil)
	if err != nil {
		return
	}
	rows := new(records.RowNumbers).Of(part)
	batch, err := records.Verbatim(b, part.Schema, slices.Concat(rows[len(rows)/2:], rows))
	if err != nil {
		t.Fatal(err)
	}
	format := records.JSONObjectFormat(part.Schema.Fields, batch.Columns, false)
	for row := range batch.Rows {
		format(nil, row)
	}
}

func TestDamageAnywhereIsRefusedOrRead(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, sample := range samples(t) {
		for at := range sample {
			for range 2 {
				damaged := slices.Clone(sample)
				damaged[at] ^= byte(1 + r.IntN(255)>>r.IntN(8))
				readAny(t, damaged)
			}
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, sample := range samples(f) {
		f.Add(sample)
	}
	f.Fuzz(readAny)
}
