package componenttest

import (
	"context"
	"math"

	"penstock/component"
)

type cacheKey struct {
	cache, key string
	receipt    bool
}

// cache is the Runner's own, and its entries do not age.
type cache struct {
	*session
	name string
}

func (s *session) Cache(name string) component.Cache { return cache{s, name} }

func (s *session) Course(string) component.Course { return component.LeadsOn }

func (cache) MostEntries() int { return math.MaxInt }

func (cache) Shared() bool { return false }

func (c cache) Update(_ context.Context, entries []component.CacheEntry, change func()) error {
	for i, e := range entries {
		entries[i] = c.newCache[cacheKey{c.name, e.Key, e.Receipt}]
		entries[i].Key, entries[i].Receipt, entries[i].Changed = e.Key, e.Receipt, false
	}
	if change != nil {
		change()
	}
	for _, e := range entries {
		if key := (cacheKey{c.name, e.Key, e.Receipt}); e.Changed && e.Found {
			c.newCache[key] = e
		} else if e.Changed {
			delete(c.newCache, key)
		}
	}
	return nil
}
