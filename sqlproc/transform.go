package sqlproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/component"
	"penstock/records"
	"penstock/sqlproc/internal/duck"
	"penstock/sqlproc/internal/query"
)

// transformer sends records down routes: each a query, or for ConvertRecord none.
// This file has what is common; large.go and small.go have the two ways to run.
type transformer struct {
	*formats
	routes  []route
	dialect query.Dialect
	// keepEmpty asks for results with no records too.
	keepEmpty bool
	// sound is FileQuery.Sound.
	sound bool
	// onAbsent hears of a field that a query uses and no record has. If it is nil, that is an error.
	onAbsent func(route, field string)
	// services keep the reference tables, and tables has the versions that the plans were made for.
	services tables
	tables   query.Tables
	// tallies has one for each lane if the last route takes the rows that the others leave.
	tallies []tally
	// alone is the FlowFile that is being read, unless that is a batch.
	alone *component.FlowFile

	db       func() (*duck.DB, error)
	planners []*query.Planner
	buffers  [][]encoded
	batch    batch
}

type route struct {
	name string
	// query is nil for a route that passes every record on.
	query *query.Template
}

// rowPlan is a route that can run on any part of the rows at a time.
type rowPlan interface {
	Serves(*records.Schema) bool
	Output(input *records.Schema) *records.Schema
	Rows(ctx context.Context, block records.Block, rows []int32, output *records.Schema, emit func(records.Batch, []int32) error) error
}

// plan has either rows or whole.
type plan struct {
	rows  rowPlan
	whole *query.Plan
	// absent names the fields that the query uses and no record has.
	absent []string
}

func newTransformer(fm *formats, routes []route, keepEmpty bool) *transformer {
	t := &transformer{formats: fm, routes: routes, keepEmpty: keepEmpty, tables: query.Tables{}, planners: make([]*query.Planner, records.Lanes)}
	for range records.Lanes {
		t.buffers = append(t.buffers, make([]encoded, len(routes)))
	}
	return t
}

func (t *transformer) close() {
	for _, planner := range t.planners {
		if planner != nil {
			planner.Close()
		}
	}
	if db, err := t.db(); err == nil {
		db.Close()
	}
}

// openDB starts DuckDB in the background, as that takes as long as the rest of starting up. It needs a close.
func (t *transformer) openDB(scratchDir string, memory int64) {
	t.db = sync.OnceValues(func() (*duck.DB, error) {
		return duck.Open(duck.Options{SpillDir: filepath.Join(scratchDir, "sql"), Memory: memory})
	})
	go func() { _, _ = t.db() }()
}

func (t *transformer) crowded() bool {
	return slices.ContainsFunc(t.planners, func(p *query.Planner) bool { return p != nil && p.Crowded() })
}

// trim frees the plans if there are many. None may be in use.
func (t *transformer) trim() {
	if t.crowded() {
		t.clearPlans()
	}
}

func (t *transformer) clearPlans() {
	for _, planner := range t.planners {
		if planner != nil {
			planner.Clear()
		}
	}
	clear(t.batch.bindings)
	clear(t.batch.shapedRows)
}

// attribute looks up an attribute of the FlowFile that a row came from.
func (t *transformer) attribute(row int, name string) (string, bool) {
	if t.alone != nil {
		return t.alone.Lookup(name)
	}
	return t.batch.itemAt(row).attribute(t.batch.route, name)
}

// plan binds a route's statement on the connection of a lane.
func (t *transformer) plan(lane int, r *route, sql string, schema *records.Schema) (plan, error) {
	if r.query == nil {
		return t.tallied(lane, plan{rows: passOn{schema}})
	}
	if t.planners[lane] == nil {
		db, err := t.db()
		if err == nil {
			t.planners[lane], err = query.NewPlanner(db, query.Options{
				Dialect: t.dialect, Lenient: t.onAbsent != nil, Typed: t.writer.Typed(), Attribute: t.attribute, Tables: t.tables,
			})
		}
		if err != nil {
			return plan{}, component.Outage(err)
		}
	}
	p, err := t.planners[lane].Plan(sql, schema)
	if err != nil {
		return plan{}, r.blame(err)
	}
	bound := plan{whole: p, absent: p.Absent}
	if p.RowWise() {
		bound.rows, bound.whole = p, nil
	}
	bound, err = t.tallied(lane, bound)
	return bound, r.blame(err)
}

func (t *transformer) reportAbsent(r *route, absent []string, schema *records.Schema) {
	if t.onAbsent != nil && len(schema.Fields) > 0 {
		for _, field := range absent {
			t.onAbsent(r.name, field)
		}
	}
}

func (r *route) blame(err error) error {
	if err == nil || r.query == nil || r.name == "" || errors.As(err, new(*records.Error)) {
		return err
	}
	return fmt.Errorf("query %s: %w", r.name, err)
}

// render appends each route's statement for a FlowFile.
func (t *transformer) render(statements []query.Rendered, f *component.FlowFile) ([]query.Rendered, error) {
	for i := range t.routes {
		var sql query.Rendered
		if r := &t.routes[i]; r.query != nil {
			var err error
			if sql, err = r.query.Render(f); err != nil {
				return nil, r.blame(err)
			}
		}
		statements = append(statements, sql)
	}
	return statements, nil
}

// finish ends an output, unless it is empty and not wanted.
func (t *transformer) finish(o *output, schema *records.Schema) (result, error) {
	if o.Count == 0 && !t.keepEmpty {
		return result{}, nil
	}
	return o.finish(t.Describe(schema))
}

// wholeRun passes on the rows of a result, and then returns its schema, which may be wider than expected.
type wholeRun func(emit func([]arrow.Array, int) error) (*records.Schema, error)

// runWhole writes the result of a plan that needs all the rows at once.
func (t *transformer) runWhole(writer records.Writer, schema *records.Schema, newContent func() component.ContentWriter, run wholeRun) (result, error) {
	frame, err := writer.Frame(schema)
	if err != nil {
		return result{}, err
	}
	out, buffer := output{newContent: newContent, frame: frame}, &t.buffers[0][0].data
	defer out.discard()
	hasValues := make([]bool, len(schema.Fields))
	final, err := run(func(columns []arrow.Array, rows int) (err error) {
		for i := range hasValues {
			hasValues[i] = hasValues[i] || columns[i].NullN() < rows
		}
		batch := records.Batch{Schema: schema, Columns: columns[:len(schema.Fields)], Rows: rows}
		if *buffer, err = writer.Encoder(batch)((*buffer)[:0], 0, rows); err != nil {
			return err
		}
		return out.write(*buffer, rows)
	})
	if err != nil {
		return result{}, err
	}
	if final != schema {
		if revised, err := writer.Frame(final); err != nil || revised.Layout != frame.Layout {
			return result{}, cmp.Or(err, query.ErrGuessedWrong)
		}
	}
	// SQL calls a column with no values an integer, which the next reader must not believe.
	carried := final.With(slices.Clone(final.Fields))
	for i := range carried.Fields {
		if !hasValues[i] && carried.Fields[i].Origin == "" {
			carried.Fields[i].Type = records.Type{}
		}
	}
	return t.finish(&out, carried)
}

// passOn is the plan of a route with no query.
type passOn struct{ schema *records.Schema }

func (p passOn) Serves(other *records.Schema) bool {
	return slices.Equal(p.schema.Names(), other.Names())
}

func (passOn) Output(input *records.Schema) *records.Schema { return input }

func (passOn) Rows(_ context.Context, block records.Block, rows []int32, output *records.Schema, emit func(records.Batch, []int32) error) error {
	for some := range slices.Chunk(rows, records.BatchRows(len(output.Fields))) {
		batch, err := records.Verbatim(block, output, some)
		if err == nil {
			err = emit(batch, some)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// encoded is rows that wait for their turn to be written.
type encoded struct {
	data []byte
	rows int
}

// encodedLimit is how much a lane encodes before it waits for its turn.
const encodedLimit = 2 << 20

// encode runs a plan on a block of a scan, and writes to out in the order of the blocks.
// The last rows stay in e for flush, so that a visit can do all its work before it waits.
func (e *encoded) encode(ctx context.Context, fm *formats, v *records.Visit, p rowPlan, schema *records.Schema, out *output) error {
	e.data, e.rows = e.data[:0], 0
	return p.Rows(ctx, v.Block, fm.numbers[v.Lane].Of(v.Part), schema, func(batch records.Batch, _ []int32) (err error) {
		if e.rows > 0 && batch.Rows > 0 {
			e.data = append(e.data, out.frame.Between...)
		}
		if e.data, err = out.writer.Encoder(batch)(e.data, 0, batch.Rows); err != nil {
			return err
		}
		if e.rows += batch.Rows; len(e.data) < encodedLimit {
			return nil
		}
		return e.flush(v, out)
	})
}

func (e *encoded) flush(v *records.Visit, out *output) error {
	if err := v.Turn(); err != nil {
		return err
	}
	data, rows := e.data, e.rows
	e.data, e.rows = e.data[:0], 0
	return out.write(data, rows)
}
