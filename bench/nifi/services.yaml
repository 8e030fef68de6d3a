# The files here are flows for NiFi, with its own keys. #{x} is filled in by the benchmark; run_duration is in milliseconds.
# These services are shared. Every reader is given its schema, and converts only the columns that must be numbers.
services:
  csv:
    type: CSVReader
    properties: &csv
      csv-reader-csv-parser: fast-csv
      Value Separator: ";"
      Skip Header Line: "true"
      schema-access-strategy: schema-text-property
      schema-text: >
        {"type": "record", "name": "sale", "fields": [{"name": "ProductID", "type": "string"}, {"name": "Date", "type": "string"},
        {"name": "Zip", "type": "string"}, {"name": "Units", "type": "int"}, {"name": "Revenue", "type": "string"}, {"name": "Country", "type": "string"}]}
  semicolons:
    type: CSVRecordSetWriter
    properties: {csv-writer: fast-csv, Escape Character: '"', Value Separator: ";"}
  headless-semicolons:
    type: CSVRecordSetWriter
    properties: {csv-writer: fast-csv, Escape Character: '"', Value Separator: ";", Include Header Line: "false"}
  json:
    type: JsonTreeReader
    properties:
      schema-access-strategy: schema-text-property
      schema-text: &typed >
        {"type": "record", "name": "sale", "fields": [{"name": "ProductID", "type": "int"}, {"name": "Date", "type": "string"},
        {"name": "Zip", "type": "string"}, {"name": "Units", "type": "int"}, {"name": "Revenue", "type": "double"}, {"name": "Country", "type": "string"}]}
  commas:
    type: CSVReader
    properties: {<<: *csv, Value Separator: ",", schema-text: *typed}
  lines:
    type: JsonRecordSetWriter
    properties: {output-grouping: output-oneline}
  # A Kafka message's value, and the wrapper that also has its key and headers.
  value:
    type: JsonTreeReader
    properties:
      schema-access-strategy: schema-text-property
      schema-text: >
        {"type": "record", "name": "sale", "fields": [{"name": "ProductID", "type": "int"}, {"name": "Date", "type": "string"},
        {"name": "Zip", "type": "string"}, {"name": "Units", "type": "int"}, {"name": "Revenue", "type": "double"},
        {"name": "Country", "type": "string"}, {"name": "Note", "type": "string"}]}
  wrapper:
    type: JsonTreeReader
    properties:
      schema-access-strategy: schema-text-property
      schema-text: >
        {"type": "record", "name": "wrapper", "fields": [{"name": "key", "type": "string"},
        {"name": "value", "type": {"type": "record", "name": "sale", "fields": [{"name": "ProductID", "type": "int"}, {"name": "Date", "type": "string"},
        {"name": "Zip", "type": "string"}, {"name": "Units", "type": "int"}, {"name": "Revenue", "type": "double"},
        {"name": "Country", "type": "string"}, {"name": "Note", "type": "string"}]}},
        {"name": "headers", "type": {"type": "record", "name": "headers", "fields": [{"name": "shop", "type": "string"}]}}]}
