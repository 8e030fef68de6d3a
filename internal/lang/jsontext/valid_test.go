package jsontext

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWordsGiveWhatBytesGive(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		depth := r.IntN(2) * r.IntN(30)
		value := []byte(strings.Repeat("[", depth) + randomValue(r, 4) + strings.Repeat("]", depth))
		if r.IntN(4) > 0 {
			value = bytes.ReplaceAll(value, []byte(`\"`), []byte([]string{"", " é", "ݠ¢"}[r.IntN(3)]))
		}
		if end, err := skipValid([]byte(string(value)+[]string{"", "]", `,"\"]"]]`}[r.IntN(3)]), 0); end != len(value) || err != nil {
			t.Fatalf("%s ends at %d, %v", value, end, err)
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, value); err != nil {
			t.Fatal(err)
		}
		for _, text := range [][]byte{value, compact.Bytes()} {
			if want := len(text) == compact.Len() && !bytes.Contains(text, []byte(`\`)); isPlainlyCompact(text) != want {
				t.Fatalf("%s: want %v", text, want)
			}
		}
	}
}
