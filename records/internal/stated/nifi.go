package stated

import "penstock/component/origin"

// FromNiFi has the rules for the properties that choose a schema. NiFi takes the usual strategy if none is set.
func FromNiFi(usual string) origin.Rule {
	const byReference = "schema_reference_reader"
	return origin.All(
		origin.Tuning("Schema Inference Cache"), origin.Fixed("Schema Branch"), origin.Fixed("Schema Reference Reader"),
		origin.UsedIf(textKey, StrategyKey, byText), origin.UsedIf(NameKey+"|"+versionKey+"|Schema Branch", StrategyKey, byName),
		origin.UsedIf(RegistryKey, StrategyKey, byName, byReference), origin.UsedIf("Schema Reference Reader", StrategyKey, byReference),
		origin.Yields(StrategyKey, usual), origin.Yields(textKey, "${"+attrText+"}"), origin.Yields(NameKey, "${"+attrName+"}"),
		origin.Implies(textKey, StrategyKey, byText), origin.Implies(RegistryKey, StrategyKey, byName), origin.Implies("", StrategyKey, usual),
		// NiFi's users state a schema in order to choose fields.
		origin.Default(IgnoreUnknownKey, "true"), origin.UsedIf(IgnoreUnknownKey, StrategyKey, byName, byText),
		origin.Spelt(StrategyKey,
			"infer-schema", "csv-header-derived", "embedded-avro-schema", "inherit-record-schema", "schema-name", "schema-text-property", "schema-reference-reader", "Use Starting Row"),
	)
}

// WriterFromNiFi adds those of a writer.
var WriterFromNiFi = origin.All(
	FromNiFi("inherit_record_schema"), origin.Tuning("Schema Cache", "schema-protocol-version"), origin.Fixed("Schema Reference Writer"),
	origin.UsedIf("Schema Reference Writer", WriteKey, "schema_reference_writer", "schema-reference-writer"),
	origin.Spelt(WriteKey, "no-schema", "schema-name", "full-schema-attribute", "avro-embedded", "schema-reference-writer"),
)

// JSONFromNiFi has the rules that the readers of JSON share.
var JSONFromNiFi = origin.All(origin.Tuning("Max String Length"), origin.Fixed("Parsing Strategy", "STANDARD"), origin.Fixed("Allow Comments", "false"))
