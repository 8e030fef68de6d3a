# Five processors, with a sync before the reply, and those of the delivery.
services:
  json: {type: JsonTreeReader}
  csv: {type: CSVRecordSetWriter}
processors:
  listen:
    type: ListenHTTP
    properties: {listening_port: "#{port}", base_path: in}
    routes: {success: name}
  name:
    type: UpdateAttribute
    properties:
      attributes: {filename: "${uuid}.csv"}
    routes: {success: filter}
  filter:
    type: QueryRecord
    properties:
      record_reader: json
      record_writer: csv
      queries:
        france: select id, Units * 2 as twice from FLOWFILE where Country = 'France'
    routes: {france: some}
  some:
    type: RouteOnAttribute
    properties:
      conditions: {rows: "${record.count:gt(0)}"}
    routes: {rows: write, unmatched: drop}
  write:
    type: PutFile
    properties: {directory: out}
