package inspect

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"penstock/component"
	"penstock/internal/provenance"
	"penstock/internal/server/rest"
	"penstock/repo"
)

// expansion bounds one request for more parents or children.
var expansion = provenance.Bounds{Relatives: 100, FlowFiles: 101, Events: provenance.Usual.Events}

type (
	lineageEntity struct {
		Lineage lineage `json:"lineage"`
	}
	lineage struct {
		Progress
		Request lineageRequest `json:"request"`
		Results *lineageGraph  `json:"results,omitempty"`
	}
	lineageRequest struct {
		// Type is FLOWFILE, PARENTS or CHILDREN.
		Type    string `json:"lineageRequestType"`
		UUID    string `json:"uuid,omitempty"`
		EventID int64  `json:"eventId,omitempty"`
		// After, which NiFi lacks, is a node's moreParents or moreChildren.
		After int64 `json:"after,omitempty"`
	}
	lineageGraph struct {
		Nodes  []lineageNode `json:"nodes"`
		Links  []lineageLink `json:"links"`
		Errors []string      `json:"errors"`
	}
	moment struct {
		FlowFileUUID string `json:"flowFileUuid"`
		Timestamp    string `json:"timestamp"`
		Millis       int64  `json:"millis"`
	}
	lineageNode struct {
		ID string `json:"id"`
		// Type is FLOWFILE or EVENT.
		Type string `json:"type"`
		moment
		*origin
		EventType   string   `json:"eventType,omitempty"`
		ParentUUIDs []string `json:"parentUuids"`
		ChildUUIDs  []string `json:"childUuids"`
		// NiFi lacks the rest.
		Relationship string `json:"relationship,omitempty"`
		Ended        bool   `json:"ended,omitempty"`
		Filename     string `json:"filename,omitempty"`
		MoreParents  *int64 `json:"moreParents,omitempty"`
		MoreChildren *int64 `json:"moreChildren,omitempty"`
		MoreEvents   bool   `json:"moreEvents,omitempty"`
	}
	lineageLink struct {
		SourceID string `json:"sourceId"`
		TargetID string `json:"targetId"`
		moment
	}
)

func (s inspector) lineageRoutes() []rest.Route {
	var lineages answers[lineageEntity]
	return append(lineages.routes("/provenance/lineage", rest.View, "a lineage"),
		rest.JSON("POST /provenance/lineage", rest.View, "Trace a FlowFile, or find more of its parents or children", reading(s, func(r *rest.Request, in *lineageEntity, h *repo.History) (*lineageEntity, error) {
			found, err := in.Lineage.Request.find(h)
			if err != nil {
				return nil, err
			}
			graph := &lineageGraph{Nodes: []lineageNode{}, Links: []lineageLink{}, Errors: damage(h)}
			for _, life := range found.Lives {
				graph.addLife(s.describer(r, h), life)
			}
			in.Lineage.Progress, in.Lineage.Results = finished(r), graph
			return lineages.keep(r, in.Lineage.Progress, in), nil
		})).Created(),
	)
}

func (request *lineageRequest) find(h *repo.History) (*provenance.Lineage, error) {
	direction, expands := map[string]provenance.Direction{"PARENTS": provenance.Up, "CHILDREN": provenance.Down}[request.Type]
	if !expands && request.Type != "FLOWFILE" || request.UUID == "" && request.EventID == 0 {
		return nil, rest.Errorf(http.StatusBadRequest, "A lineage needs a lineageRequestType of FLOWFILE, PARENTS or CHILDREN, and a uuid or an eventId.")
	}
	id, valid := component.ParseID(request.UUID)
	if !valid && request.UUID != "" {
		return nil, provenance.ErrUnknown
	}
	if request.EventID != 0 && (expands || !valid) {
		e, err := provenance.Get(h, request.EventID)
		if err != nil {
			return nil, err
		}
		// The parents of a join are all its members, and the children of a fork all its pieces.
		id = e.File.ID
		if expands {
			id = cmp.Or([]repo.Role{provenance.Up: repo.Merged, provenance.Down: repo.Parent}[direction].Who(&e.File), id)
		}
	}
	if expands {
		return provenance.Expand(h, id, direction, request.After, expansion)
	}
	return provenance.Trace(h, id, provenance.Usual)
}

func eventNode(e *repo.Event) string { return strconv.FormatInt(e.ID, 10) }

// addLife draws as NiFi does: the event that made a FlowFile, the FlowFile, and then its other events.
func (g *lineageGraph) addLife(d describer, life *provenance.Life) {
	uuid := life.ID.String()
	file := lineageNode{ID: uuid, Type: "FLOWFILE", moment: moment{FlowFileUUID: uuid}, ParentUUIDs: []string{}, ChildUUIDs: []string{}, MoreEvents: life.MoreEvents}
	if life.More[provenance.Up] {
		file.MoreParents = &life.Cursor[provenance.Up]
	}
	if life.More[provenance.Down] {
		file.MoreChildren = &life.Cursor[provenance.Down]
	}
	last := uuid
	for i := range life.Events {
		e := d.summary(&life.Events[i])
		at := moment{uuid, e.EventTime, life.Events[i].Time.UnixMilli()}
		g.Nodes = append(g.Nodes, lineageNode{
			ID: e.ID, Type: "EVENT", moment: at, origin: &e.origin, EventType: e.EventType,
			ParentUUIDs: e.ParentUUIDs, ChildUUIDs: e.ChildUUIDs, Relationship: e.Relationship, Ended: e.Ended,
		})
		if file.Filename = e.Filename; i == 0 {
			file.moment, g.Links = at, append(g.Links, lineageLink{e.ID, uuid, at})
		} else {
			last, g.Links = e.ID, append(g.Links, lineageLink{last, e.ID, at})
		}
	}
	g.Nodes = append(g.Nodes, file)
	for _, parent := range life.Relatives[provenance.Up] {
		target := uuid
		if len(life.Events) > 0 {
			target = eventNode(&life.Events[0])
		}
		g.Links = append(g.Links, lineageLink{branchPoint(parent, life), target, file.moment})
	}
}

// branchPoint is the node of parent that child came from.
func branchPoint(parent, child *provenance.Life) string {
	for i := range parent.Events {
		if e := &parent.Events[i]; repo.Merged.Who(&e.File) == child.ID {
			return eventNode(e)
		}
	}
	if len(child.Events) > 0 && len(parent.Events) > 0 {
		birth := &child.Events[0]
		// The parent has an event in the step that made the child, or in the one that was replayed.
		for i, e := range slices.Backward(parent.Events[1:]) {
			if e.Component == birth.Component && parent.Events[i].ID < birth.ID {
				return eventNode(&e)
			}
		}
	}
	return parent.ID.String()
}
