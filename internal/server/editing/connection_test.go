package editing_test

import "testing"

const waiting = `
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: sort}}
  sort:
    type: RouteOnAttribute
    properties: {conditions: {a: "${filename:startsWith('a')}"}}
    routes: {a: wait, unmatched: wait}
  wait: {type: PutFile, state: stopped, properties: {directory: waited}}
  other: {type: PutFile, state: stopped, properties: {directory: other}}
`

func TestAChangedConnectionKeepsItsIDAndFlowFiles(t *testing.T) {
	s := start(t, waiting)
	url := s.url("sort>wait")
	s.drop("a.txt")
	s.drop("b.txt")
	s.awaitQueued(url, "2")
	s.setState("sort", "STOPPED").Expect(200)
	s.delete("sort>wait").Expect(409, "holds")
	changed := s.putAt(url, `{"destination": {"id": %q}, "selectedRelationships": ["a", "failure"], "name": "all", "backPressureObjectThreshold": 7,
		"flowFileExpiration": "1 hour", "prioritizers": ["org.apache.nifi.prioritizer.NewestFlowFileFirstPrioritizer"], "bends": [{"x": 1, "y": 2}]}`, s.id("other")).Expect(200)
	has(t, changed, "destinationId", s.id("other"), "component.selectedRelationships", `["a","failure"]`, "bends.0.y", "2", "component.prioritizers.#", "1")
	s.fileHas("order: newest", "count: 7", "expiry: 1 hour", "!unmatched")
	s.awaitQueued(url, "2")
	s.setState("other", "RUNNING").Expect(200)
	s.awaitFile("other/a.txt")
	s.awaitFile("other/b.txt")
	s.putAt(url, `{"name": "", "backPressureObjectThreshold": 10000, "flowFileExpiration": "0 sec", "prioritizers": [], "bends": [], "destination": {"id": %q}}`, s.id("wait")).Expect(200)
	s.fileHas("a: wait", "failure: wait")
}

func TestTwoConnectionsBetweenOnePairStayApart(t *testing.T) {
	s := start(t, waiting)
	s.connect("", "sort", "wait", "a").Expect(409, "already connected")
	s.connect("", "sort", "read", "a").Expect(409, "takes no input")
	second := "/connections/" + s.connect("", "sort", "wait", "failure").Expect(201).Text("id")
	has(t, s.Viewer.Get("/process-groups/root/connections"), "connections.#", "3")
	s.delete("sort>wait").Expect(409, "has no route")
	s.setState("sort", "STOPPED").Expect(200)
	s.delete("sort>wait").Expect(200)
	has(t, s.Viewer.Get(second), "component.selectedRelationships", `["failure"]`)
	s.fileHas("!drop")
}

func TestDataPassesThroughANewGroup(t *testing.T) {
	s := start(t, waiting)
	s.create("", "process-groups", `{"name": "Tidy up", "comments": "why"}`).Expect(201)
	s.create("tidy_up", "input-ports", `{"name": "in"}`).Expect(201)
	s.create("tidy_up", "output-ports", `{"name": "out"}`).Expect(201)
	s.create("tidy_up", "funnels", `{}`).Expect(201)
	has(t, s.create("tidy_up", "labels", `{"label": "two\nlines", "width": 80, "style": {"background-color": "#fff"}}`).Expect(201), "component.label", "two\nlines", "dimensions.width", "80")
	s.connect("", "read", "tidy_up.funnel", "success").Expect(409, "input port")
	s.connect("", "read", "tidy_up.in", "success").Expect(201)
	s.connect("tidy_up", "tidy_up.in", "tidy_up.funnel").Expect(201)
	s.connect("tidy_up", "tidy_up.funnel", "tidy_up.out").Expect(201)
	has(t, s.connect("", "tidy_up.out", "other").Expect(201), "sourceType", "OUTPUT_PORT", "sourceGroupId", s.id("tidy_up"))
	s.schedule("tidy_up", "RUNNING")
	s.setState("other", "RUNNING").Expect(200)
	s.drop("a.txt")
	s.awaitFile("other/a.txt")
	s.delete("tidy_up").Expect(409, "destination")
	s.delete("read>tidy_up.in").Expect(200)
	s.delete("tidy_up").Expect(200)
	s.fileHas("!tidy_up")
}

func TestASecondInputPortLeavesTheRouteToTheFirst(t *testing.T) {
	s := start(t, rich)
	before := s.id("make>inner.in")
	if s.create("inner", "input-ports", `{"name": "more"}`).Expect(201); s.id("make>inner.in") != before {
		t.Error("the connection has another id")
	}
	s.delete("inner.out").Expect(409, "destination")
	s.delete("inner.in>inner.out").Expect(200)
	s.delete("inner.out").Expect(200)
	s.fileHas("!out: join")
}
