package json

import (
	"math/bits"

	"golang.org/x/sys/cpu"

	"penstock/records/internal/setbits"
)

// marks has bit i of a mask set when byte i of 64 is of that class.
type marks struct{ quote, backslash, control, bracket uint64 }

// skipRecords does most of cutByDepth's work, which holds up all cores, 64 bytes at a time. It stops where a string may be broken.
func skipRecords(text []byte, p place) nesting {
	n := nesting{place: p, after: p}
	var window [64]marks
	var inside, afterBackslash uint64
	for pos := 0; cpu.X86.HasAVX2 && len(text)-pos >= 64; {
		some := window[:min(len(window), (len(text)-pos)/64)]
		markNesting(some, text[pos:])
		for i := range some {
			m, escaped := &some[i], afterBackslash
			afterBackslash = 0
			for rest := m.backslash &^ escaped; rest != 0; {
				first := rest & -rest
				escaped, afterBackslash, rest = escaped|first<<1, first>>63, rest&^(first|first<<1)
			}
			inside = setbits.Parities(m.quote&^escaped) ^ -(inside >> 63)
			if m.control&inside|m.backslash&^inside != 0 {
				return n
			}
			for rest := m.bracket &^ inside; rest != 0; rest &= rest - 1 {
				at := pos + bits.TrailingZeros64(rest)
				n.count(text[at], at)
			}
			pos += 64
		}
	}
	return n
}

//go:noescape
func markNesting(out []marks, text []byte)
