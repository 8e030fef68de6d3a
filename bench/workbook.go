package main

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
)

const (
	spreadsheetSpace = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relationSpace    = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	relations        = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r1" Type="` +
		relationSpace + `/%s" Target="%s"/></Relationships>`
)

// writeWorkbook saves the CSV that a command prints as one sheet, with its strings inline.
// It streams, since the peak memory of a child counts from that of its parent.
func writeWorkbook(source *exec.Cmd, path string) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	text, err := source.StdoutPipe()
	if err = cmp.Or(err, source.Start()); err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	// The archive buffers these few bytes, and keeps an error for Close.
	part := func(name string) io.Writer { w, _ := archive.Create(name); return w }
	fmt.Fprintf(part("_rels/.rels"), relations, "officeDocument", "xl/workbook.xml")
	fmt.Fprintf(part("xl/_rels/workbook.xml.rels"), relations, "worksheet", "sheet.xml")
	fmt.Fprintf(part("xl/workbook.xml"), `<workbook %s xmlns:r="%s"><sheets><sheet name="a" sheetId="1" r:id="r1"/></sheets></workbook>`, spreadsheetSpace, relationSpace)
	sheet, rows := bufio.NewWriter(part("xl/sheet.xml")), csv.NewReader(text)
	fmt.Fprintf(sheet, "<worksheet %s><sheetData>", spreadsheetSpace)
	row, err := rows.Read()
	for ; err == nil; row, err = rows.Read() {
		fmt.Fprint(sheet, "<row>")
		for _, cell := range row {
			if _, notNumber := strconv.ParseFloat(cell, 64); notNumber == nil {
				fmt.Fprint(sheet, "<c><v>", cell, "</v></c>")
				continue
			}
			fmt.Fprint(sheet, `<c t="inlineStr"><is><t>`)
			_ = xml.EscapeText(sheet, []byte(cell))
			fmt.Fprint(sheet, "</t></is></c>")
		}
		fmt.Fprint(sheet, "</row>")
	}
	if fmt.Fprint(sheet, "</sheetData></worksheet>"); !errors.Is(err, io.EOF) {
		return err
	}
	return errors.Join(sheet.Flush(), archive.Close(), source.Wait())
}
