//go:build integration

package cluster_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	listless = "parameters: {node: }\nprocessors:\n  log: {type: LogMessage, properties: {log_message: \"listed ${filename}.\"}}\n"
	lister   = listless + "  list: {type: ListFile, schedule: 200 ms, properties: {input_directory: in}, routes: {success: log}}\n"
)

func (n *node) listings() int { return strings.Count(n.Output(), "listed file.") }

// edit changes the flow in the node's copy, and waits until that has been applied.
func (n *node) edit(flow string) {
	applied := func() int { return strings.Count(n.Output(), "the edited flow file is applied") }
	before := applied()
	n.rig.Write(n.name+"/cluster/flow/flow.yaml", flow)
	n.rig.await("an edit on "+n.name, func() bool { return applied() > before })
}

func TestANodeThatWasAwayForgetsTheStateOfAReplacedProcessor(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	a, b := r.nodes[0], r.nodes[1]
	r.Write("flow.yaml", lister)
	r.Write("in/file", "x")
	r.startAll()
	r.await("a listing on each", func() bool { return a.listings() == 1 && b.listings() == 1 })
	b.Pause()
	a.edit(listless)
	a.edit(lister)
	b.Resume()
	r.await("the new processor to list it on each", func() bool { return a.listings() == 2 && b.listings() == 2 })

	path, _ := b.processor("list")
	b.api.Do("POST", path+"/state/clear-requests", nil).Expect(200)
	r.await("a listing after the state was cleared", func() bool { return b.listings() == 3 })
}

func TestTheLatestFlowOutlivesEtcdsData(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3)
	a, b, late := r.nodes[0], r.nodes[1], r.nodes[2]
	version := func(i int) string { return fmt.Sprintf("# version %d\n%s", i, listless) }
	r.Write("flow.yaml", version(0))
	a.start("flow.yaml")
	b.start("flow.yaml")
	r.await("a primary", func() bool { return a.leads() || b.leads() })
	saved, err := r.etcd.Save()
	r.must(err)
	for i := 1; i < 4; i++ {
		a.edit(version(i))
	}
	r.awaitFlow(b, "version 3")
	for range 50 { // so that the revisions of the old watches stay out of reach
		b.setState("log", "STOPPED")
		b.setState("log", "RUNNING")
	}

	r.must(r.etcd.Replace(saved))
	late.start("flow.yaml")
	r.awaitFlow(late, "version 3")
	late.edit(version(4))
	r.awaitFlow(a, "version 4")
	r.awaitFlow(b, "version 4")

	r.must(r.etcd.Replace(""))
	r.await("the flow to be seeded again", func() bool {
		stored, _ := r.etcd.Control("get", "--keys-only", "/penstock/default/flow").Output()
		return strings.Contains(string(stored), "flow")
	})
	r.awaitAll()
	b.edit(version(5))
	r.awaitFlow(late, "version 5")

	// A primary that etcd has forgotten, while its lease lasts, steps down.
	old := r.primary()
	terms := strings.Count(old.Output(), "is no longer the primary")
	r.must(r.etcd.Control("del", "/penstock/default/nodes/primary").Run())
	r.await("the primary to notice", func() bool { return strings.Count(old.Output(), "is no longer the primary") > terms })
}
