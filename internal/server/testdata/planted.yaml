# Each "secret-" is one, and each "private-" comes from a FlowFile.
parameters:
  dir:
  url:
  from_env: {env: PLANTED}
  from_file: {file: "secret.txt"}
  entered: {sensitive: true}
services:
  csv: {type: CSVReader}
  csv_out: {type: CSVRecordSetWriter}
  tls:
    type: StandardSSLContextService
    state: disabled
    properties: {keystore_filename: missing.p12, keystore_password: secret-of-a-service}
processors:
  read:
    type: GetFile
    properties: {input_directory: "#{dir}"}
    routes: {success: extract}
  extract:
    type: ExtractText
    properties: {patterns: {word: (priv\S+)}}
    routes: {matched: [literal, entered, cut, count, tell, inner], unmatched: drop}
  literal:
    type: InvokeHTTP
    properties:
      http_url: "#{url}/literal?key=#{from_file}"
      request_username: user
      request_password: secret-in-the-file
      headers: {X-Key: "#{from_env}"}
    routes: {response: held}
  entered:
    type: InvokeHTTP
    state: stopped
    properties: {http_url: "#{url}/refuse", request_username: user, headers: {X-Key: "#{entered}"}}
    routes: {response: held}
  cut:
    type: InvokeHTTP
    properties: {http_url: "#{url}/cut/${word}?key=#{from_env}"}
    routes: {response: held}
  count:
    type: QueryRecord
    properties: {record_reader: csv, record_writer: csv_out, queries: {numbers: "select word::int from flowfile"}}
    routes: {numbers: held}
  tell:
    type: LogMessage
    properties: {log_level: warn, log_message: "${word}"}
  spare:
    type: InvokeHTTP
    state: stopped
    properties: {request_password: secret-of-an-invalid-processor}
  held:
    type: UpdateAttribute
    state: stopped
    routes: {success: drop}
funnels:
  joined: held
labels:
  note: {text: a note}
groups:
  empty: {}
  inner:
    inputs: {in: inside}
    outputs: [out]
    routes: {out: joined}
    processors:
      inside:
        type: InvokeHTTP
        properties: {http_url: "#{url}/inside", request_username: user, request_password: secret-in-a-group}
        routes: {response: out}
