package recordpath

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/internal/lang/jsontext"
	"penstock/records"
	"penstock/records/internal/cells"
)

// Value is a value as it was spelled. The zero Value is null. It does not change, and may point into the batch that it came from.
type Value struct {
	kind kind
	// text is JSON for a List or Struct, ISO 8601 for a time, and base64 for Binary.
	text string
	// declared is the type of the field that the value was read from, or nil.
	declared *records.Type
}

// Text returns a string.
func Text(text string) Value { return Value{kind: textKind, text: text} }

// Bool returns true or false.
func Bool(b bool) Value { return Value{kind: boolKind, text: strconv.FormatBool(b)} }

// Int returns a whole number.
func Int(n int64) Value { return Value{kind: numberKind, text: strconv.FormatInt(n, 10)} }

// Bytes returns a binary value.
func Bytes(data []byte) Value {
	return Value{kind: binaryKind, text: base64.StdEncoding.EncodeToString(data)}
}

// JSON returns the value of valid JSON that has no blanks around it. Its type, which tells dates from text, may be nil.
func JSON(json string, t *records.Type) Value {
	var typed kind
	if t != nil {
		typed = kindOf(t.Kind)
	}
	v := Value{kind: numberKind, text: json, declared: t}
	switch json[0] {
	case 'n':
		return Value{declared: t}
	case 't', 'f':
		v.kind = boolKind
	case '[':
		v.kind = listKind
	case '{':
		v.kind = structKind
	case '"':
		if v.kind, v.text = textKind, view(jsontext.Plain(bytesOf(json))); typed != nullKind && typed < listKind {
			v.kind = typed
		}
	}
	if t != nil && typed != v.kind && (!t.IsJSON() || !v.IsContainer()) {
		v.declared = nil
	}
	return v
}

// Column reads the values of a verbatim column.
type Column struct {
	t      *records.Type
	values records.Strings
	// kind is that of the values, unless they are JSON.
	kind kind
	json bool
	// nulls is nil if there are none.
	nulls arrow.Array
}

// ColumnOf prepares to read a column as Block.Verbatim returns it, or a typed one whose kind is not Mixed.
func ColumnOf(t *records.Type, column arrow.Array) Column {
	spelled := records.Spelled(t, column)
	c := Column{t: t, values: records.StringsOf(spelled), kind: kindOf(t.Kind), json: t.Compound()}
	if spelled.NullN() > 0 {
		c.nulls = spelled
	}
	return c
}

// At returns the value at a row.
func (c *Column) At(row int) Value {
	switch {
	case c.nulls != nil && c.nulls.IsNull(row):
		return Value{declared: c.t}
	case c.json:
		return JSON(view(c.values.At(row)), c.t)
	}
	return Value{kind: c.kind, text: view(c.values.At(row)), declared: c.t}
}

// Kind is the class of the value, which is never Mixed.
func (v Value) Kind() records.Kind { return kinds[v.kind] }

// IsNull reports whether there is no value.
func (v Value) IsNull() bool { return v.kind == nullKind }

// Size is the length of the value's text.
func (v Value) Size() int { return len(v.text) }

// IsContainer reports whether the value is an array or an object.
func (v Value) IsContainer() bool { return v.kind >= listKind }

// String is the value as people read it: empty for null, and for an array or object compact JSON with no needless escapes.
func (v Value) String() string {
	if !v.IsContainer() {
		return v.text
	}
	return respelled(v.text)
}

func respelled(json string) string {
	return view(jsontext.AppendRespelled(make([]byte, 0, len(json)), bytesOf(json), true))
}

// AppendJSON appends the value as compact JSON.
func (v Value) AppendJSON(out []byte) []byte {
	switch {
	case v.IsNull():
		return append(out, "null"...)
	case v.IsContainer():
		return jsontext.AppendCompact(out, bytesOf(v.text), false)
	case v.kind == boolKind:
		return strconv.AppendBool(out, v.isTrue())
	case v.kind == numberKind && v.text[len(v.text)-1]-'0' <= 9: // JSON has no NaN or Infinity
		return append(out, v.text...)
	}
	return jsontext.AppendQuoted(out, bytesOf(v.text))
}

func (v Value) isTrue() bool { return v.kind == boolKind && v.text[0]|0x20 == 't' }

// Type returns a type that holds the value: that of the field it was read from, if any.
func (v Value) Type() (t records.Type) {
	switch {
	case v.declared != nil:
		t = *v.declared
		t.Origin, t.Untyped = "", false
	case v.kind == numberKind || v.IsContainer():
		cells.Observe(&t, bytesOf(v.text))
	default:
		t.Kind = v.Kind()
	}
	return t
}

// Declared is the kind of the value or, for a null, that of its field.
func (v Value) Declared() records.Kind {
	if v.IsNull() && v.declared != nil {
		return v.declared.Kind
	}
	return v.Kind()
}

// Like returns text as a value of v's own kind if it spells one, and else as a string.
func (v Value) Like(text string) Value {
	kind := v.kind
	if v.IsNull() {
		kind = kindOf(v.Declared())
	}
	switch {
	case !v.IsNull() && text == v.String():
		return v
	case kind == numberKind && isNumber(text), kind == boolKind && (text == "true" || text == "false"):
		return Value{kind: kind, text: text}
	case kind.temporal():
		if t, err := iso.Parse(kinds[kind], bytesOf(text)); err == nil {
			return timeValue(kind, t)
		}
	}
	return Text(text)
}

// iso spells times with no pattern.
var iso *records.Times

// Time returns the instant of a date or time, or of text that spells one in ISO 8601. With no zone, it is in UTC.
func (v Value) Time() (time.Time, bool) {
	kind := instantKind
	if v.kind == timeKind {
		kind = v.kind
	} else if !v.kind.temporal() && v.kind != textKind {
		return time.Time{}, false
	}
	t, err := iso.Parse(kinds[kind], bytesOf(v.text))
	return t, err == nil
}

var layouts = [...]string{
	dateKind: records.DateLayout, timeKind: records.TimeLayout, timestampKind: records.TimestampLayout, instantKind: records.InstantLayout,
}

// timeValue gives text for a time with nanoseconds, which no temporal kind holds.
func timeValue(kind kind, t time.Time) Value {
	layout := layouts[kind]
	if t.Nanosecond()%1000 != 0 {
		kind, layout = textKind, strings.Replace(layout, ".999", ".999999", 1)
	}
	return Value{kind: kind, text: t.UTC().Format(layout)}
}

// data is the bytes of a binary value, or the UTF-8 of any other.
func (v Value) data() []byte {
	if v.kind == binaryKind {
		data, _ := base64.StdEncoding.DecodeString(v.text) // a reader or Bytes wrote it
		return data
	}
	return bytesOf(v.String())
}

// Compound builds an array or an object. Its members keep their types.
type Compound struct {
	json []byte
	t    records.Type
}

// NewObject starts an object.
func NewObject() Compound {
	return Compound{append(make([]byte, 0, 64), '{'), records.Type{Kind: records.Struct}}
}

// NewArray starts an array.
func NewArray() Compound {
	return Compound{append(make([]byte, 0, 64), '['), records.Type{Kind: records.List, Fields: make([]records.Field, 1)}}
}

// Add appends a member. An array ignores the name; an object must not be given one twice.
func (c *Compound) Add(name string, v Value) {
	if len(c.json) > 1 {
		c.json = append(c.json, ',')
	}
	if c.t.Kind == records.List {
		include(&c.t.Fields[0].Type, v)
	} else {
		c.json = append(jsontext.AppendQuoted(c.json, bytesOf(name)), ':')
		c.t.Fields = append(c.t.Fields, records.Field{Name: name, Type: v.Type()})
	}
	c.json = v.AppendJSON(c.json)
}

func (c *Compound) has(name string) bool { return records.FieldIndex(c.t.Fields, name, 0) >= 0 }

// Value ends the array or object.
func (c *Compound) Value() Value {
	t, end := c.t.Limited(), byte('}')
	if c.t.Kind == records.List {
		end = ']'
	}
	return Value{kind: kindOf(c.t.Kind), text: view(append(c.json, end)), declared: &t}
}

// view and bytesOf are for memory that nothing writes to again.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
