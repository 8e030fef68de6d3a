package calcite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// Catalog has the fields of each table by its folded name. A table that it lacks may have any column.
type Catalog map[string][]records.Field

// scope is what the names in one SELECT can mean.
type scope struct {
	outer   *scope
	catalog Catalog
	with    map[string]*relation
	tables  []*relation
	// star is what * selects.
	star []output
	// outputs are the items selected so far. In ORDER BY they hide the columns of the tables.
	outputs  []output
	ordering bool
	// absent has the names that were taken for fields which no record has.
	absent map[string]bool
}

// relation is a table or the result of a query. If it is open, it may have more columns.
type relation struct {
	sql, alias      string
	columns         []output
	open, reference bool
}

type output struct {
	name string
	value
}

func (s *scope) inner() *scope {
	return &scope{outer: s, catalog: s.catalog, with: map[string]*relation{}, absent: map[string]bool{}}
}

func named(outputs []output, name string) int {
	return slices.IndexFunc(outputs, func(o output) bool { return strings.EqualFold(o.name, name) })
}

// column gives the value of a column as it is seen from outside the relation.
func (r *relation) column(i int, qualified bool) output {
	o := output{r.columns[i].name, value{sql: duck.QuoteName(r.columns[i].name), dataType: r.columns[i].dataType, reference: r.reference}}
	if qualified {
		o.sql = duck.QuoteName(r.alias) + "." + o.sql
	}
	return o
}

func (r *relation) all(qualified bool) (outputs []output) {
	for i := range r.columns {
		outputs = append(outputs, r.column(i, qualified))
	}
	return outputs
}

func (s *scope) table(alias string) *relation {
	if at := slices.IndexFunc(s.tables, func(r *relation) bool { return strings.EqualFold(r.alias, alias) }); at >= 0 {
		return s.tables[at]
	}
	return nil
}

// resolve finds a column. One that is not found is left to DuckDB's binder, or to the rule for absent fields.
func (s *scope) resolve(names []string) value {
	selected := named(s.outputs, names[0])
	if selected >= 0 && s.ordering && len(names) == 1 {
		return s.outputs[selected].value
	}
	open := false
	for at := s; at != nil; at = at.outer {
		if r := at.table(names[0]); r != nil && len(names) > 1 {
			if i := named(r.columns, names[1]); i >= 0 {
				return r.column(i, true).member(names[2:])
			}
			break
		}
		for _, r := range at.tables {
			if i := named(r.columns, names[0]); i >= 0 {
				return r.column(i, false).member(names[1:])
			}
			open = open || r.open
		}
	}
	if selected >= 0 && !open && !s.absent[duck.Fold(names[0])] {
		return s.outputs[selected].member(names[1:])
	}
	s.absent[duck.Fold(names[0])] = true
	return value{sql: strings.Join(each(names, duck.QuoteName), ".")}
}

func (v value) member(names []string) value {
	for _, name := range names {
		var t dataType
		if at := slices.IndexFunc(v.members, func(c column) bool { return strings.EqualFold(c.name, name) }); at >= 0 {
			name, t = v.members[at].name, v.members[at].dataType
		} else if v.kind == loose {
			t.kind = loose
		}
		v = value{sql: v.sql + "." + duck.QuoteName(name), dataType: t}
	}
	return v
}

// from adds the tables of a FROM clause, and returns its SQL and the columns that * selects.
func (s *scope) from(src *source) (string, []output) {
	if src.join == "" {
		r := s.source(src)
		s.tables = append(s.tables, r)
		return r.sql, r.all(true)
	}
	left, leftColumns := s.from(src.left)
	right, rightColumns := s.from(src.right)
	sql, shared := left+" "+src.join+" "+right, src.using
	for _, c := range leftColumns {
		if src.natural && named(rightColumns, c.name) >= 0 {
			shared = append(shared, c.name)
		}
	}
	switch {
	case src.on != nil:
		sql += " ON " + s.condition(src.on)
	case shared != nil:
		sql += " USING (" + strings.Join(each(shared, duck.QuoteName), ", ") + ")"
	case src.natural:
		sql += " ON true"
	}
	var star []output
	for _, name := range shared {
		star = append(star, output{name, s.resolve([]string{name})})
	}
	others := slices.DeleteFunc(slices.Concat(leftColumns, rightColumns), func(o output) bool { return named(star, o.name) >= 0 })
	return sql, append(star, others...)
}

func (s *scope) source(src *source) *relation {
	var r relation
	switch {
	case src.query != nil:
		r = *s.query(src.query)
		r.sql = "(" + r.sql + ")"
	case src.array != nil:
		elements := s.value(src.array)
		r = relation{sql: "unnest(" + elements.sql + ")", columns: []output{{"EXPR$0", value{dataType: elements.element()}}}}
		if src.ordinal {
			r.sql, r.columns = r.sql+" WITH ORDINALITY", append(r.columns, output{"ORDINALITY", constant(1)})
		}
	default:
		r = s.stored(src.table)
	}
	r.alias = cmp.Or(src.alias, src.table, fmt.Sprintf("EXPR$%d", len(s.tables)))
	if src.table == "" || src.alias != "" {
		r.sql += " AS " + duck.QuoteName(r.alias)
	}
	if src.table == "" || src.columns != nil {
		r.sql += r.rename(src.columns)
	}
	return &r
}

func (s *scope) stored(name string) relation {
	for at := s; at != nil; at = at.outer {
		if r := at.with[duck.Fold(name)]; r != nil {
			return relation{sql: duck.QuoteName(name), columns: r.columns, open: r.open}
		}
	}
	fields, known := s.catalog[duck.Fold(name)]
	return relation{
		sql: duck.QuoteName(name), open: !known, reference: duck.Fold(name) != duck.TableName,
		columns: each(columnsOf(fields), func(c column) output { return output{c.name, value{dataType: c.dataType}} }),
	}
}

// rename gives the columns the stated names, or else distinct ones, and returns the list for SQL if any is needed.
func (r *relation) rename(names []string) string {
	if r.open && names == nil {
		return ""
	} else if r.open {
		r.columns, r.open = make([]output, len(names)), false
	} else if names != nil && len(names) != len(r.columns) {
		refuse("%s has %d columns, but %d names are given", r.alias, len(r.columns), len(names))
	}
	before := r.columns
	r.columns = distinctNames(r.columns)
	for i, name := range names {
		r.columns[i].name = name
	}
	if !strings.HasPrefix(r.sql, "unnest") && slices.EqualFunc(before, r.columns, func(a, b output) bool { return a.name == b.name }) {
		return ""
	}
	return "(" + strings.Join(each(r.columns, func(o output) string { return duck.QuoteName(o.name) }), ", ") + ")"
}

// distinctNames numbers repeated names as Calcite does: id, id0, id1.
func distinctNames(outputs []output) []output {
	outputs = slices.Clone(outputs)
	taken := map[string]bool{}
	for i, o := range outputs {
		for n := 0; taken[duck.Fold(outputs[i].name)]; n++ {
			outputs[i].name = fmt.Sprint(o.name, n)
		}
		taken[duck.Fold(outputs[i].name)] = true
	}
	return outputs
}

func (v value) element() dataType {
	if v.kind == array {
		return v.members[0].dataType
	} else if v.kind != unknown {
		refuse("%s is used where an array is needed", v.kind)
	}
	return dataType{}
}
