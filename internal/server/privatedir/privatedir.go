// Package privatedir keeps small files that the service and the command line both change.
package privatedir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"penstock/internal/durable"
)

// Dir is a directory that only its owner may read.
type Dir string

// Open creates the directory name in parent if it is missing.
func Open(parent, name string) (Dir, error) {
	dir := Dir(filepath.Join(parent, name))
	if err := os.Mkdir(string(dir), 0o700); errors.Is(err, fs.ErrExist) {
		return dir, nil
	} else if err != nil {
		return "", err
	}
	return dir, Dir(parent).Sync()
}

// Path is where the file name lies.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Locked runs change while no other goroutine or process does.
func (d Dir) Locked(change func() error) error {
	lock, err := os.OpenFile(d.Path("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return err
	}
	return change()
}

// Replace gives a file new content, atomically and durably.
func (d Dir) Replace(name string, content []byte) error {
	return durable.WriteFile(d.Path(name), content, 0o600)
}

// Sync makes the directory's entries durable.
func (d Dir) Sync() error {
	dir, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
