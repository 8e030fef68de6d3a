package avro

import (
	"fmt"

	"penstock/component"
	"penstock/internal/lang/suggest"
	"penstock/records"
	"penstock/records/internal/datum"
)

// Registry declares AvroSchemaRegistry.
var Registry = &component.Spec{
	Type:     "AvroSchemaRegistry",
	NiFi:     origins["AvroSchemaRegistry"],
	Summary:  "Holds Avro schemas that readers and writers of any format find by name.",
	Tags:     []string{"record", "avro", "schema", "registry"},
	Provides: records.RegistryRole,
	Properties: []component.Property{
		{
			Key: "schemas", Kind: component.Text, Map: true, Required: true, Help: "The text of an Avro schema for each name.",
			Check: func(text string) error {
				_, err := datum.Parse(text)
				return err
			},
		},
		{
			Key: "validation_strategy", Kind: component.Choice, Default: "validate", Choices: []string{"validate", "none"},
			Help: "With none, names that Avro forbids are allowed, and defaults and logical types that are not valid count as absent.",
		},
	},
	NewService: func(config *component.Config) (any, error) {
		r := &registry{texts: map[string]string{}}
		for _, entry := range config.Entries("schemas") {
			r.names, r.texts[entry.Name] = append(r.names, entry.Name), entry.Value.(string)
			if _, err := datum.ParseStrictly(r.texts[entry.Name]); err != nil && config.Text("validation_strategy") == "validate" {
				return nil, component.Invalid("schemas", "%s: %w", entry.Name, err)
			}
		}
		return r, nil
	},
}

type registry struct {
	names []string
	texts map[string]string
}

func (*registry) Fixed() bool { return true }

func (r *registry) SchemaText(name string) (string, error) {
	text, known := r.texts[name]
	if !known {
		return "", fmt.Errorf("the registry has no schema called %.80q; %s", name, suggest.Hint(name, r.names))
	}
	return text, nil
}
