package inspect

import (
	"net/http"
	"strings"

	"penstock/internal/live"
	"penstock/internal/provenance"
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
	}
)

func (s inspector) stateRoutes() []rest.Route {
	return []rest.Route{
		rest.JSON("GET /processors/{id}/state", rest.ReadData, "Get what a processor remembers", s.state),
		rest.JSON("POST /processors/{id}/state/clear-requests", rest.Operate, "Make a processor forget all that it remembers", s.clearState),
	}
}

func noState(item *live.Item) *componentStateEntity {
	return &componentStateEntity{componentState{ComponentID: item.UUID, Local: stateMap{Scope: "LOCAL", Entries: []stateEntry{}}}}
}

func (s inspector) state(r *rest.Request, _ *rest.None) (*componentStateEntity, error) {
	item, err := r.Find(s.Now().Index, live.Processor)
	if err != nil {
		return nil, err
	}
	reply, txn := noState(item), s.Repo().Worker(item.Path).Begin()
	defer txn.Rollback()
	local := &reply.State.Local
	txn.EachState(func(key string, value []byte) {
		if local.Total++; local.Total <= mostEntries {
			local.Entries = append(local.Entries, stateEntry{provenance.Text(key), strings.Clone(shortened(string(value)))})
		}
	})
	return reply, withStatus(txn.Err())
}

func (s inspector) clearState(r *rest.Request, _ *rest.None) (*componentStateEntity, error) {
	item, err := r.Find(s.Now().Index, live.Processor)
	if err != nil {
		return nil, err
	}
	// In NiFi, a body names the entries to keep.
	var keep componentStateEntity
	if _ = rest.Decode(nil, r, &keep); len(keep.State.Local.Entries) > 0 {
		return nil, rest.Errorf(http.StatusBadRequest, "The state can only be cleared whole; send no entries.")
	}
	return noState(item), withStatus(s.Engine().Aside(item.Path, func() error {
		txn := s.Repo().Worker(item.Path).Begin()
		txn.EachState(func(key string, _ []byte) { txn.SetState(key, nil) })
		if err := txn.Commit(); err != nil {
			txn.Rollback()
			return err
		}
		return s.Repo().Sync()
	}))
}
