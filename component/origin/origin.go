// Package origin declares how a component type relates to the one in NiFi that it stands for.
// Import and export need only what the keys, older keys and choices of its Spec do not say.
package origin

import (
	"slices"
	"strings"

	"penstock/internal/lang/suggest"
)

// Origin is the NiFi side of a component type.
type Origin struct {
	Class, Bundle string
	// OlderTypes are other names of the class, without their packages.
	OlderTypes []string
	// Defaults has NiFi's, by key, where they differ and an imported flow keeps them.
	Defaults map[string]string
	// Yielding has, by key, the values that give way to Penstock's default.
	Yielding map[string][]string
	// Adjustments change the properties of an imported component, in this order.
	Adjustments []func(Values)
	// Differences are what a user of NiFi's component will notice.
	Differences []string
	// Own has the keys and relationships that NiFi lacks.
	Own []string
	// Names has NiFi's name for a key, where that is not the key in capitals.
	Names map[string]string
	// Spellings has NiFi's spellings of the choices of a key, and under "" those of relationships.
	Spellings map[string][]string
	// Borrowers has, for a relationship of Penstock's own, the one of NiFi's whose route it takes.
	Borrowers map[string]string
	// Looping has the relationships that, with no route, do what NiFi's do with one back to the processor.
	Looping []string
	// Implied has what Penstock concludes and NiFi must be told. For each key the first that applies counts.
	Implied []Implication
	// Refusals are what NiFi 2 would not run.
	Refusals []Refusal

	absent map[string]*Absent
}

// Absent is a property that only NiFi has.
type Absent struct {
	Name string
	// Tuning says that no value of it changes a result.
	Tuning bool
	// Values are those at which NiFi does as Penstock does.
	Values []string
}

// Implication is the Value of a Key that is not set, if By is. An empty By always applies.
type Implication struct{ Key, Value, By string }

// Refusal is a sentence for the report of an export, and when it Applies.
type Refusal struct {
	Applies func(Values) bool
	Text    string
}

// Values has the properties of a component by key, and the absent ones by their first name.
// Defaults are filled in, and a choice has its usual spelling.
type Values map[string]string

// Withheld is the value of a secret that NiFi has but does not export.
const Withheld = "enc{}"

// Rule is one statement about an Origin.
type Rule func(*Origin)

// Of declares the class, after "org.apache.nifi.", and the artifact of its bundle.
func Of(class, bundle string, rules ...Rule) *Origin {
	o := &Origin{
		Class: "org.apache.nifi." + class, Bundle: bundle, Defaults: map[string]string{}, Yielding: map[string][]string{},
		Names: map[string]string{}, Spellings: map[string][]string{}, Borrowers: map[string]string{}, absent: map[string]*Absent{},
	}
	All(rules...)(o)
	return o
}

// All joins rules that several types share.
func All(rules ...Rule) Rule {
	return func(o *Origin) {
		for _, rule := range rules {
			rule(o)
		}
	}
}

// Absent finds a property that only NiFi has, by any of its names, or returns nil.
func (o *Origin) Absent(name string) *Absent { return o.absent[suggest.Fold(name)] }

// Harmless reports whether leaving the property out changes no result.
func (a *Absent) Harmless(value string) bool {
	return a.Tuning || value == "" || slices.ContainsFunc(a.Values, func(v string) bool { return suggest.Fold(v) == suggest.Fold(value) })
}

func (o *Origin) lacks(names string, a Absent) {
	a.Name, _, _ = strings.Cut(names, "|")
	for name := range strings.SplitSeq(names, "|") {
		o.absent[suggest.Fold(name)] = &a
	}
}

// Tuning names absent properties that change no result. Older names follow a bar.
func Tuning(properties ...string) Rule {
	return func(o *Origin) {
		for _, names := range properties {
			o.lacks(names, Absent{Tuning: true})
		}
	}
}

// Fixed names an absent property, and the values that can be honoured. With none, it must not be set.
func Fixed(names string, values ...string) Rule {
	return func(o *Origin) { o.lacks(names, Absent{Values: values}) }
}

// Default is what an imported component gets if the key is not set.
func Default(key, value string) Rule { return func(o *Origin) { o.Defaults[key] = value } }

// Yields names values, usually NiFi's default, for which Penstock's default stands.
func Yields(key string, values ...string) Rule { return func(o *Origin) { o.Yielding[key] = values } }

// Adjust is for what no other rule can say.
func Adjust(change func(Values)) Rule {
	return func(o *Origin) { o.Adjustments = append(o.Adjustments, change) }
}

// Is reports whether a key has one of the values, or with none, any. One that a parameter decides may have.
func (v Values) Is(key string, values ...string) bool {
	value := v[key]
	return value != "" && (len(values) == 0 || slices.Contains(values, value) || strings.Contains(value, "#{"))
}

// Drop removes keys.
func (v Values) Drop(keys ...string) {
	for _, key := range keys {
		delete(v, key)
	}
}

// UsedIf drops keys, which have bars between them, that NiFi ignores unless the other key Is one of the values.
func UsedIf(keys, other string, values ...string) Rule {
	return Adjust(func(v Values) {
		if !v.Is(other, values...) {
			v.Drop(strings.Split(keys, "|")...)
		}
	})
}

// UnusedIf is the opposite of UsedIf.
func UnusedIf(keys, other string, values ...string) Rule {
	return Adjust(func(v Values) {
		if v.Is(other, values...) && (len(values) == 0 || !strings.Contains(v[other], "#{")) {
			v.Drop(strings.Split(keys, "|")...)
		}
	})
}

// Password says that the key must be supplied if its companion, such as a user's name, is set.
func Password(key, companion string) Rule {
	return All(UsedIf(key, companion), Adjust(func(v Values) {
		if v.Is(companion) && !v.Is(key) {
			v[key] = Withheld
		}
	}))
}

// Differs adds a sentence to the report of an import.
func Differs(text string) Rule {
	return func(o *Origin) { o.Differences = append(o.Differences, text) }
}

// Own names keys and relationships that NiFi lacks.
func Own(names ...string) Rule { return func(o *Origin) { o.Own = append(o.Own, names...) } }

// Borrows routes a relationship of Penstock's own as one of NiFi's is routed.
func Borrows(own, from string) Rule {
	return All(Own(own), func(o *Origin) { o.Borrowers[own] = from })
}

// Loops names the Looping relationships.
func Loops(names ...string) Rule { return func(o *Origin) { o.Looping = names } }

// Implies adds an Implication.
func Implies(by, key, value string) Rule {
	return func(o *Origin) { o.Implied = append(o.Implied, Implication{key, value, by}) }
}

// Refuses adds a Refusal.
func Refuses(applies func(Values) bool, text string) Rule {
	return func(o *Origin) { o.Refusals = append(o.Refusals, Refusal{applies, text}) }
}

// Named gives NiFi's name for a key.
func Named(key, name string) Rule { return func(o *Origin) { o.Names[key] = name } }

// Spelt gives NiFi's spellings of the choices of a key. Those that it does not give, NiFi lacks.
func Spelt(key string, values ...string) Rule { return func(o *Origin) { o.Spellings[key] = values } }

// Relationships gives NiFi's spellings of relationships, where they differ.
func Relationships(names ...string) Rule { return Spelt("", names...) }

// Formerly names other classes that the type stands for.
func Formerly(types ...string) Rule { return func(o *Origin) { o.OlderTypes = types } }
