package parquet

import (
	"io"

	"penstock/component"
	"penstock/records"
)

// Reader declares ParquetReader.
var Reader = &component.Spec{
	Type:     "ParquetReader",
	NiFi:     origins["ParquetReader"],
	Summary:  "Reads Parquet files, under the schema that they have in them.",
	Tags:     []string{"record", "parquet", "reader"},
	Provides: records.ReaderRole,
	Notes: []string{
		"Pages may be uncompressed or use snappy, gzip, zstd, brotli or lz4_raw. Encrypted files are refused, and a file that is cut short or damaged fails whole.",
		"Of a file over 128 KB, a query decodes only the columns that it uses. See [Parquet](../parquet-and-avro.md#parquet) for the types and limits.",
	},
	NewService: func(*component.Config) (any, error) { return reader{}, nil },
}

type reader struct{}

func (reader) NewBlock() records.Block { return &block{} }

func (reader) Open(source io.Reader, carried *records.Schema) records.Stream {
	s := &stream{}
	data, err := records.RandomAccess(source)
	if s.err = err; err == nil {
		s.content, s.err = open(data, carried)
	}
	return s
}

type stream struct {
	content *content
	err     error
	// group is the row group that has pieces left, of which piece is the first. Groups counts those begun.
	group         *group
	groups, piece int
}

func (s *stream) Fill(into records.Block) (last bool, err error) {
	if s.err != nil {
		return false, s.err
	}
	b, all := into.(*block), len(s.content.footer.RowGroups)
	b.Reset()
	b.schema = s.content.schema
	for ; s.group == nil && s.groups < all; s.groups++ {
		if err := guard(func() (err error) {
			s.group, err = s.content.group(s.groups, false)
			return err
		}); err != nil {
			return false, err
		} else if s.piece = 0; s.group.rows == 0 {
			s.group = nil
		}
	}
	if s.group != nil {
		b.append(s.group, s.piece, &budget{limit: maxValues, err: errValues})
		if s.piece++; s.piece*s.group.step >= s.group.rows {
			s.group = nil
		}
	}
	return s.group == nil && s.groups == all, nil
}
