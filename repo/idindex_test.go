package repo

import (
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

func TestRetentionCoversTheIndex(t *testing.T) {
	fs := vfs.NewMem()
	var sizes []int64
	for range 2 {
		r := open(t, fs, "data")
		txn := r.Worker("test").Begin()
		for n := range uint64(5000) {
			txn.Put(txn.Adopt(component.FlowFile{ID: component.ID{}.Derive("split", n)}), Destination{})
		}
		check(t, txn.Commit())
		check(t, r.Close())
		sizes = append(sizes, diskUse(t, r, r.journal))
	}
	// The pages alone would fit.
	limit := Limit{Age: time.Hour, Size: sizes[1] - 1}
	r, err := Open(t.Context(), "data", Options{FS: fs, Retention: &Retention{Events: limit, Content: limit}})
	check(t, err)
	check(t, r.Close())
	if left := diskUse(t, r, r.journal); left != sizes[1]-sizes[0] {
		t.Fatalf("%d bytes are left of %d", left, sizes)
	}
}

func TestAParkedFlowFileIsListedAfterItsJournalIsRewritten(t *testing.T) {
	fs := vfs.NewMem()
	r := open(t, fs, "data")
	produce(t, r, queueA, make([]string, 5000)...)
	produce(t, r, queueB, "parked")
	consume(t, r, queueA, 5000)
	check(t, r.Close())
	r = open(t, fs, "data")
	defer r.Close()
	r.sweep(Retention{})
	if got := contents(t, r, queueB); len(got) != 1 || diskUse(t, r, r.journal) > 1000 {
		t.Fatalf("%q is listed, in %d bytes", got, diskUse(t, r, r.journal))
	}
}

func TestLookUpsOutlastThePagesThatAreKeptDecoded(t *testing.T) {
	r := open(t, vfs.NewMem(), "data")
	defer r.Close()
	var ids []component.ID
	for range 3 * recentBytes / windowReach / 2 {
		txn := r.Worker("test").Begin()
		ids = append(ids, r.NewID())
		txn.Put(txn.Adopt(component.FlowFile{ID: ids[len(ids)-1]}), Destination{})
		check(t, txn.Commit())
	}
	h, err := r.History(t.Context())
	check(t, err)
	defer h.Close()
	for _, id := range append(ids, ids...) {
		events := 0
		if check(t, h.Find(Subject, id, Span{}, func(*Event) error { events++; return nil })); events != 1 {
			t.Fatalf("%s has %d events", id, events)
		}
	}
	if kept := len(h.recent.byFirst); kept > recentBytes/windowReach {
		t.Errorf("%d pages are kept", kept)
	}
}

func FuzzIndexReading(f *testing.F) {
	f.Add(postings{covered: 9, list: []uint64{1 << 40, 1<<63 | 5}}.encode(), uint64(1<<63))
	f.Fuzz(func(_ *testing.T, data []byte, term uint64) {
		if index, err := indexIn(data, 9); err == nil {
			_, _ = index.granules(term)
		}
	})
}
