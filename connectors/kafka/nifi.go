package kafka

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"ConsumeKafka": origin.Of("kafka.processors.ConsumeKafka", "nifi-kafka-nar",
		origin.Implies("record_reader", "processing_strategy", "record"), origin.Implies("message_demarcator", "processing_strategy", "demarcator"),
		plainHeaders, origin.Fixed("Commit Offsets", "true"), origin.Fixed("Output Strategy", "USE_VALUE"),
		origin.Tuning("Key Format", "Key Record Reader", "Schema Conflict Resolution"), origin.Default("auto_offset_reset", "latest"),
		origin.Default("processing_strategy", "flow_file"), origin.UsedIf("message_demarcator", "processing_strategy", "demarcator"),
		origin.UsedIf("record_reader|record_writer", "processing_strategy", "record"),
		origin.Differs("A message with no record goes to parse failure, and records of differing schemas share a FlowFile."),
		origin.Spelt("processing_strategy", "FLOW_FILE", "DEMARCATOR", "RECORD"),
	),
	"Kafka3ConnectionService": origin.Of("kafka.service.Kafka3ConnectionService", "nifi-kafka-3-service-nar",
		origin.Tuning("client.id", "linger.ms", "batch.size", "buffer.memory", "retries", "fetch.max.bytes", "max.partition.fetch.bytes", "max.poll.interval.ms", "heartbeat.interval.ms", "request.timeout.ms", "enable.idempotence"),
		origin.Fixed("interceptor.classes", "com.hortonworks.smm.kafka.monitoring.interceptors.MonitoringProducerInterceptor", "com.hortonworks.smm.kafka.monitoring.interceptors.MonitoringConsumerInterceptor"),
		origin.Fixed("sasl.token.auth", "false"), origin.Fixed("AWS Role Source", "DEFAULT_PROFILE"), origin.Fixed("sasl.kerberos.service.name"),
		origin.Fixed("kerberos-user-service"), origin.Default("security_protocol", "SSL"),
		origin.Implies("sasl_username", "security_protocol", "SASL_SSL"), origin.Implies("ssl_context_service", "security_protocol", "SSL"), origin.Implies("", "security_protocol", "PLAINTEXT"),
		origin.Default("sasl_mechanism", "GSSAPI"),
		origin.UsedIf("sasl_mechanism", "security_protocol", "SASL_SSL", "SASL_PLAINTEXT"),
		origin.UsedIf("sasl.kerberos.service.name|kerberos-user-service", "sasl_mechanism", "GSSAPI"),
		origin.UsedIf("sasl_username", "sasl_mechanism", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"),
		origin.Password("sasl_password", "sasl_username"), origin.UsedIf("ssl_context_service", "security_protocol", "SSL", "SASL_SSL"),
		origin.Own("session_timeout_ms"),
	),
	"PublishKafka": origin.Of("kafka.processors.PublishKafka", "nifi-kafka-nar",
		plainHeaders, origin.Fixed("Failure Strategy", "Route to Failure"), origin.Fixed("Publish Strategy", "USE_VALUE"),
		origin.Fixed("Record Metadata Strategy", "FROM_PROPERTIES", "Use Configured Values"),
		origin.Tuning("Record Key Writer", "Transactional ID Prefix", "Transactions Enabled|use-transactions"), origin.Yields("acks", "0", "1"),
		origin.UsedIf("message_key_field", "record_reader"), origin.UnusedIf("message_demarcator", "record_reader"),
		origin.UnusedIf("kafka_key", "message_key_field"),
		origin.Differs("Delivery is idempotent and waits for all replicas, but uses no transaction. While the brokers are down, FlowFiles stay queued."),
		origin.Named("compression_type", "compression.type"), origin.Spelt("acks", "all", "1"), origin.Named("partition", "partition"),
		origin.Spelt("partitioner_class", "org.apache.kafka.clients.producer.RoundRobinPartitioner", "org.apache.kafka.clients.producer.internals.DefaultPartitioner", "org.apache.nifi.processors.kafka.pubsub.Partitioners.ExpressionLanguagePartitioner"),
	),
}

var plainHeaders = origin.Fixed("Header Encoding|message-header-encoding", "UTF-8")
