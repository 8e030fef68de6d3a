package jolt

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"penstock/internal/lang/jsontree"
)

// splitTop splits at a separator that is not escaped or inside brackets or quotes.
func splitTop(text string, separator byte) (parts []string) {
	depth, start, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\'' && separator == ',':
			quoted = !quoted
		case quoted:
		case c == '\\':
			i++
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		case c == '(' || c == '[' && separator == ',':
			depth++
		case depth > 0 && (c == ')' || c == ']' && separator == ','):
			depth--
		}
	}
	return append(parts, text[start:])
}

var escaped = regexp.MustCompile(`(?s)\\(.)`)

func unescape(text string) string { return escaped.ReplaceAllString(text, "$1") }

func hasSign(text, signs string) bool {
	return strings.ContainsAny(escaped.ReplaceAllString(text, ""), signs)
}

// matcher chooses keys: by their text, by a pattern with stars, or by references to keys above.
type matcher struct {
	source, literal string
	any             bool
	stars           *regexp.Regexp
	references      segment
}

func (m *matcher) isLiteral() bool { return !m.any && m.stars == nil && m.references == nil }

// compileReferring is compileMatcher for an operation in whose keys & is a reference.
func compileReferring(key string) (m matcher, err error) {
	switch m.source = key; {
	case !hasSign(key, "&"):
		return compileMatcher(key)
	case hasSign(key, "*"):
		err = fmt.Errorf("%q: a key cannot have both * and &", key)
	default:
		m.references, err = compileName(key)
	}
	return m, err
}

func compileMatcher(key string) (m matcher, err error) {
	switch m.source = key; {
	case key == "*":
		m.any = true
	case hasSign(key, "*"):
		var texts []string
		for _, text := range splitTop(key, '*') {
			texts = append(texts, regexp.QuoteMeta(unescape(text)))
		}
		m.stars, err = regexp.Compile(`(?s)^` + strings.Join(texts, "(.+?)") + `$`)
	default:
		m.literal = unescape(key)
	}
	return m, err
}

// match returns the key as a level of the walk, with what the stars stood for.
func (m *matcher) match(key string, w *walk) (at *level, matched bool) {
	var groups []string
	switch {
	case m.any:
	case m.stars != nil:
		if groups = m.stars.FindStringSubmatch(key); groups == nil {
			return nil, false
		}
	case m.references != nil:
		if name, ok := m.references(w); !ok || name != key {
			return nil, false
		}
	case m.literal != key:
		return nil, false
	}
	at = w.next(key)
	at.groups = groups
	return at, true
}

// rule is one key of a specification and what stands under it.
type rule[T any] struct {
	matcher
	action T
}

// rules are the keys of one object: the literal ones as written, then the others, most specific first.
type rules[T any] struct {
	literals, computed []*rule[T]
	byKey              map[string]*rule[T]
}

func (r *rules[T]) add(compile func(string) (matcher, error), key string, action T) error {
	m, err := compile(key)
	if err != nil {
		return err
	}
	added := &rule[T]{m, action}
	if m.isLiteral() {
		if r.byKey == nil {
			r.byKey = map[string]*rule[T]{}
		}
		if r.byKey[m.literal] != nil {
			return fmt.Errorf("the key %q stands twice", m.literal)
		}
		r.literals, r.byKey[m.literal] = append(r.literals, added), added
		return nil
	}
	isStar := func(r *rule[T]) int { return map[bool]int{true: 1}[r.references == nil] }
	r.computed = append(r.computed, added)
	slices.SortStableFunc(r.computed, func(a, b *rule[T]) int {
		return cmp.Or(isStar(a)-isStar(b), len(b.source)-len(a.source), strings.Compare(a.source, b.source))
	})
	return nil
}

// find returns the one rule that applies to a key, or nil.
func (r *rules[T]) find(key string, w *walk) (*rule[T], *level) {
	if found := r.byKey[key]; found != nil {
		return found, w.next(key)
	}
	return r.findComputed(key, w)
}

func (r *rules[T]) findComputed(key string, w *walk) (*rule[T], *level) {
	for _, candidate := range r.computed {
		if at, matched := candidate.match(key, w); matched {
			return candidate, at
		}
	}
	return nil, nil
}

// eachKey visits each alternative, as in "a|b", of each key of a specification, and names the key in an error.
func eachKey(spec value, visit func(key string, below value) error) error {
	for _, member := range spec.Members() {
		for _, key := range splitTop(member.Key, '|') {
			if err := visit(key, member.Value); err != nil {
				if member.Value.Kind() == jsontree.Object {
					return fmt.Errorf("%q > %w", member.Key, err)
				}
				return fmt.Errorf("%q: %w", member.Key, err)
			}
		}
	}
	return nil
}
