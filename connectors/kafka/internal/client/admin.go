package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/createtopics"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"
)

// Ensure creates a topic that keeps its messages until they are deleted, with three replicas if there are as many brokers.
func (c *Cluster) Ensure(ctx context.Context, topic string, partitions int) error {
	replicas := int16(3)
	return c.Persist(ctx, func() error {
		metadata, err := c.Metadata(ctx, []string{topic}, false)
		if err != nil {
			return err
		}
		if _, err = metadata.Leader(Partition{Topic: topic}); !errors.Is(err, kafka.UnknownTopicOrPartition) {
			return err
		}
		refused := c.create(ctx, topic, partitions, replicas)
		for ; errors.Is(refused, kafka.InvalidReplicationFactor) && replicas > 1; refused = c.create(ctx, topic, partitions, replicas) {
			replicas--
		}
		if errors.Is(refused, kafka.TopicAlreadyExists) {
			return err
		}
		return cmp.Or(refused, err) // it is there once the metadata says so
	})
}

func (c *Cluster) create(ctx context.Context, topic string, partitions int, replicas int16) (refused error) {
	request := &createtopics.Request{TimeoutMs: 10_000, Topics: []createtopics.RequestTopic{{
		Name: topic, NumPartitions: int32(partitions), ReplicationFactor: replicas,
		Configs: []createtopics.RequestConfig{
			{Name: "cleanup.policy", Value: "delete"}, {Name: "retention.ms", Value: "-1"}, {Name: "retention.bytes", Value: "-1"},
			{Name: "segment.bytes", Value: fmt.Sprint(64 << 20)}, {Name: "message.timestamp.type", Value: "LogAppendTime"},
			{Name: "min.insync.replicas", Value: fmt.Sprint(max(1, replicas-1))}, {Name: "unclean.leader.election.enable", Value: "false"},
		},
	}}}
	err := c.withAny(ctx, func(broker *conn) error {
		response, err := roundTrip[*createtopics.Response](broker, request)
		if refused = nil; err == nil && len(response.Topics) == 1 && response.Topics[0].ErrorCode != 0 {
			refused = fmt.Errorf("creating the topic %s: %w", topic, kafka.Error(response.Topics[0].ErrorCode))
		}
		if errors.Is(refused, kafka.NotController) { // of a cluster with ZooKeeper; another broker is
			return refused
		}
		return err
	})
	return cmp.Or(err, refused)
}

// The times that stand for the ends of a partition.
const (
	AtStart = -2
	AtEnd   = -1
)

// byLeader calls visit with each leader's partitions of a topic.
func (c *Cluster) byLeader(ctx context.Context, topic string, visit func(leader string, partitions []Partition) error) error {
	metadata, err := c.Metadata(ctx, []string{topic}, false)
	if err != nil {
		return err
	}
	led := map[string][]Partition{}
	for i := 0; i == 0 || i < len(metadata.Topics[topic].Leaders); i++ {
		p := Partition{topic, int32(i)}
		leader, err := metadata.Leader(p)
		if err != nil {
			return err
		}
		led[leader] = append(led[leader], p)
	}
	for leader, partitions := range led {
		if err := visit(leader, partitions); err != nil {
			return err
		}
	}
	return nil
}

// Offsets has, for each partition of a topic, the first offset from a time in Unix milliseconds on, or -1.
func (c *Cluster) Offsets(ctx context.Context, topic string, when int64) (all map[int32]int64, err error) {
	all = map[int32]int64{}
	return all, c.byLeader(ctx, topic, func(leader string, partitions []Partition) error {
		offsets, err := c.listOffsets(ctx, leader, partitions, when, false)
		for p, offset := range offsets {
			all[p.Index] = offset
		}
		return err
	})
}

// Delete removes the messages before an offset in each partition that has one.
func (c *Cluster) Delete(ctx context.Context, topic string, before map[int32]int64) error {
	return c.byLeader(ctx, topic, func(leader string, partitions []Partition) error {
		request := &deleteRequest{Topics: []deleteTopic{{Name: topic}}, TimeoutMs: 10_000}
		for _, p := range partitions {
			request.Topics[0].Partitions = append(request.Topics[0].Partitions, deletePartition{p.Index, before[p.Index]})
		}
		response, err := ask[*deleteResponse](ctx, c, leader, 10*time.Second, request)
		for i := 0; err == nil && i < len(response.Topics); i++ {
			for _, p := range response.Topics[i].Partitions {
				err = cmp.Or(err, Partition{topic, p.Index}.blame(p.ErrorCode))
			}
		}
		return err
	})
}

// kafka-go has no DeleteRecords.
func init() { protocol.Register(&deleteRequest{}, &deleteResponse{}) }

type deleteRequest struct {
	Topics    []deleteTopic `kafka:"min=v0,max=v1"`
	TimeoutMs int32         `kafka:"min=v0,max=v1"`
}

type deleteTopic struct {
	Name       string            `kafka:"min=v0,max=v1"`
	Partitions []deletePartition `kafka:"min=v0,max=v1"`
}

type deletePartition struct {
	Index  int32 `kafka:"min=v0,max=v1"`
	Offset int64 `kafka:"min=v0,max=v1"`
}

type deleteResponse struct {
	ThrottleTimeMs int32 `kafka:"min=v0,max=v1"`
	Topics         []struct {
		Name       string `kafka:"min=v0,max=v1"`
		Partitions []struct {
			Index        int32 `kafka:"min=v0,max=v1"`
			LowWatermark int64 `kafka:"min=v0,max=v1"`
			ErrorCode    int16 `kafka:"min=v0,max=v1"`
		} `kafka:"min=v0,max=v1"`
	} `kafka:"min=v0,max=v1"`
}

func (*deleteRequest) ApiKey() protocol.ApiKey  { return protocol.DeleteRecords } //nolint:revive // kafka-go's name
func (*deleteResponse) ApiKey() protocol.ApiKey { return protocol.DeleteRecords } //nolint:revive // kafka-go's name

// Locate finds the group's coordinator, which is all that Committed needs.
func (m *Member) Locate(ctx context.Context) error {
	found, err := ask[*findcoordinator.Response](ctx, m.Cluster, "", 0, &findcoordinator.Request{Key: m.Group})
	if err != nil {
		return err
	}
	m.coordinator = address(found.Host, found.Port)
	return m.blame(found.ErrorCode)
}
