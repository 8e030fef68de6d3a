// Package live is a flow that is changed while it runs, by the API or in its file.
package live

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/internal/flow"
	"penstock/internal/vault"
	"penstock/repo"
)

// Options say what to open.
type Options struct {
	// Path is the flow file. If there is none, the flow starts empty and the file is created.
	Path, DataDir string
	Registry      *component.Registry
	Overrides     map[string]string
	Log           *slog.Logger
	// Cluster is nil for a node alone. Else the flow starts as First, which is written to Path.
	Cluster Cluster
	First   *Edition
	// Strict refuses to start, or to seed a cluster, with a component that is not valid.
	Strict bool
}

// Snapshot is one version of the flow. Nothing in it may be changed.
type Snapshot struct {
	*Index
	Graph *flow.Graph
	// Number grows with each change. It starts from the clock, so that a revision from before a restart is stale.
	Number int64
	// replaced is closed when there is a later snapshot, or news of the file.
	replaced chan struct{}
	// fileProblems keep the file's present text from being applied.
	fileProblems string
	// revisions are those that another node gave the items.
	revisions map[string]int64
}

// Service is the running flow.
type Service struct {
	options Options
	log     *slog.Logger
	repo    *repo.Repo
	engine  *engine.Engine
	vault   *vault.Vault
	now     atomic.Pointer[Snapshot]

	// editing lets one change through at a time.
	editing   sync.Mutex
	edition   *Edition
	listeners []func(user string, changes []Change)
}

// Unusable is a flow file that cannot be run at all.
type Unusable struct {
	Path     string
	Problems flow.Problems
}

func (u *Unusable) Error() string { return strings.TrimSpace(u.Problems.Format(u.Path)) }

// Open reads the flow and opens the data directory. A component that is not valid is held stopped.
func Open(ctx context.Context, options Options) (*Service, error) {
	s := &Service{options: options, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), vault: vault.At(options.DataDir)}
	if err := s.finishEdit(ctx); err != nil {
		return nil, err
	}
	s.edition = cmp.Or(options.First, &Edition{Number: time.Now().Unix()})
	first, missing, err := s.buildFirst()
	if err != nil {
		return nil, err
	}
	if s.repo, err = repo.Open(ctx, options.DataDir, repo.Options{Log: s.log, Retention: &first.Graph.Retention}); err != nil {
		return nil, err
	}
	running := engine.Options{Log: s.log, Lenient: true}
	if options.Cluster != nil {
		running.Clustered, running.Caches = true, options.Cluster.Caches()
	}
	s.engine = engine.New(first.Graph, s.repo, running)
	switch err = s.engine.Start(); {
	case err == nil && options.Cluster != nil:
		err = errors.Join(s.vault.Put(s.edition.Secrets), s.overwrite(first.Flow.Sources, nil), s.keep(s.edition))
	case err == nil && missing:
		err = s.write(first.Flow.Sources)
	}
	if err != nil {
		return nil, errors.Join(err, s.repo.Close())
	}
	for _, item := range first.Items {
		item.Revision = cmp.Or(s.edition.Revisions[item.UUID], first.Number)
	}
	s.now.Store(first)
	s.reportBlocked(&Snapshot{Index: &Index{}})
	s.reportOrphans()
	return s, nil
}

func (s *Service) buildFirst() (first *Snapshot, missing bool, err error) {
	var model *flow.Flow
	var problems flow.Problems
	if s.options.Cluster != nil {
		model, problems = s.parse(s.edition)
	} else if model, problems, missing, err = readFirst(s.options.Path); err != nil {
		return nil, false, err
	}
	if len(problems) == 0 {
		first, problems = s.build(model, &Snapshot{Number: s.edition.Number - 1}, s.stored(s.edition.Secrets))
	}
	if !s.options.Strict || s.edition.Revisions != nil {
		problems = ofWholeFlow(problems)
	}
	if len(problems) > 0 {
		return nil, false, &Unusable{s.options.Path, problems}
	}
	return first, missing, nil
}

func (s *Service) reportBlocked(before *Snapshot) {
	for _, item := range s.Now().Items {
		if newlyBlocked(before, item) {
			s.log.Warn("is not valid, and is held stopped", "processor", item.Key, "problems", strings.Join(item.Problems, "; "))
		}
	}
}

func (s *Service) build(f *flow.Flow, previous *Snapshot, stored func(string) (string, error)) (*Snapshot, flow.Problems) {
	builder := flow.Builder{Registry: s.options.Registry, Overrides: s.options.Overrides, Stored: stored, Previous: previous.Graph, AllowEmpty: true}
	if s.options.Cluster != nil {
		builder.Cluster = s.options.Cluster.ID()
	}
	graph, problems := builder.Build(f)
	return &Snapshot{Index: NewIndex(f, graph), Graph: graph, Number: previous.Number + 1, replaced: make(chan struct{})}, problems
}

// Run runs the flow, and follows its file, until ctx ends or the repository fails.
func (s *Service) Run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	// The watcher comes first, as processors may use up all that the system allows.
	if watcher, err := fsnotify.NewWatcher(); err != nil {
		s.log.Error("edits of the flow file are seen only at the next change through the API", "error", err)
	} else {
		watching.Go(func() { s.watch(ctx, watcher) })
	}
	s.engine.Run(ctx)
	cancel()
	watching.Wait()
}

// Close follows Run.
func (s *Service) Close() error {
	s.editing.Lock()
	defer s.editing.Unlock()
	return s.repo.Close()
}

// Now is the flow as it runs.
func (s *Service) Now() *Snapshot { return s.now.Load() }

// Changed is closed at the next change of the flow or of FileProblems.
func (s *Service) Changed() <-chan struct{} { return s.Now().replaced }

// FileProblems says, a line for each, why the flow file is not what runs. It is empty if it is.
func (s *Service) FileProblems() string { return s.Now().fileProblems }

// OnChange calls listen after each change, before the next. The user of an edit of the file is FileUser.
func (s *Service) OnChange(listen func(user string, changes []Change)) {
	s.editing.Lock()
	defer s.editing.Unlock()
	s.listeners = append(s.listeners, listen)
}

// Repo is the open data directory.
func (s *Service) Repo() *repo.Repo { return s.repo }

// Engine runs the flow.
func (s *Service) Engine() *engine.Engine { return s.engine }

// Registry has the component types.
func (s *Service) Registry() *component.Registry { return s.options.Registry }

// Options are those given to Open.
func (s *Service) Options() Options { return s.options }

// Vault has the stored secrets.
func (s *Service) Vault() *vault.Vault { return s.vault }

func (s *Service) reportOrphans() {
	for _, q := range s.engine.Orphans() {
		load, _ := q.Load()
		s.log.Warn("the flow no longer has this queue; its FlowFiles are kept until you restore the route, retry them or drop them", "queue", q.ID, "count", load.Count)
	}
}

// publish follows the engine's change.
func (s *Service) publish(user string, next *Snapshot) {
	before := s.Now()
	changes := compare(before, next, s.options.Registry)
	for _, item := range next.Items {
		item.Revision = cmp.Or(next.revisions[item.UUID], item.Revision)
	}
	s.now.Store(next)
	close(before.replaced)
	for _, listen := range s.listeners {
		if len(changes) > 0 {
			listen(user, changes)
		}
	}
}
