package nifi

import (
	"os"
	"regexp"
	"strings"

	"penstock/component"
	"penstock/internal/credential"
	"penstock/internal/flow"
)

var (
	notInVariable = regexp.MustCompile(`^\d`)
	// soleReference is one parameter, perhaps after the scheme of an Authorization header.
	soleReference = regexp.MustCompile(`^(?:\w+ )?#\{[^{}]*\}$`)
)

// secretParameter returns the parameter that supplies a password, or "".
func secretParameter(name, value string) string {
	if credential.Named(name) && soleReference.MatchString(value) {
		return referenced(value)[0]
	}
	return ""
}

// isAddress tells a connection string, which is sensitive only since it can hold a password, from a password.
func isAddress(p *component.Property, value string) bool {
	return takesAddress(p) && (strings.Contains(value, "://") || strings.HasPrefix(value, "jdbc:"))
}

func takesAddress(p *component.Property) bool {
	return strings.HasSuffix(p.Key, "url") || strings.HasSuffix(p.Key, "uri")
}

// prose is a comment or a label, without the passwords in it.
func (i *importer) prose(text, subject string) string {
	if safe := redacted(text); safe != text && i.Contents.Own == nil {
		i.Report.add(Differs, subject, "What looks like a password is masked in a comment or label.")
		return safe
	}
	return text
}

func encrypted(value string) bool { return strings.HasPrefix(value, "enc{") || value == mask }

// hide takes a parameter's value out of the flow. It comes from the environment if it can be a secret, and else must be passed.
func (i *importer) hide(p *flow.Parameter, found string, secret bool) {
	if p.Value, p.Unset = "", !secret; secret {
		p.Env = notInVariable.ReplaceAllString(strings.ToUpper(snake(p.Name)), "_$0")
	}
	if other, seen := i.Found[p.Name]; seen && other != found {
		i.Found[p.Name] = "" // one value cannot serve both
	} else if !encrypted(found) {
		i.Found[p.Name] = found
	}
}

// newSecret declares a parameter for a password, and returns the reference to it.
func (s *scope) newSecret(name, found string, secret bool) string {
	for _, p := range s.Flow.Parameters {
		if found != "" && s.Found[p.Name] == found && p.Secret() == secret {
			return "#{" + p.Name + "}"
		}
	}
	p := flow.Parameter{Name: s.taken.unique(snake(name), "_")}
	s.hide(&p, found, secret)
	s.Flow.Parameters = append(s.Flow.Parameters, p)
	return "#{" + p.Name + "}"
}

func (s *scope) withoutPasswords(value, owner string, secret bool) string {
	return credential.Replace(value, func(password string) string { return s.newSecret(owner+" secret", password, secret) })
}

// value converts that of a property or of an entry: passwords and variables become parameters.
func (s *scope) value(c *flow.Component, name, value string, p *component.Property, sensitive bool) string {
	takesSecrets := p.Sensitive || p.TakesSecrets
	switch address := p.Sensitive && isAddress(p, value); {
	case encrypted(value), sensitive && value != "" && credential.Constant(value) && !address:
		return s.newSecret(c.Key+" "+name, value, takesSecrets)
	case s.Contents.Own == nil && credential.CanHold(p):
		value = s.withoutPasswords(value, c.Key, takesSecrets)
	}
	if value = s.references(value, p, takesSecrets); p.Kind == component.Expression && s.Contents.Own == nil {
		s.noteOutsideNames(c, value)
		value = datePattern.ReplaceAllStringFunc(value, func(call string) string {
			open := strings.IndexAny(call, `'"`) + 1
			return call[:open] + s.calendarYear(c, call[open:len(call)-1]) + call[len(call)-1:]
		})
	}
	if parameter := secretParameter(name, value); parameter != "" && (sensitive || takesSecrets) {
		s.inSensitive[parameter] = true
	}
	return value
}

// EachParameter visits every parameter that a flow declares, with the name that --param has for it.
func EachParameter(f *flow.Flow, visit func(p *flow.Parameter, name string)) {
	for _, context := range f.Contexts {
		for n := range context.Parameters {
			visit(&context.Parameters[n], context.Parameters[n].Name)
		}
	}
	var inGroup func(*flow.Group, string)
	inGroup = func(g *flow.Group, path string) {
		for n := range g.Parameters {
			visit(&g.Parameters[n], path+g.Parameters[n].Name)
		}
		for _, child := range g.Groups {
			inGroup(child, path+child.Key+".")
		}
	}
	inGroup(&f.Group, "")
}

// settleParameters hides the passwords among them, now that their uses are known, and lists what must be supplied.
func (i *importer) settleParameters() {
	EachParameter(i.Flow, func(p *flow.Parameter, name string) {
		holdsOne := credential.Is(p.Name, p.Value) || credential.Replace(p.Value, func(string) string { return "" }) != p.Value
		if i.Contents.Own == nil && !p.Secret() && (holdsOne || i.inSensitive[p.Name]) {
			i.hide(p, p.Value, !i.inPlain[p.Name])
		}
		if i.into != nil && p.Secret() {
			p.Env, p.File, p.Unset, p.Sensitive = "", "", true, true
		}
		switch found := i.Found[p.Name] != ""; {
		case p.Env != "" && found:
			i.Report.add(ToSupply, p.Env, "A secret that the NiFi file holds in clear, and this flow does not. Set the environment variable.")
		case p.Env != "":
			i.Report.add(ToSupply, p.Env, "A secret that NiFi does not export. Set the environment variable.")
		case p.Sensitive:
			i.Report.add(ToSupply, name, "A secret with no value.")
		case p.Unset && found:
			i.Report.add(ToSupply, name, "Looks like a password, so its value is left out; a property that is not sensitive uses it. Pass --param NAME=VALUE.")
		case p.Unset:
			i.Report.add(ToSupply, name, "A parameter with no value. Give it one in the flow, or pass --param NAME=VALUE.")
		}
	})
	for name, value := range i.Found {
		if value == "" {
			delete(i.Found, name)
		}
	}
}

// Restore puts the passwords that the file held back into the flow, for where no file that people keep is written.
// A secret goes to store, which returns its key, unless the environment has a value for it.
func (i *Imported) Restore(store func(secret string) (key string)) {
	keys := map[string]string{}
	EachParameter(i.Flow, func(p *flow.Parameter, name string) {
		found := i.Found[p.Name]
		switch _, inEnvironment := os.LookupEnv(p.Env); {
		case found == "" || inEnvironment:
			return
		case p.Secret() && keys[found] == "":
			keys[found] = store(found)
			fallthrough
		case p.Secret():
			i.Report.withdraw(ToSupply, p.Env, name, p.Name)
			*p = flow.Parameter{Name: p.Name, Comment: p.Comment, Stored: keys[found]}
		case p.Unset:
			i.Report.withdraw(ToSupply, name, p.Name)
			p.Value, p.Unset = found, false
		}
	})
}
