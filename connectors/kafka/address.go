package kafka

import (
	"context"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
)

// The values of partitioner_class.
const (
	byDefault    = "default"
	inTurn       = "round_robin"
	byExpression = "expression"
)

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

func checkTopic(name string) error {
	if !topicName.MatchString(name) || len(name) > 249 || name == "." || name == ".." {
		return fmt.Errorf("%.100q is not a topic's name, which has 1 to 249 letters, digits, dots, hyphens and underscores", name)
	}
	return nil
}

// addresser finds out from a FlowFile's attributes where its messages go, and what goes with them.
type addresser struct {
	topic, key, partition *component.Template
	fixedTopic            bool
	hexKey, roundRobin    bool
	headerNames           *nameFilter
	uri                   func(topic string) string
	producer              *client.Producer

	// routes has the topics of this step, and fixed the one if there can be no other.
	routes   map[string]*route
	fixed    *route
	now      int64
	envelope envelope
	keyBytes []byte
	// numbers is as long as the largest topic, since kafka-go's partitioner wants a list.
	numbers []int
}

// route is a topic, or why it cannot be written.
type route struct {
	topic *client.Destination
	event component.Event
	// sticky takes this step's messages that may go to any partition, which makes for large batches.
	sticky int
	err    error
}

// envelope is what the messages of a FlowFile have in common.
type envelope struct {
	*route
	client.Message
	// stated is the partition for all messages, and keyless for those without a key. Either may be -1.
	stated, keyless int
}

func (a *addresser) configure(config *component.Config, producer *client.Producer) error {
	*a = addresser{
		topic: config.Template("topic_name"), key: config.Template("kafka_key"), partition: config.Template("partition"),
		hexKey: config.Text("kafka_key_attribute_encoding") == asHex, roundRobin: config.Text("partitioner_class") == inTurn,
		headerNames: newNameFilter(config.Pattern("flowfile_attribute_header_pattern")), uri: connectionOf(config).uri,
		producer: producer, routes: map[string]*route{}, keyBytes: []byte{},
	}
	var name string
	if name, a.fixedTopic = a.topic.Prefix(); a.fixedTopic {
		if err := checkTopic(name); err != nil {
			return component.Invalid("topic_name", "%w", err)
		}
	}
	producer.RejectMissing = !a.fixedTopic
	switch {
	case a.partition == nil && config.Text("partitioner_class") == byExpression:
		return component.Invalid("partition", "is required with the partitioner_class %s", byExpression)
	case a.partition != nil && a.roundRobin:
		return component.Invalid("partition", "cannot be used with the partitioner_class %s", inTurn)
	case a.key != nil && config.Has("message_key_field"):
		return component.Invalid("kafka_key", "cannot be used with message_key_field; remove one")
	}
	return nil
}

func (a *addresser) beginStep() {
	clear(a.routes)
	a.fixed, a.now = nil, time.Now().UnixMilli()
}

// address returns an envelope that is valid until the next call.
func (a *addresser) address(ctx context.Context, f *component.FlowFile) (e *envelope, err error) {
	e = &a.envelope
	*e = envelope{stated: -1, keyless: -1, Message: client.Message{Timestamp: a.now, Headers: client.Headers{Data: e.Headers.Data[:0]}}}
	if e.route, err = a.routeOf(ctx, f); err != nil {
		return nil, err
	}
	if e.Key, err = a.keyOf(f); err != nil {
		return nil, err
	}
	if err := a.addHeaders(f, &e.Headers); err != nil {
		return nil, err
	}
	// The timestamp of a bundle is that of only one of its messages.
	if text, known := f.Lookup(attrTimestamp); known {
		if count, bundled := f.Lookup(attrCount); !bundled || count == "1" {
			if e.Timestamp, err = strconv.ParseInt(text, 10, 64); err != nil || e.Timestamp < -1 {
				return nil, fmt.Errorf("%s is %.40q, not a number of milliseconds", attrTimestamp, text)
			}
		}
	}
	if a.partition != nil {
		text, err := a.partition.Render(f)
		if err != nil {
			return nil, fmt.Errorf("partition: %w", err)
		}
		if e.stated, err = strconv.Atoi(text); err != nil || e.stated < 0 {
			return nil, fmt.Errorf("partition is %.40q, not a partition's number", text)
		}
	} else if text, known := f.Lookup(attrPartition); known {
		if number, err := strconv.Atoi(text); err == nil {
			e.keyless = number
		}
	}
	return e, nil
}

func (a *addresser) routeOf(ctx context.Context, f *component.FlowFile) (*route, error) {
	if a.fixed != nil {
		return a.fixed, a.fixed.err
	}
	name, err := a.topic.Render(f)
	if err != nil {
		return nil, fmt.Errorf("topic_name: %w", err)
	}
	r := a.routes[name]
	if r == nil {
		if err := checkTopic(name); err != nil {
			return nil, fmt.Errorf("topic_name: %w", err)
		}
		name = strings.Clone(name)
		r = &route{event: component.Event{Kind: component.EventSend, Detail: a.uri(name)}}
		// One FlowFile's odd topic must not hold up all the others.
		if r.topic, r.err = a.producer.Destination(ctx, name); r.err != nil && (a.fixedTopic || !client.TopicRefused(r.err)) {
			r.err = component.Outage(r.err)
		} else if r.err == nil && !a.roundRobin {
			r.sticky = r.topic.Turn()
		}
		if a.routes[name] = r; a.fixedTopic {
			a.fixed = r
		}
	}
	return r, r.err
}

func (a *addresser) keyOf(f *component.FlowFile) (key []byte, err error) {
	text, present := f.Lookup(attrKey)
	if a.key != nil {
		if text, err = a.key.Render(f); err != nil {
			return nil, fmt.Errorf("kafka_key: %w", err)
		}
		present = text != ""
	}
	if !present {
		return nil, nil
	}
	if a.keyBytes = append(a.keyBytes[:0], text...); !a.hexKey {
		return a.keyBytes, nil
	}
	if key, err = hex.AppendDecode([]byte{}, a.keyBytes); err != nil {
		return nil, fmt.Errorf("the key %.40q is not hexadecimal, as kafka_key_attribute_encoding says", text)
	}
	return key, nil
}

func (a *addresser) addHeaders(f *component.FlowFile, headers *client.Headers) error {
	var chosen []component.Attribute
	if a.headerNames != nil {
		for _, attribute := range append(f.Attributes.All(), component.Attribute{Name: component.AttrUUID, Value: f.Get(component.AttrUUID)}) {
			if matched, err := a.headerNames.matches(attribute.Name); err != nil {
				return err
			} else if matched && attribute.Name != attrHeaders {
				chosen = append(chosen, attribute)
			}
		}
	}
	if err := parseHeaders(f.Get(attrHeaders), headers, func(name string) bool {
		return slices.ContainsFunc(chosen, func(a component.Attribute) bool { return a.Name == name })
	}); err != nil {
		return err
	}
	for _, attribute := range chosen {
		headers.Add(attribute.Name, []byte(attribute.Value))
	}
	return nil
}

func (a *addresser) partitionFor(e *envelope, key []byte) int {
	count := e.topic.Partitions()
	switch {
	case e.stated >= 0:
		return e.stated % count
	case a.roundRobin:
		return e.topic.Turn()
	case key != nil:
		for len(a.numbers) < count {
			a.numbers = append(a.numbers, len(a.numbers))
		}
		return kafka.Murmur2Balancer{}.Balance(kafka.Message{Key: key}, a.numbers[:count]...)
	case e.keyless >= 0:
		return e.keyless % count
	}
	return e.sticky % count
}
