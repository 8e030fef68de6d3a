package parquet

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"penstock/records"
	"penstock/records/internal/cells"
)

// block is a records.Block: one piece of a large content, or all the row groups of some small ones.
type block struct {
	pieces []piece
	schema *records.Schema
	rows   int
	stored int64
	// held is the memory of the small contents.
	held int64
}

// piece is the rows from..to of a block.
type piece struct {
	*group
	number   int
	from, to int32
	budget   *budget
	// columns has the fields that have been decoded.
	columns []arrow.Array
}

func (p *piece) column(field int) (_ arrow.Array, err error) {
	if p.columns[field] == nil {
		p.columns[field], err = p.decode(field, p.number, p.budget)
	}
	return p.columns[field], err
}

func (b *block) Reset() {
	clear(b.pieces)
	*b = block{pieces: b.pieces[:0]}
}

func (b *block) append(g *group, number int, own *budget) {
	rows := min(g.step, g.rows-number*g.step)
	b.pieces = append(b.pieces, piece{g, number, int32(b.rows), int32(b.rows + rows), own, make([]arrow.Array, len(g.fields))})
	b.rows, b.stored = b.rows+rows, b.stored+int64(float64(g.stored)*float64(rows)/float64(g.rows))
}

func (b *block) Decode(known *records.Schema) (records.Part, error) {
	return records.Part{To: b.rows, Schema: cmp.Or(known, b.schema), Bytes: b.stored}, nil
}

// Recycler implements records.Recycling.
func (b *block) Recycler() func() {
	pieces := slices.Clone(b.pieces)
	return func() {
		for _, p := range pieces {
			for _, column := range p.columns {
				if column != nil {
					recycleArray(column.Data())
				}
			}
		}
	}
}

// Check implements records.Lazy.
func (b *block) Check() error { return check(b.pieces) }

func check(pieces []piece) error {
	for _, p := range pieces {
		for field := range p.fields {
			if _, err := p.column(field); err != nil {
				return err
			}
		}
	}
	return nil
}

const (
	// A block takes no more small contents past fullSize, and none that decodes to more than smallSize.
	fullSize, smallSize = 4 << 20, 2 * records.MaxRecordSize
	// columnSize is about what a column of a row group takes besides its values.
	columnSize = 1 << 10
)

func (b *block) Add(data []byte, carried *records.Schema) (records.Part, error) {
	if b.held > fullSize {
		return records.Part{}, records.ErrFull
	}
	before, own := *b, &budget{limit: smallSize, err: records.ErrLarge}
	c, err := open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), carried)
	if err != nil {
		return records.Part{}, err
	}
	if err = guard(func() error { return b.addGroups(c, own) }); err == nil {
		err = check(b.pieces[len(before.pieces):])
	}
	if err != nil {
		*b = before
		return records.Part{}, err
	}
	b.held += own.used.Load()
	return records.Part{From: before.rows, To: b.rows, Schema: c.schema, Bytes: b.stored - before.stored}, nil
}

func (b *block) addGroups(c *content, own *budget) error {
	var cells int64
	for number := range c.footer.RowGroups {
		g, err := c.group(number, true)
		if err != nil {
			return err
		} else if cells += g.cells; cells > smallSize/cellSize {
			return records.ErrLarge
		} else if g.rows > 0 {
			b.append(g, 0, own)
			b.held += int64(len(c.leaves)) * columnSize
		}
	}
	return nil
}

// part is a field at some rows of one piece. Its type is nil if the piece lacks the field. The values may be coded.
type part struct {
	values arrow.Array
	own    *node
}

func (b *block) parts(field *records.Field, rows []int32) (parts []part, err error) {
	for len(rows) > 0 {
		at, _ := slices.BinarySearchFunc(b.pieces, rows[0], func(p piece, row int32) int { return cmp.Compare(p.to, row+1) })
		p := &b.pieces[at]
		count, inOrder := p.leading(rows)
		var next part
		if i, known := p.index[field.Name]; !known {
			next.values = array.NewNull(count)
		} else {
			all, err := p.column(i)
			if err != nil {
				return nil, err
			}
			next = part{p.pick(all, rows[:count], inOrder), p.fields[i]}
		}
		parts, rows = append(parts, next), rows[count:]
	}
	return parts, nil
}

// pick returns some rows of one of the piece's fields.
func (p *piece) pick(all arrow.Array, rows []int32, inOrder bool) arrow.Array {
	start := int(rows[0] - p.from)
	switch coded, isCoded := all.(*records.Coded); {
	case inOrder && len(rows) == all.Len():
		return all
	case inOrder && isCoded:
		return records.NewCoded(coded.Int32Values()[start:][:len(rows)], coded.Values)
	case inOrder:
		return array.NewSlice(all, int64(start), int64(start+len(rows)))
	case isCoded:
		return records.NewCoded(takeValues(coded.Int32Values(), rows, p.from), coded.Values)
	}
	return take(all.Data(), rows, p.from)
}

// leading counts the first rows that are in the piece, and reports whether each follows the one before.
func (p *piece) leading(rows []int32) (count int, inOrder bool) {
	first := rows[0]
	within, counting := rows[:min(len(rows), int(p.to-first))], countingPage()
	if int(first)+len(within) <= blockRows && bytes.Equal(arrow.GetBytes(within), counting[4*first:][:4*len(within)]) {
		count = len(within)
	}
	for count < len(within) && within[count] == first+int32(count) {
		count++
	}
	following := count
	for count < len(rows) && rows[count] >= p.from && rows[count] < p.to {
		count++
	}
	return count, count == following
}

// alike reports whether the typed values of one type are also those of another.
func alike(a, b *records.Type) bool {
	if a.Kind != b.Kind || a.IsJSON() != b.IsJSON() || a.Kind == records.Number && (a.Scale != b.Scale || !arrow.TypeEqual(a.Arrow(), b.Arrow())) {
		return false
	}
	return slices.EqualFunc(a.Fields, b.Fields, func(x, y records.Field) bool { return x.Name == y.Name && alike(&x.Type, &y.Type) })
}

func (b *block) Column(field *records.Field, rows []int32) (arrow.Array, error) {
	parts, err := b.parts(field, rows)
	if err != nil {
		return nil, err
	}
	return typed(field, parts)
}

// Coded implements records.Coding.
func (b *block) Coded(field *records.Field, rows []int32) (arrow.Array, error) {
	parts, err := b.parts(field, rows)
	if err != nil {
		return nil, err
	} else if len(parts) == 1 {
		if coded, ok := parts[0].values.(*records.Coded); ok && alike(&parts[0].own.Type, &field.Type) {
			return coded, nil
		}
	}
	return typed(field, parts)
}

func typed(field *records.Field, parts []part) (arrow.Array, error) {
	dataType := field.Arrow()
	return join(parts, dataType, func(p part) (arrow.Array, error) {
		if alike(&p.own.Type, &field.Type) {
			return p.values, nil
		} else if dataType.ID() == arrow.STRING {
			return p.spell(field.IsJSON()), nil
		}
		builder, text := array.NewBuilder(memory.DefaultAllocator, dataType), p.spell(true)
		for row := range text.Len() {
			if text.IsNull(row) {
				builder.AppendNull()
			} else if err := cells.AppendJSON(builder, &field.Type, nil, records.StringsOf(text).At(row)); err != nil {
				return nil, fmt.Errorf("field %s: %w", field.Name, err)
			}
		}
		return builder.NewArray(), nil
	})
}

// Verbatim is typed, unless the field has been widened for the sake of other contents.
func (b *block) Verbatim(field *records.Field, rows []int32) (arrow.Array, error) {
	parts, err := b.parts(field, rows)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(parts, func(p part) bool { return p.own == nil || !alike(&p.own.Type, &field.Type) }) {
		return join(parts, field.Arrow(), func(p part) (arrow.Array, error) { return p.values, nil })
	}
	return join(parts, arrow.BinaryTypes.String, func(p part) (arrow.Array, error) { return p.spell(field.Compound()), nil })
}

func join(parts []part, dataType arrow.DataType, convert func(part) (arrow.Array, error)) (_ arrow.Array, err error) {
	if len(parts) == 0 {
		return array.MakeArrayOfNull(memory.DefaultAllocator, dataType, 0), nil
	}
	arrays := make([]arrow.Array, len(parts))
	for i, p := range parts {
		if coded, ok := p.values.(*records.Coded); ok {
			p.values = take(coded.Values.Data(), coded.Int32Values(), 0)
		}
		if p.own == nil || p.own.Kind == records.Null || dataType.ID() == arrow.NULL {
			arrays[i] = array.MakeArrayOfNull(memory.DefaultAllocator, dataType, p.values.Len())
		} else if arrays[i], err = convert(p); err != nil {
			return nil, err
		}
	}
	if len(arrays) == 1 {
		return arrays[0], nil
	}
	return array.Concatenate(arrays, memory.DefaultAllocator)
}

func (p part) spell(asJSON bool) *array.String {
	format := records.TextFormat(&p.own.Type, p.values)
	if asJSON {
		format = records.JSONFormat(&p.own.Type, p.values, false)
	}
	var valid cells.Validity
	var data []byte
	offsets := make([]int32, p.values.Len()+1)
	for row := range p.values.Len() {
		if p.values.IsNull(row) {
			valid.SetNull(row, p.values.Len())
		} else {
			data = format(data, row)
		}
		offsets[row+1] = int32(len(data))
	}
	return valid.Array(arrow.BinaryTypes.String, p.values.Len(), arrow.GetBytes(offsets), data).(*array.String)
}
