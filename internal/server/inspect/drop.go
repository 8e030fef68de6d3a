package inspect

import (
	"fmt"
	"slices"
	"time"

	"penstock/component"
	"penstock/internal/lang/units"
	"penstock/internal/live"
	"penstock/internal/queues"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/repo"
)

type (
	dropRequestEntity struct {
		Request dropRequest `json:"dropRequest"`
	}
	dropRequest struct {
		Progress
		State         string `json:"state"`
		FailureReason string `json:"failureReason,omitempty"`
		LastUpdated   string `json:"lastUpdated"`
		Original      string `json:"original"`
		OriginalCount int64  `json:"originalCount"`
		OriginalSize  int64  `json:"originalSize"`
		Dropped       string `json:"dropped"`
		DroppedCount  int64  `json:"droppedCount"`
		DroppedSize   int64  `json:"droppedSize"`
		Current       string `json:"current"`
		CurrentCount  int64  `json:"currentCount"`
		CurrentSize   int64  `json:"currentSize"`
	}
	// emptied is one node's part of a dropRequest.
	emptied struct{ Original, Dropped, Current queueSize }
)

func (s queueSize) String() string { return fmt.Sprintf("%d / %s", s.Count, units.FormatSize(s.Bytes)) }

func (s inspector) dropRoutes() []rest.Route {
	const ofQueue, ofGroup = "/flowfile-queues/{id}/drop-requests", "/process-groups/{id}/empty-all-connections-requests"
	var drops answers[dropRequestEntity]
	dropping := func(path, summary string, find func(*rest.Request) ([]*repo.Queue, error)) rest.Route {
		return nodes.Each(s.nodes, "POST "+path, rest.Operate, summary, func(r *rest.Request, _ *rest.None) (part emptied, _ error) {
			among, err := find(r)
			if err != nil {
				return part, err
			}
			part.Original = sizeOf(among)
			part.Dropped, err = s.drop(r, among, nil)
			part.Current = sizeOf(among)
			return part, err
		}, func(r *rest.Request, _ *rest.None, parts nodes.Replies[emptied]) (*dropRequestEntity, error) {
			among, _ := find(r) // an orphaned queue may be unknown here
			request := mergeDrops(r, parts, s.inKafka(r, among))
			return drops.keep(r, request.Progress, &dropRequestEntity{request}), nil
		})
	}
	return slices.Concat(drops.routes(ofQueue, rest.Operate, "a drop request"), drops.routes(ofGroup, rest.Operate, "a drop request"), []rest.Route{
		dropping(ofQueue, "Empty a queue", func(r *rest.Request) ([]*repo.Queue, error) { return s.queuesNamed(r.PathValue("id")) }),
		dropping(ofGroup, "Empty the queues in a group and in those inside it", s.queuesOfGroup).WithQuery("includeParked"),
	})
}

func mergeDrops(r *rest.Request, parts nodes.Replies[emptied], inKafka int64) dropRequest {
	original, dropped, current := queueSize{Count: inKafka}, queueSize{}, queueSize{Count: inKafka}
	for _, part := range parts.Values {
		original.add(part.Original)
		dropped.add(part.Dropped)
		current.add(part.Current)
	}
	if inKafka > 0 {
		parts.Failures = append(parts.Failures, fmt.Sprintf("%d FlowFiles wait in Kafka, where they cannot be dropped", inKafka))
	}
	return dropRequest{
		finished(r), outcome(parts.Failures), parts.Failure(), clock(time.Now()), original.String(), original.Count, original.Bytes,
		dropped.String(), dropped.Count, dropped.Bytes, current.String(), current.Count, current.Bytes,
	}
}

func (s inspector) queuesOfGroup(r *rest.Request) (among []*repo.Queue, _ error) {
	group, err := r.Find(s.Now().Index, live.Group)
	if err != nil {
		return nil, err
	}
	parkedToo := r.URL.Query().Get("includeParked") == "true"
	ids := slices.DeleteFunc(s.queuesBeside(group), func(id repo.QueueID) bool { return id.Parked() && !parkedToo })
	group.Walk(func(item *live.Item) { ids = append(ids, item.Queues...) })
	for _, id := range ids {
		among = append(among, s.Repo().Queue(id))
	}
	return among, nil
}

func (s inspector) drop(r *rest.Request, among []*repo.Queue, only []component.ID) (queueSize, error) {
	load, err := s.hands(r).Drop(r.Context(), among, only)
	return queueSize(load), withStatus(err)
}

func (s inspector) hands(r *rest.Request) queues.Hands {
	return queues.Hands{Repo: s.Repo(), Engine: s.Engine(), User: r.User.Name}
}
