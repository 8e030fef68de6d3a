package expr

import (
	"cmp"
	"slices"
)

// Signature describes a function, for an editor to complete.
type Signature struct {
	Name string `json:"name"`
	// Subject marks one that begins an expression. The others follow a colon.
	Subject   bool     `json:"subject"`
	Arguments []string `json:"arguments"`
	// Optional counts the last arguments that may be left out. If Variadic, the last repeats.
	Optional int    `json:"optional"`
	Variadic bool   `json:"variadic"`
	Returns  string `json:"returns"`
}

// Signatures lists the functions by name.
func Signatures() (all []Signature) {
	describe := func(k kind) string {
		if int(k) < len(kindNames) && kindNames[k] != "" {
			return kindNames[k]
		}
		return "any value"
	}
	for i, table := range []map[string]*function{functions, subjects} {
		for name, f := range table {
			s := Signature{Name: name, Subject: i == 1, Arguments: []string{}, Optional: f.optional, Variadic: f.variadic, Returns: describe(f.gives)}
			for _, param := range f.params {
				s.Arguments = append(s.Arguments, describe(param))
			}
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b Signature) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
