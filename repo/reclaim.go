package repo

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"penstock/component"
)

const (
	// sweepPause keeps sweeps from following each of a stream of syncs.
	sweepPause = 100 * time.Millisecond
	// worthKeeping is the least dead weight for which a segment is rewritten.
	worthKeeping = 64 << 10
)

// SetRetention changes the limits of a repository that was opened with some.
func (r *Repo) SetRetention(retention Retention) {
	if old := r.retention.Swap(&retention); old != nil && *old != retention {
		raise(r.sweepSoon)
	}
}

func (r *Repo) startSweeping(retention Retention) {
	r.SetRetention(retention)
	stop, stopped := make(chan struct{}), make(chan struct{})
	r.stopSweeping = sync.OnceFunc(func() {
		close(stop)
		<-stopped
		r.sweep(*r.retention.Load())
	})
	go func() {
		defer close(stopped)
		for {
			limits := r.retention.Load()
			select {
			case <-stop:
				return
			case <-r.sweepSoon:
			case <-time.After(min(max(min(limits.Content.Age, limits.Events.Age)/4, time.Second), time.Minute)):
			}
			r.sweep(*r.retention.Load())
			select {
			case <-stop:
			case <-time.After(sweepPause):
			}
		}
	}()
}

// sweep reclaims what no queue needs and retention no longer covers.
func (r *Repo) sweep(retention Retention) {
	if r.starved.Swap(false) {
		// On a full disk, history gives way to data.
		retention.Content = Limit{}
		if usage, err := r.fs.GetDiskUsage(r.dir); err == nil {
			retention.Events.Size = min(retention.Events.Size, int64(usage.TotalBytes/10))
		}
	}
	for _, err := range []error{r.content.sweep(retention.Content), r.journal.sweep(retention.Events)} {
		if err != nil && !isFull(err) && !component.IsOutage(err) {
			r.log.Warn("reclaiming disk space failed", "error", err)
		}
	}
}

func (s *store) sweep(limit Limit) error {
	r := s.r
	r.mu.Lock()
	dead, sparse, forgot := s.expire(limit)
	r.mu.Unlock()
	if len(dead)+len(sparse) == 0 && !forgot {
		return nil
	}

	// A crash must not bring back a FlowFile whose bytes are gone.
	err := r.Sync()
	r.mu.Lock()
	durable := r.durable
	r.mu.Unlock()
	for _, seg := range dead {
		if seg.released <= durable {
			s.remove(seg)
		}
	}
	if err != nil || len(sparse) == 0 {
		return err
	}
	return s.compact(sparse)
}

// expire chooses, oldest first, the segments past a limit: dead ones to remove and
// sparse ones to rewrite. It forgets their provenance events. The caller holds r.mu.
func (s *store) expire(limit Limit) (dead, sparse []*segment, forgot bool) {
	now := time.Now()
	var weight int64
	for _, seg := range s.segments {
		weight += max(0, seg.size-seg.live) + seg.indexSize
	}
	s.seal(func(a *appender) bool { return weight > limit.Size || now.Sub(a.started) > limit.Age/4 })
	var candidates []*segment
	for _, seg := range s.segments {
		if seg.holds == 0 && (weight > limit.Size || now.Sub(seg.written) > limit.Age) {
			candidates = append(candidates, seg)
		}
	}
	slices.SortFunc(candidates, func(a, b *segment) int { return cmp.Compare(a.id, b.id) })
	for _, seg := range candidates {
		aged := now.Sub(seg.written) > limit.Age
		switch waste := seg.size - seg.live; {
		case !aged && weight <= limit.Size:
			continue
		case seg.live == 0:
			dead, weight = append(dead, seg), weight-waste
		case waste > seg.live && waste >= worthKeeping && !seg.damaged:
			sparse, weight = append(sparse, seg), weight-waste
		case !aged:
			continue
		}
		if s == s.r.journal && !seg.forgotten {
			s.r.countCommit()
			s.r.pending.forgotten = append(s.r.pending.forgotten, seg.id)
			seg.forgotten, seg.released, forgot = true, s.r.commits, true
			weight -= seg.indexSize
			s.r.removeIndex(seg)
		}
	}
	return dead, sparse, forgot
}

// compact rewrites segments with only what the synced queues refer to. Nothing is
// written to them any more, so every later claim on them is one of these.
func (s *store) compact(segments []*segment) error {
	r := s.r
	live := map[uint64][]extent{}
	for _, seg := range segments {
		live[seg.id] = nil
	}
	wanted := func(ref reference) bool { _, ok := live[ref.segment]; return ok }
	note := func(c component.Claim) {
		extents, ok := live[c.Segment]
		if last := len(extents) - 1; last >= 0 && extents[last].Offset+extents[last].Size == c.Offset {
			extents[last].Size += c.Size
		} else if ok {
			live[c.Segment] = append(extents, extent{c.Offset, c.Size})
		}
	}
	err := r.eachPage([]byte{queuePrefix}, nil, func(p *page) error {
		if s == r.journal {
			note(p.claim)
		} else if slices.ContainsFunc(p.left.references, wanted) {
			err := r.eachQueued(p, func(f *component.FlowFile) error {
				note(f.Content.Claim)
				return nil
			})
			if !errors.Is(err, errDamaged) {
				return err
			}
			for _, ref := range p.left.references {
				delete(live, ref.segment)
				s.leaveWhole(ref.segment, err)
			}
		}
		return nil
	})
	// The scan may have seen a batch that was still on its way to the disk.
	if err = cmp.Or(err, r.Sync()); err != nil {
		return err
	}
	for _, seg := range segments {
		extents, known := live[seg.id]
		if !known {
			continue
		}
		size, err := s.keep(seg.id, extents)
		if errors.Is(err, errDamaged) || errors.Is(err, io.EOF) {
			s.leaveWhole(seg.id, err)
			continue
		} else if err != nil {
			return err
		}
		r.mu.Lock()
		seg.size = size
		r.mu.Unlock()
	}
	return nil
}

// leaveWhole keeps one damaged segment from holding up the others.
func (s *store) leaveWhole(id uint64, cause error) {
	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	if seg := s.segments[id]; seg != nil && !seg.damaged {
		seg.damaged = true
		s.r.log.Error("damage keeps a file's space from being reclaimed; stop and run 'penstock repair'", "file", s.path(id), "error", cause)
	}
}
