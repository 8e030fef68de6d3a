package processors

import (
	"penstock/component"
	"penstock/internal/lang/pattern"
)

const (
	attrContentRoute = "RouteOnContent.Route"
	mustMatchExactly = "content_must_match_exactly"
)

// RouteOnContent declares RouteOnContent.
var RouteOnContent = &component.Spec{
	Type:    "RouteOnContent",
	NiFi:    origins["RouteOnContent"],
	Summary: "Routes FlowFiles by regular expressions on their whole content.",
	Tags:    []string{"text", "route", "filter", "regex"},
	Notes:   []string{patternNote, "A FlowFile that matches several patterns is cloned for each; the content is not copied."},
	Properties: []component.Property{
		{Key: "patterns", Kind: component.Expression, Map: true, Routes: true, Check: checkPatternTemplate, Help: "The regular expressions, by relationship."},
		{
			Key: "match_requirement", Kind: component.Choice, Default: mustMatchExactly, Choices: []string{mustMatchExactly, "content_must_contain_match"},
			Help: "Whether a pattern must match all of the content, or some part.",
		},
		charsetProperty,
		bufferProperty("content_buffer_size", "content"),
	},
	Relationships: []component.Relationship{
		{Name: unmatched, Help: "FlowFiles that match no pattern."},
		failureUnlessNamed("patterns", "FlowFiles that are too large, or on which a pattern takes too long."),
	},
	Writes:       []component.WrittenAttribute{{Name: attrContentRoute, Help: "The relationship taken."}},
	Concurrent:   true,
	NewProcessor: newRouteOnContent,
}

func newRouteOnContent(config *component.Config) (component.Processor, error) {
	entries := config.Entries("patterns")
	patterns := make([]*patternTemplate, len(entries))
	for i, entry := range entries {
		patterns[i], _ = newPatternTemplate(entry.Value.(*component.Template), 0) // checked already
	}
	test := (*pattern.Pattern).Find
	if config.Text("match_requirement") == mustMatchExactly {
		test = (*pattern.Pattern).Matches
	}
	content, router := newContent(config, "content_buffer_size"), newRouter(routeByName, attrContentRoute, entries)
	return each(func(s component.Session, f *component.FlowFile) error {
		text, err := content.text(s, f)
		if err != nil {
			return err
		}
		return router.route(s, f, func(i int) (bool, error) {
			p, err := patterns[i].render(f)
			if err != nil {
				return false, err
			}
			return test(p, text)
		})
	}), nil
}
