package avro

import (
	"penstock/component/origin"
	"penstock/records/internal/stated"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"AvroReader": origin.Of("avro.AvroReader", "nifi-record-serialization-services-nar",
		stated.FromNiFi("use_embedded_avro_schema"), origin.Tuning("Cache Size", "Fast Reader Enabled"),
		origin.UsedIf("schema_reference_reader", "schema_access_strategy", "schema_reference_reader"),
		origin.Default("ignore_unknown_fields", "true"), origin.Own("ignore_unknown_fields", "surely_bare"),
	),
	"AvroRecordSetWriter": origin.Of("avro.AvroRecordSetWriter", "nifi-record-serialization-services-nar",
		stated.WriterFromNiFi, origin.Tuning("Cache Size", "Encoder Pool Size"), origin.Yields("schema_write_strategy", "embed_avro_schema"),
		origin.UsedIf("schema_reference_writer", "schema_write_strategy", "schema_reference_writer"), origin.Adjust(compressOnlyContainers),
		origin.Differs("Inferred fractions are written as decimals, not as floats."),
		origin.Spelt("compression_format", "DEFLATE", "NONE", "SNAPPY"), origin.Own("ignore_unknown_fields", "subject", "register_schema"),
	),
	"AvroSchemaRegistry": origin.Of("schemaregistry.services.AvroSchemaRegistry", "nifi-registry-nar",
		origin.Tuning("avro-reg-validated-field-names|Validate Field Names"), origin.Spelt("validation_strategy", "VALIDATE", "NONE"),
	),
}

// compressOnlyContainers drops a codec that NiFi ignores.
func compressOnlyContainers(v origin.Values) {
	if v.Is(stated.WriteKey) && !v.Is(stated.WriteKey, embed) {
		v.Drop("compression_format")
	}
}
