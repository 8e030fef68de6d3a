package parquet

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/datum"
	"penstock/records/internal/stated"
)

var codecs = map[string]compress.Compression{
	"snappy": compress.Codecs.Snappy, "uncompressed": compress.Codecs.Uncompressed, "gzip": compress.Codecs.Gzip,
	"zstd": compress.Codecs.Zstd, "brotli": compress.Codecs.Brotli, "lz4_raw": compress.Codecs.Lz4Raw,
}

// Writer declares ParquetRecordSetWriter.
var Writer = &component.Spec{
	Type:     "ParquetRecordSetWriter",
	NiFi:     origins["ParquetRecordSetWriter"],
	Summary:  "Writes records as a Parquet file.",
	Tags:     []string{"record", "parquet", "writer"},
	Provides: records.WriterRole,
	Notes: []string{
		"Fields that come unchanged from Parquet or an Avro schema keep their types. The others get [types that hold every value](../parquet-and-avro.md#parquet). " +
			"A value that a stated schema cannot hold exactly fails the FlowFile.",
		"Each FlowFile that is being written holds one row group in memory, compressed.",
	},
	Properties: append(stated.WriterProperties("Whether an attribute also gets the schema, or its name."),
		component.Property{
			Key: "compression_type", Kind: component.Choice, Default: "snappy", Choices: []string{"snappy", "uncompressed|none", "gzip", "zstd|zstandard", "brotli", "lz4_raw"},
			Help: "How the pages are compressed.",
		},
		component.Property{Key: "row_group_size", Kind: component.Size, Default: "64 MB", Help: "A row group ends once its values have this size before they are encoded. At most 1 GB."},
		component.Property{Key: "page_size", Kind: component.Size, Default: "256 KB", Help: "A page ends once its values have this size. At most 64 MB."},
		component.Property{Key: "dictionary_page_size", Kind: component.Size, Default: "1 MB", Help: "A column whose dictionary reaches this size goes on without one. At most 64 MB."},
		component.Property{Key: "enable_dictionary_encoding", Kind: component.Bool, Default: "true", Help: "Use a dictionary for the columns whose values repeat."},
		component.Property{
			Key: "writer_version", Kind: component.Choice, Default: "parquet_1_0", Choices: []string{"parquet_1_0", "parquet_2_0"},
			Help: "The form of data pages. Every reader knows the first.",
		},
	),
	NewService: newWriter,
}

func newWriter(config *component.Config) (any, error) {
	for key, limit := range map[string]int64{"row_group_size": 1 << 30, "page_size": 64 << 20, "dictionary_page_size": 64 << 20} {
		if size := config.Size(key); size <= 0 || size > limit {
			return nil, component.Invalid(key, "must be above 0 and at most %d MB", limit>>20)
		}
	}
	s := settings{
		properties: pq.NewWriterProperties(pq.WithCompression(codecs[config.Text("compression_type")])),
		secondForm: strings.HasPrefix(config.Text("writer_version"), "parquet_2"),
		groupSize:  int(config.Size("row_group_size")), pageSize: int(config.Size("page_size")),
	}
	if config.Bool("enable_dictionary_encoding") {
		s.dictionarySize = int(config.Size("dictionary_page_size"))
	}
	if name := s.properties.Compression(); name != compress.Codecs.Uncompressed {
		var err error
		if s.codec, err = compress.GetCodec(name); err != nil {
			return nil, err
		}
	}
	return stated.NewWriter(config, func(target stated.Target) records.Writer {
		target.Style = datum.ForColumns
		return &writer{target: target, settings: s}
	})
}

// writer takes records apart into columns on every lane, as runs. An assembler then makes pages of those.
type writer struct {
	settings
	target stated.Target
	plans  datum.Cache[*records.Schema, *plan]
}

type settings struct {
	// properties are those that the library puts in the footer.
	properties *pq.WriterProperties
	// codec is nil for pages that are not compressed.
	codec      compress.Codec
	secondForm bool
	// dictionarySize is 0 for no dictionaries.
	groupSize, pageSize, dictionarySize int
}

type plan struct {
	*datum.Mapping
	// footer is that of a file with no rows.
	footer *metadata.FileMetaData
	fields []*shredder
	// leaves are in the order of the file's columns.
	leaves []*shredder
	frame  records.Frame
}

var dialect = records.Dialect{MimeType: MimeType}

func (*writer) Dialect() *records.Dialect { return &dialect }

func (*writer) Typed() bool { return true }

func (w *writer) plan(from *records.Schema) (*plan, error) {
	if p, known := w.plans.Get(from); known {
		return p, nil
	}
	mapping, attributes, err := w.target.Map(from)
	if err != nil {
		return nil, err
	}
	p := &plan{Mapping: mapping}
	root, err := p.layOut()
	if err != nil {
		return nil, err
	} else if p.footer, err = metadata.NewFileMetadataBuilder(schema.NewSchema(root), w.properties, nil).Finish(); err != nil {
		return nil, err
	}
	// The names are part of the layout, as different ones can have the same form in Avro.
	p.frame = records.Frame{Layout: mapping.Text + strings.Join(from.Names(), "\x00"), Attributes: attributes, Carried: new(records.Schema).Carry(&dialect)}
	p.frame.Assemble = func(content io.Writer) io.WriteCloser {
		return &assembler{writer: w, plan: p, content: position{to: content}}
	}
	var empty bytes.Buffer
	if err := p.frame.Assemble(&empty).Close(); err != nil {
		return nil, err
	}
	p.frame.Empty = empty.Bytes()
	return w.plans.Put(from, p, len(mapping.Text)), nil
}

func (w *writer) Frame(from *records.Schema) (*records.Frame, error) {
	p, err := w.plan(from)
	if err != nil {
		return nil, err
	}
	return &p.frame, nil
}

var spareRuns = sync.Pool{New: func() any { return &run{} }}

func (w *writer) Encoder(batch records.Batch) records.Encoder {
	p, err := w.plan(batch.Schema)
	if err == nil && len(p.fields) == 0 && batch.Rows > 0 {
		err = errors.New("the records have no fields, and Parquet cannot hold a row without a column")
	}
	if err != nil {
		return func([]byte, int, int) ([]byte, error) { return nil, err }
	}
	fields := make([]func([]byte, int) ([]byte, error), len(p.fields))
	return func(out []byte, from, to int) ([]byte, error) {
		if err := p.Check(batch, from, to); err != nil || from == to {
			return out, err
		}
		r := spareRuns.Get().(*run)
		defer spareRuns.Put(r)
		for i, field := range p.fields {
			r.reset(field)
			if at := p.Source(i); at < 0 || !r.columns[0].flat(field, &batch.Schema.Fields[at].Type, batch.Columns[at], from, to) {
				if r.reset(field); fields[i] == nil {
					fields[i] = p.Field(batch, i)
				}
				r.rows(field, fields[i], from, to)
			}
			if out = r.append(out, p.leaves[field.first:field.end]); r.err != nil {
				return out, p.Blame(i, r.err)
			}
		}
		return out, nil
	}
}
