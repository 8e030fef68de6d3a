package cells

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// notation is how numbers are written. With no decimal mark, a number has neither a point nor a comma.
type notation struct {
	decimal byte
	// grouping is 0 for any of the usual marks.
	grouping rune
}

func (n notation) groups(mark rune) bool {
	switch {
	case n.grouping != 0 && n.grouping != ' ':
		return mark == n.grouping
	case mark == ' ' || mark == '\u00a0' || mark == '\u202f' || mark == '\u2009':
		return true
	}
	return n.grouping == 0 && (mark == '\'' || mark == '’' || n.decimal != 0 && (mark == ',' || mark == '.') && mark != rune(n.decimal))
}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return n
}

// plain appends a number as JSON spells it, and reports false if value is no number in the notation.
func (n notation) plain(out, value []byte) ([]byte, bool) {
	if sign, width := utf8.DecodeRune(value); sign == '-' || sign == '−' {
		out, value = append(out, '-'), value[width:]
	}
	lead := countDigits(value)
	if lead == 0 || value[0] == '0' && lead > 1 {
		return out, false
	}
	mayGroup := lead <= 3 && value[0] != '0'
	out, value = append(out, value[:lead]...), value[lead:]
	if mark, width := utf8.DecodeRune(value); mayGroup && n.groups(mark) {
		size := 0
		for spelled := value[:width]; bytes.HasPrefix(value, spelled); value = value[width+size:] {
			// In India, 12,34,567.
			if size = countDigits(value[width:]); size != 3 && (size != 2 || mark != ',' || lead > 2) {
				return out, false
			}
			out = append(out, value[width:][:size]...)
		}
		if size != 3 {
			return out, false
		}
	}
	if len(value) == 0 {
		return out, true
	}
	if n.decimal == 0 || value[0] != n.decimal {
		return out, false
	}
	start := len(out) - 1
	out = append(append(out, '.'), value[1:]...)
	return out, jsontext.SkipNumber(out, start) == len(out)
}

// tidier has room for the plain form of one number.
type tidier struct {
	tidied []byte
}

// isPlain reports whether inference takes a value for a number as it stands.
func (b *tidier) isPlain(value []byte) bool {
	if jsontext.SkipNumber(value, 0) == len(value) {
		return true
	}
	b.tidied = tidyNumber(b.tidied[:0], value)
	return b.tidied != nil
}

func (b *tidier) reads(n notation, value []byte) (ok bool) {
	b.tidied, ok = n.plain(b.tidied[:0], value)
	return ok
}

// isLongCode matches telephone numbers and IP addresses, which have the form of grouped numbers.
func isLongCode(value []byte) bool {
	return len(value) >= len("612 345 678") && !bytes.ContainsRune(value, ',')
}

// isMissing matches the usual ways to say that there is no number.
func isMissing(value []byte) bool {
	switch string(value) {
	case "N/A", "n/a", "NA", "N.A.", "n.a.", "#N/A", "NULL", "null", "Null", "None", "NaN", "nan", `\N`, "-", "--", "–", "—":
		return true
	}
	return false
}

const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`

var namedMonth = regexp.MustCompile(`(?i)^(\d\d?[ -]` + month + `[ -]\d\d(\d\d)?|` + month + ` \d\d?,? \d{4})\b`)

// isLocalDate matches what starts like 31/01/24, 31.1.2024, 2024/01/31, 31 Jan 2024 or Jan 31, 2024. It runs for every small content, so it is quick to refuse.
func isLocalDate(value []byte) bool {
	first := countDigits(value)
	mark := jsontext.At(value, first)
	if first == 0 && bytes.IndexByte(value, ' ') >= 3 && value[len(value)-3]-'0' < 10 || first > 0 && first <= 2 && jsontext.At(value, first+1) >= 'A' {
		return namedMonth.Match(value)
	} else if first == 0 || mark != '/' && mark != '.' && mark != '-' {
		return false
	}
	value = value[first+1:]
	second := countDigits(value)
	if second == 0 || second > 2 || jsontext.At(value, second) != mark {
		return false
	}
	value = value[second+1:]
	third := countDigits(value)
	if next := jsontext.At(value, third); next != 0 && next != ' ' && next != 'T' && next != ',' {
		return false
	} else if first == 4 {
		return mark != '-' && third > 0 && third <= 2
	}
	// 1.2.30 is a version.
	return first <= 2 && (third == 4 || third == 2 && (mark != '.' || first+second == 4))
}

// resemblance is what one text looks like: Date, Number for an odd one, Mixed for a plain one, Null for a gap, or else Text.
func (b *tidier) resemblance(value []byte) records.Kind {
	switch {
	case len(value) == 0 || isMissing(value):
		return records.Null
	case len(value) > 40 || !slices.ContainsFunc(value, func(c byte) bool { return c-'0' < 10 }):
		return records.Text
	case countDigits(value) == len(value) || b.isPlain(value):
		return records.Mixed
	case isLocalDate(value):
		return records.Date
	case b.isOddNumber(value):
		return records.Number
	}
	return records.Text
}

// resembles looks in a column that is text for what would make its order as text mislead. Past a few values, it goes on only while all are plain numbers or gaps.
func (b *Block) resembles(cells []Span, afterNumbers bool) records.Kind {
	var dates, numbers, odd, others bool
	text := b.Text[:cap(b.Text)]
	for i, seen := 0, 0; i < len(cells) && (seen < 8 || !dates && !odd && !others); i += b.Stride {
		cell := cells[i]
		value := text[cell.Start:cell.End]
		if len(value) == 0 || b.json && value[0] != '"' {
			continue
		} else if b.json {
			cell, value = Span{cell.Start + 1, cell.End - 1}, value[1:len(value)-1]
		}
		seen++
		if _, short := shortInt(text, cell); short || len(value) > 0 && countDigits(value) == len(value) {
			numbers = true
			continue
		}
		kind := b.resemblance(value)
		dates, numbers, odd, others = dates || kind == records.Date, numbers || kind == records.Mixed, odd || kind == records.Number, others || kind == records.Text
	}
	switch {
	case !others && dates:
		return records.Date
	case !others && odd:
		return records.Number
	case numbers || afterNumbers:
		return records.Mixed
	}
	return records.Null
}

// observeString is resembles for the strings inside JSON values, which come one at a time. Words at the start end the search.
func (b *tidier) observeString(t *records.Type, value []byte) {
	first := t.Kind == records.Null
	if observe(t, records.Text); t.Kind != records.Text || !first && t.Resembles == records.Null {
		return
	}
	switch kind := b.resemblance(value[1 : len(value)-1]); {
	case kind == records.Text && t.Resembles != records.Mixed:
		t.Resembles = records.Null
	case kind == records.Date, kind == records.Number, first:
		t.Resembles = kind
	}
}

// isOddNumber matches 115,5 and 1 234, and also $5, 5%, 5 kg, (5) and 5-.
func (b *tidier) isOddNumber(value []byte) bool {
	if (value[0]|0x20)-'a' < 26 {
		return false
	} else if space := bytes.LastIndexByte(value, ' '); space > 0 && len(value)-space <= len(" EUR") && jsontext.At(value, space+1) > '9' {
		value = value[:space]
	}
	value = bytes.TrimFunc(value, func(r rune) bool {
		return uint(r-'0') > 9 && (r == '(' || r == ')' || r == '-' || r == '%' || unicode.IsSpace(r) || unicode.Is(unicode.Sc, r))
	})
	return !isLongCode(value) && (b.reads(notation{decimal: '.'}, value) || b.reads(notation{decimal: ','}, value))
}
