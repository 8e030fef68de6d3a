package recordpath

import (
	"bytes"
	"errors"
	"strings"
	"unicode"

	"penstock/internal/lang/jsontext"
	"penstock/internal/lang/pattern"
)

var tests = map[string]*function{
	"contains":      searching(strings.Contains),
	"startsWith":    searching(strings.HasPrefix),
	"endsWith":      searching(strings.HasSuffix),
	"containsRegex": matching((*pattern.Pattern).Find),
	"matchesRegex":  matching((*pattern.Pattern).Matches),
	"isEmpty":       checking(func(v Value) bool { return v.text == "" }),
	"isBlank":       checking(func(v Value) bool { return strings.TrimFunc(v.text, unicode.IsSpace) == "" }),
	"not": {usage: "test", test: true, build: func(c *call) evaluator {
		if !isTest(c.args[0]) {
			c.reject(c.offset, errors.New("needs a comparison or a test, such as not(isEmpty(/name))"))
		}
		return c.each(takeNull, func(_ *Record, _ *Field, v Value) (Value, error) { return Bool(!v.isTrue()), nil })
	}},
}

func isTest(e expression) bool {
	if c, ok := e.(*call); ok {
		return functions[c.name].test
	}
	_, ok := e.(*comparison)
	return ok
}

func checking(holds func(Value) bool) *function {
	return &function{usage: "value", test: true, build: func(c *call) evaluator {
		return c.each(takeNull, func(_ *Record, _ *Field, v Value) (Value, error) { return Bool(holds(v)), nil })
	}}
}

func searching(holds func(text, search string) bool) *function {
	return &function{usage: "text, search", test: true, build: func(c *call) evaluator {
		return c.each(takeNull, func(r *Record, at *Field, v Value) (Value, error) {
			search := c.first(r, at, 1)
			return Bool(!v.IsNull() && !search.IsNull() && holds(v.String(), search.String())), nil
		})
	}}
}

func matching(holds func(*pattern.Pattern, string) (bool, error)) *function {
	return &function{usage: "text, pattern", test: true, build: func(c *call) evaluator {
		search := patternAt(c, 1)
		return c.each(takeNull, func(r *Record, at *Field, v Value) (Value, error) {
			p, found, err := search(r, at)
			if found = found && !v.IsNull(); found {
				found, err = holds(p, v.String())
			}
			return Bool(found), err
		})
	}}
}

// comparison tests each match on the left against the first value on the right. With none there, it has no result.
type comparison struct {
	operator    string
	left, right expression
}

func (c *comparison) eval(r *Record, at *Field) {
	var right Value
	for _, f := range r.take(c.right, at) {
		if right = r.Value(f); !right.IsNull() {
			break
		}
	}
	if right.IsNull() {
		return
	}
	start := len(r.stack)
	c.left.eval(r, at)
	for i, f := range r.stack[start:] {
		r.stack[start+i] = r.make(Bool(c.holds(r.Value(f), right)), f.name, nil, computed)
	}
}

func (c *comparison) holds(left, right Value) bool {
	switch {
	case left.IsNull():
		return false
	case c.operator == "=":
		return equal(left, right)
	case c.operator == "!=":
		return !equal(left, right)
	}
	order, ok := compare(left, right)
	return ok && (order < 0 && c.operator[0] == '<' || order > 0 && c.operator[0] == '>' || order == 0 && len(c.operator) == 2)
}

// equal compares numbers and times by value, and all else by its text.
func equal(a, b Value) bool {
	// A format such as CSV makes text of a whole column for the sake of one value in it.
	maybeNumber := func(v Value) bool { return v.kind == numberKind || v.declared != nil && v.declared.Untyped }
	switch {
	case a.kind == boolKind || b.kind == boolKind:
		return strings.EqualFold(a.text, b.text)
	case a.kind.temporal() || b.kind.temporal(), a.kind == numberKind && maybeNumber(b), b.kind == numberKind && maybeNumber(a):
		if order, ok := compare(a, b); ok {
			return order == 0
		}
	}
	return a.String() == b.String()
}

// compare orders numbers, text that spells them, and times, which compare with ISO 8601 text or with milliseconds.
func compare(a, b Value) (order int, ok bool) {
	if a.kind.temporal() || b.kind.temporal() {
		x, xOK := a.Time()
		if y, yOK := b.Time(); xOK && yOK {
			return x.Compare(y), true
		}
	}
	x, xOK := a.number()
	y, yOK := b.number()
	if !xOK || !yOK {
		return 0, false
	}
	return x.compare(y), true
}

// SameJSON reports whether JSON spells two values alike, but for the escapes in keys.
func (v Value) SameJSON(other Value) bool {
	if v.kind == other.kind && v.text == other.text {
		return true
	}
	var a, b [64]byte
	if v.IsContainer() && other.IsContainer() {
		return bytes.Equal(jsontext.AppendRespelled(a[:0], bytesOf(v.text), false), jsontext.AppendRespelled(b[:0], bytesOf(other.text), false))
	}
	return bytes.Equal(v.AppendJSON(a[:0]), other.AppendJSON(b[:0]))
}
