package processors

import (
	"context"
	"errors"
	"time"

	"penstock/component"
)

// DebugFlow declares DebugFlow.
var DebugFlow = &component.Spec{
	Type:    "DebugFlow",
	NiFi:    origins["DebugFlow"],
	Summary: "Passes, fails or stalls FlowFiles in a fixed cycle, to try out how a flow copes.",
	Tags:    []string{"test", "debug"},
	Notes:   []string{"The cycle goes through the four counts in the order below, and starts again at each run. By default every FlowFile passes."},
	Properties: []component.Property{
		{Key: "flowfile_success_iterations", Kind: component.Whole, Default: "1", Help: "How many FlowFiles go to `success`."},
		{Key: "flowfile_failure_iterations", Kind: component.Whole, Default: "0", Help: "How many go to `failure`."},
		{Key: "flowfile_rollback_iterations", Kind: component.Whole, Default: "0", Help: "How often there is an outage: the FlowFile stays queued, and the processor backs off."},
		{Key: "flowfile_exception_iterations", Kind: component.Whole, Default: "0", Help: "How often the step ends in an error, which fails its FlowFile."},
		{Key: "ontrigger_pause_time", Kind: component.Duration, Default: "0 sec", Help: "How long each FlowFile takes."},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles that pass, unchanged."},
		failure("FlowFiles that fail."),
	},
	NewProcessor: newDebugFlow,
}

type debugFlow struct {
	// Each of these is the turn at which that part of the cycle ends.
	passes, fails, stalls, cycle int
	pause                        time.Duration
	turn                         int
}

func newDebugFlow(config *component.Config) (component.Processor, error) {
	d := &debugFlow{passes: config.Count("flowfile_success_iterations"), pause: config.Duration("ontrigger_pause_time")}
	d.fails = d.passes + config.Count("flowfile_failure_iterations")
	d.stalls = d.fails + config.Count("flowfile_rollback_iterations")
	if d.cycle = d.stalls + config.Count("flowfile_exception_iterations"); d.cycle <= 0 {
		return nil, component.Invalid("flowfile_success_iterations", "all four counts are 0; raise one")
	}
	return d, nil
}

var errOnPurpose = errors.New("DebugFlow was set to fail here")

func (d *debugFlow) Process(ctx context.Context, s component.Session) error {
	limit := takeLimit
	if d.cycle > d.fails || d.pause > 0 { // Undoing a step must undo only one turn.
		limit = 1
	}
	for _, f := range s.Take(limit) {
		if d.pause > 0 {
			select {
			case <-time.After(d.pause):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		turn := d.turn
		switch d.turn = (turn + 1) % d.cycle; {
		case turn < d.passes:
			s.Transfer(f, component.Success)
		case turn < d.fails:
			s.Fail(f, errOnPurpose)
		case turn < d.stalls:
			return component.Outage(errOnPurpose)
		default:
			return errOnPurpose
		}
	}
	return nil
}
