package excel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"penstock/internal/lang/xmltext"
	"penstock/records"
	"penstock/records/internal/cells"
)

// row has the cells of one row that are not empty.
type row struct {
	number int
	cells  []cell
	text   []byte
}

type cell struct {
	column, start, end int32
	kind               kind
}

func (r *row) value(c cell) []byte { return r.text[c.start:c.end] }

// rows reads the XML of a sheet.
type rows struct {
	*sheet
	reader *reader
	book   *workbook
	in     io.ReadCloser
	x      xmltext.Scanner
	// root and data are how the sheet spells the names of its outer elements.
	root, data string
	number     int
	ended      bool
	stored     []byte
}

func openRows(r *reader, book *workbook, s *sheet) (*rows, error) {
	in, err := book.open(s.part)
	if err != nil {
		return nil, err
	}
	all := &rows{sheet: s, reader: r, book: book, in: in}
	return all, book.explain(s.part, all.x.Reset(in, nil))
}

// close lets the next part reuse the inflater. Nothing else is held.
func (s *rows) close() { s.in.Close() }

func columnName(column int32) (name string) {
	for n := column + 1; n > 0; n = (n - 1) / 26 {
		name = string('A'+(n-1)%26) + name
	}
	return name
}

func (s *sheet) fault(row int, column int32, format string, args ...any) error {
	place := fmt.Sprintf("row %d", row)
	if column >= 0 {
		place = fmt.Sprintf("cell %s%d", columnName(column), row)
	}
	return refusal("sheet %.40q, %s: %s", s.name, place, fmt.Sprintf(format, args...))
}

func (s *sheet) tooLong(row int) error {
	return s.fault(row, -1, "the row is longer than the limit of %d MB", records.MaxRecordSize>>20)
}

// next reads the next row that has a value, among those that the reader wants.
func (s *rows) next(into *row) (found bool, err error) {
	for !s.ended && err == nil {
		var kind xmltext.Kind
		if kind, err = s.x.Next(); kind != xmltext.Start {
			continue
		}
		switch name := localName(&s.x); {
		case s.x.Depth() == 1:
			s.root = string(s.x.Name())
		case string(name) == "sheetData":
			s.data = string(s.x.Name())
		case string(name) == "row":
			if err = s.row(into); err == nil && len(into.cells) > 0 {
				return true, nil
			}
		default:
			err = s.x.Skip()
		}
	}
	if s.ended = true; errors.Is(err, io.EOF) {
		return false, nil
	}
	return false, s.book.explain(s.part, err)
}

func (s *rows) row(into *row) error {
	x, number := &s.x, int64(s.number+1)
	for i := range x.Attrs {
		if a := &x.Attrs[i]; string(a.Name) == "r" {
			number, _ = cells.ParseInt(a.Raw)
		}
	}
	if number <= int64(s.number) || number > 1<<30 {
		return fmt.Errorf("the rows are out of order after row %d", s.number)
	}
	s.number = int(number)
	into.number, into.cells, into.text = s.number, into.cells[:0], into.text[:0]
	if r := s.reader; s.number < r.firstRow || r.lastRow > 0 && s.number > r.lastRow {
		return x.Skip() // reading on to the end verifies the checksum
	}
	for column, depth := int32(-1), x.Depth(); x.Depth() >= depth; {
		kind, err := x.Next()
		if kind == xmltext.Start && string(localName(x)) == "c" {
			column, err = s.cell(into, column)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseReference reads a place such as B7. The column counts from 0, and is -1 if it is not valid.
func parseReference(reference []byte) (column int32, digits []byte) {
	for len(reference) > 0 && reference[0]|0x20-'a' < 26 && column <= records.MaxFields {
		column, reference = 26*column+int32(reference[0]|0x20-'a')+1, reference[1:]
	}
	if column > records.MaxFields {
		return -1, nil
	}
	return column - 1, reference
}

// cell adds the one that has just started, and returns its column.
func (s *rows) cell(into *row, before int32) (column int32, err error) {
	x, numbers := &s.x, general
	var sort byte
	column = before + 1
	for i := range x.Attrs {
		switch a := &x.Attrs[i]; string(a.Name) {
		case "r":
			column, _ = parseReference(a.Raw)
		case "s":
			if style, _ := cells.ParseInt(a.Raw); uint64(style) < uint64(len(s.book.formats)) {
				numbers = s.book.formats[style]
			}
		case "t":
			if sort = 'i'; len(a.Raw) == 1 { // the others, str and inlineStr, hold their own text
				sort = a.Raw[0]
			}
		}
	}
	if column <= before || column >= records.MaxFields {
		return 0, fmt.Errorf("the cells of row %d are out of order, or beyond the last column", s.number)
	}
	formula, stored, err := s.contents()
	if err != nil {
		return 0, err
	}
	start := len(into.text)
	var k kind
	var problem string
	// A program that does not calculate stores nothing for a formula, or 0.
	if formula && (!stored || sort != 'i' && len(s.stored) == 0 || s.book.uncalculated && string(s.stored) == "0") {
		problem = "the formula was never calculated; open the workbook in a spreadsheet and save it"
	} else if len(s.stored) > 0 {
		into.text, k, problem = s.appendValue(into.text, sort, numbers)
	}
	if problem != "" {
		if s.reader.errors == "fail" {
			return 0, s.fault(s.number, column, "%s, or set %s", problem, errorsKey)
		} else if into.text, k = into.text[:start], text; s.reader.errors == "read_as_stored" {
			into.text = append(into.text, s.stored...)
		}
	}
	if k == text {
		into.text, k = s.interpret(into.text, start)
	}
	if max(len(into.text), len(s.stored)) > records.MaxRecordSize {
		return 0, s.tooLong(s.number)
	} else if len(into.text) > start {
		into.cells = append(into.cells, cell{column, int32(start), int32(len(into.text)), k})
	}
	return column, nil
}

// contents reads the rest of a cell, and puts its value in s.stored.
func (s *rows) contents() (formula, stored bool, err error) {
	x := &s.x
	s.stored = s.stored[:0]
	if value, ok := x.Leaf("v"); ok {
		s.stored, stored = unescape(append(s.stored, value...), 0), true
	}
	for depth := x.Depth(); err == nil && x.Depth() >= depth; {
		var kind xmltext.Kind
		if kind, err = x.Next(); kind != xmltext.Start {
			continue
		}
		switch string(localName(x)) {
		case "v":
			s.stored, err = appendContent(s.stored[:0], x, records.MaxRecordSize)
			s.stored, stored = unescape(s.stored, 0), true
		case "is":
			s.stored, err = appendRich(s.stored[:0], x, records.MaxRecordSize)
			stored = true
		case "f":
			formula = true
			fallthrough
		default:
			err = x.Skip()
		}
	}
	return formula, stored, err
}

// appendValue appends what s.stored means in a cell of some sort.
func (s *rows) appendValue(out []byte, sort byte, numbers *format) (_ []byte, k kind, problem string) {
	stored, start := bytes.TrimSpace(s.stored), len(out)
	switch sort {
	case 'i':
		return append(out, s.stored...), text, ""
	case 's':
		if at, ok := cells.ParseInt(stored); ok && uint64(at) < uint64(len(s.book.ends)-1) {
			return append(out, s.book.shared[s.book.ends[at]:s.book.ends[at+1]]...), text, ""
		}
		return out, 0, "the cell's text is missing from the workbook; save that again"
	case 'b':
		return strconv.AppendBool(out, string(stored) == "1" || string(stored) == "true"), boolean, ""
	case 'e':
		return out, 0, fmt.Sprintf("the cell has the error %.20s; mend it", stored)
	case 'd':
		if out, k = appendParsed(out, stored, nil); k == date && numbers.kind == timestamp {
			k = timestamp
		}
	default:
		if numbers.kind == number {
			var ok bool
			if out, ok = appendNumber(out, stored); !ok {
				return out, 0, fmt.Sprintf("%.40q is stored as a number, and is none; mend it", stored)
			} else if ok = false; numbers.mask != "" {
				out, ok = numbers.pad(out, start)
			}
			if ok {
				return out, text, ""
			}
			return out, number, ""
		} else if days, ok := parseNumber(stored); ok {
			out, k = numbers.appendTime(out, days, s.book.from1904)
		}
	}
	if k == 0 {
		problem = fmt.Sprintf("the cell has the format of a date, and %.40s is none; mend it", stored)
	}
	return out, k, problem
}

// interpret trims the text at the end of out, and applies the reader's spellings and patterns to it.
func (s *rows) interpret(out []byte, start int) ([]byte, kind) {
	if value := out[start:]; s.reader.trim && len(value) > 0 && min(value[0], value[len(value)-1]) <= ' ' {
		out = append(out[:start], bytes.Trim(value, " \t")...)
	}
	if s.reader.times != nil {
		if parsed, k := appendParsed(out[:start], out[start:], s.reader.times); k != 0 {
			return parsed, k
		}
	}
	out, isNumber := s.reader.spellings.Respell(out, start)
	if isNumber {
		return out, number
	}
	return out, text
}
