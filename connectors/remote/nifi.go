package remote

import "penstock/component/origin"

func (p *protocol) origin(verb string, rules origin.Rule) *origin.Origin {
	return origin.Of("processors.standard."+verb+p.name, "nifi-standard-nar", p.nifi, rules,
		origin.Tuning("Use Compression"),
		origin.Fixed("Proxy Configuration Service"), origin.Fixed("Proxy Type", "DIRECT"),
		origin.Fixed("Proxy Host"), origin.Fixed("Proxy Port"), origin.Fixed("Http Proxy Username"), origin.Fixed("Http Proxy Password"),
	)
}

var (
	nifiFTP = origin.All(
		origin.Tuning("Internal Buffer Size", "Use UTF-8 Encoding|ftp-use-utf8"),
		origin.Fixed("Connection Mode", "Passive"), origin.Fixed("Transfer Mode", "Binary"), origin.Fixed("Permissions"),
		origin.Password("password", "username"),
		origin.Own("tls", "ssl_context_service"), origin.Default("tls", noTLS),
	)
	nifiSFTP = origin.All(
		origin.Tuning("Send Keep Alive On Timeout", "Algorithm Negotiation", "Disable Directory Listing"),
		origin.UsedIf("private_key_passphrase", "private_key_path"),
		origin.Adjust(func(v origin.Values) {
			if !v.Is("password") && !v.Is("private_key_path") {
				v["password"] = origin.Withheld
			}
		}),
		origin.Own("host_key_fingerprint"), origin.Yields("strict_host_key_checking", "false"),
		origin.Differs("The server's key must be known: set host_key_fingerprint or host_key_file. The first connection prints what to set."),
	)

	nifiSource = origin.All(
		origin.Tuning("Remote Poll Batch Size"), origin.Fixed("Follow Symbolic Links|follow-symlink", "false"),
		origin.UsedIf("path_filter_regex", "search_recursively", "true"),
		origin.Own("quiet_period"), origin.Yields("minimum_file_age", "0 sec"), origin.Yields("minimum_file_size", "0 B"),
	)
	nifiGet = origin.All(nifiSource,
		origin.Tuning("Polling Interval", "Use Natural Ordering"),
		origin.Own("minimum_file_age", "maximum_file_age", "minimum_file_size", "maximum_file_size"),
		origin.Differs("It polls by its schedule, and takes a file once that has stopped changing; with delete_original false, only once for each version."),
	)
	nifiList = origin.All(nifiSource,
		origin.Tuning("Target System Timestamp Precision", "Distributed Cache Service"), origin.Fixed("Record Writer"),
		origin.Tuning("Entity Tracking Initial Listing Target|et-initial-listing-target", "Entity Tracking State Cache|et-state-cache", "Entity Tracking Time Window|et-time-window"),
		origin.Spelt("listing_strategy", "timestamps", "none"),
		origin.Differs("Each file is listed once for each version, when it has stopped changing. NiFi's state is not carried over, so the first run lists all."),
	)
	nifiFetch = origin.All(
		origin.Tuning("Log Level When File Not Found|fetchfiletransfer-notfound-loglevel", "Create Directory"),
		origin.Named("move_conflict_strategy", "Move Conflict Resolution"), origin.Spelt("move_conflict_strategy", "FAIL", "REPLACE"),
		origin.UsedIf("move_destination_directory|move_conflict_strategy", "completion_strategy", "Move File"),
		origin.Own("base_directory", "quiet_period"), origin.Borrows("failure", commsFailure),
		origin.Differs("A path from attributes must lie in base_directory, or in a listed directory, and a host or user must be a listing's. With the server down, FlowFiles stay queued."),
	)
	nifiPut = origin.All(
		origin.Fixed("Temporary Filename"), origin.Yields("batch_size", "500"),
		origin.Spelt("conflict_resolution", "FAIL", "REJECT", "REPLACE", "IGNORE", "RENAME"),
		origin.Differs("With a conflict resolution of NONE, a name that is taken is a failure. With the server down, FlowFiles stay queued."),
	)
)
