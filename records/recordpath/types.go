package recordpath

import (
	"slices"

	"penstock/records"
	"penstock/records/internal/cells"
)

// The functions here widen a type in place, which allocates nothing while one record is like the last. The type
// must share its Fields with no other. They report whether it may have gained members.

// includeField widens t to hold a field, with all that has been set in it.
func (r *Record) includeField(t *records.Type, f *Field) (grew bool) {
	// In a map the keys are data, so its type stays.
	if was := f.value.declared; !f.dirty || was != nil && was.Kind == records.Mixed {
		return include(t, f.value)
	}
	if kind := f.value.Kind(); t.Kind != kind {
		own := records.Type{Kind: kind}
		if kind == records.List {
			own.Fields = make([]records.Field, 1)
		}
		if *t, grew = t.Widen(own), true; t.Kind != kind {
			return true
		}
	}
	t.Stated = false
	at := -1
	for _, m := range f.members {
		if f.value.kind == listKind {
			at = 0
		} else if at = records.FieldIndex(t.Fields, m.name, at+1); at < 0 {
			at, t.Fields, grew = len(t.Fields), append(t.Fields, records.Field{Name: m.name}), true
		}
		if grew = r.includeField(&t.Fields[at].Type, r.load(m)) || grew; len(t.Fields) > records.MaxMembers {
			break
		}
	}
	if grew {
		*t = t.Limited()
	}
	return grew
}

// include widens t to hold a value.
func include(t *records.Type, v Value) (grew bool) {
	switch {
	case v.declared != nil && sameType(t, v.declared), v.declared == nil && holdsPlain(t, v):
		return false
	case v.declared == nil && (v.kind == numberKind || v.IsContainer()) && t.Kind == v.Kind() && observable(t):
		cells.Observe(t, bytesOf(v.text))
	default:
		*t = t.Widen(v.Type())
		unshare(t)
	}
	return t.Compound()
}

// holdsPlain is a quick test that t holds a value which has no type of its own. If it reports false, t still may.
func holdsPlain(t *records.Type, v Value) bool {
	return v.kind == nullKind || v.kind != numberKind && !v.IsContainer() && kindOf(t.Kind) == v.kind && !t.Numeric && !t.Stated
}

// observable reports whether t is such as reading JSON gives. Observing a value would leave other marks as they are.
func observable(t *records.Type) bool {
	for i := range t.Fields {
		if !observable(&t.Fields[i].Type) {
			return false
		}
	}
	return !t.Stated && !t.Numeric && !t.Untyped
}

func unshare(t *records.Type) {
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		unshare(&t.Fields[i].Type)
	}
}

// sameType leaves out Origin and Untyped, which Value.Type drops.
func sameType(a, b *records.Type) bool {
	return a.Digits == b.Digits && a.Scale == b.Scale && a.Kind == b.Kind && a.Resembles == b.Resembles &&
		a.Stated == b.Stated && a.Numeric == b.Numeric && a.Ragged == b.Ragged && a.Exponent == b.Exponent &&
		a.Huge == b.Huge && a.Precise == b.Precise && a.Nested == b.Nested && sameFields(a.Fields, b.Fields)
}

func sameFields(a, b []records.Field) bool {
	if len(a) != len(b) {
		return false
	}
	for i := len(a) - 1; i >= 0; i-- {
		if x, y := &a[i], &b[i]; x.Name != y.Name || x.Origin != y.Origin || x.Untyped != y.Untyped || !sameType(&x.Type, &y.Type) {
			return false
		}
	}
	return true
}
