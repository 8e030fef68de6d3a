// Package audit keeps the trail of who did what, as JSON lines in the data directory.
package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"sync"
	"time"

	"penstock/internal/server/privatedir"
)

// Kind sorts records. Each kind has files of its own, so that a flood of one cannot push out another.
type Kind string

// The kinds of record.
const (
	// Change is a change of the flow or of a user.
	Change Kind = "change"
	// Request is an allowed request that acts or that reads data.
	Request Kind = "request"
	// Login is a login, a logout, or a refusal.
	Login Kind = "login"
)

// Kinds lists them all.
var Kinds = []Kind{Change, Request, Login}

// UserType is the SourceType of what concerns a user.
const UserType = "User"

// Record is one thing done.
type Record struct {
	// ID and Time are set by Append. IDs rise, across all kinds.
	ID   int64     `json:"id"`
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`

	User      string `json:"user"`
	Address   string `json:"address,omitempty"`
	Operation string `json:"operation"`

	SourceID   string `json:"source_id,omitempty"`
	SourceName string `json:"source_name,omitempty"`
	SourceType string `json:"source_type,omitempty"`

	// Name is what was set, from Previous to Value.
	Name     string `json:"name,omitempty"`
	Previous string `json:"previous,omitempty"`
	Value    string `json:"value,omitempty"`
}

const (
	defaultFileSize = 16 << 20
	maxText         = 4 << 10
	// Six bytes are the most that JSON makes of one.
	maxLine = 10 * 6 * maxText
)

// Trail may be used by several processes at once.
type Trail struct {
	dir      privatedir.Dir
	fileSize int64
	// mu keeps goroutines from each taking a thread to wait for the directory's lock.
	mu sync.Mutex
	// searching bounds the memory of searches to that of one.
	searching sync.Mutex
}

// Open opens the trail in a data directory, or creates it.
func Open(dataDir string) (*Trail, error) {
	dir, err := privatedir.Open(dataDir, "audit")
	return &Trail{dir: dir, fileSize: defaultFileSize}, err
}

// files are the older and the present one.
func (t *Trail) files(kind Kind) [2]string {
	return [2]string{t.dir.Path(string(kind) + "s.1.jsonl"), t.dir.Path(string(kind) + "s.jsonl")}
}

func (t *Trail) locked(use func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dir.Locked(use)
}

// Append returns when the records are on disk.
func (t *Trail) Append(kind Kind, records ...Record) error {
	return t.locked(func() error {
		id, err := t.lastID()
		if err != nil {
			return err
		}
		var lines bytes.Buffer
		for _, r := range records {
			id++
			r.ID, r.Time, r.Kind = id, time.Now().UTC(), kind
			for _, text := range []*string{&r.User, &r.Address, &r.Operation, &r.SourceID, &r.SourceName, &r.SourceType, &r.Name, &r.Previous, &r.Value} {
				if len(*text) > maxText {
					*text = strings.ToValidUTF8((*text)[:maxText], "") + "…"
				}
			}
			if err := json.NewEncoder(&lines).Encode(r); err != nil {
				return err
			}
		}
		return t.write(t.files(kind), lines.Bytes())
	})
}

func (t *Trail) write(files [2]string, lines []byte) error {
	if info, err := os.Stat(files[1]); err == nil && info.Size() >= t.fileSize {
		if err := os.Rename(files[1], files[0]); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(files[1], os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	last, err := tail(file, 1)
	if err == nil {
		if len(last) == 1 && last[0] != '\n' { // a crash tore the last line
			lines = append([]byte{'\n'}, lines...)
		}
		_, err = file.Write(lines)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil && len(last) == 0 {
		return t.dir.Sync()
	}
	return err
}

func tail(file *os.File, length int64) ([]byte, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	end := make([]byte, min(size, length))
	_, err = file.ReadAt(end, size-int64(len(end)))
	return end, err
}

// open returns the files that exist. They stay readable if they are rotated afterwards.
func (t *Trail) open(kinds []Kind) (opened []*os.File, err error) {
	for _, kind := range kinds {
		for _, path := range t.files(kind) {
			if file, err := os.Open(path); err == nil {
				opened = append(opened, file)
			} else if !errors.Is(err, fs.ErrNotExist) {
				closeAll(opened)
				return nil, err
			}
		}
	}
	return opened, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

func (t *Trail) lastID() (last int64, err error) {
	files, err := t.open(Kinds)
	defer closeAll(files)
	for _, file := range files {
		// Most lines are short, so the long look is rarely needed.
		for id, length := int64(0), int64(1<<10); id == 0 && length <= 16*maxLine; length *= 16 {
			end, err := tail(file, length)
			if err != nil {
				return 0, err
			}
			for r, err := range decode(bytes.NewReader(end)) {
				if err != nil {
					return 0, err
				}
				id = r.ID
			}
			last = max(last, id)
		}
	}
	return last, err
}

// decode passes over torn lines. After an error it yields nothing more.
func decode(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, 16*maxLine)
		for lines.Scan() {
			var record Record
			if json.Unmarshal(lines.Bytes(), &record) == nil && !yield(record, nil) {
				return
			}
		}
		if lines.Err() != nil {
			yield(Record{}, lines.Err())
		}
	}
}
