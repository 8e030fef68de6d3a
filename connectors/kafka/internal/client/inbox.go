package client

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// Source is a partition as one cluster has it.
type Source struct {
	Partition
	// Key names it for stored positions, and Stream for the identities of its messages.
	Key, Stream string
	Note        string
}

// stretch is batches of one partition that are fetched and not yet taken.
type stretch struct {
	source  *Source
	batches []Batch
	// next is the offset after it, and weight the memory that it holds.
	next   int64
	weight int
}

// inboxSize is how far fetching runs ahead.
const inboxSize = 16 << 20

// inbox passes messages from the fetchers to the one goroutine that takes them, and positions back.
type inbox struct {
	mu sync.Mutex
	// changed is closed and replaced when any of the following changes.
	changed chan struct{}
	queue   []stretch
	weight  int
	leased  bool
	// unsynced counts the leases that have been passed and not yet kept.
	unsynced int
	// recalled keeps the queue from new leases, which overlap and would put a recall off until it is empty.
	recalled bool
	// kept has the positions that are on disk by Source.Key, and uncommitted those that the group does not know yet.
	kept        map[string]Position
	uncommitted map[Partition]Position
	news        News
}

// News is what a consumer has to say besides messages.
type News struct {
	// Outage lasts until the trouble is over. Each of Problems is told once.
	Outage   error
	Problems []error
	// MemberID is a new one to store, so that the next run can clear it away if this one dies.
	MemberID string
	// Finished says that a consumer with Once has nothing more to fetch.
	Finished bool
}

func (in *inbox) update(change func()) {
	_ = in.when(context.Background(), func() bool { return true }, change)
}

// when waits for a condition, and then makes a change under the same lock.
func (in *inbox) when(ctx context.Context, ready func() bool, change func()) error {
	for {
		in.mu.Lock()
		changed := in.changed
		if ready() {
			change()
			in.changed = make(chan struct{})
			in.mu.Unlock()
			close(changed)
			return nil
		}
		in.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (in *inbox) put(ctx context.Context, s stretch) error {
	return in.when(ctx, func() bool { return in.weight < inboxSize }, func() {
		in.queue, in.weight = append(in.queue, s), in.weight+s.weight
	})
}

// recall drops what is not taken, once the fate of what is taken is known. The fetchers must have ended.
func (in *inbox) recall(ctx context.Context) error {
	in.update(func() { in.recalled, in.news.Finished = true, false })
	return in.when(ctx, func() bool { return !in.leased && in.unsynced == 0 }, func() {
		in.queue, in.weight, in.recalled = nil, 0, false
	})
}

// offered is what a new lease may read. The caller holds in.mu.
func (in *inbox) offered() []stretch {
	if in.recalled {
		return nil
	}
	return in.queue
}

func (in *inbox) hasUncommitted() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return len(in.uncommitted) > 0
}

// takeUncommitted leaves it to the caller to put the positions back if it cannot commit them.
func (in *inbox) takeUncommitted() (positions map[Partition]Position) {
	in.mu.Lock()
	defer in.mu.Unlock()
	positions, in.uncommitted = in.uncommitted, map[Partition]Position{}
	return positions
}

func (in *inbox) putBack(positions map[Partition]Position) {
	in.update(func() {
		maps.Copy(positions, in.uncommitted)
		in.uncommitted = positions
	})
}

// Lease is the right to read what has been fetched. The group cannot
// take partitions away until it is ended, by Keep or Release.
type Lease struct {
	News
	// Reached is where reading has got to, by Source.Key.
	Reached map[string]Position
	// Early says that the last lease is not kept yet, so this one has not waited: the group may be waiting for that.
	Early bool

	inbox      *inbox
	partitions map[Partition]Position
	rest       []stretch
	// finished counts the stretches that are read to their end.
	finished int
	passed   bool
}

// Lease returns at once, unless wait asks it to stay until there are messages or the consumer can get no further.
func (in *inbox) Lease(ctx context.Context, wait bool) (*Lease, error) {
	l := &Lease{inbox: in, Reached: map[string]Position{}, partitions: map[Partition]Position{}}
	return l, in.when(ctx, func() bool {
		return !in.leased && (!wait || in.unsynced > 0 || len(in.offered()) > 0 || in.news.Finished || in.news.Outage != nil || in.news.MemberID != "")
	}, func() {
		l.News, l.rest, l.Early = in.news, slices.Clone(in.offered()), in.unsynced > 0
		in.leased, in.news.Problems = true, nil
	})
}

// Empty reports that there is nothing left to read.
func (l *Lease) Empty() bool { return len(l.rest) == 0 }

// Read visits messages, those of each partition in order, until it has had count of them or as many bytes.
// The messages stay valid after their visit.
func (l *Lease) Read(count int, bytes int64, visit func(*Source, *Message) error) error {
	var m Message
	for ; len(l.rest) > 0; l.rest, l.finished = l.rest[1:], l.finished+1 {
		s := &l.rest[0]
		s.batches = slices.Clone(s.batches) // the inbox's own stay as they are, for Release
		for started := false; len(s.batches) > 0; {
			if s.batches[0].Size() == 0 {
				s.batches = s.batches[1:]
				continue
			}
			if count <= 0 || bytes <= 0 {
				if started {
					l.reach(s.source, m.Offset+1)
				}
				return nil
			}
			s.batches[0].Read(&m)
			if err := visit(s.source, &m); err != nil {
				return err
			}
			started, count, bytes = true, count-1, bytes-int64(len(m.Key)+len(m.Value)+len(m.Headers.Data))
		}
		l.reach(s.source, s.next)
	}
	return nil
}

func (l *Lease) reach(source *Source, offset int64) {
	position := Position{offset, source.Note}
	l.Reached[source.Key], l.partitions[source.Partition] = position, position
}

// Pass lets the next lease read on from here. Keep must follow.
func (l *Lease) Pass() {
	if l.passed {
		return
	}
	in := l.inbox
	in.update(func() {
		for _, s := range in.queue[:l.finished] {
			in.weight -= s.weight
		}
		in.queue, in.leased = slices.Delete(in.queue, 0, l.finished), false
		copy(in.queue, l.rest)
		in.unsynced++
	})
	l.passed = true
}

// Keep says that what was read is on disk, so its offsets may be committed.
func (l *Lease) Keep() {
	l.Pass()
	in := l.inbox
	in.update(func() {
		if in.unsynced--; l.MemberID == in.news.MemberID {
			in.news.MemberID = ""
		}
		maps.Copy(in.kept, l.Reached)
		maps.Copy(in.uncommitted, l.partitions)
	})
}

// Release leaves the messages to be read again.
func (l *Lease) Release() { l.inbox.update(func() { l.inbox.leased = false }) }
