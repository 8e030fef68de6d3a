package tryout

import (
	"bytes"
	"encoding/json"
	"fmt"

	"penstock/component"
	"penstock/internal/lang/jsontext"
	"penstock/records"
	"penstock/sqlproc"
)

const (
	maxCell  = 16 << 10
	maxTable = 2 << 20
)

// Column is a field with its type in SQL.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Table is some of the rows of a result, as text.
type Table struct {
	Columns []Column    `json:"columns"`
	Rows    [][]*string `json:"rows"`
	// Count is that of all the rows.
	Count int `json:"count"`
}

func columnsOf(fields []records.Field) []Column {
	columns := make([]Column, len(fields))
	for i := range fields {
		columns[i] = Column{fields[i].Name, sqlproc.TypeName(&fields[i].Type)}
	}
	return columns
}

// tableWriter stands in for a processor's writer. It writes a line of JSON for the columns, and one for each row.
type tableWriter struct{ typed bool }

var tableDialect = records.Dialect{MimeType: "application/x-ndjson"}

func (tableWriter) Dialect() *records.Dialect { return &tableDialect }

func (w tableWriter) Typed() bool { return w.typed }

func (tableWriter) Frame(schema *records.Schema) (*records.Frame, error) {
	head, err := json.Marshal(columnsOf(schema.Fields))
	head = append(head, '\n')
	return &records.Frame{Head: head, Empty: head, Layout: string(head)}, err
}

func (tableWriter) Encoder(batch records.Batch) records.Encoder {
	formats, isNull := make([]records.Format, len(batch.Columns)), make([]func(int) bool, len(batch.Columns))
	for i, column := range batch.Columns {
		formats[i], isNull[i] = records.TextFormat(&batch.Schema.Fields[i].Type, column), records.IsNull(column)
	}
	var cell []byte
	return func(out []byte, from, to int) ([]byte, error) {
		for row := from; row < to; row++ {
			out = append(out, '[')
			for i, format := range formats {
				if i > 0 {
					out = append(out, ',')
				}
				if isNull[i](row) {
					out = append(out, "null"...)
					continue
				}
				if cell = format(cell[:0], row); len(cell) > maxCell {
					cell = fmt.Appendf(bytes.ToValidUTF8(cell[:maxCell], nil), "... (%d bytes in all)", len(cell))
				}
				out = jsontext.AppendQuoted(out, cell)
			}
			out = append(out, "]\n"...)
		}
		return out, nil
	}
}

// excerpt is a content that keeps its first line, and limit lines after the next skip.
type excerpt struct {
	skip, limit int
	line        int
	kept        []byte
	full        bool
	finish      func(*excerpt) component.Content
}

func (e *excerpt) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if e.full = e.full || e.line > e.skip+e.limit || len(e.kept)+len(piece) > maxTable; e.full {
			break
		}
		if e.line == 0 || e.line > e.skip {
			e.kept = append(e.kept, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			e.line++
		}
	}
	return len(data), nil
}

func (e *excerpt) Finish() (component.Content, error) { return e.finish(e), nil }

func (*excerpt) Discard() {}

// table reads what a tableWriter wrote.
func (e *excerpt) table(count int) (Table, error) {
	t := Table{Rows: [][]*string{}, Count: count}
	head, rows, whole := bytes.Cut(e.kept, []byte("\n"))
	if !whole {
		return t, fmt.Errorf("the names and types of the columns take more than %d MB", maxTable>>20)
	}
	err := json.Unmarshal(head, &t.Columns)
	for line := range bytes.Lines(rows[:bytes.LastIndexByte(rows, '\n')+1]) {
		var row []*string
		if err == nil {
			err = json.Unmarshal(line, &row)
		}
		t.Rows = append(t.Rows, row)
	}
	return t, err
}
