// Package queues finds, retries and drops queued FlowFiles, whether or not a flow is running.
package queues

import (
	"cmp"
	"context"
	"math"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/repo"
)

// Find returns the FlowFile of a queue that has an id, or nil.
func Find(ctx context.Context, q *repo.Queue, id component.ID) (found *repo.Queued, err error) {
	err = q.Visit(ctx, func(queued *repo.Queued) error {
		if queued.File.ID.Printed() != id.Printed() {
			return nil
		}
		found = &repo.Queued{Event: queued.Detached(), NotBefore: queued.NotBefore}
		return repo.ErrStop
	})
	if found != nil {
		return found, nil
	}
	return nil, err
}

// Hands change queues in a user's name.
type Hands struct {
	Repo *repo.Repo
	// Engine is nil if no flow is running.
	Engine *engine.Engine
	User   string
}

// Retrier is the processor that tries a queue's FlowFiles again.
func Retrier(q repo.QueueID) string { return cmp.Or(q.To, q.From) }

// Retry hands a queue's FlowFiles to a processor: all, or only those with the given ids.
func (h Hands) Retry(ctx context.Context, q *repo.Queue, only []component.ID, processor string) (moved repo.Load, err error) {
	to := repo.Destination{Relationship: "retry", Queue: h.Repo.Queue(repo.RetryQueue(processor))}
	err = h.aside(q, func() error {
		moved, err = h.divert(ctx, q, only, to)
		return err
	})
	return moved, err
}

// Drop ends a queue's FlowFiles: all, even those that cannot be read, or only those with the given ids.
func (h Hands) Drop(ctx context.Context, q *repo.Queue, only []component.ID) (dropped repo.Load, err error) {
	err = h.aside(q, func() error {
		if dropped, err = h.divert(ctx, q, only, repo.Destination{Relationship: "drop"}); err != nil || len(only) > 0 {
			return err
		}
		dropped.Count += q.DropDamaged()
		return h.Repo.Sync()
	})
	return dropped, err
}

// aside has the queue's processor give back what it holds, and then all look at their queues again.
func (h Hands) aside(q *repo.Queue, change func() error) error {
	if load, _ := q.Load(); load.Count == 0 {
		return nil
	} else if h.Engine == nil {
		return change()
	}
	return h.Engine.Aside(q.ID.To, change)
}

func (h Hands) divert(ctx context.Context, q *repo.Queue, only []component.ID, to repo.Destination) (repo.Load, error) {
	chosen, most := map[component.ID]bool{}, int64(math.MaxInt64)
	for _, id := range only {
		chosen[id.Printed()] = true
		most = int64(len(chosen))
	}
	detail := "from " + q.ID.String() + ", by " + h.User
	return h.Repo.Worker(repo.Operator).Divert(ctx, q, most, func(f *component.FlowFile) *repo.Destination {
		if len(only) > 0 && !chosen[f.ID.Printed()] {
			return nil
		}
		if f.Event.Detail = detail; to.Queue != nil {
			f.Attributes = f.Attributes.Without(func(a component.Attribute) bool { return a.Name == component.AttrErrorMessage })
		}
		return &to
	})
}
