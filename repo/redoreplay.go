package repo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"slices"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// replayRedo puts into the segments and Pebble what a crash left only in the log.
func (r *Repo) replayRedo() error {
	position, err := r.get(redoKey)
	if err != nil {
		return err
	}
	if position != nil {
		w := wire{data: position}
		if err := r.replayLap(uint64(w.int()), int(w.int())); err != nil {
			return err
		}
	}
	return r.removeRedo()
}

func (r *Repo) removeRedo() error {
	_ = r.fs.Remove(r.copyPath(redoFile))
	if err := r.fs.Remove(r.redoPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// replayLap passes over the batches before applied, which Pebble has.
func (r *Repo) replayLap(lap uint64, applied int) error {
	log, err := r.readRedo(r.redoPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EIO) {
		return err
	}
	second, _ := r.readRedo(r.copyPath(redoFile))
	bodies := redoRecords(second, lap)
	own := redoRecords(log, lap)
	maps.Copy(bodies, own)
	replay := redoReplay{r: r, batch: r.db.NewBatch(), files: map[*segment]vfs.File{}}
	defer replay.close()
	damaged, end := err != nil && len(bodies) == 0, 0
	for _, at := range slices.Sorted(maps.Keys(bodies)) {
		// Only the last record can have been torn by a crash.
		damaged = damaged || at > end
		if err := replay.apply(bodies[at], at >= applied); err != nil {
			return err
		}
		end = at + redoHeaderSize + len(bodies[at])
	}
	if damaged || end < applied {
		r.report(r.redoPath(), "the redo log is damaged or missing, so steps of the last minute before the crash may be lost or run again")
	} else if len(own) < len(bodies) {
		r.report(r.redoPath(), restored)
	}
	return replay.commit()
}

func (r *Repo) readRedo(path string) ([]byte, error) {
	var log bytes.Buffer
	err := r.copyRange(&log, path, 0, redoSize)
	return log.Bytes(), err
}

// redoRecords returns the bodies of a lap's whole records, by their offsets.
func redoRecords(log []byte, lap uint64) map[int][]byte {
	mark, bodies := binary.LittleEndian.AppendUint64(nil, lap), map[int][]byte{}
	for at := 0; ; {
		skipped := bytes.Index(log[at:], mark)
		if skipped < 0 {
			return bodies
		}
		at += skipped
		if body, whole := redoBody(log[at:]); whole {
			bodies[at] = body
			at += redoHeaderSize + len(body)
		} else {
			at += len(mark)
		}
	}
}

func redoBody(record []byte) (body []byte, whole bool) {
	if len(record) < redoHeaderSize {
		return nil, false
	}
	end := redoHeaderSize + int(binary.LittleEndian.Uint32(record[12:]))
	if end > len(record) || crc32.Checksum(record[12:end], castagnoli) != binary.LittleEndian.Uint32(record[8:]) {
		return nil, false
	}
	return record[redoHeaderSize:end], true
}

type redoReplay struct {
	r     *Repo
	batch *pebble.Batch
	files map[*segment]vfs.File
}

func (p *redoReplay) apply(body []byte, withBatch bool) error {
	w := wire{data: body}
	if repr := w.string(); withBatch {
		var batch pebble.Batch
		if err := errors.Join(batch.SetRepr([]byte(repr)), p.batch.Apply(&batch, nil)); err != nil {
			return err
		}
	}
	for w.left() > 0 {
		s := p.r.journal
		if w.string() == p.r.content.name {
			s = p.r.content
		}
		seg, offset, data := s.segments[uint64(w.int())], w.int(), w.string()
		if err := p.write(seg, offset, []byte(data)); err != nil {
			return err
		}
	}
	return w.err
}

// write leaves out a segment that has been reclaimed or rewritten since.
func (p *redoReplay) write(seg *segment, offset int64, data []byte) error {
	if seg == nil {
		return nil
	}
	file := p.files[seg]
	if file == nil {
		path := seg.store.path(seg.id)
		_, err := p.r.fs.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if file, err = p.r.fs.OpenReadWrite(path, category); err != nil {
			return err
		}
		p.files[seg] = file
	}
	seg.size = max(seg.size, offset+int64(len(data)))
	return p.r.patiently(func() error {
		_, err := file.WriteAt(data, offset)
		return err
	})
}

func (p *redoReplay) commit() error {
	for _, file := range p.files {
		if err := file.Sync(); err != nil {
			return err
		}
	}
	_ = p.batch.Delete(redoKey, nil)
	return p.batch.Commit(pebble.Sync)
}

func (p *redoReplay) close() {
	for _, file := range p.files {
		_ = file.Close()
	}
	_ = p.batch.Close()
}
