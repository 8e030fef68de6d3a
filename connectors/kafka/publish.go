package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
	"penstock/records/recordio"
)

// Publish declares PublishKafka.
var Publish = &component.Spec{
	Type:       "PublishKafka",
	NiFi:       origins["PublishKafka"],
	Summary:    "Sends each FlowFile to Kafka as one message, or as one for each piece or record.",
	Tags:       []string{"kafka", "destination", "publish", "record"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		"At least once: a FlowFile goes on only when all replicas in sync have its messages. The producer is idempotent, so a lost reply or a broker's restart repeats nothing; " +
			"if Penstock is killed between the write and its commit, the next run sends that step again. With one task, order within a partition holds. There are no transactions.",
		"The key, headers, timestamp and tombstone that ConsumeKafka found are kept unless a property here replaces them. See [Kafka](../kafka.md).",
		"A FlowFile is checked to its end before any of it is sent. A topic that is missing, or hidden from the user, is an outage, unless its name comes from an expression. One that the user may not write always is.",
	},
	Properties: []component.Property{
		connectionProperty,
		{Key: "topic_name", OlderKeys: []string{"topic"}, Kind: component.Expression, Required: true, Help: "The topic. It is created if the cluster does that."},
		{Key: "kafka_key", Kind: component.Expression, Help: "The key; empty text is no key. If not set, the attribute `kafka.key`."},
		{
			Key: "kafka_key_attribute_encoding", OlderKeys: []string{"key-attribute-encoding"}, Kind: component.Choice, Default: asText,
			Choices: []string{asText + "|UTF-8 Encoded", asHex + "|Hex Encoded"}, Help: "How that key is written.",
		},
		{
			Key: "flowfile_attribute_header_pattern", OlderKeys: []string{"attribute-name-regex"}, Kind: component.Regexp,
			Help: "Attributes with such names become headers, in place of those of the same name in `kafka.headers`.",
		},
		{Key: "message_demarcator", Kind: component.Text, Help: `Cuts the content into messages, as "\n" does into lines. Empty pieces are left out.`},
		optional(recordio.ReaderProperty, "Reads the content, so that each record is a message."),
		optional(recordio.WriterProperty, "Writes each record."),
		{Key: "message_key_field", Kind: component.Text, Help: "The field of each record that is its key, as text. A null is no key."},
		{
			Key: "partitioner_class", Kind: component.Choice, Default: byDefault,
			Choices: []string{
				byDefault + "|DefaultPartitioner|org.apache.kafka.clients.producer.internals.DefaultPartitioner",
				inTurn + "|RoundRobinPartitioner|org.apache.kafka.clients.producer.RoundRobinPartitioner",
				byExpression + "|Expression Language Partitioner|org.apache.nifi.processors.kafka.pubsub.Partitioners.ExpressionLanguagePartitioner",
			},
			Help: "`default` hashes a key as Java's client does; a message without one goes by `kafka.partition`, so that its order holds, or else to any partition. `expression` goes by `partition`, as `default` does where that is set.",
		},
		{Key: "partition", Kind: component.Expression, Help: "The partition's number, taken modulo how many the topic has."},
		{Key: "compression_type", Kind: component.Choice, Default: "none", Choices: []string{"none", "gzip", "snappy", "lz4", "zstd"}, Help: "How batches are compressed."},
		{Key: "max_request_size", Kind: component.Size, Default: "1 MB", Help: "The largest message, with its key and headers, before compression. It can be up to 128 MB."},
		{
			Key: "acks", OlderKeys: []string{"Delivery Guarantee"}, Kind: component.Choice, Default: "all",
			Choices: []string{"all|-1|Guarantee Replicated Delivery"}, Help: "NiFi's weaker choices are refused, as they can lose data.",
		},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles whose messages are all in Kafka."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that cannot be read, or with a message that is too large or that a broker rejects. The cause says if others of their messages were sent."},
	},
	Writes:       []component.WrittenAttribute{{Name: attrSent, Help: "The number of messages."}},
	NewProcessor: newPublisher,
}

type publisher struct {
	producer *client.Producer
	addresser
	cutter

	// jobs are those of the latest step. If that is undone they are interrupted, so
	// that their messages, which are sent or in the outbox, are not added again.
	jobs        []job
	interrupted map[jobKey]*job
	// holding spares packWhole a closure for each FlowFile.
	holding struct {
		job  *job
		to   *envelope
		size int
		add  func(*client.Message) error
	}
}

// job is the sending of one FlowFile.
type job struct {
	jobKey
	client.Parcel
	event    component.Event
	complete bool
}

type jobKey struct {
	id    component.ID
	claim component.Claim
}

func newPublisher(config *component.Config) (component.Processor, error) {
	c, maxSize := connectionOf(config), config.Size("max_request_size")
	if maxSize < 1 || maxSize > client.MaxBatchSize/2 {
		return nil, component.Invalid("max_request_size", "must be between 1 B and %d MB", client.MaxBatchSize/2>>20)
	}
	p := &publisher{
		interrupted: map[jobKey]*job{},
		producer:    &client.Producer{Cluster: client.New(c.Config), MaxSize: int(maxSize), AckWait: c.ackWait},
	}
	if err := p.producer.Compression.UnmarshalText([]byte(config.Text("compression_type"))); err != nil {
		return nil, err
	}
	if err := p.addresser.configure(config, p.producer); err != nil {
		return nil, err
	}
	return p, p.cutter.configure(config, p.producer)
}

func (p *publisher) Stop() { p.producer.Cluster.Close() }

func (p *publisher) Reset() {
	for i := range p.jobs {
		if j := &p.jobs[i]; j.Added > 0 {
			p.interrupted[j.jobKey] = j
		}
	}
	p.jobs = nil
}

var sentOne = []component.Attribute{{Name: attrSent, Value: "1"}}

// grace lets the step that is under way finish when Penstock is stopped, as the next run would repeat it.
const grace = 5 * time.Second

func withGrace(running context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(running))
	forget := context.AfterFunc(running, func() {
		client.Sleep(ctx, grace)
		cancel()
	})
	return ctx, func() { forget(); cancel() }
}

func (p *publisher) Process(running context.Context, s component.Session) error {
	ctx, cancel := withGrace(running)
	defer cancel()
	return p.step(ctx, s)
}

func (p *publisher) step(ctx context.Context, s component.Session) error {
	if len(p.interrupted) > 0 {
		for i := range p.jobs { // of a step that was committed
			delete(p.interrupted, p.jobs[i].jobKey)
		}
	}
	p.jobs = p.jobs[:0]
	files := s.Take(stepSize)
	if len(files) == 0 {
		return nil
	}
	if p.producer.Pending() { // what an outage left behind
		if err := p.flush(ctx, s); err != nil {
			return err
		}
	}
	p.beginStep()
	if cap(p.jobs) < len(files) {
		p.jobs = make([]job, 0, len(files)) // the outbox points into it
	}
	for _, f := range files {
		j := job{jobKey: jobKey{f.ID, f.Content.Claim}}
		if earlier := p.interrupted[j.jobKey]; earlier != nil {
			j = *earlier
		}
		p.jobs = append(p.jobs, j)
		if err := p.pack(ctx, s, f, &p.jobs[len(p.jobs)-1]); err != nil {
			return err
		}
	}
	if err := p.flush(ctx, s); err != nil {
		return err
	}
	var arena component.Arena
	for i, f := range files {
		switch j := &p.jobs[i]; {
		case j.Rejected != nil && j.Delivered > 0:
			s.Fail(f, fmt.Errorf("%w; %d other messages of the FlowFile were sent", j.Rejected, j.Delivered))
		case j.Rejected != nil:
			s.Fail(f, j.Rejected)
		default:
			if f.Event = j.event; j.Delivered == 1 {
				f.Attributes = arena.With(f.Attributes, sentOne)
			} else {
				f.Set(attrSent, strconv.Itoa(j.Delivered))
			}
			s.Transfer(f, component.Success)
		}
	}
	return nil
}

func (p *publisher) flush(ctx context.Context, s component.Session) error {
	if err := s.Sync(nil); err != nil {
		return component.Outage(err)
	}
	if err := p.producer.Flush(ctx); err != nil {
		return component.Outage(err)
	}
	return nil
}

// heldBack is how much of a FlowFile's messages is kept in memory until the last of them is known to be good.
const heldBack = 16 << 20

var errTooMuch = errors.New("too much to hold back")

// pack puts a FlowFile's messages in the outbox, or rejects the job. It returns only errors that undo the step.
func (p *publisher) pack(ctx context.Context, s component.Session, f *component.FlowFile, j *job) error {
	if j.complete || j.Rejected != nil {
		return nil
	}
	if p.producer.Full() {
		if err := p.flush(ctx, s); err != nil {
			return err
		}
	}
	to, err := p.address(ctx, f)
	if err == nil {
		j.event, err = to.event, errTooMuch
		if j.Added == 0 && f.Content.Size <= heldBack {
			err = p.packWhole(ctx, s, f, j, to)
		}
		if errors.Is(err, errTooMuch) {
			err = p.stream(ctx, s, f, j, to)
		}
	}
	if err != nil && component.IsOutage(err) || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	if j.complete = true; err != nil {
		j.Rejected = err
	}
	return nil
}

func (p *publisher) packWhole(ctx context.Context, s component.Session, f *component.FlowFile, j *job, to *envelope) error {
	h := &p.holding
	if h.job, h.to, h.size = j, to, 0; h.add == nil {
		h.add = func(m *client.Message) error {
			if h.size += client.Cost(m); h.size > heldBack {
				return errTooMuch
			}
			p.producer.Add(&h.job.Parcel, h.to.topic, p.partitionFor(h.to, m.Key), m)
			return nil
		}
	}
	err := p.cut(ctx, s, f, to.Message, h.add)
	if err != nil {
		p.producer.Withdraw(&j.Parcel)
	}
	return err
}

// stream reads the content twice: to check it, and to send the messages that no earlier step has added.
func (p *publisher) stream(ctx context.Context, s component.Session, f *component.FlowFile, j *job, to *envelope) error {
	skip := j.Added
	if skip == 0 {
		if err := p.cut(ctx, s, f, to.Message, func(*client.Message) error { return ctx.Err() }); err != nil {
			return err
		}
	}
	return p.cut(ctx, s, f, to.Message, func(m *client.Message) error {
		if skip--; skip >= 0 {
			return nil
		}
		if p.producer.Add(&j.Parcel, to.topic, p.partitionFor(to, m.Key), m); p.producer.Full() {
			if err := p.flush(ctx, s); err != nil {
				return err
			}
		}
		return j.Rejected
	})
}
