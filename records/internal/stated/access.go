// Package stated lets any reader or writer take an Avro schema, by text or by name.
package stated

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/lang/expr"
	"penstock/records"
	"penstock/records/internal/datum"
)

// The keys, and the strategies that state a schema.
const (
	StrategyKey      = "schema_access_strategy"
	textKey          = "schema_text"
	NameKey          = "schema_name"
	versionKey       = "schema_version"
	RegistryKey      = "schema_registry"
	IgnoreUnknownKey = "ignore_unknown_fields"

	byName = "use_schema_name_property"
	byText = "use_schema_text_property"
)

// The attributes that hold a schema and its name.
const (
	attrText = "avro.schema"
	attrName = "schema.name"
)

// Properties declares how a service gets its schema. Its own strategies come first; help describes them.
func Properties(help string, own ...string) []component.Property {
	return append(ChoiceProperties(help, own...), component.Property{
		Key: IgnoreUnknownKey, Kind: component.Bool, Default: "false",
		Help: "Drop the fields that a stated schema lacks. Otherwise a value in such a field fails the FlowFile.",
	})
}

// ChoiceProperties are those of Properties that only choose the schema.
func ChoiceProperties(help string, own ...string) []component.Property {
	usual, _, _ := strings.Cut(own[0], "|")
	return []component.Property{
		{
			Key: StrategyKey, Kind: component.Choice, Choices: slices.Concat(own, []string{byName + "|schema-name|schema-name-property|Use 'Schema Name' Property", byText + "|schema-text-property|Use 'Schema Text' Property"}),
			Help: help + " If not set, it follows from `schema_text` or `schema_registry`, and with neither it is " + usual + ". See [stated schemas](../records.md#stated-schemas).",
		},
		{Key: textKey, Kind: component.Expression, Check: component.IfConstant(datum.ParseStrictly), Help: "An Avro schema. If not set, `${" + attrText + "}`."},
		{Key: RegistryKey, Kind: component.Service, Role: records.RegistryRole, Help: "The service that has the schema called `schema_name`."},
		{Key: NameKey, Kind: component.Expression, Help: "The name of a schema in the registry. If not set, `${" + attrName + "}`."},
		{Key: versionKey, Kind: component.Expression, Check: component.IfConstant(parseVersion), Help: "Which version of `schema_name`, in a registry that has versions. If not set, the latest."},
	}
}

// Schema is a stated schema.
type Schema struct {
	*datum.Schema
	// described is Records with the name that the registry has for it.
	described *records.Schema
	// Numbered says that the registry has an ID for it.
	Numbered bool
	ID       uint32
}

// Access finds the stated schema for a FlowFile. A nil Access states none.
type Access struct {
	// IgnoreUnknown lets records have fields that the schema lacks.
	IgnoreUnknown bool

	key               string
	template, version *component.Template
	// registry is nil if the template gives the text itself.
	registry records.Registry
	fixed    *Schema
	known    datum.Cache[source, *Schema]
}

type source struct {
	name, text string
	id         uint32
}

// NewAccess reads what Properties declares.
func NewAccess(config *component.Config) (*Access, error) {
	return NewAccessWith(config, Options{Strategy: config.Text(StrategyKey), IgnoreUnknown: config.Bool(IgnoreUnknownKey)})
}

// NewChoice reads what ChoiceProperties declares.
func NewChoice(config *component.Config) (*Access, error) {
	return NewAccessWith(config, Options{Strategy: config.Text(StrategyKey)})
}

// Options are for a service that reads some of the properties in its own way.
type Options struct {
	Strategy      string
	IgnoreUnknown bool
	// SharesRegistry says that the service has a use for the registry, so that naming one does not ask for a schema by name.
	SharesRegistry bool
}

// NewAccessWith reads the other properties of ChoiceProperties.
func NewAccessWith(config *component.Config, options Options) (a *Access, err error) {
	strategy, hasRegistry := options.Strategy, config.Has(RegistryKey) && !options.SharesRegistry
	if strategy == "" && config.Has(textKey) {
		strategy = byText
	} else if strategy == "" && (hasRegistry || config.Has(NameKey) || config.Has(versionKey)) {
		strategy = byName
	}
	for _, use := range [][2]string{{textKey, byText}, {NameKey, byName}, {versionKey, byName}, {RegistryKey, byName}} {
		if config.Has(use[0]) && strategy != use[1] && (use[0] != RegistryKey || hasRegistry) {
			return nil, component.Invalid(use[0], "is not used under %s; remove it, or set %s to %s", strategy, StrategyKey, use[1])
		}
	}
	if _, numbering := config.Service(RegistryKey).(records.NumberingRegistry); config.Has(versionKey) && !numbering {
		return nil, component.Invalid(versionKey, "needs a %s that has versions", RegistryKey)
	}
	a = &Access{IgnoreUnknown: options.IgnoreUnknown, key: textKey, version: config.Template(versionKey)}
	attribute := attrText
	switch {
	case strategy == byName && !config.Has(RegistryKey):
		return nil, component.Invalid(RegistryKey, "is required to find a schema by name")
	case strategy == byName:
		a.key, a.registry, attribute = NameKey, config.Service(RegistryKey).(records.Registry), attrName
	case strategy != byText && a.IgnoreUnknown:
		return nil, component.Invalid(IgnoreUnknownKey, "needs a stated schema; set %s or %s", textKey, RegistryKey)
	case strategy != byText:
		return nil, nil
	}
	if a.template = config.Template(a.key); a.template == nil {
		a.template, _ = expr.Compile("${" + attribute + "}")
	}
	if value, constant := a.template.Prefix(); constant && (a.registry == nil || a.registry.Fixed()) {
		if a.fixed, err = a.find(value, 0); err != nil {
			return nil, &component.Problem{Key: a.key, Err: err}
		}
	}
	return a, nil
}

// For returns the schema for content that has these attributes.
func (a *Access) For(attributes records.Attributes) (s *Schema, err error) {
	if a.fixed != nil {
		return a.fixed, nil
	}
	version, err := a.versionFor(attributes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", versionKey, err)
	}
	value, err := a.template.Render(attributes)
	if err == nil {
		s, err = a.find(value, version)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.key, err)
	}
	return s, nil
}

func (a *Access) versionFor(attributes records.Attributes) (int, error) {
	if a.version == nil {
		return 0, nil
	}
	text, err := a.version.Render(attributes)
	if err != nil {
		return 0, err
	}
	return parseVersion(text)
}

// parseVersion returns 0 for the latest.
func parseVersion(text string) (int, error) {
	if text == "" || text == "latest" {
		return 0, nil
	}
	return component.ParseCount(text)
}

// ByName reports whether the schema comes from a registry.
func (a *Access) ByName() bool { return a != nil && a.registry != nil }

// SchemaFor implements records.StatingReader.
func (a *Access) SchemaFor(attributes records.Attributes) (*records.Schema, error) {
	if a == nil {
		return nil, nil
	}
	s, err := a.For(attributes)
	if err != nil {
		return nil, err
	}
	return s.described, nil
}

// FixedSchema serves records.FixedSchema.
func (a *Access) FixedSchema() *records.Schema {
	if a == nil || a.fixed == nil {
		return nil
	}
	return a.fixed.described
}

func (a *Access) find(value string, version int) (_ *Schema, err error) {
	from, parse := source{name: value}, datum.Parse // how strict to be is the registry's choice
	numbering, numbered := a.registry.(records.NumberingRegistry)
	switch {
	case strings.TrimSpace(value) == "":
		err = errors.New("the value is empty; set the property, or the attribute that it reads (by default " + attrName + " or " + attrText + ")")
	case numbered:
		from.text, from.id, err = numbering.Version(value, version)
	case a.registry != nil:
		from.text, err = a.registry.SchemaText(value)
	default:
		from, parse = source{text: value}, datum.ParseStrictly
	}
	if err != nil {
		return nil, err
	} else if s, known := a.known.Get(from); known {
		return s, nil
	}
	parsed, err := parse(from.text)
	if err != nil {
		return nil, err
	}
	described := *parsed.Records
	described.Name = strings.Clone(from.name)
	return a.known.Put(source{described.Name, parsed.Text, from.id}, &Schema{parsed, &described, numbered, from.id}, len(from.text)), nil
}
