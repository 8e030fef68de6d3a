package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

// Salvaged is the To of the queues in which Repair leaves FlowFiles for a person to look at. No flow reads them.
const Salvaged = "(salvaged)"

// Damage is something that was found wrong, and what became of it.
type Damage struct {
	File, What string
}

// Repaired is the outcome of Repair.
type Repaired struct {
	Damage []Damage
	// Aside is the directory with the damaged files, if there is one.
	Aside  string
	Queues map[QueueID]Load
}

type repair struct {
	Repaired
	r      *Repo
	ctx    context.Context
	dryRun bool
}

// Repair verifies all that a data directory holds. Unless dryRun is set, it leaves the directory
// without damage, and what it could not recover in a directory beside the rest. A dry run changes nothing.
func Repair(ctx context.Context, dir string, options Options, dryRun bool) (_ Repaired, err error) {
	if dryRun {
		dir = path.Clean(dir)
		if options.FS, err = newOverlay(cmp.Or(options.FS, vfs.Default), dir); err != nil {
			return Repaired{}, err
		}
	}
	p := &repair{r: newRepo(dir, options), ctx: ctx, dryRun: dryRun}
	if _, err := p.r.checkFormat(); errors.Is(err, errNeedsRepair) && !dryRun {
		if err := p.r.writeFormat(); err != nil {
			return p.Repaired, err
		}
		p.note(p.r.path(formatFile), "damaged or missing; written anew")
	}
	err = p.r.open(ctx)
	for _, d := range p.r.reported {
		if dryRun && d.What == restored {
			d.What = "damaged or missing; a repair or the next start restores it from its copy"
		}
		p.Damage = append(p.Damage, d)
	}
	if errors.Is(err, errNeedsRepair) && !dryRun {
		if err = p.salvage(err); err == nil {
			p.r = newRepo(dir, options)
			err = p.r.open(ctx)
		}
	}
	if err != nil {
		return p.Repaired, err
	}
	defer func() { err = errors.Join(err, p.r.Close()) }()
	for _, q := range p.r.Queues() {
		if err := p.checkQueue(q); err != nil {
			return p.Repaired, fmt.Errorf("%s: %w", q.ID, err)
		}
	}
	p.Queues = map[QueueID]Load{}
	for _, q := range p.r.Queues() {
		p.Queues[q.ID], _ = q.Load()
	}
	err = p.checkEvents()
	return p.Repaired, err
}

func (p *repair) note(file, format string, args ...any) {
	p.Damage = append(p.Damage, Damage{file, fmt.Sprintf(format, args...)})
}

// aside returns a directory for damaged files.
func (p *repair) aside(names ...string) (string, error) {
	if p.Aside == "" {
		p.Aside = p.r.path("damaged", time.Now().Format("2006-01-02T15.04.05.000"))
	}
	dir := p.r.fs.PathJoin(append([]string{p.Aside}, names...)...)
	return dir, p.r.makeDirectory(dir)
}

// keepAside gives a segment a second name, which outlasts the sweeper.
func (p *repair) keepAside(s *store, id uint64) error {
	dir, err := p.aside(s.name)
	for _, name := range []string{segmentName(id), segmentName(id) + keptSuffix} {
		_, missing := p.r.fs.Stat(p.r.path(s.name, name))
		if _, unkept := p.r.fs.Stat(p.r.fs.PathJoin(dir, name)); err == nil && missing == nil && unkept != nil {
			err = errors.Join(vfs.LinkOrCopy(p.r.fs, p.r.path(s.name, name), p.r.fs.PathJoin(dir, name)), syncPath(p.r.fs.OpenDir(dir)))
		}
	}
	return err
}

func (p *repair) checkQueue(q *Queue) error {
	r, damagedPages, damaged := p.r, 0, map[component.Claim]bool{}
	err := r.eachPage(q.prefix(), nil, func(queued *page) error {
		err := r.eachQueued(queued, func(f *component.FlowFile) error {
			err := r.VerifyContent(f.Content.Claim)
			if errors.Is(err, errDamaged) {
				p.note(r.content.path(f.Content.Segment), "the content of %s (%q) in %s is damaged: %d bytes at offset %d",
					f.ID, f.Get(component.AttrFilename), q.ID, f.Content.Size, f.Content.Offset)
				damaged[f.Content.Claim], err = true, p.export(f)
			}
			return errors.Join(err, p.ctx.Err())
		})
		if errors.Is(err, errDamaged) {
			damagedPages++
			return p.rescue(q, queued)
		}
		return err
	})
	if err != nil || p.dryRun || damagedPages+len(damaged) == 0 {
		return err
	}
	// Going through the queue also finds its damaged pages.
	_, err = r.Worker(Operator).Divert(p.ctx, q, math.MaxInt64, func(f *component.FlowFile) *Destination {
		if !damaged[f.Content.Claim] {
			return nil
		}
		f.Event.Detail = "damaged; set aside in " + p.Aside
		return &Destination{Relationship: "drop"}
	})
	if err == nil {
		q.DropDamaged()
	}
	return err
}

// export saves what is left of a content.
func (p *repair) export(f *component.FlowFile) error {
	if p.dryRun {
		return nil
	}
	dir, err := p.aside()
	if err != nil {
		return err
	}
	return p.r.replaceFile(dir, f.ID.String(), func(out io.Writer) error { return p.r.content.copyUnverified(out, f.Content.Claim) })
}

// rescue takes from a damaged page each FlowFile that can be made out, and whose content proves whole.
func (p *repair) rescue(q *Queue, damaged *page) error {
	r := p.r
	data, err := r.journal.readUnverified(damaged.claim)
	if err != nil {
		return err
	}
	_, files, _ := decodePage(data, nil)
	txn, rescued := r.Worker(Operator).Begin(), map[component.ID]bool{}
	for i, f := range files[:min(len(files), damaged.count)] {
		// Noise reads as a FlowFile with no content, or with that of the one before.
		noise := f.Content.Size <= 0 || f.Content.Offset < 0 || rescued[f.ID]
		if noise || damaged.done.has(i) || r.VerifyContent(f.Content.Claim) != nil {
			continue
		}
		if rescued[f.ID] = true; !p.dryRun {
			f.Event = component.Event{Detail: "salvaged from " + q.ID.String()}
			f.Set(component.AttrErrorMessage, "salvaged from a damaged page of "+q.ID.String()+": the content is whole, but attributes may be wrong")
			txn.Put(txn.Adopt(f), Destination{Relationship: "salvaged", Queue: r.Queue(QueueID{q.ID.From, q.ID.Relationship, Salvaged})})
		}
	}
	p.note(r.journal.path(damaged.claim.Segment), "the page at offset %d, with %d FlowFiles of %s, is damaged; %d of them can be salvaged",
		damaged.claim.Offset, damaged.left.Count, q.ID, len(rescued))
	if p.dryRun {
		return nil
	}
	txn.Abort(p.keepAside(r.journal, damaged.claim.Segment))
	for _, ref := range damaged.left.references {
		txn.Abort(p.keepAside(r.content, ref.segment))
	}
	return txn.Commit()
}

// checkEvents forgets the provenance that cannot be read.
func (p *repair) checkEvents() error {
	h, err := p.r.History(p.ctx)
	if err != nil {
		return err
	}
	defer h.Close()
	batch, damaged := p.r.db.NewBatch(), map[uint64]int{}
	defer func() { _ = batch.Close() }()
	err = h.pages(0, math.MaxInt64, false, func(claim component.Claim) error {
		_, err := h.readNear(claim)
		if errors.Is(err, errDamaged) {
			damaged[claim.Segment]++
			return batch.Delete(eventKey(claim.Segment, claim.Offset), nil)
		}
		return err
	})
	for _, id := range slices.Sorted(maps.Keys(damaged)) {
		if p.note(p.r.journal.path(id), "provenance events cannot be read in %d of its pages", damaged[id]); err == nil && !p.dryRun {
			err = p.keepAside(p.r.journal, id)
		}
	}
	if err != nil || p.dryRun {
		return err
	}
	return batch.Commit(pebble.Sync)
}
