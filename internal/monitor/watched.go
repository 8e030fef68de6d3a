package monitor

import (
	"crypto/subtle"
	"fmt"
	"net/http"

	"penstock/internal/engine"
	"penstock/internal/flow"
	"penstock/repo"
)

// Watched is a running flow.
type Watched struct {
	Engine *engine.Engine
	Repo   *repo.Repo
	// Graph returns the flow as it is now.
	Graph func() *flow.Graph
}

// Take samples the flow.
func (w Watched) Take() Sample {
	status := w.Engine.Status()
	s := Sample{Processors: make(map[string]*engine.ProcessorStatus, len(status.Processors)), Queues: w.Repo.Traffic()}
	for i := range status.Processors {
		s.Processors[status.Processors[i].ID] = &status.Processors[i]
	}
	return s
}

// Limits has the back pressure of every connection's queue.
func Limits(graph *flow.Graph) map[repo.QueueID]repo.Load {
	limits := make(map[repo.QueueID]repo.Load, len(graph.Nodes))
	for _, node := range graph.Nodes {
		for name, exit := range node.Exits {
			for _, c := range exit.Connections {
				limits[repo.QueueID{From: node.ID, Relationship: name, To: c.To.ID}] = c.Limit
			}
		}
	}
	return limits
}

// Fill is the share of a limit that a connection's queue takes. As for the engine, retries at its far end count, and held FlowFiles do not.
func (s Sample) Fill(id repo.QueueID, limit repo.Load) (count, bytes float64) {
	for _, q := range []repo.Traffic{s.Queues[id], s.Queues[repo.RetryQueue(id.To)]} {
		count += float64(q.Queued.Count - q.Held.Count)
		bytes += float64(q.Queued.Bytes - q.Held.Bytes)
	}
	return count / float64(max(limit.Count, 1)), bytes / float64(max(limit.Bytes, 1))
}

// Health answers 200 unless the process needs a restart. An outage is no reason for one.
func (w Watched) Health(reply http.ResponseWriter, _ *http.Request) {
	select {
	case <-w.Repo.Failed():
		http.Error(reply, "the data directory has failed", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(reply, "ok")
	}
}

// Ready answers 200 while the flow can take in data.
func (w Watched) Ready(reply http.ResponseWriter, request *http.Request) {
	if w.Repo.Headroom() <= 0 {
		http.Error(reply, "the data directory's disk is nearly full", http.StatusServiceUnavailable)
		return
	}
	w.Health(reply, request)
}

// Handler serves /metrics, /health and /ready. If token is set, /metrics needs it as a bearer token.
func (w Watched) Handler(token string) http.Handler {
	mux, metrics := http.NewServeMux(), w.Metrics()
	mux.HandleFunc("GET /health", w.Health)
	mux.HandleFunc("GET /ready", w.Ready)
	mux.HandleFunc("GET /metrics", func(reply http.ResponseWriter, request *http.Request) {
		if token != "" && subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			reply.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(reply, "send the metrics token as a bearer token", http.StatusUnauthorized)
			return
		}
		metrics.ServeHTTP(reply, request)
	})
	return mux
}
