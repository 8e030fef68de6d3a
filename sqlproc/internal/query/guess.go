package query

import (
	"context"
	"errors"
	"sync/atomic"

	"penstock/records"
)

// ErrGuessedWrong ends a run that bet on the schema of the first records.
var ErrGuessedWrong = errors.New("later records need another schema")

// Guess lets a plan that is not row-wise share its scan with inference.
type Guess struct {
	// Schema is the one that the plan was made for.
	Schema *records.Schema

	wrong atomic.Bool
	whole atomic.Pointer[records.Part]
}

// Outcome returns what a survey would, or nil if no scan reached the end, and whether some block was unfit for the plan.
func (g *Guess) Outcome() (whole *records.Part, wrong bool) { return g.whole.Load(), g.wrong.Load() }

// scan visits blocks for as long as the plan serves them, and only surveys the rest.
func (g *Guess) scan(ctx context.Context, p *Plan, scanner *records.Scanner, source records.Source, visit func(*records.Visit) error) error {
	if g == nil {
		return scanner.Scan(ctx, source, visit)
	}
	var whole records.Part
	source.Counted = nil // this is not the caller's goroutine
	if err := scanner.Scan(ctx, source, func(v *records.Visit) error {
		if wider := g.Schema.Widen(v.Schema); g.wrong.Load() || wider != g.Schema && !p.Serves(wider) {
			g.wrong.Store(true)
		} else if err := visit(v); err != nil {
			return err
		}
		if err := v.Turn(); err != nil {
			return err
		}
		return whole.Extend(v.Part)
	}); err != nil {
		return err
	}
	if g.whole.Store(&whole); g.wrong.Load() {
		return ErrGuessedWrong
	}
	return nil
}
