// Package jsonpath evaluates JSON paths in the dialect of Jayway's JsonPath, which NiFi uses.
package jsonpath

import (
	"errors"

	"penstock/internal/lang/jsontree"
)

// ErrNotFound says that a path leads nowhere in a document.
var ErrNotFound = errors.New("the path was not found")

// Path is a compiled path. It is safe for concurrent use on separate documents.
type Path struct {
	source string
	// relative is set for a path in a filter that starts at the current element.
	relative bool
	steps    []step
	function *call
}

type stepKind uint8

const (
	byName stepKind = iota
	byIndex
	bySlice
	byWildcard
	byFilter
)

type step struct {
	kind stepKind
	// deep applies the step at every level below, as after two dots.
	deep     bool
	names    []string
	indexes  []int
	from, to int
	filter   condition
}

// match is a value and where it lies. The root, and a value that was made up, have no parent.
type match struct {
	value, parent *jsontree.Value
	position      int
}

func (p *Path) String() string { return p.source }

// Definite reports whether the path can choose only one value. Any other path gives an array of what it chose.
func (p *Path) Definite() bool {
	for i := range p.steps {
		if !p.definiteAt(i) {
			return false
		}
	}
	return true
}

func (p *Path) definiteAt(i int) bool {
	s := &p.steps[i]
	return !s.deep && (s.kind == byIndex && len(s.indexes) == 1 || s.kind == byName && (len(s.names) == 1 || i == len(p.steps)-1))
}

// Read returns what the path chooses, which may be part of root. It is ErrNotFound if a definite path, or
// the definite start of another, leads nowhere.
func (p *Path) Read(root *jsontree.Value) (*jsontree.Value, error) { return p.read(root, root) }

func (p *Path) read(root, current *jsontree.Value) (*jsontree.Value, error) {
	if !p.relative {
		current = root
	}
	e := evaluation{Path: p, root: root, reading: true}
	e.matches = e.few[:0]
	e.walk(0, match{value: current}, true)
	definite := p.Definite()
	switch {
	case e.err != nil:
		return nil, e.err
	case definite && len(e.matches) == 0:
		return nil, ErrNotFound
	case definite && p.function == nil:
		return e.matches[0].value, nil
	case definite:
		return p.function.apply(root, e.matches[0].value)
	}
	values := jsontree.NewArray()
	for _, m := range e.matches {
		values.Add(m.value)
	}
	if p.function != nil {
		return p.function.applyToMany(root, values)
	}
	return values, nil
}

type evaluation struct {
	*Path
	root *jsontree.Value
	// reading makes one object of several names at the end of the path, and leaves out where matches lie.
	reading bool
	matches []match
	few     [1]match
	visits  int
	err     error
}

// maxVisits stops a path such as $..*..*..*, whose results grow as a power of the depth.
const maxVisits = 50_000_000

// walk applies the steps from i on. While strict, only definite steps have been taken.
func (e *evaluation) walk(i int, at match, strict bool) {
	if e.visits++; e.visits > maxVisits && e.err == nil {
		e.err = errors.New("the path visits more than 50 million values; use fewer .. steps")
	}
	switch {
	case e.err != nil:
	case i == len(e.steps):
		e.matches = append(e.matches, at)
	case e.steps[i].deep:
		e.descend(i, at)
	case !e.apply(i, at, strict && e.definiteAt(i)) && strict:
		e.err = ErrNotFound
	}
}

func (e *evaluation) descend(i int, at match) {
	if e.visits++; !at.value.IsContainer() || e.err != nil {
		return
	}
	switch s := &e.steps[i]; {
	case s.kind == byName && at.value.Lacks(s.names[0]):
		return
	case s.kind == byFilter:
		e.keepIf(i, at)
	case s.kind != byName || hasAll(at.value, s.names):
		e.apply(i, at, false)
	}
	for position := range at.value.Members() {
		e.descend(i, e.member(at.value, position))
	}
}

func (e *evaluation) member(container *jsontree.Value, position int) match {
	if e.reading {
		return match{value: container.View(position)}
	}
	return match{container.Members()[position].Value, container, position}
}

func hasAll(object *jsontree.Value, names []string) bool {
	for _, name := range names {
		if object.Find(name) < 0 {
			return false
		}
	}
	return true
}

func (e *evaluation) keepIf(i int, at match) {
	if keep, err := e.steps[i].filter(e.root, at.value); err != nil {
		e.err = err
	} else if keep {
		e.walk(i+1, at, false)
	}
}

// apply takes one step, and reports whether the value was one that the step can be taken from.
func (e *evaluation) apply(i int, at match, strict bool) bool {
	s, v := &e.steps[i], at.value
	members := v.Members()
	enter := func(position int) {
		if 0 <= position && position < len(members) {
			e.walk(i+1, e.member(v, position), strict)
		}
	}
	fromEnd := func(index int) int {
		if index < 0 {
			return index + len(members)
		}
		return index
	}
	switch {
	case s.kind == byWildcard:
		for position := range members {
			enter(position)
		}
	case s.kind == byFilter && v.Kind() == jsontree.Object:
		e.keepIf(i, at)
	case s.kind == byName && v.Kind() == jsontree.Object:
		if len(s.names) > 1 && i == len(e.steps)-1 && e.reading {
			e.walk(i+1, match{value: choose(v, s.names)}, strict)
			break
		}
		for _, name := range s.names {
			position := v.Find(name)
			if position < 0 && strict {
				return false
			}
			enter(position)
		}
	case s.kind == byName || v.Kind() != jsontree.Array:
		return false
	case s.kind == byIndex:
		for _, index := range s.indexes {
			enter(fromEnd(index))
		}
	case s.kind == bySlice:
		for position := max(fromEnd(s.from), 0); position < min(fromEnd(s.to), len(members)); position++ {
			enter(position)
		}
	default:
		for position := range members {
			e.keepIf(i, e.member(v, position))
		}
	}
	return true
}

func choose(object *jsontree.Value, names []string) *jsontree.Value {
	chosen := jsontree.NewObject()
	for _, name := range names {
		if value, found := object.Get(name); found {
			chosen.Put(name, value)
		}
	}
	return chosen
}
