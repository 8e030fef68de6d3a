package yamledit

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
)

func mustParse(t testing.TB, text string) *Document {
	t.Helper()
	d, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return d
}

// Each text is rewritten to say what the other says, and must then be that very text.
func TestRewrite(t *testing.T) {
	for name, c := range map[string][2]string{
		"quotes stay":         {"a:   'x' # one\nb: \"y\"\nc: z\n", "a:   'p' # one\nb: \"q\"\nc: r\n"},
		"wide characters":     {"é: {日本: 語, b: c} # ü\n", "é: {日本: 語, b: d} # ü\n"},
		"own comments go":     {"# file\na: 1\n# about b\nb: 2 # two\n  # more\n# about c\nc: 3\n", "# file\na: 1\n# about c\nc: 3\n"},
		"the heading stays":   {"# file\na: 1\nb: 2\n", "# file\nb: 2\n"},
		"loose comments stay": {"a: 1\n\n# part two\n\nb: 2\n\nc: 3\n", "a: 1\n\n# part two\n\nc: 3\n"},
		"no blank line left":  {"m:\n  a: 1\n\n  b: 2\nz: 1\n", "m:\n  a: 1\nz: 1\n"},
		"spacing goes on":     {"m:\n  a: 1\n\n  b: 2\n", "m:\n  a: 1\n\n  b: 2\n\n  c: 3\n"},
		"indentation":         {"m:\n    a: 1\n", "m:\n    a: 1\n    b:\n        c:\n            d: {e: f}\n"},
		"comments move":       {"m:\n  # A\n  a: 1\n  b: 2 # B\n", "m:\n  b: 2 # B\n  # A\n  a: 1\n"},
		"a rename":            {"m:\n  # A\n  a:\n    t: x # T\n", "m:\n  # A\n  b:\n    t: x # T\n    id: a\n"},
		"brackets":            {"m: { a: 1,b: [x, y], c: 3 } # M\n", "m: { a: 1,b: [y, z], d: 4 } # M\n"},
		"lines in brackets":   {"m: [\n  a, # A\n  # B\n  b,\n  c # C\n]\n", "m: [\n  a, # A\n  c, # C\n  d\n]\n"},
		"JSON":                {"{\n  \"a\": \"x\",\n  \"b\": \"y\"\n}\n", "{\n  \"a\": \"z\"\n}\n"},
		"items":               {"l:\n- a: 1\n  b: 2 # B\n- x # X\n", "l:\n- b: 2 # B\n- x # X\n- y\n"},
		"SQL is a block":      {"m:\n  q: select 1 # Q\n", "m:\n  q: | # Q\n    select 1\n    from t\n"},
		"SQL unfolds":         {"m: {a: 'x', q: {v: one}} # M\n", "m: # M\n  a: 'x'\n  q:\n    v: |-\n      select 1\n      from t\n"},
		"a block stays one":   {"q: |\n  a b\n  c\nz: 1\n", "q: |-\n  d\nz: 1\n"},
		"through an alias":    {"a: &x {k: v}\nb: *x\nc: *x\n", "a: &x {k: v}\nb: other\nc: *x\n"},
		"at an anchor":        {"a: &x\n  k: v # K\nb: *x\nc: *x\n", "a:\n  k: w # K\nb: &x\n  k: v\nc: *x\n"},
		"an anchor goes":      {"z: 1\na: &x v\nb: [*x, *x]\n", "z: 1\nb: [&x v, *x]\n"},
		"a merge key":         {"a: &x {k: v}\nb:\n  <<: *x\n  n: 1\n", "a: &x {k: v}\nb:\n  <<: *x\n  n: 2\n"},
		"CRLF and BOM":        {"\ufeffa: 1\r\n", "\ufeffa: 1\r\nb: |\r\n  x y\r\n  z\r\n"},
		"UTF-16":              {"\xff\xfea\x00:\x00 \x001\x00\n\x00", "\xff\xfea\x00:\x00 \x002\x00\n\x00"},
		"from nothing":        {"# file\n{}\n", "# file\na: 1\n"},
		"to nothing":          {"# file\na: 1\n", "# file\n{}\n"},
		"a null":              {"---\na: # A\nb: {c, d: }\n...\n", "---\na: 1 # A\nb: {c: 2, d: }\n...\n"},
		"no last line end":    {"a: |\n  x", "a: |-\n  x\nb: 1\n"},
	} {
		if got := string(mustParse(t, c[0]).Rewrite(mustParse(t, c[1]).Tree(), Caution{})); got != c[1] {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c[1])
		}
	}
}

func TestPrint(t *testing.T) {
	const want = `name: sales
parameters:
  out: "#{base}/out"
  region:
  zip: "007"
services:
  csv: {type: CSVReader}
processors:
  pick:
    type: QueryRecord
    position: [120, -40.5]
    properties:
      demarcator: "\n"
      pattern: ^\d+ (.*)$
      queries:
        big: |
          select *
            from FLOWFILE
    routes:
      big:
        - archive
        - {to: write, name: a rather long name for a connection, back_pressure: {count: 100, size: 10 MB}}
      failure: [log, park]
  write:
    type: PutFile
    properties: {directory: 'C:\out', mode: "${a:b('c')}"}
`
	if got := string(Print(mustParse(t, want).Tree())); got != want {
		t.Errorf("got\n%s", got)
	}
}

var pieces = []string{
	"a", "b c", "select *", "007", "1.10", "null", "~", "true", " ", "  ", "\n", "\n", "\n\n", "\t", "\r", "\r\n", "#", " #", "#{x}", "${a:b('c')}",
	":", ": ", "- ", "-", "---", "...", "<<", "&a", "*a", "!", "|", ">", "'", `"`, `\`, "%", "@", "`", "{", "}", "[", "]", ",", "?", "=",
	"\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "é", "😀",
}

func randomText(r *rand.Rand) (text string) {
	for range r.IntN(6) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func randomNode(r *rand.Rand, depth int) Node {
	kind := r.IntN(8)
	if depth == 0 || kind > 2 {
		return Text(randomText(r))
	}
	m, list := Map{}, List{}
	for range r.IntN(4) {
		if key := randomText(r); m.Index(key) < 0 {
			m, list = append(m, Entry{key, randomNode(r, depth-1)}), append(list, randomNode(r, depth-1))
		}
	}
	if kind == 0 {
		return list
	}
	return m
}

// mutate returns a copy of a node with one change somewhere in it.
func mutate(r *rand.Rand, node Node) Node {
	entries := slices.Clone(children(node))
	if len(entries) == 0 {
		return randomNode(r, 2)
	}
	at, other, key := r.IntN(len(entries)), r.IntN(len(entries)), randomText(r)
	switch kind := r.IntN(12); {
	case kind == 0:
		entries = slices.Delete(entries, at, at+1)
	case kind == 1 && entries.Index(key) < 0:
		entries = slices.Insert(entries, r.IntN(len(entries)+1), Entry{key, randomNode(r, 2)})
	case kind == 2 && entries.Index(key) < 0:
		entries[at].Key = key
	case kind == 3:
		entries[at], entries[other] = entries[other], entries[at]
	case kind == 4:
		entries[at].Value = randomNode(r, 2)
	default:
		entries[at].Value = mutate(r, entries[at].Value)
	}
	if isMap(node) {
		return entries
	}
	list := List{}
	for _, entry := range entries {
		list = append(list, entry.Value)
	}
	return list
}

func says(text []byte, want Map) bool {
	d, err := Parse(text)
	return err == nil && Equal(d.Tree(), want)
}

func TestRandomRewrites(t *testing.T) {
	source, err := os.ReadFile("testdata/awkward.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(400) {
		r, text := rand.New(rand.NewPCG(seed, 1)), source
		for range 4 {
			d := mustParse(t, string(text))
			if same := d.Rewrite(d.Tree(), Caution{}); string(same) != string(text) {
				t.Fatalf("seed %d: no change turned\n%s\ninto\n%s", seed, text, same)
			}
			want := mutate(r, d.Tree()).(Map)
			if text = d.Rewrite(want, Caution{}); !says(text, want) {
				text = d.Rewrite(want, Caution{NoLiterals: true})
			}
			if !says(text, want) {
				t.Fatalf("seed %d: %s", seed, firstDifference(d.text, string(text)))
			}
		}
	}
}

func firstDifference(a, b string) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return "\n" + a[max(0, at-80):min(len(a), at+120)] + "\nbecame\n" + b[max(0, at-80):min(len(b), at+160)]
}

func checkText(t *testing.T, text string) {
	value := Text(text)
	want := Map{{"m", Map{{text, value}, {text + "2", Map{{text, value}}}, {text + "3", List{value, Map{{text, value}}}}}}, {"last", value}}
	if printed := Print(want); !says(printed, want) {
		t.Fatalf("%q is printed as\n%s", text, printed)
	}
}

func TestAnyTextSurvives(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		checkText(t, randomText(r))
	}
	var read map[string]string
	brackets := strings.Repeat("[", 300)
	if printed := Print(Map{{"k", Text(brackets)}}); yaml.Unmarshal(printed, &read) != nil || read["k"] != brackets || strings.Contains(string(printed), "[") {
		t.Errorf("brackets are printed as %s", printed)
	}
}

func FuzzText(f *testing.F) {
	for _, piece := range pieces {
		f.Add("a" + piece + "b c\n")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			checkText(t, text)
		}
	})
}

// Whatever can be parsed is rewritten without a panic.
func FuzzRewrite(f *testing.F) {
	f.Add("a: &x {k: [v, 'w']} # c\nb:\n- *x\n- k: |\n    t\n", uint64(1))
	f.Add("? a\n: !!str b\nc: [d: e,\n f]\n", uint64(2))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		d, err := Parse([]byte(text))
		if err != nil || len(text) > 300 {
			return
		}
		if want, isMap := mutate(rand.New(rand.NewPCG(seed, 0)), d.Tree()).(Map); isMap && len(d.Rewrite(want, Caution{})) == 0 {
			t.Error("nothing is left")
		}
	})
}
