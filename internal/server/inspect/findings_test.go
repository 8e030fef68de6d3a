package inspect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"penstock/internal/cluster"
	"penstock/internal/server/nodes"
)

func TestPagesHaveEveryNodesEventsOnceAndInOrder(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		members := []cluster.Member{{ID: "a"}, {ID: "b"}, {ID: "c"}}
		kept := map[string][]provenanceEvent{}
		var want, got []string
		for i := range random.IntN(40) {
			node := members[random.IntN(len(members))].ID
			e := provenanceEvent{EventID: int64(len(kept[node]) + 1), EventTimestamp: fmt.Sprintf("%03d", i), Home: nodes.Home{NodeID: node}}
			kept[node], want = slices.Insert(kept[node], 0, e), slices.Insert(want, 0, e.EventTimestamp)
		}
		for request, more := (&searchRequest{MaxResults: 1 + random.IntN(8)}), true; more; more = request.Continuation != nil {
			parts := nodes.Replies[*findings]{From: members}
			for _, m := range members {
				before := request.Continuation[m.ID]
				left := slices.DeleteFunc(slices.Clone(kept[m.ID]), func(e provenanceEvent) bool { return before != 0 && e.EventID >= before })
				sent := min(len(left), 1+random.IntN(request.MaxResults)) // a reply's size may end it early
				parts.Values = append(parts.Values, &findings{Events: left[:sent], More: sent < len(left)})
			}
			results := mergeFindings(parts, request)
			for _, e := range results.Events {
				got = append(got, e.EventTimestamp)
			}
			request.Continuation = results.Continuation
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}
