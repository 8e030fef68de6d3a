// Package status serves how the flow is doing: status, history, bulletins, diagnostics and metrics.
package status

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"penstock/internal/engine"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/monitor"
	"penstock/internal/server/rest"
	"penstock/repo"
)

// Reporter watches a service.
type Reporter struct {
	service *live.Service
	watched monitor.Watched
	board   *monitor.Board
	meter   *monitor.Meter
	metrics http.Handler
	streams chan struct{}
	// others is nil for a node alone.
	others *others
}

// NewReporter takes the board that the service logs to. With no service, its routes can be listed but not served.
func NewReporter(service *live.Service, board *monitor.Board) *Reporter {
	if service == nil {
		return &Reporter{}
	}
	watched := Watch(service)
	return &Reporter{service, watched, board, monitor.NewMeter(watched.Take), watched.Metrics(), make(chan struct{}, maxStreams), nil}
}

// Watch describes a service to package monitor.
func Watch(service *live.Service) monitor.Watched {
	return monitor.Watched{Engine: service.Engine(), Repo: service.Repo(), Graph: func() *flow.Graph { return service.Now().Graph }}
}

// Run keeps the history until ctx ends.
func (r *Reporter) Run(ctx context.Context) { r.meter.Run(ctx) }

// Report is the status of a snapshot's items at one moment, as one user may see it.
type Report struct {
	snapshot  *live.Snapshot
	readsData bool
	others    *others
	reading   func() *monitor.Reading
	limits    func() map[repo.QueueID]repo.Load
	// parked lists queues by the id of their processor.
	parked    func() map[string][]LooseQueue
	bulletins func() []Bulletin
	totals    map[*live.Item]totals
	// administers says that the user may see what the flow file has.
	administers bool
}

// Read starts a report, for one goroutine. What is not asked for is not worked out.
func (r *Reporter) Read(snapshot *live.Snapshot, request *rest.Request) *Report {
	report := &Report{
		snapshot: snapshot, readsData: request.User.May(rest.ReadData), others: r.others, reading: sync.OnceValue(r.read), totals: map[*live.Item]totals{},
		limits: sync.OnceValue(func() map[repo.QueueID]repo.Load { return monitor.Limits(snapshot.Graph) }),
	}
	report.administers = request.User.May(rest.Administer)
	report.parked = sync.OnceValue(report.findParked)
	report.bulletins = sync.OnceValue(func() []Bulletin { return report.place(r.bulletinsAfter(0)) })
	return report
}

func loose(id repo.QueueID, load repo.Load) LooseQueue {
	return LooseQueue{live.QueueUUID(id), id.String(), id.Relationship, load.Count, load.Bytes}
}

func (r *Report) findParked() map[string][]LooseQueue {
	parked := map[string][]LooseQueue{}
	for id, traffic := range r.reading().Queues {
		if id.Parked() && traffic.Queued.Count > 0 {
			parked[id.From] = append(parked[id.From], loose(id, traffic.Queued))
			slices.SortFunc(parked[id.From], func(a, b LooseQueue) int { return strings.Compare(a.Name, b.Name) })
		}
	}
	return parked
}

func identity(item *live.Item) Identity {
	id := Identity{ID: item.UUID, Name: item.Name()}
	if item.Parent != nil {
		id.GroupID = item.Parent.UUID
	}
	return id
}

func (r *Report) heading(item *live.Item) Heading {
	return Heading{identity(item), formatClock(r.reading().Time)}
}

// engineStatus is empty for a node that was deleted after the snapshot was made.
func (r *Report) engineStatus(item *live.Item) *engine.ProcessorStatus {
	if status := r.reading().Processors[item.Node.ID]; status != nil {
		return status
	}
	return &engine.ProcessorStatus{}
}

// subjects are what is measured of a node or a connection.
func subjects(items ...*live.Item) (all []monitor.Subject) {
	for _, item := range items {
		if item.Node != nil {
			all = append(all, monitor.Subject{Processor: item.Node.ID})
		}
		for _, id := range item.Queues {
			all = append(all, monitor.Subject{Queue: id})
		}
	}
	return all
}

// The run states.
const (
	running  = "Running"
	stopped  = "Stopped"
	invalid  = "Invalid"
	disabled = "Disabled"
)

func runStatus(item *live.Item) string {
	switch {
	case item.Node.State == flow.Disabled:
		return disabled
	case len(item.Problems) > 0:
		return invalid
	case item.Node.Tasks > 0:
		return running
	}
	return stopped
}

func (r *Report) waiting(item *live.Item) *Waiting {
	if item.Node.Tasks == 0 {
		return nil
	}
	if outage := r.engineStatus(item).Outage; outage != "" && r.readsData {
		return &Waiting{"OUTAGE", outage}
	} else if outage != "" {
		return &Waiting{"OUTAGE", "waiting to try again" + withheld}
	}
	var full []string
	for name, exit := range item.Node.Exits {
		for _, c := range exit.Connections {
			if max(r.reading().Fill(repo.QueueID{From: item.Node.ID, Relationship: name, To: c.To.ID}, c.Limit)) >= 1 {
				full = append(full, cmp.Or(c.To.Component.Label, c.To.Key))
			}
		}
	}
	if len(full) == 0 {
		return nil
	}
	return &Waiting{"BACK_PRESSURE", "the queue to " + slices.Min(full) + " is full"}
}

func (r *Report) portSnapshot(item *live.Item, a monitor.Activity) PortSnapshot {
	return PortSnapshot{identity(item), throughput(a, a), runStatus(item), r.engineStatus(item).Active, r.waiting(item)}
}

// Port takes an input or output port.
func (r *Report) Port(item *live.Item) *Port {
	snapshot := r.portSnapshot(item, r.reading().Activity(subjects(item)...))
	return &Port{r.heading(item), snapshot.RunStatus, &snapshot}
}

// Processor takes a processor.
func (r *Report) Processor(item *live.Item) *Processor {
	a, now := r.reading().Activity(subjects(item)...), r.engineStatus(item)
	steps, busy := a.Window[monitor.Steps], a.Window[monitor.BusyNanos]
	snapshot := &ProcessorSnapshot{
		PortSnapshot: r.portSnapshot(item, a), Type: item.Node.Spec.Type, ExecutionNode: map[bool]string{false: "ALL", true: "PRIMARY"}[item.Node.Primary],
		TaskCount: steps, Tasks: formatCount(steps), TasksDurationNanos: busy, TasksDuration: formatDuration(time.Duration(busy)),
		FlowFilesFailed: a.Window[monitor.Failed], FlowFilesQueued: now.Queued.Count, FlowFilesParked: now.Parked.Count, Parked: r.parked()[item.Node.ID],
	}
	return &Processor{r.heading(item), snapshot.Type, snapshot.RunStatus, snapshot}
}

// Connection takes a connection.
func (r *Report) Connection(item *live.Item) *Connection {
	a := r.reading().Activity(subjects(item)...)
	var count, bytes float64
	for _, id := range item.Queues {
		if limit, wired := r.limits()[id]; wired {
			ofCount, ofBytes := r.reading().Fill(id, limit)
			count, bytes = max(count, ofCount), max(bytes, ofBytes)
		}
	}
	snapshot := &ConnectionSnapshot{
		Identity: identity(item), Ends: Ends{item.From.UUID, item.From.Name(), item.To.UUID, item.To.Name()}, Throughput: throughput(a, a),
		Backlog:         backlog(repo.Load{Count: a.Window[monitor.Queued], Bytes: a.Window[monitor.QueuedBytes]}),
		PercentUseCount: int(100 * min(count, 1)), PercentUseBytes: int(100 * min(bytes, 1)), BackPressure: max(count, bytes) >= 1,
	}
	return &Connection{r.heading(item), snapshot.Ends, snapshot}
}
