package structured

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/antchfx/xpath"

	"penstock/component"
	"penstock/processors/internal/content"
)

// EvaluateXPath declares EvaluateXPath.
var EvaluateXPath = &component.Spec{
	Type:       "EvaluateXPath",
	NiFi:       origins["EvaluateXPath"],
	Summary:    "Copies parts of an XML document into attributes, or makes one of them the content.",
	Tags:       []string{"xml", "extract", "xpath"},
	Concurrent: true,
	Notes: []string{
		"Paths are XPath 1.0, with `ends-with`, `lower-case`, `matches`, `replace` and `string-join`. A name is written with the prefix that it has in the document.",
		"As a node set, an element is copied as it was written and gains the namespaces that it inherits; any other node gives its text.", xmlNote,
		"The paths may take a minute on one document. A union, or a position as in `//item[1]`, takes time by the square of the number of siblings, which shows past about 20,000.",
	},
	Properties: []component.Property{
		{Key: "paths", Kind: component.Text, Map: true, Required: true, Check: compiles(compileXPath), Help: "Names and their paths."},
		pathDestination,
		{
			Key: "return_type", Kind: component.Choice, Default: "auto_detect", Choices: []string{"auto_detect", "nodeset", "string"},
			Help: "A `nodeset` must have one node. A `string` is the text of the first, or empty. By default the content is the one and attributes are the other.",
		},
		sizeProperty,
	},
	Relationships: []component.Relationship{
		{Name: matched, Help: "The FlowFile with the results."},
		{Name: unmatched, Unrouted: component.Parks, Help: "FlowFiles for which a node set is empty."},
		badXML,
	},
	NewProcessor: func(config *component.Config) (_ component.Processor, err error) {
		p := &evaluateXPath{documents: documents{limit: config.Size(sizeProperty.Key)}}
		p.paths, err = configuredPaths(config, compileXPath)
		p.nodes = config.Text("return_type") == "nodeset" || config.Text("return_type") == "auto_detect" && p.toContent
		return p, err
	},
}

type evaluateXPath struct {
	documents
	paths[*xmlPath]
	nodes bool
	tree  xmlTree
}

func (p *evaluateXPath) Process(ctx context.Context, s component.Session) error {
	return content.Each(ctx, s, func(f *component.FlowFile) (string, error) {
		data, err := p.load(s, f)
		if err != nil {
			return "", err
		}
		if err := p.tree.parse(data, p.nodes); err != nil {
			return "", err
		}
		started := time.Now()
		p.tree.checkTime = func() {
			if ctx.Err() != nil || time.Since(started) > time.Minute {
				panic("the paths took more than a minute; use SplitXml first")
			}
		}
		return p.apply(s, f, func(path *xmlPath) ([]byte, outcome, error) { return p.evaluate(&p.tree, path) })
	})
}

func (p *evaluateXPath) evaluate(tree *xmlTree, path *xmlPath) (result []byte, _ outcome, err error) {
	// The library panics at an argument of the wrong type, and the tree when time is up.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: %v", path, cause)
		}
	}()
	switch v := path.compiled.Evaluate(&navigator{tree: tree}).(type) {
	case float64:
		return strconv.AppendFloat(nil, v, 'f', -1, 64), found, nil
	case *xpath.NodeIterator:
		if !v.MoveNext() {
			return nil, map[bool]outcome{true: missed}[p.nodes], nil
		}
		first := v.Current().Copy().(*navigator)
		if p.nodes && v.MoveNext() {
			return nil, found, fmt.Errorf("%s chooses more than one node; choose one, as in (%[1]s)[1], or use SplitXml", path)
		}
		if p.nodes && first.NodeType() <= xpath.ElementNode {
			return tree.standalone(first.at), found, nil
		}
		return []byte(first.Value()), found, nil
	default:
		return fmt.Append(nil, v), found, nil
	}
}
