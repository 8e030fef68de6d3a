package deliverytest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// waitLimit bounds every wait. It is long because the machine may be busy.
const waitLimit = 90 * time.Second

// binary is built beside the test's own, where `go test` cleans up.
var binary = sync.OnceValues(func() (string, error) {
	test, err := os.Executable()
	if err != nil {
		return "", err
	}
	path := test + ".penstock"
	if output, err := exec.Command("go", "build", "-o", path, "penstock/cmd/penstock").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building penstock: %w\n%s", err, output)
	}
	return path, nil
})

// Workspace is a temporary directory in which the penstock command runs.
type Workspace struct {
	Dir string
	// Env is added to the command's environment.
	Env []string

	t      testing.TB
	binary string
}

// NewWorkspace builds penstock if this test binary has not yet.
func NewWorkspace(t testing.TB) *Workspace {
	t.Helper()
	path, err := binary()
	check(t, err)
	return &Workspace{Dir: t.TempDir(), t: t, binary: path}
}

// Example returns the full path of a file below examples/.
func Example(t testing.TB, name string) string {
	t.Helper()
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	check(t, err)
	return filepath.Join(strings.TrimSpace(string(root)), "examples", name)
}

// Path returns the full path of a file in the workspace.
func (w *Workspace) Path(name string) string { return filepath.Join(w.Dir, name) }

// Write makes a file and its directories. The file appears whole.
func (w *Workspace) Write(name, content string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	check(w.t, os.WriteFile(w.Path(".unfinished"), []byte(content), 0o644))
	check(w.t, os.Rename(w.Path(".unfinished"), w.Path(name)))
}

// Run runs penstock to its end, checks its exit status, and returns what it printed.
func (w *Workspace) Run(status int, args ...string) string {
	w.t.Helper()
	return w.Start(args...).Wait(status)
}

// Queues counts the FlowFiles in the default data directory, which no process may be using.
func (w *Workspace) Queues() (waiting, parked int) {
	w.t.Helper()
	for line := range strings.Lines(w.Run(0, "queue", "list")) {
		// One blank may be part of a queue's name.
		if cells := regexp.MustCompile(`  +`).Split(strings.TrimSpace(line), -1); len(cells) > 1 {
			count, _ := strconv.Atoi(strings.ReplaceAll(cells[1], ",", ""))
			if cells[len(cells)-1] == "parked" {
				parked += count
			} else {
				waiting += count
			}
		}
	}
	return waiting, parked
}

// Process is a running penstock. It is killed when the test ends.
type Process struct {
	t          testing.TB
	cmd        *exec.Cmd
	outputFile string
	ended      chan struct{}
}

// Start starts penstock.
func (w *Workspace) Start(args ...string) *Process {
	w.t.Helper()
	output, err := os.CreateTemp(w.Dir, ".output-")
	check(w.t, err)
	defer output.Close()
	p := &Process{t: w.t, cmd: exec.Command(w.binary, args...), outputFile: output.Name(), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = w.Dir, append(os.Environ(), w.Env...), output, output
	check(w.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	w.t.Cleanup(p.Kill)
	return p
}

// Output is what the process has printed so far, on both streams.
func (p *Process) Output() string {
	p.t.Helper()
	output, err := os.ReadFile(p.outputFile)
	check(p.t, err)
	return string(output)
}

// PeakMemory is the most bytes that the process, which is still running, has had resident. It needs Linux.
func (p *Process) PeakMemory() (bytes int64) {
	p.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	check(p.t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &bytes)
	check(p.t, err)
	return bytes << 10
}

// Await waits for a condition, and fails the test if the process ends first.
func (p *Process) Await(what string, reached func() bool) {
	p.t.Helper()
	for began := time.Now(); !reached(); {
		// Polling is brisk at first, so that a fault can follow at once, and then leaves the machine alone.
		select {
		case <-p.ended:
			if !reached() {
				p.t.Fatalf("penstock ended (%s) before %s:\n%s", p.cmd.ProcessState, what, p.Output())
			}
			return
		case <-time.After(min(time.Since(began)/20, 200*time.Millisecond)):
		}
		if time.Since(began) > waitLimit {
			p.t.Fatalf("timed out waiting for %s:\n%s", what, p.Output())
		}
	}
}

// Wait waits for the end, checks the exit status, and returns the output.
func (p *Process) Wait(status int) string {
	p.t.Helper()
	if !p.EndsWithin(waitLimit) {
		p.t.Fatalf("penstock %s has not ended after %s:\n%s", p.cmd.Args[1:], waitLimit, p.Output())
	}
	if p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("penstock %s: %s, want %d:\n%s", p.cmd.Args[1:], p.cmd.ProcessState, status, p.Output())
	}
	return p.Output()
}

// Stop sends SIGTERM, then does as Wait.
func (p *Process) Stop(status int) string {
	p.t.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	return p.Wait(status)
}

// Terminate is Stop for any exit status.
func (p *Process) Terminate() {
	p.t.Helper()
	if _ = p.cmd.Process.Signal(syscall.SIGTERM); !p.EndsWithin(waitLimit) {
		p.t.Fatalf("penstock has not ended %s after SIGTERM:\n%s", waitLimit, p.Output())
	}
}

// EndsWithin waits for the end, but for no longer than limit.
func (p *Process) EndsWithin(limit time.Duration) bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(limit):
		return false
	}
}

// Pause freezes the process.
func (p *Process) Pause() { _ = p.cmd.Process.Signal(syscall.SIGSTOP) }

// Resume follows Pause.
func (p *Process) Resume() { _ = p.cmd.Process.Signal(syscall.SIGCONT) }

// Kill sends SIGKILL and waits for the end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
