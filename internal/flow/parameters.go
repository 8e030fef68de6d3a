package flow

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/lang/expr"
	"penstock/internal/lang/suggest"
)

// layer is a set of parameters. What it lacks is looked up in those below it.
type layer struct {
	values map[string]*parameterValue
	below  *layer
	// stored, on the lowest layer, looks in the vault.
	stored func(key string, from *layer) *parameterValue
}

type parameterValue struct {
	// template is text as it is pasted into a property with expressions.
	text, template string
	secret         bool
	// secrets are the values of the secret parameters in text, once it is filled.
	secrets []string
	// missing says why there is no value.
	missing error
	// from is where the parameters that text refers to are looked up, until they are filled in.
	from    *layer
	filling bool
	// unset defers to the layers below.
	unset bool
	// onUse, if set, is called at each use.
	onUse func()
}

// stackParameters gives a group, from the top: the parameters written beside its file, its own, its context's and its parent's.
func (s *scope) stackParameters() {
	g, top := s.group, &layer{}
	s.parameters = top
	layers := []*layer{top}
	if s.parent != nil {
		layers = append(layers, s.layer(g.Arguments, s.keyPrefix, s.parent.parameters))
	}
	layers = append(layers, s.layer(g.Parameters, s.keyPrefix, top))
	if g.Context != "" {
		for _, context := range s.inherited(g.Context, g.ContextLine, nil) {
			layers = append(layers, s.layer(context.Parameters, "", top))
		}
	}
	if s.parent != nil {
		layers = append(layers, s.parent.parameters)
	} else {
		layers = append(layers, s.undeclared(top))
	}
	for i, below := range layers[1:] {
		layers[i].below = below
	}
}

// inherited appends a context and then its ancestors, each once.
func (s *scope) inherited(name string, line int, found []*Context) []*Context {
	var names []string
	for _, context := range s.flow.Contexts {
		if names = append(names, context.Name); context.Name != name {
			continue
		}
		if !slices.Contains(found, context) {
			found = append(found, context)
			for _, parent := range context.Inherits {
				found = s.inherited(parent, 0, found)
			}
		}
		return found
	}
	if line > 0 {
		s.add(line, strings.TrimSuffix(s.keyPrefix, "."), "there is no parameter context %q; %s", name, suggest.Hint(name, names))
	}
	return found
}

func (s *scope) checkContexts() {
	for _, context := range s.flow.Contexts {
		for _, name := range context.Inherits {
			if slices.Contains(s.inherited(name, context.Line, nil), context) {
				s.add(context.Line, "", "parameter context %s inherits from itself", context.Name)
			}
		}
	}
}

// layer reads declared parameters. The command line knows each by its name after prefix.
func (s *scope) layer(declared []Parameter, prefix string, from *layer) *layer {
	l := &layer{values: map[string]*parameterValue{}}
	for _, p := range declared {
		value := &parameterValue{text: p.Value, secret: p.Secret(), from: from}
		text, overridden := s.Overrides[prefix+p.Name]
		switch {
		case overridden:
			value.text = text
		case p.Unset:
			value.unset, value.missing = true, fmt.Errorf("parameter %s has no value; pass --param %s=VALUE", p.Name, prefix+p.Name)
		case p.Stored != "":
			value = s.stored(p.Stored, from)
		case p.Env != "":
			var set bool
			if value.text, set = os.LookupEnv(p.Env); !set {
				value.missing = fmt.Errorf("parameter %s needs the environment variable %s", p.Name, p.Env)
			}
		case p.File != "":
			data, err := os.ReadFile(p.File)
			if value.text = strings.TrimRight(string(data), "\r\n"); err != nil {
				value.missing = fmt.Errorf("parameter %s: %w", p.Name, err)
			}
		}
		l.values[p.Name], s.overridable[prefix+p.Name] = value, true
	}
	return l
}

// undeclared lets the command line supply a parameter that the flow only uses.
func (s *scope) undeclared(from *layer) *layer {
	l := &layer{values: map[string]*parameterValue{}, stored: s.stored}
	for name, text := range s.Overrides {
		if !s.overridable[name] {
			l.values[name] = &parameterValue{text: text, from: from, onUse: func() { s.overridable[name] = true }}
		}
	}
	return l
}

func (s *scope) stored(key string, from *layer) *parameterValue {
	value := &parameterValue{secret: true, from: from, missing: errors.New("it uses a stored secret; name the data directory that has it with --data")}
	if key == WithheldKey {
		value.missing = errors.New("its secret was kept out of version control; enter it, or use a secret parameter")
	} else if s.Stored != nil {
		value.text, value.missing = s.Stored(key)
	}
	return value
}

// checkOverrides catches a --param that would have no effect.
func (s *scope) checkOverrides() {
	for _, name := range slices.Sorted(maps.Keys(s.Overrides)) {
		if !s.overridable[name] {
			s.add(0, "--param", "the flow has no parameter %q; %s", name, suggest.Hint(name, slices.Sorted(maps.Keys(s.overridable))))
		}
	}
}

// lookup returns a parameter with those that it refers to filled in. Within its own value, a name means the one below.
func (l *layer) lookup(name string) *parameterValue {
	var fallback *parameterValue
	for at := l; at != nil; at = at.below {
		switch value := at.values[name]; {
		case at.stored != nil && strings.HasPrefix(name, StoredPrefix):
			value = at.stored(name[len(StoredPrefix):], at)
			value.fill(name)
			return value
		case value == nil:
		case value.filling:
			fallback = &parameterValue{missing: fmt.Errorf("parameter %s refers to itself", name)}
		case value.unset:
			fallback = value
		default:
			value.fill(name)
			return value
		}
	}
	if fallback != nil {
		return fallback
	}
	var names []string
	for at := l; at != nil; at = at.below {
		names = slices.AppendSeq(names, maps.Keys(at.values))
	}
	slices.Sort(names)
	return &parameterValue{missing: fmt.Errorf("parameter %q is not defined under parameters; %s", name, suggest.Hint(name, slices.Compact(names)))}
}

// fill takes a secret as it is, whatever syntax it seems to hold.
func (v *parameterValue) fill(name string) {
	if v.onUse != nil {
		v.onUse()
	}
	switch {
	case v.from == nil:
	case v.secret:
		v.secrets, v.template = []string{v.text}, expr.Parameter(name, v.text)
	default:
		v.filling = true
		written, report := component.Setting{Value: v.text}, func(_ component.Setting, err error) { v.missing = err }
		filled := v.from.substitute(written, false, report)
		v.text, v.secrets, v.template = filled.Value, filled.Secrets, v.from.substitute(written, true, report).Value
	}
	v.from, v.filling = nil, false
}
