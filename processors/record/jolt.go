package record

import (
	"context"
	"fmt"
	"strconv"

	"penstock/component"
	"penstock/internal/lang/jolt"
	"penstock/internal/lang/jsontext"
	"penstock/internal/lang/jsontree"
	"penstock/processors/internal/joltspec"
	"penstock/records"
	"penstock/records/recordio"
	"penstock/records/recordpath"
)

const droppedAttribute = "jolt.dropped.count"

// JoltTransformRecord declares JoltTransformRecord.
var JoltTransformRecord = &component.Spec{
	Type:       "JoltTransformRecord",
	NiFi:       origins["JoltTransformRecord"],
	Summary:    "Reshapes every record by a Jolt specification.",
	Tags:       []string{"record", "jolt", "transform"},
	Concurrent: true,
	Notes: []string{
		"[Jolt](../documents.md#jolt) has the operations and functions. Each record is transformed as a JSON object. " +
			"An array of objects gives a record for each, and null gives none.",
		"A top-level field that comes through unchanged keeps its type, as does a top-level date, time or binary value that is only renamed. " + schemaNote,
	},
	Properties: []component.Property{
		withOlderKey(recordio.ReaderProperty, "jolt-record-record-reader"), withOlderKey(recordio.WriterProperty, "jolt-record-record-writer"),
		withOlderKey(joltspec.OperationProperty, "jolt-record-transform"), withOlderKey(joltspec.SpecificationProperty, "jolt-record-spec"),
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "The transformed records."},
		{Name: component.Original, Unrouted: component.Ends, Help: "The incoming FlowFile."},
		failure,
	},
	Writes:       append([]component.WrittenAttribute{{Name: droppedAttribute, Help: "The number of records that gave no result."}}, recordio.Written...),
	NewProcessor: newJoltRecord,
}

func withOlderKey(p component.Property, key string) component.Property {
	p.OlderKeys = append([]string{key}, p.OlderKeys...)
	return p
}

type joltRecord struct {
	*rewriter
	spec *joltspec.Specification
	// text is the specification for the current FlowFile.
	text  string
	jolts []*joltLane
}

type joltLane struct {
	compiled  joltspec.Compiled
	text      string
	transform jolt.Transform
	inputs    []recordpath.Value
	buffer    []byte
}

func newJoltRecord(config *component.Config) (_ component.Processor, err error) {
	p := &joltRecord{}
	for range records.Lanes {
		p.jolts = append(p.jolts, &joltLane{compiled: joltspec.Compiled{}})
	}
	p.rewriter = newRewriter(config, p)
	p.spec, err = joltspec.New(config)
	return p, err
}

func (p *joltRecord) Process(ctx context.Context, s component.Session) error {
	return p.process(ctx, s, func(j *job) {
		result := s.Fork(j.file)
		result.Content, result.Attributes = j.content, j.attributes
		result.Set(droppedAttribute, strconv.Itoa(j.dropped))
		s.Transfer(result, component.Success)
		s.Transfer(j.file, component.Original)
	}, func(*component.FlowFile, error) {})
}

func (p *joltRecord) prepare(f *component.FlowFile) (err error) {
	if p.text, err = p.spec.Render(f); err != nil {
		return err
	}
	return p.compile(p.jolts[0])
}

func (p *joltRecord) compile(j *joltLane) (err error) {
	if j.transform == nil || j.text != p.text {
		j.text = p.text
		j.transform, err = p.spec.Compile(p.text, j.compiled)
	}
	return err
}

func (*joltRecord) declare(*lane) {}

func (p *joltRecord) edit(l *lane) error {
	j, before := p.jolts[l.number], l.builder.Len()
	if err := p.compile(j); err != nil {
		return err
	}
	document, err := j.read(l)
	if err == nil {
		document, err = j.transform(document)
	}
	if err != nil {
		return err
	}
	results := []jsontree.Member{{Value: document}}
	if document.Kind() == jsontree.Array {
		results = document.Members()
	}
	for _, result := range results {
		if err := j.add(l, result.Value); err != nil {
			return err
		}
	}
	if l.builder.Len() == before {
		l.dropped++
	}
	return nil
}

// read returns the record as a document, which is valid until the next call.
func (j *joltLane) read(l *lane) (*jsontree.Value, error) {
	fields, err := l.record.Members(l.record.Root())
	if err != nil {
		return nil, err
	}
	j.inputs, j.buffer = j.inputs[:0], append(j.buffer[:0], '{')
	for i, f := range fields {
		value := l.record.Value(f)
		if j.inputs = append(j.inputs, value); value.IsNull() && l.lacks(i) {
			continue
		} else if len(j.buffer) > 1 {
			j.buffer = append(j.buffer, ',')
		}
		j.buffer = value.AppendJSON(append(jsontext.AppendQuoted(j.buffer, []byte(f.Name())), ':'))
	}
	j.buffer = append(j.buffer, '}')
	return jsontree.Valid(j.buffer), nil
}

func (j *joltLane) add(l *lane, result *jsontree.Value) error {
	if result.Kind() == jsontree.Null {
		return nil
	} else if result.Kind() != jsontree.Object {
		return fmt.Errorf("the specification gives %s, %.80s, where a record needs an object", result.Kind(), result.Append(nil))
	}
	r := &l.record
	r.Hold(recordpath.JSON(r.Keep(result.Append(r.Room())), nil))
	fields, err := r.Members(r.Root())
	for i := 0; i < len(fields) && err == nil; i++ {
		err = j.restore(r, l.visit.schema.Fields, fields[i], i)
	}
	if err != nil {
		return err
	}
	return l.add()
}

// restore gives a field of a result the input that it is a copy of, which has the spelling and the type that JSON lacks.
func (j *joltLane) restore(r *recordpath.Record, inputs []records.Field, f *recordpath.Field, guess int) error {
	v := r.Value(f)
	if at := records.FieldIndex(inputs, f.Name(), guess); at >= 0 && j.inputs[at].SameJSON(v) {
		if inputs[at].Origin != "" {
			return r.SetCopy(f, j.inputs[at])
		}
		return r.Set(f, j.inputs[at])
	}
	for i := 0; i < len(j.inputs) && v.Kind() == records.Text; i++ {
		if kind := j.inputs[i].Kind(); (kind.Temporal() || kind == records.Binary && v.String() != "") && j.inputs[i].SameJSON(v) {
			return r.Set(f, j.inputs[i])
		}
	}
	return nil
}
