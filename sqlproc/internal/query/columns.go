package query

import (
	"maps"
	"math"
	"slices"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// sources has, for each column of a plain result, the column of the table that it repeats, or -1.
func (t *table) sources() (sources []int) {
	for _, item := range t.items {
		switch item.text("class") {
		case "STAR":
			sources = append(sources, t.expand(item)...)
		case "COLUMN_REF":
			names := item.texts("column_names")
			if len(names) == 2 && t.tables[duck.Fold(names[0])] {
				names = names[1:]
			}
			if len(names) == 1 {
				sources = append(sources, memberIndex(&t.Type, names[0]))
				continue
			}
			fallthrough
		default:
			sources = append(sources, -1)
		}
	}
	return sources
}

// hiddenSource is the source of a hidden column other than the row number.
const hiddenSource = math.MaxInt

// expand returns the sources of a star's columns.
func (t *table) expand(star node) (sources []int) {
	table := duck.Fold(star.text("relation_name"))
	add := func(alias string, fields []records.Field, source func(column int) int) {
		for i, name := range duck.Names(fields) {
			if slices.ContainsFunc(star.list("replace_list"), func(n node) bool { return duck.Fold(n.text("key")) == duck.Fold(name) }) {
				sources = append(sources, -1)
			} else if !excludes(star, alias, name) {
				sources = append(sources, source(i))
			}
		}
	}
	if table == "" || t.tables[table] {
		add(t.alias, t.Fields, func(column int) int { return column })
		sources = append(sources, slices.Repeat([]int{hiddenSource}, len(t.spelled))...)
	}
	for _, l := range t.joined {
		if table == "" || table == l.alias {
			add(l.alias, l.Fields, func(int) int { return -1 })
			sources = append(sources, hiddenSource)
		}
	}
	return sources
}

// withLookups returns the fields that a column of the result may be named after: these, and those of the reference tables.
func (s *statement) withLookups(fields []records.Field) *records.Type {
	all := &records.Type{Kind: records.Struct, Fields: slices.Clip(fields)}
	for _, name := range slices.Sorted(maps.Keys(s.mentions)) {
		for _, field := range s.available[name].Fields {
			if !slices.ContainsFunc(all.Fields, func(f records.Field) bool { return duck.Fold(f.Name) == duck.Fold(field.Name) }) {
				all.Fields = append(all.Fields, field)
			}
		}
	}
	return all
}

// members is a type, or nil, with what it takes to find many of its fields by their names in SQL.
type members struct {
	*records.Type
	names  []string
	places map[string]int
}

func membersOf(t *records.Type) members {
	m := members{Type: t}
	if t != nil && t.Kind == records.Struct {
		m.names, m.places = duck.Names(t.Fields), make(map[string]int, len(t.Fields))
		for i, name := range m.names {
			m.places[duck.Fold(name)] = i
		}
	}
	return m
}

// style decides how a result column prints. The scale of a decimal follows from
// the rows at hand, so trailing zeros show only where a cast or the input column asks for them.
func (s *statement) style(column *duck.Column, input members) records.Field {
	field := column.Field
	var like *records.Type
	if input.Type != nil && input.Kind == records.List {
		like = &input.Fields[0].Type
	} else if i, found := input.places[duck.Fold(field.Name)]; found {
		if like = &input.Fields[i].Type; field.Name == input.names[i] {
			field.Name = input.Fields[i].Name
		}
	}
	field.Ragged = field.Scale > 0 && !s.decimals[column.SQL]
	if like != nil && like.Kind == field.Kind {
		field.Stated, field.Untyped = like.Stated, like.Untyped
		field.Ragged = field.Ragged && (like.Ragged || like.Scale != field.Scale)
	}
	field.Fields = slices.Clone(field.Fields)
	inner := membersOf(like)
	for i := range field.Fields {
		field.Fields[i] = s.style(&column.Members()[i], inner)
	}
	return field
}
