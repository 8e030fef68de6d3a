package processors

import "penstock/component"

const attrAttributeRoute = "RouteOnAttribute.Route"

// RouteOnAttribute declares RouteOnAttribute.
var RouteOnAttribute = &component.Spec{
	Type:    "RouteOnAttribute",
	NiFi:    origins["RouteOnAttribute"],
	Summary: "Routes FlowFiles by conditions on their attributes.",
	Tags:    []string{"attribute", "route", "filter"},
	Notes:   []string{conditionNote, "A FlowFile that meets several conditions is cloned for each; the content is not copied."},
	Properties: []component.Property{
		{Key: "conditions", Kind: component.Expression, Map: true, Routes: true, RoutesWhen: routesByName, Check: checkCondition, Help: "The conditions, by name."},
		routingStrategy,
	},
	Relationships: []component.Relationship{
		matchedTogether,
		{Name: unmatched, Help: "The other FlowFiles."},
		failureUnlessNamed("conditions", "FlowFiles for which a condition cannot be evaluated."),
	},
	Writes:       []component.WrittenAttribute{{Name: attrAttributeRoute, Help: "The relationship taken."}},
	Concurrent:   true,
	NewProcessor: newRouteOnAttribute,
}

func newRouteOnAttribute(config *component.Config) (component.Processor, error) {
	entries := config.Entries("conditions")
	conditions := make([]condition, len(entries))
	for i, entry := range entries {
		conditions[i], _ = newCondition(entry.Value.(*component.Template)) // checked already
	}
	router := newRouter(config.Text(routingStrategy.Key), attrAttributeRoute, entries)
	return each(func(s component.Session, f *component.FlowFile) error {
		return router.route(s, f, func(i int) (bool, error) { return conditions[i].holds(f) })
	}), nil
}
