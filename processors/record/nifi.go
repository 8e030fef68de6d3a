package record

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"JoltTransformRecord": origin.Of("processors.jolt.JoltTransformRecord", "nifi-jolt-nar",
		origin.Tuning("Transform Cache Size"), origin.Fixed("Custom Transformation Class Name|jolt-custom-class"),
		origin.Fixed("Custom Module Directory|jolt-custom-modules"),
		origin.UsedIf("Custom Transformation Class Name|Custom Module Directory", "jolt_transform", "jolt-transform-custom"),
		origin.Differs("A value that Jolt would drop fails the FlowFile."),
		origin.Spelt("jolt_transform", "jolt-transform-shift", "jolt-transform-chain", "jolt-transform-default", "jolt-transform-remove", "jolt-transform-card", "jolt-transform-sort", "jolt-transform-modify-default", "jolt-transform-modify-overwrite", "jolt-transform-modify-define"),
	),
	"LookupRecord": origin.Of("processors.standard.LookupRecord", "nifi-standard-nar",
		origin.Tuning("Cache Size|record-path-lookup-miss-result-cache-size"),
		origin.UnusedIf("result_record_path", "record_update_strategy", "replace_existing_values"),
		origin.UsedIf("record_result_contents", "result_record_path"),
		origin.Spelt("record_update_strategy", "replace-existing-values", "use-property"),
		origin.Spelt("record_result_contents", "insert-entire-record", "record-fields"),
		origin.Spelt("routing_strategy", "route-to-success", "route-to-matched-unmatched"),
	),
	"PartitionRecord": origin.Of("processors.standard.PartitionRecord", "nifi-standard-nar"),
	"UpdateRecord": origin.Of("processors.standard.UpdateRecord", "nifi-standard-nar",
		origin.Fixed("Include Zero Record FlowFiles", "true"), origin.Spelt("replacement_value_strategy", "literal-value", "record-path-value"),
	),
}
