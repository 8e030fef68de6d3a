// Package form shows a component's settings as NiFi's flat list of properties, and writes such a list back.
package form

import (
	"regexp"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/lang/suggest"
	"penstock/internal/nifi"
)

// Mask stands for a sensitive value. Sent back, it keeps the value.
const Mask = "********"

// Service is a service that a property could name.
type Service struct{ UUID, Key, Name, Role string }

// Form is the settings of one component.
type Form struct {
	Spec     *component.Spec
	Settings []component.Setting
	// Services are those in its scope.
	Services []Service
	// Plain says that the settings which Spec does not declare are known to hold no secret.
	Plain bool
}

// field is a property, or an entry of a Map, with its value as written. One that is not declared has no Property.
type field struct {
	*component.Property
	name, entry string
	text        *string
}

func (f *Form) index(p *component.Property) int {
	return slices.IndexFunc(f.Settings, func(setting component.Setting) bool {
		found, _ := f.Spec.Property(setting.Key)
		return found == p
	})
}

func (f *Form) fields() (fields []field) {
	written, strays := map[*component.Property]component.Setting{}, []field{}
	for _, setting := range f.Settings {
		if p, err := f.Spec.Property(setting.Key); err == nil {
			written[p] = setting
		} else {
			strays = append(strays, field{name: setting.Key, text: whole(setting)})
		}
	}
	for i := range f.Spec.Properties {
		p := &f.Spec.Properties[i]
		switch setting, set := written[p]; {
		case p.Map && p.Fields == nil:
			for _, entry := range setting.Entries {
				fields = append(fields, field{p, f.Spec.FlatName(p, entry.Key), entry.Key, whole(entry)})
			}
		case set:
			fields = append(fields, field{p, f.Spec.FlatName(p, ""), "", whole(setting)})
		default:
			fields = append(fields, field{p, f.Spec.FlatName(p, ""), "", nil})
		}
	}
	return append(fields, strays...)
}

func whole(setting component.Setting) *string {
	if setting.Entries != nil {
		return new(string(nestedJSON(setting.Entries)))
	}
	return &setting.Value
}

const storedPrefix = "#{stored:"

// oneParameter is a value that holds no secret itself.
var oneParameter = regexp.MustCompile(`^(?:Bearer |Basic )?#\{[^{}]*\}$`)

func isStored(text *string) bool {
	return text != nil && strings.HasPrefix(*text, storedPrefix) && oneParameter.MatchString(*text)
}

// sensitive takes an undeclared setting to be so, as it may be a password with a slip in its key.
func (f *Form) sensitive(x field) bool {
	return isStored(x.text) || x.Property == nil && !f.Plain || x.Property != nil && x.Sensitive || x.text != nil && nifi.IsCredential(x.Property, x.entry, *x.text)
}

// shown is the value that a client sees.
func (f *Form) shown(x field) *string {
	switch {
	case x.text == nil && x.Default != "":
		return new(nifiSpelling(f.Spec, x.Property, x.Default))
	case x.text == nil:
		return nil
	case isStored(x.text) || f.sensitive(x) && *x.text != "" && !oneParameter.MatchString(*x.text):
		return new(Mask)
	case x.Property == nil:
		return new(nifi.Masked(*x.text))
	}
	if i := slices.IndexFunc(f.Services, func(s Service) bool { return s.Key == *x.text }); x.Kind == component.Service && i >= 0 {
		return &f.Services[i].UUID
	}
	return new(nifi.Masked(nifiSpelling(f.Spec, x.Property, *x.text)))
}

func choices(p *component.Property) []string {
	if p.Kind == component.Bool {
		return []string{"true", "false"}
	}
	return p.Choices
}

func usualSpelling(p *component.Property, text string) string {
	for _, choice := range choices(p) {
		if slices.Contains(strings.Split(suggest.Fold(choice), "|"), suggest.Fold(text)) {
			name, _, _ := strings.Cut(choice, "|")
			return name
		}
	}
	return text
}

// nifiSpelling is the one that NiFi's clients compare a choice with.
func nifiSpelling(spec *component.Spec, p *component.Property, text string) string {
	if text = usualSpelling(p, text); spec.NiFi != nil {
		for _, spelt := range spec.NiFi.Spellings[p.Key] {
			if usualSpelling(p, spelt) == text {
				return spelt
			}
		}
	}
	return text
}

// Values lists every property with its value or default, and every entry of a Map.
func (f *Form) Values() Values {
	values := Values{}
	for _, x := range f.fields() {
		values = append(values, Value{x.name, f.shown(x)})
	}
	return values
}

// Text returns the value or default of the property that has a key.
func (f *Form) Text(key string) string {
	for _, x := range f.fields() {
		if x.Property != nil && x.Key == key && f.shown(x) != nil {
			return *f.shown(x)
		}
	}
	return ""
}

// SensitiveEntries names the entries of Maps whose values are secret.
func (f *Form) SensitiveEntries() []string {
	names := []string{}
	for _, x := range f.fields() {
		if x.entry != "" && f.sensitive(x) {
			names = append(names, x.name)
		}
	}
	return names
}

// ServiceNames lists what is written in the properties that name a service.
func (f *Form) ServiceNames() (names []string) {
	for _, x := range f.fields() {
		if x.Property != nil && x.Kind == component.Service && x.text != nil {
			names = append(names, *x.text)
		}
	}
	return names
}

// Blamed returns the name of the property that a validation message starts with, or "".
func (f *Form) Blamed(message string) (name string) {
	for _, x := range f.fields() {
		switch {
		case x.Property == nil && strings.HasPrefix(message, x.name+": "),
			x.entry != "" && (strings.HasPrefix(message, x.Key+"."+x.entry+": ") || strings.HasPrefix(message, x.entry+": ")):
			return x.name
		case x.Property != nil && x.entry == "" && (strings.HasPrefix(message, x.Key+": ") || strings.HasPrefix(message, x.Key+".")):
			name = x.name
		}
	}
	return name
}
