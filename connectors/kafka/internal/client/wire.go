package client

import (
	"encoding/binary"
	"errors"
)

var errMalformed = errors.New("the data is cut short or malformed")

// decoder reads Kafka's primitive types. After a fault it yields zeros.
type decoder struct {
	data []byte
	at   int
	// flexible selects the compact lengths and tagged fields of newer versions.
	flexible bool
	err      error
}

func (d *decoder) fault() { d.at, d.err = len(d.data), errMalformed }

// rest is what has not been read.
func (d *decoder) rest() []byte { return d.data[d.at:] }

// take returns nil for the length -1, which is how Kafka writes null.
func (d *decoder) take(n int64) []byte {
	if uint64(n) <= uint64(len(d.data)-d.at) {
		d.at += int(n)
		return d.data[d.at-int(n) : d.at : d.at]
	} else if n != -1 {
		d.fault()
	}
	return nil
}

func (d *decoder) unsigned(size int64) (value uint64) {
	for _, b := range d.take(size) {
		value = value<<8 | uint64(b)
	}
	return value
}

func (d *decoder) int16() int16 { return int16(d.unsigned(2)) }
func (d *decoder) int32() int32 { return int32(d.unsigned(4)) }
func (d *decoder) int64() int64 { return int64(d.unsigned(8)) }

func (d *decoder) uvarint() uint64 {
	var value uint64
	for at, shift := d.at, 0; at < len(d.data) && shift < 64; at, shift = at+1, shift+7 {
		if value |= uint64(d.data[at]&0x7f) << shift; d.data[at] < 0x80 {
			d.at = at + 1
			return value
		}
	}
	d.fault()
	return 0
}

func (d *decoder) varint() int64 {
	value := d.uvarint()
	return int64(value>>1) ^ -int64(value&1)
}

func (d *decoder) length() int64 {
	if d.flexible {
		return int64(d.uvarint()) - 1
	}
	return int64(d.int32())
}

func (d *decoder) string() string {
	if d.flexible {
		return string(d.take(d.length()))
	}
	return string(d.take(int64(d.int16())))
}

// array calls element for each structure of an array.
func (d *decoder) array(element func()) {
	for n := d.length(); n > 0 && d.err == nil; n-- {
		element()
		d.skipTags()
	}
}

func (d *decoder) skipTags() {
	if !d.flexible {
		return
	}
	for n := d.uvarint(); n > 0 && d.err == nil; n-- {
		d.uvarint()
		d.take(int64(d.uvarint()))
	}
}

// encoder is the counterpart of decoder.
type encoder struct {
	data     []byte
	flexible bool
}

func (e *encoder) int16(value int16) { e.data = binary.BigEndian.AppendUint16(e.data, uint16(value)) }
func (e *encoder) int32(value int32) { e.data = binary.BigEndian.AppendUint32(e.data, uint32(value)) }
func (e *encoder) int64(value int64) { e.data = binary.BigEndian.AppendUint64(e.data, uint64(value)) }

func (e *encoder) bool(value bool) {
	if e.data = append(e.data, 0); value {
		e.data[len(e.data)-1] = 1
	}
}

func (e *encoder) length(n int) {
	if e.flexible {
		e.data = binary.AppendUvarint(e.data, uint64(n+1))
	} else {
		e.int32(int32(n))
	}
}

func (e *encoder) string(text string) {
	if e.flexible {
		e.length(len(text))
	} else {
		e.int16(int16(len(text)))
	}
	e.data = append(e.data, text...)
}

func (e *encoder) noTags() {
	if e.flexible {
		e.data = append(e.data, 0)
	}
}
