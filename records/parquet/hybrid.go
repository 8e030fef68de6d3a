package parquet

import (
	"encoding/binary"
	"slices"
)

// appendHybrid encodes numbers of up to 32 bits in Parquet's mixture of repeats and packed groups of eight.
func appendHybrid[T int16 | int32](out []byte, values []T, width int) []byte {
	// A repeat must save more than the two headers that it costs.
	least := max(8, 32/width)
	for len(values) > 0 {
		packed, same := 0, 0
		for ; packed < len(values); packed += 8 {
			if same = repeats(values[packed:]); same >= least || packed+same == len(values) {
				break
			}
			same = 0
		}
		if packed = min(packed, len(values)); packed > 0 {
			out = appendPacked(binary.AppendUvarint(out, uint64((packed+7)/8)<<1|1), values[:packed], width)
		}
		if same > 0 {
			out = binary.AppendUvarint(out, uint64(same)<<1)
			out = binary.LittleEndian.AppendUint32(out, uint32(values[packed]))[:len(out)+(width+7)/8]
		}
		values = values[packed+same:]
	}
	return out
}

// repeats counts the values at the start that are all the same.
func repeats[T int16 | int32](values []T) int {
	for i, value := range values {
		if value != values[0] {
			return i
		}
	}
	return len(values)
}

// appendPacked fills the last group of eight with zeros.
func appendPacked[T int16 | int32 | byte](out []byte, values []T, width int) []byte {
	at, end := len(out), len(out)+(len(values)+7)/8*width
	out = slices.Grow(out, end-at+8)[:end+8]
	var held uint64
	var count int
	for _, value := range values {
		held |= uint64(value) << (count & 63)
		if count += width; count >= 32 {
			binary.LittleEndian.PutUint32(out[at:], uint32(held))
			at, held, count = at+4, held>>32, count-32
		}
	}
	clear(out[at:])
	binary.LittleEndian.PutUint32(out[at:], uint32(held))
	return out[:end]
}
