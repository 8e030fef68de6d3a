//go:build !amd64

package setbits

// List puts in out the place of each set bit, counted from base, and returns how many there are.
func List(out []uint32, masks []uint64, base uint32) int { return listPortable(out, masks, base) }
