package processors

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/internal/lang/expr"
	"penstock/internal/lang/pattern"
)

const defaultSearch = `(?s)(^.*$)`

var neededByStrategy = map[string][]string{
	"literal_replace": {"search_value", "replacement_value"}, "surround": {"text_to_prepend", "text_to_append"},
	"always_replace": {"replacement_value"}, "prepend": {"replacement_value"}, "append": {"replacement_value"},
}

// plain makes a template of text that has no ${}.
func plain(text string) *component.Template {
	template, _ := expr.Compile(text)
	return template
}

func newEditor(config *component.Config) (editor, error) {
	strategy := config.Text("replacement_strategy")
	for _, key := range neededByStrategy[strategy] {
		if !config.Has(key) {
			return nil, component.Invalid(key, `is required by the strategy %s; write "" for no text`, strategy)
		}
	}
	search, replacement := config.Template("search_value"), config.Template("replacement_value")
	switch strategy {
	case "always_replace":
		return &wrapper{rendered: render(replacement, plain("")), drop: true}, nil
	case "prepend":
		return &wrapper{rendered: render(replacement, plain(""))}, nil
	case "append":
		return &wrapper{rendered: render(plain(""), replacement)}, nil
	case "surround":
		return &wrapper{rendered: render(config.Template("text_to_prepend"), config.Template("text_to_append"))}, nil
	case "substitute_variables":
		return &substituter{}, nil
	case "literal_replace":
		if len(search.Parts) == 0 {
			return nil, component.Invalid("search_value", "is empty; write the text to look for")
		}
		return &literalReplacer{render(search, replacement)}, nil
	}
	return newRegexReplacer(cmp.Or(search, plain(defaultSearch)), cmp.Or(replacement, plain("$1")), config.Text("evaluation_mode") == lineByLine)
}

// rendered is two properties, evaluated once for each FlowFile.
type rendered struct {
	templates [2]*component.Template
	texts     [2]string
}

func render(first, second *component.Template) rendered {
	return rendered{templates: [2]*component.Template{first, second}}
}

func (r *rendered) prepare(f *component.FlowFile) (err error) {
	for i, template := range r.templates {
		if r.texts[i], err = template.Render(f); err != nil {
			return err
		}
	}
	return nil
}

// wrapper puts its two texts around the old one, or in its place.
type wrapper struct {
	rendered
	drop bool
}

func (w *wrapper) edit(out *output, l line) (bool, error) {
	if out.put(w.texts[0]); !w.drop {
		out.put(l.text[:l.end])
	}
	out.put(w.texts[1], l.text[l.end:])
	return true, nil
}

// literalReplacer replaces its first text with its second.
type literalReplacer struct{ rendered }

func (r *literalReplacer) edit(out *output, l line) (changed bool, err error) {
	if r.texts[0] == "" {
		return false, errors.New("search_value is empty for this FlowFile; is an attribute missing?")
	}
	for {
		before, after, found := strings.Cut(l.text, r.texts[0])
		if out.put(before); !found {
			return changed, nil
		}
		out.put(r.texts[1])
		l.text, changed = after, true
	}
}

// substituter fills attributes into the content. Their values are not searched in turn.
type substituter struct{ file *component.FlowFile }

func (s *substituter) prepare(f *component.FlowFile) error {
	s.file = f
	return nil
}

var variable, _ = pattern.Compile(`\$\$\{|\$\{([^}]{0,1024}?)(?::-([^}]*))?\}`)

func (s *substituter) edit(out *output, l line) (bool, error) {
	return replaceMatches(out, variable, l.text, func(m pattern.Match) error {
		whole, _ := m.Group(0)
		name, isVariable := m.Group(1)
		fallback, hasFallback := m.Group(2)
		switch value, known := s.file.Lookup(name); {
		case !isVariable:
			out.put("${")
		case known:
			out.put(value)
		case hasFallback:
			out.put(fallback)
		default:
			out.put(whole)
		}
		return nil
	})
}

// replaceMatches copies text, but has replace write in place of each match.
func replaceMatches(out *output, p *pattern.Pattern, text string, replace func(pattern.Match) error) (changed bool, failed error) {
	from := 0
	err := p.Each(text, func(m pattern.Match) bool {
		start, end := m.Span()
		out.put(text[from:start])
		from, changed, failed = end, true, replace(m)
		return failed == nil
	})
	out.put(text[from:])
	return changed, cmp.Or(err, failed)
}

type regexReplacer struct {
	search *patternTemplate
	parts  []replacementPart
	// groups gives the numbers of $1 and $name, for expressions.
	groups map[string]int

	*component.FlowFile
	pattern *pattern.Pattern
	match   pattern.Match
	scratch []byte
}

// replacementPart is an expression, or else text with groups in it.
type replacementPart struct {
	expression expr.Expression
	text       pattern.Replacement
}

func newRegexReplacer(search, replacement *component.Template, byLine bool) (editor, error) {
	// Searched for, .* would match again at each end.
	if source, constant := search.Prefix(); constant && (source == ".*" || source == defaultSearch && !byLine && len(replacement.Parts) == 0) {
		if !slices.ContainsFunc(replacement.Parts, func(p expr.Part) bool { return strings.Contains(p.Text, "$0") }) {
			return &wrapper{rendered: render(replacement, plain("")), drop: true}, nil
		}
		if search = plain(`(?s)^.*`); byLine {
			search = plain(`^[^\r\n]*`)
		}
	}
	template, err := newPatternTemplate(search, 0)
	if err != nil {
		return nil, component.Invalid("search_value", "%w", err)
	}
	r, sample := &regexReplacer{search: template, groups: map[string]int{}}, template.sample
	for group := range sample.Groups() + 1 {
		number := strconv.Itoa(group)
		r.groups["$"+number], r.groups["$"+cmp.Or(sample.GroupName(group), number)] = group, group
	}
	for i, part := range replacement.Parts {
		var text pattern.Replacement
		if part.Expression == nil {
			if text, err = sample.Replacement(escapeStrays(part.Text, sample.Groups(), i == 0)); err != nil {
				return nil, component.Invalid("replacement_value", `%w; write \$ for the character`, err)
			}
		}
		r.parts = append(r.parts, replacementPart{part.Expression, text})
	}
	return r, nil
}

// escapeStrays makes plain each $ that names no group, and a final backslash. As in NiFi,
// a missing group is left for an error at the start, or if there are no groups at all.
func escapeStrays(text string, groups int, atStart bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		c, last := text[i], i+1 == len(text)
		lenient := groups > 0 && (i > 0 || !atStart)
		switch {
		case c == '\\' && !last:
			i++
			out.WriteByte(c)
		case c == '\\', c == '$' && (last || text[i+1] < '0' || text[i+1] > '9' || lenient && int(text[i+1]-'0') > groups):
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func (r *regexReplacer) prepare(f *component.FlowFile) (err error) {
	r.FlowFile = f
	r.pattern, err = r.search.render(f)
	return err
}

func (r *regexReplacer) Lookup(name string) (string, bool) {
	if group, isGroup := r.groups[name]; isGroup {
		value, ok := r.match.Group(group)
		return strings.Clone(value), ok // an expression may remember it
	}
	return r.FlowFile.Lookup(name)
}

func (r *regexReplacer) edit(out *output, l line) (bool, error) {
	defer func() { r.match = pattern.Match{} }() // it would keep the session's buffer alive
	return replaceMatches(out, r.pattern, l.text, func(m pattern.Match) error {
		r.match = m
		for _, part := range r.parts {
			if part.expression == nil {
				r.scratch = part.text.Append(r.scratch[:0], m)
				out.put(pattern.View(r.scratch))
				continue
			}
			value, _, err := part.expression.Evaluate(r)
			if err != nil {
				return err
			}
			out.put(value)
		}
		return nil
	})
}
