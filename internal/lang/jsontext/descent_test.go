package jsontext

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func randomValue(r *rand.Rand, depth int) string {
	gap := func() string { return []string{"", "", " ", "\n\t"}[r.IntN(4)] }
	kind := r.IntN(4)
	if depth == 0 || kind > 1 {
		return []string{`1`, `-2.5e3`, `null`, `true`, `""`, `"]},\"{"`}[r.IntN(6)]
	}
	items := make([]string, r.IntN(4))
	for i := range items {
		items[i] = gap() + []string{"", fmt.Sprintf(`"k%d"%s:`, i, gap())}[kind] + gap() + randomValue(r, depth-1) + gap()
	}
	return "[{"[kind:][:1] + strings.Join(items, ",") + gap() + "]}"[kind:][:1]
}

func TestDescentSeesWhatWalkSees(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var compare func(exact, longer []byte) int
	compare = func(exact, longer []byte) int {
		if exact[0] != '[' && exact[0] != '{' || r.IntN(5) == 0 {
			return 0
		}
		descent := Descend(longer)
		for walk := Walk(exact); walk.Next(); {
			if !descent.Next() || string(descent.Key) != string(walk.Key) || string(Cut(descent.Value)) != string(walk.Value) {
				t.Fatalf("in %s: got %s %s, want %s %s", exact, descent.Key, descent.Value, walk.Key, walk.Value)
			} else if r.IntN(9) == 0 {
				return descent.Size()
			}
			descent.Pass(compare(walk.Value, descent.Value))
		}
		if descent.Next() || descent.Size() != len(exact) {
			t.Fatalf("%s ends at %d", exact, descent.Size())
		}
		return descent.Size()
	}
	for range 5000 {
		value := randomValue(r, 5)
		compare([]byte(value), []byte(value+`,[1]]`))
	}
}
