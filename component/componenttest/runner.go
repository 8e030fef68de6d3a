// Package componenttest runs a processor in memory: enqueue, run, then look at each relationship.
package componenttest

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"penstock/component"
)

// Properties are settings by key. A value is a string, a map[string]string for
// a Map property, Properties for one with Fields, or an instance made by Service.
type Properties map[string]any

// Result is a FlowFile that reached a relationship.
type Result struct {
	component.FlowFile
	Data string
}

// Runner drives one processor.
type Runner struct {
	// BatchSize, when set, limits what one Take returns.
	BatchSize int
	// Reports collects what the processor told the operator.
	Reports []error

	t             testing.TB
	spec          *component.Spec
	config        *component.Config
	polled        bool
	processor     component.Processor
	relationships []component.Relationship
	queue         []component.FlowFile
	held          map[component.Ticket]component.FlowFile
	contents      [][]byte
	state         map[string][]byte
	cache         map[cacheKey]component.CacheEntry
	results       map[string][]Result
}

func (properties Properties) settings() (settings []component.Setting) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		setting := component.Setting{Key: key, Value: key}
		switch value := properties[key].(type) {
		case string:
			setting.Value = value
		case Properties:
			setting.Value, setting.Entries = "", value.settings()
		case map[string]string:
			setting.Value = ""
			for _, name := range slices.Sorted(maps.Keys(value)) {
				setting.Entries = append(setting.Entries, component.Setting{Key: name, Value: value[name]})
			}
		}
		settings = append(settings, setting)
	}
	return settings
}

// find returns the value of a key, at any depth.
func (properties Properties) find(key string) any {
	found := properties[key]
	for _, value := range properties {
		if nested, ok := value.(Properties); ok && found == nil {
			found = nested.find(key)
		}
	}
	return found
}

// Configure validates properties as a flow file's are.
func Configure(spec *component.Spec, properties Properties) (*component.Config, error) {
	config, problems := spec.Configure(properties.settings(), func(name, _ string) (any, error) { return properties.find(name), nil })
	var err error
	for _, problem := range problems {
		err = errors.Join(err, problem)
	}
	return config, err
}

// Service builds a service.
func Service(t testing.TB, spec *component.Spec, properties Properties) any {
	t.Helper()
	config, err := Configure(spec, properties)
	must(t, err)
	service, err := spec.NewService(config)
	must(t, err)
	return service
}

// New builds and starts a processor, as `penstock run --once` would.
func New(t testing.TB, spec *component.Spec, properties Properties) *Runner {
	t.Helper()
	return newRunner(t, spec, properties, spec.Source && spec.Poll != "")
}

// NewPolled is New for a processor that could take input but has no incoming route. Each Run is one poll.
func NewPolled(t testing.TB, spec *component.Spec, properties Properties) *Runner {
	t.Helper()
	return newRunner(t, spec, properties, true)
}

func newRunner(t testing.TB, spec *component.Spec, properties Properties, polled bool) *Runner {
	t.Helper()
	config, err := Configure(spec, properties)
	must(t, err)
	r := &Runner{
		t: t, spec: spec, config: config, polled: polled, relationships: config.Relationships(),
		held: map[component.Ticket]component.FlowFile{}, state: map[string][]byte{}, results: map[string][]Result{},
		cache: map[cacheKey]component.CacheEntry{},
	}
	r.Restart()
	t.Cleanup(r.stop)
	return r
}

// offers makes the runners of one test count as one flow.
var offers sync.Map

type offer struct {
	test testing.TB
	what string
}

// Restart replaces the processor with a new one, as the next run would. Its queue and state stay.
func (r *Runner) Restart() {
	r.t.Helper()
	r.stop()
	r.processor = nil
	r.releaseHeld()
	processor, err := r.config.Build()
	must(r.t, err)
	if offerer, ok := processor.(component.Offerer); ok {
		for _, what := range offerer.Offers() {
			offers.Store(offer{r.t, what}, true)
		}
	}
	if starter, ok := processor.(component.Starter); ok {
		dir := r.t.TempDir()
		must(r.t, starter.Start(component.Env{
			Log: slog.New(slog.DiscardHandler), ID: r.spec.Type, DataDir: dir, ScratchDir: dir,
			SQLMemory: 256 << 20, Once: true, Polled: r.polled, Wake: func() {}, Full: func() bool { return false },
			Fate:       func(*component.FlowFile, string) component.Fate { return component.Routed },
			Offered:    func(what string) bool { _, made := offers.Load(offer{r.t, what}); return made },
			WatchCache: func(string, func([]string)) func() { return func() {} },
		}))
	}
	r.processor = processor
}

// Inherit takes over the state of another runner, as a processor does whose settings have changed.
func (r *Runner) Inherit(from *Runner) { r.state = maps.Clone(from.state) }

func (r *Runner) stop() {
	if stopper, ok := r.processor.(component.Stopper); ok {
		stopper.Stop()
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Enqueue adds a FlowFile. Attributes alternate between name and value.
func (r *Runner) Enqueue(data string, attributes ...string) {
	f := component.NewFlowFile(r.newID())
	for pair := range slices.Chunk(attributes, 2) {
		f.Set(pair[0], pair[1])
	}
	r.Forward(Result{FlowFile: f, Data: data})
}

// Forward adds the results of another processor, with the schemas they carry.
func (r *Runner) Forward(results ...Result) {
	for _, result := range results {
		f := result.FlowFile
		f.Content.Claim, f.Event = r.store([]byte(result.Data)), component.Event{}
		r.queue = append(r.queue, f)
	}
}

// Run steps until the processor has nothing to do. A failed step fails the test.
func (r *Runner) Run() {
	r.t.Helper()
	must(r.t, r.TryRun())
}

// TryRun is Run, but returns the error of a step, which is rolled back.
func (r *Runner) TryRun() error {
	for {
		if worked, err := r.step(false); err != nil || !worked {
			return err
		}
	}
}

// Drain runs, and then tells the processor that no more input will come.
func (r *Runner) Drain() {
	r.t.Helper()
	r.Run()
	_, err := r.step(true)
	must(r.t, err)
}

// Collect returns what reached a relationship since it was last collected.
func (r *Runner) Collect(relationship string) []Result {
	results := r.results[relationship]
	delete(r.results, relationship)
	return results
}

// Expect collects a relationship and fails the test unless it has these contents, in order.
func (r *Runner) Expect(relationship string, contents ...string) []Result {
	r.t.Helper()
	results := r.Collect(relationship)
	var got []string
	for _, result := range results {
		got = append(got, result.Data)
	}
	if !slices.Equal(got, contents) {
		for _, failed := range r.results[component.Failure] {
			r.t.Log("failure:", failed.Get(component.AttrErrorMessage))
		}
		r.t.Fatalf("%s:\n got %q\nwant %q", relationship, got, contents)
	}
	return results
}

func (r *Runner) step(draining bool) (worked bool, err error) {
	s := &session{
		Runner: r, draining: draining, open: map[component.ID]int{}, routed: map[string][]Result{},
		nowHeld: maps.Clone(r.held), newState: maps.Clone(r.state), newCache: maps.Clone(r.cache),
	}
	err = errors.Join(r.processor.Process(r.t.Context(), s), s.misuse)
	if err == nil && len(s.open) > 0 {
		err = fmt.Errorf("%d FlowFiles were neither transferred, removed nor held", len(s.open))
	}
	if err != nil {
		r.releaseHeld()
		return false, err
	}
	r.queue, r.held, r.state, r.cache = r.queue[s.taken:], s.nowHeld, s.newState, s.newCache
	for relationship, results := range s.routed {
		r.results[relationship] = append(r.results[relationship], results...)
	}
	for _, f := range s.onDurable {
		f()
	}
	time.Sleep(s.pause)
	return s.pause > 0 || s.goOn && r.polled || s.worked && !r.polled, nil
}

func (r *Runner) releaseHeld() {
	r.queue = append(slices.Collect(maps.Values(r.held)), r.queue...)
	slices.SortStableFunc(r.queue, func(a, b component.FlowFile) int { return int(a.Content.Segment) - int(b.Content.Segment) })
	clear(r.held)
	if resetter, ok := r.processor.(component.Resetter); ok {
		resetter.Reset()
	}
}

// serial is shared, as FlowFiles pass from one Runner to another.
var serial atomic.Uint64

func (r *Runner) newID() component.ID {
	return component.ID{Origin: 1, Serial: serial.Add(1)}
}
