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
		// Shared is set for a processor that only the primary node runs.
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
	const get, clear = "GET /processors/{id}/state", "POST /processors/{id}/state/clear-requests"
	getting, clearing := nodes.Offer(s.nodes, get, rest.ReadData, s.state), nodes.Offer(s.nodes, clear, rest.Operate, s.clearState)
	return []rest.Route{
		rest.JSON(get, rest.ReadData, "Get what a processor remembers", func(r *rest.Request, _ *rest.None) (*componentStateEntity, error) {
			reply, _, err := s.askState(r, getting)
			return reply, err
		}),
		rest.JSON(clear, rest.Operate, "Make a processor forget all that it remembers", func(r *rest.Request, _ *rest.None) (*componentStateEntity, error) {
			// In NiFi, a body names the entries to keep.
			var keep componentStateEntity
			if _ = rest.Decode(nil, r, &keep); len(keep.State.Local.Entries)+len(cmp.Or(keep.State.Shared, &stateMap{}).Entries) > 0 {
				return nil, rest.Errorf(http.StatusBadRequest, "The state can only be cleared whole; send no entries.")
			}
			reply, parts, err := s.askState(r, clearing)
			return reply, cmp.Or(err, parts.Incomplete("The state was cleared"))
		}),
	}
}

// askState makes a call of the nodes that run the processor, and merges the states that it leaves.
func (s inspector) askState(r *rest.Request, call nodes.Call[rest.None, stateMap]) (_ *componentStateEntity, parts nodes.Replies[stateMap], _ error) {
	item, err := r.Find(s.Now().Index, live.Processor)
	if err != nil {
		return nil, parts, err
	}
	members, err := s.nodes.Running(item)
	if err == nil {
		parts, err = call.Ask(r, members, nil)
	}
	state := componentState{ComponentID: item.UUID, Local: stateMap{Scope: "LOCAL", Entries: []stateEntry{}}, Errors: parts.Failures}
	merged := &state.Local
	if s.nodes.OnPrimary(item) {
		merged = &stateMap{Scope: "CLUSTER"}
		state.Shared = merged
	}
	var lines [][]stateEntry
	for _, part := range parts.Values {
		merged.Total, lines = merged.Total+part.Total, append(lines, part.Entries)
	}
	merged.Entries = inTurns(lines, mostEntries)
	return &componentStateEntity{state}, parts, err
}

// stateful is the processor of the path, if its state on this node counts.
func (s inspector) stateful(r *rest.Request) (*live.Item, error) {
	item, err := r.Find(s.Now().Index, live.Processor)
	if err != nil {
		return nil, err
	}
	return item, s.nodes.CheckLeads(item)
}

func (s inspector) state(r *rest.Request, _ *rest.None) (own stateMap, _ error) {
	item, err := s.stateful(r)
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

// clearState on the primary is copied to etcd, as any change of its state is.
func (s inspector) clearState(r *rest.Request, _ *rest.None) (none stateMap, _ error) {
	item, err := s.stateful(r)
	if err != nil {
		return none, err
	}
	return none, withStatus(s.Engine().Aside(item.Path, func() error {
		txn := s.Repo().Worker(item.Path).Begin()
		txn.EachState(func(key string, _ []byte) { txn.SetState(key, nil) })
		if err := txn.Commit(); err != nil {
			txn.Rollback()
			return err
		}
		return cmp.Or(s.Repo().Sync(), s.nodes.CheckLeads(item)) // it may have waited past its lease
	}))
}
