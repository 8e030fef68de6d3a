package repo

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// The redo log makes a small sync durable with one write in place, which needs nothing of the file system's
// own journal. A record holds the new bytes of the segments and the Pebble batch that points into them. Pebble
// names the lap whose records count, so a checkpoint, which syncs everything, voids them all at once.
//
// A record is the lap, a checksum of what follows it, the size of the rest, the batch, and then for each
// tail its store, segment, offset and bytes.
const (
	redoFile       = "redo"
	redoHeaderSize = 16
	redoSize       = 8 << 20
	redoGrowth     = 256 << 10
	// A larger tail is cheaper to sync where it is than to write twice.
	largestTail = 256 << 10
	// syncsBeforeRedo spares a short run the log.
	syncsBeforeRedo = 4
	// redoLifetime bounds how long the log keeps a copy of content that has been reclaimed.
	redoLifetime = time.Minute
)

var redoKey = []byte{redoPrefix}

// tail is what has been appended to a segment since its last sync.
type tail struct {
	segment *segment
	extent
}

// redoLog belongs to the goroutine that syncs.
type redoLog struct {
	// syncs counts those made while there was no file.
	syncs int
	file  vfs.File
	// copy has the same records, unsynced, or is nil.
	copy    vfs.File
	expired <-chan time.Time
	lap     uint64
	// end is where the next record goes. Zeros fill the file up to size, and it grows up to limit.
	end, size, limit int64
	// owed are the segments that only the log has made durable.
	owed   map[*segment]bool
	record []byte
}

// position tells Pebble how much of which lap it has.
func (l *redoLog) position() []byte { return appendInts(nil, int64(l.lap), l.end) }

// logAhead commits a batch through the log, unless there is no room for it.
func (r *Repo) logAhead(batch *pebble.Batch, tails []tail) (done bool, err error) {
	l := &r.redo
	if l.file == nil || batch.Len() > largestTail {
		return false, nil
	}
	l.record = append(l.record[:0], make([]byte, redoHeaderSize)...)
	l.record = append(binary.AppendUvarint(l.record, uint64(batch.Len())), batch.Repr()...)
	direct := map[*segment]bool{}
	for _, t := range tails {
		if t.segment.listed && t.Size <= largestTail && l.addTail(t) {
			l.owed[t.segment] = true
		} else {
			direct[t.segment] = true
		}
	}
	if !r.makeRedoRoom() {
		return false, nil
	}
	if err := r.syncSegments(direct); err != nil {
		return false, err
	}
	binary.LittleEndian.PutUint64(l.record, l.lap)
	binary.LittleEndian.PutUint32(l.record[12:], uint32(len(l.record)-redoHeaderSize))
	binary.LittleEndian.PutUint32(l.record[8:], crc32.Checksum(l.record[12:], castagnoli))
	if _, err := l.file.WriteAt(l.record, l.end); isFull(err) {
		return false, nil // a file system that copies on write
	} else if err != nil {
		return false, err
	}
	if err := l.file.SyncData(); err != nil {
		return false, err
	}
	if l.copy != nil && !r.reserve.isSpent() {
		_, _ = l.copy.WriteAt(l.record, l.end)
	}
	l.end += int64(len(l.record))
	_ = batch.Set(redoKey, l.position(), nil)
	return true, batch.Commit(pebble.NoSync)
}

func (l *redoLog) addTail(t tail) bool {
	s := t.segment.store
	file, err := s.r.fs.Open(s.path(t.segment.id))
	if err != nil {
		return false
	}
	defer file.Close()
	record := binary.AppendUvarint(appendInts(appendString(l.record, s.name), int64(t.segment.id), t.Offset), uint64(t.Size))
	end := len(record) + int(t.Size)
	record = slices.Grow(record, int(t.Size))
	if n, _ := file.ReadAt(record[len(record):end], t.Offset); n < int(t.Size) {
		return false
	}
	l.record = record[:end]
	return true
}

// makeRedoRoom leaves the reserve to Pebble.
func (r *Repo) makeRedoRoom() bool {
	l := &r.redo
	wanted := l.end + int64(len(l.record))
	if wanted <= l.size {
		return true
	}
	size := (wanted/redoGrowth + 1) * redoGrowth
	if size > l.limit || r.reserve.isSpent() {
		return false
	}
	if _, err := l.file.WriteAt(make([]byte, size-l.size), l.size); err != nil {
		return false
	}
	l.size = size
	return true
}

// checkpoint commits a batch with all that the log has made durable, and starts another lap or ends the log.
func (r *Repo) checkpoint(batch *pebble.Batch, tails []tail, last bool) error {
	l := &r.redo
	segments := l.owed
	l.owed = map[*segment]bool{}
	for _, t := range tails {
		segments[t.segment] = true
	}
	// Nothing orders files against Pebble's log, so they must be durable before it points into them.
	if err := r.syncSegments(segments); err != nil {
		return err
	}
	if l.syncs++; l.file == nil && l.syncs >= syncsBeforeRedo && !last {
		if err := r.startRedo(); err != nil {
			return err
		}
	}
	if l.lap, l.end = rand.Uint64()|1, 0; l.file != nil && !last {
		_ = batch.Set(redoKey, l.position(), nil)
	} else if l.file != nil {
		_ = batch.Delete(redoKey, nil)
	}
	if err := batch.Commit(pebble.Sync); err != nil {
		return err
	}
	if last && l.file != nil {
		_ = l.file.Close()
		if l.copy != nil {
			_ = l.copy.Close()
		}
		_ = r.removeRedo() // if this is lost, Open removes it
		r.redo = redoLog{owed: l.owed}
		r.logging.Store(false)
	}
	return nil
}

func (r *Repo) redoPath() string { return r.fs.PathJoin(r.dir, redoFile) }

// startRedo goes without a log if none can be made.
func (r *Repo) startRedo() error {
	file, err := r.createPrivate(redoFile)
	if err != nil {
		return nil //nolint:nilerr // syncs only take longer
	}
	l := &r.redo
	l.file, l.limit, l.expired = file, shareOfDisk(r.fs, r.dir, redoSize), time.After(redoLifetime)
	if second, err := r.fs.Create(r.copyPath(redoFile), category); err == nil {
		l.copy = second
	}
	r.logging.Store(true)
	return syncPath(r.fs.OpenDir(r.dir))
}

// endRedo has the next sync do away with the log.
func (r *Repo) endRedo() {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A sync that is yet to end might start one.
	if r.logging.Load() || r.durable < r.commits {
		r.countCommit()
		r.pending.endsRedo = true
	}
}
