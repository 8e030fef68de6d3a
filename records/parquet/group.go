package parquet

import (
	"errors"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"penstock/records"
)

// group is a row group. It is cut into pieces of step rows, whose fields are decoded when they are first asked for.
type group struct {
	*content
	reader     *file.RowGroupReader
	memory     *budget
	rows, step int
	// whole is set for a small content, which is one piece.
	whole bool
	// cells counts values, size their bytes when decompressed, and stored those in the file.
	cells, size, stored int64
	cursors             []cursor
}

// cursor reads one field from the start of a group to its end.
type cursor struct {
	sync.Mutex
	leaves []leaf
	// next is the piece that leaves are at. Recent has those before it that other lanes may be working on.
	next   int
	recent []arrow.Array
	// plain is set once reading codes has failed.
	plain bool
}

func (c *content) group(number int, whole bool) (*group, error) {
	memory := &budget{limit: maxPages, err: errPages}
	properties := pq.NewReaderProperties(memory)
	properties.MaxCompressedPageSize, properties.MaxUncompressedPageSize = maxPageSize, maxPageSize
	reader, err := file.NewParquetReader(c.data, file.WithMetadata(c.footer), file.WithReadProps(properties))
	if err != nil {
		return nil, err
	}
	stated := c.footer.RowGroups[number]
	g := &group{content: c, reader: reader.RowGroup(number), memory: memory, whole: whole, rows: int(stated.NumRows), cursors: make([]cursor, len(c.fields))}
	if g.rows < 0 || len(stated.Columns) != len(c.leaves) || g.rows > 0 && len(c.leaves) == 0 {
		return nil, errCount
	}
	for _, column := range stated.Columns {
		if column.GetFilePath() != "" {
			return nil, refuse("the file is only a summary of others; read those")
		}
		m := column.MetaData
		if codec := compress.Compression(m.Codec); codec == compress.Codecs.Lzo || codec == compress.Codecs.Lz4 {
			return nil, refuse("the codec %s is not supported; write the file with snappy, gzip, zstd, brotli, lz4_raw or none", codec)
		} else if m.NumValues < stated.NumRows || m.NumValues > 1<<48 || uint64(m.TotalUncompressedSize) > 1<<48 || uint64(m.TotalCompressedSize) > 1<<48 {
			return nil, errCount
		}
		size := m.TotalUncompressedSize
		if m.SizeStatistics != nil {
			size = max(size, min(m.SizeStatistics.GetUnencodedByteArrayDataBytes(), 1<<48))
		}
		g.cells, g.size, g.stored = g.cells+m.NumValues, g.size+size, g.stored+m.TotalCompressedSize
	}
	// A buffer for each column would be larger than a small group.
	properties.BufferedStreamEnabled = g.stored > min(c.data.Size(), properties.BufferSize*int64(len(c.leaves)))
	if g.step = max(1, g.rows); !whole {
		share := min(blockCells/float64(g.cells+1), blockBytes/float64(g.size+1))
		g.step = max(1, int(min(blockRows, share*float64(g.rows))))
		if batch := records.BatchRows(len(c.fields)); g.step > batch {
			g.step -= g.step % batch
		}
	}
	return g, nil
}

func (g *group) leaf(n *node) (leaf, error) {
	column, err := g.column(n)
	if err != nil {
		return nil, err
	}
	return n.newLeaf(column, int(min(g.cells, decodeSize))), nil
}

// column makes up for the library's lack of DELTA_BYTE_ARRAY for values of a fixed length, where that is the same as for others.
func (g *group) column(n *node) (file.ColumnChunkReader, error) {
	if n.primitive.PhysicalType() != pq.Types.FixedLenByteArray {
		return g.reader.Column(n.column)
	}
	chunk, err := g.reader.MetaData().ColumnChunk(n.column)
	if err != nil {
		return nil, err
	}
	has := func(encoding pq.Encoding) bool { return slices.Contains(chunk.Encodings(), encoding) }
	if !has(pq.Encodings.DeltaByteArray) {
		return g.reader.Column(n.column)
	} else if has(pq.Encodings.Plain) || has(pq.Encodings.RLEDict) || has(pq.Encodings.PlainDict) {
		return nil, refuse("DELTA_BYTE_ARRAY after a dictionary is not supported for values of a fixed length; write the file with pages of version 1")
	}
	pages, err := g.reader.GetColumnPageReader(n.column)
	if err != nil {
		return nil, err
	}
	return g.columnOf(schema.NewByteArrayNode(n.shape.Name, n.primitive.RepetitionType(), noID), n, pages), nil
}

// columnOf reads pages as a type, with the levels of n.
func (g *group) columnOf(as *schema.PrimitiveNode, n *node, pages file.PageReader) file.ColumnChunkReader {
	return file.NewColumnReader(schema.NewColumn(as, n.defined, n.rep), pages, g.memory, nil) //nolint:staticcheck // nothing else takes other pages or types; its pool is only for skipping
}

// decode returns a field of a piece.
func (g *group) decode(field, piece int, b *budget) (_ arrow.Array, err error) {
	c := &g.cursors[field]
	c.Lock()
	defer c.Unlock()
	if piece < c.next && c.next-piece <= len(c.recent) {
		return c.recent[len(c.recent)-(c.next-piece)], nil
	}
	advance := func() error { return g.advance(c, field, piece, b) }
	if err = guard(advance); err != nil && g.triesCodes(field) {
		c.leaves, c.plain = nil, true
		err = guard(advance)
	}
	if err != nil {
		c.leaves, c.recent, c.next = nil, nil, 0
		if fault := (*records.Error)(nil); errors.As(err, &fault) {
			err = refuse("column %s: %s", g.fields[field].shape.Name, fault.Cause)
		}
		return nil, err
	}
	return c.recent[len(c.recent)-1], nil
}

// triesCodes is false for a group that is too small to repay converting a dictionary.
func (g *group) triesCodes(field int) bool {
	n := g.fields[field]
	return g.rows >= decodeSize && n.primitive != nil && n.arrow.ID() != arrow.NULL && !g.cursors[field].plain && !g.whole
}

func (g *group) advance(c *cursor, field, piece int, b *budget) error {
	first, open := g.firsts[field], g.leaf
	if g.triesCodes(field) {
		open = g.codedLeaf
	}
	if c.leaves == nil || piece < c.next {
		c.leaves, c.recent, c.next = nil, nil, 0
		for _, n := range g.leaves[first:g.firsts[field+1]] {
			column, err := open(n)
			if err != nil {
				return err
			}
			c.leaves = append(c.leaves, column)
		}
	}
	for ; c.next <= piece; c.next++ {
		own, rows := b, min(g.step, g.rows-c.next*g.step)
		if c.next < piece {
			own = &budget{limit: b.limit, err: b.err}
		}
		values, _, err := g.fields[field].read(c.leaves, first, rows, own)
		if err != nil {
			return err
		} else if values.Len() != rows {
			return errCount
		}
		c.recent = append(slices.Delete(c.recent, 0, max(0, len(c.recent)+1-records.Lanes)), values)
	}
	if c.next*g.step >= g.rows {
		for _, column := range c.leaves {
			if err := column.end(); err != nil {
				return err
			}
		}
		c.leaves = nil
	}
	return nil
}
