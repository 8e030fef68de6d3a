package status_test

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"penstock/component"
	"penstock/internal/server/servertest"
)

type step func(component.Session) error

func (f step) Process(_ context.Context, s component.Session) error { return f(s) }

func spec(name string, source bool, newStep func() step) *component.Spec {
	return &component.Spec{
		Type: name, Source: source, Relationships: []component.Relationship{{Name: component.Success}},
		NewProcessor: func(*component.Config) (component.Processor, error) { return newStep(), nil },
	}
}

var specs = []*component.Spec{
	spec("Five", true, func() step {
		sent := 0
		return func(s component.Session) (err error) {
			for room, _ := s.Room(); sent < 5 && room > 0 && err == nil; sent, room = sent+1, room-1 {
				f := s.Create()
				f.Content, err = component.Store(s, make([]byte, 1000))
				s.Transfer(f, component.Success)
			}
			return err
		}
	}),
	spec("Refuse", false, func() step {
		return func(s component.Session) error {
			for _, f := range s.Take(10) {
				s.Fail(f, errors.New("4111-card is no number"))
			}
			return nil
		}
	}),
	spec("Down", true, func() step {
		return func(component.Session) error { return component.Outage(errors.New("no route to 4111-card")) }
	}),
}

const flow = `
processors:
  make: {type: Five, routes: {success: inner}}
  flood: {type: Five, routes: {success: {to: asleep, back_pressure: {count: 3}}}}
  asleep: {type: Refuse, state: stopped, routes: {success: drop}}
  down: {type: Down, routes: {success: drop}}
  unfinished: {type: Refuse, state: stopped}
  off: {type: Refuse, state: disabled}
groups:
  inner:
    inputs: {in: refuse}
    processors:
      refuse: {type: Refuse, routes: {success: drop}}
`

// start returns when the flow has done all that it can.
func start(t *testing.T) *servertest.Server {
	s := servertest.Start(t, servertest.Options{Flow: flow, Specs: specs})
	servertest.Eventually(t, "the flow rests", func() bool {
		totals, board := s.Viewer.Get("/flow/status"), s.Viewer.Get("/flow/bulletin-board?sourceName=refuse")
		return totals.Text("controllerStatus.flowFilesParked") == "5" && totals.Text("controllerStatus.flowFilesQueued") == "3" &&
			board.At("bulletinBoard.bulletins.#") == 5 && s.Viewer.Get("/flow/bulletin-board?sourceName=down").At("bulletinBoard.bulletins.#") != 0
	})
	return s
}

func expect(t *testing.T, reply *servertest.Reply, prefix string, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := reply.Text(prefix + path); got != value {
			t.Errorf("%s%s is %s, want %s", prefix, path, got, value)
		}
	}
}

func TestStatusSaysWhatMovedWhatWaitsAndWhy(t *testing.T) {
	s := start(t)
	expect(t, s.Viewer.Get("/flow/status"), "controllerStatus.", map[string]string{
		"queued": "3 (2.93 KB)", "runningCount": "5", "stoppedCount": "1", "invalidCount": "1", "disabledCount": "1",
	})
	processor := func(c *servertest.Client, id string, want map[string]string) {
		t.Helper()
		expect(t, c.Get("/flow/processors/"+s.ID(id)+"/status"), "processorStatus.aggregateSnapshot.", want)
	}
	processor(s.Viewer, "make", map[string]string{"output": "5 (4.88 KB)", "runStatus": "Running", "waiting": "null"})
	processor(s.Viewer, "flood", map[string]string{"waiting.reason": "BACK_PRESSURE", "waiting.detail": "the queue to asleep is full"})
	processor(s.Reader, "down", map[string]string{"waiting.reason": "OUTAGE", "waiting.detail": "no route to 4111-card"})
	processor(s.Viewer, "unfinished", map[string]string{"runStatus": "Invalid"})
	processor(s.Viewer, "inner.refuse", map[string]string{"flowFilesIn": "5", "flowFilesFailed": "5", "parked.0.relationship": "failure", "parked.0.bytes": "5000"})

	full := "/flow/connections/" + s.Live().Now().ByPath("flood").Outgoing[0].UUID + "/status"
	expect(t, s.Viewer.Get(full), "connectionStatus.aggregateSnapshot.", map[string]string{
		"flowFilesIn": "3", "flowFilesOut": "0", "percentUseCount": "100", "backPressure": "true", "destinationName": "asleep",
	})
	expect(t, s.Viewer.Get(full+"/history"), "statusHistory.aggregateSnapshots.", map[string]string{"0.statusMetrics.queuedCount": "0", "1.statusMetrics.queuedCount": "3"})

	const inner = "processGroupStatus.aggregateSnapshot.processGroupStatusSnapshots.0.processGroupStatusSnapshot."
	expect(t, s.Viewer.Get("/flow/process-groups/root/status"), inner, map[string]string{"flowFilesIn": "5", "flowFilesParked": "5", "processorStatusSnapshots": "null"})
	expect(t, s.Viewer.Get("/flow/process-groups/root/status?recursive=true"), inner, map[string]string{"processorStatusSnapshots.#": "1", "inputPortStatusSnapshots.#": "1"})
	s.Viewer.Do("GET", "/flow/connections/"+s.ID("make")+"/status", nil).Expect(http.StatusNotFound)
}

func TestOnlyThoseWhoMayReadDataSeeWhatBulletinsQuote(t *testing.T) {
	s := start(t)
	paths := []string{"/flow/bulletin-board", "/flow/process-groups/root/status", "/processors/" + s.ID("inner.refuse") + "/diagnostics"}
	for _, path := range paths {
		s.Reader.Get(path).Expect(http.StatusOK, "4111-card")
		if body := s.Operator.Get(path).Body; strings.Contains(body, "4111") {
			t.Errorf("%s shows data: %s", path, body)
		}
	}
	expect(t, s.Operator.Get("/flow/bulletin-board?message=4111"), "", map[string]string{"bulletinBoard.bulletins.#": "0"})
	last := s.Reader.Get("/flow/bulletin-board?limit=1&groupId=" + s.ID("inner"))
	expect(t, last, "bulletinBoard.bulletins.", map[string]string{"#": "1", "0.sourceId": s.ID("inner.refuse"), "0.bulletin.level": "WARNING"})
	expect(t, s.Reader.Get("/flow/bulletin-board?sourceName=refuse&after="+last.Text("bulletinBoard.bulletins.0.id")), "", map[string]string{"bulletinBoard.bulletins.#": "0"})
	s.Reader.Do("GET", "/flow/bulletin-board?message=(", nil).Expect(http.StatusBadRequest)
}

func TestTheStreamFollowsTheFlowAndEndsWithItsToken(t *testing.T) {
	s := start(t)
	brief := *s.Viewer
	var err error
	if brief.Token, err = s.Users().Token("viewer", 5*time.Second); err != nil {
		t.Fatal(err)
	}
	response := brief.Open("GET", "/penstock/events?group="+s.ID("inner"), nil)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 1<<20)
	await := func(text string) {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		t.Fatalf("the stream ended without %s", text)
	}
	edit := func(text string) {
		if err := os.WriteFile(s.FlowPath, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	await("event: flow")
	await(`"flowFilesParked":5`)
	await("sent to failure")
	edit(strings.Replace(flow, "refuse: {", "refuse: {label: Renamed, ", 1))
	await("event: flow")
	await(`"name":"Renamed"`)
	edit("processors: [")
	await(`"fileProblems":["`)
	await("the edited flow file is not applied")
	for lines.Scan() {
		if strings.Contains(lines.Text(), "4111") {
			t.Errorf("a viewer sees data: %s", lines.Text())
		}
	}
	if err := lines.Err(); err != nil {
		t.Error(err)
	}
	s.Viewer.Do("GET", "/penstock/events?group=none", nil).Expect(http.StatusNotFound)
}

func TestPrometheusReadsTheMetrics(t *testing.T) {
	s := start(t)
	s.Anonymous.Get(s.URL + "/health")
	s.Anonymous.Get(s.URL + "/ready")
	s.Anonymous.Do("GET", s.URL+"/metrics", nil).Expect(http.StatusUnauthorized)
	reply := s.Viewer.Get(s.URL+"/metrics").Expect(http.StatusOK,
		`penstock_processor_flowfiles_parked{processor="inner.refuse",type="Refuse"} 5`, `penstock_processor_outage{processor="down",type="Down"} 1`,
		`penstock_queue_fill_ratio{from="flood",relationship="success",to="asleep"} 1`, `penstock_queue_flowfiles_out_total{from="make",relationship="success",to="inner.in"} 5`)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	if _, err := parser.TextToMetricFamilies(strings.NewReader(reply.Body)); err != nil {
		t.Error(err)
	}
}

func TestTheOpenAPIDescriptionIsValidAndFitsTheReplies(t *testing.T) {
	s := start(t)
	document, err := openapi3.NewLoader().LoadFromData([]byte(s.Viewer.Get("/openapi.json").Body))
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	now, checked := s.Live().Now(), 0
	ids := map[string]string{"process-groups": "root", "processors": s.ID("inner.refuse"), "connections": now.ByPath("flood").Outgoing[0].UUID, "input-ports": s.ID("inner.in")}
	for path, item := range document.Paths.Map() {
		for kind, id := range ids {
			path = strings.Replace(path, "/"+kind+"/{id}", "/"+kind+"/"+id, 1)
		}
		if item.Get == nil || strings.Contains(path, "{") || item.Get.Responses.Status(http.StatusOK) == nil {
			continue
		}
		media := item.Get.Responses.Status(http.StatusOK).Value.Content.Get("application/json")
		if media == nil {
			continue
		}
		if reply := s.Admin.Do("GET", s.URL+path, nil); reply.Status == http.StatusOK {
			var body any
			reply.Into(&body)
			if checked++; media.Schema.Value.VisitJSON(body) != nil {
				t.Errorf("%s: %v", path, media.Schema.Value.VisitJSON(body))
			}
		}
	}
	if checked < 15 {
		t.Errorf("only %d replies were checked", checked)
	}
}
