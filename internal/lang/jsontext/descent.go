package jsontext

// Descent is Items for a caller that goes into the values. Walking them level by level would read each byte once for
// every container around it; here a value that is a container is not cut off at its end, and Pass says where that was.
type Descent struct {
	// Key has its quotes. Value is exact for a scalar, and otherwise runs on to the end of the text.
	Key, Value []byte
	text       []byte
	pos        int
	unread     bool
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
		end, value, err := SkipKey(text, pos)
		if err != nil {
			return false
		}
		d.Key, pos = text[pos:end], value
	}
	if d.unread = At(text, pos)|0x20 == '{'; d.unread {
		d.Value, d.pos = text[pos:], pos
		return true
	}
	end, err := SkipValue(text, pos, 0)
	if err != nil {
		return false
	}
	d.Value, d.pos = text[pos:end], SkipSpace(text, end)
	return true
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
		if end, err := SkipValue(value, 0, -1); err == nil {
			return value[:end]
		}
	}
	return value
}
