package versioning

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
	"penstock/internal/versions"
)

// maxRequests is how many finished requests are remembered.
const maxRequests = 100

type informationEntity struct {
	Revision    revision     `json:"processGroupRevision"`
	Information *Information `json:"versionControlInformation,omitempty"`
}

type commitRequest struct {
	Revision revision      `json:"processGroupRevision"`
	Flow     versionedFlow `json:"versionedFlow"`
}

// updateRequest is complete as soon as it is made.
type updateRequest struct {
	Revision revision `json:"processGroupRevision"`
	Request  struct {
		ID          string       `json:"requestId"`
		Group       string       `json:"processGroupId"`
		Complete    bool         `json:"complete"`
		Percent     int          `json:"percentCompleted"`
		State       string       `json:"state"`
		Information *Information `json:"versionControlInformation"`
		// Notes say what was added around the group, and what cannot start yet.
		Notes []string `json:"notes,omitempty"`
	} `json:"request"`
}

func (a *API) groupRoutes() []rest.Route {
	const group = " /versions/process-groups/{id}"
	routes := []rest.Route{
		route("GET"+group, rest.View, "Say how a group stands to its registry", func(r *rest.Request, _ *rest.None) (*informationEntity, error) {
			return a.describe(a.service.Now(), r.PathValue("id"))
		}),
		route("POST"+group, rest.Administer, "Put a group under version control, or commit its changes", a.commit),
		route("DELETE"+group, rest.Administer, "Stop version control of a group", a.stop).WithQuery("version"),
		route("GET /process-groups/{id}/local-modifications", rest.View, "List how a group differs from its version", a.modifications),
		route("POST /versions/update-requests/process-groups/{id}", rest.Administer, "Change the version of a group",
			func(r *rest.Request, in *informationEntity) (*updateRequest, error) { return a.update(r, in, false) }),
		route("POST /versions/revert-requests/process-groups/{id}", rest.Administer, "Undo the changes of a group since its version",
			func(r *rest.Request, in *informationEntity) (*updateRequest, error) { return a.update(r, in, true) }),
	}
	for _, path := range []string{" /versions/update-requests/{id}", " /versions/revert-requests/{id}"} {
		routes = append(routes, route("GET"+path, rest.Administer, "Get a finished request", a.request), route("DELETE"+path, rest.Administer, "Forget a request", a.request))
	}
	return routes
}

func (a *API) describe(now *live.Snapshot, id string) (*informationEntity, error) {
	group, err := rest.Find(now.Index, id, live.Group)
	if err != nil {
		return nil, err
	}
	return &informationEntity{revision{&group.Revision}, a.information(now.Flow, group, true)}, nil
}

// current finds the group that the path names, if the client has seen it as it is.
func current(r *rest.Request, index *live.Index, given revision) (*live.Item, error) {
	group, err := r.Find(index, live.Group)
	if err != nil {
		return nil, err
	}
	return group, given.check(group.Revision)
}

func (a *API) modifications(r *rest.Request, _ *rest.None) (*comparison, error) {
	now := a.service.Now()
	group, err := r.Find(now.Index, live.Group)
	if err != nil {
		return nil, err
	}
	release, err := a.control.Base(r.Context(), now.Flow, group)
	if err != nil {
		return nil, err
	}
	return describeDifferences(a.control.Differences(now.Flow, group, release)), nil
}

// target is the version that a request names. A group under version control stays with its flow.
func (a *API) target(f *flow.Flow, own *flow.Version, named Information) (flow.Version, error) {
	known := *cmp.Or(own, &flow.Version{})
	s, err := a.shelf(f, cmp.Or(named.Registry, known.Registry), named.Branch)
	if err != nil {
		return known, err
	}
	at := flow.Version{Registry: s.Name, Bucket: cmp.Or(named.Bucket, known.Bucket, versions.DefaultBucket), Flow: cmp.Or(named.Flow, known.Flow), Commit: known.Commit}
	if known.Registry = cmp.Or(known.Registry, versions.Local.Name); own != nil && at != known {
		return at, live.Refuse("The group is under version control as %s/%s in %s; stop that first.", own.Bucket, own.Flow, known.Registry)
	}
	return at, nil
}

// commit talks to the registry outside any edit, so a slow one holds up no other change.
func (a *API) commit(r *rest.Request, in *commitRequest) (*informationEntity, error) {
	now, asked := a.service.Now(), in.Flow
	group, err := current(r, now.Index, in.Revision)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "COMMIT", "FORCE_COMMIT"}, asked.Action) {
		return nil, rest.Errorf(http.StatusBadRequest, "The action is COMMIT or FORCE_COMMIT.")
	}
	if group.Group.Version == nil {
		asked.ID = cmp.Or(asked.ID, versions.FlowName(cmp.Or(asked.Name, group.Name())))
	}
	base, err := a.target(now.Flow, group.Group.Version, Information{Registry: asked.Registry, Branch: asked.Branch, Bucket: asked.Bucket, Flow: asked.ID})
	if err != nil {
		return nil, err
	}
	note := versions.Note{Author: r.User.Name, Message: asked.Comments, Description: asked.Description, Force: asked.Action == "FORCE_COMMIT"}
	version, err := a.control.Commit(r.Context(), now.Flow, group, base, note)
	if a.outdate(); err != nil {
		return nil, err
	}
	now, err = a.service.Edit(r.User.Name, func(d *live.Draft) error {
		edited, err := r.Find(d.Index, live.Group)
		if err == nil && *cmp.Or(edited.Group.Version, &flow.Version{}) != *cmp.Or(group.Group.Version, &flow.Version{}) {
			err = live.Refuse("The commit is made, but the group was given another version meanwhile.")
		} else if err == nil {
			edited.Group.Version = version
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return a.describe(now, group.UUID)
}

func (a *API) stop(r *rest.Request, _ *rest.None) (*informationEntity, error) {
	now, err := a.service.Edit(r.User.Name, func(d *live.Draft) error {
		group, err := current(r, d.Index, revisionInQuery(r))
		if err != nil {
			return err
		} else if group.Group.Version == nil {
			return live.Refuse("%s is not under version control.", group.Title())
		}
		group.Group.Version = nil
		return nil
	})
	if err != nil {
		return nil, err
	}
	return a.describe(now, r.PathValue("id"))
}

// update reverts a group, or changes the version of one that has no changes.
func (a *API) update(r *rest.Request, in *informationEntity, revert bool) (*updateRequest, error) {
	now, asked := a.service.Now(), *cmp.Or(in.Information, &Information{})
	group, err := current(r, now.Index, in.Revision)
	if err != nil {
		return nil, err
	}
	base, err := a.control.Base(r.Context(), now.Flow, group)
	if err != nil {
		return nil, err
	}
	at, err := a.target(now.Flow, group.Group.Version, asked)
	release := base
	if at.Commit = asked.Version; err == nil && !revert {
		release, err = a.control.Fetch(r.Context(), now.Flow, at)
	}
	if err != nil {
		return nil, err
	}
	done := &updateRequest{}
	now, err = a.service.Edit(r.User.Name, func(d *live.Draft) error {
		group, err := current(r, d.Index, in.Revision)
		if err == nil && !revert {
			err = a.control.CheckUnchanged(d.Flow, group, base)
		}
		if err != nil {
			return err
		}
		outcome, err := a.control.Apply(d.Flow, group.UUID, release)
		if err != nil {
			return err
		}
		for from, to := range outcome.Moves {
			d.MoveQueue(from, to)
		}
		done.Request.Notes = outcome.Notes
		return nil
	})
	if err != nil {
		return nil, err
	}
	described, err := a.describe(now, group.UUID)
	if err != nil {
		return nil, err
	}
	request := &done.Request
	done.Revision, request.Information = described.Revision, described.Information
	request.ID, request.Group, request.Complete, request.Percent, request.State = uuid.NewString(), group.UUID, true, 100, "Complete"
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests = append(a.requests[max(0, len(a.requests)-maxRequests):], done)
	return done, nil
}

func (a *API) request(r *rest.Request, _ *rest.None) (*updateRequest, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i, done := range a.requests {
		if done.Request.ID != r.PathValue("id") {
			continue
		}
		if r.Method == http.MethodDelete {
			a.requests = slices.Delete(a.requests, i, i+1)
		}
		return done, nil
	}
	return nil, rest.Errorf(http.StatusNotFound, "There is no request %s.", r.PathValue("id"))
}

// Import adds a stored version to a group, with its processors stopped, and returns the new group's UUID. The name may be empty.
func (a *API) Import(r *rest.Request, parent string, from *Information, name string, position *flow.Position) (group string, err error) {
	f := a.service.Now().Flow
	at, err := a.target(f, nil, *from)
	var release *versions.Release
	if at.Commit = from.Version; err == nil {
		release, err = a.control.Fetch(r.Context(), f, at)
	}
	if err != nil {
		return "", withStatus(err)
	}
	_, err = a.service.Edit(r.User.Name, func(d *live.Draft) error {
		if _, err := rest.Find(d.Index, parent, live.Group); err != nil {
			return err
		}
		outcome, err := a.control.Import(d.Flow, release, versions.Placement{
			Parent: parent, Label: name, Position: position, State: flow.Stopped,
			OwnContexts: r.URL.Query().Get("parameterContextHandlingStrategy") == "REPLACE",
		})
		if err == nil {
			group = outcome.Group
		}
		return err
	})
	return group, withStatus(err)
}
