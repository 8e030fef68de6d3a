package repo

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"penstock/component"
)

// Event is a FlowFile as a step left it, with what happened in File.Event.
type Event struct {
	// ID is where the event lies in the journal. It is below 2^53, and higher for a FlowFile's later steps.
	ID int64
	Step
	File component.FlowFile
}

// An event's id is its segment and, below it, the offset of its page plus its index there. A page has more bytes than events.
const placeBits = 25

func eventID(segment uint64, offset int64) int64 { return int64(segment)<<placeBits + offset }

func eventKey(segment uint64, offset int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte{eventPrefix}, segment), uint64(offset))
}

func eventValue(out []byte, page component.Claim) []byte {
	return appendInts(out, page.Size, int64(page.Checksum))
}

func keyAt(id int64) []byte { return eventKey(uint64(id>>placeBits), id&(1<<placeBits-1)) }

// Span is the events between two ids, which are not in it. A Before of zero is no limit.
type Span struct {
	After, Before int64
	NewestFirst   bool
}

func (s Span) end() int64 { return cmp.Or(s.Before, math.MaxInt64) }

// PageFilter says whether a page may hold a wanted event. Every name, value and detail of its events is in text.
type PageFilter func(step Step, text []byte) bool

// Visitor sees an event that is valid during the call. What the event points to stays
// valid, but keeps its page in memory. An error or ErrStop ends the visit.
type Visitor func(*Event) error

// History reads provenance as it was when it was opened. It is for one goroutine.
type History struct {
	// Damage is the first page that could not be read. Such pages are passed over.
	Damage error

	r        *Repo
	ctx      context.Context
	snapshot *pebble.Snapshot
	segments []*journalView
	window   window
	recent   recentPages
	closers  []io.Closer
}

type eventPage struct {
	first int64
	step  Step
	files []component.FlowFile
}

// History must be closed. Its reads end with ctx.
func (r *Repo) History(ctx context.Context) (*History, error) {
	if err := r.syncForReading(); err != nil {
		return nil, err
	}
	h := &History{r: r, ctx: ctx, snapshot: r.db.NewSnapshot()}
	h.segments = r.viewJournal()
	return h, nil
}

// syncForReading makes do with what is on disk if that is full.
func (r *Repo) syncForReading() error {
	if err := r.Sync(); !errors.Is(err, ErrNoRoom) {
		return err
	}
	return nil
}

// Close releases the files.
func (h *History) Close() {
	h.window.close()
	for _, c := range append(h.closers, h.snapshot) {
		_ = c.Close()
	}
}

// Repo is the repository that h reads.
func (h *History) Repo() *Repo { return h.r }

// Events visits the provenance that is still kept, oldest first. It ends at an error or ErrStop.
func (r *Repo) Events(visit func(Step, *component.FlowFile) error) error {
	h, err := r.History(context.Background())
	if err != nil {
		return err
	}
	defer h.Close()
	err = h.Scan(Span{}, nil, func(e *Event) error { return visit(e.Step, &e.File) })
	return cmp.Or(err, h.Damage)
}

// Since returns the span that has every event from a time on, and some before it.
func (h *History) Since(when time.Time) (span Span) {
	for _, seg := range h.segments {
		// Some file systems keep coarse times.
		if seg.written.Add(time.Minute).After(when) {
			break
		}
		span.After = eventID(seg.id+1, 0) - 1
	}
	return span
}

// Scan visits the events of a span, in the pages that filter lets through if it is set.
func (h *History) Scan(span Span, filter PageFilter, visit Visitor) error {
	var p eventPage
	return unstopped(h.pages(span.After-pageCount, span.end(), span.NewestFirst, func(claim component.Claim) error {
		data, err := h.read(claim)
		if data == nil || filter != nil && !filter((&wire{data: data}).step(), data) {
			return err
		}
		if err := p.decode(claim, data); err != nil {
			return err
		}
		return p.each(span, func(*component.FlowFile) bool { return true }, visit)
	}))
}

func unstopped(err error) error {
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

// pages visits the committed pages that begin from one id up to another.
func (h *History) pages(from, to int64, backward bool, visit func(component.Claim) error) error {
	if from = max(from, 0); from >= to {
		return nil
	}
	it, err := h.snapshot.NewIter(&pebble.IterOptions{LowerBound: keyAt(from), UpperBound: keyAt(to)})
	if err != nil {
		return err
	}
	first, next := it.First, it.Next
	if backward {
		first, next = it.Last, it.Prev
	}
	for ok := first(); ok && err == nil; ok = next() {
		key, w := it.Key(), wire{data: it.Value()}
		if err = h.ctx.Err(); err == nil {
			err = visit(component.Claim{
				Segment: binary.BigEndian.Uint64(key[1:]), Offset: int64(binary.BigEndian.Uint64(key[9:])),
				Size: w.int(), Checksum: uint32(w.int()),
			})
		}
	}
	return cmp.Or(it.Close(), err)
}

// read returns nil for a page that is damaged, or was reclaimed since h was opened.
func (h *History) read(claim component.Claim) ([]byte, error) {
	data, err := h.readNear(claim)
	if !errors.Is(err, errDamaged) {
		return data, err
	}
	if still, _ := h.r.get(eventKey(claim.Segment, claim.Offset)); still != nil && h.Damage == nil {
		h.Damage = err
	}
	return nil, nil
}

const windowReach = 8 << 10

// readNear reads small pages together with their neighbours, always into new memory.
func (h *History) readNear(claim component.Claim) ([]byte, error) {
	w := &h.window
	if w.file == nil || w.file.id != claim.Segment {
		w.close()
		file, err := h.r.journal.open(claim.Segment)
		if err != nil {
			return nil, err
		}
		w.file = file
	}
	if claim.Offset < w.offset || claim.Offset+claim.Size > w.offset+int64(len(w.data)) {
		w.offset = claim.Offset &^ (windowReach - 1)
		w.data = make([]byte, max(claim.Offset+claim.Size-w.offset, windowReach))
		n, err := w.file.ReadAt(w.data, w.offset)
		if w.data = w.data[:n]; err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return w.file.verify(claim, w.data[min(claim.Offset-w.offset, int64(len(w.data))):])
}

func (p *eventPage) decode(claim component.Claim, data []byte) (err error) {
	p.first = eventID(claim.Segment, claim.Offset)
	p.step, p.files, err = decodePage(data, slices.Grow(p.files[:0], min(len(data)/64, pageCount)))
	return err
}

func (p *eventPage) each(span Span, wanted func(*component.FlowFile) bool, visit Visitor) error {
	var e *Event
	for i := range p.files {
		if span.NewestFirst {
			i = len(p.files) - 1 - i
		}
		if id := p.first + int64(i); id > span.After && id < span.end() && wanted(&p.files[i]) {
			if e == nil {
				e = &Event{Step: p.step}
			}
			e.ID, e.File = id, p.files[i]
			if err := visit(e); err != nil {
				return err
			}
		}
	}
	return nil
}
