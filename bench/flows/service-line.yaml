# One of the 100 groups of the service workload: ten processors, from a polled directory to another.
processors:
  read:
    type: GetFile
    properties: {input_directory: "in/#{line}"}
    routes: {success: label}
  label:
    type: UpdateAttribute
    properties: {attributes: {line: "#{line}", received: "${now():format('yyyy-MM-dd')}"}}
    routes: {success: route}
  route:
    type: RouteOnAttribute
    properties: {conditions: {sales: "${filename:endsWith('.csv')}"}}
    routes: {sales: filter, unmatched: log}
  log:
    type: LogAttribute
  filter:
    type: QueryRecord
    properties:
      record_reader: csv
      record_writer: csv-out
      queries: {france: "select * from FLOWFILE where Country = 'France' and Units > 1 and ProductID <> #{line}"}
    routes: {france: mend}
  mend:
    type: ReplaceText
    properties: {search_value: France, replacement_value: FR}
    routes: {success: convert}
  convert:
    type: ConvertRecord
    properties: {record_reader: csv, record_writer: json-out}
    routes: {success: extract}
  extract:
    type: EvaluateJsonPath
    properties: {destination: flowfile-attribute, paths: {first: "$[0].Zip"}}
    routes: {matched: merge, unmatched: merge}
  merge:
    type: MergeContent
    properties: {demarcator: "\n", max_bin_age: 1 sec}
    routes: {merged: write}
  write:
    type: PutFile
    properties: {directory: "out/#{line}"}
