package xml

import (
	"bytes"

	"penstock/internal/lang/xmltext"
	"penstock/records"
	"penstock/records/internal/cells"
)

// role is what an attribute is for.
type role uint8

const (
	data role = iota
	markup
	preserves
)

func roleOf(a *xmltext.Attr) role {
	prefix, local := xmltext.Split(a.Name)
	switch {
	case a.Declares():
		return markup
	case prefix == nil:
		return data
	case string(a.Name) == "xml:space" && string(a.Raw) == "preserve":
		return preserves
	}
	switch string(local) {
	case "nil", "space", "schemaLocation", "noNamespaceSchemaLocation":
		return markup
	}
	return data
}

// ownText gathers the text of one element at the end of document.pending.
type ownText struct {
	// What lies from first to solid is more than white space.
	start, first, solid int
	some, cdata         bool
}

// element reads what is left of the one that has just started, into the node at.
func (d *document) element(b *block, at int32, own *shape, depth int) error {
	x := &d.scanner
	if depth > records.MaxNesting {
		return d.fault("elements are nested deeper than the limit of %d levels", records.MaxNesting)
	}
	in := parent{shape: own, serial: b.nextSerial()}
	trim := d.reader.trim || d.dialect != nil
	if len(x.Attrs) > 0 {
		preserve, err := d.attributes(b, &in)
		if err != nil {
			return err
		}
		trim = trim && !preserve
	}
	text := ownText{start: len(d.pending)}
	for open, children := x.Depth(), false; ; {
		if !text.some && depth < records.MaxNesting && d.leaves(b, &in) {
			if children = true; x.Offset() > d.limit {
				return d.tooLong()
			}
		}
		kind, err := x.Next()
		switch kind {
		case xmltext.Text:
			if !children || text.some || !isBlank(x.Raw()) {
				d.gather(&text)
			}
		case xmltext.CData:
			if !text.some {
				text.first = len(d.pending)
			}
			d.pending = x.AppendText(d.pending)
			text.solid, text.some, text.cdata = len(d.pending), true, true
		case xmltext.Start:
			if children = true; d.dialect == nil || string(x.Name()) != d.dialect.ListTag {
				err = d.child(b, &in, depth)
			}
		case xmltext.Instruction:
			b.nodes[at].object = b.nodes[at].object || string(x.Raw()) == objectMark
			err = d.mark(b, &in)
		case xmltext.End:
			if x.Depth() < open {
				return d.finish(b, at, &in, &text, trim || children)
			}
		}
		if err != nil {
			return err
		} else if x.Offset() > d.limit {
			return d.tooLong()
		}
	}
}

func (d *document) tooLong() error {
	return d.fault("the record is longer than the limit of %d MB; if it holds the true records, %s", records.MaxRecordSize>>20, settle)
}

// leaves is a short way through the children that come in the order they did last time, and have only plain text.
func (d *document) leaves(b *block, in *parent) (some bool) {
	for len(b.nodes) < maxNodes && d.scanner.Offset() < d.limit {
		s := *in.foreseen()
		if s == nil || s.attribute || s.written == "" || d.dialect != nil && s.written == d.dialect.ListTag {
			break
		}
		value, ok := d.scanner.Leaf(s.written)
		if !ok {
			break
		}
		if len(value) > 0 && min(value[0], value[len(value)-1]) <= ' ' && (d.reader.trim || d.dialect != nil) {
			value = bytes.Trim(value, xmltext.Blanks)
		}
		if at, start := b.link(in, s), len(b.Text); len(value) > 0 {
			b.Text = append(b.Text, value...)
			b.nodes[at].text = d.span(b, start)
		}
		some = true
	}
	return some
}

func (d *document) child(b *block, in *parent, depth int) error {
	at, err := d.member(b, in, d.scanner.Name(), false)
	if err != nil {
		return err
	}
	return d.element(b, at, in.previous, depth+1)
}

func (d *document) attributes(b *block, in *parent) (preserve bool, err error) {
	for i := range d.scanner.Attrs {
		a := &d.scanner.Attrs[i]
		if role := roleOf(a); role != data || !d.reader.attributes {
			preserve = preserve || role == preserves
			continue
		}
		at, err := d.member(b, in, a.Name, true)
		if err != nil {
			return false, err
		}
		if start := len(b.Text); len(a.Raw) > 0 {
			b.Text = a.AppendValue(b.Text)
			b.nodes[at].text = d.span(b, start)
		}
	}
	return preserve, nil
}

// mark honours an instruction that says which elements are a list.
func (d *document) mark(b *block, in *parent) error {
	x := &d.scanner
	if string(x.Name()) != listMark {
		return nil
	}
	name := bytes.Trim(x.Raw()[len("<?"+listMark):len(x.Raw())-len("?>")], xmltext.Blanks)
	if !xmltext.IsName(name) {
		return nil
	}
	at, err := d.member(b, in, name, false)
	if err == nil {
		b.nodes[at].mark = true
	}
	return err
}

func leadingBlanks(text []byte) (n int) {
	for n < len(text) && xmltext.IsBlank(text[n]) {
		n++
	}
	return n
}

// gather adds a Text token. Only white space that was written as such can be trimmed, and not a reference to it.
func (d *document) gather(text *ownText) {
	raw, start := d.scanner.Raw(), len(d.pending)
	d.pending = d.scanner.AppendText(d.pending)
	lead, end := leadingBlanks(raw), len(raw)
	if lead == end {
		return
	}
	for xmltext.IsBlank(raw[end-1]) {
		end--
	}
	if !text.some {
		text.first, text.some = start+decodedSize(raw[:lead]), true
	}
	text.solid = len(d.pending) - decodedSize(raw[end:])
}

func decodedSize(blanks []byte) int {
	if len(blanks) < 2 {
		return len(blanks)
	}
	return len(blanks) - bytes.Count(blanks, []byte("\r\n"))
}

// finish gives a node its text, which is one of its members if it has others.
func (d *document) finish(b *block, at int32, in *parent, text *ownText, trim bool) (err error) {
	value := d.pending[text.start:]
	if trim {
		value = d.pending[text.first:text.solid]
	}
	d.pending = d.pending[:text.start]
	holder := at
	if (in.previous != nil || in.shape == b.top) && len(value) > 0 {
		if holder, err = d.content(b, in); err != nil {
			return err
		}
	}
	if start := len(b.Text); len(value) > 0 || text.cdata {
		b.Text = append(b.Text, value...)
		b.nodes[holder].text, b.nodes[holder].quoted = d.span(b, start), text.cdata
	}
	b.nodes[at].end = int32(len(b.nodes))
	return nil
}

// span returns the place of the value that ends the block's text, once the reader's spellings have been applied to it.
func (d *document) span(b *block, start int) cells.Span {
	if d.dialect == nil && len(b.Text) > start {
		if b.Text, _ = d.reader.spellings.Respell(b.Text, start); len(b.Text) == start {
			return cells.Span{}
		}
	}
	return cells.Span{Start: uint32(start), End: uint32(len(b.Text))}
}
