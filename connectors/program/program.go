// Package program runs other programs, without a shell.
package program

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"penstock/component"
)

// Specs declares the components of this package.
var Specs = []*component.Spec{ExecuteProcess, ExecuteStreamCommand}

const (
	nonzeroStatus = "nonzero status"
	attrStatus    = "execution.status"
	attrError     = "execution.error"
)

const (
	environmentNote = "The program gets `PATH`, `HOME`, `USER`, `LOGNAME`, `TMPDIR`, `TZ`, `JAVA_HOME` and the locale from Penstock's environment, and otherwise only `environment`."
	lifeNote        = "The program and all that it starts end with its run, with the processor and with Penstock: SIGTERM, and SIGKILL 2 seconds later. See [programs](../programs.md)."
)

func argumentsProperty() component.Property {
	return component.Property{
		Key: "command_arguments", Kind: component.Expression, TakesSecrets: true,
		Help: "The arguments, divided at the delimiter and at line ends, except within double quotes, before any `${}` is filled in.",
	}
}

func delimiterProperty(usual string) component.Property {
	return component.Property{
		Key: "argument_delimiter", Kind: component.Text, Default: usual, Help: "The character between two of `command_arguments`.",
		Check: func(text string) error {
			if utf8.RuneCountInString(text) != 1 {
				return fmt.Errorf("%q is not one character", text)
			}
			return nil
		},
	}
}

func environmentProperty() component.Property {
	return component.Property{
		Key: "environment", Kind: component.Text, Map: true, TakesSecrets: true, Help: "Environment variables for the program.",
		CheckEntry: func(_ *component.Config, e component.Entry) error {
			if strings.ContainsAny(e.Name, "=\x00") || strings.Contains(e.Value.(string), "\x00") {
				return errors.New("a variable can have no = in its name, and no NUL")
			}
			return nil
		},
	}
}

// environment names what passes, since any other variable may hold a secret of Penstock's.
func environment(config *component.Config) []string {
	variables := []string{} // nil would stand for all
	for _, variable := range os.Environ() {
		switch name, _, _ := strings.Cut(variable, "="); name {
		case "PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "JAVA_HOME", "LANG", "LANGUAGE",
			"LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME":
			variables = append(variables, variable)
		}
	}
	for _, e := range config.Entries("environment") {
		variables = append(variables, e.Name+"="+e.Value.(string))
	}
	return variables
}

const masked = "********"

// secrets are the values of the secret parameters that a processor uses, longest first.
type secrets []string

func secretsOf(config *component.Config) secrets {
	all := slices.DeleteFunc(config.Secrets(), func(secret string) bool { return secret == "" })
	slices.SortFunc(all, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return all
}

// byLine adds each line of a secret that has several, such as a key, for text that is masked line by line.
func (s secrets) byLine() secrets {
	all := slices.Clone(s)
	for _, secret := range s {
		if strings.Contains(secret, "\n") {
			all = append(all, strings.FieldsFunc(secret, func(c rune) bool { return c == '\n' || c == '\r' })...)
		}
	}
	return all
}

func (s secrets) mask(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, masked)
	}
	return text
}

// maxErrorText is how much of a program's standard error is kept.
const maxErrorText = 4000

// tail keeps the end of what is written to it, which is where most programs give the cause of a failure.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - maxErrorText; extra > 0 {
		t.kept, t.cut = append(t.kept[:0], t.kept[extra:]...), true
	}
	return len(p), nil
}

// text leaves out the rest of a secret that the cut went through.
func (t *tail) text(hidden secrets) string {
	text := string(t.kept)
	if t.cut {
		rest := 0
		for _, secret := range hidden {
			for i := range len(secret) {
				if strings.HasPrefix(text, secret[i:]) {
					rest = max(rest, len(secret)-i)
				}
			}
		}
		text = "..." + text[rest:]
	}
	return strings.ToValidUTF8(hidden.mask(text), "\uFFFD")
}
