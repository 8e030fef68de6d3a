package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/datum"
)

// flat is a short way for the rows from..to of the commonest fields. It gives up, and reports false, on anything unusual.
func (c *column) flat(s *shredder, t *records.Type, values arrow.Array, from, to int) bool {
	if len(s.members) > 0 || values.NullN() > 0 && !s.Optional {
		return false
	}
	whole := s.form == asInteger && s.Logical == ""
	switch a := values.(type) {
	case *array.Int64:
		if whole && s.width == 4 {
			return fill(c, s, a, from, a.Int64Values()[from:to], func(v int64) (int32, bool) { return int32(v), v == int64(int32(v)) })
		}
		return whole && fill[int64, int64](c, s, a, from, a.Int64Values()[from:to], nil)
	case *array.Float64:
		return s.Kind == kindDouble && fill[float64, float64](c, s, a, from, a.Float64Values()[from:to], nil)
	case *array.Date32:
		return s.Logical == "date" && fill[arrow.Date32, arrow.Date32](c, s, a, from, a.Date32Values()[from:to], nil)
	case *array.Timestamp:
		return s.Logical == kindNames[t.Kind]+"micros" && fill[arrow.Timestamp, arrow.Timestamp](c, s, a, from, a.TimestampValues()[from:to], nil)
	case *array.Decimal128:
		limit := int64(math.Pow10(min(s.Precision, datum.LongDigits)))
		if s.form != asDecimal || s.Scale != t.Scale || s.Precision > datum.LongDigits {
			return false
		} else if s.width == 4 {
			return fill(c, s, a, from, a.Values()[from:to], narrow[int32](limit))
		}
		return s.width == 8 && fill(c, s, a, from, a.Values()[from:to], narrow[int64](limit))
	case *array.String:
		if t.Compound() {
			return false
		} else if whole && s.width == 8 {
			return c.spelledIntegers(s, a, from, to)
		}
		return s.Kind == kindString && s.Logical == "" && !s.Enum && c.texts(s, a, from, to)
	}
	return false
}

func narrow[T int32 | int64](limit int64) func(decimal128.Num) (T, bool) {
	return func(v decimal128.Num) (T, bool) {
		small := int64(v.LowBits())
		return T(small), v.HighBits() == small>>63 && -limit < small && small < limit
	}
}

// define sets the levels of so many rows, and counts their values.
func (c *column) define(s *shredder, values arrow.Array, from, rows int) {
	c.defs, c.values = slices.Grow(c.defs, rows)[:rows], rows
	for done := copy(c.defs, []int16{s.defined}); done < rows; {
		done += copy(c.defs[done:], c.defs[:done])
	}
	for i, nulls := 0, values.NullN() > 0; nulls && i < rows; i++ {
		if values.IsNull(from + i) {
			c.defs[i], c.values = 0, c.values-1
		}
	}
}

// fill adds the values that are not null. A nil convert leaves them as they are.
func fill[T, U arrow.FixedWidthType](c *column, s *shredder, a arrow.Array, from int, values []T, convert func(T) (U, bool)) (ok bool) {
	c.define(s, a, from, len(values))
	if convert == nil && c.values == len(values) {
		c.data = append(c.data, arrow.GetBytes(values)...)
		return true
	}
	c.data = slices.Grow(c.data, c.values*s.width)[:c.values*s.width]
	converted, at := arrow.GetData[U](c.data), 0
	var same []T
	if convert == nil { // otherwise even one T may be larger than the buffer
		same = arrow.GetData[T](c.data)
	}
	for i, value := range values {
		if c.defs[i] != s.defined {
			continue
		} else if convert == nil {
			same[at] = value
		} else if converted[at], ok = convert(value); !ok {
			return false
		}
		at++
	}
	return true
}

func (c *column) spelledIntegers(s *shredder, a *array.String, from, to int) bool {
	c.define(s, a, from, to-from)
	texts := records.StringsOf(a)
	for i, def := range c.defs {
		if def == s.defined {
			value, ok := cells.ParseInt(texts.At(from + i))
			if c.integer(value, 8); !ok {
				return false
			}
		}
	}
	return true
}

func (c *column) texts(s *shredder, a *array.String, from, to int) bool {
	c.define(s, a, from, to-from)
	texts := records.StringsOf(a)
	all := texts.Data[texts.Offsets[from]:texts.Offsets[to]]
	data := slices.Grow(c.data, len(all)+4*c.values+short)
	for i, def := range c.defs {
		if def == s.defined {
			value := texts.At(from + i)
			data = appendShort(binary.LittleEndian.AppendUint32(data, uint32(len(value))), value)
		}
	}
	c.data = data
	return utf8.Valid(all)
}

const short = 16

// appendShort needs room for short bytes more. One fixed move is several times cheaper than a call to copy.
func appendShort(data, value []byte) []byte {
	if len(value) > short || cap(value) < short {
		return append(data, value...)
	}
	*(*[short]byte)(data[len(data):cap(data)]) = [short]byte(value[:short])
	return data[:len(data)+len(value)]
}
