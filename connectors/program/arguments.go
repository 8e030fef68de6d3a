package program

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"penstock/component"
	"penstock/internal/lang/expr"
)

// word is the program, its directory or one argument: literal text and expressions.
type word struct {
	// key is the property that it comes from.
	key   string
	parts []expr.Part
	role  role
}

func wordOf(config *component.Config, key string) word {
	if !config.Has(key) {
		return word{key: key}
	}
	return word{key: key, parts: config.Template(key).Parts}
}

// hole stands for an expression in a word's outline.
const hole = "\x00"

func outline(parts []expr.Part) string {
	var text strings.Builder
	for _, part := range parts {
		if part.Expression != nil {
			part.Text = hole
		}
		text.WriteString(part.Text)
	}
	return text.String()
}

func (w word) varies() bool {
	return slices.ContainsFunc(w.parts, func(p expr.Part) bool { return p.Expression != nil })
}

// split divides command_arguments. Only literal text can hold a delimiter or a quote, and no secret does.
func split(config *component.Config, hidden secrets) (words []word, err error) {
	all := wordOf(config, "command_arguments")
	if strings.TrimSpace(outline(all.parts)) == "" {
		return nil, nil
	}
	delimiters := config.Text("argument_delimiter") + "\t\r\n"
	current, quoted := word{key: all.key}, false
	var literal strings.Builder
	endLiteral := func() {
		if literal.Len() > 0 {
			current.parts = append(current.parts, expr.Part{Text: literal.String()})
			literal.Reset()
		}
	}
	for i, part := range all.parts {
		if part.Expression != nil {
			endLiteral()
			current.parts = append(current.parts, part)
			continue
		}
		text := part.Text
		if i == len(all.parts)-1 {
			text = strings.TrimSuffix(text, "\n") // as a block in YAML ends
		}
		for text != "" {
			c, size := utf8.DecodeRuneInString(text)
			switch secret := slices.IndexFunc(hidden, func(s string) bool { return strings.HasPrefix(text, s) }); {
			case secret >= 0:
				size = len(hidden[secret])
				literal.WriteString(text[:size])
			case c == '"':
				quoted = !quoted
			case !quoted && strings.ContainsRune(delimiters, c):
				endLiteral()
				words, current = append(words, current), word{key: all.key}
			default:
				literal.WriteString(text[:size])
			}
			text = text[size:]
		}
	}
	if quoted {
		return nil, component.Invalid(all.key, "a double quote is not closed")
	}
	endLiteral()
	return append(words, current), nil
}

// command is a program with its arguments, still to be filled in.
type command struct {
	program, directory word
	arguments          []word
	environment        []string
	secrets            secrets
	// vet judges the value of the nth part of a word, which follows the text before.
	vet func(w word, n int, before, value string, null bool) error
}

// call is a command for one run.
type call struct {
	program, directory string
	arguments          []string
	environment        []string
	secrets            secrets
	// shown are the arguments without secrets.
	shown []string
}

func (c *command) fill(attributes expr.Attributes) (filled call, err error) {
	filled.environment, filled.secrets = c.environment, c.secrets
	if filled.program, _, err = c.fillWord(c.program, attributes); err != nil {
		return filled, err
	}
	if filled.directory, _, err = c.fillWord(c.directory, attributes); err != nil {
		return filled, err
	}
	for _, argument := range c.arguments {
		text, shown, err := c.fillWord(argument, attributes)
		if err != nil {
			return filled, err
		}
		filled.arguments, filled.shown = append(filled.arguments, text), append(filled.shown, shown)
	}
	return filled, nil
}

func (c *command) fillWord(w word, attributes expr.Attributes) (text, shown string, err error) {
	for n, part := range w.parts {
		if part.Expression == nil {
			text, shown = text+part.Text, shown+part.Text
			continue
		}
		value, set, err := part.Expression.Evaluate(attributes)
		if err != nil {
			return "", "", fmt.Errorf("%s: %w", w.key, err)
		}
		if err := c.vet(w, n, text, value, !set); err != nil {
			return "", "", fmt.Errorf("%s: %s %w", w.key, part.Text, err)
		}
		if text += value; len(c.secrets) > 0 && strings.Contains(part.Text, "#{") {
			value = masked // it may be a secret in another form
		}
		shown += value
	}
	return text, c.secrets.mask(shown), nil
}
