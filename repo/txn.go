package repo

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"penstock/component"
)

// Txn is one atomic step. What it produces is written out as it goes, so its
// memory does not grow with its size; nothing refers to those bytes until Commit.
type Txn struct {
	r      *Repo
	worker *Worker
	err    error

	uses    map[*page]*use
	lastUse *use
	slab    []loan
	inHand  int
	// seen is the latest commit that it may have seen the effects of, or zero for any.
	seen uint64

	outlets []*outlet
	pages   []*page
	state   map[string][]byte

	readers  []*contentReader
	verified component.Claim

	packer   *appender
	large    []*contentWriter
	finished []*segment
	holds    []*segment
}

// Destination is where FlowFiles go. With no Queue they end.
type Destination struct {
	Relationship string
	Queue        *Queue
	Penalty      time.Duration
}

// outlet gathers the next page for one destination.
type outlet struct {
	Destination
	encoder   *pageEncoder
	footprint footprint
}

// Begin starts a transaction, which must end with Commit or Rollback.
func (w *Worker) Begin() *Txn { return &Txn{r: w.r, worker: w, uses: map[*page]*use{}} }

// Abort makes Commit fail with err, unless that is nil or there is an earlier one.
func (t *Txn) Abort(err error) {
	if t.err == nil {
		t.err = err
	}
}

// Err is the reason that the transaction cannot commit, if any.
func (t *Txn) Err() error { return t.err }

// Put sends a FlowFile in hand to a destination, and records its event.
func (t *Txn) Put(f *component.FlowFile, to Destination) {
	l := t.settle(f)
	if l == nil || t.err != nil {
		return
	}
	if l.use != nil {
		l.use.consumed.set(l.index)
		l.use.footprint.addFile(l.content.Claim)
		if f.Event.Kind == component.EventRoute {
			f.Event.Kind = l.change(to)
		}
	}
	o := t.outlet(to)
	if o.footprint.Count == 0 {
		o.encoder.start(Step{Time: time.Now(), Component: t.worker.component, Relationship: to.Relationship, Ended: to.Queue == nil})
	}
	o.encoder.add(f)
	o.footprint.addFile(f.Content.Claim)
	if o.footprint.Count == pageCount || len(o.encoder.out) >= pageBytes {
		t.writePage(o)
	}
}

func (l *loan) change(to Destination) component.EventKind {
	switch {
	case l.file.Content.Claim != l.content.Claim:
		return component.EventContentModified
	case to.Queue == nil:
		return component.EventDrop
	case l.file.Attributes != l.attributes:
		return component.EventAttributesModified
	default:
		return component.EventRoute
	}
}

func (t *Txn) outlet(to Destination) *outlet {
	for _, o := range t.outlets {
		if o.Queue == to.Queue && o.Penalty == to.Penalty && same(o.Relationship, to.Relationship) {
			return o
		}
	}
	w := t.worker
	if len(w.encoders) == len(t.outlets) {
		w.encoders = append(w.encoders, &pageEncoder{})
	}
	o := &outlet{Destination: to, encoder: w.encoders[len(t.outlets)]}
	t.outlets = append(t.outlets, o)
	return o
}

func (t *Txn) writePage(o *outlet) {
	t.r.journalMu.Lock()
	defer t.r.journalMu.Unlock()
	a, err := t.r.journal.lease()
	if t.Abort(err); err != nil {
		return
	}
	t.holds = append(t.holds, a.segment)
	p := &page{queue: o.Queue, claim: a.add(o.encoder.out), count: int(o.footprint.Count), left: o.footprint}
	t.r.indexPage(p.claim, o.encoder.terms)
	if o.Penalty > 0 {
		p.notBefore = time.Now().Add(o.Penalty).UnixNano()
	}
	t.pages, o.footprint = append(t.pages, p), footprint{}
	t.Abort(a.release(true))
}

// Commit makes the transaction's effects visible; Repo.Sync makes them durable.
// After an error, call Rollback or Retake.
func (t *Txn) Commit() error {
	if t.inHand > 0 {
		t.Abort(fmt.Errorf("%d FlowFiles were neither transferred, removed nor held", t.inHand))
	}
	t.closeFiles()
	t.verifyUnread()
	for _, o := range t.outlets {
		if t.err == nil && o.footprint.Count > 0 {
			t.writePage(o)
		}
	}
	r := t.r
	r.mu.Lock()
	defer r.mu.Unlock()
	if t.Abort(r.broken); t.err != nil {
		return t.err
	}
	if len(t.pages) > 0 || len(t.state) > 0 {
		r.countCommit()
		r.pending.setState(t.state)
	}
	for _, p := range t.pages {
		r.pending.events = append(r.pending.events, p.claim)
		if p.queue != nil {
			r.lastPage++
			p.id = r.lastPage
			r.enqueue(p)
			r.pending.touch(p)
		}
	}
	for p, u := range t.uses {
		if u.footprint.Count > 0 {
			r.dequeue(p, u.consumed, u.footprint)
		}
		if u.held != (Load{}) {
			p.queue.held.add(u.held)
			load := t.worker.heldLoad[p.queue]
			load.add(u.held)
			t.worker.heldLoad[p.queue] = load
		}
	}
	for _, seg := range t.holds {
		if seg.holds--; len(t.pages) > 0 {
			r.pending.wrote(seg)
			seg.released = r.commits
		}
	}
	return nil
}

func (t *Txn) closeFiles() {
	t.worker.window.close()
	for len(t.large) > 0 {
		t.large[0].Discard()
	}
	t.releasePacker()
}

// Rollback undoes the transaction and returns all the worker's FlowFiles, held
// ones too, to their places in their queues.
func (t *Txn) Rollback() {
	t.closeFiles()
	for _, seg := range t.finished {
		t.r.content.remove(seg)
	}
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	for _, seg := range t.holds {
		seg.holds--
	}
	for p, u := range t.uses {
		p.giveBack(u.claimed)
	}
	t.worker.releaseHeld()
	if errors.Is(t.err, ErrNoRoom) {
		t.r.starve() // only now may what it wrote be reclaimed
	}
}

// Retake is Rollback, except that the FlowFiles that were taken or resumed move
// to a new transaction, where each is passed to dispose as it was in its queue.
func (t *Txn) Retake(dispose func(*Txn, *component.FlowFile)) *Txn {
	uses := slices.SortedFunc(maps.Values(t.uses), func(a, b *use) int { return cmp.Compare(a.page.id, b.page.id) })
	next := t.worker.Begin()
	for _, u := range uses {
		next.useOf(u.page).claimed = u.claimed
		if h := t.worker.holdings[u.page.id]; h != nil {
			h.which.exclude(u.claimed)
		}
	}
	t.uses = nil
	t.Rollback()
	for _, u := range uses {
		for i := range u.claimed.all() {
			files, err := t.worker.files(u.page)
			if next.Abort(err); err != nil {
				return next
			}
			dispose(next, next.lend(u.page, i, &files[i]))
		}
	}
	return next
}
