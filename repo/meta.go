package repo

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// The first byte of a key in Pebble.
const (
	counterPrefix = 'c' // store name: the last segment id given out
	eventPrefix   = 'e' // journal segment, offset: a committed page
	queuePrefix   = 'q' // queue, lane, page id: a page with queued FlowFiles
	redoPrefix    = 'r' // nothing: the lap of the redo log, and how much of it is here
	statePrefix   = 's' // component, key: its value
)

// ErrStop ends a visit early, and is not passed on.
var ErrStop = errors.New("stop")

// scan visits the keys that start with prefix, from a given one if it is not nil.
func (r *Repo) scan(prefix, from []byte, visit func(key, value []byte) error) error {
	if from == nil {
		from = prefix
	}
	it, err := r.db.NewIter(&pebble.IterOptions{LowerBound: from})
	if err != nil {
		return err
	}
	for ok := it.First(); ok && bytes.HasPrefix(it.Key(), prefix); ok = it.Next() {
		if err = visit(it.Key(), it.Value()); err != nil {
			break
		}
	}
	if errors.Is(err, ErrStop) {
		err = nil
	}
	return errors.Join(err, it.Close())
}

// get returns nil for a key that is not stored.
func (r *Repo) get(key []byte) ([]byte, error) {
	value, closer, err := r.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer closer.Close()
	return append([]byte{}, value...), nil
}

func (s *store) counterKey() []byte { return append([]byte{counterPrefix}, s.name...) }

// loadSegmentCounters keeps a new segment from taking the id of one that provenance remembers.
func (r *Repo) loadSegmentCounters() error {
	for _, s := range []*store{r.content, r.journal} {
		value, err := r.get(s.counterKey())
		if err != nil {
			return err
		}
		s.last = max(s.last, uint64((&wire{data: value}).int()))
	}
	return nil
}

// orderedFS syncs the directory before Pebble adds or removes a marker file. Pebble syncs only
// afterwards, so a power cut could keep a marker without its manifest, or neither marker.
type orderedFS struct{ vfs.FS }

func isLog(name string) bool { return strings.HasSuffix(name, ".log") }

func (o orderedFS) order(name string) error {
	if !strings.HasPrefix(o.PathBase(name), "marker.") {
		return nil
	}
	return syncPath(o.OpenDir(o.PathDir(name)))
}

func (o orderedFS) Create(name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	if err := o.order(name); err != nil {
		return nil, err
	}
	return o.FS.Create(name, c)
}

// Remove leaves the last log, since a directory without one counts as damaged. While it opens,
// Pebble may remove those that it has replayed before it starts the next. The next start removes this one.
func (o orderedFS) Remove(name string) error {
	if dir := o.PathDir(name); isLog(name) {
		names, err := o.List(dir)
		if err != nil || !slices.ContainsFunc(names, func(other string) bool { return isLog(other) && other != o.PathBase(name) }) {
			return err
		}
		if err := syncPath(o.OpenDir(dir)); err != nil {
			return err
		}
	}
	if err := o.order(name); err != nil {
		return err
	}
	return o.FS.Remove(name)
}
