package program

import (
	"bytes"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"
)

const (
	// maxHeldLine is how much of an unfinished line waits in memory.
	maxHeldLine = 1 << 20
	// maxBatch ends a batch early, so that back pressure can hold a fast program up.
	maxBatch = 64 << 20
)

// lines writes whole lines to a batch, and sets the deadline of their source to when that may end.
type lines struct {
	batch  io.Writer
	size   int
	source *os.File
	due    time.Time
	// rest is an unfinished line. One that is too long is in the batch, and inLine then keeps that open.
	rest   []byte
	inLine bool
}

func (l *lines) begin(batch io.Writer, source *os.File, due time.Time) {
	l.batch, l.size, l.source, l.due = batch, 0, source, due
	l.setDeadline()
}

func (l *lines) setDeadline() {
	due := l.due
	if l.inLine {
		due = time.Time{}
	} else if l.size >= maxBatch {
		due = time.Now()
	}
	_ = l.source.SetReadDeadline(due) // fails only once it is closed
}

func (l *lines) Write(p []byte) (int, error) {
	whole := bytes.LastIndexByte(p, '\n') + 1
	if whole > 0 {
		l.inLine = false
	} else if l.inLine || len(l.rest)+len(p) > maxHeldLine {
		whole, l.inLine = len(p), true
	}
	if whole > 0 {
		for _, piece := range [][]byte{l.rest, p[:whole]} {
			if _, err := l.batch.Write(piece); err != nil {
				return 0, err
			}
			l.size += len(piece)
		}
		l.rest = l.rest[:0]
		l.setDeadline()
	}
	l.rest = append(l.rest, p[whole:]...)
	return len(p), nil
}

const logLinesPerMinute = 100

// errorLog logs the lines of a program's standard error, as far as their number and length allow.
type errorLog struct {
	log     *slog.Logger
	secrets secrets
	// line is the present one, and last the end of all.
	line, last tail
	since      time.Time
	logged     int
}

func (e *errorLog) Write(p []byte) (int, error) {
	_, _ = e.last.Write(p)
	for piece := range bytes.Lines(p) {
		if _, _ = e.line.Write(piece); piece[len(piece)-1] == '\n' {
			e.flush()
		}
	}
	return len(p), nil
}

func (e *errorLog) flush() {
	if time.Since(e.since) > time.Minute {
		e.since, e.logged = time.Now(), 0
	}
	if e.logged <= logLinesPerMinute {
		if text := strings.TrimSpace(e.line.text(e.secrets)); text != "" {
			if e.logged++; e.logged > logLinesPerMinute {
				text = "(more is left out)"
			}
			e.log.Warn("the program said", "text", text)
		}
	}
	e.line = tail{kept: e.line.kept[:0]}
}
