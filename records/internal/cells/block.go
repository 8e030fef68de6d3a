package cells

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"penstock/records"
)

// A block takes no more small contents past either size.
const (
	fullText  = 1 << 20
	fullCells = 256 << 10
)

// Block is a records.Block of text.
type Block struct {
	Table
	reader *Reader
	json   bool

	// Set by stream.Fill for Decode.
	body    Body
	from    int
	last    bool
	lossy   bool
	carried *records.Schema
	// opens is set if the text starts its content.
	opens bool
	// habits is nil for a content that is read whole.
	habits *habits

	original original
	check    func(first int) error

	// The text at the offset origin has this line and column in its content.
	origin, line, column int

	// The last head that Add read: small contents mostly repeat it.
	head        []byte
	headBody    Body
	headCarried *records.Schema

	inference
	// recognised is the last schema that was made by finding times under a carried one.
	recognised, recognisedIn *records.Schema
}

// Reset implements records.Block.
func (b *Block) Reset() {
	if cap(b.Text) > 4*fullText {
		b.Text, b.Cells = nil, nil
	}
	b.reset()
	clear(b.outlined)
	b.last, b.origin = false, 0
}

// Decode implements records.Block.
func (b *Block) Decode(known *records.Schema) (records.Part, error) {
	err := b.checkText(0, len(b.Text))
	if err != nil {
		return records.Part{}, b.locate(err)
	}
	part, err := b.parse(known, b.last)
	return part, b.locate(err)
}

// parse reads the records in the text after b.from.
func (b *Block) parse(known *records.Schema, last bool) (part records.Part, err error) {
	first := b.Rows
	part = records.Part{From: first, Schema: known, Bytes: int64(len(b.Text) - b.from)}
	b.keepOriginal()
	if err := b.body.Parse(&b.Table, b.from, last); err != nil {
		return records.Part{}, err
	}
	if b.clearNulls(first); b.check != nil {
		if err := b.check(first); err != nil {
			return records.Part{}, err
		}
		b.dropRejected(first)
	}
	part.To, part.Skipped = b.Rows, b.Skipped
	if preamble, ok := b.body.(Preamble); ok && b.opens {
		part.Skipped += preamble.Above()
	}
	if b.Lenient {
		if part.Head = string(b.original.text[:b.from-b.origin]); b.lossy {
			part.Head = "\uFEFF" + part.Head // the text is UTF-8 now, whatever the next reader expects
		}
		b.ListBad(&part)
	}
	switch {
	case b.reader.SkipInference:
	case b.Spellings() != nil && !b.reader.AllText:
		err = b.inferSpelled(&part)
	case known != nil:
	case b.carried != nil:
		part.Schema = b.recognise(first)
	default:
		part.Schema = b.infer(first, part.Bytes == 0)
	}
	return part, err
}

// Add implements records.Block.
func (b *Block) Add(content []byte, carried *records.Schema) (records.Part, error) {
	start, rows := len(b.Text), b.Rows
	if start > fullText || len(b.Cells) > fullCells || start > 0 && carried != b.carried && (b.hasPatterns(carried) || b.hasPatterns(b.carried)) {
		return records.Part{}, records.ErrFull
	}
	b.origin, b.line, b.column, b.carried = start, 1, 0, carried
	b.opens, b.habits, b.rejected, b.Skipped = true, nil, b.rejected[:0], 0
	err := b.load(content)
	if err == nil {
		var part records.Part
		if part, err = b.parse(nil, true); err == nil {
			return part, nil
		}
	}
	if start > 0 {
		// The other contents may be why it failed, and alone it gives the same error as it would anywhere.
		b.Text, b.Cells, b.Rows = b.Text[:start], b.Cells[:rows*b.Stride], rows
		b.Extents = b.Extents[:min(rows, len(b.Extents))]
		return records.Part{}, records.ErrFull
	}
	err = b.locate(err)
	b.Reset()
	return records.Part{}, err
}

// load adds the text of a whole content, and reads its head.
func (b *Block) load(content []byte) (err error) {
	decoder, lossy := b.reader.decoder(content, b.carried)
	if b.lossy = lossy; decoder != nil {
		if content, _, err = transform.Bytes(decoder, content); err != nil {
			return err
		}
	}
	start := len(b.Text)
	b.Text = append(slices.Grow(b.Text, len(content)+Padding), content...)
	if err := b.checkText(start, len(b.Text)); err != nil {
		return err
	}
	body, size := b.headBody, len(b.head)
	if size == 0 || b.carried != b.headCarried || !bytes.HasPrefix(content, b.head) {
		if body, size, err = b.reader.Syntax.Head(b.Text[start:], true, b.carried); err != nil {
			return err
		}
		if preamble, ok := body.(Preamble); size > 0 && content[size-1] == '\n' && (!ok || preamble.Final()) {
			b.head, b.headBody, b.headCarried = append(b.head[:0], content[:size]...), body, b.carried
		}
	}
	b.body, b.from = body, start+size
	return nil
}

// checkText finds bytes that did not become text.
func (b *Block) checkText(from, to int) error {
	text := b.Text[from:to]
	if utf8.Valid(text) && (!b.lossy || !bytes.Contains(text, []byte("\uFFFD"))) {
		return nil
	}
	for pos := 0; ; {
		r, size := utf8.DecodeRune(text[pos:])
		if r == utf8.RuneError && (size == 1 || b.lossy) {
			return &Fault{Offset: from + pos, Cause: "these bytes are not text in the reader's character_set (UTF-8 unless set); " +
				"set character_set to the file's own, such as windows-1252"}
		}
		pos += size
	}
}

// locate gives a Fault its line and column.
func (b *Block) locate(err error) error {
	if err == nil {
		return nil
	}
	var fault *Fault
	if !errors.As(err, &fault) {
		return err
	}
	line, column := advance(b.line, b.column, b.Text[b.origin:fault.Offset])
	if column++; fault.Column > 0 {
		column = fault.Column
	}
	return &records.Error{Line: line, Column: column, Field: fault.Field, Cause: fault.Cause}
}

// Blame returns an error about a field of a row in the last content. Column is -1 if the row lacks the field.
func (b *Block) Blame(row, column int, field, cause string) error {
	fault := &records.Error{Field: field, Cause: cause}
	cells := b.Cells[row*b.Stride:][:b.Stride]
	at := slices.IndexFunc(cells, func(cell Span) bool { return cell.End != 0 })
	if column >= 0 && cells[column].End != 0 {
		at = column
	}
	if at < 0 {
		fault.Line, _ = advance(b.line, b.column, b.Text[b.origin:b.findEmpty(row)])
	} else {
		fault.Line, _ = advance(b.line, b.column, b.Text[b.origin:cells[at].Start])
	}
	if !b.json {
		fault.Column = column + 1
	}
	return fault
}

// findEmpty returns about where a row with no values is: just after the last value before it.
func (b *Block) findEmpty(row int) int {
	pos := b.from
	for _, cell := range b.Cells[:row*b.Stride] {
		pos = max(pos, int(cell.End))
	}
	if b.json {
		return pos + max(0, bytes.IndexByte(b.Text[pos:], '{'))
	} else if pos > b.from {
		return pos + bytes.IndexByte(b.Text[pos:], '\n') + 1
	}
	return pos
}
