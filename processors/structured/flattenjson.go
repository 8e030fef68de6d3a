package structured

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"penstock/component"
	"penstock/internal/lang/jsontext"
	"penstock/internal/lang/jsontree"
	"penstock/internal/lang/pattern"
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
		if err != nil {
			return "", err
		}
		data, err := p.convert(document)
		if err != nil {
			return "", err
		}
		if p.charset != nil {
			if data, err = p.charset.NewEncoder().Bytes(data); err != nil {
				return "", fmt.Errorf("character_set: %w", err)
			}
		}
		return component.Success, replace(s, f, data)
	})
}

func (p *flattenJSON) convert(document *jsontree.Value) (_ []byte, err error) {
	if p.room = 4 * p.limit; p.back {
		document, err = p.unflatten(document)
	} else {
		p.out, p.keys = p.scratch(), p.keys[:0]
		_, err = p.flatten(document.Written())
		if p.buffer, p.out = p.out, nil; err != nil || !p.pretty {
			return p.buffer, err
		}
		document, err = jsontree.Parse(slices.Clone(p.buffer))
	}
	if err != nil {
		return nil, err
	}
	return p.print(document), nil
}

type flattener struct {
	mode, separator string
	plainKeys       bool
	// room is what the new keys, or the gaps in new arrays, may still take.
	room int64
	out  []byte
	// keys are those of the objects that are being written, while they have only a few.
	keys [][]byte
}

func (fl *flattener) spend(size int) error {
	if fl.room -= int64(size); fl.room < 0 {
		return fmt.Errorf("the result would be more than four times %s", sizeProperty.Key)
	}
	return nil
}

// keeps reports whether a value stays whole. Like flatten and gather, it takes those of a jsontext.Descent.
func (fl *flattener) keeps(value []byte) bool {
	if value[0] != '{' && (value[0] != '[' || fl.mode == "keep_arrays") {
		return true
	}
	primitive := value[0] == '[' && fl.mode == "keep_primitive_arrays"
	for items := jsontext.Descend(value); items.Next(); {
		if !primitive || items.Value[0] == '{' || items.Value[0] == '[' {
			return false
		}
	}
	return true
}

// flatObject is an object that is being written. Its keys are flattener.keys from first on, or else many.
type flatObject struct {
	first int
	many  map[string]bool
}

func (fl *flattener) flatten(value []byte) (size int, err error) {
	switch {
	case !fl.keeps(value):
		flat := flatObject{first: len(fl.keys)}
		fl.out = append(fl.out, '{')
		size, err = fl.gather(&flat, make([]byte, 0, 128), true, value)
		fl.out, fl.keys = append(fl.out, '}'), slices.Delete(fl.keys, flat.first, len(fl.keys))
		return size, err
	case value[0] != '{' && value[0] != '[':
		fl.out = append(fl.out, value...)
		return 0, nil
	}
	fl.out = append(fl.out, value[0])
	items := jsontext.Descend(value)
	for first := true; err == nil && items.Next(); first = false {
		if !first {
			fl.out = append(fl.out, ',')
		}
		size, err = fl.flatten(items.Value)
		items.Pass(size)
	}
	fl.out = append(fl.out, value[0]+2)
	return items.Size(), err
}

func (fl *flattener) gather(flat *flatObject, prefix []byte, top bool, container []byte) (size int, err error) {
	items := jsontext.Descend(container)
	for position := 0; items.Next(); position++ {
		key, err := fl.extend(prefix, top, items.Key, position)
		if err == nil && !fl.keeps(items.Value) {
			size, err = fl.gather(flat, key, false, items.Value)
		} else if err == nil {
			size, err = fl.put(flat, key, items.Value)
		}
		if items.Pass(size); err != nil {
			return 0, err
		}
	}
	return items.Size(), nil
}

func (fl *flattener) put(flat *flatObject, key, value []byte) (size int, err error) {
	if len(fl.keys) > flat.first {
		fl.out = append(fl.out, ',')
	}
	start := len(fl.out)
	fl.out = append(jsontext.AppendQuoted(fl.out, key), ':')
	if !fl.isNew(flat, fl.out[start:]) {
		return 0, fmt.Errorf("two values would get the key %q; choose another separator", string(key))
	} else if err := fl.spend(len(key)); err != nil {
		return 0, err
	}
	return fl.flatten(value)
}

func (fl *flattener) isNew(flat *flatObject, key []byte) bool {
	const few = 32
	keys := fl.keys[flat.first:]
	if slices.ContainsFunc(keys, func(other []byte) bool { return bytes.Equal(other, key) }) || flat.many[string(key)] {
		return false
	}
	if len(keys) < few {
		fl.keys = append(fl.keys, key)
	} else if flat.many == nil {
		flat.many = map[string]bool{string(key): true}
	} else {
		flat.many[string(key)] = true
	}
	return true
}

// extend adds to a flat key a member's own, which has its quotes, or else its position.
func (fl *flattener) extend(key []byte, top bool, own []byte, position int) ([]byte, error) {
	var name string
	if own != nil {
		name = pattern.View(jsontext.Plain(own))
	}
	dotted := fl.mode == "dot_notation"
	switch reserved := !fl.plainKeys && (strings.Contains(name, fl.separator) || !dotted && strings.ContainsAny(name, "[]")); {
	case own == nil && !dotted:
		return append(strconv.AppendInt(append(key, '['), int64(position), 10), ']'), nil
	case own == nil:
		name = strconv.Itoa(position)
	case reserved && dotted:
		return nil, fmt.Errorf("the key %q holds the separator, which dot_notation cannot express", name)
	case reserved && strings.Contains(name, `"]`):
		return nil, fmt.Errorf(`the key %q holds "], so it could not be unflattened; set ignore_reserved_characters`, name)
	case reserved:
		return append(append(append(key, `["`...), name...), `"]`...), nil
	}
	if !top {
		key = append(key, fl.separator...)
	}
	return append(key, name...), nil
}
