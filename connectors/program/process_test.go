package program_test

import (
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/connectors/program"
)

func source(t *testing.T, script string, more ...string) *componenttest.Runner {
	t.Helper()
	r := componenttest.New(t, program.ExecuteProcess, with(properties{"command": "sh", "command_arguments": `-c "` + script + `"`}, more...))
	r.Run()
	return r
}

func TestProcessOutput(t *testing.T) {
	f := source(t, "echo out; echo err >&2", "mime_type", "text/plain").Expect("success", "out\n")[0]
	if f.Get("command") != "sh" || f.Get("command.arguments") != "-c echo out; echo err >&2" || f.Get("mime.type") != "text/plain" {
		t.Errorf("got %v", f.Attributes.All())
	}
	source(t, "echo out; echo err >&2", "redirect_error_stream", "true").Expect("success", "out\nerr\n")
	source(t, "pwd; echo ${literal(1):plus(1)}", "working_directory", "/").Expect("success", "/\n2\n")
	source(t, "cat").Expect("success")
}

func TestProcessThatFails(t *testing.T) {
	contains(t, source(t, "echo half; echo why >&2; exit 2").Expect("nonzero status", "half\n")[0].Get("error.message"), "status 2; it said: why")
	contains(t, source(t, "echo half; sleep 60", "timeout", "1 sec").Expect("failure", "half\n")[0].Get("error.message"), "raise timeout")
	if reports := source(t, "exit 1").Reports; len(reports) != 1 {
		t.Errorf("reported %v", reports)
	}
	if err := componenttest.New(t, program.ExecuteProcess, properties{"command": "true", "working_directory": t.TempDir() + "/absent"}).TryRun(); !component.IsOutage(err) {
		t.Errorf("want an outage, got %v", err)
	}
	if err := componenttest.New(t, program.ExecuteProcess, properties{"command": "echo", "command_arguments": "${DIR}/x"}).TryRun(); err == nil {
		t.Error("a name with no value left a gap")
	}
}

func TestBatchesAreWholeLines(t *testing.T) {
	r := source(t, `printf 'a\nb'; sleep 0.5; printf 'c\n'; head -c 3000000 /dev/zero; sleep 0.2; printf '\nd\ncut'; exit 1`, "batch_duration", "20 ms")
	var all string
	batches := r.Collect("success")
	for _, batch := range batches {
		if all += batch.Data; !strings.HasSuffix(batch.Data, "\n") {
			t.Errorf("a batch of %d bytes ends inside a line", len(batch.Data))
		}
	}
	if r.Expect("nonzero status", "cut"); len(batches) < 2 || all != "a\nbc\n"+strings.Repeat("\x00", 3000000)+"\nd\n" {
		t.Errorf("%d bytes in %d batches", len(all), len(batches))
	}
	source(t, "printf end", "batch_duration", "1 min").Expect("success", "end")
}
