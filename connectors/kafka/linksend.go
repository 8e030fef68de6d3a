package kafka

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/segmentio/kafka-go/compress"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
)

const (
	// lagAge is how long a sender goes by its own count of what waits, and lagPause its first rest when that is too much.
	lagAge       = time.Second
	lagPause     = 10 * time.Millisecond
	trimInterval = time.Minute
)

type sender struct {
	link
	connection *connection
	producer   *client.Producer
	topic      *client.Destination
	stride     int
	scratch    []byte

	waiting    int64
	measuredAt time.Time
	pause      time.Duration
	// sent tells the usual size of a FlowFile, since Kafka tells only their number.
	sent struct{ count, bytes int64 }

	stop     context.CancelFunc
	trimming sync.WaitGroup
}

// Sender implements component.Carrier.
func (c *connection) Sender(l component.Link) component.Processor {
	return &sender{link: c.link(l), connection: c}
}

func (p *sender) Start(env component.Env) error {
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.trimming.Go(func() {
		for client.Sleep(ctx, trimInterval) {
			if err := p.trim(ctx, time.Now()); err != nil && ctx.Err() == nil && !client.TopicRefused(err) {
				env.Log.Warn("what has been received could not be deleted from Kafka", "topic", p.Name, "error", err)
			}
		}
	})
	return nil
}

func (p *sender) Stop() {
	p.stop()
	p.trimming.Wait()
	p.cluster.Close()
}

// Reset forgets what was under way. Its FlowFiles are sent again, and arrive with the same identities.
func (p *sender) Reset() { p.producer = nil }

func (p *sender) Process(running context.Context, s component.Session) error {
	ctx, cancel := withGrace(running)
	defer cancel()
	room, err := p.room(running)
	if err != nil {
		return component.Outage(err)
	} else if room <= 0 {
		p.pause = min(max(2*p.pause, lagPause), lagAge)
		s.Pause(p.pause)
		return nil
	}
	p.pause = 0
	files := s.Take(int(min(room, stepSize)))
	if len(files) == 0 {
		return nil
	}
	if err := s.Sync(nil); err != nil {
		return component.Outage(err)
	}
	parcel := &client.Parcel{}
	for _, f := range files {
		if err := p.pack(ctx, s, f, parcel); err != nil {
			return err
		}
		p.waiting, p.sent.count, p.sent.bytes = p.waiting+1, p.sent.count+1, p.sent.bytes+f.Content.Size
	}
	if err := p.flush(ctx, parcel); err != nil {
		return err
	}
	sent := component.Event{Kind: component.EventSend, Detail: p.connection.uri(p.Name)}
	for _, f := range files {
		f.Event = sent
		s.Transfer(f, component.Success)
	}
	return nil
}

// room is how many FlowFiles may be sent before back pressure.
func (p *sender) room(ctx context.Context) (_ int64, err error) {
	if p.producer == nil {
		if err := p.cluster.Ensure(ctx, p.Name, p.Partitions); err != nil {
			return 0, err
		}
		p.producer = &client.Producer{Cluster: p.cluster, Compression: compress.Lz4, MaxSize: 1_000_000, AckWait: p.connection.ackWait}
	}
	if p.topic, err = p.producer.Destination(ctx, p.Name); err != nil {
		return 0, err
	}
	limit := p.Count
	if p.sent.bytes > 0 {
		limit = min(limit, max(1, p.Bytes/max(1, p.sent.bytes/p.sent.count)))
	}
	if p.waiting >= limit || time.Since(p.measuredAt) > lagAge {
		now, err := p.progress(ctx)
		if err != nil {
			return 0, err
		}
		p.waiting, p.measuredAt = now.waiting(), time.Now()
	}
	return limit - p.waiting, nil
}

func (p *sender) partition(f *component.FlowFile) int {
	count := p.topic.Partitions()
	switch p.Balance {
	case component.SingleNode:
		return 0
	case component.ByAttribute:
		return int(xxhash.Sum64String(f.Get(p.Attribute)) % uint64(count))
	}
	// A node reads a run of neighbouring partitions, so turns leap, by a stride that reaches them all.
	if p.stride == 0 {
		p.stride = count*3/8 + 1
		for new(big.Int).GCD(nil, nil, big.NewInt(int64(p.stride)), big.NewInt(int64(count))).Int64() != 1 {
			p.stride++
		}
	}
	return p.topic.Turn() * p.stride % count
}

func (p *sender) flush(ctx context.Context, parcel *client.Parcel) error {
	if err := errors.Join(p.producer.Flush(ctx), parcel.Rejected); err != nil {
		return component.Outage(err)
	}
	return nil
}

func (p *sender) pack(ctx context.Context, s component.Session, f *component.FlowFile, parcel *client.Parcel) (err error) {
	partition, message := p.partition(f), appendHead(append(p.scratch[:0], wholeFlowFile), f)
	if int64(len(message))+f.Content.Size > pieceSize {
		message, err = p.sendPieces(ctx, s, f, message[1:], partition)
	} else {
		var content []byte
		content, err = s.Bytes(f.Content)
		message = append(message, content...)
		p.scratch = message
	}
	if err != nil {
		return err
	}
	p.producer.Add(parcel, p.topic, partition, &client.Message{Timestamp: time.Now().UnixMilli(), Value: message})
	if p.producer.Full() || message[0] == inPieces {
		return p.flush(ctx, parcel)
	}
	return nil
}

// sendPieces returns the message that leads to them.
func (p *sender) sendPieces(ctx context.Context, s component.Session, f *component.FlowFile, head []byte, partition int) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, longestTransfer-time.Hour, fmt.Errorf("a FlowFile must cross within %s", longestTransfer-time.Hour))
	defer cancel()
	if err := p.cluster.Ensure(ctx, p.pieces(), p.topic.Partitions()); err != nil {
		return nil, component.Outage(err)
	}
	topic, err := p.producer.Destination(ctx, p.pieces())
	if err == nil && topic.Partitions() <= partition {
		err = fmt.Errorf("the topic %s needs as many partitions as %s", p.pieces(), p.Name)
	}
	before, offsetsErr := p.endOfPieces(ctx, partition)
	if err := errors.Join(err, offsetsErr); err != nil {
		return nil, component.Outage(err)
	}
	content, err := s.Open(f.Content)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	whole, key, piece, parcel := io.MultiReader(bytes.NewReader(head), content), []byte(rand.Text()), make([]byte, pieceSize), &client.Parcel{}
	for more := true; more; {
		n, err := io.ReadFull(whole, piece)
		if more = err == nil; !more && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, err
		}
		p.producer.Add(parcel, topic, partition, &client.Message{Timestamp: time.Now().UnixMilli(), Key: key, Value: piece[:n]})
		if !more || p.producer.Full() {
			if err := p.flush(ctx, parcel); err != nil {
				return nil, err
			}
		}
	}
	after, err := p.endOfPieces(ctx, partition)
	if err != nil {
		return nil, component.Outage(err)
	}
	message := binary.BigEndian.AppendUint64([]byte{inPieces}, before)
	return append(binary.BigEndian.AppendUint64(message, after), key...), nil
}

func (p *sender) endOfPieces(ctx context.Context, partition int) (end uint64, _ error) {
	err := p.cluster.Persist(ctx, func() error {
		ends, err := p.cluster.Offsets(ctx, p.pieces(), client.AtEnd)
		end = uint64(ends[int32(partition)])
		return err
	})
	return end, err
}
