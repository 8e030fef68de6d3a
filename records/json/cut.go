package json

import (
	"bytes"

	"penstock/internal/lang/jsontext"
	"penstock/records/internal/cells"
)

func (p place) Cut(text []byte, lenient bool) (int, cells.Body) {
	if start := jsontext.SkipSpace(text, 0); p == outside && (jsontext.At(text, start) == '{' || lenient && !opensArray(text, start)) {
		// No string holds a line feed, and nested objects have a comma between them.
		if end := bytes.LastIndex(text, []byte("}\n{")); end >= 0 {
			return end + 2, outside
		}
		if end := bytes.LastIndex(text, []byte("}\r\n{")); end >= 0 {
			return end + 3, outside
		}
		// Among bad lines brackets may not match, so counting them is the last resort.
		if lenient {
			if cut := lastOpeningLine(text); cut > 0 || len(text) < 1<<20 {
				return cut, outside
			}
		}
	}
	n := skipRecords(text, p)
	return n.cutByDepth(text)
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

// nesting only counts brackets; Parse finds what is wrong with bad text.
type nesting struct {
	place
	depth int
	// cut is the end of the last record, and after the place there.
	cut   int
	after place
}

func (n *nesting) count(bracket byte, pos int) {
	switch {
	case bracket == '[' && n.depth == 0 && n.place == outside:
		n.place = afterElement
	case bracket == '{' || bracket == '[':
		n.depth++
	case n.depth == 0:
		n.place = outside
	default:
		if n.depth--; n.depth == 0 {
			n.cut, n.after = pos+1, n.place
		}
	}
}

// cutByDepth goes on from the end of the last record.
func (n *nesting) cutByDepth(text []byte) (cut int, after place) {
	n.place, n.depth = n.after, 0
	for pos := n.cut; pos < len(text); pos++ {
		if c := text[pos]; !structural[c] {
			continue
		} else if c != '"' {
			n.count(c, pos)
			continue
		}
		end, err := jsontext.SkipString(text, pos)
		if err != nil {
			// Cut after a real fault, so that it is reported before more is read.
			if last := bytes.LastIndexByte(text[pos:], '\n'); last > 0 {
				return pos + last + 1, n.place
			}
			break
		}
		pos = end - 1
	}
	return n.cut, n.after
}
