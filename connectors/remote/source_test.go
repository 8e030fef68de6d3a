//go:build integration

package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

func (a *area) expectListed(r *componenttest.Runner, want ...string) []componenttest.Result {
	a.Helper()
	r.Run()
	results, got := r.Collect("success"), []string{}
	for _, result := range results {
		got = append(got, strings.TrimPrefix(result.Get("path")+"/"+result.Get("filename"), a.dir+"/"))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		a.Fatalf("listed %d files, want %d: %.200s; %v", len(got), len(want), fmt.Sprint(got), r.Reports)
	}
	return results
}

func TestListingWithOneTimestamp(t *testing.T) {
	eachServer(t, func(a *area) {
		moment := time.Now().Add(-time.Hour).Truncate(time.Minute)
		add := func(prefix string, count int) (names []string) {
			for i := range count {
				names = append(names, fmt.Sprintf("%s%04d", prefix, i))
				a.write(names[i] + "=x")
				a.date(names[i], moment)
			}
			return names
		}
		r := a.runner(a.list, nil)
		a.expectListed(r, add("m", 2500)...)
		r.Restart()
		a.expectListed(r, slices.Concat(add("a", 20), add("z", 20))...)

		// The same size in the same minute: FTP's listing shows no change.
		a.write("m0007=y")
		a.date("m0007", moment.Add(time.Second))
		a.expectListed(r, "m0007")
		r.Restart()
		a.expectListed(r)
	})
}

func TestDirectoryThatIsLockedForAWhileIsNotListedAgain(t *testing.T) {
	eachServer(t, func(a *area) {
		a.write("sub/deep/a=1")
		r := a.runner(a.list, properties{"search_recursively": "true"})
		a.expectListed(r, "sub/deep/a")
		for _, mode := range []os.FileMode{0, 0o755} {
			check(a, os.Chmod(a.path("sub"), mode))
			a.expectListed(r)
		}
	})
}

func TestFetchFromTheAccountOfTheListing(t *testing.T) {
	eachServer(t, func(a *area) {
		a.write("März 字/a b.csv=1")
		r := a.runner(a.fetch, properties{
			"hostname": "${" + a.scheme + ".remote.host}", "port": "${" + a.scheme + ".remote.port}", "username": "${" + a.scheme + ".listing.user}",
			"base_directory": nil, "completion_strategy": "Move File", "move_destination_directory": a.dir + "/done",
		})
		r.Forward(a.expectListed(a.runner(a.list, properties{"search_recursively": "true"}), "März 字/a b.csv")...)
		r.Run()
		r.Expect("success", "1")
		a.expect("done/a b.csv=1")
	})
}

func TestFileThatFTPCannotNameIsReported(t *testing.T) {
	t.Parallel()
	_, server := startFTP(t)
	a := newArea(t, server)
	a.write("line\nbreak=1", "plain=2")
	r := a.runner(a.list, nil)
	if a.expectListed(r, "plain"); !strings.Contains(fmt.Sprint(r.Reports), "no line break") {
		t.Errorf("got %v", r.Reports)
	}
}

func TestFilters(t *testing.T) {
	eachServer(t, func(a *area) {
		a.write("a.csv=1", "b.txt=2", ".c.csv=3", "in/d.csv=4", "in/big.csv=12345", "other/e.csv=5", ".penstock-x.csv=6")
		check(a, os.Symlink("a.csv", a.path("link.csv")))
		a.date("a.csv", time.Unix(1_600_000_007, 0))
		results := a.expectListed(a.runner(a.list, nil), "a.csv", "b.txt")
		a.expectAttributes(results[0], map[string]string{
			"file.size": "1", "file.lastModifiedTime": time.Unix(1_600_000_007, 0).Format("2006-01-02T15:04:05-0700"), a.scheme + ".remote.host": "127.0.0.1",
		})
		r := a.runner(a.list, properties{
			"search_recursively": "true", "file_filter_regex": `.*\.csv`, "path_filter_regex": "in", "ignore_dotted_files": "false", "maximum_file_size": "4 B",
		})
		if a.expectListed(r, ".c.csv", "a.csv", "in/d.csv"); !strings.Contains(fmt.Sprint(r.Reports), "symbolic link") {
			a.Errorf("got %v", r.Reports)
		}
		r = a.runner(a.list, properties{"listing_strategy": "none", "quiet_period": "100 millis"})
		a.expectListed(r, "a.csv", "b.txt")
		a.expectListed(r, "a.csv", "b.txt")
		expectOutage(a, a.runner(a.list, properties{"remote_path": "missing"}), "missing")
	})
}

func TestGrowingFileIsLeft(t *testing.T) {
	eachServer(t, func(a *area) {
		a.write("done=1")
		growing, err := os.Create(a.path("growing"))
		check(a, err)
		stop, written := make(chan bool), make(chan int)
		go func() {
			for count := 1; ; count++ {
				_, _ = growing.WriteString("x")
				select {
				case <-stop:
					written <- count
					return
				case <-time.After(5 * time.Millisecond):
				}
			}
		}()
		r := a.runner(a.get, properties{"quiet_period": "1 sec"})
		r.Run()
		close(stop)
		whole := strings.Repeat("x", <-written)
		check(a, growing.Close())
		a.expectAttributes(r.Expect("success", "1")[0], map[string]string{"filename": "done", "path": a.dir + "/"})
		r.Run()
		r.Expect("success", whole)
		a.expect()
	})
}

// takingFlow copies to out what the source finds, and deletes it.
func (a *area) takingFlow(source *component.Spec, p properties) string {
	flow := a.flow("source", source, merged(properties{"password": servers.Password, "quiet_period": "100 millis"}, p))
	processors, next := flow["processors"].(properties), "put"
	if source == a.list {
		given := properties{"password": servers.Password, "quiet_period": "100 millis", "completion_strategy": "Delete File", "remote_path": nil}
		fetch := a.flow("fetch", a.fetch, given)["processors"].(properties)["fetch"]
		processors["fetch"], next = merged(fetch.(properties), properties{"routes": properties{"success": "put"}}), "fetch"
	}
	processors["source"] = merged(processors["source"].(properties), properties{"schedule": "50 millis", "routes": properties{"success": next}})
	processors["put"] = properties{"type": "PutFile", "properties": properties{"directory": "out", "conflict_resolution_strategy": "replace"}}
	return a.text(flow)
}

// A file that stayed in case of a stall would be listed at each poll.
func TestListingWithoutRecordsHasFilesDeletedAtOnce(t *testing.T) {
	eachServer(t, func(a *area) {
		w := deliverytest.NewWorkspace(a.T)
		w.Write("flow.yaml", a.takingFlow(a.list, properties{"listing_strategy": "none"}))
		a.write("a=1")
		// Its time is in the future, so it would stay for longer than Await waits.
		a.date("a", time.Now().Add(longestStall-time.Second))
		p := w.Start("run", "flow.yaml")
		p.Await("the file to be deleted", func() bool { _, err := os.Stat(a.path("a")); return err != nil })
		p.Kill()
	})
}

func TestStalledUploadIsTakenAgainWhole(t *testing.T) {
	eachServer(t, func(outer *area) {
		for _, source := range []*component.Spec{outer.get, outer.list} {
			a, w := newArea(outer.T, outer.account), deliverytest.NewWorkspace(outer.T)
			w.Write("flow.yaml", a.takingFlow(source, nil))
			upload, err := os.Create(a.path("upload"))
			check(a, err)
			p := w.Start("run", "flow.yaml")
			send := func(part, want string) {
				_, err := upload.WriteString(part)
				check(a, err)
				p.Await(want, func() bool { got, _ := os.ReadFile(w.Path("out/upload")); return string(got) == want })
			}
			send("head", "head")
			// Once a file that came later is gone, the first has had its turn.
			a.write(".old=1")
			a.date(".old", time.Now().Add(-time.Hour))
			check(a, os.Rename(a.path(".old"), a.path("old")))
			p.Await("the old file to be deleted", func() bool { _, err := os.Stat(a.path("old")); return err != nil })
			send(" tail", "head tail")
			check(a, upload.Close())
			p.Kill()
		}
	})
}

func TestGetDeletesOnlyWhatItRead(t *testing.T) {
	eachServer(t, func(a *area) {
		a.write("a=head\n", "b=2")
		check(a, os.Chmod(a.path(""), 0o555))
		r := a.runner(a.get, nil)
		r.Run()
		r.Run()
		if r.Expect("success", "head\n", "2"); !strings.Contains(fmt.Sprint(r.Reports), "delete_original") {
			a.Errorf("got %v", r.Reports)
		}
		check(a, os.Chmod(a.path(""), 0o755))
		a.write("a=head\nrow\n")
		r.Restart()
		r.Run()
		r.Expect("success", "head\nrow\n")
		a.expect()

		a.write("kept=1")
		r = a.runner(a.get, properties{"delete_original": "false"})
		r.Run()
		r.Run()
		r.Expect("success", "1")
		a.expect("kept=1")
	})
}

func TestGetReadsAFileThatLooksLikeOneFromAnotherServer(t *testing.T) {
	eachServer(t, func(a *area) {
		then := time.Now().Add(-48 * time.Hour)
		a.write("a=old")
		a.date("a", then)
		before := a.runner(a.get, properties{"delete_original": "false"})
		before.Run()
		before.Expect("success", "old")

		a.write("a=new")
		a.date("a", then)
		other := properties{"hostname": "localhost"}
		if a.protocol == sftpProtocol {
			known, err := os.ReadFile(a.login["host_key_file"].(string))
			check(a, err)
			other["host_key_file"] = filepath.Join(a.TempDir(), "known_hosts")
			check(a, os.WriteFile(other["host_key_file"].(string), []byte(strings.ReplaceAll(string(known), "127.0.0.1", "localhost")), 0o600))
		}
		r := a.runner(a.get, other)
		r.Inherit(before)
		r.Run()
		r.Run()
		r.Expect("success", "new")
		a.expect()
	})
}

func TestFetch(t *testing.T) {
	eachServer(t, func(a *area) {
		a.write("in/a=1", "in/sub/b=2", "done/a=older", "secret=3")
		list := a.runner(a.list, properties{"remote_path": a.dir + "/in", "search_recursively": "true"})
		r := a.runner(a.fetch, properties{
			"base_directory": a.dir + "/in", "completion_strategy": "Move File", "move_destination_directory": a.dir + "/done", "move_conflict_strategy": "REPLACE",
		})
		r.Forward(a.expectListed(list, "in/a", "in/sub/b")...)
		check(a, os.WriteFile(a.path("in/locked"), []byte("4"), 0o200))
		check(a, os.Symlink("..", a.path("in/up")))
		causes := []string{"not inside"}
		for _, name := range []string{"missing", "locked", "../secret"} {
			r.Enqueue("", "path", a.dir+"/in", "filename", name)
		}
		if a.protocol == sftpProtocol {
			r.Enqueue("", "path", a.dir+"/in/up", "filename", "secret")
			causes = append(causes, "symbolic link")
		}
		r.Run()
		a.expectAttributes(r.Expect("success", "1", "2")[1], map[string]string{"filename": "b", a.scheme + ".remote.filename": a.dir + "/in/sub/b"})
		expectCauses(a, r.Collect(notFound), "missing")
		expectCauses(a, r.Collect(permissionDenied), "locked")
		expectCauses(a, r.Collect("failure"), causes...)
		check(a, os.Remove(a.path("in/locked")))
		a.expect("done/a=1", "done/b=2", "secret=3")
	})
}

func TestFetchOfAFileThatIsBeingWritten(t *testing.T) {
	eachServer(t, func(a *area) {
		r := a.runner(a.fetch, properties{"completion_strategy": "Delete File", "quiet_period": "3 sec"})
		r.Enqueue("", "path", a.dir, "filename", "a")
		file, err := os.Create(a.path("a"))
		check(a, err)
		defer file.Close()
		go func() {
			for _, err := file.WriteString("x"); err == nil; _, err = file.WriteString("x") {
				time.Sleep(500 * time.Millisecond)
			}
		}()
		r.Run()
		expectCauses(a, r.Collect(commsFailure), "still being written")
		_, err = os.Stat(a.path("a"))
		check(a, err)
	})
}

func TestGetThroughKillsAndCuts(t *testing.T) {
	eachServer(t, func(a *area) {
		w := deliverytest.NewWorkspace(a.T)
		flow := a.flow("get", a.get, properties{"password": servers.Password, "quiet_period": "0 sec", "max_selects": "3"})
		processors := flow["processors"].(properties)
		processors["get"] = merged(processors["get"].(properties), properties{"yield_duration": "20 millis", "schedule": "50 millis", "routes": properties{"success": "put"}})
		// A file that came twice would be parked, and the last run would fail.
		processors["put"] = properties{"type": "PutFile", "properties": properties{"directory": "out"}}
		w.Write("flow.yaml", a.text(flow))
		var want []string
		for i := range 60 {
			want = append(want, fmt.Sprintf("%02d=%s", i, randomText(i*20_000)))
		}
		a.write(want...)
		left := func() int { entries, _ := os.ReadDir(a.path("")); return len(entries) }
		for round := range 4 {
			p := w.Start("run", "flow.yaml")
			for _, fault := range []func(){func() { a.Proxy.Cut(); a.Proxy.Heal() }, p.Kill} {
				before := left()
				p.Await("a file to be taken", func() bool { return left() < before || before == 0 })
				time.Sleep(time.Duration(3*round) * time.Millisecond)
				fault()
			}
		}
		w.Run(0, "run", "flow.yaml", "--once")
		got, err := tree(w.Path("out"), true)
		if check(a, err); !slices.Equal(got, want) {
			a.Errorf("%d files arrived, and are not the %d that were there", len(got), len(want))
		}
		a.expect()
	})
}
