package parquet

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"penstock/records"
	"penstock/records/internal/datum"
)

// The kinds of datum.Shape.
const (
	kindNull, kindBoolean, kindInt, kindLong, kindFloat, kindDouble = "null", "boolean", "int", "long", "float", "double"
	kindBytes, kindString, kindFixed                                = "bytes", "string", "fixed"
	kindRecord, kindArray, kindMap                                  = "record", "array", "map"
)

// place says which of the levels in a column start a value of some node.
type place struct {
	// def and rep are the levels of the nearest repeated group around the node.
	def, rep int16
}

func (p place) starts(def, rep int16) bool { return def >= p.def && rep <= p.rep }

// node is a field of a file, or a part of one. A map has one member, the record of its key and value.
type node struct {
	shape datum.Shape
	place
	// defined is the definition level from which a value is not null.
	defined int16
	members []*node

	// column is the number of a leaf, and primitive its type.
	column    int
	primitive *schema.PrimitiveNode
	// fine is set for a time in nanoseconds, once some value is known to need them.
	fine bool

	// The rest is set by describe.
	records.Type
	arrow arrow.DataType
}

// tree makes nodes of a file's schema.
type tree struct{ leaves []*node }

func (t *tree) fields(group *schema.GroupNode, at place, defined int16, depth int) (members []*node, err error) {
	taken := map[string]int{}
	for i := range group.NumFields() {
		field := group.Field(i)
		member, err := t.field(field, at, defined, depth)
		if err != nil {
			return nil, err
		}
		member.shape.Name = records.Distinct(strings.ToValidUTF8(field.Name(), "\uFFFD"), taken, func(name string) string { return name })
		members = append(members, member)
	}
	return members, nil
}

func (t *tree) field(of schema.Node, at place, defined int16, depth int) (n *node, err error) {
	switch of.RepetitionType() {
	case pq.Repetitions.Repeated:
		return t.repeated(kindArray, at, defined, func(inner place) (*node, error) { return t.value(of, inner, inner.def, depth+1) })
	case pq.Repetitions.Optional:
		if n, err = t.value(of, at, defined+1, depth); err == nil {
			n.shape.Optional = true
		}
		return n, err
	}
	return t.value(of, at, defined, depth)
}

func (*tree) repeated(kind string, at place, defined int16, element func(place) (*node, error)) (*node, error) {
	member, err := element(place{defined + 1, at.rep + 1})
	return &node{shape: datum.Shape{Kind: kind}, place: at, defined: defined, members: []*node{member}}, err
}

// value leaves the repetition of a field aside.
func (t *tree) value(of schema.Node, at place, defined int16, depth int) (n *node, err error) {
	n = &node{shape: datum.Shape{Kind: kindRecord}, place: at, defined: defined}
	group, isGroup := of.(*schema.GroupNode)
	if !isGroup {
		n.column, n.primitive, t.leaves = len(t.leaves), of.(*schema.PrimitiveNode), append(t.leaves, n)
		if decimal, ok := of.LogicalType().(schema.DecimalLogicalType); ok && decimal.Precision() > maxPrecision {
			return nil, refuse("column %s is a decimal of more than the limit of %d digits", of.Path(), maxPrecision)
		}
		return n, nil
	}
	_, isList := group.LogicalType().(schema.ListLogicalType)
	_, isMap := group.LogicalType().(schema.MapLogicalType)
	_, isVariant := group.LogicalType().(schema.VariantLogicalType)
	switch {
	case depth >= records.MaxNesting:
		return nil, errNesting
	case isVariant:
		return nil, refuse("column %s is a VARIANT, which is not supported; write it as JSON", of.Path())
	case !isList && !isMap || group.NumFields() != 1 || group.Field(0).RepetitionType() != pq.Repetitions.Repeated:
		n.members, err = t.fields(group, at, defined, depth+1)
		return n, err
	}
	kind, inner := kindArray, group.Field(0)
	entry, _ := inner.(*schema.GroupNode)
	if isMap && entry != nil && entry.NumFields() == 2 {
		kind = kindMap
	}
	return t.repeated(kind, at, defined, func(within place) (*node, error) {
		if entry != nil && entry.NumFields() == 1 && !isElement(entry, group) {
			return t.field(entry.Field(0), within, within.def, depth+1)
		} else if kind == kindMap {
			members, err := t.fields(entry, within, within.def, depth+1)
			return &node{shape: datum.Shape{Kind: kindRecord}, place: within, defined: within.def, members: members}, err
		}
		return t.value(inner, within, within.def, depth+1)
	})
}

// isElement knows the older forms of a list, in which a repeated group of one field is itself the element.
func isElement(entry, list *schema.GroupNode) bool {
	return entry.Name() == "array" || entry.Name() == list.Name()+"_tuple" || entry.Field(0).RepetitionType() == pq.Repetitions.Repeated
}

// describe completes the shape, and finds the types.
func (n *node) describe() {
	n.Type = records.Type{Kind: records.Struct, Stated: true}
	for _, member := range n.members {
		member.describe()
		n.shape.Members, n.Fields = append(n.shape.Members, member.shape), append(n.Fields, records.Field{Name: member.shape.Name, Type: member.Type})
	}
	switch {
	case n.primitive != nil:
		n.describeScalar()
		n.Type = n.shape.ScalarType()
	case n.shape.Kind == kindArray:
		n.Kind = records.List
	case n.shape.Kind == kindMap:
		n.Type, n.shape.Members = records.Type{Kind: records.Mixed, Nested: true, Stated: true}, n.shape.Members[0].Members[1:]
	}
	n.arrow = n.Arrow()
}

// appendKey appends what tells the node from one of another type.
func (n *node) appendKey(key []byte) []byte {
	s := &n.shape
	for _, text := range [...]string{s.Name, s.Kind, s.Logical} {
		key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
	for _, number := range [...]int{s.Precision, s.Scale, s.Size, len(n.members)} {
		key = binary.AppendVarint(key, int64(number))
	}
	key = strconv.AppendBool(key, s.Optional)
	for _, member := range n.members {
		key = member.appendKey(key)
	}
	return key
}

// described lets contents of one schema share it, and so be queried together.
var described datum.Cache[string, *records.Schema]

func describe(fields []*node) *records.Schema {
	root := &node{members: fields}
	root.describe()
	key := string(root.appendKey(nil))
	if known, ok := described.Get(key); ok {
		return known
	}
	avro, origins := datum.Describe(root.shape.Members)
	s := &records.Schema{Fields: root.Fields}
	if len(avro) <= datum.MaxSchemaSize {
		s.Avro = avro
	}
	for i := range s.Fields {
		if s.Fields[i].Type = s.Fields[i].Limited(); s.Avro != "" {
			s.Fields[i].Origin = origins[i]
		}
	}
	return described.Put(key, s, len(key))
}
