package remote

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// oddEntry is one whose name cannot be used. The walk reports it if the flow would have taken it.
type oddEntry struct {
	fs.DirEntry
	cause error
}

func (oddEntry) IsDir() bool                  { return false }
func (oddEntry) Type() fs.FileMode            { return 0 }
func (e oddEntry) Info() (fs.FileInfo, error) { return nil, e.cause }

// judgedEntry is for an entry that asks the server for its details.
type judgedEntry struct {
	fs.DirEntry
	link *link
}

func (e judgedEntry) Info() (fs.FileInfo, error) {
	info, err := e.DirEntry.Info()
	return info, e.link.judge(err)
}

// ReadDir trusts no name that the server gives to stay in the directory.
func (l *link) ReadDir(dir string, visit func(fs.DirEntry) bool) error {
	entries, err := l.client.list(l.onServer(dir))
	if err != nil {
		return fmt.Errorf("listing %s: %w", dir, l.judge(err))
	}
	for _, entry := range entries {
		name := entry.Name()
		if name == "" || name == "." || name == ".." {
			continue
		}
		if _, err := l.Resolve(name); err != nil {
			entry = oddEntry{entry, err}
		} else if strings.Contains(name, "/") || dir == "/" && name == "~" {
			entry = oddEntry{entry, fmt.Errorf("the server lists %q, which leads to another directory", name)}
		} else {
			entry = judgedEntry{entry, l}
		}
		if !visit(entry) {
			break
		}
	}
	return nil
}

func versionOf(info fs.FileInfo) filesys.Version {
	return filesys.Version{Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

func (*link) VersionOf(_ string, info fs.FileInfo) filesys.Version { return versionOf(info) }

func (l *link) Gone(path string) bool { return filesys.IsGone(l.stat(path)) }

func (l *link) Exists(p filesys.Path) (bool, error) { return filesys.IsThere(l.stat(p.String())) }

func (l *link) statFile(p filesys.Path) (fs.FileInfo, error) {
	if err := l.refuseLinks(p.Base, path.Dir(p.Name)); err != nil {
		return nil, err
	}
	info, err := l.stat(p.String())
	if err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is a directory, a symbolic link or a special file")
	}
	return info, err
}

// file starts its transfer at the first Read.
type file struct {
	link    *link
	path    string
	version filesys.Version
	pipe    *io.PipeReader
	ended   chan struct{}
}

func (l *link) Open(p filesys.Path) (filesys.File, error) {
	info, err := l.statFile(p)
	if err != nil {
		return nil, err
	}
	return &file{link: l, path: p.String(), version: versionOf(info)}, nil
}

func (f *file) Version() filesys.Version { return f.version }

func (f *file) Read(buffer []byte) (int, error) {
	if f.pipe == nil {
		var out *io.PipeWriter
		f.pipe, out = io.Pipe()
		f.ended = make(chan struct{})
		go func() {
			defer close(f.ended)
			_ = out.CloseWithError(f.transfer(out))
		}()
	}
	return f.pipe.Read(buffer)
}

func (f *file) Close() error {
	if f.pipe != nil {
		_ = f.pipe.Close()
		<-f.ended
	}
	return nil
}

type countingWriter struct {
	io.Writer
	count int64
}

func (w *countingWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	w.count += int64(n)
	return n, err
}

// transfer succeeds only if all bytes of the version have come. FTP ends a file by closing a connection, as a failing network does.
func (f *file) transfer(out io.Writer) error {
	l, counted := f.link, &countingWriter{Writer: out}
	if err := l.judge(l.client.read(l.onServer(f.path), f.version.Size, counted)); err != nil {
		return err
	}
	switch info, err := l.stat(f.path); {
	case err != nil:
		return err
	case versionOf(info) != f.version:
		return filesys.ErrBusy
	case counted.count != f.version.Size:
		return fmt.Errorf("the server sent %d bytes of a file that it says has %d", counted.count, f.version.Size)
	}
	return nil
}

// longestStall is how long an upload may pause and lose nothing: the file is still there when it goes on, and is taken again.
const longestStall = time.Minute

// mayStall is false for files that are said to appear whole, and for a run that would not be there to delete them later.
func mayStall(env component.Env, quiet time.Duration) bool { return quiet > 0 && !env.Once }

func (l *link) checkVersion(p filesys.Path, v filesys.Version) error {
	if l.awaitsStalls && time.Since(time.Unix(0, v.Modified)).Abs() < longestStall {
		return filesys.ErrBusy
	}
	info, err := l.statFile(p)
	if err == nil && versionOf(info) != v {
		return filesys.ErrChanged
	}
	return err
}

func (l *link) Remove(p filesys.Path, v filesys.Version) error {
	if err := l.checkVersion(p, v); err != nil {
		return err
	}
	return l.remove(p.String())
}

func (l *link) Move(from filesys.Path, v filesys.Version, to filesys.Path, replace bool) error {
	if err := l.refuseLinks(to.Base, path.Dir(to.Name)); err != nil {
		return err
	}
	if err := l.makeDirectories(path.Dir(to.String())); err != nil {
		return err
	}
	if err := l.checkVersion(from, v); err != nil {
		return err
	}
	return l.rename(from.String(), to.String(), replace)
}

// Sync leaves it to the server. If that loses power, a file may be back in its place.
func (*link) Sync() error { return nil }
