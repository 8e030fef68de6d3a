package repo

import (
	"errors"
	"slices"

	"penstock/component"
)

// use is what a transaction does with the FlowFiles of one page.
type use struct {
	txn  *Txn
	page *page
	// claimed were taken or resumed here; consumed are those of them that go on commit.
	claimed, consumed bitset
	footprint         footprint
	held              Load
}

// loan is a FlowFile in a processor's hands, with what it was when it left the queue.
type loan struct {
	file       component.FlowFile
	use        *use
	index      int
	content    component.Content
	attributes *component.Attributes
	children   uint64
}

var errNotInHand = errors.New("the FlowFile is not in this session's hands: it was passed on already, or belongs to another step")

func (t *Txn) useOf(p *page) *use {
	if t.lastUse == nil || t.lastUse.page != p {
		if t.lastUse = t.uses[p]; t.lastUse == nil {
			t.lastUse = &use{txn: t, page: p}
			t.uses[p] = t.lastUse
		}
	}
	return t.lastUse
}

// newLoan carves loans from slabs that grow with the transaction.
func (t *Txn) newLoan(f *component.FlowFile) *loan {
	if len(t.slab) == cap(t.slab) {
		t.slab = make([]loan, 0, min(2*cap(t.slab)+1, 127))
	}
	t.slab = t.slab[:len(t.slab)+1]
	l := &t.slab[len(t.slab)-1]
	l.file = *f
	l.file.Receipt = l
	t.inHand++
	return l
}

func (t *Txn) lend(p *page, index int, queued *component.FlowFile) *component.FlowFile {
	l := t.newLoan(queued)
	l.file.Event = component.Event{}
	l.use, l.index, l.content, l.attributes = t.useOf(p), index, queued.Content, queued.Attributes
	l.use.claimed.set(index)
	return &l.file
}

// Adopt brings a new FlowFile into the transaction.
func (t *Txn) Adopt(f component.FlowFile) *component.FlowFile { return &t.newLoan(&f).file }

// CountChild numbers the children of a FlowFile in hand from 1, apart from those of any twin with the same ID. Else it is 0.
func (t *Txn) CountChild(parent *component.FlowFile) uint64 {
	l, lent := parent.Receipt.(*loan)
	if !lent {
		return 0
	}
	l.children++
	return l.children
}

// Restore undoes what was done to a FlowFile in hand since it left its queue.
func (t *Txn) Restore(f *component.FlowFile) {
	if l, lent := f.Receipt.(*loan); lent && l.use != nil {
		f.Content, f.Attributes, f.Event = l.content, l.attributes, component.Event{}
	}
}

// settle takes a FlowFile out of the processor's hands.
func (t *Txn) settle(f *component.FlowFile) *loan {
	l, lent := f.Receipt.(*loan)
	if !lent || &l.file != f || l.use != nil && l.use.txn != t {
		t.Abort(errNotInHand)
		return nil
	}
	f.Receipt = nil
	t.inHand--
	return l
}

// decodedBytes bounds the pages, and so the attributes, that one Take or one arrangement has in memory.
const decodedBytes = 64 << 20

// Take appends FlowFiles from q to batch until their load reaches either limit.
// FlowFiles whose penalty ends after now, in Unix nanoseconds, stay.
func (t *Txn) Take(q *Queue, batch []*component.FlowFile, limit Load, now int64) (_ []*component.FlowFile, taken Load) {
	if a := q.arrangement(); a != nil {
		return t.takeArranged(a, batch, limit)
	}
	wanted := func() bool { return taken.Count < limit.Count && taken.Bytes < limit.Bytes }
	for decoded := int64(0); t.err == nil && wanted() && decoded < decodedBytes; {
		p, err := q.head(now)
		if t.Abort(err); p == nil {
			break
		}
		files, err := t.worker.files(p)
		if errors.Is(err, errDamaged) {
			q.setAside(p, err)
			continue
		}
		if t.Abort(err); err != nil {
			break
		}
		decoded += p.claim.Size
		before := taken.Count
		t.r.mu.Lock()
		t.depend()
		chosen := p.claimNext(func(i int) bool {
			if !wanted() {
				return false
			}
			taken.add(Load{1, files[i].Content.Size})
			return true
		})
		t.r.mu.Unlock()
		batch = slices.Grow(batch, int(taken.Count-before))
		for i := range chosen.all() {
			batch = append(batch, t.lend(p, i, &files[i]))
		}
	}
	return batch, taken
}

// Hold keeps a taken FlowFile with the worker after the transaction.
func (t *Txn) Hold(f *component.FlowFile) component.Ticket {
	l := t.settle(f)
	if l == nil {
		return 0
	}
	if l.use == nil || l.content.Claim != f.Content.Claim || l.attributes != f.Attributes {
		t.Abort(errors.New("only a FlowFile that was taken from a queue and not changed can be held"))
		return 0
	}
	p := l.use.page
	h := t.worker.holdings[p.id]
	if h == nil {
		h = &holding{page: p}
		t.worker.holdings[p.id] = h
	}
	h.which.set(l.index)
	l.use.held.add(Load{1, l.content.Size})
	return component.Ticket(p.id*pageCount + uint64(l.index))
}

// Resume takes a held FlowFile into the transaction.
func (t *Txn) Resume(ticket component.Ticket) (*component.FlowFile, error) {
	id, index := uint64(ticket/pageCount), int(ticket%pageCount)
	h := t.worker.holdings[id]
	if h == nil || !h.which.has(index) {
		return nil, errors.New("the ticket stands for no held FlowFile")
	}
	held, err := t.worker.held(h, index)
	if t.Abort(err); err != nil {
		return nil, err
	}
	if h.which.unset(index); h.which.empty() {
		delete(t.worker.holdings, id)
	}
	f := t.lend(h.page, index, held)
	t.useOf(h.page).held.add(Load{-1, -f.Content.Size})
	return f, nil
}
