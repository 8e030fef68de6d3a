package inspect

import (
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/provenance"
	"penstock/internal/server/rest"
)

// findCache returns no name for a service that keeps no cache.
func (s inspector) findCache(r *rest.Request) (item *live.Item, name string, err error) {
	now := s.Now()
	if item, err = r.Find(now.Index, live.ControllerService); err != nil {
		return nil, "", err
	}
	if item.State() != flow.Running || len(item.Problems) > 0 {
		return nil, "", live.Refuse("%s is disabled or not valid, so it names no cache; enable it first.", item.Name())
	}
	return item, now.Graph.Caches[item.Component], nil
}

func (s inspector) cache(r *rest.Request, _ *rest.None) (*componentStateEntity, error) {
	item, name, err := s.findCache(r)
	if err != nil {
		return nil, err
	}
	reply := noState(item)
	if name == "" {
		return reply, nil
	}
	shown := &reply.State.Local
	if s.nodes.Node() != nil {
		shown = &stateMap{Scope: "CLUSTER", Entries: []stateEntry{}}
		reply.State.Shared = shown
	}
	entries, total, err := s.Engine().Caches.List(r.Context(), name, "", mostEntries)
	shown.Total = int(total)
	for _, e := range entries {
		shown.Entries = append(shown.Entries, stateEntry{Key: provenance.Text(e.Key), Value: shortened(string(e.Value))})
	}
	return reply, withStatus(err)
}

func (s inspector) clearCache(r *rest.Request, _ *rest.None) (*componentStateEntity, error) {
	item, name, err := s.findCache(r)
	if err == nil {
		err = keepsNothing(r)
	}
	if err == nil && name != "" {
		err = withStatus(s.Engine().Caches.Clear(r.Context(), name, ""))
	}
	if err != nil {
		return nil, err
	}
	return noState(item), nil
}
