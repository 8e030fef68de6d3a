package nifi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// keys counts the claims on each name.
type keys map[string]int

// claim makes a key of a name that is not yet taken. A key has no dot, as that parts a group from what is in it.
func (k keys) claim(name, unnamed string) string {
	const longest = 60
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsGraphic(r) || unicode.IsSpace(r) || strings.ContainsRune(".{}", r)
	})
	runes := []rune(strings.Join(words, " "))
	return k.unique(cmp.Or(strings.TrimSpace(string(runes[:min(len(runes), longest)])), unnamed, "unnamed"), " ")
}

func (k keys) unique(base, joint string) string {
	key := base
	for k[key] > 0 {
		k[base]++
		key = fmt.Sprint(base, joint, k[base])
	}
	k[key] = 1
	return key
}

// snake makes a name of lower-case words for a parameter.
func snake(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return cmp.Or(strings.Join(words, "_"), "secret")
}

// inFlowOrder sorts a group's processors as a reader would follow them: from each source, downstream.
func inFlowOrder(g *group) []*extension {
	if g.Own != nil {
		return g.Processors
	}
	next, fed := map[string][]string{}, map[string]bool{}
	for _, c := range g.Connections {
		next[c.Source.ID] = append(next[c.Source.ID], c.Destination.ID)
		fed[c.Destination.ID] = fed[c.Destination.ID] || c.Source.ID != c.Destination.ID
	}
	slices.SortStableFunc(g.Processors, func(a, b *extension) int {
		p, q := cmp.Or(a.Position, &point{}), cmp.Or(b.Position, &point{})
		return cmp.Or(cmp.Compare(p.Y, q.Y), cmp.Compare(p.X, q.X))
	})
	rank := map[string]int{}
	var follow func(id string)
	follow = func(id string) {
		if rank[id] == 0 {
			rank[id] = len(rank) + 1
			for _, to := range next[id] {
				follow(to)
			}
		}
	}
	for _, p := range g.Inputs {
		follow(p.ID)
	}
	for _, rest := range []bool{false, true} {
		for _, e := range g.Processors {
			if rest || !fed[e.ID] {
				follow(e.ID)
			}
		}
	}
	slices.SortStableFunc(g.Processors, func(a, b *extension) int { return rank[a.ID] - rank[b.ID] })
	return g.Processors
}
