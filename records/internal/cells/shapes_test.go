package cells

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// checkNumber compares each shortcut for short numbers with the general way.
func checkNumber(t *testing.T, value []byte, after uint64) {
	text := append(binary.LittleEndian.AppendUint64(append([]byte("-"), value...), after), make([]byte, Padding)...)
	cell := Span{1, uint32(1 + len(value))}
	var seen shapes
	if seen.add(text, []Span{cell}, 0, 1); seen != 0 {
		var want records.Type
		if observeNumber(&want, value); jsontext.SkipNumber(value, 0) != len(value) || !reflect.DeepEqual(seen.numberType(), want) {
			t.Fatalf("%q has the type %+v, not %+v", value, seen.numberType(), want)
		}
	}
	// Among empty cells, in each place of a group of four.
	for place := range 4 {
		var many shapes
		group := make([]Span, 8)
		if group[2*place] = cell; many.addMany(text, group, 0, 2) > 0 && (many != seen || seen == 0 && len(value) > 0) {
			t.Fatalf("%q has the shape %x, not %x", value, many, seen)
		}
	}
	if got, ok := shortInt(text, cell); ok {
		if want, ok := ParseInt(value); !ok || got != want {
			t.Fatalf("%q is read as %d", value, got)
		}
	}
	if got, ok := shortScaled(text, cell, 4, 5); ok {
		if want, ok := parseScaled(value, 4, 5); !ok || got != want {
			t.Fatalf("%q is scaled to %d", value, got)
		}
	}
	if got, ok := parseDecimal(value, 5); ok {
		if want, err := decimal128.FromString(string(value), 38, 5); err != nil || got != want {
			t.Fatalf("%q is the decimal %v", value, got)
		}
	}
	if found := jsontext.ShortNumber(binary.LittleEndian.Uint64(text[1:])); found != 0 {
		if number := text[1:][:bits.TrailingZeros64(found)/8]; len(number) == 0 || jsontext.SkipNumber(number, 0) != len(number) {
			t.Fatalf("%q is taken for a number", number)
		}
	}
}

func TestShortNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300_000 {
		value := make([]byte, random.IntN(11))
		for i := range value {
			value[i] = "00112345678990011234567899...--e/:,\xae\xb0\xff"[random.IntN(38)]
		}
		checkNumber(t, value, []uint64{random.Uint64(), 0x3030303030303030, 0x312e}[random.IntN(3)])
	}
}

func FuzzShortNumbers(f *testing.F) {
	f.Add([]byte("-10.25"), uint64(','))
	f.Fuzz(checkNumber)
}
