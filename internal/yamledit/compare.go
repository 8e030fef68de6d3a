package yamledit

import (
	"slices"

	"penstock/internal/lang/suggest"
)

// Equal reports whether two nodes have the same values in the same order.
func Equal(a, b Node) bool {
	switch a := a.(type) {
	case Map:
		b, ok := b.(Map)
		return ok && slices.EqualFunc(a, b, func(x, y Entry) bool { return x.Key == y.Key && Equal(x.Value, y.Value) })
	case List:
		b, ok := b.(List)
		return ok && slices.EqualFunc(a, b, Equal)
	default:
		return a == b
	}
}

// Index returns the place of a key, or -1.
func (m Map) Index(key string) int {
	return slices.IndexFunc(m, func(e Entry) bool { return e.Key == key })
}

// Get returns the value of a key, or nil.
func (m Map) Get(key string) Node {
	if at := m.Index(key); at >= 0 {
		return m[at].Value
	}
	return nil
}

func isMap(node Node) bool {
	_, ok := node.(Map)
	return ok
}

// children returns the entries of a map, or the items of a list with no keys.
func children(node Node) Map {
	entries, _ := node.(Map)
	items, _ := node.(List)
	for _, item := range items {
		entries = append(entries, Entry{Value: item})
	}
	return entries
}

// Origins tells for each child of after which child of before it was, or -1 if it is new. Both are maps, or both lists.
// A child that takes the place of another continues it if it is an item, or an entry that looks renamed.
func Origins(before, after Node) []int {
	old, now := children(before), children(after)
	origins, taken := slices.Repeat([]int{-1}, len(now)), make([]bool, len(old))
	pair := func(candidate func(i int) int) {
		for i := range now {
			if origins[i] >= 0 {
				continue
			}
			if at := candidate(i); at >= 0 && at < len(old) && !taken[at] {
				origins[i], taken[at] = at, true
			}
		}
	}
	if isMap(after) {
		places := make(map[string]int, len(old))
		for at, entry := range old {
			places[entry.Key] = at + 1
		}
		pair(func(i int) int { return places[now[i].Key] - 1 })
	} else {
		pair(func(i int) int {
			for n := range old {
				if at := (i + n) % len(old); !taken[at] && Equal(old[at].Value, now[i].Value) {
					return at
				}
			}
			return -1
		})
	}
	pair(func(i int) int {
		at := 0
		if i > 0 {
			at = origins[i-1] + 1
		}
		if i > 0 && at == 0 || at == len(old) || isMap(after) && !renamed(old[at], now[i]) {
			return -1
		}
		return at
	})
	return origins
}

// renamed reports whether a key is respelled, or most of a map is the same.
func renamed(before, after Entry) bool {
	old, _ := before.Value.(Map)
	now, _ := after.Value.(Map)
	same := 0
	for _, entry := range old {
		if at := now.Index(entry.Key); at >= 0 && Equal(entry.Value, now[at].Value) {
			same++
		}
	}
	return 2*same > len(old) || suggest.Fold(before.Key) == suggest.Fold(after.Key)
}
