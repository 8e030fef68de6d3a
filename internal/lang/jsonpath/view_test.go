package jsonpath

import (
	"strings"
	"testing"

	"penstock/internal/lang/jsontree"
)

// A document that is still text is passed over or read through views. One that has been taken apart is not.
func TestShortcutsChangeNoResult(t *testing.T) {
	text := []byte("[" + strings.Repeat(`{"a":{"b":1,"c":[{"b":2}]}},{"\u0062":3,"x":"b"},{"x":{"\u00e9\/" :"\u00e9"}},[{"z":[]}],7,`, 30) + `{"b":null}]`)
	var open func(*jsontree.Value)
	open = func(v *jsontree.Value) {
		for _, member := range v.Members() {
			open(member.Value)
		}
	}
	for _, source := range []string{`$..b`, `$..c[0].b`, `$..['b','x']`, `$[*].a.b`, `$[?(@.a.b == 1)].a`, `$..[?(@.b)]`, `$..nowhere`, `$..x`, `$[*]`} {
		path, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		var results [2]string
		for i := range results {
			document, _ := jsontree.Parse(text)
			if i == 1 {
				open(document)
			}
			found, err := path.Read(document)
			if results[i] = string(found.Append(nil)); err != nil {
				t.Fatal(err)
			}
		}
		if results[0] != results[1] {
			t.Errorf("%s: got %.200s, want %.200s", source, results[0], results[1])
		}
	}
}

func TestAKeyIsMatchedAndGivenWithoutNeedlessEscapes(t *testing.T) {
	for source, want := range map[string]string{
		`$.o`: `{"é":"\u00e9","q\"":[{"/":1}]}`, `$..o`: `[{"é":"\u00e9","q\"":[{"/":1}]}]`, `$..é`: `["\u00e9"]`,
		`$..['q"']`: `[[{"/":1}]]`, `$..[?(@.é == 'é')].keys()`: `[["é","q\""]]`, `$..u00e9`: `[]`,
	} {
		document, _ := jsontree.Parse([]byte(`{"o": {"\u00e9": "\u00e9", "q\u0022" : [{"\/": 1}]}}`))
		path, _ := Compile(source)
		if found, err := path.Read(document); err != nil || string(found.Append(nil)) != want {
			t.Errorf("%s: got %s, %v; want %s", source, found.Append(nil), err, want)
		}
	}
}
