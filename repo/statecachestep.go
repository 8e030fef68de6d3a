package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"penstock/component"
)

// CacheStep is one step's use of a cache.
type CacheStep interface {
	component.Cache
	// End follows the step.
	End(committed bool)
}

const (
	// receiptLife is how long a source may take to deliver a FlowFile again.
	receiptLife = 24 * time.Hour
	// updateBytes bounds what an Update of several entries reads, and what waits in memory for the disk.
	updateBytes = 16 << 20
	// sweepKey has the key at which the search for aged entries goes on.
	sweepKey = "s"
)

type cacheStep struct {
	*cache
	txn     *Txn
	hasTurn bool
	stored  []string
}

// Step begins a transaction's use of a cache.
func (c Caches) Step(name string, txn *Txn) CacheStep {
	return &cacheStep{cache: c.find(name), txn: txn}
}

func (*cacheStep) MostEntries() int { return 2 * pageCount }

func (*cacheStep) Shared() bool { return false }

func (s *cacheStep) End(committed bool) {
	if s.hasTurn {
		<-s.turn
	}
	if committed && len(s.stored) > 0 {
		for changed := range s.watchers.Range {
			(*changed.(*func([]string)))(s.stored)
		}
	}
}

func (s *cacheStep) takeTurn(ctx context.Context) error {
	if err := s.awaitTurn(ctx); err != nil {
		return err
	}
	if s.hasTurn = true; s.unsynced > updateBytes {
		if err := s.txn.Sync(nil); err != nil {
			return err
		}
		s.unsynced = 0
	}
	return nil
}

func (s *cacheStep) Update(ctx context.Context, entries []component.CacheEntry, change func()) error {
	if change != nil && !s.hasTurn {
		if err := s.takeTurn(ctx); err != nil {
			return err
		}
	}
	keys, now := make([]string, len(entries)), time.Now().UnixMilli()
	for i := range entries {
		keys[i] = s.prefix + CacheMark(&entries[i]) + entries[i].Key
	}
	values, err := s.read(keys)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = DecodeEntry(&entries[i], values[i], now)
	}
	if err != nil || change == nil {
		return err
	}
	change()
	if s.txn.state == nil {
		s.txn.state = make(map[string][]byte, len(entries))
	}
	ageing := 0
	for i := range entries {
		switch e := &entries[i]; {
		case !e.Changed:
		case !e.Found:
			s.txn.state[keys[i]] = nil
		default:
			if e.Receipt {
				e.Life = receiptLife.Milliseconds()
			} else {
				s.stored = append(s.stored, e.Key)
			}
			if e.Life > 0 {
				ageing++
			}
			s.txn.state[keys[i]], s.unsynced = EncodeEntry(e), s.unsynced+len(keys[i])+len(e.Value)+64
		}
	}
	if ageing == 0 {
		return nil
	}
	return s.sweep(2*ageing, now)
}

// unsyncedValues finds the values that Pebble does not have yet, and lists the keys that have none.
func (s *cacheStep) unsyncedValues(keys []string) (values [][]byte, rest []int) {
	r := s.txn.r
	values, rest = make([][]byte, len(keys)), make([]int, 0, len(keys))
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, key := range keys {
		var set bool
		if values[i], set = s.txn.unsyncedState(key); !set {
			rest = append(rest, i)
		}
	}
	return values, rest
}

// read asks Pebble in order of key, with one iterator, which is several times faster than a Get for each.
func (s *cacheStep) read(keys []string) ([][]byte, error) {
	values, rest := s.unsyncedValues(keys)
	slices.SortFunc(rest, func(a, b int) int { return strings.Compare(keys[a][len(s.prefix):], keys[b][len(s.prefix):]) })
	it, err := s.txn.r.db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	if err != nil {
		return nil, component.Outage(err)
	}
	var key []byte
	size := 0
	for _, i := range rest {
		if key = append(key[:0], keys[i]...); it.SeekPrefixGE(key) {
			if size > updateBytes {
				return nil, errors.Join(fmt.Errorf("%w: the values together have more than %d MB", component.ErrTooLarge, updateBytes>>20), it.Close())
			}
			values[i] = bytes.Clone(it.Value())
			size += len(values[i])
		}
		if it.Error() != nil { // the next seek would forget it
			break
		}
	}
	if err := it.Close(); err != nil {
		return nil, component.Outage(err)
	}
	return values, nil
}

// sweep looks at the next entries in a round of the cache, and deletes those that have aged off. As each step
// looks at twice as many as it stores, they never far outnumber the others, however short the runs are.
func (s *cacheStep) sweep(count int, now int64) error {
	cursor, err := s.read([]string{s.prefix + sweepKey})
	if err != nil {
		return err
	}
	// Pebble's value is the latest unless one is on its way there, which must be known before the scan begins.
	r := s.txn.r
	r.mu.Lock()
	pending, syncing := r.pending.state, r.syncing.state
	r.mu.Unlock()
	var aged []string
	var next []byte
	err = r.scan([]byte(s.prefix), append([]byte(s.prefix), cursor[0]...), func(key, value []byte) error {
		var e component.CacheEntry
		if count--; count < 0 {
			next = bytes.Clone(key[len(s.prefix):])
			return ErrStop
		} else if string(key[len(s.prefix):]) != sweepKey && DecodeEntry(&e, value, now) == nil && !e.Found {
			aged = append(aged, string(key))
		}
		return nil
	})
	if err != nil {
		return component.Outage(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range aged {
		if pending[key] == nil && syncing[key] == nil && s.txn.state[key] == nil {
			s.txn.state[key] = nil
		}
	}
	s.txn.state[s.prefix+sweepKey] = next
	return nil
}
