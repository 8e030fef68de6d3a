package sqlproc

import (
	"context"

	"penstock/component"
)

const recordErrorAttribute = "record.error.message"

// ConvertRecord declares ConvertRecord.
var ConvertRecord = &component.Spec{
	Type:       "ConvertRecord",
	NiFi:       origins["ConvertRecord"],
	Summary:    "Rewrites the records of each FlowFile in another format.",
	Tags:       []string{"record", "convert", "csv", "json", "avro"},
	Concurrent: true,
	Properties: []component.Property{readerProperty, writerProperty, zeroRecordsProperty},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "The FlowFile with its new content."},
		failure,
	},
	Writes: []component.WrittenAttribute{countAttribute, mimeAttribute, {Name: recordErrorAttribute, Help: "On failure, the cause."}},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		fm := configuredFormats(config)
		return &convertRecord{newTransformer(fm, []route{{}}, config.Bool(zeroRecordsProperty.Key)), newLabels(fm.writer)}, nil
	},
}

type convertRecord struct {
	*transformer
	labels *labels
}

func (c *convertRecord) Process(ctx context.Context, s component.Session) error {
	return c.process(ctx, s, func(f *component.FlowFile, results []result, err error) {
		switch {
		case err != nil:
			f.Set(recordErrorAttribute, err.Error())
			s.Fail(f, err)
		case results[0].count == 0 && !c.keepEmpty:
			s.Remove(f)
		default:
			f.Content = results[0].content
			f.SetAll(c.labels.of(results[0].count))
			f.SetAll(results[0].attributes)
			s.Transfer(f, component.Success)
		}
	})
}
