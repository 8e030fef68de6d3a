package filesys

import (
	"io/fs"
	"path"
	"time"
)

// Watch is for a server that does not tell whether a file is open. A file counts as finished once two
// listings that are a Period apart on this machine's clock have shown the same version.
type Watch struct {
	Period time.Duration

	// seen has the files of the last listing that are not in the flow yet.
	seen map[string]sighting
	// again says that the last listing met new files, and that one more is to follow after the Period.
	again bool
}

type sighting struct {
	version Version
	info    fs.FileInfo
	since   time.Time
}

// longAgo is more than a server's clock is wrong by, even if it gives local time for UTC.
const longAgo = 24 * time.Hour

func (w *Watch) looksAgain() bool { return w != nil && w.again }

// Info is what the last listing said of a file that it offers.
func (w *Watch) Info(path string) fs.FileInfo { return w.seen[path].info }

// vouchesFor reports whether a file is still as it was offered.
func (w *Watch) vouchesFor(path string, v Version) bool { return w == nil || w.seen[path].version == v }

// watched runs a walk, and leaves out the files that the Watch holds back.
func (l *Listing) watched(walk *Walk, files Catalogue) ([]string, error) {
	w := l.Watch
	if w == nil {
		return walk.Run()
	}
	// No entry was read before the walk began, nor after it is recorded.
	began, known, seen := time.Now(), walk.Skip, map[string]sighting{}
	var held int
	var firstHeld string
	walk.Skip = func(relative string, info fs.FileInfo) bool {
		if known(relative, info) {
			return true
		}
		full := path.Join(l.Dir, relative)
		now := sighting{files.VersionOf(full, info), info, time.Now()}
		if before, present := w.seen[full]; present && before.version == now.version {
			now.since = before.since
		}
		finished := w.Period == 0 || began.Sub(now.since) >= w.Period || began.Sub(info.ModTime()) > max(longAgo, w.Period)
		if !finished {
			if held++; held == 1 {
				firstHeld = full
			}
		}
		if finished || held <= ListLimit {
			seen[full] = now
		}
		return !finished
	}
	names, err := walk.Run()
	if err != nil {
		return nil, err
	}
	w.seen, w.again = seen, held > 0 && (!w.again || l.truncated)
	if held > 0 && !w.again && l.Env.Once {
		l.warnOfBusy(held, firstHeld)
	}
	if w.again && l.Untracked {
		// The next listing gives them all.
		return nil, nil
	}
	return names, nil
}

func (l *Listing) warnOfBusy(count int, first string) {
	l.Env.Log.Warn("files that are still being written are left for the next run", "count", count, "first", first)
}
