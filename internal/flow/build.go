package flow

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"penstock/component"
	"penstock/repo"
)

// Builder validates flows and prepares their components, connecting to nothing.
type Builder struct {
	Registry *component.Registry
	// Overrides replace the values of parameters.
	Overrides map[string]string
	// Stored returns a value from the vault.
	Stored func(key string) (string, error)
	// Previous is an earlier graph of the flow. Its services are shared where nothing of them has changed.
	Previous *Graph
	// Cluster is the id of the cluster that runs the flow, or empty for a node alone.
	Cluster string
	// AllowEmpty accepts a flow with no processors.
	AllowEmpty bool
	// Isolated neither validates nor makes the processors that reach outside the flow, or services that only they use.
	Isolated bool
}

// Build returns a graph in which what has a problem does not run. If a problem has no Owner, none of it may.
func (b Builder) Build(f *Flow) (*Graph, Problems) {
	b.Previous = cmp.Or(b.Previous, &Graph{})
	return (&builder{Builder: b, flow: f}).build()
}

// Build is that of the plainest Builder.
func Build(f *Flow, registry *component.Registry, overrides map[string]string) (*Graph, Problems) {
	return Builder{Registry: registry, Overrides: overrides}.Build(f)
}

type builder struct {
	Builder
	flow *Flow
	// lending guards the parameters after the build, as each is filled in at its first use.
	lending sync.Mutex

	graph      *Graph
	problems   Problems
	scopes     []*scope
	partitions int
	// ids has the key of the node that has each id.
	ids map[string]string
	// overridable has the names that --param could give; one is true once it has an effect.
	overridable map[string]bool
}

// scope is a group as it is built.
type scope struct {
	*builder
	reporter
	group  *Group
	parent *scope
	// keyPrefix and idPrefix are empty or end in a dot.
	keyPrefix, idPrefix string
	state               State

	parameters *layer
	services   map[string]*service
	nodes      map[string]*Node
	children   map[string]*scope
}

func (b *builder) build() (*Graph, Problems) {
	b.graph = &Graph{Name: b.flow.Name, Faults: map[*Component][]string{}, Caches: map[*Component]string{}, services: map[Fingerprint]*instance{}, made: map[Fingerprint][]string{}}
	b.ids, b.overridable = map[string]string{}, map[string]bool{}
	root := b.declare(&b.flow.Group, nil)
	settings, _ := root.configure(FlowSettings, b.flow.Settings, "settings", 0)
	b.graph.SQLMemory, b.graph.Retention = settings.Size("sql_memory"), repo.Retention{
		Events:  repo.Limit{Age: settings.Duration("provenance_max_age"), Size: settings.Size("provenance_max_size")},
		Content: repo.Limit{Age: settings.Duration("content_archive_max_age"), Size: settings.Size("content_archive_max_size")},
	}
	if b.graph.Carrier, _ = settings.Service("balance_through").(component.Carrier); b.graph.Carrier != nil {
		b.graph.CarrierFingerprint, b.partitions = Fingerprint{}.With(fmt.Sprintf("%p", b.graph.Carrier)), settings.Count("balance_partitions")
	}
	if len(b.graph.Nodes) == 0 && !b.AllowEmpty {
		root.add(0, "", "the flow has no processors; add a processors section")
	}
	for _, s := range b.scopes {
		s.connectAll()
	}
	findPolled(b.graph.Nodes)
	for _, s := range b.scopes {
		for _, c := range s.group.Services {
			if !b.Isolated {
				s.services[c.Key].check()
			}
		}
		for _, c := range s.group.Processors {
			s.buildProcessor(c)
		}
	}
	root.checkContexts()
	root.checkOverrides()
	b.holdFaulty()
	b.Previous = &Graph{} // the nodes keep their scopes, which must not keep every earlier graph
	return b.graph, b.problems
}

// holdFaulty stops the nodes that have problems.
func (b *builder) holdFaulty() {
	for _, problem := range b.problems {
		if problem.Owner != nil {
			b.graph.Faults[problem.Owner] = append(b.graph.Faults[problem.Owner], problem.Message)
		}
	}
	for _, node := range b.graph.Nodes {
		if node.Spec == nil {
			node.Spec = &component.Spec{Type: node.Component.Type}
		}
		if len(b.graph.Faults[node.Component]) > 0 {
			node.Ready, node.Tasks = false, 0
		}
	}
}

// declare gives everything in a group its name, so that routes and properties can refer to it.
func (b *builder) declare(g *Group, parent *scope) *scope {
	s := &scope{
		builder: b, reporter: reporter{problems: &b.problems}, group: g, parent: parent, state: Running,
		services: map[string]*service{}, nodes: map[string]*Node{}, children: map[string]*scope{},
	}
	if parent != nil {
		s.file, s.state = cmp.Or(g.File, parent.file), parent.stateOf(&g.Component)
		s.keyPrefix, s.idPrefix = parent.keyPrefix+g.Key+".", parent.idPrefix+g.ID+"."
	}
	b.scopes = append(b.scopes, s)
	s.stackParameters()
	for _, c := range g.Services {
		s.checkID(c, serviceIDs)
		s.services[c.Key] = &service{Component: c, scope: s, spec: s.spec(c, false)}
	}
	for _, c := range g.Processors {
		s.checkName(c)
		s.nodes[c.Key] = &Node{Key: s.name(c), ID: s.idPrefix + c.ID, Component: c, State: s.stateOf(c), Spec: s.spec(c, true), Exits: map[string]*Exit{}, scope: s}
		b.graph.Nodes = append(b.graph.Nodes, s.nodes[c.Key])
	}
	for _, c := range g.Labels {
		s.checkID(c, labelIDs)
	}
	for _, child := range g.Groups {
		s.checkName(&child.Component)
		s.children[child.Key] = b.declare(child, s)
	}
	return s
}

func (s *scope) name(c *Component) string { return s.keyPrefix + c.Key }

// stateOf lets a group that is not running hold back all that is in it.
func (s *scope) stateOf(c *Component) State {
	if s.state == Running || c.State == Disabled {
		return c.State
	}
	return s.state
}

func (s *scope) checkName(c *Component) {
	switch {
	case c.Key == Drop:
		s.add(c.Line, s.name(c), "the name %s is what a route says to end FlowFiles; choose another", Drop)
	case s.nodes[c.Key] != nil || s.children[c.Key] != nil:
		s.add(c.Line, s.name(c), "processors, ports, funnels and groups share their names, and this one is taken; choose another")
	default:
		s.checkID(c, "")
	}
}

// Services and labels have ids of their own.
const (
	serviceIDs = "\x00service"
	labelIDs   = "\x00label"
)

func (s *scope) checkID(c *Component, space string) {
	id := s.idPrefix + c.ID
	switch {
	case c.ID == "" || strings.ContainsFunc(c.ID, unicode.IsControl):
		s.add(c.Line, s.name(c), "an id must be visible text")
	case s.ids[id+space] != "":
		s.add(c.Line, s.name(c), "%s already has the id %q; choose another", s.ids[id+space], id)
	}
	s.ids[id+space] = s.name(c)
}

func (s *scope) spec(c *Component, isProcessor bool) *component.Spec {
	if c.Junction != nil {
		return c.Junction
	}
	defer s.blame(c)()
	spec, err := s.Registry.Lookup(c.Type)
	switch {
	case c.Unsupported != "":
		if s.stateOf(c) != Disabled {
			s.add(c.Line, s.name(c), "is a placeholder and cannot start: %s; replace it, or set state: disabled", c.Unsupported)
		}
	case c.Type == "":
		s.add(c.Line, s.name(c), "needs a type, as in type: %s", map[bool]string{true: "GetFile", false: "CSVReader"}[isProcessor])
	case err != nil:
		s.add(c.TypeLine, s.name(c), "%v", err)
	case isProcessor && spec.NewProcessor == nil:
		s.add(c.TypeLine, s.name(c), "%s is a service; move it under services", spec.Type)
	case !isProcessor && spec.NewService == nil:
		s.add(c.TypeLine, s.name(c), "%s is a processor; move it under processors", spec.Type)
	default:
		return spec
	}
	return nil
}
