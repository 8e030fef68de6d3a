package recordpath

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"penstock/records"
)

func randomJSON(r *rand.Rand, depth int) string {
	kind := r.IntN(5)
	if depth == 0 || kind > 2 {
		return []string{`1`, `1`, `22.50`, `1e3`, `"x"`, `"07"`, `true`, `null`, `null`}[r.IntN(9)]
	}
	var items []string
	for _, key := range r.Perm(3)[:r.IntN(4)] {
		items = append(items, []string{"", fmt.Sprintf(`"k%d": `, key)}[min(kind, 1)]+randomJSON(r, depth-1))
	}
	return "[{{"[kind:][:1] + strings.Join(items, ", ") + "]}}"[kind:][:1]
}

// plainType makes the type of every value anew.
func plainType(f *Field) records.Type {
	if !f.dirty || f.value.declared != nil && f.value.declared.Kind == records.Mixed {
		return f.value.Type()
	}
	t, element := records.Type{Kind: f.value.Kind()}, records.Type{}
	for _, m := range f.members {
		t.Fields, element = append(t.Fields, records.Field{Name: m.name, Type: plainType(m)}), element.Widen(plainType(m))
	}
	if t.Kind == records.List {
		t.Fields = []records.Field{{Type: element}}
	}
	return t
}

// disguise gives a type the marks that it would have from a schema, or from XML.
func disguise(t *records.Type, how int) {
	t.Stated, t.Untyped, t.Numeric = how == 1 && t.Kind != records.Null, how == 2 && t.Kind != records.Null && !t.Compound(), how == 2 && t.Kind == records.Text
	for i := range t.Fields {
		disguise(&t.Fields[i].Type, how)
	}
}

// describe leaves out Resembles: values that are observed in turn give it as a reader would, and not as Widen does.
func describe(t records.Type) string {
	return resembles.ReplaceAllString((&records.Schema{Fields: []records.Field{{Type: t}}}).String(), "")
}

var resembles = regexp.MustCompile(`,"resembles":"\w+"`)

func TestWideningInPlaceGivesThePlainTypeAndChangesNoOther(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		var content string
		for range 1 + random.IntN(3) {
			content += `{"a": ` + randomJSON(random, 3) + "}"
		}
		batch := batchOf(t, content)
		disguise(&batch.Schema.Fields[0].Type, random.IntN(4))
		before, target := batch.Schema.String(), []string{"//k0", "//k1", "/a[*]", "/a/k2", "/a[*]/k0", "/a/k0/k3", "/a"}[random.IntN(7)]
		var r Record
		var got, want records.Type
		r.Reset(batch)
		for row := range batch.Rows {
			r.Seek(row)
			targets, _ := selectIn(&r, target)
			for _, f := range targets {
				v := JSON(randomJSON(random, random.IntN(2)), nil)
				if random.IntN(4) == 0 {
					v = r.Value(targets[0])
				}
				_ = r.Set(f, v) // some targets cannot be set
			}
			a := r.Child(r.Root(), "a")
			want = want.Widen(plainType(a))
			if r.includeField(&got, a); describe(got) != describe(want) || batch.Schema.String() != before {
				t.Fatalf("%s in %s gave %s:\n got %s\nwant %s", target, content, r.Value(a), describe(got), describe(want))
			}
		}
	}
}
