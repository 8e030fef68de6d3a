package component

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
)

func TestAnArenaMakesWhatWithMakes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var arena Arena
	made, plain := []*Attributes{nil}, []*Attributes{nil}
	var scratch []byte
	for range 3000 {
		layer := arena.Layer(random.IntN(4) * random.IntN(100))
		own := make([]Attribute, len(layer))
		for i := range layer {
			own[i] = Attribute{string(rune('a' + i)), strings.Repeat(string(rune('a'+random.IntN(26))), random.IntN(3)*random.IntN(30))}
			scratch = append(scratch[:0], own[i].Value...)
			layer[i] = Attribute{own[i].Name, arena.Text(scratch)}
		}
		below := len(made) - 1 - random.IntN(min(len(made), 3))
		made, plain = append(made, arena.With(made[below], layer)), append(plain, plain[below].With(own))
	}
	for i := 0; i < len(made); i += 7 {
		if made[i].Depth() != plain[i].Depth() || !slices.Equal(made[i].All(), plain[i].All()) {
			t.Fatalf("set %d is %v, not %v", i, made[i].All(), plain[i].All())
		}
	}
}

func TestAnIDPrintsAsAUUID(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 10_000 {
		id := ID{random.Uint64() >> random.IntN(64), random.Uint64() >> random.IntN(64)}
		var want uuid.UUID
		binary.BigEndian.PutUint64(want[:], id.Origin)
		binary.BigEndian.PutUint64(want[8:], id.Serial)
		want[6], want[8] = want[6]&15|0x80, want[8]|0x80
		if id.String() != want.String() {
			t.Fatalf("%s, not %s", id, want)
		}
	}
}
