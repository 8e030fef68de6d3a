package sqlproc

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"ConvertRecord": origin.Of("processors.standard.ConvertRecord", "nifi-standard-nar"),
	"MergeRecord": origin.Of("processors.standard.MergeRecord", "nifi-standard-nar",
		origin.Default("maximum_number_of_records", "1000"),
		origin.UnusedIf("correlation_attribute_name|minimum_number_of_records|maximum_number_of_records", "merge_strategy", "defragment"),
		origin.Differs("Records of differing schemas share a bin, under a widened schema."),
		origin.Spelt("attribute_strategy", "Keep Only Common Attributes", "Keep All Unique Attributes"),
		origin.Spelt("merge_strategy", "Bin-Packing Algorithm", "Defragment"),
	),
	"QueryRecord": origin.Of("processors.standard.QueryRecord", "nifi-standard-nar",
		origin.Tuning("Default Decimal Precision|dbf-default-precision", "Default Decimal Scale|dbf-default-scale"),
		origin.Tuning("cache-schema|Cache Schema"), origin.Default("sql_dialect", "nifi"),
		origin.Differs("Queries give NiFi's answers, but a ${} is a value or a quoted name, never SQL."),
		origin.Own("tables", "route_unmatched_records", "sql_dialect", "unmatched"),
	),
	"SplitRecord": origin.Of("processors.standard.SplitRecord", "nifi-standard-nar"),
}
