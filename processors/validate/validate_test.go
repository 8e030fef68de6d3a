package validate

import (
	"fmt"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/records"
	"penstock/records/avro"
	"penstock/records/csv"
	"penstock/records/json"
)

type properties = componenttest.Properties

const sale = `{"type":"record","name":"Sale","fields":[{"name":"id","type":"int"},{"name":"day","type":["null",{"type":"int","logicalType":"date"}]}]}`

func newValidateRecord(t *testing.T, reader *component.Spec, ofReader, p properties) *componenttest.Runner {
	p["record_reader"] = componenttest.Service(t, reader, ofReader)
	if p["record_writer"] == nil {
		p["record_writer"] = componenttest.Service(t, json.Writer, nil)
	}
	return componenttest.New(t, ValidateRecord, p)
}

func TestValidateRecord(t *testing.T) {
	const table = "id,day,more\r\n1,31/01/2024,x\r\nabc,,\r\n2\r\n3,30/02/2024,\r\n"
	const badRows = "id,day,more\r\nabc,,\r\n2\r\n3,30/02/2024,\r\n"
	const objects = "[{\"id\":1,\"more\":2},\n{\"id\":\"2\"},\n{}]"
	for name, c := range map[string]struct {
		reader                        *component.Spec
		ofReader, own                 properties
		input, valid, invalid, detail string
	}{
		"own schema": {
			csv.Reader, properties{"date_format": "dd/MM/yyyy"}, properties{"schema_text": sale},
			table, `[{"id":1,"day":"2024-01-31","more":"x"}]`, badRows, "line 3 (id): \"abc\" is not a value of type int\nline 4 (day): the row ends",
		},
		"reader's schema": {
			csv.Reader, properties{"date_format": "dd/MM/yyyy", "schema_text": sale, "ignore_unknown_fields": "true", "bad_rows": "route"}, properties{},
			table, `[{"id":1,"day":"2024-01-31"}]`, badRows, "line 5 (day)",
		},
		"no header": {
			csv.Reader, properties{"treat_first_line_as_header": "false", "character_set": "windows-1252"}, properties{"schema_text": sale},
			"1,\n\xe9,\n", `[{"column_1":1,"column_2":null}]`, "\uFEFFé,\n", "line 2 (id)",
		},
		"strict":   {json.Reader, nil, properties{"schema_text": sale}, objects, `[{"id":1,"more":2}]`, "{\"id\":\"2\"}\n{}\n", "line 3 (id): the schema requires a value"},
		"no extra": {json.Reader, nil, properties{"schema_text": sale, "allow_extra_fields": "false", "strict_type_checking": "false"}, objects, `[{"id":"2"}]`, "{\"id\":1,\"more\":2}\n{}\n", "line 1 (more)"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newValidateRecord(t, c.reader, c.ofReader, c.own)
			r.Enqueue(c.input)
			r.Run()
			r.Expect(valid, c.valid)
			rows, report := r.Expect(invalid, c.invalid)[0], r.Collect(reasons.Name)[0]
			if !strings.Contains(rows.Get(attrDetails), c.detail) || rows.Get(records.AttrCount) != fmt.Sprint(strings.Count(report.Data, "\n")) {
				t.Errorf("got %q and %s", rows.Get(attrDetails), report.Data)
			}
		})
	}
}

func TestValidateRecordInABinaryFormat(t *testing.T) {
	source := newValidateRecord(t, json.Reader, nil, properties{"record_writer": componenttest.Service(t, avro.Writer, nil)})
	source.Enqueue(`{"id":1}{"id":12345678901}{"id":3}`)
	source.Run()
	r := newValidateRecord(t, avro.Reader, nil, properties{"schema_text": "${s}"})
	written := source.Collect(valid)[0]
	r.Enqueue(written.Data, "s", sale)
	r.Enqueue(written.Data[:len(written.Data)-3], "s", sale)
	r.Run()
	r.Expect(valid, `[{"id":1},{"id":3}]`)
	r.Expect(invalid, `{"id":12345678901}`+"\n")
	r.Expect(reasons.Name, `{"line":2,"field":"id","reason":"12345678901 is out of range for the type int","text":"{\"id\":12345678901}"}`+"\n")
	r.Expect(component.Failure, written.Data[:len(written.Data)-3])
}

func TestEveryRowOfALargeFileGoesOneWay(t *testing.T) {
	var input, good, bad strings.Builder
	for i := range 100_000 {
		row, to := fmt.Sprintf("%d,2024-01-31\n", i), &good
		if i%977 == 0 {
			row, to = []string{"x,\n", "1\n", "1,\"a\nb\",c\n"}[i%3], &bad
		}
		input.WriteString(row)
		to.WriteString(row)
	}
	for _, r := range []*componenttest.Runner{
		newValidateRecord(t, csv.Reader, nil, properties{"schema_text": sale, "record_writer": componenttest.Service(t, csv.Writer, nil)}),
		componenttest.New(t, ValidateCsv, properties{"schema": "ParseInt, Null", "validation_strategy": "Line by line validation"}),
	} {
		r.Enqueue("id,day\n" + input.String())
		r.Run()
		r.Expect(valid, "id,day\n"+good.String())
		if details := r.Expect(invalid, "id,day\n"+bad.String())[0].Get(attrDetails); len(details) != detailsLength {
			t.Errorf("the details are %q", details)
		}
	}
}

func TestValidateCsv(t *testing.T) {
	r := componenttest.New(t, ValidateCsv, properties{"schema": "ParseInt, ParseBool", "header": "false", "delimiter_character": ";", "include_violations": "true"})
	r.Enqueue("1;y\n2;n")
	r.Enqueue("1\n2;y\nx;z\n")
	r.Run()
	r.Expect(valid, "1;y\n2;n")
	got := r.Expect(invalid, "1\n2;y\nx;z\n")[0]
	if details := got.Get(attrDetails); got.Get(attrInvalid) != "2" || got.Get(attrTotal) != "3" ||
		!strings.HasPrefix(details, "line 1 (column_2): the row ends") || !strings.Contains(details, `32 bits; column_2: "z" is not one of`) {
		t.Errorf("got %v", got.Attributes.All())
	}
}

func TestRules(t *testing.T) {
	// Of each list of values, only the last breaks the rule.
	for schema, values := range map[string]string{
		"NotNull": "a|", "optional(ParseInt())": "|-7|2147483648", "ParseLong": "2147483648|1.0", "ParseDouble": ".5|1e3|0x1", "ParseBigDecimal": "1e999|+1.|1,5", "Optional(ParseDouble)": "-1E-2|Inf",
		"ParseChar": "é|ab", `ParseDate("dd/MM/yyyy")`: "29/02/2024|29/02/2023", "LMinMax(-1, 5)": "-1|5|6", "DMinMax(0, 0.5)": "0.5|0.51",
		"Strlen(2)": "éa|a", "StrMinMax(1, 2)": "a|abc", `StrRegEx("\d{1,2}(\)|,)")`: "12)|1,|123,", `IsIncludedIn("a,b", c)`: "a,b|c|a",
		`RequireSubStr("a", "b")`: "xb|x", `ForbidSubStr("\"")`: `x|x"`, "Equals": "a|a|b", "Unique": "a|b|a",
	} {
		rules, err := parseRules(schema)
		if err != nil || len(rules) != 1 {
			t.Fatalf("%s: %v", schema, err)
		}
		list, earlier := strings.Split(values, "|"), &memory{}
		for i, value := range list {
			if fault, err := rules[0](value, earlier); err != nil || (fault != "") != (i == len(list)-1) {
				t.Errorf("%s on %q: %q, %v", schema, value, fault, err)
			}
		}
	}
	for schema, want := range map[string]string{
		"ParsInt": `did you mean "ParseInt"`, "Null,": "there is no rule", "LMinMax(1)": "two arguments", "LMinMax(2, 1)": "the least first",
		`StrRegEx("(")`: "StrRegEx: ", "Optional()": "one other rule", "Strlen(1": "not matched", " ": "is empty",
	} {
		if _, err := parseRules(schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", schema, err)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add(`Optional(IsIncludedIn("a\"", b)), LMinMax(1, 2)`)
	f.Fuzz(func(t *testing.T, schema string) {
		rules, err := parseRules(schema)
		for i := 0; err == nil && i < len(rules); i++ {
			if _, err := rules[i]("1", &memory{}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
