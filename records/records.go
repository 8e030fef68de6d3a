// Package records turns content into Arrow batches and back. Each format has a package below it.
package records

import (
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/component"
	"penstock/internal/lang/expr"
)

// The roles of record services.
const (
	ReaderRole   = "record reader"
	WriterRole   = "record writer"
	RegistryRole = "schema registry"
)

// AttrCount is the number of records in a FlowFile.
const AttrCount = "record.count"

// Limits on what readers accept.
const (
	MaxRecordSize = 32 << 20
	MaxFields     = 16384
	MaxNesting    = 100
	// MaxMembers is how many scalars, at all levels, make a nested object a map that is kept as JSON.
	MaxMembers = 1000
	// MaxCells bounds rows times fields in one block, which only very sparse records reach.
	MaxCells = 16 << 20
)

// Reader is a service that reads one format. It is safe for concurrent use.
type Reader interface {
	// Open starts on a content. Carried is the schema that Carried.For gives, or nil.
	Open(content io.Reader, carried *Schema) Stream
	NewBlock() Block
}

// Attributes are those of a FlowFile or a message.
type Attributes = expr.Attributes

// StatingReader is a Reader that may be told its schema.
type StatingReader interface {
	// SchemaFor returns the schema of the content that has these attributes, or nil if none is stated.
	SchemaFor(Attributes) (*Schema, error)
}

// Registry is a service that has Avro schemas. It is safe for concurrent use.
type Registry interface {
	SchemaText(name string) (string, error)
	// Fixed reports whether the answers never change and need no connection, so that `penstock check` may ask.
	Fixed() bool
}

// Stream cuts a content into blocks of whole records.
type Stream interface {
	// Fill does only the work that must be done in order; Block.Decode does the
	// rest. Every content has at least one block.
	Fill(Block) (last bool, err error)
}

// Block holds some records: a stretch of one large content, or many small
// contents. Values are converted only for the fields and rows that are asked for.
type Block interface {
	// Decode reads what Fill put in the block. A known schema spares it inference.
	Decode(known *Schema) (Part, error)
	// Reset empties the block for Add.
	Reset()
	// Add reads a whole content. ErrFull means that it needs an empty block.
	Add(content []byte, carried *Schema) (Part, error)

	// Column returns a field at the given rows, with the type field.Arrow().
	// A field that the block lacks is all null.
	Column(field *Field, rows []int32) (arrow.Array, error)
	// Verbatim is Column for values that are only passed on. A text format returns
	// a string array of the values as they were spelled, in JSON if field is Compound.
	// Others return a Native or a typed column. TextFormat and JSONFormat print them all.
	Verbatim(field *Field, rows []int32) (arrow.Array, error)
}

// Sparse is a Block whose format tells a field that a record lacks from one that is null.
type Sparse interface {
	Lacks(field *Field, rows []int32) func(i int) bool
}

// Selective is a Block that can test values where they lie, without converting them.
type Selective interface {
	// Select appends to out, which has room for all, those of rows that pass. Out may be rows[:0].
	// It reports false, having perhaps written to out, if it cannot decide some row.
	Select(out, rows []int32, test *Test) ([]int32, bool)
}

// Test compares the values of a field, as Block.Column would give them, with a constant.
type Test struct {
	// Field is text or an exact number.
	Field  Field
	Passes Outcome
	// Text is the constant for text, which is ordered by its bytes. For numbers it is Number / 10^Scale.
	Text   string
	Number int64
	Scale  int
}

// Outcome is a set of the ways that a value can stand to a constant.
type Outcome uint8

// The outcomes of a Test.
const (
	Less Outcome = 1 << iota
	Equal
	Greater
	Missing
)

// Lazy is a Block that finds some faults only in the fields that are asked for.
type Lazy interface {
	// Check reads all the fields.
	Check() error
}

// Recycling is a Block that can use the memory of its columns again.
type Recycling interface {
	// Recycler returns a function to call, at most once, when nothing that the block has given since it was filled
	// is in use or will be asked for. The block may have been filled again by then.
	Recycler() func()
}

// The errors by which Block.Add declines a content. One that is too large can still be streamed.
var (
	ErrFull  = errors.New("block is full")
	ErrLarge = errors.New("the content is too large to read in one piece once it is decompressed")
)

// Part is the records that one content has in a block.
type Part struct {
	From, To int
	// Schema is the carried one, or else is inferred from these records alone.
	Schema *Schema
	// Bytes is the size of the records, without a header.
	Bytes int64

	Omitted
	// Bad has the rows that a lenient reader left out, and Head what came before the content's first row. A total has neither.
	Bad  []BadRow
	Head string
}

// Len is the number of records.
func (p Part) Len() int { return p.To - p.From }

// RowNumbers hands out runs of row numbers without allocating each time.
type RowNumbers []int32

// Of returns the rows of a part. The slice must not be changed.
func (r *RowNumbers) Of(p Part) []int32 {
	for i := len(*r); i < p.To; i++ {
		*r = append(*r, int32(i))
	}
	return (*r)[p.From:p.To:p.To]
}

// Batch is records in Arrow columns, each typed or verbatim.
type Batch struct {
	Schema  *Schema
	Columns []arrow.Array
	Rows    int
}

// BatchRows is how many rows to convert at a time, so that a batch stays small however wide it is.
func BatchRows(fields int) int { return max(1, min(2048, (1<<20)/max(1, fields))) }

// Verbatim returns rows of a block as a batch to pass on.
func Verbatim(block Block, schema *Schema, rows []int32) (Batch, error) {
	batch := Batch{Schema: schema, Columns: make([]arrow.Array, len(schema.Fields)), Rows: len(rows)}
	for i := range schema.Fields {
		var err error
		if batch.Columns[i], err = block.Verbatim(&schema.Fields[i], rows); err != nil {
			return Batch{}, err
		}
	}
	return batch, nil
}

// Writer is a service that writes one format. It is safe for concurrent use.
type Writer interface {
	Dialect() *Dialect
	// Typed reports whether a verbatim value is written differently according to its field's Kind.
	Typed() bool
	// Frame returns what surrounds the records of one content.
	Frame(*Schema) (*Frame, error)
	// Encoder prepares to write the rows of a batch.
	Encoder(Batch) Encoder
}

// StatingWriter is a Writer whose schema may depend on attributes. Only the Writer that For returns is used.
type StatingWriter interface {
	For(Attributes) (Writer, error)
}

// Encoder appends the rows from..to, with Frame.Between between them.
type Encoder func(out []byte, from, to int) ([]byte, error)

// Frame is the fixed text of a content. Runs of rows can be encoded apart and joined by Between.
type Frame struct {
	Head, Between, Tail []byte
	// Empty is the whole of a content with no records.
	Empty []byte
	// Bare says that one record is a whole document without Head and Tail.
	Bare bool
	// Several, if set, is why a content cannot have more than one record.
	Several error

	// Assemble is set by a format in which runs cannot simply be joined. What it returns is
	// given whole runs, and makes the content of them; Head and Tail are not used.
	Assemble func(content io.Writer) io.WriteCloser

	// Layout, if the encoding of rows depends on more than their kinds, is equal where that is the same.
	Layout string
	// Carried is what the content carries, if not the schema that the writer was given.
	Carried string
	// Attributes go on the FlowFile.
	Attributes []component.Attribute
}

// Error is bad input, and where it is.
type Error struct {
	Line, Column int
	// Record counts from 1, in formats that have no lines.
	Record int
	// Field names the column, in formats where columns are fields and not characters.
	Field string
	Cause string
}

func (e *Error) Error() string {
	switch {
	case e.Line == 0 && e.Record == 0:
		return e.Cause
	case e.Line == 0 && e.Field == "":
		return fmt.Sprintf("record %d: %s", e.Record, e.Cause)
	case e.Line == 0:
		return fmt.Sprintf("record %d (%s): %s", e.Record, e.Field, e.Cause)
	case e.Column == 0 && e.Field != "":
		return fmt.Sprintf("line %d (%s): %s", e.Line, e.Field, e.Cause)
	case e.Column == 0:
		return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
	case e.Field == "":
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
	default:
		return fmt.Sprintf("line %d, column %d (%s): %s", e.Line, e.Column, e.Field, e.Cause)
	}
}
