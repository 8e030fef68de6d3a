package tryout_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"penstock/component"
	"penstock/connectors/file"
	"penstock/internal/server/servertest"
	"penstock/internal/server/tryout"
	"penstock/records/csv"
	"penstock/sqlproc"
)

type object = map[string]any

const (
	secret = "planted-hunter2"
	sales  = "zip|units\n01234|3\n75001|1\n99999|\n"
	flow   = `
parameters:
  least: 2
  password: {env: TRYOUT_SECRET}
services:
  bars: {type: CSVReader, properties: {value_separator: "|"}}
  commas: {type: CSVReader}
  out: {type: CSVRecordSetWriter}
  towns: {type: ReferenceTable, properties: {file: DIR/towns.csv, record_reader: commas}}
  payroll: {type: ReferenceTable, properties: {file: DIR/payroll.csv, record_reader: commas}}
processors:
  read: {type: GetFile, properties: {input_directory: DIR/in}, routes: {success: [filter, twin]}}
  filter:
    type: QueryRecord
    state: stopped
    properties: &properties
      record_reader: bars
      record_writer: out
      tables: {towns: towns}
      queries:
        big: "select zip, town, units / 2 as half, '${filename}' as file from flowfile join towns using (zip) where units >= #{least}"
    routes: {big: drop}
  twin: {type: QueryRecord, properties: *properties, routes: {big: write}}
  write: {type: PutFile, properties: {directory: DIR/out}}
  blank: {type: QueryRecord, state: stopped}
  imported: {type: QueryRecord, state: stopped, properties: {sql_dialect: nifi}}
`
)

func start(t *testing.T) *servertest.Server {
	t.Setenv("TRYOUT_SECRET", secret)
	dir := t.TempDir()
	for name, text := range map[string]string{"in/sales.csv": sales, "towns.csv": "zip,town\n01234,Ashby\n75001,Paris\n", "payroll.csv": "pay\n" + secret + "\n"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	specs := slices.Concat(sqlproc.Specs, file.Specs, []*component.Spec{csv.Reader, csv.Writer})
	return servertest.Start(t, servertest.Options{Dir: dir, Flow: strings.ReplaceAll(flow, "DIR", dir), Specs: specs})
}

func expect(t *testing.T, reply *servertest.Reply, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := reply.Text(path); got != value {
			t.Errorf("%s is %s, want %s, in %.500s", path, got, value, reply.Body)
		}
	}
}

func TestAQueuedFlowFileGivesWhatTheProcessorGivesAndStaysQueued(t *testing.T) {
	s := start(t)
	var written []byte
	servertest.Eventually(t, "the twin has run", func() bool {
		written, _ = os.ReadFile(filepath.Join(s.Dir, "out", "sales.csv"))
		return written != nil
	})
	connection := s.Live().Now().ByPath("filter").Incoming[0]
	queue, source := s.Live().Repo().Queue(connection.Queues[0]), object{"queueId": connection.UUID}
	first, err := queue.First(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	source["flowFileUuid"] = first[0].File.ID.String()
	expect(t, s.Reader.Post("/penstock/records", object{"source": object{"eventId": first[0].ID}}), map[string]string{"count": "3"})
	_, row, _ := strings.Cut(strings.TrimSpace(string(written)), "\n")
	expect(t, s.Reader.Post("/penstock/query", object{"source": source, "processorId": s.ID("filter")}), map[string]string{
		"routes.0.rows": `[["` + strings.ReplaceAll(row, ",", `","`) + `"]]`, "routes.0.rows.0.1": "Ashby", "tables.0.columns.1.name": "town",
	})
	queries := object{"none": "from flowfile where false", "total": "select sum(units) as n from flowfile"}
	expect(t, s.Reader.Post("/penstock/query", object{"source": source, "processorId": s.ID("filter"), "queries": queries}), map[string]string{
		"routes.#": "2", "routes.0.rows": "[]", "routes.0.columns.0.name": "zip", "routes.1.rows": `[["4"]]`,
	})
	expect(t, s.Reader.Post("/penstock/records", object{"source": source, "offset": 1, "limit": 5}), map[string]string{
		"format": "csv", "count": "3", "rows": `[["75001","1"],["99999",null]]`, "columns": `[{"name":"zip","type":"VARCHAR"},{"name":"units","type":"BIGINT"}]`,
	})
	for processor, half := range map[string]string{"blank": "1.5", "imported": "1"} {
		halve := object{"source": source, "processorId": s.ID(processor), "queries": object{"q": "select units / 2 from flowfile"}}
		expect(t, s.Reader.Post("/penstock/query", halve), map[string]string{"routes.0.rows.0.0": half})
	}
	expression := object{"source": source, "processorId": s.ID("filter"), "expression": "${filename:toUpper()} ${fileSize} #{least}"}
	expect(t, s.Reader.Post("/penstock/expression", expression), map[string]string{"value": fmt.Sprint("SALES.CSV ", len(sales), " 2")})
	if load, _ := queue.Load(); load.Count != 1 {
		t.Errorf("%d queued", load.Count)
	}
	source["flowFileUuid"] = s.ID("filter")
	s.Reader.Do("POST", "/penstock/records", object{"source": source}).Expect(http.StatusNotFound)
}

func TestSamplesAreGuessedBoundedAndExplained(t *testing.T) {
	s := start(t)
	query := func(text, sql string) *servertest.Reply {
		return s.Reader.Post("/penstock/query", object{"source": object{"text": text}, "processorId": s.ID("blank"), "queries": object{"q": sql}, "limit": 1 << 30})
	}
	expect(t, query(`{"a":{"b":[1,2]},"c":"<\n>"}`, "select a.b, c from flowfile"), map[string]string{"format": "json", "routes.0.rows.0.0": "[1,2]", "routes.0.rows.0.1": "<\n>"})
	// The last row makes the column text, so the reading starts again.
	expect(t, query("n\n"+strings.Repeat("1\n", 1_500_000)+"x\n", "from flowfile"), map[string]string{
		"routes.0.count": "1500001", "routes.0.rows.#": "1000", "routes.0.columns.0.type": "VARCHAR",
	})
	if wide := query(sales, "select repeat('é', 100000) from range(500)"); len(wide.Body) > 3<<20 || !strings.Contains(wide.Body, "(200000 bytes in all)") {
		t.Errorf("a reply of %d bytes", len(wide.Body))
	}
	expect(t, query(sales, "select from where"), map[string]string{"problems.0.route": "q", "routes": "[]"})
	query("a,b\n1,2,3\n", "from flowfile").Expect(http.StatusOK, `"error":"line 2`)
	expect(t, s.Reader.Post("/penstock/records", object{"source": object{"text": ""}}), map[string]string{"count": "0", "error": "null"})
	s.Reader.Post("/penstock/expression", object{"expression": "${a:nope()}"}).Expect(http.StatusOK, `"error":"column`)
	s.Reader.Do("POST", "/penstock/records", object{"source": object{"text": strings.Repeat("a", 5<<20)}}).Expect(http.StatusRequestEntityTooLarge)
}

func TestNoSecretOrOtherFileCanBeRead(t *testing.T) {
	s := start(t)
	payroll := filepath.Join(s.Dir, "payroll.csv")
	for _, sql := range []string{
		"select '#{password}'", "select ${literal(#{password})}", "select getenv('TRYOUT_SECRET')", "from payroll",
		"from '" + payroll + "'", "from read_csv('" + payroll + "')", "from read_text('" + payroll + "')",
	} {
		reply := s.Reader.Post("/penstock/query", object{"source": object{"text": sales}, "processorId": s.ID("filter"), "queries": object{"q": sql}})
		if strings.Contains(reply.Body, secret) || reply.At("routes.#") != 0 {
			t.Errorf("%s: %s", sql, reply.Body)
		}
	}
	for _, expression := range []string{"#{password}", "${literal(#{password}):length()}", "${TRYOUT_SECRET}", "${a:evaluateELString()}"} {
		reply := s.Reader.Post("/penstock/expression", object{"processorId": s.ID("filter"), "expression": expression, "attributes": object{"a": "${TRYOUT_SECRET}"}})
		if strings.Contains(reply.Body, secret) || reply.Text("value") != "" {
			t.Errorf("%s: %s", expression, reply.Body)
		}
	}
	other := object{"source": object{"text": sales}, "processorId": s.ID("filter"), "queries": object{"q": "from p"}, "properties": object{"tables.p": "payroll"}}
	s.Reader.Do("POST", "/penstock/query", other).Expect(http.StatusForbidden)
	s.Admin.Post("/penstock/query", other).Expect(http.StatusOK, secret)
}

func TestAnEndlessQueryIsStoppedAndGivesUpItsTurn(t *testing.T) {
	s := start(t)
	try := func(sql string) *servertest.Reply {
		return s.Reader.Do("POST", "/penstock/query", object{"source": object{"text": sales}, "queries": object{"q": sql}})
	}
	usual := *tryout.TimeLimit
	defer func() { *tryout.TimeLimit = usual }()
	*tryout.TimeLimit = 500 * time.Millisecond
	for range 2 {
		try("select sum(hash(range)) from range(1000000000000)").Expect(http.StatusUnprocessableEntity, "was stopped")
	}
	*tryout.TimeLimit = usual
	try("from flowfile").Expect(http.StatusOK, "75001")
}
