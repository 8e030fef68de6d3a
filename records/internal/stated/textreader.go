package stated

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/datum"
)

// TextReader reads a text format under a stated schema. It encodes each record as Avro, which checks every value.
type TextReader struct {
	*cells.Reader
	*Access
	inOrder bool
}

// NewTextReader completes a reader by Properties and TimeProperties. With inOrder, columns fill the fields by their place.
func NewTextReader(config *component.Config, text *cells.Reader, inOrder bool) (records.Reader, error) {
	access, err := NewAccess(config)
	if text.Times = timesOf(config); err != nil || access == nil {
		return text, err
	}
	text.SkipInference = true
	return &TextReader{text, access, inOrder}, nil
}

// NewBlock implements records.Reader.
func (r *TextReader) NewBlock() records.Block {
	return &textBlock{reader: r, text: r.Reader.NewBlock().(*cells.Block)}
}

// Open implements records.Reader.
func (r *TextReader) Open(content io.Reader, stated *records.Schema) records.Stream {
	return textStream{r.Reader.Open(content, stated.Written), stated}
}

type textStream struct {
	records.Stream
	stated *records.Schema
}

func (s textStream) Fill(into records.Block) (bool, error) {
	return s.Stream.Fill(into.(converting).begin(s.stated))
}

// converting is a block that converts what another has read.
type converting interface {
	// begin empties it, and returns the other.
	begin(stated *records.Schema) records.Block
}

func (b *textBlock) begin(stated *records.Schema) records.Block {
	b.Reset()
	b.stated = stated
	return b.text
}

type textBlock struct {
	datum.Table
	reader *TextReader
	text   *cells.Block
	stated *records.Schema

	encoder   datum.Encoder
	values    []datum.Value
	respelled []byte
	// binding is for these names, under this schema.
	binding *datum.Binding
	names   []string
	bound   *records.Schema
}

func (b *textBlock) Decode(known *records.Schema) (records.Part, error) {
	if err := b.admit(b.stated); err != nil {
		return records.Part{}, err
	}
	part, err := b.text.Decode(nil)
	if err == nil {
		part, err = b.convert(part)
	}
	part.Schema = cmp.Or(known, part.Schema)
	return part, err
}

func (b *textBlock) Add(content []byte, stated *records.Schema) (records.Part, error) {
	if err := b.admit(stated); err != nil {
		return records.Part{}, err
	}
	part, err := b.text.Add(content, stated.Written)
	if err != nil {
		// What the text held has been converted, so it can go.
		b.text.Reset()
		if part, err = b.text.Add(content, stated.Written); err != nil {
			return part, err
		}
	}
	return b.convert(part)
}

func (b *textBlock) admit(stated *records.Schema) error {
	schema, err := datum.Parse(stated.Avro)
	if b.stated = stated; err == nil && !b.Admit(schema) {
		return records.ErrFull
	}
	return err
}

func (b *textBlock) convert(part records.Part) (records.Part, error) {
	first := b.Rows
	if err := b.addRows(part.From, part.To); err != nil {
		b.Truncate(first)
		return part, err
	}
	if part.From, part.To, part.Schema = first, b.Rows, b.stated; b.text.Lenient {
		b.text.ListBad(&part)
	}
	return part, nil
}

// addRows encodes rows of the text. If that is lenient, it rejects those that the schema does not hold.
func (b *textBlock) addRows(from, to int) error {
	if err := b.bind(); err != nil {
		return err
	}
	text := b.text
	b.encoder.IgnoreUnknown = b.reader.IgnoreUnknown
	for row := from; row < to; row++ {
		spans := text.Cells[row*text.Stride:][:len(b.values)]
		b.load(spans)
		column, err := b.Append(&b.encoder, b.binding, b.values)
		if err == nil {
			continue
		}
		field, cause := datum.Explain(err)
		if column >= 0 {
			cause += text.Hint(b.binding.Kind(column), text.Text[spans[column].Start:spans[column].End])
		}
		// An error about no field is a limit of the block.
		if _, ofField := errors.AsType[*datum.FieldError](err); !text.Lenient || !ofField {
			return text.Blame(row, column, field, cause)
		}
		b.Truncate(b.Rows)
		text.Reject(row, field, cause)
	}
	return nil
}

// load puts a row in b.values.
func (b *textBlock) load(spans []cells.Span) {
	text, json, spellings := b.text.Text, b.reader.Syntax.JSON(), b.text.Spellings()
	b.respelled = b.respelled[:0]
	for column, cell := range spans {
		switch value := text[cell.Start:cell.End]; {
		case json:
			b.values[column] = datum.JSON(value)
		case cell.End == 0:
			b.values[column] = datum.Blank
		default:
			if spellings.Stated() {
				if more, ok := spellings.Plain(b.respelled, b.binding.Kind(column), value); ok {
					b.respelled, value = more, more[len(b.respelled):]
				}
			}
			b.values[column] = datum.Untyped(value)
		}
	}
}

func (b *textBlock) bind() error {
	if b.bound == b.stated && slices.Equal(b.names, b.text.Names) {
		return nil
	}
	b.bound, b.names = nil, slices.Clone(b.text.Names)
	b.binding, b.values = b.Schema.Bind(b.names), make([]datum.Value, len(b.names))
	switch unrelated := len(b.names) > 0 && b.binding.Empty(); {
	case b.reader.inOrder && (b.stated.Written == nil || unrelated):
		b.binding = b.Schema.BindInOrder(b.names)
	case unrelated && !b.reader.Syntax.JSON():
		return &records.Error{Cause: fmt.Sprintf("no name in the header, which starts with %.80q, is a field of the schema; "+
			"if there is no header, set treat_first_line_as_header to false; to go by position, set ignore_csv_header_column_names", b.names[0])}
	}
	for _, name := range b.names {
		b.binding.Times = append(b.binding.Times, b.text.TimesOf(name))
	}
	b.bound = b.stated
	return nil
}
