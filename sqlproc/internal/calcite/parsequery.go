package calcite

import (
	"slices"
	"strings"
)

// Statement is a parsed query.
type Statement struct {
	// Names are the $parameters that stand where a lone value would be of no use, and so are meant as columns.
	Names []string
	root  *query
}

// query has one of core, rows, and operands.
type query struct {
	with []*source
	core *selection
	rows []*node
	// operands are two with an operator such as UNION ALL, or one in parentheses.
	operands      []*query
	operator      string
	order         []orderKey
	limit, offset *node
}

type selection struct {
	distinct               bool
	items                  []item
	from                   *source
	where, having, qualify *node
	groups                 []*node
	windows                []*window
}

// item is a star, with or without a table, if it has no value.
type item struct {
	value        *node
	alias, table string
}

type orderKey struct {
	value     *node
	direction string
}

// source is a table, a subquery, an array or a join.
type source struct {
	table   string
	query   *query
	array   *node
	alias   string
	columns []string
	ordinal bool

	left, right *source
	join        string
	natural     bool
	on          *node
	using       []string
}

// Parse reads one query.
func Parse(sql string, tokens []Span) (_ *Statement, err error) {
	defer catch(&err)
	p := newParser(sql, tokens)
	root := p.query()
	if p.take(";"); !p.is("") {
		p.unexpected("the end of the query")
	}
	return &Statement{p.names, root}, nil
}

func (p *parser) query() *query {
	defer p.restore(p.depth)
	p.nest()
	var with []*source
	if p.take("WITH") {
		if p.is("RECURSIVE") {
			refuse("the nifi dialect has no WITH RECURSIVE")
		}
		with = list(p, func() *source {
			s := &source{alias: p.name(), columns: p.columnNames()}
			p.expect("AS")
			s.query = enclosed(p, p.query)
			return s
		})
	}
	q := p.combined(func() *query { return p.combined(p.simpleQuery, "INTERSECT") }, "UNION", "EXCEPT")
	q.with, q.order = with, p.orderBy()
	if p.take("LIMIT") && !p.take("ALL") {
		q.limit = p.primary()
	}
	if p.take("OFFSET") {
		q.offset = p.primary()
		p.takeAny("ROWS", "ROW")
	}
	if q.limit == nil && p.takeAny("FETCH FIRST", "FETCH NEXT", "LIMIT") != "" {
		q.limit = p.primary()
		p.takeAny("ROWS ONLY", "ROW ONLY")
	}
	return q
}

func (p *parser) combined(operand func() *query, operators ...string) *query {
	q := operand()
	for p.is(operators...) {
		p.nest()
		operator := p.next().key + " " + p.takeAny("ALL", "DISTINCT")
		q = &query{operator: operator, operands: []*query{q, operand()}}
	}
	return q
}

func (p *parser) simpleQuery() *query {
	switch {
	case p.is("("):
		return &query{operands: []*query{enclosed(p, p.query)}}
	case p.take("VALUES"):
		return &query{rows: list(p, p.expression)}
	}
	p.expect("SELECT")
	s := &selection{distinct: p.takeAny("DISTINCT", "ALL") == "DISTINCT"}
	s.items = list(p, p.item)
	if p.take("FROM") {
		s.from = p.joins()
	}
	s.where = p.clause("WHERE")
	if p.take("GROUP BY") {
		s.groups = list(p, p.group)
	}
	s.having = p.clause("HAVING")
	if p.take("WINDOW") {
		s.windows = list(p, func() *window {
			name := p.name()
			p.expect("AS")
			w := enclosed(p, p.window)
			w.name = name
			return w
		})
	}
	s.qualify = p.clause("QUALIFY")
	return &query{core: s}
}

func (p *parser) clause(phrase string) *node {
	if p.take(phrase) {
		return p.expression()
	}
	return nil
}

func (p *parser) item() item {
	if p.take("*") {
		return item{}
	}
	if p.peek(1).key == "." && p.peek(2).key == "*" {
		table := p.name()
		p.take(". *")
		return item{table: table}
	}
	it := item{value: p.expression(), alias: p.alias()}
	if it.alias == "" {
		p.noteName(it.value)
	}
	return it
}

// noteName notes a parameter that stands alone, or is tested against nothing but literals and parameters.
func (p *parser) noteName(operands ...*node) {
	varies := func(n *node) bool { return !slices.Contains([]string{opNumber, opString, opParameter, "NULL"}, n.op) }
	if len(operands) > 0 && operands[0].op == opParameter && !slices.ContainsFunc(operands, varies) {
		p.names = append(p.names, operands[0].text[1:])
	}
}

// key is what rows are grouped or ordered by.
func (p *parser) key() *node {
	n := p.expression()
	p.noteName(n)
	return n
}

func (p *parser) group() *node {
	defer p.restore(p.depth)
	p.nest()
	if p.take("( )") {
		return &node{op: opRow}
	}
	if kind := p.takeAny("ROLLUP (", "CUBE (", "GROUPING SETS ("); kind != "" {
		p.at--
		return &node{op: opRow, text: strings.TrimSuffix(kind, "("), args: enclosedList(p, p.group)}
	}
	return p.key()
}

// orderBy makes Calcite's order explicit: NULL is higher than any value.
func (p *parser) orderBy() []orderKey {
	if !p.take("ORDER BY") {
		return nil
	}
	return list(p, func() orderKey {
		value, direction, nulls := p.key(), " ASC ", "NULLS LAST"
		if p.takeAny("ASC", "DESC") == "DESC" {
			direction, nulls = " DESC ", "NULLS FIRST"
		}
		if stated := p.takeAny("NULLS FIRST", "NULLS LAST"); stated != "" {
			nulls = stated
		}
		return orderKey{value, direction + nulls}
	})
}

func (p *parser) joins() *source {
	defer p.restore(p.depth)
	s := p.source()
	for {
		p.nest()
		natural := p.take("NATURAL")
		join := p.takeAny(",", "CROSS JOIN", "JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN", "RIGHT JOIN", "RIGHT OUTER JOIN", "FULL JOIN", "FULL OUTER JOIN")
		switch {
		case join == "" && natural:
			p.unexpected("JOIN")
		case join == "":
			return s
		case join == ",":
			join = "CROSS JOIN"
		}
		s = &source{left: s, join: join, natural: natural, right: p.source()}
		if s.on = p.clause("ON"); s.on == nil && p.take("USING") {
			s.using = enclosedList(p, p.name)
		}
	}
}

func (p *parser) source() *source {
	s := &source{}
	switch p.take("LATERAL"); {
	case p.take("UNNEST"):
		s.array, s.ordinal = enclosed(p, p.expression), p.take("WITH ORDINALITY")
	case p.is("("):
		s.query = enclosed(p, p.query)
	default:
		s.table = p.name()
	}
	if s.alias = p.alias(); s.alias != "" {
		s.columns = p.columnNames()
	}
	return s
}

func (p *parser) columnNames() []string {
	if p.is("(") {
		return enclosedList(p, p.name)
	}
	return nil
}
