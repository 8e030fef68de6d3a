package csv

import (
	"golang.org/x/sys/cpu"

	"penstock/records/internal/cells"
)

func mark(out []marks, text []byte, separator, quote byte) {
	if cpu.X86.HasAVX2 {
		markAVX2(out, text[:64*len(out)], separator, quote)
	} else {
		markPortable(out, text, separator, quote)
	}
}

func pair(out []cells.Span, starts, ends []uint32) {
	if cpu.X86.HasAVX2 {
		_ = out[:len(out)+slack]
		pairAVX2(out, starts[:len(out)+slack], ends[:len(out)+slack])
	} else {
		pairPortable(out, starts, ends)
	}
}

//go:noescape
func markAVX2(out []marks, text []byte, separator, quote byte)

//go:noescape
func pairAVX2(out []cells.Span, starts, ends []uint32)
