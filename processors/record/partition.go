package record

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"penstock/component"
	"penstock/component/fragment"
	"penstock/processors/internal/content"
	"penstock/records"
	"penstock/records/recordio"
	"penstock/records/recordpath"
)

// PartitionRecord declares PartitionRecord.
var PartitionRecord = &component.Spec{
	Type:       "PartitionRecord",
	NiFi:       origins["PartitionRecord"],
	Summary:    "Divides records among FlowFiles by the values of RecordPaths, and puts those values in attributes.",
	Tags:       []string{"record", "partition", "group", "split", "recordpath"},
	Concurrent: true,
	Notes: []string{
		pathNote,
		"Records keep their order within a partition, and partitions come in the order of their values as text. " +
			"Numbers are alike if they are equal, so `12.50` goes with `12.5`. " +
			"Where a path gives null, an array, an object or several values, the partition lacks that attribute.",
		"There is no limit on the number of partitions: past 16 MB, records wait in the scratch directory. A value may have up to 64 KB.",
	},
	Properties: []component.Property{
		recordio.ReaderProperty, recordio.WriterProperty,
		{
			Key: "attributes", Kind: component.Expression, Map: true, Required: true, Check: recordpath.Check,
			Help: "The name of an attribute, and the RecordPath that gives its value. Records stay together if all the values are alike.",
		},
	},
	Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each partition."}, fragment.Original, failure},
	Writes:        fragment.Writes(0, recordio.Written...),
	NewProcessor:  newPartitionRecord,
}

// partitionRecord is also the task of putting encoded records in the spool.
type partitionRecord struct {
	*scanner
	out   *recordio.Output
	names []string
	// written are the paths as configured, and bound are those for the current FlowFile.
	written, bound []*recordpath.Path
	sorters        []*sorter
	spool          spool

	writer records.Writer
	// schema is the one that the records are encoded under, and frame goes with it.
	schema *records.Schema
	frame  *records.Frame
}

func newPartitionRecord(config *component.Config) (component.Processor, error) {
	p := &partitionRecord{scanner: newScanner(config), out: recordio.NewOutput(config.Service(recordio.WriterProperty.Key)), spool: spool{limit: spoolMemory}}
	for _, entry := range config.Entries("attributes") {
		path, err := recordpath.CompileTemplate(entry.Value.(*component.Template))
		if err != nil {
			return nil, component.Invalid("attributes", "%s: %w", entry.Name, err)
		}
		if slices.Contains([]string{component.AttrUUID, records.AttrCount, fragment.AttrIndex}, entry.Name) {
			return nil, component.Invalid("attributes", "%s is set for each partition anyway; choose another name", entry.Name)
		}
		p.names, p.written = append(p.names, entry.Name), append(p.written, path)
	}
	p.bound = slices.Clone(p.written)
	for range records.Lanes {
		p.sorters = append(p.sorters, &sorter{})
	}
	return p, nil
}

func (p *partitionRecord) Start(env component.Env) error {
	p.spool.dir = env.ScratchDir
	return nil
}

func (p *partitionRecord) Process(ctx context.Context, s component.Session) error {
	defer p.spool.reset()
	return fragment.Each(s, func(f *component.FlowFile) (*fragment.Pieces, error) {
		err := p.bind(f)
		if err == nil {
			err = p.run(ctx, s, f, p)
		}
		if err != nil {
			return nil, content.Reject(ctx, s, f, err)
		}
		return p.send(ctx, s, f)
	})
}

func (p *partitionRecord) bind(f *component.FlowFile) (err error) {
	for i, path := range p.written {
		if p.bound[i], err = path.Bind(f); err != nil {
			return fmt.Errorf("%s: %w", p.names[i], err)
		}
	}
	p.writer, err = p.out.WriterFor(f)
	return err
}

func (p *partitionRecord) start(*records.Schema) error {
	p.schema = nil
	p.spool.reset()
	return nil
}

func (p *partitionRecord) work(v *visit) (err error) {
	if p.schema == nil {
		p.schema = v.schema
		if p.frame, err = p.writer.Frame(p.schema); err != nil {
			return err
		}
	} else if !recordio.Alike(p.writer, p.schema, v.schema) {
		return errAgain
	}
	s := p.sorters[v.lane]
	for from, sorted := 0, 0; from < len(v.rows) && err == nil; from += sorted {
		if sorted, err = s.sort(v, from, p.names, p.bound); err == nil {
			err = s.encode(v, p.schema, p.writer, p.spool.add)
		}
	}
	return err
}

func (p *partitionRecord) settle(input *records.Schema) (bool, error) {
	p.schema, p.frame = input, recordio.Reframe(p.writer, p.frame, p.schema, input)
	return p.frame != nil, nil
}

func (p *partitionRecord) send(ctx context.Context, s component.Session, f *component.FlowFile) (*fragment.Pieces, error) {
	count, err := p.spool.count()
	if err != nil {
		return nil, err
	}
	// A partition with no value must not show one that the FlowFile came with.
	incoming := f.Attributes
	if slices.ContainsFunc(p.names, func(name string) bool { _, found := incoming.Lookup(name); return found }) {
		f.Attributes = incoming.Without(func(a component.Attribute) bool {
			return a.Name != component.AttrFilename && slices.Contains(p.names, a.Name)
		})
	}
	shared := append([]component.Attribute{{Name: component.AttrMimeType, Value: p.writer.Dialect().MimeType}}, p.frame.Attributes...)
	pieces := fragment.Begin(s, f, component.Success, 0, count, shared...)
	f.Attributes = incoming

	var body recordio.Body
	defer body.Discard()
	var own []component.Attribute
	newContent, described := s.NewContent, p.out.Describe(p.schema)
	return pieces, p.spool.each(func(key string, encoded []byte, rows int, last bool) error {
		if err := body.Append(newContent, p.frame, encoded, rows); err != nil || !last {
			return err
		}
		written, err := body.End(newContent, p.frame, described)
		if err != nil {
			return err
		}
		own = append(appendAttributes(own[:0], p.names, key), component.Attribute{Name: records.AttrCount, Value: strconv.Itoa(body.Count)})
		pieces.Send(written, own...)
		body.Count = 0
		return ctx.Err()
	})
}
