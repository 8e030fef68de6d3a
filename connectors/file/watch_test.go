package file

import (
	"os"
	"testing"
	"time"

	"penstock/component"
)

func TestListersShareAWatcher(t *testing.T) {
	var w watcher
	dir := t.TempDir()
	write(t, dir+"/a/x/y/old", "", 0)
	write(t, dir+"/b/old", "", 0)
	check(t, os.Symlink(dir+"/a", dir+"/alias"))
	// watch returns a lister of some directories, and what awaits its being woken.
	watch := func(names ...string) (*lister, func()) {
		woken := make(chan bool, 1)
		l := &lister{env: component.Env{Wake: func() { woken <- true }}}
		t.Cleanup(func() { w.remove(l) })
		for _, name := range names {
			check(t, w.add(l, dir+name))
		}
		return l, func() {
			t.Helper()
			select {
			case <-woken:
			case <-time.After(30 * time.Second):
				t.Fatalf("the lister of %s was not woken", names)
			}
		}
	}
	first, _ := watch("/a")
	_, byAlias := watch("/alias")
	other, elsewhere := watch("/b")
	w.remove(first)
	write(t, dir+"/a/new", "", 0)
	if byAlias(); first.changed.Load() || other.changed.Load() {
		t.Error("a lister was woken that had stopped, or had nothing new")
	}
	watch("/a/x", "/a/x/y")
	check(t, os.Rename(dir+"/a/x", dir+"/moved"))
	elsewhere()
	_, inNewPlace := watch("/moved/y")
	write(t, dir+"/moved/y/new", "", 0)
	inNewPlace()
}
