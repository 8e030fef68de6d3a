// Command bench times Penstock beside its peers, as whole processes, and checks every output. Run it with `make bench`.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"penstock/bench/wide"
)

func main() {
	duckdb := flag.String("duckdb", "duckdb", "the DuckDB CLI")
	benthos := flag.String("benthos", "benthos", "the Benthos binary")
	runs := flag.Int("runs", 5, "timed runs of each program")
	flag.Parse()
	if err := runAll(*duckdb, *benthos, *runs, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

// scaled multiplies a workload's size by the environment's SCALE, as in `make bench SCALE=0.1`.
func scaled(size int) int {
	scale, err := strconv.ParseFloat(cmp.Or(os.Getenv("SCALE"), "1"), 64)
	if err != nil || !(scale > 0) {
		log.Fatal("SCALE must be a number above 0")
	}
	return max(int(float64(size)*scale), 1)
}

func runAll(duckdb, benthos string, runs int, only []string) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	// Beside the binary, as the temporary directory may be in memory, where fsync is free.
	dir, err := os.MkdirTemp(filepath.Join(root, "bin"), "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{root: root, dir: dir, penstock: filepath.Join(root, "bin", "penstock"), duckdb: duckdb, benthos: benthos, runs: runs}
	const layout = "%-32s %10s %9s %8s   %-14s %9s %8s %6s\n"
	fmt.Printf("Medians of %d runs on %d cores; memory is the highest peak.\n\n", runs, runtime.NumCPU())
	fmt.Printf(layout, "workload", "rows", "Penstock", "memory", "peer", "time", "memory", "ratio")
	for _, j := range slices.Concat(b.fileJobs(), serverJobs, formatJobs()) {
		if len(only) > 0 && !slices.ContainsFunc(only, func(name string) bool { return strings.HasPrefix(j.name+"/", name+"/") }) {
			continue
		}
		ours, peers, err := j.measure(b)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		if len(peers) == 0 {
			fmt.Printf(layout, j.name, fmt.Sprint(j.rows), ours.time(), ours.memory(), "", "", "", "")
		}
		for _, p := range peers {
			ratio := fmt.Sprintf("%.2f", ours.median().Seconds()/p.median().Seconds())
			fmt.Printf(layout, j.name, fmt.Sprint(j.rows), ours.time(), ours.memory(), p.name, p.time(), p.memory(), ratio)
		}
	}
	return wide.Run(wide.Setup{Root: root, Dir: dir, Penstock: b.penstock, DuckDB: duckdb}, only)
}

// bench is what every job works with. Dir is a scratch directory on a real disk.
type bench struct {
	root, dir                 string
	penstock, duckdb, benthos string
	runs                      int
}

// job measures Penstock and its peers in turns, so that all meet the same machine, and checks what each wrote.
type job struct {
	name    string
	rows    int
	measure func(*bench) (ours samples, peers []peer, err error)
}

// serverJobs is filled by the files that define them.
var serverJobs []job

type peer struct {
	name string
	samples
}

type samples struct {
	times []time.Duration
	peak  int64
}

func (s *samples) median() time.Duration {
	return slices.Sorted(slices.Values(s.times))[len(s.times)/2]
}

func (s *samples) time() string {
	if s.median() < 20*time.Millisecond {
		return fmt.Sprintf("%.2f ms", s.median().Seconds()*1000)
	}
	return fmt.Sprintf("%.3f s", s.median().Seconds())
}

func (s *samples) memory() string {
	return fmt.Sprintf("%d MB", s.peak>>20)
}

// run times a whole process.
func (s *samples) run(cmd *exec.Cmd) error {
	var output strings.Builder
	if cmd.Stderr = &output; cmd.Stdout == nil {
		cmd.Stdout = &output
	}
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, &output)
	}
	s.add(time.Since(started), cmd.ProcessState)
	return nil
}

func (s *samples) add(took time.Duration, ended *os.ProcessState) {
	peak := ended.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	s.times, s.peak = append(s.times, took), max(s.peak, peak)
}
