package editing_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"penstock/internal/live"
	"penstock/internal/server/servertest"
)

const loaded = `
parameters: {bin: 5}
services:
  reader: {type: CSVReader}
  writer: {type: CSVRecordSetWriter}
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: query}}
  query:
    type: QueryRecord
    properties: {record_reader: reader, record_writer: writer, queries: {all: select n from flowfile}}
    routes: {all: records}
  records:
    type: MergeRecord
    properties: {record_reader: reader, record_writer: writer, minimum_number_of_records: "#{bin}", max_bin_age: 100 ms}
    routes: {merged: left}
  left: {type: UpdateAttribute, routes: {success: contents}}
  right: {type: UpdateAttribute, routes: {success: contents}}
  contents: {type: MergeContent, properties: {minimum_number_of_entries: "#{bin}", max_bin_age: 100 ms}, routes: {merged: name}}
  name: {type: UpdateAttribute, properties: {attributes: {filename: "${uuid}"}}, routes: {success: write}}
  write: {type: PutFile, properties: {directory: out}}
groups:
  other: {}
`

// keyed finds an item in whichever group it now is. A connection goes by its source.
func (s *service) keyed(key string, kind live.Kind) *live.Item {
	for _, item := range s.Live().Now().Items {
		if item.Kind == kind && (kind == live.Connection && item.From.Component.Key == key || item.Component != nil && item.Component.Key == key) {
			return item
		}
	}
	s.t.Fatalf("no %s %s in\n%s", kind, key, s.file())
	return nil
}

func (s *service) editAtRandom(random *rand.Rand) *servertest.Reply {
	one := func(of ...string) string { return of[random.IntN(len(of))] }
	key := one("read", "query", "records", "left", "right", "contents", "name")
	p, link := s.keyed(key, live.Processor), "/connections/"+s.keyed(key, live.Connection).UUID
	switch random.IntN(11) {
	case 0:
		return s.setState(p.Path, "STOPPED")
	case 1:
		s.setState(p.Path, "STOPPED").Expect(200)
		return s.setState(p.Path, "RUN_ONCE")
	case 2, 3:
		return s.Operator.Do("PUT", "/flow/process-groups/root", `{"state": "RUNNING"}`)
	case 4:
		return s.Operator.Do("DELETE", s.url(p.Path)+"/threads", nil)
	case 5:
		return s.put(p.Path, `{"config": {"yieldDuration": "%d ms"}}`, 1+random.IntN(99))
	case 6:
		url := "/parameter-contexts/" + s.Admin.Get("/flow/parameter-contexts").Text("parameterContexts.0.id")
		return s.putAt(url, `{"parameters": [{"parameter": {"name": "bin", "value": "%d"}}]}`, 1+random.IntN(30))
	case 7:
		return s.putAt("/controller-services/"+s.keyed("reader", live.ControllerService).UUID, `{"properties": {"Trim Fields": %s}}`, one("true", "false"))
	case 8:
		return s.putAt(link, `{"backPressureObjectThreshold": %d, "prioritizers": [%s]}`, 1+random.IntN(50), one("", `"org.apache.nifi.prioritizer.NewestFlowFileFirstPrioritizer"`))
	case 9:
		return s.putAt("/connections/"+s.keyed("records", live.Connection).UUID, `{"destination": {"id": %q}}`, s.keyed(one("left", "right"), live.Processor).UUID)
	}
	all, to := map[string]any{}, s.item("")
	for _, item := range p.Parent.Children {
		if item.Kind == live.Processor {
			all[item.UUID] = map[string]any{}
		}
	}
	if p.Parent == to {
		to = s.item("other")
	}
	snippet := s.Admin.Post("/snippets", map[string]any{"snippet": map[string]any{"parentGroupId": p.Parent.UUID, "processors": all}}).Text("snippet.id")
	return s.Admin.Do("PUT", "/snippets/"+snippet, fmt.Sprintf(`{"snippet": {"parentGroupId": %q}}`, to.UUID))
}

func TestRandomEditsOfRealProcessorsUnderLoadDeliverEachRowOnce(t *testing.T) {
	s, random, rows := start(t, loaded), rand.New(rand.NewPCG(6, 2)), 0
	for range 200 {
		for range 3 {
			name := fmt.Sprint(rows, ".csv")
			if err := os.WriteFile(name, fmt.Appendf(nil, "n\n%d\n%d\n", rows, rows+1), 0o644); err != nil {
				t.Fatal(err)
			} else if err := os.Rename(name, filepath.Join("in", name)); err != nil {
				t.Fatal(err)
			}
			rows += 2
		}
		if reply := s.editAtRandom(random); !strings.Contains(reply.Body, "in the middle of a step") {
			reply.Expect(200)
		}
	}
	s.schedule("", "RUNNING")
	servertest.Eventually(t, "all has drained", func() bool {
		waiting, _ := os.ReadDir("in")
		return len(waiting) == 0 && len(s.Live().Repo().Queues()) == 0
	})
	s.Stop()
	seen := map[string]int{}
	results, _ := filepath.Glob("out/*")
	for _, path := range results {
		text, _ := os.ReadFile(path)
		for row := range strings.FieldsSeq(string(text)) {
			seen[row]++
		}
	}
	for row := range rows {
		if n := seen[strconv.Itoa(row)]; n != 1 {
			t.Fatalf("row %d of %d arrived %d times\n%s", row, rows, n, s.Log())
		}
	}
}
