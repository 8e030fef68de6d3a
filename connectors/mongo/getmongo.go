package mongo

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/text/encoding"

	"penstock/component"
	"penstock/records"
)

const (
	attrDatabase   = "mongo.database.name"
	attrCollection = "mongo.collection.name"
)

// GetMongo declares GetMongo.
var GetMongo = &component.Spec{
	Type:       "GetMongo",
	NiFi:       origins["GetMongo"],
	Summary:    "Runs a query on MongoDB, on a schedule or for each FlowFile, and sends the documents on as JSON.",
	Tags:       []string{"mongodb", "source", "query"},
	Poll:       "1 min",
	External:   true,
	Concurrent: true,
	Notes: []string{
		"Guarantee: the results of one run of the query are committed all together or not at all, whatever their size. " +
			"Nothing is remembered between runs, so each returns every document that matches.",
		queryNote,
	},
	Properties: withCommon(
		component.Property{
			Key: "query", Kind: component.Expression,
			Help: "The filter, in JSON or Extended JSON. Without it, an incoming FlowFile's content is the filter, and a scheduled run takes every document.",
		},
		component.Property{Key: "projection", Kind: component.Expression, Help: "The fields to return, such as `{\"name\": 1, \"_id\": 0}`."},
		component.Property{Key: "sort", Kind: component.Expression, Help: "The order, such as `{\"date\": -1}`."},
		countProperty("limit", "The most documents to return."),
		countProperty("batch_size", "How many documents to fetch at a time. The server's own choice is up to 16 MB."),
		countProperty("results_per_flowfile", "Put up to this many documents in each FlowFile, as an array. Without it, each FlowFile is one document."),
		component.Property{
			Key: "json_type", Kind: component.Choice, Default: "extended", Choices: []string{"extended", "canonical", "standard"},
			Help: "Relaxed Extended JSON, which keeps all but the width of integers; canonical Extended JSON, which keeps that too; or plain JSON, " +
				"where an ObjectId, a date (ISO 8601) and binary data (base64) are strings and a decimal is a number.",
		},
		component.Property{Key: "pretty_print_results_json", OlderKeys: []string{"use-pretty-printing"}, Kind: component.Bool, Default: "false", Help: "Indent the JSON."},
		resultCharset(),
		component.Property{
			Key: "query_output_attribute", OlderKeys: []string{"mongo-query-attribute"}, Kind: component.Expression, Check: component.IfConstant(queryAttributeName),
			Help: "An attribute to set to the filter that was run.",
		},
		component.Property{
			Key: "send_empty_result", OlderKeys: []string{"get-mongo-send-empty"}, Kind: component.Bool, Default: "false",
			Help: "Send a FlowFile with no content if nothing matches.",
		},
	),
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "The documents."},
		{Name: component.Original, Unrouted: component.Ends, Help: "Incoming FlowFiles whose query has run."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "Incoming FlowFiles whose query is not valid, with the cause in `error.message`."},
	},
	Writes: []component.WrittenAttribute{
		{Name: attrDatabase, Help: "The database that the documents came from."},
		{Name: attrCollection, Help: "Their collection."},
		{Name: component.AttrMimeType, Help: "`application/json`."},
	},
	NewProcessor: newGetMongo,
}

func countProperty(key, help string) component.Property {
	return component.Property{Key: key, Kind: component.Expression, Check: component.IfConstant(component.ParseCount), Help: help}
}

func queryAttributeName(name string) (string, error) {
	if slices.Contains([]string{"", attrDatabase, attrCollection, component.AttrMimeType, component.AttrUUID}, name) {
		return "", fmt.Errorf("%q cannot hold the query; choose a name such as mongo.query", name)
	}
	return name, nil
}

func resultCharset() component.Property {
	p := records.CharsetProperty("The encoding of the results.")
	p.OlderKeys = []string{"mongo-charset"}
	return p
}

const getBatch = 64

type getMongo struct {
	connector
	filter, projection, sort                       query
	limit, batchSize, perFile, queryAttribute      *component.Template
	standard, canonical, pretty, sendEmpty, polled bool
	charset                                        encoding.Encoding
}

func newGetMongo(config *component.Config) (component.Processor, error) {
	p := &getMongo{
		connector: newConnector(config), limit: config.Template("limit"), batchSize: config.Template("batch_size"),
		perFile: config.Template("results_per_flowfile"), queryAttribute: config.Template("query_output_attribute"),
		standard: config.Text("json_type") == "standard", canonical: config.Text("json_type") == "canonical",
		pretty:    config.Bool("pretty_print_results_json"),
		sendEmpty: config.Bool("send_empty_result"), charset: records.Charset(config.Text("character_set")),
	}
	var err error
	if p.filter, err = newQuery(config, "query"); err != nil {
		return nil, err
	}
	if p.projection, err = newQuery(config, "projection"); err != nil {
		return nil, err
	}
	p.sort, err = newQuery(config, "sort")
	return p, err
}

func (p *getMongo) Start(env component.Env) error {
	p.polled = env.Polled
	return p.connector.Start(env)
}

func (p *getMongo) Process(ctx context.Context, s component.Session) error {
	if p.polled {
		r, err := p.prepare(s, &component.FlowFile{}, nil)
		if err != nil {
			return err
		}
		return r.run(ctx)
	}
	for _, f := range s.Take(getBatch) {
		r, err := p.prepare(s, f, f)
		if err == nil {
			// Only undoing the step takes back results that are already sent.
			if err = r.run(ctx); err != nil && r.documents > 0 {
				return err
			}
		}
		if err == nil {
			s.Transfer(f, component.Original)
		} else if err := failUnlessOutage(ctx, s, f, err); err != nil {
			return err
		}
	}
	return nil
}
