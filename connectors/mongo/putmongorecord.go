package mongo

import (
	"context"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"penstock/component"
	"penstock/connectors/mongo/internal/document"
	"penstock/records"
	"penstock/records/recordio"
)

const (
	rejected          = "rejected"
	attrWrittenCount  = "mongo.written.count"
	attrRejectedCount = "mongo.rejected.count"
)

// PutMongoRecord declares PutMongoRecord.
var PutMongoRecord = &component.Spec{
	Type:       "PutMongoRecord",
	NiFi:       origins["PutMongoRecord"],
	Summary:    "Writes each record as a MongoDB document, by insert or upsert.",
	Tags:       []string{"mongodb", "destination", "record", "insert", "update", "upsert"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		insertGuarantee,
		"Upserts are applied in order, at least once. Give the key fields a unique index: without it every record scans the collection, " +
			"and two writers at once can each add a document.",
		"A record that the server refuses, or that BSON cannot hold exactly, goes to `rejected` while the rest are written. " +
			"Content that does not parse goes to `failure` before any of it is written.",
		"Dates, decimals, lists and nested records keep their types; see [MongoDB](../mongo.md#types). A field that a JSON record lacks is not written. " +
			"Names and values are stored as they are, and never act as paths, operators or Extended JSON.",
	},
	Properties: withCommon(
		recordio.ReaderProperty,
		component.Property{
			Key: "record_writer", Kind: component.Service, Role: records.WriterRole, Help: "The service that writes rejected records. Without it they are JSON lines.",
		},
		component.Property{
			Key: "update_key_fields", Kind: component.Text, Check: component.IfConstant(parseKeys),
			Help: "The fields that identify a document, with commas between them and dots for nesting. " +
				"If set, a record sets its fields in the document that matches, or is added if none does. One with no value for a key is rejected.",
		},
		oneOrManyProperty("update_mode", "update", attrUpdateMode),
		component.Property{
			Key: "batch_size", OlderKeys: []string{"insert_count"}, Kind: component.Count, Default: "2048", Help: "The most documents in one command. A large FlowFile's have at most 2,048.",
		},
		component.Property{
			Key: "concurrent_commands", Kind: component.Count, Default: "2",
			Help: "How many commands of a large FlowFile may be under way, up to about the number of cores. " +
				"More suit a distant or sharded server; on a small one they contend for the collection's last page.",
		},
		component.Property{
			Key: "ordered", Kind: component.Bool, Default: "false",
			Help: "Insert in the order of the records, over one connection, so that of two with the same unique key the first is kept. A rejection does not stop the rest.",
		},
		component.Property{Key: "bypass_validation", Kind: component.Bool, Default: "false", Help: "Skip the collection's validator, which takes a privilege."},
		component.Property{
			Key: "store_integers_as", Kind: component.Choice, Default: "smallest", Choices: []string{"smallest", "long"},
			Help: "Whether an integer that fits in 32 bits is an `int`, as with mongoimport, or a `long` like the larger ones.",
		},
		component.Property{
			Key: "store_fractions_as", Kind: component.Choice, Default: "double", Choices: []string{"double", "decimal"},
			Help: "The type for numbers such as `115.5` in CSV and JSON. One whose digits a double would change, or that SQL or a schema makes a DECIMAL, is always a decimal.",
		},
		component.Property{
			Key: "truncate_timestamps", Kind: component.Bool, Default: "false",
			Help: "Cut timestamps to the milliseconds that MongoDB holds. Otherwise a record with a finer one is rejected.",
		},
		component.Property{
			Key: "suppress_null_values", Kind: component.Choice, Default: "never_suppress", Choices: []string{"never_suppress", "always_suppress"},
			Help: "Whether to leave out a record's null fields, such as empty ones in CSV. An upsert then keeps their stored values.",
		},
	),
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles whose records have each been written or rejected."},
		{Name: rejected, Unrouted: component.Parks, Help: "The records of a FlowFile that were not written, each with the reason in a last field, `" + reasonField + "`."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that could not be read, with the cause in `error.message`."},
	},
	Writes: slices.Concat([]component.WrittenAttribute{
		{Name: attrWrittenCount, Help: "On `success`: how many of the records are in MongoDB."},
		{Name: attrRejectedCount, Help: "On `success`: how many went to `rejected`."},
		{Name: attrReasonField, Help: "On `rejected`: the name of the field with the reason. PutMongoRecord does not store that field, so the records can be sent again."},
		{Name: component.AttrErrorMessage, Help: "On `rejected`: the first of the reasons."},
	}, recordio.Written),
	NewProcessor: newPutMongoRecord,
}

type putMongoRecord struct {
	connector
	input   *recordio.Input
	rejects *rejectFormat
	options document.Options
	keys    []string
	mode    oneOrMany
	// lanes has room for each visit that may be under way. Small FlowFiles use the first.
	lanes []lane
	// sending has an element for each lane that is at the server.
	sending chan struct{}
}

type lane struct {
	writer     writer
	statements []statement
	// arena holds the bodies of statements; doc and filter are the parts of an upsert.
	arena, doc, filter []byte
}

func newPutMongoRecord(config *component.Config) (_ component.Processor, err error) {
	p := &putMongoRecord{
		connector: newConnector(config), input: recordio.NewInput(config.Service("record_reader")),
		mode: oneOrMany{config.Text("update_mode"), attrUpdateMode}, sending: make(chan struct{}, config.Count("concurrent_commands")),
		options: document.Options{
			Numbers:       document.Numbers{Longs: config.Text("store_integers_as") == "long", Decimals: config.Text("store_fractions_as") == "decimal"},
			TruncateTimes: config.Bool("truncate_timestamps"), OmitNulls: config.Text("suppress_null_values") == "always_suppress",
		},
	}
	w := writer{verb: inserting, ordered: config.Bool("ordered"), bypassValidation: config.Bool("bypass_validation"), batchSize: config.Count("batch_size")}
	if config.Has("update_key_fields") {
		if p.keys, err = parseKeys(config.Text("update_key_fields")); err != nil {
			return nil, err
		}
		w.verb, w.ordered = updating, true
	} else if p.mode.choice != "one" {
		return nil, component.Invalid("update_mode", "needs update_key_fields")
	}
	p.lanes = slices.Repeat([]lane{{writer: w}}, records.Lanes)
	p.rejects, err = newRejectFormat(config.Service("record_writer"))
	return p, err
}

// load is one FlowFile on its way.
type load struct {
	*recordio.Records
	to     collection
	ids    identities
	many   bool
	fields []records.Field
}

func (p *putMongoRecord) open(ctx context.Context, s component.Session, f *component.FlowFile) (l load, err error) {
	if l.to, err = p.locate(f); err != nil {
		return l, err
	}
	if l.many, err = p.mode.many(f); err != nil {
		return l, err
	}
	if l.Records, err = p.rejects.inputFor(f, p.input).Open(ctx, s, f); err != nil {
		return l, err
	}
	l.ids, l.fields = identitiesOf(f, l.Count), withoutReason(f, l.Schema.Fields)
	return l, nil
}

func (p *putMongoRecord) Process(ctx context.Context, s component.Session) error {
	batch := s.Take(putBatch)
	if len(batch) == 0 {
		return nil
	}
	if err := s.Sync(nil); err != nil {
		return err
	}
	var out outbox
	shared := &p.lanes[0]
	flush := func() error {
		defer shared.reset()
		return out.flush(ctx, &shared.writer, func(to collection, f *component.FlowFile, outcome []statement) error {
			return p.settleSmall(ctx, s, to, f, outcome)
		})
	}
	shared.reset()
	for _, f := range batch {
		large := f.Content.Size > recordio.SmallContent
		if large || out.bytes > maxCommandBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		l, err := p.open(ctx, s, f)
		if err == nil && large {
			err = p.putLarge(ctx, s, f, &l)
			shared.reset()
		} else if err == nil {
			shared.statements = shared.statements[:0]
			if err = l.Each(ctx, func(rows *recordio.Rows) error { return p.encode(shared, &l, rows) }); err == nil {
				out.add(l.to, f, shared.statements...)
			}
		}
		if err := failUnlessOutage(ctx, s, f, err); err != nil {
			return err
		}
	}
	return flush()
}

// failUnlessOutage fails f if there is a cause and the data is to blame. Otherwise it returns the cause.
func failUnlessOutage(ctx context.Context, s component.Session, f *component.FlowFile, cause error) error {
	if cause == nil || component.IsOutage(cause) || ctx.Err() != nil {
		return cause
	}
	s.Fail(f, cause)
	return nil
}

func (l *lane) reset() { l.statements, l.arena = l.statements[:0], l.arena[:0] }

// encode adds a statement to the lane for each of the rows.
func (p *putMongoRecord) encode(lane *lane, l *load, rows *recordio.Rows) error {
	encoder, err := p.options.NewEncoder(rows, l.fields)
	if err != nil {
		return err
	}
	find := func(key string) bsoncore.Value { return atPath(lane.doc, key) }
	for row := range rows.Len() {
		start := len(lane.arena)
		if p.keys == nil {
			id := l.ids.at(rows.First + row)
			lane.arena, err = encoder.Append(lane.arena, row, &id)
		} else if lane.doc, err = encoder.Append(lane.doc[:0], row, nil); err == nil {
			if lane.filter, err = appendKeyFilter(lane.filter[:0], p.keys, find); err == nil {
				lane.arena = appendUpdate(lane.arena, lane.filter, merging(lane.doc), true, l.many)
			}
		}
		lane.statements = append(lane.statements, statement{body: lane.arena[start:], generatedID: !encoder.HasID(row), refusal: err})
	}
	return nil
}

// putLarge sends each run of records as it is read.
func (p *putMongoRecord) putLarge(ctx context.Context, s component.Session, f *component.FlowFile, l *load) error {
	each := l.Concurrently
	if p.lanes[0].writer.ordered {
		each = l.Each
	}
	rejects := p.rejects.begin(s, f, l.fields)
	defer rejects.discard()
	err := each(ctx, func(rows *recordio.Rows) error {
		lane := &p.lanes[rows.Lane]
		lane.reset()
		if err := p.encode(lane, l, rows); err != nil {
			return err
		}
		p.sending <- struct{}{}
		defer func() { <-p.sending }()
		if err := lane.writer.write(ctx, l.to, lane.statements); err != nil {
			return err
		}
		return rejects.add(rows, lane.statements)
	})
	if err == nil {
		err = rejects.finish()
	}
	if err == nil {
		settle(s, l.to, f, l.Count, rejects.count)
	}
	return err
}

// settleSmall reads a FlowFile again if some of its statements were refused.
func (p *putMongoRecord) settleSmall(ctx context.Context, s component.Session, to collection, f *component.FlowFile, outcome []statement) error {
	if !slices.ContainsFunc(outcome, isRefused) {
		settle(s, to, f, len(outcome), 0)
		return nil
	}
	l, err := p.open(ctx, s, f)
	rejects := p.rejects.begin(s, f, l.fields)
	defer rejects.discard()
	if err == nil {
		err = l.Each(ctx, func(rows *recordio.Rows) error { return rejects.add(rows, outcome[rows.First:][:rows.Len()]) })
	}
	if err == nil {
		err = rejects.finish()
	}
	if err == nil {
		settle(s, to, f, len(outcome), rejects.count)
	}
	return failUnlessOutage(ctx, s, f, err)
}

func settle(s component.Session, to collection, f *component.FlowFile, total, refused int) {
	f.SetAll([]component.Attribute{{Name: attrWrittenCount, Value: strconv.Itoa(total - refused)}, {Name: attrRejectedCount, Value: strconv.Itoa(refused)}})
	to.sent(s, f)
}
