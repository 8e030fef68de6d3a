package versions

import (
	"fmt"
	"slices"
	"strings"

	"penstock/internal/flow"
	"penstock/internal/live"
	y "penstock/internal/yamledit"
)

// Difference is how one item differs from a version.
type Difference struct {
	// Item is the version's, if it has been removed. Its UUID is that in the flow.
	Item *live.Item
	// Operation is Add, Remove or Configure.
	Operation live.Operation
	Details   []Detail
}

// Detail is a value that has changed. Before or After is nil where it is not set.
type Detail struct {
	// Name is a path of keys, such as properties.directory.
	Name          string
	Before, After *string
}

func (d Detail) String() string {
	switch {
	case d.Before == nil:
		return fmt.Sprintf("%s is set to %q", d.Name, *d.After)
	case d.After == nil:
		return fmt.Sprintf("%s is no longer set; it was %q", d.Name, *d.Before)
	default:
		return fmt.Sprintf("%s has changed from %q to %q", d.Name, *d.Before, *d.After)
	}
}

// Differences lists what reverting a group to a version would undo.
func (c *Control) Differences(f *flow.Flow, group *live.Item, base *Release) []Difference {
	return c.censor(f).differences(group, base)
}

func (s *censor) differences(group *live.Item, base *Release) []Difference {
	return compare(alone(s.group(s.over(base.flow.Groups[0], group.Group)), group), alone(s.group(group.Group.Clone()), group))
}

// Between lists how one version differs from another.
func (c *Control) Between(before, after *Release) []Difference {
	index := func(r *Release) *live.Index {
		g := c.censor(r.flow).group(r.flow.Groups[0].Clone()) // one written by hand may have secrets
		g.Component = flow.Component{Comment: g.Comment}
		return live.NewIndex(&flow.Flow{Group: *g}, nil)
	}
	return compare(index(before), index(after))
}

// alone indexes a group as if it stood where an item does.
func alone(g *flow.Group, at *live.Item) *live.Index {
	if at.Parent == nil {
		return live.NewIndex(&flow.Flow{Group: *g}, nil)
	}
	g.Key, g.ID = at.Key, at.Path
	return live.NewIndex(&flow.Flow{Group: flow.Group{Groups: []*flow.Group{g}}}, nil)
}

func compare(before, after *live.Index) (differences []Difference) {
	for _, item := range before.Items {
		if after.Item(item.UUID) == nil {
			differences = append(differences, Difference{Item: item, Operation: live.Remove})
		}
	}
	for _, item := range after.Items {
		if old := before.Item(item.UUID); old == nil {
			differences = append(differences, Difference{Item: item, Operation: live.Add})
		} else if details := detail(nil, old.Tree(), item.Tree()); len(details) > 0 {
			differences = append(differences, Difference{item, live.Configure, details})
		}
	}
	return differences
}

func detail(path []string, before, after y.Node) (details []Detail) {
	if y.Equal(before, after) {
		return nil
	}
	old, wasMap := before.(y.Map)
	now, isMap := after.(y.Map)
	if !wasMap && before != nil || !isMap && after != nil {
		return []Detail{{strings.Join(path, "."), shown(before), shown(after)}}
	}
	var oldOrder, newOrder y.List
	for _, entry := range old {
		if now.Index(entry.Key) >= 0 {
			oldOrder = append(oldOrder, y.Text(entry.Key))
		} else {
			details = append(details, detail(append(path, entry.Key), set(entry.Value), nil)...)
		}
	}
	for _, entry := range now {
		var was y.Node
		if at := old.Index(entry.Key); at >= 0 {
			was, newOrder = set(old[at].Value), append(newOrder, y.Text(entry.Key))
		}
		details = append(details, detail(append(path, entry.Key), was, set(entry.Value))...)
	}
	// Order matters among the user's own entries, such as conditions or columns.
	if len(path) > 1 && path[0] == "properties" {
		details = append(details, detail(append(slices.Clip(path), "(order)"), oldOrder, newOrder)...)
	}
	return details
}

// set tells an entry with no value from none.
func set(value y.Node) y.Node {
	if value == nil {
		return y.Text("(no value)")
	}
	return value
}

func shown(node y.Node) *string {
	var parts []string
	switch n := node.(type) {
	case nil:
		return nil
	case y.Text:
		return new(strings.ReplaceAll(string(n), Withheld, live.Masked))
	case y.List:
		for _, item := range n {
			parts = append(parts, *shown(set(item)))
		}
	case y.Map:
		for _, entry := range n {
			parts = append(parts, entry.Key+": "+*shown(set(entry.Value)))
		}
	}
	return new(strings.Join(parts, ", "))
}
