package xpath

import (
	"math"
	"strconv"
	"strings"

	"penstock/internal/lang/xmltext"
)

type (
	// nodesFunc pushes distinct nodes in the order of the document.
	nodesFunc  func(*evaluation, focus)
	textFunc   func(*evaluation, focus) string
	numberFunc func(*evaluation, focus) float64
	truthFunc  func(*evaluation, focus) bool
)

type valueKind uint8

const (
	nodesKind valueKind = iota
	textKind
	numberKind
	truthKind
)

// expression gives its value as each type that it can be converted to. Only a node set has nodes.
type expression struct {
	kind   valueKind
	nodes  nodesFunc
	text   textFunc
	number numberFunc
	truth  truthFunc
	// constant marks a literal, which needs no evaluation. Counts says that the value depends on position() or last().
	constant, counts bool
}

func ofNodes(nodes nodesFunc) expression {
	x := ofText(func(e *evaluation, at focus) string {
		if found := e.take(nodes, at); len(found) > 0 {
			return e.value(found[0])
		}
		return ""
	})
	x.kind, x.nodes, x.truth = nodesKind, nodes, func(e *evaluation, at focus) bool { return len(e.take(nodes, at)) > 0 }
	return x
}

func ofText(text textFunc) expression {
	return expression{
		kind: textKind, text: text,
		number: func(e *evaluation, at focus) float64 { return parseNumber(text(e, at)) },
		truth:  func(e *evaluation, at focus) bool { return text(e, at) != "" },
	}
}

func ofNumber(number numberFunc) expression {
	return expression{
		kind: numberKind, number: number,
		text:  func(e *evaluation, at focus) string { return formatNumber(number(e, at)) },
		truth: func(e *evaluation, at focus) bool { return math.Abs(number(e, at)) > 0 },
	}
}

func ofTruth(truth truthFunc) expression {
	return expression{
		kind: truthKind, truth: truth,
		text: func(e *evaluation, at focus) string { return strconv.FormatBool(truth(e, at)) },
		number: func(e *evaluation, at focus) float64 {
			if truth(e, at) {
				return 1
			}
			return 0
		},
	}
}

// madeOf marks x as depending on a position if one of its operands does.
func (x expression) madeOf(operands ...expression) expression {
	for _, operand := range operands {
		x.counts = x.counts || operand.counts
	}
	return x
}

// predicate takes a number for a position.
func (x expression) predicate() truthFunc {
	if x.kind != numberKind {
		return x.truth
	}
	return func(e *evaluation, at focus) bool { return x.number(e, at) == float64(at.position) }
}

// parseNumber also takes an exponent and a plus sign, as later versions of XPath do.
func parseNumber(text string) float64 {
	text = strings.TrimFunc(text, isBlank)
	if text == "" || strings.ContainsFunc(text, func(c rune) bool { return c > '9' && c != 'e' && c != 'E' }) {
		return math.NaN()
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil && n == 0 {
		return math.NaN()
	}
	return n
}

func isBlank(c rune) bool { return c <= ' ' && xmltext.IsBlank(byte(c)) }

func formatNumber(n float64) string {
	switch {
	case n == 0:
		return "0"
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}
