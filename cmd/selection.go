package cmd

import (
	"context"
	"fmt"

	"penstock/component"
	"penstock/internal/control"
	"penstock/internal/lang/suggest"
	"penstock/internal/queues"
	"penstock/repo"
)

// selection is the FlowFiles that a queue command acts on: all in some queues, or one.
type selection struct {
	control.Host
	queues []*repo.Queue
	one    *component.FlowFile
}

func selectFlowFiles(ctx context.Context, host control.Host, which string) (*selection, error) {
	s := &selection{Host: host}
	var names []string
	for _, q := range host.Repo.Queues() {
		if names = append(names, q.ID.String()); which == q.ID.String() || q.ID.Parked() && (which == "" || which == q.ID.From) {
			s.queues = append(s.queues, q)
		}
	}
	if len(s.queues) > 0 || which == "" {
		return s, nil
	}
	id, isUUID := component.ParseID(which)
	if !isUUID {
		return nil, fmt.Errorf("no queue named %q holds FlowFiles; %s", which, suggest.Hint(which, names))
	}
	missing := fmt.Errorf("no queue holds the FlowFile %s", which)
	for _, q := range host.Repo.Queues() {
		found, err := queues.Find(ctx, q, id)
		if found != nil {
			s.queues, s.one = []*repo.Queue{q}, &found.File
			return s, nil
		} else if err != nil {
			missing = err
		}
	}
	return nil, missing
}

func (s *selection) count() (n int64) {
	if s.one != nil {
		return 1
	}
	for _, q := range s.queues {
		load, _ := q.Load()
		n += load.Count
	}
	return n
}

func (s *selection) each(ctx context.Context, visit func(*repo.Queue, *component.FlowFile) error) error {
	if s.one != nil {
		return visit(s.queues[0], s.one)
	}
	for _, q := range s.queues {
		if err := q.Visit(ctx, func(queued *repo.Queued) error { return visit(q, &queued.File) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *selection) only() []component.ID {
	if s.one == nil {
		return nil
	}
	return []component.ID{s.one.ID}
}

func (s *selection) hands() queues.Hands {
	return queues.Hands{Repo: s.Repo, Engine: s.Engine, User: "the command line"}
}
