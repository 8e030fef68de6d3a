package repo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/pebble/v2"

	"penstock/component"
)

// doubt is how long before a crash a step may have written its pages and not been committed.
const doubt = 2 * time.Second

// rebuiltDir has new metadata while the old, from which it took the state, is moved out of the way.
const rebuiltDir = metaDir + ".rebuilt"

// salvage makes new metadata from the journal, which does not say where a queue leads or which steps
// were committed. A FlowFile is taken to be queued unless a later event shows that it moved on.
func (p *repair) salvage(cause error) error {
	r := p.r
	if err := r.claimDirectory(); err != nil {
		return err
	}
	defer r.lock.Close()
	p.note(r.path(metaDir), "cannot be restored, and is made anew from the journal: %s", withoutAdvice(cause))
	if !r.hasRebuiltMeta() {
		if err := p.makeRebuiltMeta(); err != nil {
			return err
		}
	}
	aside, err := p.aside()
	for _, name := range []string{metaDir, copiesDir, redoFile} {
		if _, missing := r.fs.Stat(r.path(name)); err == nil && !errors.Is(missing, fs.ErrNotExist) {
			err = r.fs.Rename(r.path(name), r.fs.PathJoin(aside, name))
		}
	}
	if err = errors.Join(err, syncPath(r.fs.OpenDir(aside)), syncPath(r.fs.OpenDir(r.dir))); err != nil {
		return err
	}
	return errors.Join(r.fs.Rename(r.path(rebuiltDir), r.path(metaDir)), syncPath(r.fs.OpenDir(r.dir)))
}

func (r *Repo) hasRebuiltMeta() bool {
	_, err := r.fs.Stat(r.path(rebuiltDir))
	return err == nil
}

func (p *repair) makeRebuiltMeta() (err error) {
	r := p.r
	// It gets its name when it is complete, as an empty one would have all segments reclaimed.
	unfinished := r.path(metaDir + tempSuffix)
	if err := errors.Join(r.fs.RemoveAll(unfinished), r.fs.MkdirAll(unfinished, 0o700)); err != nil {
		return err
	}
	if r.db, err = pebble.Open(unfinished, r.pebbleOptions(orderedFS{r.fs})); err != nil {
		return err
	}
	if err := errors.Join(p.rebuild(), r.db.Close()); err != nil {
		return err
	}
	return errors.Join(r.fs.Rename(unfinished, r.path(rebuiltDir)), syncPath(r.fs.OpenDir(r.dir)))
}

func (p *repair) rebuild() error {
	r := p.r
	if err := p.inheritState(); err != nil {
		return err
	}
	if log, _ := r.readRedo(r.redoPath()); len(log) >= redoHeaderSize {
		if err := r.replayLap(binary.LittleEndian.Uint64(log), 0); err != nil {
			return err
		}
	}
	for _, prefix := range []byte{queuePrefix, eventPrefix} {
		if err := r.db.DeleteRange([]byte{prefix}, []byte{prefix + 1}, pebble.NoSync); err != nil {
			return err
		}
	}
	for _, s := range []*store{r.content, r.journal} {
		for id := range s.segments {
			if err := p.keepAside(s, id); err != nil {
				return err
			}
		}
	}
	queued, err := p.replayJournal()
	if err != nil {
		return err
	}
	return p.requeue(queued)
}

// inheritState takes what can be read of the old state. It may be from an earlier time, which has sources repeat.
func (p *repair) inheritState() error {
	options := p.r.pebbleOptions(p.r.fs)
	options.ReadOnly, options.EventListener.DataCorruption = true, func(pebble.DataCorruptionInfo) {}
	old, values := &Repo{}, 0
	var unreadable, err error
	if old.db, unreadable = pebble.Open(p.r.path(metaDir), options); unreadable == nil {
		defer func() { _ = old.db.Close() }()
		_ = old.scan(nil, []byte{queuePrefix + 1}, func(key, value []byte) error {
			if key[0] != redoPrefix {
				values, err = values+1, p.r.db.Set(key, value, pebble.NoSync)
			}
			return err
		})
	}
	p.note(p.r.path(metaDir), "%d values of the components' state could be read. State may be missing or old, so a source may start again "+
		"as if it were new: one that is set to begin at the latest data would pass over what came meanwhile", values)
	return err
}

// place is where the journal last has a FlowFile.
type place struct {
	page    *page
	index   int
	content component.Claim
}

// replayJournal records the events, and returns the FlowFiles that may be queued.
func (p *repair) replayJournal() (queued []place, err error) {
	r, latest := p.r, map[component.ID]place{}
	ids := slices.Sorted(maps.Keys(r.journal.segments))
	var trusted time.Time
	// A run that is stopped writes the last index.
	if last := len(ids) - 1; last >= 0 && r.journal.segments[ids[last]].indexSize == 0 {
		_, _ = r.journal.walk(ids[last], func(_ component.Claim, step Step, _ []component.FlowFile) error {
			trusted = step.Time.Add(-doubt)
			return nil
		})
	}
	for _, id := range ids {
		skipped, err := r.journal.walk(id, func(claim component.Claim, step Step, files []component.FlowFile) error {
			r.lastPage++
			record := &page{id: r.lastPage, claim: claim, count: len(files)}
			if !step.Ended {
				record.queue = r.Queue(QueueID{step.Component, step.Relationship, Salvaged})
			}
			for i, f := range files {
				if before, seen := latest[f.ID]; seen && !trusted.IsZero() && step.Time.After(trusted) {
					queued = append(queued, before)
				}
				if latest[f.ID] = (place{record, i, f.Content.Claim}); step.Ended {
					delete(latest, f.ID)
				}
			}
			return errors.Join(p.ctx.Err(), r.db.Set(eventKey(id, claim.Offset), eventValue(nil, claim), pebble.NoSync))
		})
		if err != nil {
			return nil, err
		} else if skipped > 0 {
			p.note(r.journal.path(id), "%d bytes cannot be read as pages; any FlowFiles in them are not salvaged", skipped)
		}
	}
	return slices.AppendSeq(queued, maps.Values(latest)), nil
}

func (p *repair) requeue(queued []place) error {
	batch, kept, gone := p.r.db.NewBatch(), map[*page]bitset{}, 0
	defer func() { _ = batch.Close() }()
	for _, f := range queued {
		content, err := p.r.OpenKept(f.content)
		if errors.Is(err, ErrReclaimed) {
			gone++
			continue
		} else if err == nil {
			_ = content.Close()
		}
		which := kept[f.page]
		which.set(f.index)
		kept[f.page] = which
		f.page.left.addFile(f.content)
	}
	for record, which := range kept {
		for i := range record.count {
			record.done.set(i)
		}
		record.done.exclude(which)
		_ = batch.Set(record.key(), record.encode(nil), nil)
	}
	if gone > 0 {
		p.note(p.r.content.dir, "%d FlowFiles with no recorded end are not salvaged, as their content is gone, which it is once they are done", gone)
	}
	return batch.Commit(pebble.Sync)
}

// walk finds the pages of a journal segment by their look, and counts the bytes that are none. Nothing verifies them.
func (s *store) walk(id uint64, visit func(component.Claim, Step, []component.FlowFile) error) (skipped int64, err error) {
	extents := []extent{{0, math.MaxInt32}}
	if file, err := s.open(id); errors.Is(err, errDamaged) {
		return s.segments[id].size, nil
	} else if err != nil {
		return 0, err
	} else if _ = file.Close(); file.extents != nil {
		extents = file.extents
	}
	for _, e := range extents {
		data, err := s.readUnverified(component.Claim{Segment: id, Offset: e.Offset, Size: e.Size})
		for at := 0; at < len(data) && err == nil; {
			step, files, size := decodeLeadingPage(data[at:])
			if size == 0 {
				at, skipped = at+1, skipped+1
				continue
			}
			err = visit(component.Claim{Segment: id, Offset: e.Offset + int64(at), Size: int64(size), Checksum: crc32.Checksum(data[at:at+size], castagnoli)}, step, files)
			at += size
		}
		if err != nil {
			return 0, err
		}
	}
	return skipped, nil
}

// decodeLeadingPage returns a size of zero unless data starts with a page. The next one shows by its time, which is larger than any flags.
func decodeLeadingPage(data []byte) (step Step, files []component.FlowFile, size int) {
	d := pageDecoder{wire: wire{data: data}, bare: true}
	step = d.step()
	if year := step.Time.Year(); year < 2000 || year > 2200 || step.Component == "" || !utf8.ValidString(step.Component) {
		return step, nil, 0
	}
	var f component.FlowFile
	// Zeros are a hole, though they would read as FlowFiles.
	for d.left() > 0 && len(files) < pageCount && !bytes.HasPrefix(data[d.at:], make([]byte, 16)) {
		if flags, _ := binary.Uvarint(data[d.at:]); flags >= 2*newSchema {
			break
		}
		if d.next(&f); d.err == nil {
			files, size = append(files, f), d.at
		}
	}
	return step, files, size
}
