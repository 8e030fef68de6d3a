package nifi_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"penstock/internal/flow"
	"penstock/internal/nifi"
)

func decoded(text []byte) (o object) {
	_ = json.Unmarshal(text, &o)
	return o
}

func TestExamplesSurviveNiFi(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/*/flow.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		f, _, _ := flow.Load(path)
		first, report := nifi.Export(f, registry)
		imported := mustImport(t, first)
		if report.Complete && !imported.Report.Complete {
			t.Errorf("%s: %s", path, imported.Report.Format())
		}
		// The first import drops the settings that repeat a default.
		second, _ := nifi.Export(imported.Flow, registry)
		third, _ := nifi.Export(mustImport(t, second).Flow, registry)
		if roundTrip(t, imported); !reflect.DeepEqual(decoded(second), decoded(third)) {
			t.Errorf("%s does not settle", path)
		}
	}
}

const written = `
name: depot
parameters: {site: a.example, key: {env: KEY}}
services:
  db: {type: DBCPConnectionPool, properties: {database_connection_url: "postgresql://me:hunter21@db.example/x", password: hunter22}}
  rows: {type: CSVReader, properties: {schema_text: "${s}", lines_to_skip: 2}}
groups:
  calls:
    processors:
      call:
        type: InvokeHTTP
        schedule: 0 6 * * *
        properties: {http_url: "https://#{site}", headers: {Authorization: hunter23}, request_password: "#{stored:abc}", response_cookie_strategy: accept_all}
        routes: {response: load}
      load:
        type: PutDatabaseRecord
        properties: {record_reader: rows, database_connection_pooling_service: db, table_name: t}
`

func TestExportSpeaksNiFi(t *testing.T) {
	f, _ := flow.Parse([]byte(written))
	exported, report := nifi.Export(f, registry)
	expect(t, string(exported),
		`"type": "org.apache.nifi.processors.standard.InvokeHTTP"`, `"artifact": "nifi-standard-nar"`, `"Response Cookie Strategy": "ACCEPT_ALL"`,
		`"schedulingPeriod": "0 0 6 * * *", "schedulingStrategy": "CRON_DRIVEN"`, `"autoTerminatedRelationships": [ "Original" ]`, `"Retry", "No Retry", "Failure"`,
		`"Unmatched Field Behavior": "Fail on Unmatched Fields"`, `"Treat First Line as Header": "true"`, `"Schema Access Strategy": "schema-text-property"`,
		`"parameterContextName": "depot parameters"`, "!hunter2", "!stored:")
	if expect(t, report.Format(), "CSVReader has no lines_to_skip", "CSVReader works as with value_separator: ,", "Authorization: its secret"); report.Complete {
		t.Error("NiFi is said to run it")
	}
}

func TestExportOfAGroup(t *testing.T) {
	f, _ := flow.Parse([]byte(written))
	for outer, want := range map[bool]string{false: "db: type: DBCPConnectionPool unsupported:", true: "lines_to_skip: 2"} {
		exported, _ := nifi.Part{Groups: []string{"calls"}, OuterServices: outer}.Export(f, registry)
		expect(t, string(flow.Marshal(mustImport(t, exported).Flow)), want, "name: calls", "site: a.example", "record_reader: rows")
	}
}

func TestExportHasNoPassword(t *testing.T) {
	f, problems := flow.Parse([]byte(`
parameters: {word: "#{inner}", inner: hunter1, db_password: hunter2, bearer: hunter3, site: a.example}
services:
  db: {type: DBCPConnectionPool, properties: {database_connection_url: "postgresql://#{site}/x", password: "#{word}"}}
processors:
  set: {type: UpdateAttribute, comment: "http://me:hunter4@a.example", properties: {attributes: {api_key: hunter5}}}
  call:
    type: InvokeHTTP
    properties: {request_password: "hunter6#{site}", headers: {Authorization: "Bearer #{bearer}", Cookie: s=hunter7}}
`))
	if len(problems) > 0 {
		t.Fatal(problems.Format("flow"))
	}
	exported, report := nifi.Export(f, registry)
	expect(t, string(exported), "!hunter", `"Password": "#{word}"`, `"value": "a.example"`, "Bearer #{bearer}")
	expect(t, string(flow.Marshal(mustImport(t, exported).Flow)), "word: {sensitive: true}")
	expect(t, report.Format(), "in word, inner, db_password, bearer")
}

func TestExportSaysWhereAProcessorRuns(t *testing.T) {
	for want, setting := range map[string]string{"PRIMARY": "", "ALL": "execution: all, "} {
		f, _ := flow.Parse([]byte("processors: {call: {type: InvokeHTTP, " + setting + "routes: {response: {to: log, balance: single_node}}}, log: {type: LogMessage}}"))
		exported, _ := nifi.Export(f, registry)
		expect(t, string(exported), `"executionNode": "`+want, `"loadBalanceStrategy": "SINGLE_NODE"`)
		again := roundTrip(t, mustImport(t, exported))
		if expect(t, again, "balance: single_node"); strings.Contains(again, "execution:") != (setting != "") {
			t.Errorf("%q became\n%s", setting, again)
		}
	}
}

func TestExportMatchesTheSensitivityOfParameters(t *testing.T) {
	f, _ := flow.Parse([]byte(`
parameters: {uri: {env: URI}, token: {sensitive: true}}
services:
  mongo: {type: MongoDBControllerService, properties: {mongo_uri: "#{uri}"}}
processors:
  call: {type: InvokeHTTP, properties: {http_url: "https://#{site}", headers: {Authorization: "Bearer #{token}"}}, routes: {response: drop}}
`))
	exported, report := nifi.Export(f, registry)
	expect(t, string(exported), `!"sensitive": true`)
	expect(t, report.Format(), "will show the value. in uri, token", "parameter context. in site")
	expect(t, string(flow.Marshal(mustImport(t, exported).Flow)), "uri: {env: URI}", "token: {sensitive: true}")
}

func TestExportReportsWhatNiFiRefuses(t *testing.T) {
	for component, want := range map[string]string{
		"ConvertJSONToSQL": "NiFi 2 has no ConvertJSONToSQL",
		"PutDatabaseRecord, properties: {statement_type: upsert}":                       "needs database_type",
		"PutDatabaseRecord, properties: {statement_type: upsert, database_type: MySQL}": "!Cannot be honoured",
		`InvokeHTTP, properties: {request_password: "#{p}", headers: {Key: "#{p}"}}`:    "cannot serve both",
	} {
		f, _ := flow.Parse([]byte("parameters: {p: {env: P}}\nprocessors: {it: {type: " + component + "}}"))
		_, report := nifi.Export(f, registry)
		expect(t, report.Format(), want)
	}
}
