package parquet

import (
	"sync/atomic"
)

const (
	maxFooterSize = 64 << 20
	maxPageSize   = 256 << 20
	// maxPages bounds the pages that are held at once for a row group: one or two for each column that is read.
	maxPages = 2 << 30
	// maxValues bounds what a block's rows decode to, which a dictionary or a run can make far more than is stored.
	maxValues = 512 << 20

	// A block has up to so many rows, and about so many values and stored bytes.
	blockRows, blockCells, blockBytes = 8192, 512 << 10, 4 << 20
)

var (
	errPages  = refuse("the pages of one row group need more than the limit of %d GB at once; write smaller pages or row groups", maxPages>>30)
	errValues = refuse("up to %d rows hold more than the limit of %d MB of values; write smaller row groups", blockRows, maxValues>>20)
)

// budget counts memory. It is also the library's allocator, which has no way to fail but a panic.
type budget struct {
	used  atomic.Int64
	limit int64
	err   error
}

func (b *budget) spend(size int) error {
	if b.used.Add(int64(size)) > b.limit {
		return b.err
	}
	return nil
}

func (b *budget) Allocate(size int) []byte { return b.Reallocate(size, nil) }

func (b *budget) Reallocate(size int, old []byte) []byte {
	if err := b.spend(size - len(old)); err != nil {
		panic(err)
	}
	room := append(spare[byte](size), old[:min(size, len(old))]...)[:size]
	clear(room[min(size, len(old)):]) // a damaged page must not show what another content left
	return room
}

func (b *budget) Free(old []byte) {
	b.used.Add(-int64(len(old)))
	recycle(old)
}
