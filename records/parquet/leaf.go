package parquet

import (
	"cmp"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// leaf reads one column of one row group.
type leaf interface {
	// read returns the next rows. The levels last until the next call.
	read(rows int, b *budget) (arrow.Array, levels, error)
	// end checks that all has been read.
	end() error
}

// levels say, for each value or gap in a column, how much of its path is there and which list it goes on with.
type levels struct {
	count int
	// defs is nil if every value is there, and reps if the column is in no list.
	defs, reps []int16
}

type pageReader[T any] interface {
	ReadBatchInPage(size int64, values []T, defs, reps []int16) (levels int64, read int, err error)
	HasNext() bool
	Err() error
	Close() error
}

// pages is a leaf.
type pages[T any] struct {
	*node
	reader pageReader[T]
	sink   sink[T]
	// ahead is what has been decoded and not yet taken, in the buffers of room.
	ahead, room decoded[T]
	taken       levels
	// present is how many values the last array had.
	present int
}

type decoded[T any] struct {
	levels
	values []T
}

const decodeSize = 1024

func newPages[T any](n *node, reader pageReader[T], size int, s sink[T]) leaf {
	size = max(1, min(size, decodeSize))
	p := &pages[T]{node: n, reader: reader, sink: s, room: decoded[T]{values: make([]T, size)}}
	if n.defined > 0 {
		p.room.defs = make([]int16, size)
	}
	if n.rep > 0 {
		p.room.reps = make([]int16, size)
	}
	return p
}

var errCount = errors.New("a column does not have the number of rows that the footer says")

// decode reports false at the end of the column.
func (p *pages[T]) decode() (bool, error) {
	count, read, err := p.reader.ReadBatchInPage(int64(len(p.room.values)), p.room.values, p.room.defs, p.room.reps)
	if err == nil && count == 0 {
		err = p.reader.Err()
	}
	p.ahead = decoded[T]{levels{int(count), p.room.defs, p.room.reps}, p.room.values[:read]}
	return count > 0, err
}

// cellSize is about what a level and a value take.
const cellSize = 16

func (p *pages[T]) read(rows int, b *budget) (arrow.Array, levels, error) {
	if p.rep == 0 {
		p.sink.start(rows)
	} else {
		p.sink.start(max(rows, p.present+p.present/16))
	}
	p.taken, p.present = levels{defs: p.taken.defs[:0], reps: p.taken.reps[:0]}, 0
	// The last row of a list may go on in what is decoded next.
	for full := false; !full && (rows > 0 || p.rep > 0); {
		if p.ahead.count == 0 {
			if more, err := p.decode(); err != nil {
				return nil, levels{}, err
			} else if !more {
				break
			}
		}
		var count int
		count, rows = p.span(rows)
		full = count < p.ahead.count
		if err := p.take(count, b); err != nil {
			return nil, levels{}, err
		}
	}
	if rows > 0 || p.rep > 0 && p.taken.count > 0 && p.taken.reps[0] != 0 {
		return nil, levels{}, errCount
	}
	taken := p.taken
	if p.present == taken.count && p.rep == 0 {
		taken.defs = nil
	}
	s := p.slots(taken, nil)
	if s.count-s.nulls != p.present {
		return nil, levels{}, errCount
	} else if p.arrow.ID() == arrow.NULL {
		return array.NewNull(s.count), taken, nil
	}
	buffers, err := p.sink.finish(&s, p.arrow)
	if err != nil {
		return nil, levels{}, err
	}
	return s.array(p.arrow, buffers), taken, nil
}

// span returns how many of the levels ahead belong to the next rows, and how many of those have then not begun.
func (p *pages[T]) span(rows int) (count, left int) {
	if p.rep == 0 {
		count = min(rows, p.ahead.count)
		return count, rows - count
	}
	for i, rep := range p.ahead.reps[:p.ahead.count] {
		if rep == 0 {
			if rows == 0 {
				return i, 0
			}
			rows--
		}
	}
	return p.ahead.count, rows
}

func (p *pages[T]) take(count int, b *budget) error {
	a, present := &p.ahead, count
	if err := b.spend(count * cellSize); err != nil {
		return err
	}
	if count == a.count {
		present = len(a.values)
	} else if len(a.values) < a.count && a.defs != nil {
		for _, def := range a.defs[:count] {
			if def != p.defined {
				present--
			}
		}
	}
	if a.defs != nil {
		// Outside a list, levels are only kept once there is a gap.
		if p.rep > 0 || p.present+present < p.taken.count+count {
			for len(p.taken.defs) < p.taken.count {
				p.taken.defs = append(p.taken.defs, p.defined)
			}
			p.taken.defs = append(p.taken.defs, a.defs[:count]...)
		}
		a.defs = a.defs[count:]
	}
	if a.reps != nil {
		p.taken.reps, a.reps = append(p.taken.reps, a.reps[:count]...), a.reps[count:]
	}
	values := a.values[:present:len(a.values)]
	a.values, a.count, p.taken.count, p.present = a.values[present:], a.count-count, p.taken.count+count, p.present+present
	return p.sink.add(values, b)
}

func (p *pages[T]) end() error {
	if p.ahead.count > 0 || p.reader.HasNext() {
		return errCount
	}
	return cmp.Or(p.reader.Err(), p.reader.Close())
}
