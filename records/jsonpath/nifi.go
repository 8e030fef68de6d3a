package jsonpath

import (
	"penstock/component/origin"
	"penstock/records/internal/stated"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"JsonPathReader": origin.Of("json.JsonPathReader", "nifi-record-serialization-services-nar",
		stated.FromNiFi("infer_schema"), stated.JSONFromNiFi, origin.Own("character_set", "ignore_unknown_fields"),
	),
}
