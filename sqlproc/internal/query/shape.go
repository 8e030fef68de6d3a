package query

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A shape is a statement with a sample in place of each literal that a ${} went into. One plan serves all the statements
// of a shape, as it asks for each row's values like attribute(). A sample has all that planning looks at in its literal.

// sampleMark precedes a sample in a shape, and the number of a value in the name that a plan asks for. No statement has it.
const sampleMark = "\x00"

// Rendered is a statement with its holes filled.
type Rendered struct {
	SQL string
	// holes are those in strings and those that are values.
	holes []token
}

// Varies reports whether the statement may have a shape.
func (r *Rendered) Varies() bool { return len(r.holes) > 0 }

// Shape returns what to plan in place of SQL, and the values that such a plan asks for.
// That fails where a value might not act just like a literal, and after any error only SQL has the last word.
func (r *Rendered) Shape() (shape string, values []string) {
	var out strings.Builder
	var tokens []token
	var done int
	for _, hole := range r.holes {
		if hole.start < done {
			continue // it shares a string with the one before
		}
		value, sample := r.SQL[hole.start+1:max(hole.start+1, hole.end-1)], ""
		if hole.kind == plainString || !plainNumber.MatchString(value) {
			if tokens == nil {
				tokens = newCode(r.SQL).tokens
			}
			hole = tokens[slices.IndexFunc(tokens, func(t token) bool { return t.kind == plainString && t.end > hole.start })]
			value = strings.ReplaceAll(r.SQL[hole.start+1:hole.end-1], "''", "'")
			sample = sampleText(value)
		} else {
			hole.start, hole.end, sample = hole.start+1, hole.end-1, sampleNumber(value)
		}
		if sample == "" {
			continue
		}
		out.WriteString(r.SQL[done:hole.start] + sampleMark + sample)
		values, done = append(values, value), hole.end
	}
	return out.String() + r.SQL[done:], values
}

// sampleText returns a string that passes and fails the same tests of literalsAre, or nothing for one too long to copy for each row.
func sampleText(value string) string {
	const longest = 256
	switch {
	case len(value) > longest:
		return ""
	case plainNumber.MatchString(value):
		return "'1'"
	case numeral.MatchString(value):
		return "'01'"
	case isBoolean(value):
		return "'true'"
	case isoDate.MatchString(value):
		return "'2000-01-01'"
	}
	return "'a'"
}

// sampleNumber returns a number of the same SQL type, or nothing for a type that is rare or in doubt.
func sampleNumber(value string) string {
	const longest = 18
	whole, fraction, isDecimal := strings.Cut(strings.TrimPrefix(value, "-"), ".")
	switch size, _ := strconv.ParseInt(whole, 10, 64); {
	case len(whole)+len(fraction) > longest, size == -math.MinInt32:
		return ""
	case isDecimal:
		return strings.Repeat("1", len(whole)) + "." + strings.Repeat("1", len(fraction))
	case size > math.MaxInt32:
		return "11111111111"
	}
	return "1"
}

// ValueNumber reports which of a shape's values Options.Attribute is asked for, if it is one.
func ValueNumber(name string) (int, bool) {
	digits, found := strings.CutPrefix(name, sampleMark)
	if !found {
		return 0, false
	}
	number, err := strconv.ParseUint(digits, 10, 31)
	return int(number), err == nil
}

// cutSamples makes SQL of a shape, and returns where the samples are in that.
func cutSamples(shape string) (sql string, locations []int) {
	for i, part := range strings.Split(shape, sampleMark) {
		if i > 0 {
			locations = append(locations, len(sql))
		}
		sql += part
	}
	return sql, locations
}
