package repo

import (
	"errors"
	"hash/crc32"
	"io"
	"runtime"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// checksumFile reads a stretch of the file on each of a few cores.
func checksumFile(file vfs.File) (sum uint32, size int64, err error) {
	info, err := file.Stat()
	if err != nil {
		return 0, 0, err
	}
	type stretch struct {
		sum  uint32
		size int64
		err  error
	}
	stretches := make([]stretch, min(runtime.GOMAXPROCS(0), 4))
	each := info.Size()/int64(len(stretches)) + 1
	var readers sync.WaitGroup
	for i := range stretches {
		readers.Go(func() {
			s, hash := &stretches[i], crc32.New(castagnoli)
			s.size, s.err = io.CopyBuffer(hash, io.NewSectionReader(file, int64(i)*each, each), make([]byte, flushSize))
			s.sum = hash.Sum32()
		})
	}
	readers.Wait()
	for _, s := range stretches {
		sum, size, err = joinChecksums(sum, s.sum, s.size), size+s.size, errors.Join(err, s.err)
	}
	if err == nil && size != info.Size() {
		err = errors.New("the file changed while it was read")
	}
	return sum, size, err
}

// joinChecksums returns the checksum of two texts in a row: the first times x^(8*size), plus the second.
func joinChecksums(first, second uint32, size int64) uint32 {
	// Polynomials have x^0 in the top bit.
	times := func(a, b uint32) (product uint32) {
		for ; a != 0; a, b = a<<1, b>>1^b&1*crc32.Castagnoli {
			product ^= a >> 31 * b
		}
		return product
	}
	for power := uint32(1 << (31 - 8)); size > 0; size, power = size>>1, times(power, power) {
		if size&1 == 1 {
			first = times(first, power)
		}
	}
	return first ^ second
}
