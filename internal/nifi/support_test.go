package nifi_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"penstock/cmd"
	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/nifi"
)

var registry = component.NewRegistry(cmd.Builtins()...)

type object = map[string]any

// part is a processor or a service whose identifier and name are its type. Properties are names and values in turn.
func part(class string, properties ...any) object {
	values := object{}
	for n := 0; n < len(properties); n += 2 {
		values[properties[n].(string)] = properties[n+1]
	}
	return object{
		"identifier": class, "name": class, "type": "org.apache.nifi." + class, "bundle": object{"version": "1.23.2"},
		"position": object{"x": 0, "y": 0}, "properties": values,
	}
}

func with(o object, more ...any) object {
	for n := 0; n < len(more); n += 2 {
		o[more[n].(string)] = more[n+1]
	}
	return o
}

func link(from, to string, relationships ...string) object {
	return object{"source": object{"id": from}, "destination": object{"id": to}, "selectedRelationships": relationships}
}

func processors(all ...object) object { return object{"name": "test", "processors": all} }

func services(user object, all ...object) object {
	return with(processors(user), "controllerServices", all)
}

// definition takes a group, or a whole document.
func definition(o object) []byte {
	if o["name"] != nil {
		o = object{"flowContents": o}
	}
	text, _ := json.Marshal(o)
	return text
}

func mustImport(t testing.TB, file []byte) *nifi.Imported {
	t.Helper()
	imported, err := nifi.Import(bytes.NewReader(file), registry)
	if err != nil {
		t.Fatal(err)
	}
	return imported
}

// roundTrip returns the flow as text, having checked that it survives being read, exported and imported.
func roundTrip(t testing.TB, imported *nifi.Imported) string {
	t.Helper()
	text := flow.Marshal(imported.Flow)
	read, problems := flow.Parse(text)
	if len(problems) > 0 {
		t.Fatalf("%s%s", problems.Format("flow"), text)
	}
	exported, _ := nifi.Export(read, registry)
	if again := flow.Marshal(mustImport(t, exported).Flow); !bytes.Equal(again, text) {
		t.Errorf("after an export\n%s\nbecame\n%s", text, again)
	}
	return string(text)
}

// expect looks for each text, or with ! before it, for its absence. Layout does not matter.
func expect(t testing.TB, got string, texts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(got), " ")
	for _, text := range texts {
		if bare, absent := strings.CutPrefix(text, "!"); strings.Contains(flat, bare) == absent {
			t.Errorf("want %s in\n%s", text, got)
		}
	}
}
