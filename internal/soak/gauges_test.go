//go:build soak

package soak

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

const megabyte = 1 << 20

// gauge is something that must level off.
type gauge struct {
	name, metric string
	unit         float64
	// It may grow by a share of itself, and by some units more.
	share, slack float64
}

// leastForLevels lets every lane have a large batch while the process warms up.
const leastForLevels = 15 * time.Minute

const diskMetric = "disk"

var gauges = []gauge{
	{"resident memory, MB", "process_resident_memory_bytes", megabyte, 0.1, 10},
	{"Go's heap goal, MB", "go_memstats_next_gc_bytes", megabyte, 0.1, 8},
	// Pools keep the connections that a backlog has opened.
	{"goroutines", "go_goroutines", 1, 0.1, 10},
	{"descriptors", "process_open_fds", 1, 0.1, 8},
	{"disk use, MB", diskMetric, megabyte, 0.1, 4},
}

// sample has each metric, summed over its labels.
type sample map[string]float64

func (s *soak) measure() (sample, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	text, err := call(ctx, "GET", "http://"+s.address+"/metrics", s.token, nil)
	values := sample{diskMetric: float64(s.disk.used())}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); err == nil && words[0] != "#" {
			name, _, _ := strings.Cut(words[0], "{")
			value, _ := strconv.ParseFloat(words[len(words)-1], 64)
			values[name] += value
		}
	}
	return values, err
}

// level is the lower quartile. A backlog or a burst raises the other samples, and a leak raises all.
func (g gauge) level(samples []sample) float64 {
	var values []float64
	for _, s := range samples {
		values = append(values, s[g.metric]/g.unit)
	}
	slices.Sort(values)
	return values[len(values)/4]
}

// judgeLevels compares the last quarter of the samples with the second. The first is for warming up.
func (s *soak) judgeLevels(report io.Writer, samples []sample) {
	if len(samples) < 8 {
		s.t.Fatalf("%d samples are too few; give the soak more time", len(samples))
	}
	quarter := func(i int) []sample { return samples[i*len(samples)/4 : (i+1)*len(samples)/4] }
	fmt.Fprintln(report, "\nWITHOUT KILLS\t1ST QUARTER\t2ND\t3RD\t4TH\tALLOWED\tPEAK")
	for _, g := range gauges {
		fmt.Fprint(report, g.name)
		for i := range 4 {
			fmt.Fprintf(report, "\t%.0f", g.level(quarter(i)))
		}
		allowed, peak := g.level(quarter(1))*(1+g.share)+g.slack, 0.0
		for _, values := range samples {
			peak = max(peak, values[g.metric]/g.unit)
		}
		fmt.Fprintf(report, "\t%.0f\t%.0f\n", allowed, peak)
		if last := g.level(quarter(3)); last > allowed && *duration >= leastForLevels || last == 0 {
			s.t.Errorf("%s: %.0f at the end, where up to %.0f would be level", g.name, last, allowed)
		}
	}
	if *duration < leastForLevels {
		fmt.Fprintf(report, "These are judged only in a run of %s or more.\n", leastForLevels)
	}
}
