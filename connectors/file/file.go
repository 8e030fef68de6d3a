// Package file takes files from local directories and delivers files to them.
package file

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// Specs declares the processors of this package.
var Specs = []*component.Spec{GetFile, PutFile, ListFile, FetchFile, TailFile}

const (
	stagingPrefix = filesys.StagingPrefix
)

// fsync is a variable so that tests can simulate a loss of power.
var fsync = (*os.File).Sync

func syncDirectory(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return fsync(dir)
}

// details is what fs.FileInfo does not tell of a file.
type details struct {
	inode          uint64
	born, accessed time.Time
	owner, group   uint32
}

// names caches the names of users and groups.
var names sync.Map

func nameOf(id uint32, isGroup bool) string {
	type key struct {
		id      uint32
		isGroup bool
	}
	if name, known := names.Load(key{id, isGroup}); known {
		return name.(string)
	}
	name := strconv.FormatUint(uint64(id), 10)
	if isGroup {
		if group, err := user.LookupGroupId(name); err == nil {
			name = group.Name
		}
	} else if owner, err := user.LookupId(name); err == nil {
		name = owner.Username
	}
	names.Store(key{id, isGroup}, name)
	return name
}

// renameIfAbsent is renameNoReplace where the system cannot do that in one step.
func renameIfAbsent(fromDir *directory, from string, toDir *directory, to string) error {
	if _, err := toDir.root.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return renameBetween(fromDir, from, toDir, to)
}

func renameBetween(fromDir *directory, from string, toDir *directory, to string) error {
	return unix.Renameat(int(fromDir.file.Fd()), from, int(toDir.file.Fd()), to)
}

// isOutage reports whether an error is the disk's and not one file's.
func isOutage(err error) bool {
	var code syscall.Errno
	return errors.As(err, &code) && slices.Contains([]syscall.Errno{
		syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.EIO, syscall.ESTALE, syscall.EMFILE, syscall.ENFILE,
	}, code)
}

// disk names the local files, and keeps flows out of the data directory.
type disk struct{ dataDir string }

func (d *disk) start(env component.Env) (err error) {
	d.dataDir, err = filepath.Abs(env.DataDir)
	return err
}

func (d *disk) Resolve(path string) (string, error) {
	full, err := filepath.Abs(path)
	if _, inside := filesys.Below(d.dataDir, full); inside && d.dataDir != "" {
		return "", fmt.Errorf("%s is inside Penstock's data directory", full)
	}
	return full, err
}

func (*disk) URL(path string) string { return fileURL(path) }

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
