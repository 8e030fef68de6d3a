package pattern

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func mustCompile(t testing.TB, source string) *Pattern {
	t.Helper()
	p, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return p
}

func withoutShortcut(p *Pattern) *Pattern {
	plain := *p
	plain.direct = nil
	return &plain
}

func TestJavaMeaning(t *testing.T) {
	for _, c := range [][4]string{
		{`.+`, "a\rb\u2028c", "<$0>", "<a>\r<b>\u2028<c>"},
		{`(?s).+`, "a\nb", "<$0>", "<a\nb>"},
		{`(?d).+`, "a\rb\nc", "<$0>", "<a\rb>\n<c>"},
		{`$`, "a\r\n", "!", "a!\r\n!"},
		{`(?m)^`, "a\r\nb\n", ">", ">a\r\n>b\n"},
		{`(?m)$`, "a\r\nb", "!", "a!\r\nb!"},
		{`a*`, "baac", "-", "-b--c-"},
		{`\s|\d|\w`, "\v\u00a0٣é", "_", "_\u00a0٣é"},
		{`(?U)\w+`, "né e", "<$0>", "<né> <e>"},
		{`\bis\b`, "this is", "X", "this X"},
		{`(?i)é|k`, "ÉéK\u212a", "_", "É__\u212a"},
		{`(?iu)é`, "Éé", "_", "__"},
		{`(?i)[^a]`, "aAb", "_", "aA_"},
		{`(a(?i)b)b`, "aBb aBB", "_", "_ aBB"},
		{`(?<x>a)(b)(?<y>c)`, "abc", "$3$2$1${y}$10", "cbaca0"},
		{`\Qa.b\E+`, "a.bb axb", `\$`, "$ axb"},
		{`a*+a|b++`, "aab", "_", "aa_"},
		{`[a-z&&[^aeiou]]`, "bead", "_", "_ea_"},
		{`[]a-]|[^\W\d]`, "]-1b", "_", "__1_"},
		{`\p{Punct}|\p{Lu}|\p{IsGreek}|\p{InCyrillic}`, "$ÉλЖa", "_", "____a"},
		{`(?x) a \  b # remark`, "a b", "_", "_"},
		{`(\w)\1|(?<=x)y`, "aab xy y", "_", "_b x_ y"},
		{`(?:ab)+`, "é abab", "<$0>", "é <abab>"},
		{`\x41\u0042\0103\cJ\uD83D\uDE00`, "ABC\n😀", "_", "_"},
		{`\R`, "a\r\nb\n", "_", "a_b_"},
		{`(.)b`, "\xff\xfeb\xc3", "[$1]", "\xff[\xfe]\xc3"},
	} {
		p := mustCompile(t, c[0])
		for _, p := range []*Pattern{p, withoutShortcut(p)} {
			if got, err := p.ReplaceAll(c[1], c[2]); got != c[3] || err != nil {
				t.Errorf("%s on %q: got %q, %v; want %q", c[0], c[1], got, err, c[3])
			}
		}
	}
}

func TestErrorsPointAtTheColumn(t *testing.T) {
	for source, want := range map[string]string{
		`*.csv`: "column 1", `a(b`: "column 2", `ab)`: "column 3", `a[b`: "column 2", `{"a"}`: `write \{`, `a{3,2}`: "a count",
		`C:\Users`: `\U means nothing`, `\p{Nope}`: "unknown class", `[z-a]`: "range", `(?P<a>b)`: "flags",
		`(?<a>x)(?<a>y)`: "two groups", `\k<a>`: "no group", strings.Repeat("(", 999): "nested",
	} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", source, err, want)
		}
	}
	for _, replacement := range []string{`$2`, `$x`, `${x}`, `a\`, `$`} {
		if _, err := mustCompile(t, `(a)`).ReplaceFirst("a", replacement); err == nil {
			t.Errorf("%s was accepted", replacement)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		source, text string
		limit        int
		want         string
	}{
		{",", ",a,,b,,", 0, `["" "a" "" "b"]`}, {",", "a,,", -1, `["a" "" ""]`}, {",", "a,b,c", 2, `["a" "b,c"]`},
		{"", "aé", 0, `["a" "é"]`}, {",", "", 0, `[""]`}, {",", ",", 0, `[]`},
	} {
		if parts, _ := mustCompile(t, c.source).Split(c.text, c.limit); fmt.Sprintf("%q", parts) != c.want {
			t.Errorf("%+v: got %q", c, parts)
		}
	}
}

func TestTimeLimit(t *testing.T) {
	defer func(before [2]time.Duration) { timeLimits = before }(timeLimits)
	timeLimits[0] = 20 * time.Millisecond
	for _, source := range []string{`(a|aa)+\1b`, strings.Repeat(`a*`, 20) + `[bc]`, `(?!` + strings.Repeat(`a*`, 20) + `[bc])a*`} {
		matched, err := mustCompile(t, source).Matches(strings.Repeat("a", 200))
		if matched || !errors.Is(err, ErrTooSlow) || strings.Contains(err.Error(), "aaaa") {
			t.Errorf("%s: got %v, %v", source, matched, err)
		}
	}
}

func oneOf(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomPattern(r *rand.Rand, depth int) (source string) {
	for range 1 + r.IntN(4) {
		switch n := r.IntN(10); {
		case n < 2 && depth > 0:
			source += oneOf(r, "(", "(", "(?:", "(?>", "(?=", "(?!", "(?i:") + randomPattern(r, depth-1) + oneOf(r, ")", ")", ")?", ")??", ")*", ")+", ")+?", "){2}", "){0,2}")
		case n == 2:
			source += oneOf(r, "|", "|", "^", "$", `\b`, `\B`, `\Z`, `\R`, "(?m)", "(?s)", "(?d)", "(?<=a)", "(?<![ é])", "(?<=[ab]a)", "(?<!a.)")
		default:
			source += oneOf(r, "a", "a", "b", "ab", "é", ".", " ", `\n`, `\w`, `\s`, `[^a]`, `[ab]`, `\uFFFD`, `\PL`) +
				oneOf(r, "", "", "", "*", "+", "?", "*?", "+?", "*+", "{2}", "{1,2}", "{2,}", "{0,2}?")
		}
	}
	return source
}

func randomText(r *rand.Rand) (text string) {
	for range r.IntN(9) {
		text += oneOf(r, "a", "a", "a", "b", "b", "A", "é", " ", "\n", "\r", "\u2028", "😀", "\xff", "\xc3", "\xa9")
	}
	return text
}

func describe(p *Pattern, text string) string {
	var out strings.Builder
	matched, err := p.Whole(text, func(m Match) { fmt.Fprint(&out, m.spans) })
	fmt.Fprint(&out, matched, err)
	err = p.Each(text, func(m Match) bool {
		fmt.Fprint(&out, m.spans)
		return true
	})
	return fmt.Sprint(out.String(), err)
}

func TestShortcutIsInvisible(t *testing.T) {
	r, shortcuts := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		p := mustCompile(t, randomPattern(r, 2))
		if p.direct == nil {
			continue
		}
		shortcuts++
		for range 10 {
			text := randomText(r)
			if got, want := describe(p, text), describe(withoutShortcut(p), text); got != want {
				t.Errorf("%s on %q:\n  direct %s\n general %s", p, text, got, want)
				break
			}
		}
	}
	if shortcuts < 2000 {
		t.Errorf("only %d patterns took the shortcut", shortcuts)
	}
}

func TestShortcutHandsOverALongRepeat(t *testing.T) {
	for _, source := range []string{`(a|b)+`, `(?:(a)b)*c?`, `(?!(?:ab)+d)\w`, `(?>(?:ab)+)|.`} {
		p, text := mustCompile(t, source), "ab c "+strings.Repeat("ab", maxRounds+1)+"c ab"
		for _, text := range []string{text, text[5 : len(text)-4]} {
			if p.direct == nil || describe(p, text) != describe(withoutShortcut(p), text) {
				t.Errorf("%s differs, or takes no shortcut", source)
			}
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?<a>[a-c&&[^b]]+?)\k<a>\Q.\E|\p{L}{2,3}$`, "aa.")
	f.Add(`(?x)\1 \x{41}#`, "1\\E #\n")
	f.Fuzz(func(t *testing.T, source, text string) {
		if p, err := Compile(source); err == nil {
			if _, err := withoutShortcut(p).finding[0](); err != nil {
				t.Fatalf("regexp2 refuses the translation: %v", err)
			}
			_, _ = p.ReplaceAll(text, source)
		}
		if matched, err := mustCompile(t, "(?x)"+Quote(text)).Matches(text); !matched {
			t.Fatalf("%q does not match its quoted self: %v", text, err)
		}
	})
}

func BenchmarkFields(b *testing.B) {
	p := mustCompile(b, `^(\d+);([^;]*);([^;]*);(\d+);[^;]*;(\w+)\s*$`)
	for name, p := range map[string]*Pattern{"direct": p, "general": withoutShortcut(p)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = p.Find("725;1/15/1999;41540          ;1;115.5;Germany")
			}
		})
	}
}
