# The file is cut up so that several tasks load it.
services:
  mongo: {type: MongoDBControllerService, properties: {mongo-uri: "#{uri}", mongo-write-concern: JOURNALED}}
processors:
  read: {type: GetFile, schedule: 10 ms, properties: {Input Directory: in}, routes: {success: split}}
  split: {type: SplitText, properties: {Line Split Count: "50000", Header Line Count: "1"}, routes: {splits: load}}
  load:
    type: PutMongoRecord
    tasks: 4
    properties: {mongo-client-service: mongo, Mongo Database Name: bench, Mongo Collection Name: sales, record-reader: commas, insert_count: "5000"}
