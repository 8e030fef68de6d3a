package structured

import (
	"strings"

	"github.com/antchfx/xpath"

	"penstock/internal/lang/pattern"
	"penstock/internal/lang/xmltext"
)

// navigator is a place in a tree, as the XPath library wants it.
type navigator struct {
	tree *xmlTree
	at   int32
}

func (n *navigator) node() *xmlNode { return &n.tree.nodes[n.at] }

func (n *navigator) NodeType() xpath.NodeType { return xpath.NodeType(n.node().kind) }

func (n *navigator) names() (prefix, local string) {
	name := n.node().name
	before, after := xmltext.Split(n.tree.labels[name.start:name.end])
	return pattern.View(before), pattern.View(after)
}

func (n *navigator) LocalName() string {
	_, local := n.names()
	return local
}

func (n *navigator) Prefix() string {
	prefix, _ := n.names()
	return prefix
}

func (n *navigator) NamespaceURL() string {
	if prefix := n.Prefix(); prefix != "" || n.node().is(xpath.ElementNode) {
		return n.node().namespaces.resolve(prefix)
	}
	return ""
}

func (n *navigator) Value() string {
	node, source := n.node(), n.tree.text
	if node.is(xpath.AttributeNode) || node.is(xpath.CommentNode) {
		source = n.tree.labels
	}
	return pattern.View(source[node.value.start:node.value.end])
}

// Identity spares the library working one out, for which it would count a node's earlier siblings.
func (n *navigator) Identity() uint64 { return uint64(n.at) }

func (n *navigator) Copy() xpath.NodeNavigator { return new(*n) }

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	*n = *other.(*navigator)
	return true
}

func (n *navigator) MoveToRoot() { n.at = 0 }

func (n *navigator) MoveToParent() bool {
	moved := n.at != 0
	n.at = n.node().parent
	return moved
}

func (n *navigator) MoveToNextAttribute() bool {
	next := n.at + 1
	return int(next) < len(n.tree.nodes) && n.tree.nodes[next].is(xpath.AttributeNode) && n.follow(next)
}

func (n *navigator) MoveToChild() bool { return n.follow(n.node().child) }

func (n *navigator) MoveToFirst() bool {
	return n.node().previous != 0 && n.follow(n.tree.nodes[n.node().parent].child)
}

// MoveToNext and MoveToPrevious pass over the white space between elements.
func (n *navigator) MoveToNext() bool {
	next := navigator{n.tree, n.node().next}
	if next.isBlank() {
		next.at = next.node().next
	}
	return n.follow(next.at)
}

func (n *navigator) MoveToPrevious() bool {
	previous := navigator{n.tree, n.node().previous}
	if previous.isBlank() {
		previous.at = previous.node().previous
	}
	return n.follow(previous.at)
}

func (n *navigator) isBlank() bool {
	return n.node().is(xpath.TextNode) && strings.TrimSpace(n.Value()) == ""
}

func (n *navigator) follow(link int32) bool {
	if link != 0 {
		n.at = link
	}
	if n.tree.moves++; n.tree.moves%(1<<20) == 0 {
		n.tree.checkTime()
	}
	return link != 0
}

// xmlPath prints as the user wrote it.
type xmlPath struct {
	source   string
	compiled *xpath.Expr
}

func (p *xmlPath) String() string { return p.source }

func compileXPath(source string) (*xmlPath, error) {
	compiled, err := xpath.Compile(source)
	if err == nil && strings.Contains(source, "last()") {
		compiled, err = xpath.Compile(countOnce(source))
	}
	return &xmlPath{source, compiled}, err
}

// countOnce puts [true()] before each predicate that calls last(). That changes no result, but
// makes the library count the siblings once, and not again for each of them.
func countOnce(source string) string {
	var open []int
	var quote byte
	counting := map[int]bool{}
	for i := range len(source) {
		switch c := source[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '[':
			open = append(open, i)
		case len(open) == 0:
		case c == ']':
			open = open[:len(open)-1]
		case strings.HasPrefix(source[i:], "last()"):
			counting[open[len(open)-1]] = true
		}
	}
	var quick strings.Builder
	for i := range len(source) {
		if counting[i] {
			quick.WriteString("[true()]")
		}
		quick.WriteByte(source[i])
	}
	return quick.String()
}
