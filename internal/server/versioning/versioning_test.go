package versioning_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"penstock/internal/server/servertest"
	"penstock/processors"
)

type object = map[string]any

const source = `# Mine.
registries:
  team: {url: %q}
groups:
  g:
    processors:
      # Run by hand.
      make: {type: GenerateFlowFile, state: stopped, properties: {batch_size: 7}, routes: {success: wait}}
      wait: {type: LogAttribute, state: stopped}
      other: {type: LogAttribute, state: stopped}
`

// instance is a service with a group g.
type instance struct {
	*servertest.Server
	t *testing.T
}

func start(t *testing.T, text string) instance {
	return instance{servertest.Start(t, servertest.Options{Flow: text, Specs: processors.Specs}), t}
}

func (s instance) file() string {
	text, _ := os.ReadFile(s.FlowPath)
	return string(text)
}

func (s instance) edit(old, now string) {
	s.t.Helper()
	text := strings.Replace(s.file(), old, now, 1)
	if err := os.WriteFile(s.FlowPath, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	servertest.Eventually(s.t, "the edit is applied", func() bool { return string(s.Live().Now().Flow.Sources[s.FlowPath]) == text })
}

func (s instance) path() string { return "/versions/process-groups/" + s.ID("g") }

func (s instance) info(field string) string {
	return s.Viewer.Get(s.path()).Text("versionControlInformation." + field)
}

func (s instance) expectState(want string) {
	s.t.Helper()
	if got := s.info("state"); got != want {
		s.t.Fatalf("the group is %s, not %s: %s", got, want, s.info("stateExplanation"))
	}
}

func (s instance) post(path, key string, body object) *servertest.Reply {
	return s.Admin.Do("POST", path, object{"processGroupRevision": s.Admin.Get(s.path()).At("processGroupRevision"), key: body})
}

func (s instance) commit(body object) *servertest.Reply {
	return s.post(s.path(), "versionedFlow", body)
}

func (s instance) request(kind, version string) *servertest.Reply {
	return s.post("/versions/"+kind+"-requests/process-groups/"+s.ID("g"), "versionControlInformation", object{"version": version})
}

func (s instance) queued(to string) (count int64) {
	for _, q := range s.Live().Repo().Queues() {
		if load, _ := q.Load(); q.ID.To == to {
			count += load.Count
		}
	}
	return count
}

func TestChangingVersionKeepsQueuedData(t *testing.T) {
	s := start(t, fmt.Sprintf(source, filepath.Join(t.TempDir(), "team.git")))
	first := s.commit(object{"registryId": "team", "bucketId": "sales", "flowName": "My flow", "comments": "One"}).Expect(200, "UP_TO_DATE").Text("versionControlInformation.version")
	original := s.file()

	s.edit("success: wait", "success: other")
	s.expectState("LOCALLY_MODIFIED")
	s.Viewer.Get("/process-groups/"+s.ID("g")+"/local-modifications").Expect(200, "Connection was added", "Connection was removed")
	s.request("update", first).Expect(http.StatusConflict, "commit or revert")
	second := s.commit(object{"comments": "Two"}).Expect(200).Text("versionControlInformation.version")
	s.edit("success: other", "success: [other, wait]")
	s.commit(object{"comments": "Three"}).Expect(200)

	if err := s.Live().Engine().RunOnce("g.make"); err != nil {
		t.Fatal(err)
	}
	servertest.Eventually(t, "FlowFiles wait", func() bool { return s.queued("g.wait") == 7 })
	s.request("update", second).Expect(http.StatusConflict, "holds 7 FlowFiles")
	s.expectState("UP_TO_DATE")

	s.edit("success: [other, wait]", "success: [other, wait], failure: drop")
	done := s.request("revert", "").Expect(200, `"complete":true`)
	s.Admin.Delete("/versions/revert-requests/"+done.Text("request.requestId")).Expect(200, "UP_TO_DATE")

	flow := "/buckets/sales/flows/My flow"
	s.Viewer.Get("/flow/registries/team"+flow+"/versions").Expect(200, `"author":"admin"`, `"comments":"Three"`)
	s.Viewer.Get("/flow/registries/team/branches/main"+flow+"/"+first+"/diff/branches/main"+flow+"/"+second).Expect(200, "make to other")
	s.Viewer.Do("GET", "/flow/registries/team/buckets?branch=dev", nil).Expect(http.StatusBadRequest, "is branch main")

	// Elsewhere, a route that a version redirects takes its FlowFiles along.
	other := start(t, original)
	other.expectState("STALE")
	if err := other.Live().Engine().RunOnce("g.make"); err != nil {
		t.Fatal(err)
	}
	servertest.Eventually(t, "FlowFiles wait", func() bool { return other.queued("g.wait") == 7 })
	other.request("update", second).Expect(200)
	if want := strings.NewReplacer("success: wait", "success: other", first, second).Replace(original); other.queued("g.other") != 7 || other.file() != want {
		t.Errorf("%d FlowFiles came along, and the file is\n%s", other.queued("g.other"), other.file())
	}
	other.edit("batch_size: 7", "batch_size: 8")
	other.expectState("LOCALLY_MODIFIED_AND_STALE")
	other.commit(object{}).Expect(http.StatusConflict, "admin has since committed")
	other.commit(object{"action": "FORCE_COMMIT"}).Expect(200, "UP_TO_DATE")
	s.expectState("STALE")

	s.Admin.Do("DELETE", s.path()+"?version=1", nil).Expect(http.StatusBadRequest, "up-to-date revision")
	s.Admin.Delete(s.path() + "?version=" + s.Admin.Get(s.path()).Text("processGroupRevision.version"))
	if strings.Contains(s.file(), "version:") {
		t.Errorf("the file is\n%s", s.file())
	}
}

func TestRegistriesKeepTheirPasswords(t *testing.T) {
	const clients, secret = "/controller/registry-clients", "planted-git-password"
	s := start(t, "groups: {g: {}}\n")
	add := func(name string, properties object) *servertest.Reply {
		return s.Admin.Do("POST", clients, object{"component": object{"name": name, "properties": properties}})
	}
	add("x", object{"url": "https://u:" + secret + "@127.0.0.1/x.git"}).Expect(http.StatusBadRequest, "no credentials")
	add("x", object{"url": "http://git.invalid/x.git", "password": secret}).Expect(http.StatusBadRequest, "in clear")
	add("x", object{"url": "git@git.invalid:x.git"}).Expect(http.StatusBadRequest, "SSH")
	add("x", object{"Repository Owner": "x"}).Expect(http.StatusBadRequest, "no property")
	add("local", object{"url": "x.git"}).Expect(http.StatusConflict, "already exists")

	// The service itself stands in for a server that has no such repository.
	added := add("team", object{"url": s.URL + "/nifi-api/x.git", "password": secret}).Expect(http.StatusCreated, `"password":"********"`)
	path := clients + "/" + added.Text("id")
	change := func(component object) *servertest.Reply {
		return s.Admin.Do("PUT", path, object{"revision": s.Admin.Get(path).At("revision"), "component": component})
	}
	change(object{"properties": object{"url": s.URL + "/other.git", "password": "********"}}).Expect(http.StatusBadRequest, "password again")
	change(object{"name": "renamed"}).Expect(200, added.Text("id"), "********")
	failed := s.Viewer.Do("GET", "/flow/registries/renamed/buckets", nil).Expect(http.StatusBadGateway, "registry renamed")
	if all := s.file() + s.Log() + failed.Body + s.Admin.Get(clients).Body; strings.Contains(all, secret) {
		t.Errorf("the password is in\n%s", all)
	}
	s.Admin.Delete(path + "?version=" + s.Admin.Get(path).Text("revision.version"))

	s.Admin.Post("/penstock/registries/local/buckets", object{"bucket": object{"name": "empty"}})
	s.Viewer.Get("/flow/registries/local/buckets").Expect(200, `"empty"`, `"default"`)
	s.commit(object{"registryId": "local", "description": "Does nothing"}).Expect(200)
	s.Viewer.Get("/flow/registries/local/buckets/default/flows/g/details").Expect(200, "Does nothing")
	if err := os.RemoveAll(filepath.Join(s.Dir, "penstock-versions.git")); err != nil {
		t.Fatal(err)
	}
	s.expectState("SYNC_FAILURE")
}
