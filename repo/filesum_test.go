package repo

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestAFileHasTheChecksumOfItsBytes(t *testing.T) {
	for _, size := range []int{0, 1, 2, 3, 1000, 3*flushSize + 7} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		if sum, got, err := checksumFile(vfs.NewMemFile(data)); err != nil || got != int64(size) || sum != crc32.Checksum(data, castagnoli) {
			t.Errorf("%d bytes: got %x of %d, %v", size, sum, got, err)
		}
	}
}
