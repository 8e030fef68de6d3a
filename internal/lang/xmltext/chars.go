package xmltext

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Blanks is XML's white space.
const Blanks = " \t\r\n"

// The classes of a byte. One beyond ASCII is in none.
const (
	blank = 1 << iota
	nameStart
	namePart
	plainText
	plainValue
)

var classes = func() (classes [256]uint8) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		classes[c] = plainText | plainValue
		if unicode.IsLetter(c) || c == '_' || c == ':' {
			classes[c] |= nameStart | namePart
		} else if unicode.IsDigit(c) || c == '-' || c == '.' {
			classes[c] |= namePart
		}
	}
	classes['<'], classes['&'], classes[']'], classes['"'], classes['\''] = 0, 0, plainValue, plainText, plainText
	classes[' '], classes['\t'], classes['\n'], classes['\r'] = classes[' ']|blank, plainText|blank, plainText|blank, blank
	return classes
}()

func skip(text []byte, pos int, class uint8) int {
	for pos < len(text) && classes[text[pos]]&class != 0 {
		pos++
	}
	return pos
}

// IsBlank reports whether a byte is white space.
func IsBlank(c byte) bool { return classes[c]&blank != 0 }

// inName is the rule of XML 1.0, fifth edition, for a character beyond ASCII.
func inName(r rune, first bool) bool {
	switch {
	case r == 0xb7, 0x300 <= r && r <= 0x36f, r == 0x203f, r == 0x2040:
		return !first
	case r < 0x2000:
		return r >= 0xc0 && r != 0xd7 && r != 0xf7 && r != 0x37e
	}
	return r == 0x200c || r == 0x200d || 0x2070 <= r && r <= 0x218f || 0x2c00 <= r && r <= 0x2fef ||
		0x3001 <= r && r <= 0xd7ff || 0xf900 <= r && r <= 0xfdcf || 0xfdf0 <= r && r < 0xfffd || 0x10000 <= r && r <= 0xeffff
}

// skipName returns the end of the name at start, or start if there is none. One that may go on ends with the text.
func skipName(text []byte, start int) int {
	if start < len(text) && classes[text[start]]&(nameStart|namePart) == namePart {
		return start
	}
	for pos := start; ; {
		if pos = skip(text, pos, namePart); pos == len(text) || text[pos] < utf8.RuneSelf {
			return pos
		} else if !utf8.FullRune(text[pos:]) {
			return len(text)
		}
		r, size := utf8.DecodeRune(text[pos:])
		if !inName(r, pos == start) {
			return pos
		}
		pos += size
	}
}

// IsName reports whether an element can have a name without a namespace being declared.
func IsName(name []byte) bool {
	return len(name) > 0 && skipName(name, 0) == len(name) && bytes.IndexByte(name, ':') < 0 && utf8.Valid(name)
}

// Split parts a name into its prefix, which may be empty, and the rest.
func Split(name []byte) (prefix, local []byte) {
	for i, c := range name {
		if c == ':' && i > 0 && i < len(name)-1 {
			return name[:i], name[i+1:]
		}
	}
	return nil, name
}

// Declares reports whether the attribute declares a namespace.
func (a *Attr) Declares() bool {
	return bytes.HasPrefix(a.Name, []byte("xmlns")) && (len(a.Name) == 5 || a.Name[5] == ':')
}

func isCharacter(r rune) bool {
	return r >= ' ' && r < 0xd800 || r == '\n' || r == '\t' || r == '\r' || 0xe000 <= r && r <= unicode.MaxRune && r != 0xfffe && r != 0xffff
}

// character checks the one at pos and returns its end.
func (s *Scanner) character(pos int) (int, error) {
	r, size := utf8.DecodeRune(s.buffer[pos:])
	switch {
	case !utf8.FullRune(s.buffer[pos:]):
		return 0, errShort
	case r == utf8.RuneError && (size == 1 || s.lossy):
		return 0, s.fault(pos, `these bytes are not text in the document's character set; declare its own, as in <?xml version="1.0" encoding="windows-1252"?>`)
	case !isCharacter(r):
		return 0, s.fault(pos, "XML cannot hold the character %U", r)
	}
	return pos + size, nil
}

const longestReference = 32

// reference reads the one that text starts with. Its size is 0 if it is not valid.
func reference(text []byte) (r rune, size int) {
	end := bytes.IndexByte(text[:min(len(text), longestReference)], ';')
	if end < 3 {
		return 0, 0
	}
	name := text[1:end]
	switch string(name) {
	case "amp":
		r = '&'
	case "lt":
		r = '<'
	case "gt":
		r = '>'
	case "quot":
		r = '"'
	case "apos":
		r = '\''
	default:
		digits, base := name[1:], 10
		if name[1] == 'x' {
			digits, base = name[2:], 16
		}
		code, err := strconv.ParseUint(string(digits), base, 31)
		if r = rune(code); name[0] != '#' || err != nil || !isCharacter(r) {
			return 0, 0
		}
	}
	return r, end + 1
}

// reference checks the one at pos and returns its end.
func (s *Scanner) reference(pos int) (int, error) {
	text := s.buffer[pos:]
	if _, size := reference(text); size > 0 {
		return pos + size, nil
	} else if len(text) < longestReference && s.in != nil {
		return 0, errShort
	}
	if end := skipName(text, 1); end > 1 && end < len(text) && text[end] == ';' {
		return 0, s.fault(pos, "the entity %.80s is not one of XML's five, and no other is expanded; write the character itself", text[:end+1])
	} else if len(text) > 1 && text[1] == '#' {
		return 0, s.fault(pos, "%.10q does not start with a reference to a character that XML can hold", text)
	}
	return 0, s.fault(pos, "a lone & must be written &amp;")
}

// AppendText appends what a Text, CData or Comment stands for, or what follows the name of an Instruction.
func (s *Scanner) AppendText(out []byte) []byte {
	switch raw := s.Raw(); {
	case s.kind == CData:
		return appendDecoded(out, raw[len(cdataOpen):len(raw)-3], "\r")
	case s.kind == Comment:
		return appendDecoded(out, raw[4:len(raw)-3], "\r")
	case s.kind == Instruction:
		return appendDecoded(out, s.buffer[skip(s.buffer, s.nameEnd, blank):s.pos-2], "\r")
	case s.escaped:
		return appendDecoded(out, raw, "&\r")
	default:
		return append(out, raw...)
	}
}

// AppendValue appends what the attribute stands for. As XML requires, a line break or tab in it is a space.
func (a *Attr) AppendValue(out []byte) []byte {
	if a.escaped {
		return appendDecoded(out, a.Raw, "&\r\n\t")
	}
	return append(out, a.Raw...)
}

func appendDecoded(out, raw []byte, special string) []byte {
	lineEnd := byte('\n')
	if special[len(special)-1] == '\t' {
		lineEnd = ' '
	}
	for {
		at := bytes.IndexAny(raw, special)
		if at < 0 {
			return append(out, raw...)
		}
		switch out, raw = append(out, raw[:at]...), raw[at:]; {
		case raw[0] == '&':
			r, size := reference(raw)
			out, raw = utf8.AppendRune(out, r), raw[size:]
		case bytes.HasPrefix(raw, []byte("\r\n")):
			out, raw = append(out, lineEnd), raw[2:]
		default:
			out, raw = append(out, lineEnd), raw[1:]
		}
	}
}

// AppendEscaped appends text as the content of an element, or says why XML cannot hold it.
func AppendEscaped(out, text []byte) ([]byte, error) {
	start := 0
	for pos := 0; pos < len(text); {
		c := text[pos]
		if classes[c]&plainText != 0 && c != '>' || c == ']' {
			pos++
			continue
		}
		r, size := utf8.DecodeRune(text[pos:])
		if !isCharacter(r) || r == utf8.RuneError && size == 1 {
			return out, fmt.Errorf("%.80q has the character %U, which XML cannot hold; remove it, or write another format", text, r)
		}
		if pos += size; c < utf8.RuneSelf {
			out, start = append(append(out, text[start:pos-1]...), escapes[c]...), pos
		}
	}
	return append(out, text[start:]...), nil
}

var escapes = [utf8.RuneSelf]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;"}
