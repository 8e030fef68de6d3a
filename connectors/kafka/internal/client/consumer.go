package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
)

// Where to start in a partition for which there is no position.
const (
	Earliest = "earliest"
	Latest   = "latest"
	Nowhere  = "none"
)

// Subscription says what to consume.
type Subscription struct {
	// Topics names them, unless Matches chooses among all but the cluster's internal ones.
	Topics  []string
	Matches func(topic string) (bool, error)
	Reset   string
	Reading Reading
	// Once stops at the offsets that the partitions have now.
	Once bool
	// Prompt commits ten times as often while messages flow, for senders that go by the lag.
	Prompt bool
	// Wake is called when there are messages or News.
	Wake func()
}

// Consumer keeps a member in its group and fetches its partitions, in the background.
type Consumer struct {
	Subscription
	inbox

	member *Member
	stop   context.CancelFunc
	ended  chan struct{}
	// original has the partitions that there were at the start with their topics' ids, and ends their bounds for Once.
	original map[Partition][16]byte
	ends     map[Partition]int64
	missing  map[string]bool
	// groupOutage and fetchOutage make up News.Outage.
	groupOutage, fetchOutage error
}

// Consume starts a consumer. Kept has the positions that earlier runs stored, by Source.Key.
func Consume(member *Member, subscription Subscription, kept map[string]Position) *Consumer {
	ctx, stop := context.WithCancel(context.Background())
	c := &Consumer{
		Subscription: subscription, member: member, stop: stop, ended: make(chan struct{}), ends: map[Partition]int64{},
		inbox: inbox{changed: make(chan struct{}), kept: kept, uncommitted: map[Partition]Position{}},
	}
	go c.run(ctx)
	return c
}

// farewell bounds the requests that follow Close.
const farewell = 5 * time.Second

// Close commits what is kept and leaves the group.
func (c *Consumer) Close() error {
	c.stop()
	<-c.ended
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	defer c.member.Cluster.Close()
	return errors.Join(c.commit(ctx), c.member.Leave(ctx))
}

func (c *Consumer) tell(change func(*News)) {
	c.update(func() {
		change(&c.news)
		c.news.Outage = cmp.Or(c.groupOutage, c.fetchOutage)
	})
	c.Wake()
}

// maxProblems bounds those that wait to be told.
const maxProblems = 100

func (c *Consumer) report(problem error) {
	c.tell(func(n *News) { n.Problems = append(n.Problems[:min(len(n.Problems), maxProblems)], problem) })
}

func (c *Consumer) run(ctx context.Context) {
	defer close(c.ended)
	for retry := (Retry{}); ctx.Err() == nil; {
		err := c.generation(ctx, func() {
			retry = Retry{}
			c.tell(func(*News) { c.groupOutage = nil })
		})
		if err == nil || Rebalancing(err) || ctx.Err() != nil {
			continue
		}
		pause, outage := retry.Failed(err, c.member.Cluster.Patience)
		if outage {
			c.tell(func(*News) { c.groupOutage = err })
		}
		Sleep(ctx, pause)
	}
}

// generation joins the group, and reads its share until it has to join again.
func (c *Consumer) generation(ctx context.Context, joined func()) error {
	topics, layout, err := c.survey(ctx)
	if err != nil {
		return err
	}
	partitions, err := c.member.Join(ctx, topics, layout, func() error {
		c.tell(func(n *News) { n.MemberID = c.member.ID })
		return c.when(ctx, func() bool { return c.news.MemberID == "" }, func() {})
	})
	if err != nil {
		return err
	}
	c.takeUncommitted() // they may be someone else's by now; those that are not are found among the kept
	r, err := c.newReader(ctx, partitions)
	if err != nil {
		return err
	}
	joined()
	fetching, stopFetching := context.WithCancel(ctx)
	fetched := make(chan struct{})
	go func() {
		defer close(fetched)
		r.run(fetching)
	}()
	err = c.attend(ctx, layout)
	stopFetching()
	<-fetched
	if c.recall(ctx) == nil && (err == nil || errors.Is(err, kafka.RebalanceInProgress)) {
		err = c.commit(ctx)
	}
	return err
}

const (
	commitInterval = 100 * time.Millisecond
	// surveyInterval is how soon new topics and partitions are noticed.
	surveyInterval = 5 * time.Second
)

// attend does a member's duties. It returns nil when the topics or their partitions have changed.
func (c *Consumer) attend(ctx context.Context, layout []byte) error {
	beatInterval := min(time.Second, c.member.SessionTimeout/3)
	var flowed time.Time
	pause := commitInterval
	for beaten, surveyed := time.Now(), time.Now(); Sleep(ctx, pause); {
		if c.hasUncommitted() {
			flowed = time.Now()
		}
		if pause = commitInterval; c.Prompt && time.Since(flowed) < commitInterval {
			pause /= 10
		}
		if err := c.commit(ctx); err != nil {
			return err
		}
		if time.Since(beaten) > beatInterval {
			if err := c.member.Heartbeat(ctx); err != nil {
				return err
			}
			beaten = time.Now()
		}
		if !c.Once && time.Since(surveyed) > surveyInterval {
			if _, now, err := c.survey(ctx); err != nil || !bytes.Equal(now, layout) {
				return err
			}
			surveyed = time.Now()
		}
	}
	return ctx.Err()
}

func (c *Consumer) commit(ctx context.Context) error {
	positions := c.takeUncommitted()
	err := c.member.Commit(ctx, positions)
	if err != nil {
		c.putBack(positions)
	}
	return err
}

// survey returns the topics to subscribe to, and a digest of their identities and sizes.
func (c *Consumer) survey(ctx context.Context) (topics []string, layout []byte, err error) {
	metadata, err := c.member.Cluster.Metadata(ctx, c.Topics, false)
	if err != nil {
		return nil, nil, err
	}
	digest, partitions, missing := fnv.New64a(), map[Partition][16]byte{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(metadata.Topics)) {
		topic := metadata.Topics[name]
		if c.Matches != nil {
			if matches, err := c.Matches(name); err != nil {
				return nil, nil, err
			} else if !matches || topic.Internal {
				continue
			}
		}
		if missing[name] = errors.Is(topic.Err, kafka.UnknownTopicOrPartition); missing[name] {
			if !c.missing[name] {
				c.report(fmt.Errorf("the topic %s does not exist; it will be read once it does", name))
			}
			continue
		} else if topic.Err != nil {
			return nil, nil, topic.Err
		}
		topics = append(topics, name)
		fmt.Fprintln(digest, name, topic.ID, len(topic.Leaders))
		for i := range topic.Leaders {
			partitions[Partition{name, int32(i)}] = topic.ID
		}
	}
	if c.missing = missing; c.original == nil {
		c.original = partitions
	}
	return topics, digest.Sum(nil), nil
}
