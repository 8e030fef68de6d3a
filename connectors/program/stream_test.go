package program_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/connectors/program"
)

type properties = componenttest.Properties

// shell has the properties that run a script with arguments.
func shell(script string, arguments ...string) properties {
	numbered := map[string]string{"1": "-c", "2": script, "3": "sh"}
	for i, argument := range arguments {
		numbered[fmt.Sprint(i+4)] = argument
	}
	return properties{"command_path": "sh", "arguments": numbered}
}

func with(p properties, more ...string) properties {
	for i := 0; i < len(more); i += 2 {
		p[more[i]] = more[i+1]
	}
	return p
}

func pipe(t *testing.T, p properties, content string, attributes ...string) *componenttest.Runner {
	t.Helper()
	r := componenttest.New(t, program.ExecuteStreamCommand, p)
	r.Enqueue(content, attributes...)
	r.Run()
	return r
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in %q", want, got)
	}
}

func TestOutputAndAttributes(t *testing.T) {
	r := pipe(t, properties{"command_path": "tr", "command_arguments": "a-z;A-Z", "output_mime_type": "text/x-loud"}, "quiet", "kept", "yes")
	out, in := r.Expect("output stream", "QUIET")[0], r.Expect("original", "quiet")[0]
	for name, want := range map[string]string{"execution.command": "tr", "execution.command.args": "a-z;A-Z", "execution.status": "0", "kept": "yes"} {
		if out.Get(name) != want || in.Get(name) != want {
			t.Errorf("%s is %q and %q", name, out.Get(name), in.Get(name))
		}
	}
	if out.Get("mime.type") != "text/x-loud" || in.Get("mime.type") != "" {
		t.Error("only the output has the MIME type")
	}
}

func TestSplitting(t *testing.T) {
	for arguments, want := range map[string]string{
		`a;"b;c";;d`:                      "[a][b;c][][d]",
		"a\nb\n":                          "[a][b]",
		`x${v}y;"${v}"`:                   `[x1;"2" $(3)y][1;"2" $(3)]`,
		`${v:substringBefore(';')};${no}`: "[1][]",
	} {
		pipe(t, properties{"command_path": "printf", "command_arguments": "[%s];" + arguments}, "", "v", `1;"2" $(3)`).Expect("output stream", want)
	}
}

func TestAnyValueIsOneArgument(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := componenttest.New(t, program.ExecuteStreamCommand, shell(`printf '%s|%s' "$#" "$2"`, "--", "${v}"))
	for range 60 {
		var value strings.Builder
		for range random.IntN(12) {
			value.WriteRune([]rune(" \t\n;\"'`$(){}|&<>*\\-./aé")[random.IntN(23)])
		}
		r.Enqueue("", "v", value.String())
		r.Run()
		r.Expect("output stream", "2|"+value.String())
	}
}

func TestAllThreeStreamsAtOnce(t *testing.T) {
	content := strings.Repeat("0123456789abcde\n", 1<<19)
	r := pipe(t, shell("head -c 1000000 /dev/zero | tr '\\0' x >&2; tee /dev/stderr; echo the cause >&2"), content)
	out := r.Collect("output stream")[0]
	if said := out.Get("execution.error"); out.Data != content || len(said) > 4003 || !strings.HasSuffix(said, "the cause\n") {
		t.Errorf("%d bytes of output, %d of errors", len(out.Data), len(said))
	}
	pipe(t, properties{"command_path": "head", "command_arguments": "-c;3"}, content).Expect("output stream", "012")
	pipe(t, properties{"command_path": "wc", "command_arguments": "-c", "ignore_stdin": "true"}, content).Expect("output stream", "0\n")
}

func TestNonzeroStatus(t *testing.T) {
	for script, status := range map[string]string{"exit 3": "3", "kill -9 $$": "137"} {
		r := pipe(t, shell("printf half; echo broken >&2; "+script), "in")
		out := r.Expect("nonzero status", "half")[0]
		if r.Expect("original", "in"); out.Get("execution.status") != status || !out.Penalized {
			t.Errorf("status %s, penalized %v", out.Get("execution.status"), out.Penalized)
		}
		contains(t, out.Get("error.message"), "status "+status+"; it said: broken")
	}
}

func TestOutputInAnAttribute(t *testing.T) {
	into := func(script string) *componenttest.Runner {
		return pipe(t, with(shell(script), "output_destination_attribute", "result", "max_attribute_length", "5"), "hello")
	}
	if f := into("cat; exit 1").Expect("original", "hello")[0]; f.Get("result") != "hello" || f.Get("execution.status") != "1" {
		t.Errorf("got %v", f.Attributes.All())
	}
	contains(t, into("yes").Expect("failure", "hello")[0].Get("error.message"), "raise max_attribute_length")
	contains(t, into(`printf '\377'`).Expect("failure", "hello")[0].Get("error.message"), "not UTF-8")
}

// expectGone waits for the end of the process whose id is in a file.
func expectGone(t *testing.T, file string) {
	t.Helper()
	pid, err := os.ReadFile(file)
	if err != nil || len(pid) == 0 {
		t.Fatalf("no process id: %v", err)
	}
	for limit := time.Now().Add(20 * time.Second); time.Now().Before(limit); time.Sleep(5 * time.Millisecond) {
		if stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
	}
	t.Errorf("process %s lives on", pid)
}

func TestNothingIsLeftRunning(t *testing.T) {
	for name, c := range map[string]struct{ script, timeout, relationship, message string }{
		"deaf to SIGTERM":    {`trap '' TERM; sleep 60 & echo $! >pid; wait`, "1 sec", "failure", "raise timeout"},
		"holds the output":   {`sleep 60 & echo $! >pid`, "1 sec", "failure", "left a process behind"},
		"in the background":  {`sleep 60 >/dev/null & echo $! >pid; cat`, "1 min", "output stream", ""},
		"still has to write": {`exec 3<&0; (sleep 0.2; cat <&3) & echo $! >pid`, "1 min", "output stream", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(t.TempDir(), "made")
			r := pipe(t, with(shell(c.script), "timeout", c.timeout, "working_directory", dir), "in")
			contains(t, r.Expect(c.relationship, "in")[0].Get("error.message"), c.message)
			expectGone(t, filepath.Join(dir, "pid"))
		})
	}
}

func TestWhatCannotStart(t *testing.T) {
	r := componenttest.New(t, program.ExecuteStreamCommand, properties{"command_path": "no such program"})
	r.Enqueue("in")
	if err := r.TryRun(); !component.IsOutage(err) {
		t.Errorf("want an outage, got %v", err)
	}
	r = pipe(t, properties{"command_path": "${p}", "trusted_values": "absent-.*"}, "in", "p", "absent-program")
	contains(t, r.Expect("failure", "in")[0].Get("error.message"), "no such program")
	r = pipe(t, properties{"command_path": "true", "command_arguments": "${v}"}, "in", "v", strings.Repeat("x", 4<<20))
	contains(t, r.Expect("failure", "in")[0].Get("error.message"), "as content")
}

func TestEnvironment(t *testing.T) {
	t.Setenv("DATABASE_PASSWORD", "not for programs")
	t.Setenv("TZ", "Europe/Oslo")
	got := pipe(t, properties{"command_path": "env", "environment": map[string]string{"MODE": "a b"}}, "").Collect("output stream")[0].Data
	if strings.Contains(got, "DATABASE") || !strings.Contains(got, "MODE=a b\n") || !strings.Contains(got, "TZ=Europe/Oslo\n") {
		t.Errorf("the environment is %s", got)
	}
}
