package mapcache

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/internal/flow"
	"penstock/processors"
	"penstock/repo"
)

// rig runs flows on the real engine, with a data directory in memory. Every flow has the service cache,
// and a processor named seen that is stopped, so that its queues show what went where.
type rig struct {
	t      *testing.T
	fs     vfs.FS
	store  *repo.Repo
	engine *engine.Engine
	stop   func()
}

const defaultCache = "localhost:4557"

func newRig(t *testing.T) *rig {
	r := &rig{t: t, fs: vfs.NewCrashableMem(), stop: func() {}}
	r.open()
	t.Cleanup(func() {
		r.stop()
		r.must(r.store.Close())
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	var err error
	r.store, err = repo.Open(context.Background(), "data", repo.Options{FS: r.fs})
	r.must(err)
}

func (r *rig) reopen() {
	r.stop()
	r.must(r.store.Close())
	r.open()
}

func (r *rig) build(text string, options engine.Options) {
	r.t.Helper()
	r.stop()
	text = strings.ReplaceAll(text, "properties: {", "properties: {distributed_cache_service: cache, ")
	text = strings.ReplaceAll(strings.ReplaceAll(text, "distributed_cache_service: cache, own: ", "distributed_cache_service: "), "plain: {", "properties: {")
	model, problems := flow.Parse([]byte(`
services:
  cache: {type: MapCacheClientService}
  same: {type: MapCacheClientService, properties: {server_hostname: 127.0.0.1, server_port: 4557}}
  other: {type: MapCacheClientService, properties: {server_port: 4558}}
  brief: {type: MapCacheClientService, properties: {age_off_duration: 1 ms}}
processors:
  seen: {type: LogMessage, state: stopped}` + text))
	if problems != nil {
		r.t.Fatal(problems.Format("flow"))
	}
	graph, problems := flow.Build(model, component.NewRegistry(slices.Concat(Specs, processors.Specs, []*component.Spec{syncer})...), nil)
	if problems != nil {
		r.t.Fatal(problems.Format("flow"))
	}
	r.engine = engine.New(graph, r.store, options)
	r.must(r.engine.Start())
}

// once runs a flow until it comes to rest.
func (r *rig) once(text string) {
	r.t.Helper()
	r.build(text, engine.Options{Once: true, Patience: time.Minute})
	r.engine.Run(r.t.Context())
}

func (r *rig) start(text string) {
	r.t.Helper()
	r.build(text, engine.Options{})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	e := r.engine
	running.Go(func() { e.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
}

// file is a FlowFile with attributes written as in "key=a n=2". The attribute at derives its identity, and content is that.
type file = string

func numbered(count int, format string) (files []file) {
	for i := range count {
		files = append(files, strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return files
}

func (r *rig) feed(processor string, files ...file) {
	r.t.Helper()
	txn := r.store.Worker("test").Begin()
	for _, text := range files {
		f := txn.Adopt(component.NewFlowFile(r.store.NewID()))
		for field := range strings.FieldsSeq(text) {
			switch name, value, _ := strings.Cut(field, "="); name {
			case "at":
				f.ID = component.IDAt("source", value, 0)
			case "content":
				w := txn.NewContent()
				_, _ = w.Write([]byte(value))
				f.Content, _ = w.Finish()
			default:
				f.Set(name, value)
			}
		}
		txn.Put(f, repo.Destination{Queue: r.store.Queue(repo.QueueID{To: processor})})
	}
	r.must(txn.Commit())
	if r.engine != nil {
		r.engine.Nudge()
	}
}

// queue is where "processor/relationship" leads, or the input of "processor".
func (r *rig) queue(place string) *repo.Queue {
	from, relationship, routed := strings.Cut(place, "/")
	if !routed {
		return r.store.Queue(repo.RetryQueue(from))
	}
	for _, q := range r.store.Queues() {
		if q.ID.From == from && q.ID.Relationship == relationship {
			return q
		}
	}
	return r.store.Queue(repo.QueueID{From: from, Relationship: relationship})
}

func (r *rig) count(place string) int {
	load, _ := r.queue(place).Load()
	return int(load.Count)
}

// values has some attributes of each FlowFile at a place, with commas between them.
func (r *rig) values(place string, names ...string) (all []string) {
	r.t.Helper()
	r.must(r.queue(place).Each(func(f *component.FlowFile) error {
		var own []string
		for _, name := range names {
			value := f.Get(name)
			if name == "content" {
				txn := r.store.Worker("test").Begin()
				content, _ := txn.Bytes(f.Content.Claim)
				value = string(content)
				txn.Rollback()
			}
			own = append(own, value)
		}
		all = append(all, strings.Join(own, ","))
		return nil
	}))
	return all
}

func (r *rig) expect(place, want string, names ...string) {
	r.t.Helper()
	if got := strings.Join(r.values(place, names...), " "); got != want {
		r.t.Fatalf("%s of %s:\n got %.300s\nwant %.300s", names, place, got, want)
	}
}

func (r *rig) expectFailures(processor string, causes ...string) {
	r.t.Helper()
	got := r.values(processor+"/failure", component.AttrErrorMessage)
	if !slices.EqualFunc(got, causes, strings.Contains) {
		r.t.Fatalf("%s failed with %q, want %q", processor, got, causes)
	}
}

func (r *rig) await(what string, reached func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !reached(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatal("still waiting for", what)
		}
	}
}

func (r *rig) awaitCount(place string, count int) {
	r.t.Helper()
	r.await(fmt.Sprint(count, " at ", place), func() bool { return r.count(place) == count })
}

func (r *rig) awaitHeld(place string, count int64) {
	r.t.Helper()
	r.await(fmt.Sprint(count, " held at ", place), func() bool { _, held := r.queue(place).Load(); return held.Count == count })
}

func (r *rig) entries() int64 {
	r.t.Helper()
	_, total, err := r.store.Caches().List(r.t.Context(), defaultCache, "", 0)
	r.must(err)
	return total
}

// stored counts what a component has in the repository, whether or not it has aged off.
func (r *rig) stored(owner string) (count int) {
	txn := r.store.Worker(owner).Begin()
	defer txn.Rollback()
	txn.EachState(func(string, []byte) { count++ })
	return count
}

func (r *rig) status(key string) engine.ProcessorStatus {
	all := r.engine.Status().Processors
	return all[slices.IndexFunc(all, func(p engine.ProcessorStatus) bool { return p.Key == key })]
}
