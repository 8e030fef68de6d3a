package repo

import (
	"errors"
	"io/fs"
	"math"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/errgroup"

	"penstock/component"
)

// syncDelay is how long a commit that nobody waits for stays in memory.
const syncDelay = 50 * time.Millisecond

// changes is what commits have done since the last sync began.
type changes struct {
	segments  map[*segment]bool
	pages     []*page
	events    []component.Claim
	forgotten []uint64
	state     map[string][]byte
	endsRedo  bool
}

func (c *changes) touch(p *page) {
	if !p.dirty {
		p.dirty, c.pages = true, append(c.pages, p)
	}
}

func (c *changes) wrote(seg *segment) {
	if c.segments == nil {
		c.segments = map[*segment]bool{}
	}
	c.segments[seg] = true
}

// countCommit precedes a change to r.pending. The caller holds r.mu.
func (r *Repo) countCommit() {
	r.commits++
	raise(r.syncSoon)
}

// Sync waits until every commit so far is on disk. All who wait share one sync.
func (r *Repo) Sync() error { return r.SyncTo(latest) }

// latest stands for the number of the last commit.
const latest = math.MaxUint64

// StartSync is Sync without the wait. It returns the number of the last commit.
func (r *Repo) StartSync() (commit uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.startSync()
}

// startSync needs r.mu.
func (r *Repo) startSync() (commit uint64) {
	if r.durable < r.commits {
		raise(r.syncNow)
	}
	return r.commits
}

// SyncTo is Sync for the commits up to a number.
func (r *Repo) SyncTo(commit uint64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for target := min(commit, r.commits); r.durable < target && r.broken == nil; r.changed.Wait() {
		raise(r.syncNow)
		if r.stalls > 0 {
			return ErrNoRoom
		}
	}
	return r.broken
}

func (r *Repo) syncLoop() {
	for {
		select {
		case <-r.closing:
			return
		case <-r.redo.expired:
			r.endRedo()
		case <-r.syncNow:
		case <-r.syncSoon:
			select {
			case <-r.syncNow:
			case <-time.After(syncDelay):
			}
		}
		if err := r.syncPending(); err != nil {
			r.fail(err)
			return
		}
	}
}

func (r *Repo) syncPending() error {
	r.mu.Lock()
	target := r.commits
	if target == r.durable {
		r.mu.Unlock()
		return nil
	}
	r.syncing, r.pending = r.pending, changes{}
	batch := r.describe(&r.syncing)
	tails := r.syncing.tails()
	r.mu.Unlock()

	if err := r.persist(batch, tails, r.syncing.endsRedo); err != nil {
		return err
	}
	_ = batch.Close()
	r.tellState(r.syncing.state)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.durable, r.syncing = target, changes{}
	r.changed.Broadcast()
	raise(r.sweepSoon)
	return nil
}

func (r *Repo) persist(batch *pebble.Batch, tails []tail, endsRedo bool) error {
	if !endsRedo {
		if done, err := r.logAhead(batch, tails); done || err != nil {
			return err
		}
	}
	return r.checkpoint(batch, tails, endsRedo)
}

// tails counts what it returns as synced. The caller holds r.mu.
func (c *changes) tails() (tails []tail) {
	for seg := range c.segments {
		tails = append(tails, tail{seg, extent{seg.synced, seg.size - seg.synced}})
		seg.synced = seg.size
	}
	return tails
}

// describe turns changes into a batch, whose setters cannot fail as it has no index.
// A page that came and went since the last sync costs nothing here.
func (r *Repo) describe(c *changes) *pebble.Batch {
	batch := r.db.NewBatch()
	var value []byte
	for _, p := range c.pages {
		if p.left.Count > 0 {
			value = p.encode(value[:0])
			_ = batch.Set(p.key(), value, nil)
		} else if p.stored {
			_ = batch.Delete(p.key(), nil)
		}
		p.stored, p.dirty = true, false
	}
	for _, claim := range c.events {
		_ = batch.Set(eventKey(claim.Segment, claim.Offset), eventValue(value[:0], claim), nil)
	}
	for _, id := range c.forgotten {
		_ = batch.DeleteRange(eventKey(id, 0), eventKey(id+1, 0), nil)
	}
	for key, state := range c.state {
		if state == nil {
			_ = batch.Delete([]byte(key), nil)
		} else {
			_ = batch.Set([]byte(key), state, nil)
		}
	}
	for _, s := range []*store{r.content, r.journal} {
		_ = batch.Set(s.counterKey(), appendInts(value[:0], int64(s.last)), nil)
	}
	return batch
}

func (r *Repo) syncSegments(segments map[*segment]bool) error {
	var group errgroup.Group
	group.SetLimit(8)
	directories := map[*store]bool{}
	for seg := range segments {
		listed := seg.listed
		group.Go(func() error {
			err := syncPath(r.fs.Open(seg.store.path(seg.id)))
			if listed && errors.Is(err, fs.ErrNotExist) {
				return nil // reclaimed since the redo log took its tail
			}
			return err
		})
		if !listed {
			seg.listed, directories[seg.store] = true, true
		}
	}
	for s := range directories {
		group.Go(func() error { return syncPath(r.fs.OpenDir(s.dir)) })
	}
	return group.Wait()
}
