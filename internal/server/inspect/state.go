package inspect

import (
	"cmp"
	"net/http"
	"strings"

	"penstock/internal/live"
	"penstock/internal/provenance"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
)

// mostEntries is NiFi's number.
const mostEntries = 500

type (
	componentStateEntity struct {
		State componentState `json:"componentState"`
	}
	componentState struct {
		ComponentID string   `json:"componentId"`
		Local       stateMap `json:"localState"`
		// Shared is set for a processor that only the primary node runs, and for the cache of a cluster.
		Shared *stateMap `json:"clusterState,omitempty"`
		// Errors, which NiFi lacks, names the nodes that are left out.
		Errors []string `json:"errors,omitempty"`
		// CanDropKeys is false, as a processor's entries may depend on each other.
		CanDropKeys bool `json:"dropStateKeySupported"`
	}
	stateMap struct {
		Scope   string       `json:"scope"`
		Total   int          `json:"totalEntryCount"`
		Entries []stateEntry `json:"state"`
	}
	stateEntry struct {
		Key   string `json:"key"`
		Value string `json:"value"`
		nodes.Home
	}
)

func (s inspector) stateRoutes() []rest.Route {
	const get = "GET /processors/{id}/state"
	call := nodes.Offer(s.nodes, get, rest.ReadData, s.stateHere)
	return []rest.Route{
		rest.JSON(get, rest.ReadData, "Get what a processor remembers", func(r *rest.Request, _ *rest.None) (*componentStateEntity, error) {
			return s.state(r, call)
		}),
		rest.JSON("POST /processors/{id}/state/clear-requests", rest.Operate, "Make a processor forget all that it remembers", s.clearState),
		rest.JSON("GET /controller-services/{id}/state", rest.ReadData, "Get the entries of the cache that a service names", s.cache),
		rest.JSON("POST /controller-services/{id}/state/clear-requests", rest.Operate, "Empty the cache that a service names", s.clearCache),
	}
}

func noState(item *live.Item) *componentStateEntity {
	return &componentStateEntity{componentState{ComponentID: item.UUID, Local: stateMap{Scope: "LOCAL", Entries: []stateEntry{}}}}
}

// state merges that of the nodes that run the processor.
func (s inspector) state(r *rest.Request, call nodes.Call[rest.None, stateMap]) (*componentStateEntity, error) {
	item, err := r.Find(s.Now().Index, live.Processor)
	if err != nil {
		return nil, err
	}
	members, err := s.nodes.Running(item)
	if err != nil {
		return nil, err
	}
	parts, err := call.Ask(r, members, nil)
	reply := noState(item)
	merged := &reply.State.Local
	if s.nodes.OnPrimary(item) {
		merged = &stateMap{Scope: "CLUSTER"}
		reply.State.Shared = merged
	}
	var lines [][]stateEntry
	for _, part := range parts.Values {
		merged.Total, lines = merged.Total+part.Total, append(lines, part.Entries)
	}
	merged.Entries, reply.State.Errors = inTurns(lines, mostEntries), parts.Failures
	return reply, err
}

func (s inspector) stateHere(r *rest.Request, _ *rest.None) (own stateMap, _ error) {
	item, err := r.Find(s.Now().Index, live.Processor)
	if err == nil {
		err = s.nodes.CheckLeads(item)
	}
	if err != nil {
		return own, err
	}
	here, txn := s.nodes.Here(), s.Repo().Worker(item.Path).Begin()
	defer txn.Rollback()
	txn.EachState(func(key string, value []byte) {
		if own.Total++; own.Total <= mostEntries {
			own.Entries = append(own.Entries, stateEntry{provenance.Text(key), strings.Clone(shortened(string(value))), here})
		}
	})
	return own, withStatus(txn.Err())
}

func (s inspector) clearState(r *rest.Request, _ *rest.None) (*componentStateEntity, error) {
	item, err := r.Find(s.Now().Index, live.Processor)
	if err != nil {
		return nil, err
	}
	if err := keepsNothing(r); err != nil {
		return nil, err
	}
	return noState(item), withStatus(s.ClearState(r.User.Name, item.Path))
}

// keepsNothing refuses a body that names entries to keep, as NiFi's may.
func keepsNothing(r *rest.Request) error {
	var keep componentStateEntity
	if _ = rest.Decode(nil, r, &keep); len(keep.State.Local.Entries)+len(cmp.Or(keep.State.Shared, &stateMap{}).Entries) > 0 {
		return rest.Errorf(http.StatusBadRequest, "The state can only be cleared whole; send no entries.")
	}
	return nil
}
