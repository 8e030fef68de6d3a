package flow

import (
	"fmt"
	"slices"
	"sync/atomic"

	"penstock/component"
	"penstock/internal/lang/suggest"
)

type service struct {
	*Component
	scope          *scope
	spec           *component.Spec
	instance       *instance
	started, built bool
}

// instance is a service that has been made. No other has its serial.
type instance struct {
	value  any
	serial uint64
}

var serials atomic.Uint64

// get builds the service once, and returns nil if that cannot be done.
func (v *service) get() *instance {
	if s := v.scope; v.spec != nil && !v.started && v.State == Running && s.state != Disabled {
		v.started = true
		defer s.blame(v.Component)()
		if config, made := s.configure(v.spec, v.Properties, s.name(v.Component), v.Line); made.valid() {
			v.build(config, made.With(v.spec.Type, s.idPrefix+v.ID))
		}
		v.built = true
	}
	return v.instance
}

// check builds a service that is enabled. Of another it only notes what would keep it from that.
func (v *service) check() {
	s := v.scope
	if v.get(); v.spec == nil || v.started {
		return
	}
	defer s.blame(v.Component)()
	for _, problem := range s.excused(func() { s.configure(v.spec, v.Properties, s.name(v.Component), v.Line) }) {
		s.graph.Faults[v.Component] = append(s.graph.Faults[v.Component], problem.Message)
	}
}

// excused returns the problems that validate finds with the present owner, and takes them off the flow's.
func (s *scope) excused(validate func()) (own Problems) {
	all, found := &s.builder.problems, len(s.builder.problems)
	validate()
	*all = (*all)[:found+len(slices.DeleteFunc((*all)[found:], func(p Problem) bool {
		if p.Owner == s.owner {
			own = append(own, p)
		}
		return p.Owner == s.owner
	}))]
	return own
}

func (v *service) build(config *component.Config, made Fingerprint) {
	s := v.scope
	if v.instance = s.Previous.services[made]; v.instance == nil {
		value, err := v.spec.NewService(config)
		if err != nil {
			s.rejected(v.Component, v.spec, err)
			return
		}
		v.instance = &instance{value, serials.Add(1)}
	}
	s.graph.services[made] = v.instance
	if client, is := v.instance.value.(component.CacheClient); is {
		s.graph.Caches[v.Component] = client.CacheName()
	}
}

// findService looks in the group, and then in those around it.
func (s *scope) findService(name string) (v *service) {
	for at := s; at != nil && v == nil; at = at.parent {
		v = at.services[name]
	}
	return v
}

// reachesOutside reports whether a component is External, or uses a service that is.
func (s *scope) reachesOutside(c *Component, spec *component.Spec, seen map[*service]bool) bool {
	return spec.External || slices.ContainsFunc(c.Properties, func(setting component.Setting) bool {
		if p, err := spec.Property(setting.Key); err != nil || p.Kind != component.Service {
			return false
		}
		v := s.findService(s.parameters.substitute(setting, false, func(component.Setting, error) {}).Value)
		if v == nil || v.spec == nil || seen[v] {
			return false
		}
		seen[v] = true
		return v.scope.reachesOutside(v.Component, v.spec, seen)
	})
}

func (s *scope) lookupService(name, role string) (*instance, error) {
	v := s.findService(name)
	switch {
	case v == nil:
		return nil, s.noService(name, role)
	case v.spec != nil && v.spec.Provides != role:
		return nil, fmt.Errorf("%s is a %s, but a %s is needed", name, v.spec.Provides, role)
	case v.State != Running:
		return nil, fmt.Errorf("service %s is %s; enable it, or remove its state", name, v.State)
	case v.started && !v.built:
		return nil, fmt.Errorf("service %s depends on itself", name)
	case v.get() == nil:
		return nil, errReported
	default:
		return v.instance, nil
	}
}

func (s *scope) noService(name, role string) error {
	var fitting []string
	for at := s; at != nil; at = at.parent {
		for key, v := range at.services {
			if v.spec != nil && v.spec.Provides == role {
				fitting = append(fitting, key)
			}
		}
	}
	if slices.Sort(fitting); len(fitting) == 0 {
		return fmt.Errorf("there is no service %q; add a %s of that name under services", name, role)
	}
	return fmt.Errorf("there is no service %q; %s", name, suggest.Hint(name, fitting))
}
