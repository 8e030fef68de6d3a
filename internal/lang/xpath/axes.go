package xpath

type axis uint8

const (
	self axis = iota
	child
	attribute
	descendant
	descendantOrSelf
	parent
	ancestor
	ancestorOrSelf
	following
	followingSibling
	preceding
	precedingSibling
)

var axes = map[string]axis{
	"self": self, "child": child, "attribute": attribute, "descendant": descendant, "descendant-or-self": descendantOrSelf,
	"parent": parent, "ancestor": ancestor, "ancestor-or-self": ancestorOrSelf,
	"following": following, "following-sibling": followingSibling, "preceding": preceding, "preceding-sibling": precedingSibling,
}

// none is where an axis ends.
const none Node = -1

// first returns the nearest node on an axis.
func (d *Document) first(a axis, from Node) Node {
	switch n := &d.nodes[from]; a {
	case self, descendantOrSelf, ancestorOrSelf:
		return from
	case child:
		return d.skipAttributes(from+1, n.end)
	case following:
		return d.skipAttributes(n.end, Node(len(d.nodes)))
	case followingSibling:
		if from == 0 || n.kind == attributeNode {
			return none
		}
	}
	return d.next(a, from, from)
}

// next returns the node that comes after at on the axis of from.
func (d *Document) next(a axis, from, at Node) Node {
	switch n := &d.nodes[at]; a {
	case child, followingSibling:
		if n.end < d.nodes[n.parent].end {
			return n.end
		}
	case attribute:
		if at+1 < d.nodes[from].end && d.nodes[at+1].kind == attributeNode {
			return at + 1
		}
	case descendant, descendantOrSelf:
		return d.skipAttributes(at+1, d.nodes[from].end)
	case following:
		return d.skipAttributes(at+1, Node(len(d.nodes)))
	case parent, ancestor, ancestorOrSelf:
		if at != 0 && (a != parent || at == from) {
			return n.parent
		}
	case preceding:
		for at--; at > 0; at-- {
			if d.nodes[at].kind != attributeNode && d.nodes[at].end <= from {
				return at
			}
		}
	case precedingSibling:
		// What comes just before a node is the last descendant of its previous sibling, if it has one.
		for at--; at > n.parent; at = d.nodes[at].parent {
			if before := &d.nodes[at]; before.parent == n.parent && before.kind != attributeNode {
				return at
			}
		}
	}
	return none
}

func (d *Document) skipAttributes(at, end Node) Node {
	for ; at < end; at++ {
		if d.nodes[at].kind != attributeNode {
			return at
		}
	}
	return none
}

// nodeTest chooses nodes by their kind and name. What is empty matches any name.
type nodeTest struct {
	kinds nodeKind
	// name is whole. Prefix and local are for a test with a star for the other part.
	name, prefix, local string
}

func (d *Document) passes(at Node, t *nodeTest) bool {
	switch {
	case d.nodes[at].kind&t.kinds == 0:
		return false
	case t.name != "":
		return d.name(at) == t.name
	case t.prefix == "" && t.local == "":
		return true
	}
	prefix, local := d.splitName(at)
	return t.prefix != "" && prefix == t.prefix || t.local != "" && local == t.local
}
