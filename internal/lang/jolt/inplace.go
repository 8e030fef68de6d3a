package jolt

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"penstock/internal/lang/jsontree"
)

// fallback is one key of a default specification.
type fallback struct {
	// keys is nil for a star. Only a lone key is made if it is missing.
	keys  []string
	array bool
	value value
	below []*fallback
}

func compileDefault(spec value) (Transform, error) {
	root := &fallback{value: spec}
	root.compile()
	return func(v value) (value, error) {
		if v.Kind() == jsontree.Null {
			v = jsontree.NewObject()
		}
		return v, root.fill(v)
	}, nil
}

func (f *fallback) compile() {
	if f.value.Kind() != jsontree.Object {
		return
	}
	for _, member := range f.value.Members() {
		key, array := strings.CutSuffix(member.Key, "[]")
		next := &fallback{array: array, value: member.Value}
		if key != "*" {
			next.keys = strings.Split(key, "|")
		}
		next.compile()
		f.below = append(f.below, next)
	}
	// A star has no keys, and so comes last.
	slices.SortStableFunc(f.below, func(a, b *fallback) int { return int(uint16(len(a.keys)-1)) - int(uint16(len(b.keys)-1)) })
}

func (f *fallback) fill(container value) error {
	for _, next := range f.below {
		keys := next.keys
		for i := 0; next.keys == nil && i < container.Len(); i++ {
			keys = append(keys, keyAt(container, i))
		}
		for _, key := range keys {
			if v, found := child(container, key); found || len(next.keys) == 1 {
				if err := next.fillKey(container, key, v); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *fallback) fillKey(container value, key string, v value) error {
	nested := f.value.Kind() == jsontree.Object
	if v.Kind() == jsontree.Null {
		if v = f.value.Clone(); nested {
			v = newContainer(f.array)
		}
		if err := setChild(container, key, v); err != nil {
			return err
		}
	}
	if nested && v.IsContainer() && f.array == (v.Kind() == jsontree.Array) {
		return f.fill(v)
	}
	return nil
}

// removal has no rules if it removes its key.
type removal struct{ *rules[removal] }

func compileRemove(spec value) (Transform, error) {
	root, err := compileRemoval(spec)
	return walking(func(w *walk, v value) value {
		root.apply(w, v)
		return v
	}), err
}

func compileRemoval(spec value) (removal, error) {
	if spec.Kind() != jsontree.Object {
		if spec.Kind() != jsontree.String || strings.TrimSpace(spec.Text()) != "" {
			return removal{}, errors.New(`needs "" or further keys`)
		}
		return removal{}, nil
	}
	r := removal{&rules[removal]{}}
	return r, eachKey(spec, func(key string, below value) error {
		next, err := compileRemoval(below)
		if err != nil {
			return err
		}
		return r.add(compileMatcher, key, next)
	})
}

func (r removal) apply(w *walk, container value) {
	if !container.IsContainer() {
		return
	}
	array, all := container.Kind() == jsontree.Array, slices.Concat(r.literals, r.computed)
	container.DeleteFunc(func(position int, member jsontree.Member) bool {
		if array {
			member.Key = strconv.Itoa(position)
		}
		for _, candidate := range all {
			if _, matched := candidate.match(member.Key, w); matched && candidate.action.rules == nil {
				return true
			} else if matched {
				candidate.action.apply(w, member.Value)
			}
		}
		return false
	})
}

// cardinality makes its value one or many, and then goes on to the keys below.
type cardinality struct {
	wanted string
	rules[*cardinality]
}

func compileCardinality(spec value) (Transform, error) {
	root, err := compileCardinalityNode(spec)
	return walking(root.apply), err
}

func compileCardinalityNode(spec value) (*cardinality, error) {
	c := &cardinality{}
	if spec.Kind() != jsontree.Object {
		if c.wanted = spec.Text(); c.wanted != "ONE" && c.wanted != "MANY" {
			return nil, errors.New(`needs "ONE", "MANY" or further keys`)
		}
		return c, nil
	}
	return c, eachKey(spec, func(key string, below value) error {
		next, err := compileCardinalityNode(below)
		if err != nil {
			return err
		} else if key == "@" {
			c.wanted = next.wanted
			return nil
		}
		return c.add(compileMatcher, key, next)
	})
}

func (c *cardinality) apply(w *walk, v value) value {
	switch array := v.Kind() == jsontree.Array; {
	case c.wanted == "ONE" && array:
		v, _ = child(v, "0")
	case c.wanted == "MANY" && v.Kind() == jsontree.Null:
		v = jsontree.NewArray()
	case c.wanted == "MANY" && !array:
		v = jsontree.NewArray(v)
	}
	for i, member := range v.Members() {
		if r, _ := c.find(keyAt(v, i), w); r != nil {
			v.Members()[i].Value = r.action.apply(w, member.Value)
		}
	}
	return v
}
