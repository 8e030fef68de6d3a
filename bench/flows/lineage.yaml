# Makes three provenance events for each line of the files in got or listed.
processors:
  get:
    type: GetFile
    properties: {input_directory: got}
    routes: {success: split}
  list:
    type: ListFile
    properties: {input_directory: listed}
    routes: {success: fetch}
  fetch:
    type: FetchFile
    routes: {success: split}
  split:
    type: SplitText
    properties: {line_split_count: 1}
    routes: {splits: label}
  label:
    type: UpdateAttribute
    properties:
      attributes: {seen: "yes"}
    routes: {success: merge}
  merge:
    type: MergeContent
    properties: {minimum_number_of_entries: 1000, max_bin_age: 1 min}
    routes: {merged: write}
  write:
    type: PutFile
    properties: {directory: out, conflict_resolution_strategy: replace}
