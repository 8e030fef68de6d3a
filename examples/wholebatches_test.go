package examples

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"penstock/internal/deliverytest"
)

func filesIn(w *deliverytest.Workspace, dir string) (count int) {
	entries, _ := os.ReadDir(w.Path(dir))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			count++
		}
	}
	return count
}

func TestWholeBatches(t *testing.T) {
	t.Parallel()
	w, flow, orders := deliverytest.NewWorkspace(t), deliverytest.Example(t, "whole-batches/flow.yaml"), read(t, "whole-batches/orders.jsonl")
	run := func(flow string, status, written, archived int) {
		t.Helper()
		_, _ = os.RemoveAll(w.Path("out")), os.RemoveAll(w.Path("done"))
		output := w.Run(status, "run", "--once", flow)
		if filesIn(w, "out") != written || filesIn(w, "done") != archived {
			t.Fatalf("%d orders and %d batches:\n%s", filesIn(w, "out"), filesIn(w, "done"), output)
		}
	}
	says := func(want string, status int, args ...string) {
		t.Helper()
		if output := w.Run(status, append([]string{"cache"}, args...)...); !strings.Contains(output, want) {
			t.Fatalf("cache %s:\n%s", args, output)
		}
	}
	w.Write("in/monday", orders)
	w.Write("orders.jsonl", orders)
	w.Write("stopped.yaml", strings.Replace(read(t, flow), "  write:\n", "  write:\n    state: stopped\n", 1))
	run("stopped.yaml", 1, 0, 0)
	says(`{"counts":{"default":1}}`, 0, "show")
	run(flow, 0, 3, 1)
	says("localhost:4557  3", 0, "list")
	says("and 2 more", 0, "show", "A-", "--limit", "1")
	says("has no key", 2, "clear", "A-")
	says("Removed", 0, "clear", "A-1")
	w.Write("in/tuesday", orders)
	run(flow, 0, 1, 1)
	says("add --yes", 2, "clear")
	says("Cleared", 0, "clear", "--yes")
	says("No cache holds anything", 0)
}

func TestWholeBatchesThroughKills(t *testing.T) {
	t.Parallel()
	const batches, size = 60, 20
	w, flow, random := deliverytest.NewWorkspace(t), deliverytest.Example(t, "whole-batches/flow.yaml"), rand.New(rand.NewPCG(1, 2))
	for batch := range batches {
		// Half of a batch repeats the one before.
		var orders strings.Builder
		for i := range size {
			fmt.Fprintf(&orders, "{\"order\": %d}\n", batch*size/2+i)
		}
		w.Write(fmt.Sprint("in/", batch), orders.String())
		if batch%4 == 3 {
			before := filesIn(w, "out")
			p := w.Start("run", flow)
			p.Await("an order", func() bool { return filesIn(w, "out") > before })
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
			p.Kill()
		}
	}
	// An order that passed twice would find its file there, and be parked; a lost signal would leave a batch waiting.
	w.Run(0, "run", "--once", flow)
	const orders = (batches + 1) * size / 2
	if filesIn(w, "out") != orders || filesIn(w, "done") != batches {
		t.Fatalf("%d orders and %d batches", filesIn(w, "out"), filesIn(w, "done"))
	}
	if list := w.Run(0, "cache", "list"); !strings.Contains(list, fmt.Sprint("  ", orders)) {
		t.Fatalf("signals are left over:\n%s", list)
	}
}
