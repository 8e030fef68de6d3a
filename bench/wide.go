package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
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
		if failed := r.serve(b, func() (err error) { costs[i], err = r.timeCalls(b.root); return err }); failed != nil {
			return errors.Join(err, fmt.Errorf("wide/api: %w", failed))
		}
	}
	small, large := costs[0], costs[1]
	fmt.Printf("\nThe server's CPU time for a call, with 1,000 processors. Growth is from 100.\n\n%-84s %9s %9s %7s\n", "wide/api", "CPU", "reply", "growth")
	for _, call := range slices.SortedFunc(maps.Keys(large), func(x, y string) int { return cmp.Compare(large[y].cpu(), large[x].cpu()) }) {
		fmt.Printf("%-84s %6.1f ms %6d KB %7.1f\n", call, 1000*large[call].cpu(), large[call].bytes>>10, large[call].cpu()/small[call].cpu())
	}
	return err
}

type callCost struct {
	total        time.Duration
	calls, bytes int
}

func (c callCost) cpu() float64 { return c.total.Seconds() / float64(c.calls) }

// apiCalls change nothing, and take a query or a body. Every GET that needs only an id is added to them.
var apiCalls = map[string]string{
	"GET /flow/search-results?q=Units":                                  "",
	"GET /flow/process-groups/{id}/status?recursive=true":               "",
	"GET /process-groups/{id}/processors?includeDescendantGroups=true":  "",
	"GET /process-groups/{id}/connections?includeDescendantGroups=true": "",
	"GET /processors/{id}/descriptors?propertyName=x":                   "",
	"POST /penstock/processors/{id}/validation":                         `{"component": {"config": {"properties": {"france": "from flowfile"}}}}`,
}

var (
	placeholder = regexp.MustCompile(`\{\w+\}`)
	// untimed are the calls that need a cluster, or only forget something as others here do.
	untimed = regexp.MustCompile(`/cluster/nodes/|/(revert|update)-requests/|/lineage/|/logout$`)
)

// apiRun times the calls of one service.
type apiRun struct {
	*serviceRun
	// ids has what each {NAME} stands for.
	ids   map[string]string
	costs map[string]callCost
}

func (r *serviceRun) timeCalls(root string) (map[string]callCost, error) {
	a := &apiRun{r, map[string]string{"{dir}": r.dir}, map[string]callCost{}}
	changes, err := os.ReadFile(filepath.Join(root, "bench", "flows", "service-changes.txt"))
	description, failed := r.call("GET", "/openapi.json", "", "")
	var api struct {
		Paths map[string]struct{ Get, Put, Delete any }
	}
	if err := errors.Join(err, failed, json.Unmarshal(description, &api), a.findIDs()); err != nil {
		return nil, err
	}
	named := strings.NewReplacer("process-groups/{id}", "process-groups/{root}", "processors/{id}", "processors/{filter}",
		"latest/{id}", "latest/{filter}", "connections/{id}", "connections/{queue}", "queues/{id}", "queues/{queue}")
	// Left out: what this flow has none of, and the stream of events.
	reads, unfit := maps.Clone(apiCalls), regexp.MustCompile(`\{|/events$|/descriptors$|/local-modifications$|/controller/cluster$`)
	var writes []string
	for path, methods := range api.Paths {
		path, found := strings.CutPrefix(path, "/nifi-api")
		if found && methods.Get != nil && !unfit.MatchString(a.fill(named.Replace(path))) {
			reads["GET "+path] = ""
		}
		for method, served := range map[string]any{"PUT ": methods.Put, "DELETE ": methods.Delete} {
			if served != nil && !untimed.MatchString(path) {
				writes = append(writes, method+placeholder.ReplaceAllString(path, "{id}"))
			}
		}
	}
	for _, call := range slices.Sorted(maps.Keys(reads)) {
		method, path, _ := strings.Cut(named.Replace(call), " ")
		for range 5 {
			if _, err := a.time(method, path, reads[call]); err != nil {
				return nil, err
			}
		}
	}
	for round := range 3 {
		a.ids["{round}"] = strconv.Itoa(round)
		if err := a.change(string(changes)); err != nil {
			return nil, err
		}
	}
	if writes = slices.DeleteFunc(writes, func(call string) bool { return a.costs[call].calls > 0 }); len(writes) > 0 {
		return nil, fmt.Errorf("bench/flows/service-changes.txt lacks %s", strings.Join(writes, ", "))
	}
	return a.costs, nil
}

func (a *apiRun) findIDs() error {
	status, err := a.call("GET", "/flow/process-groups/root/status?recursive=true", "", "")
	services, failed := a.call("GET", "/flow/process-groups/root/controller-services", "", "")
	for name, pattern := range map[string]string{
		"{root}":   `"processGroupStatus":\{"id":"([^"]+)"`,
		"{filter}": `"processorStatusSnapshot":\{"id":"([^"]+)"[^{]*"name":"filter"`,
		"{queue}":  `"connectionStatusSnapshot":\{"id":"([^"]+)"`,
		"{csv}":    `"component":\{"id":"([^"]+)"[^{]*"key":"csv"`,
	} {
		found := regexp.MustCompile(pattern).FindSubmatch(slices.Concat(status, services))
		if found == nil {
			return errors.Join(err, failed, fmt.Errorf("the flow has no %s", name))
		}
		a.ids[name] = string(found[1])
	}
	return nil
}

func (a *apiRun) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(a.ids[name], name) })
}

// change makes the calls of service-changes.txt, which explains its lines.
func (a *apiRun) change(script string) error {
	for _, line := range regexp.MustCompile(`(?m)^([\w-]+) +(\w+) +(\S+) ?(.*)$`).FindAllStringSubmatch(script, -1) {
		name, method, path, body := line[1], line[2], line[3], line[4]
		if strings.Contains(path+body, "REV") {
			var entity struct{ Revision struct{ Version json.Number } }
			reply, err := a.call("GET", a.fill(regexp.MustCompile(`(/controller)?/[\w-]+/\{\w+\}`).FindString(path)), "", "")
			if err := cmp.Or(err, json.Unmarshal(reply, &entity)); err != nil {
				return err
			}
			path, body = strings.Replace(path, "REV", entity.Revision.Version.String(), 1), strings.Replace(body, "REV", entity.Revision.Version.String(), 1)
		}
		reply, err := a.time(method, path, body)
		if err != nil {
			return err
		} else if id := regexp.MustCompile(`"(?:id|requestId)":"([^"]+)"`).FindAllSubmatch(reply, 1); id != nil {
			a.ids["{"+name+"}"] = string(id[0][1])
		}
	}
	return nil
}

func (a *apiRun) time(method, path, body string) ([]byte, error) {
	before := a.proc("task/*/schedstat", `^(\d+)`)
	reply, err := a.call(method, a.fill(path), "application/json", a.fill(body))
	cpu := time.Duration(a.proc("task/*/schedstat", `^(\d+)`) - before)
	path, _, _ = strings.Cut(path, "?version=")
	call := method + " " + placeholder.ReplaceAllString(path, "{id}")
	a.costs[call] = callCost{a.costs[call].total + cpu, a.costs[call].calls + 1, len(reply)}
	return reply, err
}
