package parquet

import (
	"penstock/component/origin"
	"penstock/records/internal/stated"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"ParquetReader": origin.Of("parquet.ParquetReader", "nifi-parquet-nar",
		origin.Tuning("Avro Add List Element Records", "Avro Read Compatibility"),
	),
	"ParquetRecordSetWriter": origin.Of("parquet.ParquetRecordSetWriter", "nifi-parquet-nar",
		stated.WriterFromNiFi,
		origin.Tuning("Cache Size", "Avro Add List Element Records", "Avro Write Old List Structure", "Enable Validation", "Max Padding Size"),
		origin.Default("compression_type", "uncompressed"), origin.Differs("Lists are written in the three-level form."),
		origin.Spelt("compression_type", "UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "BROTLI", "LZ4_RAW"),
		origin.Spelt("writer_version", "PARQUET_1_0", "PARQUET_2_0"), origin.Own("ignore_unknown_fields"),
	),
}
