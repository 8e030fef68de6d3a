package file

import (
	"os"
	"strings"
	"testing"
	"time"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/component/steady"
)

func expectListed(t *testing.T, r *componenttest.Runner, want string) []componenttest.Result {
	t.Helper()
	r.Run()
	listed, got := r.Collect("success"), ""
	for _, f := range listed {
		got += f.Get("path") + f.Get("filename") + ":" + f.Get("file.size") + " "
	}
	if strings.TrimSpace(got) != want {
		t.Fatalf("listed %q, want %q", got, want)
	}
	return listed
}

func TestListFileListsEachVersionOnce(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a", "1", 0)
	write(t, dir+"/sub/b", "22", time.Hour)
	write(t, dir+"/.hidden", "", 0)
	r := componenttest.New(t, ListFile, properties{"input_directory": dir})
	first := expectListed(t, r, "sub/b:2 ./a:1")
	r.Restart()
	expectListed(t, r, "")
	write(t, dir+"/late", "333", 24*time.Hour)
	write(t, dir+"/a", "4444", 0)
	if second := expectListed(t, r, "./late:3 ./a:4"); second[1].ID == first[1].ID {
		t.Error("two versions have one uuid")
	}
	// A file that comes back was forgotten meanwhile.
	away := t.TempDir() + "/late"
	check(t, os.Rename(dir+"/late", away))
	expectListed(t, r, "")
	check(t, os.Rename(away, dir+"/late"))
	expectListed(t, r, "./late:3")
}

func TestListFileWaitsForAWriter(t *testing.T) {
	dir := t.TempDir()
	l := newLogger(t, dir+"/a", 0)
	l.write("half")
	r := componenttest.New(t, ListFile, properties{"input_directory": dir})
	expectListed(t, r, "")
	l.write(" and half")
	check(t, l.file.Close())
	expectListed(t, r, "./a:13")
}

func TestFetchFileCompletes(t *testing.T) {
	for _, c := range []struct{ completion, conflict, left string }{
		{"None", "", "done/a=old in/a=new in/b=b"},
		{"Delete File", "", "done/a=old"},
		{"Move File", "Rename", "done/a=old done/a-UUID=new done/b=b"},
		{"Move File", "Replace File", "done/a=new done/b=b"},
		{"Move File", "Keep Existing", "done/a=old done/b=b"},
		{"Move File", "Fail", "done/a=old done/b=b in/a=new"},
	} {
		dir := t.TempDir()
		write(t, dir+"/in/a", "new", time.Hour)
		write(t, dir+"/in/b", "b", 0)
		write(t, dir+"/done/a", "old", 0)
		listed := expectListed(t, componenttest.New(t, ListFile, properties{"input_directory": dir + "/in"}), "./a:3 ./b:1")
		p := properties{"completion_strategy": c.completion}
		if c.conflict != "" {
			p["move_destination_directory"], p["move_conflict_strategy"] = dir+"/done", c.conflict
		}
		r := componenttest.New(t, FetchFile, p)
		r.Forward(listed...)
		if r.Run(); c.conflict == "Fail" {
			r.Expect("failure", "")
		} else {
			c.left = strings.ReplaceAll(c.left, "UUID", r.Expect("success", "new", "b")[0].ID.String())
		}
		expectTree(t, dir, strings.Fields(c.left)...)
	}
}

func TestFetchFileStaysInsideItsDirectory(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/secret", "secret", 0)
	write(t, dir+"/in/sub/a", "a", 0)
	check(t, os.Symlink("../secret", dir+"/in/link"))
	newLogger(t, dir+"/in/open", 0)
	r := componenttest.New(t, FetchFile, properties{"file_to_fetch": dir + "/in/${filename}", "completion_strategy": "Delete File"})
	for _, name := range []string{"../secret", "link", "sub", "open", "", "absent", "sub/a"} {
		r.Enqueue(name, "filename", name)
	}
	r.Run()
	r.Expect("success", "a")
	r.Expect(notFound, "absent")
	r.Expect("failure", "../secret", "link", "sub", "open", "")
	expectTree(t, dir, "in/open=", "secret=secret")

	r = componenttest.New(t, FetchFile, properties{})
	r.Enqueue("", "absolute.path", dir, "filename", "secret")
	r.Run()
	if cause := r.Expect("failure", "")[0].Get(component.AttrErrorMessage); !strings.Contains(cause, "base_directory") {
		t.Error(cause)
	}
}

func TestFetchFileLeavesItToALaterRunWhenItCannotTellThatAFileIsClosed(t *testing.T) {
	probe = func(*os.File) steady.Writers { return steady.WritersUnknown }
	defer func() { probe = steady.WritersOf }()
	dir := t.TempDir()
	write(t, dir+"/same", "1", time.Minute)
	write(t, dir+"/grows", "2", time.Minute)
	r := componenttest.New(t, FetchFile, properties{"file_to_fetch": dir + "/${filename}", "completion_strategy": "Delete File"})
	r.Enqueue("", "filename", "same")
	r.Enqueue("", "filename", "grows")
	r.Run()
	r.Expect("success", "1", "2")
	expectTree(t, dir, "grows=2", "same=1")

	write(t, dir+"/grows", "23", 0)
	probe = steady.WritersOf
	r.Restart()
	r.Run()
	expectTree(t, dir, "grows=23")
	if len(r.Reports) != 1 || !strings.Contains(r.Reports[0].Error(), "changed since it was read") {
		t.Error(r.Reports)
	}
}

func TestFetchFileMovesBetweenFileSystems(t *testing.T) {
	dir := t.TempDir()
	other, err := os.MkdirTemp("/dev/shm", "penstock-test")
	check(t, err)
	defer os.RemoveAll(other)
	write(t, dir+"/a", "a", time.Hour)
	r := componenttest.New(t, FetchFile, properties{"file_to_fetch": dir + "/a", "completion_strategy": "Move File", "move_destination_directory": other + "/${day}"})
	r.Enqueue("", "day", "mon")
	r.Run()
	expectTree(t, dir)
	expectTree(t, other, "mon/a=a")
}

func TestListFileWithNoTrackingListsAgain(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/a", "1", 0)
	r := componenttest.New(t, ListFile, properties{"input_directory": dir, "listing_strategy": "none"})
	if first, second := expectListed(t, r, "./a:1"), expectListed(t, r, "./a:1"); first[0].ID == second[0].ID {
		t.Error("the second would be taken for a repeat")
	}
}
