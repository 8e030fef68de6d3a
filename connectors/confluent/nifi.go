package confluent

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"ConfluentEncodedSchemaReferenceReader": origin.Of("confluent.schemaregistry.ConfluentEncodedSchemaReferenceReader", "nifi-confluent-platform-nar"),
	"ConfluentEncodedSchemaReferenceWriter": origin.Of("confluent.schemaregistry.ConfluentEncodedSchemaReferenceWriter", "nifi-confluent-platform-nar"),
	"ConfluentSchemaRegistry": origin.Of("confluent.schemaregistry.ConfluentSchemaRegistry", "nifi-confluent-platform-nar",
		origin.UsedIf("username", "authentication_type", "basic"), origin.Password("password", "username"),
		origin.Yields("authentication_type", "none"), origin.Spelt("authentication_type", "BASIC", "NONE"),
	),
}
