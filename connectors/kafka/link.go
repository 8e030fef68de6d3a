package kafka

import (
	"context"
	"errors"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
)

// A balanced connection is a topic with a message for each FlowFile. One that does not fit goes in pieces to
// the same partition of a second topic, and its message says where they lie.
const (
	piecesSuffix = ".pieces"
	pieceSize    = 512 << 10
	// longestTransfer is how long the pieces of one FlowFile may take. Twice as old, they may be deleted.
	longestTransfer = 12 * time.Hour
)

// link is one user's view of those topics.
type link struct {
	component.Link
	cluster *client.Cluster
}

func (c *connection) link(l component.Link) link { return link{l, client.New(c.Config)} }

func (l link) pieces() string { return l.Name + piecesSuffix }

// progress is by partition.
type progress struct{ received, sent map[int32]int64 }

func (p progress) waiting() (count int64) {
	for index, end := range p.sent {
		count += max(0, end-p.received[index])
	}
	return count
}

func (l link) progress(ctx context.Context) (p progress, err error) {
	err = l.cluster.Persist(ctx, func() error {
		// Where the group has no offset, or it has expired, what was received has been deleted.
		if p.received, err = l.cluster.Offsets(ctx, l.Name, client.AtStart); err != nil {
			return err
		}
		var partitions []client.Partition
		for index := range p.received {
			partitions = append(partitions, client.Partition{Topic: l.Name, Index: index})
		}
		group := &client.Member{Cluster: l.cluster, Group: l.Name}
		if err := group.Locate(ctx); err != nil {
			return err
		}
		committed, err := group.Committed(ctx, partitions)
		if err != nil {
			return err
		}
		for partition, position := range committed {
			p.received[partition.Index] = max(p.received[partition.Index], position.Offset)
		}
		p.sent, err = l.cluster.Offsets(ctx, l.Name, client.AtEnd)
		return err
	})
	return p, err
}

// Waiting implements component.Carrier.
func (c *connection) Waiting(ctx context.Context, of component.Link) (int64, error) {
	l := c.link(of)
	defer l.cluster.Close()
	if _, err := l.cluster.Offsets(ctx, l.Name, client.AtEnd); errors.Is(err, kafkago.UnknownTopicOrPartition) {
		return 0, nil
	}
	p, err := l.progress(ctx)
	return p.waiting(), err
}

// trim deletes the messages that have been received, and the pieces that no waiting message can name.
func (l link) trim(ctx context.Context, now time.Time) error {
	p, err := l.progress(ctx)
	if err != nil {
		return err
	}
	if err := l.cluster.Delete(ctx, l.Name, p.received); err != nil {
		return err
	}
	ends, err := l.cluster.Offsets(ctx, l.pieces(), client.AtEnd)
	if errors.Is(err, kafkago.UnknownTopicOrPartition) {
		return nil
	}
	old, oldErr := l.cluster.Offsets(ctx, l.pieces(), now.Add(-2*longestTransfer).UnixMilli())
	recent, recentErr := l.cluster.Offsets(ctx, l.Name, now.Add(-longestTransfer).UnixMilli())
	if err := errors.Join(err, oldErr, recentErr); err != nil {
		return err
	}
	for index := range old {
		if p.received[index] < orElse(recent[index], p.sent[index]) {
			delete(old, index)
		} else {
			old[index] = orElse(old[index], ends[index])
		}
	}
	return l.cluster.Delete(ctx, l.pieces(), old)
}

func orElse(offset, end int64) int64 {
	if offset < 0 {
		return end
	}
	return offset
}
