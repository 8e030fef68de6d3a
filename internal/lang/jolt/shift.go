package jolt

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"penstock/internal/lang/jsontree"
)

// shift is what stands under a key: further keys, or the places to write to.
type shift struct {
	leaf    bool
	targets []target

	specials []special
	rules[*shift]
	// inInputOrder is set when a computed key could match a literal one; otherwise the literals go first.
	inInputOrder bool
}

type target struct {
	source string
	steps  []step
}

// special is a key that matches nothing, but makes a value: @, $ or #.
type special struct {
	make  func(*walk) (value, *level, bool)
	below *shift
}

func compileShift(spec value) (Transform, error) {
	root, err := compileShiftNode(spec)
	return walking(func(w *walk, input value) value {
		s := shifting{walk: w, output: jsontree.NewArray(nil)}
		s.children(root, input)
		return s.output.Members()[0].Value
	}), err
}

func compileShiftNode(spec value) (*shift, error) {
	n := &shift{leaf: spec.Kind() != jsontree.Object}
	if n.leaf {
		return n, n.compileTargets(spec)
	}
	err := eachKey(spec, func(key string, below value) error {
		node, err := compileShiftNode(below)
		if err != nil {
			return err
		}
		if key == "" || !strings.ContainsAny(key[:1], "@$#") {
			return n.add(compileReferring, key, node)
		}
		made, err := compileSpecial(key)
		n.specials = append(n.specials, special{made, node})
		return err
	})
	n.inInputOrder = slices.ContainsFunc(n.computed, func(c *rule[*shift]) bool {
		return c.stars == nil || slices.ContainsFunc(n.literals, func(l *rule[*shift]) bool { return c.stars.MatchString(l.literal) })
	})
	return n, err
}

func (n *shift) compileTargets(spec value) error {
	paths := spec.Members()
	if spec.Kind() == jsontree.Null {
		return nil
	} else if spec.Kind() != jsontree.Array {
		paths = []jsontree.Member{{Value: spec}}
	}
	for _, path := range paths {
		if path.Value.Kind() != jsontree.String {
			return errors.New("needs the path to write to, a list of paths, or null")
		}
		steps, err := compilePath(path.Value.Text())
		if err != nil {
			return err
		}
		n.targets = append(n.targets, target{path.Value.Text(), steps})
	}
	return nil
}

func compileSpecial(key string) (func(*walk) (value, *level, bool), error) {
	named := func(w *walk, name string, ok bool) (value, *level, bool) {
		return jsontree.NewString(name), w.next(name), ok
	}
	switch key[0] {
	case '#':
		text := strings.TrimPrefix(key, "#")
		if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
			text = text[1 : len(text)-1]
		}
		text = unescape(text)
		return func(w *walk) (value, *level, bool) { return named(w, text, true) }, nil
	case '$':
		reference, rest := compileReference(key)
		if rest != "" {
			return nil, errors.New(`is not $, $1 or $(1,2); write \\$ for a name that starts with one`)
		}
		return func(w *walk) (value, *level, bool) {
			name, ok := reference(w)
			return named(w, name, ok)
		}, nil
	default:
		find, err := compileLookup(key)
		return func(w *walk) (value, *level, bool) {
			v, found := find(w)
			return v, w.frames[len(w.frames)-1].level, found
		}, err
	}
}

type shifting struct {
	*walk
	// output has the result as its only element.
	output value
}

func (s *shifting) apply(n *shift, at *level, input value, counts bool) {
	s.push(at, input)
	for _, t := range n.targets {
		if err := s.write(t.steps, input); err != nil {
			s.fail(fmt.Errorf("writing to %q: %w", t.source, err))
		}
	}
	if !n.leaf {
		s.children(n, input)
	}
	if s.pop(); counts {
		s.frames[len(s.frames)-1].matches++
	}
}

func (s *shifting) children(n *shift, input value) {
	for _, sp := range n.specials {
		if v, at, ok := sp.make(s.walk); ok {
			s.apply(sp.below, at, v, !sp.below.leaf)
		}
	}
	if !input.IsContainer() {
		// A key under a scalar matches its text.
		if r, at := n.find(input.Text(), s.walk); r != nil && input.Kind() != jsontree.Null {
			s.apply(r.action, at, nil, true)
		}
		return
	}
	if !n.inInputOrder {
		for _, r := range n.literals {
			if v, found := child(input, r.literal); found {
				s.apply(r.action, s.next(r.literal), v, true)
			}
		}
	}
	for i := 0; len(n.computed) > 0 && i < input.Len() && s.err == nil; i++ {
		if r, at := n.find(keyAt(input, i), s.walk); r != nil && (n.inInputOrder || !r.isLiteral()) {
			s.apply(r.action, at, input.View(i), true)
		}
	}
}

// write puts data at a path. A second value at one place makes a list.
func (s *shifting) write(steps []step, data value) error {
	keys := make([]string, 0, 8)
	for _, st := range steps {
		key, ok := st.key(s.walk)
		if !ok {
			return nil
		}
		keys = append(keys, key)
	}
	container, key := s.output, "0"
	for i, st := range steps {
		next, _ := child(container, key)
		if next.Kind() == jsontree.Null {
			next = newContainer(st.array)
			if err := setChild(container, key, next); err != nil {
				return err
			}
		} else if !next.IsContainer() || st.array != (next.Kind() == jsontree.Array) {
			return fmt.Errorf("the path needs %s where %s has been written", newContainer(st.array).Kind(), next.Kind())
		}
		if container, key = next, keys[i]; st.appends {
			key = strconv.Itoa(container.Len())
		}
	}
	switch earlier, _ := child(container, key); earlier.Kind() {
	case jsontree.Null:
		return setChild(container, key, data.Clone())
	case jsontree.Array:
		earlier.Add(data.Clone())
		return nil
	default:
		return setChild(container, key, jsontree.NewArray(earlier, data.Clone()))
	}
}
