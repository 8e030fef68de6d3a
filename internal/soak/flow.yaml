name: soak
# Small, so that history reaches its limits early in the run.
settings: {content_archive_max_size: 4 MB, provenance_max_size: 2 MB}
parameters: {listen_port: "", kafka: "", mongo: "", postgres: "", hdfs: "", sftp_port: "", known_hosts: "", s3: "", password: ""}
services:
  json: {type: JsonTreeReader}
  lines: {type: JsonRecordSetWriter, properties: {output_grouping: one_line_per_object}}
  csv: {type: CSVReader}
  to_csv: {type: CSVRecordSetWriter}
  kafka:
    type: Kafka3ConnectionService
    properties: {bootstrap_servers: "#{kafka}", session_timeout_ms: 10 sec, default_api_timeout_ms: 8 sec}
  mongo: {type: MongoDBControllerService, properties: {mongo_uri: "#{mongo}", timeout: 8 sec}}
  postgres: {type: DBCPConnectionPool, properties: {database_connection_url: "#{postgres}"}}
  aws: {type: AWSCredentialsProviderControllerService, properties: {access_key_id: penstock, secret_access_key: "#{password}"}}
processors:
  # files: split, query and merge
  read: {type: GetFile, properties: {input_directory: in/files}, routes: {success: split}}
  split:
    type: SplitRecord
    properties: {record_reader: json, record_writer: to_csv, records_per_split: 3}
    routes: {splits: left}
  left: {type: UpdateAttribute, properties: {attributes: {side: left}}, routes: {success: divide}}
  right: {type: UpdateAttribute, properties: {attributes: {side: right}}, routes: {success: divide}}
  divide:
    type: QueryRecord
    properties:
      record_reader: csv
      record_writer: lines
      include_zero_record_flowfiles: false
      queries:
        short: select * from FLOWFILE where length(payload) < 100
        long: select * from FLOWFILE where length(payload) >= 100 order by id
    routes: {short: merge, long: merge}
  merge:
    type: MergeRecord
    properties: {record_reader: json, record_writer: lines, minimum_number_of_records: 200, max_bin_age: 3 sec}
    routes: {merged: rename}
  rename: {type: UpdateAttribute, properties: {attributes: {filename: "${uuid}"}}, routes: {success: write}}
  write: {type: PutFile, properties: {directory: out/files}}

  # posts: HTTP to MongoDB
  listen: {type: ListenHTTP, properties: {listening_port: "#{listen_port}", base_path: posts}, routes: {success: store_posts}}
  store_posts:
    type: PutMongoRecord
    properties: {client_service: mongo, mongo_database_name: penstock, mongo_collection_name: posts, record_reader: json}

  # messages: Kafka to MongoDB
  consume:
    type: ConsumeKafka
    properties: {kafka_connection_service: kafka, group_id: messages, topics: messages}
    routes: {success: store_messages}
  store_messages:
    type: PutMongoRecord
    properties: {client_service: mongo, mongo_database_name: penstock, mongo_collection_name: messages, record_reader: json}

  # relayed: files through Kafka to PostgreSQL
  read_relayed: {type: GetFile, properties: {input_directory: in/relayed}, routes: {success: publish}}
  publish:
    type: PublishKafka
    properties: {kafka_connection_service: kafka, topic_name: relayed, message_demarcator: "\n"}
  consume_relayed:
    type: ConsumeKafka
    properties: {kafka_connection_service: kafka, group_id: relayed, topics: relayed, record_reader: json, record_writer: lines}
    routes: {success: insert}
  insert:
    type: PutDatabaseRecord
    properties: {record_reader: json, database_connection_pooling_service: postgres, table_name: relayed}

  # rows: PostgreSQL through HDFS to files
  poll:
    type: QueryDatabaseTableRecord
    schedule: 1 sec
    properties: {database_connection_pooling_service: postgres, table_name: rows, maximum_value_columns: serial, record_writer: lines}
    routes: {success: put_hdfs}
  put_hdfs: {type: PutHDFS, properties: {namenode_address: "#{hdfs}", user: penstock, directory: /rows, timeout: 8 sec}}
  get_hdfs:
    type: GetHDFS
    schedule: 1 sec
    properties: {namenode_address: "#{hdfs}", user: penstock, directory: /rows, timeout: 8 sec}
    routes: {success: write_rows}
  write_rows: {type: PutFile, properties: {directory: out/rows}}

  # uploads: files through SFTP to files
  read_uploads: {type: GetFile, properties: {input_directory: in/uploads}, routes: {success: put_sftp}}
  put_sftp:
    type: PutSFTP
    properties: {hostname: 127.0.0.1, port: "#{sftp_port}", username: penstock, password: "#{password}", host_key_file: "#{known_hosts}", remote_path: ., data_timeout: 8 sec, connection_timeout: 8 sec}
  get_sftp:
    type: GetSFTP
    schedule: 1 sec
    properties: {hostname: 127.0.0.1, port: "#{sftp_port}", username: penstock, password: "#{password}", host_key_file: "#{known_hosts}", remote_path: ., data_timeout: 8 sec, connection_timeout: 8 sec}
    routes: {success: write_uploads}
  write_uploads: {type: PutFile, properties: {directory: out/uploads}}

  # objects: files through S3 to files. PutS3Object cannot tell that it has written an object that is gone again.
  read_objects: {type: GetFile, properties: {input_directory: in/objects}, routes: {success: put_s3}}
  put_s3:
    type: PutS3Object
    properties: {endpoint_override_url: "#{s3}", region: us-east-1, aws_credentials_provider_service: aws, bucket: penstock, communications_timeout: 8 sec}
  list_s3:
    type: ListS3
    schedule: 1 sec
    properties: {endpoint_override_url: "#{s3}", region: us-east-1, aws_credentials_provider_service: aws, bucket: penstock, communications_timeout: 8 sec}
    routes: {success: fetch_s3}
  fetch_s3:
    type: FetchS3Object
    properties: {endpoint_override_url: "#{s3}", region: us-east-1, aws_credentials_provider_service: aws, bucket: penstock, communications_timeout: 8 sec}
    routes: {success: delete_s3}
  delete_s3:
    type: DeleteS3Object
    properties: {endpoint_override_url: "#{s3}", region: us-east-1, aws_credentials_provider_service: aws, bucket: penstock, communications_timeout: 8 sec}
    routes: {success: name_objects}
  name_objects: {type: UpdateAttribute, properties: {attributes: {filename: "${UUID()}"}}, routes: {success: write_objects}}
  write_objects: {type: PutFile, properties: {directory: out/objects}}
