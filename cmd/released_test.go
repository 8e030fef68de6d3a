package cmd

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"penstock/repo"
)

// Each format has an archive that testdata/released/make.sh made with the binary of its time. None is ever changed.
func TestDataDirectoriesOfAllReleasesOpen(t *testing.T) {
	for format := 1; format <= repo.FormatVersion; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			t.Parallel()
			w := newWorkDir(t)
			// With their old times, the files would be past their retention.
			if output, err := exec.Command("tar", "-xmzf", fmt.Sprintf("testdata/released/format-%d.tar.gz", format), "-C", w.path).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			w.expectOutput("^No damage", "repair", "--dry-run")
			if text := w.text("penstock-data/FORMAT"); !strings.HasSuffix(text, fmt.Sprintln(" format", format)) {
				t.Errorf("a dry run left %q", text)
			}
			w.expectReleasedQueues()
			w.expectReleasedUsers()
			if format > 1 { // a map cache knows this name
				check(t, os.WriteFile(filepath.Join(w.path, "in", "small-1.csv"), []byte("id\n0\n"), 0o644))
			}
			w.expectReleasedFlowToGoOn()
		})
	}
}

func (w workDir) expectOutput(pattern string, args ...string) []string {
	w.t.Helper()
	cmd, output := w.command(args...)
	err := cmd.Run()
	match := regexp.MustCompile(pattern).FindStringSubmatch(output.String())
	if err != nil || match == nil || strings.Contains(output.String(), "level=") {
		w.t.Fatalf("%s: %v, and want %q in:\n%s", args, err, pattern, output)
	}
	return match
}

func (w workDir) expectReleasedQueues() {
	w.expectOutput(`\nconvert/failure +1 .*parked\nconvert/success/send +7 .*\nconvert/success/write +6 .*\n$`, "queue", "list")
	w.expectOutput("^No damage", "repair")
	parked := w.expectOutput(`\n(\S+) +convert/failure .* bad.csv .*quote`, "queue", "show")[1]
	w.expectOutput("^id,name\n1,\"unfinished\n$", "queue", "show", parked, "--content")
	w.expectOutput(`(?s)RECEIVE +read.*CONTENT_MODIFIED +convert.*SEND +write`, "lineage", "small-1.csv")
	w.expectOutput(`(?s)RECEIVE +read.*DROP +sort`, "lineage", "filler")
	w.run("queue", "drop", parked)
}

func (w workDir) expectReleasedUsers() {
	s := w.serve(generatedCertificate, nil, "flow.yaml")
	defer s.stop()
	s.login(400, "admin", "not the fixture password")
	if trail := s.expect(200, "GET", "/flow/history?kind=change", s.login(201, "admin", "the fixture password"), ""); !strings.Contains(trail, "Authorization") {
		w.t.Errorf("the trail is %s", trail)
	}
	viewer := strings.TrimSpace(w.text("viewer-token"))
	s.expect(200, "GET", "/flow/status", viewer, "")
	s.expect(403, "PUT", "/flow/process-groups/root", viewer, "")
}

// expectReleasedFlowToGoOn sees the contents, the attributes, the stored secret and the counter in what is delivered.
func (w workDir) expectReleasedFlowToGoOn() {
	var mu sync.Mutex
	posted := map[string]string{}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		posted[r.Header.Get("File")+", "+r.Header.Get("Authorization")] += string(body)
	}))
	defer receiver.Close()
	check(w.t, os.WriteFile(filepath.Join(w.path, "flow.yaml"), []byte(strings.ReplaceAll(w.text("flow.yaml"), "state: stopped", "state: running")), 0o644))
	check(w.t, os.WriteFile(filepath.Join(w.path, "in", "new.csv"), []byte("id,name\n8,é\n"), 0o644))
	w.run("run", "flow.yaml", "--once", "--param", "url="+receiver.URL)

	want := map[string]string{}
	for i, name := range strings.Fields("small-1 small-2 small-3 small-4 small-5 small-6 large new") {
		content := fmt.Sprintf(`[{"id":%d,"name":"é"}]`, i+1)
		if name += ".csv"; name == "large.csv" {
			content = "[" + strings.Repeat(`{"id":7,"name":"large"},`, 100_000)[:2_399_999] + "]"
		}
		want[fmt.Sprintf("%s %d, Bearer the fixture secret", name, i+2)] = content
		// The first was written before the kill.
		if written := w.text("out/" + name); written != map[bool]string{true: content}[i > 0] {
			w.t.Errorf("out/%s has %.60q", name, written)
		}
	}
	if mu.Lock(); !maps.Equal(posted, want) {
		w.t.Errorf("posted %.60q", posted)
	}
	mu.Unlock()
}
