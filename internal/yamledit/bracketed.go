package yamledit

import "strings"

// enclosed returns a value as it stands within brackets.
func (r *rewriter) enclosed(v *value, want Node, level int) string {
	switch {
	case !v.fragile && Equal(v.node, want):
		return r.text[v.start:v.end]
	case r.patchable(v, want, level):
		return r.marks(v, want, v.start, v.body) + r.bracketed(v, want, level)
	case r.stays(v, want) && v.style != pair:
		return r.marks(v, want, v.start, v.body) + r.text[v.body:v.end]
	default:
		return strings.TrimPrefix(r.adopted(v, want)+" ", " ") + requoted(v, want, true)
	}
}

// bracketed returns a collection from its opening bracket to its closing one.
func (r *rewriter) bracketed(v *value, want Node, level int) string {
	out, wanted, previous := r.text[v.body:v.body+1], children(want), -1
	for i, at := range Origins(v.node, want) {
		out += r.separator(v, i == 0, previous, at)
		if previous = at; at < 0 {
			out += inlineEntry(wanted[i], isMap(want))
			continue
		}
		e := v.entries[at]
		key, text := r.key(v, at, wanted[i])+r.text[e.rest:e.value.start], r.enclosed(e.value, wanted[i].Value, level+1)
		if e.value.start == e.value.end && text != "" && isMap(want) {
			key = strings.TrimSuffix(key, ":") + ": "
		}
		out += key + text
	}
	last := len(v.entries) - 1
	if previous == last {
		return out + r.text[v.entries[last].value.end:v.end]
	}
	comma, _, closing := r.between(v, last+1)
	if strings.Contains(r.text[v.entries[last].value.end:v.end], "\n") {
		return out + comma + r.lineRest(v, previous) + closing + r.text[v.end-1:v.end]
	}
	if rest := r.lineRest(v, previous); !isBlank(rest) {
		closing = rest + r.margin(v)
	}
	return out + comma + closing + r.text[v.end-1:v.end]
}

// gap is the text before an entry, or before the closing bracket.
func (r *rewriter) gap(v *value, at int) string {
	from, to := v.body+1, v.end-1
	if at > 0 {
		from = v.entries[at-1].value.end
	}
	if at < len(v.entries) {
		to = v.entries[at].start
	}
	return r.text[from:to]
}

// between splits a gap into its comma, the end of the line before with its comment, and what leads up to the entry.
func (r *rewriter) between(v *value, at int) (comma, lineRest, lead string) {
	gap := r.gap(v, at)
	if rest, found := strings.CutPrefix(strings.TrimLeft(gap, spaces), ","); found {
		comma, gap = ",", rest
	}
	end := strings.IndexByte(gap, '\n') + 1
	return comma, gap[:end], gap[end:]
}

// lineRest ends the line of an entry, with its comment if it has one.
func (r *rewriter) lineRest(v *value, at int) string {
	if _, rest, _ := r.between(v, at+1); at >= 0 && rest != "" {
		return rest
	}
	return "\n"
}

// margin indents a new line of a collection.
func (r *rewriter) margin(v *value) string {
	return blanks(r.column(v.entries[0].start))
}

// separator is what comes before the entry that was at one place and follows the one that was at another; -1 is new.
func (r *rewriter) separator(v *value, first bool, previous, at int) string {
	if at >= 0 && at == previous+1 && first == (at == 0) {
		return r.gap(v, at)
	}
	_, opening, padding := r.between(v, 0)
	lead := r.margin(v)
	if at >= 0 && r.startsLine(v.entries[at].start) {
		_, _, lead = r.between(v, at)
	}
	rest := r.lineRest(v, previous)
	switch {
	case first && opening != "":
		return opening + lead
	case first && isBlank(lead):
		return padding
	case first:
		return "\n" + lead
	case opening != "" || !isBlank(rest+lead):
		return "," + rest + lead
	default:
		return ", "
	}
}
