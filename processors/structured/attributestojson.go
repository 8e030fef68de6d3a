package structured

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"penstock/component"
	"penstock/internal/lang/jsontree"
	"penstock/processors/internal/content"
)

const attrJSON = "JSONAttributes"

// AttributesToJSON declares AttributesToJSON.
var AttributesToJSON = &component.Spec{
	Type:       "AttributesToJSON",
	NiFi:       origins["AttributesToJSON"],
	Summary:    "Writes attributes as a JSON object, to the content or to an attribute.",
	Tags:       []string{"json", "attribute"},
	Concurrent: true,
	Notes:      []string{"The listed attributes come first, in their order, and the others by name. With neither a list nor a pattern, all are written."},
	Properties: []component.Property{
		{Key: "attributes_list", Kind: component.Text, Help: "Names, separated by commas."},
		{Key: "attributes_regular_expression", OlderKeys: []string{"attributes-to-json-regex"}, Kind: component.Regexp, Help: "Also write the attributes whose whole name matches."},
		destinationProperty(toAttribute, "Whether the JSON replaces the content or sets `JSONAttributes`."),
		{Key: "include_core_attributes", Kind: component.Bool, Default: "true", Help: "When all are written: whether that includes `uuid`, `filename`, `path`, `mime.type` and their like."},
		{Key: "null_value", Kind: component.Bool, Default: "false", Help: "Write null, and not an empty string, for a listed attribute that is not set."},
		{
			Key: "json_handling_strategy", Kind: component.Choice, Default: "escaped", Choices: []string{"escaped", "nested"},
			Help: "Under `nested`, a value in braces or brackets is written as JSON and not as a string.",
		},
		prettyProperty("pretty_print"),
	},
	Relationships: []component.Relationship{success, content.Failure("FlowFiles with an attribute that JSON cannot hold.")},
	Writes: []component.WrittenAttribute{
		{Name: attrJSON, Help: "The JSON, if it goes to an attribute."}, {Name: component.AttrMimeType, Help: jsonType + ", if it goes to the content."},
	},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		p := &attributesToJSON{
			documents: documents{pretty: config.Bool("pretty_print")}, pattern: config.Pattern("attributes_regular_expression"),
			toContent: config.Text("destination") == toContent, core: config.Bool("include_core_attributes"),
			nulls: config.Bool("null_value"), nested: config.Text("json_handling_strategy") == "nested",
		}
		for name := range strings.SplitSeq(config.Text("attributes_list"), ",") {
			if name = strings.TrimSpace(name); name != "" {
				p.listed = append(p.listed, name)
			}
		}
		return p, nil
	},
}

var (
	coreAttributes = []string{"path", "absolute.path", "filename", "uuid", "priority", "mime.type", "discard.reason", "alternate.identifier"}
	isJSON         = []component.Attribute{{Name: component.AttrMimeType, Value: jsonType}}
)

type attributesToJSON struct {
	documents
	listed                         []string
	pattern                        *component.Pattern
	toContent, core, nulls, nested bool
}

func (p *attributesToJSON) Process(ctx context.Context, s component.Session) error {
	return content.Each(ctx, s, func(f *component.FlowFile) (string, error) {
		object, err := p.object(f)
		switch {
		case err != nil:
		case !p.toContent:
			f.Set(attrJSON, string(p.print(object)))
		default:
			if err = replace(s, f, p.print(object)); err == nil {
				f.SetAll(isJSON)
			}
		}
		return component.Success, err
	})
}

func (p *attributesToJSON) object(f *component.FlowFile) (*jsontree.Value, error) {
	object := jsontree.NewObject()
	for _, name := range p.listed {
		if text, set := f.Lookup(name); !set && p.nulls {
			object.Put(name, nil)
		} else if err := p.put(object, name, text); err != nil {
			return nil, err
		}
	}
	if p.pattern == nil && p.listed != nil {
		return object, nil
	}
	for _, a := range f.Attributes.With([]component.Attribute{{Name: component.AttrUUID, Value: f.ID.String()}}).All() {
		var err error
		chosen := p.core || !slices.Contains(coreAttributes, a.Name)
		if p.pattern != nil {
			chosen, err = p.pattern.Matches(a.Name)
		}
		if chosen {
			err = p.put(object, a.Name, a.Value)
		}
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (p *attributesToJSON) put(object *jsontree.Value, name, text string) error {
	if !utf8.ValidString(name) || !utf8.ValidString(text) {
		return fmt.Errorf("the attribute %q has bytes that are not UTF-8, which JSON cannot hold", name)
	}
	if t := strings.TrimSpace(text); p.nested && len(t) >= 2 && (t[0] == '{' || t[0] == '[') && t[len(t)-1] == t[0]+2 {
		v, err := jsontree.Parse([]byte(t))
		if err != nil {
			return fmt.Errorf("the attribute %s is %w", name, err)
		}
		object.Put(name, v)
		return nil
	}
	object.Put(name, jsontree.NewString(text))
	return nil
}
