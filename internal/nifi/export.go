package nifi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/uuid"

	"penstock/component"
	"penstock/internal/flow"
)

// current is the release that an export is written for: the first with today's names of properties.
var current = bundle{Group: "org.apache.nifi", Version: "2.7.0"}

type exporter struct {
	document
	flow     *flow.Flow
	registry *component.Registry
	report   *Report
	// contextNames are those that are taken, and usedContexts those that a group in the export has.
	contextNames keys
	usedContexts []string
	// passwords has the parameters that supply one, with true for those that a sensitive property uses.
	passwords map[string]bool
	uses      map[use]bool
	// adopter, if set, is given the services from around the export.
	adopter *group
	lent    map[*flow.Component]bool
}

// frame is a group as it is exported.
type frame struct {
	*exporter
	from   *flow.Group
	to     *group
	parent *frame
	// path is empty or ends in a dot.
	path string
	// outside marks a group around the one that is exported.
	outside bool
	// placed counts what had no position.
	placed int
	fed    map[string]bool
	// parking is the funnel that stands for having no route, once it is needed.
	parking *port
}

// Export writes a flow as a definition for NiFi 2, without secrets.
func Export(f *flow.Flow, registry *component.Registry) ([]byte, *Report) {
	return Part{}.Export(f, registry)
}

// Part is a group of a flow.
type Part struct {
	// Groups are the keys that lead to it.
	Groups []string
	// OuterServices takes along the services around it that it uses.
	OuterServices bool
}

// Export writes only that group.
func (p Part) Export(f *flow.Flow, registry *component.Registry) ([]byte, *Report) {
	groups := p.Groups
	x := &exporter{document: document{EncodingVersion: "1.0"}, flow: f, registry: registry, report: newReport(), contextNames: keys{}, passwords: map[string]bool{}, uses: map[use]bool{}}
	for _, c := range f.Contexts {
		x.contextNames[c.Name] = 1
	}
	top := x.frame(&f.Group, nil)
	top.to.Name = f.Name
	for _, key := range groups {
		if at := slices.IndexFunc(top.from.Groups, func(g *flow.Group) bool { return g.Key == key }); at >= 0 {
			top.outside = true
			top = x.frame(top.from.Groups[at], top)
		}
	}
	if p.OuterServices {
		x.adopter, x.lent = top.to, map[*flow.Component]bool{}
	}
	if len(groups) > 0 {
		// What it inherits must come along, so the contexts that were made for that become real.
		top.to.Own.Context, top.to.Own.StandIn = top.to.Context, false
		for _, c := range x.Contexts {
			c.Own.StandIn = false
		}
	}
	top.fill()
	x.Contents, top.to.Group, top.to.Name = top.to, "", cmp.Or(top.to.Name, "flow")
	x.exportContexts(len(groups) > 0)
	if len(groups) == 0 && len(f.Settings)+len(f.Cases) > 0 {
		x.report.add(LeftOut, "", "The flow's settings and tests.")
	}
	text, _ := json.MarshalIndent(x.document, "", "  ") // every part has a JSON form
	return append(text, '\n'), x.report
}

func (x *exporter) frame(g *flow.Group, parent *frame) *frame {
	f := &frame{exporter: x, from: g, parent: parent, fed: map[string]bool{}, to: &group{
		Groups: []*group{}, Remotes: []*remote{}, Processors: []*extension{}, Inputs: []*port{}, Outputs: []*port{},
		Connections: []*connection{}, Labels: []*label{}, Funnels: []*port{}, Services: []*extension{}, Concurrency: "UNBOUNDED", Outbound: "STREAM_WHEN_AVAILABLE",
	}}
	inherited := ""
	if parent == nil {
		f.to.item = item{ID: f.id("", ""), Kind: "PROCESS_GROUP", Comments: redacted(g.Comment), Position: &point{}, Own: &own{}}
	} else {
		f.path, f.to.item, inherited = parent.path+g.Key+".", parent.item(&g.Component, "PROCESS_GROUP"), parent.to.Context
	}
	// NiFi gives a group one context and nothing of its parent's, so a context is made that inherits all.
	f.to.Own.Context, f.to.Context = g.Context, cmp.Or(g.Context, inherited)
	parameters := slices.Clone(g.Arguments)
	for _, p := range g.Parameters {
		if !slices.ContainsFunc(g.Arguments, func(argument flow.Parameter) bool { return argument.Name == p.Name }) {
			parameters = append(parameters, p)
		}
	}
	if len(parameters) > 0 || g.Context != "" && inherited != "" && g.Context != inherited {
		f.to.Context, f.to.Own.StandIn = x.contextNames.unique(cmp.Or(g.Key, x.flow.Name, "flow")+" parameters", " "), true
		inherits := slices.Compact(slices.DeleteFunc([]string{g.Context, inherited}, func(name string) bool { return name == "" }))
		x.addContext(&flow.Context{Name: f.to.Context, ID: f.to.Context, Inherits: inherits, Parameters: parameters}).StandIn = true
	}
	return f
}

// id derives an identifier from a place in the flow, so that an export does not change unless the flow does.
func (f *frame) id(kind, key string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(kind+"\x00"+f.path+key)).String()
}

func (f *frame) item(c *flow.Component, kind string) item {
	it := item{ID: f.id(kind, c.Key), Group: f.to.ID, Kind: kind, Name: cmp.Or(c.Label, c.Key), Comments: redacted(c.Comment), State: "ENABLED", Own: &own{}}
	if c.Label != "" {
		it.Own.Key = c.Key
	}
	if c.ID != c.Key {
		it.Own.ID = c.ID
	}
	if c.State != flow.Running {
		it.Own.State = string(c.State)
	}
	if c.State == flow.Disabled || kind == serviceKind {
		it.State = "DISABLED"
	}
	if c.Position != nil {
		it.Position = (*point)(c.Position)
	} else if kind != serviceKind {
		it.Position = f.freePlace()
	}
	return it
}

// The grid for what has no position.
const rows, width, height = 6, 600, 220

func (f *frame) freePlace() *point {
	f.placed++
	return &point{float64((f.placed - 1) / rows * width), float64((f.placed - 1) % rows * height)}
}

const serviceKind = "CONTROLLER_SERVICE"

var junctionKinds = map[*component.Spec]string{nil: "PROCESSOR", flow.InputPort: "INPUT_PORT", flow.OutputPort: "OUTPUT_PORT", flow.Funnel: "FUNNEL"}

func (f *frame) fill() {
	f.usedContexts = append(f.usedContexts, f.to.Context)
	for _, c := range f.from.Services {
		if c.Unsupported == external {
			f.refer(c)
		} else {
			e, _ := f.extension(c, serviceKind)
			f.to.Services = append(f.to.Services, e)
		}
	}
	for _, c := range slices.Concat(f.from.Processors, each(f.from.Groups, func(g *flow.Group) *flow.Component { return &g.Component })) {
		for _, route := range c.Routes {
			for _, target := range route.Targets {
				f.fed[target.To] = f.fed[target.To] || target.To != c.Key
			}
		}
	}
	for _, c := range f.from.Processors {
		if c.Junction == nil {
			f.processor(c)
			continue
		}
		p := &port{item: f.item(c, junctionKinds[c.Junction])}
		list := map[*component.Spec]*[]*port{flow.InputPort: &f.to.Inputs, flow.OutputPort: &f.to.Outputs, flow.Funnel: &f.to.Funnels}[c.Junction]
		if *list = append(*list, p); c.Junction != flow.Funnel {
			p.Type, p.Tasks = p.Kind, 1
		}
		for _, route := range c.Routes {
			f.connectJunction(end{p.ID, p.Kind, f.to.ID}, route, f.path+c.Key)
		}
	}
	for _, g := range f.from.Groups {
		child := f.frame(g, f)
		child.fill()
		f.to.Groups = append(f.to.Groups, child.to)
		for _, route := range g.Routes {
			f.connectJunction(end{child.id("OUTPUT_PORT", route.Relationship), "OUTPUT_PORT", child.to.ID}, route, child.path+route.Relationship)
		}
	}
	for _, c := range f.from.Labels {
		size := cmp.Or(c.Size, &flow.Position{X: 200, Y: 60})
		l := &label{item: f.item(c, "LABEL"), Text: redacted(c.Label), Width: size.X, Height: size.Y, Style: style(c)}
		l.Name, l.State, l.Own.Key = "", "", c.Key
		f.to.Labels = append(f.to.Labels, l)
	}
	if f.parking != nil {
		right := slices.MaxFunc(f.to.Processors, func(a, b *extension) int { return cmp.Compare(a.Position.X, b.Position.X) }).Position
		f.parking.Position, f.to.Funnels = &point{right.X + width, right.Y}, append(f.to.Funnels, f.parking)
	}
}

func style(c *flow.Component) map[string]string {
	if c.Color == "" {
		return map[string]string{}
	}
	return map[string]string{backgroundColor: c.Color}
}

// refer lists a service whose settings are not exported.
func (f *frame) refer(c *flow.Component) {
	it := f.item(c, serviceKind)
	if it.Own.Type = c.Type; !slices.ContainsFunc(f.External, func(r reference) bool { return r.ID == it.ID }) {
		f.External = append(f.External, reference{it.ID, it.Name, it.Own})
		f.report.add(ToSupply, it.Name, "A service that is not in the export. NiFi looks for one of that name in the group around it.")
	}
}

// serviceID returns the identifier of the service that has a name, or "".
func (f *frame) serviceID(name string) string {
	for at := f; at != nil; at = at.parent {
		if n := slices.IndexFunc(at.from.Services, func(c *flow.Component) bool { return c.Key == name }); n >= 0 {
			if at.outside {
				at.lend(at.from.Services[n])
			}
			return at.id(serviceKind, name)
		}
	}
	return ""
}

// lend provides a service to the group inside this one that is exported.
func (f *frame) lend(c *flow.Component) {
	if f.adopter == nil || c.Unsupported == external {
		f.refer(c)
	} else if !f.lent[c] {
		f.lent[c] = true
		e, _ := f.extension(c, serviceKind)
		e.Group, f.adopter.Services = f.adopter.ID, append(f.adopter.Services, e)
	}
}

func (x *exporter) addContext(from *flow.Context) *own {
	to := context{Name: from.Name, Description: from.Comment, Inherits: append([]string{}, from.Inherits...), Parameters: []*parameter{}, Own: &own{}}
	if from.ID != from.Name {
		to.Own.ID = from.ID
	}
	for _, p := range from.Parameters {
		exported := &parameter{Name: p.Name, Description: p.Comment, Sensitive: p.Secret()}
		if p.Env+p.File != "" {
			exported.Own = &own{Env: p.Env, File: p.File}
		} else if !p.Secret() && !p.Unset {
			exported.Value = new(redacted(p.Value))
		}
		to.Parameters = append(to.Parameters, exported)
	}
	x.Contexts = append(x.Contexts, to)
	return to.Own
}

// exportContexts writes all of them for a whole flow, and for a group those that it needs.
func (x *exporter) exportContexts(onlyUsed bool) {
	for _, c := range x.flow.Contexts {
		x.addContext(c)
	}
	for n := 0; n < len(x.usedContexts); n++ {
		for _, c := range x.Contexts {
			for _, name := range c.Inherits {
				if c.Name == x.usedContexts[n] && !slices.Contains(x.usedContexts, name) {
					x.usedContexts = append(x.usedContexts, name)
				}
			}
		}
	}
	x.Contexts = slices.DeleteFunc(x.Contexts, func(c context) bool { return onlyUsed && !slices.Contains(x.usedContexts, c.Name) })
	x.withholdPasswords()
	x.reportUndeclared()
	for _, c := range x.Contexts {
		for _, p := range c.Parameters {
			if x.matchSensitivity(p); p.Value == nil || strings.Contains(*p.Value, mask) {
				x.report.add(ToSupply, p.Name, "A parameter that is secret or has no value.")
			} else if len(referenced(*p.Value)) > 0 {
				x.report.add(NotHonoured, p.Name, "NiFi does not fill in a parameter inside another's value.")
			}
		}
	}
}
