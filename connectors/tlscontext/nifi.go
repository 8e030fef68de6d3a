package tlscontext

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"StandardSSLContextService": origin.Of("ssl.StandardSSLContextService", "nifi-ssl-context-service-nar",
		origin.Formerly("StandardRestrictedSSLContextService"), origin.UsedIf("keystore_type|key_password", "keystore_filename"),
		origin.UsedIf("truststore_type", "truststore_filename"), origin.Password("keystore_password", "keystore_filename"),
		origin.Password("truststore_password", "truststore_filename"), origin.Yields("keystore_type", "JKS"),
		origin.Yields("truststore_type", "JKS"), origin.Differs("A JKS store must be converted to PKCS12; penstock check gives the command."),
		origin.Own("private_key_filename"),
	),
}
