package filesys

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"penstock/component"
)

// Catalogue is a file system whose files can be told apart. Paths are absolute.
type Catalogue interface {
	Namespace
	Tree
	// VersionOf completes what a walk has found out.
	VersionOf(path string, info fs.FileInfo) Version
	// Gone reports whether there is surely no file at path.
	Gone(path string) bool
}

// Record is kept in the component's state, under the path of a file that the flow has been given.
type Record struct {
	Version
	// Checksum is the CRC-32C of the file, if it was read.
	Checksum uint32 `json:"checksum,omitempty"`
	// Server is where it was read.
	Server string `json:"server,omitempty"`
}

// RecordOf returns the zero Record, which describes no file, if there is none.
func RecordOf(s component.Session, path string) (r Record) {
	_ = json.Unmarshal(s.State(path), &r)
	return r
}

// Remember stores a record with the step.
func Remember(s component.Session, path string, record any) {
	encoded, _ := json.Marshal(record)
	s.SetState(path, encoded)
}

const (
	// settling is how long a run with --once waits for files that are being written.
	settling = 6 * time.Second
	recheck  = 250 * time.Millisecond
)

// Listing works through the files of a directory that have no record, or have changed since.
// It compares no times, so a file that arrives late with an old time is found like any other.
type Listing struct {
	*Filter
	Reporter
	Env component.Env
	// Known, if set, hears of each file that is as its record says.
	Known func(path string)
	// Server, if set, voids the records of any other.
	Server string
	// Untracked makes List give every file each time, and keep no records.
	Untracked bool
	// Watch, if set, holds back each file until it has stopped changing.
	Watch *Watch

	waiting, busy []string
	truncated     bool
	listedAt      time.Time
}

// Reset forgets what was listed and not committed.
func (l *Listing) Reset() {
	if l.waiting, l.busy, l.truncated = nil, nil, false; l.Watch != nil {
		l.Watch.again = false
	}
}

// InProgress reports whether the last listing has files left.
func (l *Listing) InProgress() bool { return len(l.waiting) > 0 || l.truncated || l.Watch.looksAgain() }

// Upcoming returns up to count of the files that Step offers next.
func (l *Listing) Upcoming(count int) []string { return l.waiting[:min(count, len(l.waiting))] }

// Step offers up to count files to take, which returns how many bytes it took or ErrBusy.
// It lists the directory first unless that is in progress, and asks for another step if it then is.
func (l *Listing) Step(s component.Session, files Catalogue, count int, take func(relative string) (int64, error)) error {
	if len(l.waiting) == 0 {
		if err := l.list(s, files); err != nil {
			return component.Outage(err)
		}
	}
	room, bytes := s.Room()
	for count, bytes = min(count, room), min(bytes, BatchBytes); len(l.waiting) > 0 && count > 0 && bytes > 0; count-- {
		name := l.waiting[0]
		l.waiting = l.waiting[1:]
		size, err := take(name)
		switch bytes -= size; {
		case err == nil || errors.Is(err, fs.ErrNotExist):
		case component.IsOutage(err):
			return err
		case errors.Is(err, ErrBusy):
			l.busy = append(l.busy, name)
		default:
			l.Report(s, fmt.Errorf("%s is left in place: %w", path.Join(l.Dir, name), err))
		}
	}
	switch {
	case len(l.waiting) == 0 && !l.truncated && l.Watch.looksAgain():
		s.Pause(l.Watch.Period)
	case l.InProgress():
		s.WakeAfter(0)
	case len(l.busy) == 0 || !l.Env.Once:
	case time.Since(l.listedAt) < settling:
		l.waiting, l.busy = l.busy, nil
		s.WakeAfter(recheck)
	default:
		l.warnOfBusy(len(l.busy), path.Join(l.Dir, l.busy[0]))
	}
	return nil
}

// BatchBytes lets the flow start on one large file while the next is read.
const BatchBytes = 64 << 20

func (l *Listing) list(s component.Session, files Catalogue) (err error) {
	seen := NewCensus()
	walk := Walk{Filter: l.Filter, Tree: files, Report: func(problem error) { l.Report(s, problem) }}
	walk.Skip = func(relative string, info fs.FileInfo) bool {
		full := path.Join(l.Dir, relative)
		record := RecordOf(s, full)
		if record == (Record{}) || l.Untracked {
			return false
		}
		seen.Add(full)
		elsewhere := l.Server != "" && record.Server != "" && record.Server != l.Server
		known := record.Version == files.VersionOf(full, info) && !elsewhere
		if known && l.Known != nil {
			l.Known(full)
		}
		return known
	}
	if l.waiting, err = l.watched(&walk, files); err != nil {
		return err
	}
	l.busy, l.listedAt, l.truncated = nil, time.Now(), len(l.waiting) >= ListLimit && !l.Untracked
	if l.truncated {
		return nil
	}
	// FTP has one answer for a file that is missing and one that is out of reach.
	seen.Forget(s, func(full string) bool { return !walk.missed(full) && files.Gone(full) })
	return nil
}

// ListGuarantee is the note on the page of a processor that calls List.
const ListGuarantee = "Guarantee: each version of a file is listed exactly once. What was listed is recorded in the same commit as its FlowFile, " +
	"file by file and not by time, so one that arrives with an old time is not missed. A record is dropped when its file is gone. " +
	"A FlowFile's `uuid` derives from the file's path and version."

// listBatch is how many FlowFiles a listing makes in one step.
const listBatch = 2048

// List is a Step that makes an empty FlowFile for each file. Describe is given the absolute path, and may return ErrBusy.
func (l *Listing) List(s component.Session, files Catalogue, describe func(full, relative string) (Version, []component.Attribute, error)) error {
	return l.Step(s, files, listBatch, func(relative string) (int64, error) {
		full := path.Join(l.Dir, relative)
		version, attributes, err := describe(full, relative)
		if err != nil || !l.Untracked && version == RecordOf(s, full).Version {
			return 0, err
		}
		Announce(s, full, files.URL(full), version, !l.Untracked, attributes)
		return 0, nil
	})
}

// Announce makes the FlowFile of a listed file and, if it is tracked, the record under key.
func Announce(s component.Session, key, url string, version Version, tracked bool, attributes []component.Attribute) {
	var f *component.FlowFile
	if tracked {
		f = s.CreateAt(fmt.Sprint(url, " ", version), uint64(version.Modified))
		Remember(s, key, Record{Version: version})
	} else {
		f = s.Create()
	}
	f.Attributes = (*component.Attributes)(nil).With(attributes)
	f.Event.Detail = url
	s.Transfer(f, component.Success)
}
