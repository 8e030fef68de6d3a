package csv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"penstock/records/internal/cells"
)

func TestAssemblyMatchesThePortablePath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for words := range 70 {
		text, wantMarks := make([]byte, 64*words), make([]marks, words)
		for i := range text {
			text[i] = []byte{byte(random.Uint32()), ';', '"', '\r', '\n', ' ', '\t', ';' + 0x80, 0}[random.IntN(9)]
			m := &wantMarks[i/64]
			if mask := map[byte]*uint64{';': &m.separator, '"': &m.quote, '\r': &m.cr, '\n': &m.lf, ' ': &m.blank, '\t': &m.blank}[text[i]]; mask != nil {
				*mask |= 1 << (i % 64)
			}
		}
		for _, mark := range []func([]marks, []byte, byte, byte){mark, markPortable} {
			got := make([]marks, words)
			if mark(got, text, ';', '"'); !slices.Equal(got, wantMarks) {
				t.Fatalf("the marks of %q differ", text)
			}
		}
		starts, ends, wantSpans := make([]uint32, words+slack), make([]uint32, words+slack), make([]cells.Span, words)
		for i := range wantSpans {
			if starts[i], ends[i] = random.Uint32N(5), random.Uint32N(5); starts[i] < ends[i] {
				wantSpans[i] = cells.Span{Start: starts[i], End: ends[i]}
			}
		}
		for _, pair := range []func([]cells.Span, []uint32, []uint32){pair, pairPortable} {
			got := make([]cells.Span, words, words+slack)
			if pair(got, starts, ends); !slices.Equal(got, wantSpans) {
				t.Fatalf("the spans of %v, %v differ", starts, ends)
			}
		}
	}
}

// checkRegular compares the two paths cell by cell, in each dialect that has both. A comment marker forces the plain one.
func checkRegular(t *testing.T, text string) {
	if strings.Contains(text, "~") {
		return
	}
	for options := range 16 {
		on := func(bit int) bool { return options>>bit&1 == 1 }
		separator := map[bool]string{false: ",", true: "\t"}[on(3)]
		var outcomes [2]string
		for i, comment := range []byte{0, '~'} {
			b := &body{dialect: dialect{quote: '"', trim: on(0), comment: comment}.withSeparator(separator), names: []string{"a", "b"}, keepEmpty: on(1), own: on(1)}
			// What lies past the end must not count.
			padded := []byte("\n" + strings.ReplaceAll(text, ",", separator) + strings.Repeat("\n1,\"", cells.Padding))
			table := &cells.Table{Text: padded[:1+len(text)], Lenient: on(2)}
			cut, _ := b.Cut(table.Text[1:], table.Lenient)
			if err := b.Parse(table, 1, true); err != nil {
				outcomes[i] = fmt.Sprintf("%#v", err)
				continue
			}
			outcomes[i] = fmt.Sprintf("%q %v %v %d", table.Text, table.Cells, table.Extents, table.Skipped)
			if slices.ContainsFunc(table.Extents, func(row cells.Span) bool { return int(row.Start) <= cut && cut+1 < int(row.End) }) {
				t.Fatalf("%q with options %b is cut inside a record, at %d", text, options, cut)
			}
		}
		if outcomes[0] != outcomes[1] {
			t.Fatalf("%q with options %b:\n fast %s\nplain %s", text, options, outcomes[0], outcomes[1])
		}
	}
}

func TestRegularRecordsEqualPlainOnes(t *testing.T) {
	for seed := range uint64(250) {
		random := rand.New(rand.NewPCG(seed, 4))
		pick := func(options ...string) string { return options[random.IntN(len(options))] }
		run := func(of string) string {
			return strings.Repeat(of, random.IntN([]int{3, 3, 3, 20, 150}[random.IntN(5)]))
		}
		field := func() string {
			if seed%2 == 0 && random.IntN(40) == 0 {
				return pick(`5"`, `"`, `"a"b`, `"a" `, "x,y", "\n", "\r")
			}
			return pick("", `""`, "7", run(" ")+run("x")+run(" ")+run("y")+run("\t"), run(" ")+`"`+run("a,")+run(`""`)+run("\r\n")+run(" ")+`"`)
		}
		var text strings.Builder
		for range random.IntN(60) {
			text.WriteString(field() + "," + field() + pick("\n", "\r\n", "\r"))
		}
		if seed%100 == 1 {
			text.WriteString("long," + strings.Repeat("x", int(seed)*2000) + "\n1,2\n")
		}
		checkRegular(t, text.String()+field())
	}
}

func FuzzRegular(f *testing.F) {
	f.Add(strings.Repeat("1,\"a\"\"\nb\"\n -2.5 ,true   \r\n", 6))
	f.Fuzz(checkRegular)
}
