package recordpath

import (
	"slices"
	"strconv"
	"sync/atomic"

	"penstock/internal/lang/jsontext"
)

// expression is a path, a function, a literal or a step.
type expression interface {
	// eval pushes the matches on r.stack. At is what a dot stands for.
	eval(r *Record, at *Field)
}

func (r *Record) push(f *Field) {
	if len(r.stack) >= 4*MaxValues {
		r.fail(errTooMany)
		return
	}
	r.stack = append(r.stack, f)
}

// take evaluates an expression and pops its matches, which last until the next push.
func (r *Record) take(e expression, at *Field) []*Field {
	start := len(r.stack)
	e.eval(r, at)
	matches := r.stack[start:]
	r.stack = r.stack[:start]
	return matches
}

// flatMap replaces each match on the stack, from start on, with those that visit pushes for it.
func (r *Record) flatMap(start int, visit func(*Field)) {
	end := len(r.stack)
	if end == start+1 {
		only := r.stack[start]
		r.stack = r.stack[:start]
		visit(only)
		return
	}
	for i := start; i < end && r.err == nil; i++ {
		visit(r.stack[i])
	}
	r.stack = append(r.stack[:start], r.stack[end:]...)
}

// walk is a series of steps from the record or, if it is relative, from the current field.
type walk struct {
	relative bool
	steps    []expression
}

func (w *walk) eval(r *Record, at *Field) {
	if !w.relative {
		at = r.top
	}
	if len(w.steps) == 0 {
		r.push(at)
		return
	}
	start := len(r.stack)
	w.steps[0].eval(r, at)
	for _, step := range w.steps[1:] {
		r.flatMap(start, func(f *Field) { step.eval(r, f) })
	}
}

// child is /name.
type child struct {
	name word
	// position is where the name was last found.
	position atomic.Int32
}

func (c *child) eval(r *Record, at *Field) {
	guess := int(c.position.Load())
	f, position := r.child(at, c.name.of(r.path.bound), guess)
	if position != guess {
		c.position.Store(int32(position))
	}
	r.push(f)
}

// children is /*, which leaves out nulls.
type children struct{}

func (children) eval(r *Record, at *Field) {
	if at.value.kind != structKind {
		return
	}
	for _, m := range r.open(at) {
		if !r.load(m).value.IsNull() {
			r.push(m)
		}
	}
}

// descendants is //name or, with no name, //*. Both leave out nulls.
type descendants struct{ name *word }

func (d descendants) eval(r *Record, at *Field) {
	if !at.opened && d.name != nil && !jsontext.MayHaveKey(bytesOf(at.value.text), d.name.of(r.path.bound)) {
		return
	}
	for _, m := range r.open(at) {
		if r.load(m).value.IsNull() {
			continue
		}
		if at.value.kind == structKind && (d.name == nil || m.name == d.name.of(r.path.bound)) {
			r.push(m)
		}
		if m.value.IsContainer() {
			d.eval(r, m)
		}
	}
}

// parent is /.. .
type parent struct{}

func (parent) eval(r *Record, at *Field) {
	if at != r.top && at.parent != nil {
		r.push(at.parent)
	}
}

// elements is [*].
type elements struct{}

func (elements) eval(r *Record, at *Field) {
	for _, m := range r.open(at) {
		r.push(r.load(m))
	}
}

// keys is ['a', 'b'].
type keys []word

func (k keys) eval(r *Record, at *Field) {
	if at.value.kind == structKind || at.value.IsNull() {
		for i := range k {
			r.push(r.Child(at, k[i].of(r.path.bound)))
		}
	}
}

// ranges is [0, 2..-1]. Both ends count, and a negative one counts from the end of the array.
type ranges [][2]*literal

func (all ranges) eval(r *Record, at *Field) {
	if at.value.kind != listKind {
		return
	}
	members := r.open(at)
	for _, ends := range all {
		from, to := ends[0].position(r, len(members)), ends[1].position(r, len(members))
		for i := max(from, 0); i <= min(to, len(members)-1); i++ {
			r.push(members[i])
		}
	}
}

// predicate is [test]: it keeps a field for which any result of the test is true.
type predicate struct{ test expression }

func (p predicate) eval(r *Record, at *Field) {
	if slices.ContainsFunc(r.take(p.test, at), func(f *Field) bool { return f.value.isTrue() }) {
		r.push(at)
	}
}

// literal is a string or a number. A ${} with no quotes is a number if it spells one.
type literal struct {
	word
	offset int
	quoted bool
}

func (l *literal) value(r *Record) Value {
	text := l.of(r.path.bound)
	if !l.quoted && (l.slot == nil || isNumber(text)) {
		return Value{kind: numberKind, text: text}
	}
	return Text(text)
}

func (l *literal) eval(r *Record, _ *Field) { r.push(r.make(l.value(r), "value", nil, computed)) }

func (l *literal) position(r *Record, length int) int {
	text := l.of(r.path.bound)
	n, err := strconv.Atoi(text)
	if err != nil {
		r.fail(errorAt(r.path.source, l.offset, "the index %.40q is not a whole number", text))
	}
	if n < 0 {
		return length + n
	}
	return n
}
