package editing_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAFlowIsBuiltAndRunFromNothing(t *testing.T) {
	s := start(t, "")
	created := s.create("", "processors", `{"type": "org.apache.nifi.processors.standard.GetFile", "position": {"x": 10.04, "y": 20}}`).Expect(201)
	has(t, created, "component.state", "STOPPED", "component.validationStatus", "INVALID", "component.problems.0.property", "Input Directory", "position.x", "10")
	s.setState("get_file", "RUNNING").Expect(409, "input_directory")
	s.put("get_file", `{"config": {"properties": {"Input Directory": "in", "Keep Source File": "false"}, "schedulingPeriod": "0 sec"}}`).Expect(200)
	s.create("", "processors", `{"type": "PutFile", "name": "Write it", "config": {"properties": {"Directory": "out"}, "autoTerminatedRelationships": ["failure"]}}`).Expect(201)
	s.connect("", "get_file", "write_it", "success").Expect(201)
	s.fileHas("input_directory: in", "success: write_it", "failure: drop", "label: Write it", "!keep_source", "!schedule")
	s.schedule("", "RUNNING")
	s.drop("a.txt")
	s.awaitFile("out/a.txt")

	s.delete("get_file").Expect(409, "running")
	s.schedule("", "STOPPED")
	s.delete("write_it").Expect(409, "destination")
	s.delete("get_file").Expect(200)
	s.delete("write_it").Expect(200)
	has(t, s.Viewer.Get("/flow/process-groups/root"), "processGroupFlow.flow.processors", "[]")
}

func TestAFileWaitsBeforeAStoppedProcessor(t *testing.T) {
	s := start(t, example(t, "move-files"))
	s.setState("write", "STOPPED").Expect(200)
	s.drop("a.txt")
	s.awaitQueued(s.url("read>write"), "1")
	s.drop("b.txt")
	s.awaitQueued(s.url("read>write"), "2")
	if _, err := os.Stat("out"); err == nil {
		t.Fatal("a stopped processor wrote")
	}
	has(t, s.setState("write", "RUN_ONCE").Expect(200), "component.state", "STOPPED")
	s.awaitFile("out/a.txt")
	s.awaitQueued(s.url("read>write"), "1")
	s.setState("write", "RUNNING").Expect(200)
	s.awaitFile("out/b.txt")
	s.setState("write", "RUN_ONCE").Expect(409, "stopped")
	s.Operator.Delete(s.url("write") + "/threads")
}

const rich = `# A comment.
name: rich
parameter_contexts:
  base: {parameters: {stage: test, secret: {env: HOME}, later: null}}
  top: {inherits: [base], parameters: {limit: 5}}
parameter_context: top
parameters: {password: planted-parameter}
services:
  near: {type: Chained, properties: {next: far}}
  far: {type: Chained}
processors:
  make:
    type: GenerateFlowFile
    state: stopped
    schedule: 0 0 6 * * MON
    properties: {Batch Size: "#{limit}", attributes: {z: "1", file.size: "2"}}
    routes: {success: [{to: tag, back_pressure: {count: "#{limit}"}, order: priority, expiry: 1 hour}, inner]}
  tag:
    type: UpdateAttribute
    retry: {failure: 3, Success: {times: 2, back_off: 1 sec}}
    properties:
      rules: {big: {when: "${a:gt(1)}", set: {b: c}}}
    routes: {Success: join, failure: {to: join, name: bad}}
  literal: {type: Vaulted, properties: {password: planted-literal, link: near}}
  indirect: {type: Vaulted, properties: {password: "#{password}"}}
  broken: {type: Vaulted, properties: {pasword: planted-slip}}
  unknown: {type: Nothing, state: disabled, properties: {key: planted-unknown}}
funnels: {join: drop}
labels: {hint: {text: Look here}}
groups:
  inner:
    state: stopped
    inputs: {in: out}
    outputs: [out]
    routes: {out: join}
`

func TestAnEchoChangesNothingAndShowsNoSecret(t *testing.T) {
	for _, flow := range []string{rich, example(t, "move-files")} {
		s := start(t, flow)
		urls := []string{"/parameter-contexts/" + s.get("").Text("component.ownParameters.id")}
		for _, item := range s.Live().Now().Items {
			urls = append(urls, resources[item.Kind]+item.UUID)
		}
		for _, url := range urls {
			read := s.Admin.Get(url + "?includeInheritedParameters=true")
			if s.Admin.Put(read.Text("uri"), read.Body); s.file() != flow || strings.Contains(read.Body, "planted") {
				t.Fatalf("after %s the file is\n%s", read.Body, s.file())
			}
		}
		for _, url := range []string{"/flow/process-groups/root", "/flow/parameter-contexts", "/flow/search-results?q=plant", "/flow/process-groups/root/controller-services"} {
			if body := s.Admin.Get(url).Body; strings.Contains(body, "planted") {
				t.Errorf("%s shows %s", url, body)
			}
		}
	}
}

func TestAStaleRevisionIsRefused(t *testing.T) {
	s := start(t, rich)
	read := s.get("tag")
	s.put("tag", `{"name": "First"}`).Expect(200)
	s.Admin.Do("PUT", s.url("tag"), read.Body).Expect(400, "is not the most up-to-date revision")
	s.Admin.Do("DELETE", s.url("make"), nil).Expect(400, "Revision must be specified")
	s.Admin.Do("PUT", "/processors/"+s.id("inner"), read.Body).Expect(404)
	has(t, s.get("tag"), "component.name", "First", "component.key", "tag")
}

func TestSensitiveValuesAreStoredOutsideTheFile(t *testing.T) {
	s := start(t, "processors: {p: {type: Vaulted}}")
	has(t, s.put("p", `{"config": {"properties": {"Password": "planted-1"}}}`).Expect(200), "component.config.properties.Password", "********")
	s.fileHas("#{stored:", "!planted")
	stored := s.file()
	if s.put("p", `{"config": {"properties": {"Password": "********"}}}`).Expect(200); s.file() != stored {
		t.Error("the mask replaced the value")
	}
	s.put("p", `{"config": {"properties": {"Password": "other"}}}`).Expect(409, "is wrong")
	s.create("", "processors", `{"type": "InvokeHTTP", "config": {"properties": {"Authorization": "planted-2"}, "sensitiveDynamicPropertyNames": ["Authorization"]}}`).Expect(201)
	has(t, s.get("invoke_http"), "component.config.properties.Authorization", "********", "component.config.descriptors.Authorization.sensitive", "true")
	if s.fileHas("!planted"); strings.Contains(s.Log(), "planted") {
		t.Error("the log has a secret")
	}
}

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	s := start(t, rich)
	for _, c := range [][3]string{
		{"literal", `{"config": {"properties": {"Pasword": "x"}}}`, `did you mean "Password"`},
		{"literal", `{"type": "PutFile"}`, "cannot be changed"},
		{"tag", `{"config": {"backoffMechanism": "YIELD_PROCESSOR"}}`, "backoffMechanism"},
		{"tag", `{"config": {"schedulingStrategy": "CRON_DRIVEN"}}`, "schedulingStrategy"},
		{"tag", `{"config": {"annotationData": "<criteria/>"}}`, "annotationData"},
		{"tag", `{"config": {"penaltyDuration": "soon"}}`, "not a duration"},
		{"tag", `{"state": "ASLEEP"}`, "must be one of"},
		{"make>tag", `{"prioritizers": ["a.B"]}`, "not a choice"},
		{"make>tag", `{"selectedRelationships": ["other"]}`, "no relationship"},
		{"inner", `{"flowfileConcurrency": "SINGLE_FLOWFILE_PER_NODE"}`, "flowfileConcurrency"},
		{"inner.in", `{"allowRemoteAccess": true}`, "allowRemoteAccess"},
	} {
		s.put(c[0], "%s", c[1]).Expect(400, c[2])
	}
	s.create("", "processors", `{"type": "Chained"}`).Expect(400, "not a processor")
	s.create("", "input-ports", `{"name": "in"}`).Expect(409, "Site-to-Site")
	s.put("tag", `{"config": {"autoTerminatedRelationships": ["success"]}}`).Expect(409, "has a connection")
	if s.file() != rich {
		t.Errorf("the file became\n%s", s.file())
	}
}

func TestSchedulingAndRetries(t *testing.T) {
	s := start(t, "processors: {p: {type: RouteOnAttribute, state: stopped}}")
	s.put("p", `{"config": {"schedulingStrategy": "CRON_DRIVEN", "schedulingPeriod": "0 0 6 * * ?", "concurrentlySchedulableTaskCount": 2, "maxBackoffPeriod": "10 mins",
		"properties": {"b": "${b:isNull()}", "a": "${a:isNull()}"}, "autoTerminatedRelationships": ["a", "b", "unmatched"], "retriedRelationships": ["failure"], "retryCount": 4}}`).Expect(200)
	s.fileHas("concurrent_tasks: 2", "failure: 4", "a: drop")
	has(t, s.get("p"), "component.validationStatus", "VALID", "component.relationships.0.name", "b", "component.config.schedulingStrategy", "CRON_DRIVEN")
	changed := s.put("p", `{"config": {"schedulingPeriod": "0 sec", "retriedRelationships": [], "properties": {"b": null, "c": "${c:isNull()}"}, "entryOrder": ["c"]}}`).Expect(200)
	has(t, changed, "component.relationships.0.name", "c", "component.relationships.0.unrouted", "must route", "component.validationErrors.#", "1")
	s.fileHas("!schedule", "!retry", "!b: drop")
}

func TestValidationSavesNothing(t *testing.T) {
	s := start(t, rich)
	tried := s.Admin.Post("/penstock"+s.url("make")+"/validation", `{"component": {"config": {"properties": {"z": "${"}}}}`)
	has(t, tried, "component.problems.0.property", "z")
	requests := s.url("near") + "/config/verification-requests"
	for count, want := range map[string]string{"1": "SUCCESSFUL", "none": "FAILED"} {
		url := requests + "/" + s.Admin.Post(requests, fmt.Sprintf(`{"request": {"properties": {"Count": %q}}}`, count)).Text("request.requestId")
		has(t, s.Admin.Delete(url), "request.complete", "true", "request.results.0.outcome", want)
		s.Admin.Do("GET", url, nil).Expect(404)
	}
	if s.file() != rich {
		t.Errorf("the file became\n%s", s.file())
	}
}

func TestTypesAndSearch(t *testing.T) {
	s := start(t, rich)
	has(t, s.Viewer.Get("/flow/processor-types?type=GetFile"), "processorTypes.#", "1", "processorTypes.0.source", "true")
	has(t, s.Viewer.Get("/flow/controller-service-types?serviceType=link"), "controllerServiceTypes.0.name", "Chained")
	has(t, s.Viewer.Get("/flow/processor-definition/a/b/c/x.y.UpdateAttribute"), "maps.0.prefix", "attributes:", "propertyDescriptors.Rules.fields.0.key", "when")
	has(t, s.Viewer.Get(s.url("tag")+"/descriptors?propertyName=colour"), "propertyDescriptor.map", "attributes")
	s.Viewer.Get("/penstock/expression-functions").Expect(200, `"name":"toUpper"`)
	has(t, s.Viewer.Get("/flow/search-results?q=LIMIT"), "searchResultsDTO.processorResults.0.name", "make", "searchResultsDTO.parameterResults.0.name", "limit")
	has(t, s.Viewer.Get("/flow/process-groups/root?uiOnly=true"), "processGroupFlow.flow.processors.0.position", "null", "processGroupFlow.flow.processors.0.component.config.descriptors", "null")
	has(t, s.Viewer.Get("/flow"+s.url("inner")), "processGroupFlow.breadcrumb.parentBreadcrumb.breadcrumb.name", "rich")
}
