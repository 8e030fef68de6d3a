package editing

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
	"penstock/repo"
)

// clip is a copy of some items of one group, which can be put back, or in another place.
type clip struct {
	parts []clipped
	wires []wire
}

// clipped is a part without its routes. Nodes has the paths of the processors, ports and funnels that it is or holds.
type clipped struct {
	part
	path  string
	nodes []string
}

// wire is a connection between two paths or, with no to, a drop.
type wire struct {
	from, to, id  string
	relationships []string
	target        flow.Target
}

func (p part) clone() part {
	if p.group == nil {
		return part{kind: p.kind, component: p.component.Clone()}
	}
	g := p.group.Clone()
	return part{p.kind, &g.Component, g}
}

// cut copies items, with every connection that touches them.
func cut(items []*live.Item) *clip {
	c, seen := &clip{}, map[*live.Item]bool{}
	for _, item := range items {
		for _, joined := range touching(item) {
			if !seen[joined] {
				seen[joined] = true
				c.wires = append(c.wires, wire{joined.From.Path, joined.To.Path, joined.ConnectionID, joined.Relationships, joined.Targets[0].Clone()})
			}
		}
		if item.Kind == live.Connection {
			continue
		}
		p := clipped{part{item.Kind, item.Component, item.Group}.clone(), item.Path, nil}
		p.component.Routes = nil
		for _, node := range ofKind(within(item), nodeKinds...) {
			if p.nodes = append(p.nodes, node.Path); node == item || node.Parent == item && node.Kind == live.OutputPort {
				c.addDrops(node)
			}
		}
		c.parts = append(c.parts, p)
	}
	return c
}

func (c *clip) addDrops(node *live.Item) {
	for _, route := range node.Routes() {
		if name := route.Relationship; len(route.Targets) == 0 {
			if node.Kind != live.Processor {
				name = component.Success
			}
			c.wires = append(c.wires, wire{from: node.Path, relationships: []string{name}})
		}
	}
}

// stopInvalid lets items be added again that the file has running though they cannot, which no edit may add.
func stopInvalid(items []*live.Item) {
	for _, item := range items {
		for _, inner := range ofKind(within(item), live.Processor, live.ControllerService) {
			if len(inner.Problems) > 0 && inner.State() == flow.Running {
				inner.Component.State = flow.Stopped
			}
		}
	}
}

// placed is where a clip's items now are.
type placed struct {
	uuids []string
	// paths has the new path of each node.
	paths map[string]string
}

// put adds copies of a clip's parts to a group. Adjust may change each before it is added.
func (e *edit) put(c *clip, groupID string, adjust func(part, *live.Item) error) (*placed, error) {
	group, err := rest.Find(e.index, groupID, live.Group)
	if err != nil {
		return nil, err
	}
	at := &placed{paths: map[string]string{}}
	for _, original := range c.parts {
		p := original.clone()
		if err := cmp.Or(adjust(p, group), p.putIn(group)); err != nil {
			return nil, err
		}
		at.uuids = append(at.uuids, p.uuidIn(group))
		for _, path := range original.nodes {
			at.paths[path] = group.PathOf(p.component.ID) + strings.TrimPrefix(path, original.path)
		}
	}
	e.reindex()
	return at, nil
}

// rejoin makes the clip's connections among the parts that were put, and if outward, to all else too.
func (e *edit) rejoin(c *clip, at *placed, outward bool, offset position) error {
	taken := map[string]bool{}
	for _, w := range c.wires {
		from, to := e.index.ByPath(cmp.Or(at.paths[w.from], w.from)), e.index.ByPath(cmp.Or(at.paths[w.to], w.to))
		switch {
		case !outward && (at.paths[w.from] == "" || w.to != "" && at.paths[w.to] == ""):
		case w.to == "":
			routeOf(from, w.relationships[0])
		case from == nil || to == nil || !from.Is(nodeKinds...) || !to.Is(nodeKinds...):
			return live.Refuse("The connection from %s to %s cannot be put back, since one of them has gone.", w.from, w.to)
		default:
			home, id, target := from.Parent, w.id, w.target.Clone()
			if from.Kind == live.OutputPort {
				home = home.Parent
			}
			if err := e.checkWiring(home, from, to, w.relationships, nil); err != nil {
				return err
			}
			if !outward {
				id = to.Path
			}
			for i := range target.Bends {
				shift(&target.Bends[i], offset)
			}
			at.uuids = append(at.uuids, connect(from, to, w.relationships, target, id, taken))
		}
	}
	return nil
}

func shift(at *flow.Position, by position) {
	if at != nil && by != (position{}) {
		*at = *rounded(position{at.X + by.X, at.Y + by.Y})
	}
}

// paste adds stopped copies under new keys. Origin is their top left corner.
func (e *edit) paste(c *clip, groupID string, origin position) (*placed, error) {
	corner := position{math.Inf(1), math.Inf(1)}
	for _, p := range c.parts {
		if at := p.component.Position; at != nil {
			corner = position{min(corner.X, at.X), min(corner.Y, at.Y)}
		}
	}
	var offset position
	if !math.IsInf(corner.X, 1) {
		offset = position{origin.X - corner.X, origin.Y - corner.Y}
	}
	at, err := e.put(c, groupID, func(p part, group *live.Item) error {
		p.giveFreeKey(group, p.component.Key)
		shift(p.component.Position, offset)
		if p.kind == live.ControllerService {
			p.component.State = flow.Disabled
		} else if p.component.State == flow.Running && p.kind != live.Funnel && p.kind != live.Label {
			p.component.State = flow.Stopped
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return at, e.rejoin(c, at, false, offset)
}

// restore undoes the deletion of a clip's items.
func (e *edit) restore(c *clip, groupID string) (*placed, error) {
	at, err := e.put(c, groupID, func(p part, group *live.Item) error {
		if p.kind == live.ControllerService {
			group = &live.Item{Group: group.Group} // it may have hidden one further out
		}
		if isTaken(group, p.kind, p.component.Key) || isTaken(group, p.kind, p.component.ID) {
			return live.Refuse("%s cannot be put back, since another %s now has its key.", p.component.Key, p.kind)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for path := range at.paths {
		e.draft.MoveState(path, path)
	}
	return at, e.rejoin(c, at, true, position{})
}

// move takes items to another group, with their queues and state.
func (e *edit) move(items []*live.Item, to *live.Item) (*placed, error) {
	var nodes []*live.Item
	for _, item := range items {
		if isInside(to, item) {
			return nil, live.Refuse("%s cannot be moved into itself.", item.Title())
		} else if item.Kind != live.Connection && item.Kind != live.Label && (item.Kind != live.Funnel || item.Parent.State() == flow.Disabled) {
			item.Component.State = item.State()
		}
		nodes = append(nodes, ofKind(within(item), nodeKinds...)...)
	}
	for _, item := range items {
		if busy := runningIn(item); busy != nil && (declaresApart(item.Parent, to) || declaresApart(to, item.Parent)) {
			return nil, live.Refuse("%s cannot be moved while it runs, since it would see other services or parameters there; stop it first.", busy.Title())
		}
		for _, c := range touching(item) {
			if !slices.Contains(nodes, c.From) || !slices.Contains(nodes, c.To) {
				return nil, live.Refuse("The connection from %s leads to or from what would stay behind; move that too, or delete the connection.", c.Title())
			}
		}
	}
	stopInvalid(items)
	c := cut(items)
	e.remove(items...)
	e.reindex()
	at, err := e.put(c, to.UUID, func(p part, group *live.Item) error {
		switch taken := isTaken(group, p.kind, p.component.Key) || isTaken(group, p.kind, p.component.ID); {
		case taken && p.kind == live.ControllerService:
			return live.Refuse("Service %s cannot be moved, since another there has its key.", p.component.Key)
		case taken:
			p.giveFreeKey(group, p.component.Key)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		e.draft.MoveState(node.Path, at.paths[node.Path])
	}
	for _, id := range queuesOf(nodes) {
		e.draft.MoveQueue(id, repo.QueueID{From: at.paths[id.From], Relationship: id.Relationship, To: at.paths[id.To]})
	}
	return at, e.rejoin(c, at, false, position{})
}

// declaresApart reports whether a group sees services or parameters that another does not.
func declaresApart(group, other *live.Item) bool {
	g := group.Group
	return !isInside(other, group) && (len(g.Services) > 0 || g.Context != "" || len(declaredIn(group)) > 0 || declaresApart(group.Parent, other))
}

// queuesOf lists all that nodes can send to, their retries and parked FlowFiles included.
func queuesOf(nodes []*live.Item) (queues []repo.QueueID) {
	for _, node := range nodes {
		queues = append(queues, repo.RetryQueue(node.Path))
		for _, r := range declared(node) {
			queues = append(queues, repo.QueueID{From: node.Path, Relationship: r.Name})
		}
		for _, c := range node.Outgoing {
			queues = append(queues, c.Queues...)
		}
	}
	return queues
}
