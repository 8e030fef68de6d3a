package record

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"penstock/component"
	"penstock/internal/lang/expr"
	"penstock/records"
	"penstock/records/recordio"
	"penstock/records/recordpath"
)

const (
	fieldsKey      = "fields"
	errorAttribute = "record.error.message"
)

// UpdateRecord declares UpdateRecord.
var UpdateRecord = &component.Spec{
	Type:       "UpdateRecord",
	NiFi:       origins["UpdateRecord"],
	Summary:    "Sets or adds fields in every record.",
	Tags:       []string{"record", "update", "recordpath", "csv", "json", "avro"},
	Concurrent: true,
	Notes:      []string{pathNote, schemaNote},
	Properties: []component.Property{
		recordio.ReaderProperty, recordio.WriterProperty,
		{
			Key: "replacement_value_strategy", Kind: component.Choice, Default: "literal_value", Choices: []string{"literal_value", "record_path_value"},
			Help: "Whether each value in `fields` is text, or a RecordPath that gives the value.",
		},
		{
			Key: fieldsKey, Kind: component.Expression, Map: true, Required: true,
			Help: "The path of the fields to set, and their value. They apply in order. " +
				"A literal may use `${field.value}`, `${field.name}`, `${field.type}` and `${record.index}`, which counts from 1.",
		},
	},
	Relationships: []component.Relationship{{Name: component.Success, Help: "The FlowFile with its new content."}, failure},
	Writes:        append([]component.WrittenAttribute{{Name: errorAttribute, Help: "On failure, the cause."}}, recordio.Written...),
	NewProcessor:  newUpdateRecord,
}

type updateRecord struct {
	*rewriter
	// written are the updates as configured, and bound are those for the current FlowFile.
	written, bound []update
	file           *component.FlowFile
	// scopes has one for each lane.
	scopes []fieldScope
}

// update has either a literal or a source.
type update struct {
	target, source *recordpath.Path
	literal        *component.Template
}

func newUpdateRecord(config *component.Config) (component.Processor, error) {
	p := &updateRecord{scopes: make([]fieldScope, records.Lanes)}
	for _, entry := range config.Entries(fieldsKey) {
		u, err := newUpdate(entry.Name, entry.Value.(*component.Template), config.Text("replacement_value_strategy") == "literal_value")
		if err != nil {
			return nil, component.Invalid(fieldsKey, "%s: %w", entry.Name, err)
		}
		p.written = append(p.written, u)
	}
	p.rewriter = newRewriter(config, p)
	return p, nil
}

func newUpdate(target string, value *component.Template, literal bool) (u update, err error) {
	template, err := expr.Compile(target)
	if err == nil {
		u.target, err = recordpath.CompileTemplate(template)
	}
	switch {
	case err != nil:
	case !u.target.Settable():
		err = errors.New("must be the path of a field, such as /name; a function goes in the value")
	case literal:
		u.literal = value
	default:
		if u.source, err = recordpath.CompileTemplate(value); err != nil {
			err = fmt.Errorf("its value: %w", err)
		} else if name := usedVariable(value); name != "" {
			err = fmt.Errorf("${%s} is only for literal values; in a path, a dot is the field and fieldName(.) its name", name)
		}
	}
	return u, err
}

// usedVariable finds an expression that starts with a variable of literal values, which in a path would silently be empty.
func usedVariable(template *component.Template) string {
	for _, part := range template.Parts {
		for _, name := range []string{"field.value", "field.name", "field.type"} {
			if rest, found := strings.CutPrefix(part.Text, "${"+name); found && part.Expression != nil && (rest[0] == '}' || rest[0] == ':') {
				return name
			}
		}
	}
	return ""
}

func (p *updateRecord) Process(ctx context.Context, s component.Session) error {
	return p.process(ctx, s, func(j *job) { j.send(s, j.file, component.Success) },
		func(f *component.FlowFile, err error) { f.Set(errorAttribute, err.Error()) })
}

func (p *updateRecord) prepare(f *component.FlowFile) (err error) {
	p.file = f
	p.bound = append(p.bound[:0], p.written...)
	for i := range p.bound {
		u := &p.bound[i]
		if u.target, err = u.target.Bind(f); err == nil && u.source != nil {
			u.source, err = u.source.Bind(f)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p.written[i].target, err)
		}
	}
	return nil
}

func (p *updateRecord) declare(l *lane) {
	l.builder.Declare()
	for _, u := range p.bound {
		if name, ok := u.target.TopField(); ok {
			l.builder.Declare(name)
		}
	}
}

func (p *updateRecord) edit(l *lane) error {
	scope := &p.scopes[l.number]
	for i := range p.bound {
		u := &p.bound[i]
		targets, err := u.target.Select(&l.record)
		if err == nil && u.literal != nil {
			scope.FlowFile, scope.lane = p.file, l
			err = scope.setLiteral(u.literal, targets)
		} else if err == nil {
			err = scope.setFrom(&l.record, u.source, targets)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", u.target, err)
		}
	}
	return l.add()
}

// fieldScope is the attributes of a FlowFile, and the variables that describe the field being set.
type fieldScope struct {
	*component.FlowFile
	lane  *lane
	name  string
	value recordpath.Value
	// early says that the index of the record was asked for before it was known.
	early  bool
	values []recordpath.Value
	// Each lane writes to its own scope all the time, so no two may share a cache line.
	_ [64]byte
}

func (s *fieldScope) Lookup(name string) (string, bool) {
	switch name {
	case "field.value":
		return s.value.String(), !s.value.IsNull()
	case "field.name":
		return s.name, true
	case "field.type":
		return typeName(s.value), true
	case "record.index":
		index, known := s.lane.index()
		s.early = !known
		return strconv.Itoa(index), true
	}
	return s.FlowFile.Lookup(name)
}

// typeName is NiFi's.
func typeName(v recordpath.Value) string {
	switch kind := v.Declared(); kind {
	case records.Number:
		if strings.Trim(v.String(), "-0123456789") != "" {
			return "DOUBLE"
		}
		return "LONG"
	case records.Bool:
		return "BOOLEAN"
	case records.Date, records.Time, records.Timestamp:
		return strings.ToUpper(string(kind))
	case records.Instant:
		return "TIMESTAMP"
	case records.List, records.Binary:
		return "ARRAY"
	case records.Struct:
		return "RECORD"
	}
	return "STRING"
}

func (s *fieldScope) setLiteral(literal *component.Template, targets []*recordpath.Field) error {
	r := &s.lane.record
	_, constant := literal.Prefix()
	for _, f := range targets {
		s.name, s.value, s.early = f.Name(), r.Value(f), false
		text, err := s.render(literal)
		switch {
		case s.early:
			return errAgain
		case err != nil:
		case !utf8.ValidString(text):
			err = fmt.Errorf("the value %.40q is not UTF-8 text", text)
		case text == "" && !constant && s.value.IsNull():
			err = r.Set(f, s.value)
		default:
			err = r.Set(f, s.value.Like(text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *fieldScope) render(literal *component.Template) (string, error) {
	if len(literal.Parts) < 2 {
		return literal.Render(s)
	}
	r := &s.lane.record
	text, err := literal.Append(r.Room(), s)
	return r.Keep(text), err
}

// setFrom finds all the values before it sets any, so that none depends on the order of the targets.
func (s *fieldScope) setFrom(r *recordpath.Record, source *recordpath.Path, targets []*recordpath.Field) error {
	s.values = s.values[:0]
	for i, f := range targets {
		if i > 0 && !source.Relative() {
			s.values = append(s.values, s.values[0])
			continue
		}
		matches, err := source.SelectFrom(r, f)
		if err != nil {
			return err
		}
		value := r.Gather(matches)
		if f.IsRoot() && len(matches) == 0 {
			value = r.Value(f)
		} else if f.IsRoot() && len(matches) == 1 && !value.IsContainer() {
			value, _ = r.Object(matches)
		}
		s.values = append(s.values, value)
	}
	for i, f := range targets {
		if err := r.Set(f, s.values[i]); err != nil {
			return err
		}
	}
	return nil
}
