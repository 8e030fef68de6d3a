package query

import (
	"maps"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// Planner makes plans on one connection and keeps them. It and its plans are for one goroutine at a time.
type Planner struct {
	conn       *duck.Conn
	options    Options
	statements map[string]*statement
	plans      map[planKey]*Plan
}

type planKey struct{ sql, signature string }

// keptPlans bounds memory when ${} values or schemas keep changing.
const keptPlans = 128

// Options are the same for all of a Planner's plans.
type Options struct {
	Dialect Dialect
	// Lenient makes a field that records may lack null where none has it.
	Lenient bool
	// Typed says that the result's format tells text from numbers. If not, a column
	// that is used as text is written the same, and keeps its type for the next reader.
	Typed bool
	// Attribute answers attribute(name) for a row of the block. A plan that is not row-wise asks with -1.
	Attribute func(row int, name string) (string, bool)
	// Tables may be changed, but only along with a Clear.
	Tables Tables
}

// NewPlanner connects to db.
func NewPlanner(db *duck.DB, options Options) (*Planner, error) {
	conn, err := db.Connect()
	if err != nil {
		return nil, err
	}
	conn.Attribute = options.Attribute
	return &Planner{conn: conn, options: options, statements: map[string]*statement{}, plans: map[planKey]*Plan{}}, nil
}

// Plan binds a statement or a shape to a schema. The plan is good until Clear.
func (pl *Planner) Plan(sql string, schema *records.Schema) (p *Plan, err error) {
	if sql, err = pl.options.Dialect.translate(sql, schema, pl.options.Tables); err != nil {
		return nil, err
	}
	s := pl.statements[sql]
	if s == nil {
		text, samples := cutSamples(sql)
		if s, err = newStatement(pl.conn, pl.options.Dialect, text, pl.options.Tables); err != nil {
			return nil, err
		}
		pl.statements[sql], s.samples = s, samples
	}
	for _, rowWise := range []bool{true, false} {
		if p = pl.plans[planKey{sql, s.signature(schema, rowWise)}]; p != nil {
			return p, nil
		}
	}
	if p, err = s.bind(pl.conn, schema, pl.options); err != nil {
		return nil, err
	}
	pl.plans[planKey{sql, p.signature}] = p
	return p, nil
}

// Crowded reports that it is time to Clear.
func (pl *Planner) Crowded() bool { return max(len(pl.plans), len(pl.statements)) >= keptPlans }

// Checkpoint returns a function that frees the plans made since.
func (pl *Planner) Checkpoint() (restore func()) {
	statements, plans := maps.Clone(pl.statements), maps.Clone(pl.plans)
	return func() {
		for key, p := range pl.plans {
			if plans[key] == nil {
				p.prepared.Close()
			}
		}
		pl.statements, pl.plans = statements, plans
	}
}

// Clear frees all plans.
func (pl *Planner) Clear() {
	for _, p := range pl.plans {
		p.prepared.Close()
	}
	clear(pl.plans)
	clear(pl.statements)
}

// Close frees the plans and the connection.
func (pl *Planner) Close() {
	pl.Clear()
	pl.conn.Close()
}
