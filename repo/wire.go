package repo

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

var errMalformed = errors.New("stored record is malformed")

func appendString(out []byte, s string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(s))), s...)
}

func appendInts(out []byte, values ...int64) []byte {
	for _, v := range values {
		out = binary.AppendVarint(out, v)
	}
	return out
}

// same is a == b with no call for neighbours' strings, which mostly are one string or differ at the end.
func same(a, b string) bool {
	return len(a) == len(b) && (len(a) == 0 || unsafe.StringData(a) == unsafe.StringData(b) || a[len(a)-1] == b[len(a)-1] && a == b)
}

// wire reads varints and strings. After the first fault it returns zeros and sets err.
type wire struct {
	data []byte
	at   int
	err  error
}

// left is the number of bytes that are not read yet.
func (w *wire) left() int { return len(w.data) - w.at }

func (w *wire) fault() { w.at, w.err = len(w.data), errMalformed }

func (w *wire) uint() uint64 {
	if w.at < len(w.data) && w.data[w.at] < 0x80 {
		w.at++
		return uint64(w.data[w.at-1])
	}
	v, n := binary.Uvarint(w.data[w.at:])
	if n <= 0 {
		w.fault()
		return 0
	}
	w.at += n
	return v
}

func (w *wire) int() int64 {
	v := w.uint()
	return int64(v>>1) ^ -int64(v&1)
}

// count reads the number of items that follow, each at least a byte long.
func (w *wire) count() int {
	n := w.uint()
	if n > uint64(w.left()) {
		w.fault()
		return 0
	}
	return int(n)
}

func (w *wire) uint32() uint32 {
	if w.left() < 4 {
		w.fault()
		return 0
	}
	w.at += 4
	return binary.LittleEndian.Uint32(w.data[w.at-4:])
}

// string shares memory with the data, which must never change.
func (w *wire) string() string {
	n := w.count()
	if n == 0 {
		return ""
	}
	w.at += n
	return unsafe.String(&w.data[w.at-n], n)
}
