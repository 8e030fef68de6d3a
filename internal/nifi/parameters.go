package nifi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
)

var (
	parameterReference = regexp.MustCompile(`(#+)\{([^{}]*)\}`)
	// expressionStart is the start of an expression that reads a name, and what follows that.
	expressionStart = regexp.MustCompile(`(\$+)\{\s*('[^'{}]+'|"[^"{}]+"|[^\s:{}()'"#$,]+)\s*([:}])`)
)

// parameters is what the importer knows of those of the whole flow.
type parameters struct {
	// taken has every name that is declared or used.
	taken        keys
	fromVariable map[string]bool
	// inPlain has those that a property uses which may not have a secret.
	inPlain map[string]bool
	// inSensitive has those that are the whole of a sensitive property.
	inSensitive map[string]bool
	// withExpression has those whose value has a ${, which #{name} would evaluate and ${#{name}} does not.
	withExpression map[string]bool
	// standIns has the contexts that an export made of groups' own parameters.
	standIns map[string][]flow.Parameter
}

// literal keeps text that NiFi does not look into from being read as a reference.
func literal(text string) string {
	return parameterReference.ReplaceAllString(text, "$1$0")
}

// referenced lists the parameters that a value uses.
func referenced(value string) (names []string) {
	for _, match := range parameterReference.FindAllStringSubmatch(value, -1) {
		if len(match[1])%2 == 1 {
			names = append(names, strings.Trim(match[2], ` '"`))
		}
	}
	return names
}

func (i *importer) importContexts() {
	i.parameters = parameters{
		taken: keys{}, fromVariable: map[string]bool{}, inPlain: map[string]bool{}, inSensitive: map[string]bool{}, standIns: map[string][]flow.Parameter{},
		withExpression: map[string]bool{},
	}
	i.Contents.walk(func(g *group) {
		for _, e := range slices.Concat(g.Processors, g.Services) {
			for _, p := range e.Properties {
				for _, name := range referenced(p.value) {
					i.taken[name] = 1
				}
			}
		}
	})
	slices.SortStableFunc(i.Contexts, func(a, b context) int { return strings.Compare(a.Name, b.Name) })
	for _, from := range slices.CompactFunc(i.Contexts, func(a, b context) bool { return a.Name == b.Name }) {
		own := cmp.Or(from.Own, &own{})
		to := &flow.Context{Name: from.Name, ID: cmp.Or(own.ID, from.Name), Comment: strings.TrimSpace(from.Description), Inherits: from.Inherits}
		if present(&from.Parameters); from.Own == nil {
			slices.SortStableFunc(from.Parameters, func(a, b *parameter) int { return strings.Compare(a.Name, b.Name) })
		}
		for _, p := range slices.CompactFunc(from.Parameters, func(a, b *parameter) bool { return a.Name == b.Name }) {
			to.Parameters, i.taken[p.Name] = append(to.Parameters, i.parameter(p, from.Own != nil)), 1
		}
		if own.StandIn {
			i.standIns[from.Name] = to.Parameters
		} else {
			i.Flow.Contexts = append(i.Flow.Contexts, to)
		}
	}
	for _, context := range i.Flow.Contexts {
		context.Inherits = slices.DeleteFunc(context.Inherits, func(name string) bool { return !i.hasContext(name) })
	}
}

func (i *importer) hasContext(name string) bool {
	found := slices.ContainsFunc(i.Flow.Contexts, func(c *flow.Context) bool { return c.Name == name })
	if !found && name != "" {
		i.Report.add(ToSupply, name, "A parameter context that is not in the file. Its parameters are listed as having no value.")
	}
	return found
}

func (i *importer) parameter(from *parameter, asItStands bool) flow.Parameter {
	p := flow.Parameter{Name: from.Name, Comment: strings.TrimSpace(from.Description)}
	switch {
	case from.Own != nil && from.Own.Env+from.Own.File != "":
		p.Env, p.File = from.Own.Env, from.Own.File
	case from.Sensitive && asItStands, from.Own != nil && from.Own.Secret:
		p.Unset, p.Sensitive = true, true
	case from.Sensitive:
		i.hide(&p, *cmp.Or(from.Value, new(string)), true)
	case from.Value == nil:
		p.Unset = true
	case asItStands:
		p.Value = *from.Value
	default:
		p.Value = literal(*from.Value)
	}
	i.noteExpression(p)
	return p
}

func (i *importer) noteExpression(p flow.Parameter) {
	if strings.Contains(p.Value, "${") {
		i.withExpression[p.Name] = true
	}
}

// importParameters gives a group its context, and makes parameters of its variables.
func (s *scope) importParameters() {
	if s.to.Context = s.from.Context; s.from.Own != nil {
		s.to.Context, s.to.Parameters = s.from.Own.Context, nil
		if s.from.Own.StandIn {
			s.to.Parameters = slices.Clone(s.standIns[s.from.Context])
		}
	}
	if !s.hasContext(s.to.Context) {
		s.to.Context = ""
	}
	s.variables = map[string]string{}
	for _, v := range s.from.Variables {
		if s.variables[v.name] != "" {
			continue
		}
		name := strings.Trim(strings.NewReplacer("{", "", "}", "").Replace(v.name), ` '"`)
		if s.taken[name] > 0 && !s.fromVariable[name] || name == "" {
			name += "_variable"
		}
		s.taken[name], s.fromVariable[name], s.variables[v.name] = 1, true, name
		s.to.Parameters = append(s.to.Parameters, flow.Parameter{Name: name, Value: literal(v.value)})
		s.noteExpression(s.to.Parameters[len(s.to.Parameters)-1])
	}
}

// references turns what reads a variable into a parameter. A property with no expressions has no attributes to read either,
// so there any other name is a variable from outside the file, or comes from NiFi's environment.
func (s *scope) references(value string, p *component.Property, secret bool) string {
	expressions := p != nil && p.Kind == component.Expression
	value = expressionStart.ReplaceAllStringFunc(value, func(text string) string {
		match := expressionStart.FindStringSubmatch(text)
		dollars, name, alone := match[1], strings.Trim(match[2], `'"`), match[3] == "}"
		parameter := s.variable(name)
		switch {
		case len(dollars) > 1, parameter == "" && (expressions || s.attributes[name] || !alone):
			return text
		case expressions && s.attributes[name]:
			return "${" + match[2] + ":replaceNull(#{" + parameter + "})" + match[3]
		case expressions:
			return "${#{" + parameter + "}" + match[3]
		case alone:
			return "#{" + cmp.Or(parameter, name) + "}"
		}
		return text
	})
	if !slices.ContainsFunc(referenced(value), func(name string) bool { return s.withExpression[name] }) {
		value = unwrap(value)
	}
	for _, name := range referenced(value) {
		s.inPlain[name] = s.inPlain[name] || !secret
		if !s.declares(name) {
			s.taken[name] = max(s.taken[name], 1)
			s.Flow.Parameters = append(s.Flow.Parameters, flow.Parameter{Name: name, Unset: true})
		}
	}
	return value
}

// noteOutsideNames reports what an expression reads that is unlikely to be an attribute: a name in capitals, or any where no FlowFile comes in.
func (s *scope) noteOutsideNames(c *flow.Component, value string) {
	for _, match := range expressionStart.FindAllStringSubmatch(value, -1) {
		name := strings.Trim(match[2], `'"`)
		unfed := s.fed != nil && !s.fed[c] && name != component.AttrFilename && name != "uuid"
		if len(match[1]) == 1 && c.Unsupported == "" && !s.attributes[name] && (unfed || name == strings.ToUpper(name) && name != strings.ToLower(name)) {
			s.Report.add(ToSupply, s.name(c), "${%s} is read as an attribute. If in NiFi it comes from the environment or from a variable outside this file, write #{%[1]s}.", name)
		}
	}
}

var wrapped = regexp.MustCompile(`\$\{|\}|#\{[^{}]*\}`)

// unwrap writes ${#{name}} as #{name}, unless it stands inside another expression.
func unwrap(value string) string {
	var out strings.Builder
	depth, end := 0, 0
	tokens := wrapped.FindAllStringIndex(value, -1)
	for n, at := range tokens {
		switch token := value[at[0]:at[1]]; {
		case token == "}":
			depth = max(depth-1, 0)
		case token != "${":
		case depth == 0 && n+2 < len(tokens) && tokens[n+1][0] == at[1] && value[at[1]] == '#' && strings.HasPrefix(value[tokens[n+1][1]:], "}") && !strings.HasSuffix(value[:at[0]], "$"):
			out.WriteString(value[end:at[0]] + value[at[1]:tokens[n+1][1]])
			end = tokens[n+1][1] + 1
			fallthrough
		default:
			depth++
		}
	}
	return out.String() + value[end:]
}

func (s *scope) variable(name string) (parameter string) {
	for at := s; at != nil && parameter == ""; at = at.parent {
		parameter = at.variables[name]
	}
	return parameter
}

func (s *scope) declares(name string) bool {
	has := func(list []flow.Parameter) bool {
		return slices.ContainsFunc(list, func(p flow.Parameter) bool { return p.Name == name })
	}
	seen := map[string]bool{}
	var inContext func(string) bool
	inContext = func(context string) bool {
		at := slices.IndexFunc(s.Flow.Contexts, func(c *flow.Context) bool { return c.Name == context })
		if at < 0 || seen[context] {
			return false
		}
		seen[context] = true
		return has(s.Flow.Contexts[at].Parameters) || slices.ContainsFunc(s.Flow.Contexts[at].Inherits, inContext)
	}
	for at := s; at != nil; at = at.parent {
		if has(at.to.Parameters) || inContext(at.to.Context) {
			return true
		}
	}
	return false
}
