package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// chunk makes the pages of one column, for one row group after another.
type chunk struct {
	*settings
	leaf   *shredder
	column *schema.Column
	// waiting is what the present Write has for it.
	waiting []column
	// plain says that a dictionary was of no use, which is taken to hold for later row groups.
	plain bool

	open column
	encodedChunk
}

// encodedChunk is the pages of a column in a row group, compressed.
type encodedChunk struct {
	dictionary dictionary
	// coded says that some page refers to the dictionary.
	coded bool
	pages []file.DataPage
	// levels counts values and gaps.
	levels, rows int
	statistics   statistics
}

const (
	// pageLevels ends a page that has few values.
	pageLevels = 64 << 10
	// dictionaryCost is about what one more page adds to a file.
	dictionaryCost = 64
)

func (c *chunk) write() error {
	for _, rest := range c.waiting {
		for rest.levels() > 0 {
			var head column
			head, rest = rest.cut(c.leaf, c.pageSize-len(c.open.data))
			o := &c.open
			o.defs, o.reps, o.values, o.data = extend(o.defs, head.defs), extend(o.reps, head.reps), o.values+head.values, extend(o.data, head.data)
			if len(o.data) < c.pageSize && o.levels() < pageLevels {
				continue
			} else if err := c.endPage(false); err != nil {
				return err
			}
		}
	}
	clear(c.waiting)
	c.waiting = c.waiting[:0]
	return nil
}

func (c *column) levels() int { return max(len(c.defs), c.values) }

// cut divides a column at the first row that starts after size bytes.
func (c *column) cut(leaf *shredder, size int) (head, rest column) {
	if len(c.data) <= size {
		return *c, column{}
	}
	var levels, values, end int
	for ; levels < c.levels() && (end < size || leaf.rep > 0 && c.reps[levels] > 0); levels++ {
		if leaf.defined > 0 && c.defs[levels] < leaf.defined {
			continue
		} else if values++; leaf.width == 0 {
			end += 4 + int(binary.LittleEndian.Uint32(c.data[end:]))
		}
		end += leaf.width
	}
	defs, reps := min(levels, len(c.defs)), min(levels, len(c.reps))
	return column{c.defs[:defs], c.reps[:reps], values, c.data[:end]}, column{c.defs[defs:], c.reps[reps:], c.values - values, c.data[end:]}
}

// workspace is the memory for making one page.
type workspace struct {
	codes            []int32
	page, compressed []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (c *chunk) endPage(last bool) error {
	work, o := workspaces.Get().(*workspace), &c.open
	defer workspaces.Put(work)
	work.page = c.appendLevels(work.page[:0], o.reps, c.leaf.rep)
	repSize := len(work.page)
	work.page = c.appendLevels(work.page, o.defs, c.leaf.defined)
	levelSize := len(work.page)
	encoding := c.appendValues(work, last && len(c.pages) == 0)
	if len(work.page) > math.MaxInt32/2 {
		return fmt.Errorf("one record has more than 1 GB in column %s, which a page of Parquet cannot hold", c.column.Path())
	}
	levels, rows, size := o.levels(), o.levels(), int32(len(work.page))
	for _, rep := range o.reps {
		rows -= int(min(rep, 1))
	}
	if c.secondForm {
		c.pages = append(c.pages, file.NewDataPageV2(c.compress(work, levelSize), int32(levels), int32(levels-o.values), int32(rows),
			encoding, int32(levelSize-repSize), int32(repSize), size, c.codec != nil))
	} else {
		c.pages = append(c.pages, file.NewDataPageV1(c.compress(work, 0), int32(levels), encoding, pq.Encodings.RLE, pq.Encodings.RLE, size))
	}
	c.levels, c.rows, c.statistics.nulls = c.levels+levels, c.rows+rows, c.statistics.nulls+levels-o.values
	*o = column{defs: o.defs[:0], reps: o.reps[:0], data: o.data[:0]}
	return nil
}

func (c *chunk) appendLevels(out []byte, levels []int16, greatest int16) []byte {
	width := bits.Len16(uint16(greatest))
	if greatest == 0 {
		return out
	} else if c.secondForm {
		return appendHybrid(out, levels, width)
	}
	start := len(out)
	out = appendHybrid(append(out, 0, 0, 0, 0), levels, width)
	binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start-4))
	return out
}

// appendValues adds the values to the page, which may be the only one.
func (c *chunk) appendValues(work *workspace, only bool) pq.Encoding {
	o, d, isBoolean := &c.open, &c.dictionary, c.leaf.Kind == kindBoolean
	if !c.plain && !isBoolean && c.dictionarySize > 0 && (!only || len(o.data) > 2*dictionaryCost) {
		work.codes = slices.Grow(work.codes[:0], o.values)[:o.values]
		c.plain = !d.code(work.codes, o.data, c.leaf.width, c.dictionarySize)
		if !c.plain && (!only || len(d.data)+o.values*d.width()/8+dictionaryCost < len(o.data)) {
			c.coded, work.page = true, appendHybrid(append(work.page, byte(d.width())), work.codes, d.width())
			return pq.Encodings.RLEDict
		}
	}
	if c.statistics.add(c.column, o.data, o.values); isBoolean {
		work.page = appendPacked(work.page, o.data, 1)
	} else {
		work.page = append(work.page, o.data...)
	}
	return pq.Encodings.Plain
}

// compress returns a copy of the page, compressed from start on.
func (c *chunk) compress(work *workspace, start int) *memory.Buffer {
	body := work.page[start:]
	if c.codec != nil {
		work.compressed = slices.Grow(work.compressed[:0], int(c.codec.CompressBound(int64(len(body)))))
		body = c.codec.EncodeLevel(work.compressed, body, c.properties.CompressionLevel())
	}
	return memory.NewBufferBytes(append(append(spare[byte](start+len(body)), work.page[:start]...), body...))
}

// end makes the last pages of a row group.
func (c *chunk) end() error {
	if c.open.levels() > 0 {
		if err := c.endPage(true); err != nil {
			return err
		}
	}
	recycle(c.open.data)
	c.open.data = nil
	if c.coded {
		c.statistics.add(c.column, c.dictionary.data, c.dictionary.entries)
	}
	return nil
}
