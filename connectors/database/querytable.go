package database

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"penstock/component"
	"penstock/connectors/database/internal/column"
	"penstock/connectors/database/internal/db"
	"penstock/connectors/database/internal/sqltext"
	"penstock/internal/lang/expr"
	"penstock/records/recordio"
)

// QueryDatabaseTable declares QueryDatabaseTable.
var QueryDatabaseTable = queryTableSpec("QueryDatabaseTable", "Avro", avroWriter, "dbf-normalize", compressionProperty)

// QueryDatabaseTableRecord declares QueryDatabaseTableRecord.
var QueryDatabaseTableRecord = queryTableSpec("QueryDatabaseTableRecord", "records", chosenWriter, "qdbtr-normalize", withOlderKeys(recordio.WriterProperty, "qdbtr-record-writer"))

const startAtMaximum = "start_at_current_maximum_values"

func queryTableSpec(name, writes string, writer writerOf, normalizeKey string, writerProperty component.Property) *component.Spec {
	return &component.Spec{
		Type:     name,
		NiFi:     origins[name],
		Summary:  "Reads the rows of a table that are new since the last poll, as " + writes + ".",
		Tags:     []string{"database", "sql", "source", "incremental"},
		Source:   true,
		Poll:     "1 min",
		External: true,
		Notes: []string{
			"Guarantee: exactly once, if the maximum-value columns only grow. The maximum is committed with the FlowFiles, and a poll first waits for open transactions that may still add rows below it.",
			"If a later row has the very values of the stored maximum, all rows with those values are read again, with a warning. A unique column as the last one prevents that.",
			"A row whose first maximum-value column is null is read only by the first poll. With no such columns, each poll reads all rows.",
		},
		Properties: slices.Concat([]component.Property{
			poolProperty(poolKey),
			{Key: "table_name", Kind: component.Text, Required: true, Help: "The table or view, or `schema.table`. With `custom_query`, a name for its result."},
			{Key: "columns_to_return", Kind: component.Expression, Help: "What follows SELECT. The default is all columns."},
			{Key: "additional_where_clause", OlderKeys: []string{"db-fetch-where-clause"}, Kind: component.Expression, Help: "A condition that rows must meet."},
			{Key: "custom_query", OlderKeys: []string{"db-fetch-sql-query"}, Kind: component.Expression, Help: "A query to read in place of a table."},
			{
				Key: "maximum_value_columns", Kind: component.Text,
				Help: "The columns that tell new rows from old, with commas between. They are compared as ORDER BY would, and should have an index.",
			},
			{
				Key: "initial_load_strategy", Kind: component.Choice, Default: "start_at_beginning", Choices: []string{"start_at_beginning", startAtMaximum},
				Help: "Whether the first poll reads the rows that are there already.",
			},
			{Key: "initial_max_values", Kind: component.Text, Map: true, Prefix: "initial.maxvalue.", Help: "Values of the maximum-value columns, above which the first poll starts."},
			{
				Key: "wait_for_other_transactions", Kind: component.Bool, Default: "true",
				Help: "Wait also for transactions that have not written to the table, but may have chosen a time or drawn a number for it. " +
					"If false, an unrelated long one delays no poll, and such a row can be missed.",
			},
			writerProperty,
			{
				Key: "output_batch_size", OlderKeys: []string{"qdbt-output-batch-size"}, Kind: component.Whole, Default: "0",
				Help: "Commit after about this many FlowFiles and then go on, so that back pressure can slow a large load. It needs `max_rows_per_flowfile` and `maximum_value_columns`.",
			},
			databaseTypeProperty("db-fetch-db-type"),
			timeLimitProperty(),
		}, formatProperties("qdbt-max-rows", normalizeKey)),
		Relationships: []component.Relationship{{Name: component.Success, Help: "The rows. A poll that finds none makes no FlowFile."}},
		Writes: append([]component.WrittenAttribute{
			{Name: "tablename", Help: "The `table_name`."},
			{Name: "querydbtable.row.count", Help: "The number of rows in the FlowFile."},
			{Name: "maxvalue.*", Help: "The new maximum of each column, whose name is in lower case."},
		}, resultAttributes...),
		NewProcessor: func(config *component.Config) (component.Processor, error) { return newQueryTable(config, writer) },
	}
}

type queryTable struct {
	pooled
	format *format
	table  string
	// Each of these may be nil.
	selection, condition, custom *sqltext.Statement
	increments                   increments
}

func newQueryTable(config *component.Config, writer writerOf) (_ component.Processor, err error) {
	p := &queryTable{pooled: newPooled(config.Service(poolKey), config.Duration("max_wait_time")), table: config.Text("table_name")}
	if p.format, err = newFormat(config, writer); err != nil {
		return nil, err
	}
	fragment := func(key, lead string) *sqltext.Statement {
		template := config.Template(key)
		if template == nil || err != nil {
			return nil
		} else if text, constant := template.Prefix(); constant && strings.TrimSpace(text) == "" {
			return nil
		}
		script, cause := p.client.Dialect.Parse(append([]expr.Part{{Text: lead}}, template.Parts...))
		if cause != nil {
			err = component.Invalid(key, "%w", cause)
		} else if len(script) != 1 {
			err = component.Invalid(key, "must be one statement, or part of one")
		} else {
			return script[0]
		}
		return nil
	}
	p.selection, p.condition, p.custom = fragment("columns_to_return", "SELECT "), fragment("additional_where_clause", "WHERE "), fragment("custom_query", "")
	if err != nil {
		return nil, err
	}
	if p.increments, err = newIncrements(config, p.format.maxRows); err != nil {
		return nil, err
	}
	return p, checkDatabaseType(config, p.client)
}

func (p *queryTable) Process(ctx context.Context, s component.Session) error {
	r := &results{format: p.format, session: s}
	defer r.discard()
	var span *span
	err := p.client.Use(ctx, func(conn *db.Conn) error {
		return conn.Transaction(true, func() error {
			selection, source, err := p.render(conn)
			if err != nil {
				return err
			}
			if span, err = p.increments.next(ctx, s, source, p.env.Log); err != nil || span.query == nil {
				return err
			}
			if err := conn.Query(span.query.bound(selection), r); err != nil {
				return err
			}
			return r.finish()
		})
	})
	if ctx.Err() != nil || component.IsOutage(err) || db.IsTimeout(err) {
		return component.Outage(cmp.Or(err, ctx.Err()))
	} else if err != nil {
		s.Report(err)
		return nil
	}
	shared := append(p.increments.commit(s, span), component.Attribute{Name: "tablename", Value: p.table})
	if span.more {
		s.WakeAfter(0)
	}
	if len(r.sets) == 0 || r.sets[0].rows == 0 {
		return nil
	}
	return r.emit(r.sets[0], p.received(s), "querydbtable.row.count", shared)
}

// render fills any ${} once for all queries of a poll.
func (p *queryTable) render(conn *db.Conn) (selection string, q query, err error) {
	text := func(statement *sqltext.Statement, otherwise string) string {
		if statement == nil || err != nil {
			return otherwise
		}
		var bound sqltext.Bound
		bound, err = statement.Render(sqltext.Inputs{
			Attributes: &component.FlowFile{},
			Argument: func(int) (column.Value, error) {
				return column.Value{}, errors.New("a ? has no value here; write PostgreSQL's operator as ??")
			},
		})
		return bound.SQL
	}
	schema, name, qualified := strings.Cut(p.table, ".")
	if !qualified {
		schema, name = "", p.table
	}
	if p.custom != nil {
		if conn.Dialect == sqltext.Postgres {
			name = strings.ToLower(name)
		}
		q.from = "(" + text(p.custom, "") + ") AS " + conn.Dialect.Name(name)
	} else if table, err := existingTable(conn, schema, name); err != nil {
		return "", q, err
	} else {
		q.from = conn.Dialect.Name(table.Schema, table.Name)
	}
	q.conn, q.where = conn, "("+strings.TrimPrefix(text(p.condition, "1 = 1"), "WHERE ")+")"
	selection = strings.TrimPrefix(text(p.selection, "*"), "SELECT ")
	return selection, q, err
}
