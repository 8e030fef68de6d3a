package yamledit

import (
	"maps"
	"slices"
	"strings"
)

// indented returns the lines of a collection's entries, from the head of the first to the tail of the last.
func (r *rewriter) indented(v *value, want Node, level int) string {
	var out strings.Builder
	column, wanted, passed := r.column(v.entries[0].start), children(want), 1
	// What stands between entries is nobody's, so it stays; only blank lines that would double up go.
	gaps := func(upTo int) (text string) {
		for ; passed <= upTo; passed++ {
			gap := r.text[v.entries[passed-1].tail:v.entries[passed].head]
			if strings.HasSuffix("\n"+text, "\n\n") {
				gap = strings.TrimLeft(gap, "\n")
			}
			text += gap
		}
		if out.Len() == 0 {
			return strings.TrimLeft(text, "\n")
		}
		return text
	}
	spaced := r.spaced(v)
	for i, at := range Origins(v.node, want) {
		gap := gaps(at)
		if gap == "" && spaced && i > 0 {
			gap = "\n"
		}
		out.WriteString(gap)
		if at < 0 {
			out.WriteString(r.print.entry(wanted[i], isMap(want), column))
			continue
		}
		e := v.entries[at]
		if out.WriteString(r.text[e.head:e.start]); !r.startsLine(e.start) {
			out.WriteString(blanks(column))
		}
		out.WriteString(r.key(v, at, wanted[i]))
		out.WriteString(r.rest(e, wanted[i].Value, level+1))
	}
	if gap := gaps(len(v.entries) - 1); !isBlank(gap) {
		out.WriteString(strings.TrimRight(gap, "\n") + "\n")
	}
	return out.String()
}

// spaced reports whether a blank line follows every entry but the last.
func (r *rewriter) spaced(v *value) bool {
	for i, e := range v.entries[1:] {
		if !strings.HasPrefix(r.text[v.entries[i].tail:e.head], "\n") {
			return false
		}
	}
	return len(v.entries) > 1
}

// rest returns an entry of an indented collection from its colon or dash to its tail.
func (r *rewriter) rest(e *entry, want Node, level int) string {
	v := e.value
	if !v.fragile && Equal(v.node, want) {
		return r.text[e.rest:e.tail]
	}
	switch patchable := r.patchable(v, want, level); {
	case patchable && v.style == indented:
		first, last := v.entries[0], v.entries[len(v.entries)-1]
		marks, lines := r.marks(v, want, e.rest, first.head), r.indented(v, want, level)
		if !r.startsLine(first.start) {
			lines = strings.TrimLeft(lines, " ")
		}
		return marks + lines + r.text[last.tail:e.tail]
	case patchable:
		return r.restBracketed(e, want, level)
	case r.stays(v, want):
		return r.marks(v, want, e.rest, v.body) + r.text[v.body:e.tail]
	case v.style == indented && !v.fragile && isKeysOf(v.node, want):
		return r.text[e.rest:v.entries[0].head] + r.keyed(v, want.(Map), r.column(e.start)+r.step) + r.text[v.entries[len(v.entries)-1].tail:e.tail]
	default:
		return r.replaced(e, want)
	}
}

// isKeysOf reports whether one node lists the keys of another.
func isKeysOf(list, m Node) bool {
	names, _ := list.(List)
	entries, _ := m.(Map)
	return len(names) > 0 && slices.EqualFunc(names, entries, func(name Node, e Entry) bool { return name == Text(e.Key) })
}

// keyed gives a value to each name of an indented list, which keeps its comments.
func (r *rewriter) keyed(v *value, want Map, column int) string {
	var out strings.Builder
	from := v.entries[0].head
	for i, e := range v.entries {
		first, lines, _ := strings.Cut(r.print.entry(want[i], true, column), "\n")
		out.WriteString(r.text[from:max(from, r.lineStart(e.start))] + first + r.text[e.value.end:e.tail] + lines)
		from = e.tail
	}
	return out.String()
}

// unfoldWidth is the column past which a growing line of brackets becomes an indented collection.
const unfoldWidth = 140

func (r *rewriter) restBracketed(e *entry, want Node, level int) string {
	v := e.value
	marks := r.marks(v, want, e.rest, v.body)
	defined := maps.Clone(r.defined)
	text := r.bracketed(v, want, level)
	outgrown := r.column(v.body)+len(text) > unfoldWidth && count(want) > count(v.node) || gainsLines(v.node, want)
	if !outgrown || strings.Contains(r.text[e.start:v.end], "\n") {
		return marks + text + r.text[v.end:e.tail]
	}
	r.defined = defined
	end := r.lineEnd(v.end)
	return strings.TrimRight(marks, " ") + r.text[v.end:end] + r.unfolded(v, want, r.column(e.start)+r.step, level) + r.text[end+1:e.tail]
}

// unfolded turns a line of brackets into a line end and indented lines, in which each entry keeps its spelling.
func (r *rewriter) unfolded(v *value, want Node, column, level int) string {
	var out strings.Builder
	out.WriteString("\n")
	wanted := children(want)
	for i, at := range Origins(v.node, want) {
		if at < 0 {
			out.WriteString(r.print.entry(wanted[i], isMap(want), column))
			continue
		}
		old, now, key := v.entries[at].value, wanted[i].Value, "-"
		if isMap(want) {
			key = strings.TrimSuffix(r.key(v, at, wanted[i]), ":") + ":"
		}
		out.WriteString(blanks(column) + key)
		switch {
		case !gainsLines(old.node, now):
			out.WriteString(strings.TrimRight(" "+r.enclosed(old, now, level+1), " ") + "\n")
		case r.patchable(old, now, level+1):
			out.WriteString(r.unfolded(old, now, column+r.step, level+1))
		default:
			out.WriteString(r.print.value(now, column, column+len(key)))
		}
	}
	return out.String()
}

func count(node Node) int {
	n := 1
	for _, child := range children(node) {
		n += count(child.Value)
	}
	return n
}

// gainsLines reports whether text of several lines comes where there was none.
func gainsLines(before, after Node) bool { return hasLines(after) && !hasLines(before) }

// replaced is rest with a new value. The comment on the key's line and those below the value stay.
func (r *rewriter) replaced(e *entry, want Node) string {
	v, column := e.value, r.column(e.start)
	printed, ok := "", false
	if text, isText := want.(Text); isText && v.style == literal {
		printed, ok = r.print.literal(string(text), column)
	}
	if !ok && e.keyEnd == e.start {
		printed = r.print.item(want, column)
	} else if !ok {
		printed = r.print.value(want, column, r.column(e.rest))
	}
	anchor := r.adopted(v, want)
	if v.unended && v.named {
		anchor = r.adopted(&value{node: v.node, target: v}, want)
	}
	first, lines, _ := strings.Cut(printed, "\n")
	if lines == "" && want != nil && v.style != indented && v.style != literal && v.start < v.end {
		return r.text[e.rest:v.start] + strings.TrimPrefix(anchor+" ", " ") + requoted(v, want, false) + r.text[v.end:e.tail]
	}
	end := r.lineEnd(v.end)
	remark := r.text[v.end:end]
	if header := r.text[e.rest:r.lineEnd(e.rest)]; r.lineEnd(e.rest) < v.body || v.style == literal {
		before, _, commented := strings.Cut(header, " #")
		if remark = ""; commented {
			remark = header[len(strings.TrimRight(before, " ")):]
		}
	}
	below := r.text[end+1 : e.tail]
	if strings.HasPrefix(first, " |") {
		// Deeper comments would become part of the text.
		for line := range strings.Lines(below) {
			lines += blanks(column) + strings.TrimLeft(line, " \t")
		}
		below = ""
	}
	return anchor + first + remark + "\n" + lines + below
}
