package xmltext

import (
	"bytes"
	"unicode/utf8"
)

const (
	cdataOpen   = "<![CDATA["
	doctypeOpen = "<!DOCTYPE"
)

func (s *Scanner) text() (err error) {
	text, pos := s.buffer, s.start
	if s.escaped = false; len(s.open) == 0 {
		if s.pos = skip(text, pos, blank); s.pos > pos {
			return nil
		} else if s.rooted {
			return s.fault(pos, "there is text outside the root element")
		}
		return s.fault(pos, "there is text outside the root element; the content has %.20q where a tag should be", text[pos:])
	}
	for err == nil {
		if pos = skip(text, pos, plainText); pos == len(text) {
			return errShort
		}
		switch text[pos] {
		case '<':
			s.pos = pos
			return nil
		case '&':
			s.escaped = true
			pos, err = s.reference(pos)
		case '\r':
			s.escaped = true
			pos++
		case ']':
			if bytes.HasPrefix(text[pos:], []byte("]]>")) {
				return s.fault(pos, "]]> must be written ]]&gt;")
			}
			pos++
		default:
			pos, err = s.character(pos)
		}
	}
	return err
}

func (s *Scanner) unexpected(pos int, wanted string) error {
	if !utf8.FullRune(s.buffer[pos:]) {
		return errShort
	} else if _, err := s.character(pos); err != nil {
		return err
	}
	found, _ := utf8.DecodeRune(s.buffer[pos:])
	return s.fault(pos, "expected %s but found %q", wanted, found)
}

func (s *Scanner) startTag() (err error) {
	text := s.buffer
	pos := skipName(text, s.start+1)
	if pos == s.start+1 {
		return s.unexpected(pos, "a name after < (which in text is written &lt;)")
	}
	s.nameEnd, s.Attrs = pos, s.Attrs[:0]
	for pos == len(text) || text[pos] != '>' {
		next := skip(text, pos, blank)
		switch {
		case next == len(text):
			return errShort
		case text[next] == '>':
			pos = next
		case text[next] == '/':
			if pos = next + 1; pos == len(text) || text[pos] != '>' {
				return s.unexpected(pos, "'>'")
			}
			s.empty = true
		case next == pos:
			return s.unexpected(pos, "a space or '>'")
		default:
			if pos, err = s.attribute(next); err != nil {
				return err
			}
		}
	}
	name := text[s.start+1 : s.nameEnd]
	if len(s.open) == 0 && s.rooted {
		return s.fault(s.start, "<%.80s> is a second root element; put one element around them all", name)
	} else if len(s.open) == MaxDepth {
		return s.fault(s.start, "elements are nested deeper than the limit of %d levels", MaxDepth)
	} else if len(s.Attrs) > 1 {
		if twice := repeated(s.Attrs); twice != nil {
			return s.fault(s.start, "<%.80s> has the attribute %.80s twice", name, twice)
		}
	}
	if len(s.names)+len(name) > MaxToken {
		return s.fault(s.start, "the names of the open elements are longer than the limit of %d MB", MaxToken>>20)
	}
	s.open, s.names = append(s.open, len(s.names)), append(s.names, name...)
	s.pos, s.rooted = pos+1, true
	return nil
}

const maxAttributes = 1 << 16

func (s *Scanner) attribute(start int) (pos int, err error) {
	text := s.buffer
	nameEnd := skipName(text, start)
	if nameEnd == start {
		return 0, s.unexpected(start, "an attribute or '>'")
	} else if pos = skip(text, nameEnd, blank); pos == len(text) || text[pos] != '=' {
		return 0, s.unexpected(pos, "'=' after the name of an attribute")
	} else if pos = skip(text, pos+1, blank); pos == len(text) || text[pos] != '"' && text[pos] != '\'' {
		return 0, s.unexpected(pos, "a value in quotes")
	} else if len(s.Attrs) == maxAttributes {
		return 0, s.fault(start, "an element has more than the limit of %d attributes", maxAttributes)
	}
	quote, first, escaped := text[pos], pos+1, false
	for pos++; err == nil; {
		if pos = skip(text, pos, plainValue); pos == len(text) {
			return 0, errShort
		}
		switch c := text[pos]; c {
		case quote:
			s.Attrs = append(s.Attrs, Attr{text[start:nameEnd], text[first:pos], escaped})
			return pos + 1, nil
		case '<':
			return 0, s.fault(pos, "< in an attribute must be written &lt;; is a quote missing?")
		case '&':
			escaped = true
			pos, err = s.reference(pos)
		default:
			escaped = escaped || c < ' '
			pos, err = s.character(pos)
		}
	}
	return 0, err
}

// repeated returns a name that two attributes have, or nil.
func repeated(attrs []Attr) []byte {
	// Most names differ in this cheap hash, which spares comparing each with each.
	var seen [64]uint64
	var names map[string]bool
	if len(attrs) > 512 {
		names = make(map[string]bool, len(attrs))
	}
	for i := range attrs {
		name, hash := attrs[i].Name, uint(0)
		if names != nil {
			if names[string(name)] {
				return name
			}
			names[string(name)] = true
			continue
		}
		for _, c := range name {
			hash = 31*hash + uint(c)
		}
		word, bit := &seen[hash>>6&63], uint64(1)<<(hash&63)
		for j := 0; *word&bit != 0 && j < i; j++ {
			if bytes.Equal(attrs[j].Name, name) {
				return name
			}
		}
		*word |= bit
	}
	return nil
}

func (s *Scanner) endTag() error {
	text, first := s.buffer, s.start+2
	if len(s.open) > 0 {
		name := s.names[s.open[len(s.open)-1]:]
		if end := first + len(name); end < len(text) && string(text[first:end]) == string(name) {
			if end = skip(text, end, blank); end < len(text) && text[end] == '>' {
				s.pos = end + 1
				s.pop()
				return nil
			}
		}
	}
	nameEnd := skipName(text, first)
	if end := skip(text, nameEnd, blank); end == len(text) || text[end] != '>' {
		return s.unexpected(end, "'>'")
	} else if len(s.open) == 0 {
		return s.fault(first, "</%.80s> closes no element that is open here", text[first:nameEnd])
	}
	return s.fault(first, "</%.80s> closes no element that is open here; </%.80s> is due", text[first:nameEnd], s.names[s.open[len(s.open)-1]:])
}

// Leaf is a short way past the commonest tokens: white space, and then an element of this name
// with only plain text. If that is not what comes next, it reads nothing. Otherwise it is at the End.
func (s *Scanner) Leaf(name string) (text []byte, ok bool) {
	rest := s.buffer[skip(s.buffer, s.pos, blank):]
	size := len(name) + len("<>")
	if s.empty || len(rest) <= 2*size || rest[0] != '<' || rest[size-1] != '>' || string(rest[1:size-1]) != name ||
		len(s.open) == MaxDepth || len(s.names)+size > MaxToken {
		return nil, false
	}
	end := skip(rest, size, plainText)
	closer := rest[end:]
	if len(closer) <= size || closer[0] != '<' || closer[1] != '/' || closer[size] != '>' || string(closer[2:size]) != name {
		return nil, false
	}
	s.start, s.kind = len(s.buffer)-len(closer), End
	s.pos = s.start + size + 1
	return rest[size:end], true
}

// special reads what starts with <! or <?.
func (s *Scanner) special() (Kind, error) {
	text := s.buffer[s.start:]
	switch {
	case text[1] == '?':
		if s.nameEnd = skipName(s.buffer, s.start+2); s.nameEnd == s.start+2 {
			return 0, s.unexpected(s.nameEnd, "a name after <?")
		}
		return Instruction, s.until(s.nameEnd, "?>")
	case bytes.HasPrefix(text, []byte("<!--")):
		return Comment, s.until(s.start+4, "-->")
	case bytes.HasPrefix(text, []byte(cdataOpen)) && len(s.open) > 0:
		return CData, s.until(s.start+len(cdataOpen), "]]>")
	case bytes.HasPrefix(text, []byte(doctypeOpen)) && !s.rooted:
		return Doctype, s.doctype()
	case len(text) < len(cdataOpen):
		return 0, errShort
	}
	return 0, s.fault(s.start, "%q starts nothing that may stand here", text[:len(cdataOpen)])
}

// until ends the token at a closing mark, and checks the characters before that.
func (s *Scanner) until(pos int, mark string) (err error) {
	size := bytes.Index(s.buffer[pos:], []byte(mark))
	if size < 0 {
		return errShort
	}
	text := s.buffer[:pos+size+len(mark)]
	for pos = skip(text, pos, plainText); pos < len(text); pos = skip(text, pos, plainText) {
		if pos, err = s.character(pos); err != nil {
			return err
		}
	}
	s.pos = pos
	return nil
}

// doctype passes the declaration, and whatever it defines.
func (s *Scanner) doctype() error {
	text, depth := s.buffer, 0
	for pos := s.start; pos < len(text); pos++ {
		var opener, closer string
		switch c := text[pos]; {
		case c == '"' || c == '\'':
			opener, closer = string(c), string(c)
		case bytes.HasPrefix(text[pos:], []byte("<!--")):
			opener, closer = "<!--", "-->"
		case bytes.HasPrefix(text[pos:], []byte("<?")):
			opener, closer = "<?", "?>"
		case c == '<':
			depth++
		case c == '>':
			if depth--; depth == 0 {
				s.pos = pos + 1
				return nil
			}
		}
		if opener != "" {
			size := bytes.Index(text[pos+len(opener):], []byte(closer))
			if size < 0 {
				break
			}
			pos += len(opener) + size + len(closer) - 1
		}
	}
	return errShort
}
