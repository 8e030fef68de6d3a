package client

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
)

// Cursor is a place in a partition, which Fetch moves on.
type Cursor struct {
	Partition
	TopicID [16]byte
	// Offset is the next to read, and End the first that is not wanted.
	Offset, End int64
}

// Reading says how to fetch.
type Reading struct {
	// Committed leaves out transactions that are aborted or still open.
	Committed bool
	// The broker answers when it has MinBytes, or after Wait.
	MinBytes int32
	Wait     time.Duration
}

const (
	// PartitionBytes is how much one fetch takes from a partition, unless its first batch is larger.
	PartitionBytes = 1 << 20
	fetchBytes     = 8 << 20
)

// fetched is one partition's part of a response.
type fetched struct {
	topic   string
	topicID [16]byte
	index   int32
	code    int16
	aborted []transaction
	batches []byte
}

type transaction struct{ producer, first int64 }

// emitter is given batches, and the memory that they hold.
type emitter func(cursor *Cursor, batches []Batch, weight int) error

// Fetch reads once from a leader. It passes on the batches of each cursor in order, those
// with nothing to read too, since they move the offset.
func (c *Cluster) Fetch(ctx context.Context, leader string, how Reading, cursors []*Cursor, emit emitter) error {
	var parts []fetched
	var code int16
	if err := c.with(ctx, leader, how.Wait, func(broker *conn) error {
		return broker.exchange(protocol.Fetch, 12,
			func(e *encoder, version int16) { writeFetchRequest(e, version, how, cursors) },
			func(d *decoder, version int16) { parts, code = readFetchResponse(d, version) })
	}); err != nil || code != 0 {
		return cmp.Or(err, refusal(code))
	}
	var trouble error
	for _, part := range parts {
		at := slices.IndexFunc(cursors, func(cursor *Cursor) bool {
			return cursor.Index == part.index && (cursor.Topic == part.topic || part.topic == "" && cursor.TopicID == part.topicID)
		})
		if at >= 0 {
			trouble = cmp.Or(trouble, cursors[at].blame(part.code), part.decode(cursors[at], emit))
		}
	}
	return trouble
}

func writeFetchRequest(e *encoder, version int16, how Reading, cursors []*Cursor) {
	e.int32(-1) // not a replica
	e.int32(int32(how.Wait.Milliseconds()))
	e.int32(how.MinBytes)
	e.int32(fetchBytes)
	if e.bool(how.Committed); version >= 7 {
		e.int32(0) // no session
		e.int32(-1)
	}
	topics := byTopic(cursors, func(cursor *Cursor) Partition { return cursor.Partition })
	e.length(len(topics))
	for _, cursors := range topics {
		if version >= 13 {
			e.data = append(e.data, cursors[0].TopicID[:]...)
		} else {
			e.string(cursors[0].Topic)
		}
		e.length(len(cursors))
		for _, cursor := range cursors {
			if e.int32(cursor.Index); version >= 9 {
				e.int32(-1) // leader epoch
			}
			if e.int64(cursor.Offset); version >= 12 {
				e.int32(-1) // last fetched epoch
			}
			if version >= 5 {
				e.int64(-1) // log start offset
			}
			e.int32(PartitionBytes)
			e.noTags()
		}
		e.noTags()
	}
	if version >= 7 {
		e.length(0) // forgotten topics
	}
	if version >= 11 {
		e.string("") // rack
	}
}

func readFetchResponse(d *decoder, version int16) (parts []fetched, code int16) {
	d.int32() // throttle time
	if version >= 7 {
		code = d.int16()
		d.int32() // session
	}
	d.array(func() {
		var topic fetched
		if version >= 13 {
			copy(topic.topicID[:], d.take(16))
		} else {
			topic.topic = d.string()
		}
		d.array(func() {
			part := topic
			part.index, part.code = d.int32(), d.int16()
			d.take(16) // high watermark, last stable offset
			if version >= 5 {
				d.int64() // log start offset
			}
			d.array(func() { part.aborted = append(part.aborted, transaction{d.int64(), d.int64()}) })
			if version >= 11 {
				d.int32() // preferred replica
			}
			part.batches = d.take(d.length())
			parts = append(parts, part)
		})
	})
	return parts, code
}

// decode emits about PartitionBytes at a time, however well the batches were compressed.
func (f *fetched) decode(cursor *Cursor, emit emitter) (trouble error) {
	slices.SortFunc(f.aborted, func(a, b transaction) int { return cmp.Compare(a.first, b.first) })
	aborting := map[int64]bool{}
	var batches []Batch
	size := 0
	for data, rest := cutBatch(f.batches); data != nil && cursor.Offset < cursor.End; data, rest = cutBatch(rest) {
		b, err := decodeBatch(data, cursor.Offset, cursor.End)
		if err != nil {
			trouble = fmt.Errorf("%s: the batch at offset %d cannot be read: %w", cursor.Partition, binary.BigEndian.Uint64(data), err)
			break
		}
		for ; len(f.aborted) > 0 && f.aborted[0].first < b.Next; f.aborted = f.aborted[1:] {
			aborting[f.aborted[0].producer] = true
		}
		if b.attributes&controlBit != 0 {
			if isAbortMarker(b) {
				delete(aborting, b.producer)
			}
			b.records = nil
		} else if b.attributes&inTransaction != 0 && aborting[b.producer] {
			b.records = nil
		}
		if b.Next <= cursor.Offset {
			continue
		}
		batches, size, cursor.Offset = append(batches, b), size+max(b.Size(), len(data)), b.Next
		if size > PartitionBytes {
			if err := emit(cursor, batches, size); err != nil {
				return err
			}
			batches, size = nil, 0
		}
	}
	if len(batches) > 0 {
		return errors.Join(emit(cursor, batches, size), trouble)
	}
	return trouble
}

// isAbortMarker looks at the key of a control record, which is a version and a type.
func isAbortMarker(b Batch) bool {
	var m Message
	return b.Read(&m) && len(m.Key) >= 4 && binary.BigEndian.Uint16(m.Key[2:]) == 0
}

// Bounds are the offsets that a partition has.
type Bounds struct {
	// End is where a reader must stop for now; with open transactions it lies before Written.
	Start, End, Written int64
}

// Bounds asks a leader about its partitions.
func (c *Cluster) Bounds(ctx context.Context, leader string, how Reading, partitions []Partition) (map[Partition]Bounds, error) {
	starts, err := c.listOffsets(ctx, leader, partitions, AtStart, false)
	if err != nil {
		return nil, err
	}
	ends, err := c.listOffsets(ctx, leader, partitions, AtEnd, how.Committed)
	if err != nil {
		return nil, err
	}
	written, err := c.listOffsets(ctx, leader, partitions, AtEnd, false)
	bounds := map[Partition]Bounds{}
	for _, p := range partitions {
		bounds[p] = Bounds{starts[p], ends[p], written[p]}
	}
	return bounds, err
}

func (c *Cluster) listOffsets(ctx context.Context, leader string, partitions []Partition, when int64, committed bool) (map[Partition]int64, error) {
	request := &listoffsets.Request{ReplicaID: -1}
	if committed {
		request.IsolationLevel = 1
	}
	for _, partitions := range byTopic(partitions, itself) {
		topic := listoffsets.RequestTopic{Topic: partitions[0].Topic}
		for _, p := range partitions {
			topic.Partitions = append(topic.Partitions, listoffsets.RequestPartition{Partition: p.Index, CurrentLeaderEpoch: -1, Timestamp: when})
		}
		request.Topics = append(request.Topics, topic)
	}
	response, err := ask[*listoffsets.Response](ctx, c, leader, 0, request)
	if err != nil {
		return nil, err
	}
	offsets := map[Partition]int64{}
	for _, topic := range response.Topics {
		for _, found := range topic.Partitions {
			p := Partition{topic.Topic, found.Partition}
			offsets[p], err = found.Offset, cmp.Or(err, p.blame(found.ErrorCode))
		}
	}
	return offsets, err
}
