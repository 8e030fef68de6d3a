package query

import (
	"errors"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

var errNoShape = errors.New("a value has to be a literal")

// askForValues replaces the samples of a statement that has been adapted.
func (t *table) askForValues(e *edits, rowWise bool) error {
	if len(t.samples) == 0 {
		return nil
	}
	simple := isFlowFile(t.root.child("from_table")) && !t.root.has("cte_map")
	// The tree repeats the subject of a CASE for each WHEN.
	mentions := map[int]int{}
	t.root.visit(func(n node) {
		if simple = simple && !isSubquery(n); n.text("class") == "CONSTANT" {
			mentions[n.number("query_location")]++
		}
	})
	if !simple {
		return errNoShape
	}
	safe, row := map[int]node{}, ""
	note := func(n node) {
		constants, _ := t.constantsAgainstColumn(n, e)
		for _, constant := range constants {
			safe[constant.number("query_location")] = constant
		}
	}
	if where := t.root.child("where_clause"); t.failsInAnyOrder(where, e) {
		where.visit(note)
	}
	if rowWise {
		row = ", " + rowNumber
		for _, item := range t.items {
			// Without an alias, the value is in the column's name.
			if alias := duck.Fold(item.text("alias")); alias == "" {
				continue
			} else if item.text("class") == "CONSTANT" && !slices.ContainsFunc(t.references, func(r reference) bool { return duck.Fold(r.names[0]) == alias }) {
				safe[item.number("query_location")] = item
			}
			item.visit(note)
		}
	}
	for number, location := range t.samples {
		first := t.tokenAt(location)
		continued := first+1 < len(t.tokens) && t.tokens[first+1].kind == plainString
		if safe[location] == nil || mentions[location] > 1 || first < 0 || continued || e.touches(first, first) {
			return errNoShape
		}
		kind := safe[location].child("value").child("type")
		name := kind.text("id")
		if name == "DECIMAL" {
			name = duck.DecimalName(kind.child("type_info").number("width"), kind.child("type_info").number("scale"))
			e.instead[first+1], e.instead[first+2] = "", ""
		}
		e.instead[first] = " (attribute(chr(0) || '" + strconv.Itoa(number) + "'" + row + ")::" + name + ")"
	}
	return nil
}

var (
	textOperators   = words(`~~ !~~ ~~* !~~* ||`)
	numberOperators = words(`+ - * /`)
)

// failsInAnyOrder reports whether a condition fails on the same rows in whatever order DuckDB
// takes its parts, as that order depends on which have literals. So it has one part, or none that can fail.
func (t *table) failsInAnyOrder(where node, e *edits) bool {
	single := true
	where.visit(func(n node) { single = single && n.text("class") != "CONJUNCTION" })
	return single || t.cannotFail(where, e)
}

func (t *table) cannotFail(n node, e *edits) bool {
	switch kind, children := n.text("type"), n.list("children"); kind {
	case "CONJUNCTION_AND", "CONJUNCTION_OR", "OPERATOR_NOT":
		return !slices.ContainsFunc(children, func(child node) bool { return !t.cannotFail(child, e) })
	case "OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL":
		return isColumn(children[0])
	}
	_, sure := t.constantsAgainstColumn(n, e)
	return sure
}

// constantsAgainstColumn returns the constants of a common operation on one column, and whether that is a test that cannot fail.
// SQL gives a literal the type of what it meets. So a string must meet text; a number meets no type that is narrower than its own.
func (t *table) constantsAgainstColumn(n node, e *edits) (constants []node, sure bool) {
	operands, function := operandsOf(n), n.text("function_name")
	if textOperators[function] || numberOperators[function] {
		operands = n.list("children")
	}
	constants = slices.DeleteFunc(slices.Clone(operands), isColumn)
	if len(operands) != len(constants)+1 {
		return nil, false
	}
	location := operands[slices.IndexFunc(operands, isColumn)].number("query_location")
	at := slices.IndexFunc(t.references, func(r reference) bool { return r.location == location })
	if at < 0 {
		return nil, false
	}
	r := &t.references[at]
	column, intoJSON := t.resolve(r)
	first, last, written := t.extent(r)
	if column == nil || intoJSON || !written {
		return nil, false
	}
	isNull := column.Kind == records.Null && function == ""
	forText := !numberOperators[function] && !e.touches(first, last) && (isNull || column.Kind == records.Text && column.Arrow().ID() == arrow.STRING)
	forNumbers := !textOperators[function] && (isNull || column.Kind == records.Number || column.Kind == records.Text)
	for _, constant := range constants {
		kind := constant.child("value").child("type").text("id")
		forText, forNumbers = forText && kind == "VARCHAR", forNumbers && numberTypes[kind]
	}
	if !forText && !forNumbers {
		return nil, false
	}
	return constants, !numberOperators[function] && function != "||" && (forText || column.Kind != records.Text && !e.touches(first, last))
}

func (e *edits) touches(first, last int) bool {
	return e.before[first]+e.instead[first]+e.after[last] != ""
}
