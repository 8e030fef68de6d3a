package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// workload is one job, for Penstock and perhaps for a peer.
type workload struct {
	name string
	rows int
	json bool
	// keepAll says that every row is in the result, and not only the French ones.
	keepAll bool
	flow    string

	peerName string
	peer     []string
	// nifi names flows in bench/nifi, of which the fastest counts.
	nifi []string
	// runs, if set, replaces the number asked for.
	runs int
}

// DuckDB is told that Zip and Date are text, which its sampling would miss, and is spared the trimming.
const (
	duckBulk = `COPY (SELECT * FROM read_csv('in/sales', types = {Zip: 'VARCHAR', Date: 'VARCHAR'})
		WHERE Country IN ('France', 'France ') AND Units > 1) TO 'out/sales' (FORMAT csv, DELIMITER ';')`
	duckJSON = `COPY (SELECT * FROM read_json('in/sales', format = 'newline_delimited', dateformat = 'iso')
		WHERE Country = 'France' AND Units > 1) TO 'out/sales' (FORMAT json)`
)

func (b *bench) fileJobs() (jobs []job) {
	root, duckdb, benthos := b.root, b.duckdb, b.benthos
	example := func(name string) string { return filepath.Join(root, "examples", "sales", name) }
	own := func(name string) string { return filepath.Join(root, "bench", "flows", name) }
	for _, w := range []workload{
		{name: "bulk", rows: scaled(5_000_000), nifi: []string{"bulk", "bulk-whole"}, flow: example("flow.yaml"), peerName: "DuckDB CLI", peer: []string{duckdb, "-c", duckBulk}},
		{name: "json", rows: scaled(2_000_000), nifi: []string{"json", "json-whole"}, json: true, flow: own("json.yaml"), peerName: "DuckDB CLI", peer: []string{duckdb, "-c", duckJSON}},
		{name: "tiny", rows: scaled(1_000_000), nifi: []string{"tiny"}, flow: example("merge.yaml"), peerName: "Benthos", peer: []string{benthos, "run", own("benthos-tiny.yaml")}},
		{name: "chain", rows: scaled(1_000_000), nifi: []string{"chain"}, flow: own("chain.yaml"), peerName: "Benthos", peer: []string{benthos, "run", own("benthos-chain.yaml")}},
		{name: "one-line", rows: 1, keepAll: true, flow: own("keep-all.yaml")},
		{name: "keep-all", rows: scaled(50_000_000), keepAll: true, flow: own("keep-all.yaml"), runs: 1},
		{name: "queue", rows: scaled(5_000_000), flow: example("merge.yaml"), runs: 1},
	} {
		jobs = append(jobs, job{w.name, w.rows, w.measure})
	}
	return jobs
}

func (w *workload) measure(b *bench) (ours samples, peers []peer, err error) {
	input := filepath.Join(b.dir, "input")
	want, err := w.generate(input)
	if w.peer != nil {
		peers = []peer{{name: w.peerName}}
	}
	for run := 0; run < cmp.Or(w.runs, b.runs) && err == nil; run++ {
		if err = w.sample(b.dir, input, []string{b.penstock, "run", w.flow, "--once"}, want, &ours); err == nil && w.peer != nil {
			err = w.sample(b.dir, input, w.peer, want, &peers[0].samples)
		}
	}
	var forms []peer
	for _, flow := range w.nifi {
		if err == nil {
			forms, err = b.addNiFi(forms, w.rows, func(n *nifi, rows int) (func() (time.Duration, error), error) { return w.inNiFi(n, flow, rows, input) })
		}
	}
	if len(forms) > 0 {
		peers = append(peers, slices.MinFunc(forms, func(a, b peer) int { return cmp.Compare(a.median(), b.median()) }))
	}
	return ours, peers, errors.Join(err, os.Remove(input))
}

// inNiFi times from the file's arrival to that of the last row in the output.
func (w *workload) inNiFi(n *nifi, flow string, rows int, input string) (once func() (time.Duration, error), err error) {
	sized := *w
	sized.rows = rows
	want, err := sized.generate(input)
	return func() (time.Duration, error) {
		defer os.RemoveAll(n.out())
		started, err := n.offer(input)
		if err != nil {
			return 0, err
		}
		ended, err := n.awaitRows(want.rows)
		n.awaitQuiet()
		return ended.Sub(started), errors.Join(err, checkOutput("NiFi", n.out(), want))
	}, errors.Join(err, n.start(flow))
}

// sample runs a program in a fresh directory, with the input on disk and in the page cache.
func (w *workload) sample(dir, input string, command []string, want digest, into *samples) error {
	work := filepath.Join(dir, "work")
	defer os.RemoveAll(work)
	if err := errors.Join(os.MkdirAll(filepath.Join(work, "in"), 0o755), os.Mkdir(filepath.Join(work, "out"), 0o755)); err != nil {
		return err
	}
	// A copy, not a link, so that Penstock pays for removing it.
	if output, err := exec.Command("cp", input, filepath.Join(work, "in", "sales")).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	syscall.Sync()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = work
	if err := into.run(cmd); err != nil {
		return err
	}
	return checkOutput(command[0], filepath.Join(work, "out"), want)
}

func checkOutput(program, dir string, want digest) error {
	got, err := digestOutput(dir)
	if err == nil && got != want {
		err = fmt.Errorf("%s wrote the wrong rows: %+v, not %+v", program, got, want)
	}
	return err
}
