package nifi

import (
	"cmp"
	"slices"
	"strings"

	"penstock/component"
	"penstock/component/origin"
	"penstock/internal/credential"
	"penstock/internal/flow"
)

// mask stands for a password inside an exported value.
const mask = "********"

func redacted(value string) string {
	return credential.Replace(value, func(string) string { return mask })
}

// exported is one component's properties on their way to NiFi.
type exported struct {
	*frame
	e       *extension
	spec    *component.Spec
	subject string
}

// extension also returns the Spec, which for a placeholder declares nothing.
func (f *frame) extension(c *flow.Component, kind string) (*extension, *component.Spec) {
	e := &extension{item: f.item(c, kind), Type: c.Type, Bundle: current, Properties: properties{}, Descriptors: map[string]descriptor{}, Bulletins: "WARN"}
	spec, err := f.registry.Lookup(c.Type)
	if err != nil || c.Unsupported != "" {
		spec = &component.Spec{Type: c.Type}
	}
	if e.Bundle.Artifact = "unknown"; spec.NiFi != nil {
		e.Type, e.Bundle.Artifact = spec.NiFi.Class, spec.NiFi.Bundle
	} else if !strings.Contains(c.Type, ".") {
		f.report.add(NoCounterpart, f.path+c.Key, "%s", c.Type)
	}
	x := &exported{f, e, spec, f.path + c.Key}
	given := map[*component.Property]bool{}
	for _, s := range c.Properties {
		p, _ := spec.Property(s.Key)
		switch given[p] = true; {
		case p == nil:
			x.put(&component.Property{Key: s.Key, Sensitive: credential.Named(s.Key)}, s.Key, s.Value)
		case p.Key == rulesKey:
			e.Annotation = annotation(s.Entries, strings.ReplaceAll(setting(c.Properties, spec, policyKey), " ", "_"))
		case p.Map:
			for _, entry := range s.Entries {
				x.put(p, x.entryName(p, entry.Key), entry.Value)
			}
		default:
			x.put(p, "", s.Value)
		}
	}
	x.stateDefaults(given)
	x.reportRefusals(c)
	return e, spec
}

func (x *exported) reportRefusals(c *flow.Component) {
	values := origin.Values{}
	for i := range x.spec.Properties {
		p := &x.spec.Properties[i]
		values[p.Key] = usual(p, setting(c.Properties, x.spec, p.Key))
	}
	for _, refusal := range originOf(x.spec).Refusals {
		if refusal.Applies(values) {
			x.report.add(NotHonoured, x.subject, "%s", refusal.Text)
		}
	}
}

// entryName is Spec.FlatName, but for a name that NiFi would not confuse with a property.
func (x *exported) entryName(p *component.Property, entry string) string {
	if found, as := locate(x.spec, entry); found == p && as == entry && originOf(x.spec).Absent(entry) == nil {
		return entry
	}
	return p.EntryPrefix() + entry
}

// stateDefaults writes Penstock's defaults where NiFi has others.
func (x *exported) stateDefaults(given map[*component.Property]bool) {
	o := originOf(x.spec)
	for i := range x.spec.Properties {
		p := &x.spec.Properties[i]
		theirs, differs := o.Defaults[p.Key]
		_, yields := o.Yielding[p.Key]
		switch own := slices.Contains(o.Own, p.Key); {
		case given[p] || differs && same(p, theirs, p.Default):
		case differs && (own && p.Kind == component.Choice || !own && p.Default == "" && theirs != ""):
			x.report.add(Differs, x.subject, "NiFi's %s works as with %s: %s.", x.spec.Type, p.Key, theirs)
		case !own && p.Default != "" && (differs || yields):
			x.put(p, "", p.Default)
		}
	}
	// NiFi does not conclude a strategy from the properties beside it.
	for _, implied := range o.Implied {
		p, _ := x.spec.Property(implied.Key)
		if cause, _ := x.spec.Property(implied.By); !given[p] && (implied.By == "" || given[cause]) {
			given[p] = true
			x.put(p, "", implied.Value)
			x.e.Own.Implied = append(x.e.Own.Implied, p.Key)
		}
	}
}

// put writes a property, or with a name an entry of it.
func (x *exported) put(p *component.Property, name, value string) {
	o, list := originOf(x.spec), &x.e.Properties
	onlyOurs := slices.Contains(o.Own, p.Key)
	switch {
	case p.Key == policyKey:
		if x.e.Own.Properties.add(p.Key, value); usual(p, value) == "first_match" {
			x.report.add(NotHonoured, x.subject, "NiFi has no policy first_match.")
		}
		return
	case onlyOurs:
		if list, name = &x.e.Own.Properties, cmp.Or(name, p.Key); p.Map && !strings.HasPrefix(name, p.EntryPrefix()) {
			name = p.EntryPrefix() + name
		}
		if !same(p, value, cmp.Or(o.Defaults[p.Key], p.Default)) {
			x.report.add(NotHonoured, x.subject, "NiFi's %s has no %s.", x.spec.Type, p.Key)
		}
	case name == "":
		name = cmp.Or(o.Names[p.Key], p.Name())
	}
	if spellings := o.Spellings[p.Key]; p.Kind == component.Choice && !onlyOurs {
		if value = inNiFi(x.spec, p.Key, usual(p, value)); spellings != nil && !slices.Contains(spellings, value) && credential.Constant(value) {
			x.report.add(NotHonoured, x.subject, "NiFi's %s has no %s %s.", x.spec.Type, p.Key, value)
		}
	}
	id := ""
	if p.Kind == component.Service || p.Kind == "" {
		id = x.serviceID(value)
	}
	safe, address := value, isAddress(p, value)
	if credential.CanHold(p) {
		safe = redacted(value)
	}
	if strings.Contains(safe, "://") {
		safe = storedReference.ReplaceAllLiteralString(safe, mask)
	}
	parameter := secretParameter(name, value)
	if parameter != "" && (p.Sensitive || p.TakesSecrets) {
		x.passwords[parameter] = x.passwords[parameter] || p.Sensitive
	}
	// A password may be half written out, and half a parameter.
	written := p.Sensitive && !address && (len(referenced(value)) == 0 || credential.Named(name) && !flow.OnlyReferences(value))
	if strings.Contains(safe, "#{"+flow.StoredPrefix) || (written || p.Map && credential.IsEntry(p, name, value)) && value != "" {
		safe = mask
	}
	if safe != value {
		x.report.add(ToSupply, x.subject, "%s: its secret is not exported.", name)
	}
	if !onlyOurs {
		sensitive := p.Sensitive && !takesAddress(p)
		x.e.Descriptors[name] = descriptor{Name: name, Service: id != "", Sensitive: sensitive}
		for _, parameter := range referenced(safe) {
			x.uses[use{parameter, sensitive}] = true
		}
	}
	if safe != mask || !p.Sensitive {
		*list = append(*list, property{name, cmp.Or(id, safe)})
	} else {
		x.e.Own.Properties.add(name, mask)
	}
}

// withholdPasswords takes the value from each plain parameter that is named or used as a password, also through another.
func (x *exporter) withholdPasswords() {
	for again := true; again; {
		again = false
		for _, c := range x.Contexts {
			for _, p := range c.Parameters {
				sensitive, used := x.passwords[p.Name]
				if p.Value == nil || *p.Value == "" || !used && !credential.Is(p.Name, *p.Value) {
					continue
				}
				for _, name := range referenced(*p.Value) {
					x.passwords[name], again = x.passwords[name] || sensitive, true
				}
				// NiFi lets a sensitive property use only a sensitive parameter.
				p.Value, p.Sensitive = nil, sensitive
			}
		}
	}
}

// use is a reference to a parameter, in a property that NiFi holds to be sensitive or not.
type use struct {
	parameter string
	sensitive bool
}

// matchSensitivity meets NiFi's rule that a parameter is sensitive exactly if the properties that use it are.
func (x *exporter) matchSensitivity(p *parameter) {
	switch inPlain, inSensitive := x.uses[use{p.Name, false}], x.uses[use{p.Name, true}]; {
	case inPlain && inSensitive:
		x.report.add(NotHonoured, p.Name, "In NiFi one parameter cannot serve both a sensitive property and a plain one.")
	case inSensitive && !p.Sensitive:
		p.Value, p.Sensitive = nil, true
	case inPlain && p.Sensitive:
		p.Sensitive, p.Own = false, cmp.Or(p.Own, &own{Secret: true})
		x.report.add(Differs, p.Name, "NiFi allows only a plain parameter where this secret is used, so it will show the value.")
	}
}

func (x *exporter) reportUndeclared() {
	var names []string
	for u := range x.uses {
		if !slices.ContainsFunc(x.Contexts, func(c context) bool {
			return slices.ContainsFunc(c.Parameters, func(p *parameter) bool { return p.Name == u.parameter })
		}) {
			names = append(names, u.parameter)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		x.report.add(ToSupply, name, "A parameter that the flow does not declare. NiFi needs it in the group's parameter context.")
	}
}
