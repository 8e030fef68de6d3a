package xpath

import (
	"math"
	"slices"
)

// step is an axis, a test and predicates.
type step struct {
	axis axis
	test nodeTest
	// plain are the predicates before the first that depends on a position, and counting are the rest.
	plain, counting []truthFunc
	// enough is the N of an [N] that counting starts with, or else more than any axis has.
	enough int
}

func newStep(a axis, test nodeTest, predicates ...expression) *step {
	s := &step{axis: a, test: test, enough: math.MaxInt}
	for _, p := range predicates {
		if s.counting == nil && !p.counts && p.kind != numberKind {
			s.plain = append(s.plain, p.truth)
			continue
		}
		if s.counting == nil && p.constant && p.kind == numberKind {
			s.enough = int(min(p.number(nil, focus{}), math.MaxInt32))
		}
		s.counting = append(s.counting, p.predicate())
	}
	return s
}

// path takes steps from the nodes that origin pushes.
func path(origin nodesFunc, written []*step) nodesFunc {
	var steps []*step
	for _, s := range written {
		// Unless positions count, //a need not list every node first.
		if last := len(steps) - 1; last >= 0 && steps[last] == everyLevel && s.axis == child && s.counting == nil {
			s.axis, steps = descendant, steps[:last]
		}
		steps = append(steps, s)
	}
	return func(e *evaluation, at focus) {
		start := len(e.stack)
		origin(e, at)
		for _, s := range steps {
			end := len(e.stack)
			if s.counting == nil && end-start > 1 {
				e.walkAll(s, e.stack[start:end])
			} else {
				e.walkEach(s, e.stack[start:end])
			}
			e.stack = append(e.stack[:start], e.stack[end:]...)
			e.order(start)
		}
	}
}

// everyLevel is the step that // stands for.
var everyLevel = newStep(descendantOrSelf, nodeTest{kinds: anyNode})

// walkEach pushes what a step chooses from each node by itself.
func (e *evaluation) walkEach(s *step, origins []Node) {
	bottom := len(e.stack)
	for _, from := range origins {
		start := len(e.stack)
		for at := e.first(s.axis, from); at != none && len(e.stack)-start < s.enough && e.spend(1); at = e.next(s.axis, from, at) {
			if e.passes(at, &s.test) && e.allHold(s.plain, at) {
				e.stack = append(e.stack, at)
			}
		}
		if e.filter(start, s.counting); len(e.stack)-bottom > 2*len(e.nodes) {
			e.order(bottom) // repeats must not fill the memory
		}
	}
}

func (e *evaluation) allHold(predicates []truthFunc, at Node) bool {
	for _, holds := range predicates {
		if !holds(e, focus{node: at}) {
			return false
		}
	}
	return true
}

// walkAll is walkEach for a step in which no position counts. It visits no node twice: an axis
// that meets an earlier one goes on as that did.
func (e *evaluation) walkAll(s *step, origins []Node) {
	if s.axis == preceding {
		origins = origins[len(origins)-1:] // the exception, but the last has all that the others have
	}
	if e.walks++; len(e.passed) < len(e.nodes) || e.walks == 0 {
		e.passed, e.walks = make([]uint32, len(e.nodes)), 1
	}
	start := len(e.stack)
	for _, from := range origins {
		for at := e.first(s.axis, from); at != none && e.passed[at] != e.walks && e.spend(1); at = e.next(s.axis, from, at) {
			if e.passed[at] = e.walks; e.passes(at, &s.test) {
				e.stack = append(e.stack, at)
			}
		}
	}
	e.filter(start, s.plain)
}

// filter keeps those nodes on the stack, from start on, for which the predicates hold in turn.
func (e *evaluation) filter(start int, predicates []truthFunc) {
	for _, holds := range predicates {
		kept, size := start, len(e.stack)-start
		for i := 0; i < size && e.spend(1); i++ {
			if at := e.stack[start+i]; holds(e, focus{at, int32(i + 1), int32(size)}) {
				e.stack[kept] = at
				kept++
			}
		}
		e.stack = e.stack[:kept]
	}
}

// order makes a set of the nodes on the stack from start on.
func (e *evaluation) order(start int) {
	if nodes := e.stack[start:]; len(nodes) > 1 {
		slices.Sort(nodes)
		e.stack = e.stack[:start+len(slices.Compact(nodes))]
	}
}

func union(left, right nodesFunc) nodesFunc {
	return func(e *evaluation, at focus) {
		start := len(e.stack)
		left(e, at)
		right(e, at)
		e.order(start)
	}
}

// filtered counts positions in the whole of a set, as in (//a)[1].
func filtered(nodes nodesFunc, predicate expression) nodesFunc {
	predicates := []truthFunc{predicate.predicate()}
	return func(e *evaluation, at focus) {
		start := len(e.stack)
		nodes(e, at)
		e.filter(start, predicates)
	}
}

func rootOrigin(e *evaluation, _ focus) { e.stack = append(e.stack, 0) }

func ownOrigin(e *evaluation, at focus) { e.stack = append(e.stack, at.node) }
