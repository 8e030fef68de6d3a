package status

import (
	"slices"
	"time"

	"penstock/internal/live"
	"penstock/internal/server/rest"
)

type (
	clearBulletinsRequest struct {
		// Until spares later bulletins. Components, for a group, spares those of all others.
		Until      *time.Time `json:"fromTimestamp"`
		Components []string   `json:"components,omitempty"`
	}
	clearBulletinsResult struct {
		ComponentID string     `json:"componentId"`
		Cleared     int        `json:"bulletinsCleared"`
		Left        []Bulletin `json:"bulletins"`
	}
)

func (r *Reporter) clearRoutes() []rest.Route {
	route := func(kind live.Kind, path string) rest.Route {
		return rest.JSON("POST "+path+"/{id}/bulletins/clear-requests", rest.Operate, "Clear the bulletins of one "+string(kind),
			func(request *rest.Request, in *clearBulletinsRequest) (clearBulletinsResult, error) {
				snapshot := r.service.Now()
				item, err := request.Find(snapshot.Index, kind)
				if err != nil {
					return clearBulletinsResult{}, err
				}
				cleared := map[int64]bool{}
				for _, b := range r.Read(snapshot, request).bulletins() {
					if b.isOf(item) && (in.Until == nil || !b.TimestampISO.After(*in.Until)) && (len(in.Components) == 0 || slices.Contains(in.Components, b.SourceID)) {
						cleared[b.ID] = true
					}
				}
				r.board.Clear(cleared)
				return clearBulletinsResult{item.UUID, len(cleared), r.Read(snapshot, request).Bulletins(item)}, nil
			})
	}
	return []rest.Route{
		route(live.Processor, "/processors"), route(live.ControllerService, "/controller-services"),
		route(live.InputPort, "/input-ports"), route(live.OutputPort, "/output-ports"), route(live.Group, "/flow/process-groups"),
	}
}
