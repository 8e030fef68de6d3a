package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
)

// dictionary numbers the values of a chunk that is being written, in the order of their first appearance.
type dictionary struct {
	// data has the entries as a page does.
	data []byte
	// entries counts the different values, and seen all of them.
	entries, seen int
	slots         []slot
}

// slot is a place in a hash table. A key is the value itself if that fits, and else its hash.
type slot struct {
	key uint64
	// number is the entry's, counted from 1, and at is where it is in data.
	number, at int32
}

// trial is how many values a dictionary gets to show that they repeat.
const trial = 4096

// The seeds keep chosen values from colliding. They have no effect on the file.
var textSeed, keySeed = maphash.MakeSeed(), rand.Uint64()

func (d *dictionary) place(key uint64) int {
	high, low := bits.Mul64(key^keySeed, 0x9E3779B97F4A7C15)
	return int(high^low) & (len(d.slots) - 1)
}

// code sets the codes of the values in data, which have a width or else a length. If they hardly repeat or the
// entries reach limit bytes, it reports false and can code no more; the entries are then as they were before.
func (d *dictionary) code(codes []int32, data []byte, width, limit int) bool {
	before := *d
	if d.slots == nil {
		d.slots = make([]slot, 64)
	}
	for i := range codes {
		size, exact := width, true
		var key uint64
		switch width {
		case 4:
			key = uint64(binary.LittleEndian.Uint32(data))
		case 8:
			key = binary.LittleEndian.Uint64(data)
		default:
			key, size, exact = textKey(data, width)
		}
		value, at := data[:size], d.place(key)
		s := &d.slots[at]
		for s.number != 0 && (s.key != key || !exact && !bytes.HasPrefix(d.data[s.at:], value)) {
			at = (at + 1) & (len(d.slots) - 1)
			s = &d.slots[at]
		}
		if codes[i], data = s.number-1, data[size:]; s.number != 0 {
			continue
		}
		if len(d.data)+size >= limit || d.entries == trial*9/10 && d.seen+i < trial {
			d.data, d.entries, d.slots = before.data, before.entries, nil
			return false
		}
		codes[i], *s = int32(d.entries), slot{key, int32(d.entries + 1), int32(len(d.data))}
		if d.data, d.entries = append(d.data, value...), d.entries+1; d.entries*3 > len(d.slots) {
			d.grow()
		}
	}
	d.seen += len(codes)
	return true
}

// textKey takes the first value of data. A short one is its own key, with its size in the top byte.
func textKey(data []byte, width int) (key uint64, size int, exact bool) {
	value := data[:width]
	if size = width; width == 0 {
		size = 4 + int(binary.LittleEndian.Uint32(data))
		value = data[4:size]
	}
	if len(value) >= 8 {
		return maphash.Bytes(textSeed, value) | 1<<63, size, false
	}
	var padded [8]byte
	if cap(value) >= 8 {
		padded = [8]byte(value[:8])
	} else {
		copy(padded[:], value)
	}
	return binary.LittleEndian.Uint64(padded[:])&(1<<(8*len(value))-1) | uint64(len(value))<<56, size, true
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.number == 0 {
			continue
		}
		at := d.place(s.key)
		for d.slots[at].number != 0 {
			at = (at + 1) & (len(d.slots) - 1)
		}
		d.slots[at] = s
	}
}

// width is how many bits a code takes.
func (d *dictionary) width() int { return max(1, bits.Len(uint(max(d.entries, 1)-1))) }
