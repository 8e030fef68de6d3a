package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"penstock/component"
	"penstock/connectors/database/internal/db"
	"penstock/connectors/database/internal/sqltext"
	"penstock/records"
	"penstock/records/recordio"
)

// PutDatabaseRecord declares PutDatabaseRecord.
var PutDatabaseRecord = &component.Spec{
	Type:       "PutDatabaseRecord",
	NiFi:       origins["PutDatabaseRecord"],
	Summary:    "Inserts, updates or deletes a row of a table for each record.",
	Tags:       []string{"database", "sql", "record", "destination", "insert", "upsert"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		atLeastOnce + " With UPSERT, INSERT_IGNORE, UPDATE or DELETE, a repeat leaves the table as it was.",
		"A FlowFile is written whole or not at all, unless the table's engine has no transactions. Many small FlowFiles share one commit, and a bad one fails alone.",
		"A value that its column would cut, round or replace fails the FlowFile. Where a JSON record lacks a field, INSERT gives the column its default and UPDATE leaves it alone.",
		"The table's columns are read anew at each step.",
	},
	Properties: slices.Concat(
		[]component.Property{
			withOlderKeys(recordio.ReaderProperty, "put-db-record-record-reader"),
			poolProperty(poolKey, "put-db-record-dcbp-service"),
		},
		targetProperties(map[string][]string{
			"statement_type": {"put-db-record-statement-type"}, "table_name": {"put-db-record-table-name"},
			"schema_name": {"put-db-record-schema-name"}, "database_name": {"put-db-record-catalog-name", "Catalog Name"},
			"update_keys": {"put-db-record-update-keys"}, "translate_field_names": {"put-db-record-translate-field-names"},
			"unmatched_field_behavior":  {"put-db-record-unmatched-field-behavior"},
			"unmatched_column_behavior": {"put-db-record-unmatched-column-behavior"},
			"binary_string_format":      {"put-db-record-binary-format"},
		}),
		[]component.Property{
			{Key: "unmatched_row_behavior", Kind: component.Choice, Default: "fail", Choices: []string{"fail", "ignore"}, Help: "What to do when UPDATE finds no row for a record."},
			{Key: "pre_processing_sql", Kind: component.Expression, Help: "Statements to run before each FlowFile's records, in their transaction."},
			{Key: "post_processing_sql", Kind: component.Expression, Help: "Statements to run after them."},
			databaseTypeProperty("db-type"),
			timeLimitProperty("put-db-record-query-timeout"),
			rollbackProperty,
		},
	),
	Relationships: destinationRelationships("FlowFiles whose records are committed."),
	Writes:        append([]component.WrittenAttribute{{Name: "putdatabaserecord.error", Help: "The cause of a failure."}}, refusalAttributes...),
	NewProcessor:  newPutRecord,
}

func withOlderKeys(p component.Property, keys ...string) component.Property {
	p.OlderKeys = slices.Concat(p.OlderKeys, keys)
	return p
}

func databaseTypeProperty(olderKey string) component.Property {
	return component.Property{
		Key: "database_type", OlderKeys: []string{olderKey}, Kind: component.Choice, Default: "Generic", Choices: []string{"Generic", "PostgreSQL", "MySQL|MariaDB"},
		Help: "The database that the pool must lead to. `Generic` takes either; the SQL always follows the pool's URL.",
	}
}

func checkDatabaseType(config *component.Config, client *db.Client) error {
	if name := config.Text("database_type"); name != "Generic" && !mentions(name, client.Dialect) {
		return component.Invalid("database_type", "is %s, but the pool leads to %s", name, client.Location)
	}
	return nil
}

const putRecordBatch = 8192

type putRecord struct {
	dispatcher
	aim
	mapper
	input         *recordio.Input
	loader        loader
	before, after []*sqltext.Statement

	session component.Session
}

func newPutRecord(config *component.Config) (_ component.Processor, err error) {
	p := &putRecord{
		dispatcher: newWriter(newPooled(config.Service(poolKey), config.Duration("max_wait_time")), config),
		aim:        newAim(config), mapper: newMapper(config), input: recordio.NewInput(config.Service("record_reader")),
	}
	p.loader.filling.binaryFormat = config.Text("binary_string_format")
	p.loader.spare = p.loader.filling
	p.mustMatch = config.Text("unmatched_row_behavior") == "fail"
	if p.before, err = parseProperty(config, "pre_processing_sql", p.client.Dialect); err != nil {
		return nil, err
	}
	if p.after, err = parseProperty(config, "post_processing_sql", p.client.Dialect); err != nil {
		return nil, err
	}
	return p, checkDatabaseType(config, p.client)
}

func (p *putRecord) Process(ctx context.Context, s component.Session) error {
	p.session = s
	return p.dispatch(ctx, s, p, func() ([]job, error) { return jobsOf(s.Take(putRecordBatch)), nil })
}

func (p *putRecord) manner(conn *db.Conn, j job) manner {
	if len(p.before)+len(p.after) == 0 {
		if t, err := p.target(conn, j.file); err == nil && t.table.Engine == "" {
			return shared
		}
	}
	return alone
}

func (p *putRecord) attempt(ctx context.Context, conn *db.Conn, jobs []job) (err error) {
	if err := runScript(conn, p.before, jobs[0].file, db.Discard{}); err != nil {
		return fmt.Errorf("pre_processing_sql: %w", err)
	}
	// No table can be looked up while a batch is under way.
	targets := make([]target, len(jobs))
	for i, j := range jobs {
		if targets[i], err = p.target(conn, j.file); err != nil {
			return err
		}
	}
	if err := p.load(ctx, conn, jobs, targets); err != nil && targets[0].table.Engine != "" {
		return fmt.Errorf("%w; a %s table cannot be rolled back, so earlier records may be in it", err, targets[0].table.Engine)
	} else if err != nil {
		return err
	}
	if err := runScript(conn, p.after, jobs[0].file, db.Discard{}); err != nil {
		return fmt.Errorf("post_processing_sql: %w", err)
	}
	return nil
}

func (p *putRecord) load(ctx context.Context, conn *db.Conn, jobs []job, targets []target) (err error) {
	p.loader.begin(conn)
	defer func() { err = cmp.Or(p.loader.wait(), err) }()
	for len(jobs) > 0 {
		t := targets[0]
		source, count, err := p.open(ctx, jobs, targets)
		if err != nil {
			return err
		} else if jobs, targets = jobs[count:], targets[count:]; source.Count == 0 {
			continue
		}
		m, err := p.mapping(t, source.Schema, p.env.Log)
		if err != nil {
			return err
		}
		if err := p.loader.add(ctx, m, source); err != nil {
			return err
		}
	}
	return p.loader.send()
}

// open reads the first FlowFile, and with a small one those that follow and are known to have its schema and target.
func (p *putRecord) open(ctx context.Context, jobs []job, targets []target) (source *recordio.Records, count int, err error) {
	schema, _ := p.input.Given(jobs[0].file)
	source, size := p.input.Gather(), int64(0)
	for ; schema != nil && count < len(jobs) && targets[count] == targets[0] && size < batchBytes; count++ {
		f := jobs[count].file
		if given, _ := p.input.Given(f); given != schema {
			break
		}
		if _, err := source.AddFile(p.session, f); errors.Is(err, records.ErrLarge) {
			break
		} else if err != nil {
			return nil, 0, err
		}
		size += f.Content.Size
	}
	if count == 0 {
		source, err = p.input.Open(ctx, p.session, jobs[0].file)
	}
	return source, max(count, 1), err
}

func (p *putRecord) succeed(f *component.FlowFile) { p.sent(p.session, f) }

func (p *putRecord) fail(f *component.FlowFile, cause error) {
	f.Set("putdatabaserecord.error", cause.Error())
	failWithState(p.session, f, cause)
}
