package editing

import (
	"cmp"
	"slices"
	"strings"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

// A holder of parameters is a parameter context, or a group, whose own parameters are shown as one.

type contextEntity struct {
	entity
	Component parameterContext `json:"component"`
}

type parameterContext struct {
	ID          string             `json:"id"`
	Name        *string            `json:"name"`
	Description *string            `json:"description"`
	Parameters  []parameterEntity  `json:"parameters"`
	Inherits    []contextReference `json:"inheritedParameterContexts"`
	Groups      []boundGroup       `json:"boundProcessGroups"`
	Provider    any                `json:"parameterProviderConfiguration,omitempty"`
	// Own marks the parameters of one group.
	Own bool `json:"own"`
}

type boundGroup struct {
	entity
	Component named `json:"component"`
}

type contextReference struct {
	ID          string      `json:"id"`
	Permissions permissions `json:"permissions"`
	Component   named       `json:"component"`
}

type contextUpdateEntity struct {
	Revision revision      `json:"parameterContextRevision"`
	Request  contextUpdate `json:"request"`
}

type contextUpdate struct {
	finished
	Context parameterContext `json:"parameterContext"`
}

func (a *api) contextRoutes() []rest.Route {
	const one = "/parameter-contexts/{id}"
	updates := &recent[contextUpdateEntity]{}
	return append(finishedRoutes(updates, one+"/update-requests", "update request"),
		get(a, "/flow/parameter-contexts", "List the parameter contexts, and the groups that have parameters of their own", func(v *view) (map[string][]contextEntity, error) {
			return map[string][]contextEntity{"parameterContexts": each(v.holders(), v.context)}, nil
		}),
		get(a, one, "Get one parameter context", func(v *view) (contextEntity, error) {
			holder, err := v.holder()
			if err != nil {
				return contextEntity{}, err
			}
			return v.context(holder), nil
		}).WithQuery("includeInheritedParameters"),
		rest.JSON("POST /parameter-contexts", rest.Administer, "Create one parameter context", a.createContext).Created(),
		rest.JSON("PUT "+one, rest.Administer, "Change one parameter context", a.changeContext),
		rest.JSON("DELETE "+one, rest.Administer, "Delete one parameter context", a.deleteContext).WithQuery("version"),
		rest.JSON("POST "+one+"/update-requests", rest.Administer, "Change one parameter context, as a request", func(r *rest.Request, in *change[parameterContext]) (*contextUpdateEntity, error) {
			changed, err := a.changeContext(r, in)
			if err != nil {
				return nil, err
			}
			reply := &contextUpdateEntity{changed.Revision, contextUpdate{done(), changed.Component}}
			reply.Request.number(r, updates.add(reply))
			return reply, nil
		}),
	)
}

func contextUUID(holder *live.Item) string {
	if holder.Kind == live.Context {
		return holder.UUID
	}
	return live.UUIDOf("own parameters", holder.Path)
}

func contextName(holder *live.Item) string {
	if holder.Kind == live.Context {
		return holder.Name()
	}
	return "Parameters of " + holder.Title()
}

func (v *view) holders() []*live.Item {
	groups := slices.DeleteFunc(ofKind(v.index.Items, live.Group), func(group *live.Item) bool { return len(declaredIn(group)) == 0 })
	return slices.Concat(v.index.Contexts, groups)
}

// holder finds the one that the path names.
func (v *view) holder() (*live.Item, error) {
	for _, group := range ofKind(v.index.Items, live.Group) {
		if contextUUID(group) == v.request.PathValue("id") {
			return group, nil
		}
	}
	return v.request.Find(v.index, live.Context)
}

func (v *view) contextNamed(name string) *live.Item {
	if i := slices.IndexFunc(v.index.Contexts, func(context *live.Item) bool { return context.Name() == name }); i >= 0 {
		return v.index.Contexts[i]
	}
	return nil
}

// lineage appends a context and then those that it inherits from, each once.
func (v *view) lineage(context *live.Item, found []*live.Item) []*live.Item {
	if context == nil || slices.Contains(found, context) {
		return found
	}
	found = append(found, context)
	for _, name := range context.Context.Inherits {
		found = v.lineage(v.contextNamed(name), found)
	}
	return found
}

func (v *view) reference(holder *live.Item) *contextReference {
	id := contextUUID(holder)
	return &contextReference{id, v.permissions(rest.Administer), named{id, contextName(holder)}}
}

func (v *view) context(holder *live.Item) contextEntity {
	c := parameterContext{
		ID: contextUUID(holder), Name: new(contextName(holder)), Description: new(""), Own: holder.Kind == live.Group,
		Parameters: v.parameters(holder, flag(v.request, "includeInheritedParameters", false)), Inherits: []contextReference{},
	}
	groups := []*live.Item{holder}
	if !c.Own {
		groups = slices.DeleteFunc(ofKind(v.index.Items, live.Group), func(group *live.Item) bool { return group.Group.Context != holder.Name() })
		c.Description = &holder.Context.Comment
		c.Inherits = each(holder.Context.Inherits, func(name string) contextReference { return *v.reference(v.contextNamed(name)) })
	}
	c.Groups = each(groups, func(group *live.Item) boundGroup { return boundGroup{v.entity(group), named{group.UUID, group.Name()}} })
	return contextEntity{entity{ID: c.ID, URI: v.uri(live.Context, c.ID), Revision: revision{&holder.Revision}, Permissions: v.permissions(rest.Administer)}, c}
}

func (a *api) createContext(r *rest.Request, in *change[parameterContext]) (contextEntity, error) {
	var uuid string
	v, err := a.edit(r, func(e *edit) error {
		if err := in.checkNew(live.Context); err != nil {
			return err
		}
		name := *cmp.Or(in.Component.Name, new(""))
		if err := e.checkContextName(name); err != nil {
			return err
		}
		id := unique(name, func(id string) bool { return e.index.Item(live.UUIDOf(live.Context, id)) != nil })
		e.index.Flow.Contexts, uuid = append(e.index.Flow.Contexts, &flow.Context{Name: name, ID: id}), live.UUIDOf(live.Context, id)
		e.reindex()
		return e.updateContext(e.index.Item(uuid), in.Component)
	})
	if err != nil {
		return contextEntity{}, err
	}
	return v.context(v.index.Item(uuid)), nil
}

func (a *api) changeContext(r *rest.Request, in *change[parameterContext]) (contextEntity, error) {
	var uuid string
	v, err := a.edit(r, func(e *edit) error {
		holder, err := e.holder()
		if err != nil {
			return err
		} else if err := cmp.Or(checkRevision(holder, in.Revision), in.check()); err != nil {
			return err
		}
		uuid = holder.UUID
		return e.updateContext(holder, in.Component)
	})
	if err != nil {
		return contextEntity{}, err
	}
	return v.context(v.index.Item(uuid)), nil
}

func (e *edit) checkContextName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return badRequest("The name of the parameter context must be specified.")
	case e.contextNamed(name) != nil:
		return live.Refuse("A parameter context already has the name %q.", name)
	}
	return nil
}

func (e *edit) updateContext(holder *live.Item, given *parameterContext) error {
	renames := differs(given.Name, new(contextName(holder)))
	switch {
	case given.Provider != nil:
		return badRequest("Penstock has no parameter providers; in the flow file a parameter can come from the environment or a file.")
	case holder.Kind == live.Group && (renames || len(given.Inherits) > 0 || differs(given.Description, new(""))):
		return badRequest("These are the own parameters of %s, which have no name, description or inheritance.", holder.Title())
	case holder.Kind == live.Group:
		return e.setParameters(holder, given.Parameters)
	}
	if err := e.setParameters(holder, given.Parameters); err != nil {
		return err
	}
	context := holder.Context
	if assign(&context.Comment, given.Description); given.Inherits != nil {
		context.Inherits = nil
		for _, reference := range given.Inherits {
			inherited, err := rest.Find(e.index, reference.ID, live.Context)
			if err != nil {
				return err
			}
			context.Inherits = append(context.Inherits, inherited.Name())
		}
	}
	if !renames {
		return nil
	} else if err := e.checkContextName(*given.Name); err != nil {
		return err
	}
	e.replaceContext(context.Name, *given.Name)
	context.Name = *given.Name
	return nil
}

// replaceContext changes each mention of a context.
func (e *edit) replaceContext(old, name string) {
	for _, item := range e.index.Items {
		if item.Kind == live.Group && item.Group.Context == old {
			item.Group.Context = name
		} else if item.Kind == live.Context {
			for i, inherited := range item.Context.Inherits {
				if inherited == old {
					item.Context.Inherits[i] = name
				}
			}
		}
	}
}

func (a *api) deleteContext(r *rest.Request, _ *rest.None) (deleted contextEntity, _ error) {
	_, err := a.edit(r, func(e *edit) error {
		holder, err := e.holder()
		if err != nil {
			return err
		} else if err := checkRevision(holder, revisionInQuery(r)); err != nil {
			return err
		}
		if deleted = a.view(e.draft.Before, r).context(e.draft.Before.Item(holder.UUID)); holder.Kind == live.Group {
			*listsOf(holder)[0] = nil
			return nil
		}
		for _, other := range e.index.Contexts {
			if slices.Contains(other.Context.Inherits, holder.Name()) {
				return live.Refuse("%s cannot be deleted while %s inherits from it.", holder.Name(), other.Name())
			}
		}
		e.replaceContext(holder.Name(), "")
		e.index.Flow.Contexts = slices.DeleteFunc(e.index.Flow.Contexts, func(c *flow.Context) bool { return c == holder.Context })
		return nil
	})
	return deleted, err
}
