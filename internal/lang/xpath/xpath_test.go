package xpath

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func parse(t testing.TB, text string) *Document {
	t.Helper()
	d := &Document{}
	if err := d.Parse([]byte(text), true); err != nil {
		t.Fatal(err)
	}
	return d
}

func goOn() error { return nil }

// result joins the texts of nodes with commas.
func result(d *Document, source string, check func() error) (string, error) {
	p, err := Compile(source)
	if err != nil {
		return "", err
	} else if !p.ChoosesNodes() {
		return d.String(p, check)
	}
	nodes, err := d.Nodes(p, check)
	var texts []string
	for _, n := range nodes {
		texts = append(texts, d.Text(n))
	}
	return strings.Join(texts, ","), err
}

const sample = `<?xml version="1.0"?><!--top--><r xmlns:p="urn:p" xml:lang="en-GB"><a n="1" m="x"><b>1</b><a n="2"><b>2</b> </a><b>3</b></a>` +
	`<t>x<![CDATA[<y>]]>&amp;<?go now?>z<!--c--><![CDATA[]]></t><p:c p:n="4" xmlns="urn:d"><div>6</div><é>Søren</é></p:c></r>`

func TestPaths(t *testing.T) {
	d := parse(t, sample)
	for source, want := range map[string]string{
		"//a/node()[last()]": " ,3", "//a/b": "1,2,3", "//b[1]": "1,2", "(//b)[last() - 1]": "2", "//b[. > 1][1]": "2,3", "//b[1][. > 1]": "2", "//b[0] | //b[1.5]": "",
		"//t/node()": "x<y>&,now,z,c", "//t/text()[2]": "z", "//comment()": "top,c", "//processing-instruction('go')": "now", "count(/node())": "2", "count(/ | /..)": "1",
		"//div | //b | //a/b[2]": "1,2,3,6", "count(//b/..)": "2", "//a[@n]//b": "1,2,3", "//@*": "en-GB,1,x,2,4", "//a/@*[last()]": "x,2", "//b/.[. = 2]": "2",
		"//b[. = 2]/ancestor::*[1]/@n": "2", "//b[. = 2]/ancestor-or-self::a/@n": "1,2", "//div/preceding::b[1]": "3", "//b/preceding::*": "1,2 ,2", "//b/following::b": "2,3",
		"//b[2]/preceding-sibling::node()[2]": "1", "//b/following-sibling::*[1]": "2 ", "//@m/following::b[1]": "1", "//@n/following-sibling::node() | //@m/preceding-sibling::node()": "",
		"/r/descendant::b[2]": "2", "count(//a/descendant-or-self::a)": "2", "count(//p:*)": "1", "//@*:n": "1,2,4", "count(//c)": "0", "//é": "Søren",
		"name(//p:c)": "p:c", "local-name(//p:c)": "c", "namespace-uri(//p:c/@*)": "urn:p", "namespace-uri(//div)": "urn:d", "namespace-uri(//@m)": "", "name(//x)": "",
		"count(//b[lang('EN')])": "3", "count(//b[lang('e')])": "0",
		"//b = 2": "true", "//b != //b": "true", "//b = //@m": "false", "3 < //b": "false", "//b >= //div": "false", "//x = false()": "true", "//x != ''": "false",
		"'1.0' = 1": "true", "'1.0' = '1'": "false", "'a' = true()": "true", "2 > true()": "true", "//x or 1 and 0": "false", "not(0 div 0)": "true",
		"//div div 4": "1.5", "1 + 2 * 3 - -1": "8", "-5 mod 2": "-1", "1 div 0": "Infinity", "-1 div 0": "-Infinity", "0 * -1": "0", "sum(//b)": "6", "sum(//@*)": "NaN",
		"number(' 1e3 ')": "1000", "number('Inf')": "NaN", "number('0x1')": "NaN", "round(-2.5)": "-2", "round(2.5)": "3", "floor(-.5)": "-1", "ceiling(1.2)": "2",
		"substring(//é, 1.5, 2.6)": "øre", "substring('12345', 0, 3)": "12", "substring('12345', 0 div 0)": "", "substring('12345', -1 div 0, 1 div 0)": "", "substring('12345', 4)": "45",
		"substring-before('a-b', '-')": "a", "substring-after('a-b', '')": "a-b", "substring-before('a', 'x')": "", "string-length(//é)": "5", "//b[string-length() = number()]": "1",
		"translate(//é, 'øSe', 'os')": "sorn", "normalize-space(' a \n b\u00a0')": "a b\u00a0", "concat(//b, 1 = 1, 2)": "1true2", "string-join(//b, '+')": "1+2+3", "lower-case('É')": "é",
		"starts-with(//t, 'x') and ends-with(//t, 'z') and contains(//t, '&')": "true", "//b[matches(., '[13]')]": "1,3", `replace(//é, '(.)r', '$1$1')`: "Søøen",
	} {
		if got, err := result(d, source, goOn); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestFaults(t *testing.T) {
	d := parse(t, sample)
	for source, want := range map[string]string{
		"": "column 1", "//": "expected a name", "a[1": "expected ]", "a b": "column 3", "'a": "never closed", "$v": "column 1", "cuont(a)": "count", "count(1)": "chooses nodes",
		"a | 1": "chooses nodes", "1[1]": "chooses nodes", "'a'/b": "chooses nodes", "not()": "0 arguments", "namespace::*": "not supported",
		"matches(a, '(')": "column 1", "matches(a, concat('(', ''))": "(", "processing-instruction('a": "never closed", strings.Repeat("(", 999): "nested deeper",
		strings.Repeat(" ", maxLength) + "1": "longer than",
	} {
		if _, err := result(d, source, goOn); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", source, err, want)
		}
	}
}

// The check comes after a fixed amount of work, so it tells linear from quadratic with no clock.
func TestWorkGrowsWithTheDocumentAndCanBeStopped(t *testing.T) {
	d, stop := parse(t, "<r>"+strings.Repeat(`<a n="1"/><b/>`, 10000)+"</r>"), errors.New("stop")
	for source, wantErr := range map[string]error{
		"//a | //b": nil, "//a[1]": nil, "//a[last()]": nil, "//a/following::b": nil, "//a/preceding::b": nil, "//a/preceding-sibling::b": nil,
		"//b/following-sibling::*[@n][1]": nil, "//a[count(//a[count(//a) > 0]) > 0]": stop,
	} {
		if _, err := result(d, source, func() error { return stop }); !errors.Is(err, wantErr) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestOneCostlyCallCanBeStopped(t *testing.T) {
	var declarations strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&declarations, ` xmlns:p%d="u"`, i)
	}
	stop := errors.New("stop")
	for source, document := range map[string]string{
		"translate(//a, //b, '')":      "<r><a>" + strings.Repeat("a", 5000) + "</a><b>" + strings.Repeat("b", 5000) + "</b></r>",
		"//a[namespace-uri() = 'x']":   "<r" + declarations.String() + ">" + strings.Repeat("<a/>", 2000) + "</r>",
		"//a[contains(name(/*), 'x')]": fmt.Sprintf("<%s>%s</%[1]s>", strings.Repeat("r", 50000), strings.Repeat("<a/>", 500)),
	} {
		if _, err := result(parse(t, document), source, func() error { return stop }); !errors.Is(err, stop) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

// Memory stands in for time: reading a name once copied all the rest of the path.
func TestCompilingGrowsWithThePath(t *testing.T) {
	var before, after runtime.MemStats
	source := strings.Repeat("@a = 1 or ", 1000) + "1"
	runtime.ReadMemStats(&before)
	_, err := Compile(source)
	if runtime.ReadMemStats(&after); err != nil || after.TotalAlloc-before.TotalAlloc > 32<<20 {
		t.Errorf("took %d bytes, %v", after.TotalAlloc-before.TotalAlloc, err)
	}
}

func randomElement(r *rand.Rand, depth int) (text string) {
	name := []string{"a", "a", "b"}[r.IntN(3)]
	for range r.IntN(depth+2) * min(depth, 1) {
		text += []string{"", " ", "x", "<!--c-->", "<![CDATA[d]]>"}[r.IntN(5)] + randomElement(r, depth-1)
	}
	return fmt.Sprintf(`<%s%s>%s%s</%[1]s>`, name, []string{"", ` n="1"`, ` n="2" m="1"`}[r.IntN(3)], text, []string{"", " ", "7"}[r.IntN(3)])
}

// A step whose first predicate counts positions takes no shortcut.
func TestShortcutsChangeNoResult(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	for range 100 {
		document := "<r>" + randomElement(r, 3) + randomElement(r, 2) + "</r>"
		d := parse(t, document)
		for range 30 {
			source := pick("", "(//@* | //node())", "(//a)")
			for range 1 + r.IntN(3) {
				source += pick("/", "//") + pick("", "", "", "@", "self::", "parent::", "descendant::", "descendant-or-self::", "ancestor::", "ancestor-or-self::",
					"following::", "following-sibling::", "preceding::", "preceding-sibling::") + pick("a", "*", "node()", "node()", "text()") + "?" +
					pick("", "", "[@n]", "[../*/b]") + pick("", "", "[1]", "[2]", "[last()]", "[count(b)]", "[not(position() = 1)]")
			}
			var found [2][]Node
			for i, predicate := range []string{"", "[position()]"} {
				p, err := Compile(strings.ReplaceAll(source, "?", predicate))
				if err != nil {
					t.Fatal(source, err)
				}
				nodes, _ := d.Nodes(p, goOn)
				found[i] = slices.Clone(nodes)
			}
			if !slices.Equal(found[0], found[1]) {
				t.Fatalf("%s in %s: got %v, want %v", source, document, found[0], found[1])
			}
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add("//a[@n = 1 or b[last()]]/following::p:*[2] | /r/text()", sample)
	f.Add("concat(substring(name(*), -1 div 2), replace(., 'a', '$0'), processing-instruction('a'))", sample)
	f.Fuzz(func(_ *testing.T, source, document string) {
		if d := new(Document); d.Parse([]byte(document), true) == nil {
			_, _ = result(d, source, func() error { return errors.New("stop") })
			d.AppendStandalone(nil, 0)
		}
	})
}
