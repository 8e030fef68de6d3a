package inspect

import (
	"fmt"
	"slices"
	"time"

	"penstock/component"
	"penstock/internal/lang/units"
	"penstock/internal/live"
	"penstock/internal/queues"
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
)

func (s queueSize) String() string { return fmt.Sprintf("%d / %s", s.Count, units.FormatSize(s.Bytes)) }

func (s inspector) dropRoutes() []rest.Route {
	const ofQueue, ofGroup = "/flowfile-queues/{id}/drop-requests", "/process-groups/{id}/empty-all-connections-requests"
	var drops answers[dropRequestEntity]
	dropping := func(find func(*rest.Request) ([]*repo.Queue, error)) func(*rest.Request, *rest.None) (*dropRequestEntity, error) {
		return func(r *rest.Request, _ *rest.None) (*dropRequestEntity, error) {
			among, err := find(r)
			if err != nil {
				return nil, err
			}
			original := sizeOf(among)
			dropped, err := s.drop(r, among, nil)
			if err != nil {
				return nil, err
			}
			current, progress := sizeOf(among), finished(r)
			return drops.keep(r, progress, &dropRequestEntity{dropRequest{
				progress, completed, clock(time.Now()), original.String(), original.Count, original.Bytes,
				dropped.String(), dropped.Count, dropped.Bytes, current.String(), current.Count, current.Bytes,
			}}), nil
		}
	}
	return slices.Concat(drops.routes(ofQueue, rest.Operate, "a drop request"), drops.routes(ofGroup, rest.Operate, "a drop request"), []rest.Route{
		rest.JSON("POST "+ofQueue, rest.Operate, "Empty a queue", dropping(func(r *rest.Request) ([]*repo.Queue, error) { return s.queuesNamed(r.PathValue("id")) })),
		rest.JSON("POST "+ofGroup, rest.Operate, "Empty the queues in a group and in those inside it", dropping(s.queuesOfGroup)).WithQuery("includeParked"),
	})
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
