package versioning

import (
	"cmp"
	"net/http"
	"slices"

	"penstock/internal/flow"
	"penstock/internal/server/rest"
	"penstock/internal/versions"
)

type named struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
}

type branchEntity struct {
	Branch named `json:"branch"`
}

type branchesEntity struct {
	Branches []branchEntity `json:"branches"`
}

type bucketEntity struct {
	ID          string      `json:"id"`
	Bucket      named       `json:"bucket"`
	Permissions permissions `json:"permissions"`
}

type bucketsEntity struct {
	Buckets []bucketEntity `json:"buckets"`
}

type versionedFlow struct {
	Registry    string `json:"registryId"`
	Branch      string `json:"branch,omitempty"`
	Bucket      string `json:"bucketId"`
	ID          string `json:"flowId"`
	Name        string `json:"flowName"`
	Description string `json:"description,omitempty"`
	Comments    string `json:"comments,omitempty"`
	Action      string `json:"action,omitempty"`
}

type flowEntity struct {
	Flow versionedFlow `json:"versionedFlow"`
}

type flowsEntity struct {
	Flows []flowEntity `json:"versionedFlows"`
}

type metadata struct {
	Branch    string `json:"branch"`
	Bucket    string `json:"bucketIdentifier"`
	Flow      string `json:"flowIdentifier"`
	Version   string `json:"version"`
	Timestamp int64  `json:"timestamp"`
	Author    string `json:"author"`
	Comments  string `json:"comments"`
}

type metadataEntity struct {
	Registry string   `json:"registryId"`
	Metadata metadata `json:"versionedFlowSnapshotMetadata"`
}

type metadataSet struct {
	Versions []metadataEntity `json:"versionedFlowSnapshotMetadataSet"`
}

// shelf is a registry that a request names.
type shelf struct {
	*versions.Store
	uuid string
}

// shelf takes no branch, or the registry's own.
func (a *API) shelf(f *flow.Flow, id string, branches ...string) (*shelf, error) {
	registry, err := findRegistry(f, id)
	if err != nil {
		return nil, err
	}
	for _, branch := range branches {
		if own := versions.Branch(registry); cmp.Or(branch, own) != own {
			return nil, rest.Errorf(http.StatusBadRequest, "Registry %s is branch %s; add another registry for branch %s.", registry.Name, own, branch)
		}
	}
	store, err := a.control.Store(f, registry.Name)
	return &shelf{store, registryUUID(registry)}, err
}

func onShelf[In, Out any](a *API, pattern string, right rest.Right, summary string, handle func(*rest.Request, *shelf, *In) (Out, error)) rest.Route {
	return route(pattern, right, summary, func(r *rest.Request, in *In) (none Out, _ error) {
		s, err := a.shelf(a.service.Now().Flow, r.PathValue("id"), r.URL.Query().Get("branch"), r.PathValue("branch"), r.PathValue("otherBranch"))
		if err != nil {
			return none, err
		}
		return handle(r, s, in)
	})
}

func (a *API) browseRoutes() []rest.Route {
	const registry, flows = "GET /flow/registries/{id}", "/buckets/{bucket}/flows"
	return []rest.Route{
		onShelf(a, registry+"/branches", rest.View, "Name the branch of a registry", func(_ *rest.Request, s *shelf, _ *rest.None) (branchesEntity, error) {
			return branchesEntity{[]branchEntity{{named{Name: s.Branch}}}}, nil
		}),
		onShelf(a, registry+"/buckets", rest.View, "List the buckets", listBuckets),
		onShelf(a, "POST /penstock/registries/{id}/buckets", rest.Administer, "Add a bucket", func(r *rest.Request, s *shelf, in *bucketEntity) (bucketEntity, error) {
			return describeBucket(r, in.Bucket.Name), s.AddBucket(r.Context(), in.Bucket.Name, r.User.Name)
		}).Created(),
		onShelf(a, registry+flows, rest.View, "List the flows of a bucket", listFlows),
		onShelf(a, registry+flows+"/{flow}/details", rest.View, "Describe a stored flow", flowDetails),
		onShelf(a, registry+flows+"/{flow}/versions", rest.View, "List the versions of a flow, the latest first", listVersions),
		onShelf(a, registry+"/branches/{branch}"+flows+"/{flow}/{version}/diff/branches/{otherBranch}/buckets/{otherBucket}/flows/{otherFlow}/{otherVersion}",
			rest.View, "Compare two versions", a.compareVersions),
	}
}

func describeBucket(r *rest.Request, name string) bucketEntity {
	return bucketEntity{name, named{name, name}, permissions{true, r.User.May(rest.Administer)}}
}

func listBuckets(r *rest.Request, s *shelf, _ *rest.None) (all bucketsEntity, _ error) {
	names, err := s.Buckets(r.Context())
	for _, name := range names {
		all.Buckets = append(all.Buckets, describeBucket(r, name))
	}
	return all, err
}

func (s *shelf) describeFlow(bucket, name string) flowEntity {
	return flowEntity{versionedFlow{Registry: s.uuid, Branch: s.Branch, Bucket: bucket, ID: name, Name: name}}
}

func listFlows(r *rest.Request, s *shelf, _ *rest.None) (flowsEntity, error) {
	names, err := s.Flows(r.Context(), r.PathValue("bucket"))
	all := flowsEntity{[]flowEntity{}}
	for _, name := range names {
		all.Flows = append(all.Flows, s.describeFlow(r.PathValue("bucket"), name))
	}
	return all, err
}

func flowDetails(r *rest.Request, s *shelf, _ *rest.None) (flowEntity, error) {
	entity := s.describeFlow(r.PathValue("bucket"), r.PathValue("flow"))
	commits, err := s.History(r.Context(), entity.Flow.Bucket, entity.Flow.ID)
	for _, commit := range commits {
		entity.Flow.Description = cmp.Or(entity.Flow.Description, commit.Description)
	}
	return entity, err
}

func listVersions(r *rest.Request, s *shelf, _ *rest.None) (metadataSet, error) {
	bucket, name := r.PathValue("bucket"), r.PathValue("flow")
	commits, err := s.History(r.Context(), bucket, name)
	all, at := make([]metadataEntity, len(commits)), int64(0)
	for i, commit := range slices.Backward(commits) {
		// Clients sort by time, which git keeps in seconds and by each writer's clock.
		at = max(at+1, commit.Time.UnixMilli())
		all[i] = metadataEntity{s.uuid, metadata{s.Branch, bucket, name, commit.ID, at, commit.Author, commit.Message}}
	}
	return metadataSet{all}, err
}

func (a *API) compareVersions(r *rest.Request, s *shelf, _ *rest.None) (*comparison, error) {
	fetch := func(bucket, name, version string) (*versions.Release, error) {
		return a.control.Fetch(r.Context(), a.service.Now().Flow, flow.Version{Registry: s.Name, Bucket: r.PathValue(bucket), Flow: r.PathValue(name), Commit: r.PathValue(version)})
	}
	before, err := fetch("bucket", "flow", "version")
	if err != nil {
		return nil, err
	}
	after, err := fetch("otherBucket", "otherFlow", "otherVersion")
	if err != nil {
		return nil, err
	}
	return describeDifferences(a.control.Between(before, after)), nil
}
