package xpath

import "math"

type operator struct {
	sign  string
	apply func(left, right expression) expression
}

// operators go from the loosest to the tightest. A sign comes before one that it starts with.
var operators = [][]operator{
	{{"or", func(left, right expression) expression {
		return ofTruth(func(e *evaluation, at focus) bool { return left.truth(e, at) || right.truth(e, at) })
	}}},
	{{"and", func(left, right expression) expression {
		return ofTruth(func(e *evaluation, at focus) bool { return left.truth(e, at) && right.truth(e, at) })
	}}},
	{
		{"=", comparison(func(a, b float64) bool { return a == b }, func(a, b string) bool { return a == b })},
		{"!=", comparison(func(a, b float64) bool { return a != b }, func(a, b string) bool { return a != b })},
	},
	{
		{"<=", comparison(func(a, b float64) bool { return a <= b }, nil)}, {"<", comparison(func(a, b float64) bool { return a < b }, nil)},
		{">=", comparison(func(a, b float64) bool { return a >= b }, nil)}, {">", comparison(func(a, b float64) bool { return a > b }, nil)},
	},
	{{"+", arithmetic(func(a, b float64) float64 { return a + b })}, {"-", arithmetic(func(a, b float64) float64 { return a - b })}},
	{
		{"*", arithmetic(func(a, b float64) float64 { return a * b })}, {"div", arithmetic(func(a, b float64) float64 { return a / b })},
		{"mod", arithmetic(math.Mod)},
	},
}

func arithmetic(compute func(a, b float64) float64) func(left, right expression) expression {
	return func(left, right expression) expression {
		return ofNumber(func(e *evaluation, at focus) float64 { return compute(left.number(e, at), right.number(e, at)) })
	}
}

// comparison has no test of texts if it is one of order, which is always between numbers.
func comparison(numbers func(a, b float64) bool, texts func(a, b string) bool) func(left, right expression) expression {
	return func(left, right expression) expression {
		either := func(kind valueKind) bool { return left.kind == kind || right.kind == kind }
		if either(truthKind) && (texts != nil || either(nodesKind)) {
			left, right = ofTruth(left.truth), ofTruth(right.truth)
		}
		if texts == nil || either(numberKind) || either(truthKind) {
			return anyPair(operand[float64]{left.nodes, left.number}, operand[float64]{right.nodes, right.number}, parseNumber, numbers)
		}
		return anyPair(operand[string]{left.nodes, left.text}, operand[string]{right.nodes, right.text}, func(text string) string { return text }, texts)
	}
}

// operand is a node set, or else has one value.
type operand[T any] struct {
	nodes nodesFunc
	value func(*evaluation, focus) T
}

// anyPair is true if the test holds for some value of each side.
func anyPair[T any](left, right operand[T], read func(string) T, test func(a, b T) bool) expression {
	if right.nodes == nil && left.nodes == nil {
		return ofTruth(func(e *evaluation, at focus) bool { return test(left.value(e, at), right.value(e, at)) })
	} else if right.nodes == nil {
		return anyPair(right, left, read, func(a, b T) bool { return test(b, a) })
	}
	among := func(e *evaluation, value T, nodes []Node) bool {
		for _, n := range nodes {
			if test(value, read(e.value(n))) {
				return true
			}
		}
		return false
	}
	return ofTruth(func(e *evaluation, at focus) bool {
		if left.nodes == nil {
			value := left.value(e, at)
			return among(e, value, e.take(right.nodes, at))
		}
		start := len(e.stack)
		left.nodes(e, at)
		others := e.take(right.nodes, at)
		nodes := e.stack[start:]
		e.stack = e.stack[:start]
		for _, n := range nodes {
			if e.err == nil && among(e, read(e.value(n)), others) {
				return true
			}
		}
		return false
	})
}
