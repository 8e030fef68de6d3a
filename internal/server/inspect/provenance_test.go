package inspect_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"penstock/connectors/file"
	"penstock/internal/server/servertest"
	"penstock/processors"
	"penstock/processors/pack"
)

type object = map[string]any

// start runs a flow in which #{dir} is a folder with the given files in its folder in.
func start(t *testing.T, flow string, files map[string]string) *servertest.Server {
	t.Helper()
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "in"), 0o755))
	for name, content := range files {
		check(t, os.WriteFile(filepath.Join(dir, "in", name), []byte(content), 0o644))
	}
	s := servertest.Start(t, servertest.Options{
		Dir: dir, Flow: strings.ReplaceAll(flow, "#{dir}", dir), Specs: slices.Concat(processors.Specs, pack.Specs, file.Specs, testSpecs),
	})
	if strings.Contains(s.Log(), "is not valid") {
		t.Fatal(s.Log())
	}
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

type event struct {
	EventID                                       int64
	EventType, ComponentName, FlowFileUUID        string
	SourceConnectionIdentifier, ReplayExplanation string
	InputContentAvailable, OutputContentAvailable bool
	ReplayAvailable                               bool
	ParentUUIDs                                   []string
	Attributes                                    []struct{ Name, Value, PreviousValue string }
}

func (e event) path() string { return fmt.Sprint("/provenance-events/", e.EventID) }

func (e event) change(name string) string {
	for _, a := range e.Attributes {
		if a.Name == name {
			return a.PreviousValue + ">" + a.Value
		}
	}
	return ""
}

// searchFor takes names and values in turn.
func searchFor(terms ...string) object {
	values := object{}
	for pair := range slices.Chunk(terms, 2) {
		values[pair[0]] = object{"value": pair[1]}
	}
	return object{"provenance": object{"request": object{"searchTerms": values}}}
}

func await(t *testing.T, s *servertest.Server, count int, terms ...string) []event {
	t.Helper()
	var reply struct {
		Provenance struct {
			Results struct{ ProvenanceEvents []event }
		}
	}
	servertest.Eventually(t, fmt.Sprint(count, " events have ", terms), func() bool {
		s.Admin.Post("/provenance", searchFor(terms...)).Into(&reply)
		return len(reply.Provenance.Results.ProvenanceEvents) >= count
	})
	return reply.Provenance.Results.ProvenanceEvents
}

type graph struct {
	Nodes []struct {
		ID, Type, EventType       string
		MoreParents, MoreChildren *int64
	}
	Links []struct{ SourceID, TargetID string }
}

func trace(t *testing.T, s *servertest.Server, request object) graph {
	t.Helper()
	var reply struct{ Lineage struct{ Results graph } }
	s.Viewer.Post("/provenance/lineage", object{"lineage": object{"request": request}}).Into(&reply)
	g, nodes := reply.Lineage.Results, map[string]bool{}
	for _, n := range g.Nodes {
		nodes[n.ID] = true
	}
	for _, link := range g.Links {
		expect(t, "a link has both ends", nodes[link.SourceID] && nodes[link.TargetID], true)
	}
	expect(t, "the graph hangs together", len(g.Links) >= len(g.Nodes)-1, true)
	return g
}

func (g graph) count(eventType string) (n int) {
	for _, node := range g.Nodes {
		if node.EventType == eventType {
			n++
		}
	}
	return n
}

func TestTheLineageOfAFinishedFlowFileShowsEachStep(t *testing.T) {
	example, err := os.ReadFile("../../../examples/attributes-to-hdfs/flow.yaml")
	check(t, err)
	s := start(t, regexp.MustCompile(`(?s)type: PutHDFS.*`).ReplaceAllLiteralString(string(example), `{type: PutFile, properties: {directory: "#{dir}/out"}}`), nil)
	sent := await(t, s, 1, "EventType", "SEND", "ProcessorID", s.ID("write"))[0]
	await(t, s, 1, "ProcessorID", "log")

	var steps []string
	for _, node := range trace(t, s, object{"lineageRequestType": "FLOWFILE", "uuid": sent.FlowFileUUID}).Nodes {
		if node.Type != "EVENT" {
			continue
		}
		var reply struct{ ProvenanceEvent event }
		s.Reader.Get("/provenance-events/" + node.ID).Into(&reply)
		e, before := reply.ProvenanceEvent, "nothing"
		if e.InputContentAvailable {
			before = s.Reader.Get(e.path() + "/content/input").Body
		}
		step := fmt.Sprintf("%s %s %s>%s %s", e.ComponentName, e.EventType, before, s.Reader.Get(e.path()+"/content/output").Body, e.change("contenido.0"))
		steps = append(steps, strings.TrimSpace(step))
	}
	created := await(t, s, 1, "EventType", "CREATE")
	unique := s.Reader.Get(created[len(created)-1].path() + "/content/output").Body
	expect(t, "the length of the generated text", len(unique), 10)
	expect(t, "the steps", strings.Join(steps, "\n"), strings.Join([]string{
		"extract CLONE prueba>prueba >prueba", "write SEND prueba>prueba prueba>prueba",
		"generate CREATE nothing>" + unique, "replace CONTENT_MODIFIED " + unique + ">prueba",
		"extract ATTRIBUTES_MODIFIED prueba>prueba >prueba", "log DROP prueba>prueba prueba>prueba",
	}, "\n"))
}

const splitAndMerge = `
processors:
  read: {type: GetFile, properties: {input_directory: "#{dir}/in"}, routes: {success: split}}
  split: {type: SplitText, properties: {line_split_count: 1}, routes: {splits: merge}}
  merge: {type: MergeContent, properties: {minimum_number_of_entries: 150, max_bin_age: 1 min}, routes: {merged: write}}
  write: {type: PutFile, properties: {directory: "#{dir}/out", conflict_resolution_strategy: replace}}
`

func TestExpandingAndReplaying(t *testing.T) {
	s := start(t, splitAndMerge, map[string]string{"private.txt": strings.Repeat("line\n", 150)})
	sent := await(t, s, 1, "EventType", "SEND")[0]
	g := trace(t, s, object{"lineageRequestType": "FLOWFILE", "eventId": sent.EventID})
	expect(t, "pieces at first", g.count("FORK"), 20)
	expect(t, "sources", g.count("RECEIVE"), 1)
	cursor := g.Nodes[2].MoreParents
	expect(t, "further pieces", trace(t, s, object{"lineageRequestType": "PARENTS", "uuid": sent.FlowFileUUID, "after": cursor}).count("FORK"), 100)
	piece := await(t, s, 1, "EventType", "FORK", "fragment.index", "77")[0]
	expect(t, "siblings", trace(t, s, object{"lineageRequestType": "CHILDREN", "eventId": piece.EventID}).count("FORK"), 100)

	merged := await(t, s, 1, "Relationship", "merged")[0]
	expect(t, "parents", len(merged.ParentUUIDs), 100)
	s.Operator.Do("POST", "/provenance-events/replays", object{"eventId": merged.EventID}).Expect(http.StatusConflict, "many inputs")

	// Replaying a piece's event splits its parent again.
	replay := s.Operator.Post("/provenance-events/replays", object{"eventId": piece.EventID}).Expect(http.StatusCreated, `"REPLAY"`)
	expect(t, "what was replayed", replay.Text("provenanceEvent.parentUuids.0"), piece.ParentUUIDs[0])
	again := await(t, s, 2, "EventType", "SEND")[0]
	expect(t, "the mark of a replay", again.change("flowfile.replay"), "true>true")
	expect(t, "the content", s.Reader.Get(again.path()+"/content/output").Body, strings.Repeat("line", 150))

	s.Operator.Post("/provenance-events/latest/replays", object{"componentId": s.ID("read")}).Expect(http.StatusOK, `"eventAvailable":true`)
	await(t, s, 3, "EventType", "SEND")
	expect(t, "latest events", s.Viewer.Get("/provenance-events/latest/"+s.ID("split")+"?limit=3").Text("latestProvenanceEvents.provenanceEvents.#"), "3")
}

func TestWhoMayNotReadDataSeesNone(t *testing.T) {
	s := start(t, splitAndMerge, map[string]string{"private.txt": strings.Repeat("line\n", 150)})
	sent := await(t, s, 1, "EventType", "SEND", "Filename", "priv*")[0]
	for _, reply := range []*servertest.Reply{
		s.Viewer.Post("/provenance", searchFor()), s.Viewer.Get(sent.path()), s.Viewer.Get("/provenance-events/latest/" + s.ID("read")),
		s.Viewer.Post("/provenance/lineage", object{"lineage": object{"request": object{"lineageRequestType": "FLOWFILE", "uuid": sent.FlowFileUUID}}}),
		s.Operator.Post("/provenance-events/replays", object{"eventId": sent.EventID}),
	} {
		expect(t, "it has events", strings.Contains(reply.Body, "eventType"), true)
		expect(t, "it names the file", strings.Contains(reply.Body, "private"), false)
	}
	for _, field := range []string{"Filename", "path", "TransitURI", "Details"} {
		s.Viewer.Do("POST", "/provenance", searchFor(field, "p*")).Expect(http.StatusForbidden)
	}
	theirs := "/provenance/" + s.Admin.Post("/provenance", searchFor()).Text("provenance.id")
	s.Viewer.Do("GET", theirs, nil).Expect(http.StatusNotFound)
	s.Admin.Delete(theirs).Expect(http.StatusOK, "private.txt")
	s.Admin.Do("GET", theirs, nil).Expect(http.StatusNotFound)
}

func TestSearchBounds(t *testing.T) {
	s := start(t, splitAndMerge, map[string]string{"a": strings.Repeat("line\n", 150)})
	await(t, s, 1, "EventType", "SEND")
	search := func(request object) *servertest.Reply {
		return s.Viewer.Do("POST", "/provenance", object{"provenance": object{"request": request}})
	}
	for want, request := range map[string]object{
		"304": {"startDate": "01/01/2020 00:00:00 UTC", "summarize": true}, "0": {"endDate": "2020-01-01T00:00:00+01:00"},
		"7+": {"maxResults": 7}, "4": {"minimumFileSize": "5 B"}, "300": {"maximumFileSize": "4 B"},
	} {
		expect(t, fmt.Sprint(request), search(request).Text("provenance.results.total"), want)
	}
	search(object{"startDate": "01/01/2020 00:00:00 XYZ"}).Expect(http.StatusBadRequest, "is no date")
	for _, id := range []string{"0", "-1", "5", "x", "9223372036854775807"} {
		s.Viewer.Do("GET", "/provenance-events/"+id, nil).Expect(http.StatusNotFound)
	}
}

func TestContentThatIsGoneCannotBeReplayed(t *testing.T) {
	s := start(t, "settings: {content_archive_max_size: 0 B}"+splitAndMerge, map[string]string{"a": strings.Repeat("line\n", 150)})
	var sent event
	servertest.Eventually(t, "the content is reclaimed", func() bool {
		sent = await(t, s, 1, "EventType", "SEND")[0]
		return !sent.InputContentAvailable
	})
	expect(t, "replay is offered", sent.ReplayAvailable, false)
	s.Admin.Do("GET", sent.path()+"/content/input", nil).Expect(http.StatusNotFound, "content_archive_max_age")
	s.Admin.Do("POST", "/provenance-events/replays", object{"eventId": sent.EventID}).Expect(http.StatusConflict, "no longer kept")
}
