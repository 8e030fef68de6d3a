package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"penstock/component"
)

// QueueID names a queue by the component ids at its ends. A queue with no To
// holds parked FlowFiles; one with no From holds those sent back for a retry.
type QueueID struct {
	From, Relationship, To string
}

// RetryQueue is the queue that a processor reads besides its connections.
func RetryQueue(processor string) QueueID { return QueueID{To: processor} }

// Parked reports whether the queue leads nowhere.
func (id QueueID) Parked() bool { return id.To == "" }

func (id QueueID) String() string {
	switch {
	case id.From == "":
		return "retry:" + id.To
	case id.Parked():
		return id.From + "/" + id.Relationship
	default:
		return id.From + "/" + id.Relationship + "/" + id.To
	}
}

// Penalized FlowFiles wait in a lane of their own, so that they hold up no others.
const (
	prompt = iota
	penalized
)

// laneWindow is how many pages of a lane are listed in memory.
const laneWindow = 256

type lane struct {
	prefix []byte
	// ready lists pages that have FlowFiles to take, oldest first.
	ready []*page
	// backlog counts the pages after the id listedTo, which only Pebble lists.
	backlog  int
	listedTo uint64
}

// soonest is the listed page whose turn comes first. Penalties may differ in length.
func (l *lane) soonest() *page {
	if l.ready[0].notBefore == 0 {
		return l.ready[0]
	}
	return slices.MinFunc(l.ready, func(a, b *page) int { return cmp.Compare(a.notBefore, b.notBefore) })
}

// Queue is a durable line of FlowFiles.
type Queue struct {
	ID    QueueID
	r     *Repo
	lanes [2]lane
	load  Load
	held  Load
	// left is all that has been consumed, and found what was there, since the repository was opened.
	left, found Load
	// damaged has the pages that cannot be read. They count as held.
	damaged []*page
	// arranged is nil unless the queue has an order.
	arranged *arrangement
}

// Queue returns the queue that has an id. An empty one takes no room on disk.
func (r *Repo) Queue(id QueueID) *Queue {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queues[id]
	if q == nil {
		q = &Queue{ID: id, r: r}
		key := appendString(appendString(appendString([]byte{queuePrefix}, id.From), id.Relationship), id.To)
		for i := range q.lanes {
			q.lanes[i].prefix = append(slices.Clip(key), byte(i))
		}
		r.queues[id] = q
	}
	return q
}

// prefix starts the keys of both lanes.
func (q *Queue) prefix() []byte {
	key := q.lanes[prompt].prefix
	return key[:len(key)-1]
}

// Queues lists the queues that hold FlowFiles, by name.
func (r *Repo) Queues() []*Queue {
	r.mu.Lock()
	defer r.mu.Unlock()
	queues := slices.DeleteFunc(slices.Collect(maps.Values(r.queues)), func(q *Queue) bool { return q.load.Count == 0 })
	slices.SortFunc(queues, func(a, b *Queue) int { return cmp.Compare(a.ID.String(), b.ID.String()) })
	return queues
}

// loadQueues totals the queues and the live bytes of every segment.
func (r *Repo) loadQueues() error {
	return r.scan([]byte{queuePrefix}, nil, func(key, value []byte) error {
		w := wire{data: bytes.Clone(key[1:])}
		id := QueueID{From: w.string(), Relationship: w.string(), To: w.string()}
		p, err := decodePageRecord(key, value)
		if err = errors.Join(err, w.err); err != nil {
			return err
		}
		p.queue = r.Queue(id)
		r.lastPage = max(r.lastPage, p.id)
		r.enqueue(p)
		p.queue.found.add(p.left.Load)
		return nil
	})
}

// enqueue adds a page at the end of its lane. The caller holds r.mu.
func (r *Repo) enqueue(p *page) {
	p.queue.load.add(p.left.Load)
	r.journal.segment(p.claim.Segment).live += p.claim.Size
	for _, ref := range p.left.references {
		r.content.segment(ref.segment).live += ref.bytes
	}
	if l := p.lane(); l.backlog > 0 || len(l.ready) >= laneWindow {
		l.backlog++
	} else {
		l.ready, l.listedTo = append(l.ready, p), p.id
	}
}

// dequeue consumes FlowFiles of a page. The caller holds r.mu and has counted the commit.
func (r *Repo) dequeue(p *page, which bitset, consumed footprint) {
	release := func(seg *segment, bytes int64) { seg.live, seg.released = seg.live-bytes, r.commits }
	p.done.include(which)
	p.left.add(consumed.negated())
	p.queue.load.add(consumed.negated())
	p.queue.left.add(consumed.Load)
	for _, ref := range consumed.references {
		p.left.refer(reference{ref.segment, -ref.bytes})
		release(r.content.segment(ref.segment), ref.bytes)
	}
	if p.left.Count == 0 {
		release(r.journal.segment(p.claim.Segment), p.claim.Size)
	}
	r.pending.touch(p)
}

// claimNext marks FlowFiles as taken for as long as accept agrees. The caller holds r.mu.
func (p *page) claimNext(accept func(index int) bool) (chosen bitset) {
	for i := p.taken.firstUnset(); i < p.count; i++ {
		if p.taken.has(i) {
			continue
		}
		if !accept(i) {
			break
		}
		chosen.set(i)
	}
	if p.taken.include(chosen); p.taken.firstUnset() >= p.count {
		p.unlist()
	}
	return chosen
}

func (p *page) unlist() {
	l := p.lane()
	l.ready = slices.DeleteFunc(l.ready, func(other *page) bool { return other == p })
}

// giveBack makes FlowFiles of a page available again, in their old place. The caller holds r.mu.
func (p *page) giveBack(which bitset) {
	p.taken.exclude(which)
	l := p.lane()
	at, listed := slices.BinarySearchFunc(l.ready, p.id, func(other *page, id uint64) int { return cmp.Compare(other.id, id) })
	if !listed && p.taken.firstUnset() < p.count {
		l.ready = slices.Insert(l.ready, at, p)
	}
}

// setAside lets the queue go on past a page that cannot be read. It stays on disk, to be tried again at the next start.
func (q *Queue) setAside(p *page, cause error) {
	q.r.mu.Lock()
	defer q.r.mu.Unlock()
	if p.left.Count == 0 || slices.Contains(q.damaged, p) { // another task was here first
		return
	}
	p.unlist()
	q.damaged = append(q.damaged, p)
	q.held.add(p.left.Load)
	q.r.log.Error("these FlowFiles cannot be read and are passed over; restore the file, or stop and run 'penstock repair'",
		"queue", q.ID, "count", p.left.Count, "error", cause)
}

// DropDamaged ends the FlowFiles that Take could not read, and returns their number.
func (q *Queue) DropDamaged() (count int64) {
	q.r.mu.Lock()
	defer q.r.mu.Unlock()
	for _, p := range q.damaged {
		count += p.left.Count
		q.held.add(p.left.negated())
		q.r.countCommit()
		q.r.dequeue(p, nil, footprint{p.left.Load, slices.Clone(p.left.references)})
	}
	q.damaged = nil
	return count
}

// Load is what the queue holds, and how much of that a processor has set aside.
func (q *Queue) Load() (all, held Load) {
	q.r.mu.Lock()
	defer q.r.mu.Unlock()
	return q.load, q.held
}

// NextReady says when a FlowFile can next be taken: at once if the time is zero, never if !ok.
func (q *Queue) NextReady() (when time.Time, ok bool) {
	q.r.mu.Lock()
	defer q.r.mu.Unlock()
	first, late := &q.lanes[prompt], &q.lanes[penalized]
	switch {
	case len(first.ready) > 0 || first.backlog > 0 || q.arranged != nil && q.arranged.Len() > 0:
		return time.Time{}, true
	case len(late.ready) > 0:
		return time.Unix(0, late.soonest().notBefore), true
	default:
		return time.Time{}, late.backlog > 0
	}
}

// head returns the page to take from at the time now, or nil.
func (q *Queue) head(now int64) (*page, error) {
	for _, l := range []*lane{&q.lanes[penalized], &q.lanes[prompt]} {
		q.r.mu.Lock()
		for len(l.ready) == 0 && l.backlog > 0 {
			after := l.listedTo
			q.r.mu.Unlock()
			if err := q.refill(l, after); err != nil {
				return nil, err
			}
			q.r.mu.Lock()
		}
		var p *page
		if len(l.ready) > 0 && l.soonest().notBefore <= now {
			p = l.soonest()
		}
		q.r.mu.Unlock()
		if p != nil {
			return p, nil
		}
	}
	return nil, nil
}

// refill lists the next pages of a lane's backlog, syncing if Pebble does not have them yet.
func (q *Queue) refill(l *lane, after uint64) error {
	var pages []*page
	err := q.r.eachPage(l.prefix, pageKey(l.prefix, after+1), func(p *page) error {
		p.queue = q
		if pages = append(pages, p); len(pages) == laneWindow {
			return ErrStop
		}
		return nil
	})
	if err != nil {
		return component.Outage(err)
	}
	if len(pages) == 0 {
		return q.r.Sync()
	}
	q.r.mu.Lock()
	defer q.r.mu.Unlock()
	if l.listedTo == after {
		l.ready, l.listedTo = append(l.ready, pages...), pages[len(pages)-1].id
		l.backlog -= len(pages)
	}
	return nil
}

func (r *Repo) eachPage(prefix, from []byte, visit func(*page) error) error {
	return r.scan(prefix, from, func(key, value []byte) error {
		p, err := decodePageRecord(key, value)
		if err != nil {
			return err
		}
		return visit(p)
	})
}

// eachQueued visits the FlowFiles of a page that are not yet consumed.
func (r *Repo) eachQueued(p *page, visit func(*component.FlowFile) error) error {
	files, err := r.readPage(p, nil)
	for i := 0; i < len(files) && err == nil; i++ {
		if !p.done.has(i) {
			err = visit(&files[i])
		}
	}
	return err
}

// Each is Visit for the FlowFiles alone.
func (q *Queue) Each(visit func(*component.FlowFile) error) error {
	return q.Visit(context.Background(), func(queued *Queued) error { return visit(&queued.File) })
}
