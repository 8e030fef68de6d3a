package live

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"penstock/internal/flow"
	"penstock/repo"
)

func TestAnEditThatAKillCutsShortIsFinishedOrNotBegun(t *testing.T) {
	const before = "processors:\n  count: {type: Count, routes: {success: a}}\n  a: {type: Sink, state: stopped}\n  b: {type: Sink, state: stopped}\n"
	after := strings.Replace(before, "success: a", "success: b", 1)
	for saved, want := range []string{"a 5, b 0, old", "a 0, b 5, new", "a 0, b 5, new"} {
		t.Run(fmt.Sprint(saved, " files saved"), func(t *testing.T) {
			r := start(t, 5, before)
			r.await("five", func() bool { return r.queued("count", "a") == 5 })
			r.stop()
			other := filepath.Join(r.dir, "group.yaml")
			in := intent{
				Before: map[string][]byte{r.path: []byte(before), other: []byte("old")}, After: map[string][]byte{r.path: []byte(after), other: []byte("new")},
				Moves: []Carry{{From: repo.QueueID{From: "count", Relationship: "success", To: "a"}, To: repo.QueueID{From: "count", Relationship: "success", To: "b"}}},
			}
			text, _ := json.Marshal(in)
			r.must(os.WriteFile(r.intentPath(), text, 0o600))
			r.must(r.write(in.Before))
			for _, path := range []string{other, r.path}[:saved] {
				r.must(os.WriteFile(path, in.After[path], 0o600))
			}
			r.open(nil)
			text, _ = os.ReadFile(other)
			if got := fmt.Sprintf("a %d, b %d, %s", r.queued("count", "a"), r.queued("count", "b"), text); got != want || len(r.Engine().Orphans()) > 0 {
				t.Errorf("got %s, want %s, with\n%s", got, want, r.text())
			}
			if _, err := os.Stat(r.intentPath()); err == nil {
				t.Error("the intent is left")
			}
		})
	}
}

func TestARestKeepsTheScheduleAndARestartDoesNot(t *testing.T) {
	r := start(t, 5, "processors:\n  count: {type: Hourly, schedule: 1 hour, routes: {success: a}}\n  a: {type: Sink, state: stopped}\n")
	r.await("a run", func() bool { return r.queued("count", "a") == 1 })
	for range 20 {
		r.must(r.Engine().Aside("count", func() error { return nil }))
	}
	r.must(r.edit(func(d *Draft) { d.ByPath("count").Component.State = flow.Stopped }))
	if n := r.queued("count", "a"); n != 1 {
		t.Fatal(n, "runs")
	}
	r.must(r.edit(func(d *Draft) { d.ByPath("count").Component.State = flow.Running }))
	r.await("another", func() bool { return r.queued("count", "a") == 2 })
}
