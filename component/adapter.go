package component

import "fmt"

// Adapter is what a service adds to a processor that uses it. See Property.Adapt.
type Adapter struct {
	Relationships []Relationship
	Wrap          func(Processor) Processor
}

// Demanding is a service that may be set up so that only a property with Adapt can use it safely.
type Demanding interface {
	// Demand is "", or describes the setting.
	Demand() string
}

// service finds the service that a property names.
func (c *configurer) service(p *Property, name string) (any, error) {
	service, err := c.services(name, p.Role)
	if demanding, ok := service.(Demanding); err != nil || !ok || demanding.Demand() == "" {
		return service, err
	} else if p.Adapt == nil || c.spec.Source || c.spec.NewProcessor == nil {
		return nil, fmt.Errorf("%s has %s, which %s cannot honour; give it a service without that", name, demanding.Demand(), c.spec.Type)
	}
	if adapter := p.Adapt(service); adapter != nil {
		c.adapters = append(c.adapters, adapter)
	}
	return service, nil
}

// Build makes a processor, with what its services add to it.
func (c *Config) Build() (Processor, error) {
	processor, err := c.spec.NewProcessor(c)
	for i := 0; err == nil && i < len(c.adapters); i++ {
		processor = c.adapters[i].Wrap(processor)
	}
	return processor, err
}

// Wrapped gives a processor that embeds it the optional methods of another.
type Wrapped struct{ Processor }

// Start implements Starter.
func (w Wrapped) Start(env Env) error {
	if starter, ok := w.Processor.(Starter); ok {
		return starter.Start(env)
	}
	return nil
}

// Stop implements Stopper.
func (w Wrapped) Stop() {
	if stopper, ok := w.Processor.(Stopper); ok {
		stopper.Stop()
	}
}

// Reset implements Resetter.
func (w Wrapped) Reset() {
	if resetter, ok := w.Processor.(Resetter); ok {
		resetter.Reset()
	}
}

// Idle implements Idler.
func (w Wrapped) Idle() {
	if idler, ok := w.Processor.(Idler); ok {
		idler.Idle()
	}
}
