package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"penstock/internal/flow"
)

const (
	// settling is how long Apply waits for processors to stop, and then to start. Slower ones go on behind it.
	settling = 2 * time.Second
	// stepPatience is how long Aside waits for a step to end.
	stepPatience = 10 * time.Second
)

// ErrBusy says that a processor is in the middle of a long step.
var ErrBusy = errors.New("is still in the middle of a step; wait, or stop and terminate it")

// Apply changes the running flow to graph. A processor whose fingerprint or state differs finishes its
// step and is then replaced; the others only see their new routes. Calls must not overlap.
func (e *Engine) Apply(graph *flow.Graph) {
	stations, plan := e.plan(graph)
	e.mu.Lock()
	e.changing, e.offers = e.changing+1, graph.Offers()
	var leaving, starting []chan struct{}
	for _, st := range e.stations {
		w, c := plan[st], st.crew
		// One that was told to leave before has been waited for then.
		if st.removed = w == nil; c != nil && c.leaving.Err() == nil && (st.removed || !c.suits(w.node)) {
			c.leave()
			leaving = append(leaving, c.gone)
		}
		e.staff(st)
	}
	e.install(stations, plan)
	e.mu.Unlock()
	e.Nudge()

	// All stop before any starts, as one may take over the port of another.
	await(settling, leaving)
	e.mu.Lock()
	e.changing--
	for _, st := range e.stations {
		if e.staff(st); st.crew != nil {
			starting = append(starting, st.crew.tried)
		}
	}
	e.mu.Unlock()
	await(settling, starting)
}

func (c *crew) suits(node *flow.Node) bool {
	if c.single {
		return node.Fingerprint == c.node.Fingerprint && node.Tasks == 0 && node.Ready
	}
	return node.Fingerprint == c.node.Fingerprint && node.Tasks > 0
}

// install needs e.mu.
func (e *Engine) install(stations []*station, plan map[*station]*wiring) {
	e.stations = stations
	for _, st := range stations {
		e.byID[st.id], st.removed = st, false
		if old, node := st.wiring.Swap(plan[st]), plan[st].node; old == nil || old.node.Fingerprint != node.Fingerprint || node.Tasks == 0 {
			st.duty = duty{}
		}
	}
	e.installArrangers(plan)
}

// Nudge has every processor look at its queues, after something else has changed them.
func (e *Engine) Nudge() {
	for _, st := range e.allStations() {
		e.nudge(st)
	}
}

func (e *Engine) allStations() []*station {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stations
}

// Aside calls f while a processor is at rest, with what it held back in its queues. An unknown id is at rest.
func (e *Engine) Aside(id string, f func() error) error { return e.AsideAll([]string{id}, f) }

// AsideAll is Aside for several processors.
func (e *Engine) AsideAll(ids []string, f func() error) error {
	var stations []*station
	var crews []*crew
	var leaving []chan struct{}
	e.mu.Lock()
	for _, id := range ids {
		if st := e.byID[id]; st != nil {
			if stations, st.asides = append(stations, st), st.asides+1; st.crew != nil {
				st.crew.leave()
				crews, leaving = append(crews, st.crew), append(leaving, st.crew.gone)
			}
		}
	}
	e.mu.Unlock()
	defer e.resume(stations)
	if !await(stepPatience, leaving) {
		busy := max(0, slices.IndexFunc(crews, func(c *crew) bool { return c.stepping.Load() > 0 }))
		return fmt.Errorf("%s %w", crews[busy].node.Key, ErrBusy)
	}
	return f()
}

func (e *Engine) resume(stations []*station) {
	var starting []chan struct{}
	e.mu.Lock()
	for _, st := range stations {
		if st.asides--; !st.removed {
			if e.staff(st); st.crew != nil {
				starting = append(starting, st.crew.tried)
			}
		}
	}
	e.mu.Unlock()
	e.Nudge()
	await(settling, starting)
}

// RunOnce lets a stopped processor take one FlowFile, or as many as it needs for a result; a source takes
// one batch. It waits a moment for that to be done.
func (e *Engine) RunOnce(id string) error {
	c, err := e.employOnce(id)
	if err == nil {
		await(settling, []chan struct{}{c.gone})
	}
	return err
}

func (e *Engine) employOnce(id string) (*crew, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	st := e.byID[id]
	if st == nil || st.removed || !e.running {
		return nil, fmt.Errorf("the running flow has no processor %s", id)
	}
	switch node := st.wiring.Load().node; {
	case !node.Ready:
		return nil, fmt.Errorf("%s is disabled or not valid, so it cannot run", node.Key)
	case !e.allows(node):
		return nil, fmt.Errorf("%s does not run on this node now", node.Key)
	case node.Tasks > 0:
		return nil, fmt.Errorf("%s is running; stop it first", node.Key)
	case st.crew != nil || st.asides > 0:
		return nil, fmt.Errorf("%s %w", node.Key, ErrBusy)
	}
	e.employ(e.newCrew(st, true))
	return st.crew, nil
}

// Terminate breaks off the steps that a processor is in. They are undone, and their FlowFiles stay queued.
func (e *Engine) Terminate(id string) {
	e.mu.Lock()
	var gone []chan struct{}
	if st := e.byID[id]; st != nil && st.crew != nil {
		st.crew.terminate()
		gone = append(gone, st.crew.gone)
	}
	e.mu.Unlock()
	await(settling, gone)
}
