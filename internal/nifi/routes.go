package nifi

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
)

// parked is the end of a connection that stands for having no route.
var parked = &flow.Component{}

// For NiFi's 0, which is no limit.
const (
	noCountLimit = "1000000000"
	noSizeLimit  = "1000 TB"
)

// find returns an end of a connection, and the group that has it if that is inside this one.
func (s *scope) find(at end) (c *flow.Component, in *scope) {
	// A remote group that leads back to its own NiFi has the identifiers of the local ports.
	if c = s.nodes[at.Group+"/"+at.ID]; c != nil {
		return c, nil
	}
	if c = s.nodes[at.ID]; c != nil && at.Group == s.from.ID {
		return c, nil
	}
	// Copies of a versioned group share the identifiers inside them.
	for _, child := range s.children {
		if port := child.nodes[at.ID]; port != nil && port.Junction != nil && (c == nil || at.Group == child.from.ID) {
			c, in = port, child
		}
	}
	return c, in
}

func (s *scope) connect() {
	between := map[[2]*flow.Component]int{}
	s.fed = map[*flow.Component]bool{}
	for _, c := range s.from.Connections {
		from, _ := s.find(c.Source)
		to, _ := s.find(c.Destination)
		between[[2]*flow.Component{from, to}]++
		s.fed[to] = s.fed[to] || from != to
	}
	for _, c := range s.from.Connections {
		from, fromGroup := s.find(c.Source)
		to, toGroup := s.find(c.Destination)
		if from == nil || to == nil {
			s.Report.add(Unfinished, s.name(cmp.Or(from, to, &flow.Component{})), "A connection whose other end is not in the file is left out.")
			continue
		} else if from == parked || to == parked || c.Own != nil && c.Own.StandIn {
			continue
		}
		several, relationships := between[[2]*flow.Component{from, to}] > 1, c.Relationships
		if fromGroup != nil {
			from, relationships = &fromGroup.to.Component, []string{from.Key}
		} else if from.Junction != nil || len(relationships) == 0 {
			relationships = []string{component.Success}
		}
		target := s.target(c, s.name(from))
		if target.To = to.Key; toGroup != nil {
			target.To = toGroup.to.Key + "." + to.Key
		}
		if c.Own != nil {
			target.ID = c.Own.ID
		} else if several && len(target.Label)+len(target.Bends)+len(target.Queue)+len(target.BackPressure) > 0 {
			target.ID = strings.Join(relationships, ", ")
		}
		for _, relationship := range relationships {
			addRoute(from, cmp.Or(relationship, component.Success), target)
		}
	}
}

// addRoute keeps routes and targets in order of name, so that they do not depend on the order of the file.
func addRoute(c *flow.Component, relationship string, targets ...flow.Target) {
	at, found := slices.BinarySearchFunc(c.Routes, relationship, func(r flow.Route, name string) int { return strings.Compare(r.Relationship, name) })
	if !found {
		c.Routes = slices.Insert(c.Routes, at, flow.Route{Relationship: relationship})
	}
	route := &c.Routes[at]
	for _, target := range targets {
		at, _ := slices.BinarySearchFunc(route.Targets, target, func(a, b flow.Target) int { return strings.Compare(a.To, b.To) })
		route.Targets = slices.Insert(route.Targets, at, target)
	}
}

// set adds a setting that a Spec declares, unless it is empty or the default.
func set(settings *[]component.Setting, spec *component.Spec, key, value string) {
	if p, _ := spec.Property(key); value != "" && !same(p, value, p.Default) {
		*settings = append(*settings, component.Setting{Key: key, Value: usual(p, value)})
	}
}

func isZero(quantity string) bool {
	n, err := strconv.ParseFloat(strings.TrimRight(strings.ToLower(quantity), " abcdefghijklmnopqrstuvwxyz"), 64)
	return err == nil && n == 0
}

func (s *scope) target(c *connection, subject string) flow.Target {
	t := flow.Target{Label: strings.TrimSpace(c.Name)}
	for _, bend := range c.Bends {
		t.Bends = append(t.Bends, *position(&bend))
	}
	if c.Count != nil && *c.Count <= 0 {
		set(&t.BackPressure, flow.BackPressure, "count", noCountLimit)
	} else if c.Count != nil {
		set(&t.BackPressure, flow.BackPressure, "count", strconv.Itoa(*c.Count))
	}
	if isZero(c.Size) {
		c.Size = noSizeLimit
	}
	set(&t.BackPressure, flow.BackPressure, "size", c.Size)
	for n, class := range c.Prioritizers {
		if n == 0 {
			set(&t.Queue, flow.QueueSettings, "order", simpleName(class))
		} else if !strings.HasSuffix(class, ".FirstInFirstOutPrioritizer") {
			s.Report.add(Differs, subject, "A queue has one order, so %s does not decide between equals.", simpleName(class))
		}
	}
	if !isZero(c.Expiry) {
		set(&t.Queue, flow.QueueSettings, "expiry", c.Expiry)
	}
	if balance := flow.BalanceOf(c.Balance); balance != "" && balance != component.NoBalance {
		s.Report.add(Differs, subject, "In a cluster, load balancing goes through Kafka; name its service in the setting balance_through.")
		if set(&t.Queue, flow.QueueSettings, "balance", string(balance)); balance == component.ByAttribute {
			set(&t.Queue, flow.QueueSettings, "balance_attribute", c.Attribute)
		}
	}
	return t
}

// relationships lists those that a processor has with its properties.
func relationships(spec *component.Spec, c *flow.Component) (names []string, unrouted map[string]component.Unrouted) {
	unrouted = map[string]component.Unrouted{component.Failure: component.Parks}
	config, _ := spec.Configure(c.Properties, func(string, string) (any, error) { return nil, errors.ErrUnsupported })
	for _, r := range config.Relationships() {
		unrouted[r.Name] = r.Unrouted
	}
	return slices.Sorted(maps.Keys(unrouted)), unrouted
}

// endRoutes respells a processor's routes, and adds what NiFi terminates.
func (s *scope) endRoutes(e *extension, c *flow.Component, spec *component.Spec) {
	if spec == nil {
		for _, name := range e.Terminated {
			addRoute(c, name)
		}
		return
	}
	names, unrouted := relationships(spec, c)
	routes := c.Routes
	c.Routes = nil
	for _, route := range routes {
		if name, found := flow.Spelling(route.Relationship, names); found || name != "set state fail" {
			addRoute(c, name, route.Targets...)
		} else {
			s.Report.add(LeftOut, s.name(c), "The route from set state fail, as state is committed with the FlowFiles.")
		}
	}
	for _, written := range e.Terminated {
		switch name, found := flow.Spelling(written, names); {
		case !found && e.Own == nil, unrouted[name] == component.Ends:
		case unrouted[name] == component.Parks && strings.HasSuffix(name, component.Failure) && e.Own == nil:
			// Penstock fails what NiFi would cut or round, so to drop it would lose data that NiFi delivers.
			if !slices.ContainsFunc(c.Routes, func(r flow.Route) bool { return r.Relationship == name }) {
				s.Report.add(Differs, s.name(c), "What goes to %s is parked, where NiFi discards it. To discard it, add routes: {%[1]s: drop}.", name)
			}
		default:
			addRoute(c, name)
		}
	}
	for own, from := range originOf(spec).Borrowers {
		if at := slices.IndexFunc(c.Routes, func(r flow.Route) bool { return r.Relationship == from }); at >= 0 && (e.Own == nil || e.Own.Borrowed) {
			addRoute(c, own, c.Routes[at].Targets...)
		}
	}
}
