package xml

import (
	"penstock/component/origin"
	"penstock/records/internal/stated"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"XMLReader": origin.Of("xml.XMLReader", "nifi-record-serialization-services-nar",
		stated.FromNiFi("infer_schema"), origin.Default("expect_records_as_array", "false"),
		origin.Own("record_element", "keep_namespace_prefixes", "trim_fields", "character_set", "decimal_separator", "grouping_separator", "null_values", "ignore_unknown_fields"),
	),
	"XMLRecordSetWriter": origin.Of("xml.XMLRecordSetWriter", "nifi-record-serialization-services-nar",
		stated.WriterFromNiFi, origin.UsedIf("array_tag_name", "wrap_elements_of_arrays", "use_property_as_wrapper", "use_property_for_elements"),
		origin.Spelt("wrap_elements_of_arrays", "use-property-as-wrapper", "use-property-for-elements", "no-wrapping"),
		origin.Spelt("suppress_null_values", "never-suppress", "always-suppress"), origin.Own("ignore_unknown_fields"),
	),
}
