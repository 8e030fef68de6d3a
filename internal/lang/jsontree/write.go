package jsontree

import (
	"penstock/internal/lang/jsontext"
)

// Append appends v as compact JSON. Keys have only the escapes that they need, whether or not v has been taken apart.
func (v *Value) Append(out []byte) []byte {
	switch {
	case v == nil:
		return append(out, "null"...)
	case !v.IsContainer():
		return append(out, v.text...)
	case v.text != nil:
		return jsontext.AppendRespelled(out, v.text, false)
	}
	brackets := v.brackets()
	out = append(out, brackets[0])
	for i, member := range v.members {
		if i > 0 {
			out = append(out, ',')
		}
		if v.kind == Object {
			out = append(jsontext.AppendQuoted(out, []byte(member.Key)), ':')
		}
		out = member.Value.Append(out)
	}
	return append(out, brackets[1])
}

func (v *Value) brackets() string {
	if v.kind == Object {
		return "{}"
	}
	return "[]"
}

// AppendPretty appends v as NiFi lays it out: a line for each key, and arrays run on.
func (v *Value) AppendPretty(out []byte) []byte { return v.appendPretty(out, 0) }

func (v *Value) appendPretty(out []byte, depth int) []byte {
	if !v.IsContainer() {
		return v.Append(out)
	}
	gap := func(depth int) {
		if v.kind == Array || v.Len() == 0 {
			out = append(out, ' ')
			return
		}
		out = append(out, '\n')
		for range depth {
			out = append(out, "  "...)
		}
	}
	inner := depth
	if v.kind == Object {
		inner++
	}
	out = append(out, v.brackets()[0])
	for i, member := range v.Members() {
		if i > 0 {
			out = append(out, ',')
		}
		if gap(inner); v.kind == Object {
			out = append(jsontext.AppendQuoted(out, []byte(member.Key)), " : "...)
		}
		out = member.Value.appendPretty(out, inner)
	}
	gap(depth)
	return append(out, v.brackets()[1])
}

// AppendText appends v as people read it: a string without its quotes and escapes, anything else as compact JSON.
func (v *Value) AppendText(out []byte) []byte {
	if v.Kind() == String {
		return jsontext.AppendPlain(out, v.text)
	}
	return v.Append(out)
}

// Text is AppendText as a new string.
func (v *Value) Text() string {
	if v != nil && !v.IsContainer() {
		return string(jsontext.Plain(v.text))
	}
	return string(v.Append(nil))
}
