//go:build integration

package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Each line is GROUP-PIECE. A piece that is new counts for its group, whose file waits on whichever node found it.
// What has passed stays in the queues before kept, which is stopped.
const coordinating = `
parameters: {node: }
services:
  cache: {type: MapCacheClientService}
processors:
  read: {type: GetFile, properties: {input_directory: "#{node}-in", polling_interval: 50 ms}, routes: {success: split}}
  split: {type: SplitText, properties: {line_split_count: 1}, routes: {splits: name}}
  name: {type: ExtractText, properties: {patterns: {piece: "(.+)", group: "(.+)-"}}, routes: {matched: dedupe, unmatched: drop}}
  dedupe:
    type: DetectDuplicate
    concurrent_tasks: 2
    properties: {distributed_cache_service: cache, cache_entry_identifier: "piece ${piece}", age_off_duration: 1 hour}
    routes: {non-duplicate: count, duplicate: kept}
  count:
    type: Notify
    properties: {distributed_cache_service: cache, release_signal_identifier: "group ${group}"}
    routes: {success: kept}
  groups: {type: GetFile, properties: {input_directory: "#{node}-groups", polling_interval: 50 ms}, routes: {success: hold}}
  hold:
    type: Wait
    properties: {distributed_cache_service: cache, release_signal_identifier: "group ${filename}", target_signal_count: 20}
    routes: {success: kept}
  kept: {type: LogMessage, state: stopped}
`

// queued adds up a queue over the nodes, which are running.
func (r *rig) queued(name string) (total int) {
	for _, n := range r.nodes {
		count := 0
		if found := regexp.MustCompile(`(?m)^` + name + ` +([\d,]+)`).FindStringSubmatch(r.Run(0, "queue", "list", "--data", n.name)); found != nil {
			_, _ = fmt.Sscan(strings.ReplaceAll(found[1], ",", ""), &count)
		}
		total += count
	}
	return total
}

func (r *rig) etcdKeys(prefix string) (count int) {
	fields, _ := r.etcd.Control("get", "--prefix", "--keys-only", "--limit", "1", "-w", "fields", "/penstock/default/cache/localhost:4557/"+prefix).Output()
	_, after, _ := strings.Cut(string(fields), `"Count" : `)
	_, _ = fmt.Sscan(after, &count)
	return count
}

func TestNodesShareACacheThroughKills(t *testing.T) {
	t.Parallel()
	const rounds, groups, pieces = 6, 25, 20
	r, random := newRig(t, 2), rand.New(rand.NewPCG(3, 4))
	r.Write("flow.yaml", coordinating)
	for _, n := range r.nodes {
		r.must(os.Mkdir(r.Path(n.name+"-in"), 0o755))
		// Both nodes wait for every group, and only one may get it.
		for group := range rounds * groups {
			r.Write(fmt.Sprint(n.name, "-groups/", group), "x")
		}
	}
	r.startAll()
	for round := range rounds {
		var lines strings.Builder
		for i := range groups * pieces {
			fmt.Fprintf(&lines, "%d-%d\n", round*groups+i/pieces, i%pieces)
		}
		victim := r.nodes[round%2]
		// The victim is stopped just after etcd has taken a write, which is before its own disk has the step.
		watch := r.etcd.Control("watch", "--prefix", "/penstock/default/cache/localhost:4557/"+[]string{"epiece", "egroup", "r"}[round%3])
		changes, err := watch.StdoutPipe()
		r.must(err)
		r.must(watch.Start())
		time.Sleep(300 * time.Millisecond)
		r.Write(fmt.Sprint(victim.name, "-in/", round), lines.String())
		giveUp := time.AfterFunc(5*time.Second, func() { _ = watch.Process.Kill() })
		_, _ = changes.Read(make([]byte, 1))
		time.Sleep(time.Duration(random.IntN(10)) * time.Millisecond)
		victim.Kill()
		giveUp.Reset(0)
		_ = watch.Wait()
		r.Write(fmt.Sprint(r.nodes[1-round%2].name, "-in/", round), lines.String())
		victim.start("flow.yaml")
	}
	const all = rounds * groups * pieces
	r.await("every piece", func() bool { return r.queued("count/success/kept")+r.queued("dedupe/duplicate/kept") == 2*all })
	if firsts := r.queued("count/success/kept"); firsts != all {
		t.Fatalf("%d pieces were the first, of %d", firsts, all)
	}
	r.await("every signal to be used up", func() bool { return r.etcdKeys("egroup") == 0 })
	r.await("one release for each group", func() bool { return r.queued("hold/success/kept") == rounds*groups })

	a, b := r.nodes[0], r.nodes[1]
	service := "/controller-services/" + a.api.Get("/flow/process-groups/root/controller-services").Text("controllerServices.0.id")
	if total := b.api.Get(service + "/state").Text("componentState.clusterState.totalEntryCount"); total != fmt.Sprint(all) {
		t.Fatal(total, "entries")
	}
	r.Run(0, "cache", "clear", "piece 0-0", "--data", a.name)
	if shown := r.Run(0, "cache", "show", "piece 0-", "--data", b.name); strings.Count(shown, "piece") != pieces-1 {
		t.Fatal(shown)
	}
	a.api.Post(service+"/state/clear-requests", nil)
	if left := r.etcdKeys(""); left != 0 {
		t.Fatal(left, "keys are left")
	}
}

const caching = `
parameters: {node: }
services:
  cache: {type: MapCacheClientService}
  brief: {type: MapCacheClientService, properties: {age_off_duration: 1 ms}}
processors:
  read: {type: GetFile, properties: {input_directory: put, polling_interval: 50 ms}, routes: {success: [put, fleeting]}}
  put:
    type: PutDistributedMapCache
    properties: {distributed_cache_service: cache, cache_entry_identifier: "value ${filename}", max_cache_size: 10 MB}
    routes: {success: blank}
  fleeting: {type: PutDistributedMapCache, properties: {distributed_cache_service: brief, cache_entry_identifier: "brief ${filename}"}, routes: {failure: drop}}
  blank: {type: ReplaceText, properties: {replacement_strategy: always_replace, evaluation_mode: entire_text, replacement_value: x}, routes: {success: fetch}}
  fetch: {type: FetchDistributedMapCache, properties: {distributed_cache_service: cache, cache_entry_identifier: "value ${filename}"}, routes: {success: write}}
  write: {type: PutFile, properties: {directory: out}}
  groups: {type: GetFile, properties: {input_directory: groups, polling_interval: 50 ms}, routes: {success: hold}}
  hold: {type: Wait, properties: {distributed_cache_service: cache, release_signal_identifier: go}, routes: {success: write}}
  signals: {type: GetFile, properties: {input_directory: signals, polling_interval: 50 ms}, routes: {success: count}}
  count: {type: Notify, properties: {distributed_cache_service: cache, release_signal_identifier: go}}
`

func TestACacheKeepsWithinEtcdsLimitsAndOutlastsItsLoss(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1)
	value := func(i int) string { return strings.Repeat(fmt.Sprint("private", i), 1<<20/8) }
	written := func(name, content string) bool {
		got, _ := os.ReadFile(r.Path("out/" + name))
		return string(got) == content
	}
	r.Write("flow.yaml", caching)
	for i := range 5 {
		r.Write(fmt.Sprint("put/", i), value(i))
	}
	r.Write("put/huge", value(0)+value(1))
	r.Write("groups/waiter", "released")
	r.must(os.Mkdir(r.Path("signals"), 0o755))
	r.startAll()
	for i := range 5 {
		r.await("a value to be fetched", func() bool { return written(fmt.Sprint(i), value(i)) })
	}
	if parked := r.Run(0, "queue", "show", "--data", "n1"); !strings.Contains(parked, "huge: too large for the cache: in a cluster an entry has at most 1 MB") {
		t.Fatal(parked)
	}
	if stored, _ := r.etcd.Control("get", "/penstock/default/cache/localhost:4557/evalue 0").Output(); len(stored) < 1<<20 || strings.Contains(string(stored), "private") {
		t.Fatal("etcd has", len(stored), "bytes of a value, which should be sealed")
	}
	r.await("etcd to delete what has aged off", func() bool { return r.queued("read/success/fleeting") == 0 && r.etcdKeys("ebrief") == 0 })

	r.must(r.etcd.Replace(""))
	r.Write("signals/1", "x")
	r.await("a signal to be heard from a new etcd", func() bool { return written("waiter", "released") })
}
