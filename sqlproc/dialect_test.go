package sqlproc

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/records/csv"
	"penstock/records/json"
)

// answered is a line of testdata/nifi/answers.jsonl. Unless it has a Note, the outcome is that of NiFi 2.6.0.
type answered struct {
	Input, SQL, Note string
	Columns          []string
	Rows             [][]any
	Ordered, Fails   bool
}

func readAnswers(t testing.TB) (cases []answered) {
	data, err := os.ReadFile("testdata/nifi/answers.jsonl")
	for lines := stdjson.NewDecoder(bytes.NewReader(data)); err == nil && lines.More(); {
		cases = append(cases, answered{})
		err = lines.Decode(&cases[len(cases)-1])
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

// runNiFi runs the cases, which share an input, as the queries of one processor, on two copies of that input.
func runNiFi(t *testing.T, cases []answered) (*componenttest.Runner, error) {
	patterns := properties{"date_format": "yyyy-MM-dd", "time_format": "HH:mm:ss", "timestamp_format": "yyyy-MM-dd HH:mm:ss"}
	queries := map[string]string{}
	for i, c := range cases {
		queries["q"+strconv.Itoa(i)] = c.SQL
	}
	p := properties{
		"record_reader": componenttest.Service(t, json.Reader, nil), "record_writer": componenttest.Service(t, json.Writer, patterns),
		dialectKey: "nifi", "queries": queries,
	}
	if filepath.Ext(cases[0].Input) == ".csv" {
		p["record_reader"] = componenttest.Service(t, csv.Reader, patterns)
	}
	if _, err := componenttest.Configure(QueryRecord, p); err != nil {
		return nil, err
	}
	data, err := os.ReadFile("testdata/nifi/" + cases[0].Input)
	if err != nil {
		t.Fatal(err)
	}
	r := componenttest.New(t, QueryRecord, p)
	r.Enqueue(string(data))
	r.Enqueue(string(data))
	r.Run()
	if failed := r.Collect(component.Failure); len(failed) > 0 {
		return nil, fmt.Errorf("%s", failed[0].Get(component.AttrErrorMessage))
	}
	return r, nil
}

// spell gives a row with its fractions to ten digits.
func spell(columns []string, cells []any) (row string) {
	for i, cell := range cells {
		if number, ok := cell.(float64); ok && number != float64(int64(number)) {
			cell = stdjson.Number(strconv.FormatFloat(number, 'g', 10, 64))
		} else if ok {
			cell = int64(number)
		}
		text, _ := stdjson.Marshal(cell)
		row += fmt.Sprintf("%s=%s ", columns[i], text)
	}
	return row
}

func spellResult(t *testing.T, result string) (rows []string) {
	var objects []stdjson.RawMessage
	if err := stdjson.Unmarshal([]byte(result), &objects); err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		members, row := stdjson.NewDecoder(bytes.NewReader(object)), ""
		for _, _ = members.Token(); members.More(); {
			var cell any
			name, _ := members.Token()
			_ = members.Decode(&cell) // it was valid above
			row += spell([]string{name.(string)}, []any{cell})
		}
		rows = append(rows, row)
	}
	return rows
}

func TestNiFiDialectGivesTheRecordedAnswers(t *testing.T) {
	t.Parallel()
	byInput := map[string][]answered{}
	for _, c := range readAnswers(t) {
		if !c.Fails {
			byInput[c.Input] = append(byInput[c.Input], c)
		} else if _, err := runNiFi(t, []answered{c}); err == nil || strings.Contains(err.Error(), "panic") {
			t.Errorf("%s: got %v, want a refusal or a failure", c.SQL, err)
		}
	}
	for _, all := range byInput {
		for cases := range slices.Chunk(all, 100) {
			r, err := runNiFi(t, cases)
			if err != nil {
				t.Fatalf("counting from %s: %v", cases[0].SQL, err)
			}
			for i, c := range cases {
				var want []string
				for _, row := range c.Rows {
					want = append(want, spell(c.Columns, row))
				}
				results := r.Collect("q" + strconv.Itoa(i))
				got := spellResult(t, results[0].Data)
				if !c.Ordered {
					slices.Sort(got)
					slices.Sort(want)
				}
				if !slices.Equal(got, want) || results[1].Data != results[0].Data {
					t.Errorf("%s:\ngot  %q\nwant %q", c.SQL, got, want)
				}
			}
		}
	}
}

func newNiFiQuery(t *testing.T, sql string, more properties) *componenttest.Runner {
	t.Helper()
	p := properties{dialectKey: "nifi", "queries": map[string]string{"q": sql}}
	for key, value := range more {
		p[key] = value
	}
	return newRunner(t, QueryRecord, "csv>csv", p)
}

func TestNiFiDialectFollowsTheTypesOfEachFlowFileInABatch(t *testing.T) {
	// Only a row-wise query can route unmatched records.
	r := newNiFiQuery(t, "SELECT *, n / 2 FROM FLOWFILE WHERE n / 1 > 0", properties{unmatchedKey: "true"})
	for _, input := range []string{"n\n7\n-1\n", "n\n7\n0.50\n", "n,m\n07,x\n", "n\n9\n"} {
		r.Enqueue(input)
	}
	r.Run()
	r.Expect("q", "n,EXPR$1\n7,3\n", "n,EXPR$1\n7,3.5\n0.50,0.25\n", "n,m,EXPR$2\n07,x,3\n", "n,EXPR$1\n9,4\n")
	r.Expect(unmatched, "n\n-1\n", "n\n", "n,m\n", "n\n")
}

func TestNiFiDialectFollowsATypeThatWidensLateInALargeFlowFile(t *testing.T) {
	const rows = 600_000
	r := newNiFiQuery(t, "SELECT n / 2 AS half FROM FLOWFILE", nil)
	r.Enqueue("n,filler\n" + strings.Repeat("7,some text\n", rows) + "0.5,x\n")
	if got := outcome(r); got != "half\n"+strings.Repeat("3.5\n", rows)+"0.25\n" {
		t.Errorf("got %.80q", got)
	}
}

func TestNiFiDialectOnAttributesCodesAndLargeNumbers(t *testing.T) {
	const hostile = "x' OR '1' = '1"
	for sql, want := range map[string]string{
		"SELECT n / ${two} AS h FROM FLOWFILE WHERE n > ${two}":                      "h\n3\n",
		"SELECT ${column} FROM FLOWFILE ORDER BY ${column} DESC LIMIT ${two}":        "n\n7\n2\n",
		`SELECT AVG(${column}), MAX("${column}") / 2 AS ${column} FROM FLOWFILE`:     "EXPR$0,n\n4,3\n",
		"SELECT SUBSTRING(zip, ${two}) AS z FROM FLOWFILE WHERE ${column} IN (7, 8)": "z\n10\n",
		"SELECT n FROM FLOWFILE WHERE ${column} = 7":                                 "n\n7\n",
		"SELECT n FROM FLOWFILE WHERE s = '${hostile}' OR s = ${hostile}":            "n\n",
		"SELECT n FROM FLOWFILE WHERE n > ${hostile}":                                "error: ",
		"SELECT DATE '${day}' + INTERVAL '${two}' DAY AS d":                          "d\n2024-03-01\n",
		"SELECT n / attribute('two') AS h FROM FLOWFILE":                             "h\n3\n1\n",
		"SELECT zip, zip + 1 AS z, 'z' || zip AS s FROM FLOWFILE ORDER BY zip":       "zip,z,s\n9,10,z9\n010,11,z010\n",
		"SELECT MAX(zip) AS z FROM FLOWFILE WHERE zip = '010' OR zip = 9":            "z\n010\n",
		"SELECT n * 2000000000 * 2 AS n, 2000000000 * 2 AS m FROM FLOWFILE":          "n,m\n28000000000,4000000000\n8000000000,4000000000\n",
		"SELECT CAST(n * 2000000000 AS INT) FROM FLOWFILE":                           "error: ",
	} {
		r := newNiFiQuery(t, sql, nil)
		r.Enqueue("n,s,zip\n7,a,010\n2,b,9\n", "two", "2", "column", "n", "hostile", hostile, "day", "2024-02-28")
		if got := outcome(r); got != want && (want != "error: " || !strings.HasPrefix(got, want)) {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestNiFiDialectJoinsReferenceTables(t *testing.T) {
	file := filepath.Join(t.TempDir(), "zones.csv")
	if err := os.WriteFile(file, []byte("zip,size\n010,5\nX7,9\n9,3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	zones := componenttest.Service(t, ReferenceTable, properties{"file": file, "record_reader": componenttest.Service(t, csv.Reader, nil)})
	for sql, want := range map[string]string{
		"SELECT f.n, z.size / 2 FROM FLOWFILE f JOIN zones z ON f.zip = z.zip": "n,EXPR$1\n7,2\n2,1\n",
		"SELECT * FROM FLOWFILE f JOIN zones z ON f.zip = z.zip":               "n,zip,zip0,size\n7,010,010,5\n2,9,9,3\n",
		"SELECT * FROM FLOWFILE JOIN zones USING (zip)":                        "zip,n,size\n010,7,5\n9,2,3\n",
		"SELECT n FROM FLOWFILE WHERE zip IN (SELECT zip FROM zones)":          "n\n7\n2\n",
	} {
		r := newNiFiQuery(t, sql, properties{"tables": properties{"zones": zones}, unmatchedKey: "true"})
		r.Enqueue("n,zip\n7,010\n2,9\n3,10\n")
		if got := outcome(r); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestNiFiDialectRefusesWhatItDoesNotKnow(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT LENGTH(s) FROM FLOWFILE":              "no function LENGTH",
		"SELECT penstock_number(s, '') FROM FLOWFILE": "no function PENSTOCK_NUMBER",
		"SELECT * FROM read_csv('x')":                 `finds "("`,
		`SELECT * FROM "in.csv"`:                      "cannot read files",
		"SELECT 1; SELECT 2":                          "the end of the query",
		"SELECT 1 // it's \n ${v} '":                  `finds "/"`,
		"SELECT 1 /* /* */, ${v} -- */":               "/* inside it",
		"SELECT user FROM FLOWFILE":                   `write "user"`,
		"${sql}":                                      "expects SELECT",
		"SELECT RPATH(a, '/b[') FROM FLOWFILE":        "the path /b[",
		"SELECT JSON_VALUE(a, '$..b') FROM FLOWFILE":  "only names and indexes",
		"SELECT " + strings.Repeat("(", 5000) + "1":   "nested too deeply",
		"SELECT 1" + strings.Repeat(" / (1 + 1)", 60): "too complex",
	} {
		_, err := componenttest.Configure(QueryRecord, properties{"record_reader": 1, "record_writer": 1, dialectKey: "nifi", "queries": map[string]string{"q": sql}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", sql, err, want)
		}
	}
}
