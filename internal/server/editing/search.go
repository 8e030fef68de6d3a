package editing

import (
	"strings"

	"penstock/internal/live"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
)

type searchEntity struct {
	Results map[string][]found `json:"searchResultsDTO"`
}

type found struct {
	named
	GroupID string   `json:"groupId,omitempty"`
	Parent  *named   `json:"parentGroup,omitempty"`
	Matches []string `json:"matches"`
}

const (
	// maxFound is for each kind.
	maxFound         = 100
	parameterResults = "parameterResults"
)

var resultFields = map[live.Kind]string{
	live.Processor: "processorResults", live.Connection: "connectionResults", live.Group: "processGroupResults", live.InputPort: "inputPortResults",
	live.OutputPort: "outputPortResults", live.Funnel: "funnelResults", live.Label: "labelResults", live.ControllerService: "controllerServiceNodeResults",
	live.Context: "parameterContextResults",
}

func (a *api) searchRoutes() []rest.Route {
	return []rest.Route{get(a, "/flow/search-results", "Find components by any text that is not sensitive", func(v *view) (searchEntity, error) {
		return searchEntity{v.search(strings.ToLower(strings.TrimSpace(v.request.URL.Query().Get("q"))))}, nil
	}).WithQuery("q")}
}

// matcher collects the texts of one item that hold a term.
type matcher struct {
	term    string
	matches []string
}

func (m *matcher) try(what, text string) {
	if m.term != "" && text != form.Mask && strings.Contains(strings.ToLower(text), m.term) {
		const longest = 200
		letters := []rune(text)
		m.matches = append(m.matches, what+": "+string(letters[:min(len(letters), longest)]))
	}
}

func (v *view) search(term string) map[string][]found {
	results := map[string][]found{parameterResults: {}, "remoteProcessGroupResults": {}, "parameterProviderNodeResults": {}}
	for _, field := range resultFields {
		results[field] = []found{}
	}
	add := func(field string, f found) {
		if len(f.Matches) > 0 && len(results[field]) < maxFound {
			results[field] = append(results[field], f)
		}
	}
	for _, item := range v.index.Items {
		f := found{named: named{item.UUID, item.Name()}, Matches: v.matches(item, term)}
		if item.Kind == live.Connection && f.Name == "" {
			f.Name = item.Title()
		}
		if item.Parent != nil {
			f.GroupID, f.Parent = item.Parent.UUID, &named{item.Parent.UUID, item.Parent.Name()}
		}
		add(resultFields[item.Kind], f)
	}
	for _, holder := range v.holders() {
		for _, p := range declaredIn(holder) {
			m := matcher{term: term}
			m.try("Name", p.Name)
			if shown := v.parameter(holder, p); shown.Value != nil {
				m.try("Value", *shown.Value)
			}
			m.try("Description", p.Comment)
			add(parameterResults, found{named: named{p.Name, p.Name}, Parent: &v.reference(holder).Component, Matches: m.matches})
		}
	}
	return results
}

func (v *view) matches(item *live.Item, term string) []string {
	m := matcher{term: term}
	if m.try("Name", item.Name()); item.UUID == term {
		m.try("Id", item.UUID)
	}
	if c := item.Component; c != nil {
		if c.Label != "" {
			m.try("Key", c.Key)
		}
		m.try("Type", c.Type)
		m.try("Comments", c.Comment)
	}
	for _, name := range item.Relationships {
		if item.From.Kind == live.Processor {
			m.try("Relationship", name)
		}
	}
	if item.Is(live.Processor, live.ControllerService) {
		f := v.form(item)
		for _, value := range f.Values() {
			if f.IsDefault(value) {
				continue
			}
			m.try("Property name", value.Name)
			m.try("Property value: "+value.Name, *value.Text)
		}
	}
	return m.matches
}
