package flowtest

import (
	"context"
	"slices"

	"penstock/component"
	"penstock/internal/flow"
)

// adapt takes the waiting out of a node, and gives a replaced one its stand-in.
func (t *Trial) adapt(node *flow.Node) {
	node.Penalty, node.Yield = 0, 0
	for _, exit := range node.Exits {
		if exit.Retry != nil {
			exit.Retry.BackOff, exit.Retry.MaxBackOff = 0, 0
		}
	}
	if node.Replaced {
		// Even a source takes input here: it is what the test has it find.
		node.Spec = &component.Spec{Type: node.Spec.Type, Relationships: slices.DeleteFunc(slices.Clone(node.Spec.Relationships), func(r component.Relationship) bool {
			_, exists := node.Exits[r.Name]
			return !exists
		})}
		node.Polled = false
		standIn{{Relationship: usualRelationship(node.Spec)}}.replace(node)
	}
}

// usualRelationship is success, or else the first that needs a route.
func usualRelationship(spec *component.Spec) string {
	for _, r := range spec.Relationships {
		if r.Name == component.Success {
			return r.Name
		}
	}
	for _, r := range spec.Relationships {
		if r.Unrouted == component.MustRoute {
			return r.Name
		}
	}
	if len(spec.Relationships) == 0 {
		return component.Failure
	}
	return spec.Relationships[0].Name
}

func (t *Trial) instruct(written flow.Samples) {
	node := t.node(written.At, written.Line)
	if node == nil {
		return
	}
	if !node.Replaced {
		t.problem(written.Line, "%s runs for real in a test; only what reaches outside the flow has a stand-in", node.Key)
		return
	}
	var results standIn
	for _, sample := range written.FlowFiles {
		if sample.Relationship == "" {
			sample.Relationship = usualRelationship(node.Spec)
		}
		sample.Relationship = t.relationship(node, sample.Relationship, written.Line)
		results = append(results, sample)
	}
	results.replace(node)
}

// standIn makes each of its samples of every FlowFile.
type standIn []flow.Sample

func (samples standIn) replace(node *flow.Node) {
	node.Tasks, node.Make = 1, func() (component.Processor, error) { return samples, nil }
}

func (samples standIn) Process(_ context.Context, s component.Session) error {
	for _, f := range s.Take(256) {
		results := []*component.FlowFile{f}
		for len(results) < len(samples) {
			copied := s.Fork(f)
			copied.Content, results = f.Content, append(results, copied)
		}
		for i, sample := range samples {
			if err := shape(results[i], sample, s.NewContent); err != nil {
				return err
			}
			s.Transfer(results[i], sample.Relationship)
		}
		if len(samples) == 0 {
			s.Remove(f)
		}
	}
	return nil
}
