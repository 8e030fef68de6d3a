package json

import (
	"penstock/component/origin"
	"penstock/records/internal/stated"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"JsonRecordSetWriter": origin.Of("json.JsonRecordSetWriter", "nifi-record-serialization-services-nar",
		stated.WriterFromNiFi, origin.Tuning("Allow Scientific Notation", "Compression Level", "Serialized JSON Input Handling"),
		origin.Fixed("Compression Format", "none"), origin.Fixed("Timestamp Representation", "AUTO"),
		origin.Differs("With no pattern a date is written in ISO 8601, not as milliseconds."),
		origin.Spelt("output_grouping", "output-array", "output-oneline"), origin.Spelt("suppress_null_values", "never-suppress", "always-suppress"),
		origin.Own("ignore_unknown_fields"),
	),
	"JsonTreeReader": origin.Of("json.JsonTreeReader", "nifi-record-serialization-services-nar",
		stated.FromNiFi("infer_schema"), stated.JSONFromNiFi, origin.Fixed("Starting Field Strategy", "ROOT_NODE"),
		origin.Fixed("Starting Field Name"), origin.Fixed("Schema Application Strategy"),
		origin.UsedIf("Starting Field Name|Schema Application Strategy", "Starting Field Strategy", "NESTED_FIELD"),
		origin.Own("character_set", "bad_rows", "ignore_unknown_fields"),
	),
}
