package setbits

import "golang.org/x/sys/cpu"

// List puts in out the place of each set bit, counted from base, and returns how many there are.
func List(out []uint32, masks []uint64, base uint32) int {
	if cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2 {
		return listAVX512(out[:Room(len(masks))], masks, base)
	}
	return listPortable(out, masks, base)
}

//go:noescape
func listAVX512(out []uint32, masks []uint64, base uint32) int
