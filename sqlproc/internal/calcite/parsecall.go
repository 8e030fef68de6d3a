package calcite

import (
	"strconv"
	"strings"
)

// modifiers are what the call of an aggregate or a window function may have besides its arguments.
type modifiers struct {
	distinct, ignoreNulls bool
	within                []orderKey
	filter                *node
	over                  *window
}

type window struct {
	// name is what a WINDOW clause defines, and base is the window that it builds on.
	name, base string
	partitions []*node
	order      []orderKey
	// frame has a $1 and a $2 for its offsets.
	frame   string
	offsets []*node
}

type typeName struct {
	name  string
	sizes []int
}

func (p *parser) call() *node {
	if p.is("EXISTS") {
		return &node{op: p.next().key, query: enclosed(p, p.query)}
	}
	if !word.MatchString(p.peek(0).text) && !p.peek(0).isName() {
		p.unexpected("a function")
	}
	n, m := call(strings.ToUpper(p.next().unquoted())), &modifiers{}
	p.expect("(")
	m.distinct = p.takeAny("DISTINCT", "ALL") == "DISTINCT"
	if p.arguments(n); aggregates[n.op].most > 0 && n.op != "NTILE" {
		p.noteName(n.args...)
	}
	m.ignoreNulls = p.takeAny("IGNORE NULLS", "RESPECT NULLS") == "IGNORE NULLS"
	p.expect(")")
	m.ignoreNulls = p.takeAny("IGNORE NULLS", "RESPECT NULLS") == "IGNORE NULLS" || m.ignoreNulls
	if p.take("WITHIN GROUP") {
		m.within = enclosed(p, p.orderBy)
	}
	if p.take("FILTER ( WHERE") {
		m.filter = p.expression()
		p.expect(")")
	}
	if over := p.take("OVER"); over && p.is("(") {
		m.over = enclosed(p, p.window)
	} else if over {
		m.over = &window{base: p.name()}
	}
	if m.distinct || m.ignoreNulls || m.within != nil || m.filter != nil || m.over != nil {
		n.modifiers = m
	}
	switch n.op {
	case "ROW":
		n.op = opRow
	case "ANY", "ALL", "CASE", "ARRAY", "AND", "OR", "NOT":
		refuse("the nifi dialect has no function %s", n.op)
	}
	return n
}

// arguments knows the functions that have keywords among theirs.
func (p *parser) arguments(n *node) {
	add := func(after ...string) {
		if len(after) == 0 || p.takeAny(after...) != "" {
			n.args = append(n.args, p.expression())
		}
	}
	switch n.op {
	case "CAST":
		add()
		p.expect("AS")
		n.target = p.typeName()
	case "EXTRACT":
		n.text = p.unit()
		add("FROM")
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		n.text = p.unit()
		add(",")
		add(",")
	case "FLOOR", "CEIL", "CEILING":
		if add(); p.take("TO") {
			n.text = p.unit()
		}
	case "SUBSTRING":
		add()
		add("FROM", ",")
		add("FOR", ",")
	case "POSITION":
		n.args = []*node{p.sum()}
		add("IN")
		add("FROM")
	case "OVERLAY":
		add()
		add("PLACING")
		add("FROM")
		add("FOR")
	case "TRIM":
		if n.text = p.takeAny("BOTH", "LEADING", "TRAILING"); !p.is("FROM") {
			add()
		}
		add("FROM")
	case "JSON_VALUE":
		add()
		if add(","); p.take("RETURNING") {
			*n = node{op: "CAST", args: []*node{call(n.op, n.args...)}, target: p.typeName()}
		}
	case "JSON_OBJECT":
		for more := !p.is(")"); more; more = p.take(",") {
			p.take("KEY")
			add()
			p.expect(":", "VALUE")
			add()
		}
	default:
		if !p.is(")") && (n.op != "COUNT" || !p.take("*")) {
			n.args = list(p, p.expression)
		}
	}
}

func (p *parser) unit() string {
	if !word.MatchString(p.peek(0).text) {
		p.unexpected("a unit such as DAY")
	}
	return strings.TrimPrefix(p.next().key, "SQL_TSI_")
}

func (p *parser) typeName() *typeName {
	name := p.takeAny("DOUBLE PRECISION", "CHARACTER VARYING", "CHAR VARYING")
	if name == "" {
		name = strings.ToUpper(p.name())
	}
	t := &typeName{name, p.sizes()}
	p.take("WITHOUT TIME ZONE")
	return t
}

func (p *parser) sizes() []int {
	if !p.is("(") {
		return nil
	}
	return enclosedList(p, func() int {
		size, err := strconv.Atoi(p.peek(0).text)
		if err != nil {
			p.unexpected("a size")
		}
		p.next()
		return size
	})
}

func (p *parser) window() *window {
	w := &window{}
	if !p.is("PARTITION", "ROWS", "RANGE") && p.peek(0).isName() {
		w.base = p.name()
	}
	if p.take("PARTITION BY") {
		w.partitions = list(p, p.key)
	}
	w.order = p.orderBy()
	bound := func() string {
		if fixed := p.takeAny("UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING", "CURRENT ROW"); fixed != "" {
			return fixed
		}
		w.offsets = append(w.offsets, p.sum())
		return "$" + strconv.Itoa(len(w.offsets)) + " " + p.expect("PRECEDING", "FOLLOWING")
	}
	if w.frame = p.takeAny("ROWS", "RANGE"); w.frame != "" && p.take("BETWEEN") {
		w.frame += " BETWEEN " + bound() + " " + p.expect("AND") + " " + bound()
	} else if w.frame != "" {
		w.frame += " " + bound()
	}
	return w
}
