package filesys

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"penstock/component"
)

// Path is a path that may not lead out of Base, not even by a symbolic link.
type Path struct {
	Base string `json:"base"`
	Name string `json:"name"`
}

func (p Path) String() string { return path.Join(p.Base, p.Name) }

// Store is a file system that files are fetched from. It marks its outages.
type Store interface {
	// Open returns ErrBusy for a file that is open for writing.
	Open(p Path) (File, error)
	Exists(p Path) (bool, error)
	// Remove and Move act only on the given version of a file, and return ErrChanged for another.
	// They return ErrBusy if it is too soon to tell. What they did is durable after Sync.
	Remove(p Path, v Version) error
	// Move makes missing directories, and fails with fs.ErrExist if the name is taken and is not to be replaced.
	Move(from Path, v Version, to Path, replace bool) error
	Sync() error
}

// Servers is for a Fetcher whose FlowFiles choose among several file systems.
type Servers interface {
	// ServerOf names the one that has a FlowFile's file. The name holds from run to run.
	ServerOf(f *component.FlowFile) (string, error)
	// Use lends it for some work, or says why it may not be used.
	Use(ctx context.Context, server string, work func(Namespace, Store) error) error
}

// onlyServer has no name.
type onlyServer struct {
	names Namespace
	store Store
}

func (onlyServer) ServerOf(*component.FlowFile) (string, error) { return "", nil }

func (o onlyServer) Use(_ context.Context, _ string, work func(Namespace, Store) error) error {
	return work(o.names, o.store)
}

// ErrChanged says that a file is no longer as it was read.
var ErrChanged = errors.New("it has changed since it was read")

const (
	leave, move, remove          = "None", "Move File", "Delete File"
	rename, overwrite, keepOlder = "Rename", "Replace File", "Keep Existing"

	fetchBatch = 256
	// retryBusy is how soon to look again at files that it was too soon to remove.
	retryBusy = 10 * time.Second
)

// FetchProperties are read by NewFetcher.
var FetchProperties = []component.Property{
	BaseDirectory,
	{
		Key: "completion_strategy", Kind: component.Choice, Default: leave, Choices: []string{leave, move, remove},
		Help: "What becomes of the file once its content is safely stored.",
	},
	{
		Key: "move_destination_directory", Kind: component.Expression,
		Help: "Where `Move File` puts it. It is made if it is missing. Attributes cannot lead out of its fixed part.",
	},
	{
		Key: "move_conflict_strategy", Kind: component.Choice, Default: rename, Choices: []string{rename, overwrite, keepOlder, "Fail"},
		Help: "When the name is taken there: add the FlowFile's `uuid` to the name, replace that file, delete the fetched one, or fail without fetching.",
	},
}

// FetchGuarantee is the note on the page of a processor that has a Fetcher.
const FetchGuarantee = "Guarantee: a file is moved or deleted only after its content is on disk in the flow, and only if it is still as it was read. " +
	"What remains to be done is recorded in the same commit, so the next run finishes it after a crash."

// Fetcher replaces the content of FlowFiles with that of the files that they name.
type Fetcher struct {
	// Refuse routes a FlowFile whose file could not be had.
	Refuse func(s component.Session, f *component.FlowFile, cause error)
	// Describe, if set, adds attributes to one that was fetched.
	Describe func(f *component.FlowFile, url string)

	names                Namespace
	file                 *component.Template
	fence                Fence
	completion, conflict string
	destination          *Place

	// due has the completions of steps that are on disk; deferred has those that must wait until retryAt.
	due, deferred []completion
	retryAt       time.Time
	recovered     bool
}

// NewFetcher reads FetchProperties, and the path from the property key.
func NewFetcher(names Namespace, config *component.Config, key string) (p *Fetcher, err error) {
	p = &Fetcher{names: names, file: config.Template(key), completion: config.Text("completion_strategy"), conflict: config.Text("move_conflict_strategy")}
	prefix, constant := p.file.Prefix()
	if p.fence, err = NewFence(names, config, key, prefix, constant); err != nil {
		return nil, err
	}
	const destination = "move_destination_directory"
	switch given := config.Has(destination); {
	case !given && p.completion == move:
		err = component.Invalid(destination, "is required when completion_strategy is %s", move)
	case given && p.completion != move:
		err = component.Invalid(destination, "has no effect unless completion_strategy is %s", move)
	case given:
		p.destination, err = NewPlace(names, config, destination)
	}
	return p, err
}

// Start asks for a step, in case the last run left something to complete.
func (p *Fetcher) Start(env component.Env) error {
	p.fence.Listed = env.Offered
	env.Wake()
	return nil
}

// Reset follows a step that was not committed.
func (p *Fetcher) Reset() { p.due, p.deferred, p.recovered = nil, nil, false }

// Step completes the files of earlier steps, and fetches a batch. It calls use only if there is work.
func (p *Fetcher) Step(ctx context.Context, s component.Session, use func(work func(Store) error) error) error {
	return p.step(ctx, s, func(work func(Servers) error) error {
		return use(func(store Store) error { return work(onlyServer{p.names, store}) })
	})
}

// StepAcross is Step for files on several servers.
func (p *Fetcher) StepAcross(ctx context.Context, s component.Session, servers Servers) error {
	return p.step(ctx, s, func(work func(Servers) error) error { return work(servers) })
}

func (p *Fetcher) step(ctx context.Context, s component.Session, use func(work func(Servers) error) error) error {
	if err := p.findDue(s); err != nil {
		return err
	}
	batch := s.Take(1)
	if len(batch) == 0 && len(p.due) == 0 {
		return nil
	}
	return use(func(servers Servers) error {
		if err := p.completeDue(ctx, s, servers); err != nil {
			return err
		}
		return p.fetchFrom(ctx, s, servers, batch)
	})
}

// fetchFrom takes one FlowFile at a time, since an empty one says nothing of the size of its file.
func (p *Fetcher) fetchFrom(ctx context.Context, s component.Session, servers Servers, next []*component.FlowFile) error {
	var fetched []completion
	_, bytes := s.Room()
	for count, bytes := 1, min(bytes, BatchBytes); len(next) > 0; count++ {
		f := next[0]
		switch c, err := p.fetch(ctx, s, servers, f); {
		case component.IsOutage(err) || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case err != nil:
			p.Refuse(s, f, err)
		default:
			bytes -= f.Content.Size
			if s.Transfer(f, component.Success); p.completion != leave {
				Remember(s, c.key(), c)
				fetched = append(fetched, c)
			}
		}
		if next = nil; count < fetchBatch && bytes > 0 {
			next = s.Take(1)
		}
	}
	if len(fetched) > 0 {
		s.OnDurable(func() { p.due = append(p.due, fetched...) })
	}
	return nil
}

func (p *Fetcher) fetch(ctx context.Context, s component.Session, servers Servers, f *component.FlowFile) (c completion, err error) {
	if c.Server, err = servers.ServerOf(f); err == nil {
		err = servers.Use(ctx, c.Server, func(names Namespace, store Store) error { return p.read(ctx, s, names, store, f, &c) })
	}
	return c, err
}

func (p *Fetcher) read(ctx context.Context, s component.Session, names Namespace, store Store, f *component.FlowFile, c *completion) error {
	full, err := p.file.Render(f)
	if err == nil {
		full, err = names.Resolve(full)
	}
	if err != nil {
		return err
	}
	fence := p.fence
	fence.names = names
	if c.From.Base, c.From.Name, err = fence.Admit(full); err != nil {
		return err
	}
	if p.completion == move {
		if err := p.planMove(store, f, c); err != nil {
			return err
		}
	}
	file, err := store.Open(c.From)
	var content component.Content
	if err == nil {
		defer file.Close()
		content, err = Import(ctx, s, file)
	}
	if err != nil {
		return fmt.Errorf("fetching %s: %w", full, err)
	}
	c.Version, f.Content = file.Version(), content
	f.Event = component.Event{Kind: component.EventReceive, Detail: names.URL(full)}
	if p.Describe != nil {
		p.Describe(f, f.Event.Detail)
	}
	return nil
}

// Divert sends f to a relationship for one kind of failure, with the cause in error.message.
func Divert(s component.Session, f *component.FlowFile, relationship string, cause error) {
	f.Set(component.AttrErrorMessage, cause.Error())
	f.Penalized = true
	s.Transfer(f, relationship)
}
