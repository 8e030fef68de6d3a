package cells

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"penstock/records"
)

// blockSize keeps a block's text and cells in a core's own cache.
const blockSize = 384 << 10

// Reader is a records.Reader for a text format.
type Reader struct {
	Syntax Syntax
	// Charset is nil for UTF-8. A byte order mark overrides it.
	Charset encoding.Encoding
	// AllText reads every field as text. SkipInference leaves the schema to the caller.
	AllText, SkipInference bool
	// Times has the patterns by which dates and times are recognised.
	Times *records.Times
	// Spellings is nil if values are read only as they stand.
	Spellings *Spellings
	// Lenient leaves bad rows out, and lists them.
	Lenient bool
	// NewCheck, in a lenient reader, makes what may Reject a block's rows from first on, before their types are inferred.
	NewCheck func(*Block) func(first int) error
	// Narrow, if set, makes what blanks out the text around the records.
	Narrow func() transform.Transformer
	// BlockSize, if set, replaces the usual one.
	BlockSize int
}

// NewBlock implements records.Reader.
func (r *Reader) NewBlock() records.Block {
	b := &Block{reader: r, json: r.Syntax.JSON()}
	if r.NewCheck != nil {
		b.check = r.NewCheck(b)
	}
	return b
}

// Open implements records.Reader.
func (r *Reader) Open(content io.Reader, carried *records.Schema) records.Stream {
	in := bufio.NewReaderSize(content, 16)
	start, err := in.Peek(2)
	s := &stream{reader: r, in: in, carried: carried, line: 1}
	if !errors.Is(err, io.EOF) {
		s.err = err
	}
	if decoder, lossy := r.decoder(start, carried); decoder != nil {
		s.in, s.lossy = transform.NewReader(bufio.NewReaderSize(in, 64<<10), decoder), lossy
	}
	return s
}

// decoder is nil for bytes that are text as they stand. A lossy one puts U+FFFD for what it cannot read.
func (r *Reader) decoder(start []byte, carried *records.Schema) (decoder transform.Transformer, lossy bool) {
	if decoder, lossy = r.charsetDecoder(start, carried); r.Narrow != nil {
		decoder = transform.Chain(cmp.Or(decoder, transform.Transformer(transform.Nop)), r.Narrow())
	}
	return decoder, lossy
}

// ReadsPart says that the records are not those that a schema carried by the content describes.
func (r *Reader) ReadsPart() bool { return r.Narrow != nil }

func (r *Reader) charsetDecoder(start []byte, carried *records.Schema) (decoder transform.Transformer, lossy bool) {
	switch {
	case carried != nil && carried.Dialect.Charset == "":
		return nil, false
	case carried != nil:
		return records.Charset(carried.Dialect.Charset).NewDecoder(), false
	case r.Charset != nil:
		return unicode.BOMOverride(r.Charset.NewDecoder()), true
	case len(start) > 0 && start[0] >= 0xef:
		return unicode.BOMOverride(transform.Nop), start[0] >= 0xfe
	default:
		return nil, false
	}
}

type stream struct {
	reader  *Reader
	in      io.Reader
	lossy   bool
	carried *records.Schema
	err     error

	habits habits
	body   Body
	rest   []byte
	// line and column are where rest begins.
	line, column int
}

// SetRescan implements records.Rescanning.
func (s *stream) SetRescan(rescan records.Rescan) { s.habits.rescan = rescan }

func (s *stream) Fill(into records.Block) (last bool, err error) {
	if s.err != nil {
		return false, s.err
	}
	b := into.(*Block)
	b.Reset()
	b.Text = append(b.Text, s.rest...)
	b.line, b.column, b.from, b.lossy, b.carried = s.line, s.column, 0, s.lossy, s.carried
	b.habits, b.opens = &s.habits, s.body == nil
	cut := 0
	for size := len(s.rest) + cmp.Or(s.reader.BlockSize, blockSize); cut == 0 && !b.last; size *= 2 {
		if len(b.Text) > records.MaxRecordSize {
			return false, b.locate(&Fault{Offset: b.from, Cause: fmt.Sprintf(
				"the record that starts here is longer than the limit of %d MB; is a closing quote or bracket missing?", records.MaxRecordSize>>20)})
		}
		if b.last, err = s.read(b, min(size, records.MaxRecordSize+1)); err != nil {
			return false, err
		}
		if cut, err = s.cut(b); err != nil {
			return false, b.locate(err)
		}
	}
	s.rest = append(s.rest[:0], b.Text[cut:]...)
	b.Text = b.Text[:cut]
	s.line, s.column = advance(s.line, s.column, b.Text)
	return b.last, nil
}

// read brings the block's text up to size bytes, and reports whether the content ended first.
func (s *stream) read(b *Block, size int) (ended bool, err error) {
	b.Text = slices.Grow(b.Text, max(0, size-len(b.Text))+Padding)
	for len(b.Text) < size && err == nil {
		var n int
		n, err = s.in.Read(b.Text[len(b.Text):size])
		b.Text = b.Text[:len(b.Text)+n]
	}
	if err == io.EOF {
		return true, nil
	}
	return false, err
}

// cut returns where the block ends, or 0 if it needs more text.
func (s *stream) cut(b *Block) (int, error) {
	if s.body == nil {
		body, size, err := s.reader.Syntax.Head(b.Text, b.last, s.carried)
		if errors.Is(err, ErrShort) {
			return 0, nil
		} else if err != nil {
			return 0, cmp.Or(b.checkText(0, bytes.LastIndexByte(b.Text, '\n')+1), err)
		}
		s.body, b.from = body, size
	}
	if b.body = s.body; b.last {
		return len(b.Text), nil
	}
	size, next := s.body.Cut(b.Text[b.from:], s.reader.Lenient)
	if size == 0 {
		return 0, nil
	}
	s.body = next
	return b.from + size, nil
}

// advance moves a position over text. Lines end in LF, or in CR where there is no LF.
func advance(line, column int, text []byte) (int, int) {
	for _, end := range []byte("\n\r") {
		if lines := bytes.Count(text, []byte{end}); lines > 0 {
			return line + lines, runeCount(text[bytes.LastIndexByte(text, end)+1:])
		}
	}
	return line, column + runeCount(text)
}

// runeCount is utf8.RuneCount, but quick on a line as long as a block.
func runeCount(text []byte) (count int) {
	if !utf8.Valid(text) {
		return utf8.RuneCount(text)
	}
	for count = len(text); len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		count -= bits.OnesCount64(word &^ (word << 1) & 0x8080808080808080)
	}
	for _, c := range text {
		if !utf8.RuneStart(c) {
			count--
		}
	}
	return count
}
