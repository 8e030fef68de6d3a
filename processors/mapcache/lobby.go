package mapcache

import (
	"cmp"
	"container/heap"
	"hash/maphash"
	"sync"

	"penstock/component"
)

// waiter is all that is in memory of a FlowFile that waits.
type waiter struct {
	ticket component.Ticket
	line   *line
	// ahead and behind are its neighbours in the line.
	ahead, behind *waiter
	// since is when it began to wait, and due when it is tried without a signal, in Unix milliseconds.
	since, due int64
	// serial keeps those that are due together in order.
	serial uint64
	// place is its index in the heap.
	place int32
	// inHand says that this step has it.
	inHand bool
}

// line is the waiters with one key and one demand, in the order in which they came. If the first cannot go on, none can.
type line struct {
	lineID
	first, last *waiter
	// older and newer link the lines of one key.
	older, newer *line
	// held counts the waiters that are not in hand.
	held int32
	// burst is how many are tried together. It doubles while they are released.
	burst  int32
	called bool
}

// lineID has hashes, as keys may be long.
type lineID struct{ key, whole uint64 }

// lobby knows which of the FlowFiles that wait are worth trying.
type lobby struct {
	seed    maphash.Seed
	byDue   dueHeap
	entered uint64
	lines   map[uint64]*line
	// calls are the lines whose signals may release someone.
	calls []*line

	// mu guards what follows from those who bring news. Only the processor changes newest.
	mu sync.Mutex
	// newest has the last line of each key.
	newest  map[uint64]*line
	changed map[uint64]bool
	// anyChanged says that news may have been missed.
	anyChanged bool
}

func (l *lobby) empty() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seed, l.byDue, l.calls = maphash.MakeSeed(), nil, nil
	l.lines, l.newest, l.changed = map[uint64]*line{}, map[uint64]*line{}, map[uint64]bool{}
}

// hear notes that keys have changed, or with nil any, and reports whether that may matter. Any goroutine may call it.
func (l *lobby) hear(keys []string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.anyChanged = l.anyChanged || keys == nil
	for _, key := range keys {
		if hash := maphash.String(l.seed, key); l.newest[hash] != nil {
			l.changed[hash] = true
		}
	}
	return l.anyChanged || len(l.changed) > 0
}

// enter puts a FlowFile in hand at the end of its line. That must come before its signal is read, or news could be missed.
func (l *lobby) enter(key string, d demand, since, due int64) *waiter {
	type wish struct {
		key string
		demand
	}
	id := lineID{maphash.String(l.seed, key), maphash.Comparable(l.seed, wish{key, d})}
	at := l.lines[id.whole]
	if at == nil {
		at = &line{lineID: id, older: l.newest[id.key], burst: 1}
		if l.lines[id.whole] = at; at.older != nil {
			at.older.newer = at
		}
		l.mu.Lock()
		l.newest[id.key] = at
		l.mu.Unlock()
	}
	l.entered++
	w := &waiter{line: at, ahead: at.last, since: since, due: due, serial: l.entered, inHand: true}
	if at.last = w; w.ahead == nil {
		at.first = w
	} else {
		w.ahead.behind = w
	}
	heap.Push(&l.byDue, w)
	return w
}

// hold has a waiter that is in hand go on waiting.
func (l *lobby) hold(w *waiter, ticket component.Ticket) {
	w.ticket, w.inHand, w.line.held = ticket, false, w.line.held+1
}

func (l *lobby) postpone(w *waiter, due int64) {
	w.due = due
	heap.Fix(&l.byDue, int(w.place))
}

// leave removes a waiter that is in hand.
func (l *lobby) leave(w *waiter) {
	heap.Remove(&l.byDue, int(w.place))
	at := w.line
	if w.ahead == nil {
		at.first = w.behind
	} else {
		w.ahead.behind = w.behind
	}
	if w.behind == nil {
		at.last = w.ahead
	} else {
		w.behind.ahead = w.ahead
	}
	if at.first == nil {
		l.close(at)
	}
}

func (l *lobby) close(at *line) {
	delete(l.lines, at.whole)
	if at.older != nil {
		at.older.newer = at.newer
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case at.newer != nil:
		at.newer.older = at.older
	case at.older != nil:
		l.newest[at.key] = at.older
	default:
		delete(l.newest, at.key)
	}
}

// call has the first of a line tried soon.
func (l *lobby) call(at *line) {
	if !at.called && at.first != nil {
		at.called, l.calls = true, append(l.calls, at)
	}
}

// heed calls the lines of which there is news, the oldest of each key first.
func (l *lobby) heed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	callAll := func(at *line) {
		for at != nil && at.older != nil {
			at = at.older
		}
		for ; at != nil; at = at.newer {
			l.call(at)
		}
	}
	if l.anyChanged {
		for _, at := range l.newest {
			callAll(at)
		}
	}
	for key := range l.changed {
		callAll(l.newest[key])
	}
	l.anyChanged, l.changed = false, map[uint64]bool{}
}

// choose takes up to limit waiters in hand: the first of the lines that were called, and those that are due.
func (l *lobby) choose(limit int, now int64) (chosen []*waiter) {
	pick := func(w *waiter) {
		if !w.inHand {
			w.inHand, w.line.held, chosen = true, w.line.held-1, append(chosen, w)
		}
	}
	for l.heed(); len(l.calls) > 0 && len(chosen) < limit; l.calls[0], l.calls = nil, l.calls[1:] {
		at := l.calls[0]
		for w, end := at.first, min(limit, len(chosen)+int(at.burst)); w != nil && len(chosen) < end; w = w.behind {
			pick(w)
		}
		at.called, at.burst = false, min(2*at.burst, batchSize)
	}
	var due []*waiter
	for len(chosen) < limit && len(l.byDue) > 0 && l.byDue[0].due <= now {
		due = append(due, heap.Pop(&l.byDue).(*waiter))
		pick(due[len(due)-1])
	}
	for _, w := range due {
		heap.Push(&l.byDue, w)
	}
	return chosen
}

// dueHeap has the waiter that is due first at its top.
type dueHeap []*waiter

func (h dueHeap) Len() int { return len(h) }

func (h dueHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].due, h[j].due), cmp.Compare(h[i].serial, h[j].serial)) < 0
}

func (h dueHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = int32(i), int32(j)
}

func (h *dueHeap) Push(w any) {
	w.(*waiter).place, *h = int32(len(*h)), append(*h, w.(*waiter))
}

func (h *dueHeap) Pop() any {
	last := len(*h) - 1
	w := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return w
}
