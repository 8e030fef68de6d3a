package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	etcd "go.etcd.io/etcd/client/v3"

	"penstock/component"
)

const (
	// leaseKeys bounds how many keys etcd deletes at once.
	leaseKeys = 5000
	// A receipt is kept for receiptLife, in case another node delivers its FlowFile again. If its step
	// may have to be repeated, or its node has stopped meanwhile, it is kept for doubtfulLife.
	receiptLife  = time.Hour
	doubtfulLife = 7 * 24 * time.Hour
	// ofReceipts stands in place of a life.
	ofReceipts = -1
)

// leases have etcd delete what has aged off. Entries of the same life and about the same age share one.
type leases struct {
	mu sync.Mutex
	// open has, by life, the lease that takes new entries.
	open map[time.Duration]*sharedLease
}

type sharedLease struct {
	id     etcd.LeaseID
	closes time.Time
	keys   int
	// unsettled counts the receipts whose steps have not committed.
	unsettled atomic.Int64
}

func (l *leases) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = nil
}

// of returns a lease that outlasts an entry by a little.
func (l *leases) of(s *store, e *component.CacheEntry) (*sharedLease, error) {
	life := time.Duration(e.Life) * time.Millisecond
	window := min(max(life/10, time.Second), 5*time.Minute)
	lasts := min(life, etcd.MaxLeaseTTL*time.Second-time.Hour) + window + 2*patience
	if e.Receipt {
		life, window, lasts = ofReceipts, time.Minute, doubtfulLife
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if open := l.open[life]; open != nil && open.keys < leaseKeys && time.Now().Before(open.closes) {
		open.keys++
		return open, nil
	}
	ctx, cancel := context.WithTimeout(etcd.WithRequireLeader(s.Ctx()), patience)
	defer cancel()
	granted, err := s.Grant(ctx, int64(lasts.Seconds()))
	if err != nil {
		return nil, unreachable(err)
	}
	if l.open == nil {
		l.open = map[time.Duration]*sharedLease{}
	}
	fresh := &sharedLease{id: granted.ID, closes: time.Now().Add(window), keys: 1}
	if l.open[life] = fresh; e.Receipt {
		time.AfterFunc(window+receiptLife, func() { fresh.revokeIfSettled(s) })
	}
	return fresh, nil
}

func (l *sharedLease) revokeIfSettled(s *store) {
	if l.unsettled.Load() == 0 {
		ctx, cancel := context.WithTimeout(s.Ctx(), patience)
		defer cancel()
		_, _ = s.Revoke(ctx, l.id) // or else it runs out
	}
}
