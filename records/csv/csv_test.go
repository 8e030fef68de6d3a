package csv

import (
	stdcsv "encoding/csv"
	stdjson "encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"penstock/component/componenttest"
	"penstock/records"
	"penstock/records/internal/recordtest"
	"penstock/records/json"
)

type properties = componenttest.Properties

func toJSON(t testing.TB, text string, p properties) (string, *records.Schema, error) {
	t.Helper()
	return recordtest.Convert(t, Reader, p, componenttest.Service(t, json.Writer, nil).(records.Writer), text)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = `[{"a":1,"b":"é"},{"a":2,"b":null}]`
	for name, c := range map[string]struct {
		text string
		properties
	}{
		"plain":              {"a,b\n1,é\n2,\n", nil},
		"no final line end":  {"a,b\n1,é\n2,", nil},
		"CRLF":               {"a,b\r\n1,é\r\n2,\r\n", nil},
		"CR":                 {"a,b\r1,é\r2,\r", nil},
		"blank lines":        {"\n\na,b\n\n1,é\n  \n2,\n\n", nil},
		"semicolons":         {"a;b\n1;é\n2;\n", nil},
		"tabs":               {"a\tb\n1\té\n2\t\n", nil},
		"bars":               {"a|b\n1|é\n2|\n", nil},
		"sep line":           {"sep=:\r\na:b\r\n1:é\r\n2:\r\n", nil},
		"padded":             {" a , b\n 1 ,\té  \n2,   \n", nil},
		"all quoted":         {"\"a\", \"b\"\n\"1\", \"é\" \n\"2\",\"\"\n", nil},
		"trailing separator": {"a,b\n1,é,\n2,,,\n", nil},
		"unused columns":     {"a,b,,\n1,é,,\n2,,,\n", nil},
		"UTF-8 mark":         {"\uFEFFa,b\n1,é\n2,\n", nil},
		"UTF-16":             {"\xff\xfea\x00,\x00b\x00\n\x001\x00,\x00\xe9\x00\n\x002\x00,\x00", nil},
		"Windows-1252":       {"a,b\n1,\xe9\n2,\n", properties{"character_set": "windows-1252"}},
		"long separator":     {"a||b\n1||é\n2||\n", properties{"value_separator": "||"}},
		"comments":           {"# it's \"here\na,b\n1,é\n#\"\n2,\n", properties{"comment_marker": "#"}},
		"null string":        {"a,b\n1,é\n2,NULL\n", properties{"null_string": "NULL"}},
		"other quote":        {"a,b\n'1','é'\n2,\n", properties{"quote_character": "'"}},
	} {
		if got, _, err := toJSON(t, c.text, c.properties); got != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		text, want string
		properties
	}{
		{"a,b\nC:\\new\\table,5\" disk\n", `[{"a":"C:\\new\\table","b":"5\" disk"}]`, nil},
		{"a,b\n\" x,\"\"y\"\"\r\nz \",1\n", `[{"a":" x,\"y\"\r\nz ","b":1}]`, nil},
		{"a,a,,A\n1,2,3,4\n", `[{"a":1,"a_2":2,"column_3":3,"A":4}]`, nil},
		{"\"x,y,z\";b\n1,5;2\n", `[{"x,y,z":1.5,"b":2}]`, nil},
		{"a,b\n\"\",\"\"\n", `[{"a":null,"b":null}]`, nil},
		{"a,b\n", `[]`, nil},
		{"", `[]`, nil},
		{"a,b\n x ,1\n", `[{"a":" x ","b":1}]`, properties{"trim_fields": "false"}},
		{"1,2\n", `[{"column_1":1,"column_2":2}]`, properties{"treat_first_line_as_header": "false"}},
		{"a\n1\n", `[{"a":"1"}]`, properties{"schema_access_strategy": "csv-header-derived"}},
		{"a,b\nx\\,y\\n,\"\\\"\\q\"\n", `[{"a":"x,y\n","b":"\"\\q"}]`, properties{"escape_character": `\`}},
	} {
		if got, _, err := toJSON(t, c.text, c.properties); got != c.want {
			t.Errorf("%q: got %s, %v", c.text, got, err)
		}
	}
}

func TestInferredTypesHoldEveryValue(t *testing.T) {
	for values, want := range map[string]string{
		"1 -2 0":                        "int64",
		"9223372036854775807":           "int64",
		"9223372036854775808":           "decimal(38, 0)",
		"12345678901234567890 1":        "decimal(38, 0)",
		"883 115.5":                     "decimal(38, 1)",
		"12345678.91 -0.5":              "decimal(38, 2)",
		"0.30000000000000004 1":         "float64",
		"0.12345678901234567890123":     "decimal(38, 23)",
		"1e-7 2.5":                      "float64",
		"1e400":                         "utf8",
		"1e5 12345678901234567890123":   "utf8",
		strings.Repeat("12345678", 5):   "utf8",
		"01234 5":                       "utf8",
		"-01":                           "utf8",
		"+33612345678":                  "utf8",
		"1. 2":                          "utf8",
		".5":                            "utf8",
		"1.2.3":                         "utf8",
		"-":                             "utf8",
		"TRUE false":                    "bool",
		"true 1":                        "utf8",
		"2020-01-02 1/15/1999":          "utf8",
		`""`:                            "null",
		strings.Repeat("1 ", 9e4) + "x": "utf8",
	} {
		_, schema, err := toJSON(t, "v\n"+strings.ReplaceAll(values, " ", "\n"), nil)
		if err != nil || schema.Fields[0].Arrow().String() != want {
			t.Errorf("%.40s: got %s, %v; want %s", values, schema, err, want)
		}
	}
}

func TestBadInputSaysWhereAndWhy(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n3\n":                "line 3, column 2 (b): the row ends after 1 of its 2 fields",
		"a,b\r\n1,2,3\r\n":             "line 2, column 3: the row has more than the 2 fields",
		"a,b\n\"\"\"x\ny\",2\n1,\"2\n": "line 4, column 2 (b): this quote is never closed",
		"a,b\n\"x\"y,2\n":              "line 2, column 1 (a): there is text after the closing quote",
		"a,b\n1,2\n1,caf\xe9\n":        "line 3, column 6: these bytes are not text in the reader's character_set",
		"a,b;c\n1,2;3\n":               "line 1, column 1: the first line has more than one likely separator; set value_separator",
		"Sales report\na;b\nx;y\n":     "line 2, column 2: the row has a separator but the header has one name",
		"Sales report;;\na;b;c\n":      "set lines_to_skip for a title",
		"a\x00,\x00b\x00\n\x00":        "set character_set to UTF-16LE",
		strings.Repeat("a,", 20000):    "the limit is 16384",
	} {
		if _, _, err := toJSON(t, text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func survey(t *testing.T, content io.Reader) error {
	scanner := records.NewScanner(componenttest.Service(t, Reader, nil).(records.Reader))
	_, err := scanner.Survey(t.Context(), records.Source{Open: func() (io.ReadCloser, error) { return io.NopCloser(content), nil }})
	return err
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestErrorsFarIntoAContent(t *testing.T) {
	good := "a,b\n" + strings.Repeat("1,\"x\ny\"\n", 200_000)
	if err := survey(t, strings.NewReader(good+"1\n"+good)); err == nil || !strings.HasPrefix(err.Error(), "line 400002, column 2") {
		t.Errorf("got %v", err)
	}
	if err := survey(t, io.MultiReader(strings.NewReader(good+`1,"`), endless{})); err == nil ||
		!strings.HasPrefix(err.Error(), "line 400002, column 1: the record that starts here is longer than the limit of 32 MB") {
		t.Errorf("got %v", err)
	}
}

func TestWriter(t *testing.T) {
	const input = "n,t\n1.50,\"a,\"\"b\"\"\"\n,\" é\"\n2,NULL\n"
	for _, c := range []struct {
		want string
		properties
	}{
		{input, nil},
		{"n\tt\r\n1.50\t\"a,\"\"b\"\"\"\r\n\t\" é\"\r\n2\tNULL\r\n", properties{"value_separator": `\t`, "record_separator": `\r\n`}},
		{"\"n\",\"t\"\n\"1.50\",\"a,\"\"b\"\"\"\n,\" é\"\n\"2\",\"NULL\"\n", properties{"quote_mode": "ALL"}},
		{"1.50,\"a,\"\"b\"\"\"\n,\" é\"\n2,\"NULL\"\n", properties{"quote_mode": "non_numeric", "include_header_line": "false"}},
		{"n;t;\n1.50;a,\"b\";\n; é;\n2;NULL;\n", properties{"quote_mode": "none", "value_separator": ";", "include_trailing_delimiter": "true"}},
		{"n,t\n1.50,'a,\"b\"'\nNULL,' \xe9'\n2,'NULL'\n", properties{"null_string": "NULL", "quote_character": "'", "character_set": "ISO-8859-1"}},
		{"error: field t: \"a,\\\"b\\\"\" holds a separator", properties{"quote_mode": "none"}},
		{"error: a value has a character that the writer's character_set lacks", properties{"character_set": "US-ASCII"}},
	} {
		got, _, err := recordtest.Convert(t, Reader, nil, componenttest.Service(t, Writer, c.properties).(records.Writer), input)
		if got != c.want && !strings.HasPrefix(fmt.Sprint("error: ", err), c.want) {
			t.Errorf("%v: got %q, %v", c.properties, got, err)
		}
	}
	wide, _, _ := recordtest.Convert(t, Reader, nil, componenttest.Service(t, Writer, properties{"character_set": "UTF-16"}).(records.Writer), input)
	if back, _, err := recordtest.Convert(t, Reader, nil, componenttest.Service(t, Writer, nil).(records.Writer), wide); back != input {
		t.Errorf("through UTF-16: got %q, %v", back, err)
	}
}

// checkText compares the fast path with the plain one, the writer with the reader, and both with encoding/csv.
func checkText(t *testing.T, body string) {
	text := "a,b\n" + body
	// encoding/csv knows neither titles nor other spellings.
	toJSON := func(t *testing.T, text string, p properties) (string, *records.Schema, error) {
		settled := properties{"infer_spellings": "false", "lines_to_skip": "0"}
		maps.Copy(settled, p)
		return toJSON(t, text, settled)
	}
	checkSifting(t, text)
	checkRegular(t, body)
	fast, _, err := toJSON(t, text, nil)
	plain, _, plainErr := toJSON(t, text, properties{"comment_marker": "~"})
	if !strings.Contains(text, "~") && (fast != plain || fmt.Sprint(err) != fmt.Sprint(plainErr)) {
		t.Fatalf("%q: fast %s, %v; plain %s, %v", text, fast, err, plain, plainErr)
	}
	if err != nil && strings.Contains(err.Error(), "is not a value of type") || err == nil && !stdjson.Valid([]byte(fast)) {
		t.Fatalf("%q: %s, %v", text, fast, err)
	}
	if written, _, err := recordtest.Convert(t, Reader, properties{"infer_spellings": "false", "lines_to_skip": "0"}, componenttest.Service(t, Writer, nil).(records.Writer), text); err == nil {
		if again, _, err := toJSON(t, written, nil); again != fast {
			t.Fatalf("%q was written as %q, which reads as %s, %v", text, written, again, err)
		}
	}

	want, err := stdcsv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || strings.Contains(text, "\r") || !utf8.ValidString(text) {
		return
	}
	got, _, err := toJSON(t, text, properties{"trim_fields": "false", "schema_access_strategy": "csv-header-derived"})
	var rows []struct{ A, B string }
	// A row of bare separators is skipped, and only its quotes tell a record of nulls from one.
	unmarshalErr := stdjson.Unmarshal([]byte(got), &rows)
	rows = slices.DeleteFunc(rows, func(row struct{ A, B string }) bool { return row.A+row.B == "" })
	want = slices.DeleteFunc(want, func(row []string) bool { return row[0]+row[1] == "" })
	if err != nil || unmarshalErr != nil ||
		!slices.EqualFunc(rows, want[1:], func(row struct{ A, B string }, want []string) bool { return row.A == want[0] && row.B == want[1] }) {
		t.Fatalf("%q: got %s, %v; encoding/csv has %q", text, got, err, want)
	}
}

func TestRandomText(t *testing.T) {
	fields := []string{"", "1", "-2.50", "1e3", "true", " x ", "é", `"a,b"`, `""`, "\"l\n\"\"m\"", "007", strings.Repeat("9", 70), `5"`, `"`}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 3))
		var body strings.Builder
		for range random.IntN(30) {
			pick := func() string { return fields[random.IntN(1+int(seed)%len(fields))] }
			body.WriteString(pick() + "," + pick() + []string{"\n", "\n\n", "\r\n"}[random.IntN(2+int(seed%2))])
		}
		checkText(t, body.String())
	}
}

func FuzzReader(f *testing.F) {
	f.Add("1,\"a\"\"\nb\"\n -2.5 ,true\r\n")
	f.Fuzz(checkText)
}
