package structured

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/antchfx/xpath"
)

func randomElement(r *rand.Rand, depth int) (text string) {
	name := []string{"a", "a", "b"}[r.IntN(3)]
	for range r.IntN(depth+2) * min(depth, 1) {
		text += []string{"", " ", "x", "<!--c-->"}[r.IntN(4)] + randomElement(r, depth-1)
	}
	return fmt.Sprintf(`<%s n="%d" m="1">%s%d</%[1]s>`, name, r.IntN(3), text, r.IntN(99))
}

func TestAPathCanBeStopped(t *testing.T) {
	tree := xmlTree{checkTime: func() { panic("time is up") }}
	path, _ := compileXPath("count(//a[count(//a[count(//a) > 0]) > 0])")
	if err := tree.parse([]byte("<r>"+strings.Repeat("<a/>", 5000)+"</r>"), false); err != nil {
		t.Fatal(err)
	} else if _, _, err := new(evaluateXPath).evaluate(&tree, path); err == nil || !strings.Contains(err.Error(), "time is up") {
		t.Errorf("got %v", err)
	}
}

func TestCountingOnceChangesNoResult(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		tree := xmlTree{checkTime: func() {}}
		document := "<r>" + randomElement(r, 3) + randomElement(r, 3) + "</r>"
		if err := tree.parse([]byte(document), false); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{
			"/r/a[last()]", "//a[last()]", "/r/*/a[last() - 1]/b[last()]", "//a[position() < last()]", "(//b)[last()]", "//a[@n = 1][last()]", "//a[b[last()]/@n = 1]",
			"//a/@*[last()]", "//b/preceding-sibling::*[last()]", "//b/ancestor::a[last()]", "//a/text()[last()]", "//a[. != '[last()'][last() > 1]", "//a[last()][@n = 2]",
		} {
			var found [2][]int32
			for i, source := range []string{path, countOnce(path)} {
				for nodes := xpath.MustCompile(source).Select(&navigator{tree: &tree}); nodes.MoveNext(); {
					found[i] = append(found[i], nodes.Current().(*navigator).at)
				}
			}
			if fmt.Sprint(found[0]) != fmt.Sprint(found[1]) {
				t.Fatalf("%s in %s: got %v, want %v", path, document, found[1], found[0])
			}
		}
	}
}
