// Package xpath evaluates XPath 1.0 on XML documents. Names are matched as they are written, with their prefixes.
package xpath

// Path is a compiled expression. It is safe for concurrent use on separate documents.
type Path struct {
	source string
	root   expression
}

// String returns the path as it was written.
func (p *Path) String() string { return p.source }

// ChoosesNodes reports whether the result is a set of nodes, and not a string, a number or a boolean.
func (p *Path) ChoosesNodes() bool { return p.root.nodes != nil }

// Nodes returns what a path that ChoosesNodes chooses, in the order of the document. The result lasts until the next call
// on the document. Check is called now and then, and an error from it ends the work.
func (d *Document) Nodes(p *Path, check func() error) ([]Node, error) {
	e := d.begin(check)
	nodes := e.take(p.root.nodes, focus{0, 1, 1})
	return nodes, e.err
}

// String returns the result of any path as XPath's string() does. It lasts until the next Parse.
func (d *Document) String(p *Path, check func() error) (string, error) {
	e := d.begin(check)
	text := p.root.text(e, focus{0, 1, 1})
	return text, e.err
}

// evaluation keeps its first error, after which every axis is empty.
type evaluation struct {
	*Document
	// stack has the node sets that are being worked on.
	stack []Node
	// passed has, for each node, the number of the last walk that came by.
	passed []uint32
	walks  uint32

	check func() error
	work  int
	err   error
}

// focus is what a dot, position() and last() stand for.
type focus struct {
	node           Node
	position, size int32
}

func (d *Document) begin(check func() error) *evaluation {
	e := &d.evaluation
	e.Document, e.stack, e.check, e.work, e.err = d, e.stack[:0], check, 0, nil
	return e
}

func (e *evaluation) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// spend counts work, of which visiting a node is one unit, and reports whether to go on.
func (e *evaluation) spend(work int) bool {
	if e.work += work; e.work > 1<<20 {
		e.work = 0
		e.fail(e.check())
	}
	return e.err == nil
}

// searchWork is spent on a search whose cost is not known beforehand.
const searchWork = 1 << 10

// value is the text of a node, for a caller that will read it.
func (e *evaluation) value(at Node) string { return e.read(e.Text(at)) }

// read counts the work of reading a text of the document.
func (e *evaluation) read(text string) string {
	if e.spend(1 + len(text)/8) {
		return text
	}
	return ""
}

// take evaluates a node set and pops it. It lasts until the next push.
func (e *evaluation) take(nodes nodesFunc, at focus) []Node {
	start := len(e.stack)
	nodes(e, at)
	taken := e.stack[start:]
	e.stack = e.stack[:start]
	return taken
}
