package cells

import (
	"cmp"
	"encoding/binary"
	"math/bits"
)

var powers = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// shortInt reads up to eight digits.
func shortInt(text []byte, cell Span) (int64, bool) {
	size := cell.End - cell.Start
	word := (binary.LittleEndian.Uint64(text[cell.Start:]) ^ 0x3030303030303030) << ((64 - 8*size) & 63)
	return eightDigits(word), size-1 < 8 && (word+0x7676767676767676|word)&0x8080808080808080 == 0
}

func eightDigits(word uint64) int64 {
	return int64((word * 2561 >> 8 & 0x00ff00ff00ff00ff * 6553601 >> 16) & 0x0000ffff0000ffff * 42949672960001 >> 32)
}

// parseScaled reads a number with up to so many decimals, times 10^scale, if that has at most 18 digits.
func parseScaled(value []byte, decimals, scale int) (n int64, ok bool) {
	digits := value[count(value[0] == '-'):]
	whole := len(digits)
	for i, c := range digits {
		if c-'0' < 10 {
			n = 10*n + int64(c-'0')
		} else if c != '.' || whole < i || i == len(digits)-1 {
			return 0, false
		} else {
			whole = i
		}
	}
	fraction := max(0, len(digits)-whole-1)
	if whole == 0 || fraction > decimals || whole+scale > 18 {
		return 0, false
	}
	return n * powers[scale-fraction] * int64(cmp.Or(-count(len(digits) < len(value)), 1)), true
}

// shortScaled is parseScaled for up to eight bytes with no sign, and a scale of up to 10.
func shortScaled(text []byte, cell Span, decimals, scale int) (int64, bool) {
	size := int(cell.End - cell.Start)
	word := (binary.LittleEndian.Uint64(text[cell.Start:]) ^ 0x3030303030303030) << ((64 - 8*size) & 63)
	others := (word + 0x7676767676767676 | word) & 0x8080808080808080
	point, fraction := others>>7, bits.LeadingZeros64(others)>>3&7
	if size > 8 || size <= fraction+int(min(point, 1)) || others&(others-1|1<<63) != 0 || word&(point*0xff) != point*('.'^'0') || fraction > decimals || scale > 10 {
		return 0, false
	}
	// The whole part moves up over the point.
	whole := word & (point - min(point, 1))
	return eightDigits(word&^(point*0xff)-whole+whole<<8) * powers[scale-fraction], true
}
