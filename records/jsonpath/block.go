package jsonpath

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"penstock/internal/lang/jsonpath"
	"penstock/internal/lang/jsontext"
	"penstock/internal/lang/jsontree"
	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/datum"
)

// maxChosen bounds a block, since many paths may choose the same large value.
const maxChosen = 4 * records.MaxRecordSize

type block struct {
	*cells.Block
	reader  *reader
	objects *cells.Block
	// shift is the row in objects less the row here, for the last content.
	shift int

	// starts has the column of objects where each path starts, or one of the next two.
	starts   []int
	order    []int
	object   []byte
	inferred records.Schema
}

const (
	nowhere = -1
	atRoot  = -2
)

func (b *block) Decode(known *records.Schema) (records.Part, error) {
	part, err := b.objects.Decode(nil)
	if err != nil {
		return part, err
	}
	return b.choose(part, known)
}

func (b *block) Add(content []byte, carried *records.Schema) (records.Part, error) {
	if !b.Admit(nil) {
		return records.Part{}, records.ErrFull
	}
	part, err := b.objects.Add(content, carried)
	if errors.Is(err, records.ErrFull) {
		b.objects.Reset() // what it held has been chosen from
		part, err = b.objects.Add(content, carried)
	}
	if err != nil {
		return part, err
	}
	return b.choose(part, nil)
}

// choose adds a row for each object of a part.
func (b *block) choose(part records.Part, known *records.Schema) (records.Part, error) {
	b.Admit(nil)
	b.SetNames(b.reader.names)
	b.starts = b.starts[:0]
	for _, path := range b.reader.paths {
		start := atRoot
		if name, plain := path.Member(); plain {
			start = max(b.objects.Lookup(name), nowhere)
		}
		b.starts = append(b.starts, start)
	}
	first := b.Rows
	b.shift = part.From - first
	for row := part.From; row < part.To; row++ {
		if column, err := b.addRow(b.objects.Cells[row*b.objects.Stride:][:len(b.objects.Names)]); err != nil {
			b.Cells, b.Rows = b.Cells[:first*b.Stride], first
			return records.Part{}, b.objects.Blame(row, -1, b.Names[column], err.Error())
		}
	}
	b.Text = slices.Grow(b.Text, cells.Padding)
	if part.From, part.To, part.Schema = first, b.Rows, known; known == nil && !b.reader.chosen.SkipInference {
		part.Schema = b.InferColumns(first, &b.inferred, nil)
	}
	return part, nil
}

func (b *block) addRow(members []cells.Span) (column int, err error) {
	if err := b.StartRow(); err != nil {
		return 0, err
	}
	var root *jsontree.Value
	for column, path := range b.reader.paths {
		start := len(b.Text)
		switch at := b.starts[column]; at {
		case nowhere:
		case atRoot:
			if root == nil {
				if root, err = jsontree.Parse(b.rebuild(members)); err != nil {
					return column, err
				}
			}
			if value, err := path.Read(root); err == nil {
				b.Text = value.Append(b.Text)
			} else if !errors.Is(err, jsonpath.ErrNotFound) {
				return column, err
			}
		default:
			if value := path.Within(b.objects.Text[members[at].Start:members[at].End]); len(value) > 0 {
				b.Text = jsontext.AppendRespelled(b.Text, value, false)
			}
		}
		if len(b.Text) > maxChosen {
			return column, fmt.Errorf("the paths choose more than the limit of %d MB at once", maxChosen>>20)
		} else if len(b.Text) > start {
			b.Cells[b.Rows*b.Stride+column] = cells.Span{Start: uint32(start), End: uint32(len(b.Text))}
		}
	}
	b.Rows++
	return 0, nil
}

// rebuild returns the text of an object, with its members in their order.
func (b *block) rebuild(members []cells.Span) []byte {
	b.order = b.order[:0]
	for column, cell := range members {
		if cell.End != 0 {
			b.order = append(b.order, column)
		}
	}
	slices.SortFunc(b.order, func(x, y int) int { return cmp.Compare(members[x].Start, members[y].Start) })
	b.object = append(b.object[:0], '{')
	for i, column := range b.order {
		if i > 0 {
			b.object = append(b.object, ',')
		}
		b.object = append(jsontext.AppendQuoted(b.object, []byte(b.objects.Names[column])), ':')
		b.object = append(b.object, b.objects.Text[members[column].Start:members[column].End]...)
	}
	b.object = append(b.object, '}')
	return b.object
}

// Columns, Load and Blame implement stated.RowBlock.
func (b *block) Columns() []string { return b.Names }

func (b *block) Load(row int, values []datum.Value) {
	for column, cell := range b.Cells[row*b.Stride:][:b.Stride] {
		values[column] = datum.JSON(b.Text[cell.Start:cell.End])
	}
}

func (b *block) Blame(row, _ int, field, cause string) error {
	return b.objects.Blame(row+b.shift, -1, field, cause)
}
