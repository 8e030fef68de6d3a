package repo

import (
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

const (
	// packedSize is the largest content that shares a segment with others.
	packedSize = 1 << 20
	readAhead  = 64 << 10
	// writeBackSize is how often the disk is set to work on a large content, so that its sync has little left to wait for.
	writeBackSize = 4 << 20
)

// OpenContent streams content. Its checksum is verified as the last byte is read.
func (r *Repo) OpenContent(claim component.Claim) (io.ReadCloser, error) {
	if claim.Size == 0 {
		return io.NopCloser(strings.NewReader("")), nil
	}
	file, err := r.content.open(claim.Segment)
	if err != nil {
		return nil, err
	}
	return &contentReader{file: file, claim: claim}, nil
}

type contentReader struct {
	file     *segmentFile
	claim    component.Claim
	read     int64
	checksum uint32
	// refused says that the reader has been told of damage.
	refused bool
}

// VerifyContent reads a content through.
func (r *Repo) VerifyContent(claim component.Claim) error {
	content, err := r.OpenContent(claim)
	if err != nil {
		return err
	}
	defer content.Close()
	buffer := verifyBuffers.Get().(*[flushSize]byte)
	defer verifyBuffers.Put(buffer)
	// Hidden from io.Copy, which would use a small buffer of its own.
	_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{content}, buffer[:])
	return err
}

var verifyBuffers = sync.Pool{New: func() any { return new([flushSize]byte) }}

func (c *contentReader) Read(p []byte) (int, error) {
	if c.read == c.claim.Size {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), c.claim.Size-c.read)]
	n, err := c.file.ReadAt(p, c.claim.Offset+c.read)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	checksum := crc32.Update(c.checksum, castagnoli, p[:n])
	if n < len(p) || c.read+int64(n) == c.claim.Size && checksum != c.claim.Checksum {
		c.refused = true
		return 0, c.file.damaged(c.claim)
	}
	c.read, c.checksum = c.read+int64(n), checksum
	return n, nil
}

// ReadAt verifies nothing itself.
func (c *contentReader) ReadAt(p []byte, offset int64) (int, error) {
	return io.NewSectionReader(c.file, c.claim.Offset, c.claim.Size).ReadAt(p, offset)
}

func (c *contentReader) Close() error { return c.file.Close() }

// window serves neighbouring small contents from one read.
type window struct {
	file   *segmentFile
	offset int64
	data   []byte
}

func (w *window) close() {
	if w.file != nil {
		_ = w.file.Close()
	}
	w.file, w.data = nil, w.data[:0]
}

// Open streams content, which may have been written in this transaction. Nothing comes of a damaged one: it is verified
// first for a worker that delivers, and for any other as it is read, or else at Commit.
func (t *Txn) Open(claim component.Claim) (io.ReadCloser, error) {
	if err := t.flushContent(); err != nil {
		return nil, err
	}
	if t.worker.Delivers && claim != t.verified {
		if err := t.r.VerifyContent(claim); err != nil {
			return nil, err
		}
		t.verified = claim
	}
	content, err := t.r.OpenContent(claim)
	if reader, opened := content.(*contentReader); opened && claim != t.verified {
		t.readers = append(t.readers, reader)
	}
	return content, err
}

// verifyUnread covers the contents of which only a part was read.
func (t *Txn) verifyUnread() {
	if !slices.ContainsFunc(t.readers, (*contentReader).stoppedEarly) {
		return
	}
	judged := map[component.Claim]bool{}
	for _, c := range t.readers {
		judged[c.claim] = judged[c.claim] || !c.stoppedEarly()
	}
	for claim, done := range judged {
		if !done && t.err == nil {
			t.Abort(t.r.VerifyContent(claim))
		}
	}
}

func (c *contentReader) stoppedEarly() bool { return c.read < c.claim.Size && !c.refused }

// Bytes returns content whole. The slice is valid until the next call.
func (t *Txn) Bytes(claim component.Claim) ([]byte, error) {
	if claim.Size == 0 {
		return nil, nil
	}
	w := &t.worker.window
	if w.file == nil || w.file.id != claim.Segment {
		w.close()
		file, err := t.r.content.open(claim.Segment)
		if err != nil {
			return nil, err
		}
		w.file = file
	}
	if claim.Offset < w.offset || claim.Offset+claim.Size > w.offset+int64(len(w.data)) {
		if err := t.flushContent(); err != nil {
			return nil, err
		}
		// Reading ahead pays only while contents are asked for in about their order.
		size := int(claim.Size)
		if gap := claim.Offset - w.offset; 0 <= gap && gap < int64(len(w.data))+readAhead/16 {
			size = max(size, readAhead)
		}
		buffer := slices.Grow(w.data[:0], size)[:size]
		n, err := w.file.ReadAt(buffer, claim.Offset)
		w.offset, w.data = claim.Offset, buffer[:n]
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return w.file.verify(claim, w.data[claim.Offset-w.offset:])
}

func (t *Txn) flushContent() error {
	if t.packer != nil {
		t.Abort(t.packer.flush())
	}
	return t.err
}

// startContent opens a segment for content, which must leave the reserve alone.
func (t *Txn) startContent(start func() (*appender, error)) *appender {
	if t.err != nil {
		return nil
	}
	if err := t.r.reserve.restore(); err != nil {
		t.Abort(t.r.writeFailed(err))
		return nil
	}
	a, err := start()
	if t.Abort(err); err == nil {
		t.holds = append(t.holds, a.segment)
	}
	return a
}

// pack appends small content to a shared segment.
func (t *Txn) pack(data []byte) component.Claim {
	if len(data) == 0 {
		return component.Claim{}
	}
	if t.packer == nil {
		if t.packer = t.startContent(t.r.content.lease); t.packer == nil {
			return component.Claim{}
		}
	}
	claim := t.packer.add(data)
	if t.packer.end >= segmentSize || t.packer.err != nil {
		t.releasePacker()
	}
	return claim
}

func (t *Txn) releasePacker() {
	if t.packer != nil {
		t.Abort(t.packer.release(true))
		t.packer = nil
	}
}

// NewContent starts a content. An error in writing it aborts the transaction.
func (t *Txn) NewContent() component.ContentWriter {
	w := t.worker.spareWriter
	if w == nil {
		w = &contentWriter{}
	}
	t.worker.spareWriter = nil
	*w = contentWriter{txn: t, buffer: w.buffer[:0]}
	return w
}

// Link gives a file a second name as a segment, and reports false if that cannot be done.
// Detach replaces the segment with a copy.
func (t *Txn) Link(path string) (content component.Content, detach func() error, ok bool) {
	store := t.r.content
	seg := store.add(1)
	var file vfs.File
	err := t.r.fs.Link(path, store.path(seg.id))
	if err == nil {
		file, err = t.r.fs.Open(store.path(seg.id))
	}
	var sum uint32
	var size int64
	if err == nil {
		sum, size, err = checksumFile(file)
		_ = file.Close()
	}
	if err != nil || size == 0 {
		store.remove(seg)
		return content, nil, false
	}
	t.r.mu.Lock()
	seg.size = size
	t.r.mu.Unlock()
	t.holds, t.finished = append(t.holds, seg), append(t.finished, seg)
	content.Claim = component.Claim{Segment: seg.id, Size: size, Checksum: sum}
	return content, func() error { return t.r.detach(content.Claim) }, true
}

func (r *Repo) detach(claim component.Claim) error {
	shared, err := r.OpenContent(claim)
	if errors.Is(err, errDamaged) {
		return nil // reclaimed already
	} else if err != nil {
		return err
	}
	defer shared.Close()
	return r.replaceFile(r.content.dir, segmentName(claim.Segment), func(w io.Writer) error {
		_, err := io.Copy(w, shared)
		return err
	})
}

// contentWriter gathers content in memory until it proves large enough for a segment of its own.
type contentWriter struct {
	txn      *Txn
	buffer   []byte
	own      *appender
	checksum uint32
}

func (w *contentWriter) Write(data []byte) (int, error) {
	t := w.txn
	if w.own == nil && len(w.buffer)+len(data) > packedSize {
		if w.own = t.startContent(t.r.content.create); w.own != nil {
			t.large = append(t.large, w)
		}
	}
	if t.err != nil {
		return 0, t.err
	}
	if w.own != nil && len(w.buffer)+len(data) >= flushSize {
		w.spill(w.buffer)
		w.spill(data)
		w.buffer = w.buffer[:0]
	} else {
		w.buffer = append(w.buffer, data...)
	}
	return len(data), t.err
}

func (w *contentWriter) spill(data []byte) {
	w.checksum = crc32.Update(w.checksum, castagnoli, data)
	w.own.end += int64(len(data))
	w.own.write(data)
	if end := w.own.end; end/writeBackSize > (end-int64(len(data)))/writeBackSize && w.own.err == nil {
		if _, err := w.own.file.SyncTo(end); err != nil {
			w.own.err = w.txn.r.writeFailed(err)
		}
	}
	w.txn.Abort(w.own.err)
}

func (w *contentWriter) Finish() (component.Content, error) {
	t := w.txn
	var claim component.Claim
	if w.own == nil {
		claim = t.pack(w.buffer)
	} else {
		w.spill(w.buffer)
		claim = component.Claim{Segment: w.own.segment.id, Size: w.own.end, Checksum: w.checksum}
		t.Abort(w.own.release(false))
		t.finished = append(t.finished, w.own.segment)
	}
	w.end()
	return component.Content{Claim: claim}, t.err
}

func (w *contentWriter) Discard() {
	t := w.txn
	if t == nil {
		return
	}
	if w.own != nil {
		_ = w.own.release(false)
		t.holds = slices.DeleteFunc(t.holds, func(seg *segment) bool { return seg == w.own.segment })
		t.r.content.remove(w.own.segment)
	}
	w.end()
}

func (w *contentWriter) end() {
	t := w.txn
	if w.own != nil {
		t.large = slices.DeleteFunc(t.large, func(other *contentWriter) bool { return other == w })
	}
	w.txn, w.own = nil, nil
	t.worker.spareWriter = w
}
