package jolt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"penstock/internal/lang/jsontree"
	"penstock/internal/lang/suggest"
)

// mode says which keys a modification may write. Its value is the sign that a key can start with to choose it.
type mode byte

const (
	overwrite mode = '+'
	ifNull    mode = '~'
	ifAbsent  mode = '_'
)

func (m mode) allows(v value, found bool) bool {
	return m == overwrite || !found || m == ifNull && v.Kind() == jsontree.Null
}

// modification is what stands under a key: further keys, or ways to make a value, of which the first that gives one counts.
type modification struct {
	mode mode
	// onlyIfFound is set by a question mark after the key.
	onlyIfFound bool
	ways        []lookup

	nested, array bool
	rules[*modification]
}

func modifier(m mode) func(value) (Transform, error) {
	return func(spec value) (Transform, error) {
		root := &modification{mode: m}
		err := root.compile(spec, m)
		return walking(func(w *walk, v value) value {
			if v.Kind() == jsontree.Null {
				v = newContainer(root.array)
				w.frames[0].input = v
			}
			root.children(w, v)
			return v
		}), err
	}
}

func (m *modification) compile(spec value, usual mode) error {
	if m.nested = spec.Kind() == jsontree.Object; !m.nested {
		ways := spec.Members()
		if spec.Len() == 0 {
			ways = []jsontree.Member{{Value: spec}}
		}
		for _, way := range ways {
			compiled, err := compileWay(way.Value)
			if err != nil {
				return err
			}
			m.ways = append(m.ways, compiled)
		}
		return nil
	}
	return eachKey(spec, func(key string, below value) error {
		next := &modification{mode: usual}
		if key != "" && slices.Contains([]mode{overwrite, ifNull, ifAbsent}, mode(key[0])) {
			next.mode, key = mode(key[0]), key[1:]
		}
		if key, next.onlyIfFound = strings.CutSuffix(key, "?"); strings.HasPrefix(key, "[") && strings.HasSuffix(key, "]") {
			m.array, key = true, key[1:len(key)-1]
		}
		if err := next.compile(below, usual); err != nil {
			return err
		}
		return m.add(compileReferring, key, next)
	})
}

func constant(v value) lookup { return func(*walk) (value, bool) { return v, true } }

func compileWay(spec value) (lookup, error) {
	switch text := spec.Text(); {
	case spec.Kind() != jsontree.String:
	case strings.HasPrefix(text, "@"):
		return compileLookup(text)
	case strings.HasPrefix(text, "="):
		return compileCall(text[1:])
	}
	return constant(spec), nil
}

// compileCall reads name(arguments), or a bare name, which is applied to the value in hand.
func compileCall(text string) (lookup, error) {
	name, list, hasArguments := strings.Cut(text, "(")
	run := split
	if plain := functions[strings.TrimSpace(name)]; plain != nil {
		run = func(_ *walk, values []value) (value, bool) { return plain(values) }
	} else if strings.TrimSpace(name) != "split" {
		return nil, fmt.Errorf("unknown function %q; %s", name, suggest.Hint(name, append(slices.Sorted(maps.Keys(functions)), "split")))
	}
	list, closed := strings.CutSuffix(strings.TrimSpace(list), ")")
	if !hasArguments {
		list = "@"
	} else if !closed {
		return nil, errors.New("the call lacks a )")
	}
	var arguments []lookup
	for _, text := range splitTop(list, ',') {
		argument, err := compileArgument(strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, argument)
	}
	return func(w *walk) (value, bool) {
		values := make([]value, len(arguments))
		for i, argument := range arguments {
			v, found := argument(w)
			if !found && len(arguments) == 1 {
				return nil, false
			} else if found {
				values[i] = v
			}
		}
		return run(w, values)
	}, nil
}

func compileArgument(text string) (lookup, error) {
	switch {
	case strings.HasPrefix(text, "@"):
		return compileLookup(text)
	case strings.HasPrefix(text, "="):
		return nil, errors.New("calls cannot be nested; give the inner result a key of its own")
	case len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'':
		return constant(jsontree.NewString(text[1 : len(text)-1])), nil
	case jsontree.IsNumber(text):
		return constant(jsontree.NewNumber(text)), nil
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return constant(jsontree.NewBool(strings.EqualFold(text, "true"))), nil
	default:
		return constant(jsontree.NewString(text)), nil
	}
}

func (m *modification) children(w *walk, container value) {
	if !container.IsContainer() || m.array && container.Kind() != jsontree.Array {
		return
	}
	for _, r := range m.literals {
		if container.Kind() == jsontree.Object || strings.Trim(r.literal, "0123456789") == "" {
			r.action.apply(w, container, w.next(r.literal))
		}
	}
	for i := 0; len(m.computed) > 0 && i < container.Len(); i++ {
		if r, at := m.findComputed(keyAt(container, i), w); r != nil {
			r.action.apply(w, container, at)
		}
	}
}

func (m *modification) apply(w *walk, container value, at *level) {
	v, found := child(container, at.key)
	if at.absent = !found; m.onlyIfFound && !found {
		return
	}
	// A star has nothing to match in a container that was just made, and cannot say of which kind it would be.
	if m.nested && v.Kind() == jsontree.Null && len(m.literals) > 0 && m.mode.allows(v, found) {
		v = newContainer(m.array)
		w.fail(setChild(container, at.key, v))
	}
	w.push(at, v)
	defer w.pop()
	if m.nested {
		m.children(w, v)
	} else if m.mode.allows(v, found) {
		for _, way := range m.ways {
			if made, ok := way(w); ok {
				w.fail(setChild(container, at.key, made.Clone()))
				return
			}
		}
	}
}
