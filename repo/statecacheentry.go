package repo

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"penstock/component"
)

// The first byte of a key within a cache, here and in a cluster's etcd.
const (
	EntryMark   = "e"
	ReceiptMark = "r"
)

// listedBytes is how much of a value a listing has.
const listedBytes = 4096

// CacheMark is the start of the stored key of an entry.
func CacheMark(e *component.CacheEntry) string {
	if e.Receipt {
		return ReceiptMark
	}
	return EntryMark
}

// EncodeEntry returns when it was stored and its life as varints, 8 bytes of owner, and the value.
func EncodeEntry(e *component.CacheEntry) []byte {
	data := make([]byte, 0, len(e.Value)+24)
	data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(e.Stored)), uint64(e.Life))
	return append(binary.BigEndian.AppendUint64(data, e.Owner), e.Value...)
}

// DecodeEntry fills in e, whose value is then part of data. Nil, and an entry that has aged off by now, are not Found.
func DecodeEntry(e *component.CacheEntry, data []byte, now int64) error {
	if *e = (component.CacheEntry{Key: e.Key, Receipt: e.Receipt}); data == nil {
		return nil
	}
	stored, n := binary.Uvarint(data)
	life, m := binary.Uvarint(data[max(n, 0):])
	if n <= 0 || m <= 0 || len(data) < n+m+8 {
		return fmt.Errorf("the cache's entry %q is damaged; remove it with penstock cache clear", e.Key)
	}
	if life == 0 || now-int64(stored) < int64(life) {
		e.Found, e.Stored, e.Life = true, int64(stored), int64(life)
		e.Owner, e.Value = binary.BigEndian.Uint64(data[n+m:]), data[n+m+8:]
	}
	return nil
}

// Listed returns e with its own copy of the start of its value.
func Listed(e component.CacheEntry) component.CacheEntry {
	e.Value = bytes.Clone(e.Value[:min(len(e.Value), listedBytes)])
	return e
}
