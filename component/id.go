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

// IDAt derives an ID from where a component found the data.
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
	var u uuid.UUID
	binary.BigEndian.PutUint64(u[:], id.Origin&^0xf000|0x8000)
	binary.BigEndian.PutUint64(u[8:], id.Serial|1<<63)
	return u.String()
}
