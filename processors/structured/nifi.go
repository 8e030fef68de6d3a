package structured

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"AttributesToJSON": origin.Of("processors.standard.AttributesToJSON", "nifi-standard-nar",
		origin.Spelt("destination", "flowfile-attribute", "flowfile-content"), origin.Spelt("json_handling_strategy", "ESCAPED", "NESTED")),
	"EvaluateJsonPath": origin.Of("processors.standard.EvaluateJsonPath", "nifi-standard-nar",
		origin.Tuning("Max String Length"), origin.Spelt("destination", "flowfile-content", "flowfile-attribute"),
		origin.Spelt("return_type", "auto-detect", "json", "scalar"), origin.Spelt("null_value_representation", "empty string", "the string 'null'"),
		origin.Own("maximum_document_size"),
	),
	"EvaluateXPath": origin.Of("processors.standard.EvaluateXPath", "nifi-standard-nar",
		origin.Fixed("Allow DTD|Validate DTD", "true", "false"), origin.Differs("Paths are XPath 1.0."),
		origin.Spelt("destination", "flowfile-content", "flowfile-attribute"), origin.Spelt("return_type", "auto-detect", "nodeset", "string"),
		origin.Own("maximum_document_size"),
	),
	"FlattenJson": origin.Of("processors.standard.FlattenJson", "nifi-standard-nar",
		origin.Spelt("flatten_mode", "normal", "keep arrays", "dot notation", "keep primitive arrays"), origin.Own("maximum_document_size"),
	),
	"JoltTransformJSON": origin.Of("processors.jolt.JoltTransformJSON", "nifi-jolt-nar",
		origin.Tuning("Transform Cache Size"), origin.Fixed("Custom Transformation Class Name|jolt-custom-class"),
		origin.Fixed("Custom Module Directory|jolt-custom-modules"),
		origin.UsedIf("Custom Transformation Class Name|Custom Module Directory", "jolt_transform", "jolt-transform-custom"),
		origin.Differs("A value that Jolt would drop fails the FlowFile."), origin.Tuning("Max String Length"),
		origin.Fixed("Retain Unicode Escape Sequences", "false"), origin.UsedIf("json_source_attribute", "json_source", "attribute"),
		origin.UnusedIf("pretty_print", "json_source", "json_lines"), origin.Spelt("json_source", "FLOW_FILE", "ATTRIBUTE", "JSON_LINES"),
		origin.Spelt("jolt_transform", "jolt-transform-shift", "jolt-transform-chain", "jolt-transform-default", "jolt-transform-remove", "jolt-transform-card", "jolt-transform-sort", "jolt-transform-modify-default", "jolt-transform-modify-overwrite", "jolt-transform-modify-define"),
		origin.Own("maximum_document_size"),
	),
	"SplitJson": origin.Of("processors.standard.SplitJson", "nifi-standard-nar",
		origin.Tuning("Max String Length"), origin.Spelt("null_value_representation", "empty string", "the string 'null'"),
		origin.Own("maximum_document_size"),
	),
	"SplitXml": origin.Of("processors.standard.SplitXml", "nifi-standard-nar"),
}
