package repo

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// overlayFS lets a dry run open a data directory as a start does: it reads the disk, and keeps all changes in memory.
type overlayFS struct {
	// MemFS has every name. A file that is still the disk's is empty there.
	*vfs.MemFS
	disk vfs.FS
	lock string

	mu sync.Mutex
	// onDisk has those files, with what has been written into each, which is no more than the redo log holds.
	onDisk map[string][]patch
}

type patch struct {
	offset int64
	data   []byte
}

func newOverlay(disk vfs.FS, dir string) (*overlayFS, error) {
	o := &overlayFS{MemFS: vfs.NewMem(), disk: disk, lock: path.Join(dir, lockFile), onDisk: map[string][]patch{}}
	return o, o.mirror(dir, metaDir, copiesDir, "content", "journal")
}

// mirror leaves out what is in other subdirectories than the given ones.
func (o *overlayFS) mirror(dir string, subdirectories ...string) error {
	names, err := o.disk.List(dir)
	if err = errors.Join(err, o.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	for _, name := range names {
		full := path.Join(dir, name)
		if slices.Contains(subdirectories, name) {
			err = o.mirror(full)
		} else {
			err, o.onDisk[full] = syncPath(o.MemFS.Create(full, category)), nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *overlayFS) patches(name string) (patches []patch, onDisk bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	patches, onDisk = o.onDisk[name]
	return patches, onDisk
}

func (o *overlayFS) hide(name string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.onDisk, name)
}

// Lock takes the directory's real lock, as a flow that started meanwhile would change the files.
func (o *overlayFS) Lock(name string) (io.Closer, error) {
	if name == o.lock {
		return o.disk.Lock(name)
	}
	return o.MemFS.Lock(name)
}

func (o *overlayFS) Create(name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	if strings.HasSuffix(name, copySuffix) {
		return nil, fs.ErrPermission // a start can do without copies, which would only fill memory
	}
	o.hide(name)
	return o.MemFS.Create(name, c)
}

func (o *overlayFS) Remove(name string) error {
	o.hide(name)
	return o.MemFS.Remove(name)
}

// Rename is for files that were created here.
func (o *overlayFS) Rename(from, to string) error {
	o.hide(to)
	return o.MemFS.Rename(from, to)
}

func (o *overlayFS) Stat(name string) (vfs.FileInfo, error) {
	if _, onDisk := o.patches(name); onDisk {
		return o.disk.Stat(name)
	}
	return o.MemFS.Stat(name)
}

func (o *overlayFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	if _, onDisk := o.patches(name); !onDisk {
		return o.MemFS.Open(name, options...)
	}
	file, err := o.disk.Open(name, options...)
	if err != nil {
		return nil, err
	}
	return patchedFile{file, o, name}, nil
}

func (o *overlayFS) OpenReadWrite(name string, c vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	if _, onDisk := o.patches(name); onDisk {
		return o.Open(name, options...)
	}
	return o.MemFS.OpenReadWrite(name, c, options...)
}

// patchedFile is open only for reading on the disk. What is written at an offset can be read at one.
type patchedFile struct {
	vfs.File
	o    *overlayFS
	name string
}

func (f patchedFile) WriteAt(data []byte, offset int64) (int, error) {
	f.o.mu.Lock()
	defer f.o.mu.Unlock()
	patches := f.o.onDisk[f.name]
	if last := len(patches) - 1; last >= 0 && patches[last].offset+int64(len(patches[last].data)) == offset {
		patches[last].data = append(patches[last].data, data...)
	} else {
		f.o.onDisk[f.name] = append(patches, patch{offset, slices.Clone(data)})
	}
	return len(data), nil
}

func (f patchedFile) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(buffer, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, err
	}
	clear(buffer[n:])
	patches, _ := f.o.patches(f.name)
	for _, p := range patches {
		end := min(p.offset+int64(len(p.data))-offset, int64(len(buffer)))
		if start := max(p.offset-offset, 0); start < end {
			copy(buffer[start:], p.data[offset+start-p.offset:])
		}
		n = max(n, int(end))
	}
	if n < len(buffer) {
		return n, io.EOF
	}
	return n, nil
}

func (patchedFile) Sync() error { return nil }
