package sqlproc

import (
	"slices"
	"strings"
	"testing"

	"penstock/component/componenttest"
	"penstock/records/xml"
)

func TestLateRecordChangesTheShapeOfEarlierOnes(t *testing.T) {
	for _, c := range []struct{ late, want string }{
		{"<t>2</t><t>3</t>", `[1],"{""n"":1}"`},
		{"<o><n>2</n><n>3</n></o>", `1,"{""n"":[1]}"`},
		{"<o><n>x</n></o>", `1,"{""n"":""1""}"`},
	} {
		r := newRunner(t, ConvertRecord, "csv>csv", properties{"record_reader": componenttest.Service(t, xml.Reader, nil)})
		r.Enqueue("<r>" + strings.Repeat("<p><t>1</t><o><n>1</n></o></p>", 40000) + "<p>" + c.late + "</p></r>")
		r.Run()
		if got := r.Collect("success")[0].Data; !strings.HasPrefix(got, "t,o\n"+c.want+"\n") {
			t.Errorf("%s: got %.40q", c.late, got)
		}
	}
}

// A second route that is row-wise makes the schema known before the first one runs.
func TestAGuessAtTheSchemaNeverShows(t *testing.T) {
	for _, last := range []string{"1,2.5,x", "1234567,2.5,x", "1,2.25,x", "01,3,x", "none,2.5,7", "1,N/A,x", "1,2.5,x\n\n", "1,2.5", `1,2.5,"x`} {
		content := "a,b,c\n" + strings.Repeat("7,1.5,"+strings.Repeat("y", 200)+"\n", 5000) + last
		for _, query := range []string{
			"select max(a) a, sum(b) b, count(*) n from flowfile", "select a, b from flowfile limit 2", "select a, b from flowfile where a < 5 order by b",
			"select count(*) n from flowfile x join (select distinct a from flowfile) y on x.a = y.a", "select max(a::int) n from flowfile",
		} {
			guessing := newQuery(t, "csv>jsonl", query)
			knowing := newRunner(t, QueryRecord, "csv>jsonl", properties{"queries": map[string]string{"q": query, "r": "select 1 from flowfile where false"}})
			guessing.Enqueue(content)
			knowing.Enqueue(content)
			if got, want := describeAll(guessing), describeAll(knowing); !slices.Equal(got, want) {
				t.Errorf("%s, ending in %q:\n got %q\nwant %q", query, last, got, want)
			}
		}
	}
}
