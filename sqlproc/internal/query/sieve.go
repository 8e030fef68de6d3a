package query

import (
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// sieve is the part of a WHERE clause that a block can decide itself: comparisons of columns
// with constants. The rows that it drops are never converted for DuckDB.
type sieve struct {
	// conditions are those that the clause starts with, so that none is spared an error that would come before them.
	conditions []condition
	// complete says that the clause has no others.
	complete bool
}

// condition is a test, or else all or any of its parts. NOT has been pushed down to the tests.
type condition struct {
	test  *records.Test
	parts []condition
	any   bool
}

// maxListed is where DuckDB's join beats testing for the items of an IN list one by one.
const maxListed = 8

func (t *table) newSieve(conn *duck.Conn, e *edits) (s sieve) {
	root := t.root
	if root.text("type") != "SELECT_NODE" || !isFlowFile(root.child("from_table")) || root.has("cte_map", "sample") || root.child("from_table").has("sample") {
		return s
	}
	alone := true
	if root.visit(func(n node) { alone = alone && !isSubquery(n) }); !alone {
		return s // another scan of FLOWFILE wants other rows
	}
	if root["where_clause"] != nil && e.changesTypes() {
		var err error
		if root, err = parse(conn, t.dialect, e.String(), func(string) bool { return false }); err != nil {
			return s
		}
	}
	for _, n := range conjuncts(root.child("where_clause")) {
		c, ok := t.condition(n, false)
		if !ok {
			return s
		}
		s.conditions = append(s.conditions, c)
	}
	s.complete = true
	return s
}

func (e *edits) changesTypes() bool { return len(e.before)+len(e.after)+len(e.instead) > 0 }

func conjuncts(n node) []node {
	if n.text("type") == "CONJUNCTION_AND" {
		return n.list("children")
	} else if n == nil {
		return nil
	}
	return []node{n}
}

const present = records.Less | records.Equal | records.Greater

var comparisons = map[string]records.Outcome{
	"COMPARE_EQUAL": records.Equal, "COMPARE_NOTEQUAL": records.Less | records.Greater,
	"COMPARE_LESSTHAN": records.Less, "COMPARE_LESSTHANOREQUALTO": records.Less | records.Equal,
	"COMPARE_GREATERTHAN": records.Greater, "COMPARE_GREATERTHANOREQUALTO": records.Greater | records.Equal,
}

// condition translates n or, if negated, NOT n.
func (t *table) condition(n node, negated bool) (c condition, ok bool) {
	ok = true
	add := func(part condition, known bool) { c.parts, ok = append(c.parts, part), ok && known }
	switch kind, operands, children := n.text("type"), operandsOf(n), n.list("children"); kind {
	case "OPERATOR_NOT":
		return t.condition(children[0], !negated)
	case "CONJUNCTION_AND", "CONJUNCTION_OR":
		c.any = (kind == "CONJUNCTION_OR") != negated
		for _, child := range children {
			add(t.condition(child, negated))
		}
	case "OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL":
		if c.test = t.newTest(children[0], records.Missing); c.test != nil && (kind == "OPERATOR_IS_NULL") == negated {
			c.test.Passes = present
		}
		return c, c.test != nil
	case "COMPARE_BETWEEN":
		c.any = negated
		add(t.comparison(operands[0], operands[1], records.Greater|records.Equal, negated))
		add(t.comparison(operands[0], operands[2], records.Less|records.Equal, negated))
	case "COMPARE_IN", "COMPARE_NOT_IN":
		negated = negated != (kind == "COMPARE_NOT_IN")
		c.any, ok = !negated, len(operands) <= 1+maxListed
		for i := 1; i < len(operands) && ok; i++ {
			add(t.comparison(operands[0], operands[i], records.Equal, negated))
		}
	default:
		if comparisons[kind] == 0 || len(operands) != 2 {
			return c, false
		}
		return t.comparison(operands[0], operands[1], comparisons[kind], negated)
	}
	return c, ok
}

func (t *table) comparison(column, constant node, passes records.Outcome, negated bool) (_ condition, ok bool) {
	if !isColumn(column) {
		column, constant = constant, column
		passes = passes&records.Equal | passes&records.Less<<2 | passes&records.Greater>>2
	}
	if negated {
		passes ^= present
	}
	test := t.newTest(column, passes)
	if test == nil || constant.text("class") != "CONSTANT" || constant.child("value")["is_null"] != false {
		return condition{}, false
	}
	if test.Field.Kind == records.Text {
		test.Text, ok = stringValue(constant)
	} else {
		test.Number, test.Scale, ok = exactValue(constant.child("value"))
	}
	return condition{test: test}, ok
}

func exactValue(value node) (number int64, scale int, ok bool) {
	digits, isNumber := value["value"].(float64)
	kind := value.child("type")
	exact := slices.Contains([]string{"INTEGER", "BIGINT", "DECIMAL"}, kind.text("id"))
	// Larger ones may have lost digits in the tree.
	return int64(digits), max(0, kind.child("type_info").number("scale")), exact && isNumber && math.Abs(digits) < 1e15
}

// newTest returns nil unless n is a column of text or exact numbers.
func (t *table) newTest(n node, passes records.Outcome) *records.Test {
	names := n.texts("column_names")
	if len(names) == 2 && duck.Fold(names[0]) == aliasOf(t.root.child("from_table")) && memberIndex(&t.Type, names[0]) < 0 {
		names = names[1:]
	}
	if !isColumn(n) || len(names) != 1 || isHidden(names[0]) || memberIndex(&t.Type, names[0]) < 0 {
		return nil
	}
	field := t.Fields[memberIndex(&t.Type, names[0])]
	if id := field.Arrow().ID(); field.Kind != records.Text && id != arrow.INT64 && id != arrow.DECIMAL128 {
		return nil
	}
	return &records.Test{Field: field, Passes: passes}
}

// sieving is the memory for applying a sieve to one block.
type sieving struct {
	block records.Selective
	// lists has one for each level of conditions.
	lists [][]int32
}

var sievings = sync.Pool{New: func() any { return new(sieving) }}

// apply returns the rows that may pass, in the memory of work, and whether they all do.
func (s *sieve) apply(work *sieving, block records.Block, rows []int32) (_ []int32, decided bool) {
	if len(s.conditions) == 0 {
		return rows, s.complete
	}
	defer func() { work.block = nil }()
	if work.block, decided = block.(records.Selective); decided {
		if kept, ok := work.keep(&condition{parts: s.conditions}, work.list(0, len(rows)), rows, 1); ok {
			return kept, s.complete
		}
	}
	return rows, false
}

func (w *sieving) list(level, size int) []int32 {
	for len(w.lists) <= level {
		w.lists = append(w.lists, nil)
	}
	w.lists[level] = slices.Grow(w.lists[level][:0], size)
	return w.lists[level]
}

// keep is records.Selective.Select for a condition. Rows rise.
func (w *sieving) keep(c *condition, out, rows []int32, level int) (_ []int32, ok bool) {
	switch {
	case len(rows) == 0:
		return out, true
	case c.test != nil:
		return w.block.Select(out, rows, c.test)
	case !c.any:
		for i := range c.parts {
			if rows, ok = w.keep(&c.parts[i], out, rows, level); !ok {
				return nil, false
			}
		}
		return rows, true
	}
	first, span := rows[0], int(rows[len(rows)-1]-rows[0])+1
	passed := w.list(level, span)[:span]
	clear(passed)
	for i := range c.parts {
		some, ok := w.keep(&c.parts[i], w.list(level+1, len(rows)), rows, level+2)
		if !ok {
			return nil, false
		}
		for _, row := range some {
			passed[row-first] = 1
		}
	}
	out, count := out[:len(rows)], 0
	for _, row := range rows {
		out[count], count = row, count+int(passed[row-first])
	}
	return out[:count], true
}
