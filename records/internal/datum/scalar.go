package datum

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"unicode/utf8"

	guuid "github.com/google/uuid"
	"golang.org/x/text/encoding/charmap"

	"penstock/internal/lang/jsontext"
	"penstock/records"
	"penstock/records/internal/cells"
)

func (e *Encoder) scalar(out []byte, n *node, v Value) ([]byte, error) {
	switch {
	case e.strict && !n.suits(v, nil) && !e.avroJSON:
		return out, errSort
	case e.Strict && v.class != untyped && n.temporal == records.Null && !n.suits(v, nil):
		return out, v.isOtherSort(n)
	case n.temporal != records.Null && (!e.avroJSON || v.class != literal):
		return e.time(out, n, v)
	case n.kind == text:
		return e.text(out, n, v)
	case n.kind == int32s, n.kind == int64s:
		return e.integer(out, n, v)
	case n.kind == float, n.kind == double:
		return e.float(out, n, v)
	case n.kind == boolean && bytes.EqualFold(v.text, []byte("true")):
		return append(out, 1), nil
	case n.kind == boolean && bytes.EqualFold(v.text, []byte("false")):
		return append(out, 0), nil
	case n.kind == enum:
		if symbol, known := n.index[string(v.text)]; known {
			return binary.AppendVarint(out, int64(symbol.at)), nil
		}
		return out, fmt.Errorf("%.80q is not among the symbols of the %s", v.text, n.listing)
	case n.kind == binaries, n.kind == fixed:
		return e.bytes(out, n, v)
	}
	return out, v.isNot(n)
}

func (v Value) isOtherSort(n *node) error {
	if v.class == quoted {
		return fmt.Errorf("%.80q is a string, not a value of type %.200s", v.text, n)
	}
	return fmt.Errorf("%.80s is not a value of type %.200s", v.text, n)
}

func (e *Encoder) text(out []byte, n *node, v Value) ([]byte, error) {
	switch {
	case n.logical == uuid && !e.avroJSON && (len(v.text) != 36 || guuid.Validate(string(v.text)) != nil):
		return out, v.isNot(n)
	case v.class == container:
		e.scratch = jsontext.AppendCompact(e.scratch[:0], v.text, false)
		v.text = e.scratch
	case n.logical == JSONText && v.class != literal:
		e.scratch = jsontext.AppendQuoted(e.scratch[:0], v.text)
		v.text = e.scratch
	}
	if !utf8.Valid(v.text) {
		return out, fmt.Errorf("%.80q is not UTF-8", v.text)
	}
	return appendBytes(out, v.text), nil
}

func (e *Encoder) time(out []byte, n *node, v Value) ([]byte, error) {
	ticks, counted := cells.ParseInt(v.text)
	if counted && n.temporal != records.Date && n.temporal != records.Time && e.times.Pattern(n.temporal) == nil {
		return binary.AppendVarint(out, ticks), nil
	}
	ticks, err := cells.Ticks(e.times, n.temporal, n.unit, v.text)
	return binary.AppendVarint(out, ticks), err
}

// numeral is the number digits × 10^exponent. Its digits have no zeros at either end.
type numeral struct {
	negative bool
	digits   []byte
	exponent int
}

// parseNumeral reads forms such as -1.50, +7, 007, .5 and 1e3. It appends the digits to scratch.
func parseNumeral(scratch, value []byte) (n numeral, ok bool) {
	if sign := jsontext.At(value, 0); sign == '-' || sign == '+' {
		n.negative, value = sign == '-', value[1:]
	}
	point := false
	for i, c := range value {
		if c-'0' < 10 {
			if scratch = append(scratch, c); point {
				n.exponent--
			}
		} else if c == '.' && !point {
			point = true
		} else if exponent, err := strconv.ParseInt(string(value[i+1:]), 10, 32); c|0x20 == 'e' && err == nil {
			n.exponent += int(exponent)
			break
		} else {
			return n, false
		}
	}
	for n.digits = scratch; len(n.digits) > 0 && n.digits[0] == '0'; {
		n.digits = n.digits[1:]
	}
	for len(n.digits) > 0 && n.digits[len(n.digits)-1] == '0' {
		n.digits, n.exponent = n.digits[:len(n.digits)-1], n.exponent+1
	}
	if len(n.digits) == 0 {
		n.exponent = 0
	}
	return n, len(scratch) > 0
}

// unscaled appends the sign and digits of a value times 10^scale, which must be whole and have at most precision digits.
func unscaled(out []byte, n *node, v Value, precision, scale int) ([]byte, error) {
	var scratch [48]byte
	number, ok := parseNumeral(scratch[:0], v.text)
	zeros := number.exponent + scale
	switch {
	case !ok:
		return out, v.isNot(n)
	case len(number.digits) == 0:
		return append(out, '0'), nil
	case zeros < 0:
		return out, fmt.Errorf("%.80s has more decimals than the type %s keeps", v.text, n)
	case len(number.digits)+zeros > precision:
		return out, v.tooLarge(n)
	case number.negative:
		out = append(out, '-')
	}
	out = append(out, number.digits...)
	for range zeros {
		out = append(out, '0')
	}
	return out, nil
}

func (v Value) tooLarge(n *node) error {
	return fmt.Errorf("%.80s is out of range for the type %s", v.text, n)
}

func (e *Encoder) integer(out []byte, n *node, v Value) (_ []byte, err error) {
	value, ok := cells.ParseInt(v.text)
	if !ok {
		if e.scratch, err = unscaled(e.scratch[:0], n, v, 19, 0); err != nil {
			return out, err
		}
		value, ok = cells.ParseInt(e.scratch)
	}
	if !ok || n.kind == int32s && value != int64(int32(value)) {
		return out, v.tooLarge(n)
	}
	return binary.AppendVarint(out, value), nil
}

var notFinite = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

func (e *Encoder) float(out []byte, n *node, v Value) (_ []byte, err error) {
	size := 64
	if n.kind == float {
		size = 32
	}
	var scratch [48]byte
	var value float64
	if number, ok := parseNumeral(scratch[:0], v.text); !ok {
		if value, ok = notFinite[string(v.text)]; !ok {
			return out, v.isNot(n)
		}
	} else if value, err = strconv.ParseFloat(string(v.text), size); err != nil {
		return out, v.tooLarge(n)
	} else if !e.avroJSON && !number.survives(value, size) {
		return out, fmt.Errorf("%.80s has more digits than the type %s keeps; use a wider type, or a decimal", v.text, n)
	}
	if n.kind == float {
		return binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(value))), nil
	}
	return binary.LittleEndian.AppendUint64(out, math.Float64bits(value)), nil
}

// survives reports whether the nearest float of size bits prints as the number: in its shortest form, or with as many digits.
func (n numeral) survives(nearest float64, size int) bool {
	if sure := 6 + 9*(size/64); len(n.digits) <= sure && n.exponent > -30 {
		return true
	}
	for _, decimals := range [...]int{-1, min(len(n.digits)-1, maxPrecision)} {
		var printed, digits [48]byte
		if back, _ := parseNumeral(digits[:0], strconv.AppendFloat(printed[:0], nearest, 'e', decimals, size)); back.exponent == n.exponent && bytes.Equal(back.digits, n.digits) {
			return true
		}
	}
	return false
}

func (e *Encoder) bytes(out []byte, n *node, v Value) (_ []byte, err error) {
	switch {
	case e.avroJSON && v.class == quoted:
		e.scratch, err = charmap.ISO8859_1.NewEncoder().Bytes(v.text)
	case n.logical == decimal:
		return e.decimal(out, n, v)
	case n.logical == uuid:
		var id guuid.UUID
		id, err = guuid.ParseBytes(v.text)
		e.scratch = append(e.scratch[:0], id[:]...)
	default:
		if e.scratch, err = base64.StdEncoding.AppendDecode(e.scratch[:0], v.text); err != nil {
			return out, fmt.Errorf("%.80q is not base64, which is how text spells bytes", v.text)
		}
	}
	switch {
	case err != nil:
		return out, v.isNot(n)
	case n.kind == binaries:
		return appendBytes(out, e.scratch), nil
	case len(e.scratch) != n.size:
		return out, fmt.Errorf("the value has %d bytes, and the %s has %d", len(e.scratch), n, n.size)
	}
	return append(out, e.scratch...), nil
}

func (e *Encoder) decimal(out []byte, n *node, v Value) (_ []byte, err error) {
	if e.scratch, err = unscaled(e.scratch[:0], n, v, n.precision, n.scale); err != nil {
		return out, err
	}
	e.scratch = twosComplement(e.scratch)
	if n.kind == binaries {
		return appendBytes(out, e.scratch), nil
	} else if len(e.scratch) > n.size || n.size > maxPrecision {
		return out, v.tooLarge(n)
	}
	for range n.size - len(e.scratch) {
		out = append(out, byte(int8(e.scratch[0])>>7))
	}
	return append(out, e.scratch...), nil
}

// twosComplement overwrites the digits of a whole number with its fewest bytes.
func twosComplement(digits []byte) []byte {
	if n, small := cells.ParseInt(digits); small {
		return fewestBytes(digits[:0], n)
	}
	n, _ := new(big.Int).SetString(string(digits), 10)
	negative := n.Sign() < 0
	if negative {
		n.Not(n)
	}
	data := n.FillBytes(digits[:n.BitLen()/8+1])
	for i := 0; negative && i < len(data); i++ {
		data[i] = ^data[i]
	}
	return data
}

// fewestBytes puts n, in two's complement, in an empty slice.
func fewestBytes(empty []byte, n int64) []byte {
	size := bits.Len64(uint64(n^n>>63))/8 + 1
	return binary.BigEndian.AppendUint64(empty, uint64(n)<<(64-8*size))[:size]
}
