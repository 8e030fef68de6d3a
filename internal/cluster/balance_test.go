//go:build integration

package cluster_test

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"penstock/internal/servers"
)

const balanced = `settings: {balance_through: kafka}
parameters: {node: , kafka: }
services:
  kafka: {type: Kafka3ConnectionService, properties: {bootstrap_servers: "#{kafka}"}}
processors:
  read: {type: GetFile, execution: primary, properties: {input_directory: in}, routes: {success: tag}}
  tag:
    type: UpdateAttribute
    properties: {attributes: {key: "${filename:substringBefore('-')}"}}
    routes:
      success:
        - {to: keyed, balance: by_attribute, balance_attribute: key, back_pressure: {count: 40}}
        - {to: single, balance: single_node}
  keyed: {type: PutFile, state: stopped, properties: {directory: "keyed/#{node}/${key}"}, routes: {success: log}}
  log: {type: LogMessage, properties: {log_message: "passed ${filename}."}}
  single: {type: PutFile, properties: {directory: "single/#{node}"}}
`

func TestBalancedConnections(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3, "-p", "kafka="+servers.ForTest(t, servers.StartKafka, servers.Options{}).Addr)
	r.Write("flow.yaml", balanced)
	large := make([]byte, 20<<20+17)
	_, _ = rand.Read(large)
	r.Write("in/large-0", string(large))
	r.startAll()
	r.await("the large file", func() bool { return r.count("single/*/large-0") == 1 })

	// With its destination stopped, a connection fills in Kafka, and then holds its source back.
	const keys, each = 12, 10
	add := func(from, to int) {
		for i := from; i < to; i++ {
			for key := range keys {
				r.Write(fmt.Sprintf("in/k%d-%02d", key, i), "x")
			}
			r.await("a round of files to be taken", func() bool { return r.count("in/*") == 0 })
		}
	}
	add(0, each)
	sender := r.primary()
	status := func() string { return r.nodes[0].api.Get("/flow/status").Text("controllerStatus.flowFilesQueued") }
	r.await("back pressure", func() bool { return status() == fmt.Sprint(keys*each+1) && r.count("single/*/*") == 80 })
	r.Write("n1/cluster/flow/flow.yaml", strings.Replace(balanced, "balance: by_attribute, balance_attribute: key, ", "", 1))
	r.await("the refusal", func() bool { return strings.Contains(r.nodes[0].Output(), "40 FlowFiles wait in Kafka") })
	r.Write("n1/cluster/flow/flow.yaml", balanced)
	r.nodes[1].setState("keyed", "RUNNING")
	r.await("all files", func() bool { return r.count("keyed/*/*/*") == keys*each+1 && r.count("single/*/*") == keys*each+1 })
	if found, _ := filepath.Glob(r.Path("keyed/*/large/*")); len(found) != 1 || r.read(strings.TrimPrefix(found[0], r.Dir)) != string(large) {
		t.Error("the large file did not cross whole")
	}

	// Once the nodes have their shares, each key stays on one, in order.
	r.await("work on all nodes", func() bool {
		r.Write("in/"+rand.Text()+"-probe", "")
		return r.count("keyed/n1/*/*-probe") > 0 && r.count("keyed/n2/*/*-probe") > 0 && r.count("keyed/n3/*/*-probe") > 0
	})
	add(10, 20)
	r.await("the second round", func() bool { return r.count("keyed/*/k*/k*-1?") == keys*each && r.count("single/*/k*-1?") == keys*each })
	for key := range keys {
		var homes []*node
		for _, n := range r.nodes {
			if r.count(fmt.Sprintf("keyed/%s/k%d/*-1?", n.name, key)) > 0 {
				homes = append(homes, n)
			}
		}
		if len(homes) != 1 {
			t.Fatalf("key %d went to %d nodes", key, len(homes))
		}
		place := func(i int) int { return strings.Index(homes[0].Output(), fmt.Sprintf("passed k%d-%d.", key, i)) }
		r.await("the log", func() bool { return place(19) >= 0 })
		for i := 10; i < 19; i++ {
			if place(i) < 0 || place(i) > place(i+1) {
				t.Errorf("key %d is out of order at %d", key, i)
			}
		}
	}

	// What waits for a node that dies for good goes to the others.
	var single *node
	for _, n := range r.nodes {
		if got := r.count("single/" + n.name + "/k*-1?"); got == keys*each {
			single = n
		} else if got != 0 {
			t.Fatalf("%s has %d files of a connection to a single node", n.name, got)
		}
	}
	r.await("empty queues", func() bool { return status() == "0" })
	single.Kill()
	t.Log("killed", single.name, "with the sender on", sender.name)
	add(20, 23)
	r.await("the takeover", func() bool { return r.count("single/*/k*-2?") == 3*keys && r.count("keyed/*/k*/k*-2?") == 3*keys })
}

const looped = `settings: {balance_through: kafka}
parameters: {node: , kafka: }
services:
  kafka: {type: Kafka3ConnectionService, properties: {bootstrap_servers: "#{kafka}"}}
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: {to: enter, balance: round_robin, back_pressure: {count: 25}}}}
  enter:
    type: RouteOnAttribute
    properties: {conditions: {done: "${round:equals('xx')}"}}
    routes: {done: write, unmatched: {to: again, back_pressure: {count: 10}}}
  again:
    type: UpdateAttribute
    state: stopped
    properties: {attributes: {round: "${round}x"}}
    routes: {success: {to: enter, balance: round_robin, back_pressure: {count: 5}}}
  write: {type: PutFile, properties: {directory: out}}
`

func TestAFullLoopHoldsBackWhatIsBalancedIntoIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, "-p", "kafka="+servers.ForTest(t, servers.StartKafka, servers.Options{}).Addr)
	r.Write("flow.yaml", looped)
	const files = 55
	for i := range files {
		r.Write(fmt.Sprint("in/", i), "x")
	}
	r.startAll()
	held := func() (count int) {
		_, _ = fmt.Sscan(strings.Fields(strings.SplitN(r.cluster(0, "nodes"), "\n", 2)[1])[3], &count)
		return count
	}
	r.await("the loop to fill", func() bool { return r.count("in/*") == 0 && held() == files-25 })
	time.Sleep(2 * time.Second)
	if count := held(); count != files-25 {
		t.Errorf("the node holds %d FlowFiles; 25 should wait in Kafka", count)
	}
	r.nodes[0].Stop(0)
	if r.nodes[0].start("flow.yaml"); strings.Contains(r.nodes[0].Output(), "no longer has this queue") {
		t.Error("the queue of a balanced connection is taken for an orphan")
	}
	r.nodes[0].setState("again", "RUNNING")
	r.await("all files", func() bool { return r.count("out/*") == files })
}
