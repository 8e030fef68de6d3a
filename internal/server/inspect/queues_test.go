package inspect_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"penstock/component"
	"penstock/internal/server/servertest"
)

// gate fails every FlowFile, with a binary attribute, until there is a file named open beside its folder.
type gate struct{}

func (gate) Process(_ context.Context, s component.Session) error {
	for _, f := range s.Take(100) {
		f.Set("kafka.key", "k\xff\x00")
		s.SetState("last", []byte(f.Get(component.AttrFilename)))
		if _, err := os.Stat(filepath.Join(f.Get("absolute.path"), "..", "open")); err != nil {
			s.Fail(f, errors.New("the gate is shut"))
		} else {
			s.Remove(f)
		}
	}
	return nil
}

var testSpecs = []*component.Spec{{Type: "Gate", NewProcessor: func(*component.Config) (component.Processor, error) { return gate{}, nil }}}

func queueBefore(s *servertest.Server, processor string) string {
	return s.Live().Now().ByPath(processor).Incoming[0].UUID
}

func listed(t *testing.T, s *servertest.Server, queue string, count int) (listing *servertest.Reply) {
	t.Helper()
	servertest.Eventually(t, fmt.Sprint(count, " FlowFiles are queued"), func() bool {
		listing = s.Reader.Post("/flowfile-queues/"+queue+"/listing-requests", nil)
		return listing.Text("listingRequest.queueSize.objectCount") == fmt.Sprint(count)
	})
	return listing
}

func TestAFileWaitsBeforeAStoppedProcessor(t *testing.T) {
	const page = "<script>alert(1)</script>"
	s := start(t, `
processors:
  read: {type: GetFile, properties: {input_directory: "#{dir}/in"}, routes: {success: label}}
  label: {type: UpdateAttribute, properties: {attributes: {mime.type: text/html}}, routes: {success: log}}
  log: {type: LogAttribute, state: stopped}
`, map[string]string{"a\".html": page})
	queue := queueBefore(s, "log")
	listing := listed(t, s, queue, 1).Expect(http.StatusOK, `"sourceRunning":true`, `"destinationRunning":false`, `"finished":true`)
	s.Reader.Delete(listing.Text("listingRequest.uri"))
	uri := listing.Text("listingRequest.flowFileSummaries.0.uri")
	expect(t, "filename", s.Reader.Get(uri).Text("flowFile.attributes.filename"), "a\".html")
	content := s.Reader.Get(uri + "/content")
	expect(t, "content", content.Body, page)
	expect(t, "type", content.Header.Get("Content-Type"), "application/octet-stream")
	expect(t, "disposition", content.Header.Get("Content-Disposition"), `attachment; filename="a\".html"`)
	expect(t, "range", s.Reader.Do("GET", uri+"/content", nil, "Range", "bytes=8-12").Expect(http.StatusPartialContent).Body, "alert")

	// A replay is a second FlowFile.
	s.Operator.Post("/provenance-events/replays", object{"eventId": listing.At("listingRequest.flowFileSummaries.0.eventId")})
	listed(t, s, queue, 2)
	s.Operator.Post("/process-groups/root/empty-all-connections-requests", nil).Expect(http.StatusOK, `"droppedCount":2`, `"currentCount":0`)
	s.Reader.Do("GET", uri, nil).Expect(http.StatusNotFound, "no longer in the queue")
	await(t, s, 2, "EventType", "DROP", "Details", "*by operator")
}

func TestDroppingWhatABinHoldsOrAnOrderedQueue(t *testing.T) {
	for name, state := range map[string]string{"held": "running", "waiting": "stopped"} {
		t.Run(name, func(t *testing.T) {
			s := start(t, `
processors:
  read: {type: GetFile, properties: {input_directory: "#{dir}/in"}, routes: {success: split}}
  split: {type: SplitText, properties: {line_split_count: 1}, routes: {splits: {to: merge, order: newest}}}
  merge: {type: MergeContent, state: `+state+`, properties: {minimum_number_of_entries: 5001, maximum_number_of_entries: 5001, max_bin_age: 1 hour}, routes: {merged: drop}}
`, map[string]string{"a": strings.Repeat("old\n", 4999) + "last\n"})
			queue := queueBefore(s, "merge")
			first := listed(t, s, queue, 5000).Expect(http.StatusOK, `"position":100`)
			expect(t, "the first to leave", s.Reader.Get(first.Text("listingRequest.flowFileSummaries.0.uri")+"/content").Body, "last")
			servertest.Eventually(t, "the bin has them", func() bool {
				_, held := s.Live().Repo().Queues()[0].Load()
				return state == "stopped" || held.Count == 5000
			})
			one := object{"uuids": []string{first.Text("listingRequest.flowFileSummaries.7.uuid")}}
			s.Operator.Post("/penstock/queues/"+queue+"/drop", one).Expect(http.StatusOK, `"objectCount":1,`)
			listed(t, s, queue, 4999)
			s.Operator.Post("/flowfile-queues/"+queue+"/drop-requests", nil).Expect(http.StatusOK, `"droppedCount":4999`, `"currentCount":0`)
			if state == "running" {
				check(t, os.WriteFile(filepath.Join(s.Dir, "in", "b"), []byte(strings.Repeat("new\n", 5001)), 0o644))
				expect(t, "the next merge", s.Reader.Get(await(t, s, 1, "Relationship", "merged")[0].path()+"/content/output").Body, strings.Repeat("new", 5001))
			}
		})
	}
}

func TestParkedFlowFilesAreRetriedAndStateIsCleared(t *testing.T) {
	s := start(t, `
processors:
  read: {type: GetFile, properties: {input_directory: "#{dir}/in"}, routes: {success: gate}}
  gate: {type: Gate}
`, map[string]string{"a": "1", "b": "2", "c": "3"})
	await(t, s, 3, "Relationship", "failure", "kafka.key", `k\xff?`)
	queues := s.Reader.Get("/penstock/queues").Expect(http.StatusOK, `"kind":"PARKED"`, `"message":"the gate is shut","count":3`)
	expect(t, "a viewer sees causes", s.Viewer.Get("/penstock/queues").Text("queues.0.causes"), "null")
	queue := queues.Text("queues.0.id")
	first := listed(t, s, queue, 3).Expect(http.StatusOK, "a: the gate is shut")
	s.Reader.Get(first.Text("listingRequest.flowFileSummaries.0.uri")).Expect(http.StatusOK, `"kafka.key":"k\\xff\u0000"`, `"kafka.key":"a/8A"`)
	s.Operator.Post("/process-groups/root/empty-all-connections-requests", nil).Expect(http.StatusOK, `"droppedCount":0`)

	state := "/processors/" + s.ID("gate") + "/state"
	s.Reader.Get(state).Expect(http.StatusOK, `"key":"last"`)
	s.Operator.Post(state+"/clear-requests", nil)
	s.Reader.Get(state).Expect(http.StatusOK, `"totalEntryCount":0`)

	check(t, os.WriteFile(filepath.Join(s.Dir, "open"), nil, 0o644))
	retry := "/penstock/queues/" + queue + "/retry"
	s.Operator.Do("POST", retry, object{"uuids": []string{}}).Expect(http.StatusBadRequest)
	s.Operator.Do("POST", retry, object{"processorId": s.ID("read")}).Expect(http.StatusConflict, "takes no input")
	s.Operator.Post(retry, object{"uuids": []string{first.Text("listingRequest.flowFileSummaries.1.uuid")}}).Expect(http.StatusOK, `"objectCount":1`)
	s.Operator.Post(retry, object{}).Expect(http.StatusOK, `"objectCount":2`)
	await(t, s, 3, "EventType", "DROP", "ProcessorID", s.ID("gate"))
	listed(t, s, queue, 0)
}
