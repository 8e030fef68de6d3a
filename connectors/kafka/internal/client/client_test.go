package client

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/segmentio/kafka-go/compress"
)

// encoded is a batch whose values are its offsets.
func encoded(t testing.TB, first, count int, compression compress.Compression) []byte {
	var entries []*entry
	for i := range count {
		m := Message{Value: fmt.Append(nil, first+i)}
		m.Headers.Add("h", nil)
		entries = append(entries, &entry{timestamp: int64(1000 - i), body: appendBody(nil, &m)})
	}
	data, err := appendBatch(nil, entries, compression)
	if err != nil {
		t.Fatal(err)
	}
	binary.BigEndian.PutUint64(data, uint64(first))
	stamp(data, identity{}, 0)
	return data
}

func TestADamagedBatchIsNotPassedOver(t *testing.T) {
	damaged := encoded(t, 2, 2, compress.None)
	damaged[len(damaged)-5] ^= 1
	part, cursor := fetched{batches: slices.Concat(encoded(t, 0, 2, compress.Gzip), damaged, encoded(t, 4, 2, compress.None))}, &Cursor{End: math.MaxInt64}
	err := part.decode(cursor, func(*Cursor, []Batch, int) error { return nil })
	if !strings.Contains(fmt.Sprint(err), "offset 2 cannot be read: its checksum is wrong") || cursor.Offset != 2 {
		t.Errorf("at offset %d: %v", cursor.Offset, err)
	}
}

// Steps of any size, kept or undone, take each message once, and the position never passes one that is not taken.
func TestLeases(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		in := &inbox{changed: make(chan struct{}), kept: map[string]Position{}, uncommitted: map[Partition]Position{}}
		source, cursor := &Source{Key: "key"}, &Cursor{Offset: 1, End: 50}
		for first := 0; first < 60; {
			var part fetched
			for range 1 + random.IntN(3) {
				count := 1 + random.IntN(6)
				part.batches, first = append(part.batches, encoded(t, first, count, compress.Compression(random.IntN(3)))...), first+count
			}
			part.batches = append(part.batches, encoded(t, first, 1, compress.None)[:random.IntN(headerSize)]...)
			if err := part.decode(cursor, func(c *Cursor, batches []Batch, weight int) error {
				return in.put(t.Context(), stretch{source, batches, c.Offset, weight})
			}); err != nil {
				t.Fatal(err)
			}
		}
		next, onDisk := int64(1), int64(1)
		keepLast := func() {}
		for len(in.queue) > 0 {
			lease, _ := in.Lease(t.Context(), false)
			reached := next
			if err := lease.Read(1+random.IntN(9), 1+random.Int64N(40), func(_ *Source, m *Message) error {
				if reached++; m.Offset != reached-1 || string(m.Value) != fmt.Sprint(m.Offset) {
					return fmt.Errorf("%+v, want offset %d", m, reached-1)
				}
				return nil
			}); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			keepLast()
			if keepLast = func() {}; random.IntN(3) == 0 {
				lease.Release()
			} else if next, keepLast = reached, func() { lease.Keep(); onDisk = reached }; random.IntN(2) == 0 {
				lease.Pass()
			} else {
				keepLast()
				keepLast = func() {}
			}
			if position, kept := in.uncommitted[source.Partition]; kept && position.Offset != onDisk {
				t.Fatalf("seed %d: would commit %d, with %d on disk", seed, position.Offset, onDisk)
			}
		}
		if next != 50 || in.weight != 0 {
			t.Fatalf("seed %d: ended at %d with the weight %d", seed, next, in.weight)
		}
	}
}

func TestPartitionsAreNotHandedBackDuringAStep(t *testing.T) {
	in := &inbox{changed: make(chan struct{})}
	lease, _ := in.Lease(t.Context(), false)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := in.recall(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("during the lease: %v", err)
	}
	if lease.Release(); in.recall(ended) != nil {
		t.Error("not after the lease either")
	}
	lease, _ = in.Lease(t.Context(), false)
	if lease.Pass(); in.recall(ended) == nil {
		t.Error("before the step is on disk")
	}
	next, err := in.Lease(ended, true)
	if err != nil || !next.Early {
		t.Fatalf("the next step waited, which holds up the last: %v", err)
	}
	next.Release()
	if lease.Keep(); in.recall(ended) != nil {
		t.Error("not once it is on disk either")
	}
}

// Steps that run ahead always hold a lease, and a member that is handing partitions back sends no heartbeats.
func TestPartitionsAreHandedBackThoughStepsFollowEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := &inbox{changed: make(chan struct{}), queue: make([]stretch, 1), news: News{Finished: true}}
		last, _ := in.Lease(t.Context(), true)
		recalled := make(chan error, 1)
		go func() { recalled <- in.recall(t.Context()) }()
		synctest.Wait()

		last.Pass()
		next, _ := in.Lease(t.Context(), true)
		if !next.Empty() || next.Finished {
			t.Errorf("during the recall a step got %d stretches, and finished is %v", len(next.rest), next.Finished)
		}
		next.Release()
		last.Keep()
		if err := <-recalled; err != nil {
			t.Fatal(err)
		}

		_ = in.put(t.Context(), stretch{})
		if next, _ = in.Lease(t.Context(), true); len(next.rest) != 1 {
			t.Errorf("after the recall a step got %d stretches", len(next.rest))
		}
	})
}

func TestResume(t *testing.T) {
	here := origin{"cluster", [16]byte{1}}
	ours, later := here.newNote(), here.newNote()
	deleted, mirrored, older := origin{"cluster", [16]byte{2}}.newNote(), origin{"other", [16]byte{2}}.newNote(), origin{cluster: "cluster"}.newNote()
	none := Position{Offset: nowhere}
	for name, c := range map[string]struct{ committed, kept, want Position }{
		"a new group":              {none, none, none},
		"killed before the commit": {Position{5, ours}, Position{9, ours}, Position{9, ours}},
		"another member went on":   {Position{9, ours}, Position{5, ours}, Position{9, ours}},
		"the offsets have expired": {none, Position{9, ours}, Position{9, ours}},
		"reset by an operator":     {Position{2, ""}, Position{9, ours}, Position{2, ""}},
		"killed soon after that":   {Position{2, later}, Position{9, ours}, Position{2, later}},
		"another client's note":    {Position{2, "theirs"}, none, Position{2, ""}},
		"a deleted topic's offset": {Position{9, deleted}, none, Position{0, ""}},
		"over one of this topic":   {Position{9, deleted}, Position{2, ours}, Position{2, ours}},
		"mirrored from elsewhere":  {Position{9, mirrored}, none, Position{9, mirrored}},
		"before topics had ids":    {Position{9, older}, none, Position{9, older}},
	} {
		if got := here.resume(c.committed, c.kept); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func FuzzResponses(f *testing.F) {
	for compression := range compress.Zstd + 1 {
		f.Add(encoded(f, 3, 4, compression))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, version := range []int16{4, 13} {
			readFetchResponse(&decoder{data: data, flexible: version > 4}, version)
			readMetadata(&decoder{data: data, flexible: version > 4}, version)
		}
		if data = slices.Clone(data); len(data) >= headerSize {
			binary.BigEndian.PutUint32(data[checksumAt:], crc32.Checksum(data[attributesAt:], castagnoli))
		}
		batch, err := decodeBatch(data, 0, math.MaxInt64)
		for m := (Message{}); err == nil && batch.Size() > 0; {
			if !batch.Read(&m) || m.Offset >= batch.Next {
				t.Fatalf("a batch that passed has the record %+v, and ends at %d", m, batch.Next)
			}
		}
	})
}
