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
		stated.FromNiFi("infer_schema"), stated.JSONFromNiFi, origin.Fixed("Schema Application Strategy", "SELECTED_PART"),
		origin.UsedIf("Schema Application Strategy", "starting_field_strategy", "nested_field"), origin.UsedIf("starting_field_name", "starting_field_strategy", "nested_field"),
		origin.UsedIf("Schema Application Strategy", stated.StrategyKey, "use_schema_name_property", "use_schema_text_property"),
		origin.Yields("starting_field_strategy", "root_node"), origin.Implies("starting_field_name", "starting_field_strategy", "nested_field"),
		origin.Spelt("starting_field_strategy", "ROOT_NODE", "NESTED_FIELD"),
		origin.Own("character_set", "bad_rows", "ignore_unknown_fields"),
	),
}
