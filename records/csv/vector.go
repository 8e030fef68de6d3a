package csv

import (
	"encoding/binary"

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

// slack is how many elements past its results pairing may touch.
const slack = 8

// pairPortable fills out with spans. One with nothing in it becomes the zero Span.
func pairPortable(out []cells.Span, starts, ends []uint32) {
	starts, ends = starts[:len(out)], ends[:len(out)]
	for i := range out {
		keep := uint32((int64(starts[i]) - int64(ends[i])) >> 63)
		out[i] = cells.Span{Start: starts[i] & keep, End: ends[i] & keep}
	}
}
