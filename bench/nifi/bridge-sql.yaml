# Wrapper records keep keys and headers with up to 10,000 messages in a FlowFile.
services:
  kafka: {type: Kafka3ConnectionService, properties: {bootstrap.servers: "#{broker}", ack.wait.time: 60 sec}}
processors:
  consume:
    type: ConsumeKafka
    properties:
      Kafka Connection Service: kafka
      Group ID: "#{to}"
      Topics: "#{from}"
      auto.offset.reset: earliest
      Processing Strategy: RECORD
      Output Strategy: USE_WRAPPER
      Key Format: string
      Record Reader: value
      Record Writer: lines
    routes: {success: filter}
  filter:
    type: QueryRecord
    tasks: #{cores}
    properties:
      record-reader: wrapper
      record-writer: lines
      france: select * from FLOWFILE where RPATH_STRING("value", '/Country') = 'France' and RPATH_INT("value", '/Units') > 1
    routes: {france: publish}
  publish:
    type: PublishKafka
    tasks: #{cores}
    properties:
      Kafka Connection Service: kafka
      Topic Name: "#{to}"
      Transactions Enabled: "false"
      Publish Strategy: USE_WRAPPER
      Record Reader: wrapper
      Record Writer: lines
