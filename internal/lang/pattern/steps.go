package pattern

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// compile returns the step that matches n and then next. One that fails leaves the groups as they were.
func (n *node) compile(next step) step {
	switch n.op {
	case opSequence:
		return sequence(n.subs, next)
	case opEither:
		var choices []step
		for _, sub := range n.subs {
			choices = append(choices, sub.compile(next))
		}
		return either(choices...)
	case opGroup:
		return mark(2*n.group, n.subs[0].compile(mark(2*n.group+1, next)))
	case opRepeat:
		return n.compileRepeat(next)
	case opAtomic, opAhead:
		return n.compileOnce(next)
	case opBehind:
		return n.compileBehind(next)
	case opStart:
		return func(m *matcher, at int) bool { return at == 0 && next(m, at) }
	case opEnd:
		return func(m *matcher, at int) bool { return at == len(m.text) && next(m, at) }
	default:
		c := newClass(n.set)
		return func(m *matcher, at int) bool {
			if at < len(m.text) && m.text[at] < utf8.RuneSelf {
				return c.ascii[m.text[at]] && next(m, at+1)
			}
			end, count := c.scan(m.text, at, 1)
			return count == 1 && next(m, end)
		}
	}
}

func (n *node) compileBehind(next step) step {
	var classes []*class
	for _, sub := range slices.Backward(n.subs[0].sequence()) {
		classes = append(classes, newClass(sub.set))
	}
	return func(m *matcher, at int) bool {
		before := m.text[:at]
		for _, c := range classes {
			r, size := utf8.DecodeLastRuneInString(before)
			if size == 0 || !c.has(r) {
				return n.negated && next(m, at)
			}
			before = before[:len(before)-size]
		}
		return !n.negated && next(m, at)
	}
}

func sequence(items []*node, next step) step {
	if len(items) == 0 {
		return next
	}
	text, count := literal(items)
	if count == 0 {
		return items[0].compile(sequence(items[1:], next))
	}
	rest := sequence(items[count:], next)
	return func(m *matcher, at int) bool {
		return at < len(m.text) && m.text[at] == text[0] && strings.HasPrefix(m.text[at+1:], text[1:]) && rest(m, at+len(text))
	}
}

func either(choices ...step) step {
	return func(m *matcher, at int) bool {
		if !m.spend(len(choices)) {
			return false
		}
		for _, choice := range choices {
			if choice(m, at) {
				return true
			}
		}
		return false
	}
}

func mark(slot int, next step) step {
	return func(m *matcher, at int) bool {
		before := m.spans[slot]
		if m.spans[slot] = at; next(m, at) {
			return true
		}
		m.spans[slot] = before
		return false
	}
}

func (n *node) compileRepeat(next step) step {
	switch sub := n.subs[0]; {
	case sub.op == opSet && n.lazy:
		return newClass(sub.set).lazy(n.min, n.max, next)
	case sub.op == opSet:
		return newClass(sub.set).greedy(n.min, n.max, next)
	case n.max != 1:
		return n.compileRounds(next)
	case n.min == 1:
		return sub.compile(next)
	case n.lazy:
		return either(next, sub.compile(next))
	default:
		return either(sub.compile(next), next)
	}
}

// compileRounds repeats a group that cannot match nothing, and has no such repeat inside it.
func (n *node) compileRounds(next step) step {
	var body step
	again := func(m *matcher, at, done int) bool {
		if m.rounds == maxRounds {
			m.tooDeep, m.late, m.steps = true, true, stepsPerClockCheck
			return false
		}
		m.round, m.rounds = done+1, m.rounds+1
		matched := body(m, at)
		m.rounds--
		return matched
	}
	choose := func(m *matcher, at, done int) bool {
		switch {
		case !m.spend(1):
			return false
		case done < n.min:
			return again(m, at, done)
		case n.lazy:
			return next(m, at) || done < n.max && again(m, at, done)
		default:
			return done < n.max && again(m, at, done) || next(m, at)
		}
	}
	body = n.subs[0].compile(func(m *matcher, at int) bool {
		done := m.round
		matched := choose(m, at, done)
		m.round = done
		return matched
	})
	return func(m *matcher, at int) bool { return choose(m, at, 0) }
}

// compileOnce handles what is never backtracked into.
func (n *node) compileOnce(next step) step {
	inner := n.subs[0].compile(func(m *matcher, at int) bool {
		m.reached = at
		return true
	})
	if n.op == opAtomic {
		return func(m *matcher, at int) bool { return inner(m, at) && next(m, m.reached) }
	}
	return func(m *matcher, at int) bool { return inner(m, at) != n.negated && next(m, at) }
}

// class is a set made quick to scan with.
type class struct {
	set   set
	ascii [256]bool
}

func newClass(s set) *class {
	c := &class{set: s}
	for _, r := range s {
		for b := r.first; b <= min(r.last, utf8.RuneSelf-1); b++ {
			c.ascii[b] = true
		}
	}
	return c
}

func (c *class) has(r rune) bool {
	if r < utf8.RuneSelf {
		return c.ascii[r]
	}
	return c.set.has(r)
}

// scan passes over at most limit characters of the class.
func (c *class) scan(text string, at, limit int) (end, count int) {
	run := text[at:]
	for run = run[:min(len(run), limit)]; count < len(run) && c.ascii[run[count]]; {
		count++
	}
	for at += count; count < limit && at < len(text); count++ {
		if c.ascii[text[at]] {
			at++
			continue
		}
		if text[at] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if !c.set.has(r) {
			break
		}
		at += size
	}
	return at, count
}

func (c *class) greedy(least, most int, next step) step {
	return func(m *matcher, at int) bool {
		at, count := c.scan(m.text, at, most)
		if !m.spend(count) {
			return false
		}
		for ; count >= least && !m.late; count-- {
			if next(m, at) {
				return true
			}
			if at > 0 && m.text[at-1] < utf8.RuneSelf {
				at--
			} else {
				_, size := utf8.DecodeLastRuneInString(m.text[:at])
				at -= size
			}
		}
		return false
	}
}

func (c *class) lazy(least, most int, next step) step {
	return func(m *matcher, at int) bool {
		at, count := c.scan(m.text, at, least)
		for more := 1; m.spend(least+1) && count >= least && count <= most && more == 1; count++ {
			if next(m, at) {
				return true
			}
			at, more = c.scan(m.text, at, 1)
		}
		return false
	}
}
