// Package filesys is what the processors for local files, HDFS, FTP and SFTP have in common.
// Paths are separated by slashes.
package filesys

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"penstock/component"
)

// StagingPrefix starts the name of a file that Penstock has not finished writing.
const StagingPrefix = ".penstock-"

// TimeLayout is how NiFi writes the times of files.
const TimeLayout = "2006-01-02T15:04:05-0700"

// ParseTime reads TimeLayout, and Z for +0000.
func ParseTime(text string) (time.Time, error) {
	t, err := time.Parse("2006-01-02T15:04:05Z0700", text)
	if err != nil {
		return t, fmt.Errorf("%q is not a time such as 2024-01-31T09:30:00+0000", text)
	}
	return t, nil
}

// ErrBusy says that a file is being written.
var ErrBusy = errors.New("it is still being written")

// Version tells a file from others that have had its name, and from itself before a change.
type Version struct {
	ID       uint64 `json:"id"`
	Born     int64  `json:"born,omitempty"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

// File is a file that is open for reading. If it changes meanwhile, reading ends in ErrBusy instead of io.EOF.
type File interface {
	io.ReadCloser
	Version() Version
}

// IsGone reads the result of a stat as Catalogue.Gone means it.
func IsGone(info fs.FileInfo, err error) bool {
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()
}

// IsThere reads the result of a stat as Store.Exists means it.
func IsThere(_ fs.FileInfo, err error) (bool, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// Copy is io.Copy, but stops when ctx ends. It writes full buffers, since a network gives little at a time and each write has its cost.
func Copy(ctx context.Context, out io.Writer, in io.Reader) (size int64, err error) {
	buffer := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buffer)
	for err == nil {
		var filled, n int
		for more := true; more; more = err == nil && filled < len(buffer) && ctx.Err() == nil {
			n, err = in.Read(buffer[filled:])
			filled += n
		}
		if filled > 0 {
			size += int64(filled)
			if _, writeErr := out.Write(buffer[:filled]); writeErr != nil || ctx.Err() != nil {
				return size, errors.Join(writeErr, ctx.Err())
			}
		} else if err == nil {
			err = ctx.Err()
		}
	}
	return size, IgnoreEOF(err)
}

// Import makes content of all that in yields.
func Import(ctx context.Context, s component.Session, in io.Reader) (component.Content, error) {
	out := s.NewContent()
	if _, err := Copy(ctx, out, in); err != nil {
		out.Discard()
		return component.Content{}, err
	}
	return out.Finish()
}

// IgnoreEOF returns err unless it is io.EOF itself.
func IgnoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // a wrapped one is a lost connection
		return nil
	}
	return err
}

var (
	symbolicMode = regexp.MustCompile(`^([r-][w-][x-]){3}$`)
	octalMode    = regexp.MustCompile(`^0?[0-7]{3}$`)
	modeBits     = strings.NewReplacer("-", "0", "r", "1", "w", "1", "x", "1")
)

// ParsePermissions reads rw-r----- or 640.
func ParsePermissions(text string) (fs.FileMode, error) {
	var mode uint64
	var err error
	switch {
	case symbolicMode.MatchString(text):
		mode, err = strconv.ParseUint(modeBits.Replace(text), 2, 9)
	case octalMode.MatchString(text):
		mode, err = strconv.ParseUint(text, 8, 9)
	default:
		err = fmt.Errorf("%q is not a set of permissions such as rw-r----- or 640", text)
	}
	return fs.FileMode(mode), err
}

// ParseSetting gives parse what a property says for a FlowFile, unless that is nothing.
func ParseSetting(f *component.FlowFile, key string, template *component.Template, parse func(string) error) error {
	if template == nil {
		return nil
	}
	text, err := template.Render(f)
	if err == nil && text != "" {
		err = parse(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

// FormatPermissions writes rw-r-----.
func FormatPermissions(mode fs.FileMode) string { return mode.Perm().String()[1:] }

// Reporter tells the operator of each lasting problem once.
type Reporter struct{ reported map[string]bool }

// Report passes a problem on to the session, if it is new.
func (r *Reporter) Report(s component.Session, problem error) {
	if r.reported == nil || len(r.reported) > ListLimit {
		r.reported = map[string]bool{}
	}
	if !r.reported[problem.Error()] {
		r.reported[problem.Error()] = true
		s.Report(problem)
	}
}
