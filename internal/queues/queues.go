// Package queues finds, retries and drops queued FlowFiles, whether or not a flow is running.
package queues

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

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

// Retry hands the FlowFiles of some queues to a processor, or with "" to each queue's Retrier: all, or only those with the given ids.
func (h Hands) Retry(ctx context.Context, among []*repo.Queue, only []component.ID, processor string) (repo.Load, error) {
	return h.each(among, func(q *repo.Queue) (repo.Load, error) {
		retries := h.Repo.Queue(repo.RetryQueue(cmp.Or(processor, Retrier(q.ID))))
		return h.divert(ctx, q, only, repo.Destination{Relationship: "retry", Queue: retries})
	})
}

// Drop ends the FlowFiles of some queues: all, even those that cannot be read, or only those with the given ids.
func (h Hands) Drop(ctx context.Context, among []*repo.Queue, only []component.ID) (repo.Load, error) {
	return h.each(among, func(q *repo.Queue) (repo.Load, error) {
		dropped, err := h.divert(ctx, q, only, repo.Destination{Relationship: "drop"})
		if err == nil && len(only) == 0 {
			dropped.Count += q.DropDamaged()
		}
		return dropped, err
	})
}

func isEmpty(q *repo.Queue) bool {
	load, _ := q.Load()
	return load.Count == 0
}

// each changes queues while their processors rest, having given back what they held.
func (h Hands) each(among []*repo.Queue, change func(*repo.Queue) (repo.Load, error)) (total repo.Load, err error) {
	among = slices.DeleteFunc(slices.Clone(among), isEmpty)
	all := func() error {
		for _, q := range among {
			load, err := change(q)
			if total.Count, total.Bytes = total.Count+load.Count, total.Bytes+load.Bytes; err != nil {
				return fmt.Errorf("%s: %w", q.ID, err)
			}
		}
		return h.Repo.Sync()
	}
	if h.Engine == nil {
		err = all()
		return total, err
	}
	var readers []string
	for _, q := range among {
		readers = append(readers, q.ID.To, engine.EndOf(q.ID, engine.Sender))
	}
	err = h.Engine.AsideAll(readers, all)
	return total, err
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
