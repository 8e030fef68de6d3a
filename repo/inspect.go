package repo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"penstock/component"
)

// Queued is a FlowFile in a queue, with the event that put it there.
type Queued struct {
	Event
	// NotBefore is when its penalty ends, or zero.
	NotBefore time.Time
}

// Visit sees the queue's FlowFiles, held ones too, without taking them. It ends at an error or ErrStop.
// A damaged page is passed over, and reported at the end.
func (q *Queue) Visit(ctx context.Context, visit func(*Queued) error) error {
	if err := q.r.syncForReading(); err != nil {
		return err
	}
	var decoded eventPage
	var damage error
	err := q.r.eachPage(q.prefix(), nil, func(p *page) error {
		data, err := q.r.journal.read(p.claim)
		if p.queue = q; errors.Is(err, errDamaged) {
			// It may only have been consumed and reclaimed meanwhile.
			if still, _ := q.r.get(p.key()); still != nil {
				damage = err
			}
			return nil
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		err = decoded.decode(p.claim, data)
		var queued Queued
		if p.notBefore != 0 {
			queued.NotBefore = time.Unix(0, p.notBefore)
		}
		for i := 0; i < len(decoded.files) && err == nil; i++ {
			if !p.done.has(i) {
				queued.Event = Event{decoded.first + int64(i), decoded.step, decoded.files[i]}
				err = visit(&queued)
			}
		}
		return err
	})
	return cmp.Or(err, damage)
}

// First returns up to limit FlowFiles, in the order in which they will leave.
func (q *Queue) First(ctx context.Context, limit int) (first []Queued, err error) {
	var order Order
	if a := q.arrangement(); a != nil {
		order = a.order
	}
	seen := 0
	err = q.Visit(ctx, func(next *Queued) error {
		at := len(first)
		if seen++; order == nil && at == limit || seen > arrangeWindow {
			return ErrStop
		}
		for order != nil && at > 0 && order(&next.File, &first[at-1].File) < 0 {
			at--
		}
		if at < limit {
			first = slices.Insert(first, at, Queued{next.Detached(), next.NotBefore})
			first = first[:min(len(first), limit)]
		}
		return nil
	})
	return first, err
}

// Detached returns a copy that does not keep the event's page in memory.
func (e Event) Detached() Event {
	attributes := e.File.Attributes.All()
	for i, a := range attributes {
		attributes[i] = component.Attribute{Name: strings.Clone(a.Name), Value: strings.Clone(a.Value)}
	}
	e.File.Attributes = (*component.Attributes)(nil).With(attributes)
	for _, text := range []*string{&e.Component, &e.Relationship, &e.File.Event.Detail, &e.File.Content.Schema} {
		*text = strings.Clone(*text)
	}
	return e
}

// Divert takes from q, in one step, the FlowFiles that are there now and that nobody holds, whatever their
// penalty. Each goes where choose says, which may change it, or stays if that returns nil. It ends after
// most have gone.
func (w *Worker) Divert(ctx context.Context, q *Queue, most int64, choose func(*component.FlowFile) *Destination) (gone Load, err error) {
	w.r.mu.Lock()
	newest := w.r.lastPage
	w.r.mu.Unlock()
	// What stays is held meanwhile, and this gives it back.
	defer func() { w.Begin().Rollback() }()
	txn := w.Begin()
	for batch := []*component.FlowFile(nil); ; {
		if batch = txn.takeAny(q, batch[:0], gone.Count < most); len(batch) == 0 {
			break
		}
		for _, f := range batch {
			var to *Destination
			if gone.Count < most && f.Receipt.(*loan).use.page.id <= newest {
				to = choose(f)
			}
			if to == nil {
				txn.Hold(f)
			} else {
				gone.add(Load{1, f.Content.Size})
				txn.Put(f, *to)
			}
		}
		txn.Abort(ctx.Err())
	}
	if err := txn.Commit(); err != nil {
		txn.Rollback()
		return Load{}, err
	}
	return gone, nil
}

// takeAny ignores penalties. Unless more is wanted, it takes only what it drew into the arrangement for that.
func (t *Txn) takeAny(q *Queue, batch []*component.FlowFile, more bool) []*component.FlowFile {
	arranged := q.arrangement() != nil
	if arranged && more {
		t.draw(q, math.MaxInt64)
	}
	if arranged || more {
		batch, _ = t.Take(q, batch, Load{pageCount, math.MaxInt64}, math.MaxInt64)
	}
	return batch
}

// ErrReclaimed says that a content is no longer on disk.
var ErrReclaimed = errors.New("the content is no longer kept; content_archive_max_age and content_archive_max_size say how much is")

// OpenKept is OpenContent for a content that no queue may hold any more. Once open, it can be read whatever is reclaimed.
func (r *Repo) OpenKept(claim component.Claim) (io.ReadCloser, error) {
	content, err := r.OpenContent(claim)
	if errors.Is(err, fs.ErrNotExist) && !r.content.isLive(claim.Segment) {
		return nil, ErrReclaimed
	}
	// A rewritten segment may have lost it. Its start tells, as no extent begins or ends inside a content.
	if reader, opened := content.(*contentReader); opened && !reader.file.covers(claim.Offset) {
		_ = content.Close()
		return nil, ErrReclaimed
	}
	return content, err
}

func (s *store) isLive(id uint64) bool {
	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	return s.segments[id] != nil && s.segments[id].live > 0
}
