package cmd

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"penstock/internal/durable"
	"penstock/internal/live"
)

// adminService is a service that is called as its first user.
type adminService struct {
	*service
	token string
}

func (w workDir) serveToAdmin() adminService {
	const password = "a password for a test"
	s := w.serve(generatedCertificate, func(c *exec.Cmd) { c.Env = append(os.Environ(), "PENSTOCK_PASSWORD="+password) }, "flow.yaml")
	return adminService{s, s.login(http.StatusCreated, "admin", password)}
}

func (s adminService) call(status int, method, path, body string) (reply string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.api+path, strings.NewReader(body))
	check(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
	response, err := s.client.Do(request)
	check(s.t, err)
	defer response.Body.Close()
	var text json.RawMessage
	if err := json.NewDecoder(response.Body).Decode(&text); err != nil || response.StatusCode != status {
		s.t.Fatalf("%s: got %s, %v", path, response.Status, err)
	}
	return string(text)
}

func (s adminService) edit(old, now string) {
	check(s.t, durable.WriteFile(filepath.Join(s.path, "flow.yaml"), []byte(strings.Replace(s.text("flow.yaml"), old, now, 1)), 0o644))
}

func (s adminService) awaitReply(path, text string) {
	s.t.Helper()
	s.await(text+" at "+path, func() bool {
		time.Sleep(20 * time.Millisecond)
		return strings.Contains(s.call(http.StatusOK, "GET", path, ""), text)
	})
}

func (w workDir) awaitFiles(pattern string) (paths []string) {
	w.t.Helper()
	w.await(pattern, func() bool {
		paths, _ = filepath.Glob(filepath.Join(w.path, pattern))
		return len(paths) > 0
	})
	return paths
}

func TestVersionedTemplateExample(t *testing.T) {
	t.Parallel()
	source, _ := filepath.Abs("../examples/versioned-template")
	one, two, group := newWorkDir(t), newWorkDir(t), live.UUIDOf(live.Group, "tickets")
	one.run("import", source+"/template.xml", "-o", "flow.yaml")
	if !strings.Contains((workDir{t, source}).text("flow.yaml"), "\n"+one.text("flow.yaml")+"tests:") {
		t.Fatalf("the example's flow.yaml is no longer what its template gives:\n%s", one.text("flow.yaml"))
	}
	s := one.serveToAdmin()
	defer s.stop()
	one.awaitFiles("out/other/ticket-*")
	ticket := one.awaitFiles("out/urgent/ticket-*")[0]
	if info, err := os.Stat(ticket); err != nil || info.Mode().Perm() != 0o640 || one.text(strings.TrimPrefix(ticket, one.path)) != "ticket priority=0" {
		t.Fatalf("%s is %v, %v", ticket, info, err)
	}
	one.run("registry", "commit", "flow.yaml", "tickets", "--bucket", "support", "-m", "Import the template")

	// Both queues before a stopped processor fill, and the generator halts. That is no change to commit.
	s.edit("      extract:\n", "      extract:\n        state: stopped\n")
	connections := "/process-groups/" + group + "/connections"
	s.awaitReply(connections, `"flowFilesQueued":10,`)
	s.awaitReply(connections, `"flowFilesQueued":5,`)
	time.Sleep(500 * time.Millisecond)
	queued := regexp.MustCompile(`"flowFilesQueued":[1-9]\d*`).FindAllString(s.call(http.StatusOK, "GET", connections, ""), -1)
	if fmt.Sprint(queued) != `["flowFilesQueued":5 "flowFilesQueued":10]` {
		t.Fatalf("the queues hold %s", queued)
	}
	s.awaitReply("/process-groups/"+group, `"versionedFlowState":"UP_TO_DATE"`)
	s.edit("        state: stopped\n", "")

	s.edit("ticket-", "case-")
	s.awaitReply("/process-groups/"+group, `"versionedFlowState":"LOCALLY_MODIFIED"`)
	one.run("registry", "commit", "flow.yaml", "tickets", "-m", "Call them cases")
	committed := one.text("flow.yaml")
	s.edit("case-", "oops-")
	one.awaitFiles("out/*/oops-*")
	if one.run("registry", "revert", "flow.yaml", "tickets"); one.text("flow.yaml") != committed {
		t.Fatalf("after the revert the flow is\n%s", one.text("flow.yaml"))
	}
	s.awaitReply("/process-groups/"+group, `"versionedFlowState":"UP_TO_DATE"`)

	second := two.serveToAdmin()
	defer second.stop()
	second.call(http.StatusCreated, "POST", "/controller/registry-clients", fmt.Sprintf(`{"component": {"name": "team", "properties": {"url": %q}}}`, one.path+"/penstock-versions.git"))
	second.call(http.StatusCreated, "POST", "/process-groups/root/process-groups",
		`{"component": {"versionControlInformation": {"registryId": "team", "bucketId": "support", "flowId": "tickets"}}}`)
	second.call(http.StatusOK, "PUT", "/flow/process-groups/"+group, `{"state": "RUNNING"}`)
	two.awaitFiles("out/urgent/case-*")
	two.run("registry", "status", "flow.yaml")
}
