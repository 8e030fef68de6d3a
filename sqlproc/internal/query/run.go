package query

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// Rows runs a row-wise plan on rows of a block. Each batch has the schema output,
// and comes with the row that each of its records came from.
func (p *Plan) Rows(ctx context.Context, block records.Block, rows []int32, output *records.Schema, emit func(records.Batch, []int32) error) error {
	pass := func(computed []arrow.Array, origins []int32) error {
		batch := records.Batch{Schema: output, Columns: make([]arrow.Array, len(p.outputs)), Rows: len(origins)}
		for i, o := range p.outputs {
			if o.source < 0 {
				batch.Columns[i], computed = computed[0], computed[1:]
				continue
			}
			var err error
			if batch.Columns[i], err = block.Verbatim(&records.Field{Name: p.table[o.source].Name, Type: output.Fields[i].Type}, origins); err != nil {
				return err
			}
		}
		return emit(batch, origins)
	}
	work := sievings.Get().(*sieving)
	defer sievings.Put(work)
	rows, decided := p.sieve.apply(work, block, rows)
	if decided && (len(rows) == 0 || !slices.ContainsFunc(p.outputs, isComputed)) {
		for some := range slices.Chunk(rows, records.BatchRows(len(p.outputs))) {
			if err := pass(nil, some); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	var origins []int32
	return p.prepared.Run(ctx, p.scanBlock(ctx, block, rows), func(computed []arrow.Array, _ int) error {
		origins = origins[:0]
		for _, row := range computed[0].(*array.Int64).Int64Values() {
			origins = append(origins, int32(row))
		}
		return pass(computed[1:], origins)
	})
}

func isComputed(o output) bool { return o.source < 0 }

// Block runs a plan that is not row-wise on rows of a block.
func (p *Plan) Block(ctx context.Context, block records.Block, rows []int32, emit func([]arrow.Array, int) error) error {
	return p.prepared.Run(ctx, p.scanBlock(ctx, block, rows), emit)
}

// Source runs a plan that is not row-wise on a whole content, reading it anew for each scan in the statement.
// Guess is nil if the source's schema is known.
func (p *Plan) Source(ctx context.Context, reader records.Reader, source records.Source, guess *Guess, emit func([]arrow.Array, int) error) error {
	return p.prepared.Run(ctx, func(table int, columns []int) duck.Cursor {
		if table > 0 {
			return p.scanTable(ctx, p.served[table-1], columns, nil, nil)
		}
		return p.scanSource(ctx, reader, source, guess, columns)
	}, emit)
}

// convert builds the wanted columns of the table, from the one at first onwards and round.
func (p *Plan) convert(block records.Block, rows []int32, columns []int, first int) (arrays []arrow.Array, err error) {
	arrays = make([]arrow.Array, len(columns))
	for done := range columns {
		i := (first + done) % len(columns)
		column := columns[i]
		if p.rowWise && column == p.numbered {
			arrays[i] = widen(rows)
		} else if field := p.verbatim[column]; field != nil {
			if arrays[i], err = block.Verbatim(field, rows); err == nil {
				arrays[i] = records.Spelled(&field.Type, arrays[i])
			}
		} else if coding, ok := block.(records.Coding); ok {
			arrays[i], err = coding.Coded(&p.table[column], rows)
		} else {
			arrays[i], err = block.Column(&p.table[column], rows)
		}
		if err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

func widen(rows []int32) arrow.Array {
	values := make([]int64, len(rows))
	for i, row := range rows {
		values[i] = int64(row)
	}
	return int64Array(values)
}

func int64Array(values []int64) arrow.Array {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int64Traits.CastToBytes(values))}
	return array.NewInt64Data(array.NewData(arrow.PrimitiveTypes.Int64, len(values), buffers, nil, 0, 0))
}

type blockCursor struct {
	plan    *Plan
	block   records.Block
	rows    []int32
	columns []int
	// first differs among neighbouring blocks, which in a columnar format would all wait for the same column's page.
	first int
}

func (p *Plan) scanBlock(ctx context.Context, block records.Block, rows []int32) duck.Scan {
	return func(table int, columns []int) duck.Cursor {
		if table > 0 {
			return p.scanTable(ctx, p.served[table-1], columns, block, rows)
		}
		return &blockCursor{p, block, rows, columns, 0}
	}
}

// cellsInRow estimates how many scalars a row of the columns takes.
func (p *Plan) cellsInRow(columns []int) (cells int) {
	const longList = 32
	for _, column := range columns {
		cells += p.table[column].Leaves(longList)
	}
	return cells
}

func (c *blockCursor) Next() ([]arrow.Array, int, error) {
	count := min(len(c.rows), records.BatchRows(c.plan.cellsInRow(c.columns)))
	if count == 0 {
		return nil, 0, nil
	}
	arrays, err := c.plan.convert(c.block, c.rows[:count], c.columns, c.first)
	c.rows = c.rows[count:]
	return arrays, count, err
}

func (*blockCursor) Close() {}

type converted struct {
	arrays []arrow.Array
	rows   int
}

// delivery is some batches of one block, which are sent together to spare waking DuckDB's thread for each.
type delivery struct {
	batches []converted
	// recycle is set for the last of a block.
	recycle func()
}

// sourceCursor parses and converts on other goroutines, a few batches ahead of DuckDB.
type sourceCursor struct {
	deliveries chan delivery
	err        error
	cancel     context.CancelFunc
	last       delivery
}

// batchesAhead is one for wide rows, as each of their batches is large.
func batchesAhead(cellsInRow int) int {
	if cellsInRow > 128 {
		return 1
	}
	return 8
}

func (p *Plan) scanSource(ctx context.Context, reader records.Reader, source records.Source, guess *Guess, columns []int) duck.Cursor {
	ctx, cancel := context.WithCancel(ctx)
	ahead := batchesAhead(p.cellsInRow(columns))
	c := &sourceCursor{deliveries: make(chan delivery, 1), cancel: cancel}
	numbers := make([]records.RowNumbers, records.Lanes)
	go func() {
		defer close(c.deliveries)
		c.err = guess.scan(ctx, p, records.NewScanner(reader), source, func(v *records.Visit) error {
			v.Admit()
			work := sievings.Get().(*sieving)
			defer sievings.Put(work)
			rows, _ := p.sieve.apply(work, v.Block, numbers[v.Lane].Of(v.Part))
			block := blockCursor{p, v.Block, rows, columns, v.Number % records.Lanes * len(columns) / records.Lanes}
			var ready delivery
			for len(block.rows) > 0 {
				arrays, rows, err := block.Next()
				if err != nil {
					return err
				}
				if ready.batches = append(ready.batches, converted{arrays, rows}); len(block.rows) == 0 {
					ready.recycle = v.Recycler()
				} else if len(ready.batches) < ahead {
					continue
				}
				if err := v.Turn(); err != nil {
					return err
				}
				c.deliveries <- ready
				ready = delivery{}
			}
			return nil
		})
	}()
	return c
}

func (c *sourceCursor) Next() ([]arrow.Array, int, error) {
	if len(c.last.batches) == 0 {
		if c.last.recycle != nil {
			c.last.recycle()
		}
		var more bool
		if c.last, more = <-c.deliveries; !more {
			return nil, 0, c.err
		}
	}
	batch := c.last.batches[0]
	c.last.batches = c.last.batches[1:]
	return batch.arrays, batch.rows, nil
}

// Close waits for the scan to end, by taking what it still sends.
func (c *sourceCursor) Close() {
	c.cancel()
	for more := true; more; {
		_, more = <-c.deliveries
	}
}
