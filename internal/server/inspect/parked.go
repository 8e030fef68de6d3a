package inspect

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/live"
	"penstock/internal/queues"
	"penstock/internal/server/rest"
	"penstock/repo"
)

// Bounds of the list of queues. Causes are counted among the first FlowFiles of each.
const (
	mostQueues  = 1000
	mostCauses  = 10
	causeSample = 1000
)

type (
	looseQueuesEntity struct {
		Queues []looseQueue `json:"queues"`
		Total  int          `json:"total"`
	}
	// looseQueue is a queue that is no connection.
	looseQueue struct {
		ID   string `json:"id"`
		Name string `json:"name"`
		// Kind is PARKED, RETRY or ORPHANED.
		Kind string `json:"kind"`
		origin
		Relationship string    `json:"relationship,omitempty"`
		QueueSize    queueSize `json:"queueSize"`
		// CanRetry says that a retry needs no processorId.
		CanRetry bool    `json:"canRetry"`
		Causes   []cause `json:"causes,omitempty"`
	}
	cause struct {
		Message string `json:"message"`
		Count   int    `json:"count"`
		// UUID is that of the first FlowFile that has it.
		UUID string `json:"uuid"`
	}
	dropChoice struct {
		// UUIDs, if absent, is all.
		UUIDs []string `json:"uuids"`
	}
	retryChoice struct {
		dropChoice
		ProcessorID string `json:"processorId,omitempty"`
	}
)

func (s inspector) parkedRoutes() []rest.Route {
	return []rest.Route{
		rest.JSON("GET /penstock/queues", rest.View, "List the queues of parked, retried and orphaned FlowFiles, with their causes", s.looseQueues),
		rest.JSON("POST /penstock/queues/{id}/retry", rest.Operate, "Hand FlowFiles of a queue to their processor again, or to another", s.retry),
		rest.JSON("POST /penstock/queues/{id}/drop", rest.Operate, "Drop chosen FlowFiles of a queue", func(r *rest.Request, in *dropChoice) (queueSize, error) {
			among, only, err := s.chosen(r, in)
			if err != nil {
				return queueSize{}, err
			}
			return s.drop(r, among, only)
		}),
	}
}

func takesInput(item *live.Item) bool {
	return item != nil && item.Node != nil && !item.Node.Spec.Source
}

func (s inspector) looseQueues(r *rest.Request, _ *rest.None) (*looseQueuesEntity, error) {
	now, reply := s.Now(), &looseQueuesEntity{Queues: []looseQueue{}}
	for _, q := range s.Repo().Queues() {
		if now.ByQueue(q.ID) != nil {
			continue
		}
		if reply.Total++; reply.Total > mostQueues {
			continue
		}
		path := queues.Retrier(q.ID)
		item := now.ByPath(path)
		loose := looseQueue{
			ID: live.QueueUUID(q.ID), Name: q.ID.String(), Kind: "ORPHANED", origin: originOf(now, path),
			Relationship: q.ID.Relationship, QueueSize: sizeOf([]*repo.Queue{q}), CanRetry: takesInput(item),
		}
		if q.ID.Parked() && item != nil {
			loose.Kind = "PARKED"
		} else if q.ID.From == "" && loose.CanRetry {
			loose.Kind = "RETRY"
		}
		if r.User.May(rest.ReadData) {
			loose.Causes = causes(r.Context(), q)
		}
		reply.Queues = append(reply.Queues, loose)
	}
	return reply, nil
}

// causes lists the commonest first.
func causes(ctx context.Context, q *repo.Queue) (found []cause) {
	places, seen := map[string]int{}, 0
	if err := q.Visit(ctx, func(queued *repo.Queued) error {
		if seen++; seen > causeSample {
			return repo.ErrStop
		}
		message := shortened(strings.Replace(causeOf(queued), queued.File.Get(component.AttrFilename)+": ", "", 1))
		if at, known := places[message]; known {
			found[at].Count++
		} else if message != "" {
			message = strings.Clone(message)
			places[message], found = len(found), append(found, cause{message, 1, queued.File.ID.String()})
		}
		return nil
	}); err != nil {
		found = append(found, cause{Message: err.Error()})
	}
	slices.SortStableFunc(found, func(a, b cause) int { return cmp.Compare(b.Count, a.Count) })
	return found[:min(len(found), mostCauses)]
}

func (s inspector) chosen(r *rest.Request, in *dropChoice) (among []*repo.Queue, only []component.ID, err error) {
	if in.UUIDs != nil && len(in.UUIDs) == 0 {
		return nil, nil, rest.Errorf(http.StatusBadRequest, "uuids is empty; leave it out to choose every FlowFile of the queue.")
	}
	for _, uuid := range in.UUIDs {
		id, valid := component.ParseID(uuid)
		if only = append(only, id); !valid {
			return nil, nil, rest.Errorf(http.StatusBadRequest, "%q is not the UUID of a FlowFile.", uuid)
		}
	}
	among, err = s.queuesNamed(r.PathValue("id"))
	return among, only, err
}

func (s inspector) retry(r *rest.Request, in *retryChoice) (queueSize, error) {
	among, only, err := s.chosen(r, &in.dropChoice)
	if err != nil {
		return queueSize{}, err
	}
	now := s.Now()
	to := now.ByPath(queues.Retrier(among[0].ID))
	if in.ProcessorID != "" {
		if to, err = rest.Find(now.Index, in.ProcessorID, live.Processor, live.InputPort, live.OutputPort, live.Funnel); err != nil {
			return queueSize{}, err
		}
	}
	if !takesInput(to) {
		return queueSize{}, rest.Errorf(http.StatusConflict, "That processor takes no input, or is no longer in the flow; name another as processorId.")
	}
	moved, err := s.hands(r).Retry(r.Context(), among, only, to.Path)
	return queueSize(moved), withStatus(err)
}
