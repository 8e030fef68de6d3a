package editing

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
)

// edit is a view of a draft.
type edit struct {
	*view
	draft *live.Draft
}

func (a *api) drafting(r *rest.Request, change func(*edit) error) func(*live.Draft) error {
	return func(d *live.Draft) error {
		e := &edit{a.view(d.Before, r), d}
		e.index, e.brief = d.Index, false
		return change(e)
	}
}

// edit applies a change, and returns a view of the result.
func (a *api) edit(r *rest.Request, change func(*edit) error) (*view, error) {
	snapshot, err := a.service.Edit(r.User.Name, a.drafting(r, change))
	if err != nil {
		return nil, err
	}
	return a.view(snapshot, r), nil
}

// try is edit with no effect.
func (a *api) try(r *rest.Request, change func(*edit) error) (*view, error) {
	snapshot, _, err := a.service.Try(a.drafting(r, change))
	if err != nil {
		return nil, err
	}
	return a.view(snapshot, r), nil
}

// reindex follows a change of what the draft holds. Items from before it are out of date.
func (e *edit) reindex() {
	e.draft.Reindex()
	e.index, e.scopes, e.users, e.uses = e.draft.Index, nil, nil, nil
}

func checkRevision(item *live.Item, given revision) error {
	switch {
	case given.Version == nil:
		return badRequest("Revision must be specified.")
	case *given.Version != item.Revision:
		return badRequest("[%d, null, %s] is not the most up-to-date revision. This component appears to have been modified. "+
			"Retrieve the most up-to-date revision and try again.", *given.Version, item.UUID)
	}
	return nil
}

func revisionInQuery(r *rest.Request) (given revision) {
	if version, err := strconv.ParseInt(r.URL.Query().Get("version"), 10, 64); err == nil {
		given.Version = &version
	}
	return given
}

// current finds the item that the path names, if the client has seen it as it is.
func (e *edit) current(kind live.Kind, given revision) (*live.Item, error) {
	item, err := e.request.Find(e.index, kind)
	if err != nil {
		return nil, err
	}
	return item, checkRevision(item, given)
}

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	word      = regexp.MustCompile(`[\pL\pN]+`)
)

// slug is the key that a person would give a component: GetFile is get_file.
func slug(name string) string {
	const longest = 40
	words := word.FindAllString(wordStart.ReplaceAllString(strings.ReplaceAll(name, "FlowFile", "Flowfile"), "$1$3 $2$4"), -1)
	letters := []rune(strings.ToLower(strings.Join(words, "_")))
	return strings.TrimSuffix(string(letters[:min(len(letters), longest)]), "_")
}

func unique(stem string, taken func(string) bool) string {
	name := stem
	for n := 2; taken(name); n++ {
		name = stem + "_" + strconv.Itoa(n)
	}
	return name
}

// isTaken reports whether a new component of a kind cannot have a key or id in a group. A service must not hide another.
func isTaken(group *live.Item, kind live.Kind, name string) bool {
	has := func(c *flow.Component) bool { return c.Key == name || c.ID == name }
	g := group.Group
	switch kind {
	case live.Label:
		return slices.ContainsFunc(g.Labels, has)
	case live.ControllerService:
		return slices.ContainsFunc(g.Services, has) || group.Parent != nil && isTaken(group.Parent, kind, name)
	default:
		return name == flow.Drop || slices.ContainsFunc(g.Processors, has) || slices.ContainsFunc(g.Groups, func(child *flow.Group) bool { return has(&child.Component) })
	}
}

// part is a component or group that is in no flow yet.
type part struct {
	kind      live.Kind
	component *flow.Component
	group     *flow.Group
}

func (p part) giveFreeKey(group *live.Item, stem string) {
	p.component.Key = unique(stem, func(key string) bool {
		hidden := func(item *live.Item) bool { return item.Kind == live.ControllerService && item.Component.Key == key }
		return isTaken(group, p.kind, key) || p.kind == live.ControllerService && slices.ContainsFunc(within(group), hidden)
	})
	p.component.ID = p.component.Key
}

func (p part) uuidIn(group *live.Item) string {
	return live.UUIDOf(p.kind, group.PathOf(p.component.ID))
}

// putIn adds the part to a group. The draft must then be indexed again.
func (p part) putIn(group *live.Item) error {
	switch g := group.Group; {
	case group.Parent == nil && (p.kind == live.InputPort || p.kind == live.OutputPort):
		return live.Refuse("Only a group inside the flow has ports; Penstock has no Site-to-Site.")
	case p.kind == live.Group:
		g.Groups = append(g.Groups, p.group)
	case p.kind == live.ControllerService:
		g.Services = append(g.Services, p.component)
	case p.kind == live.Label:
		g.Labels = append(g.Labels, p.component)
	default:
		g.Processors = append(g.Processors, p.component)
	}
	if p.kind == live.InputPort { // a route may name a group only while that has one port
		for _, port := range ofKind(group.Children, live.InputPort) {
			for _, c := range port.Incoming {
				for _, target := range c.Targets {
					target.To = targetName(port)
				}
			}
		}
	}
	return nil
}

// add puts a new part in a group, under a key made from its name.
func (e *edit) add(group *live.Item, p part, name *string, otherwise string) (*live.Item, error) {
	if name == nil || *name == "" {
		name = &otherwise
	}
	if p.giveFreeKey(group, cmp.Or(slug(*name), slug(string(p.kind)))); *name != p.component.Key && p.kind != live.Funnel && p.kind != live.Label {
		p.component.Label = *name
	}
	if err := p.putIn(group); err != nil {
		return nil, err
	}
	e.reindex()
	return e.index.Item(p.uuidIn(group)), nil
}

// describe sets what is only for people. The key stays, as the file's routes, tests and comments use it.
func (e *edit) describe(item *live.Item, name, comment *string, at *position) {
	c := item.Component
	if assign(&c.Comment, comment); differs(name, new(item.Name())) {
		if c.Label = *name; c.Label == c.Key {
			c.Label = ""
		}
	}
	if isDrawn(item) && differs(at, e.position(item)) {
		c.Position = rounded(*at)
	}
}

// rounded keeps the noise of a mouse out of the file.
func rounded(at position) *flow.Position {
	round := func(x float64) float64 { return math.Round(min(max(x, -1e9), 1e9)*10) / 10 }
	return &flow.Position{X: round(at.X), Y: round(at.Y)}
}

const colorStyle = "background-color"

func style(c *flow.Component) map[string]string {
	if c.Color == "" {
		return map[string]string{}
	}
	return map[string]string{colorStyle: c.Color}
}

func setStyle(c *flow.Component, given map[string]string) error {
	for name, value := range given {
		if name != colorStyle && (name != "font-size" || value != "12px") {
			return badRequest("Penstock has no style but %s; leave %s out.", colorStyle, name)
		}
	}
	if given != nil {
		c.Color = given[colorStyle]
	}
	return nil
}

func (e *edit) setProperties(item *live.Item, given *properties) error {
	if err := cmp.Or(only("annotationData", given.Annotation, ""), only("bulletinLevel", given.Bulletins, bulletinLevel)); err != nil {
		return err
	}
	f := e.form(item)
	if err := f.Apply(form.Patch{Values: given.Values, Sensitive: given.Sensitive, Order: given.Order, Store: e.draft.StoreSecret}); err != nil {
		return badRequest("%s: %v", item.Title(), err)
	}
	item.Component.Properties = f.Settings
	return nil
}

// remove takes an item out of the draft, with the connections that touch it. The draft must then be indexed again.
func (e *edit) remove(items ...*live.Item) {
	var connections []*live.Item
	for _, item := range items {
		connections = append(connections, touching(item)...)
	}
	disconnect(connections...)
	for _, item := range items {
		g, is := item.Parent.Group, func(c *flow.Component) bool { return c == item.Component }
		g.Processors, g.Services, g.Labels = slices.DeleteFunc(g.Processors, is), slices.DeleteFunc(g.Services, is), slices.DeleteFunc(g.Labels, is)
		g.Groups = slices.DeleteFunc(g.Groups, func(child *flow.Group) bool { return child == item.Group })
		if item.Kind == live.OutputPort {
			g.Routes = slices.DeleteFunc(g.Routes, func(route flow.Route) bool { return route.Relationship == item.Component.Key })
		}
	}
}

// touching lists the connections that cannot stay without an item, but for those inside it.
func touching(item *live.Item) (connections []*live.Item) {
	if item.Kind == live.Connection {
		return []*live.Item{item}
	}
	for _, inner := range within(item) {
		for _, c := range slices.Concat(inner.Incoming, inner.Outgoing) {
			if !isInside(c, item) && !slices.Contains(connections, c) {
				connections = append(connections, c)
			}
		}
	}
	return connections
}
