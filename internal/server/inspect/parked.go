package inspect

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/live"
	"penstock/internal/queues"
	"penstock/internal/server/nodes"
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
		// Errors names the nodes that are left out.
		Errors []string `json:"errors,omitempty"`
	}
	// looseQueue is a queue that is no connection.
	looseQueue struct {
		ID   string `json:"id"`
		Name string `json:"name"`
		// Kind is PARKED, RETRY or ORPHANED.
		Kind string `json:"kind"`
		Origin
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
		nodes.Home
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
		nodes.Each(s.nodes, "GET /penstock/queues", rest.View, "List the queues of parked, retried and orphaned FlowFiles, with their causes", s.looseQueues, mergeQueues),
		nodes.Each(s.nodes, "POST /penstock/queues/{id}/retry", rest.Operate, "Hand FlowFiles of a queue to their processor again, or to another", s.retry,
			func(_ *rest.Request, in *retryChoice, parts nodes.Replies[queueSize]) (queueSize, error) {
				return in.sum(parts, "retried")
			}),
		nodes.Each(s.nodes, "POST /penstock/queues/{id}/drop", rest.Operate, "Drop chosen FlowFiles of a queue", s.dropChosen,
			func(_ *rest.Request, in *dropChoice, parts nodes.Replies[queueSize]) (queueSize, error) {
				return in.sum(parts, "dropped")
			}),
	}
}

// sum needs nothing of the other nodes once all that were chosen have been found.
func (c *dropChoice) sum(parts nodes.Replies[queueSize], done string) (total queueSize, _ error) {
	for _, part := range parts.Values {
		total.add(part)
	}
	if c.UUIDs != nil && total.Count >= int64(len(c.UUIDs)) {
		return total, nil
	}
	return total, parts.Incomplete(fmt.Sprintf("%d FlowFiles were %s", total.Count, done))
}

func (s inspector) dropChosen(r *rest.Request, in *dropChoice) (queueSize, error) {
	among, only, err := s.chosen(r, in)
	if err != nil {
		return queueSize{}, err
	}
	return s.drop(r, among, only)
}

func mergeQueues(_ *rest.Request, _ *rest.None, parts nodes.Replies[*looseQueuesEntity]) (*looseQueuesEntity, error) {
	all, places := &looseQueuesEntity{Queues: []looseQueue{}, Errors: parts.Failures}, map[string]int{}
	for _, part := range parts.Values {
		for _, q := range part.Queues {
			if at, known := places[q.ID]; known {
				all.Queues[at].QueueSize.add(q.QueueSize)
				all.Queues[at].Causes = commonest(append(all.Queues[at].Causes, q.Causes...))
			} else {
				places[q.ID], all.Queues = len(all.Queues), append(all.Queues, q)
			}
		}
		all.Total = max(all.Total, part.Total, len(all.Queues))
	}
	all.Queues = all.Queues[:min(len(all.Queues), mostQueues)]
	return all, nil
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
			ID: live.QueueUUID(q.ID), Name: q.ID.String(), Kind: "ORPHANED", Origin: originOf(now, path),
			Relationship: q.ID.Relationship, QueueSize: sizeOf([]*repo.Queue{q}), CanRetry: takesInput(item),
		}
		if q.ID.Parked() && (item != nil || loose.ComponentType == connectionType) {
			loose.Kind = "PARKED"
		} else if q.ID.From == "" && loose.CanRetry {
			loose.Kind = "RETRY"
		}
		if r.User.May(rest.ReadData) {
			loose.Causes = s.causes(r, q)
		}
		reply.Queues = append(reply.Queues, loose)
	}
	return reply, nil
}

func (s inspector) causes(r *rest.Request, q *repo.Queue) (found []cause) {
	seen, here := 0, s.nodes.Here()
	if err := q.Visit(r.Context(), func(queued *repo.Queued) error {
		if seen++; seen > causeSample {
			return repo.ErrStop
		}
		if message := shortened(strings.Replace(causeOf(queued), queued.File.Get(component.AttrFilename)+": ", "", 1)); message != "" {
			found = append(found, cause{strings.Clone(message), 1, queued.File.ID.String(), here})
		}
		return nil
	}); err != nil {
		found = append(found, cause{Message: err.Error(), Home: here})
	}
	return commonest(found)
}

// commonest adds up the causes that are the same.
func commonest(all []cause) (found []cause) {
	places := map[string]int{}
	for _, c := range all {
		if at, known := places[c.Message]; known {
			found[at].Count += c.Count
		} else {
			places[c.Message], found = len(found), append(found, c)
		}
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
