package repo

import (
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestSyncCoversAllThatAStepHasSeen(t *testing.T) {
	for _, delivers := range []bool{false, true} {
		fs := vfs.NewCrashableMem()
		r := open(t, fs, "data")
		produce(t, r, queueA, "first")
		w := r.Worker("test")
		w.Delivers = delivers
		txn := w.Begin()
		take(txn, queueA, 1)
		check(t, txn.Sync(nil))
		produce(t, r, queueA, "second")
		take(txn, queueA, 1)
		check(t, txn.Sync(nil))
		other := r.Worker("test").Begin()
		other.SetState("key", []byte("value"))
		check(t, other.Commit())
		txn.State("key")
		check(t, txn.Sync(nil))

		after := open(t, fs.CrashClone(vfs.CrashCloneCfg{}), "data")
		state := after.Worker("test").Begin().State("key")
		if queued := contents(t, after, queueA); !slices.Equal(queued, []string{"first", "second"}) || string(state) != "value" {
			t.Errorf("a power cut left %q and the state %q", queued, state)
		}
		txn.Rollback()
		check(t, after.Close())
		check(t, r.Close())
	}
}
