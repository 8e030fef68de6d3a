package nifi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"penstock/component"
	"penstock/component/origin"
	"penstock/internal/credential"
	"penstock/internal/flow"
	"penstock/internal/lang/suggest"
	"penstock/internal/lang/units"
)

// What a placeholder says: of a service that the file only names, and before a type.
const (
	external = "its settings are not in the NiFi file"
	lacking  = "Penstock has no "
)

// Lookup finds the type that stands for one of NiFi's classes, whatever its package, or returns nil.
func Lookup(registry *component.Registry, class string) *component.Spec {
	name := simpleName(class)
	for _, spec := range registry.All() {
		if spec.Type == name || slices.Contains(originOf(spec).OlderTypes, name) {
			return spec
		}
	}
	return nil
}

var noOrigin = &origin.Origin{}

func originOf(spec *component.Spec) *origin.Origin { return cmp.Or(spec.NiFi, noOrigin) }

// usual gives a choice or a truth value its usual spelling.
func usual(p *component.Property, value string) string {
	choices := p.Choices
	if p.Kind == component.Bool {
		choices = []string{"true", "false"}
	}
	for _, choice := range choices {
		if slices.Contains(strings.Split(suggest.Fold(choice), "|"), suggest.Fold(value)) {
			return strings.Split(choice, "|")[0]
		}
	}
	return value
}

func same(p *component.Property, a, b string) bool {
	switch p.Kind {
	case component.Size:
		return sameAmount(units.ParseSize, a, b)
	case component.Duration:
		return sameAmount(units.ParseDuration, a, b)
	default:
		return usual(p, a) == usual(p, b)
	}
}

func sameAmount[T comparable](parse func(string) (T, error), a, b string) bool {
	x, errX := parse(a)
	y, errY := parse(b)
	return a == b || errX == nil && errY == nil && x == y
}

// configure gives a component its type and properties. It returns nil for a placeholder.
func (s *scope) configure(e *extension, c *flow.Component, isProcessor bool) *component.Spec {
	spec := Lookup(s.registry, e.Type)
	if spec == nil || isProcessor != (spec.NewProcessor != nil) {
		c.Type, c.Unsupported = e.Type, lacking+cmp.Or(simpleName(e.Type), "such type")
		s.Report.add(NoCounterpart, s.name(c), "%s", cmp.Or(simpleName(e.Type), "A component with no type"))
		for _, p := range e.Properties {
			c.Properties = append(c.Properties, s.foreign(e, c, p))
		}
		return nil
	}
	if c.Type = spec.Type; e.notes != "" {
		s.Report.add(Differs, s.name(c), "%s", e.notes)
	}
	m := &mapping{scope: s, e: e, c: c, spec: spec, origin: originOf(spec), values: origin.Values{}, entries: map[string][]component.Setting{}}
	m.place()
	if e.Own == nil {
		m.adjust()
	}
	m.write()
	return spec
}

// foreign keeps a property that no Spec declares, under NiFi's name.
func (s *scope) foreign(e *extension, c *flow.Component, p property) component.Setting {
	if service := s.service(p.value, p.name, e.Descriptors[p.name].Service); service != nil {
		return component.Setting{Key: p.name, Value: service.Key}
	}
	sensitive := e.Descriptors[p.name].Sensitive || credential.Is(p.name, p.value)
	return component.Setting{Key: p.name, Value: s.value(c, p.name, p.value, &component.Property{Kind: component.Expression, TakesSecrets: true}, sensitive)}
}

// service finds the one that has an identifier. For one that is needed but not in the file, it adds a placeholder.
func (s *scope) service(id, role string, needed bool) *flow.Component {
	for at := s; at != nil && id != ""; at = at.parent {
		if c := at.services[id]; c != nil {
			s.serviceUsed[c] = true
			return c
		}
	}
	named := slices.IndexFunc(s.External, func(r reference) bool { return r.ID == id })
	if named < 0 && (!needed || uuid.Validate(id) != nil) {
		return nil
	}
	it := item{ID: id, Name: role}
	if named >= 0 {
		it.Name, it.Own = s.External[named].Name, s.External[named].Own
	}
	if key := cmp.Or(s.into, &Into{}).Services[it.Name]; key != "" && named >= 0 {
		c := &flow.Component{Key: key, ID: key, State: flow.Running, Unsupported: external}
		s.Flow.Services, s.root.services[id], s.outer[c] = append(s.Flow.Services, c), c, true
		return c
	}
	c := s.component(it, s.serviceKeys, "service", s.root.services)
	if c.Unsupported = external; it.Own != nil {
		c.Type = it.Own.Type
	} else if spec := Lookup(s.registry, it.Name); spec != nil && spec.NewService != nil {
		c.Type = spec.Type
	}
	s.Flow.Services = append(s.Flow.Services, c)
	s.Report.add(ToSupply, c.Key, "A service whose settings are not in the file. Give it a type and properties, and remove its line unsupported.")
	return c
}

// mapping takes one component's flat properties to the settings of its Spec.
type mapping struct {
	*scope
	e      *extension
	c      *flow.Component
	spec   *component.Spec
	origin *origin.Origin

	values origin.Values
	// given has the values that the file set.
	given origin.Values
	// entries are those of each Map.
	entries map[string][]component.Setting
}

// locate is Spec.Place, but knows that NiFi takes a user's "destination" for another property than its own "Destination".
func locate(spec *component.Spec, name string) (p *component.Property, entry string) {
	for key, spelt := range originOf(spec).Names {
		if spelt == name {
			name = key
		}
	}
	p, entry, _ = spec.Place(name)
	if dynamic := spec.Dynamic(); dynamic != nil && p != nil && entry == "" && originOf(spec).Names[name] == "" {
		ours := slices.Contains(originOf(spec).Own, p.Key) || p.Map
		if ours || name != p.Name() && !slices.Contains(p.OlderKeys, name) && !strings.ContainsAny(name, " -") {
			return dynamic, name
		}
	}
	return p, entry
}

func (m *mapping) place() {
	for _, one := range m.e.Properties {
		p, entry := locate(m.spec, one.name)
		switch absent := m.origin.Absent(one.name); {
		case absent != nil && (p == nil || entry != "" && (strings.ContainsAny(one.name, " -") || one.name == absent.Name)):
			m.values[absent.Name] = one.value
		case p == nil:
			m.values[one.name] = one.value
		case entry != "":
			m.addEntry(p.Key, component.Setting{Key: entry, Value: one.value})
		case one.value != "" || p.Kind == component.Text || p.Kind == component.Expression:
			m.values[p.Key] = usual(p, one.value)
		}
	}
	for _, one := range cmp.Or(m.e.Own, &own{}).Properties {
		if p, entry, _ := m.spec.Place(one.name); entry != "" {
			m.addEntry(p.Key, component.Setting{Key: entry, Value: one.value})
		} else if p != nil {
			m.values[p.Key] = usual(p, one.value)
		}
	}
	m.values.Drop(cmp.Or(m.e.Own, &own{}).Implied...)
	m.placeRules()
	m.given = maps.Clone(m.values)
}

// addEntry lets the last of two with one name win.
func (m *mapping) addEntry(key string, entry component.Setting) {
	m.entries[key] = append(slices.DeleteFunc(m.entries[key], func(other component.Setting) bool { return other.Key == entry.Key }), entry)
}

// adjust applies what the Spec declares of NiFi's defaults and of properties that NiFi ignores.
func (m *mapping) adjust() {
	for _, p := range m.spec.Properties {
		if _, set := m.values[p.Key]; !set && cmp.Or(m.origin.Defaults[p.Key], p.Default) != "" {
			m.values[p.Key] = usual(&p, cmp.Or(m.origin.Defaults[p.Key], p.Default))
		}
	}
	for _, change := range m.origin.Adjustments {
		change(m.values)
	}
	for _, p := range m.spec.Properties {
		given, wasGiven := m.given[p.Key]
		value, kept := m.values[p.Key]
		yields := func(value string) bool {
			return slices.ContainsFunc(m.origin.Yielding[p.Key], func(yielding string) bool { return same(&p, value, yielding) })
		}
		switch {
		case kept && yields(value):
			delete(m.values, p.Key)
		case p.Sensitive && p.Required && !kept:
			m.values[p.Key] = origin.Withheld
		case value == origin.Withheld && !wasGiven && m.instance:
			delete(m.values, p.Key)
		case wasGiven && !kept && given != "" && !yields(given) && !same(&p, given, p.Default) && !same(&p, given, m.origin.Defaults[p.Key]):
			m.Report.add(LeftOut, m.name(m.c), "%s, which has no effect beside the other settings.", p.Name())
		}
	}
	for _, difference := range m.origin.Differences {
		m.Report.add(Differs, m.name(m.c), "%s: %s", m.spec.Type, difference)
	}
}

// write leaves what cannot be honoured among the settings, so that the component does not start until someone has decided.
func (m *mapping) write() {
	c := m.c
	for i := range m.spec.Properties {
		p := &m.spec.Properties[i]
		value, set := m.values[p.Key]
		switch delete(m.values, p.Key); {
		case m.entries[p.Key] != nil:
			c.Properties = append(c.Properties, component.Setting{Key: p.Key, Entries: m.convertEntries(p, m.entries[p.Key])})
		case !set || p.Default != "" && same(p, value, p.Default) || value == "" && p.Sensitive:
		case p.Kind == component.Service:
			if service := m.service(value, p.Name(), true); service != nil {
				value = service.Key
			}
			c.Properties = append(c.Properties, component.Setting{Key: p.Key, Value: value})
		default:
			if p.Key == "date_format" || p.Key == "timestamp_format" {
				value = m.calendarYear(c, value)
			}
			c.Properties = append(c.Properties, component.Setting{Key: p.Key, Value: m.value(c, p.Key, value, p, p.Sensitive)})
		}
	}
	var tuning []string
	for _, name := range slices.Sorted(maps.Keys(m.values)) {
		if absent := m.origin.Absent(name); absent != nil && absent.Tuning {
			tuning = append(tuning, name)
		} else if m.values[name] != "" && (absent == nil || !absent.Harmless(m.values[name])) {
			c.Properties = append(c.Properties, m.foreign(m.e, c, property{name, m.values[name]}))
		}
	}
	if tuning != nil {
		m.Report.add(LeftOut, m.name(c), "%s: %s.", m.spec.Type, strings.Join(tuning, ", "))
	}
}

func (m *mapping) convertEntries(p *component.Property, entries []component.Setting) []component.Setting {
	for i := range entries {
		if entry := &entries[i]; entry.Entries != nil {
			m.convertEntries(p, entry.Entries)
		} else if service := m.service(entry.Value, entry.Key, false); service != nil && p.Kind == component.Service {
			entry.Value = service.Key
		} else {
			sensitive := p.Sensitive || m.e.Descriptors[entry.Key].Sensitive || credential.IsEntry(p, entry.Key, entry.Value)
			entry.Value = m.value(m.c, entry.Key, entry.Value, p, sensitive)
		}
	}
	return entries
}
