// Package inspect serves what is in the repositories: queued FlowFiles, provenance and component state.
package inspect

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"penstock/internal/engine"
	"penstock/internal/live"
	"penstock/internal/provenance"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/repo"
)

// inspector's handlers answer for this node. Its routes merge that with what the others answer, or hand the request to one.
type inspector struct {
	*live.Service
	nodes  *nodes.Cluster
	finder nodes.Finder
}

// NewFinder finds the node that has a queued FlowFile or an event.
func NewFinder(service *live.Service, cluster *nodes.Cluster) nodes.Finder {
	s := inspector{Service: service}
	hasEvent := reading(s, func(_ *rest.Request, id *int64, h *repo.History) (*repo.Event, error) { return provenance.Get(h, *id) })
	return nodes.NewFinder(cluster, func(r *rest.Request, p nodes.Place) (err error) {
		if p.Event != nil {
			_, err = hasEvent(r, p.Event)
		} else {
			_, err = s.queued(r.Context(), p.Queue, p.FlowFile)
		}
		return err
	})
}

const nodeParameter = "clusterNodeId"

// atNode serves a route on the node that the query names, or else on the one that has what the path names.
func (s inspector) atNode(route rest.Route, place func(*rest.Request) nodes.Place) rest.Route {
	return nodes.At(s.finder, route.WithQuery(nodeParameter), func(r *rest.Request, _ *rest.None) nodes.Place {
		p := place(r)
		p.NodeID = r.URL.Query().Get(nodeParameter)
		return p
	})
}

// Routes returns the endpoints.
func Routes(service *live.Service, cluster *nodes.Cluster, finder nodes.Finder) []rest.Route {
	s := inspector{service, cluster, finder}
	return slices.Concat(s.listingRoutes(), s.dropRoutes(), s.parkedRoutes(), s.searchRoutes(), s.eventRoutes(), s.lineageRoutes(), s.stateRoutes())
}

// withStatus gives the errors that a caller can do something about their status.
func withStatus(err error) error {
	switch {
	case errors.Is(err, provenance.ErrUnknown), errors.Is(err, repo.ErrReclaimed):
		return rest.Errorf(http.StatusNotFound, "%w", err)
	case errors.Is(err, engine.ErrBusy), errors.Is(err, repo.ErrNoRoom):
		return rest.Errorf(http.StatusConflict, "%w", err)
	}
	return err
}

// reading runs a handler with the history as it is now.
func reading[In, Out any](s inspector, handle func(*rest.Request, *In, *repo.History) (Out, error)) func(*rest.Request, *In) (Out, error) {
	return func(r *rest.Request, in *In) (out Out, err error) {
		h, err := s.Repo().History(r.Context())
		if err != nil {
			return out, err
		}
		defer h.Close()
		out, err = handle(r, in, h)
		return out, withStatus(err)
	}
}

// Progress is what all of NiFi's asynchronous requests have. Penstock's are finished when they are answered.
type Progress struct {
	ID               string `json:"id"`
	URI              string `json:"uri"`
	SubmissionTime   string `json:"submissionTime"`
	Finished         bool   `json:"finished"`
	PercentCompleted int    `json:"percentCompleted"`
}

func finished(r *rest.Request) Progress {
	id := uuid.NewString()
	return Progress{ID: id, URI: r.Base + strings.TrimPrefix(r.URL.Path, rest.Prefix) + "/" + id, SubmissionTime: timestamp(time.Now()), Finished: true, PercentCompleted: 100}
}

func timestamp(t time.Time) string { return t.Format("01/02/2006 15:04:05.000 MST") }

func clock(t time.Time) string { return t.Format("15:04:05 MST") }

const (
	keptAnswers    = 32
	answerLifetime = 10 * time.Minute
	// replyBytes bounds the attributes and state in one list.
	replyBytes = 4 << 20
)

// answers keeps the newest replies to one kind of request, for clients that ask again as they would NiFi.
type answers[Entity any] struct {
	mu   sync.Mutex
	kept []answer[Entity]
}

type answer[Entity any] struct {
	id, user string
	hasData  bool
	entity   *Entity
}

func (a *answers[Entity]) keep(r *rest.Request, p Progress, entity *Entity) *Entity {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.kept = append(slices.Delete(a.kept, 0, max(0, len(a.kept)+1-keptAnswers)), answer[Entity]{p.ID, r.User.Name, r.User.Data, entity})
	time.AfterFunc(answerLifetime, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.kept = slices.DeleteFunc(a.kept, func(old answer[Entity]) bool { return old.id == p.ID })
	})
	return entity
}

// routes fetch and forget the answers to a POST at path.
func (a *answers[Entity]) routes(path string, right rest.Right, what string) []rest.Route {
	find := func(r *rest.Request, _ *rest.None) (*Entity, error) {
		a.mu.Lock()
		defer a.mu.Unlock()
		id := r.PathValue("request")
		at := slices.IndexFunc(a.kept, func(kept answer[Entity]) bool {
			return kept.id == id && kept.user == r.User.Name && kept.hasData == r.User.Data
		})
		if at < 0 {
			return nil, rest.Errorf(http.StatusNotFound, "Unable to find %s with id '%s'.", what, id)
		}
		entity := a.kept[at].entity
		if r.Method == http.MethodDelete {
			a.kept = slices.Delete(a.kept, at, at+1)
		}
		return entity, nil
	}
	return []rest.Route{
		rest.JSON("GET "+path+"/{request}", right, "Get "+what+" again", find),
		rest.JSON("DELETE "+path+"/{request}", right, "Forget "+what, find),
	}
}
