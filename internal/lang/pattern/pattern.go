// Package pattern matches Java's regular expressions under a time limit.
//
// Text is UTF-8. A byte that is not counts as one character, U+FFFD, and is never altered.
// Offsets are in bytes. To match bytes without copying them, pass View(bytes).
package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
	"unsafe"
)

// Flags are Java's; a pattern can also set them itself, as in (?s).
type Flags uint8

// The flags, with their letters.
const (
	IgnoreCase     Flags = 1 << iota // i
	Multiline                        // m
	DotAll                           // s
	Comments                         // x
	UnixLines                        // d
	UnicodeCase                      // u
	UnicodeClasses                   // U
	// Literal takes the pattern as plain text.
	Literal
)

// timeLimits apply to one call, on a text up to largeText and on a longer one.
var timeLimits = [2]time.Duration{2 * time.Second, time.Minute}

const (
	largeText          = 1 << 20
	stepsPerClockCheck = 1 << 16
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	source string
	names  []string
	direct *direct
	// finding and whole are indexed like timeLimits.
	finding, whole [2]general
}

// Compile parses source.
func Compile(source string) (*Pattern, error) { return CompileWith(source, 0) }

// CompileWith parses source with flags on.
func CompileWith(source string, flags Flags) (*Pattern, error) {
	p := &Pattern{source: source}
	if flags&Literal != 0 {
		source = Quote(source)
	}
	if flags&UnicodeClasses != 0 {
		flags |= UnicodeCase
	}
	tree, names, err := parse(source, flags)
	if err != nil {
		return nil, err
	}
	p.names, p.direct = names, newDirect(tree)
	for i, limit := range timeLimits {
		p.finding[i], p.whole[i] = newGeneral(tree, p.Groups(), false, limit), newGeneral(tree, p.Groups(), true, limit)
	}
	return p, nil
}

// Quote returns a pattern for exactly text, safe to put anywhere that a character may stand.
func Quote(text string) string {
	var out strings.Builder
	for i, c := range text {
		switch {
		case i == 0 && isDigit(c): // It must not lengthen a \1 or a count before it.
			out.WriteString(`\x3`)
		case c < utf8.RuneSelf && !isDigit(c) && !asciiLetters.has(c):
			out.WriteByte('\\')
		}
		out.WriteRune(c)
	}
	return out.String()
}

// View returns bytes as text without a copy. The text, and any group taken from it,
// is valid only while the bytes stay unchanged.
func View(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// String returns the source.
func (p *Pattern) String() string { return p.source }

// Groups is the number of capturing groups, named or not. They are numbered from 1, by opening bracket.
func (p *Pattern) Groups() int { return len(p.names) - 1 }

// GroupName returns a group's name, or "".
func (p *Pattern) GroupName(group int) string { return p.names[group] }

// Match is one match. It is valid only during the call that it is passed to.
type Match struct {
	text  string
	spans []int
}

// Span returns the offsets of the match.
func (m Match) Span() (start, end int) { return m.spans[0], m.spans[1] }

// Group returns what a group captured, and whether it took part. Group 0 is the match.
func (m Match) Group(group int) (string, bool) {
	if m.spans[2*group] < 0 {
		return "", false
	}
	return m.text[m.spans[2*group]:m.spans[2*group+1]], true
}

// Matches reports whether all of text matches.
func (p *Pattern) Matches(text string) (bool, error) { return p.Whole(text, func(Match) {}) }

// Whole is Matches, and shows the match to visit.
func (p *Pattern) Whole(text string, visit func(Match)) (matched bool, err error) {
	err = p.run(text, true, func(m Match) bool {
		matched = true
		visit(m)
		return false
	})
	return matched, err
}

// Find reports whether some part of text matches.
func (p *Pattern) Find(text string) (found bool, err error) {
	err = p.Each(text, func(Match) bool {
		found = true
		return false
	})
	return found, err
}

// Each visits the matches from left to right, until visit returns false.
func (p *Pattern) Each(text string, visit func(Match) bool) error { return p.run(text, false, visit) }

// Split is Java's split: a positive limit bounds the number of parts, and
// with a limit of 0 empty parts at the end are left out.
func (p *Pattern) Split(text string, limit int) (parts []string, err error) {
	from := 0
	err = p.Each(text, func(m Match) bool {
		start, end := m.Span()
		if len(parts) == limit-1 {
			return false
		}
		if end > 0 {
			parts, from = append(parts, text[from:start]), end
		}
		return true
	})
	parts = append(parts, text[from:])
	for limit == 0 && from > 0 && len(parts) > 0 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	return parts, err
}

// matcher is the state of one call.
type matcher struct {
	text    string
	whole   bool
	spans   []int
	runes   []rune
	reached int
	// round counts those of the innermost repeated group, and rounds those of all. TooDeep comes with late.
	round, rounds int
	tooDeep       bool
	// The clock is first read after many steps, so short matches never pay for it.
	steps    int
	limit    time.Duration
	deadline time.Time
	late     bool
}

var matchers = sync.Pool{New: func() any { return new(matcher) }}

// ErrTooSlow is wrapped by the error of a call that ran out of time.
var ErrTooSlow = errors.New("simplify the pattern")

func (p *Pattern) run(text string, whole bool, visit func(Match) bool) (err error) {
	size := 0
	if len(text) > largeText {
		size = 1
	}
	m := matchers.Get().(*matcher)
	m.text, m.whole, m.limit = text, whole, timeLimits[size]
	m.steps, m.deadline, m.late = 0, time.Time{}, false
	m.spans = slices.Grow(m.spans[:0], 2*len(p.names))[:2*len(p.names)]
	visited := 0
	if p.direct != nil {
		visited = p.direct.each(m, visit)
	}
	if p.direct == nil || m.tooDeep {
		g := p.finding[size]
		if m.tooDeep, m.late = false, false; whole {
			g = p.whole[size]
		}
		err = g.each(m, visited, visit)
	}
	if m.late {
		err = fmt.Errorf("took more than %s; %w", m.limit, ErrTooSlow)
	}
	if m.text = ""; size == 0 {
		matchers.Put(m)
	}
	if err != nil {
		return fmt.Errorf("the pattern %.200s %w", p.source, err)
	}
	return nil
}

// spend counts work, and reports whether there is time for more.
func (m *matcher) spend(steps int) bool {
	m.steps += steps
	return m.steps < stepsPerClockCheck || m.inTime()
}

func (m *matcher) inTime() bool {
	if m.deadline.IsZero() {
		m.deadline = time.Now().Add(m.limit)
	}
	if m.late = m.late || time.Now().After(m.deadline); !m.late {
		m.steps = 0
	}
	return !m.late
}

// width is the size of the character at an offset, or 1 at the end.
func (m *matcher) width(at int) int {
	_, size := utf8.DecodeRuneInString(m.text[at:])
	return max(size, 1)
}
