package component

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"penstock/internal/lang/expr"
	"penstock/internal/lang/pattern"
	"penstock/internal/lang/suggest"
	"penstock/internal/lang/units"
)

// Setting is a property as the user wrote it: a value, or the entries of a map.
type Setting struct {
	Key     string
	Value   string
	Entries []Setting
	// Line locates the setting in its file.
	Line int
	// Secrets are the values of the secret parameters in Value.
	Secrets []string
}

// Problem is something wrong with one property.
type Problem struct {
	Key  string
	Line int
	Err  error
}

func (p *Problem) Error() string { return p.Key + ": " + p.Err.Error() }

func (p *Problem) Unwrap() error { return p.Err }

// Invalid returns a Problem with the property key, for a constructor to return.
func Invalid(key, format string, args ...any) error {
	return &Problem{Key: key, Err: fmt.Errorf(format, args...)}
}

// Services finds the service that has a name, and checks that it fills a role.
type Services func(name, role string) (any, error)

// Configure validates settings and reports every problem. The Config is always
// good for Relationships, but for a constructor only when there is no problem.
func (s *Spec) Configure(settings []Setting, services Services) (*Config, []*Problem) {
	c := &configurer{Config: &Config{spec: s, values: map[string]any{}}, services: services}
	given := map[*Property]bool{}
	for _, setting := range settings {
		p, err := s.Property(setting.Key)
		switch {
		case err != nil:
			c.report(setting.Key, setting.Line, err)
		case given[p]:
			c.report(p.Key, setting.Line, errors.New("is set twice; remove one"))
		case p.Map:
			c.setMap(p, setting)
		default:
			c.set(p, setting)
		}
		given[p] = true
	}
	for i := range s.Properties {
		switch p := &s.Properties[i]; {
		case given[p]:
		case p.Required:
			c.report(p.Key, 0, fmt.Errorf("is required: %s", p.Help))
		case p.Default != "":
			c.set(p, Setting{Value: p.Default})
		}
	}
	for _, check := range c.lateChecks {
		check()
	}
	return c.Config, c.problems
}

// Property finds a property by any spelling of its key.
func (s *Spec) Property(key string) (*Property, error) {
	folded := suggest.Fold(key)
	same := func(other string) bool { return suggest.Fold(other) == folded }
	var keys []string
	var mapHint string
	for i := range s.Properties {
		p := &s.Properties[i]
		if same(p.Key) || slices.ContainsFunc(p.OlderKeys, same) {
			return p, nil
		}
		keys = append(keys, p.Key)
		if p.Map {
			mapHint = fmt.Sprintf(" (names of your own go under %s)", p.Key)
		}
	}
	return nil, fmt.Errorf("%s has no such property%s; %s", s.Type, mapHint, suggest.Hint(key, keys))
}

type configurer struct {
	*Config
	services Services
	problems []*Problem
	// lateChecks wait until every property is set.
	lateChecks []func()
}

func (c *configurer) report(key string, line int, err error) {
	c.problems = append(c.problems, &Problem{Key: key, Line: line, Err: err})
}

func (c *configurer) set(p *Property, setting Setting) {
	if p.Required && setting.Value == "" && setting.Entries == nil {
		c.report(p.Key, setting.Line, fmt.Errorf("is empty: %s", p.Help))
		return
	}
	value, err := c.parse(p, setting)
	if err != nil {
		c.report(p.Key, setting.Line, err)
		return
	}
	c.values[p.Key] = value
}

func (c *configurer) setMap(p *Property, setting Setting) {
	if setting.Value != "" || p.Required && len(setting.Entries) == 0 {
		c.report(p.Key, setting.Line, errors.New("needs indented lines of the form name: value"))
		return
	}
	var entries []Entry
	for _, entry := range setting.Entries {
		if p.Fields != nil {
			entries = append(entries, Entry{Name: entry.Key, Value: c.fields(p, entry)})
			continue
		}
		value, err := c.parse(p, entry)
		if p.Routes && slices.ContainsFunc(c.spec.Relationships, func(r Relationship) bool { return r.Name == entry.Key && r.When == nil }) {
			c.report(p.Key+"."+entry.Key, entry.Line, errors.New("is the name of a fixed relationship; choose another"))
			continue
		}
		if err != nil {
			c.report(p.Key+"."+entry.Key, entry.Line, err)
		} else if p.CheckEntry != nil {
			c.checkLater(p, entry, value)
		}
		entries = append(entries, Entry{Name: entry.Key, Value: value})
	}
	c.values[p.Key] = entries
}

func (c *configurer) checkLater(p *Property, entry Setting, value any) {
	c.lateChecks = append(c.lateChecks, func() {
		if err := p.CheckEntry(c.Config, Entry{Name: entry.Key, Value: value}); err != nil {
			c.report(p.Key+"."+entry.Key, entry.Line, err)
		}
	})
}

func (c *configurer) fields(p *Property, entry Setting) *Config {
	config, problems := (&Spec{Type: "an entry of " + p.Key, Properties: p.Fields}).Configure(entry.Entries, c.services)
	if entry.Entries == nil {
		c.report(p.Key+"."+entry.Key, entry.Line, fmt.Errorf("needs indented lines such as %s: VALUE", p.Fields[0].Key))
		return config
	}
	for _, problem := range problems {
		c.report(p.Key+"."+entry.Key+"."+problem.Key, cmp.Or(problem.Line, entry.Line), problem.Err)
	}
	return config
}

func (c *configurer) parse(p *Property, setting Setting) (any, error) {
	secret := p.Sensitive || len(setting.Secrets) > 0
	switch {
	case setting.Entries != nil:
		return nil, errors.New("takes one value, not a map; put it in quotes if it has braces or a colon")
	case len(setting.Secrets) > 0 && !p.Sensitive && !p.TakesSecrets:
		return nil, errors.New("uses a secret parameter, which only a sensitive property may")
	case p.Kind != Expression && !secret && strings.Contains(setting.Value, "${"):
		return nil, errors.New("does not take ${} expressions; use a #{parameter}")
	}
	c.secrets = append(c.secrets, setting.Secrets...)
	value, err := c.convert(p, setting.Value, secret)
	if err == nil && p.Check != nil {
		err = p.Check(setting.Value)
	}
	if err != nil && secret {
		err = fmt.Errorf("is not valid (the value is sensitive, so it is not shown): %s", p.Help)
	}
	return value, err
}

func (c *configurer) convert(p *Property, text string, secret bool) (any, error) {
	switch p.Kind {
	case Bool:
		if folded := suggest.Fold(text); folded == "true" || folded == "false" {
			return folded == "true", nil
		}
		return nil, fmt.Errorf("%q is neither true nor false", text)
	case Count:
		return ParseCount(text)
	case Whole:
		if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil && n >= 0 {
			return n, nil
		}
		return nil, fmt.Errorf("%q is not a whole number of 0 or more", text)
	case Size:
		return units.ParseSize(text)
	case Duration:
		return units.ParseDuration(text)
	case Choice:
		for _, choice := range p.Choices {
			if slices.Contains(strings.Split(suggest.Fold(choice), "|"), suggest.Fold(text)) {
				name, _, _ := strings.Cut(choice, "|")
				return name, nil
			}
		}
		return nil, fmt.Errorf("%q is not a choice here; %s", text, suggest.Hint(text, p.ChoiceNames()))
	case Regexp:
		if text == "" {
			return nil, errors.New("is empty; write a pattern, or remove it")
		}
		return pattern.Compile(text)
	case Expression:
		if secret {
			return expr.CompileSecret(text)
		}
		return expr.Compile(text)
	case Service:
		return c.service(p, text)
	default:
		return text, nil
	}
}

// ParseCount reads the value of a Count.
func ParseCount(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number of 1 or more", text)
	}
	return n, nil
}

// IfConstant makes a Check for an Expression property from the function that
// parses its result, so that a value with no ${} is validated before the flow runs.
func IfConstant[T any](parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		template, err := expr.Compile(value)
		if err != nil {
			return err
		}
		if text, constant := template.Prefix(); constant {
			_, err = parse(text)
		}
		return err
	}
}
