package parquet

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// sink gathers the values of a leaf that are not null, and makes the buffers of an array of them.
type sink[T any] interface {
	// start begins an array of about so many values.
	start(count int)
	add(values []T, b *budget) error
	// finish spreads the values over the slots that are not null.
	finish(s *slots, dataType arrow.DataType) (buffers [][]byte, err error)
}

// fixedSink is for values of one width.
type fixedSink[T any, U arrow.FixedWidthType] struct {
	values  []U
	convert func(to []U, from []T) error
}

func numbers[T, U int32 | int64 | float64]() sink[T] {
	return &fixedSink[T, U]{convert: func(to []U, from []T) error {
		if same, ok := any(to).([]T); ok {
			copy(same, from)
			return nil
		}
		for i, v := range from {
			to[i] = U(v)
		}
		return nil
	}}
}

func each[T any, U arrow.FixedWidthType](convert func(T) (U, error)) sink[T] {
	return &fixedSink[T, U]{convert: func(to []U, from []T) (err error) {
		for i := 0; i < len(from) && err == nil; i++ {
			to[i], err = convert(from[i])
		}
		return err
	}}
}

func (f *fixedSink[T, U]) start(count int) { f.values = spare[U](count) }

func (f *fixedSink[T, U]) add(values []T, _ *budget) error {
	at := len(f.values)
	f.values = slices.Grow(f.values, len(values))[:at+len(values)]
	return f.convert(f.values[at:], values)
}

func (f *fixedSink[T, U]) finish(s *slots, _ arrow.DataType) ([][]byte, error) {
	values := spread(f.values, s, false)
	f.values = nil
	return [][]byte{arrow.GetBytes(values)}, nil
}

// spread moves values to the slots that are not null. The others get zero, or with repeat the value after them.
func spread[U any](values []U, s *slots, repeat bool) []U {
	from, count := len(values), s.count
	if from >= count && s.nulls == 0 {
		return values
	}
	values = slices.Grow(values, s.nulls)[:from+s.nulls]
	var filler U
	if repeat {
		from--
		filler, values[count] = values[from], values[from]
	}
	for slot := count - 1; slot >= from; slot-- {
		if !bitutil.BitIsSet(s.valid, slot) {
			values[slot] = filler
			continue
		}
		from--
		if values[slot] = values[from]; repeat {
			filler = values[slot]
		}
	}
	return values
}

type booleans struct{ values []bool }

func (b *booleans) start(int) { b.values = b.values[:0] }

func (b *booleans) add(values []bool, _ *budget) error {
	b.values = append(b.values, values...)
	return nil
}

func (b *booleans) finish(s *slots, _ arrow.DataType) ([][]byte, error) {
	bits := make([]byte, (s.count+7)/8)
	for slot, value := range spread(b.values, s, false) {
		if value {
			bitutil.SetBit(bits, slot)
		}
	}
	return [][]byte{bits}, nil
}

// bytesSink is for text and binary values.
type bytesSink[T any] struct {
	offsets []int32
	data    []byte
	// size is that of the last array's data.
	size   int
	append func(s *bytesSink[T], values []T, b *budget) error
}

func copied[T ~[]byte]() sink[T] {
	return &bytesSink[T]{append: func(s *bytesSink[T], values []T, b *budget) error {
		size := 0
		for _, v := range values {
			size += len(v)
		}
		if err := b.spend(size); err != nil {
			return err
		}
		data, offsets := slices.Grow(s.data, size+short), slices.Grow(s.offsets, len(values))
		for _, v := range values {
			data = appendShort(data, v)
			offsets = append(offsets, int32(len(data)))
		}
		s.data, s.offsets = data, offsets
		return nil
	}}
}

func spelled[T any](spell func([]byte, T) ([]byte, error)) sink[T] {
	return &bytesSink[T]{append: func(s *bytesSink[T], values []T, b *budget) (err error) {
		for i := 0; i < len(values) && err == nil; i++ {
			before := len(s.data)
			if s.data, err = spell(s.data, values[i]); err == nil {
				s.offsets, err = append(s.offsets, int32(len(s.data))), b.spend(len(s.data)-before)
			}
		}
		return err
	}}
}

func (s *bytesSink[T]) start(count int) {
	s.offsets, s.data = append(spare[int32](count+1), 0), spare[byte](s.size+s.size/16+short)
}

func (s *bytesSink[T]) add(values []T, b *budget) error { return s.append(s, values, b) }

var errText = refuse("a string is not UTF-8")

func (s *bytesSink[T]) finish(in *slots, dataType arrow.DataType) ([][]byte, error) {
	offsets, data := s.offsets, s.data
	s.offsets, s.data, s.size = nil, nil, len(data)
	if dataType.ID() == arrow.STRING && !isASCII(data) {
		splits := func(at int32) bool { return int(at) < len(data) && !utf8.RuneStart(data[at]) }
		if !utf8.Valid(data) || slices.ContainsFunc(offsets, splits) {
			return nil, errText
		}
	}
	return [][]byte{arrow.GetBytes(spread(offsets, in, true)), data}, nil
}

func isASCII(data []byte) bool {
	var all uint64
	for ; len(data) >= 8; data = data[8:] {
		all |= binary.LittleEndian.Uint64(data)
	}
	for _, c := range data {
		all |= uint64(c)
	}
	return all&0x8080808080808080 == 0
}
