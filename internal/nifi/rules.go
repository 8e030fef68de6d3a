package nifi

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/internal/lang/suggest"
)

// UpdateAttribute keeps its rules as XML in annotationData.

const (
	rulesKey  = "rules"
	policyKey = "flowfile_policy"
	// deleteAction is the attribute of an action that deletes.
	deleteAction = "Delete Attributes Expression"
)

type criteria struct {
	XMLName xml.Name `xml:"criteria"`
	Policy  string   `xml:"flowFilePolicy"`
	Rules   []rule   `xml:"rules"`
}

type rule struct {
	Actions    []action    `xml:"actions"`
	Conditions []condition `xml:"conditions"`
	ID         string      `xml:"id"`
	Name       string      `xml:"name"`
}

type action struct {
	Attribute string `xml:"attribute"`
	ID        string `xml:"id"`
	Value     string `xml:"value"`
}

type condition struct {
	Expression string `xml:"expression"`
	ID         string `xml:"id"`
}

func (m *mapping) placeRules() {
	var all criteria
	if _, err := m.spec.Property(rulesKey); err != nil || m.e.Annotation == "" {
		return
	} else if err := xml.Unmarshal([]byte(m.e.Annotation), &all); err != nil || strings.Count(m.e.Annotation, "<") > maxComponents {
		m.values["annotationData"] = m.e.Annotation
		return
	}
	// With no policy, NiFi clones.
	if policy, _ := m.spec.Property(policyKey); len(all.Rules) > 0 && m.values[policyKey] == "" {
		m.values[policyKey] = usual(policy, cmp.Or(all.Policy, "USE_CLONE"))
	}
	names := keys{}
	for _, r := range all.Rules {
		fields, assigned := []component.Setting{}, []component.Setting(nil)
		if len(r.Conditions) > 0 {
			fields = append(fields, component.Setting{Key: "when", Value: strings.Join(each(r.Conditions, func(c condition) string { return c.Expression }), "\n")})
		}
		for _, a := range r.Actions {
			assigned = slices.DeleteFunc(assigned, func(other component.Setting) bool { return other.Key == a.Attribute })
			assigned = append(assigned, component.Setting{Key: a.Attribute, Value: a.Value})
		}
		if at := slices.IndexFunc(assigned, func(a component.Setting) bool { return a.Key == deleteAction }); at >= 0 {
			fields = append(fields, component.Setting{Key: "delete", Value: assigned[at].Value})
			assigned = slices.Delete(assigned, at, at+1)
		}
		if len(assigned) > 0 {
			fields = append(fields, component.Setting{Key: "set", Entries: assigned})
		}
		m.addEntry(rulesKey, component.Setting{Key: names.unique(cmp.Or(r.Name, "rule"), " "), Entries: fields})
	}
}

// annotation is the opposite of placeRules.
func annotation(rules []component.Setting, policy string) string {
	all, ids := criteria{Policy: strings.ToUpper(policy)}, 0
	id := func() string { ids++; return strconv.Itoa(ids) }
	for _, written := range rules {
		r := rule{ID: id(), Name: written.Key}
		for _, field := range written.Entries {
			switch suggest.Fold(field.Key) {
			case "when":
				// NiFi takes one expression for each condition.
				for text := range strings.SplitSeq(strings.ReplaceAll(field.Value, "}\n${", "}\x00${"), "\x00") {
					r.Conditions = append(r.Conditions, condition{text, id()})
				}
			case "delete":
				r.Actions = append(r.Actions, action{deleteAction, id(), field.Value})
			default:
				for _, entry := range field.Entries {
					r.Actions = append(r.Actions, action{entry.Key, id(), entry.Value})
				}
			}
		}
		all.Rules = append(all.Rules, r)
	}
	text, _ := xml.Marshal(all) // it holds only text
	return string(text)
}
