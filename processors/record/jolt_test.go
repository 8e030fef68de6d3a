package record

import (
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/records"
	"penstock/records/json"
)

func TestJoltTransformRecord(t *testing.T) {
	for _, c := range []struct{ name, formats, operation, spec, content, want string }{
		{"spelling is kept", "csv>csv", "shift", `{"a":"x","*":"&"}`, "a,b,c\n12.50,007,TRUE", "x,b,c\n12.50,007,TRUE"},
		{"as is that of nested keys", "json>json", "shift", `{"*":"&"}`, `{"o":{"\u00e9\/":1}}`, `{"o":{"\u00e9\/":1}}`},
		{"later fields are kept", "json>csv", "shift", `{"v":"@(1,k)"}`, `{"k":"a","v":1} {"k":"b","v":"x"}`, "a,b\n1,\n,x"},
		{"an array is several records", "json>json", "shift", `{"items":{"*":{"@":"[&].n","@(2,id)":"[&].id"}}}`, `{"id":7,"items":[1,2]} {"id":8}`, `{"n":1,"id":7}` + "\n" + `{"n":2,"id":7}`},
		{"absent is not null", "json>json", "modify_define", `{"b":5}`, `{"a":1} {"a":2,"b":null}`, `{"a":1,"b":5}` + "\n" + `{"a":2,"b":null}`},
		{"an attribute is data", "json>json", "default", `{"b":"${trick}"}`, `{"a":1}`, `{"a":1,"b":"\",\"c\":\""}`},
		{"a scalar is no record", "json>json", "shift", `{"a":""}`, `{"a":1}`, "error: record 1: the specification gives a number, 1, where a record needs an object"},
		{"no records", "json>json", "sort", ``, `[]`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRunner(t, JoltTransformRecord, c.formats, properties{"jolt_transform": c.operation, "jolt_specification": c.spec})
			r.Enqueue(c.content, "trick", `","c":"`)
			expectOutcome(t, r, c.want)
		})
	}
}

func TestJoltKeepsTypesAndTheOriginal(t *testing.T) {
	r := newRunner(t, JoltTransformRecord, "json>csv", properties{
		"record_reader": statedJSON(t), "jolt_transform": "shift", "jolt_specification": `{"day":"when","to":"to"}`,
	})
	r.Enqueue(sale)
	schema := carriedSchema(t, onlyResult(t, r))
	if schema.Fields[0].Kind != records.Date || schema.Fields[1].Fields[0].Kind != records.Date {
		t.Errorf("the dates became %s", schema)
	}
	r.Expect(component.Original, sale)
}

func TestJoltCountsTheRecordsThatGiveNothing(t *testing.T) {
	r := newRunner(t, JoltTransformRecord, "json>csv", properties{"jolt_transform": "shift", "jolt_specification": `{"keep":"a"}`})
	r.Enqueue(strings.Repeat(`{"other":"pppppppppppppppppppppppppppppppp"}`, 40_000) + `{"keep":1}`)
	if result := onlyResult(t, r); result.Data != "a\n1\n" || result.Get(droppedAttribute) != "40000" || result.Get("record.count") != "1" {
		t.Errorf("got %q with %v", result.Data, result.Attributes.All())
	}
}

func TestJoltKeepsTheAvroDefinitionOfAFieldThatEveryRecordKeeps(t *testing.T) {
	const tags, size = `{"name":"tags","type":{"type":"map","values":"int"}}`, `{"name":"size","type":{"type":"enum","name":"Size","symbols":["S","L"]}}`
	const schema = `{"type":"record","name":"r","fields":[` + tags + "," + size + `,{"name":"keep","type":"boolean"}]}`
	const kept = `{"tags":{"a":1},"size":"L"}` + "\n"
	for _, count := range []int{1, 20_000} {
		for last, want := range map[string]string{"true": kept, "false": `{"tags":{"a":1},"size":null}` + "\n"} {
			r := newRunner(t, JoltTransformRecord, "json>avro", properties{
				"record_reader":  componenttest.Service(t, json.Reader, properties{"schema_text": schema}),
				"jolt_transform": "shift", "jolt_specification": `{"tags":"tags","keep":{"true":{"@(2,size)":"size"}}}`,
			})
			r.Enqueue(strings.Repeat(`{"tags":{"a":1},"size":"L","keep":true}`, count) + `{"tags":{"a":1},"size":"L","keep":` + last + "}")
			result := onlyResult(t, r)
			if !strings.Contains(result.Data, `"type":"map","values":"int"`) || strings.Contains(result.Data, `"enum"`) != (want == kept) {
				t.Errorf("%d records, then %s: %.600q", count, last, result.Data)
			}
			if got := asJSON(t, "avro", result); got != strings.Repeat(kept, count)+want {
				t.Errorf("%d records, then %s: got %.200s", count, last, got)
			}
		}
	}
}

func TestJoltKeepsAnAvroUnionThatItPassesOn(t *testing.T) {
	for union, input := range map[string]string{
		`["string",{"type":"array","items":"string"}]`: `{"u":"x"}` + "\n" + `{"u":["y","z"]}` + "\n",
		`["null","int","string"]`:                      `{"u":"x"}` + "\n" + `{"u":null}` + "\n",
	} {
		schema := `{"type":"record","name":"r","fields":[{"name":"u","type":` + union + `}]}`
		r := newRunner(t, JoltTransformRecord, "json>avro", properties{
			"record_reader":  componenttest.Service(t, json.Reader, properties{"schema_text": schema}),
			"jolt_transform": "shift", "jolt_specification": `{"*":"&"}`,
		})
		r.Enqueue(input)
		result := onlyResult(t, r)
		if got := asJSON(t, "avro", result); got != input || !strings.Contains(result.Data, union) {
			t.Errorf("%s: got %s in %q", union, got, result.Data)
		}
	}
}
