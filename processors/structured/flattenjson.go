package structured

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"penstock/component"
	"penstock/internal/lang/jsontree"
	"penstock/processors/internal/content"
	"penstock/records"
)

// FlattenJSON declares FlattenJson.
var FlattenJSON = &component.Spec{
	Type:       "FlattenJson",
	NiFi:       origins["FlattenJson"],
	Summary:    "Turns nested JSON into one level with joined keys, or back.",
	Tags:       []string{"json", "flatten", "unflatten"},
	Concurrent: true,
	Notes:      []string{"If two values would get the same key, the FlowFile goes to failure.", jsonNote},
	Properties: []component.Property{
		{
			Key: "separator", OlderKeys: []string{"flatten-json-separator"}, Kind: component.Expression, Default: ".",
			Check: component.IfConstant(parseSeparator), Help: "The character between the parts of a key.",
		},
		{
			Key: "flatten_mode", Kind: component.Choice, Default: "keep_arrays", Choices: []string{"keep_arrays", "keep_primitive_arrays", "normal", "dot_notation"},
			Help: "Arrays stay arrays, stay only if they hold no array or object, become `a[0]`, or become `a.0`.",
		},
		{
			Key: "ignore_reserved_characters", Kind: component.Bool, Default: "false",
			Help: "Join a key that holds the separator or a bracket like any other. Otherwise it is written `[\"a.b\"]`, so that it can be unflattened.",
		},
		{Key: "return_type", OlderKeys: []string{"flatten-json-return-type"}, Kind: component.Choice, Default: "flatten", Choices: []string{"flatten", "unflatten"}, Help: "Which way."},
		flattenCharset(), prettyProperty("pretty_print_json", "flatten-json-pretty-print-json"), sizeProperty,
	},
	Relationships: []component.Relationship{success, badJSON},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &flattenJSON{
			documents: documents{limit: config.Size(sizeProperty.Key), pretty: config.Bool("pretty_print_json"), charset: records.Charset(config.Text("character_set"))},
			flattener: flattener{mode: config.Text("flatten_mode"), plainKeys: config.Bool("ignore_reserved_characters")},
			template:  config.Template("separator"), back: config.Text("return_type") == "unflatten",
		}, nil
	},
}

func flattenCharset() component.Property {
	p := records.CharsetProperty("The character set of the content and of the result.")
	p.OlderKeys = []string{"flatten-json-character-set"}
	return p
}

func parseSeparator(text string) (string, error) {
	if utf8.RuneCountInString(text) != 1 || !utf8.ValidString(text) || strings.ContainsAny(text, `"[]`) {
		return "", fmt.Errorf("%q is not one character other than a quote or a bracket", text)
	}
	return text, nil
}

type flattenJSON struct {
	documents
	flattener
	template *component.Template
	back     bool
}

func (p *flattenJSON) Process(ctx context.Context, s component.Session) error {
	return content.Each(ctx, s, func(f *component.FlowFile) (string, error) {
		text, err := p.template.Render(f)
		if err == nil {
			p.separator, err = parseSeparator(text)
		}
		if err != nil {
			return "", fmt.Errorf("separator: %w", err)
		}
		document, err := p.read(s, f)
		if p.room = 4 * p.limit; err == nil && p.back {
			document, err = p.unflatten(document)
		} else if err == nil {
			document, err = p.flatten(document)
		}
		if err != nil {
			return "", err
		}
		data := p.print(document)
		if p.charset != nil {
			if data, err = p.charset.NewEncoder().Bytes(data); err != nil {
				return "", fmt.Errorf("character_set: %w", err)
			}
		}
		return component.Success, replace(s, f, data)
	})
}

type flattener struct {
	mode, separator string
	plainKeys       bool
	// room is what the new keys, or the gaps in new arrays, may still take.
	room int64
}

func (fl *flattener) spend(size int) error {
	if fl.room -= int64(size); fl.room < 0 {
		return fmt.Errorf("the result would be more than four times %s", sizeProperty.Key)
	}
	return nil
}

func (fl *flattener) keeps(v *jsontree.Value) bool {
	if v.Len() == 0 || v.Kind() == jsontree.Array && fl.mode == "keep_arrays" {
		return true
	}
	primitive := v.Kind() == jsontree.Array && fl.mode == "keep_primitive_arrays"
	for _, member := range v.Members() {
		primitive = primitive && !member.Value.IsContainer()
	}
	return primitive
}

func (fl *flattener) flatten(v *jsontree.Value) (_ *jsontree.Value, err error) {
	if !fl.keeps(v) {
		flat := jsontree.NewObject()
		return flat, fl.gather(flat, make([]byte, 0, 128), true, v)
	}
	for i := 0; i < v.Len() && err == nil; i++ {
		v.Members()[i].Value, err = fl.flatten(v.Members()[i].Value)
	}
	return v, err
}

func (fl *flattener) gather(flat *jsontree.Value, prefix []byte, top bool, container *jsontree.Value) error {
	for i, member := range container.Members() {
		key, err := fl.extend(prefix, top, container, i)
		if err == nil && !fl.keeps(member.Value) {
			err = fl.gather(flat, key, false, member.Value)
		} else if err == nil {
			err = fl.put(flat, string(key), member.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (fl *flattener) put(flat *jsontree.Value, key string, v *jsontree.Value) error {
	before := flat.Len()
	v, err := fl.flatten(v)
	if err != nil {
		return err
	}
	if flat.Put(key, v); flat.Len() == before {
		return fmt.Errorf("two values would get the key %q; choose another separator", key)
	}
	return fl.spend(len(key))
}

// extend adds a member's key or index to a flat key.
func (fl *flattener) extend(key []byte, top bool, container *jsontree.Value, position int) ([]byte, error) {
	name, dotted := container.Members()[position].Key, fl.mode == "dot_notation"
	switch reserved := !fl.plainKeys && (strings.Contains(name, fl.separator) || !dotted && strings.ContainsAny(name, "[]")); {
	case container.Kind() == jsontree.Array && !dotted:
		return fmt.Appendf(key, "[%d]", position), nil
	case container.Kind() == jsontree.Array:
		name = fmt.Sprint(position)
	case reserved && dotted:
		return nil, fmt.Errorf("the key %q holds the separator, which dot_notation cannot express", name)
	case reserved && strings.Contains(name, `"]`):
		return nil, fmt.Errorf(`the key %q holds "], so it could not be unflattened; set ignore_reserved_characters`, name)
	case reserved:
		return fmt.Appendf(key, `["%s"]`, name), nil
	}
	if !top {
		key = append(key, fl.separator...)
	}
	return append(key, name...), nil
}
