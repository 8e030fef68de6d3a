package cells

import (
	"encoding/binary"
	"math/bits"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// shapes has bit 8*(size-1)+point for each short number seen: one of up to eight bytes, sign apart. Point is 0 if it has none.
type shapes uint64

// add looks at every stride-th cell from i on, until one is neither empty nor a short number. It returns that place.
func (s *shapes) add(text []byte, cells []Span, i, stride int) int {
	seen := *s
	for ; uint(i) < uint(len(cells)); i += stride {
		cell := cells[i]
		last := uint(cell.End-cell.Start) - 1
		window := (*[9]byte)(text[cell.Start:])
		word := binary.LittleEndian.Uint64(window[:])
		if byte(word) == '-' && last-1 < 8 {
			word, last = binary.LittleEndian.Uint64(window[1:]), last-1
		}
		if last >= 8 {
			if cell.End == cell.Start {
				continue
			}
			break
		}
		// Each byte that is no digit must be the one point, with a digit on either side.
		end := uint64(0x80) << (8 * last)
		others := jsontext.NonDigits(word) & (end<<1 - 1)
		if others&(others-1|0x80|end)|(word^0x2e2e2e2e2e2e2e2e)&(others<<1-others>>7) != 0 || byte(word) == '0' && (others|end<<8)&0x8000 == 0 {
			break
		}
		seen |= 1 << ((8*last + uint(others>>7*0x0001020304050607>>56)) & 63)
	}
	*s = seen
	return i
}

// numberType holds all the numbers.
func (s shapes) numberType() records.Type {
	t, scales := records.Type{Kind: records.Number}, uint(0)
	for ; s != 0; s &= s - 1 {
		shape := bits.TrailingZeros64(uint64(s))
		whole, scale := shape/8+1, 0
		if point := shape % 8; point > 0 {
			whole, scale = point, whole-point-1
		}
		t.Digits, t.Scale, scales = max(t.Digits, whole), max(t.Scale, scale), scales|1<<scale
	}
	t.Ragged = scales&(scales-1) != 0
	return t
}

// skipStrings returns the place of the next cell from i on that is not a JSON string.
func skipStrings(text []byte, cells []Span, i, stride int) int {
	for uint(i) < uint(len(cells)) && text[cells[i].Start] == '"' {
		i += stride
	}
	return i
}
