package structured

import (
	"fmt"

	"penstock/component"
)

const (
	toContent   = "flowfile_content"
	toAttribute = "flowfile_attribute"
	matched     = "matched"
	unmatched   = "unmatched"
)

func destinationProperty(usual, help string) component.Property {
	return component.Property{Key: "destination", Kind: component.Choice, Default: usual, Choices: []string{toContent + "|content", toAttribute + "|attribute|flowfile-attributes"}, Help: help}
}

var pathDestination = destinationProperty(toContent, "Whether the one path's result replaces the content, or each path's result sets the attribute of its name.")

// paths are the compiled paths of a processor that evaluates them, and where their results go.
type paths[P any] struct {
	toContent bool
	names     []string
	compiled  []P
}

func configuredPaths[P any](config *component.Config, compile func(string) (P, error)) (paths[P], error) {
	p := paths[P]{toContent: config.Text("destination") == toContent}
	for _, entry := range config.Entries("paths") {
		path, err := compile(entry.Value.(string))
		if err != nil {
			return p, component.Invalid("paths", "%s: %w", entry.Name, err)
		} else if entry.Name == component.AttrUUID && !p.toContent {
			return p, component.Invalid("paths", "uuid identifies the FlowFile and cannot be set")
		}
		p.names, p.compiled = append(p.names, entry.Name), append(p.compiled, path)
	}
	if p.toContent && len(p.names) != 1 {
		return p, component.Invalid("paths", "must have exactly one path when the result is the content; or set destination: flowfile-attribute")
	}
	return p, nil
}

func compiles[P any](compile func(string) (P, error)) func(string) error {
	return func(source string) error {
		_, err := compile(source)
		return err
	}
}

// outcome is what became of one path.
type outcome int

const (
	found outcome = iota
	// skipped sets no attribute; missed sends the FlowFile to unmatched.
	skipped
	missed
)

// apply changes f only if every path has a result.
func (p *paths[P]) apply(s component.Session, f *component.FlowFile, evaluate func(P) ([]byte, outcome, error)) (relationship string, _ error) {
	layer := make([]component.Attribute, 0, len(p.names))
	for i, path := range p.compiled {
		switch result, outcome, err := evaluate(path); {
		case err != nil:
			return "", fmt.Errorf("%s: %w", p.names[i], err)
		case outcome == missed:
			return unmatched, nil
		case p.toContent:
			return matched, replace(s, f, result)
		case len(result) > maxAttribute:
			return "", fmt.Errorf("%s: the result has more than 16 MB, which is too much for an attribute", p.names[i])
		case outcome == found:
			layer = append(layer, component.Attribute{Name: p.names[i], Value: string(result)})
		}
	}
	f.SetAll(layer)
	return matched, nil
}
