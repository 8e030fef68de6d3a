package parquet

import (
	"fmt"
	"math"
	"strings"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"penstock/records"
	"penstock/records/internal/datum"
)

// form is how an encoded Avro value becomes Parquet's.
type form uint8

const (
	asNothing form = iota
	asInteger
	asCopy
	asBytes
	asDecimal
	asRecord
	asItems
)

// shredder takes the values of one type apart.
type shredder struct {
	*datum.Shape
	form form
	// width is the size of a leaf's values, or 0 if they vary.
	width int
	// defined and rep are the greatest levels at the node. The columns below it are first..end.
	defined, rep int16
	first, end   int
	members      []*shredder
}

const noID = -1

// layOut makes the file's schema.
func (p *plan) layOut() (*schema.GroupNode, error) {
	shapes, err := p.Shapes()
	if err != nil {
		return nil, err
	}
	root := &shredder{}
	fields, err := p.members(root, shapes)
	if err != nil {
		return nil, err
	} else if len(p.leaves) > records.MaxFields {
		return nil, fmt.Errorf("the records need more than the limit of %d columns", records.MaxFields)
	}
	p.fields = root.members
	return schema.NewGroupNode("schema", pq.Repetitions.Required, fields, noID)
}

func (p *plan) members(parent *shredder, shapes []datum.Shape) (fields schema.FieldList, err error) {
	for i := range shapes {
		s := &shredder{Shape: &shapes[i], defined: parent.defined, rep: parent.rep, first: len(p.leaves)}
		if parent.form == asItems {
			s.defined, s.rep = s.defined+1, s.rep+1
		}
		field, err := p.node(s)
		if err != nil {
			return nil, err
		}
		s.end, parent.members, fields = len(p.leaves), append(parent.members, s), append(fields, field)
	}
	return fields, nil
}

func (p *plan) node(s *shredder) (schema.Node, error) {
	repetition := pq.Repetitions.Required
	if s.Optional {
		repetition, s.defined = pq.Repetitions.Optional, s.defined+1
	}
	shapes := s.Members
	switch s.form = asItems; s.Kind {
	case kindRecord:
		s.form = asRecord
	case kindMap:
		shapes = []datum.Shape{datum.Key, shapes[0]}
	case kindArray:
	default:
		p.leaves = append(p.leaves, s)
		physical, logical := s.scalar()
		length := -1
		if physical == pq.Types.FixedLenByteArray {
			length = s.width
		}
		return schema.NewPrimitiveNodeLogical(s.Name, repetition, logical, physical, length, noID)
	}
	fields, err := p.members(s, shapes)
	switch {
	case err != nil:
		return nil, err
	case s.Kind == kindArray:
		return schema.ListOfWithName(s.Name, fields[0], repetition, noID)
	case s.Kind == kindMap:
		return schema.MapOf(s.Name, fields[0], fields[1], repetition, noID)
	}
	return schema.NewGroupNode(s.Name, repetition, fields, noID)
}

// scalar chooses the types of a leaf.
func (s *shredder) scalar() (physical pq.Type, logical schema.LogicalType) {
	set := func(f form, width int, t pq.Type) { s.form, s.width, physical = f, width, t }
	switch logical = (schema.NoLogicalType{}); {
	case s.Logical == datum.Decimal:
		if logical = schema.NewDecimalLogicalType(int32(s.Precision), int32(s.Scale)); s.Precision <= 9 {
			set(asDecimal, 4, pq.Types.Int32)
		} else if s.Precision <= datum.LongDigits {
			set(asDecimal, 8, pq.Types.Int64)
		} else {
			set(asDecimal, int(math.Ceil((float64(s.Precision)*math.Log2(10)+1)/8)), pq.Types.FixedLenByteArray)
		}
	case s.Kind == kindNull:
		set(asNothing, 4, pq.Types.Int32)
		logical = schema.NullLogicalType{}
	case s.Kind == kindBoolean:
		set(asCopy, 1, pq.Types.Boolean)
	case s.Kind == kindInt:
		set(asInteger, 4, pq.Types.Int32)
	case s.Kind == kindLong:
		set(asInteger, 8, pq.Types.Int64)
	case s.Kind == kindFloat:
		set(asCopy, 4, pq.Types.Float)
	case s.Kind == kindDouble:
		set(asCopy, 8, pq.Types.Double)
	case s.Kind == kindFixed && s.Size > 0:
		if set(asCopy, s.Size, pq.Types.FixedLenByteArray); s.Logical == datum.UUID {
			logical = schema.UUIDLogicalType{}
		}
	default:
		if set(asBytes, 0, pq.Types.ByteArray); s.Logical == datum.JSONText {
			logical = schema.JSONLogicalType{}
		} else if s.Kind == kindString {
			logical = schema.StringLogicalType{}
		}
	}
	if s.form == asInteger && s.Logical != "" {
		logical = temporal(s.Logical)
	}
	return physical, logical
}

func temporal(name string) schema.LogicalType {
	for unit, duration := range units {
		switch kind, _ := strings.CutSuffix(name, unitNames[duration]); kind {
		case kindNames[records.Time]:
			return schema.NewTimeLogicalType(false, unit)
		case kindNames[records.Timestamp], kindNames[records.Instant]:
			return schema.NewTimestampLogicalType(kind == kindNames[records.Instant], unit)
		}
	}
	return schema.DateLogicalType{}
}
