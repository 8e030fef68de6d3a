package pattern

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// maxBacktracking, in words of memory, is far beyond the depth at which Java's stack overflows.
const maxBacktracking = 8 << 20

// general matches any pattern, through regexp2.
type general func() (*regexp2.Regexp, error)

// newGeneral compiles on first use, as most patterns never need it.
func newGeneral(tree *node, groups int, whole bool, limit time.Duration) general {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		if whole {
			tree = &node{op: opSequence, subs: []*node{{op: opStart}, tree, {op: opEnd}}}
		}
		var source strings.Builder
		tree.write(&source, groups)
		re, err := regexp2.Compile(source.String(), regexp2.OptionMaxBacktrackingStackSize(maxBacktracking))
		if err == nil {
			re.MatchTimeout = limit
		}
		return re, err
	})
}

// write spells the node in regexp2's syntax.
func (n *node) write(out *strings.Builder, groups int) {
	enclose := func(open, between string) {
		out.WriteString(open)
		for i, sub := range n.subs {
			if i > 0 {
				out.WriteString(between)
			}
			sub.write(out, groups)
		}
		out.WriteByte(')')
	}
	switch n.op {
	case opSet:
		n.set.write(out)
	case opSequence:
		enclose("(?:", "")
	case opEither:
		enclose("(?:", "|")
	case opGroup:
		enclose("(", "")
	case opAtomic:
		enclose("(?>", "")
	case opAhead:
		enclose(pick(n.negated, "(?!", "(?="), "")
	case opBehind:
		enclose(pick(n.negated, "(?<!", "(?<="), "")
	case opRepeat:
		// regexp2 would read (?>a+)? as (?>a*), which cannot give up its match. An assertion that always holds stops it.
		enclose(pick(n.subs[0].op == opAtomic, `(?:(?!\z.)`, "(?:"), "")
		fmt.Fprintf(out, "{%d,%s}%s", n.min, pick(n.max == unbounded, "", fmt.Sprint(n.max)), pick(n.lazy, "?", ""))
	case opStart:
		out.WriteString(`\A`)
	case opEnd:
		out.WriteString(`\z`)
	case opBackReference:
		reference := fmt.Sprintf(`(?%s:\k<%d>)`, pick(n.anyCase, "i", ""), n.group)
		out.WriteString(pick(n.group <= groups, reference, "(?!)"))
	case opNative:
		out.WriteString(n.native)
	}
}

func (s set) write(out *strings.Builder) {
	if len(s) == 0 {
		out.WriteString("(?!)")
		return
	}
	out.WriteByte('[')
	for _, r := range s {
		fmt.Fprintf(out, `\x{%x}-\x{%x}`, r.first, r.last)
	}
	out.WriteByte(']')
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

var errTooDeep = errors.New("repeats a group too many times in one match; repeat a class such as [^,]* or (?s).* instead")

// each passes over the first skip matches.
func (g general) each(m *matcher, skip int, visit func(Match) bool) error {
	re, err := g()
	if err != nil {
		return err
	}
	m.runes = m.runes[:0]
	if cap(m.runes) < len(m.text) {
		m.runes = make([]rune, 0, len(m.text))
	}
	for _, c := range m.text {
		m.runes = append(m.runes, c)
	}
	at := cursor{text: m.text, narrow: len(m.runes) == len(m.text)}
	err = re.FindRunesMatches(m.runes, 0, func(view regexp2.MatchView) bool {
		if skip--; skip >= 0 {
			return true
		}
		for group := range len(m.spans) / 2 {
			m.spans[2*group], m.spans[2*group+1] = -1, -1
			if index, length, ok := view.GroupRange(group); ok {
				m.spans[2*group], m.spans[2*group+1] = at.offset(index), at.offset(index+length)
			}
		}
		return visit(Match{m.text, m.spans}) && m.spend(stepsPerClockCheck/64)
	})
	switch {
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return errTooDeep
	case err != nil: // Its message would quote the text.
		m.late = true
	}
	return nil
}

// cursor turns character positions into byte offsets, quickly if each is near the last.
type cursor struct {
	text         string
	narrow       bool
	index, bytes int
}

func (c *cursor) offset(index int) int {
	if c.narrow {
		return index
	}
	for ; c.index < index; c.index++ {
		_, size := utf8.DecodeRuneInString(c.text[c.bytes:])
		c.bytes += size
	}
	for ; c.index > index; c.index-- {
		_, size := utf8.DecodeLastRuneInString(c.text[:c.bytes])
		c.bytes -= size
	}
	return c.bytes
}
