package sqlproc

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"penstock/component"
	"penstock/component/fragment"
	"penstock/records"
)

// SplitRecord declares SplitRecord.
var SplitRecord = &component.Spec{
	Type:       "SplitRecord",
	NiFi:       origins["SplitRecord"],
	Summary:    "Splits each FlowFile into smaller ones, which all carry the schema of the whole.",
	Tags:       []string{"record", "split"},
	Concurrent: true,
	Properties: []component.Property{
		readerProperty, writerProperty,
		{
			Key: "records_per_split", Kind: component.Expression, Required: true, Check: component.IfConstant(component.ParseCount),
			Help: "How many records go in each FlowFile.",
		},
	},
	Relationships: []component.Relationship{
		{Name: "splits", Help: "The pieces, in order."},
		fragment.Original,
		failure,
	},
	Writes: fragment.Writes(0, countAttribute, mimeAttribute),
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &splitRecord{formats: configuredFormats(config), size: config.Template("records_per_split")}, nil
	},
}

type splitRecord struct {
	*formats
	size   *component.Template
	buffer []byte
}

func (p *splitRecord) Process(ctx context.Context, s component.Session) error {
	return fragment.Each(s, func(f *component.FlowFile) (*fragment.Pieces, error) {
		sp, err := p.prepare(ctx, s, f)
		if err == nil {
			return sp.run(ctx)
		} else if interrupts(ctx, err) {
			return nil, err
		}
		s.Fail(f, err)
		return nil, nil
	})
}

// split is the work on one FlowFile.
type split struct {
	*splitRecord
	session component.Session
	parent  *component.FlowFile
	whole   records.Part
	small   bool
	size    int
	out     output
	pieces  *fragment.Pieces
}

func (p *splitRecord) prepare(ctx context.Context, s component.Session, f *component.FlowFile) (sp *split, err error) {
	sp = &split{splitRecord: p, session: s, parent: f, out: output{newContent: s.NewContent}}
	size, err := p.size.Render(f)
	if err == nil {
		sp.size, err = component.ParseCount(size)
	}
	if err != nil {
		return nil, fmt.Errorf("records_per_split: %w", err)
	}
	if sp.whole, sp.small, err = p.inspect(ctx, s, f); err != nil {
		return nil, err
	}
	sp.size = max(1, min(sp.size, sp.whole.Len()))
	if sp.out.writer, err = p.WriterFor(f); err == nil {
		sp.out.frame, err = sp.out.writer.Frame(sp.whole.Schema)
	}
	return sp, err
}

// inspect checks a FlowFile and finds its schema and size. A small one is left in the block.
func (fm *formats) inspect(ctx context.Context, s component.Session, f *component.FlowFile) (part records.Part, small bool, err error) {
	if part, err = fm.add(s, f); err != nil && errors.Is(err, records.ErrFull) {
		fm.block.Reset()
		part, err = fm.add(s, f)
	}
	if err == nil || !errors.Is(err, records.ErrLarge) {
		return part, true, err
	}
	source, err := fm.Source(s, f)
	if err == nil {
		part, err = fm.Scanner.Survey(ctx, source)
	}
	return part, false, err
}

func (sp *split) run(ctx context.Context) (*fragment.Pieces, error) {
	defer sp.out.discard()
	count, shared := (sp.whole.Len()+sp.size-1)/sp.size, newLabels(sp.writer, sp.out.frame.Attributes...).of(sp.size)
	sp.pieces = fragment.Begin(sp.session, sp.parent, "splits", 0, count, shared...)
	err := sp.readAll(ctx)
	if err == nil && sp.out.Count > 0 {
		err = sp.send()
	}
	return sp.pieces, err
}

func (sp *split) readAll(ctx context.Context) error {
	schema := sp.whole.Schema
	if sp.small {
		return passOn{}.Rows(ctx, sp.block, sp.numbers[0].Of(sp.whole), schema, sp.divide)
	}
	source, err := sp.Source(sp.session, sp.parent)
	if err != nil {
		return err
	}
	source.Known = schema
	return sp.Scanner.Scan(ctx, source, func(v *records.Visit) error {
		if err := v.Turn(); err != nil {
			return err
		}
		return passOn{}.Rows(ctx, v.Block, sp.numbers[0].Of(v.Part), schema, sp.divide)
	})
}

// divide writes a batch to as many pieces as it reaches.
func (sp *split) divide(batch records.Batch, _ []int32) (err error) {
	encode := sp.out.writer.Encoder(batch)
	for from, to := 0, 0; from < batch.Rows && err == nil; from = to {
		to = min(batch.Rows, from+sp.size-sp.out.Count)
		if sp.buffer, err = encode(sp.buffer[:0], from, to); err == nil {
			err = sp.out.write(sp.buffer, to-from)
		}
		if err == nil && sp.out.Count == sp.size {
			err = sp.send()
		}
	}
	return err
}

func (sp *split) send() error {
	r, err := sp.out.finish(sp.Describe(sp.whole.Schema))
	if err != nil {
		return err
	}
	if r.count == sp.size {
		sp.pieces.Send(r.content)
	} else {
		sp.pieces.Send(r.content, component.Attribute{Name: records.AttrCount, Value: strconv.Itoa(r.count)})
	}
	return nil
}
