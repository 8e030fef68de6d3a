package json

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSkippingRecordsChangesNoCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	inStrings := []string{"x", "é", "}", "[", `\"`, `\\`, `\n`, "plain text"}
	between := []string{"{", "{", "}", "}", "[", "]", ",", "\n", " ", "12"}
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(150) {
			if text.WriteString(between[random.IntN(len(between))]); random.IntN(2) == 0 {
				continue
			}
			text.WriteByte('"')
			for range random.IntN(6) {
				text.WriteString(inStrings[random.IntN(len(inStrings))])
			}
			// Now and then a string is left open, or a backslash stands outside.
			if damage := random.IntN(400); damage == 0 {
				text.WriteString("\n")
			} else if text.WriteByte('"'); damage == 1 {
				text.WriteString(`\`)
			}
		}
		data, p := []byte(text.String()[:random.IntN(text.Len()+1)]), place(random.IntN(3))
		quick, plain := skipRecords(data, p), nesting{after: p}
		got, gotPlace := quick.cutByDepth(data)
		if want, wantPlace := plain.cutByDepth(data); got != want || gotPlace != wantPlace {
			t.Fatalf("%q from %d is cut at %d, %d, and not at %d, %d", data, p, got, gotPlace, want, wantPlace)
		}
	}
}
