package setbits

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

var placesInByte = func() (all [256][8]byte) {
	for mask := range all {
		var places [64 + 16]uint32
		for i := range listPortable(places[:], []uint64{uint64(mask)}, 0) {
			all[mask][i] = byte(places[i])
		}
	}
	return all
}()

// List puts in out the place of each set bit, counted from base, and returns how many there are.
func List(out []uint32, masks []uint64, base uint32) int {
	if cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2 {
		return listAVX512(out[:Room(len(masks))], masks, base)
	} else if hasAVX2 {
		return listAVX2(out[:Room(len(masks))], masks, base, &placesInByte)
	}
	return listPortable(out, masks, base)
}

//go:noescape
func listAVX512(out []uint32, masks []uint64, base uint32) int

//go:noescape
func listAVX2(out []uint32, masks []uint64, base uint32, placesInByte *[256][8]byte) int
