package parquet

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/records/internal/datum"
)

// run takes some rows of one field apart into columns.
//
// Encoded, a run is each column of the file in turn: the numbers of levels, values and bytes of
// data, then the definition levels, repetition levels and data. Each part is padded to 8 bytes.
type run struct {
	columns []column
	first   int
	// encoded is one value in Avro's encoding, and digits one decimal.
	encoded, digits []byte
	err             error
}

// column has values as a plain page does, but with a byte for each boolean.
type column struct {
	defs, reps []int16
	values     int
	data       []byte
}

func (r *run) reset(field *shredder) {
	r.first, r.err = field.first, nil
	r.columns = slices.Grow(r.columns[:0], field.end-field.first)[:field.end-field.first]
	for i := range r.columns {
		c := &r.columns[i]
		*c = column{defs: c.defs[:0], reps: c.reps[:0], data: c.data[:0]}
	}
}

// rows takes any field apart, by way of its encoding in Avro. That is where values are converted and checked.
func (r *run) rows(field *shredder, encode func([]byte, int) ([]byte, error), from, to int) {
	for row := from; row < to && r.err == nil; row++ {
		if r.encoded, r.err = encode(r.encoded[:0], row); r.err == nil {
			r.shred(field, r.encoded, 0)
		}
	}
}

// gap notes, in every column below s, that the path ends at the level def.
func (r *run) gap(s *shredder, def, rep int16) {
	for i := s.first; i < s.end; i++ {
		c := &r.columns[i-r.first]
		c.defs, c.reps = append(c.defs, def), append(c.reps, rep)
	}
}

// shred adds the value that data starts with, and returns the rest. The value is at the repetition level rep.
func (r *run) shred(s *shredder, data []byte, rep int16) []byte {
	data, present := s.Begin(data)
	switch {
	case !present:
		r.gap(s, s.defined-1, rep)
		return data
	case s.form == asRecord:
		for _, member := range s.members {
			data = r.shred(member, data, rep)
		}
		return data
	case s.form == asItems:
		return r.items(s, data, rep)
	}
	c := &r.columns[s.first-r.first]
	c.defs, c.reps, c.values = append(c.defs, s.defined), append(c.reps, rep), c.values+1
	switch s.form {
	case asInteger:
		value, size := datum.Long(data)
		c.integer(value, s.width)
		return data[size:]
	case asCopy:
		c.data = append(c.data, data[:s.width]...)
		return data[s.width:]
	case asDecimal:
		r.digits, data = s.AppendBytes(r.digits[:0], data)
		r.decimal(s, c, r.digits)
		return data
	}
	start := len(c.data)
	c.data, data = s.AppendBytes(append(c.data, 0, 0, 0, 0), data)
	binary.LittleEndian.PutUint32(c.data[start:], uint32(len(c.data)-start-4))
	return data
}

func (c *column) integer(value int64, width int) {
	if width == 4 {
		c.data = binary.LittleEndian.AppendUint32(c.data, uint32(value))
	} else {
		c.data = binary.LittleEndian.AppendUint64(c.data, uint64(value))
	}
}

func (r *run) items(s *shredder, data []byte, rep int16) []byte {
	for empty := true; ; empty = false {
		count, size := datum.Long(data)
		if data = data[size:]; count < 0 {
			_, size = datum.Long(data)
			count, data = -count, data[size:]
		} else if count == 0 {
			if empty {
				r.gap(s, s.defined, rep)
			}
			return data
		}
		for range count {
			for _, member := range s.members {
				data = r.shred(member, data, rep)
			}
			rep = s.rep + 1
		}
	}
}

var errPrecision = errors.New("a decimal has more digits than its type")

func (r *run) decimal(s *shredder, c *column, digits []byte) {
	for len(digits) > s.width && digits[0] == byte(int8(digits[1])>>7) {
		digits = digits[1:]
	}
	if len(digits) > s.width {
		r.err = errPrecision
	} else if s.Precision <= datum.LongDigits {
		c.integer(datum.SmallInt(digits), s.width)
	} else {
		var sign byte
		if len(digits) > 0 {
			sign = byte(int8(digits[0]) >> 7)
		}
		for range s.width - len(digits) {
			c.data = append(c.data, sign)
		}
		c.data = append(c.data, digits...)
	}
}

// append encodes the columns of a field, whose leaves are given.
func (r *run) append(out []byte, leaves []*shredder) []byte {
	for i, leaf := range leaves {
		c := &r.columns[i]
		for _, n := range [...]int{len(c.defs), c.values, len(c.data)} {
			out = binary.LittleEndian.AppendUint64(out, uint64(n))
		}
		if leaf.defined > 0 {
			out = appendPadded(out, arrow.GetBytes(c.defs))
		}
		if leaf.rep > 0 {
			out = appendPadded(out, arrow.GetBytes(c.reps))
		}
		out = appendPadded(out, c.data)
	}
	return out
}

func appendPadded(out, part []byte) []byte {
	return append(append(out, part...), make([]byte, -len(part)&7)...)
}

// cutColumn reads the column of a leaf from the start of an encoded run. It copies nothing.
func cutColumn(encoded []byte, leaf *shredder) (c column, rest []byte) {
	cut := func(size int) (part []byte) {
		part, encoded = encoded[:size], encoded[(size+7)&^7:]
		return part
	}
	number := func() int { return int(binary.LittleEndian.Uint64(cut(8))) }
	levels, values, size := number(), number(), number()
	if leaf.defined > 0 {
		c.defs = arrow.GetData[int16](cut(2 * levels))
	}
	if leaf.rep > 0 {
		c.reps = arrow.GetData[int16](cut(2 * levels))
	}
	c.values, c.data = values, cut(size)
	return c, encoded
}
