package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"penstock/bench/sales"
	"penstock/internal/servers"
)

func init() {
	serverJobs = append(serverJobs,
		job{"balance/lines", 500_000, crossing{"lines", 500_000}.measure},
		job{"balance/file", 5_000_000, crossing{"files", 5_000_000}.measure})
}

// crossing sends rows over a balanced connection of one node, and over a local one as the peer.
type crossing struct {
	inbox string
	rows  int
}

func (c crossing) measure(b *bench) (ours samples, _ []peer, err error) {
	dir := filepath.Join(b.dir, "balance")
	defer os.RemoveAll(dir)
	broker, err := servers.StartKafka(servers.Options{Dir: filepath.Join(dir, "broker"), Benchmark: true})
	if err != nil {
		return ours, nil, err
	}
	defer broker.Stop()
	etcd, err := servers.StartEtcd(servers.Options{Dir: filepath.Join(dir, "etcd")})
	if err != nil {
		return ours, nil, err
	}
	defer etcd.Stop()
	// The rows stay on disk, since a child's peak of memory starts at its parent's.
	input := filepath.Join(dir, "sales.csv")
	file, err := os.Create(input)
	if err != nil {
		return ours, nil, err
	}
	out := bufio.NewWriter(file)
	err = errors.Join(sales.WriteCSV(out, sales.Rows(c.rows-1, 1), "\n"), out.WriteByte('\n'), out.Flush(), file.Close())
	local := peer{name: "local queue"}
	for balance, into := range map[string]*samples{"round_robin": &ours, "none": &local.samples} {
		node := exec.Command(b.penstock, "run", filepath.Join(b.root, "bench", "flows", "balance.yaml"), "--etcd", "http://"+etcd.Addr,
			"--cluster-name", balance, "-p", "broker="+broker.Addr, "-p", "balance="+balance)
		node.Dir = filepath.Join(dir, balance)
		err = errors.Join(err, c.time(node, input, b.runs, into))
	}
	return ours, []peer{local}, err
}

// time runs from the moment that the input appears until all of it is in the output. The first round warms the broker.
func (c crossing) time(node *exec.Cmd, input string, runs int, into *samples) (err error) {
	at := func(name string) string { return filepath.Join(node.Dir, name) }
	var output bytes.Buffer
	node.Stderr = &output
	if err := errors.Join(os.MkdirAll(at("lines"), 0o755), os.MkdirAll(at("files"), 0o755), node.Start()); err != nil {
		return err
	}
	var times []time.Duration
	_, total := sizeOfFiles(input)
	for run := 0; run <= runs && err == nil; run++ {
		err = errors.Join(os.RemoveAll(at("out")), exec.Command("cp", input, at("input")).Run())
		started := time.Now()
		err = errors.Join(err, os.Rename(at("input"), at(c.inbox+"/sales.csv")))
		var paths []string
		for size := 0; size < total && err == nil; time.Sleep(5 * time.Millisecond) {
			if paths, size = sizeOfFiles(at("out/[^.]*")); time.Since(started) > 2*time.Minute {
				err = fmt.Errorf("only %d of %d bytes arrived", size, total)
			}
		}
		times = append(times, time.Since(started))
		if err == nil && sumOfLines(paths...) != sumOfLines(input) {
			err = errors.New("other lines arrived than were sent")
		}
	}
	if err = errors.Join(err, node.Process.Signal(syscall.SIGTERM), node.Wait()); err != nil {
		return fmt.Errorf("%w\n%s", err, &output)
	}
	for _, took := range times[1:] {
		into.add(took, node.ProcessState)
	}
	return nil
}

func sizeOfFiles(pattern string) (paths []string, size int) {
	paths, _ = filepath.Glob(pattern)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += int(info.Size())
		}
	}
	return paths, size
}

// sumOfLines does not depend on their order.
func sumOfLines(paths ...string) (sum uint64) {
	for _, path := range paths {
		file, _ := os.Open(path) // one that cannot be read adds nothing, which shows
		for lines := bufio.NewScanner(file); lines.Scan(); {
			sum += uint64(crc32.ChecksumIEEE(lines.Bytes()))
		}
		file.Close()
	}
	return sum
}
