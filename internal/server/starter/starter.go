// Package starter offers the examples as the start of a flow.
package starter

import (
	"bytes"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"penstock/component"
	"penstock/examples"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

// Example describes one folder of examples.
type Example struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Summary string `json:"summary"`
	// Samples are the files that go with it.
	Samples []string `json:"samples"`
}

// List is all the examples.
type List struct {
	Examples []Example `json:"examples"`
}

// Choice names an example.
type Choice struct {
	Name string `json:"name"`
}

// Added has the ids of the services that came with an example.
type Added struct {
	Services []string `json:"services"`
}

// Routes lists the examples, and copies one into a group.
func Routes(service *live.Service) []rest.Route {
	return []rest.Route{
		rest.JSON("GET /penstock/examples", rest.View, "Lists the example flows.", list),
		rest.Raw("GET /penstock/examples/{name}/{file}", rest.View, "Downloads a file of an example.", download),
		rest.JSON("POST /penstock/process-groups/{id}/example", rest.Administer, "Fills an empty group with an example, stopped.",
			func(r *rest.Request, choice *Choice) (*Added, error) { return add(service, r, choice.Name) }).Created(),
	}
}

func list(*rest.Request, *rest.None) (all List, err error) {
	for _, name := range examples.Names {
		example, err := describe(name)
		if err != nil {
			return all, err
		}
		all.Examples = append(all.Examples, example)
	}
	return all, nil
}

// describe takes the title from the README, and the summary from the comment that heads the flow.
func describe(name string) (Example, error) {
	readme, err := fs.ReadFile(examples.Files, name+"/README.md")
	if err != nil {
		return Example{}, err
	}
	text, err := fs.ReadFile(examples.Files, name+"/flow.yaml")
	if err != nil {
		return Example{}, err
	}
	title, _, _ := strings.Cut(strings.TrimPrefix(string(readme), "# "), "\n")
	example := Example{Name: name, Title: title, Samples: []string{}}
	for line := range strings.Lines(string(text)) {
		words, isComment := strings.CutPrefix(line, "#")
		if !isComment {
			break
		}
		example.Summary = strings.TrimSpace(example.Summary + words)
	}
	files, err := fs.ReadDir(examples.Files, name)
	for _, file := range files {
		if kind := path.Ext(file.Name()); kind != ".md" && kind != ".yaml" {
			example.Samples = append(example.Samples, file.Name())
		}
	}
	return example, err
}

func download(w http.ResponseWriter, r *rest.Request) error {
	data, err := fs.ReadFile(examples.Files, r.PathValue("name")+"/"+r.PathValue("file"))
	if err != nil {
		return rest.Errorf(http.StatusNotFound, "No example has that file.")
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(data) // fails only if the client has gone
	return nil
}

func add(service *live.Service, r *rest.Request, name string) (*Added, error) {
	text, err := fs.ReadFile(examples.Files, name+"/flow.yaml")
	if err != nil {
		return nil, rest.Errorf(http.StatusNotFound, "There is no example %q; there are %s.", name, strings.Join(examples.Names, ", "))
	}
	text, _, _ = bytes.Cut(text, []byte("\ntests:")) // they come last, and need the files beside them
	example, problems := flow.Parse(text)
	if len(problems) > 0 {
		return nil, rest.Errorf(http.StatusInternalServerError, "%s", problems.Format(name))
	}
	stop(&example.Group)
	added := &Added{Services: []string{}}
	_, err = service.Edit(r.User.Name, func(d *live.Draft) error {
		item, err := rest.Find(d.Index, r.PathValue("id"), live.Group)
		if err != nil {
			return err
		}
		if len(item.Children) > 0 {
			return live.Refuse("An example needs a group with nothing in it, not even a service.")
		}
		fill(item.Group, &example.Group)
		for _, s := range example.Services {
			added.Services = append(added.Services, live.UUIDOf(live.ControllerService, item.PathOf(s.ID)))
		}
		return nil
	})
	return added, err
}

// stop also disables the services that need a secret, since the user has yet to enter it.
func stop(g *flow.Group) {
	for _, c := range g.Processors {
		if c.Junction == nil {
			c.State = flow.Stopped
		}
	}
	for i, p := range g.Parameters {
		if p.Secret() {
			g.Parameters[i] = flow.Parameter{Name: p.Name, Unset: true, Sensitive: true}
			for _, s := range g.Services {
				if slices.ContainsFunc(s.Properties, func(v component.Setting) bool { return slices.Contains(flow.References(v.Value), p.Name) }) {
					s.State = flow.Disabled
				}
			}
		}
	}
	for _, inner := range g.Groups {
		stop(inner)
	}
}

// fill keeps the values of the parameters that the group already has.
func fill(g, example *flow.Group) {
	g.Services, g.Processors, g.Groups = example.Services, example.Processors, example.Groups
	for _, p := range example.Parameters {
		if !slices.ContainsFunc(g.Parameters, func(own flow.Parameter) bool { return own.Name == p.Name }) {
			g.Parameters = append(g.Parameters, p)
		}
	}
}
