package editing_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"penstock/internal/live"
)

var snippetFields = map[live.Kind]string{
	live.Group: "processGroups", live.Processor: "processors", live.Connection: "connections", live.Funnel: "funnels",
	live.Label: "labels", live.InputPort: "inputPorts", live.OutputPort: "outputPorts", live.ControllerService: "controllerServices",
}

func (s *service) snippet(group string, paths ...string) string {
	s.t.Helper()
	snippet := map[string]any{"parentGroupId": s.id(group)}
	for _, path := range paths {
		item := s.item(path)
		if snippet[snippetFields[item.Kind]] == nil {
			snippet[snippetFields[item.Kind]] = map[string]any{}
		}
		snippet[snippetFields[item.Kind]].(map[string]any)[item.UUID] = map[string]any{"version": item.Revision}
	}
	return s.Admin.Post("/snippets", map[string]any{"snippet": snippet}).Text("snippet.id")
}

// components has what the API says of each item, but for the made-up positions.
func (s *service) components() map[string]string {
	all := map[string]string{}
	for _, item := range s.Live().Now().Items {
		if item.Kind == live.Context {
			continue
		}
		url := resources[item.Kind] + item.UUID
		if all[url] = s.Viewer.Get(url + "?uiOnly=true").Text("component"); item.Kind == live.Processor {
			all[url] += s.Viewer.Get(url).Text("component.config.properties")
		} else if item.Kind == live.ControllerService { // its users have revisions
			all[url] = s.Viewer.Get(url).Text("component.properties") + s.Viewer.Get(url).Text("status")
		}
	}
	return all
}

func TestAnyDeletionCanBeUndone(t *testing.T) {
	s := start(t, rich)
	s.put("literal", `{"config": {"properties": {"Password": "planted-stored"}}}`).Expect(200)
	invalid := "/snippets/" + s.snippet("", "broken")
	s.Admin.Delete(invalid)
	has(t, s.Admin.Post("/penstock"+invalid+"/restore", nil), "flow.processors.0.component.state", "STOPPED")
	before := s.components()
	for _, paths := range [][]string{
		{"", "literal"}, {"", "tag"}, {"", "join"}, {"", "inner", "hint"}, {"", "make>tag"}, {"", "make", "tag", "join", "inner", "make>tag"},
		{"", "literal", "near", "far"}, {"inner", "inner.in"}, {"inner", "inner.out", "inner.in"}, {"", "broken", "unknown"},
	} {
		url := "/snippets/" + s.snippet(paths[0], paths[1:]...)
		s.Admin.Do("POST", "/penstock"+url+"/restore", nil).Expect(409, "not been deleted")
		for range 2 {
			gone := s.url(paths[1])
			s.Admin.Delete(url)
			s.Viewer.Do("GET", gone, nil).Expect(404)
			s.Admin.Post("/penstock"+url+"/restore", nil)
		}
		if after := s.components(); !maps.Equal(before, after) {
			for url := range before {
				if before[url] != after[url] {
					t.Errorf("%q: %s\nwas %s\nis  %s", paths, url, before[url], after[url])
				}
			}
			t.Fatal(s.file())
		}
	}
}

func TestADeletionIsRefusedWhole(t *testing.T) {
	s := start(t, waiting)
	s.drop("a.txt")
	s.awaitQueued(s.url("sort>wait"), "1")
	s.Admin.Do("DELETE", "/snippets/"+s.snippet("", "other", "wait"), nil).Expect(409, "holds 1")
	stale := s.snippet("", "other")
	s.put("other", `{"name": "Another"}`).Expect(200)
	s.Admin.Do("DELETE", "/snippets/"+stale, nil).Expect(400, "up-to-date")
	s.hasStates("sort", "RUNNING", "other", "STOPPED")
}

func TestPastedCopiesAreStoppedAndJoinedOnlyToEachOther(t *testing.T) {
	s := start(t, waiting)
	s.Admin.Put("/penstock/positions", fmt.Sprintf(`{"positions": {%q: {"x": 100, "y": 100}, %q: {"x": 100, "y": 300}}}`, s.id("sort"), s.id("wait")))
	pasted := s.Admin.Post("/process-groups/root/snippet-instance", fmt.Sprintf(`{"snippetId": %q, "originX": 500, "originY": 0}`, s.snippet("", "sort", "wait")))
	has(t, pasted, "flow.processors.1.position", `{"x":500,"y":200}`, "flow.connections.#", "1", "flow.connections.0.id", s.id("sort_2>wait_2"))
	if s.hasStates("sort_2", "STOPPED", "sort", "RUNNING"); len(s.item("sort_2").Incoming) > 0 {
		t.Error("the copy has an input")
	}
}

func TestAMoveIntoAGroupKeepsQueuesAndState(t *testing.T) {
	s := start(t, `
processors:
  list: {type: ListFile, schedule: 10 ms, properties: {input_directory: in}, routes: {success: wait}}
  wait: {type: LogAttribute, state: stopped}
groups: {g: {}, other: {parameters: {a: b}}}
`)
	s.drop("a.txt")
	s.awaitQueued(s.url("list>wait"), "1")
	to := fmt.Sprintf(`{"snippet": {"parentGroupId": %q}}`, s.id("g"))
	s.Admin.Do("PUT", "/snippets/"+s.snippet("", "list"), to).Expect(409, "stay behind")
	s.Admin.Do("PUT", "/snippets/"+s.snippet("", "g"), to).Expect(409, "into itself")
	s.Admin.Do("PUT", "/snippets/"+s.snippet("", "list", "wait"), strings.Replace(to, s.id("g"), s.id("other"), 1)).Expect(409, "stop it first")
	s.Admin.Put("/snippets/"+s.snippet("", "list", "wait"), to).Expect(200, s.id("g.list"), s.id("g.list>g.wait"))
	s.drop("b.txt")
	s.awaitQueued(s.url("g.list>g.wait"), "2")
	s.setState("g.list", "STOPPED").Expect(200)
	s.setState("g.list", "RUN_ONCE").Expect(200)
	has(t, s.get("g.list>g.wait"), "status.aggregateSnapshot.flowFilesQueued", "2")
}
