package lookup

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"CSVRecordLookupService": origin.Of("lookup.CSVRecordLookupService", "nifi-lookup-services-nar",
		origin.Fixed("CSV Format", "default", "custom", "rfc-4180", "excel"), origin.Tuning("Quote Mode"),
		origin.Fixed("Ignore Duplicates", "true", "false"), origin.Yields("escape_character", "\\"), origin.Default("infer_types", "false"),
		origin.Differs("A key that several different rows have fails the FlowFile."), origin.Own("infer_types", "maximum_memory"),
	),
	"SimpleCsvFileLookupService": origin.Of("lookup.SimpleCsvFileLookupService", "nifi-lookup-services-nar",
		origin.Fixed("CSV Format", "default", "custom", "rfc-4180", "excel"), origin.Tuning("Quote Mode"),
		origin.Fixed("Ignore Duplicates", "true", "false"), origin.Yields("escape_character", "\\"), origin.Default("infer_types", "false"),
		origin.Differs("A key that several different rows have fails the FlowFile."), origin.Own("infer_types", "maximum_memory"),
	),
	"SimpleKeyValueLookupService": origin.Of("lookup.SimpleKeyValueLookupService", "nifi-lookup-services-nar"),
}
