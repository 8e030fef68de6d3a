package cluster

import (
	"context"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"

	"penstock/component"
	"penstock/repo"
)

// updateBytes leaves room for the keys of a value of 1 MB within etcd's 1.5 MB.
const updateBytes = mostBytes + mostBytes/4

// cacheStep reads entries and then writes on the condition that none has changed.
type cacheStep struct {
	*caches
	prefix string
	txn    *repo.Txn
	synced bool
	// receipts are the leases of those that it has written.
	receipts []*sharedLease
}

func (c *caches) Step(name string, txn *repo.Txn) repo.CacheStep {
	return &cacheStep{caches: c, prefix: cacheOf(name), txn: txn}
}

func (*cacheStep) MostEntries() int { return mostOperations }

func (*cacheStep) Shared() bool { return true }

func (c *cacheStep) End(committed bool) {
	for _, l := range c.receipts {
		if committed {
			l.unsettled.Add(-1)
		}
	}
}

func (c *cacheStep) Update(ctx context.Context, entries []component.CacheEntry, change func()) error {
	if len(entries) > c.MostEntries() {
		return fmt.Errorf("%w: a cluster reads at most %d keys at once", component.ErrTooLarge, c.MostEntries())
	}
	// The FlowFiles must keep their identities through a crash, to know what they have done.
	if change != nil && !c.synced {
		if err := c.txn.Sync(nil); err != nil {
			return err
		}
		c.synced = true
	}
	for ctx.Err() == nil {
		switch err := c.attempt(entries, change); {
		case errors.Is(err, errCondition):
		case errors.Is(err, rpctypes.ErrNoSpace):
			return component.Outage(fmt.Errorf("%w; clear a cache, let its entries age off, or raise --quota-backend-bytes", err))
		case errors.Is(err, errUnreachable):
			c.leases.forget() // etcd may have lost them
			return component.Outage(err)
		default:
			return err
		}
	}
	return ctx.Err()
}

var errUpdateSize = fmt.Errorf("%w: in a cluster an entry has at most 1 MB", component.ErrTooLarge)

func (c *cacheStep) attempt(entries []component.CacheEntry, change func()) error {
	s, err := c.node.etcd()
	if err != nil {
		return err
	}
	keys, operations, size := make([]string, len(entries)), make([]etcd.Op, len(entries)), 0
	for i := range entries {
		keys[i] = c.prefix + repo.CacheMark(&entries[i]) + entries[i].Key
		operations[i], size = s.get(keys[i]), size+2*len(s.prefix+keys[i])
	}
	if size > updateBytes {
		return errUpdateSize
	}
	read, err := s.txn(nil, operations...)
	if err != nil {
		return err
	}
	conditions := make([]etcd.Cmp, 0, len(entries))
	for i, response := range read.Responses {
		var revision int64
		if found := response.GetResponseRange().Kvs; len(found) == 0 {
			entries[i] = component.CacheEntry{Key: entries[i].Key, Receipt: entries[i].Receipt}
		} else if revision, err = found[0].ModRevision, c.decode(&entries[i], keys[i], found[0].Value); err != nil {
			return err
		}
		conditions = append(conditions, s.unchanged(keys[i], revision)...)
	}
	if change == nil {
		return nil
	}
	change()
	operations = operations[:0]
	for i := range entries {
		if e := &entries[i]; e.Changed {
			if size += len(e.Value); size > updateBytes {
				return errUpdateSize
			}
			operation, err := c.write(s, keys[i], e)
			if err != nil {
				return err
			}
			operations = append(operations, operation)
		}
	}
	if len(operations) == 0 {
		return nil
	}
	written, err := s.txn(conditions, operations...)
	if err == nil && !written.Succeeded {
		return errCondition
	}
	return err
}

func (c *cacheStep) write(s *store, key string, e *component.CacheEntry) (etcd.Op, error) {
	if !e.Found {
		return s.delete(key), nil
	}
	lease := etcd.NoLease
	if e.Receipt || e.Life > 0 {
		l, err := c.leases.of(s, e)
		if err != nil {
			return etcd.Op{}, err
		}
		if lease = l.id; e.Receipt {
			l.unsettled.Add(1)
			c.receipts = append(c.receipts, l)
		}
	}
	return s.put(key, c.node.keys.seal(key, repo.EncodeEntry(e)), etcd.WithLease(lease)), nil
}
