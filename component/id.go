package component

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
	"github.com/google/uuid"
)

// ID identifies a FlowFile for life. Origin is random for each run of the process, unless the ID is derived.
type ID struct {
	Origin, Serial uint64
}

// DerivedBit marks the Origin of a derived ID. It lies where a UUID has its version.
const DerivedBit = 0x1000

// IDAt derives an ID from where a component found the data. Its Serial is the position.
func IDAt(component, stream string, position uint64) ID {
	return ID{Origin: xxhash.Sum64String(stream), Serial: position}.Derive(component, 0)
}

// Derived reports whether a source that delivered the data again would give it the same ID.
func (id ID) Derived() bool { return id.Origin&DerivedBit != 0 }

// Derive returns the ID of the nth child that a component makes of id.
func (id ID) Derive(component string, n uint64) ID {
	var scratch [64]byte
	seed := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(scratch[:0], id.Origin), n)
	return ID{Origin: xxhash.Sum64(append(seed, component...)) | DerivedBit, Serial: id.Serial}
}

// Printed returns the part of the ID that its UUID shows.
func (id ID) Printed() ID { return ID{Origin: id.Origin &^ 0xf000, Serial: id.Serial &^ (1 << 63)} }

// ParseID returns the Printed part of the ID that has a UUID.
func ParseID(text string) (ID, bool) {
	u, err := uuid.Parse(text)
	id := ID{Origin: binary.BigEndian.Uint64(u[:]), Serial: binary.BigEndian.Uint64(u[8:])}.Printed()
	return id, err == nil && id.String() == u.String()
}

// String prints the ID as a version 8 UUID.
func (id ID) String() string {
	text := id.text()
	return string(text[:])
}

func (id ID) text() (text [36]byte) {
	origin, serial := id.Origin&^0xf000|0x8000, id.Serial|1<<63
	second, third := hexDigits(uint32(origin)), hexDigits(uint32(serial>>32))
	binary.BigEndian.PutUint64(text[0:], hexDigits(uint32(origin>>32)))
	binary.BigEndian.PutUint32(text[9:], uint32(second>>32))
	binary.BigEndian.PutUint32(text[14:], uint32(second))
	binary.BigEndian.PutUint32(text[19:], uint32(third>>32))
	binary.BigEndian.PutUint32(text[24:], uint32(third))
	binary.BigEndian.PutUint64(text[28:], hexDigits(uint32(serial)))
	text[8], text[13], text[18], text[23] = '-', '-', '-', '-'
	return text
}

// hexDigits spells all eight at once, the first in the highest byte.
func hexDigits(n uint32) uint64 {
	const each = 0x0101010101010101
	x := uint64(n)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & (15 * each)
	return x + '0'*each + (x+6*each)>>4&each*('a'-'0'-10)
}
