//go:build integration

package program_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"penstock/internal/deliverytest"
)

func workspace(t *testing.T, flow string) *deliverytest.Workspace {
	t.Parallel()
	w := deliverytest.NewWorkspace(t)
	w.Write("flow.yaml", flow)
	w.Write("in/a.txt", "the input")
	return w
}

func read(w *deliverytest.Workspace, name string) string {
	text, _ := os.ReadFile(w.Path(name))
	return string(text)
}

const readAndWrite = `
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: run}}
  write: {type: PutFile, properties: {directory: out}}
`

func TestProgramsEndWithPenstock(t *testing.T) {
	const flow = readAndWrite + `
  run: {type: ExecuteStreamCommand, properties: {command_path: sh, command_arguments: family.sh;stream}, routes: {output stream: write}}
  whole: {type: ExecuteProcess, properties: {command: sh, command_arguments: family.sh whole}, routes: {success: write}}
  batches: {type: ExecuteProcess, properties: {command: sh, command_arguments: family.sh batches, batch_duration: 10 ms}, routes: {success: write}}
`
	for _, how := range []string{"killed", "stopped"} {
		t.Run(how, func(t *testing.T) {
			w := workspace(t, flow)
			// Filling the pipe waits until Penstock has finished starting it.
			w.Write("family.sh", `head -c 100000 /dev/zero >&2; trap '' TERM HUP IO; (sleep 100 & echo $! >$1.pid; wait) & wait`)
			p := w.Start("run", "flow.yaml")
			names := []string{"stream.pid", "whole.pid", "batches.pid"}
			for _, name := range names {
				p.Await(name, func() bool { return read(w, name) != "" })
			}
			if how == "killed" {
				p.Kill()
			} else {
				p.Stop(0)
			}
			for _, name := range names {
				expectGone(t, w.Path(name))
			}
			if waiting, parked := w.Queues(); how == "stopped" && (waiting != 1 || parked != 0) {
				t.Errorf("%d wait and %d are parked", waiting, parked)
			}
		})
	}
}

func TestAProgramEndsWithItsProcessor(t *testing.T) {
	const flow = `
processors:
  write: {type: PutFile, properties: {directory: out}}
  run: {type: ExecuteProcess, properties: {command: sh, command_arguments: wait.sh}, routes: {success: write}, state: running}
`
	w := workspace(t, flow)
	w.Write("wait.sh", `sleep 100 & echo $! >pid; wait`)
	p := w.Start("serve", "flow.yaml", "--listen", "127.0.0.1:0")
	p.Await("the program", func() bool { return read(w, "pid") != "" })
	w.Write("flow.yaml", strings.Replace(flow, "running", "stopped", 1))
	expectGone(t, w.Path("pid"))
	p.Stop(0)
}

func TestAStopKeepsTheLastLines(t *testing.T) {
	w := workspace(t, `
processors:
  run: {type: ExecuteProcess, properties: {command: sh, command_arguments: talk.sh, batch_duration: 1 hour}, routes: {success: write}}
  write: {type: PutFile, state: stopped, properties: {directory: out}}
`)
	w.Write("talk.sh", `trap 'echo goodbye; exit' TERM; echo hello; echo >ready; sleep 100 & wait`)
	p := w.Start("run", "flow.yaml")
	p.Await("the program", func() bool { return read(w, "ready") != "" })
	p.Stop(0)
	_, row, _ := strings.Cut(w.Run(0, "queue", "show", "run/success/write"), "\n")
	contains(t, w.Run(0, "queue", "show", strings.Fields(row + " none")[0], "--content"), "hello\ngoodbye\n")
}

func TestAFailedRunKeepsItsInput(t *testing.T) {
	w := workspace(t, readAndWrite+`
  run:
    type: ExecuteStreamCommand
    properties: {command_path: sh, command_arguments: try.sh}
    routes: {output stream: write, original: keep}
    retry: {nonzero status: {times: 2, back_off: 10 ms}}
  keep: {type: PutFile, properties: {directory: kept}}
`)
	w.Write("try.sh", `echo try >>tries; tr a-z A-Z; test -e mended`)
	w.Run(1, "run", "flow.yaml", "--once")
	if _, parked := w.Queues(); parked != 1 || read(w, "tries") != "try\ntry\ntry\n" || read(w, "kept/a.txt") != "" {
		t.Fatalf("%d parked after %q", parked, read(w, "tries"))
	}
	w.Write("mended", "")
	w.Write("try.sh", "cat")
	w.Run(0, "queue", "retry")
	if w.Run(0, "run", "flow.yaml", "--once"); read(w, "out/a.txt") != "the input" || read(w, "kept/a.txt") != "the input" {
		t.Errorf("got %q", read(w, "out/a.txt"))
	}
}

func TestSecretsReachOnlyTheProgram(t *testing.T) {
	const token, other = `to;ken "4711`, "other-secret-4712"
	w := workspace(t, `
parameters: {token: {env: TOKEN}}`+readAndWrite+`
  run:
    type: ExecuteStreamCommand
    properties: {command_path: sh, command_arguments: "tell.sh;#{token};${#{token}:toUpper()}", environment: {GIVEN: "#{token}"}}
    routes: {output stream: write}
  source: {type: ExecuteProcess, properties: {command: sh, command_arguments: "tell.sh #{token}"}, routes: {success: write}}
`)
	w.Env = []string{"TOKEN=" + token, "OTHER=" + other, "PENSTOCK_SECRETS_KEY=" + other}
	elsewhere := t.TempDir()
	w.Write("tell.sh", `(echo "$1"; env) >`+elsewhere+`/$#; echo "refused $1" >&2; echo out; exit 1`)
	contains(t, w.Run(1, "run", "flow.yaml", "--once"), "refused ********")
	seen, _ := os.ReadFile(elsewhere + "/2")
	if text := string(seen); !strings.HasPrefix(text, token+"\n") || !strings.Contains(text, "GIVEN="+token) || strings.Contains(text, "TOKEN=") || strings.Contains(text, other) {
		t.Errorf("the program saw %s", seen)
	}
	err := filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); err == nil && entry.Type().IsRegular() && strings.Contains(string(text), `"4711`) {
			t.Errorf("the secret is in %s", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestOnlyARunRuns(t *testing.T) {
	w := workspace(t, readAndWrite+`
  run: {type: ExecuteStreamCommand, properties: {command_path: touch, command_arguments: ran}, routes: {output stream: ask}}
  ask: {type: ExecuteStreamCommand, properties: {command_path: touch, command_arguments: ran, output_destination_attribute: a}, routes: {original: write}}
  source: {type: ExecuteProcess, properties: {command: touch, command_arguments: ran}, routes: {success: write}}
tests:
  passes through:
    input: {read: [{content: a}], source: [{content: a}]}
    expect: {write/success: [{content: a}, {content: a}]}
`)
	for _, args := range [][]string{{"check", "flow.yaml"}, {"test", "flow.yaml"}, {"export", "flow.yaml", "-o", "nifi.json"}, {"import", "nifi.json", "-o", "back.yaml"}} {
		w.Run(0, args...)
		if _, err := os.Stat(w.Path("ran")); err == nil {
			t.Fatalf("%s ran a program", args[0])
		}
	}
}

func TestLargeContentInFlatMemory(t *testing.T) {
	w := workspace(t, `
processors:
  make: {type: ExecuteProcess, schedule: 1 hour, properties: {command: head, command_arguments: -c 400000000 /dev/zero}, routes: {success: copy}}
  copy: {type: ExecuteStreamCommand, properties: {command_path: tee, command_arguments: /dev/stderr}, routes: {output stream: count}}
  count: {type: ExecuteStreamCommand, properties: {command_path: sh, command_arguments: "-c;wc -c >size"}, routes: {output stream: drop}}
`)
	p := w.Start("run", "flow.yaml")
	p.Await("the count", func() bool { return read(w, "size") == "400000000\n" })
	if peak := p.PeakMemory(); peak > 200<<20 {
		t.Errorf("%d MB of memory", peak>>20)
	}
	p.Stop(0)
}
