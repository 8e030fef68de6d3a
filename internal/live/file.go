package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"penstock/internal/durable"
	"penstock/internal/flow"
)

// FileUser stands for whoever edited the flow file.
const FileUser = "(flow file)"

const emptyFlow = "# This file is the running flow. Edit it here or on the canvas.\nprocessors: {}\n"

func readFirst(path string) (model *flow.Flow, problems flow.Problems, missing bool, err error) {
	model, problems, err = flow.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		model, problems = flow.ParseFiles(path, map[string][]byte{path: []byte(emptyFlow)})
		return model, problems, true, nil
	}
	return model, problems, false, err
}

// write saves the files of groups before the flow's own, which may name a new one.
func (s *Service) write(files map[string][]byte) error {
	for _, own := range []bool{false, true} {
		for path, text := range files {
			if own != (path == s.options.Path) {
				continue
			}
			if err := durable.WriteFile(path, text, 0o640); err != nil {
				return fmt.Errorf("the flow cannot be saved, so it is not changed: %w", err)
			}
		}
	}
	return nil
}

// stale reports whether a file of the running flow has been edited.
func (s *Service) stale() bool {
	for path, text := range s.Now().Flow.Sources {
		if now, err := os.ReadFile(path); err != nil || !bytes.Equal(now, text) {
			return true
		}
	}
	return false
}

// follow applies the flow's files if they have been edited. The caller holds s.editing.
func (s *Service) follow() {
	if !s.stale() {
		s.reportFile("")
		return
	}
	before := s.Now()
	model, problems, err := flow.Load(s.options.Path)
	var next *Snapshot
	if err == nil && len(problems) == 0 {
		next, problems = s.build(model, before, s.vault.Get)
		problems = objections(before, next, problems)
	}
	if err == nil && len(problems) > 0 {
		err = &Unusable{s.options.Path, problems}
	}
	if d := s.newDraft(); err == nil && s.options.Cluster != nil {
		err = s.commit(d, next, func() error { return s.share(FileUser, d, next, nil) })
	} else if err == nil {
		err = s.apply(before, next)
	}
	if err != nil {
		s.reportFile(err.Error())
		return
	}
	s.publish(FileUser, next)
	s.log.Info("the edited flow file is applied", "flow", s.options.Path)
	s.reportOrphans()
}

func (s *Service) reportFile(problems string) {
	before := s.Now()
	if before.fileProblems == problems {
		return
	}
	next := *before
	next.fileProblems, next.replaced = problems, make(chan struct{})
	s.now.Store(&next)
	if close(before.replaced); problems != "" {
		s.log.Error("the edited flow file is not applied; the flow runs on as it was", "problems", problems)
	}
}

var place = regexp.MustCompile(`(?m)^[^:\n]+:\d+`)

// Places says where FileProblems are, but not what they are: a slip beside a password can make them quote it.
func Places(problems string) string {
	places := strings.Join(slices.Compact(place.FindAllString(problems, 10)), ", ")
	return strings.TrimPrefix(places+": an admin sees why in the flow's status, and the log has it too", ": ")
}

// quiet is how long a file must rest before it is read, since an editor may write it in parts.
const quiet = 150 * time.Millisecond

// watch watches directories, as editors and Kubernetes replace a file and do not write it.
func (s *Service) watch(ctx context.Context, watcher *fsnotify.Watcher) {
	defer func() { _ = watcher.Close() }()
	changed, files := s.Changed(), s.watchFiles(watcher)
	rested, waiting := time.NewTimer(0), true
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
			changed, files = s.Changed(), s.watchFiles(watcher)
		case err := <-watcher.Errors:
			s.log.Debug("watching the flow file", "error", err)
			rested.Reset(quiet) // events were lost
		case event := <-watcher.Events:
			// Any new file may be the one that a refused flow lacks.
			if files[filepath.Clean(event.Name)] || !waiting && (s.FileProblems() != "" || strings.HasPrefix(filepath.Base(event.Name), "..")) {
				rested.Reset(quiet)
				waiting = true
			}
		case <-rested.C:
			waiting = false
			s.editing.Lock()
			s.follow()
			s.editing.Unlock()
		}
	}
}

func (s *Service) watchFiles(watcher *fsnotify.Watcher) map[string]bool {
	files := map[string]bool{}
	for path := range s.Now().Flow.Sources {
		path, _ = filepath.Abs(path)
		files[path] = true
		if target, err := filepath.EvalSymlinks(path); err == nil {
			files[target] = true
		}
	}
	for path := range files {
		if err := watcher.Add(filepath.Dir(path)); err != nil {
			s.log.Warn("edits of this file are seen only at the next change through the API", "file", path, "error", err)
		}
	}
	return files
}
