package cmd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestCommandsReachARunningFlow(t *testing.T) {
	for _, running := range [][]string{{"run"}, {"serve", "--listen", "127.0.0.1:0", "--plain-http"}} {
		t.Run(running[0], func(t *testing.T) {
			w := newWorkDir(t)
			data := filepath.Join(w.path, strings.Repeat("too-long-for-a-socket-", 6))
			check(t, os.WriteFile(w.path+"/flow.yaml", []byte(`
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: wait}}
  wait: {type: LogAttribute, state: stopped}
  write: {type: PutFile, properties: {directory: out}}
  feed: {type: GenerateFlowFile, state: stopped, routes: {success: write}}
`), 0o644))
			check(t, os.WriteFile(w.path+"/in/a.txt", []byte("text"), 0o644))
			flow, log := w.command(append(running, "flow.yaml", "--data", data)...)
			check(t, flow.Start())
			w.await("the file is taken", func() bool { return len(w.names("in")) == 0 })
			expect := func(want string, args ...string) {
				t.Helper()
				cmd, output := w.command(append(args, "--data", data)...)
				if _ = cmd.Run(); !strings.Contains(output.String(), want) {
					t.Fatalf("%s: no %q in %s", args, want, output)
				}
			}
			expect("waiting for wait", "queue", "list")
			expect("no queue named", "queue", "show", "nothing")
			expect(`"feed" is a source or is not in the running flow`, "queue", "retry", "read/success/wait", "--to", "feed")
			expect(`"writ" is a source or is not in the running flow`, "queue", "retry", "read/success/wait", "--to", "writ")
			expect("1 FlowFile will be tried again.", "queue", "retry", "read/success/wait", "--to", "write")
			w.await("the retry is delivered", func() bool { return slices.Contains(w.names("out"), "a.txt") })
			expect("RECEIVE", "lineage", "a.txt")
			expect("ROUTE,a.txt", "provenance", "select event_type, attributes['filename'] from events")
			if info, err := os.Stat(data + "/scratch"); err != nil || info.Mode().Perm() != 0o700 {
				t.Fatalf("others can reach the socket: %v, %v", info, err)
			}

			// A kill leaves the socket behind, and no index.
			check(t, flow.Process.Signal(syscall.SIGKILL))
			if _ = flow.Wait(); strings.Contains(log.String(), "cannot reach") {
				t.Fatal(log)
			}
			expect("from read/success/wait, by the command line", "lineage", "a.txt")
		})
	}
}
