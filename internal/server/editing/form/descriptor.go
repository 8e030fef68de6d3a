package form

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"penstock/component"
)

// Declaration is what NiFi's two kinds of property descriptor share, and what a generated form needs beyond them.
type Declaration struct {
	Name         string `json:"name"`
	DisplayName  string `json:"displayName"`
	Description  string `json:"description"`
	DefaultValue string `json:"defaultValue,omitempty"`
	Required     bool   `json:"required"`
	Sensitive    bool   `json:"sensitive"`
	Dynamic      bool   `json:"dynamic"`
	// Scope says whether the value may have expressions.
	Scope string `json:"expressionLanguageScope"`

	Key  string         `json:"key"`
	Kind component.Kind `json:"kind"`
	Role string         `json:"role,omitempty"`
	// TakesSecrets says that the value may use sensitive parameters, and that an entry may be made sensitive.
	TakesSecrets bool `json:"takesSecrets,omitempty"`
	// Map is the key of the Map that this is, or is the Entry of. Prefix starts the flat name of any entry.
	Map    string        `json:"map,omitempty"`
	Entry  string        `json:"entry,omitempty"`
	Prefix string        `json:"prefix,omitempty"`
	Routes bool          `json:"routes,omitempty"`
	Fields []Declaration `json:"fields,omitempty"`
}

// Choice is an allowable value.
type Choice struct {
	DisplayName string `json:"displayName"`
	Value       string `json:"value"`
}

// Definition describes a property of a type.
type Definition struct {
	Declaration
	AllowableValues []Choice `json:"allowableValues,omitempty"`
}

// Descriptor describes a property of a component.
type Descriptor struct {
	Declaration
	AllowableValues []Allowable `json:"allowableValues,omitzero"`
	SupportsEL      bool        `json:"supportsEl"`
	Identifies      string      `json:"identifiesControllerService,omitempty"`
	Stamp           string      `json:"secretStamp,omitempty"`
}

// Stamp tells stored secrets apart, which all show as the Mask. It is made from the random key, and not from the value.
func Stamp(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:8])
}

// Allowable wraps a Choice as NiFi does.
type Allowable struct {
	Choice  Choice `json:"allowableValue"`
	CanRead bool   `json:"canRead"`
}

func declare(spec *component.Spec, p *component.Property) Declaration {
	name := spec.FlatName(p, "")
	d := Declaration{
		Name: name, DisplayName: name, Description: p.Help, DefaultValue: nifiSpelling(spec, p, p.Default), Required: p.Required, Sensitive: p.Sensitive,
		Scope: "NONE", Key: p.Key, Kind: p.Kind, Role: p.Role, TakesSecrets: p.TakesSecrets, Routes: p.Routes,
	}
	if p.Kind == component.Expression {
		d.Scope = "FLOWFILE_ATTRIBUTES"
	}
	if p.Map && p.Fields == nil {
		d.Map, d.Prefix = p.Key, p.EntryPrefix()
	}
	for i := range p.Fields {
		d.Fields = append(d.Fields, declare(spec, &p.Fields[i]))
	}
	return d
}

func allowed(spec *component.Spec, p *component.Property) (all []Choice) {
	for _, choice := range choices(p) {
		name, _, _ := strings.Cut(choice, "|")
		all = append(all, Choice{strings.ReplaceAll(name, "_", " "), nifiSpelling(spec, p, name)})
	}
	return all
}

// Definitions describes the properties of a type by name, but for its Maps.
func Definitions(spec *component.Spec) map[string]Definition {
	all := map[string]Definition{}
	for _, x := range (&Form{Spec: spec}).fields() {
		all[x.name] = Definition{declare(spec, x.Property), allowed(spec, x.Property)}
	}
	return all
}

// Maps describes the properties whose entries the user names.
func Maps(spec *component.Spec) []Declaration {
	all := []Declaration{}
	for i := range spec.Properties {
		if d := declare(spec, &spec.Properties[i]); d.Map != "" {
			d.Dynamic = &spec.Properties[i] == spec.Dynamic()
			all = append(all, d)
		}
	}
	return all
}

// Descriptors describes each of Values by its name.
func (f *Form) Descriptors() map[string]Descriptor {
	all := map[string]Descriptor{}
	for _, x := range f.fields() {
		all[x.name] = f.describe(x)
	}
	return all
}

// Descriptor describes the property that a name has, or would have.
func (f *Form) Descriptor(name string) (Descriptor, error) {
	p, entry, err := f.Spec.Place(name)
	if err != nil {
		return Descriptor{}, err
	}
	if present, found := f.Descriptors()[f.Spec.FlatName(p, entry)]; found {
		return present, nil
	}
	return f.describe(field{Property: p, name: name, entry: entry}), nil
}

func (f *Form) describe(x field) Descriptor {
	if x.Property == nil {
		return Descriptor{Declaration: Declaration{Name: x.name, DisplayName: x.name, Key: x.name, Kind: component.Text, Scope: "NONE", Dynamic: true, Sensitive: f.sensitive(x)}}
	}
	d := Descriptor{Declaration: declare(f.Spec, x.Property), SupportsEL: x.Kind == component.Expression, Identifies: x.Role}
	if d.Sensitive = f.sensitive(x); x.entry != "" {
		d.Name, d.DisplayName, d.Entry, d.Dynamic, d.Required = x.name, x.name, x.entry, true, false
	}
	if isStored(x.text) {
		d.Stamp = Stamp(*x.text)
	}
	for _, choice := range allowed(f.Spec, x.Property) {
		d.AllowableValues = append(d.AllowableValues, Allowable{choice, true})
	}
	if x.Kind == component.Service {
		d.AllowableValues = []Allowable{}
		for _, service := range f.Services {
			if service.Role == x.Role {
				d.AllowableValues = append(d.AllowableValues, Allowable{Choice{service.Name, service.UUID}, true})
			}
		}
	}
	return d
}
