package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// directory is an open directory that files are written to or moved from.
type directory struct {
	path     string
	root     *os.Root
	file     *os.File
	identity string
	// files counts its files, once there is a limit to keep.
	files   int
	counted bool
	// With batched set, Write may leave a file for Sync to make durable.
	batched  bool
	unsynced unsynced
}

// openDirectory opens a directory below base, which not even a symbolic link can leave.
func openDirectory(base, relative string) (*directory, error) {
	d := &directory{path: filepath.Join(base, relative)}
	if err := d.open(base, relative); err != nil {
		return nil, err
	}
	info, err := detailsOf(d.file)
	if err != nil {
		d.Close()
		return nil, err
	}
	d.identity = strconv.FormatUint(info.inode, 10) + "@" + strconv.FormatInt(info.born.UnixMicro(), 10)
	return d, nil
}

func createDirectory(base, relative string, m metadata) (*directory, error) {
	if err := makeDirectory(base, filepath.Join(base, relative), m); err != nil {
		return nil, err
	}
	return openDirectory(base, relative)
}

func (d *directory) open(base, relative string) error {
	var err error
	if d.root, err = os.OpenRoot(base); err == nil && relative != "." {
		defer d.root.Close()
		d.root, err = d.root.OpenRoot(relative)
	}
	if err != nil {
		return err
	}
	if d.file, err = d.root.Open("."); err != nil {
		_ = d.root.Close()
	}
	return err
}

// makeDirectory creates path and its parents durably. Those below base are made through it.
func makeDirectory(base, path string, m metadata) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist) {
		if err := makeDirectory(base, parent, m); err != nil {
			return err
		}
	}
	within := parent
	if len(path) > len(base) {
		within = base
	}
	root, err := os.OpenRoot(within)
	if err != nil {
		return err
	}
	defer root.Close()
	name, _ := filepath.Rel(within, path)
	if err = root.Mkdir(name, 0o777); err == nil && m.hasMode {
		// Whoever may read or write the files may enter.
		err = root.Chmod(name, m.mode|0o700|(m.mode>>2|m.mode>>1)&0o111)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDirectory(parent)
}

func (d *directory) Close() {
	_ = d.unsynced.close()
	_ = d.file.Close()
	_ = d.root.Close()
}

func (d *directory) Identity() string                       { return d.identity }
func (d *directory) Lstat(name string) (fs.FileInfo, error) { return d.root.Lstat(name) }
func (d *directory) Discard(name string)                    { _ = os.Remove(filepath.Join(d.path, name)) }
func (d *directory) Describe(*component.FlowFile, string)   {}

func (d *directory) Sync() error {
	if err := d.unsynced.sync(); err != nil {
		return err
	}
	return fsync(d.file)
}

func (d *directory) Rename(from, to string, replace bool) error {
	return d.moveTo(from, d, to, replace)
}

func (d *directory) moveTo(from string, other *directory, to string, replace bool) error {
	if replace {
		return renameBetween(d, from, other, to)
	}
	return renameNoReplace(d, from, other, to)
}

// admit counts one more file, unless there are limit already.
func (d *directory) admit(limit int) error {
	if !d.counted {
		names, err := d.file.Readdirnames(0)
		if err != nil {
			return err
		}
		for _, name := range names {
			if !strings.HasPrefix(name, stagingPrefix) {
				d.files++
			}
		}
		d.counted = true
	}
	if d.files >= limit {
		return fmt.Errorf("%s already has the maximum_file_count of %d files", d.path, limit)
	}
	d.files++
	return nil
}

func (d *directory) Read(ctx context.Context, name string, out io.Writer) error {
	file, err := d.root.OpenFile(name, readFlags, 0)
	if err == nil {
		defer file.Close()
		_, err = filesys.Copy(ctx, out, file)
	}
	return err
}

func (d *directory) Write(ctx context.Context, name string, content io.Reader, m metadata) (err error) {
	mode := fs.FileMode(0o666)
	if m.hasMode {
		mode = m.mode // never more open than asked, even for a moment
	}
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	out, err := d.root.OpenFile(name, flags, mode)
	if errors.Is(err, fs.ErrExist) && d.root.Remove(name) == nil {
		out, err = d.root.OpenFile(name, flags, mode)
	}
	if err != nil {
		return err
	}
	kept := false
	defer func() {
		if !kept {
			err = errors.Join(err, out.Close())
		}
	}()
	if _, err = filesys.Copy(ctx, &eagerFile{File: out}, content); err != nil {
		return err
	}
	if m.owner >= 0 || m.group >= 0 {
		if err := out.Chown(m.owner, m.group); err != nil {
			return fmt.Errorf("cannot set the owner or group: %s", errors.Unwrap(err).Error())
		}
	}
	if m.hasMode {
		err = out.Chmod(m.mode)
	}
	if err == nil && !m.modified.IsZero() {
		err = d.root.Chtimes(name, m.modified, m.modified)
	}
	if kept = err == nil && d.batched && d.unsynced.keep(out); kept || err != nil {
		return err
	}
	return fsync(out)
}

// eagerFile sets the disk to work as it is written, so that its sync has little left to wait for.
type eagerFile struct {
	*os.File
	waiting int
}

func (e *eagerFile) Write(data []byte) (int, error) {
	if e.waiting += len(data); e.waiting > 2<<20 {
		e.waiting = 0
		startWriteBack(e.File)
	}
	return e.File.Write(data)
}
