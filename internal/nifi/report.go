package nifi

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is the part of a report that a finding belongs to.
type Kind string

// The kinds of finding, the gravest first. Only the first two make a report incomplete.
const (
	NoCounterpart Kind = "no counterpart"
	NotHonoured   Kind = "not honoured"
	ToSupply      Kind = "to supply"
	Unfinished    Kind = "unfinished"
	Differs       Kind = "differs"
	LeftOut       Kind = "left out"
)

var headings = []struct {
	kind Kind
	text string
}{
	{NoCounterpart, "No counterpart, so it cannot start"},
	{NotHonoured, "Cannot be honoured"},
	{ToSupply, "Still to be supplied"},
	{Unfinished, "Unfinished in NiFi too"},
	{Differs, "Behaves differently"},
	{LeftOut, "Left out, as it changes no result"},
}

// Finding is one thing to know about some components.
type Finding struct {
	Kind Kind `json:"kind"`
	// Subjects are their names, after those of their groups.
	Subjects []string `json:"subjects"`
	Message  string   `json:"message"`
}

// Report is what an import or an export could not carry over as it was.
type Report struct {
	// Complete says that every component and setting is supported.
	Complete bool       `json:"complete"`
	Findings []*Finding `json:"findings"`
	// Lossy says that something cannot be honoured which does not keep a component from starting.
	Lossy bool `json:"-"`

	index map[[2]string]*Finding
	said  map[[3]string]bool
}

func newReport() *Report {
	return &Report{Complete: true, Findings: []*Finding{}, index: map[[2]string]*Finding{}, said: map[[3]string]bool{}}
}

func (r *Report) add(kind Kind, subject, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	key, once := [2]string{string(kind), message}, [3]string{string(kind), message, subject}
	if r.index[key] == nil {
		r.index[key] = &Finding{Kind: kind, Subjects: []string{}, Message: message}
		r.Findings = append(r.Findings, r.index[key])
	}
	if subject != "" && !r.said[once] {
		r.index[key].Subjects, r.said[once] = append(r.index[key].Subjects, subject), true
	}
	r.Complete = r.Complete && kind != NoCounterpart && kind != NotHonoured
}

// Format prints the findings of some kinds, or with none, all.
func (r *Report) Format(kinds ...Kind) string {
	var out strings.Builder
	for _, heading := range headings {
		title := heading.text + ":\n"
		for _, f := range r.Findings {
			if f.Kind != heading.kind || len(kinds) > 0 && !slices.Contains(kinds, f.Kind) {
				continue
			}
			fmt.Fprintf(&out, "%s  - %s\n", title, printable(f.Message))
			if title = ""; len(f.Subjects) > 0 {
				fmt.Fprintf(&out, "      in %s\n", printable(strings.Join(f.Subjects, ", ")))
			}
		}
	}
	return out.String()
}

// withdraw removes subjects, and the findings that had no other.
func (r *Report) withdraw(kind Kind, names ...string) {
	named := func(subject string) bool { return slices.Contains(names, subject) }
	r.Findings = slices.DeleteFunc(r.Findings, func(f *Finding) bool {
		if f.Kind != kind || !slices.ContainsFunc(f.Subjects, named) {
			return false
		}
		f.Subjects = slices.DeleteFunc(f.Subjects, named)
		return len(f.Subjects) == 0
	})
}

// Note adds a difference.
func (r *Report) Note(subject, message string) { r.add(Differs, subject, "%s", message) }
