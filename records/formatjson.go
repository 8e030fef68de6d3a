package records

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"penstock/internal/lang/jsontext"
)

// JSONFormat prints the values of a column as compact JSON. With omitNulls, objects leave out their null members.
func JSONFormat(t *Type, column arrow.Array, omitNulls bool) Format {
	if column.NullN() == column.Len() {
		return func(out []byte, _ int) []byte { return append(out, "null"...) }
	}
	format := jsonValueFormat(t, column, omitNulls)
	if column.NullN() == 0 {
		return format
	}
	return func(out []byte, row int) []byte {
		if column.IsNull(row) {
			return append(out, "null"...)
		}
		return format(out, row)
	}
}

func jsonValueFormat(t *Type, column arrow.Array, omitNulls bool) Format {
	switch a := column.(type) {
	case Native:
		return jsonValueFormat(t, a.Spell(t, nil), omitNulls)
	case *array.String:
		return jsonStringFormat(t, StringsOf(a), omitNulls)
	case *array.Boolean, *array.Int64, *array.Decimal128:
		return TextFormat(t, column)
	case *array.Float64:
		return func(out []byte, row int) []byte {
			var scratch [32]byte
			return appendJSONNumber(out, AppendFloat(scratch[:0], a.Value(row), 64))
		}
	case *array.List:
		element := JSONFormat(&t.Fields[0].Type, a.ListValues(), omitNulls)
		return func(out []byte, row int) []byte {
			out = append(out, '[')
			from, to := a.ValueOffsets(row)
			for i := from; i < to; i++ {
				if i > from {
					out = append(out, ',')
				}
				out = element(out, int(i))
			}
			return append(out, ']')
		}
	case *array.Struct:
		members := make([]arrow.Array, a.NumField())
		for i := range members {
			members[i] = a.Field(i)
		}
		return JSONObjectFormat(t.Fields, members, omitNulls)
	default:
		text := TextFormat(t, column)
		return func(out []byte, row int) []byte { return append(text(append(out, '"'), row), '"') }
	}
}

func jsonStringFormat(t *Type, values Strings, omitNulls bool) Format {
	switch {
	case t.Compound():
		return func(out []byte, row int) []byte { return jsontext.AppendCompact(out, values.At(row), omitNulls) }
	case t.Kind == Number:
		return func(out []byte, row int) []byte { return appendJSONNumber(out, values.At(row)) }
	case t.Kind == Bool:
		return func(out []byte, row int) []byte { return strconv.AppendBool(out, values.At(row)[0]|0x20 == 't') }
	default:
		return func(out []byte, row int) []byte { return jsontext.AppendQuoted(out, values.At(row)) }
	}
}

// appendJSONNumber quotes NaN and the infinities, which JSON has no number for.
func appendJSONNumber(out, number []byte) []byte {
	if last := number[len(number)-1]; last < '0' || last > '9' {
		return jsontext.AppendQuoted(out, number)
	}
	return append(out, number...)
}

// JSONObjectFormat prints a row of columns as an object.
func JSONObjectFormat(fields []Field, columns []arrow.Array, omitNulls bool) Format {
	type member struct {
		key    []byte
		isNull func(int) bool
		format Format
		// bare has the values if they are numbers, or text that needs only quotes.
		bare   Strings
		quoted bool
		nulls  bool
	}
	members := make([]member, len(fields))
	for i := range fields {
		m, t := &members[i], &fields[i].Type
		m.key = append(jsontext.AppendQuoted(append(make([]byte, 0, 16), ','), []byte(fields[i].Name)), ':')
		m.isNull, m.format, m.nulls = IsNull(columns[i]), JSONFormat(t, columns[i], omitNulls), columns[i].NullN() > 0
		if a, ok := columns[i].(*array.String); ok && (t.Kind == Number || t.Kind == Text && !jsontext.NeedsEscapes(StringsOf(a).All())) {
			m.bare, m.quoted = StringsOf(a), t.Kind == Text
		}
	}
	return func(out []byte, row int) []byte {
		start := len(out)
		for i := range members {
			m := &members[i]
			null := m.nulls && m.isNull(row)
			if null && omitNulls {
				continue
			}
			if out = AppendShort(out, m.key); null || m.bare.Offsets == nil {
				out = m.format(out, row)
			} else if value := m.bare.At(row); m.quoted {
				out = append(AppendShort(append(out, '"'), value), '"')
			} else if value[len(value)-1]-'0' < 10 {
				out = AppendShort(out, value)
			} else {
				out = appendJSONNumber(out, value)
			}
		}
		if len(out) == start {
			return append(out, "{}"...)
		}
		out[start] = '{'
		return append(out, '}')
	}
}
