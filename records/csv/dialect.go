package csv

import (
	"bytes"
	"fmt"

	"penstock/records"
	"penstock/records/internal/cells"
)

// dialect is how fields are delimited. Its methods are the plain path; regular.go has the fast one.
type dialect struct {
	separator []byte
	quote     byte
	// escape and comment are 0 when there is none.
	escape, comment byte
	trim            bool
	// stops marks the bytes at which an unquoted field may end.
	stops [256]bool
	// anySeparator makes every candidate end a field.
	anySeparator bool
}

// candidates are the separators that a header may choose from.
const candidates = ",;\t|"

// withSeparator returns the dialect with a separator, or with all candidates if that is empty.
func (d dialect) withSeparator(separator string) *dialect {
	d.separator, d.anySeparator = []byte(separator), separator == ""
	d.stops = [256]bool{'\r': true, '\n': true}
	if d.anySeparator {
		d.separator = []byte(candidates[:1])
		for _, c := range []byte(candidates) {
			d.stops[c] = true
		}
	}
	d.stops[d.separator[0]] = true
	if d.escape != 0 {
		d.stops[d.escape] = true
	}
	return &d
}

func (d *dialect) isSimple() bool {
	return len(d.separator) == 1 && d.escape == 0 && d.comment == 0 && !d.anySeparator
}

// field is where a value lies, quotes left out.
type field struct {
	start, end int
	quoted     bool
	escaped    bool
	// next is where the following field starts. If last, that is in another record.
	next int
	last bool
}

const (
	unclosedQuote = "this quote is never closed; close it, or write a quote inside a quoted value twice"
	afterQuote    = "there is text after the closing quote; write a quote inside a quoted value twice"
)

func (d *dialect) isBlank(c byte) bool { return (c == ' ' || c == '\t') && !d.stops[c] }

func (d *dialect) skipBlanks(text []byte, pos int) int {
	for pos < len(text) && d.isBlank(text[pos]) {
		pos++
	}
	return pos
}

// ends reports whether a field ends at pos, and if so completes f.
func (d *dialect) ends(f *field, text []byte, pos int) bool {
	switch {
	case pos == len(text):
		f.next, f.last = pos, true
	case !d.stops[text[pos]] || text[pos] == d.escape:
		return false
	case text[pos] == '\n' || text[pos] == '\r':
		f.next, f.last = pos+1, true
	case len(d.separator) == 1 || bytes.HasPrefix(text[pos:], d.separator):
		f.next = pos + len(d.separator)
	default:
		return false
	}
	return true
}

// field reads the field at pos into f, and returns what is wrong with it, if anything.
func (d *dialect) field(f *field, text []byte, pos int) (problem string) {
	*f = field{start: pos}
	first := d.skipBlanks(text, pos)
	if first < len(text) && text[first] == d.quote {
		return d.quotedField(f, text, first)
	}
	for pos = first; ; pos++ {
		for pos < len(text) && !d.stops[text[pos]] {
			pos++
		}
		if d.ends(f, text, pos) {
			break
		}
		if text[pos] == d.escape && pos+1 < len(text) {
			pos, f.escaped = pos+1, true
		}
	}
	if f.end = pos; d.trim {
		f.start = first
		for f.end > f.start && d.isBlank(text[f.end-1]) {
			f.end--
		}
	}
	return ""
}

func (d *dialect) quotedField(f *field, text []byte, open int) (problem string) {
	f.start, f.quoted = open+1, true
	for pos := f.start; ; f.escaped = true {
		size := bytes.IndexByte(text[min(pos, len(text)):], d.quote)
		if size < 0 {
			return unclosedQuote
		}
		if d.escape != 0 {
			if escape := bytes.IndexByte(text[pos:pos+size], d.escape); escape >= 0 {
				pos += escape + 2
				continue
			}
		}
		if pos += size; pos+1 < len(text) && text[pos+1] == d.quote {
			pos += 2
			continue
		}
		if f.end = pos; !d.ends(f, text, d.skipBlanks(text, pos+1)) {
			return afterQuote
		}
		return ""
	}
}

var escaped = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t'}

// unescape appends the value of a field to out, which may be the start of its own text.
func (d *dialect) unescape(out, text []byte, f *field) []byte {
	for pos := f.start; pos < f.end; pos++ {
		c := text[pos]
		if f.quoted && c == d.quote {
			pos++
		} else if c == d.escape && c != 0 && pos+1 < f.end {
			switch next := text[pos+1]; {
			case escaped[next] != 0:
				c, pos = escaped[next], pos+1
			case next == d.quote || d.stops[next]:
				c, pos = next, pos+1
			}
		}
		out = append(out, c)
	}
	return out
}

// skipComment returns the end of the comment line at pos, or pos if there is none.
func (d *dialect) skipComment(text []byte, pos int) int {
	if d.comment == 0 || pos == len(text) || text[pos] != d.comment {
		return pos
	}
	if size := bytes.IndexAny(text[pos:], "\r\n"); size >= 0 {
		return pos + size + 1
	}
	return len(text)
}

// values reads the record at pos as strings.
func (d *dialect) values(text []byte, pos int) (values []string, next int, fault *cells.Fault) {
	for f := (field{next: pos}); !f.last; next = f.next {
		if problem := d.field(&f, text, f.next); problem != "" {
			return nil, 0, &cells.Fault{Offset: f.start, Column: len(values) + 1, Cause: problem}
		}
		if values = append(values, string(d.unescape(nil, text, &f))); len(values) > records.MaxFields {
			return nil, 0, &cells.Fault{Offset: pos, Cause: fmt.Sprintf("there are too many fields: the limit is %d", records.MaxFields)}
		}
	}
	return values, next, nil
}

// boundary returns the last place in text where a record is sure to start.
func (d *dialect) boundary(text []byte, lenient bool) int {
	boundary := 0
	for pos, quick := 0, d.isSimple(); ; boundary = pos {
		if d.escape == 0 {
			// Up to the next quote, every line is a record.
			plain := text[pos:]
			quote := bytes.IndexByte(plain, d.quote)
			if quote >= 0 {
				plain = plain[:quote]
			}
			if pos += lastLineEnd(plain); quote < 0 {
				return pos
			}
			if quick {
				pos, quick = d.regularBoundary(text, pos), false
			}
			boundary = pos
		}
		f := field{next: d.skipComment(text, pos)}
		for f.last = f.next > pos; !f.last; {
			switch d.field(&f, text, f.next) {
			case unclosedQuote:
				return boundary
			case afterQuote:
				end := lastLineEnd(text)
				if end <= f.end {
					return boundary
				} else if !lenient {
					return end // any cut after the fault lets the parser report it
				}
				f.next, f.last = endOfLine(text, f.start), true
			}
		}
		if pos = f.next; pos == len(text) {
			return boundary
		}
	}
}

func lastLineEnd(text []byte) int {
	end := len(text)
	for end > 0 && text[end-1] != '\n' && text[end-1] != '\r' {
		end--
	}
	return end
}
