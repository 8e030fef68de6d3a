package validate

import "penstock/component/origin"

const invalidWriter = "Record Writer for Invalid Records"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"ValidateCsv": origin.Of("processors.standard.ValidateCsv", "nifi-standard-nar",
		origin.Tuning("End of Line Symbols|validate-csv-eol"), origin.Fixed("Max Lines Per Row", "0"),
		origin.Spelt("validation_strategy", "Line by line validation", "FlowFile validation"), origin.Own("character_set", "reasons", "failure"),
	),
	"ValidateRecord": origin.Of("processors.standard.ValidateRecord", "nifi-standard-nar",
		origin.Fixed("Force Types From Reader Schema|coerce-types", "false"), origin.Fixed("Schema Branch"),
		origin.Implies("schema_text", "schema_access_strategy", "use_schema_text_property"), origin.Implies("schema_registry", "schema_access_strategy", "use_schema_name_property"),

		origin.UsedIf("schema_text", "schema_access_strategy", "use_schema_text_property"),
		origin.UsedIf("schema_registry|schema_name|schema_version|Schema Branch", "schema_access_strategy", "use_schema_name_property"),
		origin.UsedIf("allow_extra_fields|strict_type_checking", "schema_access_strategy", "use_schema_name_property", "use_schema_text_property"),
		origin.Yields("schema_access_strategy", "use_readers_schema"),
		origin.Fixed(invalidWriter+"|invalid-record-writer"), origin.Adjust(func(v origin.Values) { v.Drop(invalidWriter) }),
		origin.Differs("What goes to invalid is the rows as they were written, whatever writer NiFi has for them. A reader's own schema is checked as that reader's settings say."),
		origin.Spelt("schema_access_strategy", "reader-schema", "schema-name", "schema-text-property"), origin.Own("reasons"),
	),
}
