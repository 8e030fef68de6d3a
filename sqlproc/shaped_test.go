package sqlproc

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
)

func TestShapesAnswerLikeLiterals(t *testing.T) {
	values := []string{
		"0", "7", "-7", "07", "2147483647", "-2147483648", "4000000000", "999999999999999999", "9999999999999999999", "1.5", "-0.25", "7.00", "0.000001",
		"", "a", "it's", "é", "%", "a_", "true", "2024-01-02", "1,5",
	}
	cells := map[string][]string{
		"i": {"0", "7", "-7", "4000000000", ""}, "d": {"1.5", "-0.25", "7", ""}, "f": {"1e0", "1.5e0"}, "s": {"a", "it's", "ab", "7", ""},
		"z": {"07", "7", "10"}, "b": {"true", "false"}, "day": {"2024-01-02", "2023-12-31"},
	}
	columns := []string{"i", "i", "d", "f", "s", "s", "z", "b", "day"}
	for seed := range uint64(rounds(30)) {
		g := generator{rand.New(rand.NewPCG(seed, 9)), false}
		operation := func(operators ...string) string {
			column, operator, hole := g.pick(columns...), g.pick(operators...), g.pick("${x}", "${y}", "${x}", "'${x}'", "'${y}'", "'${x}''${y}'")
			switch operator {
			case "in":
				return column + " in (" + hole + ", " + g.pick(hole, "7", "'a'") + ")"
			case "between":
				return column + " between " + hole + " and " + g.pick("${y}", "'${y}'")
			}
			return g.pick(column+" "+operator+" "+hole, "f."+column+" "+operator+" "+hole)
		}
		items := g.pick("*, '${x}' v, ${y} as w", "i, "+operation("+", "-", "*", "/", "||")+" v", "s", "count(*), max(d)", operation("="))
		where := g.pick("true", operation("=", "<>", "<", ">=", "in", "between", "like"), operation("=", ">")+g.pick(" and ", " or ")+operation("<", "<>"))
		sql := "select " + items + " from flowfile f where " + where
		shaped := newQuery(t, "csv>jsonl", sql)
		plain, q := openQuery(t, sql)
		q.batch.shapedRows = map[string]int{}
		for range 12 {
			content := "i,d,f,s,z,b,day\n"
			for range g.IntN(4) {
				var row []string
				for _, column := range slices.Compact(slices.Clone(columns)) {
					row = append(row, g.pick(cells[column]...))
				}
				content += strings.Join(row, ",") + "\n"
			}
			attributes := []string{"x", g.pick(values...), "y", g.pick(values[:13+g.IntN(10)]...)}
			attributes = append(attributes, "input", fmt.Sprintf("%q %q", attributes, content))
			shaped.Enqueue(content, attributes...)
			plain.Enqueue(content, attributes...)
			repaid(t, q, attributes)
		}
		got := answers(shaped)
		for input, want := range answers(plain) {
			if got[input] != want {
				t.Errorf("seed %d: %s\n%s\n got %.300s\nwant %.300s", seed, sql, input, got[input], want)
			}
		}
	}
}

// openQuery is newQuery that also returns the processor.
func openQuery(t *testing.T, sql string) (_ *componenttest.Runner, q *queryRecord) {
	spec := *QueryRecord
	spec.NewProcessor = func(config *component.Config) (component.Processor, error) {
		p, err := newQueryRecord(config)
		q, _ = p.(*queryRecord)
		return watched{q, t}, err
	}
	r := newRunner(t, &spec, "csv>jsonl", properties{"queries": map[string]string{"q": sql}})
	return r, q
}

// watched fails a test if a batch has held many plans by the time that it is delivered.
type watched struct {
	*queryRecord
	t *testing.T
}

func (w watched) Process(ctx context.Context, s component.Session) error {
	return w.queryRecord.Process(ctx, watchedSession{s, w})
}

type watchedSession struct {
	component.Session
	by watched
}

func (s watchedSession) Transfer(f *component.FlowFile, relationship string) {
	if held := len(s.by.batch.bindings); held > 130 && !s.by.t.Failed() {
		s.by.t.Errorf("a batch holds %d plans", held)
	}
	s.Session.Transfer(f, relationship)
}

// repaid has q take the statement for some attributes as one that deserves its own plan.
func repaid(t *testing.T, q *queryRecord, attributes []string) {
	f := &component.FlowFile{}
	for pair := range slices.Chunk(attributes, 2) {
		f.Set(pair[0], pair[1])
	}
	statements, err := q.render(nil, f)
	if err != nil {
		t.Fatal(err)
	}
	q.batch.shapedRows[statements[0].SQL] = rowsToRepay
}

func answers(r *componenttest.Runner) map[string]string {
	r.Run()
	all := map[string]string{}
	for _, result := range r.Collect("q") {
		all[result.Get("input")] = result.Data + result.Content.Schema
	}
	for _, failed := range r.Collect(component.Failure) {
		all[failed.Get("input")] = failed.Get(component.AttrErrorMessage)
	}
	return all
}

func TestNewValuesShareAPlanUntilOneRepaysItsOwn(t *testing.T) {
	for _, sql := range []string{"select *, '${n}' n, ${n} e from flowfile where id < ${n}", "select max(id) from flowfile where s like 'a${n}%' or id in (${n}, 0)"} {
		r, q := openQuery(t, sql)
		for n := range 50 {
			r.Enqueue("id,s\n1,a\n", "n", fmt.Sprint(n))
		}
		if answers(r); len(q.batch.bindings) != 1 {
			t.Errorf("%s has %d bindings", sql, len(q.batch.bindings))
		}
		for range rowsToRepay / rowsInFlowFile {
			r.Enqueue("id,s\n1,a\n", "n", "7")
		}
		if answers(r); len(q.batch.bindings) != 2 {
			t.Errorf("%s has %d bindings", sql, len(q.batch.bindings))
		}
	}
}

func TestABatchWhoseShapeFailsHoldsFewPlans(t *testing.T) {
	// The sum overflows, unless DuckDB can move a literal to the other side.
	r, _ := openQuery(t, "select id from flowfile where id + ${n} > 5")
	const files, values = 170, 150
	for n := range files {
		r.Enqueue("id\n9223372036854775807\n", "n", fmt.Sprint(1+(files-n)%values), "input", fmt.Sprint(n))
	}
	all := answers(r)
	for n := range files {
		if got := all[fmt.Sprint(n)]; !strings.HasPrefix(got, `{"id":9223372036854775807}`) {
			t.Fatalf("FlowFile %d: %s", n, got)
		}
	}
}

func TestALongValueIsNotCopiedForEachRow(t *testing.T) {
	r, q := openQuery(t, "select s from flowfile where s = '${a}${b}' or s = '${b}'")
	long := strings.Repeat("a", 1000)
	r.Enqueue("s\nc\nb\n"+long+"b\n", "a", long, "b", "b")
	if got := answers(r)[""]; !strings.HasPrefix(got, `{"s":"b"}`+"\n"+`{"s":"`+long+`b"}`) {
		t.Errorf("got %s", got)
	}
	for key := range q.batch.bindings {
		if !strings.Contains(key.sql, long) {
			t.Errorf("the value is no literal in %q", key.sql)
		}
	}
}
