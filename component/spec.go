package component

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"penstock/component/origin"
	"penstock/internal/lang/suggest"
)

// Spec is the one declaration of a component type. Validation and the
// reference pages derive from it.
type Spec struct {
	Type    string
	Summary string
	// Notes are short paragraphs for the reference page, such as a delivery guarantee.
	Notes         []string
	Tags          []string
	Properties    []Property
	Relationships []Relationship
	Writes        []WrittenAttribute
	// Source marks a processor that takes no input.
	Source bool
	// Poll is the default schedule of a processor that asks for data at intervals, such as "1 min".
	// Unless it is a Source, it does so only when nothing is routed to it; see Env.Polled.
	Poll string
	// RunsAhead lets the next step begin while the last is being synced. What OnDurable was given is still called between steps and in order.
	RunsAhead bool
	// Concurrent allows concurrent_tasks: several instances may share the input, as none depends on what another has seen.
	Concurrent bool
	// SerialWhen, if set, says whether these properties take that back.
	SerialWhen func(*Config) bool
	// External marks a processor that reads or changes anything outside the flow, or a service that asks a server.
	// `penstock test` replaces such a processor, and one that uses such a service, as it does sources.
	External bool
	// Local marks an External processor that polls this machine. In a cluster every node runs it; by default, others that poll run only on the primary.
	Local bool
	// Provides is the role that a service fills, such as "record reader".
	Provides string
	// NiFi relates it to the component that it stands for, where keys and choices do not say all. It is nil if NiFi has none.
	NiFi *origin.Origin

	// Exactly one constructor is set. It is also called by `penstock check`, so it
	// connects to nothing; a *Problem that it returns points at a property.
	NewProcessor func(*Config) (Processor, error)
	NewService   func(*Config) (any, error)
}

// Kind is the type of a property's value.
type Kind string

// The kinds of property.
const (
	Text       Kind = "text"
	Bool       Kind = "true or false"
	Count      Kind = "whole number"
	Whole      Kind = "whole number, or 0"
	Size       Kind = "size"
	Duration   Kind = "duration"
	Choice     Kind = "choice"
	Regexp     Kind = "regular expression"
	Expression Kind = "text with ${}"
	Service    Kind = "service"
)

// Property declares one setting.
type Property struct {
	// Key is NiFi's current name in snake case; OlderKeys are its earlier names.
	Key       string
	OlderKeys []string
	Help      string
	Kind      Kind
	Default   string
	Required  bool
	// Sensitive values are kept out of messages, and may come from secret parameters.
	Sensitive bool
	// TakesSecrets lets a value that is not sensitive in itself, such as a URL, use secret parameters. See Config.Secrets.
	TakesSecrets bool
	// Choices lists the values of a Choice, each with its other spellings after a bar.
	Choices []string
	// Role is what a Service must provide.
	Role string
	// Adapt lets a processor that takes input use a Demanding service. It returns what that adds, or nil if the processor does all itself.
	Adapt func(service any) *Adapter
	// Map makes the property a map from names that the user chooses to values of Kind.
	Map bool
	// Prefix starts the names of a Map's entries in NiFi's flat list of properties, as in "post:form:". See Spec.Place.
	Prefix string
	// Routes gives each name in a Map a relationship.
	Routes bool
	// RoutesWhen, if set, says whether it does so with these properties.
	RoutesWhen func(*Config) bool
	// Fields makes each value in a Map a map of these properties, read as a *Config. Kind is then Expression if any of theirs is.
	Fields []Property
	// Check further validates a value that has its Kind.
	Check func(value string) error
	// CheckEntry validates an entry of a Map whose meaning depends on other properties. Those that are invalid are unset.
	CheckEntry func(*Config, Entry) error
}

// ChoiceNames lists the usual spelling of each choice.
func (p *Property) ChoiceNames() []string {
	names := make([]string, len(p.Choices))
	for i, choice := range p.Choices {
		names[i], _, _ = strings.Cut(choice, "|")
	}
	return names
}

// Unrouted is what becomes of FlowFiles sent to a relationship that has no route.
type Unrouted int

const (
	// MustRoute makes the missing route a validation error.
	MustRoute Unrouted = iota
	// Ends lets them end, as their data lives on elsewhere.
	Ends
	// Parks keeps them in a durable queue.
	Parks
)

// Relationship is a named exit of a processor.
type Relationship struct {
	Name     string
	Help     string
	Unrouted Unrouted
	// When, if set, says whether it exists with these properties. While it does not, a Map may use its name.
	When func(*Config) bool
}

// Names that many processors use.
const (
	Success  = "success"
	Failure  = "failure"
	Original = "original"
)

// WrittenAttribute documents an attribute that a processor sets.
type WrittenAttribute struct {
	Name, Help string
}

// Registry holds the component types that a program offers.
type Registry struct {
	specs map[string]*Spec
}

// NewRegistry panics if two specs share a name.
func NewRegistry(specs ...*Spec) *Registry {
	r := &Registry{specs: map[string]*Spec{}}
	for _, spec := range specs {
		name := suggest.Fold(spec.Type)
		if r.specs[name] != nil {
			panic("component type declared twice: " + spec.Type)
		}
		r.specs[name] = spec
	}
	return r
}

// Lookup finds a type by name.
func (r *Registry) Lookup(name string) (*Spec, error) {
	if spec := r.specs[suggest.Fold(name)]; spec != nil {
		return spec, nil
	}
	var names []string
	for _, spec := range r.All() {
		names = append(names, spec.Type)
	}
	return nil, fmt.Errorf("unknown type %q; %s", name, suggest.Hint(name, names))
}

// All lists the types by name.
func (r *Registry) All() []*Spec {
	return slices.SortedFunc(maps.Values(r.specs), func(a, b *Spec) int { return strings.Compare(a.Type, b.Type) })
}
