package yamledit

import (
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// locator follows the syntax tree through the text, since the parser's own offsets drift and it gives no ends.
type locator struct {
	*Document
	at int
	// size is that of the text before it was given a last line end.
	size    int
	anchors map[string]*value
	lost    bool
	lostAt  int
}

const spaces = " \t\r\n"

func (l *locator) peek() byte {
	if l.at < len(l.text) {
		return l.text[l.at]
	}
	return 0
}

func (l *locator) skipSpaces() {
	for strings.IndexByte(spaces, l.peek()) >= 0 {
		l.at++
	}
}

// next moves to the next token and returns its place.
func (l *locator) next() int {
	for l.skipSpaces(); l.peek() == '#'; l.skipSpaces() {
		l.at = l.lineEnd(l.at)
	}
	return l.at
}

func (l *locator) skipPreamble() {
	for l.next(); l.peek() == '%'; l.next() {
		l.at = l.lineEnd(l.at)
	}
	if rest, found := strings.CutPrefix(l.text[l.at:], "---"); found && isBlank(rest[:1]) {
		l.at += len("---")
	}
}

// accept moves past the next token if it is that sign.
func (l *locator) accept(sign byte) bool {
	from := l.at
	if l.next(); l.peek() == sign {
		l.at++
		return true
	}
	l.at = from
	return false
}

// pass moves past the characters of text, whatever blanks are among them.
func (l *locator) pass(text string) {
	for i := range len(text) {
		if strings.IndexByte(spaces, text[i]) >= 0 {
			continue
		}
		if l.skipSpaces(); l.peek() != text[i] {
			l.lose()
			return
		}
		l.at++
	}
}

func (l *locator) lose() {
	if !l.lost {
		l.lost, l.lostAt = true, min(l.at, len(l.text)-1)
	}
}

// token moves past the next token, which is text, and returns where it starts.
func (l *locator) token(text string) int {
	start := l.next()
	l.pass(text)
	return start
}

func (l *locator) value(node ast.Node, enclosed bool) *value {
	if l.lost || node == nil || node.GetToken().Type == token.ImplicitNullType {
		return &value{start: l.at, body: l.at, end: l.at}
	}
	switch n := node.(type) {
	case *ast.AnchorNode:
		name := n.Name.GetToken().Value
		v := l.marked("&"+name, n.Value, enclosed)
		v.anchor, v.fragile, l.anchors[name] = "&"+name, true, v
		return v
	case *ast.TagNode:
		return l.marked(n.Start.Value, n.Value, enclosed)
	case *ast.MappingKeyNode:
		return l.marked("?", n.Value, enclosed)
	}
	v := &value{start: l.next()}
	v.body = v.start
	switch n := node.(type) {
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		l.pass("*" + name)
		if v.style, v.target = alias, l.anchors[name]; v.target != nil {
			v.node, v.fragile, v.target.named = v.target.node, true, true
		}
	case ast.MapNode:
		l.mapping(v, n, enclosed)
	case *ast.SequenceNode:
		l.sequence(v, n)
	case *ast.LiteralNode:
		l.literal(v, n)
	default:
		l.scalar(v, node)
	}
	v.end = l.at
	if !l.lost && v.style == indented {
		l.claimLines(v)
	}
	return v
}

func (l *locator) marked(mark string, node ast.Node, enclosed bool) *value {
	start := l.token(mark)
	v := l.value(node, enclosed)
	v.start = start
	return v
}

func (l *locator) scalar(v *value, node ast.Node) {
	text := node.GetToken().Value
	if node.Type() != ast.NullType {
		v.node = Text(text)
	}
	quote := l.peek()
	switch quote {
	case '"':
		v.style = double
	case '\'':
		v.style = single
	default:
		l.pass(text)
		return
	}
	for l.at++; l.at < len(l.text); l.at++ {
		if quote == '"' && l.peek() == '\\' || quote == '\'' && strings.HasPrefix(l.text[l.at:], "''") {
			l.at++
		} else if l.peek() == quote {
			l.at++
			return
		}
	}
	l.at = v.start
	l.lose()
}

func (l *locator) literal(v *value, n *ast.LiteralNode) {
	if v.style, v.node = literal, Text(n.Value.Value); l.at == len(l.text) {
		l.lose()
		return
	}
	l.at = l.lineEnd(l.at)
	if l.pass(n.Value.Value); l.lost {
		return
	}
	l.at = l.lineEnd(l.at)
	for strings.Contains(n.Start.Value, "+") && l.at+1 < len(l.text) && isBlank(l.text[l.at:l.lineEnd(l.at+1)]) {
		l.at = l.lineEnd(l.at + 1)
	}
	v.unended = l.at == l.size
	v.fragile = v.unended
}

func (l *locator) mapping(v *value, n ast.MapNode, enclosed bool) {
	if v.style = indented; l.accept('{') {
		v.style = bracketed
	} else if enclosed {
		v.style = pair
	}
	m := Map{}
	for entries := n.MapRange(); entries.Next(); {
		key := l.value(entries.Key(), true)
		e := &entry{start: key.start, keyEnd: key.end}
		l.accept(':')
		text, _ := key.node.(Text)
		m = append(m, Entry{string(text), l.add(v, e, entries.Value())})
	}
	if v.node = m; v.style == bracketed {
		l.token("}")
	}
}

func (l *locator) sequence(v *value, n *ast.SequenceNode) {
	if v.style = indented; l.accept('[') {
		v.style = bracketed
	}
	list := List{}
	for _, item := range n.Values {
		e := &entry{start: l.next()}
		if e.keyEnd = e.start; v.style == indented {
			l.pass("-")
		}
		list = append(list, l.add(v, e, item))
	}
	if v.node = list; v.style == bracketed {
		l.token("]")
	}
}

// add reads the value of an entry of a collection.
func (l *locator) add(to *value, e *entry, node ast.Node) Node {
	e.rest = l.at
	e.value = l.value(node, to.style != indented)
	to.entries, to.fragile = append(to.entries, e), to.fragile || e.value.fragile
	if to.style == bracketed {
		l.accept(',')
	}
	if l.step == 0 && !l.lost && e.keyEnd > e.start && e.value.style == indented && isMap(e.value.node) {
		l.step = max(0, l.column(e.value.body)-l.column(e.start))
	}
	return e.value.node
}

// claimLines gives each entry the comments right above it at its own indentation, and the deeper ones right below.
// Those that open the file are about the file.
func (l *locator) claimLines(v *value) {
	floor := 0
	for _, e := range v.entries {
		if e.value.end >= len(l.text) || e.start < floor {
			l.lose()
			return
		}
		column := l.column(e.start)
		if e.head = e.start; l.startsLine(e.start) {
			e.head = l.lineStart(e.start)
			above := e.head
			for above > floor && l.commentColumn(l.lineStart(above-1)) == column {
				above = l.lineStart(above - 1)
			}
			if above > 0 && l.text[:above] != "---\n" {
				e.head = above
			}
		}
		for e.tail = l.lineEnd(e.value.end) + 1; l.commentColumn(e.tail) > column; {
			e.tail = l.lineEnd(e.tail) + 1
		}
		floor = e.tail
	}
}
