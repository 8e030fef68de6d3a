package json

import (
	"strings"
	"testing"

	"penstock/component/componenttest"
	"penstock/records"
	"penstock/records/internal/recordtest"
)

func TestStartingField(t *testing.T) {
	writer := componenttest.Service(t, Writer, nil).(records.Writer)
	for text, want := range map[string]string{
		`{"note":"\"data\":[","data":[{"a":1},{"a":2}],"meta":{"data":[{"a":9}]}}`: `[{"a":1},{"a":2}]`,
		`{"page":{"database":1,"data" : {"a":{"data":"]"}}}}`:                      `[{"a":{"data":"]"}}]`,
		"{\"data\":[{\"a\":1}]}\n{\"data\":null}\n{\"data\":[{\"a\":2}]}":          `[{"a":1},{"a":2}]`,
		`{"data":[]}`:                      `[]`,
		`{"rows":[{"a":1}]}`:               `has no field "data"`,
		`{"data":"x"}`:                     "neither an array nor an object",
		`{"data":[{"a":1}]`:                "ends before",
		"{\"n\":1,\n\"data\":[\n{\"a\"}]}": "line 3",
	} {
		got, _, err := recordtest.Convert(t, Reader, properties{"starting_field_name": "data"}, writer, text)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestOneRecordStandsAlone(t *testing.T) {
	for want, runs := range map[string][]string{
		`{"a":"},{"}`: {"", `{"a":"},{"}`, ""}, `[{},{}]`: {"{},{}"}, `[{},{},{}]`: {"{}", ",", "{},{}"},
	} {
		var got strings.Builder
		lone := &loneObject{content: &got}
		for _, run := range runs {
			_, _ = lone.Write([]byte(run))
		}
		if err := lone.Close(); err != nil || got.String() != want {
			t.Errorf("%q: got %s, %v", runs, got.String(), err)
		}
	}
}
