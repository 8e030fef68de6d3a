package inspect

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/internal/provenance"
	"penstock/internal/server/nodes"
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
		// NodeID is the node of EventID and After.
		NodeID string `json:"clusterNodeId,omitempty"`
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
		*Origin
		nodes.Home
		EventType   string   `json:"eventType,omitempty"`
		ParentUUIDs []string `json:"parentUuids"`
		ChildUUIDs  []string `json:"childUuids"`
		NiFiNodeID  string   `json:"clusterNodeIdentifier,omitempty"`
		// NiFi lacks the rest.
		EventID      int64  `json:"eventId,omitempty"`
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
	const path = "/provenance/lineage"
	var lineages answers[lineageEntity]
	call := nodes.Offer(s.nodes, "POST "+path, rest.View, reading(s, s.lineageHere))
	return append(lineages.routes(path, rest.View, "a lineage"),
		rest.JSON("POST "+path, rest.View, "Trace a FlowFile, or find more of its parents or children", func(r *rest.Request, in *lineageEntity) (_ *lineageEntity, err error) {
			if in.Lineage.Results, err = s.acrossNodes(r, call, in.Lineage.Request); err != nil {
				return nil, err
			}
			in.Lineage.Progress = finished(r)
			return lineages.keep(r, in.Lineage.Progress, in), nil
		}).Created(),
	)
}

var expansions = map[string]provenance.Direction{"PARENTS": provenance.Up, "CHILDREN": provenance.Down}

func (request *lineageRequest) expands() bool {
	_, does := expansions[request.Type]
	return does
}

// byEvent reports whether it takes the event to tell which FlowFile is meant.
func (request *lineageRequest) byEvent() bool {
	return request.EventID != 0 && (request.expands() || request.UUID == "")
}

func (request *lineageRequest) find(h *repo.History) (*provenance.Lineage, error) {
	if !request.expands() && request.Type != "FLOWFILE" || request.UUID == "" && request.EventID == 0 {
		return nil, rest.Errorf(http.StatusBadRequest, "A lineage needs a lineageRequestType of FLOWFILE, PARENTS or CHILDREN, and a uuid or an eventId.")
	}
	id, valid := component.ParseID(request.UUID)
	if !valid && request.UUID != "" {
		return nil, provenance.ErrUnknown
	}
	direction := expansions[request.Type]
	if request.byEvent() {
		e, err := provenance.Get(h, request.EventID)
		if err != nil {
			return nil, err
		}
		// The parents of a join are all its members, and the children of a fork all its pieces.
		id = e.File.ID
		if request.expands() {
			id = cmp.Or([]repo.Role{provenance.Up: repo.Merged, provenance.Down: repo.Parent}[direction].Who(&e.File), id)
		}
	}
	if request.expands() {
		return provenance.Expand(h, id, direction, request.After, expansion)
	}
	return provenance.Trace(h, id, provenance.Usual)
}

func (s inspector) lineageHere(r *rest.Request, q *lineageQuestion, h *repo.History) (_ *lineagePart, err error) {
	var found *provenance.Lineage
	d := s.describer(r, h)
	if q.Request == nil {
		bounds := provenance.Usual
		bounds.FlowFiles = q.Room
		found, err = provenance.Resume(h, q.From, bounds)
	} else {
		request := *q.Request
		if request.NodeID != "" && d.here.NodeID != "" && request.NodeID != d.here.NodeID {
			request.After = 0
		}
		found, err = request.find(h)
	}
	if err != nil {
		return nil, err
	}
	part := &lineagePart{Crossings: map[string]crossing{}}
	for i, life := range found.Lives {
		if part.Graph.addLife(d, life); i == 0 {
			part.Subject = life.ID.String()
		}
		part.noteEnds(d, life)
	}
	part.Graph.Errors = damage(h)
	return part, nil
}

// noteEnds notes where a life leads to other nodes.
func (p *lineagePart) noteEnds(d describer, life *provenance.Life) {
	if len(life.Events) == 0 && life.Followed[provenance.Up] {
		p.Ends[provenance.Up] = append(p.Ends[provenance.Up], life.ID)
	}
	for i := range life.Events {
		e := &life.Events[i]
		if role := engine.RoleOf(e.Component); role == engine.Sender && e.File.Event.Kind == component.EventSend {
			if p.Crossings[d.eventNode(e)] = (crossing{life.ID.String(), true}); life.Followed[provenance.Down] {
				p.Ends[provenance.Down] = append(p.Ends[provenance.Down], life.ID)
			}
		} else if role == engine.Receiver {
			p.Crossings[d.eventNode(e)] = crossing{FlowFile: e.File.Event.Related.String()}
		}
	}
}

// eventNode differs from node to node, as the ids of events do not.
func (d describer) eventNode(e *repo.Event) string {
	return strings.TrimSuffix(strconv.FormatInt(e.ID, 10)+"."+d.here.NodeID, ".")
}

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
		e.ID = d.eventNode(&life.Events[i])
		at := moment{uuid, e.EventTime, life.Events[i].Time.UnixMilli()}
		g.Nodes = append(g.Nodes, lineageNode{
			ID: e.ID, Type: "EVENT", moment: at, Origin: &e.Origin, Home: d.here, NiFiNodeID: d.here.NodeID, EventID: e.EventID, EventType: e.EventType,
			ParentUUIDs: e.ParentUUIDs, ChildUUIDs: e.ChildUUIDs, Relationship: e.Relationship, Ended: e.Ended,
		})
		if file.Filename = e.Filename; i == 0 {
			file.moment, file.Home, file.NiFiNodeID, g.Links = at, d.here, d.here.NodeID, append(g.Links, lineageLink{e.ID, uuid, at})
		} else {
			last, g.Links = e.ID, append(g.Links, lineageLink{last, e.ID, at})
		}
	}
	g.Nodes = append(g.Nodes, file)
	for _, parent := range life.Relatives[provenance.Up] {
		target := uuid
		if len(life.Events) > 0 {
			target = d.eventNode(&life.Events[0])
		}
		g.Links = append(g.Links, lineageLink{d.branchPoint(parent, life), target, file.moment})
	}
}

// branchPoint is the node of parent that child came from.
func (d describer) branchPoint(parent, child *provenance.Life) string {
	for i := range parent.Events {
		if e := &parent.Events[i]; repo.Merged.Who(&e.File) == child.ID {
			return d.eventNode(e)
		}
	}
	if len(child.Events) > 0 && len(parent.Events) > 0 {
		birth := &child.Events[0]
		// The parent has an event in the step that made the child, or in the one that was replayed.
		for i, e := range slices.Backward(parent.Events[1:]) {
			if e.Component == birth.Component && parent.Events[i].ID < birth.ID {
				return d.eventNode(&e)
			}
		}
	}
	return parent.ID.String()
}
