package editing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

// NiFi's names for states.
const (
	running  = "RUNNING"
	stopped  = "STOPPED"
	disabled = "DISABLED"
	enabled  = "ENABLED"
	runOnce  = "RUN_ONCE"
)

var (
	nodeStates    = map[string]flow.State{running: flow.Running, stopped: flow.Stopped, disabled: flow.Disabled}
	serviceStates = map[string]flow.State{enabled: flow.Running, disabled: flow.Disabled}
)

func stateOf(item *live.Item) string {
	switch {
	case item.Kind != live.ControllerService:
		return strings.ToUpper(string(item.State()))
	case item.State() == flow.Running:
		return enabled
	default:
		return disabled
	}
}

func parseState(name string, states map[string]flow.State) (flow.State, error) {
	if state, known := states[name]; known {
		return state, nil
	}
	return "", badRequest("The state must be one of %s.", strings.Join(slices.Sorted(maps.Keys(states)), ", "))
}

// setState gives an item a state, whatever those of the groups around it. What else is in them stays as it is.
func setState(item *live.Item, state flow.State) {
	if item.State() == state {
		return
	}
	if item.Component.State = state; item.State() != state {
		release(item.Parent)
		item.Component.State = state
	}
}

// release lets a group and those around it run, by handing their states down to what they hold back.
func release(group *live.Item) {
	if group.Parent == nil {
		return
	}
	release(group.Parent)
	for _, child := range group.Children {
		if child.Is(live.Processor, live.InputPort, live.OutputPort, live.Group, live.ControllerService) {
			child.Component.State = child.State()
		}
	}
	group.Component.State = flow.Running
}

// changeState sets a state by its name, if one is given that the item does not have.
func changeState(item *live.Item, name *string) error {
	if !differs(name, new(stateOf(item))) {
		return nil
	}
	states := nodeStates
	if item.Kind == live.ControllerService {
		states = serviceStates
	}
	state, err := parseState(*name, states)
	if err == nil {
		setState(item, state)
	}
	return err
}

type runStatus struct {
	Revision revision `json:"revision"`
	State    string   `json:"state"`
}

func checkValid(item *live.Item) error {
	if len(item.Problems) > 0 {
		return live.Refuse("%s cannot be started, since it is not valid:\n%s", item.Title(), strings.Join(item.Problems, "\n"))
	}
	return nil
}

func (s resource[C, E]) runStatus() rest.Route {
	return rest.JSON("PUT "+pathOf(s.kind)+"/{id}/run-status", rest.Operate, "Set the state of one "+string(s.kind), func(r *rest.Request, in *runStatus) (E, error) {
		once := in.State == runOnce && s.kind == live.Processor
		v, err := s.edit(r, func(e *edit) error {
			item, err := e.current(s.kind, in.Revision)
			switch {
			case err != nil:
				return err
			case once && item.State() != flow.Stopped:
				return live.Refuse("%s can be run once only while it is stopped.", item.Title())
			case once:
				return checkValid(item)
			case in.State == running || in.State == enabled:
				return cmp.Or(changeState(item, &in.State), checkValid(item))
			}
			return changeState(item, &in.State)
		})
		if err == nil && once {
			err = s.nodes.RunOnce(r, v.index.Item(r.PathValue("id")))
		}
		return s.reply(v, err, new(r.PathValue("id")))
	})
}

// schedule asks for a state for all in a group, or for the Components listed.
type schedule struct {
	ID         string              `json:"id"`
	State      string              `json:"state"`
	Components map[string]revision `json:"components,omitempty"`
}

func (a *api) stateRoutes() []rest.Route {
	route := func(path, summary string, apply func(*edit, *live.Item, *schedule) error) rest.Route {
		return rest.JSON("PUT /flow/process-groups/{id}"+path, rest.Operate, summary, func(r *rest.Request, in *schedule) (schedule, error) {
			_, err := a.edit(r, func(e *edit) error {
				group, err := r.Find(e.index, live.Group)
				if err != nil {
					return err
				}
				in.ID = group.UUID
				return apply(e, group, in)
			})
			return schedule{ID: in.ID, State: in.State}, err
		})
	}
	return []rest.Route{
		route("", "Start, stop, enable or disable what is in a group", (*edit).scheduleGroup),
		route("/controller-services", "Enable or disable the services in a group", func(e *edit, group *live.Item, in *schedule) error {
			items, err := e.chosen(group, in.Components, live.ControllerService)
			if err != nil {
				return err
			}
			return e.activate(items, in.State)
		}),
	}
}

// chosen lists the items that a request names, or with none named, all in a group.
func (e *edit) chosen(group *live.Item, named map[string]revision, kinds ...live.Kind) (items []*live.Item, _ error) {
	if named == nil {
		return ofKind(within(group), kinds...), nil
	}
	for uuid, given := range named {
		item, err := rest.Find(e.index, uuid, kinds...)
		if err != nil {
			return nil, err
		} else if !isInside(item, group) {
			return nil, badRequest("%s is not in %s.", item.Title(), group.Title())
		} else if err := checkRevision(item, given); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (e *edit) scheduleGroup(group *live.Item, in *schedule) error {
	items, err := e.chosen(group, in.Components, live.Processor, live.InputPort, live.OutputPort, live.Funnel, live.Group)
	if err != nil {
		return err
	}
	return scheduleAll(items, in.State)
}

// scheduleAll passes over what is not in a state to follow, as NiFi does. Each group comes before what is in it.
func scheduleAll(items []*live.Item, name string) error {
	step, known := map[string][2]flow.State{
		running: {flow.Stopped, flow.Running}, stopped: {flow.Running, flow.Stopped},
		enabled: {flow.Disabled, flow.Stopped}, disabled: {flow.Stopped, flow.Disabled},
	}[name]
	if !known {
		return badRequest("The state must be one of RUNNING, STOPPED, ENABLED, DISABLED.")
	}
	for _, item := range items {
		switch {
		case item.Parent == nil || item.State() != step[0]:
		case item.Kind == live.Group && name == running:
			release(item)
		case name == running && len(item.Problems) > 0 && item.Kind != live.Funnel:
		case item.Kind == live.Funnel && (name == stopped || name == disabled), item.Kind == live.Group && name == disabled:
		default:
			setState(item, step[1])
		}
	}
	return nil
}

// activate disables services, or enables those that are valid once all are enabled.
func (e *edit) activate(services []*live.Item, name string) error {
	state, err := parseState(name, serviceStates)
	if err != nil {
		return err
	}
	services = slices.DeleteFunc(services, func(item *live.Item) bool { return stateOf(item) == name })
	if state == flow.Running {
		tried, err := e.try(e.request, func(trial *edit) error {
			for _, item := range services {
				setState(trial.index.Item(item.UUID), state)
			}
			return nil
		})
		if err != nil {
			return err
		}
		services = slices.DeleteFunc(services, func(item *live.Item) bool { return len(tried.index.Item(item.UUID).Problems) > 0 })
	}
	for _, item := range services {
		setState(item, state)
	}
	return nil
}
