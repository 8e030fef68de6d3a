package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol/initproducerid"
)

// Producer writes idempotently, and waits for all replicas in sync. Each partition has one batch
// under way, which is sent again unchanged until its fate is known, so that order holds.
type Producer struct {
	Cluster     *Cluster
	Compression compress.Compression
	// MaxSize limits a message. AckWait is how long a leader waits for its replicas.
	MaxSize int
	AckWait time.Duration
	// RejectMissing has the messages for a topic that is gone rejected, so that they do not hold up those for others.
	RejectMissing bool

	outbox
	// dealt is how many entries are in the queues of their logs, and busy lists those logs.
	dealt        int
	busy         []*partitionLog
	destinations map[string]*Destination
	refused      map[string]bool
	clusterID    string
	identity     *identity
}

// identity is what a broker knows a producer by.
type identity struct {
	id    int64
	epoch int16
}

// Destination is a topic to write to.
type Destination struct {
	count    int
	turn     int
	logs     []*partitionLog
	lookedUp time.Time
	// missing is why the last look did not find it.
	missing error
}

// Partitions is their number.
func (d *Destination) Partitions() int { return d.count }

// Turn returns each partition in turn.
func (d *Destination) Turn() int {
	d.turn = (d.turn + 1) % d.count
	return d.turn
}

const (
	// batchBytes is below the brokers' default limit.
	batchBytes = 1000_000
	// metadataAge is how soon new partitions are used.
	metadataAge = time.Minute
	// maxDestinations bounds the memory of a flow whose topic names keep changing.
	maxDestinations = 10_000
)

// Destination looks a topic up, and has it created if the cluster does that.
func (p *Producer) Destination(ctx context.Context, topic string) (*Destination, error) {
	d := p.destinations[topic]
	if d != nil && d.missing == nil && time.Since(d.lookedUp) < metadataAge {
		return d, nil
	}
	if p.destinations == nil || len(p.destinations) > maxDestinations && len(p.entries) == 0 {
		p.destinations, p.refused, p.identity = map[string]*Destination{}, map[string]bool{}, nil
	}
	lookUp := func() error { return p.lookUp(ctx, []string{topic}) }
	err := lookUp()
	// A topic that did not come into being the last time is not waited for again.
	if err != nil && !p.refused[topic] {
		err = p.Cluster.Persist(ctx, lookUp)
	}
	if delete(p.refused, topic); TopicRefused(err) && len(p.refused) < maxDestinations {
		p.refused[topic] = true
	}
	return p.destinations[topic], err
}

// TopicRefused reports whether err says that a topic is missing, or closed to this user.
func TopicRefused(err error) bool {
	return errors.Is(err, kafka.UnknownTopicOrPartition) || errors.Is(err, kafka.TopicAuthorizationFailed) || errors.Is(err, kafka.InvalidTopic)
}

func (p *Producer) lookUp(ctx context.Context, topics []string) error {
	metadata, err := p.Cluster.Metadata(ctx, topics, true)
	if err != nil {
		return err
	}
	// In another cluster the same id may be someone else's, and a batch could pass for one of theirs.
	if metadata.ClusterID != p.clusterID {
		p.clusterID, p.identity = metadata.ClusterID, nil
		for _, d := range p.destinations {
			for _, log := range d.logs {
				log.identity = nil
			}
		}
	}
	for _, name := range topics {
		topic := metadata.Topics[name]
		if topic == nil || len(topic.Leaders) == 0 {
			_, missing := metadata.Leader(Partition{Topic: name})
			if d := p.destinations[name]; d != nil {
				d.missing = missing
			}
			err = cmp.Or(err, missing)
			continue
		}
		d := cmp.Or(p.destinations[name], &Destination{turn: rand.IntN(len(topic.Leaders))})
		p.destinations[name], d.count, d.lookedUp, d.missing = d, len(topic.Leaders), time.Now(), nil
		for i := len(d.logs); i < d.count; i++ {
			d.logs = append(d.logs, &partitionLog{Partition: Partition{name, int32(i)}, maxBytes: min(batchBytes, p.MaxSize), maxCount: math.MaxInt32})
		}
		for i, log := range d.logs {
			if i < d.count {
				log.leader = topic.Leaders[i]
			} else if len(log.queue) > 0 {
				p.abandon(log, fmt.Errorf("%s no longer exists", log.Partition))
			}
		}
	}
	return err
}

// Flush returns when every message is delivered or rejected. After an error the
// outbox keeps the rest, and Flush must succeed before anything is added.
func (p *Producer) Flush(ctx context.Context) error {
	for ; p.dealt < len(p.entries); p.dealt++ {
		e := &p.entries[p.dealt]
		if e.log.queue = append(e.log.queue, e); len(e.log.queue) == 1 {
			p.busy = append(p.busy, e.log)
		}
	}
	for len(p.busy) > 0 {
		if err := p.Cluster.Persist(ctx, func() error { return p.round(ctx) }); err != nil && !p.abandonMissing(err) {
			return err
		}
	}
	p.dealt = 0
	p.empty()
	return nil
}

// abandon rejects all that waits for a partition. Its sequence is then in doubt, so it goes on under a new identity.
func (p *Producer) abandon(log *partitionLog, cause error) {
	log.pending, log.identity, p.identity = len(log.queue), nil, nil
	log.reject(cause)
}

// abandonMissing reports whether it has removed a cause of the outage.
func (p *Producer) abandonMissing(outage error) bool {
	before := len(p.busy)
	if p.RejectMissing && TopicRefused(outage) {
		p.busy = slices.DeleteFunc(p.busy, func(log *partitionLog) bool {
			if missing := p.destinations[log.Topic].missing; TopicRefused(missing) {
				p.abandon(log, missing)
			}
			return len(log.queue) == 0
		})
	}
	return len(p.busy) < before
}

// round sends one batch for each partition, to all leaders at once.
func (p *Producer) round(ctx context.Context) error {
	lost := map[string]bool{}
	for _, log := range p.busy {
		if log.leader == "" {
			lost[log.Topic] = true
		}
	}
	if len(lost) > 0 {
		if err := p.lookUp(ctx, slices.Collect(maps.Keys(lost))); err != nil {
			return err
		}
	}
	if err := p.identify(ctx); err != nil {
		return err
	}
	var troubles []error
	byLeader := map[string][]*partitionLog{}
	for _, log := range p.busy {
		if log.identity == nil {
			log.identity, log.sequence = p.identity, 0
		}
		if log.leader == "" {
			troubles = append(troubles, log.blame(int16(kafka.LeaderNotAvailable)))
		} else {
			byLeader[log.leader] = append(byLeader[log.leader], log)
		}
	}
	var sending sync.WaitGroup
	var shipments []*shipment
	for leader, logs := range byLeader {
		s := &shipment{}
		shipments = append(shipments, s)
		sending.Go(func() { s.err = s.send(ctx, p, leader, logs) })
	}
	sending.Wait()
	for _, s := range shipments {
		troubles = append(troubles, s.settle())
	}
	p.busy = slices.DeleteFunc(p.busy, func(log *partitionLog) bool {
		if log.identity == nil {
			p.identity = nil
		}
		return len(log.queue) == 0
	})
	return cmp.Or(troubles...)
}

func (p *Producer) identify(ctx context.Context) error {
	if p.identity != nil {
		return nil
	}
	response, err := ask[*initproducerid.Response](ctx, p.Cluster, "", 0, &initproducerid.Request{TransactionTimeoutMs: math.MaxInt32})
	if err != nil {
		return err
	} else if response.ErrorCode != 0 {
		return fmt.Errorf("asking for a producer id: %w", refusal(response.ErrorCode))
	}
	p.identity = &identity{response.ProducerID, response.ProducerEpoch}
	return nil
}
