package database

import (
	"slices"
	"strings"

	"penstock/component/origin"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"ConvertJSONToSQL": origin.Of("processors.standard.ConvertJSONToSQL", "nifi-standard-nar",
		nifiMapping, origin.Tuning("jts-quoted-identifiers", "jts-quoted-table-identifiers"),
		origin.Refuses(func(origin.Values) bool { return true }, "NiFi 2 has no ConvertJSONToSQL; use PutDatabaseRecord."),
	),
	"DBCPConnectionPool": origin.Of("dbcp.DBCPConnectionPool", "nifi-dbcp-service-nar",
		origin.Tuning("Database Driver Locations|Database Driver Location(s)", "Validation Query", "Maximum Connection Lifetime|dbcp-max-conn-lifetime", "Maximum Idle Connections|dbcp-max-idle-conns", "Minimum Idle Connections|dbcp-min-idle-conns"),
		origin.Tuning("Time Between Eviction Runs|dbcp-time-between-eviction-runs", "Minimum Evictable Idle Time|dbcp-min-evictable-idle-time", "Soft Minimum Evictable Idle Time|dbcp-soft-min-evictable-idle-time"),
		origin.Fixed("Password Source", "PASSWORD"), origin.Yields("max_wait_time", "500 millis", "-1"),
		origin.Yields("max_total_connections", "-1"), origin.Password("password", "database_user"),
		origin.Differs("While the database is down, FlowFiles stay queued and do not go to retry or failure."), origin.Own("ssl_context_service"),
	),
	"DatabaseRecordLookupService": origin.Of("lookup.db.DatabaseRecordLookupService", "nifi-lookup-services-nar",
		origin.Tuning("Default Decimal Precision|dbf-default-precision", "Default Decimal Scale|dbf-default-scale"),
		origin.Tuning("Clear Cache on Enabled|dbrecord-lookup-clear-cache-on-enabled"), origin.Yields("cache_size", "0"),
		origin.Differs("A key that several rows have fails the FlowFile."), origin.Own("max_wait_time"),
	),
	"ExecuteSQL": origin.Of("processors.standard.ExecuteSQL", "nifi-standard-nar",
		nifiQuery, origin.Tuning("Output Batch Size|esql-output-batch-size"), origin.Spelt("compression_format", "NONE", "DEFLATE", "SNAPPY"),
		origin.Spelt("content_output_strategy", "EMPTY", "ORIGINAL"),
	),
	"ExecuteSQLRecord": origin.Of("processors.standard.ExecuteSQLRecord", "nifi-standard-nar",
		nifiQuery, origin.Tuning("Output Batch Size|esql-output-batch-size"),
		origin.Named("normalize_table_and_column_names", "Normalize Table/Column Names"),
		origin.Spelt("content_output_strategy", "EMPTY", "ORIGINAL"),
	),
	"PutDatabaseRecord": origin.Of("processors.standard.PutDatabaseRecord", "nifi-standard-nar",
		nifiMapping,
		origin.Tuning("Maximum Batch Size|put-db-record-max-batch-size", "Database Session AutoCommit", "Allow Multiple SQL Statements|put-db-record-allow-multiple-statements"),
		origin.Tuning("Quote Column Identifiers|put-db-record-quoted-identifiers", "Quote Table Identifiers|put-db-record-quoted-table-identifiers"),
		origin.Fixed("Field Containing SQL|put-db-record-field-containing-sql"),
		origin.Fixed("Column Name Translation Strategy", "REMOVE_UNDERSCORE"),
		origin.UsedIf("Field Containing SQL", "statement_type", "use_statement_type_attribute"), origin.Default("unmatched_row_behavior", "ignore"),
		origin.Differs("A value that does not fit its column fails the FlowFile; it is never cut or rounded."),
		origin.Spelt("binary_string_format", "UTF-8", "Hexadecimal", "Base64"),
		origin.Spelt("statement_type", "UPDATE", "INSERT", "UPSERT", "INSERT_IGNORE", "DELETE", "Use statement.type Attribute"),
		origin.Spelt("unmatched_column_behavior", "Ignore Unmatched Columns", "Warn on Unmatched Columns", "Fail on Unmatched Columns"),
		origin.Spelt("unmatched_field_behavior", "Ignore Unmatched Fields", "Fail on Unmatched Fields"),
		origin.Own("unmatched_row_behavior"),
		origin.Refuses(func(v origin.Values) bool {
			return v["database_type"] == "Generic" && slices.Contains([]string{"upsert", "insert_ignore"}, strings.ToLower(v["statement_type"]))
		}, "NiFi's PutDatabaseRecord needs database_type for UPSERT and INSERT_IGNORE."),
	),
	"PutSQL": origin.Of("processors.standard.PutSQL", "nifi-standard-nar",
		origin.Tuning("Database Session AutoCommit"), origin.Yields("batch_size", "100"),
		origin.Differs("A ${} in sql_statement is a value or a quoted name, never SQL."),
	),
	"QueryDatabaseTable": origin.Of("processors.standard.QueryDatabaseTable", "nifi-standard-nar",
		nifiTable, origin.Spelt("initial_load_strategy", "Start at Beginning", "Start at Current Maximum Values"),
		origin.Own("wait_for_other_transactions", "compression_format"),
	),
	"QueryDatabaseTableRecord": origin.Of("processors.standard.QueryDatabaseTableRecord", "nifi-standard-nar",
		nifiTable, origin.Named("normalize_table_and_column_names", "Normalize Table/Column Names"),
		origin.Spelt("initial_load_strategy", "Start at Beginning", "Start at Current Maximum Values"),
		origin.Own("wait_for_other_transactions"),
	),
	"SimpleDatabaseLookupService": origin.Of("lookup.db.SimpleDatabaseLookupService", "nifi-lookup-services-nar",
		origin.Tuning("Default Decimal Precision|dbf-default-precision", "Default Decimal Scale|dbf-default-scale"),
		origin.Tuning("Clear Cache on Enabled|dbrecord-lookup-clear-cache-on-enabled"), origin.Yields("cache_size", "0"),
		origin.Differs("A key that several rows have fails the FlowFile."), origin.Own("max_wait_time"),
	),
}

var (
	nifiMapping = origin.All(origin.Tuning("Table Schema Cache Size"), origin.Default("unmatched_field_behavior", "ignore"))
	nifiQuery   = origin.All(
		origin.Tuning("Default Decimal Precision|dbf-default-precision", "Default Decimal Scale|dbf-default-scale"),
		origin.Tuning("Set Auto Commit|esql-auto-commit", "Fetch Size|esql-fetch-size"),
		origin.Default("use_avro_logical_types", "false"),
		origin.Differs("A ${} in a query is a value or a quoted name, never SQL."),
	)
	nifiTable = origin.All(
		nifiQuery,
		origin.Fixed("Maximum Number of Fragments|qdbt-max-frags", "0"),
		// JDBC's numbers for read committed and repeatable read, which give one statement the same rows.
		origin.Fixed("Transaction Isolation Level|transaction-isolation-level", "2", "4"),
		origin.Yields("output_batch_size", "0"),
		origin.UsedIf("output_batch_size", "maximum_value_columns"),
		origin.UnusedIf("output_batch_size", "max_rows_per_flowfile", "0"),
		origin.Differs("NiFi's stored maximum is not carried over; set initial_max_values, or the first run reads all rows."),
	)
)
