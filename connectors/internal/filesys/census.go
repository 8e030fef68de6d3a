package filesys

import (
	"hash/maphash"
	"slices"

	"penstock/component"
)

// censusLimit bounds the memory for telling which records are still needed. Past it, each file is asked after.
const censusLimit = 4 << 20

// Census counts the files that one whole listing meets, so that the records of others can go.
type Census struct {
	seed maphash.Seed
	seen []uint64
}

// NewCensus returns an empty one.
func NewCensus() *Census { return &Census{seed: maphash.MakeSeed()} }

// Add counts the file whose record is under key.
func (c *Census) Add(key string) {
	if !c.Full() {
		c.seen = append(c.seen, maphash.String(c.seed, key))
	}
}

// Full reports whether files may have gone uncounted.
func (c *Census) Full() bool { return len(c.seen) >= censusLimit }

// Forget drops the records of files that were not counted and are gone.
func (c *Census) Forget(s component.Session, gone func(key string) bool) {
	slices.Sort(c.seen)
	forgotten := 0
	s.EachState(func(key string, _ []byte) {
		if _, present := slices.BinarySearch(c.seen, maphash.String(c.seed, key)); !present && forgotten < ListLimit && gone(key) {
			s.SetState(key, nil)
			forgotten++
		}
	})
}
