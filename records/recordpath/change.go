package recordpath

import (
	"errors"
	"fmt"
)

// Set changes a field of the record. One that is absent is added, along with the objects above it.
func (r *Record) Set(f *Field, v Value) error {
	if err := r.spend(v); err != nil {
		return err
	}
	switch f.place {
	case computed:
		return errors.New("a computed value cannot be set; give the path of a field")
	case gone:
		return nil
	case absent:
		if v.IsNull() && f.parent.place != whole {
			return nil
		}
		var err error
		if f, err = r.attach(f); err != nil {
			return err
		}
	case whole:
		if v.kind != structKind {
			return fmt.Errorf("only an object can replace the whole record, and %.80q is not one", v.String())
		}
		r.replaced = true
	}
	for _, m := range f.members {
		r.load(m).place = gone
	}
	f.value, f.members, f.opened, f.dirty = v, nil, false, false
	for ; f.place == member || f.place == cell; f = f.parent {
		if f.parent.dirty = true; f.place == cell && !f.listed {
			f.listed, r.changed = true, append(r.changed, f)
		}
	}
	return nil
}

// SetCopy sets a field of a held value to what the input has under its name, and is the last change to it.
// A field that is a copy in every record keeps the input's definition.
func (r *Record) SetCopy(f *Field, input Value) error {
	f.copied = true
	return r.Set(f, input)
}

// attach returns the member that an absent field stands for, adding it if need be.
func (r *Record) attach(f *Field) (_ *Field, err error) {
	parent := f.parent
	if parent.place == absent {
		if parent, err = r.attach(parent); err != nil {
			return nil, err
		}
	}
	switch kind := parent.value.kind; {
	case parent.place == gone:
		f.place = gone
		return f, nil
	case kind == nullKind:
		err = r.Set(parent, Value{kind: structKind, text: "{}", declared: parent.value.declared})
	case kind == listKind:
		err = fmt.Errorf("%[1]s is an array, so it has no field %[2]s; write %[1]s[*]/%[2]s for that of each element", parent.name, f.name)
	case kind != structKind:
		err = fmt.Errorf("%s is %.40q and not an object, so it cannot have a field %s", parent.name, parent.value.text, f.name)
	}
	if err != nil {
		return nil, err
	}
	if f = r.Child(parent, f.name); f.place == absent {
		f.place, parent.members = member, append(parent.members, f)
	}
	return f, nil
}

// Gather makes one value of the matches of a path: null for none, the value of one, an object of
// several with different names, and else an array.
func (r *Record) Gather(matches []*Field) Value {
	switch len(matches) {
	case 0:
		return Value{}
	case 1:
		return r.Value(matches[0])
	}
	if object, ok := r.Object(matches); ok {
		return object
	}
	return r.Array(matches)
}

// Object makes an object of fields, unless two have the same name.
func (r *Record) Object(fields []*Field) (object Value, ok bool) {
	c, seen := NewObject(), map[string]bool{}
	for _, f := range fields {
		if seen[f.name] {
			return Value{}, false
		}
		seen[f.name] = true
		c.Add(f.name, r.Value(f))
	}
	return c.Value(), true
}

// Array makes an array of the values of fields.
func (r *Record) Array(fields []*Field) Value {
	c := NewArray()
	for _, f := range fields {
		c.Add("", r.Value(f))
	}
	return c.Value()
}
