//go:build integration

package cluster_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

const rowsPerFile = 5

func (n *node) loaded() int { return rowsPerFile * strings.Count(n.Output(), "loaded on") }

func TestEveryRecordArrivesOnceThroughFaults(t *testing.T) {
	t.Parallel()
	kafka, database := servers.ForTest(t, servers.StartKafka, servers.Options{}), servers.ForTest(t, servers.StartMongo, servers.Options{})
	r := newRig(t, 3, "-p", "kafka="+kafka.Addr, "-p", "uri=mongodb://penstock@"+database.Addr+"/?authSource=admin")
	example, err := os.ReadFile(deliverytest.Example(t, "cluster/flow.yaml"))
	r.must(err)
	r.Write("flow.yaml", strings.Replace(string(example), "tests:", `    routes: {success: log}
  log: {type: LogMessage, properties: {log_message: "loaded on #{node}"}}
tests:`, 1))
	client, err := mongo.Connect(options.Client().ApplyURI(database.URI()))
	r.must(err)
	defer func() { _ = client.Disconnect(context.Background()) }()
	sales, files := client.Database("shop").Collection("sales"), 0
	count := func() int {
		n, err := sales.CountDocuments(t.Context(), bson.M{})
		r.must(err)
		return int(n)
	}
	addFile := func() {
		text := "Sale,Units\nunsold,0\n"
		for row := range rowsPerFile {
			text += fmt.Sprintf("s%d-%d,1\n", files, row)
		}
		r.Write(fmt.Sprintf("in/%d.csv", files), text)
		files++
	}
	settle := func() { r.await("every record", func() bool { return count() >= files*rowsPerFile }) }

	addFile()
	r.startAll()
	for _, n := range r.nodes {
		r.await("work on "+n.name, func() bool { addFile(); return n.loaded() > 0 })
	}
	settle()
	before := map[string]int{}
	for _, n := range r.nodes {
		before[n.name] = n.loaded()
	}
	for range 300 {
		addFile()
	}
	settle()
	for _, n := range r.nodes {
		share := (n.loaded() - before[n.name]) / rowsPerFile
		if t.Logf("%s took %d of 300 files", n.name, share); share < 80 || share > 120 {
			t.Errorf("the work is not divided evenly")
		}
	}

	feeding, stopFeeding := context.WithCancel(t.Context())
	var feeder sync.WaitGroup
	defer feeder.Wait()
	defer stopFeeding()
	feeder.Go(func() {
		for ; feeding.Err() == nil; time.Sleep(20 * time.Millisecond) {
			addFile()
		}
	})
	goesOn := func(what string, measure func() int) {
		from := measure()
		r.await("work to go on "+what, func() bool { return measure() >= from+20*rowsPerFile })
	}

	killed := r.primary()
	killed.Kill()
	t.Logf("a new primary %s after SIGKILL", r.succession(killed))
	goesOn("without "+killed.name, count)
	killed.start("flow.yaml")
	r.awaitAll()

	paused := r.primary()
	paused.Pause()
	t.Logf("a new primary %s after a pause", r.succession(paused))
	goesOn("during the pause", count)
	paused.Resume()
	r.await("the old primary to step down", func() bool { return !paused.leads() })
	r.awaitAll()

	cut := r.primary()
	cut.proxy.Stall()
	t.Logf("a new primary %s after a cut", r.succession(cut))
	r.await("the cut node to step down", func() bool { return !cut.leads() })
	goesOn("on the node that is cut off", cut.loaded)
	cut.change("fetch", `"name": "other"`).Expect(409, "cannot be changed on this node now")
	cut.proxy.Heal()
	r.awaitAll()

	for _, n := range r.nodes {
		n.Stop(0)
		n.start("flow.yaml")
		r.awaitAll()
		goesOn("on "+n.name, n.loaded)
	}
	stopFeeding()
	feeder.Wait()
	settle()
	r.await("empty queues", func() bool { return r.nodes[0].api.Get("/flow/status").Text("controllerStatus.flowFilesQueued") == "0" })
	var distinct []string
	r.must(sales.Distinct(t.Context(), "Sale", bson.M{}).Decode(&distinct))
	if total := count(); total != files*rowsPerFile || len(distinct) != total {
		t.Fatalf("%d records were written, %d arrived, %d of them distinct", files*rowsPerFile, total, len(distinct))
	}
	t.Log(files, "files")
}
