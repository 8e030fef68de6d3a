# The primary lists a folder that all nodes see, and every node loads its share of the files into MongoDB.
name: cluster
settings: {balance_through: kafka}
parameters:
  in: in
  kafka: 127.0.0.1:9092
  uri: mongodb://penstock@127.0.0.1:27017/?authSource=admin
  password: {env: MONGO_PASSWORD}
services:
  csv: {type: CSVReader}
  csv_out: {type: CSVRecordSetWriter}
  kafka: {type: Kafka3ConnectionService, properties: {bootstrap_servers: "#{kafka}"}}
  mongo:
    type: MongoDBControllerService
    properties: {mongo_uri: "#{uri}", password: "#{password}"}
processors:
  list:
    type: ListFile
    execution: primary
    schedule: 1 sec
    properties: {input_directory: "#{in}"}
    routes:
      success: {to: fetch, balance: round_robin}
  fetch:
    type: FetchFile
    routes: {success: sold}
  sold:
    type: QueryRecord
    properties:
      record_reader: csv
      record_writer: csv_out
      queries:
        rows: select Sale, Units from FLOWFILE where Units > 0
    routes: {rows: load}
  load:
    type: PutMongoRecord
    properties:
      client_service: mongo
      mongo_database_name: shop
      mongo_collection_name: sales
      record_reader: csv
tests:
  leaves out what was not sold:
    input:
      sold:
        - |
          Sale,Units
          a,0
          b,2
    expect:
      load/success:
        - |
          Sale,Units
          b,2
