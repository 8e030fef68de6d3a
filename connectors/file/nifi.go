package file

import (
	"strings"

	"penstock/component/origin"
)

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"FetchFile": origin.Of("processors.standard.FetchFile", "nifi-standard-nar",
		origin.Tuning("File not Found Log Level|Log level when file not found", "Permission Denied Log Level|Log level when permission denied"),
		origin.UsedIf("move_destination_directory|move_conflict_strategy", "completion_strategy", "Move File"),
		origin.Differs("A path from attributes must lie in base_directory, or in a listed directory."), origin.Own("base_directory"),
	),
	"GetFile": origin.Of("processors.standard.GetFile", "nifi-standard-nar",
		nifiWalk, origin.Yields("batch_size", "10"), origin.Yields("polling_interval", "0 sec"),
		origin.Differs("A file is taken once it is closed, and with keep_source_file only once for each version."),
	),
	"ListFile": origin.Of("processors.standard.ListFile", "nifi-standard-nar",
		nifiWalk,
		origin.Tuning("Input Directory Location", "Include File Attributes", "Track Performance", "Target System Timestamp Precision", "Distributed Cache Service"),
		origin.Tuning("Entity Tracking Initial Listing Target|et-initial-listing-target", "Entity Tracking Node Identifier|et-node-identifier", "Entity Tracking State Cache|et-state-cache", "Entity Tracking Time Window|et-time-window"),
		origin.Tuning("Max Disk Operation Time|max-operation-time", "Max Directory Listing Time|max-listing-time", "Maximum Number of Files to Track|max-performance-metrics"),
		origin.Spelt("listing_strategy", "timestamps", "none"),
		origin.Differs("Each file is listed once for each version. NiFi's state is not carried over, so the first run lists all."),
	),
	"PutFile": origin.Of("processors.standard.PutFile", "nifi-standard-nar",
		// NiFi only warns of a value that is no time.
		origin.Adjust(func(v origin.Values) {
			if text := v["last_modified_time"]; !strings.ContainsAny(text, "0123456789{") {
				v.Drop("last_modified_time")
			}
		}),
		origin.Differs("A filename cannot lead out of the directory. With a full disk or no permission, FlowFiles stay queued."),
	),
	"TailFile": origin.Of("processors.standard.TailFile", "nifi-standard-nar",
		origin.Tuning("Lookup Frequency|tailfile-lookup-frequency", "Maximum Age|tailfile-maximum-age", "Max Buffer Size", "Preallocated Buffer Size", "State Location|File Location", "State File"),
		origin.Fixed("Post-Rollover Tail Period", "0 sec"), origin.Fixed("Reread on NUL Encountered|reread-on-nul", "false"),
		origin.UsedIf("base_directory|recursive_lookup", "tailing_mode", "Multiple files"),
	),
}

var nifiWalk = origin.All(
	// With hidden files ignored, this filter says no more.
	origin.Adjust(func(v origin.Values) {
		if v["file_filter"] == `[^\.].*` && v.Is("ignore_hidden_files", "true") {
			v.Drop("file_filter")
		}
	}),
	origin.Default("file_filter", "[^\\.].*"),
	origin.UsedIf("path_filter", "recurse_subdirectories", "true"),
	origin.Yields("minimum_file_age", "0 sec"),
	origin.Yields("minimum_file_size", "0 B"),
)
