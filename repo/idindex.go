package repo

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"penstock/component"
)

// Beside each journal segment lies an index that tells in which granules of it the pages that
// mention a FlowFile begin. It may name too many, never too few. It is derived from the pages
// alone, so it is never synced: one that is missing, stale or torn is built again.
//
// The file is a hash table: a byte with the log of the number of buckets; for each bucket its
// start, length and checksum; then the buckets, each posting in four bytes.
const (
	indexSuffix = ".ids"
	granuleBits = 12 // leaves 12 bits for a granule's number, as a page begins before segmentSize
	granuleMask = segmentSize>>granuleBits - 1
	bucketLoad  = 64
	slotSize    = 12
	// neighbourBits lets 64 consecutive serials share a posting.
	neighbourBits = 6
)

// Role is the part that a FlowFile has in an event.
type Role byte

// The values are stored.
const (
	// Subject is the FlowFile that the event happened to.
	Subject Role = iota
	// Parent is the one that the subject was forked, cloned or replayed from.
	Parent
	// Merged is the one that the subject was joined into.
	Merged
)

// Who returns the Printed id of the FlowFile that has a role in f's event, or zero.
func (role Role) Who(f *component.FlowFile) component.ID {
	switch role {
	case Subject:
		return f.ID.Printed()
	case relativeRole(f):
		return f.Event.Related.Printed()
	}
	return component.ID{}
}

func relativeRole(f *component.FlowFile) Role {
	if f.Event.Kind == component.EventJoin {
		return Merged
	}
	return Parent
}

// term is a hash with room for a granule in its lowest bits, which makes it a posting. A relative
// shares none with its neighbours, as each of them may have a million events.
func term(role Role, id component.ID) uint64 {
	if id = id.Printed(); role == Subject {
		id.Serial >>= neighbourBits
	}
	text := [17]byte{16: byte(role)}
	binary.LittleEndian.PutUint64(text[:], id.Origin)
	binary.LittleEndian.PutUint64(text[8:], id.Serial)
	return xxhash.Sum64(text[:]) &^ granuleMask
}

// terms is what one page mentions.
type terms []uint64

func (t *terms) note(f, previous *component.FlowFile) {
	if len(*t) == 0 || f.ID.Origin != previous.ID.Origin || (f.ID.Serial^previous.ID.Serial)>>neighbourBits != 0 {
		*t = append(*t, term(Subject, f.ID))
	}
	if e, p := &f.Event, &previous.Event; e.Related != (component.ID{}) && (e.Related != p.Related || e.Kind != p.Kind) {
		*t = append(*t, term(relativeRole(f), e.Related))
	}
}

// postings is an index in the making. It is only appended to, so a copy can be read without a lock.
type postings struct {
	segment uint64
	// covered is the size of the segment. It goes into the checksums, so that they fit no other.
	covered int64
	list    []uint64
}

type indexBuilder struct {
	postings
	// recent spots most repeats.
	recent [512]uint64
}

func (b *indexBuilder) add(page component.Claim, mentioned terms) {
	b.covered = page.Offset + page.Size
	for _, term := range mentioned {
		posting := term | uint64(page.Offset>>granuleBits)
		if seen := &b.recent[term>>granuleBits%uint64(len(b.recent))]; *seen != posting {
			*seen, b.list = posting, append(b.list, posting)
		}
	}
}

func bucketChecksum(covered int64, log byte, bucket uint64, data []byte) uint32 {
	return crc32.Update(^uint32(covered)^uint32(bucket)<<8^uint32(log), castagnoli, data)
}

func (p postings) encode() []byte {
	log := byte(bits.Len(uint(len(p.list) / bucketLoad)))
	ends := make([]uint32, 1<<log)
	for _, posting := range p.list {
		ends[posting>>(64-log)] += 4
	}
	size := uint32(1 + slotSize*len(ends))
	for i, length := range ends {
		ends[i], size = size, size+length
	}
	out := make([]byte, size)
	for _, posting := range p.list {
		end := &ends[posting>>(64-log)]
		binary.LittleEndian.PutUint32(out[*end:], uint32(posting))
		*end += 4
	}
	start := uint32(1 + slotSize*len(ends))
	out[0] = log
	slots := out[:1]
	for i, end := range ends {
		for _, field := range [...]uint32{start, end - start, bucketChecksum(p.covered, log, uint64(i), out[start:end])} {
			slots = binary.LittleEndian.AppendUint32(slots, field)
		}
		start = end
	}
	return out
}

// idIndex reads an encoded index.
type idIndex struct {
	io.ReaderAt
	size, covered int64
	log           byte
}

func readIndex(data io.ReaderAt, size, covered int64) (*idIndex, error) {
	var log [1]byte
	_, err := data.ReadAt(log[:], 0)
	return &idIndex{data, size, covered, log[0]}, err
}

// granules returns, in order, the offsets of the granules that may hold a term.
func (x *idIndex) granules(term uint64) (offsets []int64, err error) {
	if x.log > 32 {
		return nil, errMalformed
	}
	var slot [slotSize]byte
	bucket := term >> (64 - x.log)
	if _, err := x.ReadAt(slot[:], 1+slotSize*int64(bucket)); err != nil {
		return nil, err
	}
	w := wire{data: slot[:]}
	start, length, checksum := int64(w.uint32()), int64(w.uint32()), w.uint32()
	if start == 0 || start+length > x.size {
		return nil, errMalformed
	}
	w = wire{data: make([]byte, length)}
	if _, err := io.ReadFull(io.NewSectionReader(x, start, length), w.data); err != nil {
		return nil, err
	}
	if bucketChecksum(x.covered, x.log, bucket, w.data) != checksum {
		return nil, errMalformed
	}
	for w.left() > 0 {
		posting := w.uint32()
		offset := int64(posting&granuleMask) << granuleBits
		if posting&^granuleMask == uint32(term) && (len(offsets) == 0 || offsets[len(offsets)-1] != offset) {
			offsets = append(offsets, offset)
		}
	}
	return offsets, nil
}

// indexPage notes a page that is being written. The caller holds journalMu.
func (r *Repo) indexPage(page component.Claim, mentioned terms) {
	if b := &r.indexing; b.segment != page.Segment {
		r.saveIndex(b.segment, b.encode())
		*b = indexBuilder{postings: postings{segment: page.Segment, list: make([]uint64, 0, len(b.list))}}
	}
	r.indexing.add(page, mentioned)
}

func (r *Repo) closeIndex() {
	r.journalMu.Lock()
	defer r.journalMu.Unlock()
	r.saveIndex(r.indexing.segment, r.indexing.encode())
}

func (r *Repo) indexPath(segment uint64) string { return r.journal.path(segment) + indexSuffix }

// saveIndex may fail, which only costs a later reader time.
func (r *Repo) saveIndex(segment uint64, index []byte) {
	r.mu.Lock()
	seg := r.journal.segments[segment]
	r.mu.Unlock()
	if seg == nil {
		return
	}
	file, err := r.fs.Create(r.indexPath(segment), category)
	if err == nil {
		_, err = file.Write(index)
		err = errors.Join(err, file.Close())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if seg.indexSize = int64(len(index)); err != nil || seg.forgotten {
		r.removeIndex(seg)
	}
}

// removeIndex needs r.mu.
func (r *Repo) removeIndex(seg *segment) {
	_ = r.fs.Remove(r.indexPath(seg.id))
	seg.indexSize = 0
}
