package repo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FormatVersion is the layout of the data directories that this build writes. Format 1 is the same without the redo log.
const FormatVersion = 2

const (
	formatFile = "FORMAT"
	formatText = "penstock data directory, format %d\n"
	lockFile   = "LOCK"
	tempSuffix = ".tmp"
	category   = vfs.WriteCategoryUnspecified
)

// ErrInUse says that the directory is locked.
var ErrInUse = errors.New("in use by another Penstock process")

// Exists reports whether dir is a data directory.
func Exists(dir string) bool {
	names, _ := vfs.Default.List(dir)
	return slices.Contains(names, formatFile) || holdsRepositories(names)
}

func holdsRepositories(names []string) bool {
	return slices.Contains(names, metaDir) && slices.Contains(names, "journal") && slices.Contains(names, "content")
}

// claimDirectory checks the version before it writes anything, then takes the lock.
func (r *Repo) claimDirectory() error {
	version, err := r.checkFormat()
	if err != nil {
		return err
	}
	if version == 0 {
		if err := r.makeDirectory(r.dir); err != nil {
			return fmt.Errorf("creating data directory: %w", err)
		}
	}
	r.lock, err = r.fs.Lock(r.fs.PathJoin(r.dir, lockFile))
	if errors.As(err, new(*fs.PathError)) {
		return fmt.Errorf("locking data directory: %w", err)
	} else if err != nil {
		return fmt.Errorf("data directory %s is %w; stop that one, or choose another directory with --data", r.dir, ErrInUse)
	}
	if version < FormatVersion {
		if err = r.writeFormat(); err != nil {
			_ = r.lock.Close()
		}
	}
	return err
}

func (r *Repo) writeFormat() error {
	return r.replaceFile(r.dir, formatFile, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, formatText, FormatVersion)
		return err
	})
}

// checkFormat returns 0 for a directory that is new.
func (r *Repo) checkFormat() (version int, err error) {
	file, err := r.fs.Open(r.fs.PathJoin(r.dir, formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		names, _ := r.fs.List(r.dir)
		if holdsRepositories(names) {
			return 0, needsRepair(fmt.Errorf("data directory %s has lost its file %s", r.dir, formatFile))
		}
		if slices.ContainsFunc(names, func(name string) bool {
			return name != lockFile && name != formatFile+tempSuffix && name != "lost+found"
		}) {
			return 0, fmt.Errorf("%s holds other files and is not a Penstock data directory; give --data a new or empty one", r.dir)
		}
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("opening data directory: %w", err)
	}
	defer file.Close()
	if _, err := fmt.Fscanf(file, formatText, &version); err != nil || version < 1 {
		return 0, needsRepair(fmt.Errorf("data directory %s has a damaged file %s", r.dir, formatFile))
	}
	if version > FormatVersion {
		return 0, fmt.Errorf("data directory %s has format %d, newer than format %d of this Penstock; run a newer release", r.dir, version, FormatVersion)
	}
	return version, nil
}

// makeDirectory creates dir and its parents durably.
func (r *Repo) makeDirectory(dir string) error {
	parent := r.fs.PathDir(dir)
	if _, err := r.fs.Stat(parent); errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := r.makeDirectory(parent); err != nil {
			return err
		}
	}
	if err := r.fs.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// A parent that may be entered but not read cannot be synced, and was not changed by us.
	if err := syncPath(r.fs.OpenDir(parent)); !errors.Is(err, syscall.EACCES) {
		return err
	}
	return nil
}

// replaceFile gives a file new content atomically and durably.
func (r *Repo) replaceFile(dir, name string, write func(io.Writer) error) error {
	path := r.fs.PathJoin(dir, name)
	file, err := r.fs.Create(path+tempSuffix, category)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), syncPath(file, nil)); err == nil {
		err = r.fs.Rename(path+tempSuffix, path)
	}
	if err != nil {
		_ = r.fs.Remove(path + tempSuffix)
		return err
	}
	return syncPath(r.fs.OpenDir(dir))
}

// createPrivate makes a file in the data directory that only its owner can open, as the directory may be open to all.
func (r *Repo) createPrivate(name string) (vfs.File, error) {
	hidden := r.fs.PathJoin(r.ScratchDir(), name)
	file, err := r.fs.Create(hidden, category)
	if err != nil {
		return nil, err
	}
	if file.Fd() != vfs.InvalidFd {
		_ = os.Chmod(hidden, 0o600) // some file systems have no modes
	}
	if err := r.fs.Rename(hidden, r.path(name)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// syncPath syncs and closes a file or directory that was just opened.
func syncPath(file vfs.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
