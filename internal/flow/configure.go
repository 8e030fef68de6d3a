package flow

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"penstock/component"
	"penstock/internal/lang/suggest"
)

// Fingerprint changes when anything does that a component was made from: a setting, a parameter's value, a service.
type Fingerprint [sha256.Size]byte

func (f Fingerprint) valid() bool { return f != Fingerprint{} }

// With makes a fingerprint cover more.
func (f Fingerprint) With(more ...any) Fingerprint {
	return sha256.Sum256(fmt.Appendf(f[:], "%#v", more))
}

func digest(out io.Writer, settings []component.Setting) {
	for _, setting := range settings {
		fmt.Fprintf(out, "%q%q%d%d", setting.Key, setting.Value, len(setting.Secrets), len(setting.Entries))
		digest(out, setting.Entries)
	}
}

// errReported stands for a problem that has a message of its own elsewhere.
var errReported = errors.New("the service that it names is not valid")

func (s *scope) fill(spec *component.Spec, written []component.Setting, report func(component.Setting, error)) []component.Setting {
	settings := make([]component.Setting, len(written))
	for i, setting := range written {
		p, _ := spec.Property(setting.Key)
		settings[i] = s.parameters.substitute(setting, p != nil && p.Kind == component.Expression, report)
	}
	return settings
}

// configure fills in parameters and validates settings. A problem with no line of its own gets the given one.
// The fingerprint is valid only if the settings are.
func (s *scope) configure(spec *component.Spec, written []component.Setting, subject string, line int) (config *component.Config, made Fingerprint) {
	type place struct {
		key  string
		line int
	}
	unfilled := map[place]bool{}
	settings := s.fill(spec, written, func(at component.Setting, err error) {
		s.add(at.Line, subject, "%s: %v", at.Key, err)
		unfilled[place{suggest.Fold(at.Key), at.Line}] = true
	})
	hash := sha256.New()
	digest(hash, settings)
	config, problems := spec.Configure(settings, func(name, role string) (any, error) {
		service, err := s.lookupService(name, role)
		if err != nil {
			return nil, err
		}
		fmt.Fprint(hash, service.serial)
		return service.value, nil
	})
	for _, problem := range problems {
		key := problem.Key[strings.LastIndexByte(problem.Key, '.')+1:]
		if errors.Is(problem, errReported) {
			s.graph.Faults[s.owner] = append(s.graph.Faults[s.owner], problem.Error())
		} else if !unfilled[place{suggest.Fold(key), problem.Line}] {
			s.add(cmp.Or(problem.Line, line), subject, "%v", problem)
		}
	}
	if len(problems)+len(unfilled) == 0 {
		hash.Sum(made[:0])
	}
	return config, made
}

// rejected reports each error of a constructor at the property, or the entry of one, that it names.
func (s *scope) rejected(c *Component, spec *component.Spec, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			s.rejected(c, spec, one)
		}
		return
	}
	line, problem := c.Line, &component.Problem{}
	errors.As(err, &problem)
	key, name, _ := strings.Cut(problem.Key, ".")
	for _, setting := range c.Properties {
		if p, _ := spec.Property(setting.Key); p != nil && p.Key == key {
			line = setting.Line
			for _, entry := range setting.Entries {
				if entry.Key == name {
					line = entry.Line
				}
			}
		}
	}
	s.add(line, s.name(c), "%v", err)
}
