package jsontext

import (
	"encoding/binary"
	"math/bits"
)

// Descent is Items for a caller that goes into the values. Walking them level by level would read each byte once for
// every container around it; here a value that is a container is not cut off at its end, and Pass says where that was.
type Descent struct {
	// Key has its quotes. Value is exact for a scalar, and otherwise runs on to the end of the text.
	Key, Value []byte
	text       []byte
	pos        int
	unread     bool
	plainKey   bool
	ended      bool
}

// Descend starts before the first item of the valid container that text starts with.
func Descend(text []byte) Descent { return Descent{text: text} }

// Next moves to the next item and reports whether there is one.
func (d *Descent) Next() bool {
	if d.unread {
		d.Pass(len(Cut(d.Value)))
	}
	text, pos := d.text, d.pos
	if pos == 0 || At(text, pos) == ',' {
		pos = SkipSpace(text, pos+1)
	}
	if c := At(text, pos); c == text[0]+2 || c == 0 {
		d.pos, d.ended = pos, true
		return false
	}
	if text[0] == '{' {
		end := skipPlain(text, pos+1) + 1
		value := end + 1
		if d.plainKey = value < len(text) && text[end-1] == '"' && text[end] == ':' && text[value] > ' '; !d.plainKey {
			var err *Error
			if end, value, err = SkipKey(text, pos); err != nil {
				return false
			}
		}
		d.Key, pos = text[pos:end], value
	}
	if d.unread = At(text, pos)|0x20 == '{'; d.unread {
		d.Value, d.pos = text[pos:], pos
		return true
	}
	end := pos
	if pos+9 < len(text) {
		// Most values end within a word.
		if text[pos] != '"' {
			end += bits.TrailingZeros64(ShortNumber(binary.LittleEndian.Uint64(text[pos:]))) >> 3 & 7
		} else if size := bits.TrailingZeros64(NonPlain(binary.LittleEndian.Uint64(text[pos+1:]))) >> 3; text[pos+1+size] == '"' {
			end += size + 2
		}
	}
	if end == pos || At(text, end)|0x20 == 'e' {
		var err *Error
		if end, err = SkipValue(text, pos, 0); err != nil {
			return false
		}
	}
	d.Value, d.pos = text[pos:end], SkipSpace(text, end)
	return true
}

// Name is Plain(d.Key).
func (d *Descent) Name() []byte {
	if d.plainKey {
		return d.Key[1 : len(d.Key)-1]
	}
	return Plain(d.Key)
}

// Pass takes the Size of the current value. It may be 0, or left uncalled, if that is not known.
func (d *Descent) Pass(size int) {
	if d.unread && size > 0 {
		d.pos, d.unread = SkipSpace(d.text, d.pos+size), false
	}
}

// Size is the container's length once Next has reported false, and 0 until then.
func (d *Descent) Size() int {
	if !d.ended {
		return 0
	}
	return d.pos + 1
}

// Cut returns a Value of a Descent without the text that follows it.
func Cut(value []byte) []byte {
	if value[0]|0x20 == '{' {
		if end, err := skipValid(value, 0); err == nil {
			return value[:end]
		}
	}
	return value
}
