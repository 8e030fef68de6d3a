package validate

import (
	"crypto/sha256"
	"hash/maphash"
)

const (
	// placeBits is what the place of a value takes of a slot. The rest is part of its hash.
	placeBits = 22
	placeMask = 1<<placeBits - 1
	maxUnique = 4_000_000
)

// seen is a set of up to maxUnique values. A map would spend most of its time on misses in the processor's cache;
// here the part that is read at random has four bytes a slot.
type seen struct {
	keys []key
	// slots is at most half full. One that is not 0 has a place in keys, counted from 1.
	slots []uint32
}

// key is a short value followed by its length, or else the digest of a longer one.
type key [16]byte

func keyOf(value string) (k key) {
	const last = len(k) - 1
	if len(value) > last {
		sum := sha256.Sum256([]byte(value))
		k = key(sum[:])
	} else {
		copy(k[:], value)
	}
	k[last] = byte(min(len(value), len(k)))
	return k
}

var seed = maphash.MakeSeed()

// add reports whether the value is new.
func (s *seen) add(value string) bool {
	if 2*len(s.keys) >= len(s.slots) {
		s.slots = make([]uint32, max(16, 2*len(s.slots)))
		s.keys = append(make([]key, 0, len(s.slots)/2), s.keys...)
		for i := range s.keys {
			s.enter(i)
		}
	}
	if s.keys = append(s.keys, keyOf(value)); s.enter(len(s.keys) - 1) {
		return true
	}
	s.keys = s.keys[:len(s.keys)-1]
	return false
}

// enter gives a key a slot, unless an equal one has one.
func (s *seen) enter(place int) bool {
	hash := maphash.Bytes(seed, s.keys[place][:])
	tag, mask := uint32(hash>>32)&^placeMask, uint64(len(s.slots)-1)
	for at := hash; ; at++ {
		if slot := &s.slots[at&mask]; *slot == 0 {
			*slot = tag | uint32(place+1)
			return true
		} else if *slot&^placeMask == tag && s.keys[*slot&placeMask-1] == s.keys[place] {
			return false
		}
	}
}
