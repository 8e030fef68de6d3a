package repo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"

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
	if err := r.fs.Remove(r.redoPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// replayLap passes over the batches before applied, which Pebble has.
func (r *Repo) replayLap(lap uint64, applied int) error {
	log, err := r.readRedo()
	damaged := errors.Is(err, fs.ErrNotExist)
	if err != nil && !damaged {
		return err
	}
	replay := redoReplay{r: r, batch: r.db.NewBatch(), files: map[*segment]vfs.File{}}
	defer replay.close()
	mark, end := binary.LittleEndian.AppendUint64(nil, lap), 0
	for at := 0; ; {
		skipped := bytes.Index(log[at:], mark)
		if skipped < 0 {
			break
		}
		at += skipped
		body, whole := redoBody(log[at:])
		if !whole {
			at += len(mark)
			continue
		}
		// Only the last record can have been torn by a crash.
		damaged = damaged || at > end
		if err := replay.apply(body, at >= applied); err != nil {
			return err
		}
		at += redoHeaderSize + len(body)
		end = at
	}
	if damaged || end < applied {
		r.log.Error("the redo log is damaged or missing, so steps of the last minute before the crash may be lost or run again", "file", r.redoPath())
	}
	return replay.commit()
}

func (r *Repo) readRedo() ([]byte, error) {
	file, err := r.fs.Open(r.redoPath())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, redoSize))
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
	for len(w.data) > 0 {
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
	_, err := file.WriteAt(data, offset)
	return err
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
