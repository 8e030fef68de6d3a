package provenance

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"penstock/component"
	"penstock/repo"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world takes random steps. Each sets "was" to the "mark" that its input had, and a new mark.
type world struct {
	*testing.T
	*rand.Rand
	dir   string
	store *repo.Repo
	steps int
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{T: t, Rand: rand.New(rand.NewPCG(seed, 6)), dir: t.TempDir()}
	w.open()
	t.Cleanup(func() { check(t, w.store.Close()) })
	return w
}

func (w *world) open() {
	var err error
	w.store, err = repo.Open(w.Context(), w.dir, repo.Options{})
	check(w, err)
}

// restart leaves the indexes as an older release, a kill or a power cut might.
func (w *world) restart() {
	check(w, w.store.Close())
	indexes, _ := filepath.Glob(filepath.Join(w.dir, "journal", "*.ids"))
	for _, path := range indexes {
		data, err := os.ReadFile(path)
		switch check(w, err); w.IntN(8) {
		case 0:
			check(w, os.Remove(path))
		case 1:
			check(w, os.WriteFile(path, data[:w.IntN(len(data)+1)], 0o600))
		case 2:
			clear(data[w.IntN(len(data)+1):])
			check(w, os.WriteFile(path, data, 0o600))
		}
	}
	w.open()
}

func (w *world) step() {
	w.steps++
	name, queue := "step"+strconv.Itoa(w.steps), w.store.Queue(repo.RetryQueue("any"))
	txn := w.store.Worker(name).Begin()
	put := func(f *component.FlowFile, relationship string, goesOn bool) {
		f.SetAll([]component.Attribute{{Name: "was", Value: f.Get("mark")}, {Name: "mark", Value: strconv.Itoa(w.Int())}})
		txn.Put(f, repo.Destination{Relationship: relationship, Queue: map[bool]*repo.Queue{true: queue}[goesOn]})
	}
	batch, _ := txn.Take(queue, nil, repo.Load{Count: 1 + w.Int64N(1<<w.IntN(11)), Bytes: math.MaxInt64}, math.MaxInt64)
	switch action := w.IntN(4); {
	case len(batch) == 0:
		for i := range 1 + w.Uint64N(100) {
			id := map[bool]component.ID{true: w.store.NewID(), false: component.IDAt(name, "topic", i)}[action < 2]
			put(txn.Adopt(component.NewFlowFile(id)), "success", true)
		}
	case action == 0:
		for i, parent := range batch {
			pieces := w.Uint64N(3)
			if i == 0 && w.IntN(5) == 0 {
				pieces = 2500
			}
			for n := range pieces {
				id := map[bool]component.ID{true: parent.ID.Derive(name, n), false: w.store.NewID()}[parent.ID.Derived()]
				put(txn.Adopt(parent.Child(id)), "splits", true)
			}
			put(parent, "original", w.IntN(4) == 0)
		}
	case action == 1:
		merged := txn.Adopt(component.NewFlowFile(w.store.NewID()))
		for _, member := range batch {
			member.Event = component.Event{Kind: component.EventJoin, Related: merged.ID}
			put(member, "original", false)
		}
		merged.Event.Kind = component.EventJoin
		put(merged, "merged", true)
	default:
		for _, f := range batch {
			put(f, "success", w.IntN(3) > 0)
		}
	}
	if w.IntN(10) == 0 {
		txn.Rollback()
	} else {
		check(w, txn.Commit())
	}
}

func (w *world) history() (h *repo.History, all []repo.Event) {
	h, err := w.store.History(w.Context())
	check(w, err)
	check(w, h.Scan(repo.Span{}, nil, func(e *repo.Event) error { all = append(all, *e); return nil }))
	return h, all
}

// scanned finds the ids of a lineage's events with no index.
func scanned(all []repo.Event, of component.ID) (ids []int64) {
	next := [2]map[component.ID][]component.ID{{}, {}}
	for _, e := range all {
		parent, child := e.File.Event.Related, e.File.ID
		if e.File.Event.Kind == component.EventJoin {
			parent, child = child, parent
		}
		if e.File.Event.Related != (component.ID{}) {
			next[Up][child], next[Down][parent] = append(next[Up][child], parent), append(next[Down][parent], child)
		}
	}
	members := map[component.ID]bool{}
	for _, relatives := range next {
		seen := map[component.ID]bool{}
		for open := []component.ID{of}; len(open) > 0; open = open[1:] {
			if !seen[open[0]] {
				seen[open[0]], open = true, append(open, relatives[open[0]]...)
			}
		}
		maps.Copy(members, seen)
	}
	for _, e := range all {
		if members[e.File.ID] {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

func TestIndexedLineageEqualsAFullScan(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range 70 {
				if w.step(); w.IntN(20) == 0 {
					w.restart()
				}
			}
			h, all := w.history()
			defer h.Close()
			for i := range 40 {
				e := all[w.IntN(len(all))]
				input, err := Input(h, &e)
				if check(t, err); input == nil && e.File.Get("was") != "" || input != nil && input.File.Get("mark") != e.File.Get("was") {
					t.Fatalf("the input of %+v is not %+v", e, input)
				}
				if again, err := Get(h, e.ID); err != nil || again.File.Get("mark") != e.File.Get("mark") {
					t.Fatalf("event %d is %+v, %v", e.ID, again, err)
				}
				if i >= 6 {
					continue
				}
				id, _ := component.ParseID(e.File.ID.String())
				lineage, err := Trace(h, id, Bounds{math.MaxInt, math.MaxInt, math.MaxInt})
				check(t, err)
				var got []int64
				for _, life := range lineage.Lives {
					for _, e := range life.Events {
						got = append(got, e.ID)
					}
				}
				if slices.Sort(got); !slices.Equal(got, scanned(all, e.File.ID)) {
					t.Fatalf("%s: the index finds %d events, a scan %d", id, len(got), len(scanned(all, e.File.ID)))
				}
			}
		})
	}
}

func TestSearchEqualsAFullScan(t *testing.T) {
	w := newWorld(t, 1)
	for range 60 {
		w.step()
	}
	h, all := w.history()
	defer h.Close()
	slices.Reverse(all)
	for range 20 {
		sample := all[w.IntN(len(all))]
		mark := sample.File.Get("mark")
		for _, c := range []struct {
			Query
			wanted func(*repo.Event) bool
		}{
			{Query{Terms: []Term{{Name: "mark", Value: mark}}}, func(e *repo.Event) bool { return e.ID == sample.ID }},
			{Query{Terms: []Term{{Name: "mark", Value: "?" + mark[1:3] + "*"}}}, func(e *repo.Event) bool { return e.File.Get("mark")[1:3] == mark[1:3] }},
			{Query{Terms: []Term{{Field: FlowFile, Value: sample.File.ID.String()}, {Name: "mark", Value: mark, Inverse: true}}},
				func(e *repo.Event) bool { return e.File.ID == sample.File.ID && e.ID != sample.ID }},
			{Query{Terms: []Term{{Field: Component, Value: sample.Component}, {Field: Kind, Value: "fork", Inverse: true}}, Before: sample.ID},
				func(e *repo.Event) bool {
					return e.Component == sample.Component && e.File.Event.Kind != component.EventFork && e.ID < sample.ID
				}},
			{Query{From: sample.Time, To: sample.Time}, func(e *repo.Event) bool { return e.Time.Equal(sample.Time) }},
		} {
			var got, want []int64
			check(t, Search(h, c.Query, func(e *repo.Event) error { got = append(got, e.ID); return nil }))
			for i := range all {
				if c.wanted(&all[i]) {
					want = append(want, all[i].ID)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%+v finds %d events, a scan %d", c.Query, len(got), len(want))
			}
		}
	}
}

func TestAHugeSplitIsBoundedAndExpandsInPages(t *testing.T) {
	w := newWorld(t, 0)
	txn := w.store.Worker("split").Begin()
	parent := txn.Adopt(component.NewFlowFile(component.IDAt("source", "topic", 7)))
	for n := range uint64(2500) {
		txn.Put(txn.Adopt(parent.Child(parent.ID.Derive("split", n))), repo.Destination{})
	}
	txn.Put(parent, repo.Destination{})
	check(t, txn.Commit())
	h, _ := w.history()
	defer h.Close()

	lineage, err := Trace(h, parent.ID, Usual)
	if check(t, err); len(lineage.Lives) != 1+Usual.Relatives {
		t.Fatalf("%d FlowFiles", len(lineage.Lives))
	}
	seen := map[component.ID]int{}
	for life := lineage.Lives[0]; ; life = lineage.Lives[0] {
		for _, child := range life.Relatives[Down] {
			seen[child.ID]++
		}
		if !life.More[Down] {
			break
		}
		lineage, err = Expand(h, parent.ID, Down, life.Cursor[Down], Bounds{300, 301, 10})
		check(t, err)
	}
	if len(seen) != 2500 || slices.Max(slices.Collect(maps.Values(seen))) != 1 {
		t.Fatalf("%d children, or some twice", len(seen))
	}
	if _, err := Trace(h, w.store.NewID(), Usual); !errors.Is(err, ErrUnknown) {
		t.Fatalf("a stranger: %v", err)
	}
}
