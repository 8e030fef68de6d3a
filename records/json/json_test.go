package json

import (
	stdjson "encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"penstock/component/componenttest"
	"penstock/records"
	"penstock/records/internal/recordtest"
)

type properties = componenttest.Properties

func rewrite(t testing.TB, text string, p properties) (string, *records.Schema, error) {
	t.Helper()
	return recordtest.Convert(t, Reader, nil, componenttest.Service(t, Writer, p).(records.Writer), text)
}

func TestLayouts(t *testing.T) {
	const a, b = `{"n":1.50,"o":{"k":[1,"}\n{"]}}`, `{"n":12345678901234567890,"o":null}`
	for _, text := range []string{
		"[" + a + "," + b + "]", a + "\n" + b + "\n", a + "\r\n\r\n" + b, a + b, "\uFEFF[" + a + "]\n[]\n[" + b + "]",
		"[\n {\n  \"n\" : 1.50,\n  \"o\": {\"k\": [ 1, \"}\\n{\" ]}\n } ,\n {\"n\":12345678901234567890}\n]\n",
	} {
		if got, _, err := rewrite(t, text, nil); got != "["+a+","+b+"]" {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestInference(t *testing.T) {
	for text, want := range map[string]string{
		`{"v":1}{"v":2.5}{}`:                   "decimal(38, 1)",
		`{"v":"1"}`:                            "utf8",
		`{"v":1}{"v":"x"}`:                     "utf8",
		`{"v":null}`:                           "null",
		`{"v":[]}{"v":[true,null]}`:            "list<item: bool, nullable>",
		`{"v":{"a":1}}{"v":{"b":[1],"a":1e3}}`: "struct<a: float64 nullable, b: list<item: int64, nullable> nullable>",
	} {
		if _, schema, err := rewrite(t, text, nil); err != nil || schema.Fields[0].Arrow().String() != want {
			t.Errorf("%s: got %s, %v", text, schema.Fields[0].Arrow(), err)
		}
	}
}

func TestWriter(t *testing.T) {
	const input = `{"a":"\u00e9\u0001\ud83d\ude00","b":{"c":null,"d":[null]}} {"a":null}`
	for want, p := range map[string]properties{
		"{\"a\":\"é\\u0001😀\",\"b\":{\"c\":null,\"d\":[null]}}\n{\"a\":null,\"b\":null}\n":                               {"output_grouping": "One Line Per Object"},
		`[{"a":"é\u0001😀","b":{"d":[null]}},{}]`:                                                                         {"suppress_null_values": "always-suppress"},
		"[\n  {\n    \"a\": \"é\\u0001😀\",\n    \"b\": {\n      \"d\": [\n        null\n      ]\n    }\n  },\n  {}\n]\n": {"pretty_print_json": "true", "suppress-nulls": "always_suppress"},
	} {
		if got, _, err := rewrite(t, input, p); got != want {
			t.Errorf("%v: got %q, %v", p, got, err)
		}
	}
}

func TestBadInputSaysWhereAndWhy(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\":1}\n{\"é\":tru}":            `line 2, column 6: expected a JSON value but found 't'`,
		`[{"a":1},2]`:                       "line 1, column 10: expected a record (a JSON object)",
		`[{"a":1},]`:                        "expected a record",
		`[{"a":1}`:                          "is the file complete?",
		`{"a":1,}`:                          "expected a key in double quotes",
		`{"a":01}`:                          "expected ',' or '}'",
		`{"a":1,"a":2}`:                     `has the key "a" twice`,
		`{"a":{"b":1,"b":2}}`:               `has the key "b" twice`,
		`{"a":"\ud83d"}`:                    "a surrogate needs its pair",
		"{\"a\":\"x\n\"}":                   "requires to be escaped",
		`{"a":` + strings.Repeat("[", 5000): "deeper than the limit of 100",
		"{\"a\":\"\xff\"}":                  "character_set",
	} {
		if _, _, err := rewrite(t, text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func decode(text string) (rows []map[string]any, err error) {
	decoder := stdjson.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&rows)
	for _, row := range rows {
		for key, value := range row {
			if value == nil {
				delete(row, key)
			}
		}
	}
	return rows, err
}

// checkText compares the reader with encoding/json.
func checkText(t *testing.T, text string) {
	got, _, err := rewrite(t, text, nil)
	if sifted, siftErr := recordtest.Sift(t, Reader, nil, text); err == nil && (siftErr != nil || len(sifted.Bad) > 0) {
		t.Fatalf("%q is good, but sifting gives %v, %v", text, sifted, siftErr)
	}
	if err == nil && !stdjson.Valid([]byte(got)) {
		t.Fatalf("%q became %s", text, got)
	}
	want, wantErr := decode(text)
	if wantErr != nil || !stdjson.Valid([]byte(text)) || !utf8.ValidString(text) {
		if rest := strings.TrimSpace(text); err == nil && strings.HasPrefix(rest, "[") && strings.Count(rest, "]") == 1 && strings.HasSuffix(rest, "]") {
			t.Fatalf("%q is not valid, but became %s", text, got)
		}
		return
	}
	for _, deliberate := range []string{"twice", "surrogate", "limit", "expected a record"} {
		if err != nil && strings.Contains(err.Error(), deliberate) {
			return
		}
	}
	if rows, _ := decode(got); err != nil || !reflect.DeepEqual(rows, want) {
		t.Fatalf("%q became %s, %v", text, got, err)
	}
}

func randomValue(random *rand.Rand, depth int, object bool) string {
	if kind := random.IntN(6); !object && (depth == 0 || kind > 1) {
		return []string{"null", "true", "-0", "1.50", "1e-3", "123456789012345678901", `""`, `"a\"\\\n"`, `"a long é string"`}[random.IntN(9)]
	} else if !object && kind == 0 {
		return "[ " + randomValue(random, depth-1, false) + "," + randomValue(random, depth-1, false) + "]"
	}
	var members []string
	for _, key := range random.Perm(4)[random.IntN(5):] {
		members = append(members, fmt.Sprintf(`"k%d"%s:%s`, key, strings.Repeat(" ", random.IntN(2)), randomValue(random, depth-1, false)))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestRandomText(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 4))
		var objects []string
		for range random.IntN(12) {
			objects = append(objects, randomValue(random, 3, true))
		}
		array := "[" + strings.Join(objects, ",\n") + "]"
		checkText(t, array)
		want, _, _ := rewrite(t, array, nil)
		if got, _, err := rewrite(t, strings.Join(objects, "\n"), nil); got != want {
			t.Fatalf("seed %d: lines give %s, %v", seed, got, err)
		}
	}
}

// Records that repeat the keys of the first take the fast path, which must accept and refuse what encoding/json does.
func TestRepeatedKeys(t *testing.T) {
	values := strings.Fields(`0 7 10 0.5 1234567 12345678 12345.6 123456.7 1.5e3 -1 null "" "seven.." "eight..." "é" "a\"b" "a-much-longer-string" [1]
		01 1. .5 1.2.3 1e 1x "a "\x" 1,"a":2`)
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 6))
		pick := func() string { return values[random.IntN(18+random.IntN(2)*random.IntN(10))] }
		var objects []string
		for range 3 {
			objects = append(objects, fmt.Sprintf(`{"a":%s,"twelve bytes":%s,"thirteen byte": %s}`, pick(), pick(), pick()))
		}
		array := "[" + strings.Join(objects, ",") + "]"
		checkText(t, array[:len(array)-random.IntN(2)*random.IntN(2)*random.IntN(40)])
	}
}

func FuzzReader(f *testing.F) {
	f.Add(`[{"a":1.5,"b":{"c":[true,null,"\u00e9"]}},{"b":2}]`)
	f.Add("{\"a\":1}\n{\"a\":\"x\"}\n")
	f.Fuzz(checkText)
}

func TestBadRows(t *testing.T) {
	for _, c := range []struct {
		text string
		good int
		bad  string
	}{
		{"{\"a\":1}\n{\"a\":\n{\"a\":2}\r\n[INFO] x\r\n{\"a\":\"x}\n7\n{\"a\":3}\n{\"a\"", 3, `2 {"a":|4 [INFO] x|5 {"a":"x}|6 7|8 {"a"|`},
		{"{\n \"a\": tru,\n \"b\": {\n  \"a\": 1\n }\n}\n{\n \"a\": 1\n}\n", 1, "1 {\n \"a\": tru,\n \"b\": {\n  \"a\": 1\n }\n}|"},
		{"[{\"a\":1},\n5,{\"a\":1,\"a\":2},{}]", 2, `2 5|2 {"a":1,"a":2}|`},
	} {
		sifted, err := recordtest.Sift(t, Reader, nil, c.text)
		if err != nil || sifted.Len() != c.good || recordtest.ListBad(sifted) != c.bad {
			t.Errorf("%q: %d good, bad %q, %v", c.text, sifted.Len(), recordtest.ListBad(sifted), err)
		}
	}
	if _, err := recordtest.Sift(t, Reader, nil, `[{"a":1},{"a":,{"a":2}]`); err == nil {
		t.Error("no record after bad syntax in an array can be trusted")
	}
}

func TestSiftingDoesNotDependOnBlocks(t *testing.T) {
	lines := []string{`{"a":1}`, `{"a":1}`, `{"b":{"c":2}}`, `{"a":`, `{"a":[`, `}`, `{"a":"x`, ` {}`, `oops`, `[x]`, "{\"a\":\n{}}", ""}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 5))
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(lines[random.IntN(len(lines))] + "\n")
		}
		if _, err := recordtest.Sift(t, Reader, nil, text.String()); err != nil {
			t.Fatalf("%q: %v", text.String(), err)
		}
	}
}
