// Package recordio reads the records of FlowFiles and messages, and writes records to them.
package recordio

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/component"
	"penstock/records"
)

// SmallContent is the largest content that is read whole and parsed once.
const SmallContent = 128 << 10

// ReaderProperty declares record_reader, for the FlowFiles that a processor takes. It honours a reader's bad_rows.
var ReaderProperty = component.Property{
	Key: "record_reader", Kind: component.Service, Role: records.ReaderRole, Required: true, Adapt: routeBadRows,
	Help: "The service that reads the incoming records.",
}

// Input reads for one processor. Each Open or Gather ends the use of what the one before returned.
type Input struct {
	Reader  records.Reader
	Scanner *records.Scanner
	// LeavesUnchanged is for a processor that holds the FlowFiles it has read, and so must call SetCounts itself.
	LeavesUnchanged bool

	carried records.Carried
	blocks  []records.Block
	numbers []records.RowNumbers
}

// NewInput takes the value of a record_reader property.
func NewInput(service any) *Input {
	reader := service.(records.Reader)
	return &Input{Reader: reader, Scanner: records.NewScanner(reader), numbers: make([]records.RowNumbers, records.Lanes)}
}

// Records is checked input, all under one schema. It can be read any number of times.
type Records struct {
	// Schema is nil only while nothing has been gathered.
	Schema *records.Schema
	Count  int

	in *Input
	// parts has the records in each of in.blocks, for input that is in memory.
	parts []records.Part
	last  *records.Schema
	// firsts numbers the first record of each block of source, for input that is not.
	source records.Source
	firsts []int
}

// Given returns the schema that the reader is to be given for f: the stated one, the carried one, or nil.
func (in *Input) Given(f *component.FlowFile) (*records.Schema, error) {
	return in.carried.For(in.Reader, f, f.Content.Schema)
}

// Source returns f's content for a scan.
func (in *Input) Source(s component.Session, f *component.FlowFile) (records.Source, error) {
	given, err := in.Given(f)
	content := f.Content
	open := func() (io.ReadCloser, error) { return s.Open(content) }
	// Opening a file for each scan costs more than scanning a few records.
	if content.Size <= tinyContent && err == nil {
		if data, unreadable := s.Bytes(content); unreadable == nil {
			data = bytes.Clone(data)
			open = func() (io.ReadCloser, error) { return inMemory{bytes.NewReader(data)}, nil }
		}
	}
	return records.Source{Open: open, Carried: given, Counted: func(omitted records.Omitted) { in.note(s, f, omitted) }}, err
}

const tinyContent = 16 << 10

// inMemory is an io.ReaderAt, as what a session opens is.
type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

// ReadSmall gives add the whole of f's content. It returns records.ErrLarge for one that needs a scan.
func (in *Input) ReadSmall(s component.Session, f *component.FlowFile, add func([]byte, *records.Schema) (records.Part, error)) (records.Part, error) {
	if f.Content.Size > SmallContent {
		return records.Part{}, records.ErrLarge
	}
	given, err := in.Given(f)
	if err != nil {
		return records.Part{}, err
	}
	content, err := s.Bytes(f.Content)
	if err == nil {
		content, err = records.Expand(content, given, SmallContent)
	}
	if err != nil {
		return records.Part{}, err
	}
	part, err := add(content, given)
	if err == nil {
		in.note(s, f, part.Omitted)
	}
	return part, err
}

// Open checks all of a FlowFile's records and finds their schema, so that none is delivered from a bad one.
func (in *Input) Open(ctx context.Context, s component.Session, f *component.FlowFile) (r *Records, err error) {
	r = in.Gather()
	if _, err = in.ReadSmall(s, f, r.add); !errors.Is(err, records.ErrLarge) {
		return r, err
	}
	if r.source, err = in.Source(s, f); err != nil {
		return nil, err
	}
	var whole records.Part
	err = in.Scanner.Scan(ctx, r.source, func(v *records.Visit) error {
		if lazy, ok := v.Block.(records.Lazy); ok {
			if err := lazy.Check(); err != nil {
				return err
			}
		}
		if err := v.Turn(); err != nil {
			return err
		}
		r.firsts = append(r.firsts, whole.Len())
		return whole.Extend(v.Part)
	})
	r.Schema, r.Count, r.source.Known = whole.Schema, whole.Len(), whole.Schema
	return r, err
}

// Gather starts an empty set of records, for Add.
func (in *Input) Gather() *Records { return &Records{in: in} }

// Add reads a message and returns how many records it has. A bad one adds nothing.
func (r *Records) Add(message []byte) (count int, err error) {
	return r.AddWith(message, (*component.Attributes)(nil))
}

// AddWith is Add for a message whose attributes may choose the reader's schema.
func (r *Records) AddWith(message []byte, attributes records.Attributes) (count int, err error) {
	given, err := r.in.carried.For(r.in.Reader, attributes, "")
	if err == nil {
		message, err = records.Expand(message, given, records.MaxRecordSize)
	}
	if err != nil {
		return 0, err
	}
	part, err := r.add(message, given)
	return part.Len(), err
}

// AddFile is Add for a FlowFile. It returns records.ErrLarge for one that needs Open.
func (r *Records) AddFile(s component.Session, f *component.FlowFile) (count int, err error) {
	part, err := r.in.ReadSmall(s, f, r.add)
	return part.Len(), err
}

func (r *Records) add(content []byte, carried *records.Schema) (records.Part, error) {
	part, err := records.Part{}, records.ErrFull
	if len(r.parts) > 0 {
		part, err = r.in.blocks[len(r.parts)-1].Add(content, carried)
	}
	if errors.Is(err, records.ErrFull) {
		part, err = r.nextBlock().Add(content, carried)
	}
	if err != nil {
		return records.Part{}, err
	}
	if part.Schema != r.last {
		whole := records.Part{Schema: r.Schema}
		if err := whole.Extend(part); err != nil {
			r.nextBlock() // its rows stay behind
			return records.Part{}, err
		}
		r.Schema, r.last = whole.Schema, part.Schema
	}
	r.parts[len(r.parts)-1].To, r.Count = part.To, r.Count+part.Len()
	return part, nil
}

func (r *Records) nextBlock() records.Block {
	if len(r.in.blocks) == len(r.parts) {
		r.in.blocks = append(r.in.blocks, r.in.Reader.NewBlock())
	}
	block := r.in.blocks[len(r.parts)]
	block.Reset()
	r.parts = append(r.parts, records.Part{})
	return block
}

// Each visits the records in order, a few thousand at a time.
func (r *Records) Each(ctx context.Context, visit func(*Rows) error) error {
	return r.each(ctx, true, visit)
}

// Concurrently is Each on all cores, in no order. The visits must leave the session alone.
func (r *Records) Concurrently(ctx context.Context, visit func(*Rows) error) error {
	return r.each(ctx, false, visit)
}

func (r *Records) each(ctx context.Context, inOrder bool, visit func(*Rows) error) error {
	if r.source.Open != nil {
		return r.in.Scanner.Scan(ctx, r.source, func(v *records.Visit) error {
			if inOrder {
				if err := v.Turn(); err != nil {
					return err
				}
			}
			return r.visitBlock(v.Block, v.Part, r.firsts[v.Number], v.Lane, visit)
		})
	}
	first := 0
	for i, part := range r.parts {
		if err := r.visitBlock(r.in.blocks[i], part, first, 0, visit); err != nil {
			return err
		}
		first += part.Len()
	}
	return nil
}

func (r *Records) visitBlock(block records.Block, part records.Part, first, lane int, visit func(*Rows) error) error {
	for rest := r.in.numbers[lane].Of(part); len(rest) > 0; {
		size := min(len(rest), records.BatchRows(len(r.Schema.Fields)))
		if err := visit(&Rows{First: first, Lane: lane, schema: r.Schema, block: block, rows: rest[:size]}); err != nil {
			return err
		}
		first, rest = first+size, rest[size:]
	}
	return nil
}

// Rows is a run of records, valid during its visit.
type Rows struct {
	// First is the number of the first record, from 0.
	First int
	// Lane is below records.Lanes, and no two visits under way share one.
	Lane int

	schema *records.Schema
	block  records.Block
	rows   []int32
}

// Len is the number of records.
func (r *Rows) Len() int { return len(r.rows) }

// Column returns one field, with the type field.Arrow().
func (r *Rows) Column(field *records.Field) (arrow.Array, error) {
	return r.block.Column(field, r.rows)
}

// Lacks tells the records that do not have a field at all from those where it is null.
func (r *Rows) Lacks(field *records.Field) func(row int) bool {
	if sparse, ok := r.block.(records.Sparse); ok {
		return sparse.Lacks(field, r.rows)
	}
	return func(int) bool { return false }
}

// Typed returns every field as Column does.
func (r *Rows) Typed() (batch records.Batch, err error) {
	batch = records.Batch{Schema: r.schema, Columns: make([]arrow.Array, len(r.schema.Fields)), Rows: len(r.rows)}
	for i := 0; i < len(batch.Columns) && err == nil; i++ {
		batch.Columns[i], err = r.Column(&r.schema.Fields[i])
	}
	return batch, err
}

// Verbatim returns the records as they were spelled, to pass on to a writer.
func (r *Rows) Verbatim() (records.Batch, error) { return records.Verbatim(r.block, r.schema, r.rows) }
