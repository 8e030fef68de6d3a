package csv

import (
	"strconv"
	"strings"

	"penstock/component/origin"
	"penstock/records/internal/stated"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"CSVReader": origin.Of("csv.CSVReader", "nifi-record-serialization-services-nar",
		nifiDialect, origin.Default("treat_first_line_as_header", "false"), origin.Adjust(headerAsInNiFi), stated.FromNiFi("infer_schema"),
		origin.Tuning("Allow Duplicate Header Names|csvutils-allow-duplicate-header-names", "CSV Parser|csv-reader-csv-parser"),
		origin.Fixed("Record Separator", "\\n", "\\r\\n", "\\r", "\n", "\r\n"), origin.Fixed("Trim Double Quote", "true"),
		origin.Default("value_separator", ","), origin.Default("allow_short_rows", "true"), origin.Default("infer_spellings", "false"),
		origin.Yields("escape_character", "\\"),
		origin.Differs("Inferred types are exact (007 stays text), a row with too many cells fails, and a backslash is an ordinary character unless you set escape_character."),
		origin.Own("lines_to_skip", "allow_short_rows", "bad_rows", "decimal_separator", "grouping_separator", "null_values", "true_values", "false_values", "infer_spellings", "ignore_unknown_fields"),
	),
	"CSVRecordSetWriter": origin.Of("csv.CSVRecordSetWriter", "nifi-record-serialization-services-nar",
		nifiDialect, stated.WriterFromNiFi, origin.Tuning("CSV Writer", "Comment Marker"), origin.Fixed("Escape Character", "\\"),
		origin.Fixed("Trim Fields", "true", "false"),
		origin.Differs("Blanks around a value are kept, and with no pattern a date is written in ISO 8601, not as milliseconds."),
		origin.Spelt("quote_mode", "ALL", "MINIMAL", "NON_NUMERIC", "NONE"), origin.Own("escape_formulas", "ignore_unknown_fields"),
	),
}

// nifiDialect spells out the formats that NiFi has by name, under which it ignores the single settings.
var nifiDialect = origin.All(origin.Fixed("CSV Format", "custom"), origin.Adjust(func(v origin.Values) {
	separator, named := map[string]string{"default": ",", "rfc-4180": ",", "excel": ",", "tdf": `\t`}[strings.ToLower(v["CSV Format"])]
	if !named {
		return
	}
	v["record_separator"], v["value_separator"], v["trim_fields"] = `\r\n`, separator, strconv.FormatBool(separator != ",")
	v.Drop("CSV Format", "quote_character", "escape_character", "Escape Character", "comment_marker", "null_string", "quote_mode", "include_trailing_delimiter")
}))

// headerAsInNiFi takes the first line for a header whenever the schema comes from the content.
func headerAsInNiFi(v origin.Values) {
	if !v.Is(stated.StrategyKey) || v.Is(stated.StrategyKey, "infer_schema", "use_string_fields_from_header") {
		v.Drop("treat_first_line_as_header", "ignore_csv_header_column_names")
	}
}
