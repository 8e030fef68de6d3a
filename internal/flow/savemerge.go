package flow

import (
	"slices"

	"penstock/internal/lang/suggest"
	y "penstock/internal/yamledit"
)

// merge carries the change from before to after, which are in the usual spelling, over to what the user has written.
func merge(written, before, after y.Node, caution y.Caution, level int) y.Node {
	if y.Equal(before, after) {
		return written
	}
	if caution.Replaces(level) {
		return after
	}
	before, after = respell(written, before, before), respell(written, before, after)
	inner := func(written, before, after y.Node) y.Node { return merge(written, before, after, caution, level+1) }
	switch now := after.(type) {
	case y.Map:
		mine, isMap := written.(y.Map)
		if old, wasMap := before.(y.Map); isMap && wasMap {
			return mergeMaps(mine, old, now, inner)
		}
	case y.List:
		mine, _ := written.(y.List)
		if old, _ := before.(y.List); len(old) == len(mine) {
			merged := slices.Clone(now)
			for i, at := range y.Origins(old, now) {
				if at >= 0 {
					merged[i] = inner(mine[at], old[at], now[i])
				}
			}
			return merged
		}
	}
	return after
}

func mergeMaps(written, before, after y.Map, inner func(written, before, after y.Node) y.Node) y.Map {
	places, origins := placesIn(written, before), y.Origins(before, after)
	claimed := make([]bool, len(written))
	for _, place := range places {
		if place >= 0 {
			claimed[place] = true
		}
	}
	// The user's order stands unless the change is one of order.
	kept := slices.DeleteFunc(slices.Clone(origins), func(at int) bool { return at < 0 || places[at] < 0 })
	slots := make([]int, len(kept))
	for i, at := range kept {
		slots[i] = places[at]
	}
	if !slices.IsSorted(kept) {
		slices.Sort(slots)
	}
	// rows[i+1] is what stands in the place of written[i], with the new entries that follow it.
	rows, row := make([]y.Map, len(written)+1), 0
	for i, entry := range after {
		if at := origins[i]; at >= 0 && places[at] >= 0 {
			mine := written[places[at]]
			if entry.Value = inner(mine.Value, before[at].Value, entry.Value); entry.Key == before[at].Key {
				entry.Key = mine.Key
			}
			row, slots = slots[0]+1, slots[1:]
		} else if place := unclaimed(written, claimed, entry.Key); place >= 0 {
			// The user has spelled out a default, such as state: running.
			claimed[place], entry.Key, row = true, written[place].Key, place+1
		}
		rows[row] = append(rows[row], entry)
	}
	for place, entry := range written {
		if !claimed[place] {
			rows[place+1] = y.Map{entry}
		}
	}
	return append(y.Map{}, slices.Concat(rows...)...)
}

// placesIn tells where each key of before is written, in its own spelling or else in another, or -1.
func placesIn(written, before y.Map) []int {
	exact := make(map[string]int, len(written))
	for place, entry := range written {
		exact[entry.Key] = place + 1
	}
	places, claimed := make([]int, len(before)), make([]bool, len(written))
	for i, entry := range before {
		if places[i] = exact[entry.Key] - 1; places[i] >= 0 {
			claimed[places[i]] = true
		}
	}
	for i, entry := range before {
		if places[i] < 0 {
			places[i] = unclaimed(written, claimed, entry.Key)
		}
	}
	return places
}

func unclaimed(written y.Map, claimed []bool, key string) int {
	for place, entry := range written {
		if !claimed[place] && suggest.Fold(entry.Key) == suggest.Fold(key) {
			return place
		}
	}
	return -1
}

// respell puts node, which is before or what it changes to, in the form that the user chose for before.
func respell(written, before, node y.Node) y.Node {
	items, isList := node.(y.List)
	_, wasList := before.(y.List)
	_, wasMap := before.(y.Map)
	switch mine := written.(type) {
	case y.List:
		// A lone target stays in its list. Any other map is a port or funnel that has gained fields.
		if fields, isMap := node.(y.Map); !isList && node != nil && (!isMap || fields.Index("to") == 0) {
			return y.List{node}
		}
	case y.Map:
		if !wasMap && len(mine) > 0 {
			return spelledOut(mine, before, node)
		}
	case y.Text:
		if wasList && len(items) == 1 {
			return items[0]
		}
	}
	return node
}

// spelledOut turns a name or a list into the kind of map that the user wrote for one.
func spelledOut(written y.Map, before, node y.Node) y.Node {
	items, isList := node.(y.List)
	has := func(key string) bool {
		at := unclaimed(written, make([]bool, len(written)), key)
		return at >= 0 && written[at].Value != nil && !y.Equal(written[at].Value, y.Map{})
	}
	if _, isMap := node.(y.Map); isMap || node == nil {
		return node
	}
	switch _, wasList := before.(y.List); {
	case has("x") && len(items) == 2:
		return y.Map{{Key: "x", Value: items[0]}, {Key: "y", Value: items[1]}}
	case has("to") && len(written) > 1 && isList:
		return sharedSettings(items)
	case wasList && isList && !has("to"):
		var ports y.Map
		for _, item := range items {
			name, _ := item.(y.Text)
			ports = append(ports, y.Entry{Key: string(name), Value: y.Map{}})
		}
		return ports
	}
	for _, key := range []string{"to", "times", "value"} {
		if has(key) {
			return y.Map{{Key: key, Value: node}}
		}
	}
	return node
}

// sharedSettings writes targets as {to: [a, b], ...} if they differ only in where they lead.
func sharedSettings(targets y.List) y.Node {
	first, _ := targets[0].(y.Map)
	var names y.List
	for _, target := range targets {
		fields, isMap := target.(y.Map)
		if !isMap || !y.Equal(fields[1:], first[1:]) {
			return targets
		}
		names = append(names, fields[0].Value)
	}
	return append(y.Map{{Key: "to", Value: names}}, first[1:]...)
}
