package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Each line has three events.
const lineageEvents = 10_000_000

// ListFile's FlowFiles have derived ids, so that each piece has a hash for its origin. GetFile's are consecutive.
func init() {
	serverJobs = append(serverJobs, job{"lineage/plain", lineageEvents, measureLineage("got")}, job{"lineage/derived", lineageEvents, measureLineage("listed")})
}

// measureLineage times `penstock lineage` for one piece of a split and for what it was merged into, and reports the slower.
func measureLineage(folder string) func(*bench) (samples, []peer, error) {
	return func(b *bench) (slowest samples, _ []peer, err error) {
		work := filepath.Join(b.dir, "work")
		defer os.RemoveAll(work)
		penstock := func(into *samples, args ...string) (string, error) {
			cmd, out := exec.Command(b.penstock, args...), &strings.Builder{}
			cmd.Dir, cmd.Stdout = work, out
			err := into.run(cmd)
			return out.String(), err
		}
		if err = errors.Join(os.MkdirAll(filepath.Join(work, "got"), 0o755), os.Mkdir(filepath.Join(work, "listed"), 0o755),
			os.WriteFile(filepath.Join(work, folder, "lines"), []byte(strings.Repeat("a line\n", lineageEvents/3)), 0o644)); err != nil {
			return slowest, nil, err
		}
		if _, err = penstock(&samples{}, "run", filepath.Join(b.root, "bench", "flows", "lineage.yaml"), "--once"); err != nil {
			return slowest, nil, err
		}
		found, err := penstock(&samples{}, "provenance", "select uuid, merged_uuid from events where merged_uuid is not null limit 1 offset 1500500")
		if err != nil {
			return slowest, nil, err
		}
		for uuid := range strings.SplitSeq(strings.Fields(found)[1], ",") {
			var ours samples
			for range b.runs {
				tree, err := penstock(&ours, "lineage", uuid)
				if err != nil || !strings.Contains(tree, "RECEIVE") || !strings.Contains(tree, uuid) || !strings.Contains(tree, "SEND") {
					return slowest, nil, errors.Join(err, fmt.Errorf("the lineage does not lead from the source to the destination:\n%s", tree))
				}
			}
			if slowest.times == nil || ours.median() > slowest.median() {
				slowest = ours
			}
		}
		return slowest, nil, nil
	}
}
