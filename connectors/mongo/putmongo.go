package mongo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"golang.org/x/text/encoding"

	"penstock/component"
	"penstock/connectors/mongo/internal/document"
	"penstock/records"
)

const (
	attrMatchCount  = "mongo.put.update.match.count"
	attrModifyCount = "mongo.put.update.modify.count"
	attrUpsertID    = "mongo.put.upsert.id"
)

// PutMongo declares PutMongo.
var PutMongo = &component.Spec{
	Type:       "PutMongo",
	NiFi:       origins["PutMongo"],
	Summary:    "Writes each FlowFile, one document in JSON or Extended JSON, to MongoDB.",
	Tags:       []string{"mongodb", "destination", "insert", "update", "upsert"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		insertGuarantee,
		"An update is applied at least once: after a crash or an outage, operators such as `$inc` and `$push` may be applied again. " +
			"Without `upsert`, one that matches nothing goes to failure.",
		"Inserts, and upserts of one document, share a round trip among many FlowFiles. Other updates take one each.",
		queryNote,
	},
	Properties: withCommon(
		component.Property{Key: "mode", Kind: component.Choice, Default: "insert", Choices: []string{"insert", "update"}, Help: "Whether to add a document or change one."},
		component.Property{Key: "upsert", Kind: component.Bool, Default: "false", Help: "For `update`: add a document if none matches."},
		component.Property{
			Key: "update_query_key", Kind: component.Expression, Check: component.IfConstant(parseKeys),
			Help: "For `update`: the fields of the content, with commas between them, whose values find the document. " +
				"If it is just `_id`, text of 24 hexadecimal digits is taken for an ObjectId.",
		},
		component.Property{
			Key: "update_query", OlderKeys: []string{"putmongo-update-query"}, Kind: component.Expression,
			Help: "For `update`, instead of `update_query_key`: the query that finds the document, such as `{\"order\": \"${order}\"}`.",
		},
		component.Property{
			Key: "update_mode", OlderKeys: []string{"put-mongo-update-mode"}, Kind: component.Choice, Default: "doc", Choices: []string{"doc", "operators"},
			Help: "For `update`: the content replaces the whole document, or holds operators such as `{\"$set\": {...}}`.",
		},
		oneOrManyProperty("update_method", "update", attrUpdateMode),
		records.CharsetProperty("The encoding of the content."),
	),
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles that are written."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that are not one valid document, or that the server refused, with the reason in `error.message`."},
	},
	Writes: []component.WrittenAttribute{
		{Name: attrMatchCount, Help: "How many documents an update matched."},
		{Name: attrModifyCount, Help: "How many of them it changed. Not set for upserts of one document, which the server counts together."},
		{Name: attrUpsertID, Help: "The `_id` of the document that an upsert added."},
	},
	NewProcessor: newPutMongo,
}

const insertGuarantee = "Guarantee: inserts happen exactly once. A document with no `_id` gets an ObjectId that is the same at every attempt. " +
	"One whose own `_id` is already stored counts as written if the content is equal, and is refused if not. " +
	"A time series collection has no unique `_id`, so there it is at least once."

// putBatch is how many FlowFiles a step takes if they can share a command.
const putBatch = 4096

type putMongo struct {
	connector
	writer            writer
	charset           encoding.Encoding
	keys              *component.Template
	query             query
	upsert, operators bool
	method            oneOrMany
	// alone is set if each statement needs the server's counts, which are for a whole command.
	alone bool
}

func newPutMongo(config *component.Config) (_ component.Processor, err error) {
	p := &putMongo{
		connector: newConnector(config), writer: writer{verb: inserting, batchSize: putBatch},
		charset: records.Charset(config.Text("character_set")), keys: config.Template("update_query_key"),
		upsert: config.Bool("upsert"), operators: config.Text("update_mode") == "operators",
		method: oneOrMany{config.Text("update_method"), attrUpdateMode},
	}
	if p.query, err = newQuery(config, "update_query"); err != nil {
		return nil, err
	}
	switch update := config.Text("mode") == "update"; {
	case !update && (p.upsert || p.operators || p.keys != nil || p.query.template != nil || p.method.choice != "one"):
		return nil, component.Invalid("mode", "is insert, but properties for updates are set; make it update, or remove them")
	case !update:
		return p, nil
	case (p.keys == nil) == (p.query.template == nil):
		return nil, component.Invalid("mode", "is update, which needs either update_query_key or update_query")
	case !p.operators && p.method.choice != "one":
		return nil, component.Invalid("update_method", "needs update_mode: operators, as only one document can be replaced")
	}
	p.writer.verb, p.writer.ordered, p.alone = updating, true, !p.upsert || p.method.choice != "one"
	return p, nil
}

func (p *putMongo) Process(ctx context.Context, s component.Session) error {
	limit := putBatch
	if p.alone {
		limit = 1
	}
	batch := s.Take(limit)
	if len(batch) == 0 {
		return nil
	}
	if err := s.Sync(nil); err != nil {
		return err
	}
	var out outbox
	for i, f := range batch {
		to, err := p.locate(f)
		var st statement
		if err == nil {
			st, err = p.statement(s, f)
		}
		if err != nil {
			s.Fail(f, err)
		} else {
			out.add(to, f, st)
		}
		if out.bytes > maxCommandBytes || i == len(batch)-1 {
			if err := p.flush(ctx, s, &out); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *putMongo) flush(ctx context.Context, s component.Session, out *outbox) error {
	return out.flush(ctx, &p.writer, func(to collection, f *component.FlowFile, outcome []statement) error {
		if err := p.describe(f, &outcome[0]); err != nil {
			s.Fail(f, err)
		} else {
			to.sent(s, f)
		}
		return nil
	})
}

func (p *putMongo) statement(s component.Session, f *component.FlowFile) (statement, error) {
	doc, err := parseContent(s, f, p.charset)
	if err != nil {
		return statement{}, err
	}
	if p.writer.verb == updating {
		body, err := p.update(f, doc)
		return statement{body: body}, err
	}
	id := bsoncore.Document(doc).Lookup(document.IDField)
	generated := id.Type == 0 || id.Type == bsoncore.TypeNull
	if generated {
		id = objectID(identitiesOf(f, 1).at(0))
	}
	return statement{body: document.WithID(doc, id), generatedID: generated}, nil
}

func (p *putMongo) update(f *component.FlowFile, doc []byte) (_ []byte, err error) {
	var filter []byte
	if p.keys != nil {
		filter, doc, err = p.takeKeys(f, doc)
	} else {
		filter, err = p.query.render(f)
	}
	if err != nil {
		return nil, err
	}
	if err := p.checkChange(doc); err != nil {
		return nil, err
	}
	many, err := p.method.many(f)
	return appendUpdate(nil, filter, embedded(doc), p.upsert, many), err
}

func objectID(id bson.ObjectID) bsoncore.Value {
	return bsoncore.Value{Type: bsoncore.TypeObjectID, Data: id[:]}
}

// takeKeys returns the filter on the keys of doc, and doc without the fields that are there only to find it.
func (p *putMongo) takeKeys(f *component.FlowFile, doc []byte) (filter, rest []byte, err error) {
	keys, err := parseRendered("update_query_key", p.keys, f, parseKeys)
	if err != nil {
		return nil, nil, err
	}
	if text, ok := bsoncore.Document(doc).Lookup(document.IDField).StringValueOK(); ok && slices.Equal(keys, []string{document.IDField}) {
		if id, err := bson.ObjectIDFromHex(text); err == nil {
			doc = document.WithID(doc, objectID(id))
		}
	}
	filter, err = appendKeyFilter(nil, keys, func(key string) bsoncore.Value {
		if value, err := bsoncore.Document(doc).LookupErr(key); err == nil {
			return value
		}
		return atPath(doc, key)
	})
	if !p.operators {
		keys = slices.DeleteFunc(keys, func(key string) bool { return !strings.Contains(key, ".") })
	}
	return filter, document.Without(doc, keys...), err
}

// checkChange holds the content to update_mode, as the server would go by its first key.
func (p *putMongo) checkChange(doc []byte) error {
	empty := true
	for element := range document.Elements(doc) {
		if empty = false; isOperator(element.Key()) && !p.operators {
			return fmt.Errorf("a document that replaces another cannot have the field %.80s; for operators, set update_mode: operators", element.Key())
		} else if !isOperator(element.Key()) && p.operators {
			return fmt.Errorf("the field %.80q is neither an operator nor a key; put it under $set, or set update_mode: doc", element.Key())
		}
	}
	if empty && p.operators {
		return errors.New("the content has no operator such as $set")
	}
	return nil
}

// describe sets the attributes for a statement that has been sent, or says why it changed nothing.
func (p *putMongo) describe(f *component.FlowFile, outcome *statement) error {
	if outcome.refusal != nil || p.writer.verb == inserting {
		return outcome.refusal
	}
	matched := int64(1)
	if p.alone {
		if matched = p.writer.matched; matched == 0 {
			return errors.New("no document matches, so nothing was written; set upsert to add one")
		}
		f.Set(attrModifyCount, strconv.FormatInt(p.writer.modified, 10))
	}
	if id := outcome.upserted; id.Type != 0 {
		matched = 0
		f.Set(attrUpsertID, document.Text(id))
	}
	f.Set(attrMatchCount, strconv.FormatInt(matched, 10))
	return nil
}
