package engine

import (
	"context"
	"errors"
	"slices"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/repo"
)

// Caches keeps the maps that processors share: in the repository, or for all nodes of a cluster.
type Caches interface {
	// Step begins a step's use of a cache.
	Step(name string, txn *repo.Txn) repo.CacheStep
	// Watch is component.Env.WatchCache.
	Watch(name string, changed func(keys []string)) (stop func())
	// Names lists the caches that hold anything.
	Names(ctx context.Context) ([]string, error)
	// List returns the first entries whose keys have a prefix, with no more than the start of each value, and how many there are.
	List(ctx context.Context, name, prefix string, limit int) (first []component.CacheEntry, total int64, err error)
	// Clear removes an entry, or with no key all that the cache holds.
	Clear(ctx context.Context, name, key string) error
}

func (s *session) Cache(name string) component.Cache {
	if s.cache == nil {
		s.cache, s.cacheName = s.runner.engine.Caches.Step(name, s.txn), name
	} else if name != s.cacheName {
		s.txn.Abort(errors.New("a step may use only one cache")) // or two steps could wait for each other
	}
	return s.cache
}

func (s *session) Course(relationship string) component.Course {
	exits := s.runner.wiring.exits
	switch at := slices.IndexFunc(exits, func(x *exit) bool { return x.name == relationship }); {
	case at < 0:
		return component.LeadsOn
	case exits[at].parking != nil:
		return component.LeadsNowhere
	case leadsStraightTo(exits[at].connections, s.runner.station):
		return component.LeadsBack
	case slices.ContainsFunc(exits[at].connections, func(c *connection) bool { return c.looping }):
		return component.LeadsAround
	default:
		return component.LeadsOn
	}
}

// mostFunnels ends the search in a ring of funnels.
const mostFunnels = 16

func leadsStraightTo(connections []*connection, goal *station) bool {
	for i := 0; i < mostFunnels && len(connections) == 1; i++ {
		if connections[0].to == goal {
			return true
		}
		next := connections[0].to.wiring.Load()
		if next == nil || next.node.Spec != flow.Funnel {
			break
		}
		connections = next.outputs
	}
	return false
}
