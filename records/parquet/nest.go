package parquet

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// slots are the values of an array, null or not.
type slots struct {
	count, nulls int
	valid        []byte
}

func (s *slots) array(dataType arrow.DataType, buffers [][]byte, members ...arrow.ArrayData) arrow.Array {
	all := make([]*memory.Buffer, 1, 3)
	if s.nulls > 0 {
		all[0] = memory.NewBufferBytes(s.valid)
	}
	for _, buffer := range buffers {
		all = append(all, memory.NewBufferBytes(buffer))
	}
	return array.MakeFromData(array.NewData(dataType, s.count, all, members, s.nulls, 0))
}

// slots finds the values of a node in the levels of a leaf below it. For a list it also appends where each begins, and where the last ends.
func (n *node) slots(l levels, offsets *[]int32) (s slots) {
	if l.defs == nil {
		return slots{count: l.count}
	}
	s.valid = make([]byte, (l.count+7)/8)
	var rep int16
	var elements int32
	for i, def := range l.defs {
		if l.reps != nil {
			rep = l.reps[i]
		}
		if n.starts(def, rep) {
			if def >= n.defined {
				s.valid[s.count>>3] |= 1 << (s.count & 7)
			}
			if s.count++; offsets != nil {
				*offsets = append(*offsets, elements)
			}
		}
		if offsets != nil && n.members[0].starts(def, rep) {
			elements++
		}
	}
	if offsets != nil {
		*offsets = append(*offsets, elements)
	}
	s.nulls = s.count - bitutil.CountSetBits(s.valid, 0, s.count)
	return s
}

// read returns the next rows of a node, and the levels of its first leaf. Leaves starts with the column first.
func (n *node) read(leaves []leaf, first, rows int, b *budget) (_ arrow.Array, l levels, err error) {
	if n.primitive != nil {
		return leaves[n.column-first].read(rows, b)
	}
	members := make([]arrow.ArrayData, len(n.members))
	for i, member := range n.members {
		values, own, err := member.read(leaves, first, rows, b)
		if err != nil {
			return nil, l, err
		} else if members[i] = values.Data(); i == 0 {
			l = own
		} else if values.Len() != members[0].Len() {
			return nil, l, errCount
		}
	}
	if n.shape.Kind == kindRecord {
		if s := n.slots(l, nil); s.count == members[0].Len() {
			return s.array(n.arrow, nil, members...), l, nil
		}
		return nil, l, errCount
	}
	offsets := make([]int32, 0, rows+1)
	s := n.slots(l, &offsets)
	if int(offsets[s.count]) != members[0].Len() {
		return nil, l, errCount
	} else if n.shape.Kind == kindArray {
		return s.array(n.arrow, [][]byte{arrow.GetBytes(offsets)}, members...), l, nil
	}
	data, err := n.members[0].spellMaps(array.NewStructData(members[0]), offsets, &s, b)
	return s.array(n.arrow, [][]byte{arrow.GetBytes(offsets), data}), l, err
}

// spellMaps makes a JSON object of each run of entries. The offsets become those of the text.
func (n *node) spellMaps(entries *array.Struct, offsets []int32, s *slots, b *budget) (data []byte, err error) {
	key, keyIsNull := records.TextFormat(&n.members[0].Type, entries.Field(0)), records.IsNull(entries.Field(0))
	value := records.JSONFormat(&n.members[1].Type, entries.Field(1), false)
	var name []byte
	for slot, entry := 0, 0; slot < s.count; slot++ {
		start, end := len(data), int(offsets[slot+1])
		if offsets[slot] = int32(start); s.nulls > 0 && !bitutil.BitIsSet(s.valid, slot) {
			continue
		}
		for ; entry < end; entry++ {
			if keyIsNull(entry) {
				return data, refuse("a key of a map is null")
			}
			before := len(data)
			name = key(name[:0], entry)
			data = value(append(jsontext.AppendQuoted(append(data, ','), name), ':'), entry)
			if err := b.spend(len(data) - before); err != nil {
				return data, err
			}
		}
		if len(data) == start {
			data = append(data, ',')
		}
		data[start] = '{'
		data = append(data, '}')
	}
	offsets[s.count] = int32(len(data))
	return data, nil
}

// take returns the values at some rows, less first, of an array that read made.
func take(values arrow.ArrayData, rows []int32, first int32) arrow.Array {
	dataType, buffers, s := values.DataType(), values.Buffers(), slots{count: len(rows)}
	if dataType.ID() == arrow.NULL {
		return array.NewNull(len(rows))
	} else if values.NullN() > 0 {
		s.valid = takeBits(buffers[0].Bytes(), rows, first)
		s.nulls = len(rows) - bitutil.CountSetBits(s.valid, 0, len(rows))
	}
	switch dataType.ID() {
	case arrow.BOOL:
		return s.array(dataType, [][]byte{takeBits(buffers[1].Bytes(), rows, first)})
	case arrow.DATE32:
		return s.array(dataType, takeFixed[int32](buffers[1], rows, first))
	case arrow.DECIMAL128:
		return s.array(dataType, takeFixed[decimal128.Num](buffers[1], rows, first))
	case arrow.STRUCT:
		members := make([]arrow.ArrayData, len(values.Children()))
		for i, member := range values.Children() {
			members[i] = take(member, rows, first).Data()
		}
		return s.array(dataType, nil, members...)
	case arrow.LIST, arrow.STRING, arrow.BINARY:
		return takeRuns(values, rows, first, &s)
	}
	return s.array(dataType, takeFixed[int64](buffers[1], rows, first))
}

func takeBits(bits []byte, rows []int32, first int32) []byte {
	taken := make([]byte, (len(rows)+7)/8)
	for i, row := range rows {
		taken[i>>3] |= bits[(row-first)>>3] >> ((row - first) & 7) & 1 << (i & 7)
	}
	return taken
}

func takeFixed[T arrow.FixedWidthType](values *memory.Buffer, rows []int32, first int32) [][]byte {
	return [][]byte{arrow.GetBytes(takeValues(arrow.GetData[T](values.Bytes()), rows, first))}
}

func takeValues[T any](values []T, rows []int32, first int32) []T {
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = values[row-first]
	}
	return taken
}

func takeRuns(values arrow.ArrayData, rows []int32, first int32, s *slots) arrow.Array {
	from, offsets := arrow.GetData[int32](values.Buffers()[1].Bytes()), make([]int32, len(rows)+1)
	var size int32
	for i, row := range rows {
		size += from[row-first+1] - from[row-first]
		offsets[i+1] = size
	}
	if values.DataType().ID() == arrow.LIST {
		elements := make([]int32, 0, size)
		for _, row := range rows {
			for element := from[row-first]; element < from[row-first+1]; element++ {
				elements = append(elements, element)
			}
		}
		return s.array(values.DataType(), [][]byte{arrow.GetBytes(offsets)}, take(values.Children()[0], elements, 0).Data())
	}
	text, data := values.Buffers()[2].Bytes(), make([]byte, 0, size+short)
	for _, row := range rows {
		data = appendShort(data, text[from[row-first]:from[row-first+1]])
	}
	return s.array(values.DataType(), [][]byte{arrow.GetBytes(offsets), data})
}
