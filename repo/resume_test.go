package repo

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

func TestFlowFilesAreResumedUnchangedInAnyOrder(t *testing.T) {
	r, random := open(t, vfs.NewMem(), "data"), rand.New(rand.NewPCG(1, 2))
	defer r.Close()
	const pages, each = 3 * decodedPages, 50
	for page := range pages {
		txn := r.Worker("source").Begin()
		for i := range each {
			create(t, txn, queueA, fmt.Sprint(page, "/", i))
		}
		check(t, txn.Commit())
	}
	worker := r.Worker("test")
	txn := worker.Begin()
	describe := func(f *component.FlowFile) string {
		content, err := txn.Bytes(f.Content.Claim)
		return fmt.Sprint(f.ID, f.Born, f.Content, f.Attributes.All(), string(content), err)
	}
	var tickets []component.Ticket
	var want []string
	for _, f := range take(txn, queueA, pages*each) {
		want, tickets = append(want, describe(f)), append(tickets, txn.Hold(f))
	}
	check(t, txn.Commit())
	txn = worker.Begin()
	defer txn.Rollback()
	cut := false
	for _, i := range random.Perm(pages * each) {
		f, err := txn.Resume(tickets[i])
		if check(t, err); describe(f) != want[i] {
			t.Fatalf("got %s, want %s", describe(f), want[i])
		}
		cut = cut || worker.leavesSize() > 0
	}
	if !cut || worker.leavesSize() > 0 {
		t.Errorf("pages were cut: %v; %d bytes of them are left", cut, worker.leavesSize())
	}
}
