package live

import (
	"slices"

	"penstock/component"
	"penstock/internal/flow"
)

// secrecy says which values of a change may be secrets.
type secrecy struct {
	registry *component.Registry
	// flows are those before and after it.
	flows []*Index
	// parameters has the names whose values reach a sensitive property in either. It is filled when first needed.
	parameters map[string]bool
}

// hides is given the keys that lead to a value in the item's Tree.
func (s *secrecy) hides(item *Item, keys []string) bool {
	switch {
	case len(keys) < 2:
		return false
	case keys[0] == "properties":
		p := s.property(item.Component, keys[1])
		return p == nil || p.Sensitive || p.TakesSecrets
	case keys[0] != "parameters" && keys[0] != "arguments":
		return false
	case s.parameters == nil:
		s.findParameters()
	}
	return s.parameters[keys[1]]
}

func (s *secrecy) property(c *flow.Component, key string) (p *component.Property) {
	if spec, err := s.registry.Lookup(c.Type); err == nil {
		p, _ = spec.Property(key)
	}
	return p
}

func (s *secrecy) findParameters() {
	s.parameters = map[string]bool{}
	values, sensitive := map[string][]component.Setting{}, []component.Setting{}
	for _, item := range slices.Concat(s.flows[0].Items, s.flows[1].Items) {
		for _, p := range item.declaredParameters() {
			values[p.Name] = append(values[p.Name], component.Setting{Value: p.Value})
		}
		if !item.Is(Processor, ControllerService) {
			continue
		}
		for _, setting := range item.Component.Properties {
			if p := s.property(item.Component, setting.Key); p != nil && p.Sensitive {
				sensitive = append(sensitive, setting)
			}
		}
	}
	for i := 0; i < len(sensitive); i++ {
		sensitive = append(sensitive, sensitive[i].Entries...)
		for _, name := range flow.References(sensitive[i].Value) {
			if !s.parameters[name] {
				s.parameters[name], sensitive = true, append(sensitive, values[name]...)
			}
		}
	}
}

func (i *Item) declaredParameters() []flow.Parameter {
	switch i.Kind {
	case Context:
		return i.Context.Parameters
	case Group:
		return slices.Concat(i.Group.Arguments, i.Group.Parameters)
	default:
		return nil
	}
}
