package inspect

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"penstock/component"
	"penstock/internal/live"
	"penstock/internal/provenance"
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
	}
	replayRequest struct {
		EventID int64 `json:"eventId"`
	}
	replayLastRequest struct {
		ComponentID string `json:"componentId"`
	}
	replayLastEntity struct {
		ComponentID string        `json:"componentId"`
		Nodes       string        `json:"nodes"`
		Outcome     replayOutcome `json:"aggregateSnapshot"`
	}
	replayOutcome struct {
		EventAvailable     bool    `json:"eventAvailable"`
		EventsReplayed     []int64 `json:"eventsReplayed"`
		FailureExplanation string  `json:"failureExplanation,omitempty"`
	}
)

func (s inspector) eventRoutes() []rest.Route {
	content := func(side string) rest.Route {
		return s.contentRoute("GET /provenance-events/{id}/content/"+side, "Download the content of an event's "+side, func(r *rest.Request) (*component.FlowFile, error) {
			return AtEvent(r.Context(), s.Service, eventNamed(r), side == "output")
		})
	}
	return []rest.Route{
		rest.JSON("GET /provenance-events/{id}", rest.View, "Get an event, with the attributes before and after it", reading(s, s.event)),
		rest.JSON("GET /provenance-events/latest/{id}", rest.View, "Get the latest events of a component", reading(s, s.latest)).WithQuery("limit"),
		rest.JSON("POST /provenance-events/replays", rest.Operate, "Queue an event's input again", reading(s, s.replayEvent)).Created(),
		rest.JSON("POST /provenance-events/latest/replays", rest.Operate, "Replay the latest event of a component", reading(s, s.replayLast)),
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

func (s inspector) latest(r *rest.Request, _ *rest.None, h *repo.History) (*latestEventsEntity, error) {
	query, err := s.doneBy(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), "10"))
	if err != nil || limit < 1 {
		return nil, rest.Errorf(http.StatusBadRequest, "limit takes a number from 1.")
	}
	events, _, err := s.describer(r, h).search(query, limit, false)
	return &latestEventsEntity{latestEvents{r.PathValue("id"), events}}, err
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

func (s inspector) replayLast(r *rest.Request, in *replayLastRequest, h *repo.History) (*replayLastEntity, error) {
	query, err := s.doneBy(in.ComponentID)
	if err != nil {
		return nil, err
	}
	reply := &replayLastEntity{ComponentID: in.ComponentID, Nodes: "ALL", Outcome: replayOutcome{EventsReplayed: []int64{}}}
	events, _, err := s.describer(r, h).search(query, 1, true)
	if reply.Outcome.EventAvailable = len(events) > 0; err != nil || len(events) == 0 {
		return reply, err
	}
	if _, err := s.replay(r, h, events[0].EventID); err != nil {
		reply.Outcome.FailureExplanation = err.Error()
	} else {
		reply.Outcome.EventsReplayed = []int64{events[0].EventID}
	}
	return reply, nil
}
