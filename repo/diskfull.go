package repo

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

// ErrNoRoom is the outage of a full disk.
var ErrNoRoom = component.Outage(errors.New("no space left on the data directory's disk"))

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// writeFailed turns an error from writing a segment into an outage, and makes room if that is the trouble.
func (r *Repo) writeFailed(err error) error {
	if !isFull(err) {
		return component.Outage(fmt.Errorf("writing to the data directory: %w", err))
	}
	r.reserve.spend()
	r.starve()
	return ErrNoRoom
}

// starve has history give way to data.
func (r *Repo) starve() {
	r.starved.Store(true)
	raise(r.sweepSoon)
}

// Intake is how many bytes sources may add. A flow whose sources filled the disk could
// not empty it, as the steps after them need room for their results.
func (r *Repo) Intake() int64 {
	intake := r.Headroom()
	if intake <= 0 {
		r.starve()
	}
	return intake
}

// Headroom is Intake for an onlooker: it reclaims nothing.
func (r *Repo) Headroom() int64 {
	usage, err := r.fs.GetDiskUsage(r.dir)
	if err != nil {
		return math.MaxInt64
	}
	intake := int64(usage.AvailBytes/2) + 1
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, q := range r.queues {
		if !q.ID.Parked() {
			intake -= q.load.Bytes - q.held.Bytes
		}
	}
	return intake
}

// reserve is disk space that content may not use. It lets a full disk still
// record the deliveries that free it.
type reserve struct {
	fs  vfs.FS
	dir string

	mu    sync.Mutex
	spent bool
}

func (r *reserve) path() string { return r.fs.PathJoin(r.dir, "reserve") }

func (r *reserve) spend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spent = true
	_ = r.fs.Remove(r.path())
}

func (r *reserve) isSpent() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.spent
}

// shareOfDisk is size, or less on a very small disk.
func shareOfDisk(fs vfs.FS, dir string, size int64) int64 {
	if usage, err := fs.GetDiskUsage(dir); err == nil {
		return min(size, int64(usage.TotalBytes/16))
	}
	return size
}

// restore fails only for want of room: a file system that cannot preallocate goes without.
func (r *reserve) restore() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.spent {
		return nil
	}
	file, err := r.fs.Create(r.path(), category)
	if err == nil {
		err = errors.Join(file.Preallocate(0, shareOfDisk(r.fs, r.dir, 4<<20)), file.Close())
	}
	if isFull(err) {
		_ = r.fs.Remove(r.path())
		return err
	}
	r.spent = false
	return nil
}

// patiently repeats op for as long as the disk is full. Meanwhile Sync reports ErrNoRoom.
func (r *Repo) patiently(op func() error) error {
	err := op()
	if isFull(err) {
		_ = r.writeFailed(err)
		err = op()
	}
	if !isFull(err) {
		return err
	}
	r.log.Warn("waiting for room on the data directory's disk")
	r.addStalls(1)
	defer r.addStalls(-1)
	for tries := 1; isFull(err); tries++ {
		if tries%10 == 0 { // the sweeper has had its chance
			r.shedCopies()
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-r.closing:
			select {} // Pebble would panic on the error
		}
		_ = r.writeFailed(err)
		err = op()
	}
	return err
}

func (r *Repo) addStalls(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stalls += n
	r.changed.Broadcast()
}

// patientFS hides a full disk from Pebble, to which a failed write is fatal.
type patientFS struct {
	vfs.FS
	r *Repo
}

func (p patientFS) open(open func() (vfs.File, error)) (file vfs.File, err error) {
	err = p.r.patiently(func() error {
		file, err = open()
		return err
	})
	if err != nil {
		return nil, err
	}
	return patientFile{file, p.r}, nil
}

func (p patientFS) Create(name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return p.open(func() (vfs.File, error) { return p.FS.Create(name, c) })
}

func (p patientFS) ReuseForWrite(from, to string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return p.open(func() (vfs.File, error) { return p.FS.ReuseForWrite(from, to, c) })
}

func (p patientFS) Rename(from, to string) error {
	return p.r.patiently(func() error { return p.FS.Rename(from, to) })
}

func (p patientFS) MkdirAll(dir string, perm os.FileMode) error {
	return p.r.patiently(func() error { return p.FS.MkdirAll(dir, perm) })
}

type patientFile struct {
	vfs.File
	r *Repo
}

func (f patientFile) Write(data []byte) (written int, err error) {
	err = f.r.patiently(func() error {
		n, err := f.File.Write(data[written:])
		written += n
		return err
	})
	return written, err
}

// Preallocate is only a hint, and would take the room that the reserve leaves.
func (patientFile) Preallocate(_, _ int64) error { return nil }
