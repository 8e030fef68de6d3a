package versions

import (
	"regexp"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/credential"
	"penstock/internal/flow"
)

// Withheld stands in a stored version where a secret was. What uses it is invalid until it is replaced.
const Withheld = "#{" + flow.StoredPrefix + flow.WithheldKey + "}"

const secretWords = `password|passwd|pwd|passphrase|secret|token|(?:api|access|secret|private).?key|authorization|cookie|sig|signature`

var (
	secretName      = regexp.MustCompile(`(?i)(^|[^a-z])(` + secretWords + `)$|(password|secret|token|apikey)$`)
	storedReference = regexp.MustCompile(`#\{[ '"]*` + flow.StoredPrefix + `[^{}]*\}`)
	onlyAttribute   = regexp.MustCompile(`^\$\{[\w.-]+\}$`)
	// Each of these has the secret as its second group.
	urlPassword = regexp.MustCompile(`(://[^/:@\s]*:)([^/\s]+)(@)`)
	urlArgument = regexp.MustCompile(`(?i)([?&;][\w.-]*(?:` + secretWords + `)=)([^&;\s]+)()`)
)

// censor takes the secrets out of copies of a flow's parts.
type censor struct {
	*Control
	// secret has the names of the parameters that are used as secrets anywhere, though they may be written in clear.
	secret map[string]bool
}

func (c *Control) censor(f *flow.Flow) *censor {
	s := &censor{c, map[string]bool{}}
	for known := -1; known < len(s.secret); {
		known = len(s.secret)
		s.flow(f.Clone())
	}
	return s
}

func eachGroup(g *flow.Group, visit func(*flow.Group)) {
	visit(g)
	for _, child := range g.Groups {
		eachGroup(child, visit)
	}
}

// eachValue visits the values of a component's properties, each with its declaration or nil.
func (c *Control) eachValue(of *flow.Component, visit func(*component.Setting, *component.Property)) {
	var walk func(*component.Setting, *component.Property)
	walk = func(setting *component.Setting, p *component.Property) {
		if setting.Entries == nil {
			visit(setting, p)
		}
		for i := range setting.Entries {
			inner := p
			if p != nil && len(p.Fields) > 0 && setting.Entries[i].Entries == nil && !p.Sensitive {
				inner, _ = (&component.Spec{Properties: p.Fields}).Property(setting.Entries[i].Key)
			}
			walk(&setting.Entries[i], inner)
		}
	}
	spec := c.spec(of)
	for i := range of.Properties {
		var p *component.Property
		if spec != nil {
			p, _ = spec.Property(of.Properties[i].Key)
		}
		walk(&of.Properties[i], p)
	}
}

func (s *censor) flow(f *flow.Flow) *flow.Flow {
	for _, context := range f.Contexts {
		s.parameters(context.Parameters)
	}
	s.group(&f.Group)
	return f
}

func (s *censor) group(top *flow.Group) *flow.Group {
	eachGroup(top, func(g *flow.Group) {
		s.parameters(g.Parameters)
		s.parameters(g.Arguments)
		for _, c := range slices.Concat(g.Services, g.Processors) {
			s.component(c)
		}
	})
	return top
}

func (s *censor) component(c *flow.Component) *flow.Component {
	s.eachValue(c, func(setting *component.Setting, p *component.Property) {
		open := p == nil || p.TakesSecrets
		switch value := setting.Value; {
		case p != nil && p.Sensitive:
			setting.Value = s.whole(value)
		case open && (secretName.MatchString(setting.Key) || credential.Is(setting.Key, value)), p != nil && p.Map && credential.IsEntry(p, setting.Key, value):
			setting.Value = s.named(value)
		case p == nil || credential.CanHold(p):
			setting.Value = embedded(s.parts(value, open || strings.Contains(value, "://")))
		default:
			setting.Value = s.parts(value, open || strings.Contains(value, "://"))
		}
	})
	return c
}

func (s *censor) parameters(parameters []flow.Parameter) {
	for i := range parameters {
		switch p := &parameters[i]; {
		case p.Stored != "":
			p.Stored, p.Unset, p.Sensitive = "", true, true
		case s.secret[p.Name] || secretName.MatchString(p.Name) || credential.Is(p.Name, p.Value):
			p.Value = s.whole(p.Value)
		default:
			p.Value = embedded(s.parts(p.Value, true))
		}
	}
}

// whole withholds a secret, unless it only says where to find it.
func (s *censor) whole(value string) string {
	for _, name := range flow.References(value) {
		s.secret[name] = true
	}
	if !flow.OnlyReferences(value) && !onlyAttribute.MatchString(value) || storedReference.MatchString(value) {
		return Withheld
	}
	return value
}

var scheme = regexp.MustCompile(`^(?i:basic|bearer|token) `)

// named is whole for a value such as "Bearer #{token}".
func (s *censor) named(value string) string {
	prefix := scheme.FindString(value)
	if rest := s.whole(value[len(prefix):]); rest != Withheld {
		return value
	}
	return Withheld
}

// parts withholds the secrets within a value that is none as a whole.
func (s *censor) parts(value string, hasArguments bool) string {
	if !strings.ContainsAny(value, "#@=") {
		return value
	}
	patterns := []*regexp.Regexp{urlPassword}
	if hasArguments {
		patterns = append(patterns, urlArgument)
	}
	value = storedReference.ReplaceAllLiteralString(value, Withheld)
	for _, pattern := range patterns {
		value = pattern.ReplaceAllStringFunc(value, func(found string) string {
			groups := pattern.FindStringSubmatch(found)
			return groups[1] + s.whole(groups[2]) + groups[3]
		})
	}
	return value
}

// embedded withholds the passwords that an import would find in a value, as in a JSON body.
func embedded(value string) string {
	return credential.Replace(value, func(string) string { return Withheld })
}

// secretsIn returns what a local value has in the places where a stored one withholds, or nil if they differ elsewhere.
func secretsIn(local, stored string) []string {
	parts := strings.Split(stored, Withheld)
	for i := range parts {
		parts[i] = regexp.QuoteMeta(parts[i])
	}
	pattern, err := regexp.Compile("(?s)^" + strings.Join(parts, "(.*)") + "$")
	if err != nil || len(parts) == 1 {
		return nil
	}
	if match := pattern.FindStringSubmatch(local); match != nil {
		return match[1:]
	}
	return nil
}

// lastWord is what names a secret that follows it: the user in a URL, or the key of an argument or a field.
var lastWord = regexp.MustCompile(`[\w.-]*[^\w.-]*$`)

// refill puts the secrets of a local value into a stored one, which may differ around them. Censored is the local one without them.
func refill(stored, local, censored string) string {
	named, before := map[string][]string{}, strings.Split(censored, Withheld)
	for i, secret := range secretsIn(local, censored) {
		name := lastWord.FindString(before[i])
		named[name] = append(named[name], secret)
	}
	parts := strings.Split(stored, Withheld)
	for i, part := range parts[:len(parts)-1] {
		name := lastWord.FindString(part)
		if parts[i] += Withheld; len(named[name]) > 0 {
			parts[i], named[name] = part+named[name][0], named[name][1:]
		}
	}
	filled := strings.Join(parts, "")
	// The local value may have a parameter where the stored one withholds.
	if strings.Contains(filled, Withheld) && secretsIn(local, stored) != nil {
		return local
	}
	return filled
}
