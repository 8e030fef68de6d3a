package cmd

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"penstock/records"
)

// appendVisible appends text with Go's escapes for all that a terminal would act on or hide, apart from the characters of keep.
func appendVisible(out, text []byte, keep string) []byte {
	const joiners = "\u200c\u200d" // some scripts and emoji need them
	for len(text) > 0 {
		if c := text[0]; ' ' <= c && c <= '~' {
			out, text = append(out, c), text[1:]
			continue
		}
		r, size := utf8.DecodeRune(text)
		if (r != utf8.RuneError || size > 1) && (unicode.IsGraphic(r) || strings.ContainsRune(keep+joiners, r)) {
			out = append(out, text[:size]...)
		} else {
			quoted := strconv.Quote(string(text[:size]))
			out = append(out, quoted[1:len(quoted)-1]...)
		}
		text = text[size:]
	}
	return out
}

// eachLine hands over every line with its end, however long it is.
func eachLine(in io.Reader, visit func(line []byte) error) error {
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		if len(line) > 0 {
			if err := visit(line); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// printVisibly copies text in another format to a terminal.
func printVisibly(out io.Writer, result *io.SectionReader) error {
	buffered, text := bufio.NewWriter(out), bufio.NewReader(result)
	for {
		if _, err := text.Peek(1); err == io.EOF {
			return buffered.Flush()
		} else if err != nil {
			return err
		}
		next, _ := text.Peek(utf8.UTFMax)
		_, size := utf8.DecodeRune(next)
		if !bytes.HasPrefix(next, []byte("\r\n")) {
			_, _ = buffered.Write(appendVisible(buffered.AvailableBuffer(), next[:size], "\n\t")) // Flush reports it
		}
		_, _ = text.Discard(size)
	}
}

// visibleNotes keeps what messages quote from the data harmless. Each Write is whole characters.
type visibleNotes struct{ io.Writer }

func (n visibleNotes) Write(text []byte) (int, error) {
	_, err := n.Writer.Write(appendVisible(nil, text, "\n"))
	return len(text), err
}

// cellWriter writes what printTable reads: a line that has > for each column of numbers and < for the
// others, then the names and the rows, as visible text between tabs.
type cellWriter struct{}

var cellDialect = records.Dialect{MimeType: "text/plain"}

func (cellWriter) Dialect() *records.Dialect { return &cellDialect }

func (cellWriter) Typed() bool { return false }

func (cellWriter) Frame(schema *records.Schema) (*records.Frame, error) {
	var sides, names []byte
	for i := range schema.Fields {
		sides = append(sides, map[bool]byte{true: '>', false: '<'}[schema.Fields[i].Kind == records.Number])
		names = append(appendVisible(names, []byte(schema.Fields[i].Name), ""), '\t')
	}
	head := slices.Concat(sides, []byte("\n"), names, []byte("\n"))
	return &records.Frame{Head: head, Empty: head, Layout: string(head)}, nil
}

func (cellWriter) Encoder(batch records.Batch) records.Encoder {
	formats, isNull := make([]records.Format, len(batch.Columns)), make([]func(int) bool, len(batch.Columns))
	for i, column := range batch.Columns {
		formats[i], isNull[i] = records.TextFormat(&batch.Schema.Fields[i].Type, column), records.IsNull(column)
	}
	var value []byte
	return func(out []byte, from, to int) ([]byte, error) {
		for row := from; row < to; row++ {
			for i, format := range formats {
				if value = append(value[:0], "NULL"...); !isNull[i](row) {
					value = format(value[:0], row)
				}
				out = append(appendVisible(out, value, ""), '\t')
			}
			out = append(out, '\n')
		}
		return out, nil
	}
}

// widestColumn keeps one long value from spreading all the rows. It is still printed whole.
const widestColumn = 60

// widthOf takes visible text, in which ASCII has no control characters.
func widthOf(cell string) int {
	if strings.ContainsFunc(cell, func(c rune) bool { return c >= utf8.RuneSelf }) {
		return uniseg.StringWidth(cell)
	}
	return len(cell)
}

// printTable aligns the output of cellWriter, reading it twice.
func printTable(out io.Writer, result *io.SectionReader) error {
	sides, err := bufio.NewReader(result).ReadString('\n')
	if err != nil {
		return err
	}
	widths := make([]int, len(sides)-1)
	eachRow := func(visit func(cells []string) error) error {
		return eachLine(io.NewSectionReader(result, int64(len(sides)), result.Size()), func(line []byte) error {
			return visit(strings.Split(string(line), "\t")[:len(widths)])
		})
	}
	if err := eachRow(func(cells []string) error {
		for i, cell := range cells {
			widths[i] = max(widths[i], min(widthOf(cell), widestColumn))
		}
		return nil
	}); err != nil {
		return err
	}
	buffered, rows := bufio.NewWriter(out), int64(-1)
	printRow := func(cells []string) error {
		for i, cell := range cells {
			if padding := strings.Repeat(" ", max(0, widths[i]-widthOf(cell))); sides[i] == '>' {
				cells[i] = padding + cell
			} else if i < len(cells)-1 {
				cells[i] = cell + padding
			}
		}
		_, err := buffered.WriteString(strings.Join(cells, "  ") + "\n")
		return err
	}
	if err := eachRow(func(cells []string) error {
		err := printRow(cells)
		if rows++; rows > 0 || err != nil {
			return err
		}
		for i := range cells {
			cells[i] = strings.Repeat("-", widths[i])
		}
		return printRow(cells)
	}); err != nil {
		return err
	}
	_, _ = buffered.WriteString("(" + plural(rows, "row") + ")\n") // Flush reports it
	return buffered.Flush()
}
