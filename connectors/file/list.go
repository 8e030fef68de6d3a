package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// filterProperties are read by newFilter.
var filterProperties = slices.Concat([]component.Property{
	{Key: "file_filter", Kind: component.Regexp, Help: "Take only files whose whole name matches."},
	{Key: "path_filter", Kind: component.Regexp, Help: "Of the subdirectories, take only from those whose whole relative path matches."},
	filesys.Recurse,
	{Key: "ignore_hidden_files", Kind: component.Bool, Default: "true", Help: "Leave files and directories whose name starts with a dot."},
}, filesys.AgeProperties, filesys.SizeProperties)

func newFilter(config *component.Config) (*filesys.Filter, error) {
	f, err := filesys.NewFilter(&disk{}, config, "input_directory")
	if err != nil {
		return nil, err
	}
	f.Files, f.SkipHidden = filesys.NameMatches(config.Pattern("file_filter")), config.Bool("ignore_hidden_files")
	f.Directories = func(relative string) (bool, error) { return relative != "lost+found", nil }
	if paths := config.Pattern("path_filter"); paths != nil {
		if f.Holders = paths.Matches; !f.Recurse {
			return nil, component.Invalid("path_filter", "has no effect unless recurse_subdirectories is true")
		}
	}
	return f, f.LimitSize(config)
}

// localTree reads the directories other than the data directory.
type localTree struct{ dataDir fs.FileInfo }

func newLocalTree(env component.Env, dir string) (t localTree, err error) {
	t.dataDir, _ = os.Stat(env.DataDir)
	info, err := os.Stat(dir)
	if err != nil {
		return t, fmt.Errorf("input_directory: %w; create it, or name another", err)
	}
	if os.SameFile(info, t.dataDir) {
		return t, errors.New("input_directory is the data directory; choose another")
	}
	return t, nil
}

func (t localTree) ReadDir(path string, visit func(fs.DirEntry) bool) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		entries, err := dir.ReadDir(1024)
		if len(entries) == 0 {
			return filesys.IgnoreEOF(err)
		}
		for _, entry := range entries {
			if !t.isDataDir(entry) && !visit(entry) {
				return nil
			}
		}
	}
}

func (t localTree) isDataDir(entry fs.DirEntry) bool {
	if !entry.IsDir() {
		return false
	}
	info, err := entry.Info()
	return err == nil && os.SameFile(info, t.dataDir)
}

// lister finds the files of a directory that pass its filter, and hears when there may be more.
type lister struct {
	filesys.Reporter
	dir    string
	filter *filesys.Filter
	tree   localTree

	env      component.Env
	watches  bool
	changed  atomic.Bool
	listedAt time.Time
	// pause keeps a stream of changes from using more than a tenth of the time on listings.
	pause     time.Duration
	truncated bool
}

func (l *lister) start(env component.Env) (err error) {
	l.env = env
	l.tree, err = newLocalTree(env, l.dir)
	l.watches = !env.Once
	return err
}

func (l *lister) noteChange() {
	if !l.changed.Swap(true) {
		l.env.Wake()
	}
}

func (l *lister) stop() { changes.remove(l) }

// list returns relative names, oldest first, and how soon a file that is too young will be old enough.
func (l *lister) list(s component.Session, skip func(component.Session, string, fs.FileInfo) bool) (names []string, ripens time.Duration, err error) {
	l.changed.Store(false)
	started := time.Now()
	walk := filesys.Walk{
		Filter: l.filter, Tree: l,
		Skip:   func(name string, info fs.FileInfo) bool { return skip(s, name, info) },
		Report: func(problem error) { l.Report(s, problem) },
	}
	if names, err = walk.Run(); err != nil {
		return nil, 0, err
	}
	l.listedAt, l.pause, l.truncated = time.Now(), max(10*time.Since(started), 2*time.Millisecond), len(names) >= filesys.ListLimit
	return names, walk.Ripens, nil
}

func (l *lister) ReadDir(path string, visit func(fs.DirEntry) bool) error {
	// Watched before it is read, so that nothing falls between.
	if l.watches {
		if err := changes.add(l, path); err != nil {
			l.watches = false
			l.env.Log.Warn("cannot watch for changes, so new files are seen every polling_interval", "error", err)
		}
	}
	return l.tree.ReadDir(path, visit)
}
