// Package versioning serves NiFi's endpoints for registries and for groups under version control.
package versioning

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
	"penstock/internal/versions"
)

const (
	// freshFor is how long what a registry said is shown without asking it again.
	freshFor = 10 * time.Second
	// patience is how long a list of groups waits for a registry.
	patience = 250 * time.Millisecond
)

// API is the version control of a running flow.
type API struct {
	service *live.Service
	control *versions.Control

	mu       sync.Mutex
	bases    map[string]*base
	requests []*updateRequest
}

// base is what the registry last said of the version that a group is at.
type base struct {
	version  flow.Version
	registry flow.Registry
	release  *versions.Release
	err      error
	asked    time.Time
	asking   bool
	// state and explanation hold for one flow.
	of          *flow.Flow
	state       versions.State
	explanation string
}

// New takes a nil service for routes that are only described.
func New(service *live.Service) *API {
	a := &API{service: service, bases: map[string]*base{}}
	if service != nil {
		options := service.Options()
		a.control = &versions.Control{Path: options.Path, Builder: flow.Builder{Registry: options.Registry, Overrides: options.Overrides, Stored: service.Vault().Get}}
		a.control.Clustered = options.Cluster != nil
	}
	return a
}

// Routes lists the endpoints.
func (a *API) Routes() []rest.Route {
	return slices.Concat(a.clientRoutes(), a.browseRoutes(), a.groupRoutes())
}

// route is rest.JSON with the statuses of version control's errors.
func route[In, Out any](pattern string, right rest.Right, summary string, handle func(*rest.Request, *In) (Out, error)) rest.Route {
	return rest.JSON(pattern, right, summary, func(r *rest.Request, in *In) (Out, error) {
		out, err := handle(r, in)
		return out, withStatus(err)
	})
}

func withStatus(err error) error {
	switch refusal, refused := errors.AsType[*versions.Refusal](err); {
	case refused && refusal.Missing:
		return rest.Errorf(http.StatusNotFound, "%w", err)
	case refused:
		return rest.Errorf(http.StatusConflict, "%w", err)
	case versions.IsUnavailable(err):
		return rest.Errorf(http.StatusBadGateway, "%w", err)
	default:
		return err
	}
}

type revision struct {
	Version *int64 `json:"version"`
}

func (given revision) check(current int64) error {
	if given.Version == nil {
		return rest.Errorf(http.StatusBadRequest, "Revision must be specified.")
	} else if *given.Version != current {
		return rest.Errorf(http.StatusBadRequest, "%d is not the most up-to-date revision; read it again, and try again.", *given.Version)
	}
	return nil
}

func revisionInQuery(r *rest.Request) (given revision) {
	if version, err := strconv.ParseInt(r.URL.Query().Get("version"), 10, 64); err == nil {
		given.Version = &version
	}
	return given
}

// Information is NiFi's VersionControlInformationDTO.
type Information struct {
	Group        string `json:"groupId,omitempty"`
	Registry     string `json:"registryId"`
	RegistryName string `json:"registryName,omitempty"`
	Branch       string `json:"branch,omitempty"`
	Bucket       string `json:"bucketId"`
	BucketName   string `json:"bucketName,omitempty"`
	Flow         string `json:"flowId"`
	FlowName     string `json:"flowName,omitempty"`
	Version      string `json:"version"`
	State        string `json:"state,omitempty"`
	Explanation  string `json:"stateExplanation,omitempty"`
}

// Information describes a group under version control, or is nil. A slow registry is asked in the background.
func (a *API) Information(f *flow.Flow, group *live.Item) *Information {
	return a.information(f, group, false)
}

func (a *API) information(f *flow.Flow, group *live.Item, fresh bool) *Information {
	version := group.Group.Version
	if version == nil {
		return nil
	}
	registry, _ := versions.Find(f, version.Registry) // the state tells of one that is missing
	known := a.base(f, group, registry, fresh)
	a.mu.Lock()
	defer a.mu.Unlock()
	if known.of != f {
		known.of = f
		known.state, known.explanation = a.control.StateOf(f, group, known.release, known.err)
	}
	return &Information{
		Group: group.UUID, Registry: registryUUID(registry), RegistryName: version.Registry, Branch: versions.Branch(registry),
		Bucket: version.Bucket, BucketName: version.Bucket, Flow: version.Flow, FlowName: version.Flow, Version: version.Commit,
		State: string(known.state), Explanation: known.explanation,
	}
}

func (a *API) base(f *flow.Flow, group *live.Item, registry flow.Registry, fresh bool) *base {
	a.mu.Lock()
	known := a.bases[group.UUID]
	if known == nil || known.version != *group.Group.Version || known.registry != registry {
		known = &base{version: *group.Group.Version, registry: registry, err: errors.New("the registry has not answered yet")}
		a.bases[group.UUID] = known
	}
	due := !known.asking && time.Since(known.asked) > freshFor
	known.asking = known.asking || due
	a.mu.Unlock()
	ask := func() {
		release, err := a.control.Base(context.Background(), f, group)
		a.mu.Lock()
		defer a.mu.Unlock()
		known.release, known.err, known.asked, known.asking, known.of = release, err, time.Now(), false, nil
	}
	if fresh {
		ask()
	} else if due {
		answered := make(chan struct{})
		go func() { ask(); close(answered) }()
		select {
		case <-answered:
		case <-time.After(patience):
		}
	}
	return known
}

// outdate has every group ask its registry again, and forgets those that have gone.
func (a *API) outdate() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for uuid, known := range a.bases {
		if known.asked = (time.Time{}); a.service.Now().Item(uuid) == nil {
			delete(a.bases, uuid)
		}
	}
}
