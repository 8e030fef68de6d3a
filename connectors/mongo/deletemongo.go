package mongo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"penstock/component"
	"penstock/connectors/mongo/internal/document"
)

const attrDeleteMode = "mongodb.delete.mode"

// DeleteMongo declares DeleteMongo.
var DeleteMongo = &component.Spec{
	Type:     "DeleteMongo",
	NiFi:     origins["DeleteMongo"],
	Summary:  "Deletes the MongoDB documents that match the query in each FlowFile's content.",
	Tags:     []string{"mongodb", "destination", "delete"},
	External: true,
	Notes: []string{
		"The content is one query in JSON or Extended JSON, and may use any operator; `{}` matches everything.",
		"Guarantee: `one` deletes exactly one document, even after a crash or an outage, as it notes which on disk before deleting it. " +
			"`many` is run at least once. A deletion that is repeated goes to success.",
	},
	Properties: withCommon(
		oneOrManyProperty("delete_mode", "delete", attrDeleteMode, "delete-mongo-delete-mode"),
		component.Property{
			Key: "fail_when_nothing_is_deleted", OlderKeys: []string{"delete-mongo-fail-on-no-delete"}, Kind: component.Bool, Default: "true",
			Help: "Send a FlowFile whose query matches nothing to failure.",
		},
	),
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles whose documents are deleted."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles whose query is not valid or matches nothing, with the cause in `error.message`."},
	},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &deleteMongo{
			connector: newConnector(config), writer: writer{verb: deleting, ordered: true, batchSize: deleteBatch},
			mode: oneOrMany{config.Text("delete_mode"), attrDeleteMode}, mustMatch: config.Bool("fail_when_nothing_is_deleted"),
		}, nil
	},
}

// deleteBatch is small because each search must pass over the documents chosen before it.
const deleteBatch = 128

type deleteMongo struct {
	connector
	writer    writer
	mode      oneOrMany
	mustMatch bool
}

// deletions is one step's work.
type deletions struct {
	outbox
	// intents has, for each FlowFile, a document with the _id that its query matched.
	intents map[string][]byte
	chosen  map[collection][]bsoncore.Value
}

func intentKey(f *component.FlowFile) string { return fmt.Sprintf("%s/%08x", f.ID, f.Content.Checksum) }

func (p *deleteMongo) Process(ctx context.Context, s component.Session) error {
	limit := deleteBatch
	// What one query matches then depends on the deletion before it.
	if p.mode.choice == "attribute" || p.mode.choice == "many" && p.mustMatch {
		limit = 1
	}
	batch := s.Take(limit)
	if len(batch) == 0 {
		return nil
	}
	d := &deletions{intents: map[string][]byte{}, chosen: map[collection][]bsoncore.Value{}}
	for _, f := range batch {
		if err := failUnlessOutage(ctx, s, f, p.plan(ctx, s, d, f)); err != nil {
			return err
		}
	}
	if err := s.Sync(d.intents); err != nil {
		return err
	}
	for key := range d.intents {
		s.SetState(key, nil)
	}
	return d.flush(ctx, &p.writer, func(to collection, f *component.FlowFile, outcome []statement) error {
		if len(outcome) > 0 && isRefused(outcome[0]) {
			s.Fail(f, outcome[0].refusal)
		} else {
			to.sent(s, f)
		}
		return nil
	})
}

func (p *deleteMongo) plan(ctx context.Context, s component.Session, d *deletions, f *component.FlowFile) error {
	to, locateErr := p.locate(f)
	many, modeErr := p.mode.many(f)
	filter, err := parseContent(s, f, nil)
	if err = errors.Join(locateErr, modeErr, err); err != nil {
		return err
	}
	var limit int32
	if !many || p.mustMatch {
		match := s.State(intentKey(f))
		if match == nil {
			if match, err = to.firstMatch(ctx, filter, d.chosen[to]); err != nil {
				return err
			}
		}
		if match == nil && p.mustMatch {
			return errors.New("no document matches, so nothing was deleted; set fail_when_nothing_is_deleted: false to allow that")
		} else if match == nil {
			d.add(to, f)
			return nil
		}
		id := bsoncore.Document(match).Lookup(document.IDField)
		d.intents[intentKey(f)], d.chosen[to] = match, append(d.chosen[to], id)
		if !many {
			filter, limit = narrowed(filter, "$eq", id), 1
		}
	}
	d.add(to, f, statement{body: bsoncore.BuildDocument(nil, field("q", embedded(filter)), bsoncore.AppendInt32Element(nil, "limit", limit))})
	return nil
}

// narrowed adds a condition on _id to a filter.
func narrowed(filter []byte, operator string, operand bsoncore.Value) []byte {
	return object(field("$and", list(embedded(filter), object(field(document.IDField, object(field(operator, operand))))))).Data
}

// firstMatch returns a document with only the _id of a match that is not taken, or nil.
func (c collection) firstMatch(ctx context.Context, filter []byte, taken []bsoncore.Value) (match []byte, err error) {
	search := func(filter []byte) {
		match = nil
		err = c.find(ctx, latest, filter, options.Find().SetLimit(1).SetProjection(bson.M{document.IDField: 1}), func(doc []byte) error {
			match = slices.Clone(doc)
			return nil
		})
	}
	// Most queries name different documents, and the server plans them much faster as they are.
	if search(filter); match != nil && slices.ContainsFunc(taken, bsoncore.Document(match).Lookup(document.IDField).Equal) {
		search(narrowed(filter, "$nin", list(taken...)))
	}
	return match, err
}
