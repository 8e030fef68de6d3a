// Package excel reads the rows of an .xlsx workbook as records.
package excel

import (
	"errors"
	"io"
	"slices"
	"strings"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/stated"
)

const (
	sheetsKey, sheetFieldKey, rowKey, lastRowKey = "required_sheets", "sheet_name_field", "starting_row", "ending_row"
	headerKey, mergedKey, errorsKey              = "treat_first_line_as_header", "merged_cells", "error_cells"
)

// Reader declares ExcelReader.
var Reader = &component.Spec{
	Type:     "ExcelReader",
	NiFi:     origins["ExcelReader"],
	Summary:  "Reads the rows of an Excel workbook (.xlsx or .xlsm), with the types that its cells have.",
	Tags:     []string{"record", "excel", "xlsx", "reader"},
	Provides: records.ReaderRole,
	Notes: []string{
		"Numbers have the 15 digits that Excel keeps, dates are told by their format, and a formula gives its stored result. See [Excel](../xml-and-excel.md#reading-excel).",
		"A workbook with data in several sheets fails unless `" + sheetsKey + "` chooses. Old .xls files and encrypted ones are not read.",
	},
	Properties: slices.Concat([]component.Property{
		{
			Key: sheetsKey, Kind: component.Text, Help: "The names of the sheets to read, with commas between them, or `*` for all that are not hidden. Their columns are matched by name.",
			Check: func(value string) error {
				if strings.Contains(value, "${") {
					return errors.New("cannot use attributes; name the sheets")
				}
				return nil
			},
		},
		{Key: sheetFieldKey, Kind: component.Text, Help: "A field to add, with the name of each row's sheet."},
		{Key: rowKey, Kind: component.Count, Help: "The number of the header's row. If not set, it is the first row with values, or the one below a title."},
		{Key: lastRowKey, Kind: component.Count, Help: "The number of the last row to read, to leave out totals or notes."},
		{
			Key: headerKey, Kind: component.Bool, Default: "true",
			Help: "If false, the starting row is data too. The fields are named column_1, column_2 and so on, or fill those of a stated schema in order.",
		},
		{
			Key: mergedKey, Kind: component.Choice, Choices: []string{"repeat", "first_row_only"},
			Help: "What a cell that is merged over several rows gives them. If not set, it is repeated, but a number fails, since a sum would count it again.",
		},
		{
			Key: errorsKey, Kind: component.Choice, Default: "fail", Choices: []string{"fail", "read_as_null", "read_as_stored"},
			Help: "What to do with an error such as `#N/A`, a formula that was never calculated, or a date that does not exist.",
		},
		{Key: "trim_fields", Kind: component.Bool, Default: "true", Help: "Remove blanks and tabs around text."},
	}, cells.ValueSpellingProperties(), stated.Properties("Infer the type of each field, or use a stated schema.", "infer_schema|Use Starting Row"), stated.TimeProperties),
	NewService: newReader,
}

type reader struct {
	cells cells.Reader
	// times has the patterns by which text is a date. Cells get all dates in ISO 8601 form.
	times     *records.Times
	spellings *cells.Spellings

	sheets, sheetField string
	firstRow, lastRow  int
	header, trim       bool
	merged, errors     string
}

func newReader(config *component.Config) (any, error) {
	r := &reader{
		sheets: config.Text(sheetsKey), sheetField: config.Text(sheetFieldKey), firstRow: config.Count(rowKey), lastRow: config.Count(lastRowKey),
		header: config.Bool(headerKey), merged: config.Text(mergedKey), errors: config.Text(errorsKey), trim: config.Bool("trim_fields"),
	}
	if r.lastRow > 0 && r.lastRow < r.firstRow {
		return nil, component.Invalid(lastRowKey, "must not be less than %s", rowKey)
	}
	complete, err := stated.NewRowReader(config, stated.Rows{Reader: r, InOrder: !r.header, Header: true}, &r.cells)
	if r.times, r.cells.Times = r.cells.Times, nil; err == nil {
		r.spellings, err = stated.NewValueSpellings(config, &r.cells)
	}
	return complete, err
}

func (r *reader) NewBlock() records.Block { return &block{Block: r.cells.NewFed(false), reader: r} }

func (r *reader) Open(content io.Reader, _ *records.Schema) records.Stream {
	s := &stream{reader: r}
	var file *io.SectionReader
	if file, s.err = records.RandomAccess(content); s.err == nil {
		s.err = s.open(file)
	}
	return s
}

// stream reads the chosen sheets one after another.
type stream struct {
	reader *reader
	book   *workbook
	// table is the sheet that is being read, and sheets those that are still to come.
	table  *table
	sheets []*sheet
	err    error
}

func (s *stream) open(file *io.SectionReader) (err error) {
	if s.book, err = openWorkbook(file); err == nil {
		s.sheets, err = s.book.choose(s.reader)
	}
	return err
}

// blockSize is about how many bytes of text and cells one block takes. Tests make it smaller.
var blockSize = 768 << 10

func (s *stream) Fill(into records.Block) (last bool, err error) {
	if s.err != nil {
		return false, s.err
	}
	return s.fill(into.(*block), blockSize)
}

func (s *stream) fill(b *block, size int) (last bool, err error) {
	b.Reset()
	b.Admit(nil)
	for len(s.sheets) > 0 || s.table != nil {
		if s.table == nil {
			if s.table, err = openTable(s.reader, s.book, s.sheets[0]); err != nil {
				return false, err
			}
			s.sheets = s.sheets[1:]
		}
		if ended, err := s.table.fill(b, size); err != nil || !ended {
			return false, err
		}
		s.table = nil
	}
	return true, nil
}
