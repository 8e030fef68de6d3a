package repo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// busy returns the contents that it queues to bring the redo log into use.
func busy(t *testing.T, r *Repo, count int) (queued []string) {
	for i := range count {
		queued = append(queued, fmt.Sprint("message ", i, "."))
		produce(t, r, queueA, queued[i])
		check(t, r.Sync())
	}
	return queued
}

func TestASmallSyncIsOneWriteInPlace(t *testing.T) {
	var syncs atomic.Int64
	fs := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData {
			syncs.Add(1)
		}
		return nil
	}))
	r := open(t, fs, "data")
	busy(t, r, syncsBeforeRedo)
	syncs.Store(0)
	if busy(t, r, 100); syncs.Load() != 100 {
		t.Errorf("100 syncs took %d of the disk's", syncs.Load())
	}
	check(t, r.Close())
	if _, err := fs.Stat(r.redoPath()); err == nil {
		t.Error("the log outlived the run")
	}
}

// cutAt returns a file system and what a power cut before its nth write would leave of it, if there was one.
func cutAt(memory *vfs.MemFS, n *atomic.Int64, random *rand.Rand) (vfs.FS, *atomic.Pointer[vfs.MemFS]) {
	var left atomic.Pointer[vfs.MemFS]
	return errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && n.Add(-1) == 0 {
			left.Store(memory.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: random.IntN(3) * 50, RNG: random}))
		}
		return nil
	})), &left
}

// The cuts fall inside syncs, checkpoints, sweeps and the replay itself.
func TestNoPowerCutTakesWhatTheRedoLogAcknowledged(t *testing.T) {
	content := func(i int) string {
		return strings.Repeat(fmt.Sprint(i, " "), []int{1, 300, 20_000, 9, 90_000, 15_000, 70}[i%7])
	}
	random := rand.New(rand.NewPCG(3, 4))
	var writes atomic.Int64
	fs, left := cutAt(vfs.NewCrashableMem(), &writes, random)
	r := open(t, fs, "data")
	laps, cuts := map[uint64]bool{}, 0
	for i := range 150 {
		writes.Store(1 + random.Int64N(12))
		if produce(t, r, queueA, content(i)); i >= 5 {
			consume(t, r, queueA, 1)
		}
		if check(t, r.Sync()); i%20 == 19 {
			writes.Store(1 + random.Int64N(12))
			r.sweep(Retention{})
		}
		writes.Store(0)
		laps[r.redo.lap], r.redo.limit = true, redoGrowth
		crashed := left.Swap(nil)
		for again := i%2 == 0; crashed != nil; again, cuts = false, cuts+1 {
			var log bytes.Buffer
			var replayWrites atomic.Int64
			if again {
				replayWrites.Store(15 + random.Int64N(50))
			}
			fs, left := cutAt(crashed, &replayWrites, random)
			after, err := Open(t.Context(), "data", Options{FS: fs, Log: slog.New(slog.NewTextHandler(&log, nil))})
			check(t, err)
			found := contents(t, after, queueA)
			for synced := max(0, i-4); synced < i; synced++ {
				if !slices.Contains(found, content(synced)) {
					t.Fatalf("step %d: content %d is lost", i, synced)
				}
			}
			if check(t, after.Close()); strings.Contains(log.String(), "ERROR") {
				t.Fatalf("step %d: a crash was taken for damage: %s", i, &log)
			}
			crashed = left.Load()
		}
	}
	if check(t, r.Close()); cuts < 50 || len(laps) < syncsBeforeRedo+5 {
		t.Fatalf("only %d cuts in %d laps", cuts, len(laps))
	}
}

func TestADamagedRedoRecordIsReportedAndTheOthersReplayed(t *testing.T) {
	fs := vfs.NewCrashableMem()
	r := open(t, fs, "data")
	queued := busy(t, r, 20)
	fs = fs.CrashClone(vfs.CrashCloneCfg{})
	check(t, r.Close())

	file, err := fs.OpenReadWrite(r.redoPath(), category)
	check(t, err)
	data, err := io.ReadAll(file)
	check(t, err)
	_, err = file.WriteAt([]byte("M"), int64(bytes.Index(data, []byte(queued[10]))))
	check(t, err)
	check(t, file.Close())

	var log bytes.Buffer
	r, err = Open(t.Context(), "data", Options{FS: fs, Log: slog.New(slog.NewTextHandler(&log, nil))})
	check(t, err)
	if found := contents(t, r, queueA); !slices.Equal(found, slices.Delete(queued, 10, 11)) || !strings.Contains(log.String(), "redo log is damaged") {
		t.Fatalf("found %q, and the log says %q", found, &log)
	}
	check(t, r.Close())
}

func TestAFailedSyncOfTheRedoLogAcknowledgesNothing(t *testing.T) {
	var broken atomic.Bool
	r := open(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && broken.Load() {
			return syscall.EIO
		}
		return nil
	})), "data")
	busy(t, r, syncsBeforeRedo+1)
	broken.Store(true)
	if produce(t, r, queueA, "last"); !errors.Is(r.Sync(), syscall.EIO) {
		t.Fatal(r.Sync())
	}
}
