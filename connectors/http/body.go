package http

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"penstock/component"
)

const (
	// A body is kept in memory up to spoolInMemory, as long as all of a listener's take less than memoryForBodies.
	spoolInMemory   = 1 << 20
	memoryForBodies = 32 << 20
	smallBody       = 4096
	// bodiesOnDisk is how many of the largest bodies a listener may be receiving at once.
	bodiesOnDisk = 8

	maxParts       = 1000
	maxPartHeaders = 256 << 10
)

var smallBodies = sync.Pool{New: func() any { return new([smallBody]byte) }}

var errBusy = refuse(http.StatusServiceUnavailable, "too many large requests at once; try again later")

// bodyLimits reads bodies, and bounds what all of them take together.
type bodyLimits struct {
	size, multipartSize int64
	dir                 string
	memory, disk        *semaphore.Weighted
}

func newBodyLimits(config *component.Config) bodyLimits {
	size := min(config.Size("maximum_request_size"), 1<<50)
	return bodyLimits{
		size: size, multipartSize: min(size, cmp.Or(config.Size("multipart_request_max_size"), size)),
		memory: semaphore.NewWeighted(memoryForBodies), disk: semaphore.NewWeighted(bodiesOnDisk * max(size, memoryForBodies)),
	}
}

// body is a request's content, waiting for a step. No step waits for a client.
type body struct {
	limits *bodyLimits
	// The bytes are in data or, once they outgrow it, in file.
	data  []byte
	file  *os.File
	size  int64
	parts []part
	// borrowed is from smallBodies, or nil.
	borrowed *[smallBody]byte
	// reserved is what the body has of the limits on memory and on disk.
	reserved struct{ memory, disk int64 }
}

// part is the content of one FlowFile. Only that of a multipart request has a header.
type part struct {
	offset, size   int64
	header         http.Header
	name, filename string
}

func (l *bodyLimits) read(w http.ResponseWriter, r *http.Request, gzipped bool) (*body, error) {
	limit, boundary := l.size, ""
	if contentType := r.Header.Get("Content-Type"); strings.HasPrefix(strings.ToLower(contentType), "multipart/form-data") {
		_, parameters, _ := mime.ParseMediaType(contentType)
		if limit, boundary = l.multipartSize, parameters["boundary"]; boundary == "" {
			return nil, refuse(http.StatusBadRequest, "the multipart Content-Type has no boundary")
		}
	}
	if r.ContentLength > limit {
		return nil, blameClient(&http.MaxBytesError{Limit: limit})
	}
	content, expected := http.MaxBytesReader(w, r.Body, limit), r.ContentLength
	if gzipped {
		expanded, err := gzip.NewReader(content)
		if err != nil {
			return nil, blameClient(err)
		}
		content, expected = http.MaxBytesReader(w, expanded, limit), -1
	}
	b := &body{limits: l}
	var err error
	if boundary == "" {
		err = b.append(content, expected)
		b.parts = []part{{size: b.size}}
	} else if err = b.appendParts(content, boundary); err == nil {
		// A gzip checksum comes after the last part.
		if _, err = io.Copy(io.Discard, content); err != nil {
			err = blameClient(err)
		}
	}
	if err != nil {
		b.release()
		return nil, err
	}
	return b, nil
}

func blameClient(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", tooLarge.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "the request took too long to arrive")
	}
	return refuse(http.StatusBadRequest, "the body cannot be read: %.200v", err)
}

// clientReader tells a client's errors from those of the disk that it is copied to.
type clientReader struct{ io.Reader }

func (c clientReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = blameClient(err)
	}
	return n, err
}

// cutShort is the end of a multipart body. Given io.EOF within a part's header, the library would take the body for complete.
type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

func (b *body) appendParts(content io.Reader, boundary string) error {
	parts := multipart.NewReader(io.MultiReader(content, strings.NewReader("\r\n"), cutShort{}), boundary)
	for headers := 0; ; {
		p, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF) && len(b.parts) == 0:
			return refuse(http.StatusBadRequest, "the multipart body has no parts")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return blameClient(err)
		}
		if headers += headerSize(http.Header(p.Header)); len(b.parts) == maxParts || headers > maxPartHeaders {
			return refuse(http.StatusRequestEntityTooLarge, "the body has more than %d parts, or more than %d bytes of their headers", maxParts, maxPartHeaders)
		}
		offset := b.size
		if err := b.append(p, -1); err != nil {
			return err
		}
		b.parts = append(b.parts, part{offset, b.size - offset, http.Header(p.Header), p.FormName(), safeFilename(p.FileName())})
	}
}

// append reads content to its end. Expected is its size, if that is known.
func (b *body) append(content io.Reader, expected int64) error {
	content = clientReader{content}
	for b.file == nil {
		if len(b.data) == cap(b.data) {
			more := max(b.size, smallBody)
			if expected >= b.size {
				more = expected - b.size + 1 // with room to read the end
			}
			if b.size+more > spoolInMemory || !b.limits.memory.TryAcquire(more) {
				if err := b.spill(); err != nil {
					return err
				}
				break
			}
			if b.reserved.memory += more; b.data == nil && more <= smallBody {
				b.borrowed = smallBodies.Get().(*[smallBody]byte)
				b.data = b.borrowed[:0:more]
			}
			b.data = slices.Grow(b.data, int(more))
		}
		n, err := content.Read(b.data[b.size:cap(b.data)])
		b.size += int64(n)
		if b.data = b.data[:b.size]; err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	n, err := io.Copy(spillWriter{b}, content)
	b.size += n
	return err
}

func (b *body) spill() (err error) {
	if b.file, err = os.CreateTemp(b.limits.dir, "request-"); err == nil {
		_, err = spillWriter{b}.Write(b.data)
	}
	b.limits.memory.Release(b.reserved.memory)
	b.data, b.reserved.memory = nil, 0
	return err
}

type spillWriter struct{ *body }

func (w spillWriter) Write(p []byte) (int, error) {
	if !w.limits.disk.TryAcquire(int64(len(p))) {
		return 0, errBusy
	}
	w.reserved.disk += int64(len(p))
	return w.file.Write(p)
}

// text returns a part that the caller knows to be small.
func (b *body) text(p part) (string, error) {
	if b.file == nil {
		return string(b.data[p.offset:][:p.size]), nil
	}
	data := make([]byte, p.size)
	_, err := b.file.ReadAt(data, p.offset)
	return string(data), err
}

func (b *body) store(s component.Session, p part) (component.Content, error) {
	if b.file == nil {
		return component.Store(s, b.data[p.offset:][:p.size])
	}
	if p.size == b.size && p.size >= spoolInMemory {
		if content, _, linked := s.Link(b.file.Name()); linked {
			return content, nil
		}
	}
	return storeStream(s, io.NewSectionReader(b.file, p.offset, p.size))
}

func (b *body) release() {
	if b.file != nil {
		_ = b.file.Close()
		_ = os.Remove(b.file.Name()) // else it goes with the scratch directory
		b.limits.disk.Release(b.reserved.disk)
	}
	if b.borrowed != nil {
		smallBodies.Put(b.borrowed)
	}
	b.limits.memory.Release(b.reserved.memory)
	b.data, b.file, b.borrowed, b.reserved.memory = nil, nil, nil, 0
}

func storeStream(s component.Session, from io.Reader) (component.Content, error) {
	w := s.NewContent()
	if _, err := io.Copy(w, from); err != nil {
		w.Discard()
		return component.Content{}, err
	}
	return w.Finish()
}

var multipartAttributes = []component.WrittenAttribute{
	{Name: "http.multipart.name", Help: "For each part of `multipart/form-data`, its field; also `.filename` (without directories), `.content.type` and `.size`."},
	{Name: "http.multipart.fragments.sequence.number", Help: "The part's number, from 1, of `http.multipart.fragments.total.number`."},
	{Name: "http.headers.multipart.NAME", Help: "The part's headers, with names in lower case."},
}

// describeParts returns the attributes of each part of a multipart body.
func (b *body) describeParts(s screen) (all []attributes) {
	for i, p := range b.parts {
		if p.header == nil {
			return nil
		}
		var a attributes
		s.headers(&a, p.header, func(name string) string { return "http.headers.multipart." + strings.ToLower(name) })
		a.addIfSet("http.multipart.name", p.name)
		a.addIfSet("http.multipart.filename", p.filename)
		a.addIfSet("http.multipart.content.type", p.header.Get("Content-Type"))
		a.add("http.multipart.size", strconv.FormatInt(p.size, 10))
		a.add("http.multipart.fragments.sequence.number", strconv.Itoa(i+1))
		a.add("http.multipart.fragments.total.number", strconv.Itoa(len(b.parts)))
		all = append(all, a)
	}
	return all
}
