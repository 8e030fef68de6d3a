package repo

import (
	"cmp"
	"container/heap"
	"errors"
	"math"
	"slices"

	"penstock/component"
)

// arrangeWindow is how many FlowFiles of an arranged queue are in memory, and so are in order.
const arrangeWindow = 50_000

// Order compares two FlowFiles; the lesser leaves the queue first. Equal ones leave as they came.
type Order func(a, b *component.FlowFile) int

// arrangement is a heap of the FlowFiles that Arrange has drawn from a queue's lanes. To their pages they count as taken.
type arrangement struct {
	order   Order
	entries []entry
	// oldest is at most the earliest Born among the entries.
	oldest int64
	// bytes is the entries' share of their pages.
	bytes int64
}

type entry struct {
	file  *component.FlowFile
	page  *page
	index int
}

func (e entry) share() int64 { return e.page.claim.Size / int64(e.page.count) }

func (a *arrangement) Len() int      { return len(a.entries) }
func (a *arrangement) Swap(i, j int) { a.entries[i], a.entries[j] = a.entries[j], a.entries[i] }

func (a *arrangement) Push(e any) {
	a.entries, a.bytes = append(a.entries, e.(entry)), a.bytes+e.(entry).share()
}

func (a *arrangement) Less(i, j int) bool {
	x, y := &a.entries[i], &a.entries[j]
	return cmp.Or(a.order(x.file, y.file), cmp.Compare(x.page.id, y.page.id), cmp.Compare(x.index, y.index)) < 0
}

func (a *arrangement) Pop() any {
	last := len(a.entries) - 1
	e := a.entries[last]
	a.entries[last], a.entries, a.bytes = entry{}, a.entries[:last], a.bytes-e.share()
	return e
}

// SetOrder makes Take return, in this order, only what Arrange has seen. Nil is first in, first out.
func (q *Queue) SetOrder(order Order) {
	q.r.mu.Lock()
	defer q.r.mu.Unlock()
	if old := q.arranged; old != nil {
		drawn := map[*page]bitset{}
		for _, e := range old.entries {
			which := drawn[e.page]
			which.set(e.index)
			drawn[e.page] = which
		}
		for p, which := range drawn {
			p.giveBack(which)
		}
		old.entries = nil
	}
	if q.arranged = nil; order != nil {
		q.arranged = &arrangement{order: order, oldest: math.MaxInt64}
	}
}

func (q *Queue) arrangement() *arrangement {
	q.r.mu.Lock()
	defer q.r.mu.Unlock()
	return q.arranged
}

// Arrange sorts in what has arrived in a queue that has an order. FlowFiles born before
// cutoff, in Unix milliseconds, end in this transaction; it returns their number.
func (t *Txn) Arrange(q *Queue, now, cutoff int64) (expired int64) {
	for more := true; more && t.err == nil; {
		full := t.draw(q, now)
		gone := q.expire(cutoff)
		for _, e := range gone {
			f := t.lend(e.page, e.index, e.file)
			f.Event.Kind = component.EventExpire
			t.Put(f, Destination{Relationship: "expired"})
		}
		expired, more = expired+int64(len(gone)), full && len(gone) > 0
	}
	return expired
}

// draw moves pages into the arrangement, and reports whether it stopped because that is full.
func (t *Txn) draw(q *Queue, now int64) (full bool) {
	a := q.arrangement()
	for a != nil {
		t.r.mu.Lock()
		full = a.Len() >= arrangeWindow || a.bytes >= decodedBytes
		t.r.mu.Unlock()
		p, err := q.head(now)
		if t.Abort(err); full || p == nil {
			return full
		}
		files, err := t.r.readPage(p, nil)
		if errors.Is(err, errDamaged) {
			q.setAside(p, err)
			continue
		} else if t.Abort(err); err != nil {
			return false
		}
		t.r.mu.Lock()
		if q.arranged != a {
			t.r.mu.Unlock()
			break
		}
		for i := range p.claimNext(func(int) bool { return true }).all() {
			// A copy, so that one FlowFile that waits long does not keep its whole page decoded.
			heap.Push(a, entry{new(files[i]), p, i})
			a.oldest = min(a.oldest, files[i].Born)
		}
		t.r.mu.Unlock()
	}
	return false
}

func (q *Queue) expire(cutoff int64) (gone []entry) {
	q.r.mu.Lock()
	defer q.r.mu.Unlock()
	a := q.arranged
	if a == nil || a.oldest >= cutoff {
		return nil
	}
	a.oldest = math.MaxInt64
	a.entries = slices.DeleteFunc(a.entries, func(e entry) bool {
		if e.file.Born < cutoff {
			gone, a.bytes = append(gone, e), a.bytes-e.share()
			return true
		}
		a.oldest = min(a.oldest, e.file.Born)
		return false
	})
	heap.Init(a)
	return gone
}

func (t *Txn) takeArranged(a *arrangement, batch []*component.FlowFile, limit Load) (_ []*component.FlowFile, taken Load) {
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	for t.err == nil && a.Len() > 0 && taken.Count < limit.Count && taken.Bytes < limit.Bytes {
		t.depend()
		e := heap.Pop(a).(entry)
		batch = append(batch, t.lend(e.page, e.index, e.file))
		taken.add(Load{1, e.file.Content.Size})
	}
	return batch, taken
}
