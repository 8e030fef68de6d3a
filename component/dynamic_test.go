package component

import "testing"

func TestFlatNamesFindTheirPlaceAndComeBack(t *testing.T) {
	spec := &Spec{Type: "Sample", Properties: []Property{
		{Key: "file_size"},
		{Key: "http_url", OlderKeys: []string{"remote.url"}},
		{Key: "rules", Map: true, Fields: []Property{{Key: "when"}}},
		{Key: "form", Map: true, Prefix: "post:form:"},
		{Key: "attributes", Map: true},
		{Key: "tables", Map: true},
	}}
	for _, c := range []struct{ name, key, entry, back string }{
		{"file_size", "file_size", "", "File Size"},
		{"remote.url", "http_url", "", "HTTP URL"},
		{"Rules", "rules", "", "Rules"},
		{"file.size", "attributes", "file.size", "file.size"},
		{"tables", "attributes", "tables", "tables"},
		{"attributes:colour", "attributes", "colour", "colour"},
		{"attributes:rules", "attributes", "rules", "attributes:rules"},
		{"post:form:note", "form", "note", "post:form:note"},
		{"tables:zip", "tables", "zip", "tables:zip"},
	} {
		p, entry, err := spec.Place(c.name)
		if err != nil || p.Key != c.key || entry != c.entry || spec.FlatName(p, entry) != c.back {
			t.Errorf("%s: got %+v, %q, %v", c.name, p, entry, err)
		}
	}
	if _, _, err := (&Spec{Properties: spec.Properties[:4]}).Place("colour"); err == nil {
		t.Error("a type with no dynamic properties took one")
	}
}
