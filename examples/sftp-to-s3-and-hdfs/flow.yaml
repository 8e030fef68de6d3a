# Totals each file of sales that arrives on an SFTP server, and stores the result in both S3 and HDFS.
name: sftp-to-s3-and-hdfs
parameters:
  sftp_host: 127.0.0.1
  sftp_port: 2222
  known_hosts: known_hosts
  sftp_password: {env: SFTP_PASSWORD}
  s3: http://127.0.0.1:8333
  s3_secret: {env: S3_SECRET}
  namenode: 127.0.0.1:8020
services:
  csv: {type: CSVReader}
  commas: {type: CSVRecordSetWriter}
processors:
  list:
    type: ListSFTP
    schedule: 10 sec
    properties:
      hostname: "#{sftp_host}"
      port: "#{sftp_port}"
      username: penstock
      password: "#{sftp_password}"
      host_key_file: "#{known_hosts}"
      file_filter_regex: .*\.csv
    routes: {success: fetch}
  fetch:
    type: FetchSFTP
    properties:
      hostname: "#{sftp_host}"
      port: "#{sftp_port}"
      username: penstock
      password: "#{sftp_password}"
      host_key_file: "#{known_hosts}"
      completion_strategy: Move File
      move_destination_directory: done
    routes: {success: total}
  total:
    type: QueryRecord
    properties:
      record_reader: csv
      record_writer: commas
      queries:
        totals: select Country, sum(Units) as Units from FLOWFILE group by Country order by Country
    routes: {totals: [s3, hdfs]}
  s3:
    type: PutS3Object
    properties:
      endpoint_override_url: "#{s3}"
      region: us-east-1
      access_key_id: penstock
      secret_access_key: "#{s3_secret}"
      bucket: penstock
      object_key: totals/${filename}
  hdfs:
    type: PutHDFS
    properties: {namenode_address: "#{namenode}", directory: /totals}
tests:
  totals the units of each country:
    input:
      fetch:
        - |
          ProductID,Units,Country
          725,2,Germany
          787,1,France
          788,3,France
    expect:
      s3/success: ["Country,Units\nFrance,4\nGermany,2\n"]
      hdfs/success: ["Country,Units\nFrance,4\nGermany,2\n"]
