package jsontext

import "encoding/binary"

// The functions here look at eight bytes at a time, and are small enough to be inlined.

const ones, highs = 0x0101010101010101, 0x8080808080808080

// NonDigits sets the high bit of each byte of word that is not a digit. It is certain up to the first byte that is not ASCII.
func NonDigits(word uint64) uint64 {
	word ^= '0' * ones
	return (word + (0x80-10)*ones | word) & highs
}

// NonPlain sets the high bit of each quote, backslash or control character. Only the lowest is certain.
func NonPlain(word uint64) uint64 {
	return ((word ^ 0x02*ones - 0x21*ones) | (word ^ '\\'*ones - ones)) &^ word & highs
}

// ShortNumber sets the high bit of the byte after the digits, with or without a fraction, that word
// starts with, and perhaps of later ones. It returns 0 unless they are a valid number that ends in the word.
func ShortNumber(word uint64) uint64 {
	others := NonDigits(word)
	point := others & -others & (word ^ '.'*ones - ones) &^ word
	rest := others ^ point
	if others&0x80|point<<8&rest != 0 || byte(word) == '0' && others&0x8000 == 0 {
		return 0
	}
	return rest
}

// ShortSize is the most bytes that a Short has.
const ShortSize = 16

// Short is text that is compared without a call.
type Short struct {
	words, masks [2]uint64
	Size         int
}

// NewShort takes the start of text.
func NewShort(text []byte) (s Short) {
	s.Size = min(len(text), ShortSize)
	for i, c := range text[:s.Size] {
		s.words[i/8] |= uint64(c) << (i % 8 * 8)
		s.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return s
}

// Differs is 0 if window starts with the text.
func (s *Short) Differs(window *[ShortSize]byte) uint64 {
	return (binary.LittleEndian.Uint64(window[:])^s.words[0])&s.masks[0] | (binary.LittleEndian.Uint64(window[8:])^s.words[1])&s.masks[1]
}

// HasBackslash reports whether window has one.
func HasBackslash(window *[ShortSize]byte) bool {
	a, b := binary.LittleEndian.Uint64(window[:]), binary.LittleEndian.Uint64(window[8:])
	return ((a^'\\'*ones-ones)&^a|(b^'\\'*ones-ones)&^b)&highs != 0
}
