package validate

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestSeenAgreesWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var s seen
	known := map[string]bool{}
	for range 100_000 {
		value := strconv.Itoa(r.IntN(3000)) + strings.Repeat("\x00", r.IntN(20))
		if s.add(value) == known[value] {
			t.Fatalf("%q, after %d others", value, len(known))
		}
		known[value] = true
	}
}
