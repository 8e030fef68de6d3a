// Package setbits turns masks of the bytes in a text into lists of their places.
package setbits

import "math/bits"

// Room is the size that List needs of out, for so many masks. It leaves some to spare.
func Room(masks int) int { return 64*masks + 16 }

// Parities has a bit set where mask has an odd number of them up to there, as from an opening quote until the closing one.
func Parities(mask uint64) uint64 {
	mask ^= mask << 1
	mask ^= mask << 2
	mask ^= mask << 4
	mask ^= mask << 8
	mask ^= mask << 16
	return mask ^ mask<<32
}

// listPortable writes four at a time, which spares branches that cannot be predicted.
func listPortable(out []uint32, masks []uint64, base uint32) (count int) {
	for _, mask := range masks {
		next := count + bits.OnesCount64(mask)
		for ; count < next; count += 4 {
			four := (*[4]uint32)(out[count:])
			four[0], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[1], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[2], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			four[3], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		}
		count, base = next, base+64
	}
	return count
}
