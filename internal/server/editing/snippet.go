package editing

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

type snippetEntity struct {
	Snippet selection `json:"snippet"`
}

// selection names items of one group, each with the revision that the client saw.
type selection struct {
	ID          string              `json:"id"`
	Parent      string              `json:"parentGroupId"`
	Groups      map[string]revision `json:"processGroups"`
	Processors  map[string]revision `json:"processors"`
	InputPorts  map[string]revision `json:"inputPorts"`
	OutputPorts map[string]revision `json:"outputPorts"`
	Connections map[string]revision `json:"connections"`
	Labels      map[string]revision `json:"labels"`
	Funnels     map[string]revision `json:"funnels"`
	Services    map[string]revision `json:"controllerServices"`
}

func (s *selection) byKind() map[live.Kind]*map[string]revision {
	return map[live.Kind]*map[string]revision{
		live.Group: &s.Groups, live.Processor: &s.Processors, live.InputPort: &s.InputPorts, live.OutputPort: &s.OutputPorts,
		live.Connection: &s.Connections, live.Label: &s.Labels, live.Funnel: &s.Funnels, live.ControllerService: &s.Services,
	}
}

// items finds what is selected, in the order of the flow. If strict, a revision that is given must be the latest.
func (s *selection) items(index *live.Index, strict bool) ([]*live.Item, error) {
	group, err := rest.Find(index, s.Parent, live.Group)
	if err != nil {
		return nil, err
	}
	chosen := map[*live.Item]bool{}
	for kind, revisions := range s.byKind() {
		for uuid, given := range *revisions {
			item, err := rest.Find(index, uuid, kind)
			if err == nil && item.Parent != group {
				err = badRequest("%s is not in %s.", item.Title(), group.Title())
			} else if err == nil && strict && given.Version != nil {
				err = checkRevision(item, given)
			}
			if chosen[item] = true; err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(group.Children), func(item *live.Item) bool { return !chosen[item] }), nil
}

// selectionOf selects items that are in one group.
func selectionOf(id string, group *live.Item, items []*live.Item) selection {
	s := selection{ID: id, Parent: group.UUID}
	for kind, revisions := range s.byKind() {
		*revisions = map[string]revision{}
		for _, item := range ofKind(items, kind) {
			(*revisions)[item.UUID] = revision{new(item.Revision)}
		}
	}
	return s
}

// snippet is a selection with a copy of its items, which outlasts them.
type snippet struct {
	mu sync.Mutex
	selection
	clip *clip
	// deleted says that it can be restored, and restored that its revisions are out of date.
	deleted, restored bool
	// halted are the running items that were stopped, as the deletion took a connection from them.
	halted []string
}

type pasting struct {
	SnippetID string  `json:"snippetId"`
	X         float64 `json:"originX"`
	Y         float64 `json:"originY"`
}

type flowEntity struct {
	Flow contents `json:"flow"`
}

type positions struct {
	Positions map[string]position `json:"positions"`
}

type revisions struct {
	Revisions map[string]revision `json:"revisions"`
}

type snippets struct {
	*api
	recent[snippet]
}

func (a *api) snippetRoutes() []rest.Route {
	s := &snippets{api: a}
	return []rest.Route{
		rest.JSON("POST /snippets", rest.Administer, "Select components, and keep a copy of them", s.create).Created(),
		onSnippet(s, "PUT /snippets/{id}", "Move a selection to another group", s.move),
		onSnippet(s, "DELETE /snippets/{id}", "Delete a selection, with the connections that touch it", s.delete),
		onSnippet(s, "POST /penstock/snippets/{id}/restore", "Undo the deletion of a selection", s.restore),
		rest.JSON("POST /process-groups/{id}/snippet-instance", rest.Administer, "Paste a copy of a selection", s.paste).Created(),
		rest.JSON("PUT /penstock/positions", rest.Administer, "Move components on the canvas", a.arrange),
	}
}

func onSnippet[In, Out any](s *snippets, pattern, summary string, handle func(*rest.Request, *snippet, *In) (Out, error)) rest.Route {
	return rest.JSON(pattern, rest.Administer, summary, func(r *rest.Request, in *In) (none Out, _ error) {
		found, err := s.get("snippet", r.PathValue("id"), false)
		if err != nil {
			return none, err
		}
		found.mu.Lock()
		defer found.mu.Unlock()
		return handle(r, found, in)
	})
}

func (s *snippets) create(_ *rest.Request, in *snippetEntity) (*snippetEntity, error) {
	items, err := in.Snippet.items(s.service.Now().Index, false)
	if err != nil {
		return nil, err
	}
	created := &snippet{selection: in.Snippet, clip: cut(items)}
	created.ID = s.add(created)
	return &snippetEntity{created.selection}, nil
}

func (v *view) itemsAt(at *placed) []*live.Item {
	return slices.DeleteFunc(each(at.uuids, v.index.Item), func(item *live.Item) bool { return item == nil })
}

func (s *snippets) paste(r *rest.Request, in *pasting) (reply flowEntity, _ error) {
	found, err := s.get("snippet", in.SnippetID, false)
	if err != nil {
		return reply, err
	}
	found.mu.Lock()
	defer found.mu.Unlock()
	var at *placed
	v, err := s.edit(r, func(e *edit) (err error) {
		at, err = e.paste(found.clip, r.PathValue("id"), position{in.X, in.Y})
		return err
	})
	if err != nil {
		return reply, err
	}
	return flowEntity{v.contents(v.itemsAt(at))}, nil
}

func (s *snippets) move(r *rest.Request, found *snippet, in *snippetEntity) (reply snippetEntity, _ error) {
	var at *placed
	v, err := s.edit(r, func(e *edit) error {
		items, errItems := found.items(e.index, !found.restored)
		to, err := rest.Find(e.index, in.Snippet.Parent, live.Group)
		if err := cmp.Or(errItems, err); err != nil {
			return err
		} else if to == e.index.Item(found.Parent) {
			return live.Refuse("The selection is already in %s.", to.Title())
		}
		at, err = e.move(items, to)
		return err
	})
	if err != nil {
		return reply, err
	}
	items := v.itemsAt(at)
	found.selection, found.clip = selectionOf(found.ID, v.index.Item(in.Snippet.Parent), items), cut(items)
	return snippetEntity{found.selection}, nil
}

func (s *snippets) delete(r *rest.Request, found *snippet, _ *rest.None) (snippetEntity, error) {
	var c *clip
	halted := map[string]bool{}
	_, err := s.edit(r, func(e *edit) error {
		items, err := found.items(e.index, !found.restored)
		if err != nil {
			return err
		}
		stopInvalid(items)
		c = cut(items)
		var connections []*live.Item
		for _, item := range items {
			connections = append(connections, touching(item)...)
		}
		e.remove(items...)
		e.reindex()
		for _, gone := range connections {
			// With no route left it would be invalid, or would let FlowFiles end that have not so far.
			if from := e.index.Item(gone.From.UUID); from != nil && from.Kind == live.Processor && from.State() == flow.Running && !leadsOn(from, gone.Relationships) {
				halted[from.UUID] = true
				setState(from, flow.Stopped)
			}
		}
		return nil
	})
	if err == nil {
		found.clip, found.deleted, found.halted = c, true, slices.Collect(maps.Keys(halted))
	}
	return snippetEntity{found.selection}, err
}

func leadsOn(from *live.Item, names []string) bool {
	return !slices.ContainsFunc(relationships(from), func(r relationship) bool { return !r.Connected && slices.Contains(names, r.Name) })
}

func (s *snippets) restore(r *rest.Request, found *snippet, _ *rest.None) (reply flowEntity, _ error) {
	if !found.deleted {
		return reply, live.Refuse("The selection has not been deleted.")
	}
	var at *placed
	v, err := s.edit(r, func(e *edit) (err error) {
		at, err = e.restore(found.clip, found.Parent)
		for _, uuid := range found.halted {
			if item := e.index.Item(uuid); item != nil && item.Component.State == flow.Stopped {
				item.Component.State = flow.Running
			}
		}
		return err
	})
	if err != nil {
		return reply, err
	}
	found.deleted, found.restored = false, true
	return flowEntity{v.contents(v.itemsAt(at))}, nil
}

// arrange asks for no revisions, as a move loses nobody's work.
func (a *api) arrange(r *rest.Request, in *positions) (revisions, error) {
	v, err := a.edit(r, func(e *edit) error {
		for uuid, at := range in.Positions {
			item, err := rest.Find(e.index, uuid, append(slices.Clone(nodeKinds), live.Label, live.Group)...)
			if err != nil {
				return err
			} else if !isDrawn(item) {
				return badRequest("The root group has no position.")
			}
			item.Component.Position = rounded(at)
		}
		return nil
	})
	if err != nil {
		return revisions{}, err
	}
	reply := revisions{map[string]revision{}}
	for uuid := range in.Positions {
		reply.Revisions[uuid] = revision{&v.index.Item(uuid).Revision}
	}
	return reply, nil
}
