package excel

import (
	"penstock/component/origin"
	"penstock/records/internal/stated"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"ExcelReader": origin.Of("excel.ExcelReader", "nifi-poi-nar",
		stated.FromNiFi("infer_schema"), origin.Fixed("Input File Type", "XLSX"), origin.Fixed("Protection Type", "UNPROTECTED"),
		origin.Tuning("Row Evaluation Strategy"), origin.Default("required_sheets", "*"), origin.Yields("starting_row", "1"),
		origin.Differs("The first row is the header, and several sheets are matched by it."),
		origin.Own("sheet_name_field", "ending_row", "treat_first_line_as_header", "merged_cells", "error_cells", "trim_fields", "decimal_separator", "grouping_separator", "null_values", "ignore_unknown_fields"),
	),
}
