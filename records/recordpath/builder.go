package recordpath

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/records"
	"penstock/records/internal/cells"
)

// Builder makes a batch of changed records. It notes only what was set; the other columns are passed on as they are.
//
//	builder.Reset(&record)
//	for row := range batch.Rows {
//		record.Seek(row)
//		// Select and Set
//		builder.Add()
//	}
//	changed := builder.Batch(builder.Shape().Schema(batch.Schema))
//
// For a FlowFile of several batches, merge their shapes first, and give Batch the schema of the whole.
type Builder struct {
	record *Record
	shape  Shape
	// columns goes with shape.fields.
	columns []edits
	// positions has the place in columns of each column of the input, once a row has kept them.
	positions []int
	// sources has the input row of each row, or -1 where it was replaced. Aligned says that each is its own.
	sources []int32
	aligned bool
	size    int
}

// edits is what was set in one column, in the order of the rows.
type edits struct {
	entries []entry
	// data has the text of each value, and compact JSON for an array or an object.
	data []byte
	// source is the column of the input, or -1.
	source int
	// last is a type that is known to be held. Numbers is that of the numbers with none of their own, and containers that of the arrays and objects.
	last                *records.Type
	numbers, containers records.Type
}

// entry is a value whose text ends at an offset in edits.data.
type entry struct {
	row, end int32
	kind     kind
}

// Reset starts an empty batch, for rows of the one that the record is on.
func (b *Builder) Reset(r *Record) {
	b.record, b.columns, b.positions, b.sources, b.aligned, b.size = r, b.columns[:0], b.positions[:0], b.sources[:0], true, 0
	b.shape.Reset()
	for i := range r.batch.Schema.Fields {
		b.shape.untyped = b.shape.untyped || r.batch.Schema.Fields[i].Untyped
	}
}

// Len is the number of rows.
func (b *Builder) Len() int { return len(b.sources) }

// Size is about how many bytes the changes take.
func (b *Builder) Size() int { return b.size + 4*len(b.sources)*len(b.columns) }

func (b *Builder) find(name string, guess int) int {
	at := b.shape.find(name, guess)
	if at == len(b.columns) {
		b.columns = slices.Grow(b.columns, 1)[:at+1]
		c := &b.columns[at]
		*c = edits{entries: c.entries[:0], data: c.data[:0], source: -1}
	}
	return at
}

// Declare gives the batch the fields of the input and then these, even if it has no rows.
func (b *Builder) Declare(names ...string) {
	for i := len(b.positions); i < len(b.record.cells); i++ {
		at := b.find(b.record.cells[i].name, i)
		b.positions, b.columns[at].source = append(b.positions, at), i
	}
	for _, name := range names {
		b.find(name, 0)
	}
}

// Add appends the record as it now stands. A row may be added any number of times, or not at all.
func (b *Builder) Add() error {
	r := b.record
	added, source, guess := r.root.members, int32(-1), 0
	if r.replaced {
		var err error
		if added, err = r.Members(&r.root); err != nil {
			return err
		}
	} else {
		added, source, guess = added[len(r.own):], int32(r.row), len(r.own)
		b.Declare()
		for _, f := range r.changed {
			b.set(b.positions[f.column], f)
		}
	}
	for _, f := range added {
		at := b.find(f.name, guess)
		if b.set(at, f); f.copied {
			b.shape.fields[at].copies++
		}
		guess = at + 1
	}
	b.aligned, b.sources = b.aligned && int(source) == len(b.sources), append(b.sources, source)
	return b.shape.check()
}

func (b *Builder) set(at int, f *Field) {
	c, row, start := &b.columns[at], int32(len(b.sources)), len(b.columns[at].data)
	if last := len(c.entries) - 1; last >= 0 && c.entries[last].row == row {
		c.entries, c.data = c.entries[:last], c.data[:c.start(last)] // of a key that an object repeats, the last counts
	}
	v, shaped := f.value, &b.shape.fields[at]
	if v.IsContainer() {
		c.data = b.record.appendJSON(c.data, f)
	} else {
		c.data = append(c.data, v.text...)
	}
	c.entries, shaped.changed = append(c.entries, entry{row, int32(len(c.data)), v.kind}), true
	b.size += len(c.data) - start + int(unsafe.Sizeof(entry{}))
	switch {
	case v.IsContainer():
		b.record.includeField(&c.containers, f)
	case v.IsNull(), v.declared == nil && holdsPlain(&shaped.held, v), v.declared != nil && v.declared == c.last:
	case v.declared == nil && v.kind == numberKind:
		cells.Observe(&c.numbers, bytesOf(v.text))
	default:
		shaped.held, c.last = b.shape.widen(shaped.held, v.Type()), v.declared
	}
}

func (c *edits) start(entry int) int32 {
	if entry == 0 {
		return 0
	}
	return c.entries[entry-1].end
}

// Shape describes the rows that have been added. It is valid until Reset.
func (b *Builder) Shape() *Shape {
	b.shape.rows = len(b.sources)
	for at := range b.columns {
		c, f := &b.columns[at], &b.shape.fields[at]
		if f.changed = f.changed || !b.aligned && slices.Contains(b.sources, -1); c.numbers.Kind != records.Null {
			f.held = b.shape.widen(f.held, c.numbers)
		}
		if c.containers.Kind != records.Null {
			f.held, c.containers = b.shape.widen(f.held, c.containers), records.Type{}
		}
		if c.source >= 0 && b.keepsAny(c) {
			f.held = b.shape.widen(f.held, b.record.batch.Schema.Fields[c.source].Type)
		}
	}
	return &b.shape
}

// keepsAny reports whether a value of the input is left in a column.
func (b *Builder) keepsAny(c *edits) bool {
	if len(c.entries) == len(b.sources) {
		return false
	}
	isNull, next := records.IsNull(b.record.batch.Columns[c.source]), 0
	for row, source := range b.sources {
		if next < len(c.entries) && int(c.entries[next].row) == row {
			next++
		} else if source >= 0 && !isNull(int(source)) {
			return true
		}
	}
	return false
}

// Batch returns the rows as verbatim columns, under a schema that comes from a shape which includes theirs.
func (b *Builder) Batch(schema *records.Schema) records.Batch {
	input := b.record.batch
	batch := records.Batch{Schema: schema, Columns: make([]arrow.Array, len(schema.Fields)), Rows: len(b.sources)}
	for i := range schema.Fields {
		t := &schema.Fields[i]
		c := &b.columns[b.find(t.Name, i)]
		if c.source >= 0 && len(c.entries) == 0 && b.aligned && batch.Rows == input.Rows && input.Schema.Fields[c.source].Kind == t.Kind {
			batch.Columns[i] = input.Columns[c.source]
		} else {
			batch.Columns[i] = b.column(c, t.Compound())
		}
	}
	return batch
}

func (b *Builder) column(c *edits, asJSON bool) arrow.Array {
	var valid cells.Validity
	data, offsets, next := make([]byte, 0, len(c.data)), make([]int32, len(b.sources)+1), 0
	for row, source := range b.sources {
		var v Value
		edited := next < len(c.entries) && int(c.entries[next].row) == row
		if edited {
			v = Value{kind: c.entries[next].kind, text: view(c.data[c.start(next):c.entries[next].end])}
			next++
		} else if source >= 0 && c.source >= 0 {
			v = b.record.column(c.source).At(int(source))
		}
		switch {
		case v.IsNull():
			valid.SetNull(row, len(b.sources))
		case asJSON && (!edited || !v.IsContainer()):
			data = v.AppendJSON(data)
		default:
			data = append(data, v.text...)
		}
		offsets[row+1] = int32(len(data))
	}
	return valid.Array(arrow.BinaryTypes.String, len(b.sources), arrow.GetBytes(offsets), data)
}
