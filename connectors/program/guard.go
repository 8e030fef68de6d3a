package program

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"penstock/component"
)

// guard keeps the values of attributes from being taken for more than data.
type guard struct {
	// trusted matches the values that may stand anywhere. It may be nil.
	trusted *component.Pattern
}

const (
	orTrust      = "; or let trusted_values match the values that are meant"
	asAnArgument = `pass it as an argument after the script, as in arguments: {1: -c, 2: 'gzip -- "$1"', 3: sh, 4: '${filename}'}`
)

var (
	errPicks   = errors.New("would choose what is run; write that out, or use a #{parameter}" + orTrust)
	errInCode  = errors.New("is part of a script, and its value is not one plain word; " + asAnArgument + orTrust)
	errOption  = errors.New("starts with a dash, so the program would take it for an option; put an argument -- before it, or join it to its option as in --name=${x}, or write ./${x}" + orTrust)
	errClimbs  = errors.New("leads out of its directory with .." + orTrust)
	errRoot    = errors.New("is empty, so the path would start at /; set the attribute" + orTrust)
	errHasNul  = errors.New("has a NUL, which no argument can hold")
	errNoValue = errors.New("has no value, as there are no attributes here; for a variable of Penstock's environment use a #{parameter}, and write $${ to leave it to a shell")
)

// picks reports whether the nth part of a word, whatever its value, chooses code.
func (w word) picks(n int) bool {
	before := outline(w.parts[:n])
	return w.role == runs || w.role == shellScript && startsCommand(before) || w.role == otherScript && strings.TrimSpace(before) == "" && len(w.parts) == n+1
}

// check refuses a command that no FlowFile could run.
func (g guard) check(c *command) error {
	for _, w := range append([]word{c.program, c.directory}, c.arguments...) {
		for n, part := range w.parts {
			if part.Expression != nil && g.trusted == nil && w.picks(n) {
				return component.Invalid(w.key, "%s %w", part.Text, errPicks)
			}
		}
	}
	return nil
}

func (g guard) vet(w word, n int, before, value string, _ bool) error {
	if strings.Contains(value, "\x00") {
		return errHasNul
	}
	if g.trusted != nil {
		if matched, err := g.trusted.Matches(value); matched || err != nil {
			return err
		}
	}
	after := outline(w.parts[n+1:])
	if w.role == shellScript || w.role == joinedScript {
		// What counts is the script's own word.
		const separators = " \t\n;|&<>(`"
		before = strings.Trim(before[strings.LastIndexAny(before, separators)+1:], `"'`)
		after = strings.Trim(after[:strings.IndexAny(after+" ", separators)], `"'`)
	}
	inScript := w.role >= shellScript
	switch {
	case w.picks(n):
		return errPicks
	case inScript && !plain(value, w.role):
		return errInCode
	case before == "" && w.role != afterOptions && strings.HasPrefix(value, "-") && (w.role != optionValue || !isNumber(value)):
		return errOption
	case before == "" && value == "" && strings.HasPrefix(after, "/"):
		return errRoot
	case strings.Contains(outline(w.parts), "/") && climbs(before, value, after):
		return errClimbs
	}
	return nil
}

// plain reports whether a value can be no more than one word of a script, within quotes or not.
func plain(value string, in role) bool {
	marks := "_.-"
	if in != otherScript {
		marks += "/:,@+="
	}
	return value != "" && !strings.ContainsFunc(value, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(marks, c)
	})
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "-.0123456789") == ""
}

// climbs reports whether a value makes, or helps to make, a ".." in a path. What follows it may turn out empty.
func climbs(before, value, after string) bool {
	before = before[strings.LastIndexByte(before, '/')+1:]
	after, _, _ = strings.Cut(strings.ReplaceAll(after, hole, ""), "/")
	return slices.Contains(strings.Split(before+value+after, "/"), "..")
}

// vetUnfed is for a source, whose expressions see no data. A name in one is a mistake that would leave a gap.
func vetUnfed(_ word, _ int, _, _ string, null bool) error {
	if null {
		return errNoValue
	}
	return nil
}
