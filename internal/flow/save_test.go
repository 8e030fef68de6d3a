package flow

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"penstock/component"
	y "penstock/internal/yamledit"
)

func readAt(t testing.TB, path, text string) *Flow {
	t.Helper()
	f, problems := ParseFiles(path, map[string][]byte{path: []byte(text)})
	if len(problems) > 0 {
		t.Fatalf("%s in\n%s", problems.Format(path), text)
	}
	return f
}

func saved(t testing.TB, path, text string, edit func(*Flow)) string {
	t.Helper()
	before := readAt(t, path, text)
	after := before.Clone()
	edit(after)
	files, _, err := Save(path, before, after)
	if err != nil {
		t.Fatalf("%v\n%s\nto\n%s", err, text, Marshal(after))
	}
	if data, changed := files[path]; changed {
		text = string(data)
	}
	if got := readAt(t, path, text); !y.Equal(Tree(got), Tree(after)) || len(got.Cases) != len(before.Cases) {
		t.Fatalf("saved as\n%s\nnot\n%s", text, Marshal(after))
	}
	return text
}

func TestSaveKeepsSpellings(t *testing.T) {
	target := func(c *Component) *Target { return &c.Routes[0].Targets[0] }
	redirect := func(c *Component) { target(c).To = "z" }
	branch := func(c *Component) { c.Routes[0].Targets = append(c.Routes[0].Targets, Target{To: "z"}) }
	for _, c := range []struct {
		before, after string
		edit          func(*Component)
	}{
		{"routes: {s: a}", "routes: {s: z}", redirect},
		{"routes: {s: [a]}", "routes: {s: [z]}", redirect},
		{"Routes: {s: {To: a}}", "Routes: {s: {To: z}}", redirect},
		{"routes: {s: a}", "routes: {s: [a, z]}", branch},
		{"routes: {s: {to: a}}", "routes: {s: {to: [a, z]}}", branch},
		{"routes: {s: {order: priority, to: [a, b]}}", "routes: {s: {order: priority, to: [z, b]}}", redirect},
		{"routes: {s: ['a', 'b']}", "routes: {s: ['b']}", func(c *Component) { c.Routes[0].Targets = c.Routes[0].Targets[1:] }},
		{"routes: {s: [a, {to: b}]}", "routes: {s: [{to: a, name: N}, {to: b}]}", func(c *Component) { target(c).Label = "N" }},
		{"position: {y: 2.0, x: 1}", "position: {y: 2.0, x: 5}", func(c *Component) { c.Position.X = 5 }},
		{"position: [1, 2.0]", "position: [5, 2.0]", func(c *Component) { c.Position.X = 5 }},
		{"retry: {s: {times: 3}}", "retry: {s: {times: 4}}", func(c *Component) { c.Retries[0].Settings[0].Value = "4" }},
		{"State: Running # for now", "State: stopped # for now", func(c *Component) { c.State = Stopped }},
		{"properties: {Input Directory: 'in'}", "properties: {Input Directory: '007'}", func(c *Component) { c.Properties[0].Value = "007" }},
		{"Penalty Duration: 1 sec", "Penalty Duration: 2 sec", func(c *Component) { c.Timing[0].Value = "2 sec" }},
		{"properties: {}", "properties: {a: b}", func(c *Component) { c.Properties = []component.Setting{{Key: "a", Value: "b"}} }},
	} {
		const form = "processors:\n  p:\n    %s\n    type: T\n"
		got := saved(t, "flow.yaml", fmt.Sprintf(form, c.before), func(f *Flow) { c.edit(f.Processors[0]) })
		if got != fmt.Sprintf(form, c.after) {
			t.Errorf("%s became\n%s", c.before, got)
		}
	}
}

func TestSaveToGroupFiles(t *testing.T) {
	dir := t.TempDir()
	path, own := filepath.Join(dir, "flow.yaml"), filepath.Join(dir, "own.yaml")
	for _, name := range []string{"own.yaml", "shared.yaml"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("# part\nprocessors:\n  p: {type: T} # P\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	before := readAt(t, path, "groups:\n  a: {file: own.yaml}\n  b: {file: shared.yaml}\n  c: {file: shared.yaml}\n")
	after := before.Clone()
	after.Groups[0].Processors[0].State = Stopped
	files, _, err := Save(path, before, after)
	if err != nil || len(files) != 1 || string(files[own]) != "# part\nprocessors:\n  p: {type: T, state: stopped} # P\n" {
		t.Errorf("got %q, %v", files, err)
	}
	after.Groups[1].Label = "B"
	if files, _, err = Save(path, before, after); err != nil || len(files) != 2 {
		t.Errorf("a change beside a shared file gave %q, %v", files, err)
	}
	after.Groups[1].Processors[0].State = Stopped
	_, _, err = Save(path, before, after)
	if shared, ok := errors.AsType[*SharedFileError](err); !ok || !slices.Equal(shared.Groups, []string{"b", "c"}) {
		t.Errorf("a change in a shared file gave %v", err)
	}
}

func TestAnAliasNamesTheAnchorBeforeIt(t *testing.T) {
	f := readAt(t, "flow.yaml", "parameters: {a: &v one, b: *v, c: &v two, d: *v}\n")
	if b, d := f.Parameters[1].Value, f.Parameters[3].Value; b != "one" || d != "two" {
		t.Errorf("got %s and %s", b, d)
	}
}

func TestSaveRefusesWhatCannotBeRead(t *testing.T) {
	before := readAt(t, "flow.yaml", "processors:\n  p: {type: T}\n")
	after := before.Clone()
	after.Processors[0].Color = "mauve"
	if _, _, err := Save("flow.yaml", before, after); err == nil || !strings.Contains(err.Error(), "color") {
		t.Errorf("got %v", err)
	}
}

var awkwardTexts = []string{"plain", "", "007", "null", " x ", "#{x}", "a: b # c", "select *\n  from t\n", "\n a\tb \n\n", "\x00\r\n", "*a", "<<", "é😀", strings.Repeat("{", 300)}

// editAtRandom changes a flow as the canvas might, and reports whether the change can take comments away.
func editAtRandom(r *rand.Rand, f *Flow) (removes bool) {
	g := &f.Group
	for len(g.Groups) > 0 && r.IntN(2) == 0 {
		g = g.Groups[r.IntN(len(g.Groups))]
	}
	text, key := awkwardTexts[r.IntN(len(awkwardTexts))], fmt.Sprint(awkwardTexts[r.IntN(len(awkwardTexts))], r.Uint32())
	kind := r.IntN(14)
	if kind == 0 || len(g.Processors) == 0 {
		g.Processors = append(g.Processors, &Component{Key: key, ID: key, Type: "T", State: Running, Position: &Position{1, 2}})
		return false
	}
	at := r.IntN(len(g.Processors))
	c := g.Processors[at]
	switch {
	case kind == 1:
		g.Processors = slices.Delete(g.Processors, at, at+1)
		return true
	case kind == 2:
		g.Parameters = append(g.Parameters, Parameter{Name: key, Value: text, Unset: text == "null"})
	case kind == 3 && len(g.Parameters) > 0:
		p := &g.Parameters[r.IntN(len(g.Parameters))]
		p.Value, p.Comment = text, key
	case kind == 4:
		g.Groups = append(g.Groups, &Group{Component: Component{Key: key, ID: key, State: Running}})
	case kind == 5:
		c.State = []State{Running, Stopped, Disabled}[r.IntN(3)]
		return c.State == Running
	case kind == 6 && c.Junction == nil:
		c.Properties = append(c.Properties, component.Setting{Key: key, Value: text})
	case kind == 7 && len(c.Properties) > 0:
		setting := &c.Properties[r.IntN(len(c.Properties))]
		for len(setting.Entries) > 0 {
			setting = &setting.Entries[r.IntN(len(setting.Entries))]
		}
		setting.Value = text
	case kind == 8 && len(c.Properties) > 0:
		c.Properties = c.Properties[1:]
		return true
	case kind == 9:
		c.Comment = key
	case kind >= 10 && kind <= 12 && len(c.Routes) > 0:
		route := &c.Routes[r.IntN(len(c.Routes))]
		switch {
		case kind == 10 || len(route.Targets) == 0:
			route.Targets = append(route.Targets, Target{To: key})
		case kind == 11:
			route.Targets[0].Bends = append(route.Targets[0].Bends, Position{3, 4})
		default:
			route.Targets = route.Targets[1:]
		}
		return kind == 12
	default:
		c.Position = &Position{float64(r.IntN(999)), -0.5}
	}
	return false
}

func TestSaveRandomEdits(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/*/flow.yaml")
	comments := regexp.MustCompile(`(?m)(^|\s)# [A-Z].*`)
	for i, path := range append(paths, "testdata/handwritten.yaml") {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		rounds := 4
		if i == len(paths) {
			rounds = 40
		}
		for seed := range uint64(rounds) {
			r, text := rand.New(rand.NewPCG(seed, uint64(len(source)))), string(source)
			if seed%3 == 1 {
				text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
			}
			for range 10 {
				removes, old := false, text
				text = saved(t, path, old, func(f *Flow) { removes = editAtRandom(r, f) })
				if _, tests, _ := strings.Cut(old, "\ntests:"); !strings.HasSuffix(text, tests) {
					t.Fatalf("%s, seed %d: the tests changed:\n%s", path, seed, text)
				}
				for _, comment := range comments.FindAllString(old, -1) {
					if !removes && !strings.Contains(text, strings.TrimSpace(comment)) {
						t.Fatalf("%s, seed %d: %q is lost from\n%s\nin\n%s", path, seed, comment, old, text)
					}
				}
			}
		}
	}
}

func FuzzSave(f *testing.F) {
	f.Add("processors:\n  a: &a {type: T, routes: {s: [b]}} # A\n  b: *a\n", uint64(1))
	f.Add("inputs: {in: {to: p, position: {x: 1, y: 2}}}\noutputs:\n- out\nparameters:\n  p: |\n    a\n", uint64(2))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		before, problems := ParseFiles("flow.yaml", map[string][]byte{"flow.yaml": []byte(text)})
		if len(problems) > 0 || len(before.Sources) > 1 {
			return
		}
		after := before.Clone()
		editAtRandom(rand.New(rand.NewPCG(seed, 0)), after)
		files, _, err := Save("flow.yaml", before, after)
		if data, changed := files["flow.yaml"]; err == nil && changed && !y.Equal(Tree(readAt(t, "flow.yaml", string(data))), Tree(after)) {
			t.Errorf("saved as\n%s", data)
		}
	})
}

func BenchmarkSave(b *testing.B) {
	text := []string{"processors:\n"}
	for i := range 1000 {
		text = append(text, fmt.Sprintf("  # Step %d.\n  p%[1]d:\n    type: UpdateAttribute\n    position: [%[1]d, 40]\n"+
			"    properties:\n      attributes: {step: \"${step:plus(1)}\"}\n    routes: {success: p%d}\n", i, i+1))
	}
	before := readAt(b, "flow.yaml", strings.Join(text, ""))
	after := before.Clone()
	after.Processors[500].Position.Y++
	for b.Loop() {
		if _, _, err := Save("flow.yaml", before, after); err != nil {
			b.Fatal(err)
		}
	}
}
