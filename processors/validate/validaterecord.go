package validate

import (
	"context"
	"slices"

	"penstock/component"
	"penstock/records"
	"penstock/records/conform"
	"penstock/records/recordio"
)

// ValidateRecord declares ValidateRecord.
var ValidateRecord = &component.Spec{
	Type:       "ValidateRecord",
	NiFi:       origins["ValidateRecord"],
	Summary:    "Splits the records that keep to a schema from those that do not, and gives the line and reason for each of those.",
	Tags:       []string{"record", "schema", "validate"},
	Concurrent: true,
	Notes: []string{
		"A record is valid if the reader accepts it and it converts, [exactly](../records.md#stated-schemas), to any schema stated here. " +
			"Valid records go on as the reader gave them; to convert them too, state the schema in the writer or the reader.",
		"Invalid rows of CSV and JSON, malformed ones included, are sent as they were written, under the header, ready to be mended and read again. " +
			"Those of other formats are sent as JSON lines, and `line` is the number of the record; there, a record that the reader itself refuses fails the FlowFile.",
	},
	Properties: slices.Concat(conform.Properties, []component.Property{
		recordio.WriterProperty,
		{Key: "validation_details_attribute_name", Kind: component.Text, Default: attrDetails, Help: "The attribute that lists the lines and reasons."},
		{Key: "maximum_validation_details_length", Kind: component.Count, Default: "1024", Help: "Where that list is cut, in bytes. The relationship `reasons` has them all."},
	}),
	Relationships: []component.Relationship{
		{Name: valid, Help: "The valid records. Not sent if all are invalid."},
		{Name: invalid, Help: "The other rows, if there are any."},
		reasons, failure,
	},
	Writes: append(slices.Clone(recordio.Written), component.WrittenAttribute{Name: attrDetails, Help: "On invalid: the first lines and reasons."}),
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		checker, err := conform.New(config)
		return &validateRecord{
			checker: checker, output: recordio.NewOutput(config.Service(recordio.WriterProperty.Key)),
			detailsName: config.Text("validation_details_attribute_name"), detailsLength: config.Count("maximum_validation_details_length"),
		}, err
	},
}

type validateRecord struct {
	checker       *conform.Checker
	output        *recordio.Output
	detailsName   string
	detailsLength int
}

func (p *validateRecord) Process(ctx context.Context, s component.Session) error {
	return each(ctx, s, p.split)
}

func (p *validateRecord) split(ctx context.Context, s component.Session, f *component.FlowFile) error {
	content, err := p.checker.Open(ctx, s, f)
	if err != nil {
		return err
	}
	// The sink works on a copy, so that f stays whole for a failure.
	written := *f
	good, err := p.output.Begin(s, &written, content.Schema)
	if err != nil {
		return err
	}
	defer good.Discard()
	bad := rejects{limit: p.detailsLength}
	defer bad.discard()
	err = content.Each(ctx,
		func(batch records.Batch) error { return good.Write(batch, 0, batch.Rows) },
		func(head string, rows []records.BadRow) error { return bad.add(s, head, rows) })
	if err == nil {
		err = good.Finish()
	}
	if err == nil && bad.rows.Count > 0 {
		err = p.sendInvalid(s, f, &bad, content.MimeType)
	}
	if err != nil {
		return err
	} else if good.Count == 0 && bad.rows.Count > 0 {
		s.Remove(f)
		return nil
	}
	f.Content, f.Attributes = written.Content, written.Attributes
	s.Transfer(f, valid)
	return nil
}

func (p *validateRecord) sendInvalid(s component.Session, f *component.FlowFile, bad *rejects, mimeType string) error {
	rows, err := bad.finish(s, f)
	if err != nil {
		return err
	}
	child := s.Fork(f)
	child.Content = rows
	child.SetAll([]component.Attribute{count(records.AttrCount, bad.rows.Count), {Name: component.AttrMimeType, Value: mimeType}})
	child.Set(p.detailsName, bad.describe())
	s.Transfer(child, invalid)
	return nil
}
