package mapcache

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/repo"
)

func signalling(properties, routes string) string {
	return fmt.Sprintf(`
  n:
    type: Notify
    properties: {release_signal_identifier: "${key}", signal_counter_name: "${counter}", signal_counter_delta: "${delta:replaceNull(1)}", attribute_cache_regular_expression: "x.*"}
  w:
    type: Wait
    properties: {%s release_signal_identifier: "${key}", signal_counter_name: "${counter}", target_signal_count: "${target:replaceNull(1)}", releasable_flowfile_count: "${releases:replaceNull(1)}"}
    routes: {success: %s, %s}`, properties, roomy, routes)
}

func TestSignalsRelease(t *testing.T) {
	for name, c := range map[string]struct {
		notices, waiters []file
		released         string
		entries          int64
	}{
		"one for one":          {[]file{"key=a", "key=a"}, numbered(3, "key=a n=#"), "0,2 1,1", 0},
		"only its own key":     {[]file{"key=b"}, []file{"key=a n=0", "key=b n=1"}, "1,1", 0},
		"a target":             {numbered(7, "key=a"), numbered(3, "key=a n=# target=3"), "0,7 1,4", 1},
		"several for one":      {[]file{"key=a"}, numbered(4, "key=a n=# releases=3"), "0,1 1,0 2,0", 0},
		"the total":            {[]file{"key=a counter=x", "key=a counter=y delta=2"}, []file{"key=a n=0 target=3"}, "0,3", 0},
		"a counter":            {[]file{"key=a counter=x delta=5"}, []file{"key=a n=0 counter=y", "key=a n=1 counter=x target=5"}, "1,5", 0},
		"not another's passes": {[]file{"key=a counter=x"}, []file{"key=a n=0 counter=x releases=2", "key=a n=1 counter=y"}, "0,1", 1},
		"a lesser target":      {[]file{"key=a"}, []file{"key=a n=0 target=2", "key=a n=1"}, "1,1", 0},
		"an open gate":         {[]file{"key=a"}, numbered(3, "key=a n=# releases=0"), "0,1 1,1 2,1", 1},
		"a closed gate":        {[]file{"key=a", "key=a delta=0"}, []file{"key=a n=0 releases=0"}, "", 1},
		"no pieces":            {nil, []file{"key=a n=0 target=0"}, "0,", 0},
		"a redelivered notice": {[]file{"key=a at=x", "key=a at=x"}, []file{"key=a n=0 target=2"}, "", 1},
		"and with another key": {[]file{"key=a at=x", "key=b at=x"}, []file{"key=a n=0 at=y", "key=b n=1 at=y", "key=c n=2 at=y"}, "0,1 1,1", 0},
		"a redelivered waiter": {[]file{"key=a", "key=a"}, []file{"key=a n=0 at=x", "key=a n=1 at=x", "key=a n=2"}, "0,2 1,2 2,1", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.feed("n", c.notices...)
			r.once(signalling("", ""))
			r.feed("w", c.waiters...)
			r.once(signalling("", ""))
			r.expect("w/success", c.released, "n", "wait.counter.total")
			if r.count("w")+r.count("w/success") != len(c.waiters) || r.entries() != c.entries {
				t.Fatalf("%d wait, and the cache has %d entries", r.count("w"), r.entries())
			}
		})
	}
}

func TestANoticeThatComesAgainAfterItsSignalWasUsedDoesNotCount(t *testing.T) {
	r := newRig(t)
	r.feed("w", numbered(2, "key=a n=#")...)
	for range 2 {
		r.feed("n", "key=a at=x")
		r.once(signalling("", ""))
		r.reopen()
	}
	r.expect("w/success", "0", "n")
}

func TestAClearedCounterOwesNothing(t *testing.T) {
	r := newRig(t)
	r.feed("w", "key=a n=0 target=2")
	r.feed("n", "key=a delta=3")
	r.once(signalling("", ""))
	r.feed("n", "key=a delta=0", "key=a delta=2")
	r.feed("w", "key=a n=1 target=2")
	r.once(signalling("", ""))
	r.expect("w/success", "0 1", "n")
}

func TestASignalBringsAttributes(t *testing.T) {
	for mode, want := range map[string]string{"keeporiginal": "own,2,,1", "replace": "1,2,,1"} {
		r := newRig(t)
		r.feed("n", "key=a x1=1 x2=2 y=3 counter=c")
		r.feed("w", "key=a x1=own")
		r.once(signalling("attribute_copy_mode: "+mode+",", ""))
		r.expect("w/success", want, "x1", "x2", "y", "wait.counter.c")
	}
}

func TestWhatCannotBeCountedFails(t *testing.T) {
	r := newRig(t)
	r.feed("put", "key=taken content=text")
	r.once(values)
	r.feed("n", "n=0", "key=a delta=x", "key=a x=\xff", "key=taken", "key=a delta=9223372036854775807")
	r.feed("w", "n=0", "key=a target=-1", "key=a releases=x", "key=a wait.start.timestamp=x", "key=taken")
	r.once(signalling("", ""))
	r.expectFailures("n", "comes out blank", "signal_counter_delta", "not valid UTF-8", "is no signal", "beyond 2^53")
	r.expectFailures("w", "comes out blank", "target_signal_count", "releasable_flowfile_count", attrWaitStart, "is no signal")
}

func TestManyWaitersCostNothingAndStarveNone(t *testing.T) {
	const waiters = 12000
	r := newRig(t)
	r.feed("in", numbered(waiters, "key=#")...)
	r.start(signalling("", "wait: w") + "\n  in: {type: UpdateAttribute, routes: {success: w}}")
	r.awaitHeld("in/success", waiters)
	steps := r.status("w").Steps
	r.feed("n", "key=nobody")
	time.Sleep(200 * time.Millisecond)
	r.feed("n", fmt.Sprint("key=", waiters-1))
	r.awaitCount("w/success", 1)
	r.expect("w/success", fmt.Sprint(waiters-1), "key")
	if more := r.status("w").Steps - steps; more > 5 {
		t.Fatalf("%d steps for one signal", more)
	}
}

func TestAGateReleasesInOrder(t *testing.T) {
	r := newRig(t)
	r.start(signalling("", ""))
	files := numbered(9000, "key=gate releases=0 n=#")
	r.feed("w", files[:3000]...)
	r.awaitHeld("w", 3000)
	r.feed("n", "key=gate")
	for some := range slices.Chunk(files[3000:], 100) {
		r.feed("w", some...)
	}
	r.awaitCount("w/success", len(files))
	r.expect("w/success", strings.Join(numbered(len(files), "#"), " "), "n")
	if r.stored("w") != 0 {
		t.Fatal("starts are left in the state")
	}
}

func TestTheRestStayQueuedBeyondMaximumWaiting(t *testing.T) {
	r := newRig(t)
	r.feed("w", numbered(5, "key=#")...)
	r.feed("n", "key=4")
	r.once(signalling("maximum_waiting: 2,", ""))
	r.expect("w/success", "", "key")
	r.feed("n", "key=0", "key=2", "key=3")
	r.once(signalling("maximum_waiting: 2,", ""))
	r.expect("w/success", "0 2 3 4", "key")
}

func TestTheTimeWaitedCountsAcrossRuns(t *testing.T) {
	r := newRig(t)
	r.feed("w", "key=a target=2", "key=dropped")
	r.feed("n", "key=a")
	r.once(signalling("", ""))
	txn := r.store.Worker("test").Begin()
	batch, _ := txn.Take(r.queue("w"), nil, repo.Load{Count: 2, Bytes: 1}, 0)
	txn.Put(batch[0], repo.Destination{Queue: r.queue("w")})
	txn.Put(batch[1], repo.Destination{})
	r.must(txn.Commit())
	r.reopen()
	time.Sleep(310 * time.Millisecond)
	r.once(signalling("expiration_duration: 300 ms,", ""))
	r.expect("w/expired", "a,1", "key", "wait.counter.total")
	if r.stored("w") != 0 {
		t.Fatal("starts are left in the state")
	}

	r.start(signalling("expiration_duration: 50 ms,", ""))
	r.feed("w", "key=b")
	r.awaitCount("w/expired", 2)
}

func TestWaitLeadsElsewhere(t *testing.T) {
	r := newRig(t)
	r.feed("w", "key=a")
	r.once(signalling("wait_mode: keep,", "wait: seen"))
	r.expect("w/wait", "", "key")
	r.once(signalling("", "wait: seen"))
	if stamps := r.values("w/wait", attrWaitStart); len(stamps) != 1 || len(stamps[0]) != 13 {
		t.Fatal(stamps)
	}

	// The FlowFile gives its own signal on each round, and needs three.
	r.feed("w", "key=b target=3 at=x")
	r.start(strings.Replace(signalling("wait_penalty_duration: 5 ms,", "wait: n"), "type: Notify", "type: Notify\n    routes: {success: w}", 1))
	r.awaitCount("w/success", 1)
	r.expect("w/success", "3,", "cache.passes.n", attrWaitStart)
}

func TestInARehearsalWhatStillWaitsExpires(t *testing.T) {
	r := newRig(t)
	r.feed("w", numbered(3000, "key=#")...)
	r.feed("n", "key=7")
	r.build(signalling("", "expired: seen"), engine.Options{Once: true, Rehearsal: true, Patience: time.Minute})
	r.engine.Run(t.Context())
	if r.count("w/success") != 1 || r.count("w/expired") != 2999 {
		t.Fatal(r.count("w/success"), r.count("w/expired"))
	}
}

// Each round cuts the power at a seeded write, and runs on from what the disk then has.
func TestPowerCutsLoseAndRepeatNothing(t *testing.T) {
	const groups, pieces = 40, 5
	flow := signalling("", "") + strings.Replace(detect("d", "concurrent_tasks: 2", ""), "non-duplicate: "+roomy, "non-duplicate: rekey", 1) + `
  rekey: {type: UpdateAttribute, plain: {attributes: {key: "${group}"}}, routes: {success: {to: n, back_pressure: {count: 7}}}}
  sync: {type: Syncer}`
	for seed := range uint64(25) {
		r, random := newRig(t), rand.New(rand.NewPCG(seed, 1))
		for piece := range 2 * pieces {
			r.feed("d", numbered(groups, fmt.Sprint("group=# key=#-", piece%pieces))...)
		}
		r.feed("w", slices.Concat(numbered(groups, fmt.Sprint("key=# n=first target=", pieces)), numbered(groups, fmt.Sprint("key=# n=second target=", pieces)))...)
		for range 3 {
			r.runToPowerCut(strings.Replace(flow, "type: Notify", "type: Notify\n    routes: {success: sync}", 1), random)
		}
		r.once(flow)
		r.expect("w/success", strings.TrimSpace(strings.Repeat("first,5 ", groups)), "n", "wait.counter.total")
		if r.count("d/duplicate") != groups*pieces || r.entries() != groups*pieces {
			t.Fatalf("seed %d: %d duplicates and %d entries", seed, r.count("d/duplicate"), r.entries())
		}
	}
}

func (r *rig) runToPowerCut(flow string, random *rand.Rand) {
	memory, left := r.fs.(*vfs.MemFS), atomic.Int64{}
	var survivor atomic.Pointer[vfs.MemFS]
	r.fs = errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpFileClose && left.Add(-1) == 0 {
			survivor.Store(memory.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random}))
		}
		return nil
	}))
	r.reopen()
	left.Store(1 + random.Int64N(80))
	r.once(flow)
	r.must(r.store.Close())
	r.fs = cmp.Or(survivor.Load(), memory)
	r.open()
}

// syncer has the steps before it reach the disk, as a destination would.
var syncer = &component.Spec{Type: "Syncer", NewProcessor: func(*component.Config) (component.Processor, error) { return syncing{}, nil }}

type syncing struct{}

func (syncing) Process(_ context.Context, s component.Session) error {
	for _, f := range s.Take(batchSize) {
		s.Remove(f)
	}
	return s.Sync(nil)
}
