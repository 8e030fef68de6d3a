package sqlproc

import (
	"context"
	"errors"

	"penstock/component"
	"penstock/records"
	"penstock/sqlproc/internal/query"
)

const (
	routeAttribute = "QueryRecord.Route"
	unmatched      = "unmatched"
	unmatchedKey   = "route_unmatched_records"
	dialectKey     = "sql_dialect"
)

// Dialects names the kinds of SQL that a query can be written in. The first is the default.
var Dialects = []string{string(query.DuckDB), string(query.NiFi)}

// QueryRecord declares QueryRecord.
var QueryRecord = &component.Spec{
	Type:       "QueryRecord",
	NiFi:       origins["QueryRecord"],
	Summary:    "Runs SQL on the records of each FlowFile, and sends each query's result to a relationship of its own.",
	Tags:       []string{"record", "sql", "route", "filter", "aggregate"},
	Concurrent: true,
	Notes:      []string{"The records are the table FLOWFILE. See [SQL](../sql.md) for the dialect, types, attributes, reference tables and RPATH."},
	Properties: []component.Property{
		readerProperty, writerProperty,
		{
			Key: "queries", Kind: component.Expression, Map: true, Routes: true, Required: true,
			Help: "A SELECT statement for each relationship.",
			CheckEntry: func(config *component.Config, entry component.Entry) error {
				_, err := compileQuery(config, entry)
				return err
			},
		},
		{
			Key: dialectKey, Kind: component.Choice, Default: string(query.DuckDB), Choices: Dialects,
			Help: "Whose SQL the queries are in. With [`nifi`](../sql-nifi.md), a query written for NiFi gives NiFi's answers.",
		},
		{Key: "tables", Kind: component.Service, Role: tableRole, Map: true, Help: "A ReferenceTable for each name that the queries may use as a table."},
		{
			Key: unmatchedKey, Kind: component.Bool, Default: "false",
			Help: "Send the records that no query chose to `unmatched`. Every query must then be [row-wise](../sql.md#row-wise-queries).",
		},
		zeroRecordsProperty,
	},
	Relationships: []component.Relationship{
		{Name: component.Original, Unrouted: component.Ends, Help: "The incoming FlowFile, after every query has succeeded."},
		{
			Name: unmatched, When: func(c *component.Config) bool { return c.Bool(unmatchedKey) },
			Help: "With `" + unmatchedKey + "`: the records that are in no query's result, with all their fields.",
		},
		failure,
	},
	Writes:       []component.WrittenAttribute{countAttribute, mimeAttribute, {Name: routeAttribute, Help: "The relationship that the FlowFile took."}},
	NewProcessor: newQueryRecord,
}

type queryRecord struct {
	*transformer
	labels []*labels
}

var (
	routedToOriginal = []component.Attribute{{Name: routeAttribute, Value: component.Original}}
	routedToFailure  = []component.Attribute{{Name: routeAttribute, Value: component.Failure}}
)

func newQueryRecord(config *component.Config) (component.Processor, error) {
	fm, q := configuredFormats(config), &queryRecord{}
	named, err := newTables("tables.", config.Entries("tables"))
	if err != nil {
		return nil, err
	}
	routes, err := checkedRoutes(config, fm.Reader, named)
	if err != nil {
		return nil, err
	}
	var tallies []tally
	if config.Bool(unmatchedKey) {
		routes, tallies = append(routes, route{name: unmatched}), make([]tally, records.Lanes)
	}
	for _, r := range routes {
		q.labels = append(q.labels, newLabels(fm.writer, component.Attribute{Name: routeAttribute, Value: r.name}))
	}
	q.transformer = newTransformer(fm, routes, config.Bool(zeroRecordsProperty.Key))
	q.services, q.tallies, q.dialect = named, tallies, query.Dialect(config.Text(dialectKey))
	return q, nil
}

func compileQuery(config *component.Config, entry component.Entry) (*query.Template, error) {
	return query.Compile(entry.Value.(*component.Template), query.Dialect(config.Text(dialectKey)))
}

// checkedRoutes reports every query that could not run.
func checkedRoutes(config *component.Config, reader records.Reader, named tables) (routes []route, _ error) {
	setting := query.Setting{Schema: records.FixedSchema(reader), Tables: named.outlines()}
	if config.Bool(unmatchedKey) {
		setting.RowWise = "which " + unmatchedKey + " needs"
	}
	var problems []error
	for _, entry := range config.Entries("queries") {
		template, err := compileQuery(config, entry)
		if entry.Name == unmatched && config.Bool(unmatchedKey) {
			err = errors.New("is the relationship of " + unmatchedKey + "; choose another name")
		} else if err == nil {
			err = template.Check(setting)
		}
		if routes = append(routes, route{entry.Name, template}); err != nil {
			problems = append(problems, &component.Problem{Key: "queries." + entry.Name, Err: err})
		}
	}
	return routes, errors.Join(problems...)
}

func (q *queryRecord) Start(env component.Env) error {
	warned := map[[2]string]bool{}
	q.onAbsent = func(route, field string) {
		if key := [2]string{route, field}; !warned[key] && len(warned) < 1000 {
			warned[key] = true
			env.Log.Warn("no record of a FlowFile has a field that a query uses, so it is NULL there", "query", route, "field", field)
		}
	}
	q.openDB(env.ScratchDir, env.SQLMemory)
	return nil
}

func (q *queryRecord) Stop() { q.close() }

func (q *queryRecord) Process(ctx context.Context, s component.Session) error {
	var arena component.Arena
	return q.process(ctx, s, func(f *component.FlowFile, results []result, err error) {
		if err != nil {
			f.SetAll(routedToFailure)
			s.Fail(f, err)
			return
		}
		for i, r := range results {
			if r.count > 0 || q.keepEmpty {
				child := s.Fork(f)
				child.Content = r.content
				child.SetAll(q.labels[i].of(r.count))
				child.SetAll(r.attributes)
				s.Transfer(child, q.routes[i].name)
			}
		}
		f.Attributes = arena.With(f.Attributes, routedToOriginal)
		s.Transfer(f, component.Original)
	})
}
