package parquet

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"penstock/records"
)

// repeating has columns with few values. Some get their first null late, and one outgrows any dictionary.
const repeating = `select i, md5(i::varchar) hash, 'k' || i % 7 short, case when i % 9 > 0 or i < 9000 then 'more than twelve é' || i % 300 end long,
	nullif(i % 50, 3) n, (i % 40 / 8)::decimal(9,3) price, (i % 11)::float / 10 ratio, date '2024-01-01' + (i % 30)::int sold, null::varchar absent,
	repeat('x', i % 2 * 300) vast, case when i < 12000 then 'a' else i::varchar end grows, ('b' || i % 3)::blob bytes, to_json([i % 4]) doc
	from range(15000) t(i)`

// printed prints some rows of a block, by way of the columns that DuckDB would get.
func printed(block records.Block, schema *records.Schema, rows []int32) (out []byte, coded int, err error) {
	for i := range schema.Fields {
		values, err := block.(records.Coding).Coded(&schema.Fields[i], rows)
		if err != nil {
			return nil, 0, err
		}
		at := func(row int) int { return row }
		if c, ok := values.(*records.Coded); ok {
			values, coded, at = c.Values, coded+1, func(row int) int { return int(c.Value(row)) }
		}
		format := records.JSONFormat(&schema.Fields[i].Type, values, false)
		for row := range rows {
			out = append(format(out, at(row)), ',')
		}
	}
	return out, coded, nil
}

// readBothWays compares a scan, which keeps codes and recycles, with a content that is read whole, which does neither.
func readBothWays(t *testing.T, content string, every int) (coded int) {
	whole, done := &block{}, 0
	all, refused := whole.Add([]byte(content), nil)
	source := records.Source{Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }}
	err := records.NewScanner(reader{}).Scan(t.Context(), source, func(v *records.Visit) error {
		defer v.Recycler()()
		rows := slices.DeleteFunc(new(records.RowNumbers).Of(v.Part), func(row int32) bool { return row == 0 || int(row)%every > 0 })
		got, count, err := printed(v.Block, v.Schema, rows)
		if err != nil || v.Turn() != nil || refused != nil {
			return err
		}
		for i := range rows {
			rows[i] += int32(done)
		}
		if want, _, _ := printed(whole, all.Schema, rows); string(got) != string(want) {
			t.Errorf("the rows from %d on differ", done)
		}
		coded, done = coded+count, done+v.Len()
		return nil
	})
	if (err == nil) != (refused == nil) {
		t.Errorf("scanned: %v\nwhole: %v", err, refused)
	}
	return coded
}

func TestCodesStandForTheSameValues(t *testing.T) {
	theirs := newDuck(t).write(repeating, "")
	ours := convert(t, "parquet>parquet", properties{"page_size": "2 KB", "dictionary_page_size": "10 KB"}, theirs)
	for i, content := range []string{theirs, ours} {
		if readBothWays(t, content, 1+2*i) < 10 {
			t.Error("few columns were coded")
		}
	}
	r, small := rand.New(rand.NewPCG(3, 4)), newDuck(t).write("select short, nullif(n, 7) n from ("+repeating+") limit 1100", ", compression uncompressed")
	for range 300 {
		damaged := []byte(small)
		damaged[r.IntN(len(small)-300)>>r.IntN(4)] ^= byte(1 + r.IntN(255))
		readBothWays(t, string(damaged), 50)
	}
}

func TestQueriesOnCodesAgreeWithDuckDB(t *testing.T) {
	d := newDuck(t)
	theirs := d.write(repeating, ", row_group_size 10000")
	for _, sql := range []string{
		"select i, upper(long) u, n + 1 m, price from flowfile where short <> 'k1' and (long is null or n > 40)",
		"select long, short, max(sold) latest, min(bytes) low, count(n) c, count(absent) z from flowfile group by all order by all",
		"select i, lag(long, 3000) over (order by i) earlier, [n, n] pair from flowfile order by i",
		"select a.i, b.long from flowfile a join flowfile b on a.long = b.long and a.n = b.n and a.i < 9 order by 1, 2",
	} {
		d.same(query(t, "parquet>parquet", sql, theirs), d.write(strings.ReplaceAll(sql, "flowfile", "("+repeating+")"), ""))
	}
}

func TestWrittenPagesAndStatistics(t *testing.T) {
	d := newDuck(t)
	const statistics = `select list((path_in_schema, num_values, stats_null_count, stats_min_value, stats_max_value))::varchar from parquet_metadata(FILE)`
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 1))
		// Runs of every length, of one value or of none.
		value := fmt.Sprintf("nullif(hash(i // %d) %% %d, 0)::bigint - 9", 1+r.IntN(20), 1+r.IntN(1<<r.IntN(13)))
		theirs := d.write(fmt.Sprintf(`select v, v::int i, v / 3 f, v::decimal(30,2) vast, v > 0 flag, 'é' || repeat('a', abs(v) %% 9) || v s, [v, v][:v %% 3] l
			from (select %s v from range(%d) t(i))`, value, 1+r.IntN(1<<(2+seed))), "")
		ours := convert(t, "parquet>parquet", properties{
			"page_size": fmt.Sprint(1<<(5+r.IntN(14)), " B"), "dictionary_page_size": fmt.Sprint(1<<(5+r.IntN(14)), " B"),
			"writer_version": []string{"parquet_1_0", "parquet_2_0"}[seed%2], "compression_type": []string{"snappy", "lz4_raw", "none"}[seed%3],
		}, theirs)
		d.same(ours, theirs)
		expect(t, convert(t, "parquet>json", nil, ours), convert(t, "parquet>json", nil, theirs))
		expect(t, d.ask(statistics, ours), d.ask(statistics, theirs))
	}
}

func TestAPageOfNullsBeforeTheDictionaryHasEntries(t *testing.T) {
	d := newDuck(t)
	theirs := d.write("select null::int absent, case when i > 69000 then i % 3 end late from range(70000) t(i)", "")
	ours := convert(t, "parquet>parquet", nil, theirs)
	d.same(ours, theirs)
	readBothWays(t, ours, 100)
}
