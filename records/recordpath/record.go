package recordpath

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// MaxValues is how many nested and computed values the paths may reach in one record.
const MaxValues = 1 << 20

const (
	slabSize = 256
	// maxSpent is how many bytes may be computed and set in one record.
	maxSpent = 8 * records.MaxRecordSize
)

var (
	errTooMany = fmt.Errorf("the paths reach more than %d values in one record; split its arrays first", MaxValues)
	errTooMuch = fmt.Errorf("the paths make more than %d MB of values in one record", maxSpent>>20)
)

// Record is one row of a batch, or one value, for paths to read and change. Only the columns
// that a path names are looked at. The zero Record is ready; it is for one goroutine and must not be copied.
type Record struct {
	batch   records.Batch
	columns []Column
	// block and rows supply the columns that batch lacks.
	block records.Block
	rows  []int32
	// cells has a Field for each column, and own points to them. One is current if it has the record's stamp.
	cells []Field
	own   []*Field
	row   int
	stamp uint64

	root Field
	// replaced says that root is a value of its own, and no longer the row.
	replaced bool
	// changed lists the columns in which this row has been set.
	changed []*Field

	slabs [][]Field
	made  int
	spent int
	// texts is filled once, and then left to the values that point into it.
	texts []byte

	// The state of an evaluation. An expression pushes its matches on the stack.
	path  *Path
	top   *Field
	stack []*Field
	err   error
}

// Field is a match: a place in a record, or a value that a function computed.
type Field struct {
	value  Value
	name   string
	parent *Field
	// members is set once the value has been taken apart.
	members []*Field
	opened  bool
	// dirty says that value is behind what has been set in members.
	dirty bool
	// copied says that SetCopy gave the value.
	copied bool
	place  place
	// stamp, column and listed are for the cells of a row.
	listed bool
	column int32
	stamp  uint64
}

type place uint8

const (
	computed place = iota
	member
	cell
	// absent is a member that its parent would have once it is set.
	absent
	// gone is a member of a value that has since been replaced.
	gone
	whole
)

// Reset puts the record on a verbatim batch. Seek comes next.
func (r *Record) Reset(batch records.Batch) {
	size := len(batch.Columns)
	r.batch, r.changed = batch, r.changed[:0]
	r.columns, r.cells, r.own = slices.Grow(r.columns[:0], size)[:size], slices.Grow(r.cells[:0], size)[:size], r.own[:0]
	clear(r.columns)
	for i := range r.cells {
		r.cells[i] = Field{name: batch.Schema.Fields[i].Name, parent: &r.root, column: int32(i)}
		r.own = append(r.own, &r.cells[i])
	}
	r.own = slices.Grow(r.own, 8)
	r.root = Field{name: "root", place: whole}
}

// Over is Reset for rows of a block, of which only the columns that paths read are converted. It is not for a Builder.
func (r *Record) Over(block records.Block, schema *records.Schema, rows []int32) {
	r.Reset(records.Batch{Schema: schema, Columns: make([]arrow.Array, len(schema.Fields)), Rows: len(rows)})
	r.block, r.rows = block, rows
}

// HasRead reports whether a column has been looked at since Reset.
func (r *Record) HasRead(column int) bool { return r.columns[column].t != nil }

// Seek moves to a row of the batch, and forgets what was set in the last.
func (r *Record) Seek(row int) {
	r.row, r.replaced, r.made, r.stack, r.changed = row, false, 0, r.stack[:0], r.changed[:0]
	r.root.value, r.root.members, r.root.opened, r.root.dirty = Value{kind: structKind}, r.own, true, true
	r.stamp, r.spent = r.stamp+1, 0
}

// Hold makes the record stand for one value, such as an object or an array, instead of a row.
func (r *Record) Hold(v Value) {
	r.Seek(0)
	r.root, r.replaced = Field{name: "root", place: whole, value: v}, true
}

// Root is the whole record.
func (r *Record) Root() *Field { return &r.root }

// Name is the name of the field; an element has that of its array.
func (f *Field) Name() string { return f.name }

// IsRoot reports whether the field is the whole record.
func (f *Field) IsRoot() bool { return f.place == whole }

// Value returns the value of a field of the record, with all that has been set in it.
func (r *Record) Value(f *Field) Value {
	if f.dirty {
		r.close(f)
	}
	return f.value
}

func (r *Record) close(f *Field) {
	t := &records.Type{}
	r.includeField(t, f)
	f.value = Value{kind: f.value.kind, text: view(r.appendJSON(make([]byte, 0, len(f.value.text)+32), f)), declared: t}
	f.dirty = false
}

// appendJSON is Value(f).AppendJSON, without making the values in between.
func (r *Record) appendJSON(out []byte, f *Field) []byte {
	if !f.dirty {
		return f.value.AppendJSON(out)
	}
	brackets := "{}"
	if f.value.kind == listKind {
		brackets = "[]"
	}
	out = append(out, brackets[0])
	for i, m := range f.members {
		if i > 0 {
			out = append(out, ',')
		}
		if f.value.kind == structKind {
			out = append(jsontext.AppendQuoted(out, bytesOf(m.name)), ':')
		}
		out = r.appendJSON(out, r.load(m))
	}
	return append(out, brackets[1])
}

// Members returns the fields of an object, or the elements of an array.
func (r *Record) Members(f *Field) ([]*Field, error) {
	members := r.open(f)
	for _, m := range members {
		r.load(m)
	}
	err := r.err
	r.err = nil
	return members, err
}

// open takes a value apart. The members of the row itself must then go through load.
func (r *Record) open(f *Field) []*Field {
	if !f.opened && f.value.IsContainer() {
		r.takeApart(f)
	}
	return f.members
}

func (r *Record) takeApart(f *Field) {
	f.opened = true
	t, at := f.value.declared, -1
	for items := jsontext.Walk(bytesOf(f.value.text)); items.Next() && r.err == nil; {
		name, declared := f.name, (*records.Type)(nil)
		if f.value.kind == structKind {
			name = view(jsontext.Plain(items.Key))
		}
		if t != nil && t.Kind == records.List {
			declared = &t.Fields[0].Type
		} else if t != nil && t.Kind == records.Struct {
			if at = records.FieldIndex(t.Fields, name, at+1); at >= 0 {
				declared = &t.Fields[at].Type
			}
		}
		f.members = append(f.members, r.make(JSON(view(items.Value), declared), name, f, member))
	}
}

func (r *Record) load(f *Field) *Field {
	if f.column >= 0 && f.stamp != r.stamp {
		r.refresh(f)
	}
	return f
}

func (r *Record) refresh(f *Field) {
	f.value, f.members, f.stamp = r.column(int(f.column)).At(r.row), f.members[:0], r.stamp
	f.opened, f.dirty, f.listed, f.place = false, false, false, cell
}

func (r *Record) column(i int) *Column {
	c := &r.columns[i]
	if c.t != nil {
		return c
	}
	field, values := &r.batch.Schema.Fields[i], r.batch.Columns[i]
	if values == nil {
		var err error
		if values, err = r.block.Verbatim(field, r.rows); err != nil {
			r.fail(err)
			values = array.NewNull(len(r.rows))
		}
	}
	*c = ColumnOf(&field.Type, values)
	return c
}

// make returns a Field that lasts until the next Seek.
func (r *Record) make(v Value, name string, parent *Field, at place) *Field {
	if r.made >= MaxValues {
		r.fail(errTooMany)
	}
	if r.made == len(r.slabs)*slabSize {
		r.slabs = append(r.slabs, make([]Field, slabSize))
	}
	f := &r.slabs[r.made/slabSize][r.made%slabSize]
	f.value, f.name, f.parent, f.members = v, name, parent, f.members[:0]
	f.opened, f.dirty, f.copied, f.place, f.column = false, false, false, at, -1
	r.made++
	return f
}

// Room returns an empty buffer in which to make the text of a value, for Keep. Nothing may be evaluated in between.
func (r *Record) Room() []byte {
	if cap(r.texts) < 256 {
		r.texts = make([]byte, 0, 8<<10)
	}
	return r.texts
}

// Keep returns what was appended to Room as a string. Short ones thus share an allocation.
func (r *Record) Keep(text []byte) string {
	if len(text) <= cap(r.texts) {
		r.texts = r.texts[len(text):len(text)]
	}
	return view(text)
}

func (r *Record) spend(v Value) error {
	if r.spent += len(v.text); r.spent > maxSpent {
		return errTooMuch
	}
	return nil
}

func (r *Record) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Child returns the member of f that has a name. If there is none it is null, and setting it adds it.
func (r *Record) Child(f *Field, name string) *Field {
	m, _ := r.child(f, name, 0)
	return m
}

// child tries the position guess first, and returns the true one.
func (r *Record) child(f *Field, name string, guess int) (*Field, int) {
	if f.value.kind == structKind {
		members := r.open(f)
		if guess < len(members) && members[guess].name == name {
			return r.load(members[guess]), guess
		}
		for i, m := range members {
			if m.name == name {
				return r.load(m), i
			}
		}
	}
	var v Value
	if t := f.value.declared; t != nil && t.Kind == records.Struct {
		if at := records.FieldIndex(t.Fields, name, 0); at >= 0 {
			v.declared = &t.Fields[at].Type
		}
	}
	return r.make(v, name, f, absent), guess
}
