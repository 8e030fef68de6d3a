package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
	"penstock/connectors/tlscontext"
)

const role = "Kafka connection"

var connectionProperty = component.Property{
	Key: "kafka_connection_service", Kind: component.Service, Role: role, Required: true, Help: "The cluster.",
}

// Connection declares Kafka3ConnectionService.
var Connection = &component.Spec{
	Type:     "Kafka3ConnectionService",
	NiFi:     origins["Kafka3ConnectionService"],
	Summary:  "Says how to reach a Kafka cluster.",
	Tags:     []string{"kafka", "connection"},
	Provides: role,
	Notes: []string{
		"It is tested with Kafka 4.4. The protocol versions of Kafka 1.0 and later are spoken, but older brokers are untested. Kerberos, OAuth and AWS IAM are not supported.",
	},
	Properties: []component.Property{
		{Key: "bootstrap_servers", Kind: component.Text, Required: true, Check: checkServers, Help: "Some of the brokers, as `host:port`, with commas between them."},
		{
			Key: "security_protocol", Kind: component.Choice, Choices: []string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"},
			Help: "If not set: `SASL_SSL` with a `sasl_username`, else `SSL` with an `ssl_context_service`, else `PLAINTEXT`.",
		},
		{Key: "sasl_mechanism", Kind: component.Choice, Choices: []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}, Help: "How to log in."},
		{Key: "sasl_username", Kind: component.Text, Help: "The user."},
		{Key: "sasl_password", Kind: component.Text, Sensitive: true, Help: "The user's password."},
		tlscontext.Property,
		{
			Key: "isolation_level", OlderKeys: []string{"Transaction Isolation Level"}, Kind: component.Choice, Default: "read_committed",
			Choices: []string{"read_committed", "read_uncommitted"}, Help: "`read_committed` leaves out aborted transactions, and waits for open ones.",
		},
		{Key: "max_poll_records", Kind: component.Count, Default: "10000", Help: "The most messages that ConsumeKafka takes in one step, and so puts in one FlowFile."},
		{
			Key: "session_timeout_ms", Kind: component.Duration, Default: "45 sec",
			Help: "How long a group waits for a silent consumer before it gives its partitions to others.",
		},
		{Key: "default_api_timeout_ms", OlderKeys: []string{"Client Timeout"}, Kind: component.Duration, Default: "60 sec", Help: "How long a broker may take to answer."},
		{
			Key: "max_block_ms", OlderKeys: []string{"Max Metadata Wait Time"}, Kind: component.Duration, Default: "5 sec",
			Help: "How long to wait for a leader to be elected or a topic to be created, before that counts as an outage.",
		},
		{Key: "ack_wait_time", OlderKeys: []string{"Acknowledgment Wait Time"}, Kind: component.Duration, Default: "5 sec", Help: "How long a leader waits for its replicas, before the write is tried again."},
	},
	NewService: newConnection,
}

type connection struct {
	client.Config
	committedOnly           bool
	maxPoll                 int
	sessionTimeout, ackWait time.Duration
}

func connectionOf(config *component.Config) *connection {
	return config.Service(connectionProperty.Key).(*connection)
}

// uri names a topic in provenance.
func (c *connection) uri(topic string) string { return "kafka://" + c.Bootstrap[0] + "/" + topic }

func splitList(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

func checkServers(list string) error {
	servers := splitList(list)
	if len(servers) == 0 {
		return errors.New("names no broker")
	}
	for i, server := range servers {
		host, port, _ := net.SplitHostPort(server)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.ContainsAny(host, "/@") {
			return fmt.Errorf("broker %d is not a host and port, such as localhost:9092", i+1)
		}
	}
	return nil
}

func newConnection(config *component.Config) (any, error) {
	for _, key := range []string{"session_timeout_ms", "default_api_timeout_ms", "ack_wait_time"} {
		if d := config.Duration(key); d < time.Millisecond || d > 24*time.Hour {
			return nil, component.Invalid(key, "must be between 1 millis and 1 day")
		}
	}
	c := &connection{
		Config: client.Config{
			Bootstrap: splitList(config.Text("bootstrap_servers")), TLS: tlscontext.From(config).Client(),
			Timeout: config.Duration("default_api_timeout_ms"), Patience: config.Duration("max_block_ms"),
		},
		committedOnly: config.Text("isolation_level") == "read_committed", maxPoll: config.Count("max_poll_records"),
		sessionTimeout: config.Duration("session_timeout_ms"), ackWait: config.Duration("ack_wait_time"),
	}
	protocol, user := config.Text("security_protocol"), config.Text("sasl_username")
	logsIn, encrypts := strings.HasPrefix(protocol, "SASL"), strings.HasSuffix(protocol, "SSL")
	if protocol == "" {
		logsIn, encrypts = user != "", user != "" || c.TLS != nil
	}
	switch {
	case !encrypts && c.TLS != nil:
		return nil, component.Invalid("security_protocol", "%s has no TLS; choose SSL or SASL_SSL, or remove ssl_context_service", protocol)
	case !logsIn && (user != "" || config.Text("sasl_password") != ""):
		return nil, component.Invalid("security_protocol", "to log in, set sasl_username and choose SASL_SSL or SASL_PLAINTEXT")
	case encrypts && c.TLS == nil:
		c.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	var err error
	if logsIn {
		c.SASL, err = newMechanism(config)
	}
	return c, err
}

func newMechanism(config *component.Config) (sasl.Mechanism, error) {
	for _, key := range []string{"sasl_mechanism", "sasl_username", "sasl_password"} {
		if config.Text(key) == "" {
			return nil, component.Invalid(key, "is required for SASL")
		}
	}
	user, password, algorithm := config.Text("sasl_username"), config.Text("sasl_password"), scram.SHA512
	switch config.Text("sasl_mechanism") {
	case "PLAIN":
		return plain.Mechanism{Username: user, Password: password}, nil
	case "SCRAM-SHA-256":
		algorithm = scram.SHA256
	}
	mechanism, err := scram.Mechanism(algorithm, user, password)
	if err != nil { // which quotes the password
		return nil, component.Invalid("sasl_password", "it or sasl_username has a character that SCRAM does not allow")
	}
	return mechanism, nil
}
