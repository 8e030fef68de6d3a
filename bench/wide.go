package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"penstock/bench/wide"
)

// wide runs the cases of the package wide, and then calls the API of a flow of 100 processors and of one of 1,000.
func (b *bench) wide(only []string) error {
	err := wide.Run(wide.Setup{Root: b.root, Dir: b.dir, Penstock: b.penstock, DuckDB: b.duckdb}, only)
	if !wide.Chosen("api", only) {
		return err
	}
	var costs [2]map[string]callCost
	for i, lines := range []int{serviceLines / 10, serviceLines} {
		r := &serviceRun{dir: filepath.Join(b.dir, "service"), lines: lines}
		if failed := r.serve(b, func() (err error) { costs[i], err = r.timeCalls(); return err }); failed != nil {
			return errors.Join(err, fmt.Errorf("wide/api: %w", failed))
		}
	}
	small, large := costs[0], costs[1]
	fmt.Printf("\nThe server's CPU time for a call, with 1,000 processors. Growth is from 100.\n\n%-84s %9s %9s %7s\n", "wide/api", "CPU", "reply", "growth")
	for _, call := range slices.SortedFunc(maps.Keys(large), func(x, y string) int { return cmp.Compare(large[y].cpu, large[x].cpu) }) {
		fmt.Printf("%-84s %6.1f ms %6d KB %7.1f\n", call, 1000*large[call].cpu.Seconds(), large[call].bytes>>10, large[call].cpu.Seconds()/small[call].cpu.Seconds())
	}
	return err
}

type callCost struct {
	cpu   time.Duration
	bytes int
}

// apiCalls are those that take a query or a body. Every GET that needs only an id is added to them.
var apiCalls = map[string]string{
	"GET /flow/search-results?q=Units":                                  "",
	"GET /flow/process-groups/{id}/status?recursive=true":               "",
	"GET /process-groups/{id}/processors?includeDescendantGroups=true":  "",
	"GET /process-groups/{id}/connections?includeDescendantGroups=true": "",
	"GET /processors/{id}/descriptors?propertyName=x":                   "",
	"POST /flowfile-queues/{id}/listing-requests":                       "{}",
	"POST /flowfile-queues/{id}/drop-requests":                          "{}",
	"POST /process-groups/{id}/empty-all-connections-requests":          "{}",
	"POST /provenance":                          `{"provenance": {"request": {"maxResults": 1000}}}`,
	"POST /penstock/processors/{id}/validation": `{"component": {"config": {"properties": {"france": "from flowfile"}}}}`,
	"POST /process-groups/{id}/labels":          `{"revision": {"version": 0}, "component": {"label": "a"}}`,
	"POST /process-groups/{id}/processors":      `{"revision": {"version": 0}, "component": {"type": "LogMessage"}}`,
	"POST /process-groups/{id}/process-groups":  `{"revision": {"version": 0}, "component": {"name": "a"}}`,
}

func (r *serviceRun) timeCalls() (map[string]callCost, error) {
	status, err := r.call("GET", "/flow/process-groups/root/status?recursive=true", "", "")
	description, failed := r.call("GET", "/openapi.json", "", "")
	var api struct{ Paths map[string]struct{ Get any } }
	processor := regexp.MustCompile(`"processorStatusSnapshot":\{"id":"([^"]+)"[^{]*"name":"filter"`).FindSubmatch(status)
	connection := regexp.MustCompile(`"connectionStatusSnapshot":\{"id":"([^"]+)"`).FindSubmatch(status)
	if err := errors.Join(err, failed, json.Unmarshal(description, &api)); err != nil || processor == nil || connection == nil {
		return nil, errors.Join(err, errors.New("the flow's status or the API's description is incomplete"))
	}
	ids := strings.NewReplacer("process-groups/{id}", "process-groups/root", "processors/{id}", "processors/"+string(processor[1]),
		"latest/{id}", "latest/"+string(processor[1]), "connections/{id}", "connections/"+string(connection[1]), "queues/{id}", "queues/"+string(connection[1]))
	// Left out: what this flow has none of, and the stream of events.
	calls, unfit := maps.Clone(apiCalls), regexp.MustCompile(`\{|/events$|/descriptors$|/local-modifications$|/controller/cluster$`)
	for path, methods := range api.Paths {
		if path, found := strings.CutPrefix(path, "/nifi-api"); found && methods.Get != nil && !unfit.MatchString(ids.Replace(path)) {
			calls["GET "+path] = ""
		}
	}
	costs := map[string]callCost{}
	for _, call := range slices.Sorted(maps.Keys(calls)) {
		const times = 5
		method, path, _ := strings.Cut(ids.Replace(call), " ")
		before, reply := r.proc("task/*/schedstat", `^(\d+)`), []byte(nil)
		for range times {
			if reply, err = r.call(method, path, "application/json", calls[call]); err != nil {
				return nil, err
			}
		}
		costs[call] = callCost{time.Duration(r.proc("task/*/schedstat", `^(\d+)`)-before) / times, len(reply)}
	}
	return costs, nil
}
