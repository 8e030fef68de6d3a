package xml

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func randomChildren(r *rand.Rand, depth int) (text string) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for _, name := range []string{"a", "ab", pick("c", "a", "p:c")} {
		inner := pick("1", "x", "x", " 2 ", "", "\n", "é", "a&amp;b", "<![CDATA[ ]]>", "]", "N/A")
		if depth > 0 && r.IntN(4) == 0 {
			inner = randomChildren(r, depth-1)
		}
		text += pick("", "", "", "\n ", "\r\n", "own", "<!---->") + fmt.Sprintf("<%s%s~>%s</%[1]s>", name, pick("", "", "", ` k="v"`), inner)
	}
	return text + pick("", "", " ", "tail", "<a/>")
}

// A blank before the > of a start tag keeps the reader from its short way.
func TestTheShortWayChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		document := "<all>"
		for range 5 {
			document += "<r>" + randomChildren(r, 2) + "</r>\n"
		}
		document += []string{"</all>", "</all>", "<r><a~>1</ab></r></all>"}[i%3]
		p := properties{arrayKey: "true", "trim_fields": fmt.Sprint(i%2 == 0), "null_values": "N/A"}
		got := fmt.Sprint(read(t, p, strings.ReplaceAll(document, "~", "")))
		if want := fmt.Sprint(read(t, p, strings.ReplaceAll(document, "~", " "))); got != want {
			t.Fatalf("%s:\n got %s\nwant %s", document, got, want)
		}
	}
}
