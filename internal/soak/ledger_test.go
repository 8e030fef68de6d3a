//go:build soak

package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
)

type record struct {
	ID      string `json:"id"`
	Payload string `json:"payload"`
}

// recordOf has a payload of 20 to 400 bytes that follows from the id.
func recordOf(id string) record {
	sum := crc32.ChecksumIEEE([]byte(id))
	return record{id, strings.Repeat(fmt.Sprintf("é, \"%08x\" end.", sum), 1+int(sum%20))}
}

func jsonLines(records ...record) []byte {
	var lines bytes.Buffer
	for _, r := range records {
		_ = json.NewEncoder(&lines).Encode(r)
	}
	return lines.Bytes()
}

// ledger knows what was handed to one lane.
type ledger struct {
	mu sync.Mutex
	// confirmed is false for a record whose source did not say that it has it. That one may arrive, or not.
	confirmed map[string]bool
}

func (l *ledger) hand(lane string, count int, send func([]record) error) {
	records := make([]record, count)
	l.mu.Lock()
	if l.confirmed == nil {
		l.confirmed = map[string]bool{}
	}
	for i := range records {
		records[i] = recordOf(fmt.Sprintf("%s-%d", lane, len(l.confirmed)))
		l.confirmed[records[i].ID] = false
	}
	l.mu.Unlock()
	if send(records) == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, r := range records {
			l.confirmed[r.ID] = true
		}
	}
}

// balance compares what arrived with what was handed over. The lists hold ids.
type balance struct {
	confirmed, arrived    int
	lost, repeated, wrong []string
}

func (l *ledger) balance(arrived []record) (b balance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := map[string]bool{}
	for _, r := range arrived {
		if _, handed := l.confirmed[r.ID]; !handed || r != recordOf(r.ID) {
			b.wrong = append(b.wrong, r.ID)
		} else if seen[r.ID] {
			b.repeated = append(b.repeated, r.ID)
		}
		seen[r.ID] = true
	}
	for id, confirmed := range l.confirmed {
		if confirmed {
			if b.confirmed++; !seen[id] {
				b.lost = append(b.lost, id)
			}
		}
	}
	b.arrived = len(seen)
	return b
}
