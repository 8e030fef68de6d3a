package file

import (
	"path/filepath"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// changes is the one watcher of all listers. The system allows only about a hundred, and each has a large buffer.
var changes watcher

type watcher struct {
	// calls guards system. The relay never takes it, since a call may be waiting for the relay.
	calls  sync.Mutex
	system *fsnotify.Watcher

	mu sync.Mutex
	// listers has those of each directory, by its real path, as the system has one watch for all its names.
	listers map[string]map[*lister]bool
}

// add wakes l at each change in a directory. A lister calls it at every listing, which renews a watch that has ended.
func (w *watcher) add(l *lister, dir string) (err error) {
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil // reading it will say what is wrong
	}
	w.calls.Lock()
	defer w.calls.Unlock()
	if w.system == nil {
		if w.system, err = fsnotify.NewWatcher(); err != nil {
			return err
		}
		go w.relay(w.system)
	}
	w.mu.Lock()
	if w.listers == nil {
		w.listers = map[string]map[*lister]bool{}
	}
	if w.listers[dir] == nil {
		w.listers[dir] = map[*lister]bool{}
	}
	w.listers[dir][l] = true
	w.mu.Unlock()
	_ = w.system.Add(dir) // if this fails, polling finds its files
	return nil
}

func (w *watcher) remove(l *lister) {
	w.calls.Lock()
	defer w.calls.Unlock()
	var unwanted []string
	w.mu.Lock()
	for dir, listers := range w.listers {
		if delete(listers, l); len(listers) == 0 {
			delete(w.listers, dir)
			unwanted = append(unwanted, dir)
		}
	}
	last := len(w.listers) == 0
	w.mu.Unlock()
	for _, dir := range unwanted {
		_ = w.system.Remove(dir)
	}
	if last {
		w.close()
	}
}

// close ends all watches, and has their listers list again. The caller holds calls.
func (w *watcher) close() {
	if w.system != nil {
		_ = w.system.Close()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for dir := range w.listers {
		w.wake(dir)
	}
	w.system, w.listers = nil, nil
}

func (w *watcher) wake(dir string) {
	for l := range w.listers[dir] {
		l.noteChange()
	}
}

func (w *watcher) relay(system *fsnotify.Watcher) {
	restart := sync.OnceFunc(func() {
		go func() {
			w.calls.Lock()
			defer w.calls.Unlock()
			if w.system == system {
				w.close()
			}
		}()
	})
	for {
		select {
		case event, open := <-system.Events:
			if !open {
				return
			} else if !w.notify(event) {
				restart()
			}
		case err := <-system.Errors:
			if err != nil { // changes may have been missed
				restart()
			}
		}
	}
}

// notify reports false if a directory has moved, as the watches below it would keep their old names.
func (w *watcher) notify(event fsnotify.Event) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.wake(event.Name); event.Op == fsnotify.Remove {
		delete(w.listers, event.Name)
	} else {
		w.wake(filepath.Dir(event.Name))
	}
	return !event.Has(fsnotify.Rename) || w.listers[event.Name] == nil
}
