package status

import (
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"penstock/internal/live"
	"penstock/internal/server/rest"
)

// The replies, each NiFi's entity of that name.
type (
	controllerStatusEntity struct {
		Status *Controller `json:"controllerStatus"`
	}
	processGroupStatusEntity struct {
		CanRead bool   `json:"canRead"`
		Status  *Group `json:"processGroupStatus"`
	}
	processorStatusEntity struct {
		CanRead bool       `json:"canRead"`
		Status  *Processor `json:"processorStatus"`
	}
	connectionStatusEntity struct {
		CanRead bool        `json:"canRead"`
		Status  *Connection `json:"connectionStatus"`
	}
	portStatusEntity struct {
		CanRead bool  `json:"canRead"`
		Status  *Port `json:"portStatus"`
	}
	processorDiagnosticsEntity struct {
		ID          string `json:"id"`
		Diagnostics struct {
			Status   *Processor    `json:"processorStatus"`
			Incoming []*Connection `json:"incomingConnectionStatus"`
			Outgoing []*Connection `json:"outgoingConnectionStatus"`
		} `json:"component"`
		Bulletins []Bulletin `json:"bulletins"`
	}
	statusHistoryEntity struct {
		CanRead bool     `json:"canRead"`
		History *History `json:"statusHistory"`
	}
	bulletinBoardEntity struct {
		Board *Board `json:"bulletinBoard"`
	}
	aboutEntity struct {
		About About `json:"about"`
	}
	clusterSummaryEntity struct {
		Summary ClusterSummary `json:"clusterSummary"`
	}
	systemDiagnosticsEntity struct {
		Diagnostics struct {
			Snapshot *System `json:"aggregateSnapshot"`
		} `json:"systemDiagnostics"`
	}
)

// ofFlow makes a route that a viewer may GET.
func ofFlow[Out any](r *Reporter, path, summary string, reply func(*Report, *rest.Request) (Out, error)) rest.Route {
	return rest.JSON("GET "+path, rest.View, summary, func(request *rest.Request, _ *rest.None) (Out, error) {
		return reply(r.Read(r.service.Now(), request), request)
	})
}

// ofItem is ofFlow for the item that the path names.
func ofItem[Out any](r *Reporter, kind live.Kind, path, summary string, reply func(*Report, *live.Item, *rest.Request) Out) rest.Route {
	return ofFlow(r, path, summary, func(report *Report, request *rest.Request) (none Out, _ error) {
		item, err := request.Find(report.snapshot.Index, kind)
		if err != nil {
			return none, err
		}
		return reply(report, item, request), nil
	})
}

// Routes lists the endpoints.
func Routes(r *Reporter) []rest.Route {
	return slices.Concat(r.statusRoutes(), r.systemRoutes(), r.clearRoutes())
}

func (r *Reporter) statusRoutes() []rest.Route {
	port := func(report *Report, item *live.Item, _ *rest.Request) portStatusEntity {
		return portStatusEntity{true, report.Port(item)}
	}
	history := func(report *Report, item *live.Item, _ *rest.Request) statusHistoryEntity {
		return statusHistoryEntity{true, report.history(item)}
	}
	return []rest.Route{
		ofFlow(r, "/flow/status", "Get the totals of the whole flow", func(report *Report, _ *rest.Request) (controllerStatusEntity, error) {
			return controllerStatusEntity{r.controller(report)}, nil
		}),
		ofItem(r, live.Group, "/flow/process-groups/{id}/status", "Get the status of a group and of what is in it",
			func(report *Report, item *live.Item, request *rest.Request) processGroupStatusEntity {
				levels := 1
				if strings.EqualFold(request.URL.Query().Get("recursive"), "true") {
					levels = math.MaxInt
				}
				return processGroupStatusEntity{true, report.group(item, levels)}
			}).WithQuery("recursive"),
		ofItem(r, live.Processor, "/flow/processors/{id}/status", "Get the status of a processor",
			func(report *Report, item *live.Item, _ *rest.Request) processorStatusEntity {
				return processorStatusEntity{true, report.Processor(item)}
			}),
		ofItem(r, live.Connection, "/flow/connections/{id}/status", "Get the status of a connection",
			func(report *Report, item *live.Item, _ *rest.Request) connectionStatusEntity {
				return connectionStatusEntity{true, report.Connection(item)}
			}),
		ofItem(r, live.Processor, "/processors/{id}/diagnostics", "Get the status of a processor and its connections, with its bulletins", diagnose),
		ofItem(r, live.InputPort, "/flow/input-ports/{id}/status", "Get the status of an input port", port),
		ofItem(r, live.OutputPort, "/flow/output-ports/{id}/status", "Get the status of an output port", port),
		ofItem(r, live.Group, "/flow/process-groups/{id}/status/history", "Get the last day of a group", history),
		ofItem(r, live.Processor, "/flow/processors/{id}/status/history", "Get the last day of a processor", history),
		ofItem(r, live.Connection, "/flow/connections/{id}/status/history", "Get the last day of a connection", history),
		ofFlow(r, "/flow/bulletin-board", "List recent warnings and errors", func(report *Report, request *rest.Request) (bulletinBoardEntity, error) {
			board, err := report.board(request)
			return bulletinBoardEntity{board}, err
		}).WithQuery("after", "limit", "sourceName", "sourceId", "groupId", "message"),
		ofFlow(r, "/flow/controller/bulletins", "List the bulletins that belong to no component", func(report *Report, _ *rest.Request) (Board, error) {
			return Board{Bulletins: report.latest(maxBulletins, func(b *Bulletin) bool { return b.source == nil })}, nil
		}),
		rest.Raw("GET /penstock/events", rest.View, "Stream a group's status, bulletins and changes as server-sent events", r.events).WithQuery("group"),
	}
}

func diagnose(report *Report, item *live.Item, _ *rest.Request) processorDiagnosticsEntity {
	entity := processorDiagnosticsEntity{ID: item.UUID, Bulletins: report.Bulletins(item)}
	entity.Diagnostics.Status = report.Processor(item)
	for _, c := range item.Incoming {
		entity.Diagnostics.Incoming = append(entity.Diagnostics.Incoming, report.Connection(c))
	}
	for _, c := range item.Outgoing {
		entity.Diagnostics.Outgoing = append(entity.Diagnostics.Outgoing, report.Connection(c))
	}
	return entity
}

func (r *Reporter) systemRoutes() []rest.Route {
	plain := func(pattern string, right rest.Right, summary string, handle http.HandlerFunc) rest.Route {
		return rest.Raw(pattern, right, summary, func(w http.ResponseWriter, request *rest.Request) error { handle(w, request.Request); return nil })
	}
	metrics := func(w http.ResponseWriter, request *http.Request) { r.metrics.ServeHTTP(w, request) }
	return []rest.Route{
		ofFlow(r, "/flow/about", "Get the name and version", func(*Report, *rest.Request) (aboutEntity, error) {
			return aboutEntity{About{build(), "Penstock", NiFiVersion, time.Now().Format("MST")}}, nil
		}),
		ofFlow(r, "/flow/cluster/summary", "Count the nodes of the cluster, if there is one", func(*Report, *rest.Request) (clusterSummaryEntity, error) {
			return clusterSummaryEntity{r.clusterSummary()}, nil
		}),
		ofFlow(r, "/system-diagnostics", "Get the use of memory and disk", func(*Report, *rest.Request) (entity systemDiagnosticsEntity, err error) {
			entity.Diagnostics.Snapshot, err = r.system()
			return entity, err
		}),
		plain("GET /flow/client-id", rest.View, "Get an id for a revision's clientId", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, uuid.NewString()) }),
		plain("GET /flow/metrics/prometheus", rest.View, "Get the metrics for Prometheus", metrics),
		plain("GET /metrics", rest.View, "Get the metrics for Prometheus", metrics).AtRoot(),
		plain("GET /health", rest.Public, "Say whether the process is sound", func(w http.ResponseWriter, request *http.Request) { r.watched.Health(w, request) }).AtRoot(),
		plain("GET /ready", rest.Public, "Say whether the flow can take in data", func(w http.ResponseWriter, request *http.Request) { r.watched.Ready(w, request) }).AtRoot(),
	}
}
