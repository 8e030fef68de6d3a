package pack

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"CompressContent": origin.Of("processors.standard.CompressContent", "nifi-standard-nar",
		origin.Spelt("compression_format", "use mime.type attribute", "gzip", "deflate", "bzip2", "xz-lzma2", "lzma", "snappy framed", "lz4-framed", "zstd", "brotli"),
		origin.Own("maximum_expansion_ratio", "maximum_expanded_size"),
	),
	"MergeContent": origin.Of("processors.standard.MergeContent", "nifi-standard-nar",
		origin.Default("maximum_number_of_entries", "1000"), origin.Default("delimiter_strategy", "none"),
		origin.UsedIf("delimiter_strategy", "merge_format", "binary_concatenation"),
		origin.UsedIf("header|demarcator|footer", "delimiter_strategy", "text", "filename"), origin.Yields("delimiter_strategy", "none"),
		origin.UnusedIf("correlation_attribute_name|bin_termination_check|minimum_number_of_entries|maximum_number_of_entries", "merge_strategy", "defragment"),
		origin.Spelt("attribute_strategy", "Keep Only Common Attributes", "Keep All Unique Attributes"),
		origin.Spelt("delimiter_strategy", "Filename", "Text", "Do Not Use Delimiters"),
		origin.Spelt("flowfile_insertion_strategy", "Last in Bin", "First in New Bin", "Isolated"),
		origin.Spelt("merge_format", "TAR", "ZIP", "Binary Concatenation", "Avro"),
		origin.Spelt("merge_strategy", "Bin-Packing Algorithm", "Defragment"),
		origin.Spelt("metadata_strategy", "Use First Metadata", "Keep Only Common Metadata", "Ignore Metadata", "Do Not Merge Uncommon Metadata"),
	),
	"SplitContent": origin.Of("processors.standard.SplitContent", "nifi-standard-nar",
		origin.Spelt("byte_sequence_location", "Trailing", "Leading"), origin.Spelt("byte_sequence_format", "Hexadecimal", "Text"),
		origin.Own("failure"),
	),
	"SplitText": origin.Of("processors.standard.SplitText", "nifi-standard-nar",
		origin.Yields("maximum_fragment_size", "0 B"), origin.UsedIf("header_line_marker_characters", "header_line_count", "0"),
	),
	"UnpackContent": origin.Of("processors.standard.UnpackContent", "nifi-standard-nar",
		origin.Tuning("Allow Stored Entries With Data Descriptor|allow-stored-entries-wdd"), origin.Yields("file_filter", ".*"),
		origin.Spelt("packaging_format", "use mime.type attribute", "tar", "zip"), origin.Own("maximum_expansion_ratio", "maximum_expanded_size"),
	),
}
