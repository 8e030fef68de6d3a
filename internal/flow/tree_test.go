package flow

import (
	"path/filepath"
	"reflect"
	"testing"
)

const everything = `name: all
comment: every key
version: {registry: local, bucket: b, flow: f, commit: abc}
settings: {sql_memory: 1 GB}
parameter_contexts:
  c: {id: old, comment: why, inherits: [d], parameters: {a: {value: "", comment: empty}, b: {stored: k}, c: {sensitive: true}, d: , e: {env: E}}}
  d: {}
parameter_context: c
processors:
  p:
    type: Gone
    unsupported: no counterpart
    color: "#abc"
    retry: {failure: 3, other: {times: 2, back_off: 1 sec}}
    routes: {a: drop, b: [f, {to: g, name: onward, connection: x, bends: [[1, 2]], order: newest, back_pressure: {count: 1}}]}
funnels:
  f: {position: [1.5, -2], to: [p, {to: g, expiry: 1 min}]}
  loose:
groups:
  g: {state: stopped, inputs: {in: out}, outputs: {out: {label: Out}}, routes: {out: drop}}
labels:
  note: {text: "two\nlines", size: [100, 50]}
`

func TestAFlowReadsBackAsItIsWritten(t *testing.T) {
	made, problems := Parse([]byte(everything))
	if problems != nil || len(made.Processors[1].Routes[0].Targets) != 2 || made.Labels[0].Label != "two\nlines" {
		t.Fatal(problems.Format("everything"))
	}
	flows := []*Flow{made}
	paths, _ := filepath.Glob("../../examples/*/flow.yaml")
	for _, path := range paths {
		f, _, err := Load(path)
		if flows = append(flows, f); err != nil {
			t.Fatal(err)
		}
	}
	for _, f := range flows {
		again, problems := Parse(Marshal(f))
		if problems != nil || !reflect.DeepEqual(Tree(again), Tree(f)) || !reflect.DeepEqual(f.Clone(), f) {
			t.Errorf("%s%s", problems.Format(f.Name), Marshal(f))
		}
	}
}

func TestACloneSharesNothing(t *testing.T) {
	f, _ := Parse([]byte(everything))
	before, c := Tree(f), f.Clone()
	target := &c.Processors[0].Routes[1].Targets[1]
	target.Bends[0].X, target.BackPressure[0].Value, c.Processors[1].Position.X = 9, "9", 9
	c.Contexts[0].Parameters[0].Value, c.Version.Commit, c.Labels[0].Size.X, c.Groups[0].Processors[0].Key = "9", "9", 9, "9"
	if !reflect.DeepEqual(Tree(f), before) {
		t.Error("the original changed")
	}
}
