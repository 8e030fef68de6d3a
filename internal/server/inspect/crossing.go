package inspect

import (
	"cmp"
	"maps"
	"slices"

	"penstock/component"
	"penstock/internal/cluster"
	"penstock/internal/provenance"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
)

type (
	// lineageQuestion is a client's Request, or else goes on From where other nodes' parts ended, with Room for more FlowFiles.
	lineageQuestion struct {
		Request *lineageRequest
		From    [2][]component.ID
		Room    int
	}
	// lineagePart is what one node knows of a lineage.
	lineagePart struct {
		Subject string
		Graph   lineageGraph
		// Ends has, by direction, the FlowFiles that other nodes may know more of.
		Ends [2][]component.ID
		// Crossings is by the id of an event's node in the graph.
		Crossings map[string]crossing
	}
	// crossing is an event that sent a FlowFile over a balanced connection, or that received it.
	crossing struct {
		FlowFile string
		Sent     bool
	}
)

// stitching joins the parts of a lineage.
type stitching struct {
	graph     *lineageGraph
	places    map[string]int
	crossings map[string]crossing
	flowFiles int
	// ends are those that have yet to be asked about.
	ends  [2][]component.ID
	asked [2]map[component.ID]bool
}

// acrossNodes asks all nodes, and again for each balanced connection that the lineage crosses.
func (s inspector) acrossNodes(r *rest.Request, call nodes.Call[lineageQuestion, *lineagePart], request lineageRequest) (*lineageGraph, error) {
	members := s.nodes.All()
	if request.byEvent() && len(members) > 1 {
		home, err := s.finder.Find(r, nodes.Place{NodeID: request.NodeID, Event: &request.EventID})
		if err != nil {
			return nil, err
		}
		first, err := call.Ask(r, home, &lineageQuestion{Request: &request})
		if err != nil {
			return nil, err
		}
		request.UUID, request.EventID, request.NodeID = first.Values[0].Subject, 0, home[0].ID
	}
	whole := &stitching{
		graph:  &lineageGraph{Nodes: []lineageNode{}, Links: []lineageLink{}, Errors: []string{}},
		places: map[string]int{}, crossings: map[string]crossing{}, asked: [2]map[component.ID]bool{{}, {}},
	}
	if subject, valid := component.ParseID(request.UUID); valid {
		whole.asked[provenance.Up][subject], whole.asked[provenance.Down][subject] = true, true
	}
	for question := (&lineageQuestion{Request: &request}); ; {
		parts, err := call.Ask(r, members, question)
		if err != nil {
			return nil, err
		}
		whole.add(parts)
		members = slices.DeleteFunc(members, func(m cluster.Member) bool { return slices.Contains(parts.Failed, m) })
		ends := len(whole.ends[provenance.Up]) + len(whole.ends[provenance.Down])
		if ends == 0 || s.nodes.Node() == nil {
			return whole.finish(), nil
		}
		// With no room, nodes only say which ends have more.
		if question, whole.ends = (&lineageQuestion{From: whole.ends}), [2][]component.ID{}; !request.expands() {
			sharers := min(ends, len(members))
			question.Room = max(0, provenance.Usual.FlowFiles-whole.flowFiles+sharers-1) / sharers
		}
	}
}

func (s *stitching) add(parts nodes.Replies[*lineagePart]) {
	for i, part := range parts.Values {
		for _, node := range part.Graph.Nodes {
			s.addNode(node)
		}
		s.graph.Links = append(s.graph.Links, part.Graph.Links...)
		maps.Copy(s.crossings, part.Crossings)
		for direction, ids := range part.Ends {
			for _, id := range ids {
				if !s.asked[direction][id] {
					s.asked[direction][id], s.ends[direction] = true, append(s.ends[direction], id)
				}
			}
		}
		parts.Note(i, part.Graph.Errors...)
	}
	for _, failure := range parts.Failures {
		if !slices.Contains(s.graph.Errors, failure) {
			s.graph.Errors = append(s.graph.Errors, failure)
		}
	}
}

// addNode prefers a FlowFile as the node that has its events knows it.
func (s *stitching) addNode(node lineageNode) {
	at, known := s.places[node.ID]
	if !known {
		if s.places[node.ID], s.graph.Nodes = len(s.graph.Nodes), append(s.graph.Nodes, node); node.Origin == nil {
			s.flowFiles++
		}
		return
	}
	kept := &s.graph.Nodes[at]
	if kept.Millis == 0 && node.Millis != 0 {
		*kept, node = node, *kept
	}
	kept.MoreParents, kept.MoreChildren = cmp.Or(kept.MoreParents, node.MoreParents), cmp.Or(kept.MoreChildren, node.MoreChildren)
}

// finish has what was received follow from the event that sent it.
func (s *stitching) finish() *lineageGraph {
	senders, linked := map[string]string{}, map[[2]string]bool{}
	for _, node := range s.graph.Nodes {
		if c := s.crossings[node.ID]; c.Sent {
			senders[c.FlowFile] = node.ID
		}
	}
	links := s.graph.Links[:0]
	for _, link := range s.graph.Links {
		if c, crossed := s.crossings[link.TargetID]; crossed && !c.Sent {
			link.SourceID = cmp.Or(senders[link.SourceID], link.SourceID)
		}
		if ends := [2]string{link.SourceID, link.TargetID}; !linked[ends] {
			linked[ends], links = true, append(links, link)
		}
	}
	s.graph.Links = links
	return s.graph
}
