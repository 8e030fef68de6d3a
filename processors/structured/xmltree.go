package structured

import (
	"bytes"
	"errors"
	"io"

	"github.com/antchfx/xpath"

	"penstock/internal/lang/xmltext"
)

// maxTree keeps offsets within 32 bits, whatever the character set.
const maxTree = 512 << 20

// xmlTree holds one document at a time, and reuses the memory of a small one.
type xmlTree struct {
	// nodes are in the order of the document, with an element's attributes right after it. The root is 0, which no link but parent names.
	nodes []xmlNode
	// text is all the character data in order, so that an element's is one span. Labels has names, and the values of attributes
	// and comments. Neither is reused, since the library may keep a string as the key of a cache.
	text, labels []byte
	// written is kept only if it was asked for.
	written []byte
	scanner xmltext.Scanner
	// checkTime is called now and then while a path moves about, and panics to stop it.
	checkTime func()
	moves     int
}

type span struct{ start, end int32 }

type xmlNode struct {
	namespaces                    *scope
	name, value, written          span
	parent, child, previous, next int32
	kind                          uint8
}

func (n *xmlNode) is(kind xpath.NodeType) bool { return xpath.NodeType(n.kind) == kind }

func (t *xmlTree) parse(data []byte, keepWritten bool) error {
	if len(data) > maxTree {
		return errors.New("XPath takes a document of at most 512 MB; use SplitXml first")
	}
	if expected := bytes.Count(data, []byte("<")) + bytes.Count(data, []byte("=")) + 1; cap(t.nodes) < expected || cap(t.nodes) > 1<<14 {
		t.nodes, t.written = make([]xmlNode, 0, expected), nil
	}
	t.nodes, t.written = append(t.nodes[:0], xmlNode{kind: uint8(xpath.RootNode)}), t.written[:0]
	t.text, t.labels = make([]byte, 0, len(data)/2), make([]byte, 0, len(data)/2)
	x := &t.scanner
	err := x.ResetBytes(data, nil)
	for parent, last := int32(0), int32(0); err == nil; {
		var kind xmltext.Kind
		written := int32(len(t.written))
		if kind, err = x.Next(); err == nil && keepWritten {
			t.written = append(t.written, x.Raw()...)
		}
		switch here := int32(len(t.text)); kind {
		case xmltext.Start:
			element := xmlNode{namespaces: t.nodes[parent].namespaces.enter(x), name: t.label(x.Name()), value: span{start: here}, written: span{start: written}}
			parent, last = t.add(xpath.ElementNode, element, parent, last), 0
			t.addAttributes(parent)
		case xmltext.End:
			element := &t.nodes[parent]
			element.value.end, element.written.end = here, int32(len(t.written))
			parent, last = element.parent, parent
		case xmltext.Text, xmltext.CData:
			if parent == 0 {
				continue
			} else if !t.nodes[last].is(xpath.TextNode) {
				last = t.add(xpath.TextNode, xmlNode{value: span{start: here}}, parent, last)
			}
			t.text = x.AppendText(t.text)
			t.nodes[last].value.end = int32(len(t.text))
		case xmltext.Comment:
			start := int32(len(t.labels))
			t.labels = x.AppendText(t.labels)
			last = t.add(xpath.CommentNode, xmlNode{value: span{start, int32(len(t.labels))}}, parent, last)
		}
	}
	if t.nodes[0].value.end = int32(len(t.text)); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (t *xmlTree) label(text []byte) span {
	t.labels = append(t.labels, text...)
	return span{int32(len(t.labels) - len(text)), int32(len(t.labels))}
}

func (t *xmlTree) add(kind xpath.NodeType, n xmlNode, parent, previous int32) int32 {
	at := int32(len(t.nodes))
	n.kind, n.parent, n.previous = uint8(kind), parent, previous
	if t.nodes = append(t.nodes, n); previous == 0 {
		t.nodes[parent].child = at
	} else {
		t.nodes[previous].next = at
	}
	return at
}

func (t *xmlTree) addAttributes(element int32) {
	for _, a := range t.scanner.Attrs {
		if !a.Declares() {
			name := t.label(a.Name)
			t.labels = a.AppendValue(t.labels)
			t.nodes = append(t.nodes, xmlNode{
				kind: uint8(xpath.AttributeNode), parent: element, namespaces: t.nodes[element].namespaces, name: name, value: span{name.end, int32(len(t.labels))},
			})
		}
	}
}

func (t *xmlTree) standalone(at int32) []byte {
	if at == 0 {
		for at = t.nodes[0].child; !t.nodes[at].is(xpath.ElementNode); {
			at = t.nodes[at].next
		}
	}
	n := &t.nodes[at]
	return appendStandalone(nil, t.written[n.written.start:n.written.end], n.namespaces, t.nodes[n.parent].namespaces)
}
