package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/google/uuid"

	"penstock/internal/lang/jsontext"
	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/datum"
)

var (
	plainKinds = map[pq.Type]string{
		pq.Types.Boolean: kindBoolean, pq.Types.Int32: kindInt, pq.Types.Int64: kindLong, pq.Types.Int96: kindLong,
		pq.Types.Float: kindFloat, pq.Types.Double: kindDouble, pq.Types.ByteArray: kindBytes, pq.Types.FixedLenByteArray: kindFixed,
	}
	units     = map[schema.TimeUnitType]time.Duration{schema.TimeUnitMillis: time.Millisecond, schema.TimeUnitMicros: time.Microsecond, schema.TimeUnitNanos: time.Nanosecond}
	unitNames = map[time.Duration]string{time.Millisecond: "millis", time.Microsecond: "micros", time.Nanosecond: "nanos"}
	kindNames = map[records.Kind]string{records.Time: "time-", records.Timestamp: "local-timestamp-", records.Instant: "timestamp-"}
)

// clock returns the unit of a time or timestamp as it is stored, and 0 for another type.
func (n *node) clock() (records.Kind, time.Duration) {
	switch t := n.primitive.LogicalType().(type) {
	case schema.TimeLogicalType:
		return records.Time, units[t.TimeUnit()]
	case schema.TimestampLogicalType:
		if t.IsAdjustedToUTC() {
			return records.Instant, units[t.TimeUnit()]
		}
		return records.Timestamp, units[t.TimeUnit()]
	}
	if n.primitive.PhysicalType() == pq.Types.Int96 {
		return records.Timestamp, time.Nanosecond
	}
	return records.Null, 0
}

func (n *node) describeScalar() {
	s, physical := &n.shape, n.primitive.PhysicalType()
	s.Kind = plainKinds[physical]
	switch kind, unit := n.clock(); {
	case n.fine && (kind == records.Time || physical == pq.Types.Int96):
		s.Kind = kindString
	case unit == time.Nanosecond && !n.fine:
		s.Logical = kindNames[kind] + unitNames[time.Microsecond]
	case unit != 0:
		s.Logical = kindNames[kind] + unitNames[unit]
	}
	switch t := n.primitive.LogicalType().(type) {
	case schema.NullLogicalType:
		s.Kind = kindNull
	case schema.StringLogicalType, schema.EnumLogicalType, schema.IntervalLogicalType:
		s.Kind = kindString
	case schema.JSONLogicalType:
		s.Kind, s.Logical = kindString, datum.JSONText
	case schema.UUIDLogicalType:
		s.Logical = datum.UUID
	case schema.Float16LogicalType:
		s.Kind = kindFloat
	case schema.DateLogicalType:
		s.Logical = "date"
	case schema.DecimalLogicalType:
		s.Kind, s.Logical, s.Precision, s.Scale = kindBytes, datum.Decimal, int(t.Precision()), int(t.Scale())
	case schema.IntLogicalType:
		if !t.IsSigned() && t.BitWidth() == 32 {
			s.Kind = kindLong
		} else if !t.IsSigned() && t.BitWidth() == 64 {
			s.Kind, s.Logical, s.Precision = kindBytes, datum.Decimal, 20
		}
	}
	if s.Kind == kindFixed {
		s.Size = n.primitive.TypeLength()
	}
}

// newLeaf reads a column as the type of its node.
func (n *node) newLeaf(column file.ColumnChunkReader, size int) leaf {
	_, unit := n.clock()
	_, isDecimal := n.primitive.LogicalType().(schema.DecimalLogicalType)
	switch c := column.(type) {
	case *file.BooleanColumnChunkReader:
		return newPages(n, c, size, &booleans{})
	case *file.Float32ColumnChunkReader:
		return newPages(n, c, size, each(func(f float32) (float64, error) { return datum.Double(f), nil }))
	case *file.Float64ColumnChunkReader:
		return newPages(n, c, size, numbers[float64, float64]())
	case *file.Int32ColumnChunkReader:
		switch {
		case n.Kind == records.Date:
			return newPages(n, c, size, numbers[int32, int32]())
		case n.shape.Kind == kindLong:
			return newPages(n, c, size, each(func(v int32) (int64, error) { return int64(uint32(v)), nil }))
		}
		return newPages(n, c, size, integers[int32](n))
	case *file.Int64ColumnChunkReader:
		switch {
		case n.fine:
			return newPages(n, c, size, nanoText(n, func(v int64) time.Time { return cells.TimeOf(v, unit) }))
		case n.shape.Logical == datum.Decimal && !isDecimal:
			return newPages(n, c, size, each(func(v int64) (decimal128.Num, error) { return decimal128.FromU64(uint64(v)), nil }))
		}
		return newPages(n, c, size, integers[int64](n))
	case *file.Int96ColumnChunkReader:
		if n.fine {
			return newPages(n, c, size, nanoText(n, timeOfInt96))
		}
		return newPages(n, c, size, each(microsOfInt96))
	case *file.ByteArrayColumnChunkReader:
		return newPages(n, c, size, byteArrays[pq.ByteArray](n))
	default:
		return newPages(n, c.(*file.FixedLenByteArrayColumnChunkReader), size, byteArrays[pq.FixedLenByteArray](n))
	}
}

var (
	errFine  = errors.New("a time has nanoseconds")
	errRange = refuse("a value is out of the range of its type")
)

func integers[T int32 | int64](n *node) sink[T] {
	kind, unit := n.clock()
	switch {
	case n.arrow.ID() == arrow.DECIMAL128:
		return &fixedSink[T, decimal128.Num]{convert: func(to []decimal128.Num, from []T) error {
			for i, v := range from {
				to[i] = decimal128.New(int64(v)>>63, uint64(v))
			}
			return nil
		}}
	case unit == 0, unit == time.Microsecond && kind != records.Time:
		return numbers[T, int64]()
	}
	return each(func(v T) (int64, error) {
		ticks := int64(v)
		micros, err := ticks, error(nil)
		switch unit {
		case time.Millisecond:
			if micros *= 1000; micros/1000 != ticks {
				err = errRange
			}
		case time.Nanosecond:
			if micros /= 1000; micros*1000 != ticks {
				err = errFine
			}
		}
		if kind == records.Time && uint64(micros) > 86400e6 {
			err = errRange
		}
		return micros, err
	})
}

// timeOfInt96 reads nanoseconds of the day and a Julian day.
func timeOfInt96(v pq.Int96) time.Time {
	const unixDay = 2440588
	day := int64(int32(binary.LittleEndian.Uint32(v[8:])))
	return time.Unix((day-unixDay)*86400, int64(binary.LittleEndian.Uint64(v[:]))).UTC()
}

func microsOfInt96(v pq.Int96) (int64, error) {
	t := timeOfInt96(v)
	if t.Nanosecond()%1000 != 0 || t.Unix() >= math.MaxInt64/1_000_000 || t.Unix() <= math.MinInt64/1_000_000 {
		return 0, errFine
	}
	return t.UnixMicro(), nil
}

func nanoText[T any](n *node, timeOf func(T) time.Time) sink[T] {
	kind, _ := n.clock()
	layout := datum.NanoLayouts[kind]
	return spelled(func(out []byte, v T) ([]byte, error) {
		if t := timeOf(v); kind != records.Time || uint64(t.Unix()) < 86400 {
			return t.AppendFormat(out, layout), nil
		}
		return out, errRange
	})
}

func byteArrays[T ~[]byte](n *node) sink[T] {
	switch n.primitive.LogicalType().(type) {
	case schema.DecimalLogicalType:
		return decimals[T](n)
	case schema.Float16LogicalType:
		return each(func(v T) (float64, error) {
			return datum.Double(float32(halfFloat(binary.LittleEndian.Uint16(v)))), nil
		})
	case schema.UUIDLogicalType:
		return spelled(func(out []byte, v T) ([]byte, error) { return append(out, uuid.UUID([]byte(v)).String()...), nil })
	case schema.IntervalLogicalType:
		return spelled(func(out []byte, v T) ([]byte, error) {
			months, days, millis := binary.LittleEndian.Uint32(v), binary.LittleEndian.Uint32(v[4:]), binary.LittleEndian.Uint32(v[8:])
			return fmt.Appendf(out, "P%dM%dDT%d.%03dS", months, days, millis/1000, millis%1000), nil
		})
	case schema.JSONLogicalType:
		return spelled(func(out []byte, v T) ([]byte, error) {
			start := jsontext.SkipSpace(v, 0)
			if end, err := jsontext.SkipValue(v, start, records.MaxNesting); err == nil && jsontext.SkipSpace(v, end) == len(v) {
				return jsontext.AppendCompact(out, v[start:end], false), nil
			}
			return out, refuse("%.80q is not JSON, or is nested deeper than %d levels", []byte(v), records.MaxNesting)
		})
	}
	return copied[T]()
}

// halfFloat is right for the smallest numbers too, as the library's is not.
func halfFloat(bits uint16) (value float64) {
	switch exponent, fraction := int(bits>>10&31), float64(bits&1023); {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent < 31:
		value = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		value = math.Inf(1)
	default:
		value = math.NaN()
	}
	return math.Copysign(value, float64(int16(bits)))
}

// The digits and bytes of the longest decimal, which is the longest that an Avro schema may have.
const maxPrecision, maxDecimalSize = 1000, 416

func decimals[T ~[]byte](n *node) sink[T] {
	switch n.arrow.ID() {
	case arrow.DECIMAL128:
		return each(func(v T) (decimal128.Num, error) { return decimalOf(v) })
	case arrow.INT64:
		return each(func(v T) (int64, error) {
			value, err := decimalOf(v)
			if small := int64(value.LowBits()); value.HighBits() == small>>63 {
				return small, err
			}
			return 0, errRange
		})
	}
	return spelled(func(out []byte, v T) ([]byte, error) {
		if len(v) > maxDecimalSize {
			return out, errRange
		}
		return datum.AppendDecimal(out, v, n.shape.Scale), nil
	})
}

func decimalOf(data []byte) (decimal128.Num, error) {
	for len(data) > 16 && data[0] == byte(int8(data[1])>>7) {
		data = data[1:]
	}
	if len(data) <= 8 {
		return decimal128.FromI64(datum.SmallInt(data)), nil
	}
	split := len(data) - 8
	var high int64
	if split == 8 {
		high = int64(binary.BigEndian.Uint64(data))
	} else {
		high = datum.SmallInt(data[:split])
	}
	value := decimal128.New(high, binary.BigEndian.Uint64(data[split:]))
	if split > 8 || high != 0 && high != -1 && (high == math.MinInt64 || !value.FitsInPrecision(records.MaxDigits)) {
		return value, errRange
	}
	return value, nil
}
