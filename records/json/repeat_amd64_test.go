package json

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"penstock/records/internal/cells"
)

// checkRepeat compares the cells and errors with and without the assembly.
func checkRepeat(t *testing.T, text string) {
	able := canRepeat
	defer func() { canRepeat = able }()
	var outcomes []string
	for _, canRepeat = range []bool{able, false} {
		table := &cells.Table{Text: []byte(text + strings.Repeat(`"},`, cells.Padding))[:len(text)]}
		err := outside.Parse(table, 0, true)
		outcomes = append(outcomes, fmt.Sprintf("%#v %q %d %v", err, table.Names, table.Rows, table.Cells))
	}
	if outcomes[0] != outcomes[1] {
		t.Fatalf("%q:\n fast %.500s\nplain %.500s", text, outcomes[0], outcomes[1])
	}
}

func TestAssemblyMatchesThePortablePath(t *testing.T) {
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 7))
		pick := func(options ...string) string { return options[random.IntN(len(options))] }
		value := func() string {
			digits := strings.Repeat("1", 1+random.IntN(1+int(seed%4)*11))
			if random.IntN(200) == 0 {
				return pick("1e5", `"\u00e9"`, "[1,2]", `{"a":1}`, "7 ", "01", "-01", "1.", digits+".", "-", "-null", "1.2.3", `"`+strings.Repeat("x,", 3000)+`"`)
			}
			return pick("0", "-0.5", digits, "-"+digits+"."+digits, "null", "true", "false", `""`, `"é, }`+digits+`"`, `"`+digits+`\"\\\/\b\f\n\r\t"`)
		}
		layout := pick(`{"a":%s,"b":%s}`, `{ "a,": %s, "a key of just the largest }": %s}`)
		var objects []string
		for range random.IntN(40) {
			objects = append(objects, fmt.Sprintf(layout, value(), value()))
		}
		text := []byte(pick(strings.Join(objects, pick("\n", "\r\n", "")), "["+strings.Join(objects, pick(",", ",\n  "))+"]"))
		if seed%2 == 1 && len(text) > 0 {
			text[random.IntN(len(text))] = pick(`"`, `\`, ",", "}", "0", ".", "-", "e", "u", "\n", string(rune(random.IntN(128))))[0]
		}
		checkRepeat(t, string(text))
	}
}

func FuzzRepeat(f *testing.F) {
	f.Add(strings.Repeat(`{"a":-10.5,"b":"x\n,","c":false}`+"\n", 12))
	f.Fuzz(checkRepeat)
}
