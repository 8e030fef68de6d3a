package cells

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

func mismatch(t *records.Type, value []byte) error {
	return fmt.Errorf("%.80q is not a value of type %s", value, t.Arrow())
}

// AppendJSON adds a JSON value to a builder of type t.
func AppendJSON(builder array.Builder, t *records.Type, times *records.Times, value []byte) error {
	_, err := appendJSON(builder, t, times, value)
	return err
}

// appendJSON takes a value of a jsontext.Descent, and returns what that is to Pass.
func appendJSON(builder array.Builder, t *records.Type, times *records.Times, value []byte) (size int, err error) {
	if value[0] == 'n' {
		builder.AppendNull()
		return 0, nil
	}
	switch b := builder.(type) {
	case *array.ListBuilder:
		if value[0] != '[' {
			return 0, mismatch(t, jsontext.Cut(value))
		}
		b.Append(true)
		items := jsontext.Descend(value)
		for err == nil && items.Next() {
			size, err = appendJSON(b.ValueBuilder(), &t.Fields[0].Type, times, items.Value)
			items.Pass(size)
		}
		return items.Size(), err
	case *array.StructBuilder:
		return appendObject(b, t, times, value)
	case *array.StringBuilder:
		if value = jsontext.Cut(value); t.IsJSON() {
			b.BinaryBuilder.Append(value)
		} else {
			b.BinaryBuilder.Append(jsontext.Plain(value))
		}
		return len(value), nil
	}
	return 0, appendScalar(builder, t, times, jsontext.Plain(jsontext.Cut(value)))
}

func appendObject(b *array.StructBuilder, t *records.Type, times *records.Times, value []byte) (size int, err error) {
	if value[0] != '{' {
		return 0, mismatch(t, jsontext.Cut(value))
	}
	b.Append(true)
	if err := checkSize(b.Len() * len(t.Fields)); err != nil {
		return 0, err
	}
	at, items := -1, jsontext.Descend(value)
	for items.Next() {
		if at = records.FieldIndex(t.Fields, view(items.Name()), at+1); at < 0 {
			return 0, mismatch(t, jsontext.Cut(value))
		}
		if b.FieldBuilder(at).Len() == b.Len() {
			return 0, fmt.Errorf("an object has the key %s twice; remove or rename one", items.Key)
		}
		if size, err = appendJSON(b.FieldBuilder(at), &t.Fields[at].Type, times, items.Value); err != nil {
			return 0, err
		}
		items.Pass(size)
	}
	for i := range t.Fields {
		if member := b.FieldBuilder(i); member.Len() < b.Len() {
			member.AppendNull()
		}
	}
	return items.Size(), nil
}

// appendScalar adds plain text to a builder of type t. It never rounds.
func appendScalar(builder array.Builder, t *records.Type, times *records.Times, value []byte) error {
	var ok bool
	switch b := builder.(type) {
	case *array.Int64Builder:
		var n int64
		n, ok = ParseInt(value)
		b.Append(n)
	case *array.Decimal128Builder:
		var n decimal128.Num
		n, ok = parseDecimal(value, t.Scale)
		b.Append(n)
	case *array.Float64Builder:
		f, err := strconv.ParseFloat(view(value), 64)
		b.Append(f)
		ok = err == nil
	case *array.BooleanBuilder:
		b.Append(len(value) == len("true"))
		ok = isBool(value)
	case *array.BinaryBuilder:
		data, err := base64.StdEncoding.AppendDecode(nil, value)
		b.Append(data)
		ok = err == nil
	case *array.Date32Builder:
		days, err := Ticks(times, t.Kind, time.Second, value)
		b.Append(arrow.Date32(days))
		return err
	case *array.Time64Builder:
		micros, err := Ticks(times, t.Kind, time.Microsecond, value)
		b.Append(arrow.Time64(micros))
		return err
	case *array.TimestampBuilder:
		micros, err := Ticks(times, t.Kind, time.Microsecond, value)
		b.Append(arrow.Timestamp(micros))
		return err
	}
	if !ok {
		return mismatch(t, value)
	}
	return nil
}

// ParseInt reads digits that may have a minus sign.
func ParseInt(value []byte) (int64, bool) {
	digits := value
	if len(value) > 0 && value[0] == '-' {
		digits = value[1:]
	}
	if len(digits) > 18 {
		n, err := strconv.ParseInt(view(value), 10, 64)
		return n, err == nil
	}
	var n int64
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = 10*n + int64(c-'0')
	}
	if len(digits) < len(value) {
		n = -n
	}
	return n, len(digits) > 0
}

func parseDecimal(value []byte, scale int) (n decimal128.Num, ok bool) {
	if len(value) == 0 || jsontext.SkipNumber(value, 0) != len(value) {
		return n, false
	} else if small, ok := parseScaled(value, scale, scale); ok {
		return decimal128.FromI64(small), true
	}
	parts := splitNumber(value)
	whole := bytes.TrimPrefix(parts.whole, []byte("0"))
	if parts.exponent || len(parts.fraction) > scale || len(whole)+scale > records.MaxDigits {
		return n, false
	}
	for _, digits := range [...][]byte{whole, parts.fraction} {
		for len(digits) > 0 {
			size := min(len(digits), 18)
			chunk, _ := ParseInt(digits[:size])
			n, digits = n.Mul(decimal128.GetScaleMultiplier(size)).Add(decimal128.FromI64(chunk)), digits[size:]
		}
	}
	if n = n.Mul(decimal128.GetScaleMultiplier(scale - len(parts.fraction))); parts.negative {
		n = n.Negate()
	}
	return n, true
}
