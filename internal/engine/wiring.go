package engine

import (
	"maps"
	"slices"
	"sync/atomic"

	"penstock/internal/flow"
	"penstock/repo"
)

// station is a node of the flow. It lasts for as long as the flow has its id, whatever else changes.
type station struct {
	id      string
	retries *repo.Queue
	// wiring is replaced whole by a change of the flow. A step keeps the one that it began with.
	wiring   atomic.Pointer[wiring]
	counters counters

	// What follows is guarded by engine.mu.
	crew *crew
	// removed says that the flow no longer has the node; asides counts those who need it at rest.
	removed bool
	asides  int
	// duty is where the last crew stood in its schedule, if it only left for a rest.
	duty duty
}

// wiring is a station's place in one version of the flow.
type wiring struct {
	node *flow.Node
	// inputs starts with the retries, unless the node takes no input.
	inputs  []*connection
	outputs []*connection
	exits   []*exit
	// circuit is the connections of the loop that the station is in, if any.
	circuit []*connection
	// rank is higher for a station than for any before it, loops aside.
	rank int
	// receivers bring it FlowFiles from other nodes. A sender or receiver serves a station of the flow.
	receivers []*station
	serves    *station
}

// exit is a relationship's connections, or its parking queue, or neither.
type exit struct {
	name        string
	connections []*connection
	parking     *repo.Queue
	retry       *flow.Retry
}

// plan wires a graph, with the stations that there are already. Nothing sees it yet.
func (e *Engine) plan(graph *flow.Graph) (stations []*station, plan map[*station]*wiring) {
	byID := map[string]*station{}
	plan = map[*station]*wiring{}
	for _, node := range graph.Nodes {
		st := e.stationFor(node.ID)
		stations, byID[node.ID], plan[st] = append(stations, st), st, &wiring{node: node}
		if !node.Spec.Source {
			plan[st].inputs = []*connection{{queue: st.retries, to: st, looping: true}}
		}
	}
	for _, from := range stations {
		w := plan[from]
		for _, name := range slices.Sorted(maps.Keys(w.node.Exits)) {
			declared, id := w.node.Exits[name], repo.QueueID{From: from.id, Relationship: name}
			x := &exit{name: name, retry: declared.Retry}
			if w.exits = append(w.exits, x); declared.Parks {
				x.parking = e.repo.Queue(id)
			}
			for _, target := range declared.Connections {
				id.To = target.To.ID
				c := &connection{queue: e.repo.Queue(id), from: from, to: byID[id.To], limit: target.Limit, link: target.Link}
				c.arranger = e.arranger(c, target)
				x.connections, w.outputs, plan[c.to].inputs = append(x.connections, c), append(w.outputs, c), append(plan[c.to].inputs, c)
			}
		}
	}
	findLoops(stations, plan)
	return append(stations, e.cutLinks(graph, stations, plan)...), plan
}

func (e *Engine) stationFor(id string) *station {
	e.mu.Lock()
	defer e.mu.Unlock()
	if st := e.byID[id]; st != nil {
		return st
	}
	return &station{id: id, retries: e.repo.Queue(repo.RetryQueue(id))}
}

// findLoops sets circuits and ranks from the strongly connected components, by Kosaraju's two passes.
func findLoops(stations []*station, plan map[*station]*wiring) {
	var finished []*station
	seen := map[*station]bool{}
	var forward func(*station)
	forward = func(st *station) {
		if !seen[st] {
			seen[st] = true
			for _, out := range plan[st].outputs {
				forward(out.to)
			}
			finished = append(finished, st)
		}
	}
	for _, st := range stations {
		forward(st)
	}
	circuits := make([][]*connection, len(finished)+1)
	var backward func(*station, int)
	backward = func(st *station, rank int) {
		plan[st].rank = rank
		for _, in := range plan[st].inputs {
			if in.from != nil && plan[in.from].rank == 0 {
				backward(in.from, rank)
			}
			if in.from != nil && plan[in.from].rank == rank {
				in.looping, circuits[rank] = true, append(circuits[rank], in)
			}
		}
	}
	for i, st := range slices.Backward(finished) {
		if plan[st].rank == 0 {
			backward(st, len(finished)-i)
		}
	}
	for _, w := range plan {
		w.circuit = circuits[w.rank]
	}
}

// nudge has a station's runners look at their queues again.
func (e *Engine) nudge(st *station) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, r := range st.runners() {
		r.woken = true
		raise(r.alarm)
	}
}

// runners needs engine.mu.
func (st *station) runners() []*runner {
	if st.crew == nil {
		return nil
	}
	return st.crew.runners
}

// nudgeFeeders follows a change that may have ended back pressure.
func (e *Engine) nudgeFeeders(st *station) {
	w := st.wiring.Load()
	for _, receiver := range w.receivers {
		e.nudge(receiver)
	}
	for _, c := range w.circuit {
		if from := c.from.wiring.Load(); from != nil { // nil while a change is being installed
			for _, receiver := range from.receivers {
				e.nudge(receiver)
			}
		}
	}
	for _, connections := range [][]*connection{w.inputs, w.circuit} {
		for _, c := range connections {
			if c.from != nil {
				e.nudge(c.from)
			}
		}
	}
}

func (w *wiring) isSource() bool { return w.node.Spec.Source || w.node.Polled }
