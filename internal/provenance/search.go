package provenance

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"time"

	"penstock/component"
	"penstock/repo"
)

// Field is what a search term is about.
type Field int

// The fields.
const (
	Attribute Field = iota
	FlowFile
	Component
	Kind
	Relationship
	Detail
)

// Term is one condition. In its value * stands for any text and ? for one character.
type Term struct {
	Field Field
	// Name is that of an Attribute.
	Name, Value string
	Inverse     bool
	// Alias, if set, gives each value a second name that may match instead.
	Alias func(string) string
}

// Query selects events that meet all its conditions. A zero time is none.
type Query struct {
	Terms    []Term
	From, To time.Time
	MinSize  int64
	MaxSize  *int64
	// Before is an event's id, to go on from an earlier search.
	Before int64
}

// condition is a compiled Term.
type condition struct {
	Term
	matches func(string) bool
	// needle is in every page that has a match.
	needle []byte
}

func compile(t Term) condition {
	if t.Field == Attribute && t.Name == component.AttrUUID {
		t.Field = FlowFile
	}
	switch t.Field {
	case FlowFile:
		t.Value = strings.ToLower(t.Value)
	case Kind:
		t.Value = strings.ToUpper(t.Value)
	}
	c := condition{Term: t, matches: func(text string) bool { return text == t.Value || Text(text) == t.Value }}
	if strings.ContainsAny(t.Value, "*?") {
		wild := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(Text(t.Value)))
		if pattern, err := regexp.Compile(`(?s)^` + wild + `$`); err == nil {
			c.matches = func(text string) bool { return pattern.MatchString(Text(text)) }
		}
	}
	if direct, known := c.matches, map[string]bool{}; t.Alias != nil {
		c.matches = func(text string) bool {
			match, seen := known[text]
			if !seen {
				match = direct(text) || t.Alias(text) == t.Value
				known[strings.Clone(text)] = match
			}
			return match
		}
	}
	if (t.Field == Attribute || t.Field == Detail) && !t.Inverse && !strings.Contains(t.Value, `\x`) {
		pieces := append(strings.FieldsFunc(t.Value, func(r rune) bool { return r == '*' || r == '?' }), "")
		if c.needle = []byte(slices.MaxFunc(pieces, func(a, b string) int { return len(a) - len(b) })); len(c.needle) == 0 {
			c.needle = []byte(t.Name)
		}
	}
	return c
}

func (c *condition) allowsPage(step repo.Step, text []byte) bool {
	switch c.Field {
	case Component:
		return c.matches(step.Component) != c.Inverse
	case Relationship:
		return c.matches(step.Relationship) != c.Inverse
	}
	return bytes.Contains(text, c.needle)
}

func (c *condition) allows(f *component.FlowFile) bool {
	switch c.Field {
	case Attribute:
		value, set := f.Attributes.Lookup(c.Name)
		return (set && c.matches(value)) != c.Inverse
	case FlowFile:
		return c.matches(f.ID.String()) != c.Inverse
	case Kind:
		return c.matches(f.Event.Kind.String()) != c.Inverse
	case Detail:
		return c.matches(f.Event.Detail) != c.Inverse
	}
	return true
}

// Search visits the events that meet a query, newest first. Visit may not use h.
func Search(h *repo.History, q Query, visit repo.Visitor) error {
	var conditions []condition
	for _, t := range q.Terms {
		conditions = append(conditions, compile(t))
	}
	allowsPage := func(step repo.Step, text []byte) bool {
		for i := range conditions {
			if c := &conditions[i]; (text != nil || c.needle == nil) && !c.allowsPage(step, text) {
				return false
			}
		}
		return !step.Time.Before(q.From) && (q.To.IsZero() || !step.Time.After(q.To))
	}
	check := func(e *repo.Event) error {
		for i := range conditions {
			if !conditions[i].allows(&e.File) {
				return nil
			}
		}
		if size := e.File.Content.Size; size < q.MinSize || q.MaxSize != nil && size > *q.MaxSize {
			return nil
		}
		return visit(e)
	}
	span := h.Since(q.From)
	span.Before, span.NewestFirst = q.Before, true
	for _, c := range conditions {
		if c.Field != FlowFile || c.Inverse || strings.ContainsAny(c.Value, "*?") {
			continue
		}
		id, valid := component.ParseID(c.Value)
		if !valid {
			return nil
		}
		return h.Find(repo.Subject, id, span, func(e *repo.Event) error {
			if !allowsPage(e.Step, nil) {
				return nil
			}
			return check(e)
		})
	}
	return h.Scan(span, allowsPage, check)
}

// Named returns the newest FlowFile that came to have a filename, rather than a piece that inherited it.
func Named(h *repo.History, filename string) (id component.ID, err error) {
	var e *repo.Event
	needle := []byte(filename)
	has := func(e *repo.Event) bool { return e != nil && e.File.Get(component.AttrFilename) == filename }
	err = h.Scan(repo.Span{NewestFirst: true}, func(_ repo.Step, text []byte) bool { return bytes.Contains(text, needle) }, func(next *repo.Event) error {
		if !has(next) {
			return nil
		}
		return into(&e)(next)
	})
	if err == nil && e == nil {
		err = ErrUnknown
	}
	for seen := map[component.ID]bool{}; err == nil && has(e) && !seen[e.File.ID]; {
		id, seen[e.File.ID] = e.File.ID, true
		e, err = firstParent(h, id)
	}
	return id, err
}

// firstParent returns an event of the FlowFile's parent, or of the first that was merged into it.
func firstParent(h *repo.History, id component.ID) (parent *repo.Event, err error) {
	birth, err := Birth(h, id)
	if birth == nil {
		return nil, err
	}
	if forkedFrom := repo.Parent.Who(&birth.File); forkedFrom != (component.ID{}) {
		return previous(h, forkedFrom, 0)
	}
	err = h.Find(repo.Merged, id, repo.Span{}, into(&parent))
	return parent, err
}
