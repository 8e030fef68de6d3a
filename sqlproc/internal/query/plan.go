package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"penstock/component"
	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// rowNumber is the hidden column that says which row of a block a result came from.
const rowNumber = "penstock_row_number"

// Plan is a statement bound to a schema.
type Plan struct {
	// Absent names the fields that the statement uses and no record has.
	Absent []string

	statement *statement
	signature string
	rowWise   bool
	prepared  *duck.Statement
	table     []records.Field
	// numbered is the column of a row-wise plan's table that has the row number.
	numbered int
	served   []served
	// verbatim has, for the columns that go through DuckDB as they are spelled, their real fields.
	verbatim map[int]*records.Field
	outputs  []output
	typed    bool
	sieve    sieve
}

// output is one field of the result.
type output struct {
	records.Field
	// source is the column of the table that is passed on verbatim, or -1.
	source int
	asText bool
	// repeats says that the field has the values of the column at, though not verbatim.
	repeats bool
	at      int
}

func (s *statement) bind(conn *duck.Conn, schema *records.Schema, options Options) (*Plan, error) {
	t := s.newTable(schema.Fields)
	var absent []string
	for {
		var p *Plan
		rowWiseErr, err := errNotPlain, t.checkReferences()
		if err == nil && s.rowWise && !slices.ContainsFunc(t.Fields, func(f records.Field) bool { return isHidden(f.Name) }) {
			p, rowWiseErr = s.bindRowWise(conn, t.Fields)
		}
		if errors.Is(rowWiseErr, errNoShape) {
			return nil, rowWiseErr
		} else if err == nil && rowWiseErr != nil {
			if p, err = s.bindWhole(conn, t.Fields, s.plain); errors.Is(err, errNotPlain) {
				p, err = s.bindWhole(conn, t.Fields, false)
			}
		}
		if err == nil {
			p.Absent, p.typed, p.signature = absent, options.Typed, s.signature(schema, p.rowWise)
			return p, nil
		}
		if component.IsOutage(err) || !schema.Open || !options.Lenient && len(schema.Fields) > 0 {
			return nil, err
		}
		name, typo := t.addAbsent(cmp.Or(missedName(err), missedName(rowWiseErr)))
		if name == "" || typo != nil {
			return nil, cmp.Or(typo, err)
		}
		absent = append(absent, name)
	}
}

var errNotPlain = errors.New("the columns of the result cannot be traced to those of the table")

func isHidden(name string) bool { return strings.HasPrefix(duck.Fold(name), rowNumber) }

var hiddenField = records.Field{Name: rowNumber, Type: records.Type{Kind: records.Number}}

// bindWhole plans a statement that needs all rows at once. If it is plain, the columns that it only repeats stay text.
func (s *statement) bindWhole(conn *duck.Conn, fields []records.Field, plain bool) (*Plan, error) {
	t := s.newTable(fields)
	e := t.adapt(false)
	if err := t.askForValues(e, false); err != nil {
		return nil, err
	}
	sql := e.String()
	if len(fields) == 0 {
		t.Fields = append(t.Fields, hiddenField) // a table needs a column
	}
	p := &Plan{statement: s, table: t.Fields, verbatim: map[int]*records.Field{}, sieve: t.newSieve(conn, e)}
	var sources []int
	if plain {
		sources = t.sources()
		for i, name := range duck.Names(fields) {
			if !s.computedOn[duck.Fold(name)] && fields[i].Kind != records.Null {
				p.verbatim[i], t.Fields[i].Type = &fields[i], records.Type{Kind: records.Text}
			}
		}
	}
	return p, p.prepare(conn, sql, p.serve(t), func(columns []duck.Column) (selected []int, err error) {
		if plain && len(columns) != len(sources) {
			return nil, errNotPlain
		}
		input := membersOf(s.withLookups(t.Fields))
		for i := range columns {
			if len(fields) == 0 && isHidden(columns[i].Name) {
				continue
			}
			o := output{Field: s.style(&columns[i], input), source: -1}
			if selected = append(selected, i); plain && p.verbatim[sources[i]] != nil {
				o.source = sources[i]
			} else if plain && sources[i] >= 0 && sources[i] < len(fields) {
				o.repeats, o.at = fields[sources[i]].Kind == o.Kind, sources[i]
			}
			p.addOutput(o)
		}
		return selected, nil
	})
}

// bindRowWise has DuckDB return only the row number and what it computes. If the
// statement aggregates, the row number makes it fail.
func (s *statement) bindRowWise(conn *duck.Conn, fields []records.Field) (*Plan, error) {
	t := s.newTable(append(slices.Clip(fields), hiddenField))
	e := t.adapt(true)
	if err := t.askForValues(e, true); err != nil {
		return nil, err
	}
	sources := t.sources()
	for i := range s.tokens {
		if s.is(i, "select") && !s.is(i-1, ".") {
			if s.is(i+1, "all") {
				i++
			}
			e.after[i], sources = " "+rowNumber+",", append([]int{len(fields)}, sources...)
			break
		}
	}
	p := &Plan{statement: s, table: slices.Clip(t.Fields), rowWise: true, numbered: len(fields), verbatim: map[int]*records.Field{}}
	for i, column := range t.spelled {
		p.verbatim[len(p.table)] = &fields[column]
		p.table = append(p.table, records.Field{Name: spelledName(i), Type: records.Type{Kind: records.Mixed, Nested: true}})
	}
	sql := e.String()
	p.sieve = t.newSieve(conn, e)
	if len(s.mentions) > 0 {
		// A join keeps no order by itself.
		sql += " order by " + qualified(s.alias, rowNumber)
		for _, l := range s.joined {
			sql += ", " + qualified(l.alias, tableRow)
		}
	}
	names := duck.Names(t.Fields)
	return p, p.prepare(conn, sql, p.serve(t), func(columns []duck.Column) ([]int, error) {
		if len(columns) != len(sources) {
			return nil, errNotPlain // an item of the select list makes several columns
		}
		selected, input := []int{slices.Index(sources, len(fields))}, membersOf(s.withLookups(nil))
		for i, source := range sources {
			switch {
			case source < 0:
				selected = append(selected, i)
				p.addOutput(output{Field: s.style(&columns[i], input), source: -1})
			case source < len(fields):
				name := columns[i].Name
				if name == names[source] {
					name = fields[source].Name
				}
				p.addOutput(output{Field: records.Field{Name: name}, source: source, asText: t.asText[&t.Fields[source].Type]})
			}
		}
		return selected, nil
	})
}

func (p *Plan) addOutput(o output) {
	o.Name = unwrap(o.Name)
	p.outputs = append(p.outputs, o)
}

// prepare binds sql and lets choose pick among its columns. Unless it picks them
// all and they can be read as they are, an outer query selects and casts them.
func (p *Plan) prepare(conn *duck.Conn, sql string, tables []duck.Table, choose func([]duck.Column) ([]int, error)) (err error) {
	if p.prepared, err = conn.Prepare(sql, tables); err != nil {
		return err
	}
	columns := p.prepared.Columns
	selected, err := choose(columns)
	if err != nil {
		p.prepared.Close()
		return err
	}
	taken := map[string]int{}
	for i := range p.outputs {
		p.outputs[i].Name = records.Distinct(p.outputs[i].Name, taken, func(name string) string { return name })
	}
	direct := len(selected) == len(columns) && slices.IsSorted(selected)
	items, aliases := make([]string, len(selected)), make([]string, len(columns))
	for i := range columns {
		aliases[i] = fmt.Sprintf("c%d", i)
	}
	for i, column := range selected {
		if items[i] = aliases[column]; columns[column].NeedsCast {
			items[i], direct = fmt.Sprintf("cast(%s as %s)", aliases[column], columns[column].SQL), false
		}
	}
	if direct || len(selected) == 0 {
		return nil
	}
	p.prepared.Close()
	p.prepared, err = conn.Prepare(fmt.Sprintf("select %s from (%s) result(%s)", strings.Join(items, ", "), sql, strings.Join(aliases, ", ")), tables)
	return err
}

// RowWise reports whether the plan can run on any part of the rows at a time.
func (p *Plan) RowWise() bool { return p.rowWise }

// Serves reports whether the plan is also the one for another schema.
func (p *Plan) Serves(schema *records.Schema) bool {
	return p.statement.signature(schema, p.rowWise) == p.signature
}

// Output is the schema of the result, for input that the plan serves.
func (p *Plan) Output(input *records.Schema) *records.Schema {
	fields := make([]records.Field, len(p.outputs))
	for i, o := range p.outputs {
		if fields[i] = o.Field; o.source >= 0 && o.source < len(input.Fields) {
			t := input.Fields[o.source].Type
			if o.asText && p.typed {
				t = t.AsText()
			}
			fields[i].Type = t
		} else if o.repeats {
			fields[i].Origin = input.Fields[o.at].Origin
		}
	}
	return input.With(fields)
}
