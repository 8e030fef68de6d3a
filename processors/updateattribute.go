package processors

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"penstock/component"
	"penstock/internal/lang/expr"
)

const (
	attrMatchedRule = "UpdateAttribute.matchedRule"
	storeState      = "store_state_locally"
	deleteKey       = "delete_attributes_expression"
)

// UpdateAttribute declares UpdateAttribute.
var UpdateAttribute = &component.Spec{
	Type:       "UpdateAttribute",
	NiFi:       origins["UpdateAttribute"],
	Summary:    "Sets and deletes attributes, always or by rules, and can keep running values.",
	Tags:       []string{"attribute", "rename", "delete", "rule", "state", "counter"},
	Concurrent: true,
	SerialWhen: func(c *component.Config) bool { return c.Text("store_state") == storeState },
	Notes: []string{
		"Every value and condition is computed from the attributes that the FlowFile came with. `uuid` cannot be set or deleted.",
		"```yaml\nattributes: {lane: normal}\nrules:\n  big order:\n    when: ${total:gt(1000)}\n    set: {lane: review, reason: \"total is ${total}\"}\n```",
		conditionNote,
		"With state, the last value set for each name is stored, and `${getStateValue('count'):plus(1)}` reads it. " +
			"State is committed together with the FlowFiles, so after a crash none is counted twice or left out. One that fails leaves it as it was. With state it runs as one task.",
	},
	Properties: []component.Property{
		{Key: "attributes", Kind: component.Expression, Map: true, Help: "The attributes to set, by name."},
		{
			Key: deleteKey, Kind: component.Expression, Check: checkPatternTemplate,
			Help: "A regular expression. Incoming attributes whose whole name matches are deleted, even if they are also set here. The value of a `${}` is matched as plain text.",
		},
		{
			Key: "rules", Kind: component.Expression, Map: true, Help: "The rules, by name, in order. What they set takes the place of the same name in `attributes`.",
			Fields: []component.Property{
				{Key: "when", Kind: component.Expression, Check: checkCondition, Help: "The condition. With none, the rule always matches."},
				{Key: "set", Kind: component.Expression, Map: true, Help: "The attributes to set, by name."},
				{Key: "delete", Kind: component.Expression, Check: checkPatternTemplate, Help: "Takes the place of `" + deleteKey + "`."},
			},
		},
		{
			Key: "flowfile_policy", Kind: component.Choice, Default: "use_original", Choices: []string{"use_original", "use_clone", "first_match"},
			Help: "When several rules match: all apply and the last wins; each gets a clone of the FlowFile; or only the first applies.",
		},
		{Key: "store_state", Kind: component.Choice, Default: "do_not_store_state", Choices: []string{"do_not_store_state|false", storeState + "|true"}, Help: "Whether values are kept from one FlowFile to the next."},
		{Key: "stateful_variables_initial_value", Kind: component.Text, Help: "The state of a name that has not been set yet. Required with state."},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "Every FlowFile."},
		failure("FlowFiles for which an expression cannot be evaluated."),
	},
	Writes:       []component.WrittenAttribute{{Name: attrMatchedRule, Help: "The name of the last rule applied, if any."}},
	NewProcessor: newUpdateAttribute,
}

// update is what is done to a FlowFile.
type update struct {
	set    assignments
	delete *patternTemplate
}

type rule struct {
	name string
	when condition
	update
}

type updateAttribute struct {
	always update
	rules  []rule
	policy string
	state  *runningValues

	setter setter
	// The rest is scratch space.
	matching []*rule
	merged   assignments
	layer    []component.Attribute
	results  []*component.Attributes
}

func readUpdate(config *component.Config, setKey, deleteKey string) (u update, err error) {
	if config.Has(deleteKey) {
		u.delete, _ = newPatternTemplate(config.Template(deleteKey), 0) // checked already
	}
	u.set, err = readAssignments(config, setKey)
	return u, err
}

func newUpdateAttribute(config *component.Config) (_ component.Processor, err error) {
	u := &updateAttribute{policy: config.Text("flowfile_policy")}
	if u.always, err = readUpdate(config, "attributes", deleteKey); err != nil {
		return nil, err
	}
	settable := slices.Clone(u.always.set)
	for _, entry := range config.Entries("rules") {
		fields, r := entry.Value.(*component.Config), rule{name: entry.Name}
		if r.update, err = readUpdate(fields, "set", "delete"); err != nil {
			return nil, component.Invalid("rules", "%s: %w", entry.Name, err)
		}
		if fields.Has("when") {
			r.when, _ = newCondition(fields.Template("when")) // checked already
		}
		u.rules, settable = append(u.rules, r), append(settable, r.set...)
	}
	if config.Text("store_state") == storeState {
		if !config.Has("stateful_variables_initial_value") {
			return nil, component.Invalid("store_state", `needs a stateful_variables_initial_value, such as 0 or ""`)
		}
		u.state = &runningValues{initial: config.Text("stateful_variables_initial_value"), names: settable, values: map[string]string{}}
	}
	return u, nil
}

func (u *updateAttribute) Process(ctx context.Context, s component.Session) error {
	if u.state != nil {
		u.state.load(s)
		defer u.state.store(s)
	}
	return each(u.handle).Process(ctx, s)
}

func (u *updateAttribute) handle(s component.Session, f *component.FlowFile) error {
	scope := expr.Attributes(f)
	if u.state != nil {
		u.state.FlowFile, scope = f, u.state
	}
	if err := u.match(scope); err != nil {
		return err
	}
	// Every result is worked out before the FlowFile or the state changes, as any may fail.
	u.layer, u.results = u.layer[:0], u.results[:0]
	for rules := u.matching; len(rules) > 0 || len(u.results) == 0; {
		count := len(rules)
		if u.policy == "use_clone" {
			count = min(count, 1)
		}
		result, err := u.apply(rules[:count], f, scope)
		if err != nil {
			return err
		}
		u.results, rules = append(u.results, result), rules[count:]
	}
	if u.state != nil {
		u.state.remember(u.layer)
	}
	for i, result := range u.results {
		sent := f
		if i+1 < len(u.results) {
			sent = clone(s, f)
		}
		sent.Attributes = result
		s.Transfer(sent, component.Success)
	}
	return nil
}

func (u *updateAttribute) match(scope expr.Attributes) error {
	u.matching = u.matching[:0]
	for i := range u.rules {
		holds, err := u.rules[i].when.holds(scope)
		if err != nil {
			return fmt.Errorf("rule %s: %w", u.rules[i].name, err)
		}
		if holds {
			if u.matching = append(u.matching, &u.rules[i]); u.policy == "first_match" {
				break
			}
		}
	}
	return nil
}

// apply returns f's attributes as rules would leave them, and adds those that it sets to u.layer.
func (u *updateAttribute) apply(rules []*rule, f *component.FlowFile, scope expr.Attributes) (*component.Attributes, error) {
	chosen := u.merge(rules)
	layer, err := chosen.set.render(u.layer, scope)
	if err != nil {
		return nil, err
	}
	if len(rules) > 0 {
		layer = append(layer, component.Attribute{Name: attrMatchedRule, Value: rules[len(rules)-1].name})
	}
	result := component.FlowFile{Attributes: f.Attributes}
	u.setter.set(&result, layer[len(u.layer):]...)
	if u.layer = layer; chosen.delete == nil {
		return result.Attributes, nil
	}
	names, err := chosen.delete.render(scope)
	kept := result.Attributes.Without(func(a component.Attribute) (matches bool) {
		if err == nil {
			matches, err = names.Matches(a.Name)
		}
		if matches {
			_, matches = f.Attributes.Lookup(a.Name)
		}
		return matches
	})
	return kept, err
}

// merge lets each rule override what came before, so that an overridden value is never evaluated.
func (u *updateAttribute) merge(rules []*rule) update {
	if len(rules) == 0 {
		return u.always
	}
	merged := update{set: append(u.merged[:0], u.always.set...), delete: u.always.delete}
	for _, r := range rules {
		for _, a := range r.set {
			merged.set = append(slices.DeleteFunc(merged.set, func(earlier assignment) bool { return earlier.name == a.name }), a)
		}
		merged.delete = cmp.Or(r.delete, merged.delete)
	}
	u.merged = merged.set
	return merged
}

// runningValues is the state, as expressions see it beside a FlowFile's attributes.
type runningValues struct {
	*component.FlowFile
	initial string
	names   assignments
	values  map[string]string
	changed map[string]bool
}

func (r *runningValues) StateValue(name string) (string, bool) {
	value, known := r.values[name]
	return value, known
}

func (r *runningValues) load(s component.Session) {
	r.changed = map[string]bool{}
	for _, a := range r.names {
		r.values[a.name] = r.initial
		if stored := s.State(a.name); len(stored) > 0 {
			r.values[a.name] = string(stored[1:])
		}
	}
}

func (r *runningValues) remember(layer []component.Attribute) {
	for _, a := range layer {
		if old, kept := r.values[a.Name]; kept && old != a.Value {
			r.values[a.Name], r.changed[a.Name] = a.Value, true
		}
	}
}

// store puts a mark before each value, so that an empty one differs from none.
func (r *runningValues) store(s component.Session) {
	for name := range r.changed {
		s.SetState(name, []byte("="+r.values[name]))
	}
}
