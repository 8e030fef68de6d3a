package form

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"penstock/component"
	"penstock/component/origin"
	"penstock/internal/lang/units"
	"penstock/internal/nifi"
)

// Patch is a change of properties. Those that it does not name stay as they are.
type Patch struct {
	Values Values
	// Sensitive names entries of Maps that are to be kept secret.
	Sensitive []string
	// Order names entries of Maps in the order that they are to have, before any others.
	Order []string
	// Store keeps a secret outside the flow, and returns its key.
	Store func(string) string
}

// Apply changes Settings. A value that is sent back as it was shown changes nothing.
func (f *Form) Apply(patch Patch) error {
	present := map[string]field{}
	for _, x := range f.fields() {
		present[x.name] = x
	}
	for _, value := range patch.Values {
		if err := f.apply(patch, present, value); err != nil {
			return fmt.Errorf("property %q: %w", value.Name, err)
		}
	}
	for _, name := range slices.Backward(patch.Order) {
		if p, entry, _ := f.Spec.Place(name); entry != "" && f.index(p) >= 0 {
			entries := f.Settings[f.index(p)].Entries
			if i := entryIndex(entries, entry); i > 0 {
				moved := entries[i]
				copy(entries[1:], entries[:i])
				entries[0] = moved
			}
		}
	}
	return nil
}

// Set changes the property that has a key, if text is not nil. Empty text resets it.
func (f *Form) Set(key string, text *string) error {
	if text == nil {
		return nil
	} else if *text == "" {
		text = nil
	}
	return f.Apply(Patch{Values: Values{{key, text}}})
}

func (f *Form) apply(patch Patch, present map[string]field, value Value) error {
	x, found := present[value.Name]
	if !found {
		p, entry, err := f.Spec.Place(value.Name)
		if absent := f.absent(value.Name); absent != nil && (err != nil || entry != "") {
			return checkAbsent(absent, value.Text)
		} else if err != nil && value.Text == nil {
			return nil
		} else if err != nil {
			return err
		}
		if x, found = present[f.Spec.FlatName(p, entry)]; !found {
			x = field{Property: p, entry: entry}
		}
	}
	if value.Text == nil {
		f.remove(x)
		return nil
	}
	return f.change(patch, x, value)
}

func (f *Form) change(patch Patch, x field, value Value) (err error) {
	text, shown := *value.Text, f.shown(x)
	if shown != nil && *shown == text && !slices.Contains(patch.Sensitive, value.Name) {
		return nil
	} else if text != Mask {
		if text, err = Unmasked(text, *cmp.Or(x.text, new(""))); err != nil {
			return err
		}
	}
	secret := f.sensitive(x) || slices.Contains(patch.Sensitive, value.Name) || nifi.IsCredential(x.Property, x.entry, text)
	if x.Property != nil {
		text = usualSpelling(x.Property, text)
	}
	switch {
	case shown != nil && (*shown == text || x.Property != nil && usualSpelling(x.Property, *shown) == text) && secret == f.sensitive(x):
	case x.Property == nil:
		return fmt.Errorf("%s has no such property; it can only be removed", f.Spec.Type)
	case secret && text == Mask && x.text != nil:
	case secret:
		return f.putSecret(x, text, patch.Store)
	case x.Fields != nil && text != "":
		entries, err := parseNested([]byte(text), 1)
		f.put(x, component.Setting{Entries: entries})
		return err
	case isDefault(x.Property, text),
		text == "" && x.entry == "" && x.Kind != component.Text && x.Kind != component.Expression, x.Fields != nil:
		f.remove(x)
	case x.Kind == component.Service:
		return f.putService(x, text)
	case x.TakesSecrets:
		f.put(x, component.Setting{Value: sealed(text, patch.Store)})
	default:
		f.put(x, component.Setting{Value: text})
	}
	return nil
}

// absent finds a property that only NiFi has, which must not pass for a name of the user's own.
func (f *Form) absent(name string) *origin.Absent {
	if f.Spec.NiFi == nil {
		return nil
	}
	return f.Spec.NiFi.Absent(name)
}

func checkAbsent(absent *origin.Absent, text *string) error {
	switch {
	case text == nil || absent.Harmless(*text):
		return nil
	case len(absent.Values) > 0:
		return fmt.Errorf("can only be %q in Penstock", absent.Values[0])
	}
	return errors.New("is one of NiFi's that Penstock does not have")
}

func isDefault(p *component.Property, text string) bool {
	if p.Map || p.Default == "" {
		return false
	}
	if length, err := units.ParseDuration(text); err == nil && p.Kind == component.Duration {
		usual, _ := units.ParseDuration(p.Default)
		return length == usual
	}
	return usualSpelling(p, text) == usualSpelling(p, p.Default)
}

var (
	anyParameter = regexp.MustCompile(`#\{[^{}]*\}`)
	uuid         = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

func (f *Form) putSecret(x field, text string, store func(string) string) error {
	switch {
	case !x.Sensitive && !x.TakesSecrets:
		return errors.New("cannot be sensitive, as its value would show in attributes or content")
	case text == Mask:
		return errors.New("has no value for the mask to stand for; send the value itself")
	case text == "" || oneParameter.MatchString(text):
	case anyParameter.MatchString(text) || x.Kind == component.Expression && strings.Contains(text, "${"):
		if x.Sensitive || !f.sensitive(x) { // else a secret entry becomes an ordinary one
			return errors.New("is sensitive, so it is either plain text or one #{parameter}; put the whole value in a sensitive parameter")
		}
		text = sealed(text, store)
	default:
		text = storedPrefix + store(text) + "}"
	}
	f.put(x, component.Setting{Value: text})
	return nil
}

func (f *Form) putService(x field, text string) error {
	if i := slices.IndexFunc(f.Services, func(s Service) bool { return s.UUID == text }); i >= 0 {
		text = f.Services[i].Key
	} else if uuid.MatchString(text) {
		return fmt.Errorf("there is no service %s in this group or those around it", text)
	}
	f.put(x, component.Setting{Value: text})
	return nil
}

func entryIndex(entries []component.Setting, name string) int {
	return slices.IndexFunc(entries, func(entry component.Setting) bool { return entry.Key == name })
}

func (f *Form) put(x field, to component.Setting) {
	i := f.index(x.Property)
	if i < 0 {
		i, f.Settings = len(f.Settings), append(f.Settings, component.Setting{Key: x.Key})
	}
	at := &f.Settings[i]
	if x.entry != "" {
		if at.Value, i = "", entryIndex(at.Entries, x.entry); i < 0 {
			i, at.Entries = len(at.Entries), append(at.Entries, component.Setting{Key: x.entry})
		}
		at = &at.Entries[i]
	}
	at.Value, at.Entries = to.Value, to.Entries
}

func (f *Form) remove(x field) {
	i := entryIndex(f.Settings, x.name)
	if x.Property != nil {
		i = f.index(x.Property)
	}
	if i < 0 {
		return
	}
	if at := &f.Settings[i]; x.entry != "" {
		if at.Entries = slices.DeleteFunc(at.Entries, func(entry component.Setting) bool { return entry.Key == x.entry }); len(at.Entries) > 0 {
			return
		}
	}
	f.Settings = slices.Delete(f.Settings, i, i+1)
}

// IsDefault reports whether one of Values says nothing that its type does not.
func (f *Form) IsDefault(value Value) bool {
	p, _, err := f.Spec.Place(value.Name)
	return value.Text == nil || err == nil && isDefault(p, *value.Text)
}
