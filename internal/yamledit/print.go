package yamledit

import (
	"slices"
	"strings"
)

const (
	// width is the column up to which a collection is written on one line.
	width = 110
	// maxInline is the most entries of a map on one line.
	maxInline = 4
)

// Print writes a document.
func Print(document Map) []byte {
	if len(document) == 0 {
		return []byte("{}\n")
	}
	return []byte(printer{step: 2}.block(document, 0))
}

// printer writes new text.
type printer struct {
	// step is the width of one level of indentation.
	step int
	// noLiterals keeps every text on one line.
	noLiterals bool
}

func blanks(n int) string { return strings.Repeat(" ", n) }

// block writes a collection as whole lines.
func (p printer) block(node Node, column int) string {
	var out strings.Builder
	for _, child := range children(node) {
		out.WriteString(p.entry(child, isMap(node), column))
	}
	return out.String()
}

// entry writes an entry of a map, or an item of a list, as whole lines.
func (p printer) entry(child Entry, keyed bool, column int) string {
	if !keyed {
		return blanks(column) + "-" + p.item(child.Value, column)
	}
	key := blanks(column) + scalar(child.Key, true) + ":"
	return key + p.value(child.Value, column, len(key))
}

// item is what follows a dash at column.
func (p printer) item(node Node, column int) string {
	if _, isText := node.(Text); isText {
		return p.value(node, column, column+1)
	}
	if line := inline(node); len(children(node)) == 0 || column+2+len(line) <= width && !hasLines(node) {
		return " " + line + "\n"
	}
	return p.block(node, column+2)[column+1:]
}

// value is what follows a key that starts at column, and takes its line up to used.
func (p printer) value(node Node, column, used int) string {
	if node == nil {
		return "\n"
	}
	if text, isText := node.(Text); isText {
		if hasLines(text) {
			if lines, ok := p.literal(string(text), column); ok {
				return lines
			}
		}
		return " " + scalar(string(text), false) + "\n"
	}
	section := column == 0 && isMap(node)
	if len(children(node)) == 0 || !section && isFlat(node) && used+1+len(inline(node)) <= width {
		return " " + inline(node) + "\n"
	}
	return "\n" + p.block(node, column+p.step)
}

// isFlat reports whether a node reads well on one line.
func isFlat(node Node) bool {
	m, _ := node.(Map)
	if component := len(m) > 1 && m[0].Key == "type"; component || len(m) > maxInline || hasLines(node) {
		return false
	}
	return !slices.ContainsFunc(m, func(e Entry) bool { return isMap(e.Value) && len(children(e.Value)) > 0 })
}

// hasLines reports whether a node holds text that reads best as lines, which a mere separator does not.
func hasLines(node Node) bool {
	if text, isText := node.(Text); isText {
		return strings.Contains(string(text), "\n") && len(strings.Fields(string(text))) > 1
	}
	return slices.ContainsFunc(children(node), func(e Entry) bool { return hasLines(e.Value) })
}

func inline(node Node) string {
	if node == nil {
		return "null"
	}
	if text, isText := node.(Text); isText {
		return scalar(string(text), true)
	}
	var parts []string
	for _, child := range children(node) {
		parts = append(parts, inlineEntry(child, isMap(node)))
	}
	if isMap(node) {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func inlineEntry(child Entry, keyed bool) string {
	if keyed {
		return scalar(child.Key, true) + ": " + inline(child.Value)
	}
	return inline(child.Value)
}
