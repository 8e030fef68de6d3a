package xpath

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"penstock/internal/lang/pattern"
	"penstock/internal/lang/xmltext"
)

const (
	// maxDocument keeps offsets within 32 bits, whatever the character set.
	maxDocument = 512 << 20
	// fewNodes is how many nodes, and names, the memory that one document leaves to the next may hold.
	fewNodes = 1 << 14
)

// Node is the place of a node in the order of its document. The root is 0, and an element's attributes come right after it.
type Node int32

type nodeKind uint8

const (
	rootNode nodeKind = 1 << iota
	elementNode
	attributeNode
	textNode
	commentNode
	instructionNode

	anyNode = instructionNode<<1 - 1
)

type span struct{ start, end int32 }

// node has no pointer, so the collector need not read a large tree.
type node struct {
	// end comes after the node's last descendant.
	parent, end Node
	// name is an index in Document.names.
	name  int32
	value span
	kind  nodeKind
}

// Document holds one XML document at a time. The zero Document is ready for Parse. It is for one goroutine.
type Document struct {
	nodes []node
	// text is all the character data in order, so that an element's is one span. Labels has the values of the other nodes.
	text, labels []byte
	names        []string
	nameIndex    map[string]int32
	// scopes has the elements that declare a namespace.
	scopes map[Node]*xmltext.Scope
	// written is the document in UTF-8, and places has the span in it of each element. Both are kept only on request.
	written []byte
	places  []span

	scanner    xmltext.Scanner
	evaluation evaluation
}

// Parse replaces the document. Without keepWritten, AppendStandalone cannot be used.
func (d *Document) Parse(data []byte, keepWritten bool) error {
	if len(data) > maxDocument {
		return errors.New("XPath takes a document of at most 512 MB; use SplitXml first")
	}
	d.reset(data)
	x := &d.scanner
	err := x.ResetBytes(data, nil)
	var parent Node
	for scopes := make([]*xmltext.Scope, 1, 16); err == nil; {
		var kind xmltext.Kind
		switch kind, err = x.Next(); kind {
		case xmltext.Start:
			parent = d.addElement(parent)
			outer := scopes[len(scopes)-1]
			if scopes = append(scopes, outer.Enter(x)); scopes[len(scopes)-1] != outer {
				d.scopes[parent] = scopes[len(scopes)-1]
			}
		case xmltext.Text, xmltext.CData:
			d.addText(parent)
		case xmltext.Comment:
			d.addLabel(commentNode, parent, 0, x.AppendText(d.labels))
		case xmltext.Instruction:
			if !bytes.EqualFold(x.Name(), []byte("xml")) {
				d.addLabel(instructionNode, parent, d.intern(x.Name()), x.AppendText(d.labels))
			}
		}
		if keepWritten && err == nil {
			d.keep(kind, parent)
		}
		if kind == xmltext.End {
			parent, scopes = d.close(parent), scopes[:len(scopes)-1]
		}
	}
	if d.close(0); errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (d *Document) reset(data []byte) {
	if d.nameIndex == nil || cap(d.nodes) > fewNodes || len(d.names) > fewNodes || max(cap(d.text), cap(d.labels), cap(d.written)) > 1<<20 {
		*d = Document{names: []string{""}, nameIndex: map[string]int32{}, scopes: map[Node]*xmltext.Scope{}}
	}
	if len(data) > fewNodes {
		// Growing by steps would take several times the memory. Most tags start or follow a node.
		tags := bytes.Count(data, []byte("<"))
		d.nodes, d.text = make([]node, 0, min(tags+tags/2+bytes.Count(data, []byte("=")), len(data)/2)), make([]byte, 0, len(data)/2)
	}
	d.nodes, d.text, d.labels = append(d.nodes[:0], node{kind: rootNode}), d.text[:0], d.labels[:0]
	d.written, d.places = d.written[:0], d.places[:0]
	clear(d.scopes)
}

func (d *Document) intern(name []byte) int32 {
	index, known := d.nameIndex[string(name)]
	if !known {
		index, d.names = int32(len(d.names)), append(d.names, string(name))
		d.nameIndex[d.names[index]] = index
	}
	return index
}

func (d *Document) add(kind nodeKind, parent Node, name int32, start, end int) Node {
	at := Node(len(d.nodes))
	d.nodes = append(d.nodes, node{parent, at + 1, name, span{int32(start), int32(end)}, kind})
	return at
}

func (d *Document) addElement(parent Node) Node {
	at := d.add(elementNode, parent, d.intern(d.scanner.Name()), len(d.text), len(d.text))
	for i := range d.scanner.Attrs {
		if a := &d.scanner.Attrs[i]; !a.Declares() {
			d.addLabel(attributeNode, at, d.intern(a.Name), a.AppendValue(d.labels))
		}
	}
	return at
}

// addLabel takes the labels with the node's value appended.
func (d *Document) addLabel(kind nodeKind, parent Node, name int32, labels []byte) {
	d.add(kind, parent, name, len(d.labels), len(labels))
	d.labels = labels
}

// addText makes one node of text and CDATA sections that follow each other. No text node is empty.
func (d *Document) addText(parent Node) {
	if parent == 0 {
		return
	}
	start := len(d.text)
	d.text = d.scanner.AppendText(d.text)
	if last := &d.nodes[len(d.nodes)-1]; last.kind == textNode && last.parent == parent {
		last.value.end = int32(len(d.text))
	} else if len(d.text) > start {
		d.add(textNode, parent, 0, start, len(d.text))
	}
}

func (d *Document) close(at Node) (parent Node) {
	n := &d.nodes[at]
	n.end, n.value.end = Node(len(d.nodes)), int32(len(d.text))
	return n.parent
}

// keep notes the token that was read, and how far the innermost open element has got.
func (d *Document) keep(kind xmltext.Kind, open Node) {
	d.places = append(d.places, make([]span, len(d.nodes)-len(d.places))...)
	if kind == xmltext.Start {
		d.places[open].start = int32(len(d.written))
	}
	d.written = append(d.written, d.scanner.Raw()...)
	d.places[open].end = int32(len(d.written))
}

// Text is the string value of a node. It lasts until the next Parse.
func (d *Document) Text(at Node) string {
	n, source := &d.nodes[at], d.labels
	if n.kind&(rootNode|elementNode|textNode) != 0 {
		source = d.text
	}
	return pattern.View(source[n.value.start:n.value.end])
}

// name is empty for a node that has none.
func (d *Document) name(at Node) string { return d.names[d.nodes[at].name] }

func (d *Document) splitName(at Node) (prefix, local string) {
	name := d.name(at)
	if colon := strings.IndexByte(name, ':'); colon > 0 && colon < len(name)-1 {
		return name[:colon], name[colon+1:]
	}
	return "", name
}

func (d *Document) scope(at Node) *xmltext.Scope {
	for at != 0 && d.scopes[at] == nil {
		at = d.nodes[at].parent
	}
	return d.scopes[at]
}

// IsElement reports whether the node is an element or the root, which stands for its one element.
func (d *Document) IsElement(at Node) bool { return d.nodes[at].kind&(rootNode|elementNode) != 0 }

// AppendStandalone appends an element as a document of its own.
func (d *Document) AppendStandalone(out []byte, at Node) []byte {
	for d.nodes[at].kind != elementNode {
		at++
	}
	place := d.places[at]
	return xmltext.AppendStandalone(out, d.written[place.start:place.end], d.scope(at), d.scope(d.nodes[at].parent))
}
