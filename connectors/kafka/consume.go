package kafka

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
	"penstock/internal/lang/pattern"
	"penstock/records/recordio"
)

const parseFailure = "parse failure"

// Consume declares ConsumeKafka.
var Consume = &component.Spec{
	Type:      "ConsumeKafka",
	NiFi:      origins["ConsumeKafka"],
	Summary:   "Reads Kafka topics as a member of a consumer group.",
	Tags:      []string{"kafka", "source", "consume", "record"},
	Source:    true,
	External:  true,
	RunsAhead: true,
	Notes: []string{
		"Offsets are stored with the FlowFiles, and committed to the group after both are fsynced. So each message is taken once, in the order of its partition, across crashes, broker restarts and orderly rebalances. " +
			"If the group gives a partition to another member while this one is dead or cut off, that member takes the last uncommitted messages again.",
		"With `--once` it reads up to the offsets that the partitions have at the start. Offsets that were deleted before they were read are reported. " +
			"See [Kafka](../kafka.md) for the three strategies, headers and replays.",
	},
	Properties: []component.Property{
		connectionProperty,
		{Key: "group_id", Kind: component.Text, Required: true, Help: "The consumer group."},
		{Key: "topics", OlderKeys: []string{"topic"}, Kind: component.Text, Required: true, Help: "Names with commas between them, or a regular expression for the whole name."},
		{
			Key: "topic_format", OlderKeys: []string{"topic_type"}, Kind: component.Choice, Default: "names", Choices: []string{"names", "pattern"},
			Help: "What `topics` is. New topics and partitions are found within 5 seconds, and read from their start.",
		},
		{
			Key: "auto_offset_reset", Kind: component.Choice, Default: client.Earliest, Choices: []string{client.Earliest, client.Latest, client.Nowhere},
			Help: "Where a new group starts. With `none`, a missing or deleted offset is an outage.",
		},
		{
			Key: "processing_strategy", Kind: component.Choice, Choices: []string{perMessage, demarcated, asRecords},
			Help: "A FlowFile for each message, or for many, joined by `message_demarcator` or written as records. If not set, those properties decide.",
		},
		{Key: "message_demarcator", Kind: component.Text, Help: `What stands between messages, such as "\n".`},
		optional(recordio.ReaderProperty, "The service that reads each message."),
		optional(recordio.WriterProperty, "The service that writes the FlowFiles."),
		{Key: "separate_by_key", Kind: component.Bool, Default: "false", Help: "Put only messages with the same key together. Order then holds for each key."},
		{Key: "max_uncommitted_time", Kind: component.Duration, Default: "100 millis", Help: "How long a broker may gather messages that will share a FlowFile."},
		{Key: "max_uncommitted_size", Kind: component.Size, Default: "16 MB", Help: "A step takes no further message once it has this much."},
		{
			Key: "key_attribute_encoding", Kind: component.Choice, Default: asText,
			Choices: []string{asText + "|UTF-8 Encoded", asHex + "|Hex Encoded", "do-not-add|Do Not Add Key as Attribute"},
			Help:    "How `kafka.key` is written. `utf-8` keeps the bytes as they are, even if they are no text.",
		},
		{
			Key: "header_name_pattern", OlderKeys: []string{"header-name-regex"}, Kind: component.Regexp,
			Help: "Headers with such names also become attributes of their own, unless that name is `uuid` or starts with `kafka.`.",
		},
		{Key: "header_name_prefix", Kind: component.Text, Help: "Goes before the names of those attributes."},
		{Key: "header_format", Kind: component.Choice, Default: "string", Choices: []string{"string", asHex + "|Hex Encoded"}, Help: "How their values are written."},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "The messages. A tombstone is an empty FlowFile of its own, under every strategy."},
		{Name: parseFailure, Unrouted: component.Parks, Help: "A message, unchanged, that cannot be read, holds no record or cannot be written, with the cause in `error.message`."},
	},
	Writes: append([]component.WrittenAttribute{
		{Name: attrTopic, Help: "The topic."},
		{Name: attrPartition, Help: "The partition."},
		{Name: attrOffset, Help: "The offset of the first message."},
		{Name: attrMaxOffset, Help: "The offset of the last message, where many may share a FlowFile."},
		{Name: attrCount, Help: "The number of messages, where many may share a FlowFile."},
		{Name: attrTimestamp, Help: "The earliest timestamp, in Unix milliseconds."},
		{Name: attrKey, Help: "The key, if all messages in the FlowFile have the same."},
		{Name: attrHeaders, Help: "All headers, as `name=value&name=value` with percent escapes, if all messages have the same."},
		{Name: attrTombstone, Help: "`true` if the value is null, which differs from empty."},
	}, recordio.Written...),
	NewProcessor: newConsumer,
}

type consumer struct {
	*connection
	intake
	group        string
	subscription client.Subscription
	maxBytes     int64
	// make turns messages into FlowFiles, up to a count and a size.
	make func(context.Context, component.Session, *client.Lease, int, int64) error

	env     component.Env
	running *client.Consumer
	// lease is that of the last step, unless it was undone.
	lease *client.Lease
}

// idleWait is how long a broker keeps a fetch for which it has nothing.
const idleWait = 500 * time.Millisecond

func newConsumer(config *component.Config) (component.Processor, error) {
	c := &consumer{connection: connectionOf(config), group: config.Text("group_id"), maxBytes: max(1, config.Size("max_uncommitted_size"))}
	c.make = c.take
	c.subscription = client.Subscription{
		Reset: config.Text("auto_offset_reset"), Reading: client.Reading{Committed: c.committedOnly, MinBytes: 1, Wait: idleWait},
	}
	if topics := config.Text("topics"); config.Text("topic_format") == "pattern" {
		compiled, err := pattern.Compile(topics)
		if err != nil {
			return nil, component.Invalid("topics", "%w", err)
		}
		c.subscription.Matches = newNameFilter(compiled).matches
	} else if c.subscription.Topics = splitList(topics); len(c.subscription.Topics) == 0 {
		return nil, component.Invalid("topics", "names no topic")
	}
	for _, topic := range c.subscription.Topics {
		if err := checkTopic(topic); err != nil {
			return nil, component.Invalid("topics", "%w; for a regular expression, set topic_format to pattern", err)
		}
	}
	if err := c.configure(config); err != nil {
		return nil, err
	}
	if wait := config.Duration("max_uncommitted_time"); c.strategy != perMessage && wait > 0 {
		c.subscription.Reading.MinBytes = int32(min(c.maxBytes, client.PartitionBytes/2))
		c.subscription.Reading.Wait = min(max(wait, 10*time.Millisecond), math.MaxInt32*time.Millisecond)
	}
	return c, nil
}

func (c *consumer) Start(env component.Env) error {
	c.env, c.subscription.Once, c.subscription.Wake = env, env.Once, env.Wake
	if env.Once {
		c.subscription.Reading.MinBytes = 1
	}
	return nil
}

func (c *consumer) Stop() {
	if c.running == nil {
		return
	}
	if err := c.running.Close(); err != nil {
		c.env.Log.Warn("could not take leave of the group; the offsets are in the data directory", "error", err)
	}
}

// The keys of the state.
const (
	positionPrefix = "offset/"
	memberKey      = "member"
)

func (c *consumer) subscribe(s component.Session) {
	kept := map[string]client.Position{}
	s.EachState(func(key string, value []byte) {
		if key, isPosition := strings.CutPrefix(key, positionPrefix); isPosition {
			digits, note, _ := strings.Cut(string(value), " ")
			if offset, err := strconv.ParseInt(digits, 10, 64); err == nil {
				kept[key] = client.Position{Offset: offset, Note: note}
			}
		}
	})
	c.running = client.Consume(&client.Member{
		Cluster: client.New(c.Config), Group: c.group, SessionTimeout: c.sessionTimeout, Predecessor: string(s.State(memberKey)),
	}, c.subscription, kept)
}

func (c *consumer) Process(ctx context.Context, s component.Session) error {
	if c.running == nil {
		c.subscribe(s)
	}
	if c.lease != nil {
		c.lease.Pass()
		c.lease = nil
	}
	lease, err := c.running.Lease(ctx, c.env.Once)
	if err != nil {
		return err
	}
	c.lease = lease
	for _, problem := range lease.Problems {
		s.Report(problem)
	}
	switch {
	case lease.MemberID != "":
		s.SetState(memberKey, []byte(lease.MemberID))
	case lease.Empty() && lease.Outage != nil:
		return component.Outage(lease.Outage)
	case lease.Empty():
		if c.Reset(); lease.Early && c.env.Once {
			c.env.Wake() // by the next step the last is kept, so that one can wait
		}
		return nil
	case lease.Outage != nil && !c.env.Once:
		s.Report(lease.Outage) // other partitions go on
	}
	count, bytes := s.Room()
	if count = min(count, stepSize); c.strategy != perMessage {
		count = c.maxPoll
	}
	if err := c.make(ctx, s, lease, min(count, c.maxPoll), min(bytes, c.maxBytes)); err != nil {
		return err
	}
	for key, position := range lease.Reached {
		s.SetState(positionPrefix+key, fmt.Appendf(nil, "%d %s", position.Offset, position.Note))
	}
	s.OnDurable(lease.Keep)
	s.Pause(time.Nanosecond) // asks for the next step, even if this one only moved an offset
	return nil
}

// Reset leaves the messages of a step that was undone to the next.
func (c *consumer) Reset() {
	if c.lease != nil {
		c.lease.Release()
		c.lease = nil
	}
}
