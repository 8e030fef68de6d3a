package hdfs

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"DeleteHDFS": origin.Of("processors.hadoop.DeleteHDFS", "nifi-hadoop-nar",
		nifiHadoop, origin.Differs("A path from attributes must lie in base_directory, or in a listed directory."),
		origin.Own("base_directory", "namenode_address", "user", "timeout"),
	),
	"FetchHDFS": origin.Of("processors.hadoop.FetchHDFS", "nifi-hadoop-nar",
		nifiHadoop, origin.Differs("A path from attributes must lie in base_directory, or in a listed directory."),
		origin.Own("namenode_address", "user", "timeout", "base_directory", "completion_strategy", "move_destination_directory", "move_conflict_strategy"),
	),
	"GetHDFS": origin.Of("processors.hadoop.GetHDFS", "nifi-hadoop-nar",
		nifiHadoop, origin.Own("namenode_address", "user", "timeout"),
	),
	"KerberosKeytabUserService": origin.Of("kerberos.KerberosKeytabUserService", "nifi-kerberos-user-service-nar",
		origin.Own("kerberos_configuration_file"),
	),
	"KerberosPasswordUserService": origin.Of("kerberos.KerberosPasswordUserService", "nifi-kerberos-user-service-nar",
		origin.Own("kerberos_configuration_file"),
	),
	"ListHDFS": origin.Of("processors.hadoop.ListHDFS", "nifi-hadoop-nar",
		nifiHadoop, origin.Spelt("file_filter_mode", "filter-mode-directories-and-files", "filter-mode-files-only", "filter-mode-full-path"),
		origin.Own("namenode_address", "user", "timeout"),
	),
	"PutHDFS": origin.Of("processors.hadoop.PutHDFS", "nifi-hadoop-nar",
		nifiHadoop, origin.Tuning("Ignore Locality", "Writing Strategy"), origin.Fixed("Append Mode", "DEFAULT"),
		origin.Fixed("Resource Transfer Source", "FLOWFILE_CONTENT"), origin.Own("namenode_address", "user", "timeout"),
	),
}

var nifiHadoop = origin.All(
	origin.Tuning("Additional Classpath Resources", "IO Buffer Size", "Kerberos Relogin Period"),
	origin.Fixed("Compression Codec", "NONE"),
)
