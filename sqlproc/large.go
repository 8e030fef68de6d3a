package sqlproc

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/component"
	"penstock/records"
	"penstock/sqlproc/internal/query"
)

var errSeenEnough = errors.New("no route needs this pass")

// runLarge transforms one content of any size. It bets that the first block's
// schema will do, so that inference shares one pass with the row-wise routes, or else with the first
// route. If a later block changes something that mattered, it finds the schema and starts again.
func (t *transformer) runLarge(ctx context.Context, source records.Source, writer records.Writer, statements []query.Rendered, newContent func() component.ContentWriter) ([]result, error) {
	defer t.trim()
	p := &pass{transformer: t, writer: writer, statements: statements, newContent: newContent}
	defer p.discard()
	err := p.run(ctx, source)
	guessed := source.Carried == nil || p.assumed != source.Carried || errors.Is(err, query.ErrGuessedWrong)
	if err != nil && guessed && !errors.As(err, new(*records.Error)) && !component.IsOutage(err) {
		p.discard()
		if err = p.survey(ctx, source); err == nil {
			source.Known = p.whole.Schema
			err = p.run(ctx, source)
		}
	}
	if err != nil {
		return nil, err
	}
	source.Known = p.seen.Schema
	results := make([]result, len(t.routes))
	for i := range t.routes {
		if results[i], err = p.finish(ctx, i, source); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// pass reads a content once, running the row-wise routes.
type pass struct {
	*transformer
	writer     records.Writer
	statements []query.Rendered
	newContent func() component.ContentWriter

	assumed *records.Schema
	seen    records.Part
	// whole is set once a survey has been made, and first if the first route ran as part of that.
	whole *records.Part
	first *result
	// running has an entry for each route, which is nil unless that is row-wise.
	running []*runningRoute
}

type runningRoute struct {
	// plans has one for each lane that has needed it.
	plans  []rowPlan
	schema *records.Schema
	absent []string
	out    output
}

func (p *pass) discard() {
	for _, r := range p.running {
		if r != nil {
			r.out.discard()
		}
	}
}

func (p *pass) survey(ctx context.Context, source records.Source) error {
	if p.whole != nil {
		return nil
	}
	whole, err := p.Scanner.Survey(ctx, source)
	if err == nil {
		p.whole = &whole
	}
	return err
}

func (p *pass) run(ctx context.Context, source records.Source) error {
	p.assumed, p.seen, p.first, p.running = nil, records.Part{}, nil, make([]*runningRoute, len(p.routes))
	if err := p.Scanner.Scan(ctx, source, func(v *records.Visit) error { return p.visit(ctx, v) }); errors.Is(err, errSeenEnough) {
		if p.seen.Schema = p.assumed; !p.sound && source.Known == nil {
			if err := p.runFirst(ctx, source); err != nil {
				return err
			}
		}
	} else if err != nil {
		return err
	}
	for i, r := range p.running {
		if r == nil {
			if bound, err := p.plan(0, &p.routes[i], p.statements[i].SQL, p.seen.Schema); err != nil || bound.whole == nil {
				return cmp.Or(err, query.ErrGuessedWrong)
			}
		}
	}
	return p.check(p.seen.Schema)
}

// runFirst runs the first route, which is not row-wise, under the assumed schema, and finds the real one.
func (p *pass) runFirst(ctx context.Context, source records.Source) error {
	bound, err := p.plan(0, &p.routes[0], p.statements[0].SQL, p.assumed)
	if err != nil {
		return err
	}
	r, err := p.runWhole(p.writer, bound.whole.Output(p.assumed), p.newContent, func(emit func([]arrow.Array, int) error) (*records.Schema, error) {
		guess := &query.Guess{Schema: p.assumed}
		err := bound.whole.Source(ctx, p.Reader, source, guess, emit)
		whole, wrong := guess.Outcome()
		if p.whole = whole; whole != nil && source.Counted != nil {
			source.Counted(whole.Omitted)
		}
		// A query such as one with LIMIT may stop early.
		if err == nil {
			err = p.survey(ctx, source)
		}
		if err != nil {
			return nil, err
		}
		if final, err := p.plan(0, &p.routes[0], p.statements[0].SQL, p.whole.Schema); err != nil || wrong || final.whole != bound.whole {
			return nil, cmp.Or(err, query.ErrGuessedWrong)
		}
		return bound.whole.Output(p.whole.Schema), nil
	})
	if err != nil {
		return p.routes[0].blame(err)
	}
	p.first, p.seen = &r, *p.whole
	p.reportAbsent(&p.routes[0], bound.absent, p.seen.Schema)
	return nil
}

func (p *pass) visit(ctx context.Context, v *records.Visit) error {
	if p.assumed == nil {
		if err := p.start(v.Schema); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(p.running, func(r *runningRoute) bool { return r != nil }) {
		return errSeenEnough
	}
	if err := p.check(p.assumed.Widen(v.Schema)); err != nil {
		return err
	}
	p.newTally(v.Lane)
	buffers := p.buffers[v.Lane]
	for i, r := range p.running {
		if r == nil {
			continue
		}
		if r.plans[v.Lane] == nil {
			bound, err := p.plan(v.Lane, &p.routes[i], p.statements[i].SQL, p.assumed)
			if err != nil {
				return err
			}
			r.plans[v.Lane] = bound.rows
		}
		if err := buffers[i].encode(ctx, p.formats, v, r.plans[v.Lane], r.schema, &r.out); err != nil {
			return p.routes[i].blame(err)
		}
	}
	v.Recycler()()
	for i, r := range p.running {
		if r != nil {
			if err := buffers[i].flush(v, &r.out); err != nil {
				return err
			}
		}
	}
	if err := v.Turn(); err != nil {
		return err
	}
	return p.seen.Extend(v.Part)
}

// start plans the routes on the first block, which has lane 0 and no company.
func (p *pass) start(schema *records.Schema) error {
	p.assumed = schema
	for i := range p.routes {
		bound, err := p.plan(0, &p.routes[i], p.statements[i].SQL, schema)
		if err != nil {
			return err
		}
		if bound.rows == nil {
			continue
		}
		r := &runningRoute{plans: make([]rowPlan, records.Lanes), schema: bound.rows.Output(schema), absent: bound.absent, out: output{newContent: p.newContent, writer: p.writer}}
		if r.out.frame, err = p.writer.Frame(r.schema); err != nil {
			return err
		}
		r.plans[0], p.running[i] = bound.rows, r
	}
	return nil
}

// check reports whether the routes would have written anything else under a wider schema.
func (p *pass) check(wider *records.Schema) error {
	for _, r := range p.running {
		if r == nil || wider == p.assumed {
			continue
		}
		if !r.plans[0].Serves(wider) {
			return query.ErrGuessedWrong
		}
		output := r.plans[0].Output(wider)
		for i, field := range output.Fields {
			// Times that a reader has recognised are spelled anew.
			if was := r.schema.Fields[i].Kind; field.Kind != was && (p.writer.Typed() || was.Temporal() || field.Kind.Temporal()) {
				return query.ErrGuessedWrong
			} else if wider.Join != nil && field.Compound() && !field.SameShape(&r.schema.Fields[i].Type) {
				return query.ErrGuessedWrong
			}
		}
		if r.out.frame.Layout != "" {
			if frame, err := p.writer.Frame(output); err != nil || frame.Layout != r.out.frame.Layout {
				return cmp.Or(err, query.ErrGuessedWrong)
			}
		}
	}
	return nil
}

// finish ends a row-wise route, or runs another now that the schema is known.
func (p *pass) finish(ctx context.Context, i int, source records.Source) (result, error) {
	route, schema := &p.routes[i], source.Known
	if i == 0 && p.first != nil {
		return *p.first, nil
	} else if r := p.running[i]; r != nil {
		p.reportAbsent(route, r.absent, schema)
		return p.transformer.finish(&r.out, r.plans[0].Output(schema))
	}
	bound, err := p.plan(0, route, p.statements[i].SQL, schema)
	if err != nil {
		return result{}, err
	}
	p.reportAbsent(route, bound.absent, schema)
	output := bound.whole.Output(schema)
	r, err := p.runWhole(p.writer, output, p.newContent, func(emit func([]arrow.Array, int) error) (*records.Schema, error) {
		return output, bound.whole.Source(ctx, p.Reader, source, nil, emit)
	})
	return r, route.blame(err)
}
