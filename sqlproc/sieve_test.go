package sqlproc

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Inside a CASE, the same condition is left to DuckDB.
func TestConditionsThatTheReaderDecidesAgreeWithSQL(t *testing.T) {
	texts := []string{"a", "b", "", "é", `q"\`, "7", "07", "fourteen bytes", "fifteen bytes..", "sixteen bytes...", "sixteen bytes...!", "null"}
	numbers := []string{"0", "1", "-1", "7", "12345678", "123456789", "-999999999999999", "1.5", "-0.25", "1.50", "0.000001", "9223372036854775807", "1e0"}
	for seed := range uint64(rounds(40)) {
		g := generator{rand.New(rand.NewPCG(seed, 8)), seed%2 == 1}
		spell := func(text string) string {
			if !g.nested {
				return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
			}
			return strings.ReplaceAll(fmt.Sprintf("%q", text), "a", g.pick("a", `\u0061`))
		}
		layout, null, content := "%s,%s,%s,%s,%d\n", "", "s,i,d,mixed,id\n"
		if g.nested {
			layout, null, content = `{"s":%s,"i":%s,"d":%s,"mixed":%s,"id":%d}`+"\n", "null", ""
		}
		for id := range []int{1, 50, 50, 5000}[seed/2%4] {
			s, i, d := spell(g.pick(texts...)), g.pick(numbers[:7]...), g.pick(numbers[:11+g.IntN(1+int(seed)%3/2)]...)
			content += fmt.Sprintf(layout, g.pick(s, s, null), g.pick(i, i, null), g.pick(d, d, null), g.pick(s, i), id)
		}
		content = strings.ReplaceAll(content, `"s":null,"i":null,`, "")
		var condition func(depth int) string
		condition = func(depth int) string {
			if depth > 0 && g.IntN(3) > 0 {
				return g.pick("", "not ") + "(" + condition(depth-1) + g.pick(" and ", " or ") + condition(depth-1) + ")"
			}
			column, constant := g.pick("i", "d", "f.I"), func() string { return g.pick(numbers...) }
			if g.IntN(2) == 0 {
				column, constant = g.pick("s", "s", "mixed", "i"), func() string { return "'" + g.pick(texts...) + "'" }
			}
			operator, not := g.pick(" = ", " = ", " <> ", " < ", " <= ", " > ", " >= "), g.pick(" ", " not ")
			return g.pick(column+operator+constant(), constant()+operator+column, column+" is"+not+"null", "id % 3 = 0",
				column+not+"between "+constant()+" and "+constant(), column+not+"in ("+constant()+", "+g.pick(constant(), constant(), "null")+")")
		}
		queries := map[string]string{}
		for i := range 25 {
			from, where := "select "+g.pick("*", "id, id + 1 as next", "count(*), sum(id)")+" from flowfile f where ", condition(3)
			queries[fmt.Sprint("sieved", i)], queries[fmt.Sprint("plain", i)] = from+where, from+"case when "+where+" then true end"
		}
		r := newRunner(t, QueryRecord, g.format()+">jsonl", properties{"queries": queries})
		r.Enqueue(content)
		r.Run()
		for _, failed := range r.Collect("failure") {
			t.Fatalf("seed %d: %s", seed, failed.Get("error.message"))
		}
		for i := range len(queries) / 2 {
			if got, want := r.Collect(fmt.Sprint("sieved", i))[0].Data, r.Collect(fmt.Sprint("plain", i))[0].Data; got != want {
				t.Errorf("seed %d: %s\n got %.300s\nwant %.300s", seed, queries[fmt.Sprint("sieved", i)], got, want)
			}
		}
	}
}
