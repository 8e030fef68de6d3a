// Package repo stores FlowFiles, queues, content, provenance and component state.
//
// Content and pages of FlowFiles are appended to segment files. Pebble records
// which pages are committed and which of their FlowFiles are still queued. A
// commit takes effect in memory; a group sync then makes segments durable
// before the Pebble batch that points into them, or both at once in the redo log.
package repo

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

// Limit bounds what is kept only for history.
type Limit struct {
	Age  time.Duration
	Size int64
}

// Retention bounds provenance events, and content that only they point to.
type Retention struct {
	Events, Content Limit
}

// Options configure Open. The zero value is the real file system, with nothing reclaimed.
type Options struct {
	FS        vfs.FS
	Log       *slog.Logger
	Retention *Retention
}

// Repo is an open data directory.
type Repo struct {
	fs      vfs.FS
	dir     string
	log     *slog.Logger
	lock    io.Closer
	db      *pebble.DB
	reserve *reserve
	redo    redoLog
	// logging says that there is a redo log.
	logging atomic.Bool
	// caches has a *cache by name.
	caches sync.Map
	loaded atomic.Bool
	// copiesMu is held while copies are checked, and from the removal of one until that is durable.
	copiesMu sync.Mutex
	// reported is the damage that opening found.
	reported []Damage

	origin uint64
	serial atomic.Uint64

	// journalMu gives pages one order in the journal. It is taken before mu.
	journalMu sync.Mutex
	// indexing is the index of the journal segment that is being written. journalMu guards it.
	indexing indexBuilder
	// inherited is the last journal segment of earlier runs.
	inherited uint64

	// mu guards what follows, and all queues, pages and segments.
	mu       sync.Mutex
	changed  sync.Cond
	content  *store
	journal  *store
	queues   map[QueueID]*Queue
	lastPage uint64
	pending  changes
	syncing  changes
	commits  uint64
	durable  uint64
	stalls   int
	broken   error

	syncNow, syncSoon, sweepSoon chan struct{}
	stateWatcher                 atomic.Pointer[StateWatcher]
	retention                    atomic.Pointer[Retention]
	starved                      atomic.Bool
	stopSweeping                 func()
	closing, failed              chan struct{}
}

// Open opens the data directory dir, creating it if need be. On a full disk it waits until there is room or ctx ends.
func Open(ctx context.Context, dir string, options Options) (*Repo, error) {
	r := newRepo(dir, options)
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	if options.Retention != nil {
		r.startSweeping(*options.Retention)
	}
	return r, nil
}

func newRepo(dir string, options Options) *Repo {
	r := &Repo{
		fs: cmp.Or(options.FS, vfs.Default), dir: dir, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		queues: map[QueueID]*Queue{}, syncNow: signal(), syncSoon: signal(), sweepSoon: signal(),
		closing: make(chan struct{}), failed: make(chan struct{}), stopSweeping: func() {},
	}
	r.changed.L, r.redo.owed = &r.mu, map[*segment]bool{}
	var seed [8]byte
	_, _ = rand.Read(seed[:]) // documented never to fail
	r.origin = binary.BigEndian.Uint64(seed[:]) &^ component.DerivedBit

	r.reserve = &reserve{fs: r.fs, dir: dir, spent: true}
	return r
}

func (r *Repo) open(ctx context.Context) error {
	loaded := make(chan error, 1)
	go func() { loaded <- r.patiently(r.claimAndLoad) }()
	select {
	case err := <-loaded:
		if err == nil {
			go r.syncLoop()
		}
		return err
	case <-r.failed:
		return r.Sync()
	case <-ctx.Done():
		close(r.closing)
		return fmt.Errorf("stopped while opening data directory %s", r.dir)
	}
}

func (r *Repo) claimAndLoad() error {
	if err := r.claimDirectory(); err != nil {
		return err
	}
	if err := r.load(); err != nil {
		if r.db != nil {
			_, r.db = r.db.Close(), nil
		}
		_ = r.lock.Close()
		return fmt.Errorf("opening data directory %s: %w", r.dir, err)
	}
	return nil
}

func (r *Repo) load() (err error) {
	if err = r.fs.RemoveAll(r.ScratchDir()); err != nil {
		return err
	}
	if r.content, err = r.openStore("content"); err != nil {
		return err
	}
	if r.journal, err = r.openStore("journal"); err != nil {
		return err
	}
	if err = r.fs.MkdirAll(r.ScratchDir(), 0o700); err != nil {
		return err
	}
	_ = r.reserve.restore() // tried again before content is written
	if err = r.checkMeta(); err != nil {
		return err
	}
	if err = r.loadMeta(); showsDamage(err) {
		return needsRepair(fmt.Errorf("%s is damaged: %w", r.path(metaDir), err))
	}
	r.loaded.Store(err == nil)
	return err
}

func (r *Repo) loadMeta() (err error) {
	options := r.pebbleOptions(patientFS{orderedFS{r.fs}, r})
	options.FS = copyingFS{options.FS, r}
	_, options.DisableAutomaticCompactions = r.fs.(*overlayFS) // their results would fill memory
	options.ErrorIfNotExists = len(r.journal.segments) > 0
	if r.db, err = pebble.Open(r.path(metaDir), options); err != nil {
		return err
	}
	if err = syncPath(r.fs.OpenDir(r.dir)); err != nil {
		return err
	}
	if err = r.replayRedo(); err != nil {
		return err
	}
	if err = r.loadSegmentCounters(); err != nil {
		return err
	}
	r.inherited = r.journal.last
	return r.loadQueues()
}

func (r *Repo) pebbleOptions(fs vfs.FS) *pebble.Options {
	return forCaches(&pebble.Options{
		FS:                 fs,
		Logger:             pebbleLogger{r},
		FormatMajorVersion: pebble.FormatVirtualSSTables,
		EventListener: &pebble.EventListener{DataCorruption: func(info pebble.DataCorruptionInfo) {
			if r.loaded.Load() { // until then, the read's own error is enough
				r.fail(fmt.Errorf("%s is damaged, and the next start restores it from its copy: %w", info.Path, info.Details))
			}
		}},
	})
}

// Dir is the data directory.
func (r *Repo) Dir() string { return r.dir }

// ScratchDir is for temporary files. It is emptied by Open.
func (r *Repo) ScratchDir() string { return r.fs.PathJoin(r.dir, "scratch") }

// NewID returns an identity that no other FlowFile has.
func (r *Repo) NewID() component.ID {
	return component.ID{Origin: r.origin, Serial: r.serial.Add(1)}
}

// Failed is closed when the repository can no longer be written; Sync then tells why.
func (r *Repo) Failed() <-chan struct{} { return r.failed }

// fail stops all commits. After a failed fsync the page cache cannot be trusted,
// so the only safe way on is to start again from what is on disk.
func (r *Repo) fail(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken == nil {
		r.broken = fmt.Errorf("data directory %s cannot be written: %w; all that was acknowledged is safe, so mend the disk and start again", r.dir, cause)
		close(r.failed)
		r.changed.Broadcast()
	}
}

// Close syncs and releases the directory. If it fails, the last commits are
// undone as by a crash, and the directory stays locked until the process exits.
func (r *Repo) Close() error {
	r.closeIndex()
	r.stopSweeping()
	r.endRedo()
	err := r.Sync()
	close(r.closing)
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.content.seal(everyAppender)
	r.journal.seal(everyAppender)
	r.mu.Unlock()

	// Pebble waits for its background writes, which a full disk may be holding up.
	closed := make(chan error, 1)
	go func() { closed <- errors.Join(r.db.Close(), r.lock.Close()) }()
	select {
	case err = <-closed:
		return err
	case <-time.After(10 * time.Second):
		return ErrNoRoom
	}
}

type pebbleLogger struct{ r *Repo }

func (pebbleLogger) Infof(string, ...any) {}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.r.log.Warn("metadata store: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.r.fail(fmt.Errorf(format, args...))
	select {}
}

func signal() chan struct{} { return make(chan struct{}, 1) }

func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
