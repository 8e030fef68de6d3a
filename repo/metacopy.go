package repo

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble takes a damaged log or manifest for one that a crash has cut short, and opens with less in it. So
// each of its files has a copy, which starts with a seal: the size and checksum of what has been synced. Copies
// are not synced themselves. After a power cut a seal may be behind its file, but it is never ahead.
const (
	metaDir    = "meta"
	copiesDir  = "copies"
	copySuffix = ".copy"
	sealSize   = 16
	// worthShedding is the size above which the copy of a table gives way on a full disk.
	worthShedding = 1 << 20
)

type seal struct {
	size     int64
	checksum uint32
}

// Write adds to what the seal covers.
func (s *seal) Write(data []byte) (int, error) {
	s.size, s.checksum = s.size+int64(len(data)), crc32.Update(s.checksum, castagnoli, data)
	return len(data), nil
}

func (s seal) encode() []byte {
	out := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, uint64(s.size)), s.checksum)
	return binary.LittleEndian.AppendUint32(out, crc32.Checksum(out, castagnoli))
}

func (r *Repo) path(names ...string) string {
	return r.fs.PathJoin(append([]string{r.dir}, names...)...)
}

func (r *Repo) copyPath(name string) string {
	return r.path(copiesDir, r.fs.PathBase(name)+copySuffix)
}

// isCopied leaves out the lock, Pebble's note of its options, and temporary files.
func isCopied(name string) bool {
	return !strings.HasSuffix(name, tempSuffix) && (isLog(name) || strings.HasSuffix(name, ".sst") ||
		strings.HasPrefix(name, "MANIFEST-") || strings.HasPrefix(name, "marker."))
}

// shedCopies makes room for a compaction, which a large cache can make larger than the reserve, and which holds up every sync.
// Tables have checksums of their own, and the next Open copies them again.
func (r *Repo) shedCopies() {
	if !r.copiesMu.TryLock() { // Open may be restoring from one
		return
	}
	defer r.copiesMu.Unlock()
	names, _ := r.fs.List(r.path(copiesDir))
	shed := false
	for _, name := range names {
		path := r.path(copiesDir, name)
		if info, err := r.fs.Stat(path); err == nil && info.Size() > worthShedding && strings.HasSuffix(name, ".sst"+copySuffix) {
			shed = r.fs.Remove(path) == nil || shed
		}
	}
	if shed {
		_ = syncPath(r.fs.OpenDir(r.path(copiesDir)))
		r.log.Warn("the disk is full, so large metadata files go without copies until the next start")
	}
}

// copyingFS keeps the copies as Pebble writes.
type copyingFS struct {
	vfs.FS
	r *Repo
}

// forget comes before a file is removed or overwritten, as its seal would then report damage.
func (c copyingFS) forget(name string) error {
	c.r.copiesMu.Lock()
	defer c.r.copiesMu.Unlock()
	if err := c.FS.Remove(c.r.copyPath(name)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return syncPath(c.OpenDir(c.r.path(copiesDir)))
}

func (c copyingFS) Remove(name string) error {
	if err := c.forget(name); err != nil {
		return err
	}
	return c.FS.Remove(name)
}

func (c copyingFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return c.start(name, name, func() (vfs.File, error) { return c.FS.Create(name, category) })
}

func (c copyingFS) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return c.start(from, to, func() (vfs.File, error) { return c.FS.ReuseForWrite(from, to, category) })
}

// start goes without a copy if there is no room for one. The next Open makes it.
func (c copyingFS) start(replaced, name string, open func() (vfs.File, error)) (vfs.File, error) {
	if err := c.forget(replaced); err != nil {
		return nil, err
	}
	file, err := open()
	if err != nil || !isCopied(c.PathBase(name)) {
		return file, err
	}
	if second, err := c.r.fs.Create(c.r.copyPath(name), category); err == nil {
		// Pebble syncs the directory before it writes to a log, but only after it has synced any other file.
		file = &copiedFile{File: file, r: c.r, copy: second, listed: isLog(name)}
	}
	return file, nil
}

type copiedFile struct {
	vfs.File
	r       *Repo
	copy    vfs.File
	written seal
	// listed says that the file's directory entry is durable.
	listed bool
	// abandoned says that only the seal is kept up, which still shows damage.
	abandoned bool
	// torn says that a write failed, so the file has less than was summed.
	torn bool
}

func (f *copiedFile) Write(data []byte) (int, error) {
	// Summed first, since a file system may use data as scratch space.
	before := f.written
	_, _ = f.written.Write(data)
	if f.abandoned = f.abandoned || f.r.reserve.isSpent(); !f.abandoned {
		_, err := f.copy.WriteAt(data, sealSize+before.size)
		f.abandoned = err != nil
	}
	n, err := f.File.Write(data)
	f.torn = f.torn || err != nil
	return n, err
}

func (f *copiedFile) Sync() error { return f.seal(f.File.Sync()) }

func (f *copiedFile) SyncData() error { return f.seal(f.File.SyncData()) }

func (f *copiedFile) seal(err error) error {
	if err == nil && !f.listed {
		f.listed, err = true, syncPath(f.r.fs.OpenDir(f.r.path(metaDir)))
	}
	if err == nil && !f.torn {
		_, _ = f.copy.WriteAt(f.written.encode(), 0)
	}
	return err
}

func (f *copiedFile) Close() error {
	err := f.File.Close()
	if f.written.size == 0 {
		err = f.seal(err) // Pebble does not sync a marker, which is only a name
	}
	_ = f.copy.Close()
	return err
}
