package engine

import (
	"math"

	"penstock/component"
	"penstock/repo"
)

// connection is a queue between two stations. A retry queue has no from.
type connection struct {
	queue    *repo.Queue
	from, to *station
	limit    repo.Load
	// looping says that FlowFiles can come back round to from.
	looping bool
	// arranger is nil for a queue that is first in, first out and has no expiry.
	arranger *arranger
	// link is set if the connection is balanced. Then to is its sender.
	link *component.Link
}

var unlimited = repo.Load{Count: math.MaxInt, Bytes: math.MaxInt64}

func least(a, b repo.Load) repo.Load {
	return repo.Load{Count: min(a.Count, b.Count), Bytes: min(a.Bytes, b.Bytes)}
}

func less(a, b repo.Load) repo.Load {
	return repo.Load{Count: a.Count - b.Count, Bytes: a.Bytes - b.Bytes}
}

func isRoom(room repo.Load) bool { return room.Count > 0 && room.Bytes > 0 }

func waiting(q *repo.Queue) repo.Load { return less(q.Load()) }

// room counts what waits for a retry at the far end too, as that came through here.
func (c *connection) room() repo.Load {
	return less(c.limit, sum(waiting(c.queue), waiting(c.to.retries)))
}

// allowance is how much a runner may take before back pressure. A full connection in
// a loop holds back only what would enter the loop; else the loop could never empty.
type allowance struct{ entering, circling repo.Load }

func (w *wiring) allowance() allowance {
	circling := unlimited
	for _, out := range w.outputs {
		if !out.looping {
			circling = least(circling, out.room())
		}
	}
	entering := circling
	for _, c := range w.circuit {
		entering = least(entering, c.room())
	}
	return allowance{entering, circling}
}

func (a allowance) from(in *connection) repo.Load {
	if in.looping {
		return a.circling
	}
	return a.entering
}
