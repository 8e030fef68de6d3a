package yamledit

import (
	"strings"
)

// Caution makes a rewrite plainer, for text in which a closer one was found to misread.
type Caution struct {
	// NoLiterals writes new text of several lines in quotes.
	NoLiterals bool
	// Depth, unless 0, is the level from which a changed value is printed anew. The values of the root are level 1.
	Depth int
}

// Replaces reports whether a changed value at that level is printed anew.
func (c Caution) Replaces(level int) bool { return c.Depth > 0 && level >= c.Depth }

// Rewrite returns text that says want, and differs from the document only where it must.
// YAML has many corners, so a caller reads the result before trusting it.
func (d *Document) Rewrite(want Map, caution Caution) []byte {
	r := &rewriter{Document: d, caution: caution, print: printer{d.step, caution.NoLiterals}, defined: map[*value]bool{}}
	root := d.root
	start, end := root.start, root.end
	var text string
	switch {
	case root.style == indented:
		start, end = root.entries[0].head, root.entries[len(root.entries)-1].tail
		if text = r.indented(root, want, 0); text == "" {
			text = "{}\n"
		}
	case len(root.entries) == 0 && len(want) > 0 && d.column(start) == 0:
		text = strings.TrimSuffix(r.print.block(want, 0), "\n")
	default:
		text = r.enclosed(root, want, 0)
	}
	return d.encode(d.text[:start] + text + d.text[end:])
}

// rewriter writes a document's new text from its start to its end.
type rewriter struct {
	*Document
	caution Caution
	print   printer
	// defined has the values whose anchor is in the new text so far.
	defined map[*value]bool
}

// patchable reports whether a collection can become want by changes to its entries.
func (r *rewriter) patchable(v *value, want Node, level int) bool {
	return (v.style == bracketed || v.style == indented) && isMap(v.node) == isMap(want) &&
		len(v.entries) > 0 && len(children(want)) > 0 && (!r.caution.Replaces(level) || Equal(v.node, want))
}

// marks returns the text from a place up to another, in which are a value's anchor and tag.
// An anchor that aliases name stays only on its old value, so that they keep their meaning.
func (r *rewriter) marks(v *value, want Node, from, to int) string {
	text := r.text[from:to]
	if !v.named {
		return text
	}
	if !r.defined[v] && Equal(v.node, want) {
		r.defined[v] = true
		return text
	}
	at := v.start + strings.Index(r.text[v.start:], v.anchor)
	if rest := r.text[at+len(v.anchor) : to]; strings.HasPrefix(rest, " ") {
		return r.text[from:at] + rest[1:]
	}
	return strings.TrimSuffix(r.text[from:at], " ") + r.text[at+len(v.anchor):to]
}

// adopted returns the anchor, with a blank before it, that an alias must take over since the value that had it is gone.
func (r *rewriter) adopted(v *value, want Node) string {
	if v.target == nil || r.defined[v.target] || !Equal(v.node, want) {
		return ""
	}
	r.defined[v.target] = true
	return " " + v.target.anchor
}

// stays reports whether the body of a value that is not patched can be copied.
func (r *rewriter) stays(v *value, want Node) bool {
	return Equal(v.node, want) && !v.unended && (v.target == nil || r.defined[v.target])
}

// key returns an entry's text up to its value, under the key that it is to have.
func (r *rewriter) key(of *value, at int, want Entry) string {
	e := of.entries[at]
	if m, keyed := of.node.(Map); keyed && m[at].Key != want.Key {
		return scalar(want.Key, true) + ":"
	}
	return r.text[e.start:e.rest]
}

// requoted writes a value on one line, in the quotes that the old one had.
func requoted(old *value, want Node, enclosed bool) string {
	text, isText := want.(Text)
	switch {
	case !isText:
		return inline(want)
	case old.style == double:
		return doubleQuoted(string(text))
	case old.style == single && !needsEscapes(string(text)):
		return singleQuoted(string(text))
	default:
		return scalar(string(text), enclosed)
	}
}
