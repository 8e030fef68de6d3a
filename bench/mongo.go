package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"penstock/bench/sales"
	"penstock/internal/servers"
)

var mongoRows = scaled(1_000_000)

func init() { serverJobs = append(serverJobs, job{"mongo", mongoRows, measureMongo}) }

// mongoimport has Penstock's write concern, and is told the types that Penstock infers.
var mongoimportArgs = []string{
	"--db", "bench", "--collection", "sales", "--numInsertionWorkers", "2", "--writeConcern", `{w: 1, j: true}`,
	"--type", "csv", "--file", "in/sales.csv", "--columnsHaveTypes",
	"--fields", "ProductID.int32(),Date.string(),Zip.string(),Units.int32(),Revenue.double(),Country.string()",
}

// measureMongo also reports a floor: the server's own CPU time during Penstock's load, spread over all cores.
func measureMongo(b *bench) (ours samples, peers []peer, err error) {
	dir := filepath.Join(b.dir, "mongo")
	defer os.RemoveAll(dir)
	server, err := servers.StartMongo(servers.Options{Dir: filepath.Join(dir, "server"), Benchmark: true})
	if err != nil {
		return ours, nil, err
	}
	defer server.Stop()
	client, err := mongo.Connect(options.Client().ApplyURI(server.URI()).SetTimeout(time.Minute))
	if err != nil {
		return ours, nil, err
	}
	defer client.Disconnect(context.Background()) //nolint:errcheck // the server is about to stop
	load := mongoLoad{into: client.Database("bench").Collection("sales"), work: filepath.Join(dir, "work")}

	theirs, floor := peer{name: "mongoimport"}, peer{name: "server's CPU"}
	for range b.runs {
		penstock := exec.Command(b.penstock, "run", filepath.Join(b.root, "bench", "flows", "mongo.yaml"), "--once")
		penstock.Env = append(os.Environ(), "MONGO_URI="+server.URI())
		got, busy, ourErr := load.sample(penstock, sales.Header+"\n", &ours)
		want, _, theirErr := load.sample(server.Tool("mongoimport", mongoimportArgs...), "", &theirs.samples)
		if err := errors.Join(ourErr, theirErr); err != nil {
			return ours, nil, err
		}
		if load.want = want; got != want || got.rows != mongoRows {
			return ours, nil, fmt.Errorf("the documents differ: %+v from Penstock, %+v from mongoimport", got, want)
		}
		floor.times = append(floor.times, busy/time.Duration(runtime.NumCPU()))
	}
	peers, err = b.addNiFi([]peer{theirs, floor}, mongoRows, func(n *nifi, rows int) (func() (time.Duration, error), error) {
		input := filepath.Join(dir, "input")
		return func() (time.Duration, error) { return load.inNiFi(n, input, rows) }, errors.Join(writeCommaRows(input, sales.Header+"\n", rows), n.start("mongo", "uri", server.URI()))
	})
	return ours, peers, err
}

// inNiFi times from the file's arrival to that of the last document.
func (l mongoLoad) inNiFi(n *nifi, input string, rows int) (time.Duration, error) {
	started, err := n.offer(input)
	if err != nil {
		return 0, err
	}
	ended, err := awaitCount(rows, n.watching(func() (int, error) {
		count, err := l.into.EstimatedDocumentCount(context.Background())
		return int(count), err
	}))
	n.awaitQuiet()
	got, digestErr := l.digest()
	if got.rows != rows || rows == mongoRows && got != l.want {
		err = errors.Join(err, fmt.Errorf("the documents differ: %+v from NiFi, %+v from mongoimport", got, l.want))
	}
	return ended.Sub(started), errors.Join(err, digestErr, l.into.Drop(context.Background()))
}

// writeCommaRows writes no padding, and the only separator that mongoimport reads.
func writeCommaRows(path, header string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, commas := bufio.NewWriter(file), strings.NewReplacer(";", ",")
	fmt.Fprint(out, commas.Replace(header))
	for row := range sales.Rows(rows, 1) {
		fmt.Fprintln(out, commas.Replace(row.String()))
	}
	return errors.Join(out.Flush(), file.Close())
}

type mongoLoad struct {
	into *mongo.Collection
	work string
	// want is what mongoimport stored.
	want digest
}

// sample runs a program in a fresh directory and drops what it stored. Busy is the server's CPU time meanwhile.
func (l mongoLoad) sample(cmd *exec.Cmd, header string, into *samples) (stored digest, busy time.Duration, err error) {
	defer os.RemoveAll(l.work)
	if err := errors.Join(os.MkdirAll(filepath.Join(l.work, "in"), 0o755), writeCommaRows(filepath.Join(l.work, "in", "sales.csv"), header, mongoRows)); err != nil {
		return stored, 0, err
	}
	syscall.Sync()
	cmd.Dir = l.work
	before, beforeErr := l.serverCPU()
	runErr := into.run(cmd)
	after, afterErr := l.serverCPU()
	stored, err = l.digest()
	return stored, after - before, errors.Join(beforeErr, runErr, afterErr, err, l.into.Drop(context.Background()))
}

func (l mongoLoad) serverCPU() (time.Duration, error) {
	var status struct {
		Usage struct {
			User   int64 `bson:"user_time_us"`
			System int64 `bson:"system_time_us"`
		} `bson:"extra_info"`
	}
	err := l.into.Database().RunCommand(context.Background(), bson.M{"serverStatus": 1}).Decode(&status)
	return time.Duration(status.Usage.User+status.Usage.System) * time.Microsecond, err
}

// digest covers every byte of the documents but their _id.
func (l mongoLoad) digest() (d digest, err error) {
	ctx := context.Background()
	// Small batches keep this process small, as a child's peak memory starts at its parent's.
	cursor, err := l.into.Find(ctx, bson.D{}, options.Find().SetBatchSize(10_000).SetProjection(bson.M{"_id": 0}))
	if err != nil {
		return d, err
	}
	for cursor.Next(ctx) {
		d.rows, d.sum = d.rows+1, d.sum+maphash.Bytes(seed, cursor.Current)
	}
	return d, cursor.Err()
}
