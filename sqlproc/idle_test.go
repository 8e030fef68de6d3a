package sqlproc

import (
	"context"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/records/csv"
)

// dozing idles before every step.
type dozing struct{ component.Wrapped }

func (d dozing) Process(ctx context.Context, s component.Session) error {
	d.Idle()
	return d.Processor.Process(ctx, s)
}

func TestAProcessorThatHasIdledGoesOnAsBefore(t *testing.T) {
	spec := *QueryRecord
	spec.NewProcessor = func(config *component.Config) (component.Processor, error) {
		p, err := newQueryRecord(config)
		return dozing{component.Wrapped{Processor: p}}, err
	}
	r := componenttest.New(t, &spec, componenttest.Properties{
		"record_reader": componenttest.Service(t, csv.Reader, nil), "record_writer": componenttest.Service(t, csv.Writer, nil),
		"queries": map[string]string{"big": "from flowfile where n > 1"}, unmatchedKey: "true",
	})
	for _, pairs := range []int{1, 100_000, 2} {
		r.Enqueue("n\n" + strings.Repeat("1\n2\n", pairs))
		r.Run()
		for route, row := range map[string]string{"big": "2\n", unmatched: "1\n"} {
			if got := r.Collect(route); len(got) != 1 || got[0].Data != "n\n"+strings.Repeat(row, pairs) {
				t.Errorf("%s is wrong for %d pairs", route, pairs)
			}
		}
	}
}
