package server

import (
	"net/http"
	"sync/atomic"
	"time"
)

const (
	maxBody       = 64 << 20
	maxPublicBody = 16 << 10
	maxHeader     = 64 << 10
	// maxConnections leaves file descriptors to the flow.
	maxConnections = 2000

	headerLimit = 10 * time.Second
	idleLimit   = 2 * time.Minute
	// bodyLimit is for sending a request's body. A stranger has headerLimit.
	bodyLimit = 2 * time.Minute
	// A reply may take any time, as long as the client takes each part of it within stallLimit.
	stallLimit = time.Minute
	partSize   = 256 << 10
)

// allowBody gives the client so much time to send the rest of the request.
func allowBody(w http.ResponseWriter, r *http.Request, limit time.Duration) {
	// With no body the server is already listening for the client to leave, and would take a deadline for that.
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(limit))
	}
}

// reply gives up on a client that has stopped reading.
type reply struct {
	http.ResponseWriter
	started bool
	// revoked is set when the client may no longer have the reply.
	revoked atomic.Bool
}

func (w *reply) WriteHeader(status int) {
	w.started = true
	w.ResponseWriter.WriteHeader(status)
}

// guarded takes the deadline away again, as HTTP/2 would otherwise end a stream that merely has nothing to say.
func (w *reply) guarded(send func() error) error {
	if w.started = true; w.revoked.Load() {
		panic(http.ErrAbortHandler)
	}
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(stallLimit))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	return send()
}

func (w *reply) Write(p []byte) (written int, err error) {
	for more := true; more; more = err == nil && written < len(p) {
		err = w.guarded(func() error {
			n, err := w.ResponseWriter.Write(p[written:min(len(p), written+partSize)])
			written += n
			return err
		})
	}
	return written, err
}

func (w *reply) FlushError() error {
	return w.guarded(http.NewResponseController(w.ResponseWriter).Flush)
}

func (w *reply) Flush() { _ = w.FlushError() }

func (w *reply) Unwrap() http.ResponseWriter { return w.ResponseWriter }
