package database

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"penstock/component"
	"penstock/connectors/database/internal/column"
	"penstock/connectors/database/internal/db"
	"penstock/connectors/database/internal/sqltext"
	"penstock/internal/lang/suggest"
	"penstock/records"
	"penstock/records/lookup"
	"penstock/records/recordpath"
)

// The services that look up a row of a table.
var (
	RecordLookup = lookupSpec("DatabaseRecordLookupService", "Looks up a row of a table, as a record.", false, component.Property{
		Key: "lookup_value_columns", OlderKeys: []string{"dbrecord-lookup-value-columns"}, Kind: component.Text,
		Help: "The columns of the result, with commas between. The default is all.",
	})
	SimpleLookup = lookupSpec("SimpleDatabaseLookupService", "Looks up the value of one column in a table.", true, component.Property{
		Key: "lookup_value_column", Kind: component.Text, Required: true, Help: "The column that has the results.",
	})
)

func lookupSpec(name, summary string, simple bool, values component.Property) *component.Spec {
	limit := timeLimitProperty()
	limit.Default = "1 min"
	return &component.Spec{
		Type: name, Summary: summary, Tags: []string{"lookup", "enrich", "database", "sql", "join"}, Provides: lookup.Role, External: true,
		NiFi: origins[name],
		Notes: []string{
			"A key is a bound value of the key column's type, so `007` finds 7 only in a numeric column, and the column's collation decides on case and trailing blanks. " +
				"A key that the column cannot hold matches nothing, but for a date or time that is not in ISO 8601, which fails the FlowFile. So does a key that matches several rows.",
			lookup.CacheNote,
		},
		Properties: append([]component.Property{
			poolProperty(poolKey, "dbrecord-lookup-dbcp-service"),
			{Key: "table_name", OlderKeys: []string{"dbrecord-lookup-table-name"}, Kind: component.Text, Required: true, Help: "The table or view, or `schema.table`."},
			{Key: "lookup_key_column", OlderKeys: []string{"dbrecord-lookup-key-column"}, Kind: component.Text, Required: true, Help: "The column that has the keys. It should have an index."},
			values, limit,
		}, lookup.CacheProperties...),
		NewService: func(config *component.Config) (any, error) {
			s := tableLookup{
				client: config.Service(poolKey).(*db.Pool).NewClient(config.Duration(limit.Key)),
				table:  config.Text("table_name"), key: config.Text("lookup_key_column"), simple: simple,
			}
			if text := config.Text(values.Key); simple {
				s.values = []string{text}
			} else if text = strings.TrimSpace(text); text != "" && text != "*" {
				s.values = strings.Split(text, ",")
			}
			return lookup.Caching(config, &s), nil
		},
	}
}

// tableLookup is a lookup.Service and the Client of all its processors.
type tableLookup struct {
	client     *db.Client
	table, key string
	// values is nil for all columns.
	values []string
	simple bool
}

func (s *tableLookup) NamesFields() bool                         { return false }
func (s *tableLookup) NewClient([]string) (lookup.Client, error) { return s, nil }
func (s *tableLookup) Open()                                     { s.client.Open() }
func (s *tableLookup) Close()                                    { s.client.Close() }

// read ends the transaction, so that MariaDB's next lookup does not see an old snapshot.
func (s *tableLookup) read(ctx context.Context, work func(*db.Conn) error) error {
	return s.client.Use(ctx, func(conn *db.Conn) error { return conn.Transaction(true, func() error { return work(conn) }) })
}

func (s *tableLookup) Current(ctx context.Context) (*lookup.Table, error) {
	schema, name, qualified := strings.Cut(s.table, ".")
	if !qualified {
		schema, name = "", s.table
	}
	var q *rowQuery
	if err := s.read(ctx, func(conn *db.Conn) error {
		table, err := existingTable(conn, schema, name)
		if err == nil {
			q, err = s.plan(table)
		}
		return err
	}); err != nil {
		return nil, err
	}
	table := &lookup.Table{Find: q.find}
	if !s.simple {
		table.Fields = (&records.Schema{Fields: q.result.Fields}).Names()
	}
	return table, nil
}

// rowQuery finds a row in the table as it was described.
type rowQuery struct {
	*tableLookup
	sql       string
	keyColumn *column.Column
	columns   []*column.Column
	result    records.Type
}

func (s *tableLookup) plan(table *db.Table) (*rowQuery, error) {
	var all, selection []string
	for i := range table.Columns {
		all = append(all, table.Columns[i].Name)
	}
	wanted, d := s.values, s.client.Dialect
	if wanted == nil {
		wanted = all
	}
	q := &rowQuery{tableLookup: s, result: records.Type{Kind: records.Struct, Stated: true}}
	for _, name := range append([]string{s.key}, wanted...) {
		c := table.Column(name)
		if c == nil {
			c = table.Column(strings.TrimSpace(name))
		}
		switch {
		case c == nil:
			return nil, fmt.Errorf("the table %s has no column %q; %s", s.table, name, suggest.Hint(name, all))
		case q.keyColumn == nil:
			q.keyColumn = c
		case !slices.Contains(q.columns, c):
			selection, q.columns = append(selection, d.Name(c.Name)), append(q.columns, c)
			q.result.Fields = append(q.result.Fields, records.Field{Name: c.Name, Type: c.RecordType()})
		}
	}
	q.sql = fmt.Sprintf("SELECT %s FROM %s WHERE %s = %s LIMIT 2", strings.Join(selection, ", "), d.Name(table.Schema, table.Name), d.Name(q.keyColumn.Name), d.Placeholder(1))
	return q, nil
}

// invalidText is PostgreSQL's SQLSTATE for text that is no value of a type, such as uuid.
const invalidText = "22P02"

func (q *rowQuery) find(ctx context.Context, key lookup.Key) (result recordpath.Value, found bool, err error) {
	data := append([]byte{}, key[0].String()...)
	if key[0].Kind() == records.Binary {
		data, _ = base64.StdEncoding.AppendDecode([]byte{}, data) // a binary value is spelled so
	}
	argument, err := q.keyColumn.Bind(column.Value{Data: data})
	if err != nil && q.keyColumn.RecordType().Kind.Temporal() && len(data) > 0 {
		return result, false, err // it may be a date that the table has, in another spelling
	} else if err != nil {
		return result, false, nil
	}
	rows := &foundRows{rowQuery: q}
	err = q.read(ctx, func(conn *db.Conn) error {
		return conn.Query(sqltext.Bound{SQL: q.sql, Args: []column.Value{argument}}, rows)
	})
	if refusal, ok := errors.AsType[*db.Refusal](err); ok && refusal.State == invalidText && q.isForeign(ctx, argument) {
		return result, false, nil
	} else if err == nil && rows.count > 1 {
		err = fmt.Errorf("the key %s matches several rows of %s; make %s unique, or look up in a view that chooses one", key, q.table, q.keyColumn.Name)
	}
	return rows.value, rows.count == 1, err
}

// isForeign tells a key that the column's type refuses from a fault in the rows of a view, by asking for no rows.
func (q *rowQuery) isForeign(ctx context.Context, key column.Value) bool {
	err := q.read(ctx, func(conn *db.Conn) error {
		return conn.Query(sqltext.Bound{SQL: strings.TrimSuffix(q.sql, "2") + "0", Args: []column.Value{key}}, db.Discard{})
	})
	refusal, ok := errors.AsType[*db.Refusal](err)
	return ok && refusal.State == invalidText
}

// foundRows is db.Results that keeps the last row.
type foundRows struct {
	*rowQuery
	count int
	value recordpath.Value
}

func (r *foundRows) Begin([]column.Column) error { return nil }

func (r *foundRows) Row(row [][]byte) error {
	values := make([]recordpath.Value, len(row))
	for i, data := range row {
		if data != nil && r.columns[i].Class == column.JSON {
			data = bytes.TrimSpace(data)
		}
		var b builder
		if err := b.add(r.columns[i], data); err != nil {
			return err
		}
		spelled := recordpath.ColumnOf(&r.result.Fields[i].Type, b.take())
		values[i] = spelled.At(0)
	}
	if r.count, r.value = r.count+1, values[0]; !r.simple {
		r.value = lookup.Object(&r.result, values)
	}
	return nil
}
