package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"
	"github.com/segmentio/kafka-go/protocol/rawproduce"
)

// shipment is one request to one leader. Several are sent at once, but as parcels span leaders they are settled in turn.
type shipment struct {
	sent     map[Partition]*partitionLog
	response *produce.Response
	err      error
}

func (s *shipment) send(ctx context.Context, p *Producer, leader string, logs []*partitionLog) (err error) {
	request := &rawproduce.Request{Acks: int16(kafka.RequireAll), Timeout: int32(p.AckWait.Milliseconds())}
	s.sent = map[Partition]*partitionLog{}
	for _, logs := range byTopic(logs, func(log *partitionLog) Partition { return log.Partition }) {
		topic := rawproduce.RequestTopic{Topic: logs[0].Topic}
		for _, log := range logs {
			if err := log.prepare(p.Compression); err != nil {
				return err
			} else if log.pending > 0 {
				s.sent[log.Partition] = log
				topic.Partitions = append(topic.Partitions, rawproduce.RequestPartition{
					Partition: log.Index, RecordSet: protocol.RawRecordSet{Reader: bytes.NewReader(log.batch)},
				})
			}
		}
		request.Topics = append(request.Topics, topic)
	}
	if len(s.sent) > 0 {
		s.response, err = ask[*produce.Response](ctx, p.Cluster, leader, p.AckWait, request)
	}
	return err
}

func (s *shipment) settle() error {
	err := s.err
	if err == nil && s.response != nil {
		for _, topic := range s.response.Topics {
			for _, result := range topic.Partitions {
				if log := s.sent[Partition{topic.Topic, result.Partition}]; log != nil {
					err = cmp.Or(err, log.settle(&result))
					delete(s.sent, log.Partition)
				}
			}
		}
	}
	for _, log := range s.sent {
		log.leader, err = "", cmp.Or(err, fmt.Errorf("%s: the broker's reply leaves it out", log.Partition))
	}
	return err
}

// partitionLog is the producer's state for one partition.
type partitionLog struct {
	Partition
	leader   string
	identity *identity
	sequence int32

	queue []*entry
	// batch, with a length before it, has the first pending entries of the queue.
	batch   []byte
	pending int
	// maxBytes and maxCount narrow batches down to what the broker takes.
	maxBytes, maxCount int
}

// prepare makes the next batch, unless one is in doubt.
func (log *partitionLog) prepare(compression compress.Compression) error {
	if log.pending == 0 {
		log.queue = slices.DeleteFunc(log.queue, func(e *entry) bool { return e.parcel.Rejected != nil })
		count, size := 0, headerSize
		for ; count < min(len(log.queue), log.maxCount); count++ {
			cost := len(log.queue[count].body) + recordOverhead
			if count > 0 && size+cost > log.maxBytes {
				break
			}
			size += cost
		}
		if count == 0 {
			return nil
		}
		batch, err := appendBatch(slices.Grow(spareBuffer(), 4+size)[:4], log.queue[:count], compression)
		if err != nil {
			return err
		}
		binary.BigEndian.PutUint32(batch, uint32(len(batch)-4))
		log.batch, log.pending = batch, count
	}
	stamp(log.batch[4:], *log.identity, log.sequence)
	return nil
}

// batchBuffers has the memory of batches that brokers have taken.
var batchBuffers sync.Pool

func spareBuffer() []byte {
	if spare, ok := batchBuffers.Get().(*[]byte); ok {
		return (*spare)[:0]
	}
	return nil
}

// settle acts on the broker's verdict. After an error the batch is still pending.
func (log *partitionLog) settle(result *produce.ResponsePartition) error {
	switch code := kafka.Error(result.ErrorCode); code {
	case 0, kafka.DuplicateSequenceNumber:
		log.accept()
	case kafka.MessageSizeTooLarge, kafka.RecordListTooLarge, kafka.InvalidRecord, kafka.InvalidTimestamp:
		if log.pending == 1 {
			log.reject(rejection(log.Partition, result))
			break
		}
		if log.maxCount = log.pending / 2; code == kafka.MessageSizeTooLarge {
			log.maxBytes = min(log.maxBytes, len(log.batch)*3/4)
		}
		log.batch, log.pending = nil, 0
	case kafka.InvalidTopic:
		log.reject(rejection(log.Partition, result))
	case kafka.OutOfOrderSequenceNumber, kafka.UnknownProducerId, kafka.InvalidProducerEpoch:
		// The broker has forgotten the producer, and did not take the batch.
		log.identity = nil
		return log.blame(result.ErrorCode)
	default:
		log.leader = ""
		return log.blame(result.ErrorCode)
	}
	return nil
}

func (log *partitionLog) accept() {
	for _, e := range log.queue[:log.pending] {
		e.parcel.Delivered++
	}
	log.sequence = (log.sequence + int32(log.pending)) & math.MaxInt32
	log.maxCount = min(2*log.maxCount, math.MaxInt32)
	batchBuffers.Put(new(log.batch))
	log.advance()
}

func (log *partitionLog) reject(cause error) {
	for _, e := range log.queue[:log.pending] {
		e.parcel.Rejected = cmp.Or(e.parcel.Rejected, cause)
	}
	log.advance()
}

func (log *partitionLog) advance() {
	if log.queue, log.batch, log.pending = log.queue[log.pending:], nil, 0; len(log.queue) == 0 {
		log.queue = nil
	}
}

func rejection(p Partition, result *produce.ResponsePartition) error {
	code := kafka.Error(result.ErrorCode)
	reason := cmp.Or(result.ErrorMessage, code.Description())
	if len(result.RecordErrors) > 0 {
		reason = cmp.Or(result.RecordErrors[0].BatchIndexErrorMessage, reason)
	}
	if code == kafka.MessageSizeTooLarge {
		reason = "it is larger than the topic's max.message.bytes"
	}
	return fmt.Errorf("%s: the broker rejected a message: %s", p, reason)
}
