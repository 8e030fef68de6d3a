package repo

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"

	"penstock/component"
)

// A cache is the state of a component that no flow can have: this, and then its name.
const cacheOwner = "\x00cache "

// forCaches tunes Pebble for millions of random keys, most of which are sought in vain. The memory is taken only as it is needed.
func forCaches(o *pebble.Options) *pebble.Options {
	o.MemTableSize, o.CacheSize = 4<<20, 64<<20
	o.L0CompactionThreshold, o.L0StopWritesThreshold = 8, 24
	o.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // and so all levels
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	o.Experimental.ReadSamplingMultiplier = -1
	return o
}

// Caches are the maps that the processors of one node share.
type Caches struct{ r *Repo }

// Caches returns the repository's own.
func (r *Repo) Caches() Caches { return Caches{r} }

type cache struct {
	// prefix starts its keys in Pebble.
	prefix string
	// turn is full from a step's first change until its end, so that steps commit in the order in which they looked.
	turn chan struct{}
	// unsynced counts the bytes written since a step last waited for the disk. It goes with the turn.
	unsynced int
	// watchers has a *func([]string) as each key.
	watchers sync.Map
}

func (c Caches) find(name string) *cache {
	found, known := c.r.caches.Load(name)
	if !known {
		prefix := (&Worker{component: cacheOwner + name}).stateKey("")
		found, _ = c.r.caches.LoadOrStore(name, &cache{prefix: prefix, turn: make(chan struct{}, 1)})
	}
	return found.(*cache)
}

func (c *cache) awaitTurn(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Watch calls changed with the keys that each step has stored, once it is committed.
func (c Caches) Watch(name string, changed func(keys []string)) (stop func()) {
	watchers := &c.find(name).watchers
	watchers.Store(&changed, nil)
	return func() { watchers.Delete(&changed) }
}

// Names lists the caches that hold anything.
func (c Caches) Names(context.Context) (names []string, err error) {
	if err := c.r.Sync(); err != nil {
		return nil, err
	}
	for from := []byte{statePrefix}; from != nil && err == nil; {
		start := from
		from = nil
		err = c.r.scan([]byte{statePrefix}, start, func(key, _ []byte) error {
			owner := (&wire{data: bytes.Clone(key[1:])}).string()
			if name, is := strings.CutPrefix(owner, cacheOwner); is {
				names = append(names, name)
			}
			from = after((&Worker{component: owner}).stateKey(""))
			return ErrStop
		})
	}
	return names, err
}

// after is the least key above all that have a prefix.
func after(prefix string) []byte {
	end := []byte(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

// List returns the first entries whose keys have a prefix, and how many there are.
func (c Caches) List(ctx context.Context, name, prefix string, limit int) (first []component.CacheEntry, total int64, err error) {
	if err := c.r.Sync(); err != nil {
		return nil, 0, err
	}
	entries, now := c.find(name).prefix+EntryMark, time.Now().UnixMilli()
	err = c.r.scan([]byte(entries+prefix), nil, func(key, value []byte) error {
		e := component.CacheEntry{Key: string(key[len(entries):])}
		if err := DecodeEntry(&e, value, now); !e.Found {
			return err
		}
		if total++; len(first) < limit {
			first = append(first, Listed(e))
		}
		return ctx.Err()
	})
	return first, total, err
}

// Clear removes an entry, or with no key all that the cache holds. That is on disk when it returns.
func (c Caches) Clear(ctx context.Context, name, key string) error {
	found := c.find(name)
	if err := found.awaitTurn(ctx); err != nil {
		return err
	}
	defer func() { <-found.turn }()
	switch err := c.r.Sync(); {
	case errors.Is(err, ErrNoRoom):
		return errors.Join(errors.New("nothing is cleared until the disk has room"), err)
	case err != nil:
		return err
	case key != "":
		return c.r.db.Delete([]byte(found.prefix+EntryMark+key), pebble.Sync)
	default:
		return c.r.db.DeleteRange([]byte(found.prefix), after(found.prefix), pebble.Sync)
	}
}
