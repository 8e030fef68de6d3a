name: Parcels
comment: Sorts parcels by weight.
services:
  Parcel rows:
    type: CSVReader
    properties: {value_separator: ;, allow_short_rows: true, infer_spellings: false}
  Parcel lines:
    type: JsonRecordSetWriter
    properties: {output_grouping: one_line_per_object}
processors:
  Take parcels:
    type: GetFile
    comment: From the scales.
    position: [0, 0]
    properties: {input_directory: in}
    routes:
      success:
        to: Weigh.all
        name: arrivals
        back_pressure: {count: 50}
        order: oldest
        bends: [[10, 0]]
  Store:
    type: PutFile
    position: [0, 400]
    properties: {directory: out}
groups:
  Weigh:
    position: [0, 200]
    parameters: {limit: 20}
    inputs:
      all: {position: [0, 0], to: Find heavy}
    outputs:
      heavy: {position: [0, 400]}
    processors:
      Find heavy:
        type: QueryRecord
        position: [0, 200]
        properties:
          record_reader: Parcel rows
          record_writer: Parcel lines
          queries: {heavy: "SELECT id, kg / 2 AS half FROM FLOWFILE WHERE kg > #{limit}"}
          sql_dialect: nifi
        routes: {heavy: heavy}
    routes: {heavy: Store}
labels:
  note:
    text: |-
      Heavy is over
      20 kg.
    position: [400, 0]
    size: [150, 40]
    color: "#ffeeaa"
