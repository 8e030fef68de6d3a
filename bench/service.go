package main

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"penstock/bench/sales"
)

const (
	serviceLines = 100
	// settling outlasts the wait after which a quiet process returns memory.
	settling, idling = 15 * time.Second, 20 * time.Second
)

// serviceRun is one `penstock serve` of 1,000 processors, through each of which a file has passed.
type serviceRun struct {
	dir, url, token string
	lines           int
	server          *exec.Cmd
	client          http.Client
	samples         map[string]*samples
}

func init() {
	var run *serviceRun
	for _, name := range []string{"idle (CPU in 100 s)", "idle (own memory)", "status", "edit"} {
		serverJobs = append(serverJobs, job{"service/" + name, 10 * serviceLines, func(b *bench) (_ samples, _ []peer, err error) {
			if run == nil {
				run = &serviceRun{dir: filepath.Join(b.dir, "service"), lines: serviceLines, samples: map[string]*samples{}}
				if err := run.serve(b, run.measureIdle, func() error { return run.measureCalls(4*b.runs + 1) }); err != nil {
					return samples{}, nil, err
				}
			}
			return *run.samples[name], nil, nil
		}})
	}
}

// serve takes the steps once every file has been delivered.
func (r *serviceRun) serve(b *bench, steps ...func() error) (err error) {
	defer os.RemoveAll(r.dir)
	address, err := freeAddress()
	if err := errors.Join(err, r.writeFlow(b.root)); err != nil {
		return err
	}
	var output bytes.Buffer
	password := rand.Text()
	r.url, r.server = "https://"+address.String()+"/nifi-api", exec.Command(b.penstock, "serve", "flow.yaml", "--listen", address.String())
	r.server.Dir, r.server.Stdout, r.server.Stderr = r.dir, &output, &output
	r.server.Env = append(os.Environ(), "PENSTOCK_USERNAME=bench", "PENSTOCK_PASSWORD="+password)
	if err := r.server.Start(); err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, r.server.Process.Signal(syscall.SIGTERM), r.server.Wait()); err != nil {
			err = fmt.Errorf("%w\n%s", err, &output)
		}
	}()
	for _, step := range append([]func() error{
		func() error { return eventually(func() error { return r.logIn(password) }) },
		func() error { return eventually(r.delivered) },
	}, steps...) {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func eventually(try func() error) (err error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if err = try(); err == nil {
			break
		}
	}
	return err
}

// writeFlow puts all the groups in one file, as the canvas would.
func (r *serviceRun) writeFlow(root string) error {
	line, err := os.ReadFile(filepath.Join(root, "bench", "flows", "service-line.yaml"))
	_, group, _ := strings.Cut(strings.TrimSpace(string(line)), "\n")
	flow := []byte("services:\n  csv: {type: CSVReader}\n  csv-out: {type: CSVRecordSetWriter}\n  json-out: {type: JsonRecordSetWriter}\ngroups:\n")
	for i := 0; i < r.lines && err == nil; i++ {
		flow = fmt.Appendf(flow, "  line%d:\n    parameters: {line: %[1]d}\n    %s\n", i, strings.ReplaceAll(group, "\n", "\n    "))
		var rows bytes.Buffer
		in := filepath.Join(r.dir, "in", strconv.Itoa(i))
		err = errors.Join(sales.WriteCSV(&rows, sales.Rows(1000, uint64(i)), "\n"), os.MkdirAll(in, 0o755), os.WriteFile(filepath.Join(in, "sales.csv"), rows.Bytes(), 0o644))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(r.dir, "flow.yaml"), flow, 0o644))
}

func (r *serviceRun) logIn(password string) error {
	certificate, err := os.ReadFile(filepath.Join(r.dir, "penstock-data", "tls", "certificate.pem"))
	if err != nil {
		return err
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	r.client = http.Client{Timeout: time.Minute, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	token, err := r.call("POST", "/access/token", "application/x-www-form-urlencoded", url.Values{"username": {"bench"}, "password": {password}}.Encode())
	r.token = string(token)
	return err
}

func (r *serviceRun) call(method, path, contentType, body string) ([]byte, error) {
	request, err := http.NewRequest(method, r.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Content-Type", contentType); r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return reply, err
}

func (r *serviceRun) delivered() error {
	files, err := filepath.Glob(filepath.Join(r.dir, "out", "*", "[^.]*"))
	if err == nil && len(files) != r.lines {
		err = fmt.Errorf("%d of %d files were delivered", len(files), r.lines)
	}
	return err
}

func (r *serviceRun) proc(files, pattern string) int64 {
	return procSum(r.server.Process.Pid, files, pattern)
}

// procSum adds up a number in a process's files under /proc.
func procSum(pid int, files, pattern string) (sum int64) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", pid, files))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
			n, _ := strconv.ParseInt(string(match[1]), 10, 64)
			sum += n
		}
	}
	return sum
}

// measureIdle gives resident memory twice: whole, and without the pages of the binary, which are the page cache's.
func (r *serviceRun) measureIdle() error {
	time.Sleep(settling)
	before := r.proc("task/*/schedstat", `^(\d+)`)
	time.Sleep(idling)
	cpu := []time.Duration{time.Duration(r.proc("task/*/schedstat", `^(\d+)`)-before) * (100 * time.Second / idling)}
	r.samples["idle (CPU in 100 s)"] = &samples{cpu, r.resident()}
	r.samples["idle (own memory)"] = &samples{cpu, r.proc("status", `RssAnon:\s*(\d+)`) << 10}
	if before == 0 {
		return errors.New("this workload needs Linux's /proc")
	}
	return nil
}

func (r *serviceRun) resident() int64 { return r.proc("status", `VmRSS:\s*(\d+)`) << 10 }

// timed leaves the last reply in reply.
func (r *serviceRun) timed(name string, runs int, reply *[]byte, call func(run int) ([]byte, error)) (err error) {
	s := &samples{}
	for run := 0; run < runs && err == nil; run++ {
		started := time.Now()
		*reply, err = call(run)
		s.times, s.peak = append(s.times, time.Since(started)), max(s.peak, r.resident())
	}
	r.samples[name] = s
	return err
}

func (r *serviceRun) measureCalls(runs int) error {
	var reply []byte
	if err := r.timed("status", runs, &reply, func(int) ([]byte, error) {
		return r.call("GET", "/flow/process-groups/root/status?recursive=true", "", "")
	}); err != nil {
		return err
	}
	query := regexp.MustCompile(`"processorStatusSnapshot":\{"id":"([^"]+)"[^{]*"name":"filter"`).FindSubmatch(reply)
	if n := bytes.Count(reply, []byte(`"runStatus":"Running"`)); n != 10*serviceLines || query == nil {
		return fmt.Errorf("the status has %d running processors", n)
	}
	path := "/processors/" + string(query[1])
	reply, err := r.call("GET", path, "", "")
	if err != nil {
		return err
	}
	return r.timed("edit", runs, &reply, func(run int) ([]byte, error) {
		var last struct{ Revision json.RawMessage }
		if err := json.Unmarshal(reply, &last); err != nil {
			return nil, err
		}
		sql := fmt.Sprintf("select * from FLOWFILE where Units > %d", run)
		edited, err := r.call("PUT", path, "application/json",
			fmt.Sprintf(`{"revision":%s,"component":{"id":%q,"config":{"properties":{"france":%q}}}}`, last.Revision, query[1], sql))
		if flow, _ := os.ReadFile(filepath.Join(r.dir, "flow.yaml")); err == nil && !bytes.Contains(flow, []byte(sql)) {
			err = errors.New("the edit is not in the flow file")
		}
		return edited, err
	})
}
