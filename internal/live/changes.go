package live

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	y "penstock/internal/yamledit"
)

// Operation is what happened to an item.
type Operation string

// The operations, in NiFi's words.
const (
	Add       Operation = "Add"
	Remove    Operation = "Remove"
	Configure Operation = "Configure"
	Move      Operation = "Move"
	Start     Operation = "Start"
	Stop      Operation = "Stop"
	Enable    Operation = "Enable"
	Disable   Operation = "Disable"
)

// Change is what one edit did to one item.
type Change struct {
	// Item is as it was, if it was removed.
	Item      *Item
	Operation Operation
	Details   []Detail
}

// Detail is one value that changed. A sensitive one is Masked.
type Detail struct{ Name, Before, After string }

// Masked stands for a sensitive value.
const Masked = "********"

// Tree is what the item's revision covers: a processor's connections and a group's contents have their own.
func (i *Item) Tree() (m y.Map) {
	switch i.Kind {
	case Context:
		return append(i.Context.Tree(), y.Entry{Key: "name", Value: y.Text(i.Context.Name)})
	case Connection:
		m = i.Targets[0].Tree()[1:]
		m.Add("to", y.Text(i.To.Path))
		m.Add("relationships", y.Text(strings.Join(slices.Sorted(slices.Values(i.Relationships)), ", ")))
		return m
	case Group:
		own := flow.Flow{Group: flow.Group{Context: i.Group.Context, Parameters: i.Group.Parameters, Version: i.Group.Version}}
		if i.Parent == nil {
			own.Name, own.Settings, own.Registries = i.flow.Name, i.flow.Settings, i.flow.Registries
		}
		m = flow.Tree(&own)
		m.Add("arguments", flow.ParametersTree(i.Group.Arguments))
	}
	var dropped []string
	for _, route := range i.Component.Routes {
		if len(route.Targets) == 0 {
			dropped = append(dropped, route.Relationship)
		}
	}
	m.Add("key", y.Text(i.Component.Key))
	m.Add("dropped", y.Text(strings.Join(dropped, ", ")))
	return append(m, i.Component.OwnTree()...)
}

// compare gives the items of next their revisions, and lists what changed.
func compare(before, next *Snapshot, registry *component.Registry) (changes []Change) {
	for _, item := range before.Items {
		if next.Item(item.UUID) == nil {
			changes = append(changes, Change{Item: item, Operation: Remove})
		}
	}
	secrecy := &secrecy{registry: registry, flows: []*Index{before.Index, next.Index}}
	for _, item := range next.Items {
		old := before.Item(item.UUID)
		if item.Revision = next.Number; old == nil {
			changes = append(changes, Change{Item: item, Operation: Add})
		} else if was, is := old.Tree(), item.Tree(); reflect.DeepEqual(was, is) {
			item.Revision = old.Revision
		} else if details := differences(old, item, was, is, secrecy); len(details) > 0 {
			changes = append(changes, Change{item, operation(old, item, details), details})
		}
	}
	return changes
}

func differences(old, item *Item, was, is y.Map, secrecy *secrecy) (details []Detail) {
	before, after := map[string]string{}, map[string]string{}
	flatten(before, "", was)
	flatten(after, "", is)
	all := maps.Clone(before)
	maps.Copy(all, after)
	shown := func(i *Item, name, value string) string {
		if value != "" && secrecy.hides(i, strings.Split(name, "\x00")) {
			return Masked
		}
		return value
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			details = append(details, Detail{strings.ReplaceAll(name, "\x00", "."), shown(old, name, before[name]), shown(item, name, after[name])})
		}
	}
	return details
}

func flatten(into map[string]string, name string, node y.Node) {
	switch n := node.(type) {
	case y.Text:
		into[name] = strings.TrimPrefix(into[name]+", "+string(n), ", ")
	case y.List:
		for _, item := range n {
			flatten(into, name, item)
		}
	case y.Map:
		for _, entry := range n {
			flatten(into, strings.TrimPrefix(name+"\x00"+entry.Key, "\x00"), entry.Value)
		}
	}
}

func operation(old, item *Item, details []Detail) Operation {
	switch {
	case len(details) > 1:
		return Configure
	case details[0].Name == "position":
		return Move
	case details[0].Name != "state":
		return Configure
	case item.Component.State == flow.Disabled:
		return Disable
	case item.Component.State == flow.Running && item.Kind != ControllerService:
		return Start
	case old.Component.State == flow.Disabled || item.Component.State == flow.Running:
		return Enable
	default:
		return Stop
	}
}
