package file

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// unsynced is files that have been written, and are synced together. The disk then takes a batch of
// small files in a few large requests, where a sync after each would wait for it several times a file.
type unsynced struct {
	mu    sync.Mutex
	files []*os.File
}

// allUnsynced counts those of the whole process, which stay within an eighth of its limit on open files.
var allUnsynced atomic.Int64

// keep takes over a file, unless there are too many.
func (u *unsynced) keep(file *os.File) bool {
	var openFiles syscall.Rlimit
	if count := allUnsynced.Add(1); syscall.Getrlimit(syscall.RLIMIT_NOFILE, &openFiles) != nil || uint64(count) > openFiles.Cur/8 {
		allUnsynced.Add(-1)
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.files = append(u.files, file)
	return true
}

func (u *unsynced) sync() error {
	if len(u.files) > 1 {
		for _, file := range u.files {
			startWriteBack(file)
		}
	}
	var group errgroup.Group
	group.SetLimit(syncers)
	for _, file := range u.files {
		group.Go(func() error { return fsync(file) })
	}
	return errors.Join(group.Wait(), u.close())
}

func (u *unsynced) close() (err error) {
	for _, file := range u.files {
		err = errors.Join(err, file.Close())
	}
	allUnsynced.Add(-int64(len(u.files)))
	u.files = nil
	return err
}
