package parquet

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// spares has the buffers of pages and arrays, by the power of two that is their capacity.
// Fresh ones cost more than decoding: they are cleared, out of the cache, and have to be collected.
var spares [24]sync.Pool

// leastSpare is the class below which a buffer is not worth keeping.
const leastSpare = 10

// spare returns an empty slice with room for count values.
func spare[T arrow.FixedWidthType](count int) []T {
	class := bits.Len(uint(max(count, 1)*int(unsafe.Sizeof(*new(T))) - 1))
	if class < leastSpare || class >= len(spares) {
		return make([]T, 0, count)
	} else if kept, ok := spares[class].Get().(*byte); ok {
		return arrow.GetData[T](unsafe.Slice(kept, 1<<class))[:0]
	}
	return arrow.GetData[T](make([]byte, 1<<class))[:0]
}

// extend is append for a slice that nothing else refers to.
func extend[T arrow.FixedWidthType](values, more []T) []T {
	if len(values)+len(more) > cap(values) {
		defer recycle(arrow.GetBytes(values))
		values = append(spare[T](max(len(values)+len(more), 2*cap(values))), values...)
	}
	return append(values, more...)
}

// recycle takes a buffer that nothing uses any more.
func recycle(buffer []byte) {
	if class := bits.TrailingZeros(uint(cap(buffer))); class >= leastSpare && class < len(spares) && cap(buffer) == 1<<class {
		spares[class].Put(unsafe.SliceData(buffer))
	}
}

func recycleArray(values arrow.ArrayData) {
	for _, buffer := range values.Buffers() {
		if buffer != nil {
			recycle(buffer.Bytes())
		}
	}
	for _, member := range values.Children() {
		recycleArray(member)
	}
}
