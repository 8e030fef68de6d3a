// Package jsontree holds a JSON document for reading and changing, keeping key order and the digits of numbers.
// Containers are taken apart only when they are looked into, so a Value is for one goroutine at a time.
package jsontree

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
	"unsafe"

	"penstock/internal/lang/jsontext"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 100

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

var kindByFirstByte = func() (kinds [256]Kind) {
	for _, c := range "-0123456789" {
		kinds[c] = Number
	}
	kinds['t'], kinds['f'], kinds['"'], kinds['['], kinds['{'] = Bool, Bool, String, Array, Object
	return kinds
}()

// Value is a JSON value. A nil *Value is null.
type Value struct {
	// text is the value as written; nil once a container has been taken apart.
	text    []byte
	kind    Kind
	members []Member
	// index speeds up look-ups in a large object.
	index map[string]int
}

// Member is an entry of an object, or an element of an array, which has no key.
type Member struct {
	Key   string
	Value *Value
}

// Parse checks one JSON value. The result and its keys point into text, which must not change while they are used.
func Parse(text []byte) (*Value, error) {
	start := jsontext.SkipSpace(text, 0)
	end, err := jsontext.SkipValue(text, start, MaxDepth)
	if after := jsontext.SkipSpace(text, end); err == nil && after < len(text) {
		err = &jsontext.Error{Offset: after, Cause: "more text follows the JSON value; for JSON lines, split the lines first or use a record processor"}
	}
	if err == nil && !utf8.Valid(text) {
		err = &jsontext.Error{Offset: firstInvalid(text), Cause: "this is not UTF-8; save the JSON as UTF-8"}
	}
	if err != nil {
		before := text[:err.Offset]
		column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		return nil, fmt.Errorf("not valid JSON: line %d, column %d: %w", bytes.Count(before, []byte{'\n'})+1, column, err)
	}
	return Valid(text[start:end]), nil
}

// Valid is Parse for text that is known to be one JSON value, with no white space around it.
func Valid(text []byte) *Value { return &Value{text: text, kind: kindByFirstByte[text[0]]} }

func firstInvalid(text []byte) (offset int) {
	for {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

// NewString returns a string.
func NewString(text string) *Value {
	return &Value{text: jsontext.AppendQuoted(make([]byte, 0, len(text)+2), []byte(text)), kind: String}
}

// NewNumber returns a number with these digits, which must be valid JSON.
func NewNumber(digits string) *Value { return &Value{text: []byte(digits), kind: Number} }

// NewInt returns a whole number.
func NewInt(n int) *Value { return NewNumber(strconv.Itoa(n)) }

// NewBool returns true or false.
func NewBool(b bool) *Value { return &Value{text: strconv.AppendBool(nil, b), kind: Bool} }

// NewObject returns an empty object.
func NewObject() *Value { return &Value{kind: Object} }

// NewArray returns an array of these elements.
func NewArray(elements ...*Value) *Value {
	v := &Value{kind: Array, members: make([]Member, len(elements))}
	for i, element := range elements {
		v.members[i].Value = element
	}
	return v
}

// Kind returns the type of v.
func (v *Value) Kind() Kind {
	if v == nil {
		return Null
	}
	return v.kind
}

// IsContainer reports whether v is an array or an object.
func (v *Value) IsContainer() bool { return v.Kind() >= Array }

// Members returns the entries or elements of v, whose values the caller may replace. A scalar has none.
func (v *Value) Members() []Member {
	if !v.IsContainer() {
		return nil
	}
	if v.text != nil {
		v.open()
	}
	return v.members
}

// open allocates for a few members at a time, so that a small container takes only what it needs.
func (v *Value) open() {
	var keys, texts [16][]byte
	for items, more := jsontext.Walk(v.text), true; more; {
		count := 0
		for ; count < len(keys) && more; count++ {
			if more = items.Next(); !more {
				break
			}
			keys[count], texts[count] = items.Key, items.Value
		}
		values := make([]Value, count)
		if v.members == nil {
			v.members = make([]Member, 0, count)
		}
		for i := range values {
			values[i].text, values[i].kind = texts[i], kindByFirstByte[texts[i][0]]
			member := Member{Value: &values[i]}
			if keys[i] != nil {
				key := jsontext.Plain(keys[i])
				member.Key = unsafe.String(unsafe.SliceData(key), len(key))
			}
			v.members = append(v.members, member)
		}
	}
	v.text = nil
}

// View returns a member's value for reading only. What is taken apart of it is not kept in a large container.
func (v *Value) View(position int) *Value {
	value := v.Members()[position].Value
	if len(v.members) > 64 && value.IsContainer() && value.text != nil {
		return value.Clone()
	}
	return value
}

// Lacks is a quick test that no object in v, at any depth, has a key. If it reports false, one may.
func (v *Value) Lacks(key string) bool {
	return v != nil && v.text != nil && !jsontext.MayHaveKey(v.text, key)
}

// Written returns v as JSON, with the white space that it had unless it has been taken apart.
func (v *Value) Written() []byte {
	if v != nil && v.text != nil {
		return v.text
	}
	return v.Append(nil)
}

// Len returns the number of members.
func (v *Value) Len() int { return len(v.Members()) }

// Find returns the position of a key in an object, or -1. Of repeated keys the last counts.
func (v *Value) Find(key string) int {
	if v.Kind() != Object {
		return -1
	}
	members := v.Members()
	if len(members) <= 64 {
		i := len(members) - 1
		for i >= 0 && members[i].Key != key {
			i--
		}
		return i
	}
	if v.index == nil {
		v.index = make(map[string]int, len(members))
		for i, member := range members {
			v.index[member.Key] = i
		}
	}
	if i, found := v.index[key]; found {
		return i
	}
	return -1
}

// Get returns the value of a key in an object.
func (v *Value) Get(key string) (value *Value, found bool) {
	if i := v.Find(key); i >= 0 {
		return v.members[i].Value, true
	}
	return nil, false
}

// Put sets a key of an object. A new key goes last.
func (v *Value) Put(key string, value *Value) {
	if i := v.Find(key); i >= 0 {
		v.members[i].Value = value
		return
	}
	if v.index != nil {
		v.index[key] = len(v.members)
	}
	v.add(Member{key, value})
}

// Add appends an element to an array.
func (v *Value) Add(element *Value) { v.add(Member{Value: element}) }

func (v *Value) add(member Member) {
	if cap(v.Members()) == 0 {
		v.members = make([]Member, 0, 4)
	}
	v.members = append(v.members, member)
}

// DeleteFunc removes the members that drop selects.
func (v *Value) DeleteFunc(drop func(position int, member Member) bool) {
	position := -1
	v.members, v.index = slices.DeleteFunc(v.Members(), func(member Member) bool {
		position++
		return drop(position, member)
	}), nil
}

// SortFunc reorders the members.
func (v *Value) SortFunc(compare func(a, b Member) int) {
	slices.SortStableFunc(v.Members(), compare)
	v.index = nil
}

// Clone returns a copy that can be changed without changing v.
func (v *Value) Clone() *Value {
	if !v.IsContainer() {
		return v
	}
	clone := &Value{text: v.text, kind: v.kind, members: slices.Clone(v.members)}
	for i, member := range clone.members {
		clone.members[i].Value = member.Value.Clone()
	}
	return clone
}
