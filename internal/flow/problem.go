package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Problem is something wrong with a flow.
type Problem struct {
	// File is empty for the flow's own.
	File string
	Line int
	// Subject is the component or section that it concerns.
	Subject string
	Message string
	// Owner is the component that cannot start because of it, or nil if the whole flow cannot.
	Owner *Component
}

// Problems is everything wrong with a flow.
type Problems []Problem

// maxProblems keeps a file that is no flow from filling the screen and the memory.
const maxProblems = 1000

// reporter adds the problems of one file.
type reporter struct {
	problems *Problems
	file     string
	owner    *Component
}

func (r reporter) add(line int, subject, format string, args ...any) {
	if len(*r.problems) < maxProblems || r.owner != nil {
		*r.problems = append(*r.problems, Problem{r.file, line, subject, fmt.Sprintf(format, args...), r.owner})
	}
}

// blame makes c the owner of the problems that are added until done is called.
func (r *reporter) blame(c *Component) (done func()) {
	before := r.owner
	r.owner = c
	return func() { r.owner = before }
}

// Format prints the problems of a flow file, one on each line, in the order of the files.
func (p Problems) Format(file string) string {
	var out strings.Builder
	for _, problem := range slices.SortedStableFunc(slices.Values(p), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})[:min(len(p), maxProblems)] {
		if out.WriteString(cmp.Or(problem.File, file)); problem.Line > 0 {
			fmt.Fprintf(&out, ":%d", problem.Line)
		}
		if problem.Subject != "" {
			out.WriteString(": " + problem.Subject)
		}
		out.WriteString(": " + problem.Message + "\n")
	}
	return out.String()
}
