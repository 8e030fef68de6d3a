package yamledit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Document is the text of a map, with the place of every value in it.
type Document struct {
	// text is UTF-8 with LF after every line; encoding and crlf restore the file's own form.
	text     string
	encoding encoding.Encoding
	crlf     bool
	root     *value
	// step is the width of its indentation.
	step int
}

type style int

const (
	plain style = iota
	single
	double
	literal
	alias
	// bracketed and indented are the two styles of a collection.
	bracketed
	indented
	// pair is a map of one entry in a bracketed list, with no braces.
	pair
)

// value is a node and its place in the text. Its body follows any anchor and tag.
type value struct {
	node             Node
	style            style
	start, body, end int
	entries          []*entry

	// anchor is its name with the &, and target is what an alias names.
	anchor string
	target *value
	// fragile is set where a copy of the text may not mean the same: at anchors, aliases and around them.
	fragile bool
	// named is set if an alias names it.
	named bool
	// unended marks a block of text in the last line of a file that has no line end.
	unended bool
}

// entry is an entry of a map or an item of a list.
type entry struct {
	// start is where its key or dash is, and rest follows the colon or dash.
	start, keyEnd, rest int
	value               *value
	// head and tail enclose its lines in an indented collection, with its own comments.
	head, tail int
}

// Parse reads one YAML document, which must be a map.
func Parse(data []byte) (*Document, error) {
	d := &Document{encoding: encodingOf(data)}
	decoded, err := d.encoding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	d.crlf = 2*bytes.Count(decoded, []byte("\r\n")) > bytes.Count(decoded, []byte("\n"))
	d.text = strings.ReplaceAll(string(decoded), "\r\n", "\n")
	file, err := parser.ParseBytes([]byte(d.text), 0)
	if err != nil {
		return nil, err
	}
	l := locator{Document: d, anchors: map[string]*value{}, size: len(d.text)}
	if !strings.HasSuffix(d.text, "\n") {
		d.text += "\n"
	}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType && d.root == nil {
			l.skipPreamble()
			d.root = l.value(doc.Body, false)
		}
	}
	if l.lost {
		return nil, fmt.Errorf("line %d is written in a way that cannot be edited; simplify it", 1+strings.Count(d.text[:l.lostAt], "\n"))
	}
	if d.root == nil || !isMap(d.root.node) {
		return nil, errors.New("the document is not a map")
	}
	d.step = cmp.Or(d.step, 2)
	return d, nil
}

// Tree is what the document says, with aliases followed.
func (d *Document) Tree() Map { return d.root.node.(Map) }

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return encoding.Nop
	}
}

func (d *Document) encode(text string) []byte {
	if d.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	data, _ := d.encoding.NewEncoder().Bytes([]byte(text)) // Unicode's encoders do not fail
	return data
}

func (d *Document) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

// lineEnd is the place of the line's LF.
func (d *Document) lineEnd(at int) int { return at + strings.IndexByte(d.text[at:], '\n') }

func (d *Document) column(at int) int { return at - d.lineStart(at) }

func isBlank(text string) bool { return strings.TrimLeft(text, " \t\n") == "" }

// startsLine reports whether only blanks come before a place on its line.
func (d *Document) startsLine(at int) bool { return isBlank(d.text[d.lineStart(at):at]) }

// commentColumn is the indentation of the line that starts at a place, or -1 unless it is a comment.
func (d *Document) commentColumn(at int) int {
	if rest := strings.TrimLeft(d.text[at:], " \t"); strings.HasPrefix(rest, "#") {
		return len(d.text) - at - len(rest)
	}
	return -1
}
