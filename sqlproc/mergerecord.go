package sqlproc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"penstock/component"
	"penstock/component/bins"
	"penstock/records"
)

// MergeRecord declares MergeRecord.
var MergeRecord = &component.Spec{
	Type:    "MergeRecord",
	NiFi:    origins["MergeRecord"],
	Summary: "Merges the records of many FlowFiles into one, under a schema wide enough for them all.",
	Tags:    []string{"record", "merge", "bin", "defragment"},
	Notes: []string{
		bins.PackingNote,
		"CSV with other column names goes to another bin. A FlowFile is never divided, so a bin can pass its maximum. " +
			"Sizes count the incoming records without their headers.",
		bins.DefragmentNote,
	},
	Properties: []component.Property{
		readerProperty, writerProperty, bins.StrategyProperty,
		{Key: "correlation_attribute_name", Kind: component.Text, Help: "Only FlowFiles with the same value of this attribute share a bin."},
		bins.AttributeStrategyProperty,
		{Key: "minimum_number_of_records", OlderKeys: []string{"min-records"}, Kind: component.Count, Default: "1", Help: "The fewest records in a bin."},
		{Key: "maximum_number_of_records", OlderKeys: []string{"max-records"}, Kind: component.Count, Help: "The number of records that fills a bin. If not set, 1,000 or the minimum, whichever is more."},
		{Key: "minimum_bin_size", OlderKeys: []string{"min-bin-size"}, Kind: component.Size, Default: "0 B", Help: "The smallest size of a bin."},
		{Key: "maximum_bin_size", OlderKeys: []string{"max-bin-size"}, Kind: component.Size, Help: "The size that fills a bin."},
		bins.AgeProperty,
		{Key: "maximum_number_of_bins", OlderKeys: []string{"max.bin.count"}, Kind: component.Count, Default: "10", Help: "How many bins may wait at once."},
	},
	Relationships: []component.Relationship{bins.Merged, bins.Original, failure},
	Writes:        bins.Writes(countAttribute, mimeAttribute, component.WrittenAttribute{Name: "merge.completion.reason", Help: "Why the bin was merged."}),
	NewProcessor:  newMergeRecord,
}

type mergeRecord struct {
	*formats
	*bins.Set[contents]
	correlation string

	lastSchema *records.Schema
	lastWriter records.Writer
	lastShape  string
	buffers    []encoded
}

type bin = bins.Bin[contents]

// contents sums up the records of a bin.
type contents struct {
	total records.Part
	// writer is the one for the first member.
	writer records.Writer
	// last is the schema of the newest member, which total already holds.
	last *records.Schema
}

func newMergeRecord(config *component.Config) (component.Processor, error) {
	settings, err := bins.Configure(config, "number_of_records", "bin_size")
	m := &mergeRecord{formats: configuredFormats(config), correlation: config.Text("correlation_attribute_name"), buffers: make([]encoded, records.Lanes)}
	m.LeavesUnchanged = true
	m.Set = bins.NewSet(settings, m.merge)
	return m, err
}

func (m *mergeRecord) Process(ctx context.Context, s component.Session) error {
	m.block.Reset()
	return m.Step(ctx, s, m.place)
}

// place puts f in its bin, or fails it.
func (m *mergeRecord) place(ctx context.Context, s component.Session, f *component.FlowFile) error {
	part, _, err := m.inspect(ctx, s, f)
	var writer records.Writer
	if err == nil {
		writer, err = m.WriterFor(f)
	}
	if interrupts(ctx, err) {
		return err
	} else if err != nil {
		s.Fail(f, err)
		return nil
	}
	b, err := m.Add(ctx, s, f, bins.Key{Correlation: f.Get(m.correlation), Shape: m.shape(part.Schema, writer)})
	if b == nil {
		return err
	}
	sum := &b.Summary
	if sum.writer == nil {
		sum.writer = writer
	}
	if part.Schema == sum.last {
		part.Schema = sum.total.Schema
	} else {
		sum.last = part.Schema
	}
	if tooWide := sum.total.Extend(part) != nil; tooWide {
		return m.Complete(ctx, s, b, bins.FullBySize)
	}
	b.Count, b.Bytes = sum.total.Len(), sum.total.Bytes
	return m.CompleteIfFull(ctx, s, b)
}

// shape keeps unrelated tables apart, and those that go to different schemas. Records that may lack fields go with any others.
func (m *mergeRecord) shape(schema *records.Schema, writer records.Writer) string {
	if schema != m.lastSchema || writer != m.lastWriter {
		if m.lastSchema, m.lastWriter, m.lastShape = schema, writer, fmt.Sprintf("%p ", writer); !schema.Open {
			m.lastShape += strings.Join(slices.Sorted(slices.Values(schema.Names())), "\x00")
		}
	}
	return m.lastShape
}
