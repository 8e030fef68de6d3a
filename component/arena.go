package component

import "strings"

// Arena makes the attributes of many FlowFiles in a few allocations. One that is kept
// keeps a few kilobytes of its neighbours', so an Arena should last for a step at most.
type Arena struct {
	sets  []Attributes
	pairs []Attribute
	text  strings.Builder
	// Each slab is larger than the last, up to what fills a size class, so that a small step stays cheap.
	setsSize, pairsSize int
}

// With is below.With(layer).
func (a *Arena) With(below *Attributes, layer []Attribute) *Attributes {
	depth := below.Depth()
	if len(layer) == 0 || depth >= maxLayers {
		return below.With(layer)
	}
	if len(a.sets) == cap(a.sets) {
		a.setsSize = min(2*a.setsSize+2, 63)
		a.sets = make([]Attributes, 0, a.setsSize)
	}
	a.sets = a.sets[:len(a.sets)+1]
	set := &a.sets[len(a.sets)-1]
	set.below, set.layer, set.depth = below, layer, depth+1
	return set
}

// Layer returns so many blank attributes.
func (a *Arena) Layer(size int) []Attribute {
	if cap(a.pairs)-len(a.pairs) < size {
		a.pairsSize = min(2*a.pairsSize+size, 255)
		a.pairs = make([]Attribute, 0, max(size, a.pairsSize))
	}
	start := len(a.pairs)
	a.pairs = a.pairs[:start+size]
	return a.pairs[start : start+size : start+size]
}

// Text is string(data).
func (a *Arena) Text(data []byte) string {
	if size := a.text.Cap(); size-a.text.Len() < len(data) {
		a.text.Reset()
		a.text.Grow(max(len(data), min(2*size, 4096)))
	}
	start := a.text.Len()
	_, _ = a.text.Write(data)
	return a.text.String()[start:]
}
