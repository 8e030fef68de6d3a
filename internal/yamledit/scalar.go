package yamledit

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// needsQuotes matches what would be syntax or null, or what other YAML tools would respell.
var needsQuotes = regexp.MustCompile("^$|^[ ?:,\\[\\]{}&*!|>'\"%@`]|^-(\\D|$)|^\\.\\.\\.|[ :]$|: |#|<<|^(~|null|Null|NULL)$|^[-+]?0[0-9_xob][0-9a-fA-F_]*$")

// maxBrackets is how many brackets a text may open unescaped: readers limit those of a line.
const maxBrackets = 100

func unprintable(r rune) bool { return !unicode.IsPrint(r) }

func manyBrackets(text string) bool {
	return strings.Count(text, "[")+strings.Count(text, "{")-strings.Count(text, "]")-strings.Count(text, "}") > maxBrackets
}

func needsEscapes(text string) bool {
	return strings.ContainsFunc(text, unprintable) || manyBrackets(text)
}

// scalar writes text on one line, in the least quoting that keeps it. Keys, and values within brackets, are enclosed.
func scalar(text string, enclosed bool) string {
	switch {
	case needsEscapes(text):
		return doubleQuoted(text)
	case !needsQuotes.MatchString(text) && (!enclosed || !strings.ContainsAny(text, ",[]{}?:")):
		return text
	case strings.Count(text, `"`)+strings.Count(text, `\`) > strings.Count(text, "'"):
		return singleQuoted(text)
	default:
		return doubleQuoted(text)
	}
}

func singleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// doubleQuoted relies on each of Go's escapes being one of YAML's too.
func doubleQuoted(text string) string {
	if manyBrackets(text) {
		return strings.NewReplacer("[", `\x5b`, "{", `\x7b`).Replace(strconv.Quote(text))
	}
	return strconv.Quote(text)
}

// literal writes text as a block after a key at column, if a block can hold it.
func (p printer) literal(text string, column int) (lines string, ok bool) {
	hidden := func(r rune) bool { return r != '\n' && r != '\t' && unprintable(r) }
	if p.noLiterals || strings.TrimSpace(text) == "" || strings.ContainsFunc(text, hidden) {
		return "", false
	}
	header := " |"
	if first := strings.TrimLeft(text, "\n")[0]; first == ' ' || first == '\t' {
		header += fmt.Sprint(p.step)
	}
	if !strings.HasSuffix(text, "\n") {
		header += "-"
	} else if strings.HasSuffix(text, "\n\n") {
		header += "+"
	}
	var out strings.Builder
	out.WriteString(header + "\n")
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if manyBrackets(line) {
			return "", false
		}
		if line != "" {
			out.WriteString(blanks(column + p.step))
		}
		out.WriteString(line + "\n")
	}
	// The parser drops some blanks from blocks, and others only at the end of a file.
	key := blanks(column) + "k:"
	for _, rest := range []string{"", key + " v\n"} {
		d, err := Parse([]byte(strings.Replace(key, "k", "j", 1) + out.String() + rest))
		if err != nil || d.Tree()[0].Value != Text(text) {
			return "", false
		}
	}
	return out.String(), true
}
