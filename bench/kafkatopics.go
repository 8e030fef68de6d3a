package main

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"

	"penstock/bench/sales"
)

const (
	bridgePartitions = 4
	messageSize      = 200
)

// topics makes and checks the topics of the bridges, with kafka-go's own clients.
type topics struct{ *kafka.Client }

func newTopics(address string) topics {
	return topics{&kafka.Client{Addr: kafka.TCP(address), Timeout: time.Minute, Transport: &kafka.Transport{MetadataTTL: time.Second}}}
}

// topicDigest stands for a topic's messages with their keys, headers and timestamps, in the order of each partition.
type topicDigest struct {
	rows int
	sums [bridgePartitions]uint64
	// loose asks less: not the timestamps, the order or the spelling of numbers.
	loose uint64
}

func (d *topicDigest) add(m *kafka.Message) {
	d.rows++
	d.sums[m.Partition] = 31*d.sums[m.Partition] + maphash.Bytes(seed, fmt.Appendf(nil, "%s %d %s %s", m.Key, m.Time.UnixMilli(), m.Headers, m.Value))
	d.loose += maphash.String(seed, spelling.Replace(fmt.Sprintf("%d %s %s %s", m.Partition, m.Key, m.Headers, m.Value)))
}

func (t topics) create(name string) error {
	created, err := t.CreateTopics(context.Background(), &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: name, NumPartitions: bridgePartitions, ReplicationFactor: 1}},
	})
	if err != nil {
		return err
	}
	for range 100 { // until it has leaders
		if _, err = t.count(name); err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.Join(created.Errors[name], err)
}

// fill writes sales as JSON, and returns the digest of all or of the French ones.
func (t topics) fill(name string, messages int, onlyFrench bool) (want topicDigest, err error) {
	if err := t.create(name); err != nil {
		return want, err
	}
	w := &kafka.Writer{
		Addr: t.Addr, Topic: name, Transport: t.Transport, RequiredAcks: kafka.RequireAll, BatchSize: 1000, BatchTimeout: time.Millisecond,
		Balancer: kafka.BalancerFunc(func(m kafka.Message, _ ...int) int { return m.Partition }),
	}
	var batch []kafka.Message
	var partitions []int
	for i := range bridgePartitions {
		partitions = append(partitions, i)
	}
	number, began := 0, time.Now().Add(-time.Hour)
	for row := range sales.Rows(messages, 1) {
		start := strings.TrimSuffix(row.JSON(), "}") + `,"Note":"`
		m := kafka.Message{
			Key: fmt.Appendf(nil, "sale-%07d", number), Value: []byte(start + strings.Repeat("x", messageSize-len(start)-2) + `"}`),
			Headers: []kafka.Header{{Key: "shop", Value: []byte(strconv.Itoa(number % 97))}}, Time: began.Add(time.Duration(number) * time.Millisecond),
		}
		if m.Partition = (kafka.Murmur2Balancer{}).Balance(m, partitions...); !onlyFrench || row.French() {
			want.add(&m)
		}
		if batch, number = append(batch, m), number+1; len(batch) == 20_000 || number == messages {
			if err := w.WriteMessages(context.Background(), batch...); err != nil {
				return want, err
			}
			batch = nil
		}
	}
	return want, w.Close()
}

func (t topics) ends(name string) (ends []kafka.PartitionOffsets, err error) {
	var requests []kafka.OffsetRequest
	for i := range bridgePartitions {
		requests = append(requests, kafka.LastOffsetOf(i))
	}
	found, err := t.ListOffsets(context.Background(), &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{name: requests}})
	if err != nil {
		return nil, err
	}
	for _, end := range found.Topics[name] {
		err = errors.Join(err, end.Error)
	}
	return found.Topics[name], err
}

func (t topics) count(name string) (count int, err error) {
	ends, err := t.ends(name)
	for _, end := range ends {
		count += int(end.LastOffset)
	}
	return count, err
}

func (t topics) digest(name string) (got topicDigest, err error) {
	ends, err := t.ends(name)
	for _, end := range ends {
		reader := kafka.NewReader(kafka.ReaderConfig{
			Brokers: []string{t.Addr.String()}, Topic: name, Partition: end.Partition, QueueCapacity: 10_000, MaxWait: time.Second,
		})
		for m := (kafka.Message{Offset: -1}); m.Offset+1 < end.LastOffset && err == nil; {
			m, err = reader.FetchMessage(context.Background())
			got.add(&m)
		}
		err = errors.Join(err, reader.Close())
	}
	return got, err
}

// expect makes a topic, has write fill it, checks it and deletes it.
func (t topics) expect(name string, want topicDigest, exact bool, write func() error) error {
	if err := t.create(name); err != nil {
		return err
	}
	syscall.Sync()
	if err := write(); err != nil {
		return err
	}
	if got, err := t.digest(name); err != nil || got.rows != want.rows || got.loose != want.loose || exact && got != want {
		return errors.Join(err, fmt.Errorf("the topic %s has the wrong messages: %+v, not %+v", name, got, want))
	}
	_, err := t.DeleteTopics(context.Background(), &kafka.DeleteTopicsRequest{Topics: []string{name}})
	return err
}
