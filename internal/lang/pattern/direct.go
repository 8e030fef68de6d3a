package pattern

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// direct is a shortcut for the usual patterns. It works on the bytes as they are, and gives up on a
// text that repeats a group more than maxRounds times in one match.
type direct struct {
	start step
	// prefix begins every match, and required is somewhere in it.
	prefix, required string
	anchored         bool
	// leading is the class that the pattern first repeats without limit, if it does.
	leading *class
	// passed holds the ASCII characters that no match starts with.
	passed *class
}

// step matches the rest of a pattern at an offset.
type step func(m *matcher, at int) bool

// These bound the stack: its depth is at most a pattern's nodes, with those in a repeated group counted for each round.
const (
	maxDirectNodes = 10_000
	maxRounds      = 500
	maxRoundNodes  = 200
)

// newDirect returns nil for a pattern that needs the general matcher.
func newDirect(tree *node) *direct {
	if budget := maxDirectNodes; !tree.isDirect(true, &budget) {
		return nil
	}
	d := &direct{start: tree.compile(func(m *matcher, at int) bool {
		m.spans[1] = at
		return !m.whole || at == len(m.text)
	})}
	if first, optional := tree.first(); !optional {
		d.passed = newClass(first.not().and(ranges("\x00\x7f")))
	}
	items := tree.flattened()
	for i := 0; i < len(items); i++ {
		text, count := literal(items[i:])
		if i == 0 {
			d.prefix = text
		} else if len(text) > max(len(d.required), len(d.prefix)) {
			d.required = text
		}
		i += count
	}
	if len(items) > 0 {
		first := items[0]
		if d.anchored = first.op == opStart; first.op == opRepeat && first.max == unbounded && first.subs[0].op == opSet {
			d.leading = newClass(first.subs[0].set)
		}
	}
	return d
}

func (n *node) isDirect(mayCapture bool, budget *int) bool {
	switch *budget--; {
	case *budget < 0, n.op == opBackReference, n.op == opNative, n.op == opGroup && !mayCapture:
		return false
	case n.op == opBehind:
		return !slices.ContainsFunc(n.subs[0].sequence(), func(sub *node) bool { return sub.op != opSet })
	case n.op == opRepeat && n.max != 1 && n.subs[0].op != opSet:
		// Matchers differ over a round that matches nothing.
		_, optional := n.subs[0].first()
		before := *budget
		return !optional && !n.subs[0].hasRounds() && n.subs[0].isDirect(mayCapture, budget) && before-*budget <= maxRoundNodes
	case n.op == opAhead, n.op == opAtomic:
		mayCapture = false
	}
	return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !sub.isDirect(mayCapture, budget) })
}

// hasRounds reports whether n repeats anything but a single character.
func (n *node) hasRounds() bool {
	return n.op == opRepeat && n.max != 1 && n.subs[0].op != opSet || slices.ContainsFunc(n.subs, (*node).hasRounds)
}

func (n *node) sequence() []*node {
	if n.op == opSequence {
		return n.subs
	}
	return []*node{n}
}

// first returns the characters that a match can start with, and whether it can be empty.
func (n *node) first() (chars set, optional bool) {
	switch n.op {
	case opSet:
		return n.set, false
	case opAhead, opBehind, opStart, opEnd:
		return nil, true
	}
	optional = n.op != opEither
	for _, sub := range n.subs {
		more, empty := sub.first()
		if chars = union(chars, more); n.op == opEither {
			optional = optional || empty
		} else if !empty {
			return chars, n.op == opRepeat && n.min == 0
		}
	}
	return chars, optional
}

// flattened lists what every match goes through, in order.
func (n *node) flattened() (items []*node) {
	if n.op != opSequence && n.op != opGroup {
		return []*node{n}
	}
	for _, sub := range n.subs {
		items = append(items, sub.flattened()...)
	}
	return items
}

// literal returns the fixed text that the first count items stand for.
func literal(items []*node) (text string, count int) {
	var runes []rune
	for _, n := range items {
		if n.op != opSet || len(n.set) != 1 {
			break
		}
		c := n.set[0].first
		if c != n.set[0].last || c == utf8.RuneError || !utf8.ValidRune(c) {
			break
		}
		runes = append(runes, c)
	}
	return string(runes), len(runes)
}

// each returns the number of matches after which it gave up, if it did.
func (d *direct) each(m *matcher, visit func(Match) bool) (visited int) {
	for from := 0; d.find(m, from) && visit(Match{m.text, m.spans}) && !m.whole; visited++ {
		if from = m.spans[1]; from == m.spans[0] {
			from += m.width(from)
		}
	}
	return visited
}

func (d *direct) find(m *matcher, at int) bool {
	for i := range m.spans {
		m.spans[i] = -1
	}
	if m.whole || d.anchored {
		m.spans[0] = 0
		// A pattern such as .*text.* would try every place in turn.
		hopeless := d.leading != nil && !strings.Contains(m.text, d.required)
		return at == 0 && !hopeless && d.start(m, 0) && !m.late
	}
	if at > len(m.text) || !strings.Contains(m.text[at:], d.required) {
		return false
	}
	for ; at <= len(m.text) && m.spend(1); at += m.width(at) {
		if d.prefix != "" {
			skip := strings.Index(m.text[at:], d.prefix)
			if skip < 0 {
				return false
			}
			at += skip
		} else if d.passed != nil {
			at, _ = d.passed.scan(m.text, at, unbounded)
		}
		if m.spans[0] = at; d.start(m, at) {
			return !m.late
		}
		if d.leading != nil { // Every end that a later start in this run could try has been tried.
			at, _ = d.leading.scan(m.text, at, unbounded)
		}
	}
	return false
}
