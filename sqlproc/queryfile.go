package sqlproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"penstock/component"
	"penstock/internal/lang/expr"
	"penstock/internal/lang/suggest"
	"penstock/records"
	"penstock/records/recordio"
	"penstock/sqlproc/internal/query"
)

// FileQuery is QueryRecord's work on one file, outside any flow.
type FileQuery struct {
	// Notes is told of the rows that the reader left out.
	Notes io.Writer
	// Print takes the finished result to its destination.
	Print func(out io.Writer, result *io.SectionReader) error
	// Sound says that every record fits the stated schema, so that no pass is needed only to check them.
	Sound bool

	template *query.Template
	dialect  query.Dialect
	tables   tables
}

// NewFileQuery checks sql, which may use ReferenceTable services under their names. It has no attributes to draw on, so ${} is not special in it.
func NewFileQuery(sql string, services ...component.Entry) (*FileQuery, error) {
	return NewFileQueryIn(Dialects[0], sql, services...)
}

// NewFileQueryIn is NewFileQuery for one of Dialects.
func NewFileQueryIn(dialect, sql string, services ...component.Entry) (*FileQuery, error) {
	if !slices.Contains(Dialects, dialect) {
		return nil, fmt.Errorf("there is no dialect %q; %s", dialect, suggest.Hint(dialect, Dialects))
	}
	template, err := query.Compile(&expr.Template{Parts: []expr.Part{{Text: sql}}}, query.Dialect(dialect))
	if err != nil {
		return nil, err
	}
	named, err := newTables("--table ", services)
	if err != nil {
		return nil, err
	}
	q := &FileQuery{Notes: io.Discard, Print: PrintAsItIs, template: template, dialect: query.Dialect(dialect), tables: named}
	return q, template.Check(query.Setting{Tables: named.outlines()})
}

// ReplaceTables lets sql call FLOWFILE, or a subquery of it, by other names, which are given in lower case.
func ReplaceTables(sql, with string, names ...string) string {
	return query.ReplaceTables(sql, with, names...)
}

// PrintAsItIs is the default of FileQuery.Print.
func PrintAsItIs(out io.Writer, result *io.SectionReader) error {
	_, err := io.Copy(out, result)
	return err
}

// Run writes the result to out: all of it or, after an error, nothing. SQL may use up to memory bytes.
func (q *FileQuery) Run(ctx context.Context, open recordio.Opener, reader records.Reader, writer records.Writer, memory int64, out io.Writer) error {
	scratch, err := os.MkdirTemp("", "penstock-query-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	file, err := os.Create(filepath.Join(scratch, "result"))
	if err != nil {
		return err
	}
	defer file.Close()

	t := newTransformer(newFormats(reader, writer), []route{{query: q.template}}, true)
	t.openDB(scratch, memory)
	defer t.close()
	none := &component.FlowFile{}
	t.alone, t.services, t.dialect, t.sound = none, q.tables, q.dialect, q.Sound
	statements, renderErr := t.render(nil, none)
	source, readerErr := recordio.FileSource(reader, open)
	writer, writerErr := t.WriterFor(none)
	if err := errors.Join(renderErr, readerErr, writerErr, t.refreshTables(ctx)); err != nil {
		return err
	}
	result, left := &resultFile{file: file}, watchSource(&source)
	if _, err := t.runLarge(ctx, source, writer, statements, func() component.ContentWriter { return result }); err != nil {
		return err
	}
	// Nothing is left behind if a closed pipe ends the process during the copy.
	_ = os.RemoveAll(scratch)
	err = q.Print(out, io.NewSectionReader(file, 0, result.size))
	return cmp.Or(err, left.report(ctx, t.Scanner, q.Notes))
}

// resultFile lets a result be started again.
type resultFile struct {
	file *os.File
	size int64
}

func (r *resultFile) Write(data []byte) (int, error) {
	n, err := r.file.WriteAt(data, r.size)
	if r.size += int64(n); err != nil {
		return n, component.Outage(errors.Join(errors.New("cannot keep the result in the temporary directory; set TMPDIR"), err))
	}
	return n, nil
}

func (*resultFile) Finish() (component.Content, error) { return component.Content{}, nil }

func (r *resultFile) Discard() { r.size = 0 }
