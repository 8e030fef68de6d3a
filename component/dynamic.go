package component

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"penstock/internal/lang/suggest"
)

// NiFi keeps a component's properties in one flat list. This file relates the names in such a list to a Spec.

// Dynamic returns the Map whose entries NiFi calls dynamic properties, or nil.
func (s *Spec) Dynamic() *Property {
	for i := range s.Properties {
		if p := &s.Properties[i]; p.Map && p.Prefix == "" && p.Fields == nil {
			return p
		}
	}
	return nil
}

// EntryPrefix starts the flat name of an entry of a Map. Those of the Dynamic one can do without.
func (p *Property) EntryPrefix() string { return cmp.Or(p.Prefix, p.Key+":") }

// Place finds what a flat name stands for: a property, or the entry of a Map. A Map with Fields has no flat entries, and is found whole.
func (s *Spec) Place(name string) (p *Property, entry string, err error) {
	dynamic := s.Dynamic()
	for i := range s.Properties {
		if s.NiFi != nil && name != "" && s.NiFi.Names[s.Properties[i].Key] == name {
			return &s.Properties[i], "", nil
		}
	}
	p, err = s.Property(name)
	// Users' names often have dots, and an attribute file.size is not the property File Size.
	if err == nil && (!p.Map || p.Fields != nil) && (dynamic == nil || !strings.Contains(name, ".") || name == p.Name() || slices.Contains(p.OlderKeys, name)) {
		return p, "", nil
	}
	for i := range s.Properties {
		if entry, found := strings.CutPrefix(name, s.Properties[i].EntryPrefix()); found && entry != "" && s.Properties[i].Map && s.Properties[i].Fields == nil {
			return &s.Properties[i], entry, nil
		}
	}
	switch {
	case dynamic != nil && name != "":
		return dynamic, name, nil
	case err == nil:
		return nil, "", fmt.Errorf("is a map; name each entry %sNAME", p.EntryPrefix())
	}
	var names []string
	for i := range s.Properties {
		names = append(names, s.Properties[i].Name())
	}
	return nil, "", fmt.Errorf("%s has no such property; %s", s.Type, suggest.Hint(name, names))
}

// FlatName is the name that Place reads as that property or entry.
func (s *Spec) FlatName(p *Property, entry string) string {
	if entry == "" && s.NiFi != nil {
		return cmp.Or(s.NiFi.Names[p.Key], p.Name())
	} else if entry == "" {
		return p.Name()
	}
	if found, as, _ := s.Place(entry); found == p && as == entry {
		return entry
	}
	return p.EntryPrefix() + entry
}
