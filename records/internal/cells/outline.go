package cells

import (
	"encoding/binary"

	"penstock/records"
)

// maxOutlines bounds the bytes of a block's outlines.
const maxOutlines = 256 << 10

// inferRow is infer for the last row alone, as in a message. Rows with equal outlines have one schema, and an outline is much less work.
func (b *Block) inferRow() *records.Schema {
	if !b.outlineRow() {
		return b.inferRows(b.Rows-1, false)
	}
	schema := b.outlined[string(b.outline)]
	if schema == nil {
		if b.outlined == nil || len(b.outlined)*len(b.outline) > maxOutlines {
			b.outlined = map[string]*records.Schema{}
		}
		schema = b.inferRows(b.Rows-1, false)
		b.outlined[string(b.outline)] = schema
	}
	return schema
}

// outlineRow notes all that the type of each cell follows from. It reports false for fields that are not in the table's order.
func (b *Block) outlineRow() bool {
	text, row := b.Text[:cap(b.Text)], b.Cells[(b.Rows-1)*b.Stride:][:len(b.Names)]
	outline, start := b.outline[:0], uint32(0)
	for column, cell := range row {
		alone := row[column : column+1]
		var short shapes
		switch {
		case cell.End == 0:
			outline = append(outline, '-')
			continue
		case b.json && cell.Start < start:
			return false
		case b.json && text[cell.Start] == '"':
			outline = append(append(append(outline, '"'), b.resembles(alone, false)...), '"')
		case short.add(text, alone, 0, 1) > 0:
			outline = binary.LittleEndian.AppendUint64(append(outline, '0'), uint64(short))
		default:
			outline = appendKey(append(outline, '?'), &records.Field{Type: b.inferColumn(alone)})
		}
		start = cell.Start
	}
	b.outline = outline
	return true
}
