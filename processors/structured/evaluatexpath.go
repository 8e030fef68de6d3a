package structured

import (
	"context"
	"errors"
	"fmt"
	"time"

	"penstock/component"
	"penstock/internal/lang/xpath"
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
		"Paths are XPath 1.0, without variables, `id` and the namespace axis, and with `ends-with`, `lower-case`, `string-join`, and `matches` and `replace` on Java's patterns. " +
			"A name is written with the prefix that it has in the document, or as `*:name` for any. White space between elements is a text node.",
		"As a node set, an element is copied as it was written and gains the namespaces that it inherits; any other node gives its text.", xmlNote,
		"A path may be 256 KB long and nest 200 levels deep. The paths may take a minute on one document.",
	},
	Properties: []component.Property{
		{Key: "paths", Kind: component.Text, Map: true, Required: true, Check: compiles(xpath.Compile), Help: "Names and their paths."},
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
		p.paths, err = configuredPaths(config, xpath.Compile)
		p.nodes = config.Text("return_type") == "nodeset" || config.Text("return_type") == "auto_detect" && p.toContent
		return p, err
	},
}

type evaluateXPath struct {
	documents
	paths[*xpath.Path]
	nodes    bool
	document xpath.Document
}

func (p *evaluateXPath) Process(ctx context.Context, s component.Session) error {
	return content.Each(ctx, s, func(f *component.FlowFile) (string, error) {
		data, err := p.load(s, f)
		if err == nil {
			err = p.document.Parse(data, p.nodes)
		}
		if err != nil {
			return "", err
		}
		started := time.Now()
		check := func() error {
			if time.Since(started) > time.Minute {
				return errors.New("the paths took more than a minute; use SplitXml first")
			}
			return ctx.Err()
		}
		return p.apply(s, f, func(path *xpath.Path) ([]byte, outcome, error) { return p.evaluate(path, check) })
	})
}

func (p *evaluateXPath) evaluate(path *xpath.Path, check func() error) ([]byte, outcome, error) {
	if !p.nodes || !path.ChoosesNodes() {
		text, err := p.document.String(path, check)
		p.buffer = append(p.scratch(), text...)
		return p.buffer, found, err
	}
	switch nodes, err := p.document.Nodes(path, check); {
	case err != nil || len(nodes) == 0:
		return nil, missed, err
	case len(nodes) > 1:
		return nil, found, fmt.Errorf("%s chooses more than one node; choose one, as in (%[1]s)[1], or use SplitXml", path)
	case p.document.IsElement(nodes[0]):
		p.buffer = p.document.AppendStandalone(p.scratch(), nodes[0])
	default:
		p.buffer = append(p.scratch(), p.document.Text(nodes[0])...)
	}
	return p.buffer, found, nil
}
