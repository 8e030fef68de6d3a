package repo

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"penstock/component"
)

// cutWhileBusy returns what a power cut leaves of a directory that needs its redo log, and the queued contents.
func cutWhileBusy(t *testing.T) (*vfs.MemFS, []string) {
	memory := vfs.NewCrashableMem()
	r := open(t, memory, "data")
	defer r.Close()
	queued := busy(t, r, 2*syncsBeforeRedo)
	return memory.CrashClone(vfs.CrashCloneCfg{}), queued
}

func expectHealthy(t *testing.T, disk vfs.FS, queued []string) {
	t.Helper()
	r := open(t, disk, "data")
	defer r.Close()
	if found := contents(t, r, queueA); !slices.Equal(found, queued) || len(r.reported) > 0 {
		t.Fatalf("found %.20q and %v", found, r.reported)
	}
}

func TestOthersCanReadNoDataInADirectoryThatIsOpenToThem(t *testing.T) {
	dir := t.TempDir()
	expectPrivate := func() {
		entries, err := os.ReadDir(dir)
		check(t, err)
		for _, entry := range entries {
			info, err := entry.Info()
			if check(t, err); info.Mode()&0o077 != 0 && !slices.Contains([]string{formatFile, lockFile, "reserve"}, entry.Name()) {
				t.Errorf("%s has mode %s", entry.Name(), info.Mode())
			}
		}
	}
	r := open(t, vfs.Default, dir)
	busy(t, r, syncsBeforeRedo+1)
	expectPrivate()
	check(t, errors.Join(r.Close(), os.RemoveAll(filepath.Join(dir, metaDir)), os.RemoveAll(filepath.Join(dir, copiesDir))))
	_, err := Repair(t.Context(), dir, Options{}, false)
	check(t, err)
	expectPrivate()
}

func TestCopiesOfALaterRunDoNotOverruleARestoredBackup(t *testing.T) {
	disk := vfs.NewMem()
	r := open(t, disk, "data")
	produce(t, r, queueA, "in the backup")
	check(t, r.Close())
	_, err := vfs.Clone(disk, disk, "data", "backup")
	check(t, err)
	r = open(t, disk, "data")
	consume(t, r, queueA, 1)
	check(t, r.Close())
	for _, name := range []string{metaDir, "content", "journal"} {
		check(t, errors.Join(disk.RemoveAll("data/"+name), disk.Rename("backup/"+name, "data/"+name)))
	}

	if _, err := Repair(t.Context(), "data", Options{FS: disk}, false); err == nil || !strings.Contains(err.Error(), "different times") {
		t.Fatalf("got %v", err)
	}
	check(t, disk.RemoveAll("data/"+copiesDir))
	expectHealthy(t, disk, []string{"in the backup"})
}

func TestAnErrorThatSaysNothingOfTheDataIsNotDamage(t *testing.T) {
	for name, refuse := range map[string]func(errorfs.Op) error{
		"a failed sync": func(op errorfs.Op) error {
			if op.Kind == errorfs.OpFileSync && strings.HasPrefix(op.Path, "data/content/") {
				return &fs.PathError{Op: "sync", Path: op.Path, Err: syscall.EIO}
			}
			return nil
		},
		"a file of another user": func(op errorfs.Op) error {
			if op.Kind == errorfs.OpOpen && strings.HasSuffix(op.Path, ".log") {
				return &fs.PathError{Op: "open", Path: op.Path, Err: syscall.EACCES}
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			disk, queued := cutWhileBusy(t)
			if name == "a file of another user" {
				expectHealthy(t, disk, queued) // which leaves seals
			}
			repaired, err := Repair(t.Context(), "data", Options{FS: errorfs.Wrap(disk, errorfs.InjectorFunc(refuse))}, false)
			if err == nil || errors.Is(err, errNeedsRepair) || len(repaired.Damage) > 0 {
				t.Errorf("got %v and %v", err, repaired.Damage)
			}
			expectHealthy(t, disk, queued)
		})
	}
}

func TestReplayOnAFullDiskUsesTheReserve(t *testing.T) {
	disk, queued := cutWhileBusy(t)
	var refusals atomic.Int64
	expectHealthy(t, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind != errorfs.OpFileWriteAt || !strings.HasPrefix(op.Path, "data/content/") {
			return nil
		} else if _, spent := disk.Stat("data/reserve"); spent != nil {
			return nil
		} else if refusals.Add(1) > 3 {
			return errors.New("the reserve is never given up")
		}
		return syscall.ENOSPC
	})), queued)
}

func TestACopyWhoseFileNeverReachedTheDiskIsRemoved(t *testing.T) {
	disk, queued := cutWhileBusy(t)
	const orphan = "data/copies/marker.manifest.000009.MANIFEST-000999" + copySuffix
	check(t, errors.Join(disk.RemoveAll("data/copies"), disk.MkdirAll("data/copies", 0o700), syncPath(disk.Create(orphan, category))))
	expectHealthy(t, disk, queued)
	if _, err := disk.Stat(orphan); err == nil {
		t.Fatal("it is still there")
	}
}

func TestTheLastSyncStartsNoRedoLog(t *testing.T) {
	disk := vfs.NewMem()
	r := open(t, disk, "data")
	busy(t, r, syncsBeforeRedo-1)
	produce(t, r, queueA, "last")
	check(t, r.Close())
	if _, err := disk.Stat(r.redoPath()); err == nil {
		t.Error("the log outlived the run")
	}
}

var rounds = flag.Int("kill-rounds", 25, "how many runs are killed before a power cut")

// unlocked lets a run start beside one that stands still for good.
type unlocked struct{ vfs.FS }

func (unlocked) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// A killed run leaves unsynced writes, which the next one sees and a power cut may still take.
func TestAPowerCutSoonAfterAKillLosesNothing(t *testing.T) {
	for round := range uint64(*rounds) {
		random, memory := rand.New(rand.NewPCG(*seed, round)), vfs.NewCrashableMem()
		var acknowledged, writes atomic.Int64
		writes.Store(1 + random.Int64N(400))
		killed := make(chan struct{})
		mortal := errorfs.Wrap(unlocked{memory}, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsRead {
				return nil
			}
			if left := writes.Add(-1); left == 0 {
				close(killed)
			} else if left > 0 {
				return nil
			}
			select {}
		}))
		go func() {
			r, err := Open(t.Context(), "data", Options{FS: mortal})
			for i := int64(1); err == nil; i++ {
				txn := r.Worker("test").Begin()
				create(t, txn, queueA, fmt.Sprint(i))
				txn.SetState("count", fmt.Append(nil, i))
				txn.SetState("filler", make([]byte, []int{1, 40_000, 9, 90_000, 5000, 1, 300_000}[i%7]))
				if err = errors.Join(txn.Commit(), r.Sync()); err == nil {
					acknowledged.Store(i)
				}
			}
		}()
		<-killed
		time.Sleep(time.Millisecond) // for writes that had begun
		least := int(acknowledged.Load())

		var restartWrites atomic.Int64
		restartWrites.Store(1 + random.Int64N(110))
		disk, left := cutAt(memory, &restartWrites, random)
		expect := func(disk vfs.FS) {
			r := open(t, unlocked{disk}, "data")
			defer r.Close()
			found, count := contents(t, r, queueA), r.Worker("test").Begin().State("count")
			if len(found) < least || len(found) > 0 && string(count) != fmt.Sprint(len(found)) || len(r.reported) > 0 {
				t.Fatalf("round %d: %d were acknowledged, %d are queued and %s counted; %v", round, least, len(found), count, r.reported)
			}
		}
		if expect(disk); left.Load() != nil {
			expect(left.Load())
		}
	}
}

func TestAClearedCacheStaysClearThroughAReplay(t *testing.T) {
	memory := vfs.NewCrashableMem()
	r := open(t, memory, "data")
	defer r.Close()
	store := func(key string) {
		txn, entries := r.Worker("test").Begin(), []component.CacheEntry{{Key: key}}
		step := r.Caches().Step("seen", txn)
		check(t, step.Update(t.Context(), entries, func() { entries[0].Found, entries[0].Changed = true, true }))
		check(t, errors.Join(txn.Commit(), r.Sync()))
		step.End(true)
	}
	busy(t, r, syncsBeforeRedo)
	store("before")
	check(t, r.Caches().Clear(t.Context(), "seen", ""))
	store("after")

	after := open(t, memory.CrashClone(vfs.CrashCloneCfg{}), "data")
	defer after.Close()
	if entries, _, err := after.Caches().List(t.Context(), "seen", "", 10); err != nil || len(entries) != 1 || entries[0].Key != "after" {
		t.Fatal(entries, err)
	}
}

func TestALogThatIsGoneWithItsCopyIsMissed(t *testing.T) {
	disk := vfs.NewMem()
	r := open(t, disk, "data")
	produce(t, r, queueA, "precious")
	check(t, r.Close())
	for _, path := range filesBelow(disk, "data") {
		if strings.Contains(path, ".log") {
			check(t, disk.Remove(path))
		}
	}
	if _, err := Open(t.Context(), "data", Options{FS: disk}); !errors.Is(err, errNeedsRepair) {
		t.Fatalf("got %v", err)
	}
	if after, report := repairFully(t, disk); !slices.Equal(after, []string{"precious"}) {
		t.Fatalf("%q came of %s", after, report)
	}
}

func TestARebuildThatAPowerCutEndsCanBeRunAgain(t *testing.T) {
	memory, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(*seed, 0))
	r := open(t, memory, "data")
	txn := r.Worker("test").Begin()
	txn.SetState("position", []byte("1"))
	check(t, errors.Join(txn.Commit(), r.Close()))
	r = open(t, memory, "data")
	queued := busy(t, r, 3)
	check(t, r.Close())
	for _, path := range filesBelow(memory, "data") {
		if strings.Contains(path, ".log") {
			check(t, errors.Join(memory.Remove(path), syncPath(memory.OpenDir(memory.PathDir(path)))))
		}
	}
	for n := int64(1); ; n++ {
		var writes atomic.Int64
		writes.Store(n)
		disk, left := cutAt(image{fs: memory}.clone(), &writes, random)
		_, err := Repair(t.Context(), "data", Options{FS: disk}, false)
		if check(t, err); left.Load() == nil {
			return
		}
		after, report := repairFully(t, left.Load())
		r := open(t, left.Load(), "data")
		position := r.Worker("test").Begin().State("position")
		if check(t, r.Close()); !slices.Equal(after, queued) || string(position) != "1" {
			t.Errorf("after a cut at write %d, %q and position %q came of %s", n, after, position, report)
		}
	}
}

func TestCopiesOfLargeTablesGiveWayOnAFullDisk(t *testing.T) {
	memory := vfs.NewCrashableMem()
	var hog atomic.Pointer[string]
	r := open(t, errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if path := hog.Load(); path != nil && op.Kind == errorfs.OpFileWrite && strings.HasSuffix(op.Path, ".sst") {
			if _, err := memory.Stat(*path); err == nil {
				return syscall.ENOSPC
			}
		}
		return nil
	})), "data")
	queued := busy(t, r, 1)
	txn := r.Worker("test").Begin()
	txn.SetState("large", make([]byte, worthShedding))
	check(t, errors.Join(txn.Commit(), r.Sync(), r.db.Flush()))
	for _, path := range filesBelow(memory, "data/copies") {
		if info, err := memory.Stat(path); err == nil && info.Size() > worthShedding && strings.Contains(path, ".sst") {
			hog.Store(&path)
		}
	}
	queued = append(queued, busy(t, r, 1)...)
	flushed, err := r.db.AsyncFlush()
	check(t, err)
	select {
	case <-flushed:
	case <-time.After(20 * time.Second):
		t.Fatal("Pebble still waits for room")
	}
	if _, err := memory.Stat(*hog.Load()); err == nil {
		t.Error("the disk was never full")
	}
	expectHealthy(t, memory.CrashClone(vfs.CrashCloneCfg{}), queued)
	check(t, r.Close())
}

// Pebble removes the logs that it has replayed on another goroutine, which here comes first.
func TestAKillBeforePebbleStartsItsLogIsNoDamage(t *testing.T) {
	memory := vfs.NewCrashableMem()
	r := open(t, memory, "data")
	produce(t, r, queueA, "kept")
	check(t, r.Close())

	var killed *vfs.MemFS
	r = open(t, errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpCreate && isLog(op.Path) && killed == nil {
			names, _ := memory.List("data/meta")
			for _, name := range names {
				if isLog(name) {
					check(t, orderedFS{memory}.Remove("data/meta/"+name))
					_ = memory.Remove(r.copyPath(name))
				}
			}
			check(t, syncPath(memory.OpenDir("data/meta")))
			killed = memory.CrashClone(vfs.CrashCloneCfg{})
		}
		return nil
	})), "data")
	check(t, r.Close())

	r = open(t, killed, "data")
	if found := contents(t, r, queueA); !slices.Equal(found, []string{"kept"}) {
		t.Fatalf("found %q", found)
	}
	check(t, r.Close())
}
