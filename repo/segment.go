package repo

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

const (
	// segmentSize is where a shared segment ends and the next begins.
	segmentSize = 16 << 20
	flushSize   = 256 << 10
	keptSuffix  = ".kept"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// segment is an append-only file.
type segment struct {
	id      uint64
	store   *store
	size    int64
	written time.Time
	// synced is the size when the last sync began.
	synced int64
	// live counts the bytes that queues refer to, once for each reference.
	live int64
	// released is the commit that last lowered live.
	released uint64
	// holds counts appenders and open transactions that wrote here.
	holds int
	// listed says that the directory entry is durable.
	listed bool
	// forgotten says that the provenance events in it have been deleted.
	forgotten bool
	// damaged says that it cannot be rewritten, for damage to it or to a page that points into it.
	damaged bool
	// indexSize is the size of the index file beside a journal segment.
	indexSize int64
}

// store is a directory of segments.
type store struct {
	r        *Repo
	name     string
	dir      string
	segments map[uint64]*segment
	last     uint64
	idle     []*appender
}

func (r *Repo) openStore(name string) (*store, error) {
	s := &store{r: r, name: name, dir: r.fs.PathJoin(r.dir, name), segments: map[uint64]*segment{}}
	if err := r.fs.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	names, err := r.fs.List(s.dir)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	for _, name := range names {
		path := r.fs.PathJoin(s.dir, name)
		_, superseded := slices.BinarySearch(names, name+keptSuffix)
		if superseded || strings.HasSuffix(name, tempSuffix) {
			if err := r.fs.Remove(path); err != nil {
				return nil, err
			}
			continue
		}
		id, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimSuffix(name, keptSuffix), indexSuffix), 10, 64)
		if err != nil {
			continue
		}
		info, err := r.fs.Stat(path)
		if err != nil {
			return nil, err
		}
		if !strings.HasSuffix(name, indexSuffix) {
			seg := s.segment(id)
			seg.size, seg.written, seg.listed = info.Size(), info.ModTime(), true
		} else if seg := s.segments[id]; seg != nil { // its name sorts first
			seg.indexSize = info.Size()
		} else {
			_ = r.fs.Remove(path)
		}
	}
	return s, nil
}

// segment never fails, so that a file gone missing fails its FlowFiles and not the books.
func (s *store) segment(id uint64) *segment {
	seg := s.segments[id]
	if seg == nil {
		seg = &segment{id: id, store: s}
		s.segments[id] = seg
		s.last = max(s.last, id)
	}
	return seg
}

func segmentName(id uint64) string { return fmt.Sprintf("%012d", id) }

func (s *store) path(id uint64) string { return s.r.fs.PathJoin(s.dir, segmentName(id)) }

// appender writes a segment for one transaction at a time.
type appender struct {
	segment *segment
	file    vfs.File
	started time.Time
	end     int64
	buffer  []byte
	err     error
}

// add gives out the next segment id.
func (s *store) add(holds int) *segment {
	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	seg := s.segment(s.last + 1)
	seg.holds, seg.written = holds, time.Now()
	return seg
}

// create starts a segment. The caller has a hold on it, besides the appender's own.
func (s *store) create() (*appender, error) {
	seg := s.add(2)
	file, err := s.r.fs.Create(s.path(seg.id), category)
	if err != nil {
		s.remove(seg)
		return nil, s.r.writeFailed(err)
	}
	return &appender{segment: seg, file: file, started: time.Now()}, nil
}

// lease is create, but goes on with a segment that has room if there is one.
func (s *store) lease() (*appender, error) {
	s.r.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		defer s.r.mu.Unlock()
		a := s.idle[last]
		s.idle = s.idle[:last]
		a.segment.holds++
		return a, nil
	}
	s.r.mu.Unlock()
	return s.create()
}

func (s *store) remove(seg *segment) {
	_ = s.r.fs.Remove(s.path(seg.id))
	_ = s.r.fs.Remove(s.path(seg.id) + keptSuffix)
	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	delete(s.segments, seg.id)
}

func everyAppender(*appender) bool { return true }

// seal ends the chosen idle segments. The caller holds r.mu.
func (s *store) seal(chosen func(*appender) bool) {
	s.idle = slices.DeleteFunc(s.idle, func(a *appender) bool {
		if !chosen(a) {
			return false
		}
		_ = a.file.Close() // a write error that only shows now also fails the fsync
		a.segment.holds--
		return true
	})
}

// add appends data whole. An error is kept until the next flush reports it.
func (a *appender) add(data []byte) component.Claim {
	claim := component.Claim{Segment: a.segment.id, Offset: a.end, Size: int64(len(data)), Checksum: crc32.Checksum(data, castagnoli)}
	if len(a.buffer)+len(data) > flushSize {
		_ = a.flush()
	}
	a.end += claim.Size
	if len(data) > flushSize {
		a.write(data)
	} else {
		a.buffer = append(a.buffer, data...)
	}
	return claim
}

func (a *appender) write(data []byte) {
	if a.err == nil && len(data) > 0 {
		if _, err := a.file.Write(data); err != nil {
			a.err = a.segment.store.r.writeFailed(err)
		}
	}
}

func (a *appender) flush() error {
	a.write(a.buffer)
	a.buffer = a.buffer[:0]
	return a.err
}

// release flushes and gives the appender up. Only a shared one is used again.
func (a *appender) release(shared bool) error {
	err := a.flush()
	s := a.segment.store
	again := shared && err == nil && a.end < segmentSize
	if !again {
		if closeErr := a.file.Close(); closeErr != nil && err == nil {
			err = s.r.writeFailed(closeErr)
		}
	}
	s.r.mu.Lock()
	defer s.r.mu.Unlock()
	a.segment.size, a.segment.written = a.end, time.Now()
	if again {
		s.idle = append(s.idle, a)
	} else {
		a.segment.holds--
	}
	return err
}
