package mongo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"penstock/component"
	"penstock/connectors/mongo/internal/document"
	"penstock/records"
	"penstock/records/lookup"
	"penstock/records/recordpath"
)

// Lookup declares MongoDBLookupService.
var Lookup = &component.Spec{
	Type:     "MongoDBLookupService",
	NiFi:     origins["MongoDBLookupService"],
	Summary:  "Looks up a document in a collection, as a record or the value of one field.",
	Tags:     []string{"lookup", "enrich", "mongodb", "join"},
	Provides: lookup.Role,
	External: true,
	Notes: []string{
		"Each name in LookupRecord's `keys` is a field to match, or a path with dots. A key is only ever compared, and one that matches several documents fails the FlowFile.",
		"A key finds the same text, and also the number, boolean, ObjectId, UUID or ISO 8601 date that it spells. `007` spells no number, so it does not find 7.",
		lookup.CacheNote,
	},
	Properties: append([]component.Property{
		{Key: "client_service", OlderKeys: []string{"mongo-lookup-client-service"}, Kind: component.Service, Role: clientRole, Required: true, Help: "The MongoDBControllerService to connect by."},
		{Key: "mongo_database_name", OlderKeys: []string{"mongo-db-name"}, Kind: component.Text, Required: true, Check: component.IfConstant(databaseName), Help: "The database."},
		{Key: "mongo_collection_name", Kind: component.Text, Required: true, Check: component.IfConstant(collectionName), Help: "The collection."},
		{
			Key: "lookup_value_field", OlderKeys: []string{"mongo-lookup-value-field"}, Kind: component.Text,
			Help: "The field, or path with dots, that has the result. The default is the whole document.",
		},
		{Key: "projection", OlderKeys: []string{"mongo-lookup-projection"}, Kind: component.Text, Help: "The fields of the document to return, such as `{\"name\": 1, \"_id\": 0}`."},
	}, lookup.CacheProperties...),
	NewService: newLookup,
}

// documentLookup is a lookup.Service and, once it has keys, a Client.
type documentLookup struct {
	collection
	valueField string
	how        *options.FindOptionsBuilder
	keys       []string
}

func newLookup(config *component.Config) (any, error) {
	s := documentLookup{
		collection: collection{config.Service("client_service").(*service), config.Text("mongo_database_name"), config.Text("mongo_collection_name")},
		valueField: config.Text("lookup_value_field"), how: options.Find().SetLimit(2),
	}
	if config.Has("projection") {
		projection, err := document.Parse([]byte(config.Text("projection")))
		if err != nil {
			return nil, component.Invalid("projection", "%w", err)
		}
		s.how.SetProjection(bson.Raw(projection))
	}
	return lookup.Caching(config, s), nil
}

func (documentLookup) NamesFields() bool { return true }
func (s documentLookup) Open()           { s.service.retain() }
func (s documentLookup) Close()          { s.service.release() }

func (s documentLookup) NewClient(names []string) (_ lookup.Client, err error) {
	if s.keys, err = parseKeys(strings.Join(names, ",")); err == nil && len(s.keys) != len(names) {
		err = errors.New("a field's name has a comma; give each field its own entry")
	}
	return s, err
}

func (s documentLookup) Current(context.Context) (*lookup.Table, error) {
	return &lookup.Table{Find: s.lookUp}, nil
}

func (s documentLookup) lookUp(ctx context.Context, key lookup.Key) (result recordpath.Value, found bool, err error) {
	conditions := make([][]byte, len(key))
	for i, part := range key {
		conditions[i] = field(s.keys[i], object(field("$in", list(readings(part)...))))
	}
	err = s.find(ctx, options.Collection(), object(conditions...).Data, s.how, func(doc []byte) error {
		if found {
			return fmt.Errorf("the key %s matches several documents of %s; make %s unique, or match more fields", key, s.name, strings.Join(s.keys, ", "))
		}
		value := embedded(doc)
		if s.valueField != "" {
			value = atPath(doc, s.valueField)
		}
		result, found = recordValue(value), true
		// This refuses text that is not UTF-8.
		_, err := document.AppendJSON(nil, doc, true)
		return err
	})
	return result, found, err
}

// Nulls of a kind, whose Like gives a value of that kind if text spells one.
var (
	likeNumber  = recordpath.JSON("null", &records.Type{Kind: records.Number})
	likeInstant = recordpath.JSON("null", &records.Type{Kind: records.Instant})
)

// readings are the scalars that a key may stand for, since neither CSV nor a collection says what type a field has.
func readings(key recordpath.Value) []bsoncore.Value {
	text := key.String()
	values := []bsoncore.Value{{Type: bsoncore.TypeString, Data: bsoncore.AppendString(nil, text)}}
	// Text goes into JSON only once it is known to be a number, a boolean or base64.
	parsed := func(json string) {
		if doc, err := document.Parse([]byte(`{"v":` + json + `}`)); err == nil {
			values = append(values, atPath(doc, "v"))
		}
	}
	switch {
	case key.Kind() == records.Binary:
		parsed(`{"$binary":{"base64":"` + text + `","subType":"00"}}`)
	case key.Kind() == records.Bool || slices.Contains([]string{"true", "false"}, text):
		parsed(strings.ToLower(text))
	case likeNumber.Like(text).Kind() == records.Number:
		// The double 0.1 and the decimal 0.1 are not equal.
		parsed(text)
		parsed(`{"$numberDecimal":"` + text + `"}`)
	}
	if id, err := bson.ObjectIDFromHex(text); err == nil {
		values = append(values, objectID(id))
	} else if id, err := uuid.Parse(text); err == nil && strings.EqualFold(id.String(), text) {
		values = append(values, bsoncore.Value{Type: bsoncore.TypeBinary, Data: bsoncore.AppendBinary(nil, bson.TypeBinaryUUID, id[:])})
	} else if t, ok := key.Time(); ok && key.Kind() != records.Time && t.Nanosecond()%1e6 == 0 {
		values = append(values, bsoncore.Value{Type: bsoncore.TypeDateTime, Data: bsoncore.AppendDateTime(nil, t.UnixMilli())})
	}
	return values
}

// recordValue copies a value, or gives null for none.
func recordValue(v bsoncore.Value) recordpath.Value {
	switch v.Type {
	case 0, bsoncore.TypeNull, bsoncore.TypeUndefined:
		return recordpath.Value{}
	case bsoncore.TypeEmbeddedDocument, bsoncore.TypeArray:
		c := recordpath.NewObject()
		if v.Type == bsoncore.TypeArray {
			c = recordpath.NewArray()
		}
		for element := range document.Elements(v.Data) {
			c.Add(element.Key(), recordValue(element.Value()))
		}
		return c.Value()
	case bsoncore.TypeBoolean:
		return recordpath.Bool(v.Boolean())
	case bsoncore.TypeInt32, bsoncore.TypeInt64, bsoncore.TypeDouble, bsoncore.TypeDecimal128:
		return likeNumber.Like(document.Text(v))
	case bsoncore.TypeDateTime:
		return likeInstant.Like(document.Text(v))
	case bsoncore.TypeBinary:
		if subtype, data := v.Binary(); subtype != bson.TypeBinaryUUID {
			return recordpath.Bytes(data)
		}
	}
	return recordpath.Text(document.Text(v))
}
