package recordpath

import (
	"errors"
	"fmt"

	"penstock/records"
)

var structures = map[string]*function{
	"anchored":    {usage: "anchor, path", build: anchored},
	"arrayOf":     {usage: "value, ...", build: arrayOf},
	"mapOf":       {usage: "key, value, ...", build: func(c *call) evaluator { return objectOf(c, true) }},
	"recordOf":    {usage: "name, value, ...", build: func(c *call) evaluator { return objectOf(c, false) }},
	"coalesce":    {usage: "value, ...", build: coalesce},
	"replaceNull": {usage: "value, replacement", build: replaceNull},
	"count": {usage: "path", build: func(c *call) evaluator {
		return func(r *Record, at *Field) { c.result(r, nil, Int(int64(len(r.take(c.args[0], at)))), nil) }
	}},
	"fieldName": {usage: "path", build: func(c *call) evaluator {
		return func(r *Record, at *Field) {
			start := len(r.stack)
			c.args[0].eval(r, at)
			r.flatMap(start, func(f *Field) { c.result(r, f, Text(f.name), nil) })
		}
	}},
}

// anchored evaluates a path with each object that the anchor selects, or that an array there holds, as the record.
func anchored(c *call) evaluator {
	return func(r *Record, at *Field) {
		start, top := len(r.stack), r.top
		c.args[0].eval(r, at)
		r.flatMap(start, func(f *Field) {
			if f.value.kind == listKind {
				elements{}.eval(r, f)
			} else {
				r.push(f)
			}
		})
		r.flatMap(start, func(f *Field) {
			if f.value.kind == structKind {
				r.top = f
				c.args[1].eval(r, f)
			}
		})
		r.top = top
	}
}

func arrayOf(c *call) evaluator {
	return func(r *Record, at *Field) {
		array, empty := NewArray(), true
		for _, arg := range c.args {
			for _, f := range r.take(arg, at) {
				if empty = false; len(array.json) <= records.MaxRecordSize {
					array.Add("", r.Value(f))
				}
			}
		}
		if !empty {
			c.result(r, nil, array.Value(), nil)
		}
	}
}

var anyJSON = &records.Type{Kind: records.Mixed, Nested: true}

// objectOf makes a record or a map, whose values are text and whose keys are no part of the schema.
func objectOf(c *call, isMap bool) evaluator {
	if len(c.args)%2 != 0 {
		c.reject(c.offset, errors.New("the last name has no value"))
	}
	return func(r *Record, at *Field) {
		object := NewObject()
		for i := 0; i < len(c.args); i += 2 {
			name, v := c.first(r, at, i), c.first(r, at, i+1)
			if name.IsNull() || object.has(name.String()) {
				c.result(r, nil, v, fmt.Errorf("the name %s is null or given twice", name.AppendJSON(nil)))
				return
			}
			if isMap && !v.IsNull() {
				v = Text(v.String())
			}
			object.Add(name.String(), v)
		}
		v := object.Value()
		if isMap {
			v.declared = anyJSON
		}
		c.result(r, nil, v, nil)
	}
}

func coalesce(c *call) evaluator {
	return func(r *Record, at *Field) {
		for _, arg := range c.args {
			if matches := r.take(arg, at); len(matches) > 0 && !matches[0].value.IsNull() {
				r.push(matches[0])
				return
			}
		}
	}
}

func replaceNull(c *call) evaluator {
	return c.each(takeNull, func(r *Record, at *Field, v Value) (Value, error) {
		if v.IsNull() {
			return c.first(r, at, 1), nil
		}
		return v, nil
	})
}
