package json

import (
	"fmt"

	"penstock/internal/lang/jsontext"
	"penstock/records"
	"penstock/records/internal/cells"
)

// parser remembers the keys of a table, since most records repeat those of the one before.
type parser struct {
	*cells.Table
	// leads[column+1] is what came after a value of that column, and leads[0] what opened a record.
	leads []lead
	// overLimit marks an error that is no fault of one record.
	overLimit bool
	repeater
}

// lead is the text from the end of one value to the start of the next, such as `,"name":`.
type lead struct {
	start  jsontext.Short
	text   string
	column int
}

func (p place) Parse(t *cells.Table, pos int, last bool) error {
	ps, _ := t.Memo.(*parser)
	if ps == nil {
		ps = &parser{Table: t, leads: make([]lead, 1)}
		t.Memo = ps
	}
	ps.overLimit = false
	if err := ps.records(p, pos, last); err != nil {
		return &cells.Fault{Offset: err.Offset, Cause: err.Cause}
	}
	return nil
}

func (ps *parser) records(p place, pos int, last bool) (err *jsontext.Error) {
	text := ps.Text
	for {
		if pos = jsontext.SkipSpace(text, pos); pos == len(text) && (p == outside || !last) {
			return nil
		}
		switch c := jsontext.At(text, pos); {
		case c == '[' && p == outside && (!ps.Lenient || opensArray(text, pos)):
			p = arrayStart
		case c == ',' && p == afterElement:
			p = afterComma
		case c == ']' && (p == arrayStart || p == afterElement):
			p = outside
		case p == afterElement:
			return jsontext.Unexpected(text, pos, "',' or ']'")
		default:
			start := pos
			if c != '{' {
				err = jsontext.Unexpected(text, pos, "a record (a JSON object)")
			} else if pos, err = ps.record(pos); err == nil && ps.Lenient {
				ps.Extents = append(ps.Extents, cells.Span{Start: uint32(start), End: uint32(pos)})
			} else if err == nil {
				pos = ps.repeat(p, pos)
			}
			if err != nil {
				if pos, err = ps.reject(p, start, err); err != nil {
					return err
				}
			}
			if p != outside {
				p = afterElement
			}
			continue
		}
		pos++
	}
}

// record adds the object that opens at pos and returns its end.
func (ps *parser) record(pos int) (int, *jsontext.Error) {
	if err := ps.StartRow(); err != nil {
		ps.overLimit = true
		return 0, &jsontext.Error{Offset: pos, Cause: err.Error()}
	}
	text, row := ps.Text, ps.Cells[ps.Rows*ps.Stride:]
	for column := -1; ; {
		var closed bool
		if pos, column, closed = follow(text, ps.leads, row, pos, column); closed {
			ps.Rows++
			return pos + 1, nil
		}
		if next := &ps.leads[column+1]; next.isAt(text, pos) {
			pos, column = pos+len(next.text), next.column
		} else {
			var err *jsontext.Error
			if pos, column, err = ps.learn(pos, column); err != nil || column < 0 {
				return pos, err
			}
			row = ps.Cells[ps.Rows*ps.Stride:]
		}
		end, err := jsontext.SkipValue(text, pos, records.MaxNesting-1)
		if err != nil {
			return 0, err
		}
		if row[column].End != 0 {
			return 0, &jsontext.Error{Offset: pos, Cause: fmt.Sprintf("the record has the key %q twice; remove or rename one", ps.Names[column])}
		}
		row[column] = cells.Span{Start: uint32(pos), End: uint32(end)}
		if pos = end; jsontext.At(text, pos) == '}' {
			ps.Rows++
			return pos + 1, nil
		}
	}
}

func (l *lead) isAt(text []byte, pos int) bool {
	end := pos + len(l.text)
	return end > pos && end < len(text) && text[end] > ' ' && string(text[pos:end]) == l.text
}

// learn reads a lead that was not foreseen, after the given column. It returns the
// next value and its column, or the end of the record and -1.
func (ps *parser) learn(start, after int) (pos, column int, err *jsontext.Error) {
	text := ps.Text
	pos = jsontext.SkipSpace(text, start)
	closes := jsontext.At(text, pos) == '}'
	if !closes {
		if after >= 0 && jsontext.At(text, pos) != ',' {
			return 0, 0, jsontext.Unexpected(text, pos, "',' or '}'")
		}
		pos = jsontext.SkipSpace(text, pos+1)
		closes = after < 0 && jsontext.At(text, pos) == '}'
	}
	if closes {
		ps.Rows++
		return pos + 1, -1, nil
	}
	keyEnd, value, err := jsontext.SkipKey(text, pos)
	if err != nil {
		return 0, 0, err
	}
	name := jsontext.Plain(text[pos:keyEnd])
	if column = ps.Lookup(string(name)); column < 0 {
		if err := ps.AddColumn(string(name)); err != nil {
			ps.overLimit = true
			return 0, 0, &jsontext.Error{Offset: pos, Cause: err.Error()}
		}
		column, ps.leads = len(ps.Names)-1, append(ps.leads, lead{})
	}
	// The first lead seen is kept: replacing it would allocate for each record whose keys vary.
	if next := &ps.leads[after+1]; next.start.Size == 0 {
		*next = lead{jsontext.NewShort(text[start:value]), string(text[start:value]), column}
	}
	return value, column, nil
}
