package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"penstock/component"
)

func TestAStepIsAcknowledgedInOrderAndOnlyWhenItIsOnDisk(t *testing.T) {
	for runsAhead, want := range map[bool]string{
		false: "step 1, ack 1, step 2, ack 2, step 3, step 4, ack 4, step 5",
		true:  "step 1, step 2, ack 1, step 3, ack 2, step 4, step 5, ack 4",
	} {
		h := newHarness(t)
		var syncs atomic.Int64
		h.fs = errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpFileSyncData {
				syncs.Add(1)
			}
			return nil
		}))
		var story []string
		steps := 0
		source := spec("Source", true, nil, func(_ *component.Config, s component.Session) error {
			steps++
			number, before := steps, syncs.Load()
			if story = append(story, fmt.Sprint("step ", number)); number >= 5 {
				return nil
			}
			s.Transfer(s.Create(), "success")
			s.OnDurable(func() {
				if story = append(story, fmt.Sprint("ack ", number)); syncs.Load() == before {
					t.Errorf("step %d was acknowledged with no sync", number)
				}
			})
			if number == 3 {
				return errors.New("undone")
			}
			return nil
		})
		source.RunsAhead, h.more = runsAhead, []*component.Spec{source}
		h.once("processors: {source: {type: Source, yield_duration: 10 ms}}").stop()
		if !slices.Equal(story, strings.Split(want, ", ")) {
			t.Errorf("running ahead is %v: %q", runsAhead, story)
		}
	}
}
