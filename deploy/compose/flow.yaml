# Stores each row of the CSV that is posted to /orders as a document.
name: orders
parameters:
  host: 127.0.0.1
  port: 8081
  mongo: 127.0.0.1:27017
  password: {env: MONGO_PASSWORD}
services:
  csv: {type: CSVReader}
  mongo:
    type: MongoDBControllerService
    properties:
      mongo_uri: "mongodb://penstock@#{mongo}/?authSource=admin"
      password: "#{password}"
processors:
  listen:
    type: ListenHTTP
    properties: {hostname: "#{host}", listening_port: "#{port}", base_path: orders}
    routes: {success: store}
  store:
    type: PutMongoRecord
    properties: {client_service: mongo, mongo_database_name: shop, mongo_collection_name: orders, record_reader: csv}
