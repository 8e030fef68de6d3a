// Package jsontext scans and writes JSON in place, keeping key order and the digits of numbers.
package jsontext

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// Error is a syntax error at an offset.
type Error struct {
	Offset int
	Cause  string
}

func (e *Error) Error() string { return e.Cause }

// Unexpected says what was wanted at pos and what is there.
func Unexpected(text []byte, pos int, wanted string) *Error {
	if pos >= len(text) {
		return &Error{len(text), "the text ends where " + wanted + " should be; is the file complete?"}
	}
	found, _ := utf8.DecodeRune(text[pos:])
	return &Error{pos, fmt.Sprintf("expected %s but found %q", wanted, found)}
}

// SkipSpace returns the first position from pos that is not white space.
func SkipSpace(text []byte, pos int) int {
	for pos < len(text) && text[pos] <= ' ' && isSpace[text[pos]] {
		pos++
	}
	return pos
}

var isSpace = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

// At returns the byte at pos, or 0 past the end.
func At(text []byte, pos int) byte {
	if pos < len(text) {
		return text[pos]
	}
	return 0
}

// SkipValue validates the value at pos and returns its end. It may nest depth levels.
func SkipValue(text []byte, pos, depth int) (int, *Error) {
	switch c := At(text, pos); c {
	case '"':
		return SkipString(text, pos)
	case '{', '[':
		return skipContainer(text, pos, depth)
	case 't':
		return skipWord(text, pos, "true")
	case 'f':
		return skipWord(text, pos, "false")
	case 'n':
		return skipWord(text, pos, "null")
	default:
		if end := SkipNumber(text, pos); end > pos {
			return end, nil
		}
		return 0, Unexpected(text, pos, "a JSON value")
	}
}

func skipWord(text []byte, pos int, word string) (int, *Error) {
	if end := pos + len(word); end <= len(text) && string(text[pos:end]) == word {
		return end, nil
	}
	return 0, Unexpected(text, pos, "a JSON value")
}

// SkipNumber returns the end of the longest number at pos, or pos if there is none.
func SkipNumber(text []byte, pos int) int {
	start := pos
	if At(text, pos) == '-' {
		start++
	}
	end := start + 1
	if At(text, start) != '0' {
		if end = skipDigits(text, start); end == start {
			return pos
		}
	}
	if At(text, end) == '.' {
		if after := skipDigits(text, end+1); after > end+1 {
			end = after
		}
	}
	if At(text, end)|0x20 == 'e' {
		first := end + 1
		if sign := At(text, first); sign == '+' || sign == '-' {
			first++
		}
		if after := skipDigits(text, first); after > first {
			end = after
		}
	}
	return end
}

func skipDigits(text []byte, pos int) int {
	for ; pos+8 <= len(text); pos += 8 {
		if other := NonDigits(binary.LittleEndian.Uint64(text[pos:])); other != 0 {
			return pos + bits.TrailingZeros64(other)>>3
		}
	}
	for At(text, pos)-'0' < 10 {
		pos++
	}
	return pos
}

// skipPlain returns the position of the next quote, backslash or control character.
func skipPlain(text []byte, pos int) int {
	for ; pos+8 <= len(text); pos += 8 {
		if special := NonPlain(binary.LittleEndian.Uint64(text[pos:])); special != 0 {
			return pos + bits.TrailingZeros64(special)>>3
		}
	}
	for pos < len(text) && text[pos] >= ' ' && text[pos] != '"' && text[pos] != '\\' {
		pos++
	}
	return pos
}

// SkipString validates the string that opens at pos and returns its end.
func SkipString(text []byte, pos int) (int, *Error) {
	for end := pos + 1; ; {
		switch end = skipPlain(text, end); {
		case end == len(text):
			return 0, &Error{pos, "this string is never closed; is the file complete?"}
		case text[end] == '"':
			return end + 1, nil
		case text[end] != '\\':
			return 0, &Error{end, fmt.Sprintf("a string holds %q, which JSON requires to be escaped; is a quote missing?", text[end])}
		}
		_, size := unescape(text[end:])
		if size == 0 {
			return 0, &Error{end, `this is not a valid escape; a backslash is written \\, and a surrogate needs its pair`}
		}
		end += size
	}
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape reads the escape that text starts with. Its size is 0 if it is not valid.
func unescape(text []byte) (r rune, size int) {
	if c := escapes[At(text, 1)]; c != 0 {
		return rune(c), 2
	}
	switch r = hexEscape(text); {
	case r < 0:
		return 0, 0
	case !utf16.IsSurrogate(r):
		return r, 6
	}
	if r = utf16.DecodeRune(r, hexEscape(text[6:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}

func hexEscape(text []byte) (r rune) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	for _, c := range text[2:6] {
		switch {
		case c-'0' < 10:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// SkipKey validates `"key" :` at pos. It returns the end of the key and the start of the value.
func SkipKey(text []byte, pos int) (end, value int, err *Error) {
	if At(text, pos) != '"' {
		return 0, 0, Unexpected(text, pos, "a key in double quotes")
	}
	if end, err = SkipString(text, pos); err != nil {
		return 0, 0, err
	}
	colon := SkipSpace(text, end)
	if At(text, colon) != ':' {
		return 0, 0, Unexpected(text, colon, "':'")
	}
	return end, SkipSpace(text, colon+1), nil
}

func skipContainer(text []byte, pos, depth int) (int, *Error) {
	if depth == 0 {
		return 0, &Error{pos, "values are nested deeper than the limit of 100 levels"}
	}
	closer := text[pos] + 2
	if pos = SkipSpace(text, pos+1); At(text, pos) == closer {
		return pos + 1, nil
	}
	for {
		var err *Error
		if closer == '}' {
			if _, pos, err = SkipKey(text, pos); err != nil {
				return 0, err
			}
		}
		if pos, err = SkipValue(text, pos, depth-1); err != nil {
			return 0, err
		}
		switch pos = SkipSpace(text, pos); At(text, pos) {
		case closer:
			return pos + 1, nil
		case ',':
			pos = SkipSpace(text, pos+1)
		default:
			return 0, Unexpected(text, pos, fmt.Sprintf("',' or %q", closer))
		}
	}
}

// MayHaveKey is a quick test that is false only if no object in a value, at any depth, has the key.
func MayHaveKey(value []byte, key string) bool {
	return bytes.Contains(value, []byte(key)) || bytes.IndexByte(value, '\\') >= 0
}

// Items walks an array or object that is known to be valid.
type Items struct {
	// Key, with its quotes, and Value are those of the current item.
	Key, Value []byte
	text       []byte
	pos        int
}

// Walk starts before the first item of container.
func Walk(container []byte) Items { return Items{text: container} }

// Next moves to the next item and reports whether there is one.
func (it *Items) Next() bool {
	text := it.text
	pos := SkipSpace(text, it.pos+1)
	if pos >= len(text)-1 {
		return false
	}
	if text[0] == '{' {
		end, value, err := SkipKey(text, pos)
		if err != nil {
			return false
		}
		it.Key, pos = text[pos:end], value
	}
	end, err := skipValid(text, pos)
	if err != nil {
		return false
	}
	it.Value, it.pos = text[pos:end], SkipSpace(text, end)
	return true
}
