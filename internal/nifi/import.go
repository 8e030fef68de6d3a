package nifi

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
)

const backgroundColor = "background-color"

// Imported is a NiFi file as a flow.
type Imported struct {
	Flow   *flow.Flow
	Report *Report
	// Found has the passwords that the file held in clear, by the parameter that took the place of each.
	Found map[string]string
}

// Import reads a flow definition, a template, or the flow.json.gz or flow.xml.gz of a whole NiFi.
// It connects to nothing, and gives an error only for a file that cannot be read.
func Import(source io.Reader, registry *component.Registry) (*Imported, error) {
	return (*Into)(nil).Import(source, registry)
}

// Into is the place in a running flow that a file is uploaded to.
type Into struct {
	// Name, if set, replaces that of the file's top group.
	Name string
	// Services has the key of each service that is visible there, by its name.
	Services map[string]string
}

// Import gives a flow whose only group holds all, and which takes no secret from the server's environment or files.
func (into *Into) Import(source io.Reader, registry *component.Registry) (*Imported, error) {
	d, err := read(source)
	if err != nil {
		return nil, err
	}
	i := &importer{Imported: Imported{Flow: &flow.Flow{}, Report: newReport(), Found: map[string]string{}}, document: d, registry: registry, into: into}
	i.run()
	return &i.Imported, nil
}

type importer struct {
	Imported
	*document
	registry *component.Registry
	// into is nil unless the file is uploaded.
	into *Into

	root *scope
	// serviceKeys are unique in the whole flow, so that no service hides another.
	serviceKeys keys
	// serviceUsed has the services that something refers to.
	serviceUsed map[*flow.Component]bool
	// outer has the placeholders for services of the flow that the file is uploaded to.
	outer map[*flow.Component]bool
	// attributes has the names that some processor may give to an attribute.
	attributes map[string]bool
	parameters
}

// scope is one of NiFi's groups, and what it becomes.
type scope struct {
	*importer
	from     *group
	to       *flow.Group
	parent   *scope
	children []*scope
	// path is empty or ends in a dot.
	path string
	keys keys
	// nodes and services are by each identifier that they have.
	nodes, services map[string]*flow.Component
	// variables has the parameter for each of the group's variables.
	variables map[string]string
	// fed has the components that another leads to.
	fed map[*flow.Component]bool
}

func (i *importer) run() {
	top := i.Contents
	i.Flow.Name, i.Flow.Comment = strings.TrimSpace(top.Name), i.prose(strings.TrimSpace(top.Comments), "")
	if i.into != nil {
		top.Name, i.Contents = cmp.Or(i.into.Name, top.Name), &group{item: item{Own: top.Own}, Groups: []*group{top}}
		if top.Own != nil {
			i.Contents.Own, top.Own.Key, top.Own.ID = &own{}, "", ""
		}
	} else if len(top.Inputs)+len(top.Outputs) > 0 {
		i.Report.add(Differs, "", "The ports of the top group need a group around it, which was added. Route to and from them there.")
		top.Comments, top.Position, i.Contents = "", &point{}, &group{Groups: []*group{top}}
	}
	for _, name := range i.outside {
		i.Report.add(Differs, name, "Not imported, as it is no part of the flow: a stored template, a reporting task, a rule, a parameter provider, or a service of those.")
	}
	i.serviceKeys, i.attributes, i.serviceUsed, i.outer = keys{}, map[string]bool{}, map[*flow.Component]bool{}, map[*flow.Component]bool{}
	for _, key := range cmp.Or(i.into, &Into{}).Services {
		i.serviceKeys[key] = 1
	}
	i.importContexts()
	i.Contents.walk(i.modernise)
	i.root = i.declare(i.Contents, &i.Flow.Group, nil)
	i.root.each((*scope).fill)
	i.root.each((*scope).restUnusedServices)
	i.root.each((*scope).stopDeadEnds)
	i.settleParameters()
	i.Report.Lossy = slices.ContainsFunc(i.Report.Findings, func(f *Finding) bool { return f.Kind == NotHonoured })
	i.validate()
	if i.into != nil {
		g := i.Flow.Groups[0]
		own := slices.DeleteFunc(i.Flow.Services, func(c *flow.Component) bool { return i.outer[c] })
		g.Services, g.Parameters, i.Flow.Services, i.Flow.Parameters = append(g.Services, own...), append(g.Parameters, i.Flow.Parameters...), nil, nil
	}
}

func (s *scope) each(visit func(*scope)) {
	visit(s)
	for _, child := range s.children {
		child.each(visit)
	}
}

func (s *scope) name(c *flow.Component) string { return s.path + c.Key }

// declare names everything in a group, so that routes and properties can refer to it.
func (i *importer) declare(g *group, to *flow.Group, parent *scope) *scope {
	s := &scope{importer: i, from: g, to: to, parent: parent, keys: keys{flow.Drop: 1}, nodes: map[string]*flow.Component{}, services: map[string]*flow.Component{}}
	if parent != nil {
		s.path = parent.name(&to.Component) + "."
	}
	s.importParameters()
	for _, e := range g.Services {
		c := s.component(e.item, i.serviceKeys, simpleName(e.Type), s.services)
		if to.Services = append(to.Services, c); e.Own == nil {
			c.State = flow.Running // an export has them all disabled
		}
	}
	for _, e := range inFlowOrder(g) {
		to.Processors = append(to.Processors, s.component(e.item, s.keys, simpleName(e.Type), s.nodes))
		for _, p := range e.Properties {
			i.attributes[p.name] = true
		}
	}
	for _, r := range g.Remotes {
		s.declareRemote(r)
	}
	s.declareJunctions(g.Inputs, flow.InputPort)
	s.declareJunctions(g.Outputs, flow.OutputPort)
	s.declareJunctions(g.Funnels, flow.Funnel)
	for _, child := range g.Groups {
		to.Groups = append(to.Groups, &flow.Group{Component: *s.component(child.item, s.keys, "group", map[string]*flow.Component{})})
		inner := to.Groups[len(to.Groups)-1]
		if child.Own == nil {
			inner.State = flow.Running
		}
		s.children = append(s.children, i.declare(child, inner, s))
	}
	notes := keys{}
	for _, l := range g.Labels {
		c := s.component(l.item, notes, "note", map[string]*flow.Component{})
		c.Label, c.Color, c.State = s.prose(l.Text, s.name(c)), s.color(l.Style, s.name(c)), flow.Running
		if l.Width > 0 && l.Height > 0 {
			c.Size = position(&point{l.Width, l.Height})
		}
		to.Labels = append(to.Labels, c)
	}
	return s
}

func (s *scope) component(it item, taken keys, unnamed string, byID map[string]*flow.Component) *flow.Component {
	own, name := cmp.Or(it.Own, &own{}), strings.TrimSpace(it.Name)
	c := &flow.Component{Key: taken.claim(cmp.Or(own.Key, name), unnamed), Position: position(it.Position), State: flow.Running}
	c.Comment = s.prose(strings.TrimSpace(it.Comments), s.name(c))
	if c.ID = cmp.Or(own.ID, c.Key); name != c.Key {
		c.Label = name
	}
	switch {
	case it.Own != nil && slices.Contains([]flow.State{flow.Stopped, flow.Disabled}, flow.State(own.State)):
		c.State = flow.State(own.State)
	case it.Own != nil:
	case it.State == "DISABLED":
		c.State = flow.Disabled
	case s.instance && (it.State == "STOPPED" || it.State == "ENABLED"):
		c.State = flow.Stopped
	}
	byID[it.ID], byID[cmp.Or(it.Instance, it.ID)] = c, c
	return c
}

// color leaves out one that a flow file cannot have.
func (i *importer) color(style map[string]string, subject string) string {
	if c := style[backgroundColor]; c != "" && !flow.IsColor(c) {
		i.Report.add(LeftOut, subject, "A colour that is not written as #rrggbb.")
		return ""
	}
	return style[backgroundColor]
}

func position(p *point) *flow.Position {
	if p == nil {
		return nil
	}
	return &flow.Position{X: math.Round(p.X) + 0, Y: math.Round(p.Y) + 0} // adding 0 makes 0 of -0
}

func (s *scope) declareJunctions(ports []*port, kind *component.Spec) {
	for _, p := range ports {
		if p.Own != nil && p.Own.StandIn {
			s.nodes[p.ID] = parked
			continue
		}
		c := s.component(p.item, s.keys, kind.Type, s.nodes)
		if c.Junction, s.to.Processors = kind, append(s.to.Processors, c); p.Remote {
			s.Report.add(Differs, s.name(c), "There is no site-to-site, so only this flow can use the port. Other instances can use ListenHTTP or Kafka.")
		}
	}
}

func (s *scope) declareRemote(r *remote) {
	c := s.component(r.item, s.keys, "remote group", s.nodes)
	c.Type, c.Unsupported = "RemoteProcessGroup", lacking+"RemoteProcessGroup"
	c.Properties = []component.Setting{{Key: "URLs", Value: s.withoutPasswords(r.URLs, c.Key, true)}}
	for _, p := range slices.Concat(r.Inputs, r.Outputs) {
		s.nodes[p.ID], s.nodes[cmp.Or(p.Instance, p.ID)], s.nodes[r.ID+"/"+p.ID] = c, c, c
	}
	s.to.Processors = append(s.to.Processors, c)
	s.Report.add(NoCounterpart, s.name(c), "A remote process group; send with InvokeHTTP to a ListenHTTP, or through Kafka.")
}

// fill gives a group's components their settings and routes.
func (s *scope) fill() {
	for n, e := range s.from.Services {
		s.configure(e, s.to.Services[n], false)
	}
	s.connect()
	for n, e := range s.from.Processors {
		c := s.to.Processors[n]
		spec := s.configure(e, c, true)
		c.Color = s.color(e.Style, s.name(c))
		s.endRoutes(e, c, spec)
		if s.time(e, c, spec); c.State == flow.Stopped && e.Own == nil {
			s.Report.add(Differs, s.name(c), "Was stopped in NiFi, and is here. Remove state: stopped to let it run.")
		}
	}
	g, subject := s.from, strings.TrimSuffix(s.path, ".")
	if g.Concurrency != "" && g.Concurrency != "UNBOUNDED" {
		s.Report.add(NotHonoured, subject, "FlowFile Concurrency %s: a group takes in FlowFiles as they come.", g.Concurrency)
	}
	if g.Outbound == "BATCH_OUTPUT" && g.Concurrency != "UNBOUNDED" {
		s.Report.add(NotHonoured, subject, "Outbound Policy BATCH_OUTPUT: a group lets FlowFiles out as they come.")
	}
	if g.Engine == "STATELESS" {
		s.Report.add(Differs, subject, "There is no stateless engine: each step is committed by itself, and a failure does not go back to the source.")
	}
	if g.Versioned != nil && s.parent != nil && len(s.to.Processors)+len(s.to.Groups) == 0 {
		s.Report.add(NotHonoured, subject, "The group's contents are in a registry and not in this file; download the definition from the canvas instead.")
	} else if g.Versioned != nil {
		s.Report.add(Differs, subject, "The link to NiFi's registry is not carried over.")
	}
}

// restUnusedServices keeps a forgotten service from holding up the flow.
func (s *scope) restUnusedServices() {
	for n, e := range s.from.Services {
		if c := s.to.Services[n]; !s.serviceUsed[c] && e.Own == nil && c.Unsupported == "" {
			c.State = flow.Disabled
			s.Report.add(Differs, s.name(c), "Nothing uses the service, so it is disabled.")
		}
	}
}

// stopDeadEnds lets FlowFiles wait before a funnel or port that leads nowhere, as they do in NiFi.
func (s *scope) stopDeadEnds() {
	for _, c := range s.to.Processors {
		onward := len(c.Routes) > 0 || c.Junction == flow.OutputPort && slices.ContainsFunc(s.to.Routes, func(r flow.Route) bool { return r.Relationship == c.Key })
		// The canvas has no way to start a funnel.
		if c.Junction != nil && !onward && c.State == flow.Running && s.from.Own == nil && (s.into == nil || c.Junction != flow.Funnel) {
			c.State = flow.Stopped
			s.Report.add(Unfinished, s.name(c), "Leads nowhere, so it is stopped and FlowFiles wait before it. Give it a route, and remove its state.")
		}
	}
}

// Stop holds back every processor in a group, as NiFi does with what is uploaded.
func Stop(g *flow.Group) {
	for _, c := range g.Processors {
		if c.State == flow.Running && c.Junction != flow.Funnel {
			c.State = flow.Stopped
		}
	}
	for _, child := range g.Groups {
		Stop(child)
	}
}
