package engine

import (
	"fmt"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/repo"
)

// RetryRelationship is what provenance records for a FlowFile that goes back to its processor.
const RetryRelationship = "(retry)"

const retryCountPrefix = "retry.count."

// retries says how many f has had, and whether x gives it another.
func (r *runner) retries(f *component.FlowFile, x *exit) (done int, again bool) {
	done, _ = strconv.Atoi(f.Get(retryCountPrefix + r.node.ID))
	done = max(done, 0)
	return done, x.retry != nil && done < x.retry.Times
}

func (r *runner) fate(f *component.FlowFile, relationship string) component.Fate {
	for _, x := range r.wiring.exits {
		if x.name != relationship {
			continue
		}
		if _, again := r.retries(f, x); again {
			return component.Retried
		} else if len(x.connections) == 0 && x.parking != nil {
			return component.Parked
		}
	}
	return component.Routed
}

// retry hands f to the processor again, as it came in, unless it has had its retries.
func (s *session) retry(f *component.FlowFile, x *exit) bool {
	r := s.runner
	counter := retryCountPrefix + r.node.ID
	done, again := r.retries(f, x)
	if !again {
		if done > 0 {
			f.Attributes = f.Attributes.Without(func(a component.Attribute) bool { return a.Name == counter })
		}
		return false
	}
	wait := max(x.retry.BackOff, leastPenalty)
	for i := 0; i < done && wait < x.retry.MaxBackOff; i++ {
		wait = min(2*wait, x.retry.MaxBackOff)
	}
	cause := f.Get(component.AttrErrorMessage)
	// Restore clears the event, except of a FlowFile that this step made.
	if s.txn.Restore(f); f.Event.Kind != component.EventRoute && f.Event.Kind != component.EventClone && x.name != component.Failure {
		s.txn.Abort(fmt.Errorf("retry: %s carries what this processor makes, which it would take for new input; remove that retry", x.name))
	}
	f.Set(counter, strconv.Itoa(done+1))
	f.Event.Detail = strings.TrimSuffix(x.name+": "+cause, ": ")
	s.txn.Put(f, repo.Destination{Relationship: RetryRelationship, Queue: r.station.retries, Penalty: wait})
	if s.retried++; s.retried == 1 {
		r.warn("will retry", "file", f.Get(component.AttrFilename), "in", wait, "after", f.Event.Detail)
	}
	return true
}
