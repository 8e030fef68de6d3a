package setbits

// List passes over this one where there is AVX-512.
func init() {
	if hasAVX2 {
		listers = append(listers, func(out []uint32, masks []uint64, base uint32) int { return listAVX2(out, masks, base, &placesInByte) })
	}
}
