package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"penstock/component"
	"penstock/internal/lang/jsontext"
	"penstock/records"
	"penstock/records/internal/stated"
)

// Writer declares CSVRecordSetWriter.
var Writer = &component.Spec{
	Type:     "CSVRecordSetWriter",
	NiFi:     origins["CSVRecordSetWriter"],
	Summary:  "Writes records as separated values.",
	Tags:     []string{"record", "csv", "writer"},
	Provides: records.WriterRole,
	Notes:    []string{"Nested values are written as JSON, dates and times in ISO 8601 form unless a pattern is set, and binary values in base64."},
	Properties: append([]component.Property{
		{Key: "value_separator", Kind: component.Text, Default: ",", Check: checkSeparator, Help: "What stands between fields; `\\t` is a tab."},
		{
			Key: "record_separator", Kind: component.Text, Default: `\n`, Help: "What ends each record: `\\n`, `\\r\\n` or `\\r`.",
			Check: func(value string) error {
				if value = visible.Replace(value); value != "\n" && value != "\r\n" && value != "\r" {
					return errors.New(`must be \n, \r\n or \r`)
				}
				return nil
			},
		},
		quoteProperty,
		{
			Key: "quote_mode", Kind: component.Choice, Default: "minimal",
			Choices: []string{"minimal|Quote Minimal", "all|Quote All Values", "non_numeric|Quote Non-Numeric Values", "none|Do Not Quote Values"},
			Help:    "Which values get quotes; a null never does. With none, a value that holds a separator or line break, or starts with a quote, fails the FlowFile.",
		},
		{Key: "include_header_line", Kind: component.Bool, Default: "true", Help: "Start with the names of the fields."},
		{Key: "include_trailing_delimiter", Kind: component.Bool, Default: "false", Help: "Put a separator after the last field too."},
		{Key: "null_string", Kind: component.Text, Help: "What to write for a null. If not set, the field is left empty."},
		{
			Key: "escape_formulas", Kind: component.Bool, Default: "false",
			Help: "For files bound for a spreadsheet: put an apostrophe before a value that starts with `=`, `+`, `-`, `@`, a tab or a return, so that it stays text. Numbers such as `-5` are left alone.",
		},
		records.CharsetProperty("The encoding to write. A character that it lacks fails the FlowFile."),
	}, stated.TextWriterProperties...),
	NewService: newWriter,
}

type writer struct {
	separator, lineEnd []byte
	quote              byte
	mode               string
	header             bool
	nullString         string
	charset            encoding.Encoding
	byteOrderMark      string
	dialect            records.Dialect
	// special marks the bytes that make a value need quotes.
	special [256]bool
}

func newWriter(config *component.Config) (any, error) {
	w := &writer{
		separator: []byte(visible.Replace(config.Text("value_separator"))),
		lineEnd:   []byte(visible.Replace(config.Text("record_separator"))),
		quote:     character(config, "quote_character"), mode: config.Text("quote_mode"),
		header: config.Bool("include_header_line"), nullString: config.Text("null_string"), charset: records.Charset(config.Text("character_set")),
	}
	if bytes.IndexByte(w.separator, w.quote) >= 0 {
		return nil, component.Invalid("value_separator", "must differ from the quote character")
	}
	w.special['\r'], w.special['\n'], w.special[w.quote], w.special[w.separator[0]] = true, true, true, true
	if strings.ContainsAny(w.nullString, "\r\n"+string(w.quote)) || strings.Contains(w.nullString, string(w.separator)) {
		return nil, component.Invalid("null_string", "must not hold a separator, quote or line break")
	}
	if config.Bool("include_trailing_delimiter") {
		w.lineEnd = append(bytes.Clone(w.separator), w.lineEnd...)
	}
	w.lineEnd = slices.Grow(w.lineEnd, 16)
	w.dialect = records.Dialect{MimeType: mimeType, Separator: string(w.separator), Quote: w.quote, Null: w.nullString, Header: w.header, Guarded: config.Bool("escape_formulas")}
	if w.charset != nil {
		w.dialect.Charset = config.Text("character_set")
	}
	if w.charset == unicode.UTF16(unicode.BigEndian, unicode.UseBOM) {
		// Its encoder would put a mark before every run of rows.
		w.charset, w.byteOrderMark = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\uFEFF"
	}
	return stated.NewTextWriter(config, w)
}

const mimeType = "text/csv"

func (w *writer) Dialect() *records.Dialect { return &w.dialect }

func (w *writer) Typed() bool { return w.mode == "non_numeric" }

func (w *writer) Frame(schema *records.Schema) (frame *records.Frame, err error) {
	head := []byte(w.byteOrderMark)
	if w.header && len(schema.Fields) > 0 {
		for i, name := range schema.Names() {
			if i > 0 {
				head = append(head, w.separator...)
			}
			// Quotes keep a reader from taking part of a name for the separator.
			force := w.mode != "none" && (w.mode != "minimal" || strings.ContainsAny(name, candidates))
			if head, err = w.protect(append(head, name...), len(head), force); err != nil {
				return nil, fmt.Errorf("header: %w", err)
			}
		}
		head = append(head, w.lineEnd...)
	}
	head, err = w.encode(head, 0)
	return &records.Frame{Head: head, Empty: head}, err
}

func (w *writer) Encoder(batch records.Batch) records.Encoder {
	type column struct {
		isNull func(int) bool
		format records.Format
		force  bool
		// harmless has the values if only blanks at their ends can call for quotes.
		harmless records.Strings
		nulls    bool
	}
	columns := make([]column, len(batch.Columns))
	for i, values := range batch.Columns {
		t := &batch.Schema.Fields[i].Type
		c := &columns[i]
		c.isNull, c.format, c.nulls = records.IsNull(values), records.TextFormat(t, values), values.NullN() > 0
		c.force = w.mode == "all" || w.Typed() && t.Kind != records.Number
		if a, ok := values.(*array.String); ok && !c.force && !t.Compound() && w.isHarmless(records.StringsOf(a).All()) {
			c.harmless = records.StringsOf(a)
		}
	}
	return func(out []byte, from, to int) (_ []byte, err error) {
		if len(columns) == 0 && from < to {
			return nil, errors.New("records with no fields cannot be written as CSV")
		}
		start := len(out)
		for row := from; row < to; row++ {
			rowStart := len(out)
			for i := range columns {
				if i > 0 && len(w.separator) == 1 {
					out = append(out, w.separator[0])
				} else if i > 0 {
					out = append(out, w.separator...)
				}
				c := &columns[i]
				if c.nulls && c.isNull(row) {
					out = append(out, w.nullString...)
					continue
				}
				if c.harmless.Offsets != nil {
					if value := c.harmless.At(row); len(value) > 0 && value[0] > ' ' && value[len(value)-1] > ' ' {
						out = records.AppendShort(out, value)
						continue
					}
				}
				if out, err = w.protect(c.format(out, row), len(out), c.force); err != nil {
					return nil, fmt.Errorf("field %s: %w", batch.Schema.Fields[i].Name, err)
				}
			}
			if len(out)-rowStart == (len(columns)-1)*len(w.separator) && w.nullString == "" {
				out = w.appendNulls(out[:rowStart], len(columns))
			}
			out = records.AppendShort(out, w.lineEnd)
		}
		return w.encode(out, start)
	}
}

// isHarmless looks at a whole column at once, which is far cheaper than at each value.
func (w *writer) isHarmless(text []byte) bool {
	return !w.dialect.Guarded && w.nullString == "" &&
		!slices.ContainsFunc([]byte{w.quote, w.separator[0], '\n', '\r'}, func(c byte) bool { return bytes.IndexByte(text, c) >= 0 })
}

// appendNulls quotes each field, since a row of bare separators would be skipped.
func (w *writer) appendNulls(out []byte, fields int) []byte {
	for range fields {
		out = append(append(out, w.quote, w.quote), w.separator...)
	}
	return out[:len(out)-len(w.separator)]
}

// isFormula reports whether a spreadsheet would compute a value, once any apostrophes before it are gone.
func isFormula(value []byte) bool {
	value = bytes.TrimLeft(value, "' ")
	return len(value) > 0 && strings.IndexByte("=+-@\t\r", value[0]) >= 0 && jsontext.SkipNumber(value, 0) != len(value)
}

// protect quotes the value at the end of out if it is forced to, or would otherwise be read back as something else.
func (w *writer) protect(out []byte, start int, force bool) ([]byte, error) {
	if w.dialect.Guarded && isFormula(out[start:]) {
		out = slices.Insert(out, start, '\'')
	}
	value := out[start:]
	special := false
	for _, c := range value {
		if w.special[c] {
			special = true
			break
		}
	}
	if !force && !special && len(value) > 0 && min(value[0], value[len(value)-1]) > ' ' && string(value) != w.nullString {
		return out, nil
	}
	if w.mode == "none" {
		if bytes.ContainsAny(value, "\r\n") || bytes.Contains(value, w.separator) || bytes.HasPrefix(bytes.TrimLeft(value, " \t"), []byte{w.quote}) {
			return nil, fmt.Errorf("%.80q holds a separator or line break or starts with a quote, which quote_mode none cannot write; use minimal", value)
		}
		return out, nil
	}
	// Widened in place, from the end.
	end := len(out)
	out = append(out, make([]byte, 2+bytes.Count(value, []byte{w.quote}))...)
	to := len(out) - 1
	out[to] = w.quote
	for to > end+1 {
		end, to = end-1, to-1
		if out[to] = out[end]; out[to] == w.quote {
			to--
			out[to] = w.quote
		}
	}
	copy(out[start+1:to], out[start:end])
	out[start] = w.quote
	return out, nil
}

// encode turns the text at the end of out into the writer's character set.
func (w *writer) encode(out []byte, start int) ([]byte, error) {
	if w.charset == nil {
		return out, nil
	}
	encoded, err := w.charset.NewEncoder().Bytes(out[start:])
	if err != nil {
		return nil, fmt.Errorf("a value has a character that the writer's character_set lacks; use UTF-8 (%w)", err)
	}
	return append(out[:start], encoded...), nil
}
