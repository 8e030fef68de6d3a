// Package wide runs every processor and command on inputs of two sizes, and ranks them by their cost over that of moving the input.
package wide

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Setup says where things are. Root is the checkout, and Dir a scratch directory on a real disk.
type Setup struct {
	Root, Dir, Penstock, DuckDB string
}

type bench struct {
	Setup
	*suite
	// startUp is the cost of a flow with nothing to do.
	startUp cost
	moving  map[[3]string]cost
}

// result is a case at sizes 1 and 10, and what it is compared with at size 10.
type result struct {
	name                string
	rows                int
	small, large, plain cost
}

// Run times the cases that workloads choose: "wide" is all, and "wide/TEXT" those with TEXT in their name.
func Run(setup Setup, workloads []string) error {
	s, err := load()
	if err != nil {
		return err
	}
	b := &bench{Setup: setup, suite: s, moving: map[[3]string]cost{}}
	var results []result
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(s.Cases)) {
		if !Chosen(name, workloads) {
			continue
		} else if r, err := b.compare(name, s.Cases[name]); err != nil {
			failures = append(failures, fmt.Errorf("wide/%s: %w", name, err))
		} else {
			results = append(results, r)
		}
	}
	if b.print(results); Chosen("", workloads) {
		failures = append(failures, s.covers(setup.Root))
	}
	return errors.Join(failures...)
}

// Chosen reports whether workloads choose a case.
func Chosen(name string, workloads []string) bool {
	return len(workloads) == 0 || slices.ContainsFunc(workloads, func(workload string) bool {
		text, found := strings.CutPrefix(workload, "wide/")
		return workload == "wide" || found && strings.Contains(name, text)
	})
}

func (b *bench) compare(name string, t *trial) (r result, err error) {
	if b.startUp.cpu == 0 {
		if b.startUp, err = b.measure("", &trial{In: "nothing"}, 1); err != nil {
			return r, err
		}
	}
	plain := cmp.Or(t.Like, t)
	key := [...]string{plain.In, plain.Each, plain.Show}
	r = result{name: name, rows: 10 * b.Inputs[t.In].Rows}
	if r.small, err = b.measure(name, t, 1); err == nil {
		r.large, err = b.measure(name, t, 10)
	}
	// Last, since the first to read an input can pay several times as much as this flow takes.
	if err == nil && b.moving[key].cpu == 0 {
		b.moving[key], err = b.measure("", plain, 10)
	}
	r.plain = b.moving[key]
	return r, err
}

func (r *result) ratio() float64 { return r.large.cpu.Seconds() / r.plain.cpu.Seconds() }

func (b *bench) print(results []result) {
	if len(results) == 0 {
		return
	}
	// Less work than this is lost in the noise of start-up.
	const least = 20 * time.Millisecond
	work := func(c cost) float64 { return max(least, c.cpu-b.startUp.cpu).Seconds() }
	slices.SortFunc(results, func(x, y result) int { return cmp.Compare(y.ratio(), x.ratio()) })
	fmt.Printf("\nCPU time at size 10, over that of moving the input. Growth is from size 1, less %.2f s of start-up.\n\n", b.startUp.cpu.Seconds())
	fmt.Printf("%-40s %9s %8s %8s %6s %7s %16s\n", "wide", "rows", "CPU", "moving", "ratio", "growth", "memory: 1, 10")
	for _, r := range results {
		fmt.Printf("%-40s %9d %6.2f s %6.2f s %6.1f %7.1f %7d, %4d MB\n", r.name, r.rows, r.large.cpu.Seconds(), r.plain.cpu.Seconds(),
			r.ratio(), work(r.large)/work(r.small), r.small.peak>>20, r.large.peak>>20)
	}
}
