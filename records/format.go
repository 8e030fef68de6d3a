package records

import (
	"encoding/base64"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"penstock/internal/lang/jsontext"
)

// How dates and times are written, and read back under a carried schema.
const (
	DateLayout      = "2006-01-02"
	TimeLayout      = "15:04:05.999999"
	TimestampLayout = "2006-01-02 15:04:05.999999"
	InstantLayout   = "2006-01-02T15:04:05.999999Z07:00"
)

// Format appends the value at a row of a column.
type Format func(out []byte, row int) []byte

// Strings gives fast access to a string column.
type Strings struct {
	Offsets []int32
	Data    []byte
}

// StringsOf returns the buffers of a.
func StringsOf(a *array.String) Strings {
	s := Strings{Offsets: a.ValueOffsets()}
	if buffer := a.Data().Buffers()[2]; buffer != nil {
		s.Data = buffer.Bytes()
	}
	return s
}

// At is the value at a row.
func (s Strings) At(row int) []byte { return s.Data[s.Offsets[row]:s.Offsets[row+1]] }

// All is the values of all rows, one after another.
func (s Strings) All() []byte {
	if len(s.Offsets) == 0 {
		return nil
	}
	return s.Data[s.Offsets[0]:s.Offsets[len(s.Offsets)-1]]
}

// AppendShort is append, but several times cheaper for a short value with spare capacity. It may overwrite that of out.
func AppendShort(out, value []byte) []byte {
	const short = 16
	if len(value) > short || cap(value) < short || cap(out)-len(out) < short {
		return append(out, value...)
	}
	*(*[short]byte)(out[len(out):cap(out)]) = [short]byte(value[:short])
	return out[:len(out)+len(value)]
}

// IsNull is arrow.Array.IsNull, but also right for a column of type null.
func IsNull(column arrow.Array) func(row int) bool {
	switch column.NullN() {
	case 0:
		return func(int) bool { return false }
	case column.Len():
		return func(int) bool { return true }
	default:
		return column.IsNull
	}
}

// TextFormat prints the values of a column that are not null as plain text. Nested values are JSON.
func TextFormat(t *Type, column arrow.Array) Format {
	switch a := column.(type) {
	case Native:
		return TextFormat(t, a.Spell(t, nil))
	case *array.String:
		values := StringsOf(a)
		if t.Compound() {
			return func(out []byte, row int) []byte { return jsontext.AppendPlain(out, values.At(row)) }
		}
		return func(out []byte, row int) []byte { return append(out, values.At(row)...) }
	case *array.Boolean:
		return func(out []byte, row int) []byte { return strconv.AppendBool(out, a.Value(row)) }
	case *array.Int64:
		return func(out []byte, row int) []byte { return strconv.AppendInt(out, a.Value(row), 10) }
	case *array.Float64:
		return func(out []byte, row int) []byte { return AppendFloat(out, a.Value(row), 64) }
	case *array.Decimal128:
		return func(out []byte, row int) []byte { return appendDecimal(out, a.Value(row), t.Scale, t.Ragged) }
	case *array.Binary:
		return func(out []byte, row int) []byte { return base64.StdEncoding.AppendEncode(out, a.Value(row)) }
	case *array.Date32:
		return func(out []byte, row int) []byte {
			day := int64(a.Value(row))
			return appendTime(out, day, math.MaxInt32, time.Unix(day*86400, 0), DateLayout)
		}
	case *array.Time64:
		return func(out []byte, row int) []byte {
			if a.Value(row) == 86400e6 {
				return append(out, "24:00:00"...)
			}
			return time.UnixMicro(int64(a.Value(row))).UTC().AppendFormat(out, TimeLayout)
		}
	case *array.Timestamp:
		layout := TimestampLayout
		if t.Kind == Instant {
			layout = InstantLayout
		}
		return func(out []byte, row int) []byte {
			micros := int64(a.Value(row))
			return appendTime(out, micros, math.MaxInt64, time.UnixMicro(micros), layout)
		}
	default:
		return JSONFormat(t, column, false)
	}
}

// appendTime knows that SQL uses the extreme values for the infinities.
func appendTime(out []byte, raw, extreme int64, t time.Time, layout string) []byte {
	switch raw {
	case extreme:
		return append(out, "infinity"...)
	case -extreme:
		return append(out, "-infinity"...)
	}
	return t.UTC().AppendFormat(out, layout)
}

// AppendFloat appends the shortest text that gives back a float of so many bits.
func AppendFloat(out []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(out, "Infinity"...)
	case math.IsInf(f, -1):
		return append(out, "-Infinity"...)
	case size != 0 && (size < 1e-9 || size >= 1e21):
		return strconv.AppendFloat(out, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(out, f, 'f', -1, bits)
}

func appendDecimal(out []byte, n decimal128.Num, scale int, trim bool) []byte {
	if n.Sign() < 0 {
		out, n = append(out, '-'), n.Negate()
	}
	var scratch [2 * MaxDigits]byte
	digits := scratch[:0]
	if n.HighBits() == 0 {
		digits = strconv.AppendUint(digits, n.LowBits(), 10)
	} else {
		digits = append(digits, n.BigInt().String()...)
	}
	return AppendScaled(out, digits, scale, trim)
}

// AppendScaled appends digits with the last scale of them after a point. Trim leaves out zeros at the end of those.
func AppendScaled(out, digits []byte, scale int, trim bool) []byte {
	whole := max(0, len(digits)-scale)
	if out = append(out, digits[:whole]...); whole == 0 {
		out = append(out, '0')
	}
	point := len(out)
	out = append(out, '.')
	for range scale - len(digits) {
		out = append(out, '0')
	}
	out = append(out, digits[whole:]...)
	for trim && out[len(out)-1] == '0' {
		out = out[:len(out)-1]
	}
	if len(out) == point+1 {
		out = out[:point]
	}
	return out
}
