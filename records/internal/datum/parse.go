package datum

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// parser builds nodes from valid JSON. goavro checks a schema, but does not show its structure.
type parser struct {
	named   map[string]*node
	records []*node
	// flaw is the first fault that only a stated schema is refused for.
	flaw error
}

// object is the members of a JSON object. Those that are not taken are kept as they are.
type object struct {
	keys   [][]byte
	values map[string][]byte
}

func objectOf(definition []byte) *object {
	o := &object{values: map[string][]byte{}}
	for items := jsontext.Walk(definition); definition[0] == '{' && items.Next(); {
		o.keys, o.values[string(jsontext.Plain(items.Key))] = append(o.keys, items.Key), items.Value
	}
	return o
}

func (o *object) take(key string) []byte {
	defer delete(o.values, key)
	return o.values[key]
}

func (o *object) rest() string {
	var out []byte
	for _, key := range o.keys {
		if value := o.take(string(jsontext.Plain(key))); value != nil {
			out = jsontext.AppendCompact(append(append(append(out, ','), key...), ':'), value, false)
		}
	}
	return string(out)
}

func stringOf(value []byte) string {
	if jsontext.At(value, 0) != '"' {
		return ""
	}
	return string(jsontext.Plain(value))
}

// numberOf is -1 for a value that is not a whole number, and 0 for none.
func numberOf(value []byte) int {
	if value == nil {
		return 0
	}
	if n, err := strconv.ParseInt(string(jsontext.Plain(value)), 10, 32); err == nil {
		return int(n)
	}
	return -1
}

func elements(array []byte) (values [][]byte) {
	for items := jsontext.Walk(array); jsontext.At(array, 0) == '[' && items.Next(); {
		values = append(values, items.Value)
	}
	return values
}

func stringsOf(array []byte) (values []string) {
	for _, element := range elements(array) {
		values = append(values, stringOf(element))
	}
	return values
}

func (p *parser) node(definition []byte, namespace string) (*node, error) {
	switch jsontext.At(definition, 0) {
	case '"':
		return p.reference(stringOf(definition), namespace)
	case '[':
		return p.union(definition, namespace)
	case '{':
		return p.object(objectOf(definition), namespace)
	case 0:
		return nil, errors.New(`a "type", or the "items" of an array or "values" of a map, is missing`)
	default:
		return nil, fmt.Errorf("%.40s is not a type; a type's name is written in quotes", definition)
	}
}

func (p *parser) reference(name, namespace string) (*node, error) {
	if at := slices.Index(kindNames[:record], name); at >= 0 {
		return &node{kind: kind(at)}, nil
	}
	if n := cmp.Or(p.named[fullName(name, namespace)], p.named[name]); n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("the type %.80q is not defined; use one of %s, or define it first", name, strings.Join(kindNames[:record], ", "))
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func namespaceOf(name string) string { return name[:max(0, strings.LastIndexByte(name, '.'))] }

func (p *parser) union(definition []byte, namespace string) (*node, error) {
	n := &node{kind: union}
	for _, element := range elements(definition) {
		branch, err := p.node(element, namespace)
		if err != nil {
			return nil, err
		} else if branch.kind == union {
			return nil, errors.New("a union holds another union")
		}
		n.branches = append(n.branches, branch)
	}
	return n, nil
}

func (p *parser) object(o *object, namespace string) (n *node, err error) {
	base := o.take("type")
	at := slices.Index(kindNames[:union], strings.Replace(stringOf(base), "error", "record", 1))
	if at < 0 {
		return p.node(base, namespace)
	}
	switch n = (&node{kind: kind(at)}); n.kind {
	case list:
		n.items, err = p.node(o.take("items"), namespace)
	case dictionary:
		n.items, err = p.node(o.take("values"), namespace)
	case record, enum, fixed:
		err = p.define(n, o, namespace)
	}
	logical := stringOf(o.values["logicalType"])
	if logical == decimal {
		n.precision, n.scale = numberOf(o.values["precision"]), numberOf(o.values["scale"])
	}
	if n.precision > maxPrecision {
		return nil, fmt.Errorf("a decimal has a precision above the limit of %d", maxPrecision)
	}
	// Avro says to read the plain type where a logical one is unknown or misplaced.
	if _, temporal := temporalTypes[logical]; !n.setLogical(logical) && (temporal || logical == decimal) {
		p.flaw = cmp.Or(p.flaw, fmt.Errorf("the logical type %s does not go with this %s; a date or time-millis is an int, "+
			"other times are longs, and a decimal is bytes or fixed with a precision no less than its scale", logical, n))
	}
	n.extra = o.rest()
	return n, err
}

func (p *parser) define(n *node, o *object, namespace string) error {
	if own := o.take("namespace"); jsontext.At(own, 0) == '"' {
		namespace = stringOf(own)
	}
	name := stringOf(o.take("name"))
	if n.name = fullName(name, namespace); name == "" {
		return fmt.Errorf(`a type of kind %s has no "name"`, kindNames[n.kind])
	} else if p.named[n.name] != nil {
		return fmt.Errorf("the type %s is defined twice; the second time, write only its name", n.name)
	}
	p.named[n.name], n.aliases, n.otherwise = n, stringsOf(o.values["aliases"]), stringOf(o.values["default"])
	key := map[kind]string{record: "fields", enum: "symbols", fixed: "size"}[n.kind]
	switch value := o.take(key); {
	case n.kind == fixed && value != nil && numberOf(value) >= 0:
		n.size = numberOf(value)
	case n.kind == fixed || jsontext.At(value, 0) != '[':
		return fmt.Errorf("the %s has no valid %q", n, key)
	case n.kind == record:
		return p.fields(n, elements(value))
	default:
		n.index = map[string]match{}
		for i, symbol := range elements(value) {
			n.symbols, n.index[stringOf(symbol)] = append(n.symbols, stringOf(symbol)), match{i, byName}
		}
		n.listing = fmt.Sprintf("%s: %.200s", n, fmt.Sprint(n.symbols))
	}
	return nil
}

func (p *parser) fields(n *node, definitions [][]byte) (err error) {
	if len(definitions) > records.MaxFields {
		return fmt.Errorf("the %s has more than %d fields", n, records.MaxFields)
	}
	taken := map[string]bool{}
	for _, definition := range definitions {
		o := objectOf(definition)
		f := field{name: stringOf(o.take("name")), defaultJSON: o.values["default"]}
		if f.name == "" || taken[f.name] {
			return fmt.Errorf(`field %d of the %s has no "name", or that of another`, len(n.fields)+1, n)
		}
		if f.node, err = p.node(o.take("type"), namespaceOf(n.name)); err != nil {
			return fmt.Errorf("field %s: %w", f.name, err)
		}
		f.aliases = stringsOf(o.values["aliases"])
		if legalName(f.name) != f.name {
			p.flaw = cmp.Or(p.flaw, fmt.Errorf("%q is not a legal name in Avro; write %s, which matches it", f.name, legalName(f.name)))
		}
		f.label, f.extra, taken[f.name] = f.name, o.rest(), true
		n.fields = append(n.fields, f)
	}
	n.indexFields()
	p.records = append(p.records, n)
	return nil
}

// encodeDefaults takes inner records first, as the default of a record may rely on those of its fields.
func (p *parser) encodeDefaults() {
	e, size := &Encoder{avroJSON: true}, 0
	for _, n := range p.records {
		for i := range n.fields {
			f := &n.fields[i]
			if f.defaultJSON == nil || size > MaxSchemaSize {
				continue
			}
			encoded, err := e.top(nil, f.node, JSON(f.defaultJSON))
			if f.fallback, f.hasDefault, size = encoded, err == nil, size+len(encoded); err != nil {
				p.flaw = cmp.Or(p.flaw, fmt.Errorf("the default of field %s: %w", f.name, err))
			}
		}
	}
}
