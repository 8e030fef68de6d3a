package cells_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/records"
	"penstock/records/csv"
	"penstock/records/json"
)

func TestAMessageHasTheSameSchemaAmongOthersAsAlone(t *testing.T) {
	numbers := []string{"0", "7", "-7", "12", "1.5", "-1.5", "1.50", "1.200", "123456789", "1e3", "12345678901234567890", "true", "null"}
	texts := []string{"", "x", "007", "+1", ".5", "12", "1/2/2003", "N/A", "5 kg", "1,5", "TRUE"}
	nested := []string{"[]", "[1]", `["1"]`, `{"a":1}`, `{"b":1}`, `{"a":1.5}`, `{"a":{"b":null}}`}
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(from ...[]string) string {
		some := from[random.IntN(len(from))]
		return some[random.IntN(len(some))]
	}
	for spec, message := range map[*component.Spec]func() string{
		csv.Reader: func() string {
			return pick([]string{"a;b\n", "a;b\n", "a;b\n", "a;b\n", "b;a\n"}) + pick(numbers, texts) + ";" + pick(numbers, texts)
		},
		json.Reader: func() string {
			var members []string
			for _, key := range random.Perm(3)[:random.IntN(3)] {
				members = append(members, `"`+"abc"[key:key+1]+`":`+pick(numbers, nested, []string{`"` + pick(texts) + `"`}))
			}
			return "{" + strings.Join(members, ",") + "}"
		},
	} {
		reader := componenttest.Service(t, spec, nil).(records.Reader)
		shared, own := reader.NewBlock(), reader.NewBlock()
		for range 30_000 {
			text := []byte(message())
			got, err := shared.Add(text, nil)
			if errors.Is(err, records.ErrFull) || random.IntN(2000) == 0 {
				shared.Reset()
				got, err = shared.Add(text, nil)
			}
			own.Reset()
			want, alone := own.Add(text, nil)
			if err != nil || alone != nil || got.Schema.String() != want.Schema.String() {
				t.Fatalf("%q has %v, and alone %v: %v", text, got.Schema, want.Schema, errors.Join(err, alone))
			}
		}
	}
}
