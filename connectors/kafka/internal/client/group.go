package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/consumer"
	"github.com/segmentio/kafka-go/protocol/heartbeat"
	"github.com/segmentio/kafka-go/protocol/joingroup"
	"github.com/segmentio/kafka-go/protocol/leavegroup"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"
	"github.com/segmentio/kafka-go/protocol/syncgroup"
)

// rebalanceTimeout is how long the group waits for a member to hand its partitions back.
const rebalanceTimeout = time.Minute

// Member takes part in a consumer group. Join must not run beside its other methods.
type Member struct {
	Cluster        *Cluster
	Group          string
	SessionTimeout time.Duration
	// ID is given by the group. Predecessor is that of an earlier run, which may have died without leaving.
	ID, Predecessor string

	coordinator string
	generation  int32
}

// Rebalancing reports whether err only asks a member to join again.
func Rebalancing(err error) bool {
	return errors.Is(err, kafka.RebalanceInProgress) || errors.Is(err, kafka.IllegalGeneration) || errors.Is(err, kafka.UnknownMemberId)
}

func (m *Member) blame(code int16) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("group %s: %w", m.Group, kafka.Error(code))
}

// Join returns this member's partitions. A layout that differs from the last makes the group rebalance.
// A new ID is not used before named returns.
func (m *Member) Join(ctx context.Context, topics []string, layout []byte, named func() error) ([]Partition, error) {
	if err := m.Locate(ctx); err != nil {
		return nil, err
	}
	subscription, err := protocol.Marshal(0, consumer.Subscription{Topics: topics, UserData: layout})
	if err != nil {
		return nil, err
	}
	for {
		joined, err := ask[*joingroup.Response](ctx, m.Cluster, m.coordinator, rebalanceTimeout, &joingroup.Request{
			GroupID: m.Group, MemberID: m.ID, ProtocolType: "consumer",
			SessionTimeoutMS: int32(m.SessionTimeout.Milliseconds()), RebalanceTimeoutMS: int32(rebalanceTimeout.Milliseconds()),
			Protocols: []joingroup.RequestProtocol{{Name: kafka.RangeGroupBalancer{}.ProtocolName(), Metadata: subscription}},
		})
		if err != nil {
			return nil, err
		}
		switch code := kafka.Error(joined.ErrorCode); {
		case code == 0:
			m.ID, m.generation = joined.MemberID, joined.GenerationID
			return m.sync(ctx, joined)
		case code == kafka.MemberIDRequired && m.ID == "" && joined.MemberID != "":
			// Now that the group expects this member, it does not fall empty, which would cost the broker's initial delay.
			if m.ID = joined.MemberID; m.Predecessor != "" {
				_ = m.dismiss(ctx, m.Predecessor) // else its session runs out
				m.Predecessor = ""
			}
			if err := named(); err != nil {
				return nil, err
			}
		case code == kafka.UnknownMemberId:
			m.ID = ""
			fallthrough
		default:
			return nil, m.blame(joined.ErrorCode)
		}
	}
}

func (m *Member) sync(ctx context.Context, joined *joingroup.Response) (partitions []Partition, err error) {
	request := &syncgroup.Request{GroupID: m.Group, GenerationID: m.generation, MemberID: m.ID}
	if joined.LeaderID == m.ID {
		if request.Assignments, err = m.assign(ctx, joined.Members); err != nil {
			return nil, err
		}
	}
	synced, err := ask[*syncgroup.Response](ctx, m.Cluster, m.coordinator, rebalanceTimeout, request)
	if err != nil {
		return nil, err
	} else if synced.ErrorCode != 0 || len(synced.Assignments) == 0 {
		return nil, m.blame(synced.ErrorCode)
	}
	var assignment consumer.Assignment
	err = protocol.Unmarshal(synced.Assignments, 0, &assignment)
	for _, topic := range assignment.AssignedPartitions {
		for _, index := range topic.Partitions {
			partitions = append(partitions, Partition{topic.Topic, index})
		}
	}
	return partitions, err
}

// assign is the leader's duty.
func (m *Member) assign(ctx context.Context, joined []joingroup.ResponseMember) (assignments []syncgroup.RequestAssignment, err error) {
	members, topics := make([]kafka.GroupMember, len(joined)), []string{}
	for i, member := range joined {
		var subscription consumer.Subscription
		if err := protocol.Unmarshal(member.Metadata, 0, &subscription); err != nil {
			return nil, fmt.Errorf("group %s: the subscription of %s: %w", m.Group, member.MemberID, err)
		}
		members[i], topics = kafka.GroupMember{ID: member.MemberID, Topics: subscription.Topics}, append(topics, subscription.Topics...)
	}
	slices.Sort(topics)
	metadata, err := m.Cluster.Metadata(ctx, slices.Compact(topics), false)
	if err != nil {
		return nil, err
	}
	var partitions []kafka.Partition
	for _, topic := range metadata.Topics {
		for index := range topic.Leaders {
			partitions = append(partitions, kafka.Partition{Topic: topic.Name, ID: index})
		}
	}
	for member, shares := range (kafka.RangeGroupBalancer{}).AssignGroups(members, partitions) {
		var assignment consumer.Assignment
		for topic, indexes := range shares {
			share := consumer.TopicPartition{Topic: topic}
			for _, index := range indexes {
				share.Partitions = append(share.Partitions, int32(index))
			}
			assignment.AssignedPartitions = append(assignment.AssignedPartitions, share)
		}
		encoded, err := protocol.Marshal(0, assignment)
		if err != nil {
			return nil, err
		}
		assignments = append(assignments, syncgroup.RequestAssignment{MemberID: member, Assignment: encoded})
	}
	return assignments, nil
}

// Heartbeat keeps the member in the group. After an error it must join again.
func (m *Member) Heartbeat(ctx context.Context) error {
	response, err := ask[*heartbeat.Response](ctx, m.Cluster, m.coordinator, 0, &heartbeat.Request{GroupID: m.Group, GenerationID: m.generation, MemberID: m.ID})
	if err != nil {
		return err
	}
	return m.blame(response.ErrorCode)
}

// Leave lets the others have this member's partitions at once.
func (m *Member) Leave(ctx context.Context) error {
	if m.ID == "" {
		return nil
	}
	return m.dismiss(ctx, m.ID)
}

func (m *Member) dismiss(ctx context.Context, id string) error {
	_, err := ask[*leavegroup.Response](ctx, m.Cluster, m.coordinator, 0, &leavegroup.Request{GroupID: m.Group, MemberID: id})
	return err
}

// Position is the next offset to read, with the note that is committed beside it.
type Position struct {
	Offset int64
	Note   string
}

// Committed returns the group's positions in those partitions that have one.
func (m *Member) Committed(ctx context.Context, partitions []Partition) (map[Partition]Position, error) {
	request := &offsetfetch.Request{GroupID: m.Group}
	for _, partitions := range byTopic(partitions, itself) {
		topic := offsetfetch.RequestTopic{Name: partitions[0].Topic}
		for _, p := range partitions {
			topic.PartitionIndexes = append(topic.PartitionIndexes, p.Index)
		}
		request.Topics = append(request.Topics, topic)
	}
	response, err := ask[*offsetfetch.Response](ctx, m.Cluster, m.coordinator, 0, request)
	if err != nil {
		return nil, err
	}
	positions, err := map[Partition]Position{}, m.blame(response.ErrorCode)
	for _, topic := range response.Topics {
		for _, found := range topic.Partitions {
			if err = cmp.Or(err, m.blame(found.ErrorCode)); found.CommittedOffset >= 0 {
				positions[Partition{topic.Name, found.PartitionIndex}] = Position{found.CommittedOffset, found.Metadata}
			}
		}
	}
	return positions, err
}

// Commit stores positions in the group.
func (m *Member) Commit(ctx context.Context, positions map[Partition]Position) error {
	if len(positions) == 0 {
		return nil
	}
	request := &offsetcommit.Request{GroupID: m.Group, GenerationID: m.generation, MemberID: m.ID, RetentionTimeMs: -1}
	for _, partitions := range byTopic(slices.Collect(maps.Keys(positions)), itself) {
		topic := offsetcommit.RequestTopic{Name: partitions[0].Topic}
		for _, p := range partitions {
			topic.Partitions = append(topic.Partitions, offsetcommit.RequestPartition{
				PartitionIndex: p.Index, CommittedOffset: positions[p].Offset, CommittedMetadata: positions[p].Note, CommittedLeaderEpoch: -1,
			})
		}
		request.Topics = append(request.Topics, topic)
	}
	response, err := ask[*offsetcommit.Response](ctx, m.Cluster, m.coordinator, 0, request)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			err = cmp.Or(err, m.blame(p.ErrorCode))
		}
	}
	return err
}
