package editing

import (
	"net/http"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

// change is what matters of an entity that a client sends.
type change[C any] struct {
	Revision  revision `json:"revision"`
	Component *C       `json:"component"`
	// Strategy says whether a group's new parameter context is also that of the groups in it.
	Strategy string `json:"processGroupUpdateStrategy,omitempty"`
}

// resource is a kind of item in a group, whose component is a C in an entity E.
type resource[C, E any] struct {
	*api
	kind   live.Kind
	show   func(*view, *live.Item) E
	create func(e *edit, group *live.Item, given *C) (*live.Item, error)
	// update also follows create.
	update func(*edit, *live.Item, *change[C]) error
}

func (s resource[C, E]) routes() []rest.Route { return s.routesWith(s.post) }

func (s resource[C, E]) routesWith(post func(*rest.Request, *change[C]) (E, error)) []rest.Route {
	one, what := pathOf(s.kind)+"/{id}", "one "+string(s.kind)
	return []rest.Route{
		getItem(s.api, s.kind, one, "Get "+what, s.show),
		rest.JSON("POST /process-groups/{id}"+pathOf(s.kind), rest.Administer, "Create "+what, post).Created(),
		rest.JSON("PUT "+one, rest.Administer, "Change "+what, s.put),
		rest.JSON("DELETE "+one, rest.Administer, "Delete "+what, s.delete).WithQuery("version"),
	}
}

// listing serves those in a group, under a field.
func (s resource[C, E]) listing(field string) rest.Route {
	return getItem(s.api, live.Group, "/process-groups/{id}"+pathOf(s.kind), "List each "+string(s.kind)+" of a group", func(v *view, group *live.Item) map[string][]E {
		items := group.Children
		if flag(v.request, "includeDescendantGroups", false) {
			items = within(group)[1:]
		}
		return map[string][]E{field: s.showAll(v, items)}
	}).WithQuery("includeDescendantGroups")
}

func (s resource[C, E]) showAll(v *view, items []*live.Item) []E {
	return each(ofKind(items, s.kind), func(item *live.Item) E { return s.show(v, item) })
}

func (s resource[C, E]) reply(v *view, err error, uuid *string) (none E, _ error) {
	if err != nil {
		return none, err
	}
	item, err := rest.Find(v.index, *uuid, s.kind)
	if err != nil {
		return none, err
	}
	return s.show(v, item), nil
}

func (c *change[C]) check() error {
	if c.Component == nil {
		return badRequest("The component must be specified.")
	}
	return nil
}

func (c *change[C]) checkNew(kind live.Kind) error {
	if c.Revision.Version != nil && *c.Revision.Version != 0 {
		return badRequest("A revision of 0 must be specified when creating a new %s.", kind)
	}
	return c.check()
}

func (s resource[C, E]) post(r *rest.Request, in *change[C]) (E, error) {
	var uuid string
	v, err := s.edit(r, func(e *edit) error {
		group, err := r.Find(e.index, live.Group)
		if err != nil {
			return err
		} else if err := in.checkNew(s.kind); err != nil {
			return err
		}
		item, err := s.create(e, group, in.Component)
		if err != nil {
			return err
		}
		uuid = item.UUID
		return s.update(e, item, in)
	})
	return s.reply(v, err, &uuid)
}

func (s resource[C, E]) put(r *rest.Request, in *change[C]) (E, error) {
	v, err := s.edit(r, func(e *edit) error {
		item, err := e.current(s.kind, in.Revision)
		if err != nil {
			return err
		} else if err := in.check(); err != nil {
			return err
		}
		return s.update(e, item, in)
	})
	return s.reply(v, err, new(r.PathValue("id")))
}

// validate returns a view of what a PUT would do.
func (s resource[C, E]) validate(r *rest.Request, in *change[C]) (*view, error) {
	return s.try(r, func(e *edit) error {
		item, err := r.Find(e.index, s.kind)
		if err != nil {
			return err
		} else if err := in.check(); err != nil {
			return err
		} else if err := s.update(e, item, in); err != nil {
			return err
		}
		if item.Is(live.Processor, live.ControllerService) && item.Parent.State() == flow.Disabled || item.Kind == live.Processor && item.State() == flow.Disabled {
			setState(item, flow.Stopped) // or it would not be validated
		}
		return nil
	})
}

func (s resource[C, E]) validation() rest.Route {
	return rest.JSON("POST /penstock"+pathOf(s.kind)+"/{id}/validation", rest.Administer, "Show what a change would make of one "+string(s.kind)+", and save nothing",
		func(r *rest.Request, in *change[C]) (E, error) {
			v, err := s.validate(r, in)
			return s.reply(v, err, new(r.PathValue("id")))
		})
}

func (s resource[C, E]) delete(r *rest.Request, _ *rest.None) (deleted E, _ error) {
	_, err := s.edit(r, func(e *edit) error {
		item, err := e.current(s.kind, revisionInQuery(r))
		if err != nil {
			return err
		} else if err := checkIdle(item); err != nil {
			return err
		}
		deleted = s.show(s.view(e.draft.Before, r), e.draft.Before.Item(item.UUID))
		e.remove(item)
		return nil
	})
	return deleted, err
}

// runningIn returns a running processor that an item is or holds, or nil.
func runningIn(item *live.Item) *live.Item {
	for _, inner := range ofKind(within(item), live.Processor) {
		if inner.State() == flow.Running && len(inner.Problems) == 0 {
			return inner
		}
	}
	return nil
}

// checkIdle refuses to delete what is in use, as NiFi's clients expect.
func checkIdle(item *live.Item) error {
	if item.Parent == nil {
		return rest.Errorf(http.StatusConflict, "The root group cannot be deleted.")
	}
	if busy := runningIn(item); busy != nil {
		return live.Refuse("%s is running; stop it before it is deleted.", busy.Title())
	}
	for _, c := range touching(item) {
		if c != item && !isInside(c.From, item) {
			return live.Refuse("%s cannot be deleted while it is the destination of a connection; delete the one from %s first.", item.Title(), c.From.Title())
		}
	}
	return nil
}
