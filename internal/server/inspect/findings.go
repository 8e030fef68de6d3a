package inspect

import (
	"maps"
	"strconv"
	"time"

	"penstock/internal/server/nodes"
)

// findings is one node's part of a search.
type findings struct {
	Events []provenanceEvent
	More   bool
	Oldest time.Time
	Damage []string
}

// continuation has for each node the id that its next events lie below.
type continuation map[string]int64

func mergeFindings(parts nodes.Replies[*findings], request *searchRequest) *searchResults {
	_, zone := time.Now().Zone()
	results, next := &searchResults{Generated: clock(time.Now()), TimeOffset: 1000 * zone}, continuation{}
	maps.Copy(next, request.Continuation)
	results.Events = takeNewest(parts.Values, request.MaxResults)
	for _, e := range results.Events {
		next[e.NodeID] = e.EventID
	}
	var oldest time.Time
	for i, part := range parts.Values {
		if node := parts.From[i].ID; len(part.Events) > 0 {
			next[node], results.Continuation = part.Events[0].EventID+1, next
		} else if part.More {
			results.Continuation = next
		} else {
			next[node] = 1
		}
		if !part.Oldest.IsZero() && (oldest.IsZero() || part.Oldest.Before(oldest)) {
			oldest, results.OldestEvent = part.Oldest, part.Oldest.Local().Format(searchDate)
		}
		parts.Note(i, part.Damage...)
	}
	results.TotalCount, results.Errors = len(results.Events), parts.Failures
	if results.Total = strconv.Itoa(results.TotalCount); results.Continuation != nil {
		results.Total += "+"
	}
	return results
}

// takeNewest takes events out of the parts, and keeps each node's order. It stops where a node has more than it sent.
func takeNewest(parts []*findings, most int) []provenanceEvent {
	taken := []provenanceEvent{}
	for len(taken) < most {
		var newest *findings
		for _, part := range parts {
			if len(part.Events) == 0 && part.More {
				return taken
			} else if len(part.Events) > 0 && (newest == nil || part.Events[0].EventTimestamp > newest.Events[0].EventTimestamp) {
				newest = part
			}
		}
		if newest == nil {
			break
		}
		taken, newest.Events = append(taken, newest.Events[0]), newest.Events[1:]
	}
	return taken
}
