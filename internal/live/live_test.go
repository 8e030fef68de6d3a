package live

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/repo"
)

const chain = `# the flow
parameters: {note: one}
services:
  helper: {type: Helper}
processors:
  count: {type: Count, routes: {success: middle}}
  middle: {type: Bin, properties: {note: "#{note}"}, routes: {success: sink}}
  sink: {type: Sink, state: stopped, properties: {helper: helper}}
`

func set(c *flow.Component, key, value string) {
	c.Properties = append(slices.DeleteFunc(c.Properties, func(s component.Setting) bool { return s.Key == key }), component.Setting{Key: key, Value: value})
}

func (r *rig) refused(want string, change func(*Draft)) {
	r.t.Helper()
	text, before := r.text(), r.Now().Number
	if err := r.edit(change); !errors.As(err, new(*Refusal)) || !strings.Contains(err.Error(), want) {
		r.t.Fatalf("want a refusal with %q, got %v", want, err)
	}
	if r.text() != text || r.Now().Number != before {
		r.t.Fatal("a refused edit changed the flow")
	}
}

func TestOnlyWhatAChangeAffectsIsRestarted(t *testing.T) {
	r := start(t, 5, chain)
	r.await("the queue before the stopped sink", func() bool { return r.queued("middle", "sink") == 5 })
	first := r.Now()
	r.must(r.edit(func(d *Draft) { d.ByPath("sink").Component.State = flow.Running }))
	r.must(r.edit(func(d *Draft) { d.Flow.Parameters[0].Value = "two" }))
	r.must(r.edit(func(d *Draft) {
		d.ByPath("count").Component.Position = &flow.Position{X: 1, Y: 2}
		d.ByPath("count").Outgoing[0].Targets[0].BackPressure = []component.Setting{{Key: "count", Value: "7"}}
	}))
	r.must(r.edit(func(d *Draft) { set(d.Flow.Services[0], "size", "2") }))
	if got := []int{r.startsOf("count"), r.startsOf("middle"), r.startsOf("sink")}; !slices.Equal(got, []int{1, 2, 2}) {
		t.Errorf("starts: %v", got)
	}
	if now := r.Now(); now.ByPath("middle").Revision != first.Number || now.ByPath("count").Revision != first.Number+3 {
		t.Errorf("revisions: %d and %d from %d", now.ByPath("middle").Revision, now.ByPath("count").Revision, first.Number)
	}
	r.await("all five", func() bool { return r.arrived() == 5 })
}

func TestEditsThatWouldDoHarmAreRefused(t *testing.T) {
	r := start(t, 5, chain)
	r.await("the queue", func() bool { return r.queued("middle", "sink") == 5 })
	r.refused("middle: size", func(d *Draft) { set(d.ByPath("middle").Component, "size", "many") })
	r.refused("holds 5 FlowFiles", func(d *Draft) { d.ByPath("middle").Component.Routes[0].Targets = nil })
	r.refused("size", func(d *Draft) { set(d.Flow.Services[0], "size", "x") })

	r.must(r.edit(func(d *Draft) { set(d.ByPath("sink").Component, "size", "many") }))
	if sink := r.Now().ByPath("sink"); len(sink.Problems) != 1 || r.Engine().RunOnce("sink") == nil {
		t.Fatal(sink.Problems)
	}
	r.refused("sink: size", func(d *Draft) { d.ByPath("sink").Component.State = flow.Running })

	r.stop()
	r.open(map[string]string{"note": "fixed"})
	r.refused("--param", func(d *Draft) { d.Flow.Parameters[0].Value = "two" })
}

func TestAnInvalidComponentIsHeldStoppedAndStartsOnceMended(t *testing.T) {
	r := start(t, 5, strings.NewReplacer("state: stopped, ", "", "{type: Helper}", "{type: Helper, properties: {size: x}}").Replace(chain))
	r.await("the queue", func() bool { return r.queued("middle", "sink") == 5 })
	if problems := r.Now().ByPath("sink").Problems; len(problems) != 1 || !strings.Contains(problems[0], "service") {
		t.Fatal(problems)
	}
	r.must(r.edit(func(d *Draft) { d.Flow.Services[0].Properties = nil }))
	r.await("all five", func() bool { return r.arrived() == 5 })
}

func TestEditsOfTheFileAreFollowed(t *testing.T) {
	r := start(t, 5, chain)
	changes := make(chan string, 10)
	r.OnChange(func(user string, all []Change) {
		changes <- fmt.Sprint(user, " ", all[0].Operation, " ", all[0].Item.Key)
	})
	r.save(strings.Replace(chain, "type: Bin", "type: Bim", 1))
	r.await("the report", func() bool { return strings.Contains(r.FileProblems(), `flow.yaml:7: middle: unknown type "Bim"`) })
	r.refused("Mend it first", func(d *Draft) { d.Flow.Name = "other" })
	r.locked(func() { r.limit = 8 })
	r.await("the old flow to go on", func() bool { return r.queued("middle", "sink") == 8 })

	r.save(strings.Replace(chain, "success: sink", "success: drop", 1))
	if got := <-changes; got != "(flow file) Remove " || r.FileProblems() != "" || len(r.Engine().Orphans()) != 1 {
		t.Fatal(got, r.FileProblems(), r.Engine().Orphans())
	}
	r.save(strings.Replace(chain, "state: stopped, ", "", 1))
	r.await("the kept FlowFiles", func() bool { return r.arrived() == 8 })
}

func TestASecretIsStoredOutsideTheFile(t *testing.T) {
	r := start(t, 0, chain)
	var details []Detail
	r.OnChange(func(_ string, all []Change) { details = all[0].Details })
	r.must(r.edit(func(d *Draft) { set(d.ByPath("count").Component, "password", Reference(d.StoreSecret("hunter2 ${x}"))) }))
	if strings.Contains(r.text(), "hunter2") || !slices.Equal(details, []Detail{{"properties.password", "", Masked}}) {
		t.Fatal(r.text(), details)
	}
	r.refused("only a sensitive property", func(d *Draft) { set(d.ByPath("count").Component, "note", Reference(d.StoreSecret("x"))) })
	r.stop()
	r.open(nil)
	processor, err := r.Now().ByPath("count").Node.Make()
	if r.must(err); processor.(*probe).config.Text("password") != "hunter2 ${x}" {
		t.Fatal("the secret did not come back")
	}
}

func TestProcessorsCanSwapPortsAndWaitForOne(t *testing.T) {
	r := start(t, 0, "processors:\n  a: {type: Sink, properties: {port: '1'}}\n  b: {type: Sink, properties: {port: '2'}}\n")
	r.await("both", func() bool { return r.startsOf("a")+r.startsOf("b") == 2 })
	r.must(r.edit(func(d *Draft) { set(d.ByPath("a").Component, "port", "2"); set(d.ByPath("b").Component, "port", "1") }))
	r.await("both again", func() bool { return r.startsOf("a")+r.startsOf("b") == 4 })
	r.must(r.edit(func(d *Draft) { set(d.ByPath("a").Component, "port", "1") }))
	r.await("the outage", func() bool { return strings.Contains(r.Engine().Status().Processors[0].Outage, "port is taken") })
	r.must(r.edit(func(d *Draft) { d.ByPath("b").Component.State = flow.Stopped }))
	r.await("the port", func() bool { return r.startsOf("a") == 3 })
}

func TestRunOnceAndTerminate(t *testing.T) {
	r := start(t, 9, `processors:
  count: {type: Count, routes: {success: bin}}
  bin: {type: Bin, state: stopped, properties: {size: 3}, routes: {success: one}}
  one: {type: Bin, state: stopped, routes: {success: hang}}
  hang: {type: Hang, routes: {success: drop}}
`)
	r.await("the queue", func() bool { return r.queued("count", "bin") == 9 })
	r.must(r.Engine().RunOnce("bin"))
	r.await("a bin", func() bool { return r.queued("bin", "one") == 3 })
	r.must(r.Engine().RunOnce("one"))
	hang := func() int { return r.Engine().Status().Processors[3].Active }
	r.await("the step", func() bool { return hang() == 1 })
	r.must(r.edit(func(d *Draft) { d.ByPath("hang").Component.State = flow.Stopped }))
	if hang() != 1 {
		t.Fatal("a stop broke off the step")
	}
	r.Engine().Terminate("hang")
	r.await("its end", func() bool { return hang() == 0 })
	if got := []int64{r.queued("count", "bin"), r.queued("bin", "one"), r.queued("one", "hang")}; !slices.Equal(got, []int64{6, 2, 1}) {
		t.Fatal(got)
	}
}

func TestANewProcessorDoesNotInheritStateUnlessItIsRestored(t *testing.T) {
	r := start(t, 3, "processors:\n  sink: {type: Sink}\n  count: {type: Count, routes: {success: sink}}\n")
	times := func() (n int) { r.locked(func() { n = r.seen[0] + r.seen[1] + r.seen[2] }); return n }
	r.await("three", func() bool { return times() == 3 })
	count := r.Now().ByPath("count").Component
	for _, restored := range []bool{true, false} {
		r.must(r.edit(func(d *Draft) { d.Flow.Processors = d.Flow.Processors[:1] }))
		r.must(r.edit(func(d *Draft) {
			if d.Flow.Processors = append(d.Flow.Processors, count.Clone()); restored {
				d.MoveState("count", "count")
			}
		}))
		if restored {
			r.locked(func() { r.limit = 4 })
			if r.await("the fourth", func() bool { return r.arrived() == 4 }); times() != 3 {
				t.Fatal("the restored processor began again")
			}
		}
	}
	r.await("a fresh start", func() bool { return times() == 6 })
}

// randomEdit changes a chain from count to sink. Its first processors are those two.
func randomEdit(random *rand.Rand, d *Draft, serial int) {
	all := d.Flow.Processors
	c := all[random.IntN(len(all))]
	from := d.ByPath(slices.Delete(slices.Clone(all), 1, 2)[random.IntN(len(all)-1)].ID)
	link, target := from.Outgoing[0], from.Outgoing[0].Targets[0]
	queue := func(from, to string) repo.QueueID { return repo.QueueID{From: from, Relationship: "success", To: to} }
	switch random.IntN(9) {
	case 0:
		set(c, "size", strconv.Itoa(1+random.IntN(300)))
	case 1:
		c.State = flow.Stopped
	case 2:
		for _, c := range all {
			c.State = flow.Running
		}
	case 3:
		d.Flow.Parameters[0].Value = strconv.Itoa(serial)
	case 4:
		target.Queue = []component.Setting{{Key: "order", Value: []string{"fifo", "newest", "oldest", "priority"}[random.IntN(4)]}}
		target.BackPressure = []component.Setting{{Key: "count", Value: strconv.Itoa(1 + random.IntN(500))}}
	case 5:
		if c.Type != "Count" {
			c.Timing = []component.Setting{{Key: "concurrent_tasks", Value: strconv.Itoa(1 + random.IntN(3))}}
		}
	case 6:
		key := fmt.Sprint("p", serial)
		added := &flow.Component{Key: key, ID: key, Type: "Bin", State: flow.Running, Routes: []flow.Route{{Relationship: "success", Targets: []flow.Target{{To: target.To}}}}}
		set(added, "note", "#{note}")
		d.Flow.Processors, target.To = append(d.Flow.Processors, added), key
		d.MoveQueue(link.Queues[0], queue(from.Path, key))
	default:
		if gone := link.To; gone.Path != "sink" {
			onward := gone.Outgoing[0]
			target.To = onward.To.Key
			d.Flow.Processors = slices.DeleteFunc(all, func(c *flow.Component) bool { return c == gone.Component })
			// Without this the edit passes only if both queues happen to be empty.
			if random.IntN(3) > 0 {
				d.MoveQueue(link.Queues[0], queue(from.Path, onward.To.Path))
				d.MoveQueue(onward.Queues[0], queue(from.Path, onward.To.Path))
			}
		}
	}
}

func TestRandomEditsUnderLoadLoseNothing(t *testing.T) {
	r := start(t, 1<<30, "parameters: {note: a}\nprocessors:\n  count: {type: Count, routes: {success: sink}}\n  sink: {type: Sink}\n")
	random, applied := rand.New(rand.NewPCG(6, 200)), 0
	for serial := 0; applied < 200; serial++ {
		before := r.Now().Number
		if serial%25 == 24 {
			r.save(r.text() + fmt.Sprintln("# edit", serial))
		}
		if err := r.edit(func(d *Draft) { randomEdit(random, d, serial) }); err != nil && !strings.Contains(err.Error(), "FlowFiles; let it drain") {
			t.Fatal(err)
		} else if err == nil && r.Now().Number > before {
			applied++
		}
		time.Sleep(time.Duration(random.IntN(8)) * time.Millisecond)
	}
	r.locked(func() { r.limit = 0 })
	r.must(r.edit(func(d *Draft) {
		for _, c := range d.Flow.Processors {
			c.State = flow.Running
		}
		d.ByPath("count").Component.State = flow.Stopped
	}))
	r.await("the queues to drain", func() bool { return len(r.Repo().Queues()) == 0 })
	made := int(r.Engine().Status().Processors[0].Out.Count)
	r.stop()
	for n := range made {
		if r.seen[n] != 1 {
			t.Fatalf("FlowFile %d of %d arrived %d times", n, made, r.seen[n])
		}
	}
	if t.Log(made, "FlowFiles"); made < 1000 || len(r.seen) != made {
		t.Fatalf("%d were made and %d arrived", made, len(r.seen))
	}
}
