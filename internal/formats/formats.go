// Package formats names the record formats, and tells which one a file is in.
package formats

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"penstock/component"
	"penstock/records"
	"penstock/records/avro"
	"penstock/records/csv"
	"penstock/records/excel"
	"penstock/records/json"
	"penstock/records/parquet"
	"penstock/records/recordio"
	"penstock/records/xml"
)

// Format is a reader and a writer that need no settings.
type Format struct {
	Name string
	// extensions choose the format for a file. They are also other names for it.
	extensions []string
	// starts matches the first bytes of a stream in the format, after any blanks.
	starts *regexp.Regexp
	// Writer is nil for a format that is only read.
	Reader, Writer *component.Spec
	WriterSettings []component.Setting
}

// CSV is the format of a file that no other claims.
var CSV = Format{Name: "csv", Reader: csv.Reader, Writer: csv.Writer}

// Readable lists all formats.
var Readable = []Format{
	CSV,
	{Name: "json", extensions: []string{"json"}, starts: regexp.MustCompile(`^(\[\s*)?\{\s*["}]|^\[\s*\]\s*$`), Reader: json.Reader, Writer: json.Writer},
	{Name: "jsonl", extensions: []string{"jsonl", "ndjson"}, Reader: json.Reader, Writer: json.Writer, WriterSettings: oneObjectPerLine},
	{Name: "avro", extensions: []string{"avro"}, starts: regexp.MustCompile(`^Obj\x01`), Reader: avro.Reader, Writer: avro.Writer},
	{Name: "parquet", extensions: []string{"parquet", "pq"}, starts: regexp.MustCompile(`^PAR1[\x00-\x1f]`), Reader: parquet.Reader, Writer: parquet.Writer},
	{Name: "xlsx", extensions: []string{"xlsx", "xlsm", "xls", "xlsb"}, starts: regexp.MustCompile(`^PK\x03\x04`), Reader: excel.Reader},
	{Name: "xml", extensions: []string{"xml"}, starts: regexp.MustCompile(`^<[?!\pL]`), Reader: xml.Reader, Writer: xml.Writer, WriterSettings: []component.Setting{{Key: "name_of_root_tag", Value: "records"}}},
}

var oneObjectPerLine = []component.Setting{{Key: "output_grouping", Value: "one_line_per_object"}}

// Writable lists the formats that have a Writer.
func Writable() []Format {
	return slices.DeleteFunc(slices.Clone(Readable), func(f Format) bool { return f.Writer == nil })
}

// Names lists formats for people.
func Names(among []Format) string {
	var names []string
	for _, f := range among {
		names = append(names, f.Name)
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// Named finds the format that an option names.
func Named(option, name string, among []Format) (Format, error) {
	name = strings.ToLower(name)
	for _, f := range among {
		if f.Name == name || slices.Contains(f.extensions, name) {
			return f, nil
		}
	}
	return Format{}, fmt.Errorf("%s takes %s", option, Names(among))
}

// OfName goes by the extension, or by the one before it in the name of a compressed file.
func OfName(path string) Format {
	path = strings.ToLower(path)
	if ext := filepath.Ext(path); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, ext) {
		path = strings.TrimSuffix(path, ext)
	}
	if f, err := Named("", strings.TrimPrefix(filepath.Ext(path), "."), Readable); err == nil {
		return f
	}
	return CSV
}

// Guess goes by the name if that says anything, and else by the content.
func Guess(name string, open recordio.Opener) Format {
	if f := OfName(name); f.Name != CSV.Name || namesCSV.MatchString(name) {
		return f
	}
	return OfContent(open)
}

var namesCSV = regexp.MustCompile(`(?i)\.[ct]sv(\.\w+)?$`)

// OfContent goes by the first bytes, once those are decompressed. A fault is left for the reader to report.
func OfContent(open recordio.Opener) Format {
	var start []byte
	if file, err := open(); err == nil {
		defer file.Close()
		if content, done, err := records.Expanding(file, nil); err == nil {
			defer done()
			start, _ = io.ReadAll(io.LimitReader(content, 4096))
		}
	}
	start, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), start) // a character may be cut at the end
	start = bytes.TrimLeft(start, "\ufeff \t\r\n")
	for _, f := range Readable {
		if f.starts != nil && f.starts.Match(start) {
			return f
		}
	}
	return CSV
}
