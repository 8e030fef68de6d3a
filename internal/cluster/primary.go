package cluster

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
)

func stateOf(id string) string { return statePrefix + id + "\x00" }

// term is one spell as the primary. A processor works on its local state, and what reaches
// the disk is then copied to etcd: the next primary may repeat work, but skips none.
type term struct {
	*Node
	store *store
	lease etcd.LeaseID
	// fence holds for as long as the term does. Every write to shared state has it as its condition.
	fence []etcd.Cmp

	mu sync.Mutex
	// unsent has, for each processor that is led, the changes that etcd lacks.
	unsent map[string]map[string][]byte
}

// lead makes this node the primary whenever there is none.
func (n *Node) lead(ctx context.Context) {
	for rest(ctx, n.renewed, time.Hour) {
		l, s := n.lease.Load(), n.store.Load()
		if !l.holds() || n.member().ID == "" || n.member().Draining || slices.ContainsFunc(n.Members(), func(m Member) bool { return m.Primary && m.ID != n.Self() }) {
			continue
		}
		// An earlier flow could give etcd the state of a processor that has since been replaced.
		if n.catchUp() != nil {
			continue
		}
		if _, err := s.txn(s.unchanged(primaryKey, 0), s.put(primaryKey, []byte(n.Self()), etcd.WithLease(l.id))); err != nil {
			continue
		}
		// A revision alone could recur in an etcd that has been wiped.
		leased := []etcd.Cmp{etcd.Compare(etcd.LeaseValue(s.prefix+primaryKey), "=", l.id)}
		found, err := s.txn(leased, s.get(primaryKey))
		if err != nil || !found.Succeeded {
			continue
		}
		t := &term{Node: n, store: s, lease: l.id, unsent: map[string]map[string][]byte{}}
		t.fence = slices.Concat(leased, s.unchanged(primaryKey, found.Responses[0].GetResponseRange().Kvs[0].ModRevision))
		n.log.Info("this node is now the primary")
		t.serve(ctx)
		n.log.Info("this node is no longer the primary")
	}
}

func (t *term) serve(ctx context.Context) {
	engine, changed := t.live.Engine(), signal()
	t.live.Repo().WatchState(func(id, key string, value []byte) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if unsent := t.unsent[id]; unsent != nil {
			unsent[key] = value
			raise(changed)
		}
	})
	defer t.live.Repo().WatchState(func(string, string, []byte) {})
	defer engine.Lead(nil, time.Time{})
	for ctx.Err() == nil && !t.member().Draining && !t.astray.Load() {
		l, flowChanged := t.Node.lease.Load(), t.live.Changed()
		if !l.holds() || l.id != t.lease {
			return
		}
		engine.Lead(t.led(), l.until)
		err := errors.Join(t.takeOver(ctx), t.send())
		if errors.Is(err, errCondition) {
			return
		}
		t.trouble.note("the primary's state is not reaching etcd", err)
		engine.Lead(t.led(), l.until)
		select {
		case <-ctx.Done():
		case <-t.renewed:
		case <-flowChanged:
		case <-changed:
			rest(ctx, nil, 20*time.Millisecond) // lets changes gather
		}
	}
	t.handOver()
}

// handOver leaves the next primary nothing to repeat, and no lease to wait out.
func (t *term) handOver() {
	engine := t.live.Engine()
	engine.Lead(nil, time.Time{})
	err := engine.AsideAll(slices.Collect(maps.Keys(t.led())), t.live.Repo().Sync)
	if err = errors.Join(err, t.send()); err != nil {
		t.log.Warn("the next primary may repeat some work", "error", err)
	}
	_, _ = t.store.txn(t.fence, t.store.delete(primaryKey)) // or else it goes with the lease
}

func (t *term) led() map[string]bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	ids := map[string]bool{}
	for id := range t.unsent {
		ids[id] = true
	}
	return ids
}

// takeOver begins to lead the primary's processors that are new to the term, and forgets those that are gone.
func (t *term) takeOver(ctx context.Context) (err error) {
	wanted, led := map[string]bool{}, t.led()
	for _, node := range t.live.Now().Graph.Nodes {
		if wanted[node.ID] = node.Primary; node.Primary && !led[node.ID] && ctx.Err() == nil && !errors.Is(err, errUnreachable) {
			err = errors.Join(err, t.live.Engine().Aside(node.ID, func() error { return t.reconcile(node.ID) }))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.unsent, func(id string, unsent map[string][]byte) bool { return !wanted[id] && len(unsent) == 0 })
	return err
}

// reconcile makes the local and the shared state of a processor the same. The local one counts if no other node has led it since.
func (t *term) reconcile(id string) error {
	owner, _, err := t.store.read(ownerPrefix + id)
	if err != nil {
		return err
	}
	shared, err := t.store.list(stateOf(id))
	if err != nil {
		return err
	}
	local, txn := map[string][]byte{}, t.live.Repo().Worker(id).Begin()
	txn.EachState(func(key string, value []byte) { local[key] = append([]byte{}, value...) })
	unsent := differences(shared, local)
	if owner != nil && string(owner) != t.Self() {
		clear(unsent)
		for key, value := range differences(local, shared) {
			txn.SetState(key, value)
		}
	}
	if err := txn.Commit(); err != nil {
		txn.Rollback()
		return err
	}
	if err := t.live.Repo().Sync(); err != nil {
		return err
	}
	if err := t.store.inBatches(t.fence, []etcd.Op{t.store.put(ownerPrefix+id, []byte(t.Self()))}); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unsent[id] = unsent
	return nil
}

// differences turns from into to. Nil is a deletion.
func differences(from, to map[string][]byte) map[string][]byte {
	changes := map[string][]byte{}
	for key := range from {
		if to[key] == nil {
			changes[key] = nil
		}
	}
	for key, value := range to {
		if from[key] == nil || !bytes.Equal(from[key], value) {
			changes[key] = value
		}
	}
	return changes
}

// send copies changes of state to etcd. After an error they are still unsent, unless there are later ones.
func (t *term) send() error {
	// Even with nothing to send, this finds out that etcd no longer has the node as its primary.
	operations := []etcd.Op{t.store.get(primaryKey)}
	taken := map[string]map[string][]byte{}
	t.mu.Lock()
	for id, unsent := range t.unsent {
		if taken[id], t.unsent[id] = unsent, map[string][]byte{}; len(unsent) > 0 {
			operations = append(operations, t.store.put(ownerPrefix+id, []byte(t.Self()))) // clearing the state deletes it
		}
		for key, value := range unsent {
			if value == nil {
				operations = append(operations, t.store.delete(stateOf(id)+key))
			} else {
				operations = append(operations, t.store.put(stateOf(id)+key, value))
			}
		}
	}
	t.mu.Unlock()
	err := t.store.inBatches(t.fence, operations)
	t.mu.Lock()
	defer t.mu.Unlock()
	for id := range taken {
		if err != nil {
			maps.Copy(taken[id], t.unsent[id])
			t.unsent[id] = taken[id]
		}
	}
	return err
}
