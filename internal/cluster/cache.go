package cluster

import (
	"context"
	"net/url"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/repo"
)

// caches are the maps that the processors of all nodes share. Values are sealed, as they may be content.
type caches struct {
	node   *Node
	leases leases
}

// Caches implements live.Cluster.
func (n *Node) Caches() engine.Caches { return &caches{node: n} }

func cacheOf(name string) string { return cachePrefix + url.PathEscape(name) + "/" }

// decode fills in an entry from what etcd has under a key.
func (c *caches) decode(e *component.CacheEntry, key string, sealed []byte) error {
	plain, err := c.node.keys.open(key, sealed)
	if err != nil {
		return err
	}
	return repo.DecodeEntry(e, plain, time.Now().UnixMilli())
}

func (c *caches) ask(operation func(*store) etcd.Op) (*etcd.GetResponse, error) {
	s, err := c.node.etcd()
	if err != nil {
		return nil, err
	}
	response, err := s.txn(nil, operation(s))
	if err != nil {
		return nil, err
	}
	return (*etcd.GetResponse)(response.Responses[0].GetResponseRange()), nil
}

func (c *caches) Names(context.Context) (names []string, err error) {
	for from := cachePrefix; ; {
		found, err := c.ask(func(s *store) etcd.Op {
			return s.get(from, etcd.WithRange(etcd.GetPrefixRangeEnd(s.prefix+cachePrefix)), etcd.WithLimit(1), etcd.WithKeysOnly())
		})
		if err != nil || len(found.Kvs) == 0 {
			return names, err
		}
		escaped, _, _ := strings.Cut(string(found.Kvs[0].Key[len(c.node.store.Load().prefix+cachePrefix):]), "/")
		name, _ := url.PathUnescape(escaped)
		names, from = append(names, name), etcd.GetPrefixRangeEnd(cachePrefix+escaped+"/")
	}
}

// listPage keeps a reply small even if every value has the largest size.
const listPage = 64

// List counts entries that have aged off until etcd has deleted them, unless it has seen them.
func (c *caches) List(ctx context.Context, name, prefix string, limit int) (first []component.CacheEntry, total int64, err error) {
	entries := cacheOf(name) + repo.EntryMark
	for from := entries + prefix; ctx.Err() == nil; {
		page, err := c.ask(func(s *store) etcd.Op {
			return s.get(from, etcd.WithRange(etcd.GetPrefixRangeEnd(s.prefix+entries+prefix)), etcd.WithLimit(listPage))
		})
		if err != nil {
			return nil, 0, err
		}
		for _, found := range page.Kvs {
			key := string(found.Key[len(c.node.store.Load().prefix):])
			e := component.CacheEntry{Key: key[len(entries):]}
			if err := c.decode(&e, key, found.Value); err != nil {
				return nil, 0, err
			}
			if from = key + "\x00"; e.Found {
				first = append(first, repo.Listed(e))
			}
		}
		if !page.More || len(first) >= limit {
			return first[:min(len(first), limit)], int64(len(first)-len(page.Kvs)) + page.Count, nil
		}
	}
	return nil, 0, ctx.Err()
}

// clearingTime is for etcd to delete millions of keys.
const clearingTime = time.Minute

func (c *caches) Clear(ctx context.Context, name, key string) error {
	s, err := c.node.etcd()
	if err != nil {
		return err
	}
	operation := s.delete(cacheOf(name), etcd.WithPrefix())
	if key != "" {
		operation = s.delete(cacheOf(name) + repo.EntryMark + key)
	}
	if _, _, err := s.read(identityKey); err != nil { // finds out quickly that etcd is away
		return err
	}
	ctx, cancel := context.WithTimeout(etcd.WithRequireLeader(ctx), clearingTime)
	defer cancel()
	if _, err := s.Do(ctx, operation); err != nil {
		return unreachable(err)
	}
	return nil
}

func (c *caches) Watch(name string, changed func(keys []string)) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for going := true; going; going = rest(ctx, nil, time.Second) {
			if s, err := c.node.etcd(); err == nil {
				s.follow(ctx, cacheOf(name)+repo.EntryMark, changed)
			}
		}
	}()
	return stop
}

// follow reports that any key below a prefix may have changed, and then each that does, for as long as it can be sure to miss none.
func (s *store) follow(ctx context.Context, prefix string, changed func(keys []string)) {
	ctx, end := context.WithCancel(etcd.WithRequireLeader(ctx))
	defer end()
	seen := s.revision()
	if seen == 0 {
		return
	}
	changed(nil)
	responses, check := s.Watch(ctx, s.prefix+prefix, etcd.WithPrefix(), etcd.WithRev(seen+1), etcd.WithFilterDelete()), time.Tick(watchTime)
	for {
		select {
		case response, open := <-responses:
			if !open || response.Err() != nil {
				return
			}
			keys := make([]string, len(response.Events))
			for i, event := range response.Events {
				keys[i] = string(event.Kv.Key[len(s.prefix+prefix):])
			}
			seen = max(seen, response.Header.Revision)
			changed(keys)
		case <-check:
			if s.revision() < seen { // see watchTime
				return
			}
		}
	}
}

// revision is etcd's latest, or 0 if it does not answer.
func (s *store) revision() int64 {
	response, err := s.txn(nil, s.get(identityKey, etcd.WithCountOnly()))
	if err != nil {
		return 0
	}
	return response.Header.Revision
}
