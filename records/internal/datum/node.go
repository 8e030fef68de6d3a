// Package datum is Avro's schemas and its binary encoding of values. Every stated
// schema is an Avro schema, so the text formats use it too.
package datum

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"penstock/records"
)

type kind uint8

const (
	null kind = iota
	boolean
	int32s
	int64s
	float
	double
	binaries
	text
	record
	enum
	list
	dictionary
	fixed
	union
)

var kindNames = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "array", "map", "fixed", "union"}

// node is an Avro type. Named ones may form cycles.
type node struct {
	kind kind
	// name is the full name of a record, enum or fixed.
	name    string
	aliases []string
	// otherwise is an enum's default.
	otherwise string
	fields    []field
	symbols   []string
	items     *node
	branches  []*node
	size      int
	// listing names an enum and its symbols, for the message of each row that has another.
	listing string
	// extra has the other members of the definition, each after a comma.
	extra string

	// logical is set only for a logical type that is understood and valid.
	logical          string
	temporal         records.Kind
	unit             time.Duration
	precision, scale int
	// holdsJSON marks a generated string that also stands for arrays and objects.
	holdsJSON bool

	// index finds fields and symbols; loose finds fields by their foldedName.
	index, loose map[string]match
}

type field struct {
	name string
	// label is the name outside Avro, which differs only in a generated schema.
	label   string
	aliases []string
	node    *node
	extra   string
	// defaultJSON is as written, and fallback is its encoding if hasDefault.
	defaultJSON, fallback []byte
	hasDefault            bool
}

// match is the field that a name means. Of two names for one field, the higher rank wins; 0 is no match.
type match struct{ at, rank int }

const (
	byLikeness = iota + 1
	byAlias
	byName
)

func (n *node) indexFields() {
	n.index, n.loose = map[string]match{}, map[string]match{}
	for i := range n.fields {
		for _, alias := range n.fields[i].aliases {
			n.index[alias] = match{i, byAlias}
		}
	}
	for i := range n.fields {
		n.index[n.fields[i].label] = match{i, byName}
		folded, like := foldedName(n.fields[i].name), match{i, byLikeness}
		if _, twice := n.loose[folded]; twice {
			like = match{}
		}
		n.loose[folded] = like
	}
}

func (n *node) find(name []byte) match {
	if m, known := n.index[string(name)]; known {
		return m
	}
	return n.loose[foldedName(string(name))]
}

func foldedName(name string) string { return strings.ToLower(legalName(name)) }

// legalName puts _ for each character that Avro does not allow, and before a leading digit.
func legalName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r < 0x80 && (byte(r)|0x20-'a' < 26 || byte(r)-'0' < 10) {
			return r
		}
		return '_'
	}, name)
	if name == "" || name[0]-'0' < 10 {
		return "_" + name
	}
	return name
}

type temporalType struct {
	base kind
	kind records.Kind
	unit time.Duration
}

var temporalTypes = map[string]temporalType{
	"date":                   {int32s, records.Date, time.Second},
	"time-millis":            {int32s, records.Time, time.Millisecond},
	"time-micros":            {int64s, records.Time, time.Microsecond},
	"timestamp-millis":       {int64s, records.Instant, time.Millisecond},
	"timestamp-micros":       {int64s, records.Instant, time.Microsecond},
	"timestamp-nanos":        {int64s, records.Instant, time.Nanosecond},
	"local-timestamp-millis": {int64s, records.Timestamp, time.Millisecond},
	"local-timestamp-micros": {int64s, records.Timestamp, time.Microsecond},
	"local-timestamp-nanos":  {int64s, records.Timestamp, time.Nanosecond},
}

const (
	decimal = "decimal"
	uuid    = "uuid"
	// maxPrecision bounds the work of printing one decimal.
	maxPrecision = 1000
)

// setLogical reports whether the logical type is one that n can have.
func (n *node) setLogical(name string) bool {
	switch t, temporal := temporalTypes[name]; {
	case temporal && t.base == n.kind:
		n.temporal, n.unit = t.kind, t.unit
	case name == decimal && (n.kind == binaries || n.kind == fixed) && n.precision > 0 && n.scale >= 0 && n.scale <= n.precision:
	case name == uuid && (n.kind == text || n.kind == fixed && n.size == 16):
	default:
		return false
	}
	n.logical = name
	return true
}

// nullBranch returns the place of null in a union, or -1.
func (n *node) nullBranch() int {
	for i, branch := range n.branches {
		if branch.kind == null {
			return i
		}
	}
	return -1
}

// sole returns the one type that n has besides null, and its place in the union or -1. It is nil if there are more.
func (n *node) sole() (only *node, at int) {
	switch empty := n.nullBranch(); {
	case n.kind != union:
		return n, -1
	case len(n.branches) == 1:
		return n.branches[0], 0
	case len(n.branches) == 2 && empty >= 0:
		return n.branches[1-empty], 1 - empty
	}
	return nil, -1
}

// String names the type in messages.
func (n *node) String() string {
	switch {
	case n.logical == decimal:
		return fmt.Sprintf("decimal(%d, %d)", n.precision, n.scale)
	case n.kind == union:
		return fmt.Sprint(n.branches)
	}
	return cmp.Or(n.logical, strings.TrimSpace(kindNames[n.kind]+" "+n.name))
}

// same reports whether bytes mean the same under both types. Seen has the pairs that are taken to.
func same(a, b *node, seen map[[2]*node]bool) bool {
	if a == b || seen[[2]*node{a, b}] {
		return true
	}
	if a == nil || b == nil || a.kind != b.kind || a.size != b.size || a.logical != b.logical || a.precision != b.precision || a.scale != b.scale || a.holdsJSON != b.holdsJSON {
		return false
	}
	seen[[2]*node{a, b}] = true
	return slices.Equal(a.symbols, b.symbols) && same(a.items, b.items, seen) &&
		slices.EqualFunc(a.branches, b.branches, func(x, y *node) bool { return same(x, y, seen) }) &&
		slices.EqualFunc(a.fields, b.fields, func(x, y field) bool { return x.label == y.label && same(x.node, y.node, seen) })
}
