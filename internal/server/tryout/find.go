package tryout

import (
	"context"
	"errors"
	"net/http"

	"penstock/component"
	"penstock/internal/live"
	"penstock/internal/provenance"
	"penstock/internal/server/rest"
	"penstock/repo"
)

func queued(ctx context.Context, service *live.Service, queueID, uuid string) (found *component.FlowFile, err error) {
	now := service.Now()
	id, _ := component.ParseID(uuid)
	for _, q := range service.Repo().Queues() {
		if connection := now.ByQueue(q.ID); live.QueueUUID(q.ID) != queueID && (connection == nil || connection.UUID != queueID) {
			continue
		}
		if err = q.Visit(ctx, func(next *repo.Queued) error {
			if next.File.ID.Printed() != id {
				return nil
			}
			found = new(next.Detached().File)
			return repo.ErrStop
		}); found != nil || err != nil {
			return found, err
		}
	}
	return nil, rest.Errorf(http.StatusNotFound, "The FlowFile %s is not in the queue %s.", uuid, queueID)
}

func atEvent(ctx context.Context, service *live.Service, id int64, output bool) (*component.FlowFile, error) {
	history, err := service.Repo().History(ctx)
	if err != nil {
		return nil, err
	}
	defer history.Close()
	event, err := provenance.Get(history, id)
	if err == nil && !output {
		event, err = provenance.Input(history, event)
	}
	switch {
	case errors.Is(err, provenance.ErrUnknown):
		return nil, rest.Errorf(http.StatusNotFound, "%w", err)
	case err != nil:
		return nil, err
	case event == nil:
		return nil, rest.Errorf(http.StatusNotFound, "Event %d has no input.", id)
	}
	return &event.File, nil
}
