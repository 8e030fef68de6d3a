package nifi

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/lang/suggest"
)

// setting returns the value of a key, or its default.
func setting(settings []component.Setting, spec *component.Spec, key string) string {
	p, _ := spec.Property(key)
	for _, s := range settings {
		if found, _ := spec.Property(s.Key); found == p {
			return s.Value
		}
	}
	return p.Default
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func (f *frame) processor(c *flow.Component) {
	e, spec := f.extension(c, "PROCESSOR")
	f.to.Processors = append(f.to.Processors, e)
	timing := func(key string) string { return setting(c.Timing, flow.Timing, key) }
	e.running = &running{
		Style: style(c), Period: timing("schedule"), Strategy: "TIMER_DRIVEN", Node: "ALL", Penalty: timing("penalty_duration"), Yield: timing("yield_duration"),
		Tasks: max(number(timing("concurrent_tasks")), 1), Terminated: []string{}, Retried: []string{}, RetryCount: new(10), BackOff: "PENALIZE_FLOWFILE", MaxBackOff: "10 min",
	}
	if flow.OnPrimary(spec, spec.Poll != "" && !f.fed[c.Key], timing("execution")) {
		e.Node = "PRIMARY"
	}
	switch fields := len(strings.Fields(e.Period)); {
	case fields == 0 && (spec.Source || !f.fed[c.Key]):
		e.Period = cmp.Or(spec.Poll, "0 sec")
	case fields == 0:
		e.Period = "0 sec"
	case fields == 5:
		e.Period, e.Strategy = "0 "+e.Period, "CRON_DRIVEN"
	case fields > 5:
		e.Strategy = "CRON_DRIVEN"
	}
	for n, rule := range c.Retries {
		times, longest := number(setting(rule.Settings, flow.RetrySettings, "times")), setting(rule.Settings, flow.RetrySettings, "max_back_off")
		if n > 0 && (times != *e.RetryCount || longest != e.MaxBackOff) || setting(rule.Settings, flow.RetrySettings, "back_off") != "" {
			f.report.add(Differs, f.path+c.Key, "NiFi has one number of retries for a processor, and first waits for its penalty duration.")
		}
		e.Retried, e.RetryCount, e.MaxBackOff = append(e.Retried, inNiFi(spec, "", rule.Relationship)), &times, longest
	}
	f.routes(c, e, spec)
}

// inNiFi gives a relationship, or with a key a choice, NiFi's spelling.
func inNiFi(spec *component.Spec, key, value string) string {
	p, _ := spec.Property(key)
	for _, spelt := range originOf(spec).Spellings[key] {
		if key == "" && suggest.Fold(spelt) == suggest.Fold(value) || key != "" && same(p, spelt, value) {
			return spelt
		}
	}
	return value
}

// routes leaves no relationship open, as NiFi would not start the processor.
func (f *frame) routes(c *flow.Component, e *extension, spec *component.Spec) {
	from, subject := end{e.ID, e.Kind, f.to.ID}, f.path+c.Key
	config, _ := spec.Configure(c.Properties, func(string, string) (any, error) { return nil, errors.ErrUnsupported })
	open := config.Relationships()
	for _, route := range slices.SortedStableFunc(slices.Values(c.Routes), func(a, b flow.Route) int { return strings.Compare(a.Relationship, b.Relationship) }) {
		name := route.Relationship
		if at := slices.IndexFunc(open, func(r component.Relationship) bool { return suggest.Fold(r.Name) == suggest.Fold(name) }); at >= 0 {
			name = open[at].Name
			open = slices.Delete(open, at, at+1)
		}
		switch o := originOf(spec); {
		case len(route.Targets) == 0:
			e.Terminated = append(e.Terminated, inNiFi(spec, "", name))
		case o.Borrowers[name] != "" && slices.ContainsFunc(c.Routes, func(r flow.Route) bool {
			return r.Relationship == o.Borrowers[name] && slices.EqualFunc(r.Targets, route.Targets, func(a, b flow.Target) bool { return a.To == b.To })
		}):
			e.Own.Borrowed = true
			continue
		case slices.Contains(o.Own, name), name == "bad rows":
			f.report.add(NotHonoured, subject, "NiFi's %s has no relationship %s.", spec.Type, name)
		}
		f.connect(from, inNiFi(spec, "", name), route.Targets, subject)
	}
	var parks []string
	for _, r := range open {
		if slices.Contains(originOf(spec).Own, r.Name) {
			continue
		} else if slices.Contains(originOf(spec).Looping, r.Name) {
			loop := f.add(from, from, flow.Target{Label: r.Name})
			loop.Relationships, loop.Own.StandIn = append(loop.Relationships, inNiFi(spec, "", r.Name)), true
		} else if r.Unrouted == component.Ends {
			e.Terminated = append(e.Terminated, inNiFi(spec, "", r.Name))
		} else if r.Unrouted == component.Parks {
			parks = append(parks, inNiFi(spec, "", r.Name))
		}
	}
	if slices.Sort(e.Terminated); parks != nil {
		f.parking = cmp.Or(f.parking, &port{item: item{ID: f.id("parked", ""), Group: f.to.ID, Kind: "FUNNEL", Own: &own{StandIn: true}}})
		f.add(from, end{f.parking.ID, f.parking.Kind, f.to.ID}, flow.Target{}).Relationships = parks
		f.report.add(Differs, "", "What Penstock parks, such as a failure with no route, waits in a queue before a funnel.")
	}
}

func (f *frame) connectJunction(from end, route flow.Route, subject string) {
	if f.connect(from, "", route.Targets, subject); len(route.Targets) == 0 {
		f.report.add(NotHonoured, subject, "In NiFi a port or a funnel cannot drop FlowFiles; connect it to a processor that terminates them.")
	}
}

func (f *frame) connect(from end, relationship string, targets []flow.Target, subject string) {
	for _, target := range slices.SortedStableFunc(slices.Values(targets), func(a, b flow.Target) int { return strings.Compare(a.To, b.To) }) {
		if to, found := f.end(target.To); found {
			c := f.add(from, to, target)
			c.Relationships = append(c.Relationships, relationship)
			slices.Sort(c.Relationships)
		} else {
			f.report.add(Unfinished, subject, "The route to %s leads nowhere, and is left out.", target.To)
		}
	}
}

// end finds what a route names.
func (f *frame) end(name string) (to end, found bool) {
	for _, c := range f.from.Processors {
		if kind := junctionKinds[c.Junction]; c.Key == name {
			return end{f.id(kind, name), kind, f.to.ID}, true
		}
	}
	for _, g := range f.from.Groups {
		for _, c := range g.Processors {
			if c.Junction == flow.InputPort && (name == g.Key || name == g.Key+"."+c.Key) {
				return end{f.id("INPUT_PORT", g.Key+"."+c.Key), "INPUT_PORT", f.id("PROCESS_GROUP", g.Key)}, true
			}
		}
	}
	return to, false
}

// add returns the connection for a target, which routes with the same settings share.
func (f *frame) add(from, to end, t flow.Target) *connection {
	c := &connection{
		item: item{Group: f.to.ID, Kind: "CONNECTION", Name: t.Label, Own: &own{ID: t.ID}}, Source: from, Destination: to,
		Count: new(number(setting(t.BackPressure, flow.BackPressure, "count"))), Size: setting(t.BackPressure, flow.BackPressure, "size"),
		Expiry: cmp.Or(setting(t.Queue, flow.QueueSettings, "expiry"), "0 sec"), Prioritizers: []string{},
		Bends: each(t.Bends, func(p flow.Position) point { return point(p) }), Compression: "DO_NOT_COMPRESS",
		Balance: flow.Balances[flow.BalanceOf(setting(t.Queue, flow.QueueSettings, "balance"))], Attribute: setting(t.Queue, flow.QueueSettings, "balance_attribute"),
	}
	order, _ := flow.QueueSettings.Property("order")
	for _, choice := range order.Choices {
		name, class, _ := strings.Cut(choice, "|")
		if name != order.Default && same(order, name, setting(t.Queue, flow.QueueSettings, "order")) {
			c.Prioritizers = append(c.Prioritizers, "org.apache.nifi.prioritizer."+class)
		}
	}
	between := 0
	for _, other := range f.to.Connections {
		if other.Source != from || other.Destination != to {
			continue
		} else if c.ID, c.Relationships = other.ID, other.Relationships; reflect.DeepEqual(c, other) {
			return other
		}
		between++
	}
	c.ID, c.Relationships = f.id("CONNECTION", from.ID+to.ID+strconv.Itoa(between)), nil
	f.to.Connections = append(f.to.Connections, c)
	return c
}
