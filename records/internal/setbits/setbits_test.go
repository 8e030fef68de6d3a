package setbits

import (
	"math/rand/v2"
	"slices"
	"testing"
)

var listers = []func([]uint32, []uint64, uint32) int{List, listPortable}

func TestAssemblyMatchesThePortablePath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for words := range 100 {
		var want []uint32
		masks := make([]uint64, words)
		for i := range 64 * words {
			if random.IntN(10) < words%11 {
				masks[i/64], want = masks[i/64]|1<<(i%64), append(want, uint32(1000+i))
			}
		}
		for _, list := range listers {
			if got := make([]uint32, Room(words)); !slices.Equal(got[:list(got, masks, 1000)], want) {
				t.Fatalf("the lists of %x differ", masks)
			}
		}
	}
}
