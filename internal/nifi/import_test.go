package nifi_test

import (
	"cmp"
	"os"
	"slices"
	"testing"

	"penstock/component"
	"penstock/internal/nifi"
)

const someID = "6f1c2a34-0000-4000-8000-00000000abcd"

// traps has a flow for each thing that NiFi's files do, and what the YAML and the report must then say.
var traps = map[string]struct {
	flow       object
	incomplete bool
	want       []string
}{
	"null takes NiFi's default": {
		flow: processors(part("MergeContent", "Maximum Number of Entries", nil, "Demarcator File", "ignored")),
		want: []string{"maximum_number_of_entries: 1000", "!demarcator:", "Demarcator, which has no effect"},
	},
	"white space is kept": {
		flow: processors(part("MergeContent", "Delimiter Strategy", "Text", "Demarcator File", "\n", "Header File", `\n`)),
		want: []string{`demarcator: "\n"`, `\n`},
	},
	"NiFi's limits would fail FlowFiles": {
		flow: processors(part("ExtractText", "Maximum Buffer Size", "1 MB", "Maximum Capture Group Length", "1024", "id", "(.*)")),
		want: []string{"properties: patterns: {id: (.*)}", "!1024"},
	},
	"a user's name that is like a property": {
		flow: processors(part("EvaluateJsonPath", "Destination", "flowfile-attribute", "destination", "$.to")),
		want: []string{"paths: {destination: $.to}", "destination: flowfile_attribute"},
	},
	"a setting that cannot be honoured stays": {
		flow: processors(part("InvokeHTTP", "Remote URL", "http://a.example", "Proxy Host", "p.example", "Proxy Type", "http", "X-Id", "1")), incomplete: true,
		want: []string{"headers: {X-Id: 1}", "Proxy Host: p.example", "Cannot be honoured: - Proxy Host:"},
	},
	"a placeholder": {
		flow: processors(with(part("PutPigeon", "Loft", "north", "Secret Key", "hunter22"), "autoTerminatedRelationships", []string{"success"})), incomplete: true,
		want: []string{"type: org.apache.nifi.PutPigeon unsupported:", "Loft: north", "success: drop", "!hunter22", "PUTPIGEON_SECRET_KEY"},
	},
	"services by instance identifier, outside the file, or lost": {
		flow: object{
			"flowContents": services(
				part("LookupRecord", "record-reader", "instance", "record-writer", "outer", "lookup-service", someID), with(part("CSVReader"), "instanceIdentifier", "instance"), part("AvroReader")),
			"externalControllerServices": object{"outer": object{"identifier": "outer", "name": "Shared writer"}},
		},
		want: []string{"record_reader: CSVReader", "record_writer: Shared writer", "lookup_service: Lookup Service", "in Shared writer, Lookup Service", "type: AvroReader state: disabled"},
	},
	"a stated schema": {
		flow: services(part("ConvertRecord", "record-reader", "CSVReader"),
			part("CSVReader", "schema-access-strategy", "schema-text-property", "schema-text", "${avro.schema}", "schema-name", "unused", "CSV Format", "tdf", "Value Separator", "|")),
		want: []string{`\t`, "treat_first_line_as_header: false", "ignore_unknown_fields: true", "!schema_name:", "!schema_text:"},
	},
	"passwords": {
		flow: services(part("ExecuteSQL", "Database Connection Pooling Service", "DBCPConnectionPool"),
			part("DBCPConnectionPool", "Database Connection URL", "jdbc:postgresql://db.example/shop?password=hunter22", "Database User", "shop")),
		want: []string{"?password=#{dbcpconnectionpool_secret}", "{env: DBCPCONNECTIONPOOL_PASSWORD}", "!hunter22"},
	},
	"passwords where no secret can be": {
		flow: processors(with(part("UpdateAttribute", "api_key", "hunter22", "sql", "set token=?"), "comments", "curl http://me:hunter23@a.example")),
		want: []string{`api_key: "#{updateattribute_api_key}"`, "token=?", "!hunter2", "!env:"},
	},
	"another database, behind a missing password": {
		flow: services(part("ExecuteSQL", "Database Connection Pooling Service", "DBCPConnectionPool"),
			part("DBCPConnectionPool", "Database Connection URL", "jdbc:oracle:thin:me/hunter22@db.example:1521/x", "Database User", "shop")), incomplete: true,
		want: []string{"only PostgreSQL", "!hunter22"},
	},
	"a variable that a header sends": {
		flow: with(processors(part("InvokeHTTP", "Remote URL", "http://a.example", "Authorization", "Bearer ${login}")), "variables", object{"login": "hunter22"}),
		want: []string{"Bearer #{login}", "login: {env: LOGIN}", "!hunter22"},
	},
	"a field named like a password": {
		flow: processors(part("JoltTransformJSON", "jolt-transform", "jolt-transform-shift", "jolt-spec", `{"access_token": "login.key"}`)),
		want: []string{`"access_token": "login.key"`},
	},
	"variables": {
		flow: with(processors(
			part("GetFile", "Input Directory", "${home}/${outer}"), part("UpdateAttribute", "zone", "${zone}", "a", "${home:toUpper()} $${home} ${b:equals(${home})} ${home}")),
			"variables", object{"home": "/srv/#{x}", "zone": "north"}),
		want: []string{"#{home}/#{outer}", "${zone:replaceNull(#{zone})}", "${#{home}:toUpper()} $${home} ${b:equals(${#{home}})} #{home}", "/srv/##{x}", "no value. Give it one in the flow, or pass --param NAME=VALUE. in outer"},
	},
	"names from outside the file": {
		flow: processors(part("InvokeHTTP", "Remote URL", "http://${host}/${filename}")),
		want: []string{"${host} is read as an attribute", "!${filename} is"},
	},
	"rules": {
		flow: processors(with(part("UpdateAttribute"), "annotationData", `<criteria><flowFilePolicy>USE_CLONE</flowFilePolicy><rules><name>big</name>
			<conditions><expression>${n:gt(1)}</expression></conditions><conditions><expression>${n:lt(9)}</expression></conditions>
			<actions><attribute>lane</attribute><value>slow</value></actions></rules></criteria>`)),
		want: []string{"rules: big: when:", "${n:lt(9)}", "set: {lane: slow}", "flowfile_policy: use_clone"},
	},
	"the year of a week": {
		flow: processors(part("UpdateAttribute", "day", `${now():format("YYYY-MM-dd'Y'")}`, "week", "${now():format('YYYY-ww')}")),
		want: []string{"yyyy-MM-dd", "YYYY-ww", "has become y"},
	},
	"terminated failures are parked": {
		flow: processors(with(part("SplitJson", "JsonPath Expression", "$.a"), "autoTerminatedRelationships", []string{"failure", "original", "split", "gone"})),
		want: []string{"routes: {split: drop}", "failure is parked"},
	},
	"retries and tasks": {
		flow: processors(with(part("ControlRate"), "concurrentlySchedulableTaskCount", 4, "retriedRelationships", []string{"success"}, "retryCount", 3, "scheduledState", "DISABLED")),
		want: []string{"retry: {success: 3}", "!concurrent_tasks", "Concurrent Tasks", "state: disabled"},
	},
	"state and tasks": {
		flow: processors(with(part("UpdateAttribute", "Store State", "Store state locally", "Stateful Variables Initial Value", "0"), "concurrentlySchedulableTaskCount", 4)),
		want: []string{"!concurrent_tasks", "Concurrent Tasks"},
	},
	"nodes of a cluster": {
		flow: with(processors(with(part("GenerateFlowFile"), "executionNode", "PRIMARY"), with(part("LogMessage"), "executionNode", "PRIMARY"), part("LogAttribute")), "connections", []object{
			with(link("GenerateFlowFile", "LogMessage", "success"), "loadBalanceStrategy", "PARTITION_BY_ATTRIBUTE", "partitioningAttribute", "shop"),
			with(link("LogMessage", "LogAttribute", "success"), "loadBalanceStrategy", "ROUND_ROBIN", "partitioningAttribute", "stale"),
		}),
		want: []string{"execution: primary", "balance: by_attribute", "balance_attribute: shop", "balance: round_robin", "!stale", "balance_through", "take no input. in LogMessage"},
	},
	"a colour by name": {
		flow: processors(with(part("LogMessage"), "style", object{"background-color": "rgb(1, 2, 3)"})),
		want: []string{"!color:", "A colour"},
	},
	"a period that means once": {
		flow: processors(with(part("GenerateFlowFile"), "schedulingPeriod", "99999999999999999999 sec")),
		want: []string{"schedule: 36500 days"},
	},
	"a variable is not evaluated": {
		flow: with(processors(part("UpdateAttribute", "a", "${form}")), "variables", object{"form": "${uuid}"}),
		want: []string{"${#{form}}"},
	},
	"a remote group that leads back here": {
		flow: with(processors(part("GenerateFlowFile")), "inputPorts", []object{with(part("port"), "name", "logs")},
			"remoteProcessGroups", []object{with(part("far"), "inputPorts", []object{part("port")})},
			"connections", []object{with(link("GenerateFlowFile", "", "success"), "destination", object{"id": "port", "groupId": "far"})}), incomplete: true,
		want: []string{"success: far"},
	},
	"settings that change nothing here": {
		flow: processors(part("TailFile", "File to Tail", "a.log", "State File", "old"), part("QueryDatabaseTable", "transaction-isolation-level", "2"),
			part("ValidateRecord", "invalid-record-writer", someID)),
		want: []string{"!isolation", "!invalid-record-writer", "TailFile: State File", "whatever writer"},
	},
	"cron that Penstock lacks": {
		flow: processors(with(part("GenerateFlowFile"), "schedulingStrategy", "CRON_DRIVEN", "schedulingPeriod", "0 0 0 1 1 ? 2030")), incomplete: true,
		want: []string{"0 0 0 1 1 ? 2030"},
	},
	"names that clash": {
		flow: processors(with(part("LogMessage"), "name", "drop"), with(part("LogAttribute"), "name", "a.b"), with(part("DebugFlow"), "name", "a b")),
		want: []string{"drop 2: type: LogMessage label: drop", "a b: type: LogAttribute label: a.b", "a b 2:"},
	},
	"one route twice": {
		flow: with(processors(part("GenerateFlowFile"), part("LogMessage")), "connections", []object{link("GenerateFlowFile", "LogMessage", "success"), link("GenerateFlowFile", "LogMessage", "success")}),
		want: []string{"success: [LogMessage, funnel]", "to: LogMessage"},
	},
	"ports at the top": {
		flow: with(processors(), "outputPorts", []object{{"identifier": "o", "name": "out", "position": object{"x": 1, "y": 1}}}),
		want: []string{"groups: test:", "state: stopped"},
	},
	"one FlowFile at a time": {flow: with(processors(part("LogMessage")), "flowFileConcurrency", "SINGLE_FLOWFILE_PER_NODE", "name", "x"), incomplete: true},
	"Kafka with a version": {
		flow: processors(
			part("ConsumeKafka_2_6", "bootstrap.servers", "k.example:9092", "topic", "a", "group.id", "g", "sasl.mechanism", "GSSAPI", "message-demarcator", "\n"),
			part("PublishKafka2CDP", "bootstrap.servers", "k.example:9092", "topic", "b", "acks", "0", "sasl.mechanism", "GSSAPI", "use-transactions", "true", "partition", "${unused}")),
		want: []string{"type: ConsumeKafka", "type: PublishKafka", "auto_offset_reset: latest", "processing_strategy: demarcator", "!Service 2", "!partition:", "!acks:"},
	},
	"Kafka 0.8": {
		flow: processors(part("GetKafka", "ZooKeeper Connection String", "z.example:2181", "Topic Name", "a", "Auto Offset Reset", "smallest"),
			part("PutKafka", "Known Brokers", "k.example:9092", "Topic Name", "b", "Delivery Guarantee", "1", "Partition", "${p}", "Max Buffer Size", "5 MB")),
		want: []string{"#{kafka_brokers}", "topics: a", "!auto_offset_reset", "partitioner_class: expression", "ZooKeeper Connection String is left out"},
	},
	"MongoDB on the processor": {
		flow: with(processors(part("PutMongoRecord", "Mongo URI", "mongodb://me:hunter22@m.example", "Write Concern", "ACKNOWLEDGED"), part("LogMessage")),
			"connections", []object{link("PutMongoRecord", "LogMessage", "failure")}),
		want: []string{"client_service: MongoDBControllerService", "{failure: LogMessage, rejected: LogMessage}", "!hunter22"},
	},
	"GetHTTP and PostHTTP": {
		flow: with(processors(
			part("GetHTTP", "URL", "http://a.example", "Filename", "a.json", "Accept Content-Type", "text/csv"),
			part("PostHTTP", "URL", "http://b.example", "Send as FlowFile", "false", "Compression Level", "6", "Content-Type", "text/csv"), part("LogMessage")),
			"connections", []object{link("GetHTTP", "PostHTTP", "success"), link("PostHTTP", "LogMessage", "failure")}),
		want: []string{"response: GetHTTP filename", "{filename: a.json}", "Accept: text/csv", "http_method: POST", "request_content_encoding: gzip", "no retry: LogMessage", "response: drop"},
	},
	"PostHTTP with packages": {flow: processors(part("PostHTTP", "URL", "http://b.example", "Send as FlowFile", "true")), incomplete: true},
	"Avro": {
		flow: with(processors(part("ConvertCSVToAvro", "Record schema", "${s}", "CSV charset", "utf8", "Lines to skip", "1"), part("ConvertJSONToAvro", "Record schema", "${s}"),
			part("SplitAvro", "Split Strategy", "Record"), part("ConvertAvroToJSON")),
			"connections", []object{link("SplitAvro", "ConvertAvroToJSON", "split"), link("ConvertCSVToAvro", "SplitAvro", "success", "incompatible")}),
		want: []string{"splits: ConvertAvroToJSON", "records_per_split: 1", "array_unless_one", "bad rows: SplitAvro", "lines_to_skip: 1", "compression_format: snappy"},
	},
	"a listener that reads records": {
		flow: services(part("ListenHTTP", "Listening Port", "8080", "record-reader", "CSVReader", "record-writer", "CSVRecordSetWriter"), part("CSVReader"), part("CSVRecordSetWriter")),
		want: []string{"success: ListenHTTP records", "type: ConvertRecord", "127.0.0.1 only"},
	},
	"a registry's snapshot": {
		flow: object{"content": object{"flowSnapshot": object{"flowContents": processors(part("StandardPigeon"), nil)}}}, incomplete: true,
	},
	"the JSON of a whole NiFi": {
		flow: object{
			"rootGroup":         with(processors(with(part("LogMessage", "log-message", "#{a}"), "scheduledState", "ENABLED")), "parameterContextName", "c"),
			"parameterContexts": []object{{"name": "c", "parameters": []object{{"name": "a", "value": "1"}}}},
		},
		want: []string{"state: stopped", "parameter_context: c", "!no value"},
	},
}

func TestTraps(t *testing.T) {
	for name, c := range traps {
		t.Run(name, func(t *testing.T) {
			imported := mustImport(t, definition(c.flow))
			got := roundTrip(t, imported) + imported.Report.Format()
			if expect(t, got, c.want...); imported.Report.Complete == c.incomplete {
				t.Errorf("complete is %t:\n%s", imported.Report.Complete, got)
			}
		})
	}
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTemplate(t *testing.T) {
	if got := roundTrip(t, mustImport(t, fixture(t, "template.xml"))); got != string(fixture(t, "template.yaml")) {
		t.Errorf("got\n%s", got)
	}
}

func TestXMLOfAWholeNiFi(t *testing.T) {
	imported := mustImport(t, fixture(t, "instance.xml"))
	expect(t, roundTrip(t, imported)+imported.Report.Format(),
		"inherits: [Base]", "parameter_context: Production", "{env: SITE_KEY}", "!00ff", "https://#{site}/#{path}", "0 0 6 ? * 1-5", "yield_duration: 5 sec",
		"state: stopped position: [8, 16]", "#aabbcc", "no retry: drop", "count: 1000000000", "expiry: 1 hour", "Disk watch, An old template", "!Cannot be")
}

func TestPrimaryNodeInXML(t *testing.T) {
	for _, setting := range []string{"<executionNode>PRIMARY</executionNode>", "<schedulingStrategy>PRIMARY_NODE_ONLY</schedulingStrategy>"} {
		imported := mustImport(t, []byte("<template><snippet><processors><id>1</id><type>GenerateFlowFile</type><position/><config>"+setting+
			"<bulletinLevel>DEBUG</bulletinLevel></config></processors></snippet><name>t</name></template>"))
		expect(t, roundTrip(t, imported)+imported.Report.Format(), "execution: primary", "Bulletin Level")
	}
}

func TestCron(t *testing.T) {
	for _, c := range []struct {
		text, want string
		quartz     bool
	}{
		{"0 0 6 ? * 1,7", "0 0 6 ? * 0,6", true}, {"0 0/5 * * * ?", "", true}, {"0 0 6 ? * 2/2", "0 0 6 ? * 1/2", true}, {"0 0 6 * * ? 2030", "", true},
		{"0 0 6 ? * 6L", "0 0 6 ? * 5L", true}, {"0 0 6 ? * 6#3", "0 0 6 ? * 5#3", true},
		{"0 0 6 * * 7", "0 0 6 * * 0", false}, {"0 0 6 * * 5-7", "0 0 6 * * 5-6,0", false}, {"@daily", "0 0 0 * * *", false},
	} {
		if got := nifi.Cron(c.text, c.quartz); got != cmp.Or(c.want, c.text) {
			t.Errorf("%s: got %s", c.text, got)
		}
	}
}

// A key that is misspelt in a declaration would do nothing.
func TestDeclarationsNameTheirProperties(t *testing.T) {
	for _, spec := range registry.All() {
		o := spec.NiFi
		if o == nil {
			continue
		}
		if nifi.Lookup(registry, o.Class) != spec {
			t.Errorf("%s has the class %s", spec.Type, o.Class)
		}
		for key := range o.Names {
			if _, err := spec.Property(key); err != nil {
				t.Errorf("%s: %v", key, err)
			}
		}
		for _, key := range o.Own {
			if _, err := spec.Property(key); err != nil && !slices.ContainsFunc(spec.Relationships, func(r component.Relationship) bool { return r.Name == key }) {
				t.Errorf("%s: %v", key, err)
			}
		}
		for key := range o.Yielding {
			if _, err := spec.Property(key); err != nil {
				t.Errorf("%s: %v", key, err)
			}
		}
		for key := range o.Defaults {
			if _, err := spec.Property(key); err != nil && key != "ignore_unknown_fields" {
				t.Errorf("%s: %v", key, err)
			}
		}
		// With nothing set, all that can be wrong is that something is missing.
		bare := processors(part(spec.Type))
		if spec.NewService != nil {
			bare = services(part("PutPigeon", "uses", spec.Type), part(spec.Type))
		}
		imported := mustImport(t, definition(bare))
		roundTrip(t, imported)
		expect(t, imported.Report.Format(nifi.NotHonoured), "!Cannot")
	}
}
