package jolt

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"penstock/internal/lang/jsontree"
	"penstock/internal/lang/pattern"
)

// function gives no value for arguments that it cannot use; the key then stays as it is.
type function func(arguments []value) (value, bool)

var functions = map[string]function{
	"toLower":        onText(strings.ToLower),
	"toUpper":        onText(strings.ToUpper),
	"trim":           onText(func(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }),
	"concat":         func(a []value) (value, bool) { return join("", spread(a)) },
	"join":           func(a []value) (value, bool) { return join(a[0].Text(), spread(a[1:])) },
	"substring":      substring,
	"leftPad":        pad(func(text, filler string) string { return filler + text }),
	"rightPad":       pad(func(text, filler string) string { return text + filler }),
	"toString":       each(func(v value) (value, bool) { return jsontree.NewString(v.Text()), true }),
	"toBoolean":      each(toBoolean),
	"toInteger":      each(onNumber(whole)),
	"toLong":         each(onNumber(whole)),
	"toDouble":       each(toDouble),
	"abs":            each(abs),
	"min":            extreme(-1),
	"max":            extreme(1),
	"avg":            average,
	"intSum":         fold((*big.Rat).Add, true),
	"longSum":        fold((*big.Rat).Add, true),
	"doubleSum":      fold((*big.Rat).Add, false),
	"intSubtract":    pair(fold((*big.Rat).Sub, true)),
	"longSubtract":   pair(fold((*big.Rat).Sub, true)),
	"doubleSubtract": pair(fold((*big.Rat).Sub, false)),
	"divide":         divide,
	"divideAndRound": divideAndRound,

	"size":         size,
	"firstElement": func(a []value) (value, bool) { return at(spread(a), 0) },
	"lastElement":  func(a []value) (value, bool) { return at(spread(a), len(spread(a))-1) },
	"elementAt":    elementAt,
	"toList":       func(a []value) (value, bool) { return jsontree.NewArray(spread(a)...), true },
	"sort":         sortValues,

	"squashNulls":            func(a []value) (value, bool) { return squashNulls(a[0].Clone(), false), true },
	"recursivelySquashNulls": func(a []value) (value, bool) { return squashNulls(a[0].Clone(), true), true },
	"squashDuplicates":       squashDuplicates,

	"noop":      func([]value) (value, bool) { return nil, false },
	"isPresent": func(a []value) (value, bool) { return a[0], true },
	"notNull":   func(a []value) (value, bool) { return a[0], a[0].Kind() != jsontree.Null },
	"isNull":    func(a []value) (value, bool) { return a[0], a[0].Kind() == jsontree.Null },
}

// spread takes a lone array for the list of arguments.
func spread(arguments []value) []value {
	if len(arguments) != 1 || arguments[0].Kind() != jsontree.Array {
		return arguments
	}
	elements := make([]value, arguments[0].Len())
	for i, member := range arguments[0].Members() {
		elements[i] = member.Value
	}
	return elements
}

func isNothing(arguments []value) bool {
	return len(arguments) == 1 && arguments[0].Kind() == jsontree.Null
}

// each converts one value, or every element of a list, leaving those that cannot be converted.
func each(convert func(value) (value, bool)) function {
	return func(arguments []value) (value, bool) {
		if len(arguments) == 1 && arguments[0].Kind() != jsontree.Array {
			if arguments[0].Kind() == jsontree.Null {
				return nil, false
			}
			return convert(arguments[0])
		}
		results := jsontree.NewArray()
		for _, v := range spread(arguments) {
			if converted, ok := convert(v); ok {
				v = converted
			}
			results.Add(v)
		}
		return results, results.Len() > 0
	}
}

func onText(change func(string) string) function {
	return each(func(v value) (value, bool) { return jsontree.NewString(change(v.Text())), v.Kind() == jsontree.String })
}

func join(separator string, values []value) (value, bool) {
	var texts []string
	for _, v := range values {
		if v.Kind() != jsontree.Null && v.Text() != "" {
			texts = append(texts, v.Text())
		}
	}
	return jsontree.NewString(strings.Join(texts, separator)), len(values) > 0 && !isNothing(values)
}

// split is apart from the other functions, as its pattern can be invalid or take too long, which fails the whole transform.
func split(w *walk, arguments []value) (value, bool) {
	if len(arguments) != 2 || arguments[1].Kind() != jsontree.String || arguments[0].Kind() == jsontree.Null {
		return nil, false
	}
	var texts []string
	separator, err := pattern.Compile(arguments[0].Text())
	if err == nil {
		texts, err = separator.Split(arguments[1].Text(), 0)
	}
	if err != nil {
		w.fail(fmt.Errorf("split at %.80q: %w", arguments[0].Text(), err))
	}
	parts := jsontree.NewArray()
	for _, text := range texts {
		parts.Add(jsontree.NewString(text))
	}
	return parts, err == nil
}

func integer(v value) (int, bool) {
	n, err := strconv.Atoi(v.Text())
	return n, err == nil && n >= 0
}

func substring(arguments []value) (value, bool) {
	if arguments = spread(arguments); len(arguments) != 3 || arguments[0].Kind() != jsontree.String {
		return nil, false
	}
	text := []rune(arguments[0].Text())
	from, fromOK := integer(arguments[1])
	to, toOK := integer(arguments[2])
	if !fromOK || !toOK || from >= to || to > len(text) {
		return nil, false
	}
	return jsontree.NewString(string(text[from:to])), true
}

const maxWidth = 500

func pad(attach func(text, filler string) string) function {
	return func(arguments []value) (value, bool) {
		if len(arguments) != 3 || arguments[0].Kind() != jsontree.String {
			return nil, false
		}
		text, filler := arguments[0].Text(), arguments[2].Text()
		width, ok := integer(arguments[1])
		if !ok || width > maxWidth || utf8.RuneCountInString(filler) != 1 {
			return nil, false
		}
		return jsontree.NewString(attach(text, strings.Repeat(filler, max(0, width-utf8.RuneCountInString(text))))), true
	}
}

func toBoolean(v value) (value, bool) {
	text := strings.ToLower(v.Text())
	return jsontree.NewBool(text == "true"), text == "true" || text == "false"
}

func size(arguments []value) (value, bool) {
	switch v := arguments[0]; {
	case len(arguments) > 1:
		return jsontree.NewInt(len(arguments)), true
	case v.Kind() == jsontree.String:
		return jsontree.NewInt(utf8.RuneCountInString(v.Text())), true
	default:
		return jsontree.NewInt(v.Len()), v.IsContainer()
	}
}

func at(values []value, position int) (value, bool) {
	if position < 0 || position >= len(values) {
		return nil, false
	}
	return values[position], true
}

// elementAt takes the index before or after the list.
func elementAt(arguments []value) (value, bool) {
	if len(arguments) == 2 && arguments[0].Kind() == jsontree.Array {
		arguments = []value{arguments[1], arguments[0]}
	}
	if position, ok := integer(arguments[0]); ok && !isNothing(arguments[1:]) {
		return at(spread(arguments[1:]), position)
	}
	return nil, false
}

func sortValues(arguments []value) (value, bool) {
	values := slices.Clone(spread(arguments))
	if len(values) == 0 || len(arguments) == 1 && !arguments[0].IsContainer() || slices.ContainsFunc(values, func(v value) bool { return v.IsContainer() || v.Kind() != values[0].Kind() }) {
		return nil, false
	}
	slices.SortStableFunc(values, func(a, b value) int {
		x, xOK := a.Exact()
		if y, yOK := b.Exact(); a.Kind() == jsontree.Number && xOK && yOK {
			return x.Cmp(y)
		}
		return strings.Compare(a.Text(), b.Text())
	})
	return jsontree.NewArray(values...), true
}

func squashNulls(v value, deep bool) value {
	if v.IsContainer() {
		v.DeleteFunc(func(_ int, member jsontree.Member) bool {
			if deep {
				squashNulls(member.Value, true)
			}
			return member.Value.Kind() == jsontree.Null
		})
	}
	return v
}

func squashDuplicates(arguments []value) (value, bool) {
	v, seen := arguments[0].Clone(), map[string]bool{}
	if v.Kind() == jsontree.Array {
		v.DeleteFunc(func(_ int, member jsontree.Member) bool {
			sorted := member.Value.Clone()
			sortKeys(sorted)
			text := string(sorted.Append(nil))
			repeated := seen[text]
			seen[text] = true
			return repeated
		})
	}
	return v, true
}
