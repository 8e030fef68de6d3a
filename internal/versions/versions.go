// Package versions keeps the groups of a flow under version control in git repositories, as NiFi Registry does.
package versions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-git/go-git/v5/plumbing"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/lang/suggest"
	"penstock/internal/live"
)

// Local is the registry that every flow has, unless it declares another of that name.
var Local = flow.Registry{Name: "local", ID: "local", URL: "penstock-versions.git", Comment: "The repository beside the flow file."}

// Refusal says why a request cannot be met. Missing marks one for something that does not exist.
type Refusal struct {
	error
	Missing bool
}

func refuse(format string, args ...any) error { return &Refusal{error: fmt.Errorf(format, args...)} }

func missing(format string, args ...any) error { return &Refusal{fmt.Errorf(format, args...), true} }

var (
	goodName  = regexp.MustCompile(`^[\pL\pN_]([\pL\pN_ .-]*[\pL\pN_])?$`)
	notInName = regexp.MustCompile(`[^\pL\pN_ .-]+`)
)

func checkName(names ...string) error {
	for _, name := range names {
		if !goodName.MatchString(name) || utf8.RuneCountInString(name) > 60 {
			return refuse("%q is no name for a bucket or flow; use up to 60 letters, digits and underscores, with blanks, dots or hyphens between", name)
		}
	}
	return nil
}

// FlowName makes the name of a flow from that of a group.
func FlowName(title string) string {
	return strings.Trim(fmt.Sprintf("%.60s", notInName.ReplaceAllString(title, "-")), " .-")
}

// Control is the version control of one flow file.
type Control struct {
	// Path is the flow file's. The paths of repositories start at its directory.
	Path string
	// Builder validates the flow, and has its types and stored secrets.
	Builder flow.Builder
	// Clustered says that the file is one node's copy, so that what lies beside it is that node's alone.
	Clustered bool

	mu     sync.Mutex
	stores map[flow.Registry]*Store
	// secrets are those of the flow that StateOf last saw, as it is asked about each group in turn.
	secrets   map[string]bool
	secretsOf *flow.Flow
}

// Registries lists those of a flow, with Local.
func Registries(f *flow.Flow) []flow.Registry {
	if slices.ContainsFunc(f.Registries, func(r flow.Registry) bool { return r.Name == Local.Name || r.ID == Local.ID }) {
		return f.Registries
	}
	return append([]flow.Registry{Local}, f.Registries...)
}

// Find returns the registry that has a name; an empty one means Local.
func Find(f *flow.Flow, name string) (flow.Registry, error) {
	var names []string
	for _, r := range Registries(f) {
		if names = append(names, r.Name); r.Name == cmp.Or(name, Local.Name) {
			return r, nil
		}
	}
	return flow.Registry{}, missing("the flow has no registry %q; %s", name, suggest.Hint(name, names))
}

// Branch is the branch of a registry.
func Branch(r flow.Registry) string { return cmp.Or(r.Branch, "main") }

// Store opens the registry of a flow that has a name. It connects to nothing yet.
func (c *Control) Store(f *flow.Flow, name string) (*Store, error) {
	r, err := Find(f, name)
	if err != nil {
		return nil, err
	}
	branch := plumbing.NewBranchReferenceName(Branch(r))
	if branch.Validate() != nil {
		return nil, refuse("registry %s: %q is no name for a branch", r.Name, r.Branch)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	stores := map[flow.Registry]*Store{}
	for _, known := range Registries(f) {
		stores[known] = c.stores[known]
	}
	if c.stores = stores; stores[r] == nil {
		var at repository = &remote{registry: r, branch: branch, stored: c.Builder.Stored}
		if dir := filepath.Clean(r.URL); filepath.IsAbs(dir) {
			at = &disk{dir, branch}
		} else if !r.Remote() && c.Clustered {
			return nil, refuse("registry %s would lie in the data directory of one node, where the others cannot reach it; "+
				"in a cluster, use a registry with the URL of a git server, or with an absolute path that all nodes mount", r.Name)
		} else if !r.Remote() {
			at = &disk{filepath.Join(filepath.Dir(c.Path), dir), branch}
		}
		stores[r] = &Store{Name: r.Name, Branch: Branch(r), repository: at, turn: make(chan struct{}, 1)}
	}
	return stores[r], nil
}

// Release is a stored version, read.
type Release struct {
	*Stored
	// flow has one group, and around it what that needs.
	flow *flow.Flow
}

// Fetch reads a version from one of a flow's registries.
func (c *Control) Fetch(ctx context.Context, f *flow.Flow, at flow.Version) (*Release, error) {
	store, err := c.Store(f, at.Registry)
	if err != nil {
		return nil, err
	}
	stored, err := store.Read(ctx, at)
	if err != nil {
		return nil, err
	}
	model, problems := flow.ParseAlone([]byte(stored.Text))
	if len(problems) > 0 {
		return nil, refuse("version %s cannot be read: %s", Short(stored.Version.Commit), strings.TrimSpace(problems[:1].Format(at.Flow+extension)))
	} else if len(model.Groups) != 1 || len(model.Processors) > 0 {
		return nil, refuse("%s%s must have exactly one group, with all processors in it", at.Flow, extension)
	}
	return &Release{stored, model}, nil
}

// Base reads the version that a group is at.
func (c *Control) Base(ctx context.Context, f *flow.Flow, group *live.Item) (*Release, error) {
	if group.Group.Version == nil {
		return nil, refuse("%s is not under version control", group.Title())
	}
	return c.Fetch(ctx, f, *group.Group.Version)
}

// Commit stores a group as the version after base, whose commit is empty for a new flow. The caller gives the group the result.
func (c *Control) Commit(ctx context.Context, f *flow.Flow, group *live.Item, base flow.Version, note Note) (*flow.Version, error) {
	store, err := c.Store(f, base.Registry)
	if err != nil {
		return nil, err
	}
	base.Registry = store.Name
	base.Commit, err = store.Put(ctx, base, flow.Marshal(c.capture(f, group)), note)
	return &base, err
}

// State is how a group stands to its registry, in NiFi's words.
type State string

// The states.
const (
	UpToDate         State = "UP_TO_DATE"
	Modified         State = "LOCALLY_MODIFIED"
	Stale            State = "STALE"
	ModifiedAndStale State = "LOCALLY_MODIFIED_AND_STALE"
	SyncFailure      State = "SYNC_FAILURE"
)

// StateOf says how a group stands to base, which Base gave with that error.
func (c *Control) StateOf(f *flow.Flow, group *live.Item, base *Release, err error) (state State, explanation string) {
	if err != nil {
		return SyncFailure, err.Error()
	}
	c.mu.Lock()
	if c.secretsOf != f {
		c.secretsOf, c.secrets = f, c.censor(f).secret
	}
	s := &censor{c, maps.Clone(c.secrets)}
	c.mu.Unlock()
	switch modified := len(s.differences(group, base)) > 0; {
	case modified && base.Stale:
		return ModifiedAndStale, "has changes of its own, and the registry has a later version"
	case modified:
		return Modified, "has changes that are not committed"
	case base.Stale:
		return Stale, "the registry has a later version"
	default:
		return UpToDate, "is the latest version"
	}
}

// CheckUnchanged refuses to leave base while a group has changes that would be lost.
func (c *Control) CheckUnchanged(f *flow.Flow, group *live.Item, base *Release) error {
	if len(c.Differences(f, group, base)) > 0 {
		return &Refusal{error: errors.New(group.Title() + " has changes that are not committed; commit or revert them first")}
	}
	return nil
}

func (c *Control) spec(of *flow.Component) *component.Spec {
	spec, _ := c.Builder.Registry.Lookup(of.Type) // nil for a type that is not known
	return spec
}
