package engine

import (
	"testing"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/repo"
)

func TestARepeatInTheSameStepHasTheSameChildren(t *testing.T) {
	var children []component.ID
	registry := component.NewRegistry(
		spec("Twice", true, nil, func(_ *component.Config, s component.Session) error {
			for i := 0; i < 2 && s.State("done") == nil; i++ {
				s.Transfer(s.CreateAt("stream", 7), "success")
			}
			s.SetState("done", []byte{1})
			return nil
		}),
		spec("Split", false, nil, func(_ *component.Config, s component.Session) error {
			for _, f := range s.Take(2) {
				for range 2 {
					child := s.Fork(f)
					children = append(children, child.ID)
					s.Transfer(child, "success")
				}
				s.Remove(f)
			}
			return nil
		}))
	model, _ := flow.Parse([]byte("processors: {twice: {type: Twice, routes: {success: split}}, split: {type: Split}}"))
	graph, problems := flow.Build(model, registry, nil)
	store, err := repo.Open(t.Context(), t.TempDir(), repo.Options{})
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	defer store.Close()
	e := New(graph, store, Options{Once: true})
	if err := e.Start(); err != nil {
		t.Fatal(err)
	}
	if e.Run(t.Context()); len(children) != 4 || children[0] == children[1] || [2]component.ID(children) != [2]component.ID(children[2:]) {
		t.Fatal(children)
	}
}
