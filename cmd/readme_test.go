package cmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The archive gets a script that calls the test's own penstock, which spares a build. What starts with make is for a checkout.
func TestTheREADMEsCommandsWorkInTheReleaseArchive(t *testing.T) {
	w := newWorkDir(t)
	shell := func(dir, line string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", "-ec", line)
		command.Dir, command.Env = dir, append(os.Environ(), "WORK="+w.path)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
	}
	check(t, os.WriteFile(w.path+"/stand-in", []byte("#!/bin/sh\nexec penstock \"$@\"\n"), 0o755))
	shell("..", `make archive RELEASE=penstock-test DIST="$WORK" BINARY="$WORK/stand-in"`)
	shell(w.path, "sha256sum --check penstock-test.tar.gz.sha256; tar -xzf penstock-test.tar.gz")

	unpacked := workDir{t, filepath.Join(w.path, "penstock-test")}
	for _, block := range regexp.MustCompile("(?s)```(sh|yaml)\n(.*?)```").FindAllStringSubmatch(unpacked.text("README.md"), -1) {
		if block[1] == "yaml" {
			check(t, os.WriteFile(unpacked.path+"/flow.yaml", []byte(block[2]), 0o644))
			continue
		}
		for line := range strings.Lines(block[2]) {
			command, _, _ := strings.Cut(line, " # ")
			if arguments, serves := strings.CutPrefix(command, "bin/penstock serve"); serves {
				unpacked.serve(generatedCertificate, nil, strings.Fields(arguments)...).stop()
			} else if !strings.HasPrefix(command, "make ") {
				shell(unpacked.path, command)
			}
		}
	}
	if result := unpacked.text("out/sales.csv"); !strings.Contains(result, `"Country":"France"`) {
		t.Errorf("the flow wrote %.200q", result)
	}
}
