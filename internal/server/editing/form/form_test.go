package form

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"penstock/component"
)

var sample = &component.Spec{Type: "Sample", Properties: []component.Property{
	{Key: "input_directory", Kind: component.Text, Required: true},
	{Key: "mode", Kind: component.Choice, Default: "fail", Choices: []string{"fail", "always_replace|overwrite"}},
	{Key: "password", Kind: component.Text, Sensitive: true},
	{Key: "reader", Kind: component.Service, Role: "record reader"},
	{Key: "headers", Kind: component.Expression, Map: true, TakesSecrets: true},
	{Key: "rules", Kind: component.Expression, Map: true, Fields: []component.Property{{Key: "when"}, {Key: "set", Map: true}}},
}}

const readerUUID = "00000000-0000-0000-0000-000000000001"

func newForm(settings ...component.Setting) *Form {
	return &Form{Spec: sample, Settings: settings, Services: []Service{{UUID: readerUUID, Key: "csv", Role: "record reader"}}}
}

func apply(f *Form, patch string, sensitive ...string) error {
	var values Values
	if err := json.Unmarshal([]byte(patch), &values); err != nil {
		return err
	}
	return f.Apply(Patch{Values: values, Sensitive: sensitive, Store: func(string) string { return "k" }})
}

func TestWritesWhatAPersonWould(t *testing.T) {
	f := newForm()
	err := apply(f, `{"Input Directory": "in", "Mode": "Always Replace", "Password": "hunter2", "Reader": "`+readerUUID+`",
		"Z": 1, "Authorization": "Bearer x", "Mine": "y", "Rules": {"big": {"set": {"a": "<1>"}}}}`, "Mine")
	want := `{"input_directory":"in","mode":"always_replace","password":"#{stored:k}","reader":"csv",` +
		`"headers":{"Z":"1","Authorization":"#{stored:k}","Mine":"#{stored:k}"},"rules":{"big":{"set":{"a":"<1>"}}}}`
	if got := string(nestedJSON(f.Settings)); err != nil || got != want {
		t.Fatalf("got %s, %v", got, err)
	}
	err = apply(f, `{"Mode": "fail", "Password": "********", "Reader": null, "Z": null, "Authorization": "Bearer #{token}", "Mine": null, "Rules": ""}`)
	if got := string(nestedJSON(f.Settings)); err != nil || got != `{"input_directory":"in","password":"#{stored:k}","headers":{"Authorization":"Bearer #{token}"}}` {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestMasksLiteralsAndSlips(t *testing.T) {
	shown, _ := json.Marshal(newForm(component.Setting{Key: "password", Value: "hunter2"}, component.Setting{Key: "pasword", Value: "hunter2"}).Values())
	if strings.Contains(string(shown), "hunter2") || strings.Count(string(shown), Mask) != 2 {
		t.Errorf("shown: %s", shown)
	}
}

func TestRefusesWhatItCannotHonour(t *testing.T) {
	for patch, reason := range map[string]string{
		`{"Password": "a#{b}"}`:                              "one #{parameter}",
		`{"Password": "********"}`:                           "no value for the mask",
		`{"Reader": "00000000-0000-0000-0000-000000000002"}`: "no service",
		`{"Rules": "when"}`:                                  "JSON object",
		`{"Rules": {"a": {"b": {"c": {"d": "e"}}}}}`:         "too deeply",
		`{"Input Directory": "in"}`:                          "cannot be sensitive",
	} {
		if err := apply(newForm(), patch, "Input Directory"); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", patch, err)
		}
	}
}

func TestAnEchoChangesNothing(t *testing.T) {
	written := []component.Setting{
		{Key: "Input Directory", Value: ""}, {Key: "mode", Value: "OVERWRITE"}, {Key: "password", Value: "literal"}, {Key: "reader", Value: "csv"}, {Key: "stray", Value: "x"},
		{Key: "headers", Entries: []component.Setting{{Key: "mode", Value: "1"}, {Key: "b", Value: "#{stored:k}"}, {Key: "headers:a", Value: ""}, {Key: "X-Api-Key", Value: "c"}}},
		{Key: "rules", Entries: []component.Setting{{Key: "r", Entries: []component.Setting{{Key: "when", Value: "${a:gt(1)}"}}}}},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		f := newForm(slices.DeleteFunc(slices.Clone(written), func(component.Setting) bool { return random.IntN(3) == 0 })...)
		before, values := nestedJSON(f.Settings), f.Values()
		random.Shuffle(len(values), reflect.Swapper(values))
		if err := f.Apply(Patch{Values: values, Sensitive: f.SensitiveEntries()}); err != nil || string(nestedJSON(f.Settings)) != string(before) {
			t.Fatalf("%s became %s: %v", before, nestedJSON(f.Settings), err)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add(`{"Rules": {"a": {"set": {"b": 1}}}, "x": null, "Mode": "fail", "headers:": "y"}`)
	f.Fuzz(func(t *testing.T, patch string) {
		form := newForm()
		if apply(form, patch) != nil {
			return
		}
		if _, err := json.Marshal(form.Values()); err != nil {
			t.Fatal(err)
		}
	})
}
