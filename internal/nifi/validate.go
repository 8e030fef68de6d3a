package nifi

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"penstock/component"
	"penstock/internal/flow"
)

// verdicts sorts the problems that validation finds by their words. Any other is a setting that cannot be honoured.
// One with no kind follows from something that is in the report already.
var verdicts = []struct {
	kind  Kind
	words []string
}{
	{"", []string{"is a placeholder", "has no value; pass --param", "needs the environment variable"}},
	{ToSupply, []string{"no such file or directory", "permission denied", "is a JKS file", "no NameNode is named"}},
	{Unfinished, []string{"is required", "is empty", "needs a value", "has no route", "has no processors", "leads nowhere", "there is no relationship", "is outside ${...}"}},
}

// validate adds to the report what `penstock check` would say if everything were started.
func (i *importer) validate() {
	f := i.Flow.Clone()
	var start func(*flow.Group)
	start = func(g *flow.Group) {
		g.State = flow.Running
		for _, c := range g.Processors {
			if c.Junction == nil {
				c.State = flow.Running
			}
		}
		for _, child := range g.Groups {
			start(child)
		}
	}
	start(&f.Group)
	// What the report says must not depend on the environment, nor tell of it.
	unknown := map[string]bool{}
	EachParameter(f, func(p *flow.Parameter, _ string) {
		if found := i.Found[p.Name]; p.Secret() {
			*p, unknown[p.Name] = flow.Parameter{Name: p.Name, Value: cmp.Or(found, "unknown"), Sensitive: true}, found == ""
		}
	})
	_, problems := flow.Build(f, i.registry, nil)
	for _, problem := range problems {
		kind, message := NotHonoured, problem.Message
		for _, verdict := range slices.Backward(verdicts) {
			if slices.ContainsFunc(verdict.words, func(words string) bool { return strings.Contains(message, words) }) {
				kind = verdict.kind
			}
		}
		if problem.Owner != nil && slices.ContainsFunc(problem.Owner.Properties, func(s component.Setting) bool {
			return strings.HasPrefix(message, s.Key+": ") && slices.ContainsFunc(referenced(s.Value), func(name string) bool { return unknown[name] })
		}) {
			continue
		}
		if key, _, cut := strings.Cut(message, " has no such property"); cut {
			message = key + " has no such property here. Remove it once you can do without."
		}
		if kind != "" {
			i.Report.add(kind, problem.Subject, "%s", message)
		}
	}
}

// printable keeps a file's text from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
