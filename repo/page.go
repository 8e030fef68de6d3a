package repo

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"penstock/component"
)

// A page closes at either limit.
const (
	pageCount = 2048
	pageBytes = 256 << 10
)

// Load is an amount of FlowFiles.
type Load struct {
	Count, Bytes int64
}

func (l *Load) add(other Load) { l.Count, l.Bytes = l.Count+other.Count, l.Bytes+other.Bytes }

func (l Load) negated() Load { return Load{-l.Count, -l.Bytes} }

// reference counts bytes of one content segment.
type reference struct {
	segment uint64
	bytes   int64
}

// footprint is what some FlowFiles amount to, and where their content lies.
type footprint struct {
	Load
	references []reference
}

func (f *footprint) addFile(claim component.Claim) {
	f.add(Load{1, claim.Size})
	f.refer(reference{claim.Segment, claim.Size})
}

func (f *footprint) refer(r reference) {
	if r.bytes == 0 {
		return
	}
	for i := len(f.references) - 1; i >= 0; i-- {
		if f.references[i].segment == r.segment {
			if f.references[i].bytes += r.bytes; f.references[i].bytes == 0 {
				f.references = slices.Delete(f.references, i, i+1)
			}
			return
		}
	}
	f.references = append(f.references, r)
}

// page is a queue's record of a page in the journal.
type page struct {
	id    uint64
	queue *Queue
	claim component.Claim
	count int
	// notBefore is when the penalty ends, in Unix nanoseconds, or zero.
	notBefore int64
	// done marks the FlowFiles that committed steps have consumed; left is the others.
	done bitset
	left footprint

	// What follows is not stored. taken is done, and what workers have in hand.
	taken  bitset
	stored bool
	dirty  bool
}

func (p *page) lane() *lane {
	if p.notBefore != 0 {
		return &p.queue.lanes[penalized]
	}
	return &p.queue.lanes[prompt]
}

func (p *page) key() []byte { return pageKey(p.lane().prefix, p.id) }

func pageKey(prefix []byte, id uint64) []byte {
	return binary.BigEndian.AppendUint64(slices.Clip(prefix), id)
}

func (p *page) encode(out []byte) []byte {
	out = appendInts(out, int64(p.claim.Segment), p.claim.Offset, p.claim.Size, int64(p.claim.Checksum),
		int64(p.count), p.notBefore, p.left.Count, p.left.Bytes)
	out = binary.AppendUvarint(out, uint64(len(p.left.references)))
	for _, r := range p.left.references {
		out = appendInts(out, int64(r.segment), r.bytes)
	}
	for _, word := range p.done {
		out = binary.AppendUvarint(out, word)
	}
	return out
}

func decodePageRecord(key, value []byte) (*page, error) {
	w := wire{data: value}
	p := &page{
		id:    binary.BigEndian.Uint64(key[len(key)-8:]),
		claim: component.Claim{Segment: uint64(w.int()), Offset: w.int(), Size: w.int(), Checksum: uint32(w.int())},
		count: int(w.int()), notBefore: w.int(), left: footprint{Load: Load{w.int(), w.int()}},
		stored: true,
	}
	for range w.count() {
		p.left.references = append(p.left.references, reference{uint64(w.int()), w.int()})
	}
	for w.left() > 0 {
		p.done = append(p.done, w.uint())
	}
	p.taken = slices.Clone(p.done)
	return p, w.err
}

// readPage appends all the FlowFiles of p to files.
func (r *Repo) readPage(p *page, files []component.FlowFile) ([]component.FlowFile, error) {
	data, err := r.journal.read(p.claim)
	if err == nil {
		_, files, err = decodePage(data, slices.Grow(files, p.count))
	}
	if err != nil {
		return nil, component.Outage(fmt.Errorf("reading a queue: %w", err))
	}
	return files, nil
}

// bitset grows as bits are set.
type bitset []uint64

func (b bitset) has(i int) bool { return i>>6 < len(b) && b[i>>6]&(1<<(i&63)) != 0 }

func (b *bitset) grow(words int) {
	if missing := words - len(*b); missing > 0 {
		*b = append(*b, make(bitset, missing)...)
	}
}

func (b *bitset) set(i int) {
	b.grow(i>>6 + 1)
	(*b)[i>>6] |= 1 << (i & 63)
}

func (b bitset) unset(i int) { b[i>>6] &^= 1 << (i & 63) }

func (b *bitset) include(other bitset) {
	b.grow(len(other))
	for i, word := range other {
		(*b)[i] |= word
	}
}

func (b bitset) exclude(other bitset) {
	for i := range min(len(b), len(other)) {
		b[i] &^= other[i]
	}
}

func (b bitset) firstUnset() int {
	for i, word := range b {
		if word != ^uint64(0) {
			return i<<6 + bits.TrailingZeros64(^word)
		}
	}
	return len(b) << 6
}

func (b bitset) empty() bool {
	return !slices.ContainsFunc(b, func(word uint64) bool { return word != 0 })
}

func (b bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
