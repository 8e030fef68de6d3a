package cells

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// spans returns the cells of a field from its first on; the cell of a row is at row*Stride.
func (b *Block) spans(field *records.Field) []Span {
	if column := b.Lookup(field.Name); column >= 0 && b.Rows > 0 {
		return b.Cells[column:]
	}
	return nil
}

// Lacks implements records.Sparse.
func (b *Block) Lacks(field *records.Field, rows []int32) func(i int) bool {
	spans := b.spans(field)
	return func(i int) bool { return b.json && (spans == nil || spans[int(rows[i])*b.Stride].End == 0) }
}

// Validity starts with every row valid, and has no bitmap until one is not.
type Validity struct {
	bitmap []byte
	nulls  int
}

// SetNull marks one of so many rows.
func (v *Validity) SetNull(row, rows int) {
	if v.bitmap == nil {
		v.bitmap = slices.Repeat([]byte{0xff}, (rows+7)/8)
	}
	bitutil.ClearBit(v.bitmap, row)
	v.nulls++
}

// Array returns a column with these nulls.
func (v *Validity) Array(dataType arrow.DataType, rows int, buffers ...[]byte) arrow.Array {
	all := make([]*memory.Buffer, 1, 3)
	if v.bitmap != nil {
		all[0] = memory.NewBufferBytes(v.bitmap)
	}
	for _, buffer := range buffers {
		all = append(all, memory.NewBufferBytes(buffer))
	}
	return array.MakeFromData(array.NewData(dataType, rows, all, nil, v.nulls, 0))
}

// Verbatim implements records.Block.
func (b *Block) Verbatim(field *records.Field, rows []int32) (arrow.Array, error) {
	if b.hasPatterns(b.carried) && field.HasTimes() && b.TimesOf(field.Name) != nil {
		return b.Column(field, rows) // no writer knows this spelling
	}
	return b.strings(field, rows, field.Compound()), nil
}

// strings returns the values as JSON or as plain text.
func (b *Block) strings(field *records.Field, rows []int32, asJSON bool) arrow.Array {
	spans, stride, text := b.spans(field), b.Stride, b.Text[:cap(b.Text)]
	if spans == nil {
		return array.MakeArrayOfNull(memory.DefaultAllocator, arrow.BinaryTypes.String, len(rows))
	}
	size := 0
	for _, row := range rows {
		cell := spans[int(row)*stride]
		size += int(cell.End - cell.Start)
	}
	var valid Validity
	data, offsets := make([]byte, 0, size+jsontext.ShortSize), make([]int32, len(rows)+1)
	emptyIsNull := field.Kind != records.Text && field.Kind != records.Binary
	quote := asJSON && !b.json && field.Kind == records.Mixed
	for i := 0; i < len(rows); i++ {
		if !asJSON {
			if data, i = b.copyShort(data, offsets[1:], spans, rows, i); i == len(rows) {
				break
			}
		}
		cell := spans[int(rows[i])*stride]
		switch value := text[cell.Start:cell.End]; {
		case len(value) == 0 && (cell.End == 0 || emptyIsNull), b.json && value[0] == 'n':
			valid.SetNull(i, len(rows))
		case b.json && !asJSON:
			data = jsontext.AppendPlain(data, value)
		case quote && (!field.Nested || !IsContainer(value)):
			data = jsontext.AppendQuoted(data, value)
		default:
			data = append(data, value...)
		}
		offsets[i+1] = int32(len(data))
	}
	return valid.Array(arrow.BinaryTypes.String, len(rows), arrow.Int32Traits.CastToBytes(offsets), data)
}

// copyShort appends values as plain text from the i-th on, for as long as one fixed move will do, which is several times cheaper than a call to copy.
func (b *Block) copyShort(data []byte, ends []int32, spans []Span, rows []int32, i int) ([]byte, int) {
	type window = [jsontext.ShortSize]byte
	text, stride, json, size := b.Text[:cap(b.Text)], b.Stride, b.json, len(data)
	for data, ends = data[:cap(data)], ends[:len(rows)]; i < len(rows); i++ {
		cell := spans[int(rows[i])*stride]
		if cell.End == cell.Start {
			break
		}
		if first := text[cell.Start]; json && first-'-' > '9'-'-' {
			if cell = (Span{cell.Start + 1, cell.End - 1}); first != '"' || jsontext.HasBackslash((*window)(text[cell.Start:])) {
				break
			}
		}
		if cell.End-cell.Start > jsontext.ShortSize {
			break
		}
		*(*window)(data[size:]) = window(text[cell.Start:])
		size += int(cell.End - cell.Start)
		ends[i] = int32(size)
	}
	return data[:size], i
}

// IsContainer tells the arrays and objects that Penstock wrote to a cell from its strings.
func IsContainer(value []byte) bool {
	end, err := jsontext.SkipValue(value, 0, records.MaxNesting)
	return err == nil && end == len(value) && (value[0] == '{' || value[0] == '[')
}

// Column implements records.Block.
func (b *Block) Column(field *records.Field, rows []int32) (arrow.Array, error) {
	dataType, spans := field.Arrow(), b.spans(field)
	switch {
	case spans == nil || dataType.ID() == arrow.NULL:
		return array.MakeArrayOfNull(memory.DefaultAllocator, dataType, len(rows)), nil
	case dataType.ID() == arrow.STRING:
		return b.strings(field, rows, field.IsJSON()), nil
	case dataType.ID() == arrow.INT64:
		return b.integers(field, spans, rows)
	case dataType.ID() == arrow.DECIMAL128:
		return b.decimals(field, spans, rows)
	}
	builder := array.NewBuilder(memory.DefaultAllocator, dataType)
	var times *records.Times
	if b.hasPatterns(b.carried) {
		times = b.TimesOf(field.Name)
	}
	builder.Reserve(len(rows))
	for _, row := range rows {
		cell := spans[int(row)*b.Stride]
		var err error
		switch value := b.Text[cell.Start:cell.End]; {
		case len(value) == 0:
			builder.AppendNull()
		case b.json || field.Compound():
			err = AppendJSON(builder, &field.Type, times, value)
		default:
			err = appendScalar(builder, &field.Type, times, value)
		}
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return builder.NewArray(), nil
}

func (b *Block) integers(field *records.Field, spans []Span, rows []int32) (arrow.Array, error) {
	var valid Validity
	values, text, stride := make([]int64, len(rows)), b.Text[:cap(b.Text)], b.Stride
	for i, row := range rows {
		cell := spans[int(row)*stride]
		if n, ok := shortInt(text, cell); ok {
			values[i] = n
			continue
		}
		value := b.Text[cell.Start:cell.End]
		n, ok := ParseInt(value)
		switch {
		case ok:
			values[i] = n
		case len(value) == 0 || b.json && value[0] == 'n':
			valid.SetNull(i, len(rows))
		default:
			return nil, fmt.Errorf("field %s: %w", field.Name, mismatch(&field.Type, value))
		}
	}
	return valid.Array(arrow.PrimitiveTypes.Int64, len(rows), arrow.Int64Traits.CastToBytes(values)), nil
}

func (b *Block) decimals(field *records.Field, spans []Span, rows []int32) (arrow.Array, error) {
	var valid Validity
	values := make([]decimal128.Num, len(rows))
	for i, row := range rows {
		cell := spans[int(row)*b.Stride]
		if n, ok := shortScaled(b.Text[:cap(b.Text)], cell, field.Scale, field.Scale); ok {
			values[i] = decimal128.FromI64(n)
			continue
		}
		value := b.Text[cell.Start:cell.End]
		if len(value) == 0 || b.json && value[0] == 'n' {
			valid.SetNull(i, len(rows))
			continue
		} else if b.json {
			value = jsontext.Plain(value)
		}
		var ok bool
		if values[i], ok = parseDecimal(value, field.Scale); !ok {
			return nil, fmt.Errorf("field %s: %w", field.Name, mismatch(&field.Type, value))
		}
	}
	return valid.Array(field.Arrow(), len(rows), arrow.Decimal128Traits.CastToBytes(values)), nil
}

// view is for a string that does not outlive the call that it is passed to.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
