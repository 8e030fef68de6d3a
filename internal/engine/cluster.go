package engine

import (
	"slices"
	"strings"
	"time"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/repo"
)

// prefetch is how much of a balanced connection a node takes ahead. The rest stays where other nodes can take it over.
var prefetch = repo.Load{Count: 512, Bytes: 64 << 20}

// The two ends of a balanced connection.
const (
	Sender   = "sender"
	Receiver = "receiver"
)

// EndOf is the id by which provenance knows the Sender or the Receiver of a balanced queue.
func EndOf(queue repo.QueueID, role string) string { return queue.String() + " (" + role + ")" }

// RoleOf is the role in an id that EndOf has made, and empty for any other.
func RoleOf(id string) string {
	for _, role := range []string{Sender, Receiver} {
		if strings.HasSuffix(id, " ("+role+")") {
			return role
		}
	}
	return ""
}

// cutLinks puts a sender at the end of each balanced connection. Its receiver feeds the destination's own queue,
// which is read whatever becomes of the connection. Loops have been found by then.
func (e *Engine) cutLinks(graph *flow.Graph, stations []*station, plan map[*station]*wiring) (carriers []*station) {
	add := func(c *connection, role string, source, runs bool, build func(component.Link) component.Processor) (*station, *wiring) {
		id, link := EndOf(c.queue.ID, role), *c.link
		node := &flow.Node{
			ID: id, Key: plan[c.from].node.Key, Spec: &component.Spec{Type: role, Source: source, RunsAhead: source}, Yield: time.Second,
			Fingerprint: graph.CarrierFingerprint.With(link), Make: func() (component.Processor, error) { return build(link), nil },
		}
		if runs {
			node.Tasks = 1
		}
		st := e.stationFor(id)
		carriers, plan[st] = append(carriers, st), &wiring{node: node, serves: c.from, exits: []*exit{
			{name: component.Success}, {name: component.Failure, parking: e.repo.Queue(repo.QueueID{From: id, Relationship: component.Failure})},
		}}
		return st, plan[st]
	}
	for _, to := range stations {
		var local []*connection
		for _, c := range plan[to].inputs {
			if c.link == nil {
				local = append(local, c)
				continue
			}
			sender, sending := add(c, Sender, false, true, graph.Carrier.Sender)
			c.to, sending.inputs = sender, []*connection{{queue: sender.retries, to: sender}, c}
			receiver, receiving := add(c, Receiver, true, plan[to].node.Tasks > 0, graph.Carrier.Receiver)
			receiving.outputs = []*connection{{queue: to.retries, from: receiver, to: to, limit: prefetch}}
			receiving.exits[0].connections, plan[to].receivers = receiving.outputs, append(plan[to].receivers, receiver)
			receiving.node.Key, receiving.serves = plan[to].node.Key, to
			// The destination's own queue counts as part of its loop, so it is the receiver that a full loop must hold back.
			if !c.looping {
				receiving.circuit = plan[to].circuit
			}
		}
		plan[to].inputs = local
	}
	return carriers
}

// Lead lets the processors with these ids run as the primary node's, until a time. No step of theirs begins after it.
func (e *Engine) Lead(ids map[string]bool, until time.Time) {
	e.restaff(func() { e.led, e.ledUntil = ids, until })
}

// Leads reports whether a processor may run here as the primary node's.
func (e *Engine) Leads(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.led[id] && time.Now().Before(e.ledUntil)
}

// Drain stops, or starts again, all that brings FlowFiles to this node.
func (e *Engine) Drain(draining bool) { e.restaff(func() { e.draining = draining }) }

// Shut reports whether the node is draining, and all that brings FlowFiles to it has ended.
func (e *Engine) Shut() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.draining && !slices.ContainsFunc(e.stations, func(st *station) bool { return st.crew != nil && !e.allows(st.crew.node) })
}

// Flush has one processor pass on what it holds in bins, if all are at rest.
func (e *Engine) Flush() {
	if _, _, holder := e.survey(); holder != nil {
		holder.drain()
	}
}

func (e *Engine) restaff(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	for _, st := range e.stations {
		if c := st.crew; c != nil && !e.allows(c.node) {
			c.leave()
		}
		e.staff(st)
	}
}

// allows reports whether a node may run on this machine now. The caller holds e.mu.
func (e *Engine) allows(node *flow.Node) bool {
	if e.Clustered && node.Primary && (!e.led[node.ID] || time.Now().After(e.ledUntil)) {
		return false
	}
	return !e.draining || !node.Spec.Source && !node.Polled
}
