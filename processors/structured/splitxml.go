package structured

import (
	"context"
	"errors"
	"io"

	"penstock/component"
	"penstock/component/fragment"
	"penstock/internal/lang/xmltext"
	"penstock/processors/internal/content"
)

// SplitXML declares SplitXml.
var SplitXML = &component.Spec{
	Type:       "SplitXml",
	NiFi:       origins["SplitXml"],
	Summary:    "Makes a document of each element at one depth of an XML document of any size.",
	Tags:       []string{"xml", "split"},
	Concurrent: true,
	Notes:      []string{"Each element is copied as it was written, and gains the namespaces that it inherits. What lies above the depth is only in the original.", xmlNote},
	Properties: []component.Property{
		{Key: "split_depth", Kind: component.Count, Default: "1", Help: "1 for the children of the root, 2 for their children, and so on."},
	},
	Relationships: []component.Relationship{split, fragment.Original, badXML},
	Writes:        fragment.Writes(0),
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &splitXML{depth: config.Count("split_depth")}, nil
	},
}

var badXML = content.Failure("FlowFiles that are not XML, or that the result cannot be made from.")

type splitXML struct {
	depth   int
	scanner xmltext.Scanner
	// scopes has that of the document, and of each open element down to the depth.
	scopes []*xmltext.Scope
	buffer []byte
}

func (p *splitXML) Process(ctx context.Context, s component.Session) error {
	return fragment.Each(s, func(f *component.FlowFile) (*fragment.Pieces, error) {
		count := 0
		if err := p.each(s, f, func() error { count++; return ctx.Err() }); err != nil {
			return nil, content.Reject(ctx, s, f, err)
		}
		pieces := fragment.Begin(s, f, split.Name, 0, count)
		return pieces, p.each(s, f, func() error {
			piece, err := content.Write(s, p.copyElement)
			if err != nil {
				return err
			}
			pieces.Send(piece)
			return ctx.Err()
		})
	})
}

// copyElement writes the element that has just started as a document.
func (p *splitXML) copyElement(out io.Writer) error {
	x := &p.scanner
	p.buffer = xmltext.AppendStandalone(p.buffer[:0], x.Raw(), p.scopes[p.depth+1], p.scopes[p.depth])
	for x.Depth() > p.depth {
		if _, err := x.Next(); err != nil {
			return err
		}
		if p.buffer = append(p.buffer, x.Raw()...); len(p.buffer) > 32<<10 || x.Depth() == p.depth {
			if _, err := out.Write(p.buffer); err != nil {
				return err
			}
			p.buffer = p.buffer[:0]
		}
	}
	return nil
}

// each visits the start tags at the depth.
func (p *splitXML) each(s component.Session, f *component.FlowFile, visit func() error) error {
	in, err := content.Open(s, f.Content)
	if err != nil {
		return err
	}
	defer in.Close()
	x := &p.scanner
	p.scopes = append(p.scopes[:0], nil)
	for err = x.Reset(in, nil); err == nil; {
		var kind xmltext.Kind
		if kind, err = x.Next(); kind != xmltext.Start || x.Depth() > p.depth+1 {
			continue
		}
		if p.scopes = append(p.scopes[:x.Depth()], p.scopes[x.Depth()-1].Enter(x)); x.Depth() > p.depth {
			err = visit()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
