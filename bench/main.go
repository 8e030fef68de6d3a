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
)

func main() {
	b := &bench{}
	flag.StringVar(&b.duckdb, "duckdb", "duckdb", "the DuckDB CLI")
	flag.StringVar(&b.benthos, "benthos", "benthos", "the Benthos binary")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of each program")
	flag.BoolVar(&b.withNiFi, "nifi", true, "have Apache NiFi as a peer")
	flag.StringVar(&b.profile, "profile", "", "write a CPU profile of all of Penstock's runs to this `file`")
	flag.Func("nifi-nars", "a `folder` with NiFi's NARs for Kafka and MongoDB", func(dir string) error {
		dir, err := filepath.Abs(dir)
		b.nars = append(b.nars, dir)
		return err
	})
	flag.Parse()
	if err := b.runAll(flag.Args()); err != nil {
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

func (b *bench) runAll(only []string) error {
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
	b.root, b.dir, b.penstock = root, dir, filepath.Join(root, "bin", "penstock")
	defer func() {
		if b.nifi != nil {
			b.nifi.Stop()
		}
	}()
	if b.profile != "" {
		if err := b.startProfiling(); err != nil {
			return err
		}
	}
	const layout = "%-32s %10s %9s %8s   %-14s %9s %8s %6s\n"
	fmt.Printf("Medians of %d runs on %d cores; memory is the highest peak.\n", b.runs, runtime.NumCPU())
	if b.withNiFi {
		fmt.Print(nifiMethod)
	}
	fmt.Printf("\n"+layout, "workload", "rows", "Penstock", "memory", "peer", "time", "memory", "ratio")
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
			ratio := fmt.Sprintf("%.3f", ours.median().Seconds()/p.median().Seconds())
			fmt.Printf(layout, j.name, fmt.Sprint(j.rows), ours.time(), ours.memory(), p.name, p.time(), p.memory(), ratio)
		}
	}
	if b.profile != "" {
		return b.saveProfile()
	}
	return b.wide(only)
}

// bench is what every job works with. Dir is a scratch directory on a real disk.
type bench struct {
	root, dir                 string
	penstock, duckdb, benthos string
	profile                   string
	runs                      int
	withNiFi                  bool
	nars                      []string
	// nifi is started by the first job that needs it.
	nifi *nifi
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
