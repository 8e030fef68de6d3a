package flow

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"penstock/component"
)

const (
	maxGroupDepth = 32
	contentKeys   = "parameter_context parameters services processors inputs outputs funnels groups labels"
	commonKeys    = "id label comment position color state"
	timingKeys    = "schedule execution concurrent_tasks penalty_duration yield_duration"
	targetKeys    = "to back_pressure order expiry balance balance_attribute name connection bends"
)

// loader is what the files of one flow share.
type loader struct {
	found Problems
	// visits and size bound what aliases and files that name files can expand to.
	visits, size   int
	given, sources map[string][]byte
	// alone refuses to read other files.
	alone bool
}

// Load reads a flow file and the files that it names. The flow is nil if the text is not YAML.
func Load(path string) (*Flow, Problems, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, nil, err
	}
	f, problems := ParseFiles(path, map[string][]byte{path: data})
	return f, problems, nil
}

// ParseFiles is Load with some files, path among them, taken from texts and not from the disk.
func ParseFiles(path string, texts map[string][]byte) (*Flow, Problems) {
	return parse(texts[path], filepath.Dir(path), &loader{given: texts, sources: map[string][]byte{path: texts[path]}})
}

// Parse is Load for text, whose files start at the working directory.
func Parse(data []byte) (*Flow, Problems) {
	return parse(data, ".", &loader{sources: map[string][]byte{}})
}

// ParseAlone is Parse for text from elsewhere, which may name no file.
func ParseAlone(data []byte) (*Flow, Problems) { return parse(data, "", &loader{alone: true}) }

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileSize+1))
}

func (l *loader) reader(file, dir string, depth int) *yamlReader {
	return &yamlReader{loader: l, reporter: reporter{problems: &l.found, file: file}, dir: dir, depth: depth, aliases: map[*ast.AliasNode]ast.Node{}}
}

func parse(data []byte, dir string, l *loader) (*Flow, Problems) {
	p := l.reader("", dir, 0)
	root := p.document(data)
	if root == nil {
		return nil, p.found
	}
	f := &Flow{Group: Group{Component: Component{State: Running}}, Sources: p.sources}
	p.fields(root, "name comment version settings registries parameter_contexts tests "+contentKeys, func(section pair) {
		switch section.key {
		case "name":
			f.Name = p.text(section.value)
		case "comment":
			f.Comment = p.text(section.value)
		case "version":
			f.Version = p.version(section.value)
		case "settings":
			f.Settings = p.settings(section.value)
		case "registries":
			f.Registries = p.registries(section.value)
		case "parameter_contexts":
			for _, entry := range p.pairs(section.value) {
				f.Contexts = append(f.Contexts, p.context(entry))
			}
		case "tests":
			for _, entry := range p.pairs(section.value) {
				f.Cases = append(f.Cases, p.testCase(entry))
			}
		default:
			p.content(&f.Group, section)
		}
	})
	return f, p.found
}

// content reads a section that has one of the contentKeys.
func (p *yamlReader) content(g *Group, section pair) {
	switch section.key {
	case "parameter_context":
		g.Context, g.ContextLine = p.text(section.value), line(section.at)
	case "parameters":
		g.Parameters = p.parameters(section.value)
	case "services":
		g.Services = p.components(section.value, "type unsupported properties "+commonKeys)
	case "processors":
		g.Processors = append(g.Processors, p.components(section.value, "type unsupported properties routes retry "+commonKeys+" "+timingKeys)...)
	case "inputs":
		g.Processors = append(g.Processors, p.junctions(section.value, InputPort)...)
	case "outputs":
		g.Processors = append(g.Processors, p.junctions(section.value, OutputPort)...)
	case "funnels":
		g.Processors = append(g.Processors, p.junctions(section.value, Funnel)...)
	case "labels":
		g.Labels = p.components(section.value, "text id position size color")
	case "groups":
		for _, entry := range p.pairs(section.value) {
			g.Groups = append(g.Groups, p.group(entry))
		}
	}
}

func newComponent(entry pair) *Component {
	return &Component{Key: entry.key, ID: entry.key, State: Running, Line: line(entry.at), TypeLine: line(entry.at)}
}

func (p *yamlReader) group(entry pair) *Group {
	g := &Group{Component: *newComponent(entry)}
	if p.depth == maxGroupDepth {
		p.problem(entry.at, "groups are nested deeper than the limit of %d; does a file name itself?", maxGroupDepth)
		p.visits = maxVisits + 1 // or each of its other groups would too
		return g
	}
	p.depth++
	var file, inline *pair
	p.fields(entry.value, "file version routes "+commonKeys+" "+contentKeys, func(field pair) {
		switch {
		case field.key == "file":
			file = &field
		case field.key == "version":
			g.Version = p.version(field.value)
		case slices.Contains(strings.Fields(contentKeys), field.key):
			if p.content(g, field); field.key != "parameters" {
				inline = &field
			}
		default:
			p.componentField(&g.Component, field)
		}
	})
	if file != nil && inline != nil {
		p.problem(inline.at, "a group with a file has its %s in that file", inline.key)
	} else if file != nil {
		g.Arguments, g.Parameters = g.Parameters, nil
		p.groupFile(g, file.value)
	}
	p.depth--
	return g
}

// read returns a file that this one names, and its path.
func (p *yamlReader) read(name ast.Node) (data []byte, path string, ok bool) {
	if path = p.text(name); !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	if p.alone {
		p.problem(name, "this flow cannot name other files; write their contents here")
		return nil, path, false
	}
	const limit = 8 * MaxFileSize
	if p.size > limit {
		return nil, path, false
	}
	data, given := p.given[path]
	var err error
	if !given {
		data, err = readFile(path)
	}
	switch p.size += len(data); {
	case err != nil:
		p.problem(name, "%v; the path starts at this file's directory", err)
	case len(data) > MaxFileSize || p.size > limit:
		p.problem(name, "%s is past the limit of %d MB for a file and %d MB for all", path, MaxFileSize>>20, limit>>20)
	default:
		ok, p.sources[path] = true, data
	}
	return data, path, ok
}

func (p *yamlReader) groupFile(g *Group, name ast.Node) {
	if data, path, ok := p.read(name); ok {
		inner := p.reader(path, filepath.Dir(path), p.depth)
		g.File, g.FileName = path, p.text(name)
		inner.fields(inner.document(data), contentKeys, func(section pair) { inner.content(g, section) })
	}
}

// junctions reads ports or funnels: names with their routes, or for output ports a list of names.
func (p *yamlReader) junctions(node ast.Node, kind *component.Spec) (junctions []*Component) {
	var entries []pair
	if kind != OutputPort || p.isMap(node) {
		entries = p.pairs(node)
	} else {
		for _, item := range p.items(node) {
			entries = append(entries, pair{key: p.text(item), at: item})
		}
	}
	for _, entry := range entries {
		c := newComponent(entry)
		own := func(field pair) { p.componentField(c, field) }
		if c.Junction = kind; kind == OutputPort {
			p.fields(entry.value, commonKeys, own)
		} else if route, leads := p.route(entry, commonKeys, own); leads {
			route.Relationship = component.Success
			c.Routes = []Route{route}
		}
		junctions = append(junctions, c)
	}
	return junctions
}

func (p *yamlReader) version(node ast.Node) *Version {
	v := &Version{}
	p.texts(node, map[string]*string{"registry": &v.Registry, "bucket": &v.Bucket, "flow": &v.Flow, "commit": &v.Commit})
	return v
}
