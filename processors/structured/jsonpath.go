package structured

import (
	"context"
	"errors"
	"fmt"

	"penstock/component"
	"penstock/component/fragment"
	"penstock/internal/lang/jsonpath"
	"penstock/internal/lang/jsontree"
	"penstock/processors/internal/content"
)

const pathNote = "[JSON paths](../documents.md#json-paths) has the syntax. A string is given without its quotes."

var nullProperty = component.Property{
	Key: "null_value_representation", Kind: component.Choice, Default: "empty_string", Choices: []string{"empty_string", "null|the string 'null'"},
	Help: "What a null becomes.",
}

// EvaluateJSONPath declares EvaluateJsonPath.
var EvaluateJSONPath = &component.Spec{
	Type:       "EvaluateJsonPath",
	NiFi:       origins["EvaluateJsonPath"],
	Summary:    "Copies parts of a JSON document into attributes, or makes one of them the content.",
	Tags:       []string{"json", "extract", "jsonpath"},
	Concurrent: true,
	Notes:      []string{pathNote, jsonNote},
	Properties: []component.Property{
		{Key: "paths", Kind: component.Text, Map: true, Required: true, Check: compiles(jsonpath.Compile), Help: "Names and their JSON paths."},
		pathDestination,
		{
			Key: "return_type", Kind: component.Choice, Default: "auto_detect", Choices: []string{"auto_detect", "json", "scalar"},
			Help: "Under `scalar` an array or object is a failure. By default that holds for attributes only.",
		},
		{
			Key: "path_not_found_behavior", Kind: component.Choice, Default: "ignore", Choices: []string{"ignore", "warn", "skip"},
			Help: "For attributes: set an empty one, do so with a warning, or set none.",
		},
		nullProperty, sizeProperty,
	},
	Relationships: []component.Relationship{
		{Name: matched, Help: "The FlowFile with the results."},
		{Name: unmatched, Unrouted: component.Parks, Help: "FlowFiles in which the path for the content was not found."},
		badJSON,
	},
	NewProcessor: func(config *component.Config) (_ component.Processor, err error) {
		p := &evaluateJSONPath{jsonValues: configuredValues(config), notFound: config.Text("path_not_found_behavior")}
		p.paths, err = configuredPaths(config, jsonpath.Compile)
		p.scalar = config.Text("return_type") == "scalar" || config.Text("return_type") == "auto_detect" && !p.toContent
		return p, err
	},
}

type jsonValues struct {
	documents
	nullIsEmpty bool
}

func configuredValues(config *component.Config) jsonValues {
	return jsonValues{documents{limit: config.Size(sizeProperty.Key)}, config.Text(nullProperty.Key) == "empty_string"}
}

func (j *jsonValues) text(v *jsontree.Value) []byte {
	if j.nullIsEmpty && v.Kind() == jsontree.Null {
		return nil
	}
	j.buffer = v.AppendText(j.scratch())
	return j.buffer
}

type evaluateJSONPath struct {
	jsonValues
	paths[*jsonpath.Path]
	scalar   bool
	notFound string
	env      component.Env
}

func (p *evaluateJSONPath) Start(env component.Env) error {
	p.env = env
	return nil
}

func (p *evaluateJSONPath) Process(ctx context.Context, s component.Session) error {
	return content.Each(ctx, s, func(f *component.FlowFile) (string, error) {
		document, err := p.read(s, f)
		if err != nil {
			return "", err
		}
		return p.apply(s, f, func(path *jsonpath.Path) ([]byte, outcome, error) {
			switch v, err := path.Read(document); {
			case err == nil && p.scalar && v.IsContainer():
				return nil, found, fmt.Errorf("%s gives %s; to keep it as JSON, set return_type: json", path, v.Kind())
			case !errors.Is(err, jsonpath.ErrNotFound):
				return p.text(v), found, err
			case p.toContent:
				return nil, missed, nil
			case p.notFound == "skip":
				return nil, skipped, nil
			case p.notFound == "warn":
				p.env.Log.Warn("a JSON path was not found", "path", path.String(), "file", f.Get(component.AttrFilename))
			}
			return nil, found, nil
		})
	})
}

var split = component.Relationship{Name: "split", Help: "The pieces, in order."}

// SplitJSON declares SplitJson.
var SplitJSON = &component.Spec{
	Type:       "SplitJson",
	NiFi:       origins["SplitJson"],
	Summary:    "Makes a FlowFile of each element of an array in a JSON document.",
	Tags:       []string{"json", "split", "jsonpath"},
	Concurrent: true,
	Notes:      []string{pathNote, jsonNote},
	Properties: []component.Property{
		{
			Key: "jsonpath_expression", Kind: component.Text, Required: true, Check: compiles(jsonpath.Compile),
			Help: "The path of the array, such as `$.results`, or a path that chooses several values.",
		},
		nullProperty, sizeProperty,
	},
	Relationships: []component.Relationship{split, fragment.Original, content.Failure("FlowFiles that are not JSON, or have no array at the path.")},
	Writes:        fragment.Writes(0),
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		path, err := jsonpath.Compile(config.Text("jsonpath_expression"))
		return &splitJSON{configuredValues(config), path}, err
	},
}

type splitJSON struct {
	jsonValues
	path *jsonpath.Path
}

func (p *splitJSON) array(s component.Session, f *component.FlowFile) (*jsontree.Value, error) {
	document, err := p.read(s, f)
	if err != nil {
		return nil, err
	}
	array, err := p.path.Read(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.path, err)
	} else if array.Kind() != jsontree.Array {
		return nil, fmt.Errorf("%s is %s, not an array", p.path, array.Kind())
	}
	return array, nil
}

func (p *splitJSON) Process(ctx context.Context, s component.Session) error {
	return fragment.Each(s, func(f *component.FlowFile) (*fragment.Pieces, error) {
		array, err := p.array(s, f)
		if err != nil {
			return nil, content.Reject(ctx, s, f, err)
		}
		pieces := fragment.Begin(s, f, split.Name, 0, array.Len())
		for _, element := range array.Members() {
			piece, err := component.Store(s, p.text(element.Value))
			if err != nil {
				return nil, err
			}
			pieces.Send(piece)
		}
		return pieces, nil
	})
}
