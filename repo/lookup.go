package repo

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"

	"penstock/component"
)

const (
	// smallIndex is the size up to which an index is read whole and not kept open.
	smallIndex = 32 << 10
	// recentBytes bounds the pages that a History keeps decoded: some dozens of full ones, or a thousand and more of small steps.
	recentBytes = 12 << 20
)

// journalView is a segment as a History sees it.
type journalView struct {
	id              uint64
	size, indexSize int64
	written         time.Time
	// growing is set for the segment that is being written.
	growing *postings
	index   *idIndex
}

func (r *Repo) viewJournal() (views []*journalView) {
	r.journalMu.Lock()
	defer r.journalMu.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, seg := range r.journal.segments {
		if seg.forgotten {
			continue
		}
		view := &journalView{id: seg.id, size: seg.size, indexSize: seg.indexSize, written: seg.written}
		if views = append(views, view); seg.id == r.indexing.segment {
			view.growing = new(r.indexing.postings)
		}
	}
	slices.SortFunc(views, func(a, b *journalView) int { return cmp.Compare(a.id, b.id) })
	return views
}

// Find visits the events of a span in which a FlowFile has a role. Visit may not use h.
func (h *History) Find(role Role, id component.ID, span Span, visit Visitor) error {
	id = id.Printed()
	wanted, segments := func(f *component.FlowFile) bool { return role.Who(f) == id }, slices.All(h.segments)
	if span.NewestFirst {
		segments = slices.Backward(h.segments)
	}
	for _, seg := range segments {
		if eventID(seg.id+1, 0) <= span.After || eventID(seg.id, 0) >= span.end() {
			continue
		}
		offsets, err := h.granules(seg, term(role, id))
		if err != nil {
			return err
		}
		if span.NewestFirst {
			slices.Reverse(offsets)
		}
		for _, offset := range offsets {
			from := eventID(seg.id, offset)
			if err := h.pages(max(from, span.After-pageCount), min(from+1<<granuleBits, span.end()), span.NewestFirst, func(claim component.Claim) error {
				p, err := h.page(claim)
				if p == nil {
					return err
				}
				return p.each(span, wanted, visit)
			}); err != nil {
				return unstopped(err)
			}
		}
	}
	return nil
}

// recentPages has the pages that look-ups came to last.
type recentPages struct {
	byFirst map[int64]*eventPage
	order   []recentPage
	bytes   int
}

type recentPage struct {
	*eventPage
	bytes int
}

// spare returns a page to decode into, after it has made room.
func (r *recentPages) spare() *eventPage {
	p := &eventPage{}
	for r.bytes > recentBytes {
		oldest := r.order[0]
		delete(r.byFirst, oldest.first)
		p, r.order[0], r.order, r.bytes = oldest.eventPage, recentPage{}, r.order[1:], r.bytes-oldest.bytes
	}
	return p
}

func (r *recentPages) add(p *eventPage, encoded int) {
	const perFile = 256 // with its attributes
	if r.byFirst == nil {
		r.byFirst = map[int64]*eventPage{}
	}
	bytes := windowReach + encoded + perFile*cap(p.files)
	r.byFirst[p.first], r.order, r.bytes = p, append(r.order, recentPage{p, bytes}), r.bytes+bytes
}

func (h *History) page(claim component.Claim) (*eventPage, error) {
	if p := h.recent.byFirst[eventID(claim.Segment, claim.Offset)]; p != nil {
		return p, nil
	}
	data, err := h.read(claim)
	if data == nil {
		return nil, err
	}
	p := h.recent.spare()
	if err := p.decode(claim, data); err != nil {
		return nil, err
	}
	h.recent.add(p, len(data))
	return p, nil
}

func (h *History) granules(seg *journalView, term uint64) ([]int64, error) {
	if seg.index == nil {
		seg.index, _ = h.openIndex(seg)
	}
	if seg.index != nil {
		if offsets, err := seg.index.granules(term); err == nil {
			return offsets, nil
		}
	}
	if err := h.rebuildIndex(seg); err != nil {
		return nil, err
	}
	return seg.index.granules(term)
}

func indexIn(data []byte, covered int64) (*idIndex, error) {
	return readIndex(bytes.NewReader(data), int64(len(data)), covered)
}

func (h *History) openIndex(seg *journalView) (*idIndex, error) {
	if seg.growing != nil {
		return indexIn(seg.growing.encode(), seg.growing.covered)
	}
	file, err := h.r.fs.Open(h.r.indexPath(seg.id))
	if err != nil {
		return nil, err
	}
	if seg.indexSize > smallIndex {
		h.closers = append(h.closers, file)
		return readIndex(file, seg.indexSize, seg.size)
	}
	defer file.Close()
	data := make([]byte, seg.indexSize)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	return indexIn(data, seg.size)
}

// rebuildIndex reads a segment that no longer grows. The index of one from this run is not
// saved, as a step that wrote there may commit after h was opened.
func (h *History) rebuildIndex(seg *journalView) (err error) {
	b := &indexBuilder{}
	var mentioned terms
	if err := h.pages(eventID(seg.id, 0), eventID(seg.id+1, 0), false, func(claim component.Claim) error {
		data, err := h.read(claim)
		if data == nil {
			return err
		}
		d := pageDecoder{wire: wire{data: data}, bare: true}
		var f component.FlowFile
		for _, mentioned = d.step(), mentioned[:0]; d.left() > 0; {
			previous := f
			d.next(&f)
			mentioned.note(&f, &previous)
		}
		b.add(claim, mentioned)
		return d.err
	}); err != nil {
		return err
	}
	b.covered = seg.size
	index := b.encode()
	if h.Damage == nil && seg.id <= h.r.inherited {
		h.r.saveIndex(seg.id, slices.Clone(index)) // a file system may use it as scratch space
	}
	seg.index, err = indexIn(index, seg.size)
	return err
}
