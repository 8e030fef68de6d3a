package flow

import (
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/lang/schedule"
	"penstock/internal/lang/suggest"
)

func (s *scope) buildProcessor(c *Component) {
	node := s.nodes[c.Key]
	defer s.blame(c)()
	timing, timed := s.configure(Timing, c.Timing, node.Key, c.Line)
	node.Penalty, node.Yield = timing.Duration("penalty_duration"), timing.Duration("yield_duration")
	node.Schedule, _ = schedule.Parse(timing.Text("schedule")) // nil unless it is set and valid
	if node.Spec == nil {
		for _, route := range c.Routes {
			node.Relationships = append(node.Relationships, component.Relationship{Name: route.Relationship})
		}
		return
	}
	node.Primary = OnPrimary(node.Spec, node.Polled, timing.Text("execution"))
	// A disabled processor may be unfinished.
	if node.State == Disabled {
		s.excused(func() { s.checkRelationships(c, node, s.relationshipsAlone(c, node.Spec)) })
		return
	}
	if node.Polled && node.Schedule == nil {
		node.Schedule, _ = schedule.Parse(node.Spec.Poll)
	}
	if node.Primary && !node.Spec.Source && !node.Polled {
		s.add(c.Line, node.Key, "execution: only a processor that takes no input can run on the primary alone, or the queues of other nodes would never empty; use balance: single_node on the route to it")
	}
	tasks := timing.Count("concurrent_tasks")
	if tasks > 1 && (!node.Spec.Concurrent || node.Polled) {
		s.add(c.Line, node.Key, "concurrent_tasks: this %s can run only as one task; remove the setting", node.Spec.Type)
	}
	if node.Replaced = s.Isolated && (node.Spec.Source || node.Polled || s.reachesOutside(c, node.Spec, map[*service]bool{})); node.Replaced {
		s.checkRelationships(c, node, s.relationshipsAlone(c, node.Spec))
		return
	}
	config, made := s.configure(node.Spec, c.Properties, node.Key, c.Line)
	if tasks > 1 && node.Spec.SerialWhen != nil && node.Spec.SerialWhen(config) {
		s.add(c.Line, node.Key, "concurrent_tasks: with these properties, this %s can run only as one task; remove the setting", node.Spec.Type)
	}
	if s.checkRelationships(c, node, config.Relationships()); made.valid() {
		node.Fingerprint = made.With(node.Spec.Type, timed, node.Polled)
		if s.prepare(node, config) && node.State == Running {
			node.Tasks = tasks
		}
	}
}

// prepare lets the constructor judge a configuration, unless it has passed before.
func (s *scope) prepare(node *Node, config *component.Config) (valid bool) {
	spare := make(chan component.Processor, 1)
	offers, passed := s.Previous.made[node.Fingerprint]
	if !passed {
		processor, err := config.Build()
		if err != nil {
			s.rejected(node.Component, node.Spec, err)
			return false
		}
		if offerer, ok := processor.(component.Offerer); ok {
			offers = offerer.Offers()
		}
		spare <- processor
	}
	s.graph.made[node.Fingerprint], node.Ready = offers, true
	node.Make = func() (component.Processor, error) {
		select {
		case processor := <-spare:
			return processor, nil
		default:
			return config.Build()
		}
	}
	return true
}

// relationshipsAlone lists those of a processor that is not validated.
func (s *scope) relationshipsAlone(c *Component, spec *component.Spec) []component.Relationship {
	for _, setting := range c.Properties {
		s.parameters.substitute(setting, false, func(component.Setting, error) {}) // notes which parameters are in use
	}
	config, _ := spec.Configure(c.Properties, func(name, role string) (any, error) {
		// Only a service that may add relationships is built.
		if slices.ContainsFunc(spec.Properties, func(p component.Property) bool { return p.Role == role && p.Adapt != nil }) && !strings.Contains(name, "#{") {
			if service, err := s.lookupService(name, role); err == nil {
				return service.value, nil
			}
		}
		return nil, errReported
	})
	return config.Relationships()
}

// Spelling finds a name among others: as it is, or else in the one other spelling that there is.
func Spelling(name string, names []string) (string, bool) {
	if slices.Contains(names, name) {
		return name, true
	}
	same := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return suggest.Fold(other) != suggest.Fold(name) })
	if len(same) != 1 {
		return name, false
	}
	return same[0], true
}

func (s *scope) checkRelationships(c *Component, node *Node, relationships []component.Relationship) {
	var names []string
	for _, r := range relationships {
		names = append(names, r.Name)
	}
	// Any processor's FlowFile can fail, if only by a panic.
	if !slices.Contains(names, component.Failure) {
		relationships = append(relationships, component.Relationship{Name: component.Failure, Unrouted: component.Parks})
		names = append(names, component.Failure)
	}
	node.Relationships = relationships
	declared := func(written string, line int) (string, bool) {
		name, found := Spelling(written, names)
		if !found {
			s.add(line, node.Key, "there is no relationship %q; %s", written, suggest.Hint(written, names))
		}
		return name, found
	}
	for _, route := range c.Routes {
		if name, _ := declared(route.Relationship, route.Line); name != route.Relationship {
			if node.Exits[name] != nil {
				s.add(route.Line, node.Key, "relationship %s has two routes; join them in a list", name)
			}
			node.Exits[name] = node.Exits[route.Relationship]
			delete(node.Exits, route.Relationship)
		}
	}
	for _, r := range relationships {
		if node.Exits[r.Name] != nil {
			continue
		}
		if node.Exits[r.Name] = (&Exit{Parks: r.Unrouted == component.Parks}); r.Unrouted != component.MustRoute {
			continue
		}
		if c.Junction == OutputPort || c.Junction != nil && c.State == Stopped { // the first is reported, and before the second FlowFiles wait
			continue
		} else if c.Junction != nil {
			s.add(c.Line, node.Key, "this %s leads nowhere; name a processor, or write %s", c.Junction.Type, Drop)
		} else {
			s.add(c.Line, node.Key, "relationship %s has no route; add routes: {%s: PROCESSOR}, or {%s: %s} to discard it", r.Name, r.Name, r.Name, Drop)
		}
	}
	for _, rule := range c.Retries {
		if name, found := declared(rule.Relationship, rule.Line); found {
			node.Exits[name].Retry, node.Retries = s.retry(node, rule), true
		}
	}
}

func (s *scope) retry(node *Node, rule RetryRule) *Retry {
	if node.Spec.Source || node.Polled {
		s.add(rule.Line, node.Key, "retry: this %s takes no input, so it has nothing to try again; it waits out an outage by itself", node.Spec.Type)
	}
	settings, _ := s.configure(RetrySettings, rule.Settings, node.Key, rule.Line)
	retry := &Retry{Times: settings.Count("times"), BackOff: node.Penalty, MaxBackOff: settings.Duration("max_back_off")}
	if settings.Has("back_off") {
		retry.BackOff = settings.Duration("back_off")
	}
	return retry
}
