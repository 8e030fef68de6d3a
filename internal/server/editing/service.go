package editing

import (
	"cmp"
	"slices"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
)

type serviceEntity struct {
	entity
	Parent    string        `json:"parentGroupId"`
	Component service       `json:"component"`
	Status    serviceStatus `json:"status"`
}

type serviceStatus struct {
	RunStatus string `json:"runStatus"`
	Validity  string `json:"validationStatus"`
	Threads   int    `json:"activeThreadCount"`
}

type service struct {
	identity
	typed
	validity
	properties
	provides
	Name     *string      `json:"name"`
	Comments *string      `json:"comments"`
	State    *string      `json:"state"`
	Users    []userEntity `json:"referencingComponents"`
}

// userEntity is a component that uses a service or a parameter.
type userEntity struct {
	entity
	Component user `json:"component"`
}

type user struct {
	named
	Type           string       `json:"type"`
	GroupID        string       `json:"groupId"`
	ProcessGroupID string       `json:"processGroupId"`
	State          string       `json:"state"`
	Kind           string       `json:"referenceType"`
	Errors         []string     `json:"validationErrors,omitempty"`
	Users          []userEntity `json:"referencingComponents,omitzero"`
}

type servicesEntity struct {
	Time     string          `json:"currentTime"`
	Services []serviceEntity `json:"controllerServices"`
}

type usersEntity struct {
	Users []userEntity `json:"controllerServiceReferencingComponents"`
}

type usersChange struct {
	State     string              `json:"state"`
	Revisions map[string]revision `json:"referencingComponentRevisions"`
}

func (a *api) serviceRoutes() []rest.Route {
	s := resource[service, serviceEntity]{a, live.ControllerService, (*view).controllerService, (*edit).createService, (*edit).updateService}
	showUsers := func(v *view, item *live.Item) usersEntity {
		return usersEntity{v.serviceUsers(item, map[*live.Item]bool{})}
	}
	return slices.Concat(s.routes(), s.configRoutes(func(given properties) *service { return &service{properties: given} }), []rest.Route{
		s.validation(), s.runStatus(),
		getItem(a, live.Group, "/flow/process-groups/{id}/controller-services", "List the services of a group and of those around it", func(v *view, group *live.Item) servicesEntity {
			items := group.Children
			if flag(v.request, "includeDescendantGroups", false) {
				items = within(group)
			}
			for around := group.Parent; around != nil && flag(v.request, "includeAncestorGroups", true); around = around.Parent {
				items = slices.Concat(items, around.Children)
			}
			return servicesEntity{clock(), s.showAll(v, items)}
		}).WithQuery("includeAncestorGroups", "includeDescendantGroups"),
		get(a, "/flow/controller/controller-services", "List the services outside the flow, of which there are none", func(*view) (servicesEntity, error) {
			return servicesEntity{clock(), []serviceEntity{}}, nil
		}),
		getItem(a, live.ControllerService, "/controller-services/{id}/references", "List what uses a service", showUsers),
		rest.JSON("PUT /controller-services/{id}/references", rest.Operate, "Set the state of what uses a service", func(r *rest.Request, in *usersChange) (usersEntity, error) {
			v, err := a.edit(r, func(e *edit) error { return e.scheduleUsers(in) })
			if err != nil {
				return usersEntity{}, err
			}
			return showUsers(v, v.index.Item(r.PathValue("id"))), nil
		}),
	})
}

func (v *view) controllerService(item *live.Item) serviceEntity {
	spec, _ := v.spec(item.Component)
	s := service{
		v.identity(item), v.typed(item.Component), v.validity(item), v.properties(item), providedBy(spec),
		new(item.Name()), &item.Component.Comment, new(stateOf(item)), v.serviceUsers(item, map[*live.Item]bool{}),
	}
	return serviceEntity{v.entity(item), item.Parent.UUID, s, serviceStatus{RunStatus: *s.State, Validity: s.Status}}
}

// usersOf lists the processors and services that name a service.
func (v *view) usersOf(service *live.Item) []*live.Item {
	if v.users == nil {
		v.users = map[*live.Item][]*live.Item{}
		for _, item := range ofKind(v.index.Items, live.Processor, live.ControllerService) {
			f := v.form(item)
			for _, name := range slices.Compact(slices.Sorted(slices.Values(f.ServiceNames()))) {
				if i := slices.IndexFunc(f.Services, func(s form.Service) bool { return s.Key == name }); i >= 0 {
					used := v.index.Item(f.Services[i].UUID)
					v.users[used] = append(v.users[used], item)
				}
			}
		}
	}
	return v.users[service]
}

func (v *view) user(item *live.Item, kind string) userEntity {
	spec, _ := v.spec(item.Component)
	return userEntity{v.entity(item), user{named{item.UUID, item.Name()}, spec.Type, item.Parent.UUID, item.Parent.UUID, stateOf(item), kind, item.Problems, nil}}
}

// serviceUsers shows under each service its own users, but only the first time that it is seen.
func (v *view) serviceUsers(service *live.Item, seen map[*live.Item]bool) []userEntity {
	if seen[service] {
		return nil
	}
	seen[service] = true
	return each(v.usersOf(service), func(item *live.Item) userEntity {
		if item.Kind == live.Processor {
			return v.user(item, "Processor")
		}
		shown := v.user(item, "ControllerService")
		shown.Component.Users = v.serviceUsers(item, seen)
		return shown
	})
}

func (e *edit) scheduleUsers(in *usersChange) error {
	service, err := e.request.Find(e.index, live.ControllerService)
	if err != nil {
		return err
	}
	all := []*live.Item{service}
	for i := 0; i < len(all); i++ {
		for _, item := range e.usersOf(all[i]) {
			if given, listed := in.Revisions[item.UUID]; listed {
				err = cmp.Or(err, checkRevision(item, given))
			}
			if !slices.Contains(all, item) {
				all = append(all, item)
			}
		}
	}
	switch {
	case err != nil:
		return err
	case in.State == running || in.State == stopped:
		return scheduleAll(ofKind(all, live.Processor), in.State)
	}
	return e.activate(ofKind(all[1:], live.ControllerService), in.State)
}

func (e *edit) createService(group *live.Item, given *service) (*live.Item, error) {
	spec, err := e.lookup(given.Type, live.ControllerService)
	if err != nil {
		return nil, err
	}
	return e.add(group, part{kind: live.ControllerService, component: &flow.Component{Type: spec.Type, State: flow.Disabled}}, given.Name, spec.Type)
}

func (e *edit) updateService(item *live.Item, in *change[service]) error {
	given := in.Component
	e.describe(item, given.Name, given.Comments, nil)
	return cmp.Or(e.checkType(item, given.Type), e.setProperties(item, &given.properties), changeState(item, given.State))
}
