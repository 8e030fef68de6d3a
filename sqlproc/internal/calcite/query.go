package calcite

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"penstock/sqlproc/internal/duck"
)

// Translate returns DuckDB's SQL for the statement on tables with these fields.
// A query that is row-wise stays so, and a column that is only passed on stays a bare name.
func (st *Statement) Translate(catalog Catalog) (sql string, err error) {
	defer catch(&err)
	return (&scope{catalog: catalog}).query(st.root).sql, nil
}

func (s *scope) query(q *query) *relation {
	s = s.inner()
	with := each(q.with, func(src *source) string {
		r := s.query(src.query)
		r.alias, s.with[duck.Fold(src.alias)] = src.alias, r
		return duck.QuoteName(src.alias) + r.rename(src.columns) + " AS (" + r.sql + ")"
	})
	var r *relation
	switch {
	case q.core != nil:
		r = s.selection(q.core)
	case q.rows != nil:
		r = s.values(q.rows)
	case len(q.operands) == 1:
		r = s.query(q.operands[0])
	default:
		r = combine(q.operator, s.query(q.operands[0]), s.query(q.operands[1]))
	}
	if q.core == nil && (q.order != nil || q.limit != nil || q.offset != nil || q.with != nil) {
		r.sql, s.outputs, s.tables = "SELECT * FROM ("+r.sql+")", r.all(false), []*relation{{open: r.open}}
	}
	s.ordering = true
	r.sql = listed("WITH ", with) + " " + r.sql + listed(" ORDER BY ", each(q.order, s.resultKey))
	if q.limit != nil {
		r.sql += " LIMIT " + s.value(q.limit).to(whole).sql
	}
	if q.offset != nil {
		r.sql += " OFFSET " + s.value(q.offset).to(whole).sql
	}
	return r
}

// listed is a clause, or nothing if it has no items.
func listed(keyword string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return keyword + strings.Join(items, ", ")
}

// resultKey is a key of a query's own ORDER BY, which may pick a column of the result by its place or name.
func (s *scope) resultKey(key orderKey) string {
	picked := -1
	if place, err := strconv.Atoi(key.value.text); err == nil && key.value.op == opNumber {
		if picked = place - 1; picked < 0 || picked >= len(s.outputs) {
			return key.value.text + key.direction
		}
	} else if key.value.op == opColumn && len(key.value.names) == 1 {
		picked = named(s.outputs, key.value.names[0])
	}
	if picked < 0 {
		return s.key(key)
	}
	switch o := s.outputs[picked]; {
	case o.readAs != "":
		return o.read().sql + key.direction
	case named(s.outputs, o.name) == picked && named(s.outputs[picked+1:], o.name) < 0:
		return duck.QuoteName(o.name) + key.direction
	}
	return strconv.Itoa(picked+1) + key.direction
}

func (s *scope) key(key orderKey) string { return s.value(key.value).read().asKey() + key.direction }

// asKey keeps DuckDB from taking a constant for the place of a column.
func (v value) asKey() string {
	if v.literal != nil {
		return "coalesce(" + v.sql + ")"
	}
	return v.sql
}

func (s *scope) selection(core *selection) *relation {
	var from string
	if core.from != nil {
		from, s.star = s.from(core.from)
		from = " FROM " + from
	}
	r := &relation{sql: "SELECT "}
	if core.distinct {
		r.sql += "DISTINCT "
	}
	r.sql += strings.Join(each(core.items, func(it item) string {
		if it.value != nil {
			return s.selectValue(it)
		}
		r.open = r.open || slices.ContainsFunc(s.tables, func(t *relation) bool { return t.open })
		return s.selectStar(it.table, r.open)
	}), ", ") + from
	clause := func(keyword string, n *node) {
		if n != nil {
			r.sql += keyword + s.condition(n)
		}
	}
	clause(" WHERE ", core.where)
	r.sql += listed(" GROUP BY ", each(core.groups, s.group))
	clause(" HAVING ", core.having)
	r.sql += listed(" WINDOW ", each(core.windows, func(w *window) string { return duck.QuoteName(w.name) + " AS (" + s.window(w) + ")" }))
	clause(" QUALIFY ", core.qualify)
	if r.columns = s.outputs; r.open {
		s.outputs = nil // their places are not known
	}
	return r
}

// selectValue names a column as it was typed, and anything else EXPR$ and its place.
func (s *scope) selectValue(it item) string {
	o := output{it.alias, s.value(it.value)}
	if it.value.op == opColumn || it.value.args == nil && it.value.names != nil && !slices.Contains([]string{"NULL", "TRUE", "FALSE", "UNKNOWN"}, it.value.op) {
		o.name = cmp.Or(o.name, it.value.names[len(it.value.names)-1])
	}
	o.name = cmp.Or(o.name, fmt.Sprintf("EXPR$%d", len(s.outputs)))
	s.outputs = append(s.outputs, o)
	return o.item()
}

func (o output) item() string {
	if name := duck.QuoteName(o.name); o.sql != name {
		return o.sql + " AS " + name
	}
	return o.sql
}

func (s *scope) selectStar(alias string, open bool) string {
	star, sql := s.star, "*"
	if alias != "" {
		r := s.table(alias)
		if r == nil {
			refuse("there is no table %q for %[1]s.*", alias)
		}
		star, sql = r.all(true), duck.QuoteName(alias)+".*"
	}
	first := len(s.outputs)
	s.outputs = append(s.outputs, distinctNames(slices.Concat(s.outputs, star))[first:]...)
	renamed := !slices.EqualFunc(star, s.outputs[first:], func(a, b output) bool { return a.name == b.name })
	if open || len(star) == 0 || !renamed && (alias != "" || len(s.tables) == 1) {
		return sql
	}
	return strings.Join(each(s.outputs[first:], output.item), ", ")
}

func (s *scope) group(n *node) string {
	if n.op == opRow {
		return n.text + "(" + strings.Join(each(n.args, s.group), ", ") + ")"
	}
	return s.value(n).asKey()
}

func (s *scope) values(rows []*node) *relation {
	table := each(rows, s.row)
	r := &relation{alias: "VALUES"}
	for i := range table[0] {
		cells, t := alternatives(each(table, func(row []value) value {
			if len(row) != len(table[0]) {
				refuse("the rows of VALUES differ in length")
			}
			return row[i]
		}))
		for at, cell := range cells {
			table[at][i].sql = cell
		}
		r.columns = append(r.columns, output{fmt.Sprintf("EXPR$%d", i), value{dataType: t}})
	}
	r.sql = listed("SELECT * FROM (VALUES ", each(table, func(row []value) string { return listed("(", sqlOf(row)) + ")" })) +
		listed(") AS v(", each(r.all(false), output.item)) + ")"
	return r
}

// combine is UNION, INTERSECT or EXCEPT.
func combine(operator string, left, right *relation) *relation {
	r := &relation{columns: slices.Clone(left.columns), open: left.open}
	if !left.open && !right.open {
		if len(left.columns) != len(right.columns) {
			refuse("the two sides of %s have %d and %d columns", strings.Fields(operator)[0], len(left.columns), len(right.columns))
		}
		for i := range r.columns {
			r.columns[i].value = value{dataType: common([]value{left.columns[i].value, right.columns[i].value})}
		}
		for _, side := range []*relation{left, right} {
			side.convert(func(i int, v value) value { return v.as(r.columns[i].dataType) })
		}
	}
	r.sql = fill("($1) $2 ($3)", left.sql, operator, right.sql)
	return r
}

// convert puts a query around the relation if any of its columns must change.
func (r *relation) convert(conversion func(i int, v value) value) {
	var names, items []string
	changed := false
	for i, o := range r.columns {
		o.value = value{sql: fmt.Sprintf(`"column %d"`, i+1), dataType: o.dataType}
		names = append(names, o.sql)
		o.value = conversion(i, o.value)
		items, changed = append(items, o.item()), changed || o.sql != names[i]
	}
	if changed {
		r.sql = listed("SELECT ", items) + " FROM (" + r.sql + listed(") AS converted(", names) + ")"
	}
}
