package recordpath

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"penstock/internal/lang/jsontext"
	"penstock/internal/lang/jsontree"
	"penstock/records"
)

var arithmetic = map[string]*function{
	"add":      operation(func(a, b number) (Value, error) { return a.add(b).value(), nil }),
	"subtract": operation(func(a, b number) (Value, error) { return a.add(b.multiply(number{units: -1})).value(), nil }),
	"multiply": operation(func(a, b number) (Value, error) { return a.multiply(b).value(), nil }),
	"divide":   operation(divide),
	"toNumber": {usage: "value", build: func(c *call) evaluator {
		return c.each(keepNull, func(_ *Record, _ *Field, v Value) (Value, error) {
			if v.kind == numberKind {
				return v, nil
			}
			n, err := v.operand()
			return n.value(), err
		})
	}},
}

// Canonical returns a number or a boolean in the one spelling that all equal ones share, and any other value as it is.
func (v Value) Canonical() Value {
	switch {
	case v.kind == boolKind:
		return Bool(v.isTrue())
	case v.kind != numberKind:
		return v
	case strings.ContainsAny(v.text, "eE"):
		if n, ok := v.number(); ok {
			return n.value()
		}
	case strings.Contains(v.text, "."):
		v.text = strings.TrimSuffix(strings.TrimRight(v.text, "0"), ".")
	}
	if v.text == "-0" {
		v.text = "0"
	}
	return v
}

// operation has no result if either operand is null.
func operation(apply func(a, b number) (Value, error)) *function {
	return &function{usage: "number, number", build: func(c *call) evaluator {
		return func(r *Record, at *Field) {
			left, right := c.first(r, at, 0), c.first(r, at, 1)
			if left.IsNull() || right.IsNull() {
				return
			}
			var v Value
			a, errLeft := left.operand()
			b, errRight := right.operand()
			err := cmp.Or(errLeft, errRight)
			if err == nil {
				v, err = apply(a, b)
			}
			c.result(r, nil, v, err)
		}
	}}
}

// number is exact: units of 10^-scale, or large if that is set. The scale is how many decimals it is written with.
type number struct {
	units int64
	scale int
	large *big.Rat
}

// smallDigits leaves room in units for a sum.
const (
	smallDigits = 18
	smallLimit  = 1e18
)

func isNumber(text string) bool {
	return text != "" && jsontext.SkipNumber(bytesOf(text), 0) == len(text)
}

func (v Value) operand() (number, error) {
	n, ok := v.number()
	if !ok {
		return n, fmt.Errorf("%.80q is not a number", v.String())
	}
	return n, nil
}

// number takes a time as milliseconds since 1970.
func (v Value) number() (number, bool) {
	if v.kind.temporal() {
		t, ok := v.Time()
		millis := number{units: t.Unix()}.multiply(number{units: 1000}).add(number{units: int64(t.Nanosecond() / 1e6)})
		if micros := t.Nanosecond() / 1e3 % 1e3; micros != 0 {
			millis = millis.add(number{units: int64(micros), scale: 3})
		}
		return millis, ok
	} else if v.kind != numberKind && v.kind != textKind {
		return number{}, false
	}
	if n, ok := parseSmall(v.text); ok {
		return n, true
	}
	text := strings.TrimSpace(v.text)
	large, ok := jsontree.NewString(text).Exact()
	if !ok {
		return number{}, false
	}
	scale, _ := large.FloatPrec()
	if _, decimals, _ := strings.Cut(text, "."); !strings.ContainsAny(text, "eE") {
		scale = len(decimals)
	}
	return number{scale: scale, large: large}, true
}

func parseSmall(text string) (n number, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if len(digits) > smallDigits {
		return n, false
	}
	for i := range len(digits) {
		if c := digits[i]; c-'0' <= 9 {
			n.units = 10*n.units + int64(c-'0')
		} else if c == '.' && n.scale == 0 && i+1 < len(digits) {
			n.scale = len(digits) - i - 1
		} else {
			return n, false
		}
	}
	if negative {
		n.units = -n.units
	}
	return n, digits != ""
}

func (n number) rat() *big.Rat {
	if n.large != nil {
		return n.large
	}
	return new(big.Rat).SetFrac(big.NewInt(n.units), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n.scale)), nil))
}

func product(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low < smallLimit
}

// at returns the number in units of a scale that is no less than its own, if that is small.
func (n number) at(scale int) (int64, bool) {
	if n.large != nil || scale-n.scale > smallDigits {
		return 0, false
	}
	return product(n.units, int64(math.Pow10(scale-n.scale)))
}

func (n number) add(m number) number {
	scale := max(n.scale, m.scale)
	a, aOK := n.at(scale)
	if b, bOK := m.at(scale); aOK && bOK {
		return number{units: a + b, scale: scale}
	}
	return number{scale: scale, large: new(big.Rat).Add(n.rat(), m.rat())}
}

func (n number) multiply(m number) number {
	if units, ok := product(n.units, m.units); ok && n.large == nil && m.large == nil {
		return number{units: units, scale: n.scale + m.scale}
	}
	return number{scale: n.scale + m.scale, large: new(big.Rat).Mul(n.rat(), m.rat())}
}

func (n number) compare(m number) int {
	scale := max(n.scale, m.scale)
	a, aOK := n.at(scale)
	if b, bOK := m.at(scale); aOK && bOK {
		return cmp.Compare(a, b)
	}
	return n.rat().Cmp(m.rat())
}

// divide is exact if the quotient has an end, and else has the digits of a double.
func divide(n, m number) (Value, error) {
	if m.compare(number{}) == 0 {
		return Value{}, errors.New("division by zero; leave such records out with a predicate, as in /units[. != 0]")
	}
	scale := max(n.scale, m.scale)
	a, aOK := n.at(scale)
	// Below this a quotient that has no end is far from any that has, and both numbers are doubles.
	const plain = 1e15
	if b, bOK := m.at(scale); aOK && bOK && max(a, -a, b, -b) < plain {
		rest := b >> bits.TrailingZeros64(uint64(b))
		for rest%5 == 0 {
			rest /= 5
		}
		if a%rest != 0 {
			return Value{kind: numberKind, text: strconv.FormatFloat(float64(a)/float64(b), 'f', -1, 64)}, nil
		}
		for places := 0; aOK; places++ {
			if a%b == 0 {
				return number{units: a / b, scale: places}.value(), nil
			}
			a, aOK = product(a, 10)
		}
	}
	quotient := new(big.Rat).Quo(n.rat(), m.rat())
	if quotient.IsInt() {
		return number{large: quotient}.value(), nil
	}
	return Value{kind: numberKind, text: jsontree.NewFraction(quotient).Text()}, nil
}

func (n number) value() Value {
	if n.large != nil {
		return Value{kind: numberKind, text: n.large.FloatString(n.scale)}
	}
	var digits, scratch [32]byte
	out := scratch[:0]
	if n.units < 0 {
		out = append(out, '-')
	}
	out = records.AppendScaled(out, strconv.AppendInt(digits[:0], max(n.units, -n.units), 10), n.scale, false)
	return Value{kind: numberKind, text: string(out)}
}
