package jolt

import (
	"strings"
	"testing"

	"penstock/internal/lang/jsontree"
)

const order = `{"id": 12345678901234567890, "total": 1.50, "who": {"first": " Ada ", "last": null},
	"lines": [{"sku": "a", "n": 2}, {"sku": "b", "n": "3"}], "tag-x-1": 1, "tag-y-2": 2, "a.b": true}`

var cases = [][4]string{
	{"shift", `{"total": "sum", "id": "o.id", "who": {"*": "o.&1_&"}}`, order, `{"sum":1.50,"o":{"id":12345678901234567890,"who_first":" Ada ","who_last":null}}`},
	{"shift", `{"lines": {"*": {"n": "by.@(1,sku)"}}}`, order, `{"by":{"a":2,"b":"3"}}`},
	{"shift", `{"lines": {"*": {"sku": "[&1].s", "@(2,total)": "[&1].t", "#x": "[&1].k"}}}`, order, `[{"t":1.50,"k":"x","s":"a"},{"t":1.50,"k":"x","s":"b"}]`},
	{"shift", `{"tag-*-*": {"$(0,1)": "t[#2].name", "@": "t[#2].v"}}`, order, `{"t":[{"name":"x","v":1},{"name":"y","v":2}]}`},
	{"shift", `{"lines": {"*": {"sku": {"b": {"@2": "hits[]"}}}}}`, order, `{"hits":[{"sku":"b","n":"3"}]}`},
	{"shift", `{"tag-x-1|tag-y-2": "both", "a\\.b": ["p", "q\\.r"]}`, order, `{"both":[1,2],"p":true,"q.r":true}`},
	{"shift", `{"b": null, "*": "&"} // all but b`, `{"a": 1, "b": 2}`, `{"a":1}`},
	{"shift", `{"who": ""}`, order, `{"first":" Ada ","last":null}`},
	{"shift", `{"absent": "x"}`, order, `null`},
	{"shift", `{"id": "x", "total": "x.y"}`, order, `error: writing to "x.y": the path needs an object where a number has been written`},
	{"shift", `{"i": "x[@(1,i)]"}`, `{"i": 999999999}`, `error: writing to "x[@(1,i)]": index 999999999 is more than`},
	{"shift", `{"who": {"first": "a[b]"}}`, order, `error: "who" > "first": [b] is not an index`},
	{"default", `{"*": {"z": 0}, "a": {"k": [1]}, "b": 2, "c|d": 3, "l[]": {"1": "x"}}`, `{"b": null, "c": null}`, `{"b":2,"c":3,"a":{"k":[1],"z":0},"l":[null,"x"]}`},
	{"remove", `{"tag-*": "", "id|total|a.b": "", "who": {"last": ""}, "lines": {"0": "", "*": {"n": ""}}}`, order, `{"who":{"first":" Ada "},"lines":[{"sku":"b"}]}`},
	{"cardinality", `{"a": "MANY", "b": {"@": "ONE", "c": "MANY"}, "n": "MANY"}`, `{"a": 1, "b": [{"c": 2}, 3], "n": null}`, `{"a":[1],"b":{"c":[2]},"n":[]}`},
	{"remove", `{"R&D": "", "Q&1": "", "x&*": "", "a\\&b": "", "&": ""}`, `{"R&D": 1, "Q&1": 2, "x&y": 3, "a&b": 4, "&": 5, "root": 6}`, `{"root":6}`},
	{"cardinality", `{"R&D": "MANY", "o": {"&1": "ONE"}}`, `{"R&D": 1, "o": {"&1": [2], "o": [3]}}`, `{"R&D":[1],"o":{"&1":2,"o":[3]}}`},
	{"shift", `{"&1": "x"}`, `{"a": 1}`, `error: a reference goes up 1 levels, which is above the root`},
	{"sort", ``, `{"b": [{"z": 1, "y": 2}], "~x": 0, "a": 1.0}`, `{"~x":0,"a":1.0,"b":[{"y":2,"z":1}]}`},
	{"modify-overwrite", `{"n": "=toInteger", "s": "=concat(@(1,n), ', ', @(1,w))", "w": ["=toDouble", "none"], "q?": 1, "l": {"*": "=toUpper"}}`,
		`{"n": "3", "w": "x", "l": ["a", 1]}`, `{"n":3,"w":"none","l":["A",1],"s":"3, x"}`},
	{"modify-overwrite", `{"t": "=doubleSum(@(1,l))", "d": "=divideAndRound(2, 2, 3)", "p": "=split('[.]', @(1,v))", "m": "=max(@(1,l))", "j": "=join('-', @(1,l))"}`,
		`{"l": [0.1, "0.2"], "v": "1.2"}`, `{"l":[0.1,"0.2"],"v":"1.2","t":0.3,"d":0.67,"p":["1","2"],"m":0.2,"j":"0.1-0.2"}`},
	{"modify-default", `{"a": 5, "b": 5, "c": {"[1]": 5}, "+d": 5}`, `{"a": 1, "b": null, "d": 1}`, `{"a":1,"b":5,"d":5,"c":[null,5]}`},
	{"modify-define", `{"b": 5, "c": "@(1,a)"}`, `{"a": 1, "b": null}`, `{"a":1,"b":null,"c":1}`},
	{"modify-overwrite", `{"a": "=toUper"}`, `{}`, `error: "a": unknown function "toUper"; did you mean`},
	{"chain", `[{"operation": "shift", "spec": {"a": "b"}}, /* then */ {"operation": "modify-overwrite-beta", "spec": {"b": "=abs"}}]`, `{"a": -2}`, `{"b":2}`},
	{"chain", `[{"operation": "shfit", "spec": {}}]`, `{}`, `error: operation 1: unknown operation "shfit"; did you mean`},
	{"chain", `{"a": "b"}`, `{}`, `error: a chain is a list`},
}

func run(operation, spec, input string) (string, error) {
	transform, err := Compile(operation, spec)
	if err != nil {
		return "", err
	}
	var results [2]string
	for i := range results {
		v, err := jsontree.Parse([]byte(input))
		if err == nil {
			v, err = transform(v)
		}
		if err != nil {
			return "", err
		}
		results[i] = string(v.Append(nil))
	}
	if results[0] != results[1] {
		panic("a document changed the specification")
	}
	return results[0], nil
}

func TestOperations(t *testing.T) {
	for _, c := range cases {
		if got, err := run(c[0], c[1], c[2]); err != nil && !strings.HasPrefix("error: "+err.Error(), c[3]) || err == nil && got != c[3] {
			t.Errorf("%s %s:\n got %s, %v\nwant %s", c[0], c[1], got, err, c[3])
		}
	}
}

func TestSplitFailsOnAnInvalidPattern(t *testing.T) {
	if got, err := run("modify-overwrite", `{"p": "=split('[', @(1,v))"}`, `{"v": "a[b"}`); err == nil || !strings.Contains(err.Error(), `split at "["`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzSpecification(f *testing.F) {
	for _, c := range cases {
		f.Add(c[0], c[1], c[2])
	}
	f.Fuzz(func(t *testing.T, operation, spec, input string) {
		if got, err := run(operation, spec, input); err == nil && strings.Count(got, "[")+strings.Count(got, "{") < jsontree.MaxDepth {
			if _, err := jsontree.Parse([]byte(got)); err != nil {
				t.Fatalf("wrote %q: %v", got, err)
			}
		}
	})
}
