package filesys

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"penstock/component"
)

// ListLimit bounds one listing; what is left over is listed when these are done.
const ListLimit = 200_000

// Tree is a file system that can be walked.
type Tree interface {
	// ReadDir visits the entries of a directory that a flow may take, until visit returns false.
	ReadDir(dir string, visit func(fs.DirEntry) bool) error
}

// Test judges a path relative to the directory that is walked.
type Test func(relative string) (bool, error)

// NameMatches tests the last name of a path. With no pattern there is no test.
func NameMatches(pattern *component.Pattern) Test {
	if pattern == nil {
		return nil
	}
	return func(relative string) (bool, error) { return pattern.Matches(path.Base(relative)) }
}

func (t Test) passes(relative string) (bool, error) {
	if t == nil {
		return true, nil
	}
	return t(relative)
}

// Filter chooses among the files below Dir.
type Filter struct {
	Dir string
	// Files must pass a file, Holders the subdirectory that it is in, and Directories each one on the way there.
	Files, Holders, Directories Test
	Recurse, SkipHidden         bool

	minAge, maxAge   time.Duration
	minSize, maxSize int64
}

// Properties that NewFilter and LimitSize read.
var (
	Recurse       = component.Property{Key: "recurse_subdirectories", Kind: component.Bool, Default: "true", Help: "Look in subdirectories too."}
	AgeProperties = []component.Property{
		{Key: "minimum_file_age", Kind: component.Duration, Default: "0 sec", Help: "Leave files changed more recently."},
		{Key: "maximum_file_age", Kind: component.Duration, Help: "Leave files changed longer ago."},
	}
	SizeProperties = []component.Property{
		{Key: "minimum_file_size", Kind: component.Size, Default: "0 B", Help: "Leave smaller files."},
		{Key: "maximum_file_size", Kind: component.Size, Help: "Leave larger files."},
	}
)

// NewFilter reads the directory from the property key, and Recurse and AgeProperties.
func NewFilter(names Namespace, config *component.Config, key string) (*Filter, error) {
	return NewFilterBy(names, config, key, Recurse.Key)
}

// NewFilterBy is NewFilter where Recurse has another key.
func NewFilterBy(names Namespace, config *component.Config, key, recurseKey string) (*Filter, error) {
	dir, err := names.Resolve(config.Text(key))
	if err != nil {
		return nil, component.Invalid(key, "%w", err)
	}
	f := &Filter{Dir: dir, Recurse: config.Bool(recurseKey), minAge: config.Duration("minimum_file_age"), maxAge: math.MaxInt64, maxSize: math.MaxInt64}
	if config.Has("maximum_file_age") {
		f.maxAge = config.Duration("maximum_file_age")
	}
	if f.maxAge < f.minAge {
		return nil, component.Invalid("maximum_file_age", "is less than minimum_file_age")
	}
	return f, nil
}

// LimitSize reads SizeProperties.
func (f *Filter) LimitSize(config *component.Config) error {
	if f.minSize = config.Size("minimum_file_size"); config.Has("maximum_file_size") {
		f.maxSize = config.Size("maximum_file_size")
	}
	if f.maxSize < f.minSize {
		return component.Invalid("maximum_file_size", "is less than minimum_file_size")
	}
	return nil
}

// Walk is one pass over a directory.
type Walk struct {
	*Filter
	Tree Tree
	// Skip leaves out files that pass the filter.
	Skip   func(relative string, info fs.FileInfo) bool
	Report func(error)
	// Ripens is how soon a file that was too young will be old enough.
	Ripens time.Duration

	found []found
	// unread has the subdirectories that could not be listed.
	unread map[string]bool
}

// missed reports whether a path is in a directory that could not be listed.
func (w *Walk) missed(full string) bool {
	for dir := path.Dir(full); dir != full; full, dir = dir, path.Dir(dir) {
		if w.unread[dir] {
			return true
		}
	}
	return false
}

type found struct {
	name     string
	modified time.Time
}

// Run returns up to ListLimit relative names, oldest first.
func (w *Walk) Run() (names []string, err error) {
	w.Ripens, w.unread = math.MaxInt64, map[string]bool{}
	if err := w.directory("."); err != nil {
		return nil, err
	}
	slices.SortFunc(w.found, func(a, b found) int { return cmp.Or(a.modified.Compare(b.modified), cmp.Compare(a.name, b.name)) })
	for _, file := range w.found {
		names = append(names, file.name)
	}
	return names, nil
}

func (w *Walk) directory(relative string) (err error) {
	wanted := true
	if relative != "." {
		if wanted, err = w.Holders.passes(relative); err != nil {
			return err
		}
	}
	var outage error
	err = w.Tree.ReadDir(path.Join(w.Dir, relative), func(entry fs.DirEntry) bool {
		name := path.Join(relative, entry.Name())
		if err := w.entry(name, entry, wanted); component.IsOutage(err) {
			outage = err
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			w.Report(fmt.Errorf("%s is left in place: %w", path.Join(w.Dir, name), err))
		}
		return outage == nil && len(w.found) < ListLimit
	})
	return cmp.Or(outage, err)
}

func (w *Walk) entry(name string, entry fs.DirEntry, wanted bool) (err error) {
	if base := entry.Name(); base[0] == '.' && w.SkipHidden || strings.HasPrefix(base, StagingPrefix) {
		return nil
	}
	if entry.IsDir() {
		if enter, err := w.Directories.passes(name); !enter || !w.Recurse {
			return err
		}
		if err = w.directory(name); err != nil {
			w.unread[path.Join(w.Dir, name)] = true
		}
		return err
	}
	if wanted {
		wanted, err = w.Files.passes(name)
	}
	if !wanted {
		return err
	}
	if !entry.Type().IsRegular() {
		return errors.New("it is a symbolic link or a special file")
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	switch age := max(0, time.Since(info.ModTime())); {
	case info.Size() < w.minSize || info.Size() > w.maxSize || age > w.maxAge:
	case age < w.minAge:
		w.Ripens = min(w.Ripens, w.minAge-age)
	case !w.Skip(name, info):
		w.found = append(w.found, found{name, info.ModTime()})
	}
	return nil
}
