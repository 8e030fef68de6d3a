package client

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"

	"github.com/segmentio/kafka-go/compress"
)

// Message is one Kafka record. A nil Key or Value is null, which differs from empty.
type Message struct {
	Offset int64
	// Timestamp is in Unix milliseconds, or -1 for none.
	Timestamp  int64
	Key, Value []byte
	Headers    Headers
}

// Headers are encoded as in a record, without their count.
type Headers struct {
	Count int
	Data  []byte
}

// Add appends a header. A nil value is null.
func (h *Headers) Add(name string, value []byte) {
	h.Count++
	h.Data = appendNullable(append(binary.AppendVarint(h.Data, int64(len(name))), name...), value)
}

// All yields each name and value, in order.
func (h Headers) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for d := (decoder{data: h.Data}); d.at < len(d.data); {
			if !yield(d.take(d.varint()), d.take(d.varint())) {
				return
			}
		}
	}
}

func appendNullable(out, data []byte) []byte {
	if data == nil {
		return binary.AppendVarint(out, -1)
	}
	return append(binary.AppendVarint(out, int64(len(data))), data...)
}

// appendBody writes the part of a record that does not depend on its batch.
func appendBody(out []byte, m *Message) []byte {
	out = appendNullable(appendNullable(out, m.Key), m.Value)
	return append(binary.AppendVarint(out, int64(m.Headers.Count)), m.Headers.Data...)
}

// Places in the header of a record batch, format 2.
const (
	lengthEnd    = 12
	magicAt      = 16
	checksumAt   = 17
	attributesAt = 21
	producerAt   = 43
	headerSize   = 61
)

// Attributes of a batch.
const (
	codecMask     = 7
	appendTimeBit = 1 << 3
	inTransaction = 1 << 4
	controlBit    = 1 << 5
)

// MaxBatchSize limits a batch, before and after it is decompressed.
const MaxBatchSize = 256 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Batch is checked records that are decoded as they are read. A copy reads on by itself.
type Batch struct {
	// Next is the offset to go on from after the batch. Compaction may leave it far beyond the last record.
	Next int64

	records               []byte
	baseOffset, timestamp int64
	attributes            int16
	producer              int64
}

// Size is the number of bytes still to read.
func (b *Batch) Size() int { return len(b.records) }

// Read decodes the next record, and reports false at the end. The message points into the batch.
func (b *Batch) Read(m *Message) bool { return len(b.records) > 0 && b.read(m) == nil }

func (b *Batch) read(m *Message) error {
	all := decoder{data: b.records}
	d := decoder{data: all.take(all.varint())}
	d.take(1)
	if m.Timestamp = b.timestamp + d.varint(); b.attributes&appendTimeBit != 0 {
		m.Timestamp = b.timestamp
	}
	m.Offset = b.baseOffset + d.varint()
	m.Key, m.Value = d.take(d.varint()), d.take(d.varint())
	m.Headers.Count = int(d.varint())
	m.Headers.Data, b.records = d.rest(), all.rest()
	return d.err
}

// cutBatch returns no batch if data holds only the start of one, as the end of a response may.
func cutBatch(data []byte) (batch, rest []byte) {
	if len(data) < lengthEnd {
		return nil, nil
	}
	size := lengthEnd + int64(binary.BigEndian.Uint32(data[lengthEnd-4:]))
	if size > int64(len(data)) {
		return nil, nil
	}
	return data[:size], data[size:]
}

// decodeBatch checks a batch, and keeps its records from one offset up to another.
func decodeBatch(data []byte, from, to int64) (b Batch, err error) {
	if len(data) > magicAt && data[magicAt] != 2 {
		return b, fmt.Errorf("it has message format %d, and only format 2 (Kafka 0.11 and later) can be read", data[magicAt])
	}
	if len(data) < headerSize || binary.BigEndian.Uint32(data[checksumAt:]) != crc32.Checksum(data[attributesAt:], castagnoli) {
		return b, errors.New("its checksum is wrong")
	}
	d := decoder{data: data}
	b.baseOffset = d.int64()
	d.take(attributesAt - 8)
	b.attributes = d.int16()
	b.Next = b.baseOffset + int64(d.int32()) + 1
	first, latest := d.int64(), d.int64()
	if b.timestamp = first; b.attributes&appendTimeBit != 0 {
		b.timestamp = latest
	}
	b.producer = d.int64()
	d.take(6)
	if count := d.int32(); count != 0 {
		if b.records, err = decompress(compress.Compression(b.attributes&codecMask), d.rest()); err == nil {
			err = b.trim(count, from, to)
		}
	}
	b.Next = min(b.Next, to)
	return b, err
}

func (b *Batch) trim(count int32, from, to int64) error {
	var m Message
	start, end := 0, 0
	for walk := *b; walk.Size() > 0; count-- {
		if walk.read(&m) != nil || !m.Headers.valid() || m.Offset >= b.Next {
			return errMalformed
		}
		if m.Offset < to {
			end = b.Size() - walk.Size()
		}
		if m.Offset < from {
			start = end
		}
	}
	if count != 0 {
		return errMalformed
	}
	b.records = b.records[start:end]
	return nil
}

func (h Headers) valid() bool {
	d := decoder{data: h.Data}
	for ; d.at < len(d.data); h.Count-- {
		d.take(d.varint())
		d.take(d.varint())
	}
	return d.err == nil && h.Count == 0
}

func decompress(compression compress.Compression, data []byte) ([]byte, error) {
	if compression == compress.None {
		return data, nil
	}
	codec := compression.Codec()
	if codec == nil {
		return nil, fmt.Errorf("it has the unknown compression %d", compression)
	}
	in := codec.NewReader(bytes.NewReader(data))
	defer in.Close()
	out := bytes.NewBuffer(make([]byte, 0, min(4*len(data), 1<<20)+bytes.MinRead))
	if _, err := out.ReadFrom(io.LimitReader(in, MaxBatchSize+1)); err != nil {
		return nil, fmt.Errorf("it is not valid %s: %w", compression, err)
	}
	if out.Len() > MaxBatchSize {
		return nil, fmt.Errorf("it holds more than the limit of %d MB", MaxBatchSize>>20)
	}
	return out.Bytes(), nil
}

// recordOverhead is the most that a record adds to its body.
const recordOverhead = 5 + 1 + 10 + 5

// appendBatch writes entries as a batch, which stamp completes.
func appendBatch(out []byte, entries []*entry, compression compress.Compression) ([]byte, error) {
	start, first, latest := len(out), entries[0].timestamp, entries[0].timestamp
	out = append(out, make([]byte, headerSize)...)
	for i, e := range entries {
		var scratch [recordOverhead]byte
		lead := binary.AppendVarint(binary.AppendVarint(scratch[:1], e.timestamp-first), int64(i))
		out = append(append(binary.AppendVarint(out, int64(len(lead)+len(e.body))), lead...), e.body...)
		latest = max(latest, e.timestamp)
	}
	if codec := compression.Codec(); codec != nil {
		var packed bytes.Buffer
		w := codec.NewWriter(&packed)
		_, err := w.Write(out[start+headerSize:])
		if err = errors.Join(err, w.Close()); err != nil {
			return nil, err
		}
		out = append(out[:start+headerSize], packed.Bytes()...)
	}
	header := encoder{data: out[start:start]}
	header.int64(0)
	header.int32(int32(len(out) - start - lengthEnd))
	header.int32(-1) // leader epoch
	header.data = append(header.data, 2, 0, 0, 0, 0)
	header.int16(int16(compression))
	header.int32(int32(len(entries) - 1))
	header.int64(first)
	header.int64(latest)
	binary.BigEndian.PutUint32(out[start+headerSize-4:], uint32(len(entries)))
	return out, nil
}

// stamp gives a batch what lets a broker recognise it when it is sent again.
func stamp(batch []byte, producer identity, sequence int32) {
	e := encoder{data: batch[:producerAt]}
	e.int64(producer.id)
	e.int16(producer.epoch)
	e.int32(sequence)
	binary.BigEndian.PutUint32(batch[checksumAt:], crc32.Checksum(batch[attributesAt:], castagnoli))
}
