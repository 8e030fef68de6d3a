// Package javatime formats and parses dates and times by the patterns of Java's
// DateTimeFormatter and SimpleDateFormat, with English names.
package javatime

import (
	"errors"
	"fmt"
	"strings"
)

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	source string
	items  []item
	// used has a bit for each letter in the pattern.
	used uint64
}

// item is a run of one letter, literal text, or an optional section.
type item struct {
	letter   byte
	count    int
	text     string
	optional []item
	numeric  bool
	// packed and joined say that another number comes just after, or just before, this one.
	packed, joined bool
	// reserved is the width of the numbers that are packed after this one.
	reserved int
}

const (
	letters       = "GQqMLEeca" + numberLetters + zoneLetters
	numberLetters = "yuYwWFdDHkKhmsSnAN"
	zoneLetters   = "zZXxVO"
	maxSections   = 10
)

// Compile reads a pattern such as yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX.
func Compile(source string) (*Pattern, error) {
	p := &Pattern{source: source}
	items, rest, err := p.compile(source, 0)
	switch {
	case err != nil:
		return nil, err
	case rest != "":
		return nil, errors.New("the pattern has a ] with no [ before it; put it in single quotes")
	case p.has("Y") && !p.has("w"):
		return nil, errors.New("the letter Y is the year of a week, and is wrong around New Year unless it goes with w; write y for the year")
	case len(items) == 0:
		return nil, errors.New("the pattern is empty; write one such as yyyy-MM-dd")
	}
	p.items = items
	return p, nil
}

// compile stops at the end of the text or before a closing bracket.
func (p *Pattern) compile(text string, depth int) (items []item, rest string, err error) {
	for text != "" && text[0] != ']' {
		var it item
		switch c := text[0]; {
		case c == '[' && depth == maxSections:
			err = fmt.Errorf("the pattern nests more than %d optional sections", maxSections)
		case c == '[':
			it.optional, text, err = p.compile(text[1:], depth+1)
			text = strings.TrimPrefix(text, "]")
		case c == '\'':
			it.text, text, err = quoted(text)
		case isLetter(c):
			after := strings.TrimLeft(text, text[:1])
			it.letter, it.count, text = c, len(text)-len(after), after
			it.numeric = strings.IndexByte(numberLetters, c) >= 0 || strings.IndexByte("MLQqec", c) >= 0 && it.count < 3
			p.used, err = p.used|1<<(c-'A'), it.check()
		default:
			it.text, text = text[:1], text[1:]
		}
		if err != nil {
			return nil, "", err
		}
		if len(items) > 0 && it.startsWithNumber() {
			last := &items[len(items)-1]
			last.packed, it.joined = true, last.startsWithNumber()
		}
		items = append(items, it)
	}
	for i := len(items) - 2; i >= 0; i-- {
		if items[i].packed {
			items[i].reserved = items[i+1].count + items[i+1].reserved
		}
	}
	return items, text, nil
}

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func quoted(text string) (literal, rest string, err error) {
	if rest, found := strings.CutPrefix(text, "''"); found {
		return "'", rest, nil
	}
	for rest = text; strings.HasPrefix(rest, "'"); {
		part, after, closed := strings.Cut(rest[1:], "'")
		if !closed {
			return "", "", errors.New("the pattern has a single quote that is never closed")
		}
		literal, rest = literal+"'"+part, after
	}
	return literal[1:], rest, nil
}

func (it *item) check() error {
	switch {
	case strings.IndexByte(letters, it.letter) < 0:
		return fmt.Errorf("the letter %c is not supported in a pattern; put plain text in single quotes, as in 'T'", it.letter)
	case it.count > 9:
		return fmt.Errorf("the letter %c is repeated more than 9 times", it.letter)
	case it.count > 3 && it.letter == 'z':
		return errors.New("the long names of time zones are not supported; write z for the short name, or VV for one such as Europe/Paris")
	}
	return nil
}

func (it *item) startsWithNumber() bool {
	if len(it.optional) > 0 {
		return it.optional[0].startsWithNumber()
	}
	return it.numeric
}

func (p *Pattern) has(letters string) bool {
	return strings.ContainsFunc(letters, func(c rune) bool { return p.used&(1<<(c-'A')) != 0 })
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// Zoned reports whether the pattern has a time zone or an offset.
func (p *Pattern) Zoned() bool { return p.has(zoneLetters) }

// MarshalText implements encoding.TextMarshaler.
func (p *Pattern) MarshalText() ([]byte, error) { return []byte(p.source), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) error {
	compiled, err := Compile(string(text))
	if err == nil {
		*p = *compiled
	}
	return err
}
