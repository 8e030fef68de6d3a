// Package flowtest runs a flow's own test cases on the engine, with whatever reaches outside the flow replaced.
package flowtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/internal/flow"
	"penstock/internal/lang/suggest"
	"penstock/repo"
)

const (
	timeLimit = time.Minute
	patience  = 2 * time.Second
)

// Trial is a case that is ready to run.
type Trial struct {
	*flow.Case
	graph    *flow.Graph
	problems flow.Problems
	inputs   []*flow.Node
	expected []place
}

// place is a relationship of a node.
type place struct{ id, relationship string }

// Prepare builds the flow for one case, whose parameters come before overrides.
func Prepare(f *flow.Flow, c *flow.Case, registry *component.Registry, overrides map[string]string) (*Trial, flow.Problems) {
	parameters := maps.Clone(c.Parameters)
	for name, value := range overrides {
		if _, set := parameters[name]; !set {
			parameters[name] = value
		}
	}
	t := &Trial{Case: c}
	if t.graph, t.problems = (flow.Builder{Registry: registry, Overrides: parameters, Isolated: true}).Build(f); len(t.problems) > 0 {
		return nil, t.problems
	}
	for _, node := range t.graph.Nodes {
		t.adapt(node)
	}
	for _, input := range c.Input {
		t.inputs = append(t.inputs, t.node(input.At, input.Line))
	}
	for _, standIn := range c.StandIns {
		t.instruct(standIn)
	}
	for _, expect := range c.Expect {
		t.expected = append(t.expected, t.place(expect))
	}
	return t, t.problems
}

func (t *Trial) problem(line int, format string, args ...any) {
	t.problems = append(t.problems, flow.Problem{Line: line, Subject: fmt.Sprintf("test %q", t.Name), Message: fmt.Sprintf(format, args...)})
}

func (t *Trial) node(key string, line int) *flow.Node {
	var keys []string
	for _, node := range t.graph.Nodes {
		if keys = append(keys, node.Key); node.Key == key {
			return node
		}
	}
	t.problem(line, "there is no processor %q; %s", key, suggest.Hint(key, keys))
	return nil
}

func (t *Trial) relationship(node *flow.Node, written string, line int) string {
	names := slices.Sorted(maps.Keys(node.Exits))
	name, found := flow.Spelling(written, names)
	if !found {
		t.problem(line, "%s has no relationship %q; %s", node.Key, written, suggest.Hint(written, names))
	}
	return name
}

func (t *Trial) place(expect flow.Samples) place {
	for _, node := range t.graph.Nodes {
		if name, found := strings.CutPrefix(expect.At, node.Key+"/"); found {
			return place{node.ID, t.relationship(node, name, expect.Line)}
		}
	}
	if key, _, _ := strings.Cut(expect.At, "/"); t.node(key, expect.Line) != nil {
		t.problem(expect.Line, "name a relationship too, as in %s/success", key)
	}
	return place{}
}

// Run returns how the outcome differs from what is expected: nothing, if the case passes.
func (t *Trial) Run(ctx context.Context) (differences []string, err error) {
	// The repository is in memory; only SQL's spill files need this directory.
	dir, err := os.MkdirTemp("", "penstock-test-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	store, err := repo.Open(ctx, dir, repo.Options{FS: vfs.NewMem()})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	e := engine.New(t.graph, store, engine.Options{Once: true, Patience: patience, Rehearsal: true})
	if err = errors.Join(os.Mkdir(store.ScratchDir(), 0o700), t.feed(store)); err == nil {
		err = e.Start()
	}
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	if e.Run(limited); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if limited.Err() != nil {
		return []string{fmt.Sprintf("the flow did not come to rest within %s", timeLimit)}, nil
	}
	return t.judge(store, e.Status())
}

func (t *Trial) feed(store *repo.Repo) error {
	txn := store.Worker("penstock test").Begin()
	for i, input := range t.Input {
		for _, sample := range input.FlowFiles {
			f := txn.Adopt(component.NewFlowFile(store.NewID()))
			txn.Abort(shape(f, sample, txn.NewContent))
			txn.Put(f, repo.Destination{Queue: store.Queue(repo.RetryQueue(t.inputs[i].ID))})
		}
	}
	return txn.Commit()
}

// shape gives f what the sample says.
func shape(f *component.FlowFile, sample flow.Sample, newContent func() component.ContentWriter) (err error) {
	for name, value := range sample.Attributes {
		if value != nil {
			f.Set(name, *value)
		} else {
			f.Attributes = f.Attributes.Without(func(a component.Attribute) bool { return a.Name == name })
		}
	}
	if sample.Content != nil {
		w := newContent()
		_, _ = io.WriteString(w, *sample.Content) // Finish has the error too
		f.Content, err = w.Finish()
	}
	return err
}
