package jsontext

import (
	"encoding/binary"
	"math/bits"
)

// The functions here pass over JSON that is known to be valid, eight bytes at a time. Text with an escape takes the plain way.

// wordAt has zeros for what lies past the end.
func wordAt(text []byte, pos int) (word uint64) {
	if pos+8 <= len(text) {
		return binary.LittleEndian.Uint64(text[pos:])
	}
	for i, c := range text[pos:] {
		word |= uint64(c) << (8 * i)
	}
	return word
}

// equalTo has 1 in each byte of word that is c, and 0 in the others.
func equalTo(word uint64, c byte) uint64 {
	word ^= uint64(c) * ones
	return ^(word&^highs + 0x7f*ones | word) >> 7 & ones
}

// inStrings has 1 in each byte of word that opens a string or lies in one. Before is its result for the word before.
func inStrings(word, before uint64) uint64 { return (equalTo(word, '"') + before>>56) * ones & ones }

// skipValid is SkipValue for a value that is known to be valid.
func skipValid(text []byte, pos int) (int, *Error) {
	if At(text, pos)|0x20 != '{' {
		return SkipValue(text, pos, 0)
	}
	for at, depth, quoted := pos+1, 1, uint64(0); at < len(text); at += 8 {
		word := wordAt(text, at)
		if equalTo(word, '\\') != 0 {
			break
		}
		quoted = inStrings(word, quoted)
		// Each byte adds 2 to the sums if it opens, 0 if it closes, and else 1.
		sums := (ones + equalTo(word|0x20*ones, '{')&^quoted - equalTo(word|0x20*ones, '}')&^quoted) * ones
		if closed := equalTo((sums+uint64(min(depth, 9))*ones)^0x0807060504030201, 0); closed != 0 {
			return at + bits.TrailingZeros64(closed)>>3 + 1, nil
		}
		depth += int(sums>>56) - 8
	}
	return SkipValue(text, pos, -1)
}

// isPlainlyCompact reports whether a value has no escape, and no white space outside its strings.
func isPlainlyCompact(value []byte) bool {
	for at, quoted := 0, uint64(0); at < len(value); at += 8 {
		word := wordAt(value, at)
		quoted = inStrings(word, quoted)
		// Of the bytes that may stand outside a string, only white space and the zeros past the end are below 0x21.
		blanks := ^(word&^highs + (0x80-0x21)*ones) >> 7 & ones &^ equalTo(word, 0)
		if blanks&^quoted|equalTo(word, '\\') != 0 {
			return false
		}
	}
	return true
}
