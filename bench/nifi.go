package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"penstock/internal/servers"
)

const (
	// NiFi repeats a tenth of a workload for warmUp, and then the whole until it has had its runs or spent runBudget.
	warmUp, runBudget = 8 * time.Second, 20 * time.Second

	nifiMethod = "NiFi " + servers.NiFiVersion + " is started once and warmed up; its start is not timed. Its runs are in brackets.\n" +
		"Syncs: NiFi has always.sync=false in all three repositories, its default. Penstock syncs before it acknowledges or delivers.\n"
)

// nifi is the one NiFi of all workloads. It is frozen while others are timed.
type nifi struct {
	*servers.NiFi
	dir, flows string
	// classes are by short name, services' ids by their name, and running is the id of a group.
	classes, services map[string]string
	running           string
}

func (b *bench) startNiFi() (err error) {
	n := &nifi{dir: filepath.Join(b.dir, "nifi"), flows: filepath.Join(b.root, "bench", "nifi"), classes: map[string]string{}, services: map[string]string{}}
	if n.NiFi, err = servers.StartNiFi(servers.Options{Dir: n.dir, Benchmark: true}, b.nars...); err != nil {
		return err
	}
	b.nifi = n
	shared, err := n.readFlow("services")
	if err := errors.Join(err, n.learnTypes(), os.Mkdir(n.in(), 0o755)); err != nil {
		return err
	}
	return n.addServices("root", shared)
}

// nifiTrial readies a workload of some size, and returns what runs, times and checks it once.
type nifiTrial func(n *nifi, size int) (once func() (time.Duration, error), err error)

// addNiFi measures NiFi as one more peer, unless it is switched off or lacks the NAR.
func (b *bench) addNiFi(peers []peer, size int, trial nifiTrial) ([]peer, error) {
	if !b.withNiFi {
		return peers, nil
	} else if b.nifi == nil {
		if err := b.startNiFi(); err != nil {
			return nil, err
		}
	}
	n := b.nifi
	n.Resume()
	defer n.Pause()
	_, err := n.repeat(trial, max(size/10, 1), 100, warmUp)
	if errors.Is(err, errNoNAR) {
		fmt.Printf("NiFi is left out: %v; see NIFI_NARS in docs/performance.md.\n", err)
		return peers, nil
	}
	var times []time.Duration
	if err == nil {
		times, err = n.repeat(trial, size, b.runs, runBudget)
	}
	if err := errors.Join(err, n.stop()); err != nil {
		log := n.log()
		return nil, fmt.Errorf("%w\nNiFi's log ends:\n%s", err, log[max(0, len(log)-8000):])
	}
	return append(peers, peer{fmt.Sprintf("NiFi (%d)", len(times)), samples{times, procSum(n.Pid(), "status", `VmRSS:\s*(\d+)`) << 10}}), nil
}

func (n *nifi) repeat(trial nifiTrial, size, runs int, budget time.Duration) (times []time.Duration, err error) {
	once, err := trial(n, size)
	for started := time.Now(); err == nil && len(times) < runs && time.Since(started) < budget; {
		var took time.Duration
		took, err = once()
		times = append(times, took)
	}
	return times, err
}

func (n *nifi) cpu() time.Duration {
	return time.Duration(procSum(n.Pid(), "stat", `\)(?: \S+){11} (\d+)`)+procSum(n.Pid(), "stat", `\)(?: \S+){12} (\d+)`)) * 10 * time.Millisecond
}

// awaitQuiet keeps compiling, and the indexing of earlier provenance, out of a run.
func (n *nifi) awaitQuiet() {
	const step = 250 * time.Millisecond
	syscall.Sync()
	for range time.Minute / step {
		before := n.cpu()
		if time.Sleep(step); n.cpu()-before < step/4 {
			return
		}
	}
}

func (n *nifi) in() string  { return filepath.Join(n.dir, "in") }
func (n *nifi) out() string { return filepath.Join(n.dir, "out") }

// offer gives the running flow a copy of a file.
func (n *nifi) offer(input string) (offered time.Time, err error) {
	staged := filepath.Join(n.dir, "staged")
	if output, err := exec.Command("cp", input, staged).CombinedOutput(); err != nil {
		return offered, fmt.Errorf("%w: %s", err, output)
	}
	n.awaitQuiet()
	return time.Now(), os.Rename(staged, filepath.Join(n.in(), "sales"))
}

// awaitCount returns the time of the look that found enough.
func awaitCount(enough int, count func() (int, error)) (time.Time, error) {
	for most, grew := 0, time.Now(); ; time.Sleep(20 * time.Millisecond) {
		looked := time.Now()
		if got, err := count(); err != nil || got >= enough {
			return looked, err
		} else if got > most {
			most, grew = got, looked
		} else if time.Since(grew) > 2*time.Minute {
			return looked, fmt.Errorf("only %d of %d were written", got, enough)
		}
	}
}

// watching makes a count fail as soon as NiFi logs an error.
func (n *nifi) watching(count func() (int, error)) func() (int, error) {
	known := len(n.log())
	return func() (int, error) {
		if bytes.Contains(n.log()[known:], []byte("] ERROR ")) {
			return 0, errors.New("NiFi has logged an error")
		}
		return count()
	}
}

func (n *nifi) log() []byte {
	log, _ := os.ReadFile(filepath.Join(n.dir, "nifi.log"))
	return log
}

// awaitRows watches the flow's output.
func (n *nifi) awaitRows(enough int) (time.Time, error) {
	rows, seen := 0, map[string]bool{}
	return awaitCount(enough, n.watching(func() (int, error) {
		paths, err := filepath.Glob(filepath.Join(n.out(), "[^.]*"))
		for _, path := range paths {
			if !seen[path] {
				seen[path], err = true, cmp.Or(err, eachRow(path, func([]byte) { rows++ }))
			}
		}
		return rows, err
	}))
}
