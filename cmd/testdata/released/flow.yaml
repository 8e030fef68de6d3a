name: released
settings: {content_archive_max_size: 1 KB}
parameters:
  url: http://127.0.0.1/
services:
  csv: {type: CSVReader}
  json: {type: JsonRecordSetWriter}
  cache: {type: MapCacheClientService}
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: sort}}
  sort:
    type: RouteOnAttribute
    properties: {conditions: {filler: "${filename:equals('filler')}"}}
    routes: {filler: drop, unmatched: dedupe}
  dedupe:
    type: DetectDuplicate
    properties: {distributed_cache_service: cache, cache_entry_identifier: "${filename}"}
    routes: {non-duplicate: count, duplicate: drop}
  count:
    type: UpdateAttribute
    properties:
      store_state: store_state_locally
      stateful_variables_initial_value: 0
      attributes: {number: "${getStateValue('number'):plus(1)}"}
    routes: {success: convert}
  convert:
    type: ConvertRecord
    properties: {record_reader: csv, record_writer: json}
    routes: {success: [write, send]}
  write:
    type: PutFile
    state: stopped
    properties: {directory: out}
  send:
    type: InvokeHTTP
    state: stopped
    properties:
      http_method: POST
      http_url: "#{url}"
      headers: {File: "${filename} ${number}"}
    routes: {response: drop}
