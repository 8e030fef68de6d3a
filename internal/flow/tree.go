package flow

import (
	"slices"
	"strconv"

	"penstock/component"
	y "penstock/internal/yamledit"
)

// Marshal writes a flow as a new file. Its tests are left out, and a group with a file only names it.
func Marshal(f *Flow) []byte { return y.Print(Tree(f)) }

// Tree is the usual spelling of a flow, without its tests.
func Tree(f *Flow) (m y.Map) {
	m.Add("name", y.Text(f.Name))
	m.Add("comment", y.Text(f.Comment))
	m.Add("version", f.Version.tree())
	m.Add("settings", settingsTree(f.Settings))
	m.Add("registries", registriesTree(f.Registries))
	var contexts y.Map
	for _, context := range f.Contexts {
		contexts = append(contexts, y.Entry{Key: context.Name, Value: context.Tree()})
	}
	m.Add("parameter_contexts", contexts)
	return append(m, f.ContentTree()...)
}

// Tree is the entry of a context.
func (c *Context) Tree() y.Map {
	m, inherits := y.Map{}, y.List{}
	for _, name := range c.Inherits {
		inherits = append(inherits, y.Text(name))
	}
	if c.ID != c.Name {
		m.Add("id", y.Text(c.ID))
	}
	m.Add("comment", y.Text(c.Comment))
	m.Add("inherits", inherits)
	m.Add("parameters", ParametersTree(c.Parameters))
	return m
}

// ContentTree is what a group holds, as it stands in its entry or its file.
func (g *Group) ContentTree() (m y.Map) {
	sections := map[*component.Spec]y.Map{}
	for _, c := range g.Processors {
		sections[c.Junction] = append(sections[c.Junction], y.Entry{Key: c.Key, Value: c.tree()})
	}
	var groups y.Map
	for _, child := range g.Groups {
		groups = append(groups, y.Entry{Key: child.Key, Value: child.tree()})
	}
	m.Add("parameter_context", y.Text(g.Context))
	m.Add("parameters", ParametersTree(g.Parameters))
	m.Add("services", componentsTree(g.Services, (*Component).tree))
	m.Add("inputs", sections[InputPort])
	m.Add("outputs", namesIfBare(sections[OutputPort]))
	m.Add("processors", sections[nil])
	m.Add("funnels", sections[Funnel])
	m.Add("groups", groups)
	m.Add("labels", componentsTree(g.Labels, (*Component).labelTree))
	return m
}

func componentsTree(components []*Component, tree func(*Component) y.Node) (m y.Map) {
	for _, c := range components {
		m = append(m, y.Entry{Key: c.Key, Value: tree(c)})
	}
	return m
}

func namesIfBare(entries y.Map) y.Node {
	var names y.List
	for _, entry := range entries {
		if fields, _ := entry.Value.(y.Map); len(fields) > 0 {
			return entries
		}
		names = append(names, y.Text(entry.Key))
	}
	return names
}

func (g *Group) tree() y.Node {
	m := g.OwnTree()
	m.Add("version", g.Version.tree())
	if g.File == "" {
		m = append(m, g.ContentTree()...)
	} else {
		m.Add("file", y.Text(g.FileName))
		m.Add("parameters", ParametersTree(g.Arguments))
	}
	m.Add("routes", routesTree(g.Routes))
	return m
}

func (v *Version) tree() (m y.Map) {
	if v != nil {
		m.Add("registry", y.Text(v.Registry))
		m.Add("bucket", y.Text(v.Bucket))
		m.Add("flow", y.Text(v.Flow))
		m.Add("commit", y.Text(v.Commit))
	}
	return m
}

// OwnTree is the entry of a component without its routes.
func (c *Component) OwnTree() y.Map {
	m := y.Map{}
	m.Add("type", y.Text(c.Type))
	m.Add("unsupported", y.Text(c.Unsupported))
	if c.ID != c.Key {
		m.Add("id", y.Text(c.ID))
	}
	m.Add("label", y.Text(c.Label))
	m.Add("comment", y.Text(c.Comment))
	if c.State != Running {
		m.Add("state", y.Text(c.State))
	}
	m.Add("position", c.Position.tree())
	m.Add("size", c.Size.tree())
	m.Add("color", y.Text(c.Color))
	m = append(m, settingsTree(c.Timing)...)
	m.Add("properties", settingsTree(c.Properties))
	var retries y.Map
	for _, rule := range c.Retries {
		var value y.Node = settingsTree(rule.Settings)
		if len(rule.Settings) == 1 && rule.Settings[0].Key == "times" {
			value = y.Text(rule.Settings[0].Value)
		}
		retries = append(retries, y.Entry{Key: rule.Relationship, Value: value})
	}
	m.Add("retry", retries)
	return m
}

func (c *Component) tree() y.Node {
	m := c.OwnTree()
	switch {
	case c.Junction == nil:
		m.Add("routes", routesTree(c.Routes))
	case len(c.Routes) == 0:
	case len(m) == 0:
		return c.Routes[0].tree()
	default:
		m.Add("to", c.Routes[0].tree())
	}
	return m
}

func (c *Component) labelTree() y.Node {
	m := c.OwnTree()
	if at := slices.IndexFunc(m, func(e y.Entry) bool { return e.Key == "label" }); at >= 0 {
		m[at].Key = "text"
	}
	return m
}

func (p *Position) tree() y.Node {
	if p == nil {
		return nil
	}
	return y.List{y.Text(strconv.FormatFloat(p.X, 'f', -1, 64)), y.Text(strconv.FormatFloat(p.Y, 'f', -1, 64))}
}

func settingsTree(settings []component.Setting) y.Map {
	m := y.Map{}
	for _, setting := range settings {
		var value y.Node = y.Text(setting.Value)
		if setting.Entries != nil {
			value = settingsTree(setting.Entries)
		}
		m = append(m, y.Entry{Key: setting.Key, Value: value})
	}
	return m
}

// ParametersTree is a parameters section.
func ParametersTree(parameters []Parameter) (m y.Map) {
	for _, p := range parameters {
		var fields y.Map
		fields.Add("env", y.Text(p.Env))
		fields.Add("file", y.Text(p.File))
		fields.Add("stored", y.Text(p.Stored))
		entry := y.Entry{Key: p.Name}
		if !p.Secret() && !p.Unset {
			entry.Value, fields = y.Text(p.Value), y.Map{{Key: "value", Value: y.Text(p.Value)}}
		}
		if p.Sensitive && p.Unset {
			fields.Add("sensitive", y.Text("true"))
		}
		if fields.Add("comment", y.Text(p.Comment)); p.Secret() || p.Comment != "" {
			entry.Value = fields
		}
		m = append(m, entry)
	}
	return m
}

func routesTree(routes []Route) (m y.Map) {
	for _, route := range routes {
		m = append(m, y.Entry{Key: route.Relationship, Value: route.tree()})
	}
	return m
}

func (r *Route) tree() y.Node {
	var targets y.List
	for _, target := range r.Targets {
		if fields := target.Tree(); len(fields) > 1 {
			targets = append(targets, fields)
		} else {
			targets = append(targets, y.Text(target.To))
		}
	}
	switch len(targets) {
	case 0:
		return y.Text(Drop)
	case 1:
		return targets[0]
	default:
		return targets
	}
}

// Tree is a target as a map.
func (t *Target) Tree() y.Map {
	m, bends := y.Map{{Key: "to", Value: y.Text(t.To)}}, y.List{}
	for _, bend := range t.Bends {
		bends = append(bends, bend.tree())
	}
	m.Add("connection", y.Text(t.ID))
	m.Add("name", y.Text(t.Label))
	m.Add("back_pressure", settingsTree(t.BackPressure))
	m = append(m, settingsTree(t.Queue)...)
	m.Add("bends", bends)
	return m
}
