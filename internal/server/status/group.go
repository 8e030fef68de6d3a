package status

import (
	"slices"
	"strings"

	"penstock/internal/live"
	"penstock/repo"
)

// totals are of all that is in a group, at any depth.
type totals struct {
	Counts
	active int
	queued repo.Load
	parked int64
}

func (t *totals) add(other totals) {
	t.RunningCount, t.StoppedCount = t.RunningCount+other.RunningCount, t.StoppedCount+other.StoppedCount
	t.InvalidCount, t.DisabledCount = t.InvalidCount+other.InvalidCount, t.DisabledCount+other.DisabledCount
	t.queued.Count, t.queued.Bytes = t.queued.Count+other.queued.Count, t.queued.Bytes+other.queued.Bytes
	t.active, t.parked = t.active+other.active, t.parked+other.parked
}

func (c *Counts) count(runStatus string) {
	switch runStatus {
	case running:
		c.RunningCount++
	case stopped:
		c.StoppedCount++
	case invalid:
		c.InvalidCount++
	case disabled:
		c.DisabledCount++
	}
}

func (r *Report) totalsOf(group *live.Item) totals {
	t, known := r.totals[group]
	if known {
		return t
	}
	queues := r.reading().Queues
	for _, child := range group.Children {
		for _, id := range child.Queues {
			t.add(totals{queued: queues[id].Queued})
		}
		if child.Is(live.Group) {
			t.add(r.totalsOf(child))
		} else if child.Node != nil {
			now := r.engineStatus(child)
			t.add(totals{active: now.Active, parked: now.Parked.Count, queued: queues[repo.RetryQueue(child.Node.ID)].Queued})
		}
		if child.Is(live.Processor, live.InputPort, live.OutputPort) {
			t.count(runStatus(child))
		}
	}
	r.totals[group] = t
	return t
}

// Counts takes a group.
func (r *Report) Counts(group *live.Item) Counts { return r.totalsOf(group).Counts }

// Group has a group's totals, and no lists.
func (r *Report) Group(group *live.Item) *Group { return r.group(group, 0) }

func childrenOf(group *live.Item, kind live.Kind) []*live.Item {
	return slices.DeleteFunc(slices.Clone(group.Children), func(child *live.Item) bool { return !child.Is(kind) })
}

// group lists so many levels of what is in a group.
func (r *Report) group(group *live.Item, levels int) *Group {
	t := r.totalsOf(group)
	in, out := subjects(childrenOf(group, live.InputPort)...), subjects(childrenOf(group, live.OutputPort)...)
	s := &GroupSnapshot{
		Identity: identity(group), Throughput: throughput(r.reading().Activity(in...), r.reading().Activity(out...)),
		Backlog: backlog(t.queued), Counts: t.Counts, ActiveThreadCount: t.active, FlowFilesParked: t.parked,
	}
	if levels > 0 {
		r.list(s, group, levels)
	}
	return &Group{r.heading(group), s}
}

func (r *Report) list(s *GroupSnapshot, group *live.Item, levels int) {
	s.Processors, s.Connections, s.Groups = []ProcessorEntry{}, []ConnectionEntry{}, []GroupEntry{}
	s.InputPorts, s.OutputPorts = []PortEntry{}, []PortEntry{}
	for _, child := range group.Children {
		switch entry := (Entry{child.UUID, true}); child.Kind {
		case live.Processor:
			s.Processors = append(s.Processors, ProcessorEntry{entry, r.Processor(child).Snapshot})
		case live.Connection:
			s.Connections = append(s.Connections, ConnectionEntry{entry, r.Connection(child).Snapshot})
		case live.InputPort:
			s.InputPorts = append(s.InputPorts, PortEntry{entry, r.Port(child).Snapshot})
		case live.OutputPort:
			s.OutputPorts = append(s.OutputPorts, PortEntry{entry, r.Port(child).Snapshot})
		case live.Group:
			s.Groups = append(s.Groups, GroupEntry{entry, r.group(child, levels-1).Snapshot})
		}
	}
}

func (r *Reporter) controller(report *Report) *Controller {
	t := report.totalsOf(report.snapshot.Root)
	c := &Controller{
		Backlog: backlog(t.queued), Counts: t.Counts, ActiveThreadCount: t.active, FlowFilesParked: t.parked,
		Snapshot: report.snapshot.Number, FileProblems: []string{}, OrphanedQueues: []LooseQueue{},
	}
	if problems := r.service.FileProblems(); problems != "" {
		if !report.administers {
			problems = live.Places(problems)
		}
		c.FileProblems = strings.Split(problems, "\n")
	}
	for _, q := range r.watched.Engine.Orphans() {
		load, _ := q.Load()
		c.OrphanedQueues = append(c.OrphanedQueues, loose(q.ID, load))
	}
	return c
}
