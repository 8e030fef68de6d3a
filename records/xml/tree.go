package xml

import (
	"iter"

	"penstock/internal/lang/xmltext"
	"penstock/records"
	"penstock/records/internal/cells"
)

// A block keeps up to keptShapes for its next use.
const (
	keptShapes = 4096
	maxShapes  = 8 * records.MaxFields
	maxNodes   = 4 << 20
)

// tree is records as they were written. What shape their values take is left to the schema.
type tree struct {
	// nodes are in the order of the document, each before its members.
	nodes  []node
	top    *shape
	shapes int
	serial uint64
}

// node is an element, an attribute or an element's own text.
type node struct {
	shape *shape
	text  cells.Span
	// end is the node after its members, and next the sibling with the same name, or 0.
	end, next int32
	// later is set unless it is the first with that name.
	later bool
	// mark is no element, but says that those which follow are a list.
	mark bool
	// quoted says that the text had CDATA, and object that the element had an objectMark.
	quoted, object bool
}

// shape is a field at one place in the records.
type shape struct {
	name    string
	members map[string]*shape
	// written is how it was last spelled.
	written   string
	attribute bool
	// opener and follower are the members that came first in it, and after it, last time.
	opener, follower *shape
	// last is its latest node, in the element that has the serial number.
	last   int32
	serial uint64

	// column is its place in the table of the given era.
	column int
	era    uint64
	survey
}

// parent is an element that is being read.
type parent struct {
	shape, previous *shape
	serial          uint64
}

func (in *parent) foreseen() **shape {
	if in.previous != nil {
		return &in.previous.follower
	}
	return &in.shape.opener
}

func (t *tree) resetTree() {
	if t.top == nil || t.shapes > keptShapes || cap(t.nodes) > 1<<18 {
		t.top, t.shapes, t.nodes = &shape{}, 0, nil
	}
	t.nodes = t.nodes[:0]
}

func (t *tree) nextSerial() uint64 {
	t.serial++
	return t.serial
}

func (t *tree) newNode(s *shape) int32 {
	at := int32(len(t.nodes))
	t.nodes = append(t.nodes, node{})
	t.nodes[at].shape, t.nodes[at].end = s, at+1
	return at
}

// members yields the first node of each name in a node.
func (t *tree) members(at int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i := at + 1; i < t.nodes[at].end; i = t.nodes[i].end {
			if !t.nodes[i].later && !yield(i) {
				return
			}
		}
	}
}

// member adds a node for a name as it was written.
func (d *document) member(b *block, in *parent, written []byte, attribute bool) (int32, error) {
	foreseen := in.foreseen()
	s := *foreseen
	if s == nil || s.written != string(written) || s.attribute != attribute {
		var scratch [64]byte
		var err error
		if s, err = d.shapeOf(b, in, d.appendName(scratch[:0], written, attribute), written, attribute); err != nil {
			return 0, err
		}
		*foreseen = s
	}
	if len(b.nodes) >= maxNodes {
		return 0, d.fault("the record has more than the limit of %d million values; if it holds the true records, %s", maxNodes>>20, settle)
	}
	return b.link(in, s), nil
}

// content adds a node for the text of an element that has other members.
func (d *document) content(b *block, in *parent) (int32, error) {
	s, err := d.shapeOf(b, in, []byte(d.reader.content), nil, false)
	if err != nil {
		return 0, err
	}
	return b.link(in, s), nil
}

func (t *tree) link(in *parent, s *shape) int32 {
	at := t.newNode(s)
	if s.serial == in.serial {
		t.nodes[s.last].next, t.nodes[at].later = at, true
	}
	s.last, s.serial, in.previous = at, in.serial, s
	return at
}

func (d *document) appendName(out, written []byte, attribute bool) []byte {
	if attribute {
		out = append(out, d.reader.attributePrefix...)
	}
	prefix, local := xmltext.Split(written)
	if prefix != nil && d.reader.prefixes {
		out = append(append(out, prefix...), '_')
	}
	return append(out, local...)
}

func (d *document) shapeOf(b *block, in *parent, name, written []byte, attribute bool) (*shape, error) {
	s := in.shape.members[string(name)]
	if s == nil {
		if b.shapes++; b.shapes > maxShapes {
			return nil, d.fault("the records have more than %d different names; put those that vary in an attribute", maxShapes)
		} else if in.shape.members == nil {
			in.shape.members = map[string]*shape{}
		}
		s = &shape{name: string(name)}
		in.shape.members[s.name] = s
	}
	switch {
	case s.written == string(written) && s.attribute == attribute:
	case s.serial != in.serial:
		s.written, s.attribute = string(written), attribute
	case written == nil:
		return nil, d.fault("an element has both text and %.80q, which would be one field; set %s to another name", s.name, contentKey)
	case s.attribute != attribute:
		return nil, d.fault("an attribute and an element would both be the field %.80q; set attribute_prefix", s.name)
	default:
		return nil, d.fault("%.80s and %.80s would both be the field %.80q; set keep_namespace_prefixes", s.written, string(written), s.name)
	}
	return s, nil
}
