package structured

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/internal/lang/jsontree"
	"penstock/internal/lang/xmltext"
	"penstock/internal/lang/xpath"
)

type (
	properties = componenttest.Properties
	entries    = map[string]string
)

func run(t *testing.T, spec *component.Spec, p properties, data string, attributes ...string) *componenttest.Runner {
	t.Helper()
	r := componenttest.New(t, spec, p)
	r.Enqueue(data, attributes...)
	r.Run()
	return r
}

func expectFailure(t *testing.T, spec *component.Spec, p properties, data, cause string, attributes ...string) {
	t.Helper()
	if got := run(t, spec, p, data, attributes...).Expect(component.Failure, data)[0].Get(component.AttrErrorMessage); !strings.Contains(got, cause) {
		t.Errorf("the cause is %q, without %q", got, cause)
	}
}

func expectAttributes(t *testing.T, f componenttest.Result, want entries) {
	t.Helper()
	for name, value := range want {
		if got, set := f.Lookup(name); got != value || !set {
			t.Errorf("%s is %q (set: %v), want %q", name, got, set, value)
		}
	}
}

const user = `{"name": {"first": "Søren \"S\""}, "cents": 1.10, "id": null, "tags": [1, "b", {"z": 1, "a": 2}, null]}`

func TestEvaluateJSONPath(t *testing.T) {
	toAttributes := func(paths entries) properties { return properties{"destination": "flowfile-attribute", "paths": paths} }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(user)
	for _, saved := range []string{user, "\ufeff" + user + "\r\n", wide} {
		r := run(t, EvaluateJSONPath, toAttributes(entries{"n": "$.name.first", "c": "$.cents", "i": "$.id", "x": "$.absent"}), saved)
		expectAttributes(t, r.Expect(matched, saved)[0], entries{"n": `Søren "S"`, "c": "1.10", "i": "", "x": ""})
	}
	run(t, EvaluateJSONPath, properties{"paths": entries{"p": "$.tags[2]"}}, user).Expect(matched, `{"z":1,"a":2}`)
	run(t, EvaluateJSONPath, properties{"paths": entries{"p": "$.absent"}}, user).Expect(unmatched, user)
	skipping := toAttributes(entries{"x": "$.absent"})
	skipping["path_not_found_behavior"] = "skip"
	if _, set := run(t, EvaluateJSONPath, skipping, user).Expect(matched, user)[0].Lookup("x"); set {
		t.Error("skip set the attribute")
	}
	expectFailure(t, EvaluateJSONPath, toAttributes(entries{"t": "$.tags"}), user, "t: $.tags gives an array; to keep it as JSON")
	expectFailure(t, EvaluateJSONPath, toAttributes(entries{"t": "$.a"}), "{\"a\": 1}\n{\"a\": 2}", "line 2, column 1: more text follows")
	expectFailure(t, EvaluateJSONPath, toAttributes(entries{"t": "$.a"}), "{\"a\": \"S\xf8ren\"}", "column 9: this is not UTF-8")
	expectFailure(t, EvaluateJSONPath, properties{"paths": entries{"p": "$"}, "maximum_document_size": "9 B"}, user, "raise maximum_document_size")
}

func TestSplitJSON(t *testing.T) {
	r := run(t, SplitJSON, properties{"JsonPath Expression": "$.tags"}, user, "filename", "u.json")
	pieces := r.Expect("split", "1", "b", `{"z":1,"a":2}`, "")
	expectAttributes(t, pieces[2], entries{"fragment.index": "2", "fragment.count": "4", "segment.original.filename": "u.json"})
	expectAttributes(t, r.Expect("original", user)[0], entries{"fragment.identifier": pieces[0].Get("fragment.identifier")})
	expectFailure(t, SplitJSON, properties{"jsonpath_expression": "$.name"}, user, "$.name is an object, not an array")
}

func TestFlattenJSON(t *testing.T) {
	const nested = `{"a":{"b":1.0,"c":[1,{"d":{"e":null}}],"p":[2]},"x.y":{},"z":[]}`
	for mode, flat := range (entries{
		"keep arrays":           `{"a.b":1.0,"a.c":[1,{"d.e":null}],"a.p":[2],"[\"x.y\"]":{},"z":[]}`,
		"keep primitive arrays": `{"a.b":1.0,"a.c[0]":1,"a.c[1].d.e":null,"a.p":[2],"[\"x.y\"]":{},"z":[]}`,
		"normal":                `{"a.b":1.0,"a.c[0]":1,"a.c[1].d.e":null,"a.p[0]":2,"[\"x.y\"]":{},"z":[]}`,
	}) {
		run(t, FlattenJSON, properties{"flatten_mode": mode}, nested).Expect("success", flat)
	}
	run(t, FlattenJSON, properties{"flatten_mode": "dot notation", "separator": "_"}, `{"a":[{"b":1}]}`).Expect("success", `{"a_0_b":1}`)
	expectFailure(t, FlattenJSON, properties{"ignore_reserved_characters": "true"}, `{"a":{"b":1},"a.b":2}`, `two values would get the key "a.b"`)
	expectFailure(t, FlattenJSON, nil, `{"q\"]x":{"y":1}}`, "could not be unflattened")
	expectFailure(t, FlattenJSON, properties{"return_type": "unflatten"}, `{"a":1,"a.b":2}`, `the key "a.b" goes through a place where another key has put a number`)
	expectFailure(t, FlattenJSON, properties{"return_type": "unflatten"}, `{"a[999999999]":1}`, "too high an index")
}

func generate(random *rand.Rand, depth int) *jsontree.Value {
	v := jsontree.NewObject()
	switch kind := random.IntN(4); {
	case depth == 0 || kind == 0:
		return []*jsontree.Value{nil, jsontree.NewNumber("1.50"), jsontree.NewString("é\n")}[random.IntN(3)]
	case kind == 1:
		v = jsontree.NewArray()
	}
	for range random.IntN(4) {
		if v.Kind() == jsontree.Array {
			v.Add(generate(random, depth-1))
		} else {
			v.Put([]string{"a", "b", "0", "c.d", "e[1]", "f g"}[random.IntN(6)], generate(random, depth-1))
		}
	}
	return v
}

func TestUnflattenUndoesFlatten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, mode := range []string{"normal", "keep arrays", "keep primitive arrays"} {
		there := componenttest.New(t, FlattenJSON, properties{"flatten_mode": mode, "pretty_print_json": "true"})
		back := componenttest.New(t, FlattenJSON, properties{"flatten_mode": mode, "return_type": "unflatten"})
		for range 500 {
			document := string(generate(random, 4).Append(nil))
			there.Enqueue(document)
			there.Run()
			back.Forward(there.Collect("success")...)
			back.Run()
			back.Expect("success", document)
		}
	}
}

func TestAttributesToJSON(t *testing.T) {
	attributes := []string{"z", `say "é"`, "n", `{"k": 1.0}`, "filename", "f"}
	r := run(t, AttributesToJSON, properties{"attributes_list": "z, absent", "attributes_regular_expression": "n"}, "body", attributes...)
	expectAttributes(t, r.Expect("success", "body")[0], entries{attrJSON: `{"z":"say \"é\"","absent":"","n":"{\"k\": 1.0}"}`})
	all := properties{"destination": "flowfile-content", "include_core_attributes": "false", "json_handling_strategy": "NESTED", "pretty_print": "true"}
	r = run(t, AttributesToJSON, all, "body", attributes...)
	expectAttributes(t, r.Expect("success", "{\n  \"n\" : {\n    \"k\" : 1.0\n  },\n  \"z\" : \"say \\\"é\\\"\"\n}")[0], entries{"mime.type": jsonType})
	run(t, AttributesToJSON, properties{"attributes_list": "x", "null_value": "true", "destination": "content"}, "").Expect("success", `{"x":null}`)
	expectFailure(t, AttributesToJSON, nil, "", "not UTF-8", "a", "\xff")
}

func TestJoltTransformJSON(t *testing.T) {
	shift := properties{"jolt_transform": "jolt-transform-shift", "jolt_specification": `{"cents": "price"}`}
	run(t, JoltTransformJSON, shift, user).Expect("success", `{"price":1.10}`)
	shift["json_source"] = "JSON_LINES"
	run(t, JoltTransformJSON, shift, user+"\r\n\r\n"+user).Expect("success", "{\"price\":1.10}\n{\"price\":1.10}\n")
	expectFailure(t, JoltTransformJSON, shift, user+"\n{", "line 2: not valid JSON")
	shift["json_source"], shift["json_source_attribute"] = "attribute", "u"
	expectAttributes(t, run(t, JoltTransformJSON, shift, "", "u", user).Expect("success", "")[0], entries{"u": `{"price":1.10}`})

	filled := properties{"jolt_transform": "default", "jolt_specification": `{"q\"": 0, "s": "<${s}>", "n": ${n}}`}
	run(t, JoltTransformJSON, filled, `{}`, "s", `", "admin": "yes`, "n", "2").Expect("success", `{"q\"":0,"s":"<\", \"admin\": \"yes>","n":2}`)
	expectFailure(t, JoltTransformJSON, filled, `{}`, "${n}: not valid JSON", "n", `1, "admin": true`)
}

const catalogue = `<?xml version="1.0" encoding="%s"?>
<!DOCTYPE c><c xmlns="urn:c" xmlns:p="urn:p"><i n="1"><p:t>Søren &amp; <![CDATA[<b>]]></p:t></i>
<i n="2" xmlns:p="urn:other"/></c>`

func TestSplitXML(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(fmt.Sprintf(catalogue, "UTF-16"))
	for _, saved := range []string{fmt.Sprintf(catalogue, "utf-8"), strings.Replace(fmt.Sprintf(catalogue, "ISO-8859-1"), "ø", "\xf8", 1), wide} {
		pieces := run(t, SplitXML, nil, saved).Expect("split",
			xmltext.Prolog+`<i xmlns="urn:c" xmlns:p="urn:p" n="1"><p:t>Søren &amp; <![CDATA[<b>]]></p:t></i>`,
			xmltext.Prolog+`<i xmlns="urn:c" n="2" xmlns:p="urn:other"/>`)
		expectAttributes(t, pieces[1], entries{"fragment.index": "1", "fragment.count": "2"})
	}
	for document, cause := range (entries{
		"<a><b/>":                      "is the file complete?",
		"<a/>\n<a/>":                   "line 2: <a> is a second root",
		"<a><b></a></b>":               "</a> closes no element",
		strings.Repeat("<a>", 100_000): "deeper than the limit",
		`<!DOCTYPE a [<!ENTITY e "x">]><a><b>&e;</b></a>`: "the entity &e; is not",
	}) {
		expectFailure(t, SplitXML, nil, document, cause)
	}
}

func TestEvaluateXPath(t *testing.T) {
	document := fmt.Sprintf(catalogue, "UTF-8")
	paths := entries{"t": "/c/i/p:t", "n": "//i[2]/@n", "count": "count(//i)", "has": "boolean(//x)", "none": "//x", "uri": "namespace-uri(//p:t)", "all": "normalize-space(/)", "cut": "concat(substring(//p:t, 2, 2), string-length(//p:t))"}
	r := run(t, EvaluateXPath, properties{"destination": "attribute", "paths": paths}, document)
	expectAttributes(t, r.Expect(matched, document)[0], entries{"t": "Søren & <b>", "n": "2", "count": "2", "has": "false", "none": "", "uri": "urn:p", "all": "Søren & <b>", "cut": "ør11"})
	one := func(path string) properties { return properties{"paths": entries{"p": path}} }
	run(t, EvaluateXPath, one("//p:t"), document).Expect(matched, xmltext.Prolog+`<p:t xmlns="urn:c" xmlns:p="urn:p">Søren &amp; <![CDATA[<b>]]></p:t>`)
	run(t, EvaluateXPath, one("/"), "<a> <b/></a>").Expect(matched, xmltext.Prolog+"<a> <b/></a>")
	run(t, EvaluateXPath, one("//i[1]/@n"), document).Expect(matched, "1")
	run(t, EvaluateXPath, one("//a/node()[last()]"), "<a><b/> </a>").Expect(matched, " ")
	run(t, EvaluateXPath, one("//x"), document).Expect(unmatched, document)
	expectFailure(t, EvaluateXPath, one("//i"), document, "more than one node")
}

func FuzzSplitXML(f *testing.F) {
	f.Add(fmt.Sprintf(catalogue, "UTF-8"))
	f.Fuzz(func(t *testing.T, document string) {
		for _, piece := range run(t, SplitXML, nil, document).Collect("split") {
			if err := new(xpath.Document).Parse([]byte(piece.Data), true); err != nil {
				t.Fatalf("the piece %q: %v", piece.Data, err)
			}
		}
	})
}
