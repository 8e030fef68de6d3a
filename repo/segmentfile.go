package repo

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"sort"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

// errDamaged marks stored data that will not read better at another try.
var errDamaged = errors.New("stored data is damaged")

// extent is a range of a segment as it was first written.
type extent struct {
	Offset, Size int64
}

// segmentFile reads a segment by its original offsets. A ".kept" file holds only
// some extents: their count, the extents, and then their bytes.
type segmentFile struct {
	vfs.File
	id      uint64
	path    string
	extents []extent
	starts  []int64
}

func (s *store) open(id uint64) (*segmentFile, error) {
	f := &segmentFile{id: id, path: s.path(id)}
	var err error
	if f.File, err = s.r.fs.Open(f.path); !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	f.path += keptSuffix
	if f.File, err = s.r.fs.Open(f.path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s: %w", errDamaged, s.path(id), fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	if err := f.readExtents(); err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("%w: %s: %w", errDamaged, f.path, err)
	}
	return f, nil
}

func (f *segmentFile) readExtents() error {
	in := bufio.NewReader(f.File)
	var count uint32
	if err := binary.Read(in, binary.LittleEndian, &count); err != nil {
		return err
	}
	if info, err := f.Stat(); err != nil || 16*int64(count) > info.Size() {
		return errors.New("impossible number of extents")
	}
	f.extents = make([]extent, count)
	if err := binary.Read(in, binary.LittleEndian, f.extents); err != nil {
		return err
	}
	start := int64(4 + 16*count)
	end := int64(0)
	for _, e := range f.extents {
		if e.Offset < end || e.Size < 0 || e.Offset > 1<<50 || e.Size > 1<<50 {
			return errors.New("impossible extents")
		}
		end = e.Offset + e.Size
		f.starts = append(f.starts, start)
		start += e.Size
	}
	return nil
}

// extentAt returns the index of the extent that holds offset, or -1.
func (f *segmentFile) extentAt(offset int64) int {
	i := sort.Search(len(f.extents), func(i int) bool { return f.extents[i].Offset > offset }) - 1
	if i >= 0 && offset >= f.extents[i].Offset+f.extents[i].Size {
		return -1
	}
	return i
}

func (f *segmentFile) covers(offset int64) bool { return f.extents == nil || f.extentAt(offset) >= 0 }

// ReadAt stops with io.EOF at the end of the extent that holds offset.
func (f *segmentFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if f.extents == nil {
		n, err = f.File.ReadAt(p, offset)
	} else if i := f.extentAt(offset); i >= 0 {
		n, err = io.NewSectionReader(f.File, f.starts[i], f.extents[i].Size).ReadAt(p, offset-f.extents[i].Offset)
	} else {
		err = io.EOF
	}
	if errors.Is(err, syscall.EIO) {
		err = fmt.Errorf("%w: %w", errDamaged, err)
	}
	return n, err
}

func (f *segmentFile) damaged(claim component.Claim) error {
	return fmt.Errorf("%w: %d bytes at offset %d of %s do not match their checksum", errDamaged, claim.Size, claim.Offset, f.path)
}

// verify checks that data, read from the start of claim, holds it whole.
func (f *segmentFile) verify(claim component.Claim, data []byte) ([]byte, error) {
	if int64(len(data)) < claim.Size || crc32.Checksum(data[:claim.Size], castagnoli) != claim.Checksum {
		return nil, f.damaged(claim)
	}
	return data[:claim.Size:claim.Size], nil
}

func (s *store) read(claim component.Claim) ([]byte, error) {
	f, err := s.open(claim.Segment)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, claim.Size)
	n, err := f.ReadAt(data, claim.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return f.verify(claim, data[:n])
}

// copyUnverified writes whatever is left of a claim.
func (s *store) copyUnverified(out io.Writer, claim component.Claim) error {
	f, err := s.open(claim.Segment)
	if err == nil {
		defer f.Close()
		_, err = io.Copy(out, io.NewSectionReader(f, claim.Offset, claim.Size))
	}
	if errors.Is(err, errDamaged) {
		return nil
	}
	return err
}

func (s *store) readUnverified(claim component.Claim) ([]byte, error) {
	var data bytes.Buffer
	err := s.copyUnverified(&data, claim)
	return data.Bytes(), err
}

// keep rewrites a segment with only the given extents. Claims stay valid.
func (s *store) keep(id uint64, extents []extent) (size int64, err error) {
	extents = mergeExtents(extents)
	old, err := s.open(id)
	if err != nil {
		return 0, err
	}
	defer old.Close()
	err = s.r.replaceFile(s.dir, segmentName(id)+keptSuffix, func(file io.Writer) error {
		out := bufio.NewWriterSize(file, flushSize)
		// A bufio.Writer keeps its first error for Flush.
		_ = binary.Write(out, binary.LittleEndian, uint32(len(extents)))
		_ = binary.Write(out, binary.LittleEndian, extents)
		for _, e := range extents {
			if _, err := io.CopyN(out, io.NewSectionReader(old, e.Offset, e.Size), e.Size); err != nil {
				return err
			}
			size += e.Size
		}
		return out.Flush()
	})
	if err == nil {
		_ = s.r.fs.Remove(s.path(id)) // if this is lost, Open removes it
	}
	return size, err
}

func mergeExtents(extents []extent) []extent {
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.Offset, b.Offset) })
	merged := extents[:0]
	for _, e := range extents {
		if last := len(merged) - 1; last >= 0 && e.Offset <= merged[last].Offset+merged[last].Size {
			merged[last].Size = max(merged[last].Size, e.Offset+e.Size-merged[last].Offset)
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}
