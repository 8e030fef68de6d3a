package csv

import (
	"bytes"

	"penstock/records"
	"penstock/records/internal/cells"
)

// body reads the records after a header.
type body struct {
	*dialect
	names      []string
	nullString string
	// keepEmpty tells "" from null, which only content that Penstock wrote is known to do.
	keepEmpty bool
	// own is set for such content, and guarded if it was written for a spreadsheet.
	own, guarded bool
	fillShort    bool
	// above counts the lines skipped before the header. Guessed says that the lines after it had a say in that.
	above   int
	guessed bool
}

func (b *body) Above() int { return b.above }

func (b *body) Final() bool { return !b.guessed }

func (b *body) Separator() string { return string(b.separator) }

// Cut never parts a CR from its LF, which would then count as a blank line.
func (b *body) Cut(text []byte, lenient bool) (int, cells.Body) {
	cut := b.boundary(bytes.TrimRight(text, "\r"), lenient)
	if cut > 0 && endsCRLF(text, cut) {
		cut++
	}
	return cut, b
}

func endsCRLF(text []byte, pos int) bool {
	return pos > 0 && pos < len(text) && text[pos] == '\n' && text[pos-1] == '\r'
}

func (b *body) Parse(t *cells.Table, from int, _ bool) error {
	if len(b.names) == 0 && t.Names == nil {
		return nil
	}
	if !t.SetNames(b.names) {
		return records.ErrFull
	}
	simple := b.isSimple() && b.nullString == "" && !b.guarded
	// After the fast path gives up at once, it is tried less and less often.
	for pos, pause, wait := from, 0, 0; pos < len(t.Text); wait-- {
		if simple && wait <= 0 {
			before := pos
			if pos = b.regularRecords(t, pos); pos == before {
				pause = min(2*pause+1, 64)
			} else {
				pause = 0
			}
			if wait = pause; pos == len(t.Text) {
				break
			}
		}
		var err error
		if pos, err = b.record(t, pos); err != nil {
			return err
		}
	}
	t.Rows = len(t.Cells) / t.Stride
	return nil
}
