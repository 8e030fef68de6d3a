package nifi

import (
	"slices"
	"strings"
	"unicode"

	"penstock/internal/flow"
)

// verdicts sorts the problems that validation finds by their words. Any other is a setting that cannot be honoured.
// One with no kind follows from something that is in the report already.
var verdicts = []struct {
	kind  Kind
	words []string
}{
	{"", []string{"is a placeholder", "has no value; pass --param", "needs the environment variable"}},
	{ToSupply, []string{"no such file or directory", "permission denied", "is a JKS file"}},
	{Unfinished, []string{"is required", "is empty", "has no route", "has no processors"}},
}

// validate adds to the report what `penstock check` would say if everything were started.
func (i *importer) validate() {
	f := i.Flow.Clone()
	var start func(*flow.Group)
	start = func(g *flow.Group) {
		g.State = flow.Running
		for _, c := range g.Processors {
			c.State = flow.Running
		}
		for _, child := range g.Groups {
			start(child)
		}
	}
	start(&f.Group)
	// What the report says must not depend on the environment, nor tell of it.
	EachParameter(f, func(p *flow.Parameter, _ string) {
		if p.Secret() {
			*p = flow.Parameter{Name: p.Name, Unset: true, Sensitive: true}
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
		if key, _, unknown := strings.Cut(message, " has no such property"); unknown {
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
