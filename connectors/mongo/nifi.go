package mongo

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"DeleteMongo": origin.Of("processors.mongodb.DeleteMongo", "nifi-mongodb-nar",
		origin.Spelt("delete_mode", "one", "many", "attr"),
	),
	"GetMongo": origin.Of("processors.mongodb.GetMongo", "nifi-mongodb-nar",
		origin.Fixed("Date Format|mongo-date-format", "yyyy-MM-dd'T'HH:mm:ss'Z'"), origin.UsedIf("Date Format", "json_type", "standard"),
		origin.Default("pretty_print_results_json", "true"), origin.Differs("A ${} in a query is one value, never a key or an operator."),
		origin.Spelt("json_type", "Extended", "Standard"),
	),
	"MongoDBControllerService": origin.Of("mongodb.MongoDBControllerService", "nifi-mongodb-services-nar",
		origin.Tuning("ssl-client-auth|Client Auth"), origin.Yields("write_concern", "majority", "UNACKNOWLEDGED"),
		origin.Password("password", "database_user"),
		origin.Differs("Every write is journaled and acknowledged. While the server is down, FlowFiles stay queued."),
		origin.Spelt("write_concern", "ACKNOWLEDGED", "FSYNCED", "JOURNALED", "REPLICA_ACKNOWLEDGED", "MAJORITY", "W1", "W2", "W3"),
		origin.Own("timeout"),
	),
	"MongoDBLookupService": origin.Of("mongodb.MongoDBLookupService", "nifi-mongodb-services-nar",
		origin.Fixed("Schema Access Strategy", "infer"),
		origin.Tuning("Schema Name", "Schema Text", "Schema Registry", "Schema Version", "Schema Branch"),
		origin.Own("cache_size", "cache_expiration"),
	),
	"PutMongo": origin.Of("processors.mongodb.PutMongo", "nifi-mongodb-nar",
		origin.UsedIf("upsert|update_query_key|update_query|update_mode|update_method", "mode", "update"),
		origin.UsedIf("update_method", "update_mode", "operators"), origin.Differs("An update that matches nothing fails, unless upsert is set."),
		origin.Spelt("update_method", "one", "many", "flowfile-attribute"),
	),
	"PutMongoRecord": origin.Of("processors.mongodb.PutMongoRecord", "nifi-mongodb-nar",
		origin.Borrows("rejected", "failure"), origin.UsedIf("update_mode", "update_key_fields"), origin.Yields("batch_size", "100"),
		origin.Differs("Only the records that the server refuses go on, by rejected, which is routed as failure is."),
		origin.Spelt("update_mode", "one", "many", "flowfile-attribute"),
		origin.Own("record_writer", "concurrent_commands", "store_integers_as", "store_fractions_as", "truncate_timestamps", "suppress_null_values"),
	),
}
