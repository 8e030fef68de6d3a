package parquet

import (
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"penstock/records"
)

// longestEntry bounds what a piece's codes stand for, so that they need no budget.
const longestEntry = 256

// coded is a leaf that converts a column's dictionary once, and then reads only the places in it.
// After any error the column is read again in the plain way, which may succeed.
type coded struct {
	leaf
	values arrow.Array
}

var codeColumn = schema.NewInt32Node("code", pq.Repetitions.Optional, noID)

// countingPage has the numbers from 0. With that for a dictionary, the library gives each value's place.
var countingPage = sync.OnceValue(func() []byte {
	numbers := make([]int32, blockRows)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return arrow.GetBytes(numbers)
})

// codedLeaf reads a top-level scalar. Unless that has a small dictionary, it gives an ordinary leaf.
func (g *group) codedLeaf(n *node) (leaf, error) {
	source, err := g.reader.GetColumnPageReader(n.column)
	if err != nil {
		return nil, err
	} else if !source.Next() {
		return nil, errCount
	}
	values := g.dictionary(n, source.Page())
	if values == nil {
		return n.newLeaf(g.columnOf(n.primitive, n, &pager{PageReader: source, first: source.Page()}), decodeSize), nil
	}
	counting := file.NewDictionaryPage(memory.NewBufferBytes(countingPage()), int32(values.Len()), pq.Encodings.Plain)
	codes := g.columnOf(codeColumn, n, &pager{PageReader: source, first: counting, onlyCodes: true})
	like := &node{defined: n.defined, arrow: arrow.PrimitiveTypes.Int32}
	return &coded{newPages(like, codes.(*file.Int32ColumnChunkReader), decodeSize, numbers[int32, int32]()), values}, nil
}

// dictionary returns the values of a page, or nil if it is no small and sound dictionary.
func (g *group) dictionary(n *node, page file.Page) arrow.Array {
	count, encoding := int(page.NumValues()), pq.Encoding(page.Encoding())
	if page.Type() != file.PageTypeDictionaryPage || encoding != pq.Encodings.Plain && encoding != pq.Encodings.PlainDict ||
		count == 0 || count > g.step || len(page.Data()) > count*longestEntry {
		return nil
	}
	entry := *n
	entry.defined = 0
	entries := file.NewDataPageV1(memory.NewBufferBytes(page.Data()), int32(count), pq.Encodings.Plain, pq.Encodings.RLE, pq.Encodings.RLE, int32(len(page.Data())))
	values, _, err := entry.newLeaf(g.columnOf(n.primitive, &entry, &pager{first: entries}), count).read(count, &budget{limit: maxValues, err: errValues})
	if err != nil {
		return nil
	}
	if texts, ok := values.(interface{ ValueLen(int) int }); ok {
		for i := range count {
			if texts.ValueLen(i) > longestEntry {
				return nil
			}
		}
	}
	return values
}

func (c *coded) read(rows int, b *budget) (arrow.Array, levels, error) {
	read, l, err := c.leaf.read(rows, b)
	if err != nil {
		return nil, l, err
	}
	codes := read.(*array.Int32).Int32Values()
	if read.NullN() > 0 {
		if c.values.NullN() == 0 {
			null := array.MakeArrayOfNull(memory.DefaultAllocator, c.values.DataType(), 1)
			if c.values, err = array.Concatenate([]arrow.Array{c.values, null}, memory.DefaultAllocator); err != nil {
				return nil, l, err
			}
		}
		for row, def := range l.defs {
			if def == 0 {
				codes[row] = int32(c.values.Len() - 1)
			}
		}
	}
	return records.NewCoded(codes, c.values), l, nil
}

// pager gives the library first, and then the pages that a reader has left.
type pager struct {
	file.PageReader
	first     file.Page
	onlyCodes bool

	page file.Page
	err  error
}

func (p *pager) Next() bool {
	if p.page, p.first = p.first, nil; p.page != nil {
		return true
	} else if p.PageReader == nil || p.err != nil {
		return false
	} else if !p.PageReader.Next() {
		p.err = p.PageReader.Err()
		return false
	}
	p.page = p.PageReader.Page()
	if encoding := pq.Encoding(p.page.Encoding()); p.onlyCodes && encoding != pq.Encodings.RLEDict && encoding != pq.Encodings.PlainDict {
		p.err = errors.New("the column goes on without its dictionary")
	}
	return p.err == nil
}

func (p *pager) Page() file.Page { return p.page }

func (p *pager) Err() error { return p.err }
