package cells

import "golang.org/x/sys/cpu"

// addMany is add for four cells at a time. It may stop early.
func (s *shapes) addMany(text []byte, cells []Span, i, stride int) int {
	if !cpu.X86.HasAVX2 || i+3*stride >= len(cells) {
		return i
	}
	seen, next := shapesAVX2(text, cells, i, stride)
	*s |= seen
	return next
}

//go:noescape
func shapesAVX2(text []byte, cells []Span, i, stride int) (seen shapes, next int)
