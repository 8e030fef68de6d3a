package versions

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"penstock/internal/flow"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %q", err, text)
	}
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=someone", "-c", "user.email=someone@localhost"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return string(out)
}

const gitPassword = "planted-git-password"

// serveGit serves a bare repository with git's own HTTP backend.
func serveGit(t *testing.T, dir string) (flow.Registry, *httptest.Server) {
	program, err := exec.LookPath("git")
	check(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: t.Output(), Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=ci"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ci" || password != gitPassword {
			http.Error(w, "no user has the password "+password, http.StatusUnauthorized)
			return
		}
		r.TransferEncoding = nil // the body is already decoded, and the backend reads it to its end
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	secrets := t.TempDir()
	r := flow.Registry{Name: "team", URL: server.URL + "/" + filepath.Base(dir), Username: "ci", Password: flow.Parameter{File: secrets + "/password"}, Certificates: secrets + "/ca.pem"}
	check(t, os.WriteFile(r.Password.File, []byte(gitPassword+"\n"), 0o600))
	check(t, os.WriteFile(r.Certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return r, server
}

// open gives a store of its own, as another instance has.
func open(t *testing.T, r flow.Registry) *Store {
	store, err := new(Control).Store(&flow.Flow{Registries: []flow.Registry{r}}, r.Name)
	check(t, err)
	return store
}

func newBare(t *testing.T) string {
	dir := t.TempDir()
	runGit(t, dir, "init", "--bare", "--initial-branch=main", "flows.git")
	return dir + "/flows.git"
}

func onEachKind(t *testing.T, test func(t *testing.T, r flow.Registry, dir string)) {
	for _, kind := range []string{"disk", "server"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dir := newBare(t)
			r := flow.Registry{Name: "team", URL: dir}
			if kind == "server" {
				r, _ = serveGit(t, dir)
			}
			test(t, r, dir)
			runGit(t, dir, "fsck", "--strict")
		})
	}
}

func TestAStaleCommitIsRefused(t *testing.T) {
	onEachKind(t, func(t *testing.T, r flow.Registry, dir string) {
		a, b, ctx := open(t, r), open(t, r), t.Context()
		at := flow.Version{Bucket: "sales", Flow: "tidy"}
		first, err := a.Put(ctx, at, []byte("one"), Note{Author: "a <x>", Message: "First", Description: "Tidies"})
		check(t, err)
		_, err = b.Put(ctx, at, []byte("other"), Note{})
		refused(t, err, "already has a flow tidy")

		at.Commit = first
		check(t, b.AddBucket(ctx, "sales.old", "b"))
		second, err := a.Put(ctx, at, []byte("two"), Note{Author: "a", Message: "Second"})
		check(t, err)
		if again, err := a.Put(ctx, at, []byte("two"), Note{}); err != nil || again != second {
			t.Errorf("a repeated commit gave %s, %v", again, err)
		}
		_, err = b.Put(ctx, at, []byte("three"), Note{})
		refused(t, err, "a has since committed "+Short(second))
		_, err = b.Put(ctx, at, []byte("three"), Note{Author: "b", Force: true})
		check(t, err)

		at.Commit = second[:6]
		if stored, err := a.Read(ctx, at); err != nil || stored.Text != "two" || !stored.Stale || stored.Version.Commit != second {
			t.Errorf("read %+v, %v", stored, err)
		}
		commits, err := a.History(ctx, "sales", "tidy")
		if err != nil || len(commits) != 3 || commits[2] != (Commit{first, "a x", "First", "Tidies", commits[2].Time}) {
			t.Errorf("the history is %+v, %v", commits, err)
		}
		if buckets, err := a.Buckets(ctx); !slices.Equal(buckets, []string{"default", "sales", "sales.old"}) {
			t.Errorf("the buckets are %q, %v", buckets, err)
		}
		if text := runGit(t, dir, "show", "main:sales/tidy.yaml"); text != "three" {
			t.Errorf("git has %q", text)
		}
		_, err = a.Put(ctx, flow.Version{Bucket: "..", Flow: "x"}, nil, Note{})
		refused(t, err, "no name for a bucket")
	})
}

// Of several instances that commit at once, one wins for each flow, and no flow's commit displaces another's.
func TestCommitsAtOnce(t *testing.T) {
	onEachKind(t, func(t *testing.T, r flow.Registry, _ string) {
		shared := flow.Version{Bucket: "b", Flow: "shared"}
		var err error
		shared.Commit, err = open(t, r).Put(t.Context(), shared, []byte("base"), Note{})
		check(t, err)
		var all sync.WaitGroup
		won := make([]string, 4)
		for i := range won {
			all.Go(func() {
				store, text := open(t, r), fmt.Append(nil, i)
				if id, err := store.Put(t.Context(), shared, text, Note{}); err == nil {
					won[i] = id
				} else if !strings.Contains(err.Error(), "has since committed") {
					t.Error(err)
				}
				if _, err := store.Put(t.Context(), flow.Version{Bucket: "b", Flow: string(text)}, text, Note{}); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		commits, err := open(t, r).History(t.Context(), "b", "shared")
		if won = slices.DeleteFunc(won, func(id string) bool { return id == "" }); err != nil || len(won) != 1 || len(commits) != 2 || commits[0].ID != won[0] {
			t.Errorf("%q won, and the history is %v, %v", won, commits, err)
		}
		if names, err := open(t, r).Flows(t.Context(), "b"); len(names) != 5 {
			t.Errorf("the flows are %q, %v", names, err)
		}
	})
}

func TestSharesARepositoryWithGit(t *testing.T) {
	onEachKind(t, func(t *testing.T, r flow.Registry, dir string) {
		store, at, work := open(t, r), flow.Version{Bucket: "b", Flow: "f"}, t.TempDir()
		_, err := store.Put(t.Context(), at, []byte("one"), Note{})
		check(t, err)
		runGit(t, work, "clone", dir, ".")
		check(t, os.WriteFile(work+"/b/f.yaml", []byte("by hand"), 0o600))
		check(t, os.WriteFile(work+"/README", []byte("kept"), 0o600))
		runGit(t, work, "add", ".")
		runGit(t, work, "commit", "-m", "Edit")
		runGit(t, work, "push")
		runGit(t, dir, "gc", "--quiet")
		stored, err := store.Read(t.Context(), at)
		if check(t, err); stored.Text != "by hand" {
			t.Errorf("read %q", stored.Text)
		}
		for _, text := range []string{"one", "two"} { // the first is in a pack already
			stored.Version.Commit, err = store.Put(t.Context(), stored.Version, []byte(text), Note{})
			check(t, err)
		}
		if text := runGit(t, dir, "show", "main:README", "main:b/f.yaml"); text != "kepttwo" {
			t.Errorf("git has %q", text)
		}
		_, err = open(t, flow.Registry{Name: "work", URL: work}).Buckets(t.Context())
		refused(t, err, "not a bare repository")
	})
}

func TestAServerThatRefuses(t *testing.T) {
	dir := newBare(t)
	r, server := serveGit(t, dir)
	store := open(t, r)
	check(t, os.WriteFile(dir+"/hooks/pre-receive", []byte("#!/bin/sh\nexit 1\n"), 0o700))
	refused(t, store.AddBucket(t.Context(), "b", ""), "hook declined")
	if buckets, err := store.Buckets(t.Context()); len(buckets) != 1 {
		t.Errorf("after a refused commit the buckets are %q, %v", buckets, err)
	}
	check(t, os.WriteFile(r.Password.File, []byte("mistyped"), 0o600))
	_, err := store.Buckets(t.Context())
	if refused(t, err, "refuses the username and password"); strings.Contains(err.Error(), "mistyped") {
		t.Error(err)
	}
	server.Close()
	if _, err := store.Buckets(t.Context()); !IsUnavailable(err) {
		t.Errorf("got %v", err)
	}
}
