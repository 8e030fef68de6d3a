package repo

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"penstock/component"
)

var (
	queueA = QueueID{From: "a", Relationship: "success", To: "b"}
	queueB = QueueID{From: "b", Relationship: "failure"}
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, fs vfs.FS, dir string) *Repo {
	t.Helper()
	r, err := Open(t.Context(), dir, Options{FS: fs})
	check(t, err)
	return r
}

func create(t testing.TB, txn *Txn, to QueueID, content string) {
	t.Helper()
	w := txn.NewContent()
	_, err := io.WriteString(w, content)
	check(t, err)
	f := txn.Adopt(component.NewFlowFile(txn.r.NewID()))
	f.Content, err = w.Finish()
	check(t, err)
	txn.Put(f, Destination{Relationship: to.Relationship, Queue: txn.r.Queue(to)})
}

func produce(t testing.TB, r *Repo, to QueueID, contents ...string) {
	t.Helper()
	txn := r.Worker("test").Begin()
	for _, content := range contents {
		create(t, txn, to, content)
	}
	check(t, txn.Commit())
}

func take(txn *Txn, id QueueID, count int) []*component.FlowFile {
	batch, _ := txn.Take(txn.r.Queue(id), nil, Load{int64(count), math.MaxInt64}, time.Now().UnixNano())
	return batch
}

func consume(t testing.TB, r *Repo, id QueueID, count int) {
	t.Helper()
	txn := r.Worker("test").Begin()
	for _, f := range take(txn, id, count) {
		txn.Put(f, Destination{})
	}
	check(t, txn.Commit())
}

func read(t testing.TB, r *Repo, f *component.FlowFile) string {
	t.Helper()
	in, err := r.OpenContent(f.Content.Claim)
	check(t, err)
	defer in.Close()
	data, err := io.ReadAll(in)
	check(t, err)
	return string(data)
}

func contents(t testing.TB, r *Repo, id QueueID) (all []string) {
	t.Helper()
	check(t, r.Queue(id).Each(func(f *component.FlowFile) error {
		all = append(all, read(t, r, f))
		return nil
	}))
	return all
}

func diskUse(t testing.TB, r *Repo, s *store) (size int64) {
	names, err := r.fs.List(s.dir)
	check(t, err)
	for _, name := range names {
		if info, err := r.fs.Stat(r.fs.PathJoin(s.dir, name)); err == nil {
			size += info.Size()
		}
	}
	return size
}

type model map[QueueID][]string

func (m model) clone() model {
	return model{queueA: slices.Clone(m[queueA]), queueB: slices.Clone(m[queueB])}
}

// After a power cut the queues must be as some commit since the last sync left them.
func TestRandomStepsMatchAModelThroughPowerCuts(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		fs := vfs.NewCrashableMem()
		r := open(t, fs, "data")
		history := []model{{}}
		for step := range 120 {
			now := history[len(history)-1].clone()
			switch action := random.IntN(20); {
			case action < 14:
				if randomStep(t, r, random, now, step) {
					history = append(history, now)
				}
			case action < 16:
				for range seed % 2 * syncsBeforeRedo {
					r.mu.Lock()
					r.countCommit()
					r.mu.Unlock()
					check(t, r.Sync())
				}
				check(t, r.Sync())
				history = []model{now}
			case action < 18:
				r.sweep(Retention{})
			default:
				fs = fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: random.IntN(3) * 50, RNG: random})
				check(t, r.Close())
				r = open(t, fs, "data")
				found := model{queueA: contents(t, r, queueA), queueB: contents(t, r, queueB)}
				if !slices.ContainsFunc(history, func(m model) bool {
					return slices.Equal(m[queueA], found[queueA]) && slices.Equal(m[queueB], found[queueB])
				}) {
					t.Fatalf("seed %d step %d: the queues match no commit since the last sync", seed, step)
				}
				history = []model{found}
			}
		}
		consume(t, r, queueA, math.MaxInt)
		consume(t, r, queueB, math.MaxInt)
		r.sweep(Retention{})
		if content, journal := diskUse(t, r, r.content), diskUse(t, r, r.journal); content+journal != 0 {
			t.Fatalf("seed %d: with empty queues, %d bytes of content and %d of journal remain", seed, content, journal)
		}
		check(t, r.Close())
	}
}

func randomStep(t *testing.T, r *Repo, random *rand.Rand, m model, step int) (committed bool) {
	from, to := queueA, queueB
	if random.IntN(2) == 0 {
		from, to = to, from
	}
	txn := r.Worker("test").Begin()
	want := min(random.IntN(30), len(m[from]))
	batch := take(txn, from, want)
	if len(batch) != want {
		t.Fatalf("took %d of %d", len(batch), want)
	}
	for _, f := range batch {
		data, err := txn.Bytes(f.Content.Claim)
		if check(t, err); string(data) != m[from][0] {
			t.Fatalf("took %.20q, want %.20q", data, m[from][0])
		}
		if m[from] = m[from][1:]; random.IntN(2) == 0 {
			txn.Put(f, Destination{})
			continue
		}
		m[to] = append(m[to], string(data))
		txn.Put(f, Destination{Relationship: to.Relationship, Queue: r.Queue(to)})
	}
	for i := range random.IntN(12) {
		size := []int{0, 1, 1, 10, 100, 8000}[random.IntN(6)]
		if random.IntN(150) == 0 {
			size = packedSize / 4
		}
		content := strings.Repeat(fmt.Sprintf("%d.%d ", step, i), size)
		create(t, txn, to, content)
		m[to] = append(m[to], content)
	}
	if random.IntN(5) == 0 {
		txn.Rollback()
		return false
	}
	check(t, txn.Commit())
	return true
}

func TestALongQueueKeepsItsOrderWithFewPagesInMemory(t *testing.T) {
	r := open(t, vfs.NewMem(), "data")
	defer r.Close()
	const pages = 3*laneWindow + 7
	for i := range pages {
		produce(t, r, queueA, fmt.Sprint(i))
	}
	if listed := len(r.Queue(queueA).lanes[prompt].ready); listed > laneWindow {
		t.Fatalf("%d pages are in memory", listed)
	}
	for i := range pages + 100 {
		if i < 100 {
			produce(t, r, queueA, fmt.Sprint(pages+i))
		}
		txn := r.Worker("test").Begin()
		f := take(txn, queueA, 1)[0]
		if got := read(t, r, f); got != fmt.Sprint(i) {
			t.Fatalf("got %s, want %d", got, i)
		}
		txn.Put(f, Destination{})
		check(t, txn.Commit())
	}
	if _, ready := r.Queue(queueA).NextReady(); ready {
		t.Fatal("the queue should be empty")
	}
}

func TestLargeAttributesComeInSmallBatches(t *testing.T) {
	r := open(t, vfs.NewMem(), "data")
	defer r.Close()
	const count = 80
	for _, id := range []QueueID{queueA, queueB} {
		q, txn := r.Queue(id), r.Worker("test").Begin()
		for i := range count {
			f := txn.Adopt(component.NewFlowFile(r.NewID()))
			f.Set("large", fmt.Sprint(i, strings.Repeat("x", 1<<20)))
			txn.Put(f, Destination{Queue: q})
		}
		check(t, txn.Commit())
		if id == queueB {
			q.SetOrder(func(_, _ *component.FlowFile) int { return 0 })
		}
		for left := count; left > 0; {
			if txn = r.Worker("test").Begin(); id == queueB {
				txn.Arrange(q, 0, 0)
			}
			batch, _ := txn.Take(q, nil, Load{count, 1}, 0)
			if left -= len(batch); len(batch) == 0 || len(batch) > decodedBytes>>20 {
				t.Fatalf("%s gave %d at once", id, len(batch))
			}
			for _, f := range batch {
				txn.Put(f, Destination{})
			}
			check(t, txn.Commit())
		}
	}
}

func TestHeldFlowFilesStayQueuedAndReturnOnRollback(t *testing.T) {
	r := open(t, vfs.NewMem(), "data")
	defer r.Close()
	produce(t, r, queueA, "one", "two", "three")
	worker := r.Worker("test")
	txn := worker.Begin()
	batch := take(txn, queueA, 2)
	ticket := txn.Hold(batch[0])
	txn.Put(batch[1], Destination{})
	check(t, txn.Commit())
	if all, held := r.Queue(queueA).Load(); all != (Load{2, 8}) || held != (Load{1, 3}) {
		t.Fatalf("load %v, held %v", all, held)
	}

	txn = worker.Begin()
	if f, err := txn.Resume(ticket); err != nil || read(t, r, f) != "one" {
		t.Fatalf("resume: %v", err)
	}
	txn.Rollback()
	txn = worker.Begin()
	batch = take(txn, queueA, 10)
	if _, held := r.Queue(queueA).Load(); len(batch) != 2 || read(t, r, batch[0]) != "one" || held.Count != 0 {
		t.Fatalf("%d FlowFiles came back, and %d are held", len(batch), held.Count)
	}
	if err := txn.Commit(); err == nil || !strings.Contains(err.Error(), "neither transferred") {
		t.Fatalf("a commit with FlowFiles in hand gave %v", err)
	}
	txn.Rollback()
}

func TestASmallFlowFileDoesNotPinItsSegment(t *testing.T) {
	fs := vfs.NewMem()
	r := open(t, fs, "data")
	txn := r.Worker("test").Begin()
	for i := range 2000 {
		create(t, txn, queueA, strings.Repeat("x", 5000))
		if i%1000 == 500 {
			create(t, txn, queueB, fmt.Sprint("parked ", i))
		}
	}
	check(t, txn.Commit())
	consume(t, r, queueA, 2000)

	r.sweep(Retention{Content: Limit{time.Hour, 1 << 30}, Events: Limit{time.Hour, 1 << 30}})
	if size := diskUse(t, r, r.content); size < 10_000_000 {
		t.Fatalf("content within the limits was reclaimed: %d bytes are left", size)
	}
	r.sweep(Retention{Content: Limit{time.Nanosecond, 1 << 30}, Events: Limit{time.Hour, 1 << 30}})
	if size := diskUse(t, r, r.content); size > 100 {
		t.Fatalf("%d bytes are left for two small FlowFiles", size)
	}
	check(t, r.Close())
	r = open(t, fs, "data")
	defer r.Close()
	if got := contents(t, r, queueB); !slices.Equal(got, []string{"parked 500", "parked 1500"}) {
		t.Fatalf("got %q", got)
	}
}

func countEvents(t *testing.T, r *Repo) (n int) {
	check(t, r.Events(func(Step, *component.FlowFile) error { n++; return nil }))
	return n
}

func TestProvenanceHasLimitsOfAgeAndSize(t *testing.T) {
	roomy := Limit{time.Hour, 1 << 30}
	for name, limit := range map[string]Limit{"age": {time.Nanosecond, 1 << 30}, "size": {time.Hour, 1}} {
		r := open(t, vfs.NewMem(), "data")
		produce(t, r, queueA, "one", "two")
		consume(t, r, queueA, 2)
		if r.sweep(Retention{roomy, roomy}); countEvents(t, r) != 4 {
			t.Fatalf("%s: %d events within the limits", name, countEvents(t, r))
		}
		if r.sweep(Retention{limit, limit}); countEvents(t, r) != 0 || diskUse(t, r, r.journal)+diskUse(t, r, r.content) != 0 {
			t.Fatalf("%s: events or files remain past the limit", name)
		}
		check(t, r.Close())
	}
}

func TestStateCommitsWithTheStep(t *testing.T) {
	fs := vfs.NewCrashableMem()
	r := open(t, fs, "data")
	txn := r.Worker("a").Begin()
	txn.SetState("position", []byte("1"))
	check(t, txn.Commit())
	txn = r.Worker("a").Begin()
	txn.SetState("position", []byte("2"))
	check(t, txn.Sync(map[string][]byte{"intent": []byte("kept")}))
	txn.Rollback()

	after := open(t, fs.CrashClone(vfs.CrashCloneCfg{}), "data")
	defer after.Close()
	check(t, r.Close())
	var got []string
	after.Worker("a").Begin().EachState(func(key string, value []byte) { got = append(got, key+"="+string(value)) })
	if !slices.Equal(got, []string{"intent=kept", "position=1"}) || after.Worker("ab").Begin().State("position") != nil {
		t.Fatalf("got %q", got)
	}
}

func TestDamagedContentIsDetected(t *testing.T) {
	r := open(t, vfs.Default, t.TempDir())
	defer r.Close()
	produce(t, r, queueA, "precious")
	check(t, os.WriteFile(r.content.path(1), []byte("previous"), 0o600))
	txn := r.Worker("test").Begin()
	defer txn.Rollback()
	claim := take(txn, queueA, 1)[0].Content.Claim
	_, wholeErr := txn.Bytes(claim)
	in, err := txn.Open(claim)
	check(t, err)
	defer in.Close()
	_, streamErr := io.ReadAll(in)
	for _, err := range []error{wholeErr, streamErr} {
		if err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAPowerCutWhileOpeningLosesNothing(t *testing.T) {
	memory, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 2))
	var mu sync.Mutex
	var images []*vfs.MemFS
	disk := errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		for i := 0; i < 8 && op.Kind.ReadOrWrite() == errorfs.OpIsWrite; i++ {
			images = append(images, memory.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: random}))
		}
		return nil
	}))
	r := open(t, disk, "data")
	produce(t, r, queueA, "kept")
	check(t, r.Close())
	first := len(images)
	check(t, open(t, disk, "data").Close())
	for i, image := range images {
		r := open(t, image, "data")
		if got := contents(t, r, queueA); i >= first && !slices.Equal(got, []string{"kept"}) {
			t.Fatalf("image %d has %q", i, got)
		}
		check(t, r.Close())
	}
}

func TestAQueueGoesOnPastADamagedPage(t *testing.T) {
	dir := t.TempDir()
	r := open(t, vfs.Default, dir)
	produce(t, r, queueA, "lost", "too")
	check(t, r.Close())
	r = open(t, vfs.Default, dir)
	defer r.Close()
	produce(t, r, queueA, "whole")
	check(t, os.Truncate(r.journal.path(1), 3))

	txn := r.Worker("test").Begin()
	batch := take(txn, queueA, 10)
	if len(batch) != 1 || read(t, r, batch[0]) != "whole" {
		t.Fatalf("took %d: %v", len(batch), txn.Err())
	}
	txn.Rollback()
	if all, _ := r.Queue(queueA).Load(); all.Count != 3 || r.Queue(queueA).DropDamaged() != 2 {
		t.Fatalf("%d are queued", all.Count)
	}
	if got := contents(t, r, queueA); !slices.Equal(got, []string{"whole"}) {
		t.Fatal(got)
	}
}

func TestDetachedContentNoLongerChangesWithItsFile(t *testing.T) {
	dir := t.TempDir()
	r := open(t, vfs.Default, dir+"/data")
	defer r.Close()
	check(t, os.WriteFile(dir+"/file", []byte("first"), 0o600))
	txn := r.Worker("test").Begin()
	defer txn.Rollback()
	content, detach, _ := txn.Link(dir + "/file")
	check(t, detach())
	check(t, os.WriteFile(dir+"/file", []byte("other"), 0o600))
	if got := read(t, r, &component.FlowFile{Content: content}); got != "first" {
		t.Fatal(got)
	}
}

func TestDirectoriesThatAreRefused(t *testing.T) {
	refused := func(dir, reason string) {
		t.Helper()
		before, _ := os.ReadDir(dir)
		_, err := Open(t.Context(), dir, Options{})
		if after, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), reason) || len(after) != len(before) {
			t.Fatalf("got %v, and %d files became %d", err, len(before), len(after))
		}
	}
	dir := t.TempDir()
	r := open(t, vfs.Default, dir)
	refused(dir, "in use")
	check(t, r.Close())

	dir = t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o600))
	refused(dir, "not a Penstock data directory")

	dir = t.TempDir()
	newer := fmt.Appendf(nil, formatText, FormatVersion+1)
	check(t, os.WriteFile(filepath.Join(dir, formatFile), newer, 0o600))
	refused(dir, "newer")
	if after, _ := os.ReadFile(filepath.Join(dir, formatFile)); !bytes.Equal(after, newer) {
		t.Fatal("the version was changed")
	}
}
