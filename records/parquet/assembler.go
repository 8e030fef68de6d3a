package parquet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

// assembler makes one file of runs.
type assembler struct {
	*writer
	plan    *plan
	content position
	// pager puts headers before pages.
	pager  file.PageWriter
	footer metadata.FileMetaData
	// size is that of the runs in the row group.
	size    int
	columns []chunk
}

// position counts what is written.
type position struct {
	to io.Writer
	at int64
	// last is the size of the latest write. After a page that is its body.
	last int
	// failure is the content's own error, which the library does not always pass on as it is.
	failure error
}

func (p *position) Tell() int64 { return p.at }

func (p *position) Write(data []byte) (int, error) {
	n, err := p.to.Write(data)
	p.at, p.last, p.failure = p.at+int64(n), n, cmp.Or(p.failure, err)
	return n, err
}

func (a *assembler) begin() (err error) {
	if a.pager != nil {
		return nil
	}
	a.columns, a.footer.FileMetaData = make([]chunk, len(a.plan.leaves)), new(*a.plan.footer.FileMetaData)
	for i := range a.columns {
		a.columns[i] = chunk{settings: &a.settings, leaf: a.plan.leaves[i], column: a.plan.footer.Schema.Column(i)}
	}
	if a.pager, err = file.NewPageWriter(&a.content, a.properties.Compression(), a.properties.CompressionLevel(), nil, 0, 0, memory.DefaultAllocator, false, nil, nil); err == nil {
		_, err = io.WriteString(&a.content, magic)
	}
	return err
}

// contain runs the library, which may panic when it cannot write.
func contain(write func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("cannot write Parquet: %v", cause)
		}
	}()
	return write()
}

func (a *assembler) Write(runs []byte) (int, error) {
	err := contain(func() error {
		err := a.begin()
		for rest := runs; len(rest) > 0 && err == nil; {
			rest, err = a.add(rest)
		}
		return err
	})
	return len(runs), cmp.Or(a.content.failure, err)
}

func (a *assembler) Close() error {
	err := contain(func() error {
		if err := a.begin(); err != nil {
			return err
		} else if err := a.endGroup(); err != nil {
			return err
		}
		size, err := a.footer.WriteTo(&a.content, nil)
		if err == nil {
			_, err = a.content.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...))
		}
		return err
	})
	return cmp.Or(a.content.failure, err)
}

// add writes runs until the row group is full, and returns the others.
func (a *assembler) add(runs []byte) (rest []byte, err error) {
	for rest = runs; len(rest) > 0 && a.size+len(runs)-len(rest) < a.groupSize; {
		for i, leaf := range a.plan.leaves {
			var c column
			c, rest = cutColumn(rest, leaf)
			a.columns[i].waiting = append(a.columns[i].waiting, c)
		}
	}
	size := len(runs) - len(rest)
	if err := a.eachColumn(size, (*chunk).write); err != nil {
		return nil, err
	}
	if a.size += size; a.size >= a.groupSize {
		err = a.endGroup()
	}
	return rest, err
}

func (a *assembler) endGroup() error {
	if a.size == 0 {
		return nil
	} else if err := a.eachColumn(a.size, (*chunk).end); err != nil {
		return err
	}
	group, rows := metadata.NewRowGroupMetaDataBuilder(a.properties, a.plan.footer.Schema, appendNew(&a.footer.RowGroups)), a.columns[0].rows
	group.SetNumRows(rows)
	a.size, a.footer.NumRows = 0, a.footer.NumRows+int64(rows)
	for i := range a.columns {
		if err := a.writeChunk(&a.columns[i], group.NextColumnChunk()); err != nil {
			return err
		}
		a.columns[i].encodedChunk = encodedChunk{}
	}
	return group.Finish(0, int16(len(a.footer.RowGroups)-1))
}

// appendNew is for a type that the library does not let us name.
func appendNew[T any](list *[]*T) *T {
	*list = append(*list, new(T))
	return (*list)[len(*list)-1]
}

func (a *assembler) writeChunk(c *chunk, stated *metadata.ColumnChunkMetaDataBuilder) error {
	start := a.content.at
	info, counts := metadata.ChunkMetaInfo{NumValues: int64(c.levels), IndexPageOffset: -1}, metadata.EncodingStats{DataEncodingStats: map[pq.Encoding]int32{}}
	if d := &c.dictionary; c.coded {
		size, err := a.pager.WriteDictionaryPage(file.NewDictionaryPage(memory.NewBufferBytes(d.data), int32(d.entries), pq.Encodings.Plain))
		if err != nil {
			return err
		}
		info.DictPageOffset, counts.DictEncodingStats = start, map[pq.Encoding]int32{pq.Encodings.Plain: 1}
		info.UncompressedSize = size + int64(len(d.data)-a.content.last)
	}
	info.DataPageOffset = a.content.at
	for _, page := range c.pages {
		size, err := a.pager.WriteDataPage(page)
		if err != nil {
			return err
		}
		info.UncompressedSize += size + int64(int(page.UncompressedSize())-len(page.Data()))
		counts.DataEncodingStats[pq.Encoding(page.Encoding())]++
		recycle(page.Data())
	}
	info.CompressedSize = a.content.at - start
	extremes, err := c.statistics.encode(c.column)
	if err != nil {
		return err
	}
	stated.SetStats(extremes)
	return stated.Finish(info, c.coded, c.coded && counts.DataEncodingStats[pq.Encodings.Plain] > 0, counts)
}

// eachColumn shares the columns among the cores, if there are enough bytes for that to pay.
func (a *assembler) eachColumn(size int, work func(*chunk) error) error {
	const bytesPerWorker = 32 << 10
	var next atomic.Int64
	var workers sync.WaitGroup
	errs := make([]error, max(1, min(runtime.GOMAXPROCS(0), len(a.columns), size/bytesPerWorker)))
	drain := func() (err error) {
		for i := int(next.Add(1)) - 1; i < len(a.columns) && err == nil; i = int(next.Add(1)) - 1 {
			err = work(&a.columns[i])
		}
		return err
	}
	for i := 1; i < len(errs); i++ {
		workers.Go(func() { errs[i] = contain(drain) })
	}
	errs[0] = contain(drain)
	workers.Wait()
	return cmp.Or(errs...)
}
