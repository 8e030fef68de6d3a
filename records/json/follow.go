package json

import (
	"encoding/binary"
	"math/bits"

	"penstock/internal/lang/jsontext"
	"penstock/records/internal/cells"
)

// follow calls nothing, which keeps it fast. It adds to a row for as long as the leads are short and as foreseen, and
// the values are short numbers or strings without escapes. It returns the end and column of the last, and whether the record closes there.
func follow(text []byte, leads []lead, row []cells.Span, pos, column int) (_, _ int, closed bool) {
	padded := text[:cap(text)]
	for {
		next, window := &leads[column+1], (*[2 * jsontext.ShortSize]byte)(padded[pos:])
		size := len(next.text)
		if uint(size-1) >= jsontext.ShortSize || next.start.Differs((*[jsontext.ShortSize]byte)(window[:])) != 0 {
			return pos, column, false
		}
		start, end := pos+size, 0
		if window[size] == '"' {
			end = start + 1
			found := jsontext.NonPlain(binary.LittleEndian.Uint64(window[size+1:]))
			for found == 0 && end < len(text) {
				end += 8
				found = jsontext.NonPlain(binary.LittleEndian.Uint64(padded[end:]))
			}
			if end += bits.TrailingZeros64(found)>>3 + 1; padded[end-1] != '"' {
				return pos, column, false
			}
		} else {
			found := jsontext.ShortNumber(binary.LittleEndian.Uint64(window[size:]))
			if found == 0 {
				return pos, column, false
			}
			end = start + bits.TrailingZeros64(found)>>3
		}
		if end >= len(text) || text[end] != ',' && text[end] != '}' || row[next.column].End != 0 {
			return pos, column, false
		}
		row[next.column] = cells.Span{Start: uint32(start), End: uint32(end)}
		if pos, column = end, next.column; text[end] == '}' {
			return pos, column, true
		}
	}
}
