package validate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"penstock/internal/lang/javatime"
	"penstock/internal/lang/pattern"
	"penstock/internal/lang/suggest"
)

// rule returns the fault of a value, or "". An error fails the whole FlowFile.
type rule func(value string, earlier *memory) (fault string, err error)

// memory is what a rule knows of the earlier values of its column in one FlowFile.
type memory struct {
	first string
	seen  seen
}

// maker makes a rule of its arguments, of which there are so many, or one or more if that is -1.
type maker struct {
	arguments int
	make      func(arguments []string) (rule, error)
}

// must makes a rule of a test.
func must(be string, holds func(string) bool) rule {
	return func(value string, _ *memory) (string, error) {
		if holds(value) {
			return "", nil
		}
		return fmt.Sprintf("%.80q is not %s", value, be), nil
	}
}

func plain(be string, holds func(string) bool) maker {
	return maker{0, func([]string) (rule, error) { return must(be, holds), nil }}
}

func listed(be string, holds func(list []string, value string) bool) maker {
	return maker{-1, func(list []string) (rule, error) {
		return must(fmt.Sprintf("%s %.200s", be, strings.Join(list, ", ")), func(value string) bool { return holds(list, value) }), nil
	}}
}

// between takes one or two bounds, which parse reads, for what measure finds in a value.
func between[T cmp.Ordered](arguments int, be string, parse, measure func(string) (T, error)) maker {
	return maker{arguments, func(bounds []string) (rule, error) {
		least, leastErr := parse(bounds[0])
		most, mostErr := parse(bounds[len(bounds)-1])
		if leastErr != nil || mostErr != nil || least > most {
			return nil, errors.New("takes numbers, the least first")
		}
		return must(fmt.Sprintf(be, strings.Join(bounds, " to ")), func(value string) bool {
			size, err := measure(value)
			return err == nil && least <= size && size <= most
		}), nil
	}}
}

var booleans = []string{"true", "false", "t", "f", "y", "n", "1", "0"}

// isDecimal takes a number of any size.
func isDecimal(text string) bool {
	_, err := double(text)
	return !errors.Is(err, strconv.ErrSyntax)
}

func long(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }

// double leaves out what else ParseFloat takes, such as Inf, 0x1p2 and 1_000.
func double(text string) (float64, error) {
	if strings.ContainsFunc(text, func(c rune) bool { return c > '9' && c != 'e' && c != 'E' }) {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseFloat(text, 64)
}

func length(text string) (int64, error) { return int64(utf8.RuneCountInString(text)), nil }

func parses[T any](parse func(string) (T, error)) func(string) bool {
	return func(text string) bool {
		_, err := parse(text)
		return err == nil
	}
}

func holdsAny(parts []string, value string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(value, part) })
}

func anything(string) bool { return true }

var makers = map[string]maker{
	"Null":              plain("", anything),
	"NotNull":           plain("", anything),
	"StrNotNullOrEmpty": plain("", anything),
	"ParseInt":          plain("a whole number within 32 bits", parses(func(text string) (int64, error) { return strconv.ParseInt(text, 10, 32) })),
	"ParseLong":         plain("a whole number within 64 bits", parses(long)),
	"ParseDouble":       plain("a number", parses(double)),
	"ParseBigDecimal":   plain("a number", isDecimal),
	"ParseBool":         plain("one of "+strings.Join(booleans, ", "), func(value string) bool { return slices.Contains(booleans, strings.ToLower(value)) }),
	"ParseChar":         plain("one character", func(value string) bool { return utf8.RuneCountInString(value) == 1 }),
	"LMinMax":           between(2, "a whole number from %s", long, long),
	"DMinMax":           between(2, "a number from %s", double, double),
	"Strlen":            between(1, "%s characters long", long, length),
	"StrMinMax":         between(2, "%s characters long", long, length),
	"IsIncludedIn":      listed("one of", slices.Contains[[]string]),
	"RequireSubStr":     listed("text that holds one of", holdsAny),
	"ForbidSubStr":      listed("free of", func(parts []string, value string) bool { return !holdsAny(parts, value) }),
	"ParseDate":         {1, newDate},
	"StrRegEx":          {1, newRegexp},
	"Equals":            {0, newEquals},
	"Unique":            {0, newUnique},
	"UniqueHashCode":    {0, newUnique},
}

func newDate(arguments []string) (rule, error) {
	form, err := javatime.Compile(arguments[0])
	return must("a date of the form "+arguments[0], parses(func(text string) (time.Time, error) { return form.Parse(text, time.UTC) })), err
}

func newRegexp(arguments []string) (rule, error) {
	form, err := pattern.Compile(arguments[0])
	return func(value string, _ *memory) (string, error) {
		if matched, err := form.Matches(value); matched || err != nil {
			return "", err
		}
		return fmt.Sprintf("%.80q does not match %s", value, arguments[0]), nil
	}, err
}

func newEquals([]string) (rule, error) {
	return func(value string, earlier *memory) (string, error) {
		if earlier.first == "" {
			earlier.first = strings.Clone(value)
		} else if value != earlier.first {
			return fmt.Sprintf("%.80q is not the same as the first value", value), nil
		}
		return "", nil
	}, nil
}

func newUnique([]string) (rule, error) {
	return func(value string, earlier *memory) (string, error) {
		if !earlier.seen.add(value) {
			return fmt.Sprintf("%.80q is in an earlier row too", value), nil
		} else if len(earlier.seen.keys) > maxUnique {
			return "", fmt.Errorf("the rule Unique takes at most %d values; find repeats with GROUP BY in QueryRecord", maxUnique)
		}
		return "", nil
	}, nil
}

// parseRules reads a list such as ParseInt, Optional(StrRegEx("a|b")).
func parseRules(schema string) (rules []rule, err error) {
	calls, err := splitList(schema)
	if err == nil && len(calls) == 0 {
		err = errors.New("is empty; list a rule for each column")
	}
	for i := 0; i < len(calls) && err == nil; i++ {
		var r rule
		r, err = parseRule(calls[i], false)
		rules = append(rules, r)
	}
	return rules, err
}

func parseRule(call string, optional bool) (rule, error) {
	name, inner, open := strings.Cut(call, "(")
	inner, closed := strings.CutSuffix(inner, ")")
	arguments, err := splitList(inner)
	if name = strings.TrimSpace(name); err != nil || open != closed {
		return nil, fmt.Errorf("%q is not a rule such as LMinMax(1, 5)", call)
	} else if strings.EqualFold(name, "Optional") {
		if len(arguments) != 1 || optional {
			return nil, errors.New("the rule Optional takes one other rule")
		}
		return parseRule(arguments[0], true)
	}
	names := slices.Sorted(maps.Keys(makers))
	at := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	if at < 0 {
		return nil, fmt.Errorf("there is no rule %q; %s", name, suggest.Hint(name, append(names, "Optional")))
	}
	m := makers[names[at]]
	if m.arguments >= 0 && len(arguments) != m.arguments || m.arguments < 0 && len(arguments) == 0 {
		return nil, fmt.Errorf("%s takes %s", names[at], [...]string{"one or more arguments", "no argument", "one argument", "two arguments"}[m.arguments+1])
	}
	for i, argument := range arguments {
		if len(argument) > 1 && argument[0] == '"' && argument[len(argument)-1] == '"' {
			arguments[i] = strings.ReplaceAll(argument[1:len(argument)-1], `\"`, `"`)
		}
	}
	check, err := m.make(arguments)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", names[at], err)
	}
	return func(value string, earlier *memory) (string, error) {
		if value != "" {
			return check(value, earlier)
		} else if optional || names[at] == "Null" {
			return "", nil
		}
		return "the field is empty", nil
	}, nil
}

// splitList cuts text at the commas outside quotes and brackets.
func splitList(text string) (items []string, err error) {
	depth, start, quoted := 0, 0, false
	for i := 0; i < len(text) && depth >= 0; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if depth != 0 || quoted {
		return nil, errors.New("has a quote or bracket that is not matched")
	} else if last := strings.TrimSpace(text[start:]); last != "" || start > 0 {
		items = append(items, last)
	}
	return items, nil
}
