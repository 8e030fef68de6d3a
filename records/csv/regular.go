package csv

import (
	"math"
	"math/bits"
	"slices"

	"penstock/records/internal/cells"
	"penstock/records/internal/setbits"
)

// This file is the fast path. It works on masks of 64 bytes, with no branch for each field, and takes only regular
// records: those with the right number of fields, a value in the first or the last, and quotes only around whole fields.

// quoting follows the quotes from one mask to the next. Its fields are carries.
type quoting struct {
	inside, closed uint64
}

// follow clears what m marks inside quotes. It returns the quotes that close a value, the second of each
// doubled one, and whatever has no right to come after a closing one. M.quote keeps those that open a value.
func (q *quoting) follow(m *marks) (closing, doubled, stray uint64) {
	inside := setbits.Parities(m.quote) ^ q.inside
	closing = m.quote &^ inside
	after := closing<<1 | q.closed
	q.inside, q.closed = -(inside >> 63), closing>>63
	doubled, stray = after&m.quote, after&^(m.quote|m.separator|m.cr|m.lf)
	m.separator, m.quote, m.cr, m.lf, m.blank = m.separator&^inside, m.quote&inside&^after, m.cr&^inside, m.lf&^inside, m.blank&^inside
	return closing, doubled, stray
}

// regularBoundary passes the records from pos on whose quotes are regular, and returns where the last of them ends.
func (d *dialect) regularBoundary(text []byte, pos int) (boundary int) {
	var q quoting
	var some [64]marks
	boundary, stopped := pos, uint64(1)
	for len(text)-pos >= 64 {
		words := some[:min(len(some), (len(text)-pos)/64)]
		mark(words, text[pos:], d.separator[0], d.quote)
		for w := range words {
			m := &words[w]
			_, _, stray := q.follow(m)
			stops := m.separator | m.cr | m.lf
			stray, stopped = stray|m.quote&^(stops<<1|stopped), stops>>63
			if lines := (m.cr | m.lf) & (stray&-stray - 1); lines != 0 {
				boundary = pos + bits.Len64(lines)
			}
			if pos += 64; stray != 0 {
				return boundary
			}
		}
	}
	return boundary
}

// window is a stretch of text that starts with a record.
type window struct {
	marks []marks
	// These have a bit for the start and the end of each value, the end of each record and the second of each doubled quote.
	starts, ends, lines, doubled []uint64
	// padding is what may stand between a value and the separator after it.
	padding                 []uint64
	startAt, endAt, linesAt []uint32
}

func (w *window) resize(words int) {
	w.marks = slices.Grow(w.marks[:0], words)[:words]
	for _, masks := range []*[]uint64{&w.starts, &w.ends, &w.lines, &w.doubled, &w.padding} {
		*masks = slices.Grow((*masks)[:0], words)[:words]
	}
	for _, places := range []*[]uint32{&w.startAt, &w.endAt, &w.linesAt} {
		*places = slices.Grow((*places)[:0], setbits.Room(words))[:setbits.Room(words)]
	}
}

// The sizes of a window, in masks. It starts small, as the first record may well be irregular, and passes the usual only for a long record.
const firstWindow, usualWindow, largestWindow = 4, 128, 4096

// regularRecords adds the regular records from pos on, and returns where the first other one starts.
func (b *body) regularRecords(t *cells.Table, pos int) int {
	w, _ := t.Work.(*window)
	if w == nil {
		w = &window{}
		t.Work = w
	}
	for words := firstWindow; pos < len(t.Text); {
		start := pos
		if endsCRLF(t.Text, pos) {
			start++
		}
		size := min(64*words, len(t.Text)-start)
		w.resize((size + 63) / 64)
		mark(w.marks, t.Text[start:cap(t.Text)], b.separator[0], b.quote)
		regular, quoted := w.findStarts(b, size)
		w.findEnds()
		next, all := w.addRecords(t, start, start+regular, quoted)
		if next > start {
			pos, words = next, max(words, min(4*words, usualWindow))
		} else {
			words *= 4
		}
		if !all || regular < size || start+size == len(t.Text) || words > 2*largestWindow {
			break
		}
	}
	return pos
}

// findStarts leaves in w.ends the separators and line ends. It returns how many of the bytes have regular quotes, and whether there are any.
func (w *window) findStarts(b *body, size int) (regular int, quoted bool) {
	var q quoting
	var afterCR, afterOpening, carry, blanks uint64
	if b.trim {
		blanks = math.MaxUint64
	}
	afterStop, all := uint64(1), w.marks
	starts, ends, lines, padding := w.starts[:len(all)], w.ends[:len(all)], w.lines[:len(all)], w.padding[:len(all)]
	clear(w.doubled)
	for i := range all {
		m := &all[i]
		var closing, stray uint64
		if m.quote|q.inside|q.closed != 0 {
			closing, w.doubled[i], stray = q.follow(m)
			quoted = true
		}
		blank, joined := m.blank&blanks&^m.separator, m.lf&(m.cr<<1|afterCR)
		lines[i] = m.cr | m.lf&^joined
		stops := m.separator | lines[i]
		// The carry of an addition runs through the blanks that a field starts with.
		var first uint64
		first, carry = bits.Add64(blank|joined, stops<<1|afterStop, carry)
		first &^= blank | joined
		opened := m.quote<<1 | afterOpening
		starts[i], ends[i], padding[i] = first&^m.quote|opened, stops, blank|closing
		afterCR, afterStop, afterOpening = m.cr>>63, stops>>63, m.quote>>63
		if stray |= m.quote &^ first; stray|opened&closing != 0 {
			if b.keepEmpty {
				stray |= opened & closing
			}
			if stray != 0 {
				w.resize(i + 1)
				return min(size, 64*i+bits.TrailingZeros64(stray)), quoted
			}
		}
	}
	return size, quoted
}

// findEnds moves each bit of w.ends back over the padding before it.
func (w *window) findEnds() {
	ends, padding := w.ends, w.padding[:len(w.ends)]
	var carry uint64
	for i := len(ends) - 1; i >= 0; i-- {
		stops, may := ends[i], padding[i]
		if may == 0 {
			carry = stops & 1
			continue
		}
		top := ^(math.MaxUint64 >> uint(bits.LeadingZeros64(^may))) & -carry
		run := may & (stops >> 1)
		run, may = run|may&(run>>1), may&(may>>1)
		run, may = run|may&(run>>2), may&(may>>2)
		run, may = run|may&(run>>4), may&(may>>4)
		run, may = run|may&(run>>8), may&(may>>8)
		run, may = run|may&(run>>16), may&(may>>16)
		run |= may&(run>>32) | top
		ends[i], carry = (stops|run)&^(run<<1), (stops|run)&1
		if i+1 < len(ends) {
			ends[i+1] &^= run >> 63
		}
	}
}

// addRecords adds those that end before limit. It returns the end of the last, and whether it took them all.
func (w *window) addRecords(t *cells.Table, pos, limit int, quoted bool) (next int, all bool) {
	lines := w.linesAt[:setbits.List(w.linesAt, w.lines, uint32(pos))]
	for len(lines) > 0 && int(lines[len(lines)-1]) >= limit {
		lines = lines[:len(lines)-1]
	}
	setbits.List(w.startAt, w.starts, uint32(pos))
	fields := setbits.List(w.endAt, w.ends, uint32(pos))
	w.endAt[fields] = math.MaxUint32
	first, width, ends := len(t.Cells), t.Stride, w.endAt
	t.Cells = slices.Grow(t.Cells, fields+slack)
	spans := t.Cells[first : first+min(fields, len(lines)*width)]
	pair(spans, w.startAt, ends)
	rows := 0
	for last := width - 1; last < len(spans); last, rows = last+width, rows+1 {
		if line := lines[rows]; ends[last] > line || line >= ends[last+1] || spans[last].End|spans[last+1-width].End == 0 {
			break
		}
	}
	if t.Cells = t.Cells[:first+rows*width]; rows == 0 {
		return pos, len(lines) == 0
	}
	if quoted {
		doubled := w.startAt[:setbits.List(w.startAt, w.doubled, uint32(pos))]
		undouble(t.Text, t.Cells[first:], doubled)
	}
	for row := 0; t.Lenient && row < rows; row++ {
		if endsCRLF(t.Text, pos) {
			pos++
		}
		t.Extents, pos = append(t.Extents, cells.Span{Start: uint32(pos), End: lines[row] + 1}), int(lines[row])+1
	}
	return int(lines[rows-1]) + 1, rows == len(lines)
}

// undouble takes the bytes at some places out of the values that have them.
func undouble(text []byte, spans []cells.Span, places []uint32) {
	for i := 0; i < len(spans) && len(places) > 0; i++ {
		end, to := spans[i].End, places[0]
		if to >= end {
			continue
		}
		for len(places) > 0 && places[0] < end {
			from, until := places[0]+1, end
			if places = places[1:]; len(places) > 0 {
				until = min(end, places[0])
			}
			to += uint32(copy(text[to:], text[from:until]))
		}
		clear(text[to:end]) // so that lines are still counted right
		spans[i].End = to
	}
}
