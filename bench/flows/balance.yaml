# Lines cross one connection as FlowFiles of their own, and whole files another.
settings: {balance_through: kafka}
parameters: {broker: , balance: }
services:
  kafka: {type: Kafka3ConnectionService, properties: {bootstrap_servers: "#{broker}"}}
processors:
  read-lines: {type: GetFile, properties: {input_directory: lines}, routes: {success: split}}
  split:
    type: SplitText
    properties: {line_split_count: 1, remove_trailing_newlines: false}
    routes:
      splits: {to: merge, balance: "#{balance}"}
  merge:
    type: MergeContent
    properties: {minimum_number_of_entries: 10000, maximum_number_of_entries: 10000}
    routes: {merged: name}
  read-files:
    type: GetFile
    properties: {input_directory: files}
    routes:
      success: {to: name, balance: "#{balance}"}
  name: {type: UpdateAttribute, properties: {attributes: {filename: "${uuid}"}}, routes: {success: write}}
  write: {type: PutFile, properties: {directory: out}}
