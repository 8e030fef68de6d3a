package component

import (
	"cmp"
	"slices"
)

// Attribute is one name and value.
type Attribute struct {
	Name, Value string
}

// Attributes is an immutable set, built in layers so that relatives share what
// they have in common, in memory and on disk. Nil is the empty set.
type Attributes struct {
	below *Attributes
	layer []Attribute
	depth int
}

// maxLayers keeps look-ups short for a FlowFile that goes round a loop.
const maxLayers = 16

// With returns the set with layer on top. It keeps the slice.
func (a *Attributes) With(layer []Attribute) *Attributes {
	if len(layer) == 0 {
		return a
	}
	if a.Depth() >= maxLayers {
		return &Attributes{layer: (&Attributes{below: a, layer: layer}).All(), depth: 1}
	}
	return &Attributes{below: a, layer: layer, depth: a.Depth() + 1}
}

// withOne is With in one allocation.
func (a *Attributes) withOne(name, value string) *Attributes {
	if a.Depth() >= maxLayers {
		return a.With([]Attribute{{name, value}})
	}
	set := &struct {
		Attributes
		one [1]Attribute
	}{one: [1]Attribute{{name, value}}}
	set.Attributes = Attributes{below: a, layer: set.one[:], depth: a.Depth() + 1}
	return &set.Attributes
}

// Without returns the set less the attributes that drop selects.
func (a *Attributes) Without(drop func(Attribute) bool) *Attributes {
	all := a.All()
	kept := slices.DeleteFunc(all, drop)
	if len(kept) == len(all) {
		return a
	}
	return (*Attributes)(nil).With(kept)
}

// Lookup returns the value of name.
func (a *Attributes) Lookup(name string) (string, bool) {
	for ; a != nil; a = a.below {
		for i := range a.layer {
			if a.layer[i].Name == name {
				return a.layer[i].Value, true
			}
		}
	}
	return "", false
}

// All returns the attributes sorted by name, in a new slice.
func (a *Attributes) All() []Attribute {
	var all []Attribute
	for ; a != nil; a = a.below {
		all = append(all, a.layer...)
	}
	slices.SortStableFunc(all, func(x, y Attribute) int { return cmp.Compare(x.Name, y.Name) })
	return slices.CompactFunc(all, func(x, y Attribute) bool { return x.Name == y.Name })
}

// Depth is the number of layers.
func (a *Attributes) Depth() int {
	if a == nil {
		return 0
	}
	return a.depth
}

// Top returns the newest layer of a non-empty set, and the set below it.
func (a *Attributes) Top() (layer []Attribute, below *Attributes) { return a.layer, a.below }
