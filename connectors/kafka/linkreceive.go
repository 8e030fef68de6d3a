package kafka

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
)

// takeover is how long a silent node keeps its share of a link.
const takeover = 8 * time.Second

// receiver is ConsumeKafka's consumer with another way to make FlowFiles.
type receiver struct {
	*consumer
	link    link
	ensured bool
	buffer  *bufio.Reader
}

// Receiver implements component.Carrier.
func (c *connection) Receiver(l component.Link) component.Processor {
	own := *c
	own.sessionTimeout = min(c.sessionTimeout, takeover)
	r := &receiver{link: c.link(l), buffer: bufio.NewReader(nil), consumer: &consumer{
		connection: &own, group: l.Name, maxBytes: 16 << 20,
		subscription: client.Subscription{Topics: []string{l.Name}, Reset: client.Earliest, Prompt: true, Reading: client.Reading{MinBytes: 1, Wait: idleWait}},
	}}
	r.strategy, r.make = perMessage, r.unpack
	return r
}

func (r *receiver) Process(ctx context.Context, s component.Session) error {
	if !r.ensured {
		if err := r.link.cluster.Ensure(ctx, r.link.Name, r.link.Partitions); err != nil {
			return component.Outage(err)
		}
		r.ensured = true
	}
	return r.consumer.Process(ctx, s)
}

func (r *receiver) Stop() {
	r.consumer.Stop()
	r.link.cluster.Close()
}

func (r *receiver) unpack(ctx context.Context, s component.Session, lease *client.Lease, count int, room int64) error {
	arrived := component.Event{Kind: component.EventClone, Detail: "received from " + r.connection.uri(r.link.Name)}
	// The lease counts only the bytes of messages, so FlowFiles are read one by one.
	for ; count > 0 && room > 0 && !lease.Empty(); count-- {
		if err := lease.Read(1, room, func(source *client.Source, m *client.Message) error {
			sent, err := r.read(ctx, s, source, m.Value)
			if component.IsOutage(err) || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			} else if err != nil {
				f, cause := s.CreateAt(source.Stream, uint64(m.Offset)), err
				f.Attributes = f.Attributes.With(sent.Attributes.All())
				f.Content, err = component.Store(s, m.Value)
				s.Fail(f, fmt.Errorf("%s, offset %d, is parked as it came, and can only be looked at or dropped: %w", source.Partition, m.Offset, cause))
				return err
			}
			// The identity follows from the sender's, so that a destination knows a FlowFile that crossed twice.
			f := s.CreateAt(strconv.FormatUint(sent.ID.Origin, 16), sent.ID.Serial)
			f.Attributes, f.Content, f.Born = sent.Attributes, sent.Content, sent.Born
			f.Event, f.Event.Related = arrived, sent.ID
			room -= f.Content.Size
			s.Transfer(f, component.Success)
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func (r *receiver) read(ctx context.Context, s component.Session, source *client.Source, message []byte) (component.FlowFile, error) {
	switch {
	case len(message) > 0 && message[0] == wholeFlowFile:
		r.buffer.Reset(bytes.NewReader(message[1:]))
	case len(message) > 17 && message[0] == inPieces:
		r.buffer.Reset(&pieces{ctx: ctx, cluster: r.link.cluster, key: message[17:], cursor: client.Cursor{
			Partition: client.Partition{Topic: r.link.pieces(), Index: source.Index},
			Offset:    int64(binary.BigEndian.Uint64(message[1:])), End: int64(binary.BigEndian.Uint64(message[9:])),
		}})
	default:
		return component.FlowFile{}, errUnreadable
	}
	return readFlowFile(s, r.buffer)
}

// pieces reads the messages that have a key, among those of other senders.
type pieces struct {
	ctx     context.Context
	cluster *client.Cluster
	cursor  client.Cursor
	key     []byte
	leader  string
	fetched bytes.Buffer
}

func (p *pieces) Read(into []byte) (int, error) {
	for p.fetched.Len() == 0 {
		if p.cursor.Offset >= p.cursor.End {
			return 0, io.EOF
		}
		if err := p.cluster.Persist(p.ctx, p.fetch); errors.Is(err, kafkago.OffsetOutOfRange) {
			return 0, fmt.Errorf("its content has been deleted from the topic %s", p.cursor.Topic)
		} else if err != nil {
			return 0, component.Outage(err)
		}
	}
	return p.fetched.Read(into)
}

func (p *pieces) fetch() error {
	if p.leader == "" {
		metadata, err := p.cluster.Metadata(p.ctx, []string{p.cursor.Topic}, false)
		if err == nil {
			p.leader, err = metadata.Leader(p.cursor.Partition)
		}
		if err != nil {
			return err
		}
		p.cursor.TopicID = metadata.Topics[p.cursor.Topic].ID
	}
	err := p.cluster.Fetch(p.ctx, p.leader, client.Reading{MinBytes: 1, Wait: idleWait}, []*client.Cursor{&p.cursor}, func(_ *client.Cursor, batches []client.Batch, _ int) error {
		var m client.Message
		for _, batch := range batches {
			for batch.Read(&m) {
				if bytes.Equal(m.Key, p.key) {
					p.fetched.Write(m.Value)
				}
			}
		}
		return nil
	})
	if err != nil {
		p.leader = ""
	}
	return err
}
