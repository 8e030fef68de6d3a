package csv

import (
	"encoding/binary"
	"math/bits"

	"penstock/records/internal/cells"
)

// This file has the portable forms of what vector_amd64.s does.

// marks has bit i of a mask set when byte i of 64 is of that class.
type marks struct {
	separator, quote, cr, lf, blank uint64
}

// markPortable takes 64 bytes of text for each element of out.
func markPortable(out []marks, text []byte, separator, quote byte) {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	for w := range out {
		var m marks
		for i := 0; i < 64; i += 8 {
			word := binary.LittleEndian.Uint64(text[64*w+i:])
			find := func(c byte) uint64 {
				x := word ^ uint64(c)*ones
				return ^(x&lows + lows | x | lows) >> 7 * 0x0102040810204080 >> 56 << i
			}
			m = marks{m.separator | find(separator), m.quote | find(quote), m.cr | find('\r'), m.lf | find('\n'), m.blank | find(' ') | find('\t')}
		}
		out[w] = m
	}
}

// slack is how many elements past their results listing and pairing may touch.
const slack = 16

// listPortable lists the set bits. It writes them four at a time, which spares branches that cannot be predicted.
func listPortable(out []uint32, masks []uint64, base uint32) (count int) {
	for _, mask := range masks {
		next := count + bits.OnesCount64(mask)
		for ; count < next; count += 4 {
			four := (*[4]uint32)(out[count:])
			four[0], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[1], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[2], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[3], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		}
		count, base = next, base+64
	}
	return count
}

// pairPortable fills out with spans. One with nothing in it becomes the zero Span.
func pairPortable(out []cells.Span, starts, ends []uint32) {
	starts, ends = starts[:len(out)], ends[:len(out)]
	for i := range out {
		keep := uint32((int64(starts[i]) - int64(ends[i])) >> 63)
		out[i] = cells.Span{Start: starts[i] & keep, End: ends[i] & keep}
	}
}
