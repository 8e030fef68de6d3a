package calcite

import (
	"slices"
	"strings"
)

// node is an expression. Its op is one of these, or an operator or function in upper case.
type node struct {
	op string
	// text is that of a literal, or what qualifies op: a unit of time, a side to trim, a quantifier.
	text  string
	names []string
	args  []*node
	query *query
	// target is the type of a cast.
	target *typeName
	*modifiers
}

const (
	opColumn    = "column"
	opNumber    = "number"
	opString    = "string"
	opParameter = "parameter"
	opRow       = "row"
	opSubquery  = "subquery"
	opInterval  = "interval"
	// opElapsed is (a - b) DAY.
	opElapsed = "elapsed"
	opNegate  = "negate"
	opItem    = "item"
)

func call(op string, args ...*node) *node { return &node{op: op, args: args} }

func negated(n *node, not bool) *node {
	if not {
		return call("NOT", n)
	}
	return n
}

func (p *parser) expression() *node {
	return p.chain(func() *node { return p.chain(p.negation, "AND") }, "OR")
}

func (p *parser) chain(operand func() *node, operators ...string) *node {
	defer p.restore(p.depth)
	n := operand()
	for p.is(operators...) {
		p.nest()
		n = call(p.next().key, n, operand())
	}
	return n
}

func (p *parser) negation() *node {
	defer p.restore(p.depth)
	if p.nest(); p.take("NOT") {
		return call("NOT", p.negation())
	}
	for n := p.membership(); ; p.nest() {
		switch {
		case p.is("=", "<>", "!=", "<", "<=", ">", ">="):
			n = p.comparison(n)
		case p.take("IS"):
			not := p.take("NOT")
			if p.take("DISTINCT FROM") {
				n = call("IS DISTINCT FROM", n, p.membership())
			} else {
				n = call("IS "+p.expect("NULL", "TRUE", "FALSE", "UNKNOWN", "EMPTY", "JSON"), n)
			}
			p.noteName(n.args...)
			n = negated(n, not)
		default:
			return n
		}
	}
}

func (p *parser) comparison(left *node) *node {
	operator := strings.Replace(p.next().key, "!=", "<>", 1)
	if quantifier := p.takeAny("ALL (", "ANY (", "SOME ("); quantifier != "" {
		p.at--
		return p.quantified(left, operator, strings.TrimSuffix(quantifier, " ("))
	}
	n := call(operator, left, p.membership())
	p.noteName(n.args...)
	return n
}

// quantified is a comparison with each value of a list or subquery.
func (p *parser) quantified(left *node, operator, quantifier string) *node {
	n := &node{op: "ANY", text: operator, args: []*node{left}}
	if quantifier == "ALL" {
		n.op = quantifier
	}
	if p.startsQuery() {
		n.query = enclosed(p, p.query)
	} else {
		n.args = append(n.args, enclosedList(p, p.expression)...)
		p.noteName(n.args...)
	}
	return n
}

func (p *parser) startsQuery() bool {
	return p.is("(") && slices.Contains([]string{"SELECT", "WITH", "VALUES"}, p.peek(1).key)
}

func (p *parser) membership() *node {
	n := p.sum()
	operator := p.takeAny("IN", "NOT IN", "BETWEEN", "NOT BETWEEN", "LIKE", "NOT LIKE", "SIMILAR TO", "NOT SIMILAR TO")
	operator, not := strings.CutPrefix(operator, "NOT ")
	switch operator {
	case "":
	case "IN":
		n = p.quantified(n, "=", "ANY")
	case "BETWEEN":
		symmetric, low := p.takeAny("SYMMETRIC", "ASYMMETRIC") == "SYMMETRIC", p.sum()
		p.expect("AND")
		subject, high := n, p.sum()
		p.noteName(subject, low, high)
		if n = call("AND", call(">=", subject, low), call("<=", subject, high)); symmetric {
			n = call("OR", n, call("AND", call(">=", subject, high), call("<=", subject, low)))
		}
	default:
		if n = call(operator, n, p.sum()); p.take("ESCAPE") {
			n.args = append(n.args, p.sum())
		}
		p.noteName(n.args...)
	}
	return negated(n, not)
}

// In Calcite, || binds as tightly as *.
func (p *parser) sum() *node {
	return p.chain(func() *node { return p.chain(p.signed, "*", "/", "%", "||") }, "+", "-")
}

func (p *parser) signed() *node {
	defer p.restore(p.depth)
	p.nest()
	switch p.takeAny("-", "+") {
	case "+":
		return call("+", &node{op: opNumber, text: "0"}, p.signed())
	case "-":
		n := p.signed()
		if n.op == opNumber && n.text[0] != '-' {
			return &node{op: opNumber, text: "-" + n.text}
		}
		return call(opNegate, n)
	}
	n := p.primary()
	for ; p.take("["); p.expect("]") {
		p.nest()
		n = call(opItem, n, p.expression())
	}
	return n
}

func (p *parser) primary() *node {
	switch t := p.peek(0); {
	case number.MatchString(t.text):
		return &node{op: opNumber, text: p.next().text}
	case t.isString():
		return p.literal()
	case len(t.text) > 1 && t.text[0] == '$' && word.MatchString(t.text[1:]):
		return &node{op: opParameter, text: p.next().text}
	case p.startsQuery():
		return &node{op: opSubquery, query: enclosed(p, p.query)}
	case p.is("("):
		return p.parenthesised()
	case p.take("{"):
		return p.escape()
	case p.is("NULL", "TRUE", "FALSE", "UNKNOWN", "PI", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP") && p.peek(1).key != "(":
		return &node{op: p.next().key, names: []string{t.text}}
	case p.is("USER", "CURRENT_USER", "SESSION_USER", "SYSTEM_USER", "CURRENT_ROLE", "CURRENT_PATH", "CURRENT_SCHEMA", "CURRENT_CATALOG"):
		refuse(`in NiFi, %s is about its own database session; write "%[1]s" for a field`, t.text)
	case p.is("DATE", "TIME", "TIMESTAMP") && p.peek(1).isString():
		return p.typedLiteral(p.next().key)
	case p.is("N", "_UTF8", "_UTF16", "_LATIN1") && p.peek(1).isString():
		p.next()
		return p.literal()
	case p.take("INTERVAL"):
		return p.interval()
	case p.take("CASE"):
		return p.cases()
	case p.take("ARRAY ["):
		n := call("ARRAY", list(p, p.expression)...)
		p.expect("]")
		return n
	case p.peek(1).key == "(" && (t.isName() || p.is("LEFT", "RIGHT")):
		return p.call()
	case !t.isName():
		p.unexpected("a value")
	}
	n := &node{op: opColumn, names: []string{p.name()}}
	for p.take(".") {
		n.names = append(n.names, p.name())
	}
	return n
}

func (p *parser) literal() *node {
	if !p.peek(0).isString() {
		p.unexpected("a 'string'")
	}
	n := &node{op: opString}
	for p.peek(0).isString() {
		n.text += p.next().unquoted()
	}
	return n
}

func (p *parser) typedLiteral(name string) *node {
	return &node{op: "CAST", args: []*node{p.literal()}, target: &typeName{name: name, sizes: []int{3}}}
}

func (p *parser) parenthesised() *node {
	values := enclosedList(p, p.expression)
	if len(values) > 1 {
		return call(opRow, values...)
	}
	if n := values[0]; n.op == "-" && p.is(intervalFields...) {
		return &node{op: opElapsed, args: n.args, names: p.intervalRange()}
	}
	return values[0]
}

// escape reads JDBC's {fn ...}, {d ...}, {t ...} and {ts ...}.
func (p *parser) escape() (n *node) {
	if kind := p.expect("FN", "D", "T", "TS"); kind != "FN" {
		n = p.typedLiteral(map[string]string{"D": "DATE", "T": "TIME", "TS": "TIMESTAMP"}[kind])
	} else if n = p.call(); jdbcNames[n.op] != "" {
		n.op = jdbcNames[n.op]
	}
	p.expect("}")
	return n
}

var jdbcNames = map[string]string{
	"UCASE": "UPPER", "LCASE": "LOWER", "LENGTH": "CHAR_LENGTH", "CONCAT": "||", "IFNULL": "COALESCE", "LOCATE": "POSITION",
	"NOW": "CURRENT_TIMESTAMP", "CURDATE": "CURRENT_DATE", "CURTIME": "LOCALTIME", "LOG": "LN",
}

var intervalFields = []string{"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND"}

func (p *parser) interval() *node {
	minus := p.takeAny("-", "+") == "-"
	n := &node{op: opInterval, args: []*node{p.primary()}}
	if n.names = p.intervalRange(); minus {
		return call(opNegate, n)
	}
	return n
}

// intervalRange returns the first and the last field, as in DAY(3) TO SECOND.
func (p *parser) intervalRange() []string {
	field := func() string {
		name := strings.TrimSuffix(p.peek(0).key, "S")
		if !slices.Contains(intervalFields, name) {
			p.unexpected("a unit such as DAY")
		}
		p.next()
		p.sizes()
		return name
	}
	first := field()
	if p.take("TO") {
		return []string{first, field()}
	}
	return []string{first, first}
}

// cases gives conditions and results in turn, and then the result for ELSE.
func (p *parser) cases() *node {
	var subject *node
	if !p.is("WHEN") {
		subject = p.expression()
	}
	n := call("CASE")
	for p.expect("WHEN"); ; {
		var condition *node
		if subject == nil {
			condition = p.expression()
		} else {
			condition = &node{op: "ANY", text: "=", args: append([]*node{subject}, list(p, p.expression)...)}
		}
		p.expect("THEN")
		if n.args = append(n.args, condition, p.expression()); !p.take("WHEN") {
			break
		}
	}
	otherwise := p.clause("ELSE")
	if p.expect("END"); otherwise == nil {
		otherwise = call("NULL")
	}
	n.args = append(n.args, otherwise)
	return n
}
