package inspect

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"penstock/component"
	"penstock/internal/live"
	"penstock/internal/provenance"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/repo"
)

type (
	provenanceEventEntity struct {
		Event provenanceEvent `json:"provenanceEvent"`
	}
	latestEventsEntity struct {
		Latest latestEvents `json:"latestProvenanceEvents"`
	}
	latestEvents struct {
		ComponentID string            `json:"componentId"`
		Events      []provenanceEvent `json:"provenanceEvents"`
		// Errors, which NiFi lacks, names the nodes that are left out.
		Errors []string `json:"errors,omitempty"`
	}
	replayRequest struct {
		EventID int64  `json:"eventId"`
		NodeID  string `json:"clusterNodeId,omitempty"`
	}
	replayLastRequest struct {
		// Nodes is ALL, the default, or PRIMARY.
		Nodes       string `json:"nodes"`
		ComponentID string `json:"componentId"`
	}
	replayLastEntity struct {
		ComponentID string        `json:"componentId"`
		Nodes       string        `json:"nodes"`
		Outcome     replayOutcome `json:"aggregateSnapshot"`
		ByNode      []nodeReplay  `json:"nodeSnapshots,omitempty"`
	}
	nodeReplay struct {
		NodeID  string        `json:"nodeId"`
		Name    string        `json:"address"`
		Outcome replayOutcome `json:"snapshot"`
	}
	replayOutcome struct {
		EventAvailable     bool    `json:"eventAvailable"`
		EventsReplayed     []int64 `json:"eventsReplayed"`
		FailureExplanation string  `json:"failureExplanation,omitempty"`
	}
)

func (s inspector) eventRoutes() []rest.Route {
	const replayLatest = "POST /provenance-events/latest/replays"
	place := func(r *rest.Request) nodes.Place { return nodes.Place{Event: new(eventNamed(r))} }
	content := func(side string) rest.Route {
		return s.atNode(s.contentRoute("GET /provenance-events/{id}/content/"+side, "Download the content of an event's "+side, func(r *rest.Request) (*component.FlowFile, error) {
			return AtEvent(r.Context(), s.Service, eventNamed(r), side == "output")
		}), place)
	}
	return []rest.Route{
		s.atNode(rest.JSON("GET /provenance-events/{id}", rest.View, "Get an event, with the attributes before and after it", reading(s, s.event)), place),
		nodes.Each(s.nodes, "GET /provenance-events/latest/{id}", rest.View, "Get the latest events of a component", reading(s, s.latest), mergeLatest).WithQuery("limit"),
		nodes.At(s.finder, rest.JSON("POST /provenance-events/replays", rest.Operate, "Queue an event's input again", reading(s, s.replayEvent)).Created(),
			func(_ *rest.Request, in *replayRequest) nodes.Place {
				return nodes.Place{NodeID: in.NodeID, Event: &in.EventID}
			}),
		rest.JSON(replayLatest, rest.Operate, "Replay the latest event of a component", s.replayOnNodes(nodes.Offer(s.nodes, replayLatest, rest.Operate, reading(s, s.replayLast)))),
		content("input"), content("output"),
	}
}

func eventNamed(r *rest.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // no event has what an error gives
	return id
}

// AtEvent returns a FlowFile as an event's step found it, or as it left it. Open its content with Repo.OpenKept.
func AtEvent(ctx context.Context, service *live.Service, id int64, output bool) (*component.FlowFile, error) {
	h, err := service.Repo().History(ctx)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	e, err := provenance.Get(h, id)
	if err == nil && !output {
		e, err = provenance.Input(h, e)
	}
	if e == nil {
		return nil, cmp.Or(withStatus(err), rest.Errorf(http.StatusNotFound, "Event %d has no input: its FlowFile began there, or the event before it is no longer kept.", id))
	}
	content, err := service.Repo().OpenKept(e.File.Content.Claim)
	if err != nil {
		return nil, withStatus(err)
	}
	return &e.File, content.Close()
}

func (s inspector) event(r *rest.Request, _ *rest.None, h *repo.History) (*provenanceEventEntity, error) {
	e, err := provenance.Get(h, eventNamed(r))
	if err != nil {
		return nil, err
	}
	described, err := s.describer(r, h).whole(e)
	return &provenanceEventEntity{described}, err
}

// doneBy selects the steps of a component.
func (s inspector) doneBy(uuid string) (provenance.Query, error) {
	item, err := rest.Find(s.Now().Index, uuid, live.Processor, live.InputPort, live.OutputPort, live.Funnel)
	if err != nil {
		return provenance.Query{}, err
	}
	return provenance.Query{Terms: []provenance.Term{
		{Field: provenance.Component, Value: item.Path}, {Field: provenance.Kind, Value: component.EventReplay.String(), Inverse: true},
	}}, nil
}

func limitOf(r *rest.Request) int {
	limit, _ := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), "10")) // or else it is below 1, or above any list
	return min(limit, mostResults)
}

func (s inspector) latest(r *rest.Request, _ *rest.None, h *repo.History) (*findings, error) {
	query, err := s.doneBy(r.PathValue("id"))
	if err != nil {
		return nil, err
	} else if limitOf(r) < 1 {
		return nil, rest.Errorf(http.StatusBadRequest, "limit takes a number from 1.")
	}
	found := &findings{}
	found.Events, found.More, err = s.describer(r, h).search(query, limitOf(r), false)
	return found, err
}

func mergeLatest(r *rest.Request, _ *rest.None, parts nodes.Replies[*findings]) (*latestEventsEntity, error) {
	results := mergeFindings(parts, &searchRequest{MaxResults: limitOf(r)})
	return &latestEventsEntity{latestEvents{r.PathValue("id"), results.Events, results.Errors}}, nil
}

func (s inspector) replay(r *rest.Request, h *repo.History, id int64) (made component.ID, _ error) {
	e, err := provenance.Get(h, id)
	if err != nil {
		return made, err
	}
	input, err := provenance.Input(h, e)
	if err != nil {
		return made, err
	}
	plan, err := provenance.PlanReplay(s.Repo(), s.Now().Graph, e, input)
	if err != nil {
		return made, rest.Errorf(http.StatusConflict, "Event %d cannot be replayed: %s.", id, err.Error())
	}
	defer s.Engine().Nudge()
	return plan.Run(s.Repo(), r.User.Name)
}

func (s inspector) replayEvent(r *rest.Request, in *replayRequest, h *repo.History) (*provenanceEventEntity, error) {
	made, err := s.replay(r, h, in.EventID)
	if err != nil {
		return nil, err
	}
	// Only a later history has the new event.
	return reading(s, func(r *rest.Request, _ *rest.None, h *repo.History) (*provenanceEventEntity, error) {
		e, err := provenance.Birth(h, made)
		if e == nil {
			return nil, cmp.Or(err, provenance.ErrUnknown)
		}
		described, err := s.describer(r, h).whole(e)
		return &provenanceEventEntity{described}, err
	})(r, nil)
}

func (s inspector) replayLast(r *rest.Request, in *replayLastRequest, h *repo.History) (replayOutcome, error) {
	done := replayOutcome{EventsReplayed: []int64{}}
	query, err := s.doneBy(in.ComponentID)
	if err != nil {
		return done, err
	}
	events, _, err := s.describer(r, h).search(query, 1, true)
	if done.EventAvailable = len(events) > 0; err != nil || len(events) == 0 {
		return done, err
	}
	if _, err := s.replay(r, h, events[0].EventID); err != nil {
		done.FailureExplanation = err.Error()
	} else {
		done.EventsReplayed = []int64{events[0].EventID}
	}
	return done, nil
}

// replayOnNodes has each node replay its own latest event, as NiFi does.
func (s inspector) replayOnNodes(call nodes.Call[replayLastRequest, replayOutcome]) func(*rest.Request, *replayLastRequest) (*replayLastEntity, error) {
	return func(r *rest.Request, in *replayLastRequest) (_ *replayLastEntity, err error) {
		members := s.nodes.All()
		if in.Nodes = cmp.Or(in.Nodes, "ALL"); in.Nodes == "PRIMARY" {
			members, err = s.nodes.Primary()
		} else if in.Nodes != "ALL" {
			err = rest.Errorf(http.StatusBadRequest, "nodes takes ALL or PRIMARY.")
		}
		if err != nil {
			return nil, err
		}
		parts, err := call.Ask(r, members, in)
		all := &replayLastEntity{ComponentID: in.ComponentID, Nodes: in.Nodes, Outcome: replayOutcome{EventsReplayed: []int64{}}}
		for i, part := range parts.Values {
			all.Outcome.EventAvailable = all.Outcome.EventAvailable || part.EventAvailable
			all.Outcome.EventsReplayed = append(all.Outcome.EventsReplayed, part.EventsReplayed...)
			if node := parts.From[i]; node.ID != "" {
				all.ByNode = append(all.ByNode, nodeReplay{node.ID, node.Name, part})
			}
			if part.FailureExplanation != "" {
				parts.Note(i, part.FailureExplanation)
			}
		}
		all.Outcome.FailureExplanation = parts.Failure()
		return all, err
	}
}
