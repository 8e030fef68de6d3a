package processors

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/internal/lang/pattern"
)

const (
	attrTextRoute = "RouteText.Route"
	attrTextGroup = "RouteText.Group"

	// Each result has a buffer, which a large FlowFile can fill.
	maxResults        = 100_000
	maxResultsOfLarge = 500
	largeContent      = 256 << 20
)

// RouteText declares RouteText.
var RouteText = &component.Spec{
	Type:    "RouteText",
	NiFi:    origins["RouteText"],
	Summary: "Routes each line of a FlowFile by conditions, into one FlowFile for each relationship.",
	Tags:    []string{"text", "route", "filter", "regex", "line", "grep"},
	Notes: []string{
		"Lines end with LF, CR or CRLF. They are tested without the ending and written as they came. The content is streamed.",
		patternNote,
		"Under `satisfies_expression`, `${line}` is the line, untrimmed, and `${lineNo}` its number from 1. " + conditionNote,
		"A FlowFile may have 100,000 results, or 500 if it is larger than 256 MB.",
	},
	Properties: []component.Property{
		{Key: "conditions", Kind: component.Expression, Map: true, Routes: true, RoutesWhen: routesByName, Required: true, Help: "What lines are compared with, by name."},
		{
			Key: "matching_strategy", Kind: component.Choice, Required: true, Help: "How a line is compared with a condition.",
			Choices: []string{"starts_with", "ends_with", "contains", "equals", "matches_regular_expression", "contains_regular_expression", "satisfies_expression"},
		},
		routingStrategy,
		{
			Key: "ignore_leading_trailing_whitespace", OlderKeys: []string{"Ignore Leading/Trailing Whitespace"}, Kind: component.Bool, Default: "true",
			Help: "Whether a line is trimmed for the comparison.",
		},
		{Key: "ignore_case", Kind: component.Bool, Default: "false", Help: "Whether case is ignored, except under `satisfies_expression`."},
		{Key: "grouping_regular_expression", Kind: component.Regexp, Help: "Lines that match this whole are kept apart by what its groups capture."},
		charsetProperty,
		bufferProperty("maximum_buffer_size", "line"),
	},
	Relationships: []component.Relationship{
		matchedTogether,
		{Name: unmatched, Help: "The other lines."},
		{Name: component.Original, Unrouted: component.Ends, Help: "The incoming FlowFile."},
		failureUnlessNamed("conditions", "FlowFiles with a line that cannot be tested. They have no other result."),
	},
	Writes: []component.WrittenAttribute{
		{Name: attrTextRoute, Help: "The relationship taken."},
		{Name: attrTextGroup, Help: "What the grouping expression captured, joined by a comma and a blank."},
	},
	Concurrent:   true,
	NewProcessor: newRouteText,
}

type routeText struct {
	content  *content
	router   *router
	tests    []lineTest
	trim     bool
	grouping *pattern.Pattern
	original setter

	// What follows is about the FlowFile in hand.
	at      lineScope
	group   []byte
	results []*textResult
	byGroup map[*exit]map[string]*textResult
}

type textResult struct {
	output
	exit  *exit
	group string
}

// lineScope is the attributes of a FlowFile, and the line that it is at.
type lineScope struct {
	*component.FlowFile
	line line
}

func (l *lineScope) Lookup(name string) (string, bool) {
	switch name {
	case "line":
		return strings.Clone(l.line.text[:l.line.end]), true // an expression may remember it
	case "lineNo":
		return strconv.Itoa(l.line.number), true
	}
	return l.FlowFile.Lookup(name)
}

// lineTest prepares a condition for the lines of one FlowFile.
type lineTest func(*component.FlowFile) (func(text string) (bool, error), error)

var comparisons = map[string]func(line, value string) bool{
	"starts_with": strings.HasPrefix, "ends_with": strings.HasSuffix, "contains": strings.Contains,
	"equals": func(line, value string) bool { return line == value },
}

func newRouteText(config *component.Config) (component.Processor, error) {
	entries := config.Entries("conditions")
	r := &routeText{
		content: newContent(config, "maximum_buffer_size"), router: newRouter(config.Text(routingStrategy.Key), attrTextRoute, entries),
		trim: config.Bool("ignore_leading_trailing_whitespace"), grouping: config.Pattern("grouping_regular_expression"),
	}
	if r.grouping != nil && r.grouping.Groups() == 0 {
		return nil, component.Invalid("grouping_regular_expression", "needs a (group) around what the lines are grouped by")
	}
	for _, entry := range entries {
		test, err := r.newTest(config.Text("matching_strategy"), entry.Value.(*component.Template), config.Bool("ignore_case"))
		if err != nil {
			return nil, component.Invalid("conditions", "%s: %w", entry.Name, err)
		}
		r.tests = append(r.tests, test)
	}
	return each(r.handle), nil
}

func (r *routeText) newTest(strategy string, value *component.Template, ignoreCase bool) (lineTest, error) {
	if strategy == "satisfies_expression" {
		c, err := newCondition(value)
		test := func(string) (bool, error) { return c.holds(&r.at) }
		return func(*component.FlowFile) (func(string) (bool, error), error) { return test, nil }, err
	}
	if compare := comparisons[strategy]; compare != nil {
		fold := func(text string) string { return text }
		if ignoreCase {
			fold = strings.ToLower
		}
		return func(f *component.FlowFile) (func(string) (bool, error), error) {
			wanted, err := value.Render(f)
			wanted = fold(wanted)
			return func(text string) (bool, error) { return compare(fold(text), wanted), nil }, err
		}, nil
	}
	var flags pattern.Flags
	if ignoreCase {
		flags = pattern.IgnoreCase
	}
	template, err := newPatternTemplate(value, flags)
	return func(f *component.FlowFile) (func(string) (bool, error), error) {
		p, err := template.render(f)
		if strategy == "matches_regular_expression" {
			return p.Matches, err
		}
		return p.Find, err
	}, err
}

func (r *routeText) handle(s component.Session, f *component.FlowFile) (err error) {
	tests := make([]func(string) (bool, error), len(r.tests))
	for i, prepare := range r.tests {
		if tests[i], err = prepare(f); err != nil {
			return err
		}
	}
	r.at.FlowFile, r.results, r.byGroup = f, nil, map[*exit]map[string]*textResult{}
	err = r.content.eachLine(s, f, func(l line) error { return r.routeLine(s, l, tests) })
	contents := make([]component.Content, len(r.results))
	for i, result := range r.results {
		contents[i], err = result.finish(err)
	}
	if err != nil {
		return err
	}
	for i, result := range r.results {
		child := s.Fork(f)
		child.Content = contents[i]
		result.exit.setter.set(child, result.exit.route, component.Attribute{Name: attrTextGroup, Value: result.group})
		s.Transfer(child, result.exit.route.Value)
	}
	r.original.set(f, component.Attribute{Name: attrTextRoute, Value: component.Original})
	s.Transfer(f, component.Original)
	return nil
}

func (r *routeText) routeLine(s component.Session, l line, tests []func(string) (bool, error)) error {
	text := l.text[:l.end]
	if r.at.line = l; r.trim {
		text = strings.TrimFunc(text, func(c rune) bool { return c <= ' ' })
	}
	exits, err := r.router.choose(func(i int) (bool, error) { return tests[i](text) })
	if r.group = r.group[:0]; err == nil && r.grouping != nil {
		_, err = r.grouping.Whole(text, func(m pattern.Match) {
			for group := 1; group <= r.grouping.Groups(); group++ {
				value, _ := m.Group(group)
				r.group = append(binary.AppendUvarint(r.group, uint64(len(value))), value...)
			}
		})
	}
	if err != nil {
		return err
	}
	for _, x := range exits {
		result := r.byGroup[x][string(r.group)]
		if result == nil {
			if result, err = r.startResult(s, x); err != nil {
				return err
			}
		}
		result.put(l.text)
	}
	return nil
}

func (r *routeText) startResult(s component.Session, x *exit) (*textResult, error) {
	if count := len(r.results); count == maxResults || count == maxResultsOfLarge && r.at.Content.Size > largeContent {
		return nil, fmt.Errorf("the lines fall into more than %d groups; split the FlowFile first", count)
	}
	var values []string
	for rest := r.group; len(rest) > 0; {
		length, size := binary.Uvarint(rest)
		values, rest = append(values, string(rest[size:][:length])), rest[size:][length:]
	}
	result := &textResult{exit: x, group: strings.Join(values, ", ")}
	if err := checkCaptured(result.group); err != nil {
		return nil, err
	}
	if r.byGroup[x] == nil {
		r.byGroup[x] = map[string]*textResult{}
	}
	r.results, r.byGroup[x][string(r.group)] = append(r.results, result), result
	result.start(s, r.content)
	return result, nil
}
