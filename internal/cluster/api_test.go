//go:build integration

package cluster_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"penstock/internal/server/servertest"
	"penstock/internal/servers"
)

const twoCrossings = `settings: {balance_through: kafka}
parameters: {node: , kafka: }
services:
  kafka: {type: Kafka3ConnectionService, properties: {bootstrap_servers: "#{kafka}"}}
processors:
  list: {type: ListFile, execution: primary, schedule: 200 ms, properties: {input_directory: in}, routes: {success: {to: fetch, balance: round_robin}}}
  fetch:
    type: FetchFile
    routes:
      not.found: drop
      permission.denied: drop
      success: [held, {to: write, balance: round_robin}, {to: never, balance: round_robin}]
  write: {type: PutFile, properties: {directory: out}}
  own: {type: ListFile, state: stopped, properties: {input_directory: own}, routes: {success: never}}
  held: {type: PutFile, state: stopped, properties: {directory: held}}
  never: {type: PutFile, state: stopped, properties: {directory: never}}
`

// entry is any FlowFile, event or node of a reply.
type entry struct {
	ID, UUID, NodeID, Name, Status, Type, Filename, FlowFileUUID string
	EventID                                                      int64
	EventType, EventTimestamp, ComponentID, ComponentName        string
	ClusterNodeID, ClusterNodeAddress, SourceID, TargetID        string
	MoreParents, MoreChildren                                    *int64
}

func entries(t *testing.T, reply *servertest.Reply, path string) (all []entry) {
	t.Helper()
	if err := json.Unmarshal([]byte(reply.Text(path)), &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func homes(all []entry) string {
	var names []string
	for _, e := range all {
		names = append(names, e.ClusterNodeAddress)
	}
	slices.Sort(names)
	return strings.TrimSpace(strings.Join(slices.Compact(names), " "))
}

// federation asks each node in turn, as a load balancer would.
type federation struct {
	*rig
	turn, files int
}

func (f *federation) any() *servertest.Client {
	f.turn++
	return f.nodes[f.turn%len(f.nodes)].api
}

func (f *federation) connection(from, to string) string {
	all := f.any().Get("/process-groups/root/connections")
	for i := 0; ; i++ {
		if at := fmt.Sprint("connections.", i); all.At(at) == nil || all.Text(at+".component.source.name") == from && all.Text(at+".component.destination.name") == to {
			return all.Text(at + ".id")
		}
	}
}

func (f *federation) listing(queue string) *servertest.Reply {
	return f.any().Post("/flowfile-queues/"+queue+"/listing-requests", nil)
}

func (f *federation) search(request string) *servertest.Reply {
	return f.any().Post("/provenance", `{"provenance": {"request": {`+request+`}}}`)
}

const summaries, events = "listingRequest.flowFileSummaries", "provenance.results.provenanceEvents"

func TestAnyNodeAnswersForTheCluster(t *testing.T) {
	t.Parallel()
	f := &federation{rig: newRig(t, 3, "-p", "kafka="+servers.ForTest(t, servers.StartKafka, servers.Options{}).Addr)}
	f.Write("flow.yaml", twoCrossings)
	f.Write("own/file", "x")
	f.must(os.Mkdir(f.Path("in"), 0o700))
	f.startAll()
	held := f.connection("fetch", "held")
	// Each file is in the way of its own copy, which is then parked.
	f.await("work on all nodes", func() bool {
		for range 6 {
			name := fmt.Sprint("f", f.files)
			f.Write("out/"+name, "in the way")
			f.Write("in/"+name, "name\n"+name+"\n")
			f.files++
		}
		f.await("all to be parked", func() bool {
			return strings.Contains(f.any().Get("/penstock/queues").Body, fmt.Sprintf(`"failure","queueSize":{"objectCount":%d,`, f.files))
		})
		time.Sleep(time.Second)
		parked := f.any().Get("/penstock/queues").Text("queues.0.id")
		return homes(entries(t, f.listing(held), summaries)) == "n1 n2 n3" && homes(entries(t, f.listing(parked), summaries)) == "n1 n2 n3"
	})
	f.checkFlowFiles(held)
	f.checkSearch()
	f.checkLineage()
	f.checkParked()
	f.checkState()
	f.checkRights(held)
	f.checkSnippets()
	f.any().Do("GET", "/flow/registries/local/buckets", nil).Expect(409, "data directory of one node")
	if out := f.Run(0, "queue", "list", "--data", "n1"); !strings.Contains(out, "only one node") {
		t.Error(out)
	}
	f.checkNodes(held)
}

func (f *federation) checkFlowFiles(held string) {
	listing := f.listing(held).Expect(200, fmt.Sprintf(`"objectCount":%d,`, f.files))
	again := "/flowfile-queues/" + held + "/listing-requests/" + listing.Text("listingRequest.id")
	f.any().Get(again).Expect(200, listing.Body)
	f.any().Delete(again)
	f.any().Do("GET", again, nil).Expect(404)
	for _, file := range entries(f.t, listing, summaries)[:3] {
		path := "/flowfile-queues/" + held + "/flowfiles/" + file.UUID
		for range f.nodes {
			api := f.any()
			api.Get(path).Expect(200, `"filename":"`+file.Filename, file.ClusterNodeID)
			if part := api.Do("GET", path+"/content?clusterNodeId="+file.ClusterNodeID, nil, "Range", "bytes=5-").Expect(206); part.Body != file.Filename+"\n" {
				f.t.Errorf("got %q of %s", part.Body, file.Filename)
			}
			api.Post("/penstock/records", fmt.Sprintf(`{"format": "csv", "source": {"queueId": %q, "flowFileUuid": %q}}`, held, file.UUID)).Expect(200, `[["`+file.Filename+`"]]`)
		}
		f.any().Do("GET", path+"?clusterNodeId=nobody", nil).Expect(404, "no node")
	}
	never := f.connection("fetch", "never")
	f.await("the count in Kafka", func() bool { return f.listing(never).Text("listingRequest.waitingInKafka") == fmt.Sprint(f.files) })
	f.listing(never).Expect(200, fmt.Sprintf(`"objectCount":%d,`, f.files))
	f.any().Post("/flowfile-queues/"+never+"/drop-requests", nil).Expect(200, "cannot be dropped", `"droppedCount":0`)
}

func (f *federation) checkSearch() {
	connection := f.connection("list", "fetch")
	terms := fmt.Sprintf(`"searchTerms": {"ProcessorID": {"value": %q}}`, connection)
	whole := entries(f.t, f.search(terms).Expect(201, "list to fetch (sender)", "list to fetch (receiver)"), events)
	var paged []entry
	for next, pages := "null", 0; next != "null" || pages == 0; pages++ {
		page := f.search(terms + `, "maxResults": 7, "continuation": ` + next)
		paged, next = append(paged, entries(f.t, page, events)...), page.Text("provenance.results.continuation")
	}
	if len(whole) < 2*f.files || homes(whole) != "n1 n2 n3" || !slices.Equal(whole, paged) || whole[0].ComponentID != connection {
		f.t.Fatalf("of %d files:\n%v\nin pages:\n%v", f.files, whole, paged)
	}
	if !slices.IsSortedFunc(whole, func(a, b entry) int { return strings.Compare(b.EventTimestamp, a.EventTimestamp) }) {
		f.t.Error("not newest first:", whole)
	}
	path, _ := f.nodes[0].processor("write")
	latest := entries(f.t, f.any().Get("/provenance-events/latest"+strings.TrimPrefix(path, "/processors")+"?limit=1"), "latestProvenanceEvents.provenanceEvents")[0]
	event := fmt.Sprintf(`"eventId": %d, "clusterNodeId": %q`, latest.EventID, latest.ClusterNodeID)
	for range f.nodes {
		api, at := f.any(), "/provenance-events/"+latest.ID
		api.Get(at+"?clusterNodeId="+latest.ClusterNodeID).Expect(200, latest.FlowFileUUID, `"replayAvailable":true`)
		api.Get(at+"/content/input?clusterNodeId="+latest.ClusterNodeID).Expect(200, latest.Filename)
		api.Post("/penstock/expression", `{"expression": "${filename}", "source": {`+event+`}}`).Expect(200, latest.Filename)
		api.Post("/provenance-events/replays", "{"+event+"}").Expect(201, "REPLAY", latest.ClusterNodeID)
	}
}

func (f *federation) lineage(request string) (nodes, links []entry) {
	reply := f.any().Post("/provenance/lineage", `{"lineage": {"request": {`+request+`}}}`).Expect(201, `"errors":[]`)
	return entries(f.t, reply, "lineage.results.nodes"), entries(f.t, reply, "lineage.results.links")
}

func (f *federation) checkLineage() {
	most := 0
	for _, parked := range entries(f.t, f.search(`"searchTerms": {"Relationship": {"value": "failure"}}`), events) {
		nodes, links := f.lineage(fmt.Sprintf(`"lineageRequestType": "FLOWFILE", "eventId": %d, "clusterNodeId": %q`, parked.EventID, parked.ClusterNodeID))
		byID, before := map[string]entry{}, map[string]string{}
		for _, node := range nodes {
			byID[node.ID] = node
		}
		for _, link := range links {
			before[link.TargetID] = link.SourceID
		}
		var steps, arrivals []entry
		for id := parked.FlowFileUUID; id != ""; id = before[id] {
			if steps = append(steps, byID[id]); strings.HasSuffix(byID[id].ComponentName, "(receiver)") {
				if arrivals = append(arrivals, byID[id]); byID[before[id]].EventType != "SEND" {
					f.t.Fatalf("%v follows %v", byID[id], byID[before[id]])
				}
			}
		}
		first := steps[len(steps)-1]
		if most = max(most, len(strings.Fields(homes(steps)))); len(byID) != len(nodes) || len(arrivals) != 2 || first.ComponentName != "list" {
			f.t.Fatalf("up from %s:\n%v\n%v", parked.FlowFileUUID, nodes, links)
		}
		for request, want := range map[string]string{
			`"FLOWFILE", "uuid": "` + first.FlowFileUUID:      parked.FlowFileUUID,
			`"CHILDREN", "uuid": "` + first.FlowFileUUID:      arrivals[1].FlowFileUUID,
			`"PARENTS", "uuid": "` + arrivals[1].FlowFileUUID: first.FlowFileUUID,
		} {
			nodes, _ := f.lineage(`"lineageRequestType": ` + request + `"`)
			if !slices.ContainsFunc(nodes, func(n entry) bool { return n.ID == want && n.Filename == parked.Filename }) {
				f.t.Fatalf("%s lacks %s: %v", request, want, nodes)
			}
		}
	}
	if most < 2 {
		f.t.Error("no lineage has left its node")
	}
}

func (f *federation) checkParked() {
	total := fmt.Sprintf(`"objectCount":%d,`, f.files+len(f.nodes)) // with the replays
	f.await("the replays", func() bool { return strings.Contains(f.any().Get("/penstock/queues").Body, total) })
	queues := f.any().Get("/penstock/queues").Expect(200, `"kind":"PARKED"`, `"causes"`, "clusterNodeId")
	path := "/penstock/queues/" + queues.Text("queues.0.id")
	f.must(os.RemoveAll(f.Path("out")))
	f.any().Post(path+"/retry", "{}").Expect(200, total)
	f.await("the retries", func() bool {
		return f.count("out/f*") == f.files && f.any().Get("/penstock/queues").Text("queues.0.queueSize.objectCount") == "3"
	})
	f.any().Post(path+"/drop", "{}").Expect(200, `"objectCount":3,`)
}

func (f *federation) checkState() {
	own, _ := f.nodes[0].processor("own")
	f.nodes[1].setState("own", "RUN_ONCE")
	f.await("each node's state", func() bool {
		return homes(entries(f.t, f.any().Get(own+"/state"), "componentState.localState.state")) == "n1 n2 n3"
	})
	f.any().Delete(own + "/threads")
	api := f.any()
	api.Post(own+"/state/clear-requests", nil)
	api.Get(own+"/state").Expect(200, `"totalEntryCount":0`)
	f.any().Post("/flowfile-queues/"+f.connection("own", "never")+"/drop-requests", nil).Expect(200, `"droppedCount":3`, "Completed")

	list, _ := f.nodes[0].processor("list")
	f.nodes[0].setState("list", "STOPPED")
	for range f.nodes {
		if got := homes(entries(f.t, f.any().Get(list+"/state"), "componentState.clusterState.state")); got != f.primary().name {
			f.t.Errorf("the primary's state is that of %q", got)
		}
	}
	f.any().Post(list+"/state/clear-requests", nil)
}

func (f *federation) checkSnippets() {
	_, own := f.nodes[0].processor("own")
	id := f.any().Post("/snippets", `{"snippet": {"parentGroupId": "root", "processors": {"`+own.Text("id")+`": {}}}}`).Text("snippet.id")
	api := f.any()
	pasted := api.Post("/process-groups/root/snippet-instance", `{"snippetId": "`+id+`"}`).Expect(201).Text("flow.processors.0")
	var made struct {
		ID       string
		Revision struct{ Version int64 }
	}
	f.must(json.Unmarshal([]byte(pasted), &made))
	api.Delete(fmt.Sprint("/processors/", made.ID, "?version=", made.Revision.Version))
}

func (f *federation) checkRights(held string) {
	f.Run(0, "users", "add", "guest", "--role", "viewer", "--no-password", "--data", "n1")
	guest := servertest.NewClient(f.t, serving.FindStringSubmatch(f.nodes[0].Output())[1])
	guest.Token = strings.Fields(f.Run(0, "users", "token", "guest", "--data", "n1"))[0]
	found := guest.Post("/provenance", `{"provenance": {"request": {}}}`)
	if all := entries(f.t, found, events); homes(all) != "n1 n2 n3" || strings.Contains(found.Body, "filename") {
		f.t.Errorf("a viewer gets %.2000s", found.Body)
	}
	guest.Do("POST", "/flowfile-queues/"+held+"/listing-requests", nil).Expect(403)
}

func (f *federation) checkNodes(held string) {
	nipyapi, err := servers.Nipyapi("-B", "testdata/nodes.py", serving.FindStringSubmatch(f.nodes[0].Output())[1], f.token).CombinedOutput()
	if strings.Count(string(nipyapi), "CONNECTED 127.0.0.1") != 3 || strings.Count(string(nipyapi), "Primary Node") != 1 {
		f.t.Errorf("%v: %s", err, nipyapi)
	}
	members, old := entries(f.t, f.any().Get("/controller/cluster"), "cluster.nodes"), f.primary()
	path := "/controller/cluster/nodes/" + members[slices.Index(f.nodes, old)].NodeID
	list, _ := old.processor("list")
	own, _ := old.processor("own")
	f.nodes = slices.DeleteFunc(slices.Clone(f.nodes), func(n *node) bool { return n == old })
	f.any().Do("DELETE", path, nil).Expect(409, "drain it first")

	// A node that hangs is named, and so is one that is away.
	old.Pause()
	if listing := f.listing(held); !strings.Contains(listing.Text("listingRequest.failureReason"), "node "+old.name) || len(strings.Fields(homes(entries(f.t, listing, summaries)))) != 2 {
		f.t.Error(listing.Body)
	}
	f.await("the node to be away", func() bool { return f.any().Get(path).Text("node.status") == "DISCONNECTED" })
	f.await("the next primary, with the cleared state", func() bool {
		state := f.any().Do("GET", list+"/state", nil)
		return state.Status == 200 && state.Text("componentState.clusterState.totalEntryCount") == "0"
	})
	f.search("").Expect(201, `"errors":["node `+old.name)
	f.any().Do("DELETE", own+"/threads", nil).Expect(502, "was terminated on", "node "+old.name)
	f.any().Post("/process-groups/root/empty-all-connections-requests", nil).Expect(200, `"failureReason":"node `+old.name)
	old.Resume()

	f.await("its return", func() bool { return f.any().Get(path).Text("node.status") == "CONNECTED" })
	f.any().Put(path, `{"node": {"status": "OFFLOADING"}}`).Expect(200, `"OFFLOADING"`)
	f.any().Do("DELETE", path, nil).Expect(409, "still holds")
	f.any().Put(path, `{"node": {"status": "CONNECTING"}}`).Expect(200, `"CONNECTED"`)
	f.any().Put(path, `{"node": {"status": "OFFLOADING"}}`)
	old.api.Post("/process-groups/root/empty-all-connections-requests", nil)
	f.await("it to be drained", func() bool { return f.any().Get(path).Text("node.status") == "OFFLOADED" })
	f.any().Delete(path)
	old.Wait(0)
	f.any().Do("GET", path, nil).Expect(404)
}
