package hdfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/colinmarc/hdfs/v2"

	"penstock/connectors/internal/filesys"
)

// errUnreadable is for a file that a working cluster cannot deliver.
var errUnreadable = errors.New("it has a missing or corrupt block")

// ReadDir leaves out what Hadoop's shell and jobs have not yet given its final name.
func (l *link) ReadDir(path string, visit func(fs.DirEntry) bool) error {
	return l.eachIn(path, func(info fs.FileInfo) bool {
		unfinished := strings.HasSuffix(info.Name(), "._COPYING_") || info.IsDir() && info.Name() == "_temporary"
		return unfinished || visit(fs.FileInfoToDirEntry(info))
	})
}

func (l *link) eachIn(path string, visit func(fs.FileInfo) bool) error {
	if info, err := l.stat(path); err != nil {
		return err
	} else if !info.IsDir() {
		return fmt.Errorf("%s is not a directory", path)
	}
	dir, err := l.client.Open(path)
	for err == nil {
		// The NameNode sends 1,000 at a time, and the library throws away what was not asked for.
		var infos []fs.FileInfo
		infos, err = dir.Readdir(1000)
		for _, info := range infos {
			if !visit(info) {
				return nil
			}
		}
	}
	return l.judge(filesys.IgnoreEOF(err))
}

func (*link) VersionOf(_ string, info fs.FileInfo) filesys.Version { return versionOf(info) }

func (l *link) Gone(path string) bool { return filesys.IsGone(l.stat(path)) }

func (l *link) Exists(p filesys.Path) (bool, error) { return filesys.IsThere(l.stat(p.String())) }

// file is a closed file that is being read.
type file struct {
	*link
	path    string
	reader  *hdfs.FileReader
	rest    io.Reader
	version filesys.Version
}

func (l *link) Open(p filesys.Path) (filesys.File, error) {
	info, err := l.statClosed(p.String())
	if err == nil {
		err = checkLayout(p.String(), info)
	}
	if err != nil {
		return nil, err
	}
	f := &file{link: l, path: p.String(), version: versionOf(info)}
	if f.reader, err = l.client.Open(f.path); err != nil {
		return nil, l.judge(err)
	}
	f.rest = io.LimitReader(f.reader, info.Size())
	if versionOf(f.reader.Stat()) != f.version {
		return nil, filesys.ErrBusy
	}
	return f, nil
}

func (f *file) Version() filesys.Version { return f.version }
func (f *file) Close() error             { return f.reader.Close() }

func (f *file) Read(buffer []byte) (int, error) {
	n, err := f.rest.Read(buffer)
	if err == nil {
		return n, nil
	}
	// A file that was replaced meanwhile explains an error, and may have given mixed content without one.
	switch info, statErr := f.stat(f.path); {
	case statErr != nil:
		return n, statErr
	case versionOf(info) != f.version:
		return n, filesys.ErrBusy
	case errors.Is(err, io.EOF):
		return n, io.EOF
	case f.isDamage(err):
		return n, fmt.Errorf("%w (%w); see hdfs fsck", errUnreadable, err)
	}
	return n, f.judge(err)
}

// isDamage tells a lost block from DataNodes that are down or have yet to report. The library's errors have only their text.
func (l *link) isDamage(err error) bool {
	if err.Error() != "no available datanodes" {
		return err.Error() == "invalid checksum"
	}
	state, err := l.client.StatFs()
	return err == nil && state.Capacity > 0 && state.MissingBlocks > 0
}

// pinVersion pins a file that is closed and is as it was read.
func (l *link) pinVersion(p filesys.Path, v filesys.Version) (string, error) {
	info, err := l.statClosed(p.String())
	if err != nil {
		return "", err
	} else if versionOf(info) != v {
		return "", filesys.ErrChanged
	}
	return l.pin(p.String(), info)
}

func (l *link) Remove(p filesys.Path, v filesys.Version) error {
	pinned, err := l.pinVersion(p, v)
	if err == nil {
		_, err = l.delete(pinned, false)
	}
	return err
}

func (l *link) Move(from filesys.Path, v filesys.Version, to filesys.Path, replace bool) error {
	pinned, err := l.pinVersion(from, v)
	if err != nil {
		return err
	}
	if err := l.client.MkdirAll(path.Dir(to.String()), 0o777&^l.umask); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is not a directory", path.Dir(to.String()))
	} else if err != nil {
		return l.judge(err)
	}
	return l.rename(pinned, to.String(), replace)
}

// Sync has nothing to do: the NameNode syncs its log before it answers.
func (*link) Sync() error { return nil }
