package calcite

import (
	"slices"
	"strings"

	"penstock/sqlproc/internal/duck"
)

// aggregate is an aggregate or a window function.
type aggregate struct {
	least, most int
	translate   func(c *aggregation, args []value) value
}

// aggregation is one call. Its translation may take several of DuckDB's, which all get its modifiers.
type aggregation struct {
	name string
	// before and after go inside the parentheses.
	before, after, over string
	filters             []string
	// window is what over stands for.
	window string
}

func (c *aggregation) of(function string, t dataType, args ...value) value {
	sql := function + "(" + c.before + strings.Join(sqlOf(args), ", ") + c.after + ")"
	if c.filters != nil {
		sql += " FILTER (WHERE " + strings.Join(c.filters, " AND ") + ")"
	}
	return value{sql: "(" + sql + c.over + ")", dataType: t}
}

// direct declares a function that DuckDB has too.
func direct(function string, result kind, parameters ...kind) aggregate {
	return aggregate{len(parameters), len(parameters), func(c *aggregation, args []value) value {
		for i, k := range parameters {
			args[i] = args[i].to(k)
		}
		return c.of(function, dataType{kind: result}, args...)
	}}
}

var aggregates = func() map[string]aggregate {
	all := map[string]aggregate{
		"COUNT": {0, many, count}, "APPROX_COUNT_DISTINCT": {1, many, count}, "SUM": {1, 1, sum}, "AVG": {1, 1, average},
		"MIN": {1, 1, extreme}, "MAX": {1, 1, extreme}, "ANY_VALUE": {1, 1, extreme}, "MODE": {1, 1, picking},
		"ARG_MIN": {2, 2, picking}, "ARG_MAX": {2, 2, picking}, "LISTAGG": {1, 2, listAgg}, "COLLECT": {1, 1, collect},
		"EVERY": direct("bool_and", boolean, boolean), "SOME": direct("bool_or", boolean, boolean),
		"REGR_COUNT": direct("regr_count", whole, decimal, decimal), "COVAR_POP": {2, 2, covariance}, "COVAR_SAMP": {2, 2, covariance},
		"GROUPING": {1, many, func(c *aggregation, args []value) value { return c.of("grouping", dataType{kind: whole}, args...) }},

		"NTILE": {1, 1, tile}, "LAG": {1, 3, neighbour}, "LEAD": {1, 3, neighbour},
		"FIRST_VALUE": {1, 1, picking}, "LAST_VALUE": {1, 1, picking}, "NTH_VALUE": {2, 2, picking},
	}
	for name := range strings.FieldsSeq("ROW_NUMBER RANK DENSE_RANK") {
		all[name] = direct(name, whole)
	}
	for name := range strings.FieldsSeq("PERCENT_RANK CUME_DIST") {
		all[name] = direct(name, double)
	}
	for name := range strings.FieldsSeq("BIT_AND BIT_OR BIT_XOR") {
		all[name] = direct(name, whole, whole)
	}
	for name := range strings.FieldsSeq("VAR_POP VAR_SAMP VARIANCE STDDEV_POP STDDEV_SAMP STDDEV") {
		all[name] = aggregate{1, 1, spread}
	}
	return all
}()

func (s *scope) aggregate(a aggregate, n *node) value {
	checkCount(n, a.least, a.most)
	// Inside an aggregate, a name is a column's even in ORDER BY.
	defer func(was bool) { s.ordering = was }(s.ordering)
	s.ordering = false
	c := &aggregation{name: n.op}
	if m := n.modifiers; m != nil {
		if c.after = listed(" ORDER BY ", each(m.within, s.key)); m.ignoreNulls {
			c.after += " IGNORE NULLS"
		}
		if m.distinct {
			c.before = "DISTINCT "
		}
		if m.filter != nil {
			c.filters = []string{s.condition(m.filter)}
		}
		if m.over != nil {
			c.window = s.window(m.over)
			if c.over = " OVER (" + c.window + ")"; strings.TrimSpace(c.window) == duck.QuoteName(m.over.base) {
				c.over = " OVER " + c.window // only this form may name a window that has a frame
			}
		}
	}
	return a.translate(c, each(n.args, s.value))
}

func (s *scope) window(w *window) (sql string) {
	if w.base != "" {
		sql = duck.QuoteName(w.base)
	}
	offsets := each(w.offsets, func(n *node) string {
		v := s.value(n)
		if v.kind.interval() {
			return fill(map[kind]string{months: "to_months(CAST($1 AS INTEGER))", millis: "to_milliseconds($1)"}[v.kind], v.sql)
		}
		return v.sql
	})
	return sql + listed(" PARTITION BY ", sqlOf(each(w.partitions, s.value))) + listed(" ORDER BY ", each(w.order, s.key)) + " " + fill(w.frame, offsets...)
}

// count with several arguments counts the rows that have them all.
func count(c *aggregation, args []value) value {
	if c.name != "COUNT" {
		c.before = "DISTINCT "
	}
	if len(args) > 1 {
		c.filters = append(c.filters, each(args, func(v value) string { return v.sql + " IS NOT NULL" })...)
		args = []value{{sql: listed("row(", sqlOf(args)) + ")"}}
	}
	return c.of("count", dataType{kind: whole}, args...)
}

func sum(c *aggregation, args []value) value {
	x := args[0].number()
	total := c.of("sum", x.dataType, x)
	if x.kind == whole && args[0].readAs != "HUGEINT" {
		return total.like("CAST($1 AS BIGINT)")
	}
	return total
}

// average has no more decimals than its argument, if the query fixes those.
func average(c *aggregation, args []value) value {
	x := args[0].number()
	total, rows := c.of("sum", x.dataType, x), c.of("count", x.dataType, x)
	switch {
	case x.kind == whole:
		return total.like("CAST($1 // $2 AS BIGINT)", rows)
	case x.kind == decimal && x.scale > 0:
		zeros := strings.Repeat("0", x.scale-1)
		return total.like("(CAST(CAST($1 * 10"+zeros+" AS HUGEINT) // $2 AS DECIMAL(38, 0)) * 0."+zeros+"1)", rows)
	}
	return c.of("avg", dataType{kind: double}, x)
}

// tile spreads the larger tiles evenly, where DuckDB puts them first.
func tile(c *aggregation, args []value) value {
	rows := value{sql: "count(*) OVER (" + c.window + " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"}
	return compute(whole, "(($1 - 1) * $2 // $3 + 1)", c.of("row_number", dataType{}), args[0].to(whole), rows)
}

// spread is a variance or a deviation. For whole numbers, each step of Calcite's formula drops its fraction.
func spread(c *aggregation, args []value) value {
	x := args[0].number()
	if x.kind != whole {
		return c.of(c.name, dataType{kind: double}, x)
	}
	pattern := "($1 - $2 * $2 // $3) // ($3 - 1)"
	if strings.HasSuffix(c.name, "_POP") {
		pattern = "($1 - $2 * $2 // $3) // $3"
	}
	if strings.HasPrefix(c.name, "STDDEV") {
		pattern = "trunc(sqrt(" + pattern + "))"
	}
	if c.before != "" {
		refuse("the nifi dialect has no %s of DISTINCT whole numbers", c.name)
	}
	squares := c.of("sum", x.dataType, x.like("CAST($1 AS HUGEINT) * $1"))
	return compute(whole, "CAST("+pattern+" AS BIGINT)", squares, c.of("sum", x.dataType, x), c.of("count", x.dataType, x))
}

func covariance(c *aggregation, args []value) value {
	if args = each(args, value.number); args[0].kind == whole && args[1].kind == whole {
		refuse("NiFi computes %s of whole numbers without fractions; cast one argument to DOUBLE", c.name)
	}
	return c.of(c.name, dataType{kind: double}, args...)
}

// extreme is MIN or MAX, and ANY_VALUE, for which Calcite takes the greatest. Numeric text keeps its spelling.
func extreme(c *aggregation, args []value) value {
	function, x := "max", args[0]
	if c.name == "MIN" {
		function = "min"
	}
	if x.readAs != "" {
		return c.of("arg_"+function, x.dataType, x, x.read())
	}
	return c.of(function, x.dataType, x)
}

// picking is a function that gives one of the values of its first argument.
func picking(c *aggregation, args []value) value {
	function := c.name
	if strings.HasPrefix(function, "ARG_") {
		function += "_NULL"
	}
	return c.of(function, args[0].dataType, slices.Concat(args[:1], each(args[1:], value.read))...)
}

func neighbour(c *aggregation, args []value) value {
	if len(args) == 3 {
		converted, t := alternatives([]value{args[0], args[2]})
		args[0], args[2] = value{sql: converted[0], dataType: t}, value{sql: converted[1]}
	}
	return picking(c, args)
}

func listAgg(c *aggregation, args []value) value {
	return c.of("string_agg", dataType{kind: text}, each(args, value.text)...)
}

func collect(c *aggregation, args []value) value {
	c.filters = append(c.filters, args[0].sql+" IS NOT NULL")
	return c.of("list", dataType{kind: array, members: []column{{dataType: args[0].dataType}}}, args[0])
}
