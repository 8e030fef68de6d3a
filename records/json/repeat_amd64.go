package json

import (
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"penstock/internal/lang/jsontext"
	"penstock/records/internal/cells"
	"penstock/records/internal/setbits"
)

// repeater reads runs of flat records that have the same keys in the same order.
//
// Read one by one, each value would wait for the end of the one before. So the commas and closing
// braces are listed first, as hints of where values end, and the processor checks several at once.
type repeater struct {
	steps []step
	// After a try that comes to little, there are ever longer pauses.
	pause, wait int
}

// step is a lead for the assembly. Mask has a bit for each byte.
type step struct {
	text       [32]byte
	size, mask uint32
}

// window is the memory for the hints about a stretch of text.
type window struct {
	masks []uint64
	hints []uint32
}

// The sizes of a window, in masks. It passes the usual only for a long record.
const firstWindow, usualWindow, largestWindow = 8, 128, 2048

// margin keeps the assembly's reads inside the text.
const margin = 128

var canRepeat = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// repeat adds such records after the one that ends at pos, and returns the end of the last.
func (ps *parser) repeat(p place, pos int) int {
	if ps.wait--; ps.wait > 0 || len(ps.Text)-pos < margin+64 || !canRepeat {
		return pos
	}
	before := ps.Rows
	if ps.planSteps(p, pos) {
		pos = ps.takeSteps(pos-1) + 1
	}
	if ps.pause = min(2*ps.pause+1, 256); ps.Rows-before > 4 {
		ps.pause = 0
	}
	ps.wait = ps.pause
	return pos
}

// planSteps reports whether the leads go through all columns in order. The first step starts with the end of the record before.
func (ps *parser) planSteps(p place, pos int) bool {
	text, next := ps.Text, jsontext.SkipSpace(ps.Text, pos)
	if p != outside {
		if jsontext.At(text, next) != ',' {
			return false
		}
		next = jsontext.SkipSpace(text, next+1)
	}
	ps.steps = ps.steps[:0]
	between := text[pos-1 : next]
	for column, lead := range ps.leads[:len(ps.Names)] {
		size := len(between) + len(lead.text)
		if lead.column != column || lead.text == "" || size > len(step{}.text) {
			return false
		}
		s := step{size: uint32(size), mask: uint32(1<<size - 1)}
		copy(s.text[copy(s.text[:], between):], lead.text)
		ps.steps, between = append(ps.steps, s), nil
	}
	return len(ps.steps) == ps.Stride && ps.Stride > 0
}

// takeSteps goes from the closing brace of a record to that of the last one that it adds.
func (ps *parser) takeSteps(pos int) int {
	w, _ := ps.Work.(*window)
	if w == nil {
		w = &window{}
		ps.Work = w
	}
	for words := firstWindow; words <= largestWindow; {
		size := min(words, (len(ps.Text)-pos-margin)/64)
		w.masks, w.hints = slices.Grow(w.masks[:0], size)[:size], slices.Grow(w.hints[:0], setbits.Room(size))[:setbits.Room(size)]
		markEnds(w.masks, ps.Text[pos:])
		count := setbits.List(w.hints, w.masks, uint32(pos))
		w.hints[count] = math.MaxUint32
		ps.Cells = slices.Grow(ps.Cells, count)
		end, rows, starved := readRecords(ps.Cells[len(ps.Cells):cap(ps.Cells)], ps.Text[:pos+64*size], pos, ps.steps, w.hints)
		ps.Cells, ps.Rows, pos = ps.Cells[:len(ps.Cells)+rows*ps.Stride], ps.Rows+rows, end
		if !starved || size < words {
			break
		} else if words < usualWindow || rows == 0 {
			words *= 4
		}
	}
	return pos
}

// markEnds sets a bit for each comma and closing brace.
//
//go:noescape
func markEnds(masks []uint64, text []byte)

// readRecords validates records as parser.record does, and stops before the first that it has any doubt of.
// Starved says that it ran out of text or hints. It needs an element of out for each hint.
//
//go:noescape
func readRecords(out []cells.Span, text []byte, pos int, steps []step, hints []uint32) (end, rows int, starved bool)
