package structured

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/transform"

	"penstock/component"
	"penstock/internal/lang/jolt"
	"penstock/internal/lang/jsontree"
	"penstock/processors/internal/content"
	"penstock/processors/internal/joltspec"
)

// JoltTransformJSON declares JoltTransformJSON.
var JoltTransformJSON = &component.Spec{
	Type:       "JoltTransformJSON",
	NiFi:       origins["JoltTransformJSON"],
	Summary:    "Reshapes a JSON document by a Jolt specification.",
	Tags:       []string{"json", "jolt", "transform"},
	Concurrent: true,
	Notes:      []string{"[Jolt](../documents.md#jolt) has the operations and functions.", jsonNote},
	Properties: []component.Property{
		joltspec.OperationProperty, joltspec.SpecificationProperty,
		{
			Key: "json_source", Kind: component.Choice, Default: "flowfile", Choices: []string{"flowfile", "json_lines", "attribute"},
			Help: "Transform the content, each of its lines, or an attribute. With lines, the size limit is for each.",
		},
		{Key: "json_source_attribute", Kind: component.Text, Help: "The attribute to transform."},
		prettyProperty("pretty_print"), sizeProperty,
	},
	Relationships: []component.Relationship{success, badJSON},
	Writes:        []component.WrittenAttribute{{Name: component.AttrMimeType, Help: "application/json or application/jsonl, if the content is transformed."}},
	NewProcessor:  newJoltTransform,
}

type joltTransform struct {
	documents
	attribute string
	lines     bool
	spec      *joltspec.Specification
	compiled  joltspec.Compiled
}

func newJoltTransform(config *component.Config) (_ component.Processor, err error) {
	p := &joltTransform{
		documents: documents{limit: config.Size(sizeProperty.Key), pretty: config.Bool("pretty_print")},
		attribute: config.Text("json_source_attribute"), lines: config.Text("json_source") == "json_lines", compiled: joltspec.Compiled{},
	}
	switch {
	case (config.Text("json_source") == "attribute") != (p.attribute != ""):
		return nil, component.Invalid("json_source_attribute", "goes with json_source: attribute; set both or neither")
	case p.lines && p.pretty:
		return nil, component.Invalid("pretty_print", "cannot be used with json_lines")
	}
	p.spec, err = joltspec.New(config)
	return p, err
}

func (p *joltTransform) transformFor(f *component.FlowFile) (jolt.Transform, error) {
	text, err := p.spec.Render(f)
	if err != nil {
		return nil, err
	}
	return p.spec.Compile(text, p.compiled)
}

func (p *joltTransform) Process(ctx context.Context, s component.Session) error {
	return content.Each(ctx, s, func(f *component.FlowFile) (string, error) {
		transform, err := p.transformFor(f)
		switch {
		case err != nil:
		case p.lines:
			err = p.transformLines(s, f, transform)
		case p.attribute != "":
			var result []byte
			if result, err = p.transformText([]byte(f.Get(p.attribute)), transform); err != nil {
				return "", fmt.Errorf("the attribute %s: %w", p.attribute, err)
			}
			f.Set(p.attribute, string(result))
		default:
			err = p.transformContent(s, f, transform)
		}
		return component.Success, err
	})
}

func (p *joltTransform) transformContent(s component.Session, f *component.FlowFile, transform jolt.Transform) error {
	document, err := p.read(s, f)
	if err == nil {
		document, err = transform(document)
	}
	if err == nil {
		err = replace(s, f, p.print(document))
	}
	if err == nil {
		f.SetAll(isJSON)
	}
	return err
}

func (p *joltTransform) transformText(text []byte, transform jolt.Transform) ([]byte, error) {
	document, err := jsontree.Parse(text)
	if err == nil {
		document, err = transform(document)
	}
	return p.print(document), err
}

func (p *joltTransform) transformLines(s component.Session, f *component.FlowFile, reshape jolt.Transform) error {
	in, err := content.Open(s, f.Content)
	if err != nil {
		return err
	}
	defer in.Close()
	lines := bufio.NewScanner(transform.NewReader(in, p.decoder()))
	lines.Buffer(nil, int(p.limit))
	result, err := content.Write(s, func(out io.Writer) error {
		for number := 1; lines.Scan(); number++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			line, err := p.transformText(lines.Bytes(), reshape)
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
			if _, err := out.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return tooLarge(p.limit)
		}
		return lines.Err()
	})
	if err == nil {
		f.Content = result
		f.Set(component.AttrMimeType, "application/jsonl")
	}
	return err
}
