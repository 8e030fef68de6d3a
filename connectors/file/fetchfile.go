package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"penstock/component"
	"penstock/component/steady"
	"penstock/connectors/internal/filesys"
)

const (
	notFound         = "not.found"
	permissionDenied = "permission.denied"
)

// FetchFile declares FetchFile.
var FetchFile = &component.Spec{
	Type:     "FetchFile",
	NiFi:     origins["FetchFile"],
	Summary:  "Replaces a FlowFile's content with that of a local file, and can then move or delete the file.",
	Tags:     []string{"file", "fetch", "ingest"},
	External: true,
	Notes: []string{
		filesys.FetchGuarantee,
		"A file must be inside the fixed part of `file_to_fetch` (the whole directories before its first `${}`). With no fixed part, as by default, it must be " +
			"inside a directory that a ListFile of the flow lists. `base_directory` overrides both. Symbolic links cannot lead outside, and the data directory is never read.",
		"A file that is open for writing, or changes while it is read, goes to `failure`. Where the system cannot tell whether it is open (see GetFile), " +
			"it is moved or deleted, by this run or a later one, once it has not changed for 5 minutes.",
	},
	Properties: slices.Concat([]component.Property{
		{Key: "file_to_fetch", Kind: component.Expression, Default: "${absolute.path}/${filename}", Help: "The file's path."},
	}, filesys.FetchProperties),
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "FlowFiles with their file's content."},
		{Name: notFound, Unrouted: component.Parks, Help: "FlowFiles whose file does not exist."},
		{Name: permissionDenied, Unrouted: component.Parks, Help: "FlowFiles whose file may not be read."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "Others that could not be fetched, with the cause in `error.message`."},
	},
	NewProcessor: func(config *component.Config) (_ component.Processor, err error) {
		p := &fetchFile{}
		if p.Fetcher, err = filesys.NewFetcher(&p.disk, config, "file_to_fetch"); err != nil {
			return nil, err
		}
		p.Refuse = refuseFetch
		return p, nil
	},
}

type fetchFile struct {
	*filesys.Fetcher
	disk
}

func (p *fetchFile) Start(env component.Env) error {
	return errors.Join(p.start(env), p.Fetcher.Start(env))
}

func (p *fetchFile) Process(ctx context.Context, s component.Session) error {
	return p.Step(ctx, s, func(work func(filesys.Store) error) error {
		return work(&localStore{ctx: ctx, changed: map[string]bool{}})
	})
}

func refuseFetch(s component.Session, f *component.FlowFile, cause error) {
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		filesys.Divert(s, f, notFound, cause)
	case errors.Is(cause, fs.ErrPermission):
		filesys.Divert(s, f, permissionDenied, cause)
	default:
		s.Fail(f, cause)
	}
}

// localStore serves one step.
type localStore struct {
	ctx context.Context
	// changed has the directories that are still to be synced.
	changed map[string]bool
}

// openFile is a regular file that nobody was seen to be writing.
type openFile struct {
	file    *os.File
	info    fs.FileInfo
	version filesys.Version
	writers steady.Writers
}

func (l *localStore) Open(p filesys.Path) (filesys.File, error) { return openToRead(p) }

func openToRead(p filesys.Path) (*openFile, error) {
	root, err := os.OpenRoot(p.Base)
	if err != nil {
		return nil, markOutage(err)
	}
	defer root.Close()
	f := &openFile{}
	if f.file, err = root.OpenFile(p.Name, readFlags, 0); err != nil {
		return nil, markOutage(err)
	}
	if err := f.inspect(); err != nil {
		_ = f.Close()
		return nil, markOutage(err)
	}
	return f, nil
}

func (f *openFile) inspect() (err error) {
	f.writers = probe(f.file)
	switch f.info, err = f.file.Stat(); {
	case err != nil:
		return err
	case !f.info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case f.writers == steady.SomeWriter:
		return filesys.ErrBusy
	}
	d, err := detailsOf(f.file)
	f.version = versionOf(f.info, d.born)
	return err
}

func (f *openFile) Read(buffer []byte) (int, error) {
	n, err := f.file.Read(buffer)
	if errors.Is(err, io.EOF) {
		if info, statErr := f.file.Stat(); statErr != nil || info.Size() != f.info.Size() || !info.ModTime().Equal(f.info.ModTime()) {
			return n, filesys.ErrBusy
		}
	}
	return n, err
}

func (f *openFile) Close() error             { return f.file.Close() }
func (f *openFile) Version() filesys.Version { return f.version }

func (l *localStore) Exists(p filesys.Path) (bool, error) {
	_, err := os.Lstat(p.String())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, markOutage(err)
}

// ifFinished calls act on a file that is as it was fetched, and that nobody is going to add to.
func (l *localStore) ifFinished(p filesys.Path, v filesys.Version, act func(f *openFile, dir *directory, name string) error) error {
	f, err := openToRead(p)
	if errors.Is(err, fs.ErrNotExist) {
		l.changed[filepath.Dir(p.String())] = true // by a run that ended before it could sync
	}
	if err != nil {
		return err
	}
	defer f.file.Close()
	if f.version != v {
		return filesys.ErrChanged
	} else if f.writers == steady.WritersUnknown && time.Since(f.info.ModTime()).Abs() < removalPeriod {
		return filesys.ErrBusy
	}
	dir, err := openDirectory(p.Base, filepath.Dir(p.Name))
	if err == nil {
		defer dir.Close()
		l.changed[dir.path] = true
		err = act(f, dir, filepath.Base(p.Name))
	}
	return markOutage(err)
}

func (l *localStore) Remove(p filesys.Path, v filesys.Version) error {
	return l.ifFinished(p, v, func(_ *openFile, dir *directory, name string) error { return dir.root.Remove(name) })
}

func (l *localStore) Move(from filesys.Path, v filesys.Version, to filesys.Path, replace bool) error {
	return l.ifFinished(from, v, func(f *openFile, dir *directory, name string) error {
		m := metadata{owner: -1, group: -1}
		target, err := openDirectory(to.Base, filepath.Dir(to.Name))
		if errors.Is(err, fs.ErrNotExist) {
			target, err = createDirectory(to.Base, filepath.Dir(to.Name), m)
		}
		if err != nil {
			return err
		}
		defer target.Close()
		l.changed[target.path] = true
		if err := dir.moveTo(name, target, filepath.Base(to.Name), replace); !errors.Is(err, syscall.EXDEV) {
			return err
		}
		// Between file systems, the copy must be durable before the original goes.
		m.mode, m.hasMode, m.modified = f.info.Mode().Perm(), true, f.info.ModTime()
		staged := stagingPrefix + strconv.FormatUint(v.ID, 10) + "-" + strconv.FormatInt(v.Modified, 10)
		defer target.Discard(staged)
		if err := target.Write(l.ctx, staged, f, m); err != nil {
			return err
		}
		if err := errors.Join(target.Rename(staged, filepath.Base(to.Name), replace), target.Sync()); err != nil {
			return err
		}
		return dir.root.Remove(name)
	})
}

func (l *localStore) Sync() error {
	for dir := range l.changed {
		if err := syncDirectory(dir); isOutage(err) {
			return component.Outage(err)
		}
	}
	return l.ctx.Err()
}
